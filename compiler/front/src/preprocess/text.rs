//! A file, and the work on it that does not depend on any macro. Variants share one for each file
//! that they include.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Loc;

use super::lexer::{Branch, Lexer, Shortcut, Spliced};
use super::token::TokenKind;
use crate::symbol::Interner;

/// The most bytes of source in one shader. A file counts each time that it is scanned.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// A source file, ready to be scanned by any number of compilations at once.
pub struct Text {
    /// Without a byte-order mark.
    pub(super) bytes: Arc<[u8]>,
    spliced: Spliced,
    was_scanned: AtomicBool,
    shortcuts: OnceLock<Vec<Shortcut>>,
}

impl Text {
    /// Takes a file's bytes.
    pub fn new(bytes: &[u8]) -> Text {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let spliced = Spliced::new(if bytes.len() > MAX_SOURCE_BYTES {
            &[]
        } else {
            bytes
        });
        Text {
            bytes: Arc::from(bytes),
            spliced,
            was_scanned: AtomicBool::new(false),
            shortcuts: OnceLock::new(),
        }
    }

    /// A lexer at the start, whose place is `base`. Shortcuts cost a pass to find, so the first
    /// scan goes without.
    pub(super) fn lexer(&self, base: Loc) -> Lexer<'_> {
        let mut lexer = Lexer::new(&self.spliced, base);
        if self.was_scanned.swap(true, Relaxed) {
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
