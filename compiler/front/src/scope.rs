//! Names: every declaration, the scopes that they are in, and on request every use of them.
//!
//! Declarations and scopes are only ever added, so their ids last, and what a parse leaves behind
//! is what an editor or a debugger needs. Finding a name is one index into a table by symbol.

use shaderkiln_ir::source::{Loc, Span};
use shaderkiln_ir::{Type, Value};

use crate::symbol::Symbol;
use crate::tree::{DeclId, Precision, VarId};

/// A name where it is written.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Name {
    /// Its spelling.
    pub symbol: Symbol,
    /// Its token.
    pub loc: Loc,
}

/// What a name stands for.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Entity {
    /// A variable or a parameter.
    Variable(VarId),
    /// A constant or a specialisation constant.
    Constant(Value, Precision),
    /// A member of a block that has no instance name, by its index.
    Member(VarId, u32),
    /// A member of this type, which is named only after a dot.
    Field(Type),
    /// A type.
    Type(Type),
    /// A set of overloads, by the language's index for it.
    Functions(u32),
    /// A block's name, which is only reserved.
    Block,
}

/// An index into [`Scopes::scopes`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ScopeId(pub u32);

impl ScopeId {
    /// The scope outside all functions.
    pub const GLOBAL: ScopeId = ScopeId(0);
}

/// A stretch of source that has names of its own.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// The scope around it. The global one is its own parent.
    pub parent: ScopeId,
    /// Its tokens. The global scope has no span.
    pub span: Span,
}

/// Where a name gets its meaning.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    /// The name, and its place.
    pub name: Name,
    /// Its meaning.
    pub entity: Entity,
    /// The scope that it was written in.
    pub scope: ScopeId,
    /// While it is visible, the one that it hides, as an entry of `Scopes::innermost`.
    hidden: u32,
}

/// A use of a name, or a declaration that repeats an earlier one.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Reference {
    /// The name, and its place.
    pub name: Name,
    /// What it means there; `None` if it is built into the language.
    pub declaration: Option<DeclId>,
}

/// The names of one shader.
pub struct Scopes {
    declarations: Vec<Declaration>,
    scopes: Vec<Scope>,
    /// `None` unless they are recorded.
    references: Option<Vec<Reference>>,
    current: ScopeId,
    /// The declarations in the open scopes, outermost first.
    visible: Vec<DeclId>,
    /// For each open scope but the global one, where its declarations start in `visible`.
    starts: Vec<usize>,
    /// For each symbol, one more than the id of its innermost declaration, or zero.
    innermost: Vec<u32>,
    /// For each symbol, whether an error may be why it has no declaration.
    excused: Vec<bool>,
}

fn slot<T: Default + Clone>(table: &mut Vec<T>, symbol: Symbol) -> &mut T {
    if table.len() <= symbol.index() {
        table.resize(symbol.index() * 2 + 200, T::default());
    }
    &mut table.as_mut_slice()[symbol.index()]
}

impl std::ops::Index<DeclId> for Scopes {
    type Output = Declaration;

    #[inline(always)]
    fn index(&self, id: DeclId) -> &Declaration {
        &self.declarations.as_slice()[id.0 as usize]
    }
}

impl Scopes {
    /// The global scope, empty. References cost a test each unless `records_references`.
    pub fn new(records_references: bool) -> Scopes {
        let mut scopes = Vec::with_capacity(32);
        scopes.push(Scope {
            parent: ScopeId::GLOBAL,
            span: Span::NONE,
        });
        Scopes {
            declarations: Vec::with_capacity(64),
            scopes,
            references: records_references.then(Vec::new),
            current: ScopeId::GLOBAL,
            visible: Vec::with_capacity(128),
            starts: Vec::new(),
            innermost: Vec::new(),
            excused: Vec::new(),
        }
    }

    /// Every declaration so far, by its [`DeclId`].
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// Every scope so far, by its [`ScopeId`].
    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    /// Every reference so far, if they are recorded.
    pub fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }

    /// How many scopes are open within the global one.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    /// Opens a scope whose first token is at `loc`.
    pub fn open(&mut self, loc: Loc) {
        self.starts.push(self.visible.len());
        self.scopes.push(Scope {
            parent: self.current,
            span: Span {
                first: loc,
                last: loc,
            },
        });
        self.current = ScopeId(self.scopes.len() as u32 - 1);
    }

    /// Closes the innermost scope, whose last token is at `loc`.
    pub fn close(&mut self, loc: Loc) {
        let Some(start) = self.starts.pop() else {
            return;
        };
        while self.visible.len() > start
            && let Some(id) = self.visible.pop()
        {
            let Declaration { name, hidden, .. } = self[id];
            self.innermost.as_mut_slice()[name.symbol.index()] = hidden;
        }
        let scope = &mut self.scopes.as_mut_slice()[self.current.0 as usize];
        scope.span.last = loc;
        self.current = scope.parent;
    }

    /// The declaration that `symbol` means here.
    #[inline(always)]
    pub fn lookup(&self, symbol: Symbol) -> Option<DeclId> {
        let innermost = self.innermost.as_slice();
        if symbol.index() < innermost.len() && innermost[symbol.index()] != 0 {
            Some(DeclId(innermost[symbol.index()] - 1))
        } else {
            None
        }
    }

    /// What `symbol` stands for here.
    #[inline(always)]
    #[allow(clippy::manual_map, reason = "a call for each name when unoptimised")]
    pub fn find(&self, symbol: Symbol) -> Option<Entity> {
        match self.lookup(symbol) {
            Some(id) => Some(self[id].entity),
            None => None,
        }
    }

    /// The declaration of `symbol` in the innermost scope itself.
    pub fn find_here(&self, symbol: Symbol) -> Option<&Declaration> {
        match self.lookup(symbol) {
            Some(id) if self[id].scope.0 == self.current.0 => Some(&self[id]),
            _ => None,
        }
    }

    /// The names that are in scope, innermost first.
    pub fn visible(&self) -> impl Iterator<Item = &Declaration> {
        self.visible.iter().rev().map(|&id| &self[id])
    }

    /// Adds a declaration that no lookup finds, such as that of a member.
    pub fn add(&mut self, name: Name, entity: Entity) -> DeclId {
        self.declarations.push(Declaration {
            name,
            entity,
            scope: self.current,
            hidden: 0,
        });
        DeclId(self.declarations.len() as u32 - 1)
    }

    /// Brings a declaration that was only [added](Self::add) into the innermost scope, as `entity`.
    pub fn reveal(&mut self, id: DeclId, entity: Entity) {
        let declaration = &mut self.declarations.as_mut_slice()[id.0 as usize];
        let innermost = slot(&mut self.innermost, declaration.name.symbol);
        declaration.entity = entity;
        declaration.scope = self.current;
        declaration.hidden = *innermost;
        *innermost = id.0 + 1;
        self.visible.push(id);
    }

    /// Declares `name` in the innermost scope, hiding any earlier meaning.
    pub fn bind(&mut self, name: Name, entity: Entity) -> DeclId {
        let id = self.add(name, entity);
        self.reveal(id, entity);
        id
    }

    /// Whether references are recorded, for a caller that has to work to find one.
    #[inline(always)]
    #[allow(
        clippy::redundant_pattern_matching,
        reason = "a call for each name when unoptimised"
    )]
    pub fn records_references(&self) -> bool {
        matches!(self.references, Some(_))
    }

    /// Notes that `name` means `declaration`, or with `None` something built in.
    #[inline(always)]
    pub fn refer(&mut self, name: Name, declaration: Option<DeclId>) {
        if let Some(references) = &mut self.references {
            references.push(Reference { name, declaration });
        }
    }

    /// Notes that `name` means what it does in this scope, or else something built in.
    #[inline(always)]
    pub fn refer_by_scope(&mut self, name: Name) {
        if self.records_references() {
            self.refer(name, self.lookup(name.symbol));
        }
    }

    /// Notes that an error may be why `symbol` is unknown, so that its uses are no further errors.
    pub fn excuse(&mut self, symbol: Symbol) {
        *slot(&mut self.excused, symbol) = true;
    }

    /// Whether `symbol` has been [excused](Self::excuse).
    pub fn is_excused(&self, symbol: Symbol) -> bool {
        self.excused.get(symbol.index()) == Some(&true)
    }
}
