//! Getting to where a TLS hello can be sent: through a proxy, and past a protocol's plain opening.

mod route;
mod socket;
mod starttls;

pub(crate) use route::Route;
pub(crate) use socket::Socket;
pub(crate) use starttls::not_tls;
