//! Fills the cache for a crate's other uses of the macro.
//!
//! rustc expands one use at a time, so one core would compile all their shaders. Once it is clear
//! that there is much to compile, this looks for those uses in the crate's text and compiles them
//! together. It may miss some, or find some that are not built: that costs only time, as each use
//! still checks what it takes from the cache.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs};

use crate::arguments::{Token, TokenKind, read_arguments};
use crate::batch::compile_all;
use crate::cache::Cache;
use crate::compile::Caller;
use crate::files::Snapshot;
use crate::generate::Built;
use crate::manifest::Package;
use crate::rust_files;

/// Brackets that nest deeper are no arguments of ours.
const MAX_DEPTH: usize = 16;

/// Notes that a use was not in the cache.
pub(crate) fn on_miss(package: &Package, cache: &Cache) {
    static MISSES: AtomicUsize = AtomicUsize::new(0);
    // One alone is an edit to one shader.
    if MISSES.fetch_add(1, Relaxed) != 1 {
        return;
    }
    let Some(root) = crate_root() else {
        return;
    };
    let mut all = Vec::new();
    let mut add = |text: &str| {
        for arguments in &uses(text) {
            for declaration in &read_arguments(arguments).unwrap_or_default() {
                if let Ok(plan) = declaration.plan(&package.settings, Caller::Macro)
                    && !plan.module.as_ref().is_some_and(|it| it.is_conditional)
                {
                    all.push(Built::new(plan));
                }
            }
        }
    };
    match root.parent() {
        Some(folder) if root.ends_with("lib.rs") || root.ends_with("main.rs") => {
            rust_files::for_each(folder, &mut add);
        }
        // Beside a test or an example lie other crates.
        _ => add(&fs::read_to_string(&root).unwrap_or_default()),
    }
    // Each use reports its own errors.
    _ = compile_all(&mut all, &Snapshot::new(package), Some(cache));
}

/// The file that rustc was given. An editor's process has none.
fn crate_root() -> Option<PathBuf> {
    let mut arguments = env::args_os();
    let root = arguments.find(|it| it.as_encoded_bytes().ends_with(b".rs"))?;
    Some(root.into())
}

/// The arguments of each use in `text`, unless it is commented out or has a `cfg` of its own.
fn uses(mut text: &str) -> Vec<Vec<Token>> {
    let mut all = Vec::new();
    while let Some((before, after)) = text.split_once("include_shader!") {
        text = after;
        let (earlier, line) = before.rsplit_once('\n').unwrap_or(("", before));
        let above = earlier.rsplit_once('\n').map_or(earlier, |it| it.1);
        let starts = |line: &str, with| line.trim_ascii_start().starts_with(with);
        if starts(line, "//") || starts(line, "#[cfg") || starts(above, "#[cfg") {
            continue;
        }
        if let Some(TokenKind::Group(_, arguments)) = token(&mut text, 0) {
            all.push(arguments);
        }
    }
    all
}

/// Reads a token off the front of `text`. It knows only as much of Rust as arguments need.
fn token(text: &mut &str, depth: usize) -> Option<TokenKind> {
    skip_spaces(text);
    let bytes = text.as_bytes();
    let length = match bytes {
        [open @ (b'(' | b'[' | b'{'), ..] if depth < MAX_DEPTH => {
            *text = &text[1..];
            let mut tokens = Vec::new();
            loop {
                match token(text, depth + 1)? {
                    TokenKind::Mark(')' | ']' | '}') => break,
                    kind => tokens.push(Token { kind, origin: None }),
                }
            }
            return Some(TokenKind::Group(char::from(*open), tokens));
        }
        [b'"', ..] => {
            let mut end = 1;
            while *bytes.get(end)? != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end + 1
        }
        [b'r', b'"', ..] | [b'r', b'#', b'"' | b'#', ..] => {
            let (opening, rest) = text.split_once("\"")?;
            let closing = format!("\"{}", &opening[1..]);
            text.len() - rest.split_once(&*closing)?.1.len()
        }
        _ => {
            let mut rest = bytes;
            while let [
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.',
                others @ ..,
            ] = rest
            {
                rest = others;
            }
            (bytes.len() - rest.len()).max(1)
        }
    };
    let spelling;
    (spelling, *text) = text.split_at_checked(length)?;
    Some(match spelling.as_bytes() {
        [b'0'..=b'9', ..] | [.., b'"'] | [_, .., b'#'] => TokenKind::Literal(spelling.to_owned()),
        [mark] if !mark.is_ascii_alphabetic() => TokenKind::Mark(char::from(*mark)),
        _ => TokenKind::Word(spelling.to_owned()),
    })
}

fn skip_spaces(text: &mut &str) {
    loop {
        *text = text.trim_ascii_start();
        let end = match text.as_bytes() {
            [b'/', b'/', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return,
        };
        *text = text.split_once(end).map_or("", |it| it.1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uses_are_read_as_the_macro_reads_them() {
        let text = r###"
            static A: Shader = include_shader!("a\".comp", defines = { N = -1.5, ON = true });
            // include_shader!("commented.comp");
            #[cfg(windows)]
            include_shader!(mod absent = "absent.comp");
            shaderkiln::include_shader! {
                /// Notes.
                pub(crate) mod b = { source = r#"é "/*" )"# }, /* stage */ stage = r"comp";
            }
            include_shader!(é); include_shader!("unfinished"###;
        let mut found = Vec::new();
        for arguments in uses(text) {
            let declaration = read_arguments(&arguments).unwrap().remove(0);
            let options = declaration.options.iter().map(|it| &it.value);
            found.extend([&declaration.sources].into_iter().chain(options).cloned());
        }
        let texts = [
            found[0].text(),
            found[2].get(&["source"]).unwrap().text(),
            found[3].text(),
        ];
        assert_eq!(
            texts.map(Result::unwrap),
            ["a\".comp", "é \"/*\" )", "comp"]
        );
        let definition = |name| found[1].get(&[name]).unwrap().definition().unwrap();
        assert_eq!(
            ["N", "ON"].map(definition),
            ["-1.5", "1"].map(|it| Some(it.to_owned()))
        );
        assert_eq!(found.len(), 4);
    }
}
