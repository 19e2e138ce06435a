//! Parameter files: TOML whose keys are the options' names.

use std::path::Path;

use anyhow::{Context, Result};
use ringless_analysis::Set;
use toml::Value;

use super::parameters::Parameters;
use crate::files;

pub(super) fn read(path: &Path) -> Result<Parameters> {
    // Text pasted from a page often has no-break spaces.
    let text = files::read_text(path)?.replace('\u{a0}', " ");
    let text: String = text.lines().map(|line| quoted(line) + "\n").collect();
    toml::from_str(&text).with_context(|| format!("cannot use {}", path.display()))
}

pub(super) fn text(set: &Set) -> Result<String> {
    Ok(toml::to_string(set)?)
}

/// People write `q = 2^15` and `table = D3` as they would an option, without TOML's quotes.
fn quoted(line: &str) -> String {
    let setting = line.split('#').next().and_then(|setting| setting.split_once('='));
    match setting.map(|(key, value)| (key.trim(), value.trim())) {
        Some((key @ ("q" | "table"), value))
            if !value.starts_with(['"', '\'', '[']) && value.parse::<Value>().is_err() =>
        {
            format!("{key} = {}", Value::from(value))
        }
        _ => line.into(),
    }
}
