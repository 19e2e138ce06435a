//! The words of the log. Whatever a peer chose is quoted and escaped, so a line stays one line.

use std::io::{self, ErrorKind};

use ringless_tls::Group;
use ringless_tls::certificates::{self, Fault};
use rustls::{AlertDescription as Alert, CertificateError, Connection, Error, PeerIncompatible};

/// Names the peer and the group of a finished handshake.
pub(crate) fn session(tls: &Connection) -> String {
    let peer = match tls.peer_certificates().and_then(<[_]>::first).map(certificates::names) {
        None => "anonymous".into(),
        Some(names) => format!("{:?}", names.join(", ")),
    };
    let group = match tls.negotiated_key_exchange_group().map(|group| group.name()) {
        None => "unknown".into(),
        Some(named) => match Group::from_code_point(named.into()) {
            Some(ours) => ours.to_string(),
            None if named == rustls::NamedGroup::X25519MLKEM768 => format!("{named:?}"),
            None => format!("{named:?} (not quantum-secure)"),
        },
    };
    format!("peer {peer}, group {group}")
}

/// Why a TLS connection failed, and what to do where that is known.
pub(crate) fn failure(error: &io::Error) -> String {
    match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
        (Some(error), _) => tls_failure(error),
        (None, ErrorKind::UnexpectedEof) => "the peer closed TCP without closing TLS".into(),
        (None, _) => error.to_string(),
    }
}

fn tls_failure(error: &Error) -> String {
    if let Some(fault) = Fault::of(error) {
        let advice = match fault {
            Fault::WrongName { .. } => "Give a name that it lists in --to, or in --server-name.",
            _ => fault.advice(),
        };
        return format!("the peer's certificate is refused: {fault}. {advice}");
    }
    match error {
        Error::InvalidCertificate(CertificateError::Other(cause)) => {
            format!("the peer's certificate is refused: {cause}")
        }
        Error::NoCertificatesPresented => "the peer sent no certificate".into(),
        Error::AlertReceived(Alert::CertificateRequired) => {
            "the peer requires a certificate; pass --cert and --key".into()
        }
        Error::AlertReceived(
            Alert::AccessDenied
            | Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnknownCA
            | Alert::UnsupportedCertificate,
        ) => format!("the peer refused our certificate ({error}); its log says why"),
        Error::PeerIncompatible(PeerIncompatible::NoKxGroupsInCommon)
        | Error::AlertReceived(Alert::HandshakeFailure | Alert::InsufficientSecurity) => {
            format!("no post-quantum group in common ({error}); compare --group at both ends")
        }
        Error::PeerIncompatible(_) | Error::AlertReceived(Alert::ProtocolVersion) => {
            format!("the peer lacks TLS 1.3, or a part of it that is needed ({error})")
        }
        Error::InvalidMessage(_) => {
            format!("the peer sent something that is not TLS ({error}); check the port")
        }
        Error::Other(cause) => format!("the key exchange failed: {cause}"),
        _ => error.to_string(),
    }
}
