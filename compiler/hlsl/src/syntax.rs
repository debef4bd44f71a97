//! The syntax tree. A template is checked once for each set of arguments, and a method may use what
//! is declared after it, so HLSL cannot be checked as it is read.

use std::cell::OnceCell;

use shaderkiln_front::builder::Binary;
use shaderkiln_front::scope::Name;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_ir::bit_set;
use shaderkiln_ir::source::{Loc, Span};

use crate::number::Number;

bit_set! {
    /// The words that may stand before a type.
    pub(crate) Modifiers(u32) {
        CONST = 0,
        STATIC = 1,
        GROUPSHARED = 2,
        UNIFORM = 3,
        IN = 4,
        OUT = 5,
        PRECISE = 6,
        ROW_MAJOR = 7,
        COLUMN_MAJOR = 8,
        COHERENT = 9,
        FLAT = 10,
        NO_PERSPECTIVE = 11,
        CENTROID = 12,
        SAMPLE = 13,
        UNSIGNED = 14,
        POINT = 15,
        LINE = 16,
        TRIANGLE = 17,
        LINE_ADJACENCY = 18,
        TRIANGLE_ADJACENCY = 19,
        VERTICES = 20,
        INDICES = 21,
        PRIMITIVES = 22,
        PAYLOAD = 23,
        EXPORT = 24,
    }
}

bit_set! {
    /// What a name has been declared as, in any namespace.
    pub(crate) Role(u8) {
        TYPE = 0,
        TEMPLATE = 1,
    }
}

/// A whole source.
pub(crate) struct Unit {
    pub declarations: Vec<Decl>,
    /// The macros that a program asks for, each with what it expands to.
    pub macros: Vec<(Name, Expr)>,
}

/// A name, with the namespaces or types that it is in.
pub(crate) struct Path {
    /// Whether it starts with `::`.
    pub is_rooted: bool,
    pub qualifiers: Box<[Segment]>,
    pub last: Segment,
}

pub(crate) struct Segment {
    pub name: Name,
    pub arguments: Option<Box<[TemplateArgument]>>,
}

pub(crate) enum TemplateArgument {
    Type(TypeExpr, Dimensions),
    Value(Expr),
}

/// The lengths of an array, outermost first. `None` is `[]`.
pub(crate) type Dimensions = Box<[Option<Expr>]>;

pub(crate) struct TypeExpr {
    pub modifiers: Modifiers,
    pub name: TypeName,
    pub span: Span,
}

pub(crate) enum TypeName {
    Path(Path),
    Struct(Box<StructDecl>),
    Enum(Box<EnumDecl>),
}

pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

pub(crate) enum ExprKind {
    Number(Number),
    Bool(bool),
    String(Symbol),
    This,
    Path(Path),
    Member(Box<Expr>, Box<Path>),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Cast(Box<(TypeExpr, Dimensions)>, Box<Expr>),
    SizeOf(Box<TemplateArgument>),
    Unary(Unary, Box<Expr>),
    /// `++` or `--`.
    Step {
        operator: Binary,
        is_prefix: bool,
        place: Box<Expr>,
    },
    Binary(Binary, Box<[Expr; 2]>),
    Assign(Option<Binary>, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    Comma(Box<[Expr; 2]>),
    List(Vec<Expr>),
    Table(Box<Table>),
}

/// A list of nothing but numbers, in an included file. Like a [`Body`] there, it is parsed only if
/// it is used.
pub(crate) struct Table {
    /// The index of its `{` among the tokens.
    pub start: usize,
    pub list: OnceCell<Expr>,
}

pub(crate) struct Attribute {
    /// In lower case, with its namespace: `vk::binding`.
    pub name: String,
    pub arguments: Vec<Expr>,
    pub loc: Loc,
}

/// The attribute called `name`.
pub(crate) fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|it| it.name == name)
}

#[derive(Clone, Copy)]
pub(crate) struct Register {
    /// Its letter, in lower case, and its number.
    pub slot: Option<(char, u32)>,
    pub space: Option<u32>,
    pub loc: Loc,
}

/// What may follow a name, after colons.
#[derive(Default)]
pub(crate) struct Annotations {
    pub semantic: Option<Name>,
    pub register: Option<Register>,
    /// From `packoffset`, in bytes.
    pub offset: Option<u32>,
    pub bit_width: Option<Box<Expr>>,
}

pub(crate) struct Declarator {
    pub name: Name,
    pub dimensions: Dimensions,
    pub annotations: Annotations,
    pub initializer: Option<Box<Expr>>,
}

/// Variables of one type, or a parameter. With no declarators, it only defines the type.
pub(crate) struct Variables {
    pub attributes: Vec<Attribute>,
    pub ty: TypeExpr,
    pub declarators: Vec<Declarator>,
}

pub(crate) struct Parameter {
    pub attributes: Vec<Attribute>,
    pub ty: TypeExpr,
    pub declarator: Declarator,
}

pub(crate) struct FunctionDecl {
    pub attributes: Vec<Attribute>,
    pub result: TypeExpr,
    /// An operator's name is spelled as in `operator+`.
    pub path: Path,
    pub parameters: Vec<Parameter>,
    pub semantic: Option<Name>,
    pub body: Option<Body>,
    pub end: Loc,
}

/// A plain function of an included file. Only its name is read until something looks that up.
pub(crate) struct UnreadFunction {
    pub name: Name,
    /// The index of its first token.
    pub start: usize,
    pub syntax: OnceCell<Box<FunctionDecl>>,
}

/// What a function does. Most of an engine's tokens are in functions of its headers that a given
/// shader never calls, so those are parsed only when one is.
pub(crate) struct Body {
    pub statements: OnceCell<Vec<Stmt>>,
    /// Whether it is in an included file, and so was passed over.
    pub is_deferred: bool,
    /// The index of its `{` among the tokens.
    pub start: usize,
    /// The roles that the parameters around it give their names.
    pub roles: Vec<(Symbol, Role)>,
}

/// A variable that is named by a path: a static member outside its struct, or a specialisation.
pub(crate) struct Definition {
    pub path: Path,
    pub ty: TypeExpr,
    pub declarator: Declarator,
}

pub(crate) struct StructDecl {
    /// With arguments, if it specialises a template.
    pub name: Segment,
    pub base: Option<Path>,
    /// `None` if it is only declared.
    pub members: Option<Vec<Decl>>,
}

pub(crate) struct EnumDecl {
    pub name: Name,
    pub is_scoped: bool,
    pub underlying: Option<TypeExpr>,
    pub values: Vec<(Name, Option<Expr>)>,
}

pub(crate) struct TemplateParameter {
    pub name: Name,
    /// `None` for a type.
    pub value_type: Option<TypeExpr>,
    pub default: Option<TemplateArgument>,
}

/// A `cbuffer` or a `tbuffer`.
pub(crate) struct BufferDecl {
    pub attributes: Vec<Attribute>,
    pub is_texture_buffer: bool,
    pub name: Name,
    pub register: Option<Register>,
    pub members: Vec<Decl>,
}

pub(crate) enum Decl {
    Variables(Variables),
    Definition(Box<Definition>),
    Typedef(Variables),
    Function(Box<FunctionDecl>),
    Unread(UnreadFunction),
    Buffer(BufferDecl),
    Namespace(Name, Vec<Decl>),
    UsingNamespace(Path),
    Using(Path),
    Template(Vec<TemplateParameter>, Box<Decl>),
    Assertion(Expr),
}

pub(crate) struct Stmt {
    pub kind: StmtKind,
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

pub(crate) enum StmtKind {
    Empty,
    Expr(Expr),
    Decl(Box<Decl>),
    Block(Vec<Stmt>),
    If(Box<Condition>, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    Switch(Box<Condition>, Vec<Stmt>),
    /// `None` is `default`.
    Case(Option<Expr>),
    Break,
    Continue,
    Discard,
    Return(Option<Expr>),
}

/// What a statement tests, which may be a variable that it declares.
pub(crate) struct Condition {
    pub declaration: Option<Decl>,
    pub value: Expr,
}

pub(crate) struct Loop {
    pub start: Option<Stmt>,
    pub condition: Option<Condition>,
    pub step: Option<Expr>,
    pub tests_last: bool,
    pub body: Stmt,
}

impl Path {
    pub fn single(name: Name) -> Path {
        Path {
            is_rooted: false,
            qualifiers: Box::default(),
            last: Segment {
                name,
                arguments: None,
            },
        }
    }

    pub fn is_qualified(&self) -> bool {
        self.is_rooted || !self.qualifiers.is_empty()
    }
}
