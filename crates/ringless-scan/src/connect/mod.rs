//! Getting to where a TLS hello can be sent: through a proxy, and past a protocol's plain opening.

mod proxy;
mod route;
mod socket;
mod starttls;

pub use proxy::Proxy;
pub(crate) use route::Route;
pub(crate) use socket::Socket;
pub use starttls::StartTls;
pub(crate) use starttls::not_tls;
