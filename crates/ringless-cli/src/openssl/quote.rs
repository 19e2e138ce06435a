//! Text that stays text in each format. What a format cannot express is refused.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// A value, or an included path.
pub(super) fn openssl(text: &str) -> String {
    // Escapes for line ends work only outside the quotes.
    double_quoted(text).replace('\n', r#""\n""#).replace('\r', r#""\r""#)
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

pub(super) fn as_text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("the path {path:?} is not UTF-8"))
}

fn double_quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', r#"\""#))
}
