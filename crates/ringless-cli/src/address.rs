//! Options whose value is an address to listen on or connect to.

use std::net::SocketAddr;

/// Unlike the standard parser's, its error shows what to type.
pub(crate) fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.trim().parse().map_err(|_| "expected IP:PORT, such as 127.0.0.1:6432 or [::1]:6432")
}
