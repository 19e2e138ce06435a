//! The two sides of a connection.

/// The side of a connection that a certificate is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Side {
    /// The one that accepts.
    #[display("server")]
    Server,
    /// The one that connects.
    #[display("client")]
    Client,
}
