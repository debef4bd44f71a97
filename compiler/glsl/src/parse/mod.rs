//! Parses and checks a shader in one pass, by recursive descent.
//!
//! GLSL declares everything before its use, and cannot be parsed without knowing which names are
//! types. So there is no syntax tree: each construct is checked as soon as it has been read, and
//! what is kept is the typed tree.

#[macro_use]
mod recovery;

mod block;
mod declaration;
mod directives;
#[cfg(feature = "functions")]
mod entries;
mod exports;
mod expression;
mod function;
mod intrinsics;
mod literal;
mod parser;
mod qualifier;
mod specifier;
mod statement;
mod switch;
mod tokens;
mod unit;

#[cfg(feature = "editor")]
use shaderkiln_front::analysis::Analysis;
use shaderkiln_front::lower;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Module, Stage};

#[cfg(feature = "functions")]
pub use self::entries::translate_functions;
use self::parser::Purpose;
use self::unit::{Parsed, parse};
use crate::options::Options;
use crate::preprocess::Shader;

/// Checks a shader that was preprocessed without errors, and lowers it to IR. `None` means that
/// `diagnostics` has gained an error.
pub fn translate(
    shader: Shader,
    stage: Stage,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Module> {
    let Parsed { cx, main, scopes } =
        parse(shader, stage, options, Purpose::Compiling, diagnostics);
    let lowering = lower::Options {
        exported_name: options
            .entry_point
            .as_ref()
            .map(|names| names.exported.as_str()),
        invert_y: options.invert_y,
        debug: options.source_debug.then_some(&scopes),
    };
    Some(lower::lower(
        cx.module,
        &cx.tree,
        &cx.symbols,
        main?,
        lowering,
    ))
}

/// Checks a shader for an editor: as far as it can be, whatever its errors, with a record of what
/// each name refers to.
#[cfg(feature = "editor")]
pub fn analyse(
    mut shader: Shader,
    stage: Stage,
    options: &Options,
    diagnostics: &mut Vec<Diagnostic>,
) -> Analysis {
    let outline = std::mem::take(&mut shader.text.outline);
    let Parsed { cx, scopes, .. } = parse(shader, stage, options, Purpose::Editing, diagnostics);
    Analysis {
        vocabulary: Box::new(crate::builtins::vocabulary::Vocabulary::new(&cx)),
        glossary: Default::default(),
        records: cx.records,
        outline,
        tree: cx.tree,
        module: cx.module,
        symbols: cx.symbols,
        scopes,
    }
}
