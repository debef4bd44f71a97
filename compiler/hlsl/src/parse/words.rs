//! Keywords, and what the parser knows of other names.

use crate::syntax::{Modifiers as M, Role};
use crate::types::{Numeric, ObjectKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Punctuation,
    Name,
    Modifier(M),
    /// A modifier before a type, and a name anywhere else.
    Contextual(M),
    Reserved,
    Assertion,
    Break,
    Case,
    ConstantBuffer,
    Continue,
    Default,
    Discard,
    Do,
    Else,
    Enum,
    False,
    For,
    If,
    Namespace,
    Operator,
    Return,
    SizeOf,
    Struct,
    Switch,
    Template,
    TextureBuffer,
    This,
    True,
    Typedef,
    Typename,
    Using,
    While,
}

impl Word {
    pub fn of(text: &str) -> Word {
        use Word::*;
        match text {
            "const" => Modifier(M::CONST),
            "static" => Modifier(M::STATIC),
            "groupshared" => Modifier(M::GROUPSHARED),
            "uniform" => Modifier(M::UNIFORM),
            "in" => Modifier(M::IN),
            "out" => Modifier(M::OUT),
            "inout" => Modifier(M::IN | M::OUT),
            "row_major" => Modifier(M::ROW_MAJOR),
            "column_major" => Modifier(M::COLUMN_MAJOR),
            "nointerpolation" => Modifier(M::FLAT),
            "noperspective" => Modifier(M::NO_PERSPECTIVE),
            "centroid" => Modifier(M::CENTROID),
            "unsigned" => Modifier(M::UNSIGNED),
            "export" => Modifier(M::EXPORT),
            "inline" | "extern" | "volatile" | "snorm" | "unorm" => Modifier(M::NONE),
            "linear" | "center" | "shared" => Contextual(M::NONE),
            "precise" => Contextual(M::PRECISE),
            "globallycoherent" => Contextual(M::COHERENT),
            "sample" => Contextual(M::SAMPLE),
            "point" => Contextual(M::POINT),
            "line" => Contextual(M::LINE),
            "triangle" => Contextual(M::TRIANGLE),
            "lineadj" => Contextual(M::LINE_ADJACENCY),
            "triangleadj" => Contextual(M::TRIANGLE_ADJACENCY),
            "vertices" => Contextual(M::VERTICES),
            "indices" => Contextual(M::INDICES),
            "primitives" => Contextual(M::PRIMITIVES),
            "payload" => Contextual(M::PAYLOAD),
            "_Static_assert" | "static_assert" => Assertion,
            "break" => Break,
            "case" => Case,
            "cbuffer" => ConstantBuffer,
            "continue" => Continue,
            "default" => Default,
            "discard" => Discard,
            "do" => Do,
            "else" => Else,
            "enum" => Enum,
            "false" => False,
            "for" => For,
            "if" => If,
            "namespace" => Namespace,
            "operator" => Operator,
            "return" => Return,
            "sizeof" => SizeOf,
            "struct" | "class" | "interface" => Struct,
            "switch" => Switch,
            "tbuffer" => TextureBuffer,
            "template" => Template,
            "this" => This,
            "true" => True,
            "typedef" => Typedef,
            "typename" => Typename,
            "using" => Using,
            "while" => While,
            "auto" | "goto" | "union" | "new" | "delete" | "virtual" | "friend" | "public"
            | "private" | "protected" | "try" | "catch" | "throw" | "static_cast"
            | "reinterpret_cast" | "const_cast" | "dynamic_cast" | "technique" => Reserved,
            _ => Name,
        }
    }
}

impl Role {
    pub(super) fn of_builtin(text: &str) -> Role {
        match text {
            "vector" | "matrix" | "BufferPointer" | "ext_result_id" | "ext_type" | "SpirvType"
            | "SpirvOpaqueType" => Role::TYPE | Role::TEMPLATE,
            "integral_constant" | "Literal" => Role::TEMPLATE,
            "void" | "RayDesc" | "BuiltInTriangleIntersectionAttributes" => Role::TYPE,
            "RawBufferLoad"
            | "RawBufferStore"
            | "static_pointer_cast"
            | "reinterpret_pointer_cast" => Role::TEMPLATE,
            _ if Numeric::named(text, true).is_some() => Role::TYPE,
            _ if ObjectKind::named(text).is_some() => Role::TYPE | Role::TEMPLATE,
            _ => Role::NONE,
        }
    }
}
