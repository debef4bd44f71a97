//! The notation for built-in signatures, and matching arguments against it.
//!
//! `result(parameter,parameter)`, where each is a GLSL type or one of these, for each component
//! type of the row:
//!
//! | | |
//! | --- | --- |
//! | `T`, `V`, `M`, `Q` | a scalar or vector; a vector; a matrix; a square matrix. The first argument fixes the shape |
//! | `S`, `S2`, `S3`, `S4` | one component, or a vector of so many |
//! | `<bool>` | the shape of `T`, with another component type |
//! | `vec3[3]`, `float*8` | an array; a long vector |
//! | `accel`, `query` | short for `accelerationStructureEXT` and `rayQueryEXT` |
//!
//! A parameter may follow `out`, `ref` (by pointer), `const` or `literal` (a word in the
//! instruction). A result may follow `highp`, for a function whose precision is not that of its
//! arguments.

use shaderkiln_front::tree::{ExprId, Param, Passing};
use shaderkiln_ir::lean::{CollectVec, Few};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Scalar, Type};

use super::table::{Group, Overload, Row};
use crate::keywords;
use crate::keywords::{Keyword, TypeWord, numeric_type};
use crate::language::Context;
use crate::type_names::numeric_name;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    /// `T`, `V`, `M` or `Q`.
    Generic(u8),
    Components(u32),
    Shaped(Scalar),
    Fixed(Type),
    Array(Type, u32),
    /// An opaque type, by its keyword.
    Opaque(&'static str),
    Long(Scalar, u32),
}

/// A row's signature, parsed.
pub(crate) struct Signature {
    pub group: &'static Group,
    pub row: &'static Row,
    pub name: &'static str,
    pub result: Slot,
    pub params: Vec<(Slot, Passing)>,
    pub constants: u16,
}

impl Signature {
    pub(super) fn parse(group: &'static Group, row: &'static Row, name: &'static str) -> Signature {
        let (result, list) = row
            .signature
            .trim_start_matches("highp ")
            .split_once('(')
            .expect("a signature");
        let mut signature = Signature {
            group,
            row,
            name,
            result: parse_slot(result),
            params: Vec::new(),
            constants: 0,
        };
        for param in list.trim_end_matches(')').split_terminator(',') {
            let (prefix, slot) = param.split_once(' ').unwrap_or(("", param));
            signature.constants |= u16::from(prefix == "const") << signature.params.len();
            let passing = match prefix {
                "out" => Passing::Out,
                "ref" => Passing::Reference,
                "literal" => Passing::Literal,
                _ => Passing::In,
            };
            signature.params.push((parse_slot(slot), passing));
        }
        signature
    }

    /// How it reads in a message, for one component type.
    pub(super) fn describe(&self, scalar: Scalar) -> String {
        let family =
            |scalar, stem: &str| numeric_name(Type::vector(scalar, 2)).replace("vec2", stem);
        let slot = |slot| match slot {
            Slot::Generic(b'T') => format!(
                "{}|{}",
                numeric_name(Type::scalar(scalar)),
                family(scalar, "vecN")
            ),
            Slot::Generic(b'V') => family(scalar, "vecN"),
            Slot::Generic(_) => family(scalar, "matN"),
            Slot::Shaped(other) => family(other, "vecN"),
            Slot::Components(size) => numeric_name(Type::vector(scalar, size)),
            Slot::Fixed(Type::VOID) => "void".to_owned(),
            Slot::Fixed(ty) => numeric_name(ty),
            Slot::Array(element, length) => format!("{}[{length}]", numeric_name(element)),
            Slot::Opaque(name) => name.to_owned(),
            Slot::Long(element, length) => {
                format!("vector<{}, {length}>", numeric_name(Type::scalar(element)))
            }
        };
        let params: Vec<String> = self
            .params
            .iter()
            .map(|&(each, passing)| passing.describe(&slot(each)))
            .collect_vec();
        format!("{} {}({})", slot(self.result), self.name, params.join(", "))
    }
}

/// The shape that the arguments give `T`, and the component type of the first argument that is
/// generic.
pub(super) fn shape_of_call(
    cx: &Context,
    signature: &Signature,
    args: &[ExprId],
) -> Option<(Type, Option<Scalar>)> {
    let mut shape = None;
    let mut natural = None;
    for (&(slot, _), &arg) in signature.params.iter().zip(args) {
        let ty = cx.ty(arg);
        let fits = match slot {
            Slot::Generic(b'T') | Slot::Shaped(_) => ty.is_scalar() || cx.is_any_vector(ty),
            Slot::Generic(b'V') => cx.is_any_vector(ty),
            Slot::Generic(letter) => {
                ty.is_matrix() && (letter == b'M' || ty.rows() == ty.columns())
            }
            Slot::Components(_) => true,
            _ => continue,
        };
        if !fits {
            return None;
        }
        if !matches!(slot, Slot::Components(_)) {
            shape = shape.or(Some(ty));
        }
        if !matches!(slot, Slot::Shaped(_)) {
            natural = natural.or(cx.component(ty));
        }
    }
    Some((shape.unwrap_or(Type::F32), natural))
}

pub(super) fn instantiate(
    cx: &mut Context,
    signature: &Signature,
    shape: Type,
    scalar: Scalar,
) -> Overload {
    let generic = cx.with_component(shape, scalar);
    let mut resolve = |slot| match slot {
        Slot::Generic(_) => generic,
        Slot::Components(size) => Type::vector(scalar, size),
        Slot::Shaped(other) => cx.with_component(shape, other),
        Slot::Fixed(ty) => ty,
        Slot::Array(element, length) => cx.array_of(element, length),
        Slot::Opaque(name) => match keywords::keyword(name, name != "atomic_uint") {
            Some((Keyword::Type(TypeWord::Opaque(opcode)), _)) => {
                cx.generic_type(opcode, Vec::new(), None)
            }
            Some((Keyword::Type(TypeWord::Handle(kind)), _)) => cx.module.types.intern(kind),
            _ => unreachable!("an opaque type in a built-in signature"),
        },
        Slot::Long(element, length) => {
            let operands = vec![
                cx.module.type_operand(Type::scalar(element)),
                cx.module.constant_u32(length),
            ];
            cx.generic_type(
                Opcode::TypeVectorIdEXT,
                operands,
                Some(Type::scalar(element)),
            )
        }
    };
    let mut params = Few::EMPTY;
    let mut scalars = 0;
    for &(slot, passing) in &signature.params {
        scalars |= u16::from(matches!(slot, Slot::Components(1))) << params.len();
        params.push(Param {
            ty: resolve(slot),
            passing,
        });
    }
    Overload {
        params,
        scalars,
        generic,
        name: signature.name,
        result: resolve(signature.result),
        action: signature.row.action,
        constants: signature.constants,
        is_high_precision: signature.row.signature.as_bytes()[0] == b'h',
    }
}

fn parse_slot(text: &'static str) -> Slot {
    let named = |name: &str| {
        numeric_type(name)
            .expect("a type in a built-in signature")
            .0
    };
    match text.as_bytes() {
        &[letter @ (b'T' | b'V' | b'M' | b'Q')] => Slot::Generic(letter),
        b"S" => Slot::Components(1),
        &[b'S', size] => Slot::Components((size - b'0').into()),
        [b'<', .., b'>'] => Slot::Shaped(
            named(&text[1..text.len() - 1])
                .component()
                .expect("a scalar"),
        ),
        &[.., b'[', length, b']'] => {
            Slot::Array(named(&text[..text.len() - 3]), (length - b'0').into())
        }
        b"void" => Slot::Fixed(Type::VOID),
        b"accel" => Slot::Opaque("accelerationStructureEXT"),
        b"query" => Slot::Opaque("rayQueryEXT"),
        _ if text == "atomic_uint"
            || text.starts_with("sampler")
            || text.starts_with("hitObject") =>
        {
            Slot::Opaque(text)
        }
        _ if text.contains('*') => {
            let (element, length) = text.split_once('*').expect("a long vector");
            Slot::Long(
                named(element).component().expect("a scalar"),
                length.parse().expect("a length"),
            )
        }
        _ => Slot::Fixed(named(text)),
    }
}
