//! The HLSL front end of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`preprocess`] turns source text into tokens. [`translate`] parses those, checks what one entry
//! point reaches, and lowers that to IR. [`translate_functions`] does so for functions that a test
//! calls. [`analyse`] checks every function, for an editor. The meaning is that of DXC's `-spirv`
//! mode.
//!
//! | Module | Job |
//! | --- | --- |
//! | `parse` | The grammar, and recovery from errors. It alone sees tokens, and gives `syntax` |
//! | `types` | HLSL's types, the IR types that hold them, and their layouts |
//! | `check` | Names, templates, overloads, conversions, expressions and statements |
//! | `builtins` | The intrinsic functions, and the methods of resources |
//! | `interface` | Resources and their bindings, semantics, and the code around the entry point |
//!
//! The last three each add methods to one `Checker`: an expression may instantiate a template,
//! which declares members, whose initialisers are expressions.

#[macro_use]
extern crate shaderkiln_front;

mod builtins;
mod check;
mod flags;
mod interface;
mod number;
pub mod options;
mod parse;
mod preprocess;
mod syntax;
mod types;

use shaderkiln_front::analysis::Analysis;
use shaderkiln_front::fault::Messages;
use shaderkiln_front::lower::{self, Function};
use shaderkiln_front::preprocess::Preprocessed;
use shaderkiln_ir::Module;
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap};

use self::check::Checker;
use self::options::Options;
pub use self::preprocess::preprocess;

/// Parses all but the bodies in included files. `None` means that `diagnostics` has gained an
/// error.
fn parse_for_build(
    shader: &mut Preprocessed,
    sources: &SourceMap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<(syntax::Unit, parse::Tokens)> {
    let mut messages = Messages::default();
    let parsed = parse::parse(shader, &|loc: Loc| sources.is_included(loc), &mut messages);
    diagnostics.extend(messages.take());
    (messages.errors() == 0).then_some(parsed)
}

/// Checks a shader that was preprocessed without errors, and lowers it to IR. `None` means that
/// `diagnostics` has gained an error.
pub fn translate(
    mut shader: Preprocessed,
    options: &Options,
    sources: &SourceMap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Module> {
    let (unit, tokens) = parse_for_build(&mut shader, sources, diagnostics)?;
    let checker = Checker::new(options, shader.symbols, tokens, false);
    let (mut checker, main) = checker.settle(|it| it.shader(&unit));
    diagnostics.extend(checker.cx.messages.take());
    let main = main?;
    // Checking the other functions adds to the module, so they get a copy of it.
    let unreached = checker.unreached_functions();
    let spare = if unreached.is_empty() {
        Module::new(checker.stage())
    } else {
        checker.cx.module.clone()
    };
    let module = std::mem::replace(&mut checker.cx.module, spare);
    let lowering = lower::Options {
        exported_name: options.exported_name.as_deref(),
        debug: options.source_debug.then_some(&checker.scopes),
        ..Default::default()
    };
    let module = lower::lower(
        module,
        &checker.cx.tree,
        &checker.cx.symbols,
        main,
        lowering,
    );
    let mistakes = checker.mistakes_in(&unreached);
    let is_sound = mistakes.is_empty();
    diagnostics.extend(mistakes);
    is_sound.then_some(module)
}

/// The functions whose names are `wanted`, of a shader that [translates](translate), other than its
/// methods and templates. `None` means that one of them has an error, which `diagnostics` gains.
pub fn translate_functions(
    mut shader: Preprocessed,
    options: &Options,
    sources: &SourceMap,
    wanted: &dyn Fn(&str) -> bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Function>> {
    let (unit, tokens) = parse_for_build(&mut shader, sources, diagnostics)?;
    let checker = Checker::new(options, shader.symbols, tokens, false);
    let (mut checker, functions) = checker.settle(|it| it.callables(&unit, wanted));
    diagnostics.extend(
        checker
            .cx
            .messages
            .take()
            .into_iter()
            .filter(Diagnostic::is_error),
    );
    functions
}

/// Checks a shader for an editor: every function that is no template, whatever the errors, with a
/// record of what each name refers to. It needs no entry point.
pub fn analyse(
    mut shader: Preprocessed,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Analysis {
    let mut messages = Messages::default();
    let (unit, tokens) = parse::parse(&mut shader, &|_| false, &mut messages);
    let mut checker = Checker::new(options, shader.symbols, tokens, true);
    checker.everything(&unit.declarations);
    // The parser drops what it cannot read, and the names in that would then be unknown.
    if messages.errors() == 0 {
        diagnostics.extend(checker.cx.messages.take());
    }
    diagnostics.extend(messages.take());
    Analysis {
        glossary: checker.glossary(),
        tree: checker.cx.tree,
        module: checker.cx.module,
        symbols: checker.cx.symbols,
        scopes: checker.scopes,
        records: Default::default(),
        outline: shader.outline,
        vocabulary: Box::new(builtins::vocabulary::Vocabulary),
    }
}

/// The functions that have a `[shader]` attribute, in order. Errors are left for [`translate`].
pub fn entry_points(mut shader: Preprocessed) -> Vec<String> {
    let (unit, _) = parse::parse(&mut shader, &|_| true, &mut Messages::default());
    let mut pending: Vec<&syntax::Decl> = unit.declarations.iter().rev().collect();
    let mut names = Vec::new();
    while let Some(declaration) = pending.pop() {
        match declaration {
            syntax::Decl::Namespace(_, members) => pending.extend(members.iter().rev()),
            syntax::Decl::Function(function)
                if function.body.is_some()
                    && syntax::attribute(&function.attributes, "shader").is_some() =>
            {
                names.push(
                    shader
                        .symbols
                        .text(function.path.last.name.symbol)
                        .to_owned(),
                );
            }
            _ => {}
        }
    }
    names
}
