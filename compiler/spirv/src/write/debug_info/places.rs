//! Files, lines and columns, and the scope that a place is in.

use std::path::Path;

use shaderkiln_ir::debug::DebugInfo;
use shaderkiln_ir::lean::{CollectVec, sort_by_number};
use shaderkiln_ir::source::{FileId, Loc, SourceMap};

use super::super::debug::fitting;
use super::{Describer, Instruction, Key};

/// Where a scope starts, as a [`reading_order`].
pub struct Start {
    /// Its index in the tables.
    scope: usize,
    first: Vec<Loc>,
}

/// The `#include`s and uses of macros that lead to `loc`, outermost first, and then `loc`. Such
/// lists compare in the order in which the parser met the tokens, which places alone do not.
fn reading_order(sources: &SourceMap, loc: Loc) -> Vec<Loc> {
    let outer = |&loc: &Loc| match sources.expansion(loc) {
        Some(expansion) => Some(expansion.call),
        None => Some(sources.position(loc)?.included_at).filter(|it| !it.is_none()),
    };
    let mut order: Vec<Loc> = std::iter::successors(Some(loc), outer).collect_vec();
    order.reverse();
    order
}

/// The start of every scope, in the order of the text. A language may check its functions in
/// another, and a template once for each instance.
pub fn scope_starts(debug: &DebugInfo, sources: &SourceMap) -> Vec<Start> {
    let starts = debug.scopes.iter().enumerate().map(|(index, scope)| Start {
        scope: index,
        first: reading_order(sources, scope.span.first),
    });
    let mut starts: Vec<Start> = starts.collect_vec();
    // By each place in turn, from the last, as the sort keeps equal ones in order.
    let mut depth = 0;
    for start in &starts {
        depth = depth.max(start.first.len());
    }
    while depth > 0 {
        depth -= 1;
        sort_by_number(&mut starts, &|start| {
            start.first.get(depth).map_or(0, |loc| u64::from(loc.0) + 1)
        });
    }
    starts
}

/// The name under which the file `name` is shown. An absolute one would tell of the build machine,
/// so it is given from the folder of the `main` file, or else without any folder.
fn shown_name(name: &str, main: &str) -> String {
    let path = Path::new(name);
    if !path.has_root() {
        return name.to_owned();
    }
    let folder = Path::new(main).parent().filter(|it| it.has_root());
    let within = folder.and_then(|folder| path.strip_prefix(folder).ok());
    let shown = within.map(Path::as_os_str).or(path.file_name());
    shown.unwrap_or_default().to_string_lossy().into_owned()
}

impl Describer<'_, '_> {
    /// The file that the compiler was given.
    pub(super) fn main_file(&self) -> FileId {
        let module = self.writer.module;
        let outermost = reading_order(self.sources, module[module.entry].loc)[0];
        let position = self.sources.position(outermost);
        position.map_or(FileId(0), |position| position.file)
    }

    pub(super) fn file(&mut self, file: FileId) -> u32 {
        self.once(Key::File(file), |it| {
            let main = it.sources.name(it.main_file());
            let name = it.string(&shown_name(it.sources.name(file), main));
            if !it.has_text {
                return it.declare(Instruction::Source, &[name]);
            }
            // Debuggers end lines only at line feeds.
            let text = String::from_utf8_lossy(it.sources.text(file));
            let text = text.replace("\r\n", "\n").replace('\r', "\n");
            let (first, mut rest) = fitting(&text);
            let first = it.string(first);
            let id = it.declare(Instruction::Source, &[name, first]);
            while !rest.is_empty() {
                let piece;
                (piece, rest) = fitting(rest);
                let piece = it.string(piece);
                it.declare(Instruction::SourceContinued, &[piece]);
            }
            id
        })
    }

    /// The ids of the file, the line and the column of a place in the source. `#line` is ignored,
    /// as a debugger shows the text that was compiled.
    pub(super) fn place(&mut self, loc: Loc) -> [u32; 3] {
        let position = self.sources.position(loc).filter(|_| !loc.is_none());
        let Some(position) = position else {
            let file = self.main_file();
            return [self.file(file), self.number(1), self.number(0)];
        };
        [
            self.file(position.file),
            self.number(position.line_in_text),
            self.number(position.column),
        ]
    }

    /// The index of the innermost scope around a place in the source, unless that is global.
    pub(super) fn scope_around(&self, loc: Loc) -> Option<usize> {
        let order = reading_order(self.sources, loc);
        let starts = &self.scope_starts;
        let opened = starts.partition_point(|scope| scope.first <= order);
        let parent = |&index: &usize| self.debug.scopes[index].parent;
        let last_opened = starts[opened.checked_sub(1)?].scope;
        let end = |index: usize| reading_order(self.sources, self.debug.scopes[index].span.last);
        std::iter::successors(Some(last_opened), parent).find(|&index| order <= end(index))
    }
}
