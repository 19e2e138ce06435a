//! What to try after a failure, in terms of this command's options.

use ringless_pki::Fault;
use ringless_scan::{Failure, Hint};

use crate::certificates;

pub(super) fn with_advice(failure: &Failure) -> String {
    failure.hints.iter().fold(failure.message.clone(), |text, hint| text + "\n" + &advice(hint))
}

pub(super) fn advice(hint: &Hint) -> String {
    let text = match hint {
        Hint::Range => {
            "List each address on a line of --hosts, for example:\n  \
             printf '192.0.2.%d:443\\n' {1..254} | ringless handshake --hosts - --scan"
        }
        Hint::Misspelt => "Check its name.",
        Hint::Down => "Check the port, and that the server is running.",
        Hint::Firewall => "Check the address and any firewall, or raise --timeout.",
        Hint::NoRoute => {
            "To try only an address that this machine can reach, give it with --server-name."
        }
        Hint::Proxy => "To connect directly, pass --proxy ''.",
        Hint::Slow => "Check that the port speaks TLS, or raise --timeout.",
        Hint::SlowGreeting => "Raise --timeout: some servers delay their greeting on purpose.",
        Hint::ImplicitTls => "If the port starts with TLS, leave out --starttls.",
        Hint::SilentProtocol => {
            "A PostgreSQL or LDAP server needs --starttls postgres or --starttls ldap."
        }
        Hint::Greeting(name) => &format!("That is how {name} greets: pass --starttls {name}."),
        Hint::WrongPort => "Check the port.",
        Hint::TlsOff => {
            "Turn TLS on in its configuration, or put `ringless tunnel` in front of it."
        }
        Hint::TlsUnavailable => "Try again later. Its log may say why, such as a missing key.",
        Hint::ServerName => "If it picks a site by SNI, give that site's name with --server-name.",
        Hint::Alpn => "If it needs a certain application protocol, give that with --alpn.",
        Hint::ServerLog => "The server's log may say why.",
        Hint::Throttled => {
            "Something may limit connections, or drop certain hellos. Try --concurrency 1."
        }
        Hint::SilentRefusal => {
            "Some servers do so with no group in common: --scan lists what it accepts."
        }
        Hint::NoCommonGroup { classical_offered } => &format!(
            "Try --scan to list what it accepts{}. On your own server, `ringless config` turns the \
             groups on.",
            match classical_offered {
                true => "",
                false => ", or --allow-classical to connect without quantum security",
            }
        ),
        Hint::UnsaltedTwin(salted, unsalted) => &format!(
            "The server accepts {unsalted} but not {salted}. If its configuration says {salted}, \
             it speaks the older, unsalted meaning of that name, as oqs-provider did up to 0.11: \
             use --group {unsalted}."
        ),
        Hint::ClientCertificate => "Pass one from a CA that it trusts, with --cert and --key.",
        Hint::ClientCertificateOutdated => "Pass a new one with --cert and --key.",
        Hint::ClientNotAdmitted => "It trusts the certificate, but does not admit its name.",
        Hint::HelloSpansRecords(size) => &format!(
            "The ClientHello has {size} bytes, which do not fit one TLS record. A proxy that \
             routes by SNI, such as HAProxy, may then miss the name, and drop the connection or \
             pass it to the wrong server. Put a smaller group first in --group."
        ),
        Hint::HelloExceedsBuffer(size) => &format!(
            "A proxy may drop a ClientHello of {size} bytes: to route it by SNI, HAProxy needs \
             `tune.bufsize 65536`. --group x25519_frodo640aes makes a smaller one."
        ),
        Hint::Certificate(Fault::WrongName { .. }) => {
            "Connect by a name that it lists, or give one with --server-name."
        }
        Hint::Certificate(fault) => certificates::advice(fault),
    };
    text.into()
}
