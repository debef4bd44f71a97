//! Where code comes from. While a module is read, a place is a word's offset. Afterwards, code for
//! which the module holds both a line number and the source text is placed in that text.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Module, Value};

use super::Fault;
use super::parse::Parsed;

pub struct Places {
    /// The place of word 0.
    pub first: Loc,
    /// In order, the offsets from which each place in a text is in force.
    lines: Vec<(usize, Option<Loc>)>,
}

/// The first place of a source text, and where each of its lines starts and ends.
struct Text {
    first: Loc,
    lines: Vec<(u32, u32)>,
}

impl Text {
    fn new(name: String, text: &str, sources: &mut SourceMap) -> Option<Text> {
        let file = sources.add_file(name, Arc::new(text.as_bytes().to_vec()));
        let mut lines = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            lines.push((
                start + (line.len() - line.trim_start().len()) as u32,
                start + line.trim_end().len() as u32,
            ));
            start += line.len() as u32;
        }
        Some(Text {
            first: sources.enter(file, Loc::NONE)?,
            lines,
        })
    }

    /// Producers disagree about columns, and most give none. So this is the start of the line's
    /// text.
    fn place(&self, line: u32) -> Option<Loc> {
        let &(start, end) = self.lines.get(line.checked_sub(1)? as usize)?;
        Some(Loc(self.first.0 + start.min(end)))
    }
}

impl Places {
    pub fn new(file: &str, words: usize, sources: &mut SourceMap) -> Result<Places, Diagnostic> {
        let file = sources.add_binary(file, words);
        let too_much =
            || Diagnostic::error(Loc::NONE, "the sources are larger than 2 GiB together");
        Ok(Places {
            first: sources.enter(file, Loc::NONE).ok_or_else(too_much)?,
            lines: Vec::new(),
        })
    }

    /// Debug information changes nothing that a shader does, so whatever is wrong with it is
    /// ignored.
    pub fn find_lines(&mut self, parsed: &Parsed, sources: &mut SourceMap) {
        let mut texts = FxHashMap::default();
        for (index, source) in parsed
            .globals()
            .iter()
            .enumerate()
            .filter(|(_, it)| it.opcode == Opcode::Source)
        {
            let (Ok(file), Ok((mut text, _))) = (source.word(2), source.string(3)) else {
                continue;
            };
            let Some(name) = parsed
                .find(file, Opcode::String)
                .filter(|_| !texts.contains_key(&file))
            else {
                continue;
            };
            let more = parsed.globals()[index + 1..]
                .iter()
                .take_while(|it| it.opcode == Opcode::SourceContinued);
            text.extend(more.filter_map(|piece| Some(piece.string(0).ok()?.0)));
            // glslang puts its options, and then this directive, ahead of the text.
            let text = match text.split_once("\n#line 1\n") {
                Some((options, text)) if options.starts_with("// OpModuleProcessed") => text,
                _ => &text,
            };
            texts.insert(
                file,
                name.string(1)
                    .ok()
                    .and_then(|(name, _)| Text::new(name, text, sources)),
            );
        }
        for line in &parsed.lines {
            let place = match *line.operands {
                [file, number, _] => texts
                    .get(&file)
                    .and_then(|text| text.as_ref()?.place(number)),
                _ => None,
            };
            self.lines.push((line.at, place));
        }
    }

    fn line(&self, word: usize) -> Option<Loc> {
        self.lines[..self.lines.partition_point(|line| line.0 <= word)]
            .last()?
            .1
    }

    pub fn at(&self, word: usize) -> Loc {
        Loc(self.first.0 + word as u32)
    }

    pub fn report(&self, Fault { word, message }: Fault, is_generated: bool) -> Diagnostic {
        match self.line(word) {
            line if is_generated => Diagnostic::error(line.unwrap_or(Loc::NONE), message),
            Some(line) => Diagnostic::error(self.at(word), message)
                .with_label(line, "compiled from this line"),
            None => Diagnostic::error(self.at(word), message),
        }
    }

    pub fn move_to_lines(&self, module: &mut Module, is_generated: bool) {
        let moved = |loc: Loc| {
            let line = loc
                .0
                .checked_sub(self.first.0)
                .and_then(|word| self.line(word as usize));
            line.unwrap_or(if is_generated { Loc::NONE } else { loc })
        };
        for value in (0..module.value_count() as u32).map(Value) {
            module[value].loc = moved(module[value].loc);
        }
        module
            .functions
            .iter_mut()
            .for_each(|function| function.loc = moved(function.loc));
    }
}
