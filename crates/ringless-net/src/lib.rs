//! Addresses and HTTP proxies, for the scan and the tunnel.
