//! GLSL's dialect of the preprocessor: `#version`, `#extension`, `#pragma shader_stage` and the
//! predefined macros (GLSL 4.60, section 3.3).

use std::path::Path;
use std::sync::Arc;

use shaderkiln_front::preprocess::{
    self as shared, Dialect, Directive, Host, Includer, Integer, Preprocessed, Text, Token,
    TokenKind,
};
use shaderkiln_front::symbol::{Interner, Symbol};
use shaderkiln_ir::Stage;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap};

use crate::number::{Number, parse_number};
use crate::options::Options;
use crate::version::Version;
use crate::{extensions, stage};

/// The shader to preprocess.
pub struct Input<'a> {
    /// The main file's path, which names it in messages and anchors its includes.
    pub path: &'a Path,
    /// The main file.
    pub text: Arc<Text>,
    /// Definitions, version, stage and target.
    pub options: &'a Options,
    /// Finds and reads included files.
    pub includer: &'a mut dyn Includer,
}

/// A shader after preprocessing.
#[derive(Clone, Debug)]
pub struct Shader {
    /// Its tokens, and whether there were errors.
    pub text: Preprocessed,
    /// The language version.
    pub version: Version,
    /// The stage that the options force, else that of `#pragma shader_stage`, else the options'
    /// default.
    pub stage: Option<Stage>,
    stage_pragma: Option<Stage>,
}

impl Shader {
    /// The shader as text, with no macros, conditionals, includes or comments.
    pub fn to_text(&self, sources: &SourceMap) -> String {
        let mut heading = format!("#version {}\n", self.version);
        if let Some(stage) = self.stage_pragma {
            heading += &format!("#pragma shader_stage({})\n", stage::name(stage));
        }
        self.text
            .to_text(sources, &heading, self.version.line_numbers_next())
    }
}

/// Preprocesses a shader, adding its files to `sources`.
pub fn preprocess(
    input: Input<'_>,
    sources: &mut SourceMap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Shader {
    let Input {
        path,
        text,
        options,
        includer,
    } = input;
    let mut dialect = GlslDialect {
        options,
        // This stands only for a header, or if the shader's own is at fault.
        version: Version {
            number: 460,
            es: false,
        },
        stage: options.forced_stage.or(options.default_stage),
        stage_pragma: None,
        may_define_gl_names: false,
    };
    let input = shared::Input {
        path,
        text,
        defines: &options.defines,
        preamble: &options.preamble,
        includer,
    };
    let mut text = shared::preprocess(input, &mut dialect, sources, diagnostics);
    if options.is_header() {
        add_empty_main(&mut text);
    }
    Shader {
        text,
        version: dialect.version,
        stage: dialect.stage,
        stage_pragma: dialect.stage_pragma.map(|(stage, _)| stage),
    }
}

/// Makes a whole shader of a header, unless it is one.
fn add_empty_main(text: &mut Preprocessed) {
    use TokenKind::{Identifier, LeftBrace, LeftParen, RightBrace, RightParen};
    let main = text.symbols.intern("main");
    let is_main = |pair: &[Token]| pair[0].symbol == main && pair[1].kind == LeftParen;
    if text.tokens.windows(2).any(is_main) {
        return;
    }
    let Some(end) = text.tokens.pop() else { return };
    let words = [
        (Identifier, text.symbols.intern("void")),
        (Identifier, main),
    ];
    let marks = [LeftParen, RightParen, LeftBrace, RightBrace]
        .iter()
        .map(|&kind| (kind, end.symbol));
    for (kind, symbol) in words.into_iter().chain(marks) {
        text.tokens.push(Token::new(kind, symbol, end.loc));
    }
    text.tokens.push(end);
}

/// What an `#extension` line asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Behavior {
    /// On, and an error if unsupported.
    Require,
    /// On, and a warning if unsupported.
    Enable,
    /// The same as `Enable`.
    Warn,
    Disable,
}

/// `#extension name : behavior`.
pub(crate) struct ExtensionLine {
    /// The extension, or `all`.
    pub name: Symbol,
    pub behavior: Behavior,
}

impl ExtensionLine {
    /// `directive`, if it is one of these.
    pub(crate) fn read(directive: &Directive, symbols: &Interner) -> Option<ExtensionLine> {
        let ("extension", [name, _, behavior, ..]) = (directive.name, &directive.words[..]) else {
            return None;
        };
        let behavior = match behavior.word(symbols) {
            "require" => Behavior::Require,
            "enable" => Behavior::Enable,
            "warn" => Behavior::Warn,
            "disable" => Behavior::Disable,
            _ => return None,
        };
        Some(ExtensionLine {
            name: name.symbol,
            behavior,
        })
    }
}

struct GlslDialect<'a> {
    options: &'a Options,
    version: Version,
    stage: Option<Stage>,
    /// The first `#pragma shader_stage`.
    stage_pragma: Option<(Stage, Loc)>,
    may_define_gl_names: bool,
}

impl Dialect for GlslDialect<'_> {
    fn name(&self) -> &'static str {
        "GLSL"
    }

    fn integer(&self, text: &str) -> Result<Option<Integer>, String> {
        Ok(match parse_number(text)? {
            Number::Int {
                value,
                unsigned,
                bits: 32,
            } => Some(Integer {
                bits: i64::from(value as i32),
                unsigned,
            }),
            _ => None,
        })
    }

    fn opening_directive(&self) -> Option<&'static str> {
        Some("version")
    }

    fn open(
        &mut self,
        start: Loc,
        line: Option<&[Token]>,
        host: &mut Host,
    ) -> Result<(), Diagnostic> {
        let forced = self.options.forced_version;
        let Some(line) = line else {
            let assumed = self.options.is_header().then_some(self.version);
            self.version = forced.or(assumed).ok_or_else(|| {
                Diagnostic::error(start, "the shader must start with a `#version` line")
                    .with_help("put `#version 450` before everything but comments")
            })?;
            return Ok(());
        };
        let number = line[0];
        if number.kind != TokenKind::Number {
            return Err(number.unexpected("a version number, such as 450", host.symbols));
        }
        let profile = line[1].word(host.symbols);
        let extra = line[1 + usize::from(!profile.is_empty())];
        if extra.kind != TokenKind::End {
            return Err(extra.unexpected("the end of the `#version` line", host.symbols));
        }
        let declared = Version::new(number.text(host.symbols), profile);
        if let Some(forced) = forced {
            if declared != Ok(forced) {
                let message = format!("the options override this with version {forced}");
                host.found.push(Diagnostic::warning(number.loc, message));
            }
            self.version = forced;
            return Ok(());
        }
        self.version = declared.map_err(|message| Diagnostic::error(number.loc, message))?;
        if self.version.es && host.sources.position(start).is_some_and(|it| it.line != 1) {
            let message = "in GLSL ES, `#version` must be on the first line, before any comment";
            host.found.push(Diagnostic::error(start, message));
        }
        Ok(())
    }

    fn directive_names(&self) -> &'static [&'static str] {
        &["extension"]
    }

    fn directive(
        &mut self,
        directive: &mut Directive,
        host: &mut Host,
    ) -> Result<bool, Diagnostic> {
        if directive.name == "extension" {
            self.extension(directive, host.symbols)?;
        } else if directive.words[0].word(host.symbols) == "shader_stage" {
            self.stage_pragma(&directive.words, host)?;
            return Ok(false);
        }
        Ok(true)
    }

    fn predefined(&self, name: &str) -> Option<u32> {
        // Every new name of a shader comes here, and its first letter rules out nearly all.
        let [b'G' | b'V' | b'_', ..] = name.as_bytes() else {
            return None;
        };
        let version = self.version;
        let (defined, value) = match name {
            "__VERSION__" => (true, version.number.into()),
            "VULKAN" => (self.options.target.is_vulkan(), 100),
            "GL_SPIRV" => (!self.options.target.is_vulkan(), 100),
            "GL_ES" | "GL_es_profile" => (version.es, 1),
            "GL_core_profile" => (!version.es && version.number >= 150, 1),
            "GL_FRAGMENT_PRECISION_HIGH" => (true, 1),
            _ if !name.starts_with("GL_") => return None,
            _ => {
                let is_stage = !version.es && self.stage.map(stage::macro_name) == Some(name);
                (is_stage || extensions::is_supported(name), 1)
            }
        };
        defined.then_some(value)
    }

    fn reserved(&self, name: &str) -> Option<&'static str> {
        match name.as_bytes() {
            b"__VERSION__" => Some("it is predefined"),
            [b'G', b'L', b'_', ..] if !self.may_define_gl_names => {
                Some("names that start with `GL_` are reserved")
            }
            _ => None,
        }
    }

    fn undefined_name(&self, name: &str) -> Option<String> {
        self.version
            .es
            .then(|| format!("`{name}` is not defined, and GLSL ES does not take that as 0"))
    }

    fn exported_names(&self) -> &[String] {
        self.options.exports.as_ref().map_or(&[], |it| &it.names)
    }

    fn line_numbers_next(&self) -> bool {
        self.version.line_numbers_next()
    }
}

impl GlslDialect<'_> {
    /// Checks the form of an `#extension` line. What it enables is the parser's business.
    fn extension(
        &mut self,
        directive: &mut Directive,
        symbols: &Interner,
    ) -> Result<(), Diagnostic> {
        let words = &directive.words;
        if words[0].kind != TokenKind::Identifier {
            return Err(words[0].unexpected("the name of an extension", symbols));
        }
        if words[1].kind != TokenKind::Colon {
            return Err(words[1].unexpected("`:` and a behaviour, as in `: require`", symbols));
        }
        let Some(line) = ExtensionLine::read(directive, symbols) else {
            return Err(words[2].unexpected("`require`, `enable`, `warn` or `disable`", symbols));
        };
        match (symbols.text(line.name), line.behavior) {
            ("all", Behavior::Require | Behavior::Enable) => {
                let message = "`#extension all` takes only `warn` or `disable`";
                return Err(Diagnostic::error(words[2].loc, message));
            }
            // That extension exists to let headers declare other extensions.
            ("GL_EXT_spirv_intrinsics", behavior) => {
                self.may_define_gl_names = behavior != Behavior::Disable
            }
            _ => {}
        }
        if words[3].kind != TokenKind::End {
            return Err(words[3].unexpected("the end of the `#extension` line", symbols));
        }
        // Messages point at the name, and printing puts a space on each side of the colon.
        directive.loc = words[0].loc;
        for word in &mut directive.words {
            *word = Token::new(word.kind, word.symbol, word.loc);
        }
        Ok(())
    }

    fn stage_pragma(&mut self, words: &[Token], host: &mut Host) -> Result<(), Diagnostic> {
        let name = match words {
            [_, open, name, close, _end]
                if (open.kind, close.kind) == (TokenKind::LeftParen, TokenKind::RightParen) =>
            {
                name
            }
            _ => {
                let message = "expected a stage in parentheses, as in `shader_stage(vertex)`";
                return Err(Diagnostic::error(words[0].loc, message));
            }
        };
        let Some(named) = stage::from_name(name.word(host.symbols)) else {
            let message = format!("unknown shader stage {}", name.describe(host.symbols));
            let note = format!("the stages are {}", stage::names());
            return Err(Diagnostic::error(name.loc, message).with_note(note));
        };
        let (first, first_loc) = *self.stage_pragma.get_or_insert((named, name.loc));
        if first != named {
            let error = Diagnostic::error(name.loc, "the shader names two different stages");
            return Err(error.with_label(first_loc, "the first is here"));
        }
        if self.options.forced_stage.is_none() {
            let changed = self.stage.replace(named).into_iter().chain([named]);
            host.changed.push_each(changed.map(stage::macro_name));
        }
        Ok(())
    }
}
