//! What the provider has been told to forbid. With no setting, it forbids nothing.

use ringless_tls::{Policy, Selection};

use crate::error::{Reason, Result};
use crate::host::Host;

/// Stands in for `allow_groups` where a program loads providers with no settings, as HAProxy does.
const VARIABLE: &str = "RINGLESS_ALLOW_GROUPS";

#[derive(Clone, Default)]
pub(crate) struct Enforcement {
    /// If there is one, every group outside it is withdrawn from libssl.
    pub(crate) policy: Option<Policy>,
    pub(crate) refuses_tls12: bool,
}

impl Enforcement {
    pub(crate) fn read(host: &Host) -> Result<Self> {
        let is_configured = ["activate", "module"].iter().any(|name| host.setting(name).is_some());
        let variable = std::env::var_os(VARIABLE).filter(|_| !is_configured);
        let variable = variable.map(|list| list.to_string_lossy().into_owned());
        let policy = match host.setting("allow_groups").or(variable).as_deref() {
            None | Some("any") => None,
            Some(list) => Some(parse_policy(list)?),
        };
        // TLS 1.2 can do without any group, so a policy that allowed it would hold nothing.
        let refuses_tls12 = yes_or_no(host, "refuse_tls12")? || policy.is_some();
        Ok(Self { policy, refuses_tls12 })
    }
}

fn parse_policy(list: &str) -> Result<Policy> {
    let names = list.split([':', ',']).map(str::trim);
    match names.map(str::parse).collect::<std::result::Result<Vec<Selection>, _>>() {
        Ok(selections) => Ok(Policy::new(selections)),
        Err(error) => Err(Reason::Configuration
            .because(format!("allow_groups or {VARIABLE} is not a list of groups: {error}"))),
    }
}

fn yes_or_no(host: &Host, setting: &str) -> Result<bool> {
    match host.setting(setting).as_deref() {
        Some("yes") => Ok(true),
        Some("no") | None => Ok(false),
        Some(other) => {
            Err(Reason::Configuration.because(format!("{setting} is {other:?}, not yes or no")))
        }
    }
}
