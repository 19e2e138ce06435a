//! The lines that follow the user's OpenSSL configuration and put the groups in force.
//!
//! A section can be opened again, and what is set last takes effect last. So these lines go into the
//! user's own sections where there are any, and all else in them stays.

use std::fmt::Write as _;
use std::path::Path;

use anyhow::Result;

use super::library::Version;
use super::settings::Settings;
use super::{policy, quote};

/// Prefers the provider's refusal of TLS 1.2 to the real thing.
const PREFER_REFUSAL: &str = "?ringless.refusal=yes";

pub(super) fn write(
    settings: &Settings,
    module: &Path,
    groups: &ringless_tls::Policy,
    version: Version,
) -> Result<String> {
    let mut overlay = Overlay { settings, text: String::new(), section: String::new() };
    overlay.open("default");
    overlay.comment("An error here stops TLS, where OpenSSL would carry on with its defaults.");
    overlay.set("config_diagnostics", "1");
    let init = overlay.link("default", "openssl_conf", settings.init_section());
    let [ssl, providers] = ["ssl_conf", "providers"].map(|name| overlay.module(&init, name));
    let algorithms = (!groups.allows_classical()).then(|| overlay.module(&init, "alg_section"));

    let was_strict = overlay.load_provider(&providers, module, groups)?;
    if let Some(section) = algorithms {
        overlay.prefer_refusal(&section);
    }
    let tls = overlay.link(&ssl, "system_default", settings.tls_section());
    overlay.open(&tls);
    overlay.set_protocols(groups, was_strict);
    overlay.set_groups(groups, version);
    Ok(overlay.text)
}

struct Overlay<'a> {
    settings: &'a Settings,
    text: String,
    section: String,
}

impl Overlay<'_> {
    /// Returns whether the user's file was itself a post-quantum-only one.
    fn load_provider(
        &mut self,
        providers: &str,
        module: &Path,
        groups: &ringless_tls::Policy,
    ) -> Result<bool> {
        let settings = self.settings;
        let ours = settings.providers().find(|provider| provider.is_ours());
        let ours = self.link(providers, "ringless", ours.map(|provider| provider.section));
        // OpenSSL loads its default provider by itself only while no other is active.
        if !settings.providers().any(|provider| provider.is_active && !provider.is_ours()) {
            let default = self.link(providers, "default", settings.get(providers, "default"));
            self.open(&default);
            self.set("activate", "1");
        }
        self.open(&ours);
        self.set("module", &quote::openssl(quote::as_text(module)?));
        self.set("refuse_tls12", if groups.allows_classical() { "no" } else { "yes" });
        self.set("activate", "1");
        Ok(settings.get(&ours, "refuse_tls12") == Some("yes"))
    }

    fn prefer_refusal(&mut self, section: &str) {
        let theirs = self.settings.get(section, "default_properties").unwrap_or_default();
        let kept =
            theirs.split(',').map(str::trim).filter(|part| !["", PREFER_REFUSAL].contains(part));
        let properties = kept.chain([PREFER_REFUSAL]).collect::<Vec<_>>().join(",");
        self.open(section);
        self.comment("Stops TLS 1.2 even in a program that turns it back on.");
        self.set("default_properties", &quote::openssl(&properties));
        // It adds to the properties, so it must come after them.
        if let Some(mode) = self.settings.get(section, "fips_mode") {
            self.set("fips_mode", &quote::openssl(mode));
        }
    }

    fn set_protocols(&mut self, groups: &ringless_tls::Policy, was_strict: bool) {
        // Programs tend to override one of the two, but not both.
        let (oldest, allowed) = match groups.allows_classical() {
            false => ("TLSv1.3", "-ALL,TLSv1.3"),
            true if was_strict => ("TLSv1.2", "TLSv1.2"),
            true => return,
        };
        self.set("ringless.MinProtocol", oldest);
        self.set("ringless.Protocol", allowed);
    }

    /// OpenSSL skips a list that it cannot read, so each of these is there for when the next fails.
    fn set_groups(&mut self, groups: &ringless_tls::Policy, version: Version) {
        if !groups.allows_classical() {
            self.comment("TLS 1.3 cannot use this one: without the provider, handshakes fail.");
            self.set("ringless_none.Groups", "brainpoolP256r1");
        }
        let [portable, own] = [Version::OLDEST, version].map(|it| policy::group_list(groups, it));
        if portable != own {
            self.comment(
                "For a program on an OpenSSL before 3.5, which cannot read the last list.",
            );
            self.set("ringless_older.Groups", &portable);
        }
        self.set("ringless.Groups", &own);
    }

    /// The section of one of OpenSSL's configuration modules.
    fn module(&mut self, init: &str, name: &str) -> String {
        let settings = self.settings;
        self.link(init, name, settings.module_sections(name).last())
    }

    /// The user's section, or a new one that `name` in `parent` points to.
    fn link(&mut self, parent: &str, name: &str, existing: Option<&str>) -> String {
        existing.map(String::from).unwrap_or_else(|| {
            let section = format!("ringless_{}", name.replace("ringless", "provider"));
            self.open(parent);
            self.set(name, &section);
            section
        })
    }

    fn open(&mut self, section: &str) {
        if self.section != section {
            self.section = section.into();
            _ = writeln!(self.text, "\n[{}]", quote::openssl_section(section));
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        _ = writeln!(self.text, "{name} = {value}");
    }

    fn comment(&mut self, text: &str) {
        _ = writeln!(self.text, "# {text}");
    }
}
