//! The user's OpenSSL configuration, as OpenSSL's own parser reads it: see config(5).

#![allow(unsafe_code)] // A foreign interface.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::path::{self, PathBuf};
use std::{env, ptr};

use anyhow::{Context, Result, ensure};

use super::library::{Library, Object, Owned, text};

/// Includes are followed, and variables expanded.
#[derive(Default)]
pub(super) struct Settings {
    /// Absolute. None if there is no file, or nothing in it.
    pub(super) file: Option<PathBuf>,
    sections: HashMap<String, Vec<(String, String)>>,
}

/// An entry of the section of providers.
pub(super) struct Provider<'a> {
    pub(super) name: &'a str,
    pub(super) section: &'a str,
    pub(super) module: Option<&'a str>,
    pub(super) is_active: bool,
}

impl Provider<'_> {
    pub(super) fn is_ours(&self) -> bool {
        let file = self.module.and_then(|module| module.rsplit('/').next());
        self.name == "ringless" || file.is_some_and(|file| file.contains("ringless"))
    }
}

impl Settings {
    /// Reads the file that the library would read now. Nothing in it takes effect.
    pub(super) fn read(library: &Library) -> Result<Self> {
        let named = env::var_os("OPENSSL_CONF").map(PathBuf::from);
        if let Some(file) = named.as_ref().filter(|file| !file.as_os_str().is_empty()) {
            file.metadata().with_context(|| {
                format!(
                    "OPENSSL_CONF names {}, which OpenSSL would ignore in silence; \
                     correct the variable or unset it",
                    file.display()
                )
            })?;
        }
        // SAFETY: it returns a string, which is left allocated.
        let default = || unsafe { text((library.functions.CONF_get1_default_config_file)()) };
        let file = named.unwrap_or_else(|| default().into());
        if !file.metadata().is_ok_and(|found| found.len() > 0) {
            return Ok(Self::default());
        }
        let file = path::absolute(file)?;
        let sections = parse(library, &CString::new(file.as_os_str().as_encoded_bytes())?)
            .with_context(|| format!("OpenSSL cannot read {}", file.display()))?;
        Ok(Self { file: Some(file), sections })
    }

    /// In the order in which they take effect.
    pub(super) fn entries(&self, section: &str) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        let entries = self.sections.get(section).into_iter().flatten();
        entries.map(|(name, value)| (&**name, &**value))
    }

    pub(super) fn get(&self, section: &str, name: &str) -> Option<&str> {
        self.entries(section).find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub(super) fn init_section(&self) -> Option<&str> {
        self.get("default", "openssl_conf")
    }

    /// The sections of a module such as `ssl_conf`, which may also be written `ssl_conf.ANYTHING`.
    pub(super) fn module_sections(&self, module: &str) -> impl Iterator<Item = &str> {
        let entries = self.init_section().into_iter().flat_map(|init| self.entries(init));
        entries
            .filter(move |(name, _)| name.rsplit_once('.').map_or(*name, |name| name.0) == module)
            .map(|entry| entry.1)
    }

    /// The section whose commands every TLS context starts from.
    pub(super) fn tls_section(&self) -> Option<&str> {
        self.get(self.module_sections("ssl_conf").last()?, "system_default")
    }

    /// The list of groups that is set last.
    pub(super) fn groups(&self) -> Option<&str> {
        let sets_groups = |(name, _): &(&str, &str)| {
            let command = name.split_once('.').map_or(*name, |name| name.1);
            ["Groups", "Curves"].iter().any(|known| known.eq_ignore_ascii_case(command))
        };
        self.entries(self.tls_section()?).rfind(sets_groups).map(|entry| entry.1)
    }

    pub(super) fn providers(&self) -> impl Iterator<Item = Provider<'_>> {
        let entries = self.module_sections("providers").flat_map(|section| self.entries(section));
        entries.map(|(name, section)| Provider {
            name: self.get(section, "identity").unwrap_or(name),
            section,
            module: self.get(section, "module"),
            is_active: self.get(section, "activate").is_some_and(|value| {
                !["0", "no", "false", "off"].contains(&&*value.to_ascii_lowercase())
            }),
        })
    }
}

/// `CONF_VALUE`.
#[repr(C)]
struct Entry {
    section: *const c_char,
    name: *const c_char,
    value: *const c_char,
}

fn parse(library: &Library, file: &CString) -> Result<HashMap<String, Vec<(String, String)>>> {
    let (c, null): (_, Object) = (&library.functions, ptr::null_mut());
    // SAFETY: the stacks hold names and `CONF_VALUE`s, which live as long as `conf`.
    unsafe {
        let conf = Owned::new((c.NCONF_new)(null), c.NCONF_free).context("out of memory")?;
        ensure!((c.NCONF_load)(conf.object, file.as_ptr(), null) > 0, library.take_errors());
        let items =
            |stack| (0..(c.OPENSSL_sk_num)(stack)).map(move |at| (c.OPENSSL_sk_value)(stack, at));
        let sections = items((c.NCONF_get_section_names)(conf.object)).map(|name| {
            let entries = items((c.NCONF_get_section)(conf.object, name.cast()))
                .map(|entry| &*entry.cast::<Entry>())
                .map(|entry| (text(entry.name), text(entry.value)));
            (text(name.cast()), entries.collect())
        });
        Ok(sections.collect())
    }
}
