//! What a parse leaves for tools, whether or not the shader was valid.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Type};

use crate::preprocess::Outline;
use crate::record::Record;
use crate::scope::Scopes;
use crate::symbol::Interner;
use crate::tree::{DeclId, Tree, VarId};

/// A shader as an editor needs it: checked as far as possible, and not lowered.
pub struct Analysis {
    /// The expressions, variables and functions. After a mistake it has error nodes, and lacks the
    /// statements that were abandoned.
    pub tree: Tree,
    /// The types and constants that the tree names.
    pub module: Module,
    /// The text of its names.
    pub symbols: Interner,
    /// Its declarations, scopes and references.
    pub scopes: Scopes,
    /// The members of each struct and block.
    pub records: Map<Type, Record>,
    /// Its macros, includes and skipped text.
    pub outline: Outline,
    /// The words of its language.
    pub vocabulary: Box<dyn Vocabulary>,
    /// What its names are, if the tree cannot say.
    pub glossary: Glossary,
}

/// A shader's names in its language's own terms. It is empty for a language whose types are the
/// IR's, as an editor then finds all this in the tree.
#[derive(Default)]
pub struct Glossary {
    /// One for each declaration, by its [`DeclId`].
    pub descriptions: Vec<Description>,
    /// For the place of each name after a `.` or a `::`, an index into `member_lists`.
    pub selections: Map<Loc, usize>,
    /// What could stand at those places.
    pub member_lists: Vec<MemberList>,
}

/// A declaration, as an editor shows it.
pub struct Description {
    /// It in one line. A function's has the form of a [signature](Vocabulary::signatures).
    pub heading: String,
    /// What it is.
    pub kind: WordKind,
    /// The type that it is a member of.
    pub owner: Option<DeclId>,
    /// The variable that has its binding.
    pub variable: Option<VarId>,
    /// The IR's logical struct that holds it, and its index there.
    pub member: Option<(Type, u32)>,
}

/// The members of a type or a namespace.
#[derive(Default)]
pub struct MemberList {
    /// Those that the shader declares.
    pub declarations: Vec<DeclId>,
    /// Those that are built in.
    pub words: Vec<Word>,
}

/// All that an editor needs to know of a language, beyond the tree.
pub trait Vocabulary: Send {
    /// The language's name, as a Markdown code block takes it.
    fn language(&self) -> &'static str;

    /// `ty` as the language spells it.
    fn type_name(&self, module: &Module, ty: Type) -> String;

    /// What stands before the type of a global in `storage`, if anything does.
    fn storage_word(&self, storage: StorageClass) -> &'static str;

    /// The keywords and built-ins that the shader can use. A word may come more than once.
    fn words(&self) -> Vec<Word>;

    /// The forms of a built-in function or method, each as `result name(parameter, parameter)`.
    fn signatures(&self, function: &str) -> Vec<String>;

    /// The built-in methods of a value of type `ty`, where there is no [`Glossary`].
    fn methods(&self, _module: &Module, _ty: Type) -> Vec<&'static str> {
        Vec::new()
    }
}

/// A word that is built into a language.
pub struct Word {
    /// Its spelling.
    pub name: String,
    /// What it is.
    pub kind: WordKind,
    /// Its type, or nothing.
    pub detail: String,
}

/// What a [`Word`] or a [`Description`] is of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum WordKind {
    Keyword,
    Type,
    Function,
    Variable,
    Constant,
    Field,
    Namespace,
}

impl Word {
    /// A word with no detail.
    pub fn new(name: impl Into<String>, kind: WordKind) -> Word {
        Word {
            name: name.into(),
            kind,
            detail: String::new(),
        }
    }
}

impl Analysis {
    /// The declaration of the name whose token starts at `loc`, be that a use or the declaration.
    pub fn declaration_at(&self, loc: Loc) -> Option<DeclId> {
        let mut references = self.scopes.references().iter();
        if let Some(reference) = references.find(|it| it.name.loc == loc) {
            return reference.declaration;
        }
        let mut declarations = self.scopes.declarations().iter();
        let index = declarations.position(|it| it.name.loc == loc)?;
        Some(DeclId(index as u32))
    }

    /// Where `declaration` is referred to.
    pub fn uses(&self, declaration: DeclId) -> impl Iterator<Item = Loc> {
        let references = self.scopes.references().iter();
        references
            .filter(move |it| it.declaration == Some(declaration))
            .map(|it| it.name.loc)
    }
}
