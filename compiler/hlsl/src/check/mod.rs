//! Gives the syntax tree its meaning, as the shared typed tree.
//!
//! Declarations are taken in order, but a function's body waits until something calls it. It is
//! then checked once for each *instance*: a set of template arguments, and a way of passing its
//! arguments. So a header's unused functions cost next to nothing.

mod access;
mod alone;
mod call;
mod construct;
mod convert;
mod declare;
mod deduction;
mod exports;
mod expression;
mod function;
mod glossary;
mod instance;
mod literals;
mod names;
mod operators;
mod passing;
mod records;
mod resolve;
mod statement;
mod templates;
mod value;

use rustc_hash::FxHashMap;
use shaderkiln_front::builder::{Builder, Distance, Language};
use shaderkiln_front::calls;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::scope::Scopes;
use shaderkiln_front::symbol::{Interner, Symbol};
use shaderkiln_front::tree::{ExprId, FuncId, Precision};
use shaderkiln_ir::{Module, Stage, Type};

pub(crate) use self::function::Signature;
pub(crate) use self::instance::Mode;
pub(crate) use self::names::{Binding, Declared, Selected, Viewpoint};
pub(crate) use self::templates::Argument;
pub(crate) use self::value::{Access, Choice, Form, Typed, Val};
use crate::builtins::Intrinsic;
use crate::interface::{Pipeline, Resources};
use crate::options::Options;
use crate::parse::Tokens;
use crate::syntax::{Decl, Expr, Unit};
use crate::types::{Layouts, Ty, Types};

/// HLSL has types that the IR lacks, so it names and ranks them itself, and leaves the builder only
/// the IR's.
pub(crate) struct Hlsl;

impl Language for Hlsl {
    fn type_name(_: &Module, ty: Type) -> String {
        format!("{ty:?}")
    }

    fn distance(_: &mut Builder<Self>, _: Type, _: Type) -> Option<Distance> {
        None
    }
}

pub(crate) struct Checker<'a> {
    pub cx: Builder<Hlsl>,
    pub options: &'a Options,
    pub scopes: Scopes,
    pub types: Types<'a>,
    pub layouts: Layouts,
    pub resources: Resources<'a>,
    pub pipeline: Pipeline,
    pub intrinsics: FxHashMap<Symbol, Option<&'static Intrinsic>>,
    pub functions: function::Functions<'a>,
    pub names: names::Names,
    templates: templates::Templates<'a>,
    tokens: Tokens,
    instances: instance::Instances,
    body: instance::Body,
    statics: declare::Statics,
    /// The type and the initialiser of each [`Binding::Table`].
    tables: Vec<(Ty, &'a Expr)>,
    /// By the number of the node that gives each one's value.
    untyped: FxHashMap<u32, literals::Untyped>,
    /// The operations on minimum-precision types. They are marked last, as the builder would pass
    /// a mark on to whatever uses them, and HLSL goes by each operation's own type.
    pub relaxed: Vec<ExprId>,
    open_expressions: u32,
}

impl<'a> Checker<'a> {
    pub fn new(
        options: &'a Options,
        symbols: Interner,
        tokens: Tokens,
        is_for_editor: bool,
    ) -> Self {
        let mut checker = Checker {
            cx: Builder::new(
                Hlsl,
                options.stage.unwrap_or(Stage::Compute),
                options.target,
                symbols,
            ),
            options,
            scopes: Scopes::new(is_for_editor),
            types: Types::default(),
            layouts: Layouts::default(),
            resources: Resources::default(),
            pipeline: Pipeline {
                takes_any_stage: is_for_editor,
                ..Pipeline::default()
            },
            intrinsics: FxHashMap::default(),
            functions: Default::default(),
            names: names::Names::new(),
            templates: Default::default(),
            body: Default::default(),
            statics: Default::default(),
            tables: Vec::new(),
            untyped: FxHashMap::default(),
            relaxed: Vec::new(),
            tokens,
            instances: Default::default(),
            open_expressions: 0,
        };
        checker.cx.module.info.shader_model = Some(600 + 10 * options.minor_model() as u16);
        checker.resources.copies_buffers = is_for_editor;
        checker.predeclare();
        checker
    }

    /// Runs `check`, and reports its fault. Twice it may find that it has assumed too much of the
    /// buffers, and then starts again:
    ///
    /// - A parameter is only another name for the buffer that it is given, unless one is assigned to.
    /// - A buffer that is reached through a value is chosen among those that are ever used as values.
    ///   Rarely, one of those shows up too late.
    pub fn settle<R>(mut self, check: impl Fn(&mut Self) -> Checked<R>) -> (Self, Option<R>) {
        let mut result = check(&mut self);
        if self.resources.has_assigned_buffer {
            self = Checker::new(self.options, self.cx.symbols, self.tokens, false);
            self.resources.copies_buffers = true;
            result = check(&mut self);
        }
        if self.resources.has_late_buffers {
            let earlier = self.resources;
            self = Checker::new(self.options, self.cx.symbols, self.tokens, false);
            self.resources.escaped = earlier.escaped;
            self.resources.copies_buffers = earlier.copies_buffers;
            result = check(&mut self);
        }
        if result.is_ok() && self.resources.has_late_buffers {
            result = Err(fault!(
                self.cx.span,
                "returning a buffer of a descriptor heap from a function is not supported here"
            ));
        }
        let value = result.map_err(|fault| self.cx.messages.report(fault)).ok();
        (self, value)
    }

    /// Takes the declarations of a whole source.
    fn declare_unit(&mut self, declarations: &'a [Decl]) -> Checked<()> {
        self.declare_all(declarations)?;
        self.close_globals()?;
        self.pair_combined_samplers()
    }

    /// Checks the bodies that are still to be checked. It fails if anything has had an error.
    fn finish_bodies(&mut self) -> Checked<()> {
        self.check_pending()?;
        if self.cx.messages.errors() > 0 {
            return Err(Fault::reported());
        }
        Ok(())
    }

    /// Checks what the entry point reaches, and gives the function that the pipeline calls.
    pub fn shader(&mut self, unit: &'a Unit) -> Checked<FuncId> {
        self.declare_unit(&unit.declarations)?;
        let main = self.entry_point()?;
        self.finish_bodies()?;
        self.require_extension_of_stage(self.cx.tree[main].loc)?;
        calls::check(&self.cx.tree, &self.cx.symbols, main, "HLSL")?;
        calls::mark_live(&mut self.cx.tree, main);
        self.finish_resources()?;
        self.annotate_resources();
        self.order_pixels(main);
        for expr in std::mem::take(&mut self.relaxed) {
            self.cx.tree[expr].precision = Precision::Medium;
        }
        if let Some(wanted) = &self.options.exports {
            self.export(&unit.macros, wanted)?;
        }
        Ok(main)
    }

    /// Checks every function that is no template.
    pub fn everything(&mut self, declarations: &'a [Decl]) {
        let checked = self
            .declare_unit(declarations)
            .and_then(|()| self.check_alone(0..self.functions.list.len()))
            .and_then(|()| self.finish_resources());
        if let Err(fault) = checked {
            self.cx.messages.report(fault);
        }
    }

    /// Reports the fault of `result`, if checking can go on after it.
    pub fn recover<R>(&mut self, result: Checked<R>) -> Checked<Option<R>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(fault) => self.cx.messages.recover(fault).map(|()| None),
        }
    }

    #[inline]
    pub fn ir(&mut self, ty: impl Into<Ty>) -> Type {
        self.types.ir(&mut self.cx.module, ty.into())
    }

    pub fn stage(&self) -> Stage {
        self.cx.module.info.stage
    }
}
