//! A checked shader's names in HLSL's own terms, for an editor. The tree has only the IR's types.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shaderkiln_front::analysis::{Description, Glossary, MemberList, Word, WordKind};
use shaderkiln_front::tree::{DeclId, VarId};
use shaderkiln_ir::spv::StorageClass;

use super::{Binding, Checker, Form, Selected};
use crate::builtins::vocabulary;
use crate::types::{Shape, Ty};

impl Checker<'_> {
    pub fn glossary(&mut self) -> Glossary {
        let mut glossary = Glossary::default();
        // Reading a signature for the first time may declare more.
        while glossary.descriptions.len() < self.names.next() as usize {
            let id = DeclId(glossary.descriptions.len() as u32);
            glossary.descriptions.push(self.describe(id));
        }
        let mut type_names = FxHashMap::default();
        for id in (0..self.names.next()).map(DeclId) {
            if let Binding::Type(declared) = self.names.binding(id) {
                type_names.entry(declared.ty).or_insert(id);
            }
        }
        for (ty, &space) in &self.names.members {
            for id in self.names.all_in(space) {
                // A plain enumeration's values are names of the space around it too.
                let is_plain =
                    matches!(*ty, Ty::Enum(it) if !self.types.enumerations[it as usize].is_scoped);
                let owner = type_names.get(ty).copied().filter(|_| !is_plain);
                glossary.descriptions[id.0 as usize].owner = owner;
            }
        }
        let mut lists = FxHashMap::default();
        for &(loc, selected) in &self.names.selections {
            if let Entry::Vacant(entry) = lists.entry(selected) {
                entry.insert(glossary.member_lists.len());
                glossary.member_lists.push(self.members_of(selected));
            }
            glossary.selections.insert(loc, lists[&selected]);
        }
        glossary
    }

    fn describe(&mut self, id: DeclId) -> Description {
        let name = self.cx.text(self.scopes[id].name.symbol).to_owned();
        let plain = |heading, kind| Description {
            heading,
            kind,
            owner: None,
            variable: None,
            member: None,
        };
        let typed = |this: &Self, ty| format!("{} {name}", this.types.name(ty));
        match *self.names.binding(id) {
            Binding::Failed | Binding::Undefined | Binding::Table(_) | Binding::Unread(_) => {
                plain(name.clone(), WordKind::Variable)
            }
            Binding::String(_) => plain(format!("string {name}"), WordKind::Constant),
            Binding::Spread { ty, .. } => plain(typed(self, ty), WordKind::Variable),
            Binding::Variable(variable, ty, _) => Description {
                variable: Some(variable),
                ..plain(
                    format!("{}{}", self.storage_word(variable), typed(self, ty)),
                    WordKind::Variable,
                )
            },
            Binding::Constant(_, ty) => {
                plain(format!("const {}", typed(self, ty)), WordKind::Constant)
            }
            Binding::Uniform(block, index, ty) => Description {
                variable: Some(block),
                member: Some((self.cx.tree[block].ty, index)),
                ..plain(typed(self, ty), WordKind::Variable)
            },
            Binding::Fixed(ref value) => Description {
                variable: match value.form {
                    Form::Buffer { source, .. } | Form::Combined(source) => {
                        Some(self.resources.list[source].variable)
                    }
                    _ => None,
                },
                ..plain(typed(self, value.ty), WordKind::Variable)
            },
            Binding::Field(record, index) => match self.types.fields(record).get(index) {
                Some(field) => Description {
                    member: Some((self.ir(Ty::Struct(record)), field.member)),
                    ..plain(typed(self, field.ty), WordKind::Field)
                },
                None => plain(name.clone(), WordKind::Field),
            },
            Binding::Type(declared) => {
                let heading = match declared.ty {
                    ty if self.types.name(ty) != name => format!("typedef {}", typed(self, ty)),
                    Ty::Enum(_) => format!("enum {name}"),
                    _ => format!("struct {name}"),
                };
                plain(heading, WordKind::Type)
            }
            Binding::Namespace(_) => plain(format!("namespace {name}"), WordKind::Namespace),
            Binding::Function(function) => {
                plain(self.function_heading(function, &name), WordKind::Function)
            }
            Binding::Template(_) => plain(format!("template {name}"), WordKind::Type),
        }
    }

    fn storage_word(&self, variable: VarId) -> &'static str {
        match self.cx.tree[variable].storage {
            StorageClass::Workgroup => "groupshared ",
            StorageClass::Private => "static ",
            StorageClass::PushConstant => "[[vk::push_constant]] ",
            _ => "",
        }
    }

    /// A template's parameters have no types until it is called, so it shows only their names.
    fn function_heading(&mut self, function: usize, name: &str) -> String {
        let syntax = self.functions.list[function].syntax;
        let is_template = self.functions.list[function].template.is_some();
        let signature = (!is_template).then(|| self.signature(function).ok());
        let signature = signature.flatten();
        let mut parameters = Vec::new();
        for (index, written) in syntax.parameters.iter().enumerate() {
            let known = signature.as_ref().and_then(|it| it.parameters.get(index));
            let ty = known.map(|it| it.passing.describe(&self.types.name(it.ty)));
            let name = self.cx.text(written.declarator.name.symbol);
            let text = format!("{} {name}", ty.unwrap_or_default());
            parameters.push(text.trim().to_owned());
        }
        let result = match signature {
            Some(signature) => self.types.name(signature.result) + " ",
            None if is_template => "template ".to_owned(),
            None => String::new(),
        };
        format!("{result}{name}({})", parameters.join(", "))
    }

    fn members_of(&self, selected: Selected) -> MemberList {
        let (space, words) = match selected {
            Selected::Space(space) => (Some(space), Vec::new()),
            Selected::Value(ty) => (
                self.names.members.get(&ty).copied(),
                self.built_in_members(ty),
            ),
        };
        let spaces = space.map(|it| self.names.with_fallbacks(it));
        let spaces = spaces.into_iter().flatten();
        MemberList {
            declarations: spaces.flat_map(|it| self.names.all_in(it)).collect(),
            words,
        }
    }

    fn built_in_members(&self, ty: Ty) -> Vec<Word> {
        let Ty::Numeric(numeric) = ty else {
            let methods = self.types.kind(ty).map(vocabulary::methods);
            let methods = methods.into_iter().flatten();
            return methods
                .map(|it| Word::new(it, WordKind::Function))
                .collect();
        };
        let part = |name: &str, size: usize| Word {
            detail: self.types.name(Ty::vector(numeric.base, size as u32)),
            ..Word::new(name, WordKind::Field)
        };
        let mut words = Vec::new();
        if let Shape::Matrix(rows, columns) = numeric.shape {
            for row in 0..rows {
                words.extend((0..columns).map(|column| part(&format!("_m{row}{column}"), 1)));
            }
        } else {
            let count = numeric.shape.count() as usize;
            for letters in ["xyzw", "rgba"] {
                words.extend((0..count).map(|at| part(&letters[at..=at], 1)));
                words.extend((2..=count).map(|size| part(&letters[..size], size)));
            }
        }
        words
    }
}
