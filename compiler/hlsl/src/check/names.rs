//! Finding what a name means.
//!
//! Locals are in the shared [`Scopes`](shaderkiln_front::scope::Scopes). All else is in a *space*:
//! a namespace, the members of a struct or an enumeration, or the arguments of a template.

use std::ops::Deref;

use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::scope::{Entity, Name};
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::{DeclId, Precision, VarId};
use shaderkiln_ir::Value;
use shaderkiln_ir::source::Loc;

use super::{Access, Checker, Val};
use crate::syntax::{Modifiers, Path};
use crate::types::Ty;

/// A type, with the modifiers that a `typedef` passes on.
#[derive(Clone, Copy)]
pub(crate) struct Declared {
    pub ty: Ty,
    pub modifiers: Modifiers,
}

impl From<Ty> for Declared {
    fn from(ty: Ty) -> Declared {
        Declared {
            ty,
            modifiers: Modifiers::NONE,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Binding {
    /// Its declaration had an error, so its uses are no further ones.
    Failed,
    /// A constant member whose value has not been given yet.
    Undefined,
    String(Symbol),
    /// A constant that nothing has used yet, by its index among the tables.
    Table(usize),
    Variable(VarId, Ty, Access),
    Constant(Value, Ty),
    /// A member of a `cbuffer`, a `tbuffer` or `$Globals`.
    Uniform(VarId, u32, Ty),
    /// A constant buffer or a member of one that is `stored` as another type, and is read as `ty`.
    Spread {
        variable: VarId,
        member: Option<u32>,
        stored: Ty,
        ty: Ty,
    },
    /// A buffer, or an output of a mesh shader.
    Fixed(Val),
    /// A field of a struct, by their indices.
    Field(u32, usize),
    Type(Declared),
    Namespace(SpaceId),
    Function(usize),
    /// A function that nothing has looked up yet, by its index among those.
    Unread(usize),
    Template(usize),
}

/// What stands before a `.` or a `::`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Selected {
    Value(Ty),
    Space(SpaceId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SpaceId(u32);

impl SpaceId {
    pub const GLOBAL: SpaceId = SpaceId(0);
}

/// Declarations of one name. There is nearly always one, which needs no allocation.
#[derive(Default)]
pub(crate) enum Namesakes {
    #[default]
    None,
    One(DeclId),
    Several(Vec<DeclId>),
}

impl Deref for Namesakes {
    type Target = [DeclId];

    fn deref(&self) -> &[DeclId] {
        match self {
            Namesakes::None => &[],
            Namesakes::One(id) => std::slice::from_ref(id),
            Namesakes::Several(ids) => ids,
        }
    }
}

impl Namesakes {
    fn push(&mut self, id: DeclId) {
        match self {
            Namesakes::None => *self = Namesakes::One(id),
            Namesakes::One(first) => *self = Namesakes::Several(vec![*first, id]),
            Namesakes::Several(ids) => ids.push(id),
        }
    }
}

#[derive(Default)]
struct Space {
    parent: Option<SpaceId>,
    names: FxHashMap<Symbol, Namesakes>,
    /// Searched when it lacks a name: a base struct, or those of `using namespace`.
    fallbacks: Vec<SpaceId>,
    is_namespace: bool,
    /// The struct or the enumeration whose members it holds.
    owner: Option<Ty>,
}

/// From where names are looked up.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint {
    pub space: SpaceId,
    /// A namespace's declarations from this one on come later in the source.
    pub horizon: u32,
    pub sees_locals: bool,
}

impl Viewpoint {
    pub fn is_global(self) -> bool {
        self.space == SpaceId::GLOBAL
    }

    pub fn of(space: SpaceId) -> Viewpoint {
        Viewpoint {
            space,
            horizon: u32::MAX,
            sees_locals: false,
        }
    }
}

pub(crate) struct Names {
    pub view: Viewpoint,
    spaces: Vec<Space>,
    /// By [`DeclId`].
    bindings: Vec<Binding>,
    /// The members of each struct and enumeration.
    pub members: FxHashMap<Ty, SpaceId>,
    /// For an editor, the place of each name after a `.` or a `::`.
    pub selections: Vec<(Loc, Selected)>,
}

impl Names {
    pub fn new() -> Names {
        Names {
            view: Viewpoint::of(SpaceId::GLOBAL),
            spaces: vec![Space {
                is_namespace: true,
                ..Space::default()
            }],
            bindings: Vec::new(),
            members: FxHashMap::default(),
            selections: Vec::new(),
        }
    }

    pub fn add_space(&mut self, is_namespace: bool) -> SpaceId {
        self.spaces.push(Space {
            parent: Some(self.view.space),
            is_namespace,
            ..Space::default()
        });
        SpaceId(self.spaces.len() as u32 - 1)
    }

    pub fn add_members(&mut self, owner: Ty, space: SpaceId) {
        self.members.insert(owner, space);
        self.spaces[space.0 as usize].owner = Some(owner);
    }

    pub fn owner(&self, space: SpaceId) -> Option<Ty> {
        self.spaces[space.0 as usize].owner
    }

    pub fn add_fallback(&mut self, space: SpaceId, fallback: SpaceId) {
        let fallbacks = &mut self.spaces[space.0 as usize].fallbacks;
        if !fallbacks.contains(&fallback) {
            fallbacks.push(fallback);
        }
    }

    pub fn insert(&mut self, space: SpaceId, symbol: Symbol, id: DeclId) {
        let names = &mut self.spaces[space.0 as usize].names;
        names.entry(symbol).or_default().push(id);
    }

    pub fn binding(&self, id: DeclId) -> &Binding {
        &self.bindings[id.0 as usize]
    }

    /// Whether what is declared now is a static member.
    pub fn is_in_struct(&self) -> bool {
        !self.view.sees_locals && !self.spaces[self.view.space.0 as usize].is_namespace
    }

    pub fn rebind(&mut self, id: DeclId, binding: Binding) {
        self.bindings[id.0 as usize] = binding;
    }

    /// The id that the next declaration will have.
    pub fn next(&self) -> u32 {
        self.bindings.len() as u32
    }

    /// The declarations of `symbol` in `space` itself.
    pub fn own(&self, space: SpaceId, symbol: Symbol) -> &[DeclId] {
        self.spaces[space.0 as usize]
            .names
            .get(&symbol)
            .map_or(&[], Namesakes::deref)
    }

    /// Every declaration in `space` itself, in order.
    pub fn all_in(&self, space: SpaceId) -> Vec<DeclId> {
        let names = self.spaces[space.0 as usize].names.values();
        let mut all: Vec<DeclId> = names.flat_map(Namesakes::deref).copied().collect();
        all.sort_by_key(|id| id.0);
        all
    }

    /// `space`, and those that are searched after it.
    pub fn with_fallbacks(&self, space: SpaceId) -> Vec<SpaceId> {
        let mut spaces = vec![space];
        let mut next = 0;
        while let Some(&id) = spaces.get(next) {
            for fallback in &self.spaces[id.0 as usize].fallbacks {
                if !spaces.contains(fallback) {
                    spaces.push(*fallback);
                }
            }
            next += 1;
        }
        spaces
    }

    /// Those in `space` or its fallbacks. Namespaces pool their functions, and a struct hides its
    /// base's.
    pub fn within(&self, space: SpaceId, symbol: Symbol) -> Namesakes {
        let mut found = Namesakes::None;
        // Nearly every space has no fallbacks, and then this allocates nothing.
        let mut fallbacks = Vec::new();
        let mut listed = FxHashSet::default();
        let mut next = Some(space);
        let mut searched = 0;
        while let Some(id) = next {
            let space = &self.spaces[id.0 as usize];
            for &declaration in self.own(id, symbol) {
                if !space.is_namespace || declaration.0 < self.view.horizon {
                    found.push(declaration);
                }
            }
            if !found.is_empty() && !space.is_namespace {
                break;
            }
            // Only one with fallbacks of its own could lead round in a circle.
            if !space.fallbacks.is_empty() && listed.insert(id) {
                fallbacks.extend_from_slice(&space.fallbacks);
            }
            next = fallbacks.get(searched).copied();
            searched += 1;
        }
        // `using` may have brought one declaration into several spaces.
        if let Namesakes::Several(ids) = &mut found {
            let mut seen = FxHashSet::default();
            ids.retain(|&id| seen.insert(id));
        }
        found
    }
}

impl<'a> Checker<'a> {
    /// Runs `work` as if at another place in the source.
    pub fn viewing<R>(&mut self, view: Viewpoint, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.names.view, view);
        let span = self.cx.span;
        let result = work(self);
        self.names.view = outer;
        self.cx.span = span;
        result
    }

    /// Records a declaration that no lookup finds yet.
    pub fn add_declaration(&mut self, name: Name, binding: Binding) -> DeclId {
        let entity = match binding {
            Binding::Variable(id, ..) => Entity::Variable(id),
            Binding::Constant(value, _) => Entity::Constant(value, Precision::None),
            Binding::Uniform(block, index, _) => Entity::Member(block, index),
            Binding::Type(declared) => Entity::Type(self.ir(declared.ty)),
            Binding::Function(index) => Entity::Functions(index as u32),
            Binding::Field(record, _) => Entity::Field(self.ir(Ty::Struct(record))),
            _ => Entity::Block,
        };
        self.names.bindings.push(binding);
        self.scopes.add(name, entity)
    }

    /// Declares `name` in the innermost scope or space.
    pub fn bind(&mut self, name: Name, binding: Binding) -> Checked<DeclId> {
        let view = self.names.view;
        let is_local = view.sees_locals;
        let earlier = if is_local {
            // Before 2021 a loop's variable outlives it, and the next loop may declare it again.
            self.scopes
                .find_here(name.symbol)
                .and(self.scopes.lookup(name.symbol))
                .filter(|_| !self.options.is_2018)
        } else {
            self.names.own(view.space, name.symbol).last().copied()
        };
        if let Some(earlier) = earlier.filter(|_| !self.cx.text(name.symbol).is_empty()) {
            let may_share = match (self.names.binding(earlier), &binding) {
                (Binding::Type(old), Binding::Type(new)) => old.ty == new.ty,
                (Binding::Function(_), Binding::Function(_))
                | (Binding::Type(_) | Binding::Failed, _)
                | (_, Binding::Failed) => true,
                _ => false,
            };
            if !may_share {
                let fault = fault!(
                    name.loc,
                    "`{}` is declared twice",
                    self.cx.text(name.symbol)
                );
                return Err(fault.label(self.scopes[earlier].name.loc, "first here"));
            }
        }
        let id = self.add_declaration(name, binding);
        if is_local {
            self.scopes.reveal(id, self.scopes[id].entity);
        } else {
            self.names.insert(view.space, name.symbol, id);
        }
        Ok(id)
    }

    /// The nearest declarations of `symbol`, oldest first.
    pub fn lookup_name(&self, symbol: Symbol) -> Namesakes {
        if self.names.view.sees_locals
            && let Some(local) = self.scopes.lookup(symbol)
        {
            return Namesakes::One(local);
        }
        let mut next = Some(self.names.view.space);
        while let Some(space) = next {
            let found = self.names.within(space, symbol);
            if !found.is_empty() {
                return found;
            }
            next = self.names.spaces[space.0 as usize].parent;
        }
        Namesakes::None
    }

    /// The space that the qualifiers of `path` name, if it has any.
    pub fn qualifier(&mut self, path: &'a Path) -> Checked<Option<SpaceId>> {
        let mut space = path.is_rooted.then_some(SpaceId::GLOBAL);
        for segment in &path.qualifiers {
            let found = match space {
                Some(space) => self.names.within(space, segment.name.symbol),
                None => self.lookup_name(segment.name.symbol),
            };
            space = match found.first().map(|&id| self.names.binding(id)) {
                Some(&Binding::Namespace(inner)) => {
                    self.scopes.refer(segment.name, Some(found[0]));
                    Some(inner)
                }
                _ => self
                    .declared_type(segment, &found)?
                    .and_then(|it| self.names.members.get(&it.ty).copied()),
            };
            if space.is_none() {
                refuse!(
                    segment.name.loc,
                    "`{}` is not a namespace, a struct or an enumeration",
                    self.cx.text(segment.name.symbol)
                );
            }
        }
        Ok(space)
    }

    /// The declarations that `path` may mean. There are none for what is built in.
    pub fn lookup(&mut self, path: &'a Path) -> Checked<Namesakes> {
        Ok(match self.qualifier(path)? {
            Some(space) => {
                self.note_selection(path.last.name, Selected::Space(space));
                self.names.within(space, path.last.name.symbol)
            }
            None => self.lookup_name(path.last.name.symbol),
        })
    }

    /// For an editor, notes what `name` is sought in.
    pub fn note_selection(&mut self, name: Name, selected: Selected) {
        if self.scopes.records_references() {
            self.names.selections.push((name.loc, selected));
        }
    }

    /// Whether `path` is in the namespace `vk`.
    pub fn is_in_vk(&self, path: &Path) -> bool {
        matches!(&path.qualifiers[..], [only] if self.cx.text(only.name.symbol) == "vk")
    }

    /// The error for `path`, which should be `what`.
    pub fn unknown(&self, path: &Path, what: &str) -> Fault {
        let name = path.last.name;
        let text = self.cx.text(name.symbol);
        if self.is_in_vk(path) {
            return fault!(name.loc, "`vk::{text}` is not supported");
        }
        if crate::builtins::is_unsupported(text) {
            return fault!(name.loc, "`{text}` is not supported");
        }
        let declared = self
            .scopes
            .declarations()
            .iter()
            .map(|it| self.cx.text(it.name.symbol));
        fault!(name.loc, "unknown {what} `{text}`").suggest(
            text,
            declared
                .chain(crate::builtins::names())
                .filter(|it| *it != text),
        )
    }
}
