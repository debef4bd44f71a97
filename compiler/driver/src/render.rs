//! Diagnostics as text.
//!
//! ```text
//! light.glsl:9:12: error: `normale` is not declared
//!   |
//! 9 |     return LIT(albedo);
//!   |            ^^^
//! 2 | #define LIT(c) (c * dot(normale, sun))
//!   |                         ------- in the macro `LIT`
//!   = note: included from main.frag:3:10
//!   = help: did you mean `normal`?
//! ```

use std::fmt::Write;

use shaderkiln_front::preprocess::token_length;
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::source::{self, Loc, Position, SourceMap, Span};

use crate::Diagnostic;

/// A longer line is shown only around the place.
const MOST_COLUMNS: usize = 160;
const COLUMNS_BEFORE: usize = 60;
/// A name in a message can be as long as the file.
const LONGEST_MESSAGE: usize = 1000;
/// Of a longer chain of macros or includes, only the two ends are shown.
const CHAIN_ENDS: usize = 3;

/// One line of source with a range marked.
struct Excerpt<'a> {
    position: Position<'a>,
    before: String,
    marked: String,
    after: String,
}

impl<'a> Excerpt<'a> {
    fn new(sources: &'a SourceMap, span: Span) -> Option<Excerpt<'a>> {
        if span.first.is_none() {
            return None;
        }
        let position = sources.position(span.first)?;
        if sources.is_binary(position.file) {
            return None;
        }
        // The position's column counts bytes, from 1.
        let line_start = (position.offset + 1 - position.column) as usize;
        let from_line = &sources.text(position.file)[line_start..];
        let (before, rest) = from_line.split_at(position.column as usize - 1);
        let line_end = rest.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
        let rest = &rest[..line_end.unwrap_or(rest.len())];
        // A span says where its last token starts. One that leaves the file is marked for a token,
        // and one that leaves the line to the line's end.
        let last = sources
            .position(span.last)
            .filter(|last| !span.last.is_none() && last.file == position.file);
        let last = last.map_or(0, |last| {
            last.offset.saturating_sub(position.offset) as usize
        });
        let last = last.min(rest.len());
        let (marked, after) = rest.split_at(last + token_length(&rest[last..]));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let before = text(before);
        let marked = text(marked);
        let after = text(after);
        Some(Excerpt {
            position,
            before,
            marked,
            after,
        })
    }

    fn column(&self) -> u32 {
        self.before.chars().count() as u32 + 1
    }

    fn place(&self) -> String {
        format!(
            "{}:{}:{}",
            printable(self.position.name),
            self.position.line,
            self.column()
        )
    }

    /// Adds the line, with its number in a `gutter` of this width, and a row of markers under it.
    fn write(&self, out: &mut String, gutter: usize, marker: &str, label: &str) {
        let mut before = printable(&self.before);
        let marked = printable(&self.marked);
        let after = printable(&self.after);
        let mut indent = before.chars().count();
        if indent > COLUMNS_BEFORE && indent + marked.len() + after.len() > MOST_COLUMNS {
            before = "..."
                .chars()
                .chain(before.chars().skip(indent - COLUMNS_BEFORE))
                .collect();
            indent = COLUMNS_BEFORE + 3;
        }
        let line = clip(&format!("{before}{marked}{after}"), MOST_COLUMNS);
        let width = marked.trim_end().chars().count();
        let markers = marker.repeat(width.min(MOST_COLUMNS - indent).max(1));
        for row in [
            format!("\n{:gutter$} | {line}", self.position.line),
            format!(
                "\n{:gutter$} | {:indent$}{markers} {}",
                "",
                "",
                one_line(label)
            ),
        ] {
            out.push_str(row.trim_end());
        }
    }
}

/// `main` names the file that a diagnostic with no place is about.
pub(crate) fn render(
    diagnostic: &source::Diagnostic,
    sources: &SourceMap,
    main: &str,
) -> Diagnostic {
    let primary = Excerpt::new(sources, diagnostic.span);
    let mut labels = macro_origins(sources, diagnostic.span);
    labels.push_each(
        diagnostic
            .labels
            .iter()
            .map(|label| (label.span, label.text.clone())),
    );
    let excerpts: Vec<_> = labels
        .iter()
        .filter_map(|(span, text)| Some((Excerpt::new(sources, *span)?, text)))
        .collect_vec();
    let lines = primary
        .iter()
        .chain(excerpts.iter().map(|(excerpt, _)| excerpt))
        .map(|excerpt| excerpt.position.line);
    let gutter = lines.max().unwrap_or(0).to_string().len();

    let mut details = String::new();
    if let Some(primary) = &primary {
        let _ = write!(details, "\n{:gutter$} |", "");
        primary.write(&mut details, gutter, "^", "");
    }
    // A label in another file than the one before says which.
    let mut current_file = primary.as_ref().map(|primary| primary.position.name);
    for (excerpt, text) in &excerpts {
        if current_file.replace(excerpt.position.name) != Some(excerpt.position.name) {
            let _ = write!(details, "\n{:gutter$}::: {}", "", excerpt.place());
        }
        excerpt.write(&mut details, gutter, "-", text);
    }
    let includes = primary.as_ref().map(|it| include_chain(sources, it));
    for note in includes.iter().flatten().chain(&diagnostic.notes) {
        write_remark(&mut details, gutter, "= note:", note);
    }
    for help in &diagnostic.helps {
        write_remark(&mut details, gutter, "= help:", help);
    }

    // A place in a binary is a word, which the message gives.
    let word = sources
        .position(diagnostic.span.first)
        .filter(|_| primary.is_none() && !diagnostic.span.first.is_none());
    let main = word.map_or(main, |word| word.name);
    let word = word.map_or(String::new(), |word| format!("at word {}: ", word.offset));
    let (file, line, column) = primary.map_or((main, 1, 1), |primary| {
        (
            primary.position.name,
            primary.position.line,
            primary.column(),
        )
    });
    let file = printable(file);
    let message = word + &one_line(&diagnostic.message);
    Diagnostic {
        #[cfg(feature = "__editor")]
        parts: Box::new(crate::__editor::Parts::new(diagnostic, sources, main)),
        is_error: diagnostic.is_error(),
        is_link_error: diagnostic.is_link_error,
        name: diagnostic.name.map(source::Warning::name),
        file,
        line,
        column,
        message,
        details,
    }
}

/// Adds `text`, with `lead` before its first line and the others under that one.
fn write_remark(out: &mut String, gutter: usize, mut lead: &str, text: &str) {
    for line in text.lines() {
        let _ = write!(out, "\n{:gutter$} {lead:7} {}", "", one_line(line));
        lead = "";
    }
}

/// Where the tokens of `span` are written in each macro that they came through, outermost first.
pub(crate) fn macro_origins(sources: &SourceMap, mut span: Span) -> Vec<(Span, String)> {
    let spelling = |loc| {
        sources
            .expansion(loc)
            .map_or(loc, |expansion| expansion.spelling)
    };
    let mut chain = Vec::new();
    while let Some(first) = sources.expansion(span.first) {
        let last = sources
            .expansion(span.last)
            .filter(|last| last.call == first.call)
            .unwrap_or(first);
        chain.push((
            Span {
                first: first.spelling,
                last: last.spelling,
            },
            spelling(first.call),
        ));
        span = first.call.into();
    }
    chain.reverse();
    keep_ends(&mut chain);
    let label = |name: Loc| {
        Some(format!(
            "in the macro `{}`",
            Excerpt::new(sources, name.into())?.marked
        ))
    };
    chain
        .into_iter()
        .map(|(span, name)| (span, label(name).unwrap_or_default()))
        .collect_vec()
}

/// A note for each `#include` that led to `excerpt`, innermost first.
fn include_chain(sources: &SourceMap, excerpt: &Excerpt<'_>) -> Vec<String> {
    let includer =
        |excerpt: &Excerpt<'_>| Excerpt::new(sources, excerpt.position.included_at.into());
    let mut chain: Vec<_> = std::iter::successors(includer(excerpt), includer)
        .map(|excerpt| format!("included from {}", excerpt.place()))
        .collect_vec();
    if let hidden @ 1.. = keep_ends(&mut chain) {
        chain.insert(CHAIN_ENDS, format!("and from {hidden} more"));
    }
    chain
}

/// Drops the middle of a long chain, and says how many items that was.
fn keep_ends<T>(chain: &mut Vec<T>) -> usize {
    if chain.len() <= 2 * CHAIN_ENDS {
        0
    } else {
        chain.drain(CHAIN_ENDS..chain.len() - CHAIN_ENDS).count()
    }
}

fn one_line(text: &str) -> String {
    printable(&clip(text, LONGEST_MESSAGE))
}

/// Users' text must not move the terminal's cursor or forge a line.
fn printable(text: &str) -> String {
    text.replace('\t', "    ")
        .replace(char::is_control, "\u{fffd}")
}

fn clip(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(
        || text.to_owned(),
        |(end, _)| format!("{}...", &text[..end]),
    )
}
