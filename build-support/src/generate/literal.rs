//! The only ways into generated Rust for the user's text, besides the identifiers of `names`.

/// A string literal.
pub(crate) fn string(text: &str) -> String {
    format!("{text:?}")
}

/// A byte string literal.
pub(crate) fn bytes(bytes: &[u8]) -> String {
    escaped(bytes, b' ')
}

/// The same with control characters as they are, for a macro's output, which nobody reads. SPIR-V is
/// mostly those, so this is less than half as long for rustc to read.
#[cfg(feature = "__macro")]
pub(crate) fn dense_bytes(bytes: &[u8]) -> String {
    escaped(bytes, 0)
}

fn escaped(bytes: &[u8], first_plain: u8) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    // Whole binaries come through here, unoptimised, so the loop calls nothing.
    let mut text = vec![b'\\'; 4 * bytes.len()];
    let out = &mut text[..];
    let mut end = 0;
    let mut rest = bytes;
    while let [byte, others @ ..] = rest {
        if *byte >= first_plain && !matches!(*byte, b'\n' | b'\r' | b'"' | b'\\' | 0x7f..) {
            out[end] = *byte;
            end += 1;
        } else if *byte == 0 {
            out[end + 1] = b'0';
            end += 2;
        } else {
            out[end + 1] = b'x';
            out[end + 2] = DIGITS[*byte as usize >> 4];
            out[end + 3] = DIGITS[*byte as usize & 15];
            end += 4;
        }
        rest = others;
    }
    format!("b\"{}\"", String::from_utf8_lossy(&text[..end]))
}

/// Inline code for a `///` comment, which it can end no more than it can the code.
pub(crate) fn code(text: &str) -> String {
    let mut rest = text.as_bytes();
    while let [b' '..=b'_' | b'a'..=b'~', others @ ..] = rest {
        rest = others;
    }
    if rest.is_empty() {
        return format!("`{text}`");
    }
    let mut safe = String::new();
    for character in text.chars() {
        safe.push(match character {
            '`' => '\'',
            // rustc refuses a comment that changes the direction of text.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
            _ if character.is_control() => ' ',
            _ => character,
        });
    }
    format!("`{safe}`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_a_literal_or_a_comment() {
        assert_eq!(bytes(b"\0a\"\\\r\xff1"), r#"b"\0a\x22\x5c\x0d\xff1""#);
        assert_eq!(string("\"\\\n\u{202e}é"), r#""\"\\\n\u{202e}é""#);
        assert_eq!(code("a`\r\n\u{202e}é"), "`a'  \u{fffd}é`");
    }
}
