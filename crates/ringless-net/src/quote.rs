//! Repeating a peer's words in a message.

/// A peer's bytes as text that is safe to print: short, in quotes, with controls escaped.
pub fn quote(bytes: &[u8]) -> String {
    const MAX_QUOTED: usize = 200;
    let bytes = bytes.trim_ascii();
    format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_QUOTED)]))
}
