//! Finds the uses of `include_shader!` in a crate, by following its `mod` items as rustc would.
//! `#[cfg]` is not evaluated, so the shaders of every feature and platform are found.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};

use super::{Crate, Message, Place, Stamps, real_path};
use crate::arguments::{Token, TokenKind, literal, read_arguments};
use crate::compile::Caller;
use crate::generate::names::plain;
use crate::value::{Kind, Origin};

/// Brackets that nest deeper than this are passed over.
const MAX_DEPTH: usize = 128;

/// A source file, and the folder in which the files of its modules lie.
struct ModuleFile {
    path: PathBuf,
    folder: PathBuf,
}

struct Search<'a> {
    found: &'a mut Crate,
    pending: Vec<ModuleFile>,
}

/// Declares in `found` the shaders of the targets whose root files are `roots`.
pub(super) fn scan(found: &mut Crate, roots: &[PathBuf], inputs: &mut Stamps) {
    let mut search = Search {
        found,
        pending: roots
            .iter()
            .rev()
            .map(|it| ModuleFile::owning_folder(it))
            .collect(),
    };
    let mut seen = HashSet::new();
    while let Some(mut file) = search.pending.pop() {
        file.path = real_path(&file.path);
        if !seen.insert(file.path.clone()) {
            continue;
        }
        inputs.add(&file.path);
        let Ok(text) = fs::read_to_string(&file.path) else {
            continue;
        };
        if !text.contains("mod") && !text.contains("include") {
            continue;
        }
        match text.trim_start_matches('\u{feff}').parse() {
            Ok(tokens) => search.tokens(tokens, &file.path, &file.folder, 0),
            Err(error) => {
                let text = "this is not Rust, so the shaders that it declares are not checked";
                search.warn(place(&file.path, error.span()), text);
            }
        }
    }
}

impl ModuleFile {
    /// A file such as `lib.rs` or `mod.rs`, whose modules lie beside it.
    fn owning_folder(path: &Path) -> ModuleFile {
        ModuleFile {
            path: path.to_owned(),
            folder: path.with_file_name(""),
        }
    }
}

impl Search<'_> {
    fn tokens(&mut self, tokens: TokenStream, file: &Path, folder: &Path, depth: usize) {
        if depth > MAX_DEPTH {
            return;
        }
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        // The `#[path]` of the item being read.
        let mut path_attribute = None;
        let mut rest = &tokens[..];
        loop {
            use TokenTree::{Group, Ident, Punct};
            rest = match rest {
                [Ident(word), Ident(name), end, rest @ ..] if word == "mod" => {
                    let name = plain(&name.to_string()).to_owned();
                    // At the top of a file, `#[path]` starts beside that file (the Rust reference,
                    // "The path attribute").
                    let stated = path_attribute.take().map(|path: String| match depth {
                        0 => file.with_file_name(path),
                        _ => folder.join(path),
                    });
                    if let Group(body) = end {
                        let inner = stated.unwrap_or_else(|| folder.join(name));
                        self.tokens(body.stream(), file, &inner, depth + 1);
                    } else {
                        self.module_file(stated, folder, &name);
                    }
                    rest
                }
                [Ident(name), Punct(bang), Group(arguments), rest @ ..]
                    if bang.as_char() == '!' && name == "include_shader" =>
                {
                    self.macro_use(arguments, file);
                    rest
                }
                [Ident(name), Punct(bang), Group(arguments), rest @ ..]
                    if bang.as_char() == '!' && name == "include" =>
                {
                    let included = string(arguments.stream()).map(|it| file.with_file_name(it));
                    let included = included.as_deref().map(ModuleFile::owning_folder);
                    self.pending.extend(included);
                    rest
                }
                [Group(group), rest @ ..] => {
                    path_attribute = stated_path(group).or(path_attribute);
                    self.tokens(group.stream(), file, folder, depth + 1);
                    rest
                }
                [_, rest @ ..] => rest,
                [] => return,
            };
        }
    }

    /// `mod name;`, whose file is `stated` or else one of two in `folder`.
    fn module_file(&mut self, stated: Option<PathBuf>, folder: &Path, name: &str) {
        if let Some(path) = stated {
            return self.pending.push(ModuleFile::owning_folder(&path));
        }
        for path in [format!("{name}.rs"), format!("{name}/mod.rs")] {
            self.pending.push(ModuleFile {
                path: folder.join(path),
                folder: folder.join(name),
            });
        }
    }

    fn macro_use(&mut self, arguments: &Group, file: &Path) {
        let whole = place(file, arguments.span());
        if has_dollar(arguments.stream()) {
            let text = "another macro gives these arguments, so only a build checks this shader";
            return self.warn(whole, text);
        }
        let mut spans = Vec::new();
        let declarations = read_arguments(&convert(arguments.stream(), &mut spans));
        let place_of = |origin: Origin| origin.map(|index| place(file, spans[index]));
        let declarations = match declarations {
            Ok(declarations) => declarations,
            Err(error) => {
                return self.fail(place_of(error.origin()).unwrap_or(whole), error.to_string());
            }
        };
        for declaration in declarations {
            let declared_at = place_of(declaration.sources.origin);
            if let Err(error) = self.found.declare(declaration, Caller::Macro, declared_at) {
                let place = place_of(error.origin()).unwrap_or_else(|| whole.clone());
                self.fail(place, error.to_string());
            }
        }
    }

    fn fail(&mut self, place: Place, text: String) {
        let root = &self.found.home.package.workspace_root;
        self.found.problems.push(Message::at(place, text, root));
    }

    fn warn(&mut self, place: Place, text: &str) {
        let root = &self.found.home.package.workspace_root;
        let warning = Message::warning_at(place, text.to_owned(), root);
        self.found.problems.push(warning);
    }
}

fn place(file: &Path, span: Span) -> Place {
    Place {
        path: file.to_owned(),
        bytes: span.byte_range(),
    }
}

/// The tokens as the macro gives them, with origins that are indices into `spans`.
fn convert(tokens: TokenStream, spans: &mut Vec<Span>) -> Vec<Token> {
    let token = |tree: TokenTree| {
        let origin = Some(spans.len());
        spans.push(tree.span());
        let kind = match tree {
            TokenTree::Ident(word) => TokenKind::Word(word.to_string()),
            TokenTree::Punct(mark) => TokenKind::Mark(mark.as_char()),
            TokenTree::Literal(literal) => TokenKind::Literal(literal.to_string()),
            TokenTree::Group(group) => {
                let open = match group.delimiter() {
                    Delimiter::Bracket => '[',
                    Delimiter::Brace => '{',
                    _ => '(',
                };
                TokenKind::Group(open, convert(group.stream(), spans))
            }
        };
        Token { kind, origin }
    };
    tokens.into_iter().map(token).collect()
}

/// The value of `tokens`, if they are one string.
fn string(tokens: TokenStream) -> Option<String> {
    let [TokenTree::Literal(only)] = &Vec::from_iter(tokens)[..] else {
        return None;
    };
    match literal::value(&only.to_string())? {
        Kind::Text(text) => Some(text),
        _ => None,
    }
}

/// The text in `[path = "text"]`.
fn stated_path(group: &Group) -> Option<String> {
    let mut tokens = group.stream().into_iter();
    let is_path = matches!(tokens.next(), Some(TokenTree::Ident(name)) if name == "path");
    (is_path && group.delimiter() == Delimiter::Bracket)
        .then(|| string(tokens.skip(1).collect()))
        .flatten()
}

fn has_dollar(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Punct(mark) => mark.as_char() == '$',
        TokenTree::Group(group) => has_dollar(group.stream()),
        _ => false,
    })
}
