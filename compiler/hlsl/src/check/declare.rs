//! Declarations, and the variables that are no part of the interface.

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{DeclId, ExprId, Stmt, Var, VarId};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Flags, Traits};

use super::names::{SpaceId, Viewpoint};
use super::{Access, Binding, Checker, Declared};
use crate::syntax::{
    Attribute, Decl, Declarator, Definition, Expr, ExprKind, Modifiers, TypeExpr, TypeName,
    Variables, attribute,
};
use crate::types::{ObjectKind, Ty};

/// How many namespaces `using` may bring into one. Each lookup goes through them all.
const MOST_USED_NAMESPACES: usize = 256;

/// The static locals, by function and declarator. A function has an instance for each way of
/// passing its arguments, and those share them.
pub(super) type Statics = FxHashMap<(usize, *const Declarator), StaticLocal>;

#[derive(Clone, Copy)]
pub(super) struct StaticLocal {
    variable: VarId,
    /// True until its initialiser has run.
    is_new: VarId,
}

impl<'a> Checker<'a> {
    pub fn declare_all(&mut self, declarations: &'a [Decl]) -> Checked<()> {
        for declaration in declarations {
            let result = self.declare(declaration, None);
            self.recover(result)?;
        }
        Ok(())
    }

    /// `owner` is the struct that it is a member of.
    pub fn declare(&mut self, declaration: &'a Decl, owner: Option<u32>) -> Checked<()> {
        match declaration {
            Decl::Variables(variables) => self.declare_variables(variables, &mut Vec::new()),
            Decl::Definition(definition) => self.define_static_member(definition),
            Decl::Function(function) if self.names.view.sees_locals => {
                self.declare_local_prototype(function)
            }
            Decl::Function(function) => self.declare_function(function, None, owner),
            Decl::Unread(function) => self.declare_unread(function, owner),
            Decl::Template(parameters, inner) => self.declare_template(parameters, inner, owner),
            Decl::Buffer(buffer) => self.declare_block(buffer),
            Decl::Typedef(alias) => {
                let declared = self.resolve(&alias.ty)?;
                for declarator in &alias.declarators {
                    let ty = self.with_dimensions(declared.ty, &declarator.dimensions)?;
                    self.bind(declarator.name, Binding::Type(Declared { ty, ..declared }))?;
                }
                Ok(())
            }
            Decl::Namespace(name, members) => {
                let outer = self.names.view.space;
                let space = match self
                    .names
                    .own(outer, name.symbol)
                    .first()
                    .map(|&id| self.names.binding(id))
                {
                    Some(&Binding::Namespace(space)) => space,
                    _ => {
                        let space = self.names.add_space(true);
                        self.bind(*name, Binding::Namespace(space))?;
                        space
                    }
                };
                if self.cx.text(name.symbol).is_empty() {
                    self.names.add_fallback(outer, space);
                }
                self.viewing(Viewpoint::of(space), |this| this.declare_all(members))
            }
            Decl::UsingNamespace(path) | Decl::Using(path) => {
                let found = self.lookup(path)?;
                // In a function, what these bring in lasts until it ends.
                if self.names.view.sees_locals {
                    self.names.view.space = self.names.add_space(true);
                }
                let here = self.names.view.space;
                match (declaration, found.first().map(|&id| self.names.binding(id))) {
                    (Decl::UsingNamespace(_), Some(&Binding::Namespace(space))) => {
                        self.names.add_fallback(here, space);
                        if self.names.with_fallbacks(here).len() > MOST_USED_NAMESPACES + 1 {
                            return Err(fault!(
                                path.last.name.loc,
                                "more namespaces are in use here than the limit of {MOST_USED_NAMESPACES}"
                            ).fatal());
                        }
                    }
                    (Decl::Using(_), Some(_)) => found
                        .iter()
                        .for_each(|&id| self.names.insert(here, path.last.name.symbol, id)),
                    _ => return Err(self.unknown(path, "name")),
                }
                Ok(())
            }
            Decl::Assertion(condition) => match self.integer(condition, "an assertion")? {
                0 => refuse!(condition.span, "this assertion fails"),
                _ => Ok(()),
            },
        }
    }

    /// Declares variables, and adds to `code` what a local needs.
    pub fn declare_variables(
        &mut self,
        variables: &'a Variables,
        code: &mut Vec<Stmt>,
    ) -> Checked<()> {
        if self.is_string_type(&variables.ty) {
            return variables
                .declarators
                .iter()
                .try_for_each(|it| self.declare_string(it));
        }
        let declared = self
            .check_attributes(&variables.attributes)
            .and_then(|()| self.resolve(&variables.ty));
        let declared = self.recover(declared)?;
        for declarator in &variables.declarators {
            let binding = declared
                .map(|it| self.variable(it, &variables.attributes, declarator, code))
                .transpose();
            let binding = self.recover(binding)?.flatten();
            self.bind(declarator.name, binding.unwrap_or(Binding::Failed))?;
        }
        Ok(())
    }

    /// `const int S::SIX = 6;`
    fn define_static_member(&mut self, definition: &'a Definition) -> Checked<()> {
        let name = definition.path.last.name;
        let space = self.qualifier(&definition.path)?;
        let earlier = space.and_then(|it| self.names.own(it, name.symbol).first().copied());
        let is_open = |&id: &_| {
            matches!(
                self.names.binding(id),
                Binding::Undefined | Binding::Variable(..)
            )
        };
        let Some((space, id)) = space.zip(earlier.filter(is_open)) else {
            refuse!(
                name.loc,
                "no static member `{}` awaits a definition",
                self.cx.text(name.symbol)
            );
        };
        self.scopes.refer(name, Some(id));
        let mut declared = self.resolve(&definition.ty)?;
        declared.modifiers |= Modifiers::STATIC;
        let home = if self.templates.is_instantiating() {
            self.names.view.space
        } else {
            space
        };
        let binding = self.viewing(Viewpoint::of(home), |this| {
            this.variable(declared, &[], &definition.declarator, &mut Vec::new())
        })?;
        self.names.rebind(id, binding);
        Ok(())
    }

    fn is_string_type(&self, ty: &TypeExpr) -> bool {
        matches!(&ty.name, TypeName::Path(path)
            if self.cx.text(path.last.name.symbol) == "string"
                && self.lookup_name(path.last.name.symbol).is_empty())
    }

    fn declare_string(&mut self, declarator: &'a Declarator) -> Checked<()> {
        let name = declarator.name;
        if self.names.view.sees_locals || !declarator.dimensions.is_empty() {
            refuse!(name.loc, "a `string` must be a global, and no array");
        }
        let Some(value) = &declarator.initializer else {
            refuse!(name.loc, "a `string` needs a value");
        };
        let text = self.string_symbol(value)?;
        self.bind(name, Binding::String(text)).map(drop)
    }

    /// A variable that is not yet in any scope.
    pub fn new_variable(&mut self, name: Name, ty: Ty, storage: StorageClass) -> VarId {
        let variable = Var::new(Some(name.symbol), self.ir(ty), storage, name.loc);
        if storage == StorageClass::Function {
            self.cx.tree.add_variable(variable)
        } else {
            self.cx.push_global(variable)
        }
    }

    pub(super) fn variable(
        &mut self,
        declared: Declared,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
        code: &mut Vec<Stmt>,
    ) -> Checked<Binding> {
        let name = declarator.name;
        let modifiers = declared.modifiers;
        let is_local = self.names.view.sees_locals;
        let mut ty = self.with_dimensions(declared.ty, &declarator.dimensions)?;
        self.cx.span = name.loc.into();
        if attribute(attributes, "vk::constant_id").is_some() {
            if modifiers.has(Modifiers::STATIC) {
                refuse!(name.loc, "a specialisation constant cannot be `static`");
            }
            return self.specialisation_constant(ty, attributes, declarator);
        }
        let storage = match () {
            _ if modifiers.has(Modifiers::GROUPSHARED) && is_local => {
                refuse!(name.loc, "a local cannot be `groupshared`")
            }
            _ if modifiers.has(Modifiers::GROUPSHARED) => StorageClass::Workgroup,
            _ if modifiers.has(Modifiers::STATIC) => StorageClass::Private,
            _ if is_local => StorageClass::Function,
            _ => return self.declare_uniform(Declared { ty, modifiers }, attributes, declarator),
        };
        if let Some(builtin) =
            self.stated_builtin(Declared { ty, modifiers }, attributes, declarator)?
        {
            return Ok(builtin);
        }
        let is_misplaced =
            |it: &&Attribute| it.name.starts_with("vk::") && !it.name.starts_with("vk::ext_");
        if let Some(misplaced) = attributes.iter().find(is_misplaced) {
            refuse!(
                misplaced.loc,
                "`{}` cannot be used on a local, a static or a `groupshared` variable",
                misplaced.name
            );
        }
        if modifiers.has(Modifiers::CONST)
            && declarator.initializer.is_none()
            && self.names.is_in_struct()
        {
            return Ok(Binding::Undefined);
        }
        ty = self.decayed(ty);
        // A shader cannot initialise shared memory, and DXC passes over the attempt.
        let initializer = declarator
            .initializer
            .as_deref()
            .filter(|it| storage != StorageClass::Workgroup && !self.is_new_query(ty, it));
        if let Some(table) = initializer.filter(|it| matches!(it.kind, ExprKind::Table(_)))
            && modifiers.has(Modifiers::CONST)
        {
            self.tables.push((ty, table));
            return Ok(Binding::Table(self.tables.len() - 1));
        }
        self.body.initialising =
            (is_local && self.require_complete(ty).is_ok()).then_some((name, ty));
        let value = initializer.map(|it| self.initializer(ty, it)).transpose();
        self.body.initialising = None;
        let value = value?;
        ty = value.map_or(ty, |it| it.ty);
        self.cx.span = name.loc.into();
        self.require_complete(ty)?;
        let is_const = modifiers.has(Modifiers::CONST);
        let has_objects = self.types.has_objects(ty);
        let constant = value
            .and_then(|it| self.cx.constant_value(it.expr))
            .filter(|_| !has_objects);
        if let (true, Some(constant)) = (is_const, constant) {
            return Ok(Binding::Constant(constant, ty));
        }
        if storage == StorageClass::Workgroup && has_objects {
            refuse!(name.loc, "a resource cannot be `groupshared`");
        }
        let shared = (is_local && storage == StorageClass::Private)
            .then(|| self.static_local(declarator, ty))
            .transpose()?;
        let id = shared.map_or_else(|| self.new_variable(name, ty, storage), |it| it.variable);
        if modifiers.has(Modifiers::PRECISE) || self.types.has_precise(ty) {
            self.cx.tree[id].qualifiers.traits |= Traits::PRECISE;
        }
        self.add_stated_decorations(id, attributes)?;
        let is_query = self.types.kind(ty) == Some(ObjectKind::RayQuery);
        if is_query && value.is_some() {
            refuse!(name.loc, "copying a `RayQuery` is not supported");
        }
        let value = value.map(|it| it.expr);
        let access = match storage {
            StorageClass::Workgroup => Access::Shared,
            StorageClass::Function => {
                code.push(Stmt::Declare(id));
                code.extend(value.map(|value| self.initialise(id, value)));
                Access::Local
            }
            _ => {
                // A static starts as zero.
                let zero = (!has_objects).then(|| self.cx.module.zero(self.cx.tree[id].ty));
                self.cx.tree[id].initializer = constant.or(zero.filter(|_| value.is_none()));
                if let (Some(value), None) = (value, constant) {
                    let store = self.initialise(id, value);
                    if let Some(shared) = shared {
                        code.push(self.only_once(shared.is_new, store));
                    } else {
                        self.cx.tree.prologue.push(store);
                    }
                }
                Access::Static
            }
        };
        Ok(Binding::Variable(
            id,
            ty,
            if is_const { Access::Const } else { access },
        ))
    }

    /// Gives the declaration `id` its value, if it is a table that has none yet.
    pub(super) fn evaluate_table(&mut self, id: DeclId) -> Checked<()> {
        let Binding::Table(index) = *self.names.binding(id) else {
            return Ok(());
        };
        let (ty, table) = self.tables[index];
        self.names.rebind(id, Binding::Failed);
        let value = self.viewing(Viewpoint::of(SpaceId::GLOBAL), |this| {
            this.initializer(ty, table)
        })?;
        let constant = self.cx.constant_value(value.expr);
        let constant =
            constant.ok_or_else(|| self.cx.not_constant(value.expr, "a list of numbers"))?;
        self.names.rebind(id, Binding::Constant(constant, value.ty));
        Ok(())
    }

    /// Whether `initializer` is `RayQuery<FLAGS>()`, which is what a query starts as anyway.
    fn is_new_query(&self, ty: Ty, initializer: &Expr) -> bool {
        self.types.kind(ty) == Some(ObjectKind::RayQuery)
            && matches!(&initializer.kind, ExprKind::Call(callee, arguments)
                if arguments.is_empty()
                    && matches!(&callee.kind, ExprKind::Path(path) if self.cx.text(path.last.name.symbol) == "RayQuery"))
    }

    fn initialise(&mut self, variable: VarId, value: ExprId) -> Stmt {
        let place = self.cx.use_variable(variable);
        Stmt::Expr(self.cx.store(place, value))
    }

    fn static_local(&mut self, declarator: &'a Declarator, ty: Ty) -> Checked<StaticLocal> {
        let name = declarator.name;
        let key = (self.body.function, std::ptr::from_ref(declarator));
        if let Some(&known) = self.statics.get(&key) {
            if self.ir(ty) != self.cx.tree[known.variable].ty {
                refuse!(
                    name.loc,
                    "a static of a local struct's type is not supported here: declare the struct outside the function"
                );
            }
            return Ok(known);
        }
        let variable = self.new_variable(name, ty, StorageClass::Private);
        let is_new = self.new_variable(name, Ty::BOOL, StorageClass::Private);
        self.cx.tree[is_new].name = None;
        self.cx.tree[is_new].initializer = Some(self.cx.module.constant_bool(true));
        let local = StaticLocal { variable, is_new };
        self.statics.insert(key, local);
        Ok(local)
    }

    /// Runs `statement` if `flag` is set, and clears that.
    fn only_once(&mut self, flag: VarId, statement: Stmt) -> Stmt {
        let no = self.cx.scalar(shaderkiln_ir::Type::BOOL, 0);
        Stmt::If {
            condition: self.cx.use_variable(flag),
            then: vec![statement, self.initialise(flag, no)],
            otherwise: Vec::new(),
            hint: Flags::NONE,
        }
    }
}
