//! Parses a whole translation unit, and makes the checks that need all of it.

use shaderkiln_front::cursor::Cursor;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::preprocess::{Preprocessed, TokenKind};
use shaderkiln_front::scope::{Entity, Scopes};
use shaderkiln_front::tree::FuncId;
use shaderkiln_ir::Stage;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Diagnostic;

use super::parser::{Parser, Purpose};
use crate::builtins::ray::MICROMAP_SWITCH;
use crate::interface::finish;
use crate::language::{Context, Glsl};
use crate::options::Options;
use crate::preprocess::Shader;

pub(super) struct Parsed<'a> {
    pub cx: Context<'a>,
    pub scopes: Scopes,
    /// The entry point, unless there was an error.
    pub main: Option<FuncId>,
}

pub(super) fn parse<'a>(
    shader: Shader,
    stage: Stage,
    options: &'a Options,
    purpose: Purpose,
    diagnostics: &mut Vec<Diagnostic>,
) -> Parsed<'a> {
    let version = shader.version;
    let Preprocessed {
        tokens,
        symbols,
        directives,
        exported,
        ..
    } = shader.text;
    let mut cx = Context::new(
        Glsl::new(stage, version, options),
        stage,
        options.target,
        symbols,
    );
    cx.module.info.source_version = Some((version.number, version.es));
    cx.tree.reserve(tokens.len());
    let mut parser = Parser::new(&mut cx, Cursor::new(tokens), directives, purpose);
    let mut main = parser.translation_unit();
    if let Some(wanted) = &options.exports {
        main = main.and_then(|main| parser.exports(exported, wanted).map(|()| main));
    }
    // A parse that ended early has left its scopes open.
    while parser.scopes.depth() > 0 {
        parser.close_scope();
    }
    let scopes = parser.scopes;
    let main = main.map_err(|fault| cx.messages.report(fault)).ok();
    diagnostics.push_each(cx.messages.take());
    Parsed { cx, scopes, main }
}

impl Parser<'_, '_> {
    fn translation_unit(&mut self) -> Checked<FuncId> {
        self.choose_memory_model();
        loop {
            self.apply_directives();
            if self.cursor.peek() == TokenKind::End {
                break;
            }
            self.recovering(Self::external_declaration)?;
        }
        // What follows looks at the whole shader, of which an error may have cost any part.
        if self.cx.messages.errors() > 0 {
            return Err(Fault::reported());
        }
        let main = self.functions.link(self.cx).map_err(Fault::in_linking)?;
        let switch = self.cx.symbols.get(MICROMAP_SWITCH);
        let switch = match switch.and_then(|name| self.scopes.find(name)) {
            Some(Entity::Constant(value, _)) => Some(value),
            _ => None,
        };
        finish::finish(self.cx, &mut self.interface, switch)?;
        Ok(main)
    }
}
