//! The values of Rust's literals (the Rust reference, "Tokens").

use crate::value::Kind;

/// `None` unless `literal` is a string, or a number with no suffix.
pub(crate) fn value(literal: &str) -> Option<Kind> {
    match literal.as_bytes() {
        [b'"', .., b'"'] => unescape(&literal[1..literal.len() - 1]).map(Kind::Text),
        [b'r', .., b'"' | b'#'] => {
            let quoted = literal[1..].trim_matches('#');
            let text = quoted.get(1..quoted.len().checked_sub(1)?)?;
            Some(Kind::Text(text.replace("\r\n", "\n")))
        }
        [b'-', b'0'..=b'9', ..] => Some(Kind::Number(format!("-{}", number(&literal[1..])?))),
        [b'0'..=b'9', ..] => number(literal).map(Kind::Number),
        _ => None,
    }
}

/// In decimal.
fn number(literal: &str) -> Option<String> {
    let mut digits = String::new();
    for character in literal.chars() {
        if !matches!(character, '_' | '+') {
            digits.push(character);
        }
    }
    let whole = match digits.as_bytes() {
        [b'0', b'x', ..] => u128::from_str_radix(&digits[2..], 16),
        [b'0', b'o', ..] => u128::from_str_radix(&digits[2..], 8),
        [b'0', b'b', ..] => u128::from_str_radix(&digits[2..], 2),
        _ => digits.parse(),
    };
    match whole {
        Ok(whole) => Some(format!("{whole}")),
        // A float keeps its spelling, as a macro may be defined as it.
        Err(_) => digits.parse::<f64>().is_ok().then_some(digits),
    }
}

/// The text between a string's quotes.
fn unescape(mut rest: &str) -> Option<String> {
    let mut text = String::new();
    // rustc has made each CRLF an LF, but a tool that reads the file has not.
    while let Some((plain, escaped)) = rest.split_once('\\') {
        text += &plain.replace("\r\n", "\n");
        rest = escaped.get(1..)?;
        let code = match escaped.as_bytes()[0] {
            b'\n' | b'\r' => {
                rest = rest.trim_ascii_start();
                continue;
            }
            b'x' => {
                let digits;
                (digits, rest) = rest.split_at_checked(2)?;
                u32::from_str_radix(digits, 16).ok()?
            }
            b'u' => {
                let digits;
                (digits, rest) = rest.get(1..)?.split_once('}')?;
                number(&format!("0x{digits}"))?.parse().ok()?
            }
            b'0' => 0,
            b'n' => 10,
            b'r' => 13,
            b't' => 9,
            itself @ (b'\\' | b'\'' | b'"') => itself.into(),
            _ => return None,
        };
        text.push(char::from_u32(code)?);
    }
    Some(text + &rest.replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_what_rustc_makes_of_them() {
        macro_rules! check {
            ($($literal:literal)*) => {$(
                let read = value(stringify!($literal));
                assert!(matches!(&read, Some(Kind::Text(text)) if text == $literal), "{read:?}");
            )*};
        }
        check!("" "é\n\r\t\0\\\'\"" "\x41\u{1_F600}!" r"\n" r##"#"a"#"## r#""# "a\
            b");
        let read = value("\"a\r\nb\\\r\n  c\"");
        assert!(matches!(read, Some(Kind::Text(text)) if text == "a\nbc"));
    }

    #[test]
    fn numbers_become_decimal_and_other_literals_nothing() {
        let read = |literal| match value(literal) {
            Some(Kind::Number(digits)) => digits,
            other => format!("{other:?}"),
        };
        let numbers = [
            "0x1_f32", "0o17", "0b11", "007", "-4", "1_0.50", "1e+3", "2.",
        ];
        assert_eq!(
            numbers.map(read),
            ["7986", "15", "3", "7", "-4", "10.50", "1e3", "2."]
        );
        let others = [
            "1u32", "1.0f32", "0b2", "'a'", "b\"a\"", "\"a\"x", "\"\\q\"",
        ];
        assert_eq!(others.map(read), ["None"; 7]);
    }
}
