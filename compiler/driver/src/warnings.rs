//! Which of the named warnings are given: the options' choice, and comments in the source.

use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap, Warning, closest_name};

use crate::Options;

/// What a comment has before the names that it allows.
const MARKER: &str = "shaderkiln: allow(";

/// How far from a warning its comment is looked for, so that one long line cannot take long.
const MOST_BYTES: usize = 512;

/// The names in a list of the options `allow` and `warn`, or of a comment.
fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ']).filter(|name| !name.is_empty())
}

fn has(list: Option<&str>, warning: Warning) -> bool {
    list.is_some_and(|list| names(list).any(|name| name == warning.name() || name == "all"))
}

/// Fails if the options name a warning that does not exist.
pub(crate) fn check_names(options: &Options) -> Result<(), Diagnostic> {
    if options.values.allow.is_none() && options.values.warn.is_none() {
        return Ok(());
    }
    let known = Warning::ALL.map(Warning::name);
    let lists = [&options.values.allow, &options.values.warn];
    let mut given = lists.into_iter().flatten().flat_map(|list| names(list));
    let Some(name) = given.find(|name| *name != "all" && !known.contains(name)) else {
        return Ok(());
    };
    let error = Diagnostic::error(Loc::NONE, format!("there is no warning `{name}`"));
    Err(match closest_name(name, known.into_iter()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error.with_note(format!("the warnings are {}", known.join(", "))),
    })
}

/// Whether the options ask for `warning`.
pub(crate) fn is_wanted(options: &Options, warning: Warning) -> bool {
    let values = &options.values;
    (warning.is_on_by_default() || has(values.warn.as_deref(), warning))
        && !has(values.allow.as_deref(), warning)
        && !values.suppress_warnings
}

/// Whether a comment allows `warning` at `loc`: one on that line, or alone on the line before.
pub(crate) fn is_allowed_at(sources: &SourceMap, loc: Loc, warning: Warning) -> bool {
    let Some(position) = sources.position(loc) else {
        return false;
    };
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let start = (position.offset + 1 - position.column) as usize;
    let text = sources.text(position.file);
    let before = &text[start.saturating_sub(MOST_BYTES)..start];
    let rest = &text[position.offset as usize..];
    let rest = &rest[..rest.len().min(MOST_BYTES)];
    let own = rest.split(is_line_end).next();
    let previous = before.trim_ascii_end().rsplit(is_line_end).next();
    let previous = previous.filter(|line| line.trim_ascii_start().starts_with(b"//"));
    own.into_iter().chain(previous).any(|line| {
        let line = String::from_utf8_lossy(line);
        let list = line.split_once(MARKER).and_then(|it| it.1.split_once(')'));
        has(list.map(|it| it.0), warning)
    })
}

/// The line that tells how to allow `warning`.
pub(crate) fn how_to_allow(warning: Warning) -> String {
    let name = warning.name();
    format!("if this is meant, add `// {MARKER}{name})`, or put `{name}` in the option `allow`")
}
