//! Rust names for GLSL's.

use crate::interner::Interner;
use crate::settings::is_identifier;

/// Words that are identifiers only when raw, in any edition. They are sorted.
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// Hands out distinct identifiers. A name that Rust forbids, or that is taken, gets underscores
/// until it is neither.
#[derive(Default)]
pub(crate) struct Scope {
    reserved: &'static [&'static str],
    taken: Interner,
}

impl Scope {
    pub fn reserving(reserved: &'static [&'static str]) -> Scope {
        Scope {
            reserved,
            taken: Interner::default(),
        }
    }

    pub fn claim(&mut self, name: &str) -> String {
        let mut name = spell(name);
        while !self.take(&name) {
            name.push('_');
        }
        raw_if_needed(name)
    }

    /// Claims several names. Those that need no change get their spelling first, whatever their
    /// order.
    pub fn claim_all(&mut self, mut names: Vec<String>) -> Vec<String> {
        let mut others = Vec::new();
        for (index, name) in names.iter_mut().enumerate() {
            let spelled = spell(name);
            if self.take(&spelled) {
                *name = raw_if_needed(spelled);
            } else {
                others.push(index);
            }
        }
        for &index in &others {
            names[index] = self.claim(&names[index]);
        }
        names
    }

    /// Whether `name` was free.
    fn take(&mut self, name: &str) -> bool {
        // These cannot even be raw.
        let is_forbidden = matches!(
            name.as_bytes(),
            b"" | b"_" | b"Self" | b"crate" | b"self" | b"super"
        );
        !is_forbidden && !self.reserved.contains(&name) && self.taken.insert(name)
    }
}

fn raw_if_needed(name: String) -> String {
    if name.len() <= "abstract".len() && KEYWORDS.binary_search(&&*name).is_ok() {
        format!("r#{name}")
    } else {
        name
    }
}

/// An identifier without its `r#`.
pub(crate) fn plain(identifier: &str) -> &str {
    match identifier.as_bytes() {
        [b'r', b'#', ..] => &identifier[2..],
        _ => identifier,
    }
}

/// `text` with an underscore for each character that an identifier cannot hold, and before a
/// leading digit.
pub(crate) fn spell(text: &str) -> String {
    if is_identifier(text) {
        return text.to_owned();
    }
    let mut name = String::new();
    for character in text.chars() {
        if name.is_empty() && character.is_ascii_digit() {
            name.push('_');
        }
        let is_kept = character.is_ascii_alphanumeric();
        name.push(if is_kept { character } else { '_' });
    }
    name
}

/// `shadowMap`, `HDRImage` and `shadow_map` as `SHADOW_MAP`, `HDR_IMAGE` and `SHADOW_MAP`.
pub(crate) fn screaming_case(name: &str) -> String {
    let bytes = name.as_bytes();
    let mut out = String::new();
    for (at, character) in name.char_indices() {
        // A capital starts a word after a small letter, or as the last of a run: `HDR|Image`.
        let starts_word = at > 0
            && character.is_ascii_uppercase()
            && bytes[at - 1] != b'_'
            && (bytes[at - 1].is_ascii_lowercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
        if starts_word {
            out.push('_');
        }
        out.push(character.to_ascii_uppercase());
    }
    out
}

/// `LIGHT_COUNT`, `f16vec4`, `2.5` and `-1` as `LightCount`, `F16vec4`, `2_5` and `Minus1`.
pub(crate) fn camel_case(text: &str) -> String {
    let mut out = if text.starts_with('-') {
        "Minus".to_owned()
    } else {
        String::new()
    };
    let words = screaming_case(text);
    for word in words
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        let is_digit = |character: char| character.is_ascii_digit();
        // Without this, `2.5` and `25` would be one name.
        if out.ends_with(is_digit) && word.starts_with(is_digit) {
            out.push('_');
        }
        out += &word[..1];
        out += &word[1..].to_ascii_lowercase();
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_get_distinct_identifiers() {
        let names = ["self", "type", "self_", "_", "Option", "gen", "a b", "3d"].map(String::from);
        let names = Scope::reserving(&["Option"]).claim_all(names.to_vec());
        assert!(KEYWORDS.is_sorted());
        assert_eq!(
            names,
            [
                "self__", "r#type", "self_", "__", "Option_", "r#gen", "a_b", "_3d"
            ]
        );
    }

    #[test]
    fn cases_convert() {
        let screaming = ["shadowMap", "HDRImage", "u_Tex2D", "a_b"].map(screaming_case);
        assert_eq!(screaming, ["SHADOW_MAP", "HDR_IMAGE", "U_TEX2D", "A_B"]);
        let camel = ["LIGHT_COUNT", "f16vec4", "2.5", "-1", "é"].map(camel_case);
        assert_eq!(camel, ["LightCount", "F16vec4", "2_5", "Minus1", ""]);
    }
}
