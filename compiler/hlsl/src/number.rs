//! The spelling of numbers.

use std::borrow::Cow;

/// A literal. One with no suffix is wider than any type, until it meets one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer {
        value: u64,
        is_unsigned: bool,
        /// How many times its suffix has `l`. As on Windows, a `long` has 32 bits.
        longs: usize,
    },
    Float {
        value: f64,
        suffix: Option<char>,
    },
}

/// Splits off a swizzle, which the lexer takes for part of `0.xxx` or `1.0.xx`.
pub(crate) fn split_swizzle(text: &str) -> (&str, Option<&str>) {
    if !text.ends_with(['x', 'r']) {
        return (text, None);
    }
    match text.rsplit_once('.') {
        Some((number, lanes))
            if !lanes.is_empty() && lanes.bytes().all(|it| it == b'x' || it == b'r') =>
        {
            (number, Some(lanes))
        }
        _ => (text, None),
    }
}

pub(crate) fn parse_number(text: &str) -> Result<Number, String> {
    let character = match *text.as_bytes() {
        [b'\'', b'\\', b'n', _] => Some(b'\n'),
        [b'\'', b'\\', b't', _] => Some(b'\t'),
        [b'\'', b'\\', b'r', _] => Some(b'\r'),
        [b'\'', b'\\', b'0', _] => Some(0),
        [b'\'', b'\\', code @ (b'\\' | b'\'' | b'"'), _] | [b'\'', code, _] => Some(code),
        _ => None,
    };
    if let Some(code) = character {
        return Ok(Number::Integer {
            value: code.into(),
            is_unsigned: false,
            longs: 0,
        });
    }
    let mut lower = Cow::Borrowed(text);
    if text.bytes().any(|it| it.is_ascii_uppercase()) {
        lower.to_mut().make_ascii_lowercase();
    }
    let malformed = || format!("`{text}` is not a number");
    let is_hexadecimal = lower.starts_with("0x");
    if !is_hexadecimal && lower.contains(['.', 'e', 'f', 'h']) {
        let suffix = lower
            .chars()
            .last()
            .filter(|it| matches!(it, 'f' | 'h' | 'l'));
        let digits = &lower[..lower.len() - usize::from(suffix.is_some())];
        let value = digits.parse().map_err(|_| malformed())?;
        return Ok(Number::Float { value, suffix });
    }
    let digits = lower.trim_end_matches(['u', 'l']);
    let suffix = &lower[digits.len()..];
    if !matches!(suffix, "" | "u" | "l" | "ul" | "lu" | "ll" | "ull" | "llu") {
        return Err(malformed());
    }
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] => (&digits[2..], 2),
        [b'0', _, ..] => (&digits[1..], 8),
        _ => (digits, 10),
    };
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => format!("`{text}` does not fit in 64 bits"),
        _ => malformed(),
    })?;
    Ok(Number::Integer {
        value,
        is_unsigned: suffix.contains('u'),
        longs: suffix.matches('l').count(),
    })
}
