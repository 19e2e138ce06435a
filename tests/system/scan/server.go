// A TLS server on Go's own stack: server ADDRESS CERT KEY [old|hybrid]
package main

import (
	"crypto/tls"
	"io"
	"log"
	"os"
)

func main() {
	identity, err := tls.LoadX509KeyPair(os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{identity}}
	switch os.Args[len(os.Args)-1] {
	case "old":
		config.MinVersion = tls.VersionTLS10
		config.CurvePreferences = []tls.CurveID{tls.CurveP256, tls.CurveP521}
		config.CipherSuites = []uint16{
			tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
		}
	case "hybrid":
		config.MinVersion = tls.VersionTLS13
		config.CurvePreferences = []tls.CurveID{0x11ec}
	}
	listener, err := tls.Listen("tcp", os.Args[1], config)
	for err == nil {
		connection, failure := listener.Accept()
		if err = failure; err == nil {
			go func() {
				defer connection.Close()
				io.Copy(io.Discard, connection)
			}()
		}
	}
	log.Fatal(err)
}
