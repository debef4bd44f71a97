//! Strings, source text and line numbers.

use shaderkiln_ir::lean::{CollectVec, Map};
use shaderkiln_ir::source::{Loc, Position, SourceMap};
use shaderkiln_ir::spv::{Opcode, SourceLanguage};

use super::section::{MOST_WORDS, Section, string};
use super::{Names, Writer};

/// The most bytes of text that are put in one instruction.
const MOST_BYTES: usize = 4 * (MOST_WORDS - 5);

#[derive(Default)]
pub struct Debug<'a> {
    pub sources: Section,
    pub names: Section,
    strings: Map<&'a str, u32>,
    files: Map<&'a str, u32>,
    /// The file's id and the line that the last `OpLine` of this block gave.
    pub line: (u32, u32),
}

/// The longest start of `text` that fits an instruction, and the rest.
pub fn fitting(text: &str) -> (&str, &str) {
    let end = (0..=text.len().min(MOST_BYTES))
        .rev()
        .find(|&end| text.is_char_boundary(end));
    text.split_at(end.unwrap_or(0))
}

impl<'a> Writer<'a> {
    /// The id of an `OpString`.
    pub(super) fn string(&mut self, text: &'a str) -> u32 {
        if let Some(&id) = self.debug.strings.get(text) {
            return id;
        }
        let id = self.new_id();
        self.debug
            .sources
            .add_joined(Opcode::String, &[id], &string(text));
        self.debug.strings.insert(text, id);
        id
    }

    pub(super) fn language(&self) -> [u32; 2] {
        if let Some(model) = self.module.info.shader_model {
            return [SourceLanguage::HLSL.0, model.into()];
        }
        let (version, is_es) = self.module.info.source_version.unwrap_or((450, false));
        [
            if is_es {
                SourceLanguage::ESSL.0
            } else {
                SourceLanguage::GLSL.0
            },
            version.into(),
        ]
    }

    /// Writes the main file first, then those that lead from it to the entry point, since debuggers
    /// open the first.
    pub(super) fn begin_debug_information(&mut self) {
        let Some(sources) = self.options.sources else {
            if self.options.names != Names::None {
                self.debug.sources.add(Opcode::Source, &self.language());
            }
            return;
        };
        let entry = sources
            .position(self.module[self.module.entry].loc)
            .filter(|at| !sources.is_binary(at.file));
        let includer = |at: &Position| {
            sources
                .position(at.included_at)
                .filter(|_| !at.included_at.is_none())
        };
        for position in std::iter::successors(entry, includer)
            .collect_vec()
            .into_iter()
            .rev()
        {
            self.file(
                sources,
                Position {
                    name: sources.name(position.file),
                    ..position
                },
            );
        }
    }

    /// The id of the name of the file at `position`. The first time, the file's text is written
    /// too.
    fn file(&mut self, sources: &'a SourceMap, position: Position<'a>) -> u32 {
        if let Some(&id) = self.debug.files.get(position.name) {
            return id;
        }
        let id = self.string(position.name);
        self.debug.files.insert(position.name, id);
        // A name from `#line` is that of a file whose text is not known.
        if position.name == sources.name(position.file) {
            let text = String::from_utf8_lossy(sources.text(position.file));
            let [language, version] = self.language();
            let (first, mut rest) = fitting(&text);
            self.debug
                .sources
                .add_joined(Opcode::Source, &[language, version, id], &string(first));
            while !rest.is_empty() {
                let piece;
                (piece, rest) = fitting(rest);
                self.debug
                    .sources
                    .add(Opcode::SourceContinued, &string(piece));
            }
        }
        id
    }

    /// The operands of an `OpLine` for `loc`, unless none is wanted or that line is in force.
    pub(super) fn new_line(&mut self, loc: Loc) -> Option<[u32; 3]> {
        let sources = self.options.sources.filter(|_| !loc.is_none())?;
        let position = sources
            .position(self.module.source_loc(loc))
            .filter(|position| !sources.is_binary(position.file))?;
        let line = (self.file(sources, position), position.line);
        (std::mem::replace(&mut self.debug.line, line) != line).then_some([line.0, line.1, 0])
    }

    /// Says that the code written next comes from `loc`.
    #[inline(always)]
    pub(super) fn locate(&mut self, loc: Loc) {
        self.needs.loc = loc;
        if self.options.sources.is_some()
            && let Some(line) = self.new_line(loc)
        {
            self.code.add(Opcode::Line, &line);
        }
    }
}
