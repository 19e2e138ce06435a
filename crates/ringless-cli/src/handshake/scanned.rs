//! Reports what a scan found.

use ringless_scan::probe::Version;
use ringless_scan::{Accepted, AddressScan, Failure, Scan, Strength, Verdict};
use ringless_tls::Policy;
use serde_json::{Value, json};

use super::args::Server;
use super::metrics::{Gauge, Metrics};
use super::report::{
    CLASSICAL, Report, failure_json, field, group_json, joined, strength, with_advice,
};
use crate::output::table;

const PASS: Gauge =
    Gauge { name: "ringless_scan_pass", help: "Whether the server meets the policy." };
const VERDICT: Gauge = Gauge { name: "ringless_scan_verdict", help: "The server's verdict." };
const ERROR: Gauge = Gauge { name: "ringless_scan_error", help: "Why the scan is incomplete." };
const ADDRESS_VERDICT: Gauge =
    Gauge { name: "ringless_scan_address_verdict", help: "The verdict on one address." };
const GROUP: Gauge = Gauge { name: "ringless_scan_group", help: "A group that is accepted." };
const KEY_EXCHANGE: Gauge = Gauge {
    name: "ringless_scan_key_exchange",
    help: "A key exchange that is accepted before TLS 1.3.",
};
const CERTIFICATE: Gauge =
    Gauge { name: "ringless_scan_certificate", help: "The state of the certificate." };

impl Report for Scan {
    const HEADINGS: &[&str] = &["Address", "Verdict", "Confirmed", "Certificate", "Details"];
    const PASSED: &str = "meet the policy";

    fn failed(failure: Failure) -> Self {
        Scan::failed(failure)
    }

    fn problem(&self) -> Option<String> {
        let advice = match (self.verdict, &self.failure) {
            (Verdict::Clean | Verdict::ClassicalAllowed, _) => return None,
            (Verdict::NotListening | Verdict::NoTls, Some(failure)) => {
                return Some(with_advice(failure));
            }
            (Verdict::Unknown, Some(failure)) => with_advice(failure),
            (Verdict::Classical | Verdict::Weak, _) => {
                "On your own server, `ringless config` turns it off. If it is meant to be on, pass \
                 --allow-classical."
                    .into()
            }
            _ => "Change the server's groups, or name those that are allowed with --group.".into(),
        };
        Some(format!("{}\n{advice}", self.verdict.meaning()))
    }

    fn text(&self, server: &Server, policy: &Policy) -> String {
        let mut text = field("Server", &server.name);
        if let Some(proxy) = &self.proxy {
            text += &field("Proxy", &format!("{proxy}, which chose among the name's addresses"));
        }
        for address in &self.addresses {
            text += &format!("\n{}", address_text(address, policy));
        }
        text += "\n";
        text.extend(self.notes().iter().map(|note| field("Note", note)));
        let starttls = server.target.as_ref().is_ok_and(|target| target.starttls.is_some());
        if starttls && self.verdict.passes() {
            text +=
                &field("Not tested", "whether the service also serves clients that ask for no TLS");
        }
        text + &field("Verdict", &format!("{}: {}", self.verdict.name(), self.verdict.meaning()))
    }

    fn rows(&self, policy: &Policy) -> Vec<Vec<String>> {
        let row = |it: &AddressScan| {
            let cells = [
                it.address
                    .map(|address| address.to_string())
                    .or(self.proxy.as_ref().map(|_| "by proxy".into())),
                Some(it.verdict.name().into()),
                it.confirmed.as_ref().map(|handshake| handshake.group.name.clone()),
                certificate_state(it).map(String::from),
            ];
            let cells = cells.into_iter().map(|cell| cell.unwrap_or("-".into()));
            cells.chain([details(it, policy)]).collect()
        };
        match &self.failure {
            Some(failure) if self.addresses.is_empty() => {
                vec![
                    ["-", self.verdict.name(), "-", "-", &failure.message].map(String::from).into(),
                ]
            }
            _ => self.addresses.iter().map(row).collect(),
        }
    }

    fn json(&self, policy: &Policy) -> Value {
        let address = |it: &AddressScan| {
            let certificate = it.certificate.as_ref().map(|state| {
                let message = state.as_ref().err().map(ToString::to_string);
                json!({ "state": certificate_state(it), "message": message })
            });
            let confirmed = it.confirmed.as_ref().map(|handshake| &handshake.group.name);
            let findings = findings_json(it.verdict, &it.accepted, it.failure.as_ref(), policy);
            let record = joined(json!({ "address": it.address }), findings);
            joined(record, json!({ "confirmed": confirmed, "certificate": certificate }))
        };
        let unsalted_only: Vec<_> = self.unsalted_only().iter().map(|it| it.0.name()).collect();
        let addresses: Vec<_> = self.addresses.iter().map(address).collect();
        joined(
            findings_json(self.verdict, &self.accepted, self.failure.as_ref(), policy),
            json!({ "unsalted_only": unsalted_only, "proxy": self.proxy, "addresses": addresses }),
        )
    }

    fn metrics(&self, metrics: &mut Metrics) {
        metrics.set(PASS, &[], self.verdict.passes());
        metrics.set(VERDICT, &[("verdict", self.verdict.name())], 1);
        if let Some(failure) = &self.failure {
            metrics.set(ERROR, &[("cause", &failure.cause.name())], 1);
        }
        self.addresses.iter().for_each(|address| address_metrics(address, metrics));
    }
}

fn address_text(scan: &AddressScan, policy: &Policy) -> String {
    let mut text = String::new();
    if let Some(address) = scan.address {
        text += &field("Address", &format!("{address}, {}", scan.verdict.name()));
    }
    if scan.accepted != Accepted::default() {
        text += &field("Accepts", accepted_table(&scan.accepted, policy).trim_end());
    }
    if let Some(handshake) = &scan.confirmed {
        text += &field("Confirmed", &format!("{}, by a whole handshake", handshake.group.name));
    }
    match &scan.certificate {
        Some(Ok(())) => text += &field("Certificate", "verified"),
        Some(Err(fault)) => text += &field("Certificate", &format!("NOT valid: {fault}")),
        None if scan.failure.is_none() => text += &field("Certificate", "not seen"),
        None => {}
    }
    if let Some(failure) = &scan.failure {
        text += &field("No answer", &failure.message);
    }
    text
}

fn accepted_table(accepted: &Accepted, policy: &Policy) -> String {
    let allowed = |is_allowed: bool| if is_allowed { "yes" } else { "no" }.to_owned();
    let groups = accepted.groups().map(|(group, versions)| {
        let versions = names(&versions).join(", ");
        vec![group.name.clone(), versions, allowed(group.is_in(policy)), strength(group)]
    });
    let older = accepted.older_versions().flat_map(|(version, key_exchanges)| {
        key_exchanges.into_iter().map(move |name| {
            let in_policy = allowed(policy.allows_classical());
            vec![name.into(), version.to_string(), in_policy, CLASSICAL.into()]
        })
    });
    table(&["Key exchange", "Versions", "In policy", "Strength"], groups.chain(older))
}

/// For a fleet's table: what is accepted that the verdict speaks of, and any failure.
fn details(scan: &AddressScan, policy: &Policy) -> String {
    let groups =
        scan.accepted.groups().map(|(group, _)| group).filter(|group| match scan.verdict {
            Verdict::OutsidePolicy | Verdict::NoPolicyGroup => !group.is_in(policy),
            Verdict::Clean => false,
            _ => group.strength != Strength::PostQuantum,
        });
    let groups = groups.map(|group| group.name.as_str()).collect::<Vec<_>>().join(", ");
    let older =
        scan.accepted.older_versions().map(|(version, it)| format!("{version}: {}", it.join(", ")));
    let failure = scan.failure.iter().map(|failure| failure.message.clone());
    let parts = [groups].into_iter().chain(older).chain(failure).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("; ")
}

fn findings_json(
    verdict: Verdict,
    accepted: &Accepted,
    failure: Option<&Failure>,
    policy: &Policy,
) -> Value {
    let groups = accepted.groups().map(|(group, versions)| {
        let more = json!({ "in_policy": group.is_in(policy), "protocols": names(&versions) });
        joined(group_json(group), more)
    });
    let older = accepted.older_versions().map(|(version, key_exchanges)| {
        json!({ "protocol": version.to_string(), "key_exchanges": key_exchanges })
    });
    json!({
        "verdict": verdict.name(),
        "accepted": groups.collect::<Value>(),
        "older_protocols": older.collect::<Value>(),
        "error": failure_json(failure),
    })
}

fn address_metrics(scan: &AddressScan, metrics: &mut Metrics) {
    let address = scan.address.map(|address| address.to_string()).unwrap_or_default();
    let mut set = |gauge, labels: &[(&str, &str)]| {
        metrics.set(gauge, &[&[("address", &*address)], labels].concat(), 1);
    };
    set(ADDRESS_VERDICT, &[("verdict", scan.verdict.name())]);
    if let Some(state) = certificate_state(scan) {
        set(CERTIFICATE, &[("state", state)]);
    }
    for (group, versions) in scan.accepted.groups() {
        let post_quantum = (group.strength != Strength::Classical).to_string();
        for version in names(&versions) {
            set(
                GROUP,
                &[("group", &group.name), ("protocol", &version), ("post_quantum", &post_quantum)],
            );
        }
    }
    for (version, key_exchanges) in scan.accepted.older_versions() {
        for name in key_exchanges {
            set(KEY_EXCHANGE, &[("key_exchange", name), ("protocol", &version.to_string())]);
        }
    }
}

fn certificate_state(scan: &AddressScan) -> Option<&'static str> {
    scan.certificate
        .as_ref()
        .map(|state| state.as_ref().map_or_else(|it| it.name(), |()| "verified"))
}

fn names(versions: &[Version]) -> Vec<String> {
    versions.iter().map(Version::to_string).collect()
}
