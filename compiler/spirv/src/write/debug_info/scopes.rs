//! Functions, lexical blocks, inlined calls and local variables.

use shaderkiln_ir::Type;
use shaderkiln_ir::debug::{FrameId, SourceFunctionId, SourceVariableId};
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Loc;

use super::{Describer, IS_LOCAL, IS_PUBLIC, Instruction, Key};

/// The operands of a `DebugScope`.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub lexical: u32,
    pub inlined_at: Option<u32>,
}

impl Describer<'_, '_> {
    pub(super) fn function(&mut self, id: SourceFunctionId) -> u32 {
        self.once(Key::Function(id), |it| {
            let function = &it.debug.functions[id.index()];
            let flags = it.number(IS_PUBLIC);
            let mut signature = vec![flags];
            for &ty in &function.signature {
                signature.push(match ty {
                    Type::VOID => it.void,
                    _ => it.ty(ty, function.loc),
                });
            }
            let ty = it.declare(Instruction::TypeFunction, &signature);
            let name = it.string(&function.name);
            let [file, line, column] = it.place(function.loc);
            let operands = [name, ty, file, line, column, it.unit, name, flags, line];
            it.declare(Instruction::Function, &operands)
        })
    }

    /// The scope `index` within `function`. An outermost scope is the function's body, for which
    /// the function itself stands.
    fn lexical_scope(&mut self, function: SourceFunctionId, index: Option<usize>) -> u32 {
        let Some(index) = index.filter(|&it| self.debug.scopes[it].parent.is_some()) else {
            return self.function(function);
        };
        self.once(Key::Block(function, index), |it| {
            let scope = it.debug.scopes[index];
            let parent = it.lexical_scope(function, scope.parent);
            let [file, line, column] = it.place(scope.span.first);
            it.declare(Instruction::LexicalBlock, &[file, line, column, parent])
        })
    }

    /// The function whose source `loc` is in, when it stands in the code of `host`.
    pub(super) fn function_at(&self, loc: Loc, host: SourceFunctionId) -> SourceFunctionId {
        let (_, frame) = self.debug.place(loc);
        frame.map_or(host, |frame| self.debug.frames[frame.index()].function)
    }

    /// The scope of an instruction from `loc` in the code of `host`.
    pub(super) fn scope(&mut self, loc: Loc, host: SourceFunctionId) -> Scope {
        let (source, frame) = self.debug.place(loc);
        Scope {
            lexical: self.lexical_scope(self.function_at(loc, host), self.scope_around(source)),
            inlined_at: frame.map(|frame| self.inlined_at(frame, host)),
        }
    }

    fn inlined_at(&mut self, frame: FrameId, host: SourceFunctionId) -> u32 {
        self.once(Key::Frame(frame), |it| {
            let call = it.debug.frames[frame.index()].call;
            let caller = it.scope(call, host);
            let [_, line, _] = it.place(it.debug.place(call).0);
            let mut operands = vec![line, caller.lexical];
            operands.push_each(caller.inlined_at);
            it.declare(Instruction::InlinedAt, &operands)
        })
    }

    fn declaring_scope(&mut self, id: SourceVariableId, host: SourceFunctionId) -> u32 {
        let variable = &self.debug.variables[id.index()];
        let is_in_body = variable.function.is_some() && variable.argument.is_none();
        let index = self.scope_around(variable.loc).filter(|_| is_in_body);
        self.lexical_scope(variable.function.unwrap_or(host), index)
    }

    /// The scope that declares the instance of a whole variable that the code at `loc` sees.
    pub(super) fn scope_of_instance(
        &mut self,
        id: SourceVariableId,
        loc: Loc,
        host: SourceFunctionId,
    ) -> Scope {
        let is_local = self.debug.variables[id.index()].function.is_some();
        let frame = self.debug.place(loc).1.filter(|_| is_local);
        Scope {
            lexical: self.declaring_scope(id, host),
            inlined_at: frame.map(|frame| self.inlined_at(frame, host)),
        }
    }

    /// A whole variable. Only a local can be given values, so a global that has become values is
    /// shown as a local of `host`, which is then the one function that uses it.
    pub(super) fn local_variable(&mut self, id: SourceVariableId, host: SourceFunctionId) -> u32 {
        self.once(Key::Variable(id), |it| {
            let variable = &it.debug.variables[id.index()];
            let parent = it.declaring_scope(id, host);
            let mut operands = vec![it.string(&variable.name), it.ty(variable.ty, variable.loc)];
            operands.push_each(it.place(variable.loc));
            operands.extend_from_slice(&[parent, it.number(IS_LOCAL)]);
            operands.push_each(variable.argument.map(|position| it.number(position)));
            it.declare(Instruction::LocalVariable, &operands)
        })
    }
}
