//! The pieces of cooperative matrices, as `lower_cooperative_matrices` leaves their loads and stores.

use shaderkiln_ir::native::{Hints, Space};
use shaderkiln_ir::spv::MemoryAccess;
use shaderkiln_ir::{Scalar, Type};

use super::Place;
use crate::scalar::code::Term;
use crate::scalar::words::{self, alignment_after, component_bytes};

/// Loads or stores the piece `term`, of the matrix that starts at `start`.
pub fn transfer<'c>(term: Term<'c>, mut start: Place<'c>) -> Term<'c> {
    let code = term.code;
    let operands = term.operands();
    let stored = (term.ty() == Type::VOID).then(|| operands[1]);
    let at = 1 + usize::from(stored.is_some());
    let [offset, stride] = [operands[at], operands[at + 1]];
    let literal = |past: usize| code.module().literal_operand(term.value, at + past);
    let demanded = literal(2).unwrap_or(1);
    let mut alignment = literal(3).unwrap_or(1);
    let mask = literal(4).unwrap_or(0);

    let is_volatile = mask & MemoryAccess::Volatile.0 != 0;
    let is_private = !is_volatile && mask & MemoryAccess::NonPrivatePointer.0 == 0;
    if !is_private && start.space == Space::Global {
        start.hints = start.hints.without(Hints::READ_ONLY) | Hints::COHERENT;
    }
    if is_volatile {
        start.hints |= Hints::VOLATILE | Hints::COHERENT;
    }
    // Some drivers let a shader break Vulkan's rule on alignment. Where a constant shows that it
    // does, only the array's own alignment is counted on.
    let constants = start.constant | stride.constant().unwrap_or(0) as u32;
    if !constants.is_multiple_of(demanded) {
        let unit = start.ty.rows() * component_bytes(start.ty);
        alignment = alignment.min(alignment_after(start.aligned(), unit));
    }
    let ty = stored.unwrap_or(term).ty();
    let place = Place {
        ty,
        alignment,
        ..start.element(offset, 1)
    };
    if alignment >= component_bytes(ty) {
        return place.transfer(stored);
    }

    // It moves as integers of the size that is aligned.
    let unit = Type::scalar(Scalar::integer(8 * alignment, false));
    let count = ty.rows() * component_bytes(ty) / alignment;
    let units = stored.map(|it| words::unpack(&words::pack(&it.components()), unit, count));
    let move_unit = |index: u32| {
        let place = Place { ty: unit, ..place }.after(index * alignment);
        place.transfer(units.as_ref().map(|units| units[index as usize]))
    };
    let moved: Vec<Term> = (0..count).map(move_unit).collect();
    if stored.is_some() {
        return code.nothing();
    }
    let components = words::unpack(&words::pack(&moved), ty.component_type(), ty.rows());
    code.construct(ty, &components)
}
