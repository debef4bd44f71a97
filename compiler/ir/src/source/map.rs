//! What each [`Loc`] stands for.
//!
//! Each time a file is entered it takes the next `length + 1` numbers below 2³¹, one a byte. Each
//! macro expansion takes as many numbers above 2³¹ as the macro's body has bytes. A token of a
//! macro's *argument* keeps the place where it was written.

use std::sync::{Arc, OnceLock};

use super::Loc;

const FIRST_EXPANDED: u32 = 1 << 31;

/// A file of a [`SourceMap`]. Files are numbered densely from 0, in the order in which they were
/// added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

/// The contents of a file, which need not be put together until a message quotes them.
pub trait FileText: Send + Sync {
    /// Its bytes, which need not be UTF-8.
    fn bytes(&self) -> &[u8];

    /// How many those are.
    fn length(&self) -> usize {
        self.bytes().len()
    }
}

impl FileText for Vec<u8> {
    fn bytes(&self) -> &[u8] {
        self
    }
}

#[derive(Clone)]
struct File {
    name: String,
    text: Arc<dyn FileText>,
    is_binary: bool,
    /// Found when a position is first asked for.
    line_starts: OnceLock<Vec<u32>>,
}

/// One pass over a file. A file that is included twice has two.
#[derive(Clone, Debug)]
struct Entry {
    start: u32,
    file: FileId,
    included_at: Loc,
    remaps: Vec<Remap>,
}

/// The effect of a `#line` directive.
#[derive(Clone, Debug)]
struct Remap {
    offset: u32,
    line: u32,
    name: Option<Arc<str>>,
}

/// One use of a macro, which has the places from `start` up to that of the next use.
#[derive(Clone, Copy, Debug)]
struct Expanded {
    start: u32,
    body: Loc,
    call: Loc,
}

/// One step out of a macro.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expansion {
    /// Where the token is written, in the macro's body.
    pub spelling: Loc,
    /// The macro's name where it is used, which may be inside another expansion.
    pub call: Loc,
}

/// A place as people read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    /// The file that holds the place.
    pub file: FileId,
    /// That file's name, or the name that `#line` gave it.
    pub name: &'a str,
    /// The line, from 1, as `#line` numbers it.
    pub line: u32,
    /// The line, from 1, whatever `#line` says.
    pub line_in_text: u32,
    /// The column, in bytes from 1.
    pub column: u32,
    /// The byte offset in the file's text.
    pub offset: u32,
    /// The `#include` that led to this file, or [`Loc::NONE`].
    pub included_at: Loc,
}

/// The files of one compilation, and how they were included and expanded.
#[derive(Clone, Default)]
pub struct SourceMap {
    files: Vec<File>,
    entries: Vec<Entry>,
    expansions: Vec<Expanded>,
    file_locs: u32,
    expanded_locs: u32,
}

impl SourceMap {
    /// A map with no files.
    pub fn new() -> SourceMap {
        SourceMap::default()
    }

    /// Adds a file. The first one entered is the main file.
    pub fn add_file(&mut self, name: impl Into<String>, text: Arc<dyn FileText>) -> FileId {
        self.files.push(File {
            name: name.into(),
            text,
            is_binary: false,
            line_starts: OnceLock::new(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds a file of `words` words and no text. Its places are words, all on line 1.
    pub fn add_binary(&mut self, name: impl Into<String>, words: usize) -> FileId {
        let file = self.add_file(name, Arc::new(vec![0; words]));
        self.files[file.0 as usize].is_binary = true;
        file
    }

    /// Whether `file` was added by [`SourceMap::add_binary`].
    pub fn is_binary(&self, file: FileId) -> bool {
        self.files[file.0 as usize].is_binary
    }

    /// Starts a pass over `file`: its byte `n` is at the returned place plus `n`. `None` if 2 GiB
    /// of places are used up.
    pub fn enter(&mut self, file: FileId, included_at: Loc) -> Option<Loc> {
        let start = self.file_locs + 1;
        let length = u32::try_from(self.files[file.0 as usize].text.length()).ok()?;
        self.file_locs = start
            .checked_add(length)
            .filter(|end| *end < FIRST_EXPANDED)?;
        self.entries.push(Entry {
            start,
            file,
            included_at,
            remaps: Vec::new(),
        });
        Some(Loc(start))
    }

    /// Records that the line holding `from` has the number `line`, and from there on the file has
    /// the name `name`. Calls for one pass over a file come in order of place.
    pub fn remap_lines(&mut self, from: Loc, line: u32, name: Option<&str>) {
        let Some(index) = self.entry_index(from) else {
            return;
        };
        let entry = &mut self.entries[index];
        let name = name
            .map(Arc::from)
            .or_else(|| entry.remaps.last()?.name.clone());
        entry.remaps.push(Remap {
            offset: from.0 - entry.start,
            line,
            name,
        });
    }

    /// Records a use, at `call`, of the macro whose body takes `length` places from `body`. The
    /// token written at `body` plus `n` is then at the returned place plus `n`. `None` if 1.5 GiB
    /// of places are used up.
    pub fn expand(&mut self, body: Loc, length: u32, call: Loc) -> Option<Loc> {
        if length >= Loc::FIRST_INLINED.0 - FIRST_EXPANDED - self.expanded_locs {
            return None;
        }
        let start = FIRST_EXPANDED + self.expanded_locs;
        self.expanded_locs += length;
        self.expansions.push(Expanded { start, body, call });
        Some(Loc(start))
    }

    /// All files.
    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// The name of a file, as it was opened.
    pub fn name(&self, file: FileId) -> &str {
        &self.files[file.0 as usize].name
    }

    /// The bytes of a file, which need not be UTF-8.
    pub fn text(&self, file: FileId) -> &[u8] {
        self.files[file.0 as usize].text.bytes()
    }

    /// If the token at `loc` came from a macro's body, where it is written and where the macro was
    /// used.
    pub fn expansion(&self, loc: Loc) -> Option<Expansion> {
        let index = self
            .expansions
            .partition_point(|expanded| expanded.start <= loc.0)
            .checked_sub(1)?;
        let Expanded { start, body, call } = self.expansions[index];
        Some(Expansion {
            spelling: Loc(body.0 + (loc.0 - start)),
            call,
        })
    }

    /// The place in a file that led to `loc`: itself, or the use of the outermost macro.
    pub fn call_site(&self, mut loc: Loc) -> Loc {
        while let Some(expansion) = self.expansion(loc) {
            loc = expansion.call;
        }
        loc
    }

    /// Whether the [call site](SourceMap::call_site) of `loc` is in a file that another includes.
    pub fn is_included(&self, loc: Loc) -> bool {
        let entry = self.entry_index(self.call_site(loc));
        entry.is_some_and(|index| !self.entries[index].included_at.is_none())
    }

    /// The file, line and column of the [call site](SourceMap::call_site) of `loc`. [`Loc::NONE`]
    /// is 1:1 of the main file. `None` only if no file was entered.
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let loc = self.call_site(loc).max(Loc(1));
        let entry = &self.entries[self.entry_index(loc)?];
        let file = &self.files[entry.file.0 as usize];
        let offset = (loc.0 - entry.start).min(file.text.length() as u32);
        let starts = file
            .line_starts
            .get_or_init(|| line_starts(file.text.bytes()));
        let line_of = |offset: u32| starts.partition_point(|start| *start <= offset) as u32;
        let line_in_text = line_of(offset);
        let mut line = line_in_text;
        let column = offset - starts[line as usize - 1] + 1;
        let mut name = file.name.as_str();
        if let Some(remap) =
            entry.remaps[..entry.remaps.partition_point(|remap| remap.offset <= offset)].last()
        {
            line = remap.line.saturating_add(line - line_of(remap.offset));
            name = remap.name.as_deref().unwrap_or(name);
        }
        Some(Position {
            file: entry.file,
            name,
            line,
            line_in_text,
            column,
            offset,
            included_at: entry.included_at,
        })
    }

    fn entry_index(&self, loc: Loc) -> Option<usize> {
        self.entries
            .partition_point(|entry| entry.start <= loc.0)
            .checked_sub(1)
    }
}

/// GLSL ends a line with a line feed, a carriage return, or the two together.
fn line_starts(text: &[u8]) -> Vec<u32> {
    let mut starts = vec![0];
    let mut at = 0;
    while at < text.len() {
        let byte = text[at];
        at += 1;
        if byte == b'\n' || (byte == b'\r' && text.get(at) != Some(&b'\n')) {
            starts.push(at as u32);
        }
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(map: &SourceMap, loc: u32) -> String {
        let position = map.position(Loc(loc)).unwrap();
        format!("{}:{}:{}", position.name, position.line, position.column)
    }

    #[test]
    fn resolves_lines_includes_remaps_and_expansions() {
        let mut map = SourceMap::new();
        assert_eq!(map.position(Loc::NONE), None);
        let main = map.add_file("main", Arc::new(b"a\r\nb\rc d\ne".to_vec()));
        let header = map.add_file("header", Arc::new(b"x y".to_vec()));
        let main = map.enter(main, Loc::NONE).unwrap().0;
        let header = map.enter(header, Loc(main + 3)).unwrap().0;
        assert_eq!(place(&map, 0), "main:1:1");
        assert_eq!(place(&map, main + 7), "main:3:3");
        assert_eq!(place(&map, header + 2), "header:1:3");
        assert_eq!(
            map.position(Loc(header)).unwrap().included_at,
            Loc(main + 3)
        );

        map.remap_lines(Loc(main + 5), 40, Some("other"));
        assert_eq!(place(&map, main + 3), "main:2:1");
        assert_eq!(place(&map, main + 9), "other:41:1");

        let expanded = map.expand(Loc(header), 3, Loc(main + 3)).unwrap().0;
        assert_eq!(place(&map, expanded + 2), "main:2:1");
        assert_eq!(
            map.expansion(Loc(expanded + 2)).unwrap().spelling,
            Loc(header + 2)
        );
        assert_eq!(map.expansion(Loc(header)), None);
    }
}
