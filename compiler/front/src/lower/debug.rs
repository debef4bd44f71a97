//! Fills the IR's [debug tables](shaderkiln_ir::debug), if they are asked for.

use shaderkiln_ir::debug::{
    DebugInfo, Note, SourceFunction, SourceFunctionId, SourceScope, SourceVariable,
    SourceVariableId,
};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{FunctionId, Op, Value};

use super::state::Lowerer;
use crate::scope::{Entity, Scopes};
use crate::tree::{FuncId, VarId};

/// The tables, with what the parse has left. A writer finds the scope of an instruction or a
/// variable from its place, so lowering need not follow scopes.
pub(super) fn begin(scopes: &Scopes) -> Box<DebugInfo> {
    let mut debug = Box::<DebugInfo>::default();
    let inner = scopes.scopes()[1..].iter().map(|scope| SourceScope {
        parent: (scope.parent.0 as usize).checked_sub(1),
        span: scope.span,
    });
    debug.scopes.push_each(inner);
    for declaration in scopes.declarations() {
        if let Entity::Type(ty) = declaration.entity {
            debug.type_places.get_or_insert(ty, declaration.name.loc);
        }
    }
    debug
}

impl Lowerer<'_> {
    /// Describes `id`, a new copy of `function`.
    pub(super) fn describe_function(&mut self, function: FuncId, id: FunctionId) {
        let Some(debug) = &mut self.module.debug else {
            return;
        };
        let source = &self.tree[function];
        let params = source.params.iter().map(|param| param.ty);
        let described = SourceFunctionId(debug.functions.len() as u32);
        debug.functions.push(SourceFunction {
            name: self.symbols.text(source.name).to_owned(),
            signature: [source.result].into_iter().chain(params).collect_vec(),
            loc: source.loc,
        });
        self.module[id].source = Some(described);
        for (position, &variable) in (1..).zip(&source.variables) {
            if let Some(param) = self.describe_variable(variable, id)
                && let Some(debug) = &mut self.module.debug
            {
                debug.variables[param.index()].argument = Some(position);
            }
        }
    }

    /// The description of `id` within the copy `owner` of its function. A writer describes the
    /// shader's interface from the IR, and a debugger can show nothing of a handle.
    pub(super) fn describe_variable(
        &mut self,
        id: VarId,
        owner: FunctionId,
    ) -> Option<SourceVariableId> {
        self.module.debug.as_ref()?;
        let source = &self.tree[id];
        let function = match source.storage {
            StorageClass::Function => self.module[owner].source,
            StorageClass::Private => None,
            _ => return None,
        };
        let types = &self.module.types;
        if types.is_handle(types.without_arrays(source.ty)) {
            return None;
        }
        let name = self.symbols.text(source.name?);
        let debug = self.module.debug.as_mut()?;
        if let Some(&known) = self.described.get(&(id, function)) {
            return Some(known);
        }
        let described = debug.add_variable(SourceVariable {
            name: name.to_owned(),
            ty: source.ty,
            loc: source.loc,
            function,
            argument: None,
            whole: None,
        });
        self.described.insert((id, function), described);
        Some(described)
    }

    /// Notes what the parameters of the function that has just been lowered start as. One that is
    /// copied to a local is described as that is.
    pub(super) fn note_parameters(&mut self, id: FunctionId) {
        let source = &self.tree[self.function];
        let mut notes = Vec::new();
        for &param in &source.variables {
            let value = self.variables[param.0 as usize];
            if self.module[value].op == Op::Param
                && let Some(variable) = self.describe_variable(param, id)
            {
                notes.push(Note {
                    variable,
                    value: Some(value),
                    loc: source.loc,
                });
            }
        }
        let first = self.module[self.module[id].body][0];
        if let Some(debug) = &mut self.module.debug {
            debug.prepend(first, notes);
        }
    }

    /// Makes the copy that passes an `out` argument stand for the parameter, which it is once the
    /// call is inlined.
    pub(super) fn describe_copy(&mut self, copy: Value, param: VarId, callee: FunctionId) {
        if let Op::Variable(id) = self.module[copy].op {
            self.module[id].source = self.describe_variable(param, callee);
        }
    }
}
