import java.io.IOException;
import java.net.InetAddress;
import java.security.Security;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLServerSocketFactory;

/** A TLS server on Java's own stack: Server PORT [PROTOCOLS]. The key store is a property. */
public class Server {
    public static void main(String[] args) throws IOException {
        if (args.length > 1) Security.setProperty("jdk.tls.disabledAlgorithms", "");
        var listener = (SSLServerSocket) SSLServerSocketFactory.getDefault()
            .createServerSocket(Integer.parseInt(args[0]), 50, InetAddress.getByName("127.0.0.1"));
        if (args.length > 1) listener.setEnabledProtocols(args[1].split(","));
        while (true) {
            var socket = listener.accept();
            new Thread(() -> {
                try (socket) {
                    socket.setTcpNoDelay(true);
                    socket.getInputStream().read();
                } catch (IOException refused) {
                    // Most handshakes of a scan are left unfinished.
                }
            }).start();
        }
    }
}
