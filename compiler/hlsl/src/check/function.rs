//! Functions: their declarations and their signatures.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{DeclId, Passing};

use super::deduction::Deduction;
use super::names::Viewpoint;
use super::templates::Argument;
use super::{Binding, Checker, Val};
use crate::syntax::{FunctionDecl, Modifiers, TemplateParameter, UnreadFunction};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parameter {
    pub ty: Ty,
    pub passing: Passing,
}

pub(crate) struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Ty,
}

/// A function, a function template, or a template with its arguments.
#[derive(Clone)]
pub(crate) struct Function<'a> {
    /// Its definition, or else its prototype.
    pub syntax: &'a FunctionDecl,
    /// Its first declaration, which has any default arguments.
    pub first: &'a FunctionDecl,
    pub declaration: DeclId,
    pub view: Viewpoint,
    /// The struct whose `this` it has.
    pub owner: Option<u32>,
    pub template: Option<&'a [TemplateParameter]>,
    pub is_from_template: bool,
    specialisations: Vec<&'a FunctionDecl>,
    signature: Option<Rc<Signature>>,
}

impl<'a> Function<'a> {
    /// One that is no template, and comes from none. `member_of` is the struct that declares it.
    fn new(
        syntax: &'a FunctionDecl,
        declaration: DeclId,
        view: Viewpoint,
        member_of: Option<u32>,
    ) -> Self {
        Function {
            syntax,
            first: syntax,
            declaration,
            view,
            owner: member_of.filter(|_| !syntax.result.modifiers.has(Modifiers::STATIC)),
            template: None,
            is_from_template: false,
            specialisations: Vec::new(),
            signature: None,
        }
    }
}

/// What a function that has not been read will need of the place where it is declared.
#[derive(Clone, Copy)]
struct Unread<'a> {
    function: &'a UnreadFunction,
    declaration: DeclId,
    view: Viewpoint,
    owner: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Functions<'a> {
    pub list: Vec<Function<'a>>,
    unread: Vec<Unread<'a>>,
    of_templates: FxHashMap<(usize, Vec<Option<Argument>>), usize>,
    /// The places that have had a warning.
    pub warned: FxHashSet<u32>,
}

impl<'a> Checker<'a> {
    pub(super) fn declare_function(
        &mut self,
        syntax: &'a FunctionDecl,
        template: Option<&'a [TemplateParameter]>,
        owner: Option<u32>,
    ) -> Checked<()> {
        let name = syntax.path.last.name;
        self.cx.span = name.loc.into();
        if self.options.is_2018
            && self.cx.text(name.symbol).starts_with("operator")
            && !self.cx.text(name.symbol).ends_with(char::is_alphanumeric)
        {
            refuse!(name.loc, "overloading an operator needs HLSL 2021");
        }
        let qualifier = self.qualifier(&syntax.path)?;
        let space = qualifier.unwrap_or(self.names.view.space);
        let mut others = Vec::new();
        for id in self.names.own(space, name.symbol).to_vec() {
            self.read_function(id)?;
            if let Binding::Function(other) = *self.names.binding(id) {
                others.push(other);
            }
        }
        if let Some([]) = template {
            let templates: Vec<usize> = others
                .into_iter()
                .filter(|&it| self.functions.list[it].template.is_some())
                .collect();
            if templates.is_empty() {
                refuse!(name.loc, "there is no template to specialise here");
            }
            templates
                .into_iter()
                .for_each(|it| self.functions.list[it].specialisations.push(syntax));
            return Ok(());
        }
        // A template sees what is declared before its use, wherever that is. A prototype may name
        // a struct that is defined later.
        let horizon =
            if template.is_some() || syntax.body.is_none() || self.templates.is_instantiating() {
                u32::MAX
            } else {
                self.names.next() + 1
            };
        // A template's method that is defined outside it has its own names for the parameters.
        let home = if self.templates.is_instantiating() {
            self.names.view.space
        } else {
            space
        };
        let view = Viewpoint {
            horizon,
            ..Viewpoint::of(home)
        };
        let mut own_signature: Option<Signature> = None;
        for other in others {
            let earlier = &self.functions.list[other];
            let may_match = earlier.syntax.parameters.len() == syntax.parameters.len()
                && earlier.template.map(<[_]>::len) == template.map(<[_]>::len);
            let is_same = match template {
                _ if !may_match => false,
                Some(_) => earlier.syntax.body.is_none() && syntax.body.is_some(),
                None => {
                    let own = match &own_signature {
                        Some(own) => own,
                        None => own_signature.insert(self.read_signature(syntax, view)?),
                    };
                    self.signature(other)?.parameters == own.parameters
                }
            };
            if !is_same {
                continue;
            }
            let earlier = &mut self.functions.list[other];
            self.scopes.refer(name, Some(earlier.declaration));
            if syntax.body.is_some() && earlier.syntax.body.is_some() {
                return Err(fault!(
                    name.loc,
                    "`{}` is defined twice",
                    self.cx.symbols.text(name.symbol)
                )
                .label(earlier.syntax.path.last.name.loc, "first here"));
            }
            if syntax.body.is_some() {
                earlier.syntax = syntax;
                earlier.view = view;
                earlier.template = template;
            }
            return Ok(());
        }
        if qualifier.is_some() {
            refuse!(
                name.loc,
                "this matches no earlier declaration of `{}`",
                self.cx.text(name.symbol)
            );
        }
        let declaration = self.bind(name, Binding::Function(self.functions.list.len()))?;
        self.functions.list.push(Function {
            template,
            is_from_template: self.templates.is_instantiating(),
            ..Function::new(syntax, declaration, view, owner)
        });
        Ok(())
    }

    /// Only the first function of a name can wait: the next must be compared with it.
    pub(super) fn declare_unread(
        &mut self,
        function: &'a UnreadFunction,
        owner: Option<u32>,
    ) -> Checked<()> {
        let view = self.names.view;
        let is_first = self.names.own(view.space, function.name.symbol).is_empty();
        if view.sees_locals {
            refuse!(
                function.name.loc,
                "a function cannot be defined inside another"
            );
        }
        if !is_first || self.templates.is_instantiating() {
            let syntax =
                self.tokens
                    .function(function, &mut self.cx.symbols, &mut self.cx.messages)?;
            return self.declare_function(syntax, None, owner);
        }
        let declaration = self.bind(function.name, Binding::Unread(self.functions.unread.len()))?;
        let view = Viewpoint {
            horizon: self.names.next(),
            ..view
        };
        self.functions.unread.push(Unread {
            function,
            declaration,
            view,
            owner,
        });
        Ok(())
    }

    /// Makes a function of the declaration `id`, if that is one which has not been read.
    pub(super) fn read_function(&mut self, id: DeclId) -> Checked<()> {
        let Binding::Unread(index) = *self.names.binding(id) else {
            return Ok(());
        };
        let Unread {
            function,
            view,
            owner,
            ..
        } = self.functions.unread[index];
        self.names.rebind(id, Binding::Failed);
        let syntax = self
            .tokens
            .function(function, &mut self.cx.symbols, &mut self.cx.messages)?;
        self.names
            .rebind(id, Binding::Function(self.functions.list.len()));
        self.functions
            .list
            .push(Function::new(syntax, id, view, owner));
        Ok(())
    }

    /// Reads each function whose name is `wanted`, so that the list has them.
    pub fn read_functions(&mut self, wanted: &dyn Fn(&str) -> bool) -> Checked<()> {
        for index in 0..self.functions.unread.len() {
            let unread = self.functions.unread[index];
            if wanted(self.cx.text(unread.function.name.symbol)) {
                self.read_function(unread.declaration)?;
            }
        }
        Ok(())
    }

    /// A prototype inside a function, which brings what is declared later into view.
    pub(super) fn declare_local_prototype(&mut self, syntax: &'a FunctionDecl) -> Checked<()> {
        let name = syntax.path.last.name;
        if syntax.body.is_some() {
            refuse!(name.loc, "a function cannot be defined inside another");
        }
        let everything = Viewpoint::of(self.names.view.space);
        let found = self.viewing(everything, |this| this.lookup_name(name.symbol));
        let space = self.names.add_space(false);
        self.names.view.space = space;
        for &id in found.iter() {
            self.names.insert(space, name.symbol, id);
        }
        Ok(())
    }

    /// Whether `function` has a body, and is no method or template.
    pub fn is_free_function(&self, function: usize) -> bool {
        let function = &self.functions.list[function];
        function.owner.is_none()
            && function.template.is_none()
            && !function.is_from_template
            && function.syntax.body.is_some()
    }

    fn read_signature(&mut self, syntax: &'a FunctionDecl, view: Viewpoint) -> Checked<Signature> {
        self.viewing(view, |this| {
            let mut parameters = Vec::new();
            for parameter in &syntax.parameters {
                this.cx.span = parameter.ty.span;
                let declared =
                    this.type_with_dimensions(&parameter.ty, &parameter.declarator.dimensions)?;
                let passing = match (
                    declared.modifiers.has(Modifiers::IN),
                    declared.modifiers.has(Modifiers::OUT),
                ) {
                    (_, false) => Passing::In,
                    (false, true) => Passing::Out,
                    (true, true) => Passing::InOut,
                };
                parameters.push(Parameter {
                    ty: this.decayed(declared.ty),
                    passing,
                });
            }
            let result = this.resolve(&syntax.result)?.ty;
            Ok(Signature {
                parameters,
                result: this.decayed(result),
            })
        })
    }

    pub fn signature(&mut self, function: usize) -> Checked<Rc<Signature>> {
        let Function {
            syntax,
            view,
            ref signature,
            ..
        } = self.functions.list[function];
        if let Some(known) = signature {
            return Ok(known.clone());
        }
        let signature = Rc::new(self.read_signature(syntax, view)?);
        self.functions.list[function].signature = Some(signature.clone());
        Ok(signature)
    }

    /// The function that a template becomes for a call.
    pub(super) fn instantiate_function(
        &mut self,
        function: usize,
        given: &[Argument],
        arguments: &[Val],
    ) -> Checked<usize> {
        let template = self.functions.list[function].clone();
        let mut deduction = Deduction::new(template.template.unwrap_or_default(), given);
        // A literal suits any type, so it decides only what no other argument does.
        let mut pairs = Vec::from_iter(template.syntax.parameters.iter().zip(arguments));
        pairs.sort_by_key(|pair| pair.1.ty.is_literal());
        for (parameter, argument) in pairs {
            deduction.is_lenient = argument.ty.is_literal();
            self.deduce(
                &mut deduction,
                &parameter.ty,
                &parameter.declarator.dimensions,
                argument.ty,
            );
        }
        if let Some(name) = deduction.conflict {
            refuse!(
                self.cx.span,
                "the arguments disagree on what the template's `{}` is",
                self.cx.text(name)
            );
        }
        let key = (function, deduction.known.clone());
        if let Some(&known) = self.functions.of_templates.get(&key) {
            return Ok(known);
        }
        let (space, all) = self.bind_arguments(template.view.space, &deduction)?;
        let view = Viewpoint::of(space);
        let signature = self.read_signature(template.syntax, view)?;
        let mut syntax = template.syntax;
        for &special in &template.specialisations {
            let stated = self.viewing(template.view, |this| {
                this.template_arguments(&special.path.last)
            })?;
            let own = self.read_signature(special, template.view)?;
            if all.starts_with(&stated)
                && own.parameters == signature.parameters
                && own.result == signature.result
            {
                syntax = special;
            }
        }
        self.functions.list.push(Function {
            syntax,
            view,
            template: None,
            is_from_template: true,
            specialisations: Vec::new(),
            signature: Some(Rc::new(signature)),
            ..template
        });
        self.functions
            .of_templates
            .insert(key, self.functions.list.len() - 1);
        Ok(self.functions.list.len() - 1)
    }
}
