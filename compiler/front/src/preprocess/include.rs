//! Files: the main one, `#include`, `#pragma once` and include guards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_ir::source::{Diagnostic, FileText, Loc};

use super::files::File;
use super::state::{Preprocessor, Scan, Stop};
use super::text::{MAX_SOURCE_BYTES, Text};
use crate::symbol::Symbol;

const MAX_INCLUDE_DEPTH: usize = 64;
/// The least that scanning a file counts against the source limit, which so bounds the number of
/// includes too.
const LEAST_FILE_COST: usize = 64;

impl Preprocessor<'_> {
    /// Preprocesses the whole shader, and returns the place of its end.
    pub(super) fn main_file(&mut self, path: &Path, text: Arc<Text>) -> Result<Loc, Stop> {
        let file = self.add_file(path.to_owned(), text);
        self.scan_file(file, Loc::NONE)
    }

    fn add_file(&mut self, path: PathBuf, text: Arc<Text>) -> usize {
        let id = self.sources.add_file(path.to_string_lossy(), text.clone());
        self.files
            .by_path
            .insert(path.clone(), self.files.list.len());
        self.files.list.push(File {
            path,
            id,
            text,
            guard: None,
            identity: None,
        });
        self.files.list.len() - 1
    }

    fn scan_file(&mut self, file: usize, included_at: Loc) -> Result<Loc, Stop> {
        let id = self.files.list[file].id;
        let text = self.files.list[file].text.clone();
        self.files.bytes_scanned += text.length().max(LEAST_FILE_COST);
        let start = self
            .sources
            .enter(id, included_at)
            .filter(|_| self.files.bytes_scanned <= MAX_SOURCE_BYTES);
        let start = start.ok_or_else(|| self.too_much_source(included_at))?;
        if text.is_utf16() {
            return Err(self.fatal(
                Diagnostic::error(start, "the file is in UTF-16").with_help("save it as UTF-8"),
            ));
        }
        if self.is_editor {
            self.outline.passes.push((id, start));
        }
        let mut scan = Scan {
            lexer: text.lexer(start),
            file,
            conditionals: Vec::new(),
            untouched: true,
        };
        if included_at.is_none() {
            self.open_shader(&mut scan.lexer)?;
            self.define_from_options()?;
            if !self.preamble.is_empty() {
                // It lies beside the main file, for the sake of what it includes.
                let path = self.files.list[file].path.with_file_name("<preamble>");
                let preamble = self.add_file(path, Arc::new(Text::new(self.preamble.as_bytes())));
                self.scan_file(preamble, start)?;
            }
        }
        let end = self.scan(&mut scan)?;
        if included_at.is_none() {
            self.export_macros(&mut scan.lexer)?;
        }
        Ok(end)
    }

    pub(super) fn too_much_source(&mut self, loc: Loc) -> Stop {
        self.fatal(Diagnostic::error(
            loc,
            "the source, with its includes, is over the limit of 16 MiB",
        ))
    }

    /// `#include`, whose name, at `directive`, has just been read.
    pub(super) fn include(&mut self, scan: &mut Scan<'_>, directive: Loc) -> Result<(), Stop> {
        scan.lexer.next_starts_with(b'"');
        let loc = scan.lexer.loc();
        let Some((name, quoted)) = scan.lexer.header_name() else {
            return Err(self.fatal(Diagnostic::error(
                directive,
                "`#include` needs a file name in \"\" or <>",
            )));
        };
        let name = self.symbols.intern(&String::from_utf8_lossy(name));
        let line = self.rest_of_line(&mut scan.lexer)?;
        self.expect_end(line[0], "#include")?;

        let request = (scan.file, name, quoted);
        let file = match self.files.by_request.get(&request) {
            Some(&file) => file,
            None => match self.open_file(name, quoted, scan.file, loc) {
                Ok(file) => file,
                Err(error) if self.is_editor => return self.report(error),
                Err(error) => return Err(self.fatal(error)),
            },
        };
        if self.is_editor {
            self.outline.includes.push((loc, self.files.list[file].id));
        }
        self.files.by_request.insert(request, file);
        if self.files.list[file]
            .guard
            .is_some_and(|guard| self.is_macro(guard))
            || self.is_spent(file)
        {
            return Ok(());
        }
        if self.files.depth == MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested over the limit of {MAX_INCLUDE_DEPTH} deep");
            let help = "if a file includes itself, give it `#pragma once` or an include guard";
            return Err(self.fatal(Diagnostic::error(loc, message).with_help(help)));
        }
        self.files.depth += 1;
        let source_number = self.source_number;
        self.scan_file(file, loc)?;
        self.source_number = source_number;
        self.files.depth -= 1;
        Ok(())
    }

    fn open_file(
        &mut self,
        name: Symbol,
        quoted: bool,
        from: usize,
        loc: Loc,
    ) -> Result<usize, Diagnostic> {
        let name = self.symbols.text(name);
        let path = self
            .includer
            .find(name, quoted, &self.files.list[from].path)
            .map_err(|unresolved| unresolved.explain(name, loc))?;
        if let Some(&file) = self.files.by_path.get(&path) {
            return Ok(file);
        }
        match self.includer.read(&path) {
            Ok(text) => Ok(self.add_file(path, text)),
            Err(error) => Err(Diagnostic::error(
                loc,
                format!("cannot read {}: {error}", path.display()),
            )),
        }
    }

    fn identity(&mut self, file: usize) -> PathBuf {
        let File { path, identity, .. } = &mut self.files.list[file];
        identity
            .get_or_insert_with(|| self.includer.identity(path))
            .clone()
    }

    /// Whether `file` has `#pragma once` and was met before, by any path.
    fn is_spent(&mut self, file: usize) -> bool {
        !self.files.once.is_empty() && {
            let identity = self.identity(file);
            self.files.once.contains(&identity)
        }
    }

    pub(super) fn include_only_once(&mut self, file: usize) {
        let identity = self.identity(file);
        self.files.once.insert(identity);
    }
}
