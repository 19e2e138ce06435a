//! Why a connection gave no answer.

use std::io::{self, ErrorKind};

use ringless_pki::Fault;
use ringless_tls::KnownGroup;
use rustls::AlertDescription;

use crate::protocol::StartTls;

/// What happened, and what may lie behind it. Any text of the server's in it is quoted and escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// For programs.
    pub cause: Cause,
    /// What happened, on one line.
    pub message: String,
    /// What may lie behind it, likeliest first.
    pub hints: Vec<Hint>,
}

/// A likely reason for a [`Failure`], from which a front end words its advice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    /// A range of addresses must be listed one by one.
    Range,
    /// The host's name may be misspelt.
    Misspelt,
    /// The server may be down, or on another port.
    Down,
    /// A firewall may drop the connection.
    Firewall,
    /// Only some of the name's addresses may be within this machine's reach.
    NoRoute,
    /// The proxy may not be needed.
    Proxy,
    /// The server may be slow, or not speak TLS.
    Slow,
    /// The server may hold back its greeting for longer than the timeout.
    SlowGreeting,
    /// The port may start with TLS, and not with the protocol that was spoken.
    ImplicitTls,
    /// The service may be one that has no greeting: PostgreSQL or LDAP.
    SilentProtocol,
    /// The server greeted in this protocol.
    Greeting(StartTls),
    /// The port may be another service's.
    WrongPort,
    /// The service has TLS turned off.
    TlsOff,
    /// The service cannot start TLS just now.
    TlsUnavailable,
    /// The server may need SNI, or another name in it.
    ServerName,
    /// The server may need a certain ALPN protocol.
    Alpn,
    /// Only the server's log can say more.
    ServerLog,
    /// Something may limit connections, or drop certain hellos.
    Throttled,
    /// Closing the connection may be how the server says that it has no group in common.
    SilentRefusal,
    /// The server has none of the policy's groups.
    NoCommonGroup {
        /// Whether the classical groups were offered too.
        classical_offered: bool,
    },
    /// The server accepts the second group, which oqs-provider up to 0.11 called by the first's name.
    UnsaltedTwin(KnownGroup, KnownGroup),
    /// The server wants a client certificate from a CA that it trusts.
    ClientCertificate,
    /// The client certificate has expired, or is revoked.
    ClientCertificateOutdated,
    /// The server trusts the client certificate, but its access rules exclude it.
    ClientNotAdmitted,
    /// The ClientHello, of this many bytes, took more than one record.
    HelloSpansRecords(usize),
    /// The ClientHello, of this many bytes, is more than HAProxy reads by default.
    HelloExceedsBuffer(usize),
    /// The server's certificate has this fault.
    Certificate(Fault),
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// What was given is not an address.
    BadAddress,
    /// The name has no address.
    Unresolved,
    /// The connection was refused.
    NotListening,
    /// There is no way to the address, or the system would not connect.
    Unreachable,
    /// The proxy could not be reached, or would not connect.
    Proxy,
    /// The time ran out.
    Timeout,
    /// The connection was reset.
    Reset,
    /// The server closed the connection without saying why.
    Closed,
    /// The answer is in another protocol.
    NotTls,
    /// The answer starts as TLS, but breaks its rules or does not end.
    Malformed,
    /// The service says that it has no TLS.
    NoTls,
    /// The talk before TLS went wrong.
    StartTls,
    /// The server turned down all that was offered.
    Refused,
    /// The server sent an alert that is no refusal of the offer.
    Alert,
    /// The server's certificate is not valid, for the reason with this name.
    Certificate(&'static str),
    /// The server did not accept the client's certificate.
    ClientCertificate,
    /// The handshake failed in another way.
    Handshake,
}

impl Cause {
    /// A name that stays the same from release to release.
    pub fn name(self) -> String {
        let name = match self {
            Self::BadAddress => "bad_address",
            Self::Unresolved => "unresolved",
            Self::NotListening => "not_listening",
            Self::Unreachable => "unreachable",
            Self::Proxy => "proxy",
            Self::Timeout => "timeout",
            Self::Reset => "reset",
            Self::Closed => "closed",
            Self::NotTls => "not_tls",
            Self::Malformed => "malformed",
            Self::NoTls => "no_tls",
            Self::StartTls => "starttls",
            Self::Refused => "refused",
            Self::Alert => "alert",
            Self::Certificate(fault) => return format!("certificate_{fault}"),
            Self::ClientCertificate => "client_certificate",
            Self::Handshake => "handshake",
        };
        name.into()
    }
}

impl Failure {
    /// A failure with no hints yet.
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), hints: Vec::new() }
    }

    /// Adds a likely reason.
    #[must_use]
    pub fn hint(mut self, hint: Hint) -> Self {
        self.hints.push(hint);
        self
    }

    pub(crate) fn closed() -> Self {
        io::Error::from(ErrorKind::UnexpectedEof).into()
    }

    pub(crate) fn malformed(what: &str) -> Self {
        Self::new(Cause::Malformed, format!("the server's answer is not valid TLS: {what}"))
    }

    pub(crate) fn no_tls(answer: &str) -> Self {
        let message = format!("the service offers no TLS at all: it answered {answer}");
        Self::new(Cause::NoTls, message).hint(Hint::TlsOff)
    }

    pub(crate) fn alert(alert: AlertDescription) -> Self {
        if alert == AlertDescription::UnrecognisedName {
            let message = "the server needs SNI with a name that it serves (unrecognized_name)";
            return Self::new(Cause::Alert, message).hint(Hint::ServerName);
        }
        Self::new(Cause::Alert, format!("the server sent the alert {alert:?}"))
            .hint(Hint::ServerLog)
    }

    /// Whether the server ended the connection without an alert.
    pub(crate) fn is_hang_up(&self) -> bool {
        matches!(self.cause, Cause::Closed | Cause::Reset)
    }
}

/// An error on a connection that was made.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => {
                Self::new(Cause::Timeout, "timed out waiting for the server").hint(Hint::Slow)
            }
            ErrorKind::UnexpectedEof => {
                Self::new(Cause::Closed, "the server closed the connection without an answer")
                    .hint(Hint::SilentProtocol)
            }
            ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe => {
                Self::new(Cause::Reset, "the connection was reset").hint(Hint::SilentProtocol)
            }
            _ => Self::new(Cause::Unreachable, format!("the connection failed: {error}")),
        }
    }
}
