//! Functions that no entry point calls: for their mistakes, for an editor, or for a test to call.

use rustc_hash::FxHashSet;
use shaderkiln_front::calls;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::lower::{self, Function};
use shaderkiln_front::tree::{FuncId, Marks};
use shaderkiln_ir::source::Diagnostic;

use super::{Access, Checker, Mode};
use crate::interface::Pipeline;
use crate::syntax::Unit;
use crate::types::{ObjectKind, Ty};

impl<'a> Checker<'a> {
    /// Checks those of `functions` that are no templates, with arguments that allow every use.
    pub(super) fn check_alone(&mut self, functions: impl Iterator<Item = usize>) -> Checked<()> {
        for function in functions {
            let declared = &self.functions.list[function];
            if declared.template.is_some() {
                continue;
            }
            let count = declared.syntax.parameters.len() + usize::from(declared.owner.is_some());
            self.cx.span = declared.syntax.path.last.name.loc.into();
            let result = self.signature(function).and_then(|signature| {
                // Only a call says which resource an unbounded array is.
                if !signature
                    .parameters
                    .iter()
                    .any(|it| self.types.is_unbounded(it.ty))
                {
                    let modes = vec![Mode::Reference(Access::Shared, Marks::NONE); count];
                    self.instance(function, modes)?;
                }
                Ok(())
            });
            self.recover(result)?;
        }
        self.instances.ignores_calls = !self.scopes.records_references();
        self.check_pending()
    }

    /// The functions of the main file that have not been checked.
    pub fn unreached_functions(&self) -> Vec<usize> {
        let reached: FxHashSet<usize> = self.instances.reached().collect();
        let is_unreached = |index: &usize| {
            let function = &self.functions.list[*index];
            function
                .syntax
                .body
                .as_ref()
                .is_some_and(|it| !it.is_deferred)
                && function.template.is_none()
                && !function.is_from_template
                && !reached.contains(index)
        };
        (0..self.functions.list.len())
            .filter(is_unreached)
            .collect()
    }

    /// The errors in `functions`, which never run. So they may be for another stage, and may use
    /// what this compiler lacks: each refusal of a feature has the words "not supported".
    pub fn mistakes_in(&mut self, functions: &[usize]) -> Vec<Diagnostic> {
        self.pipeline = Pipeline {
            takes_any_stage: true,
            ..Pipeline::default()
        };
        if let Err(fault) = self.check_alone(functions.iter().copied()) {
            self.cx.messages.report(fault);
        }
        let mut found = self.cx.messages.take();
        found.retain(|it| it.is_error() && !it.message.contains("not supported"));
        found
    }

    /// Each function that is `wanted`, and is no method or template, as the entry of a module.
    pub fn callables(
        &mut self,
        unit: &'a Unit,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Checked<Vec<Function>> {
        self.declare_unit(&unit.declarations)?;
        self.pipeline.takes_any_stage = true;
        self.read_functions(wanted)?;
        let mut planned = Vec::new();
        for function in 0..self.functions.list.len() {
            let declared = &self.functions.list[function];
            let name = declared.syntax.path.last.name;
            if self.is_free_function(function) && wanted(self.cx.text(name.symbol)) {
                self.cx.span = name.loc.into();
                planned.push((function, self.callable_instance(function)?));
            }
        }
        // This stands for the callers, and has what the globals' initialisers use.
        let root = self.add_wrapper(self.cx.span.first);
        self.cx.tree[root].body = Some(Vec::new());
        self.cx.tree[root].uses = std::mem::take(&mut self.cx.uses);
        self.finish_bodies()?;
        calls::mark_live(&mut self.cx.tree, root);
        self.finish_resources()?;
        planned
            .into_iter()
            .map(|(function, id)| self.callable(function, id))
            .collect()
    }

    /// `None` if the function takes or gives what a program has no value for.
    fn callable_instance(&mut self, function: usize) -> Checked<Option<FuncId>> {
        let signature = self.signature(function)?;
        let is_value = |ty: Ty| {
            !self.types.has_objects(ty)
                || matches!(
                    self.types.kind(ty),
                    Some(ObjectKind::Texture(_) | ObjectKind::Sampler { .. })
                )
        };
        let parameters = &signature.parameters;
        if !is_value(signature.result) || !parameters.iter().all(|it| is_value(it.ty)) {
            return Ok(None);
        }
        self.instance(function, vec![Mode::Copy; parameters.len()])
            .map(Some)
    }

    fn callable(&mut self, function: usize, id: Option<FuncId>) -> Checked<Function> {
        let signature = self.signature(function)?;
        let name = self.functions.list[function].syntax.path.last.name;
        let cx = &self.cx;
        let module = match id {
            None => Err("it takes or gives a resource that is no texture or sampler"),
            Some(id) => lower::alone(cx, id),
        };
        let parameters = signature.parameters.iter();
        Ok(Function {
            name: cx.text(name.symbol).to_owned(),
            loc: name.loc,
            parameters: parameters
                .map(|it| (it.passing, self.types.name(it.ty)))
                .collect(),
            module,
        })
    }
}
