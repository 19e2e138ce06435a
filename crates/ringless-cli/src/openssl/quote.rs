//! Text that stays text in each format. What a format cannot express is refused.

use std::path::Path;
use std::slice;

use anyhow::{Context, Result, ensure};

/// A value, or an included path.
pub(super) fn openssl(text: &[u8]) -> Vec<u8> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-./:,*?".contains(byte);
    if !text.is_empty() && text.iter().all(is_plain) {
        return text.into();
    }
    let escaped = text.iter().flat_map(|byte| match byte {
        // Escapes for line ends work only outside the quotes.
        b'\n' => br#""\n""#,
        b'\r' => br#""\r""#,
        b'"' => br#"\""#.as_slice(),
        b'\\' => br"\\",
        _ => slice::from_ref(byte),
    });
    b"\"".iter().chain(escaped).chain(b"\"").copied().collect()
}

/// A section's name, between its brackets, where quotes do not work.
pub(super) fn openssl_section(name: &str) -> String {
    let escape = |c: char| match c {
        '\n' => r"\n".into(),
        '\r' => r"\r".into(),
        _ if c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii() => c.to_string(),
        _ => format!("\\{c}"),
    };
    name.chars().map(escape).collect()
}

pub(super) fn nginx(text: &str) -> Result<String> {
    ensure!(!text.contains('$'), "nginx would read the $ in {text:?} as a variable; rename it");
    Ok(double_quoted(text).replace('\n', r"\n").replace('\r', r"\r"))
}

pub(super) fn apache(text: &str) -> Result<String> {
    ensure!(!text.contains("${"), "Apache would read the ${{ in {text:?} as a variable; rename it");
    ensure!(
        !text.contains(['\n', '\r']),
        "Apache cannot quote the line end in {text:?}; rename it"
    );
    Ok(double_quoted(text))
}

/// Nothing is special between single quotes, and escapes work outside them.
pub(super) fn haproxy(text: &str) -> Result<String> {
    Ok(format!("'{}'", text.replace('\'', r"'\''").replace('\n', r"'\n'").replace('\r', r"'\r'")))
}

/// A value is the rest of its line, trimmed.
pub(super) fn stunnel(text: &str) -> Result<String> {
    let fits = !text.contains(['\n', '\r']) && text == text.trim_ascii();
    ensure!(fits, "stunnel cannot quote the line end or outer space in {text:?}; rename it");
    Ok(text.into())
}

pub(super) fn postgresql(text: &str) -> Result<String> {
    let escaped = text.replace('\\', r"\\").replace('\'', "''");
    Ok(format!("'{}'", escaped.replace('\n', r"\n").replace('\r', r"\r")))
}

/// Postfix has no quotes, and splits some values at spaces and commas.
pub(super) fn postfix(text: &str) -> Result<String> {
    let fits = !text.contains(|c: char| c.is_ascii_whitespace() || c == ',');
    ensure!(fits, "Postfix cannot quote the space, line end or comma in {text:?}; rename it");
    Ok(text.replace('$', "$$"))
}

pub(super) fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {path:?} is not UTF-8"))
}

fn double_quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', r#"\""#))
}
