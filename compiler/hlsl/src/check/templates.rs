//! Templates: declaring them, choosing a specialisation, and instantiating.

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::DeclId;

use super::deduction::Deduction;
use super::names::{SpaceId, Viewpoint};
use super::{Binding, Checker, Declared};
use crate::syntax::*;
use crate::types::{Base, Ty};

/// How deeply one instantiation may lead to another.
pub(super) const DEPTH: u32 = 256;
/// Instantiations in one shader.
const MOST_INSTANCES: u32 = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Argument {
    Type(Ty),
    Value(i64),
}

/// A struct, an alias or a variable, with parameters.
#[derive(Clone, Copy)]
struct Pattern<'a> {
    parameters: &'a [TemplateParameter],
    declaration: &'a Decl,
}

struct Template<'a> {
    space: SpaceId,
    /// The first declaration's, which have the defaults.
    parameters: &'a [TemplateParameter],
    primary: Pattern<'a>,
    /// Those that have parameters.
    specialisations: Vec<(&'a Segment, Pattern<'a>)>,
    /// Those that have none, by their arguments.
    explicit: FxHashMap<Vec<Argument>, Pattern<'a>>,
    instances: FxHashMap<Vec<Argument>, Declared>,
    /// The instances of a variable's template.
    variables: FxHashMap<Vec<Argument>, DeclId>,
    /// The members that are defined outside it, each after the name that it gives the template.
    outside: Vec<(&'a Segment, Pattern<'a>)>,
    /// The structs that `primary` has given.
    made: Vec<Ty>,
}

#[derive(Default)]
pub(super) struct Templates<'a> {
    list: Vec<Template<'a>>,
    /// The template and the arguments of each struct that is an instance.
    pub origins: FxHashMap<Ty, (usize, Vec<Argument>)>,
    depth: u32,
    count: u32,
}

fn struct_of(declaration: &Decl) -> Option<&StructDecl> {
    match declaration {
        Decl::Variables(Variables {
            ty:
                TypeExpr {
                    name: TypeName::Struct(definition),
                    ..
                },
            ..
        }) => Some(definition),
        _ => None,
    }
}

fn variable_of(declaration: &Decl) -> Option<(&TypeExpr, &Declarator)> {
    match declaration {
        Decl::Variables(variables) if struct_of(declaration).is_none() => {
            Some((&variables.ty, variables.declarators.first()?))
        }
        Decl::Definition(definition) => Some((&definition.ty, &definition.declarator)),
        _ => None,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_template(
        &mut self,
        parameters: &'a [TemplateParameter],
        declaration: &'a Decl,
        owner: Option<u32>,
    ) -> Checked<()> {
        let pattern = Pattern {
            parameters,
            declaration,
        };
        let path = match declaration {
            Decl::Function(function) => Some(&function.path),
            Decl::Definition(definition) => Some(&definition.path),
            _ => None,
        };
        if let Some(path) = path.filter(|it| it.qualifiers.iter().any(|it| it.arguments.is_some()))
        {
            return self.declare_outside(path, pattern);
        }
        let name = match (declaration, struct_of(declaration)) {
            (Decl::Definition(definition), _) => definition.path.last.name,
            (Decl::Variables(variables), None) if variables.declarators.len() == 1 => {
                variables.declarators[0].name
            }
            (Decl::Function(function), _) => function.path.last.name,
            (Decl::Typedef(alias), _) if !alias.declarators.is_empty() => alias.declarators[0].name,
            (_, Some(definition)) => definition.name.name,
            _ => refuse!(
                parameters
                    .first()
                    .map_or(self.cx.span.first, |it| it.name.loc),
                "a template of anything but a struct, a function, a variable or an alias is not supported"
            ),
        };
        if self.options.is_2018 {
            refuse!(name.loc, "templates need HLSL 2021");
        }
        if let Decl::Function(function) = declaration {
            return self.declare_function(function, Some(parameters), owner);
        }
        let space = self.names.view.space;
        let earlier = self
            .names
            .own(space, name.symbol)
            .first()
            .map(|&id| self.names.binding(id));
        let specialised = struct_of(declaration)
            .map(|it| &it.name)
            .or(path.map(|it| &it.last))
            .filter(|it| it.arguments.is_some());
        match (earlier, specialised) {
            (Some(&Binding::Template(id)), Some(segment)) if parameters.is_empty() => {
                let given = self.template_arguments(segment)?;
                let arguments = self.all_arguments(id, &given)?;
                self.templates.list[id].explicit.insert(arguments, pattern);
            }
            (Some(&Binding::Template(id)), Some(segment)) => self.templates.list[id]
                .specialisations
                .push((segment, pattern)),
            (Some(&Binding::Template(id)), None) => self.templates.list[id].primary = pattern,
            (_, Some(_)) => refuse!(name.loc, "there is no template to specialise here"),
            (_, None) => {
                self.templates.list.push(Template {
                    space,
                    parameters,
                    primary: pattern,
                    specialisations: Vec::new(),
                    explicit: FxHashMap::default(),
                    instances: FxHashMap::default(),
                    variables: FxHashMap::default(),
                    outside: Vec::new(),
                    made: Vec::new(),
                });
                self.bind(name, Binding::Template(self.templates.list.len() - 1))?;
            }
        }
        Ok(())
    }

    /// `template <typename T> T S<T>::get() { ... }`, which each instance of `S` then has.
    fn declare_outside(&mut self, path: &'a Path, member: Pattern<'a>) -> Checked<()> {
        let found = self.lookup_name(path.qualifiers[0].name.symbol);
        let template = found.first().map(|&id| self.names.binding(id));
        let ([owner], Some(&Binding::Template(id)), [_, ..]) =
            (&path.qualifiers[..], template, member.parameters)
        else {
            refuse!(
                path.last.name.loc,
                "defining this member outside its template is not supported"
            );
        };
        self.templates.list[id].outside.push((owner, member));
        self.templates.depth += 1;
        let made = self.templates.list[id].made.clone();
        let defined = made
            .into_iter()
            .try_for_each(|ty| self.define_outside(ty, owner, member));
        self.templates.depth -= 1;
        defined
    }

    fn define_outside(
        &mut self,
        instance: Ty,
        owner: &'a Segment,
        member: Pattern<'a>,
    ) -> Checked<()> {
        let arguments = self.templates.origins[&instance].1.clone();
        match self.fit(
            self.names.members[&instance],
            owner,
            member,
            &arguments,
            None,
        ) {
            Some(space) => self.viewing(Viewpoint::of(space), |this| {
                this.declare(member.declaration, None)
            }),
            None => Ok(()),
        }
    }

    pub(super) fn template_arguments(&mut self, segment: &'a Segment) -> Checked<Vec<Argument>> {
        let span = self.cx.span;
        let arguments = segment
            .arguments
            .iter()
            .flatten()
            .map(|it| self.template_argument(it))
            .collect();
        self.cx.span = span;
        arguments
    }

    fn template_argument(&mut self, argument: &'a TemplateArgument) -> Checked<Argument> {
        // The parser only guesses whether a name is a type.
        let path = match argument {
            TemplateArgument::Value(Expr {
                kind: ExprKind::Path(path),
                ..
            })
            | TemplateArgument::Type(
                TypeExpr {
                    name: TypeName::Path(path),
                    ..
                },
                _,
            ) => Some(path),
            _ => None,
        };
        if let Some(path) = path {
            let found = self.lookup(path)?;
            let found = found
                .last()
                .map(|&id| self.instantiate_variable(id, &path.last));
            if let Some(&Binding::Constant(value, _)) =
                found.transpose()?.map(|id| self.names.binding(id))
            {
                let constant = self.cx.constant(value);
                let wide = self.cx.convert(constant, shaderkiln_ir::Scalar::I64);
                return self
                    .cx
                    .constant_integer(wide)
                    .map(Argument::Value)
                    .ok_or_else(|| self.cx.not_constant(constant, "a template's argument"));
            }
        }
        Ok(match argument {
            TemplateArgument::Type(ty, dimensions) => {
                Argument::Type(self.type_with_dimensions(ty, dimensions)?.ty)
            }
            TemplateArgument::Value(expr) => {
                Argument::Value(self.integer(expr, "a template's argument")?)
            }
        })
    }

    /// A space within `parent` in which the parameters stand for their arguments, and all of those.
    pub(super) fn bind_arguments(
        &mut self,
        parent: SpaceId,
        deduction: &Deduction<'a>,
    ) -> Checked<(SpaceId, Vec<Argument>)> {
        let loc = self.cx.span.first;
        self.templates.count += 1;
        if self.templates.count > MOST_INSTANCES {
            return Err(fault!(
                loc,
                "this shader instantiates more templates than the limit of {MOST_INSTANCES}"
            )
            .fatal());
        }
        self.viewing(Viewpoint::of(parent), |this| {
            let space = this.names.add_space(false);
            this.names.view.space = space;
            let mut arguments = Vec::new();
            for (parameter, known) in deduction.parameters.iter().zip(&deduction.known) {
                let argument = match (known, &parameter.default) {
                    (Some(known), _) => *known,
                    (None, Some(default)) => this.template_argument(default)?,
                    (None, None) => refuse!(
                        loc,
                        "there is no argument for the template's `{}`",
                        this.cx.text(parameter.name.symbol)
                    ),
                };
                let binding = match (argument, &parameter.value_type) {
                    (Argument::Type(ty), None) => Binding::Type(ty.into()),
                    (Argument::Value(value), Some(written)) => {
                        let ty = this.resolve(written)?.ty;
                        let wide = this.cx.scalar(
                            shaderkiln_ir::Type::scalar(Base::Int64.scalar()),
                            value as u64,
                        );
                        let narrow = this
                            .cast(&super::Typed::new(Ty::scalar(Base::Int64), wide).into(), ty)?;
                        this.cx
                            .constant_value(narrow)
                            .map_or(Binding::Failed, |value| Binding::Constant(value, ty))
                    }
                    _ => refuse!(
                        loc,
                        "the argument for the template's `{}` is of the wrong kind",
                        this.cx.text(parameter.name.symbol)
                    ),
                };
                this.bind(parameter.name, binding)?;
                arguments.push(argument);
            }
            Ok((space, arguments))
        })
    }

    /// Runs `work`, which instantiates the template `id` for a use of its `name`.
    fn instantiating<R>(
        &mut self,
        id: usize,
        given: &[Argument],
        name: Name,
        work: impl FnOnce(&mut Self) -> Checked<R>,
    ) -> Checked<R> {
        if self.templates.depth >= DEPTH {
            return Err(
                fault!(name.loc, "templates nest deeper than the limit of {DEPTH}").fatal(),
            );
        }
        if given.len() > self.templates.list[id].parameters.len() {
            refuse!(
                name.loc,
                "`{}` is given too many arguments",
                self.cx.text(name.symbol)
            );
        }
        self.templates.depth += 1;
        self.cx.span = name.loc.into();
        // What the instance declares is no part of the function that first names it.
        let position = std::mem::take(&mut self.cx.position);
        let result = work(self);
        self.cx.position = position;
        self.templates.depth -= 1;
        result
    }

    pub(super) fn instantiate_type(
        &mut self,
        id: usize,
        given: Vec<Argument>,
        name: Name,
    ) -> Checked<Declared> {
        if let Some(&known) = self.templates.list[id].instances.get(&given) {
            return Ok(known);
        }
        let declared =
            self.instantiating(id, &given, name, |this| this.new_instance(id, &given, name));
        self.templates.list[id]
            .instances
            .insert(given, *declared.as_ref().unwrap_or(&Ty::Void.into()));
        declared
    }

    /// The declaration that `segment` means, if `found` is a variable's template; or else `found`.
    pub(super) fn instantiate_variable(
        &mut self,
        found: DeclId,
        segment: &'a Segment,
    ) -> Checked<DeclId> {
        let Binding::Template(id) = *self.names.binding(found) else {
            return Ok(found);
        };
        if variable_of(self.templates.list[id].primary.declaration).is_none() {
            return Ok(found);
        }
        let given = self.template_arguments(segment)?;
        let name = segment.name;
        self.instantiating(id, &given, name, |this| {
            let arguments = this.all_arguments(id, &given)?;
            if let Some(&known) = this.templates.list[id].variables.get(&arguments) {
                return Ok(known);
            }
            let (pattern, space) = this.choose_pattern(id, &arguments, name)?;
            let Some((ty, declarator)) = variable_of(pattern.declaration) else {
                refuse!(name.loc, "this specialisation is not a variable");
            };
            let binding = this.viewing(Viewpoint::of(space), |this| {
                let mut declared = this.resolve(ty)?;
                declared.modifiers |= Modifiers::STATIC;
                this.variable(declared, &[], declarator, &mut Vec::new())
            })?;
            let instance = this.add_declaration(declarator.name, binding);
            this.templates.list[id]
                .variables
                .insert(arguments, instance);
            Ok(instance)
        })
    }

    /// `given`, and then the defaults of the template `id`.
    fn all_arguments(&mut self, id: usize, given: &[Argument]) -> Checked<Vec<Argument>> {
        let Template {
            space, parameters, ..
        } = self.templates.list[id];
        if given.len() == parameters.len() {
            return Ok(given.to_vec());
        }
        Ok(self
            .bind_arguments(space, &Deduction::new(parameters, given))?
            .1)
    }

    /// A space within `parent` for the parameters of `pattern`, if with those `segment` has these
    /// `arguments`. The defaults of the template `defaults` may complete it.
    fn fit(
        &mut self,
        parent: SpaceId,
        segment: &'a Segment,
        pattern: Pattern<'a>,
        arguments: &[Argument],
        defaults: Option<usize>,
    ) -> Option<SpaceId> {
        let mut deduction = Deduction::new(pattern.parameters, &[]);
        self.deduce_arguments(&mut deduction, segment, arguments);
        let (space, _) = self.bind_arguments(parent, &deduction).ok()?;
        let mut stated = self
            .viewing(Viewpoint::of(space), |this| {
                this.template_arguments(segment)
            })
            .ok()?;
        if let Some(id) = defaults {
            stated = self.all_arguments(id, &stated).ok()?;
        }
        (stated == arguments).then_some(space)
    }

    /// The primary template or the specialisation that suits `arguments`, and its parameters'
    /// space.
    fn choose_pattern(
        &mut self,
        id: usize,
        arguments: &[Argument],
        name: Name,
    ) -> Checked<(Pattern<'a>, SpaceId)> {
        let Template {
            space: parent,
            primary,
            ..
        } = self.templates.list[id];
        if let Some(&pattern) = self.templates.list[id].explicit.get(arguments) {
            let (space, _) = self.bind_arguments(parent, &Deduction::new(&[], &[]))?;
            return Ok((pattern, space));
        }
        let mut chosen: Option<(Pattern, SpaceId)> = None;
        for (segment, pattern) in self.templates.list[id].specialisations.clone() {
            let fewest = chosen.map_or(usize::MAX, |it| it.0.parameters.len());
            let space = self.fit(parent, segment, pattern, arguments, Some(id));
            let Some(space) = space.filter(|_| pattern.parameters.len() <= fewest) else {
                continue;
            };
            if pattern.parameters.len() == fewest {
                refuse!(
                    name.loc,
                    "choosing between two partial specialisations of `{}` is not supported",
                    self.cx.text(name.symbol)
                );
            }
            chosen = Some((pattern, space));
        }
        if let Some(chosen) = chosen {
            return Ok(chosen);
        }
        let (space, _) =
            self.bind_arguments(parent, &Deduction::new(primary.parameters, arguments))?;
        Ok((primary, space))
    }

    fn new_instance(&mut self, id: usize, given: &[Argument], name: Name) -> Checked<Declared> {
        let arguments = self.all_arguments(id, given)?;
        if let Some(&known) = self.templates.list[id].instances.get(&arguments) {
            return Ok(known);
        }
        let chosen = self.choose_pattern(id, &arguments, name)?;
        let is_primary = std::ptr::eq(
            chosen.0.declaration,
            self.templates.list[id].primary.declaration,
        );
        self.viewing(Viewpoint::of(chosen.1), |this| {
            match (chosen.0.declaration, struct_of(chosen.0.declaration)) {
                (_, Some(definition)) => {
                    let record = this.add_record(definition.name.name)?;
                    let ty = Ty::Struct(record);
                    this.templates.origins.insert(ty, (id, arguments.clone()));
                    this.templates.list[id]
                        .instances
                        .insert(arguments, ty.into());
                    this.define_struct(record, definition)?;
                    if is_primary {
                        this.templates.list[id].made.push(ty);
                        for (owner, member) in this.templates.list[id].outside.clone() {
                            this.define_outside(ty, owner, member)?;
                        }
                    }
                    Ok(ty.into())
                }
                (Decl::Typedef(alias), _) => {
                    this.type_with_dimensions(&alias.ty, &alias.declarators[0].dimensions)
                }
                _ => refuse!(name.loc, "this is not a type"),
            }
        })
    }
}

impl Templates<'_> {
    pub fn is_instantiating(&self) -> bool {
        self.depth > 0
    }
}
