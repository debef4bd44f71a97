//! A file, and the work on it that does not depend on any macro. Variants share one for each file
//! that they include.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::{FileText, Loc};

use super::lexer::{Branch, Lexer, Shortcut};
use super::spliced::Spliced;
use super::token::TokenKind;
use crate::symbol::Interner;

/// The most bytes of source in one shader. A file counts each time that it is scanned.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// A source file, ready to be scanned by any number of compilations at once.
pub struct Text {
    /// Without a byte-order mark.
    spliced: Spliced,
    /// With its continuations, if it has any and a message needs it.
    written: OnceLock<Vec<u8>>,
    scans: AtomicU32,
    shortcuts: OnceLock<Vec<Shortcut>>,
}

impl FileText for Text {
    fn bytes(&self) -> &[u8] {
        match self.spliced.kept() {
            kept if kept.len() == self.length() => kept,
            _ => self.written.get_or_init(|| self.spliced.written()),
        }
    }

    fn length(&self) -> usize {
        self.spliced.written_length()
    }
}

impl Text {
    /// Copies a file's bytes.
    pub fn new(bytes: &[u8]) -> Text {
        Text::from_vec(bytes.to_vec())
    }

    /// Takes a file's bytes.
    pub fn from_vec(mut bytes: Vec<u8>) -> Text {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if bytes.starts_with(MARK) {
            bytes = bytes[MARK.len()..].to_vec();
        }
        // This much is enough to be refused.
        bytes.truncate(MAX_SOURCE_BYTES + 1);
        Text {
            spliced: Spliced::new(bytes),
            written: OnceLock::new(),
            scans: AtomicU32::new(0),
            shortcuts: OnceLock::new(),
        }
    }

    /// Whether it starts with UTF-16's byte-order mark.
    pub(super) fn is_utf16(&self) -> bool {
        matches!(self.spliced.kept(), [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
    }

    /// A lexer at the start, whose place is `base`. Shortcuts cost a pass to find, so the first
    /// two scans go without: one shader often includes a header twice.
    pub(super) fn lexer(&self, base: Loc) -> Lexer<'_> {
        let mut lexer = Lexer::new(&self.spliced, base);
        if self.scans.fetch_add(1, Relaxed) >= 2 {
            lexer.shortcuts = self.shortcuts.get_or_init(|| self.find_shortcuts());
        }
        lexer
    }

    /// Goes through the text as skipping does, and joins each conditional directive to the next.
    fn find_shortcuts(&self) -> Vec<Shortcut> {
        let mut lexer = Lexer::new(&self.spliced, Loc::NONE);
        let mut symbols = Interner::new();
        let mut shortcuts = Vec::new();
        let mut line_end = None;
        while lexer.skip_to_directive() {
            let hash = lexer.offset();
            let name = lexer.skipped_directive_name(&mut symbols);
            lexer.in_directive = false;
            if name.kind == TokenKind::Identifier
                && Branch::from_name(symbols.text(name.symbol)).is_some()
            {
                shortcuts.push_each(line_end.map(|from| Shortcut { from, to: hash }));
                lexer.skip_line();
                line_end = Some(lexer.offset());
            }
        }
        shortcuts
    }
}
