//! Cuts a load or a store of a matrix into *pieces*: scalars or vectors that a lane finds together
//! in memory.
//!
//! A piece keeps the opcode, for `lower_memory`. After the pointer and any stored value, its operands
//! are \[bytes past the pointer, the stride in bytes, #the alignment that Vulkan demands of pointer
//! and stride, #the piece's alignment if they have that, #memory operands\].

use shaderkiln_ir::spv::{BuiltIn, CooperativeMatrixLayout};
use shaderkiln_ir::{Scalar, Type};

use super::fragment::Fragment;
use super::layout::{Shape, gcd};
use crate::edit::pointee;
use crate::scalar::code::Term;
use crate::scalar::lower_builtins::given;
use crate::scalar::words::component_bytes;

/// The widest access, in bytes.
const WIDEST: u32 = 16;

/// What takes the place of `term`, which loads or stores a matrix of this shape.
pub fn lower(term: Term, shape: Shape) -> Term {
    let code = term.code;
    let operands = term.operands();
    let pointer = operands[0];
    let stored = (term.ty() == Type::VOID).then(|| Fragment::of(operands[1], shape));
    let at = 1 + usize::from(stored.is_some());
    let is_row_major =
        operands[at].constant() == Some(CooperativeMatrixLayout::RowMajorKHR.0.into());
    let mask = code.module().literal_operand(term.value, at + 2);

    // The stride counts the elements of the array, whose type need not be the matrix's.
    let unit = pointee(&code.module(), pointer.value);
    let unit_bytes = code.word(unit.rows() * component_bytes(unit));
    let stride = operands[at + 1].resize(Type::U32, false) * unit_bytes;
    let bytes = shape.scalar.bytes();
    let [outer, inner] = shape.outer_and_inner();
    let is_contiguous = is_row_major == shape.is_by_rows;
    let offset = |outer, inner| {
        let [far, near] = if is_contiguous {
            [outer, inner]
        } else {
            [inner, outer]
        };
        stride * far + code.word(bytes) * near
    };
    let lane = given(code, BuiltIn::SubgroupLocalInvocationId, 0);
    let first = offset(outer.start(lane), inner.start(lane));
    // VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986.
    let line = if is_contiguous { inner } else { outer };
    let demanded = gcd(line.size() * bytes, WIDEST);

    // A piece is whole parts, or else elements.
    let together = if is_contiguous {
        gcd(inner.run, WIDEST / bytes)
    } else {
        1
    };
    let moves_parts = together >= shape.per_part;
    let (scalar, per_component) = match shape.per_part {
        2.. if moves_parts => (Scalar::U32, shape.per_part),
        _ => (shape.scalar, 1),
    };
    let count = (together / per_component).min(4);
    let piece_type = Type::vector(scalar, count);
    let components = stored.map(|it| if moves_parts { it.parts } else { it.elements() });

    let mut loaded = Vec::new();
    for slot in (0..shape.length()).step_by((count * per_component) as usize) {
        let indices = [
            outer.index(slot / inner.count),
            inner.index(slot % inner.count),
        ];
        let place = [
            first + offset(code.word(indices[0]), code.word(indices[1])),
            stride,
            code.literal(demanded),
            code.literal(count * scalar.bytes()),
            code.literal(mask.unwrap_or(0)),
        ];
        if let Some(components) = &components {
            let own = &components[(slot / per_component) as usize..][..count as usize];
            let piece = code.construct(piece_type, own);
            code.add(
                term.op(),
                Type::VOID,
                &[&[pointer, piece][..], &place].concat(),
            );
        } else {
            let piece = code.add(term.op(), piece_type, &[&[pointer][..], &place].concat());
            loaded.extend(piece.components());
        }
    }
    match components {
        Some(_) => code.nothing(),
        None if moves_parts => code.construct(term.ty(), &loaded),
        None => Fragment::from_elements(loaded, shape).to_array(term.ty()),
    }
}
