//! The matrices of `SPV_KHR_cooperative_matrix`.
//!
//! A value is an invocation's share of one: the elements are dealt out to the subgroup in turn, row
//! by row. If they run out before the last turn ends, the deal starts again from the first.

use shaderkiln_ir::eval::{from_f64, to_f64};
use shaderkiln_ir::spv::{CooperativeMatrixLayout, CooperativeMatrixOperands, Opcode};
use shaderkiln_ir::{Scalar, Value};

use crate::Outcome;
use crate::layout::Leaf;
use crate::memory::own_place;
use crate::program::Program;
use crate::run::Machine;

/// The type of a matrix, with its specialisation constants given values.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// The elements that each invocation holds.
    pub length: u32,
}

impl Matrix {
    fn elements(self) -> u32 {
        self.rows * self.columns
    }
}

fn matrix_of(program: &Program, value: Value) -> Outcome<Matrix> {
    let matrix = program.shapes.matrix(program.module().ty(value));
    matrix.ok_or_else(|| "this is not a cooperative matrix of a subgroup".into())
}

/// Whether `value`, an instruction on matrices, can be run.
pub(crate) fn check(program: &Program, value: Value, opcode: Opcode) -> Outcome<()> {
    let module = program.module();
    let lanes = program.subgroup_size as usize;
    if !program.invocations.is_multiple_of(lanes) {
        return Err(format!(
            "cooperative matrices need a workgroup of whole subgroups of {lanes}"
        ));
    }
    let (matrix, pointer, layout) = match (opcode, module.operands(value)) {
        (Opcode::CooperativeMatrixMulAddKHR, &[a, b, c, ..]) => {
            let [a, b, c, d] = [a, b, c, value].map(|it| matrix_of(program, it));
            let [a, b, c, d] = [a?, b?, c?, d?];
            let agrees = a.columns == b.rows
                && [a.rows, c.rows] == [d.rows; 2]
                && [b.columns, c.columns] == [d.columns; 2]
                && [a, b, c].map(|it| it.scalar.is_integer()) == [d.scalar.is_integer(); 3];
            return agrees
                .then_some(())
                .ok_or_else(|| "the matrices of this product do not agree".into());
        }
        (Opcode::CooperativeMatrixLoadKHR, &[pointer, layout, _, ..]) => (value, pointer, layout),
        (Opcode::CooperativeMatrixStoreKHR, &[pointer, matrix, layout, _, ..]) => {
            (matrix, pointer, layout)
        }
        _ => return Err(format!("Op{opcode:?} lacks an operand")),
    };
    matrix_of(program, matrix)?;
    let is_plain = program.shapes.count(layout) <= CooperativeMatrixLayout::ColumnMajorKHR.0;
    if is_plain && program.pointee(pointer).is_scalar_or_vector() {
        Ok(())
    } else {
        Err("a matrix cannot be interpreted in this layout or this type of array".into())
    }
}

impl Machine<'_> {
    /// Runs `value` for the active `members` of one subgroup.
    pub(crate) fn cooperate(
        &mut self,
        value: Value,
        opcode: Opcode,
        members: &[u32],
    ) -> Outcome<()> {
        if members.len() != self.program.subgroup_size as usize {
            let message = "only part of the subgroup reaches this operation on matrices";
            return Err(self.blame(members[0], message.into()));
        }
        match opcode {
            Opcode::CooperativeMatrixMulAddKHR => self.multiply_add(value, members),
            _ => self.transfer_matrix(value, opcode, members),
        }
    }

    fn transfer_matrix(&mut self, value: Value, opcode: Opcode, members: &[u32]) -> Outcome<()> {
        let program = self.program;
        let operands = program.module().operands(value);
        let stores = opcode == Opcode::CooperativeMatrixStoreKHR;
        let subject = if stores { operands[1] } else { value };
        let matrix = matrix_of(program, subject)?;
        let at = 1 + usize::from(stores);
        let where_for = |member| [0, at + 1].map(|it| self.lanes(operands[it], member).bits[0]);
        let [start, stride] = where_for(members[0]);
        if let Some(&odd) = members.iter().find(|&&it| where_for(it) != [start, stride]) {
            let message = "the subgroup does not agree on where this matrix is";
            return Err(self.blame(odd, message.into()));
        }
        // The stride counts the elements of the array, whose type need not be the matrix's.
        let unit = program.pointee(operands[0]);
        let unit_bytes = unit.rows() * unit.component().map_or(1, Scalar::bytes);
        let stride = stride.saturating_mul(unit_bytes.into());
        let is_row_major =
            program.shapes.count(operands[at]) == CooperativeMatrixLayout::RowMajorKHR.0;
        let is_absent = self.is_absent(operands[0], members[0]);

        for (slot, &row) in (0..).zip(program.rows(subject)) {
            for (lane, &member) in (0..).zip(members) {
                let dealt = slot * members.len() as u32 + lane;
                let index = dealt % matrix.elements();
                let mut place = [index / matrix.columns, index % matrix.columns];
                if !is_row_major {
                    place.reverse();
                }
                let offset = (stride.saturating_mul(place[0].into()))
                    .saturating_add(u64::from(place[1] * matrix.scalar.bytes()));
                let leaf = Leaf {
                    offset: offset.try_into().unwrap_or(u32::MAX),
                    scalar: matrix.scalar,
                };
                let moved = match stores {
                    _ if is_absent => Ok(()),
                    true if dealt != index => Ok(()),
                    true => self.store_element(start, leaf, row, member),
                    false => self.load_element(start, leaf, row, member),
                };
                moved?;
            }
        }
        Ok(())
    }

    fn load_element(&mut self, start: u64, leaf: Leaf, row: u32, member: u32) -> Outcome<()> {
        let bits = self
            .load(start, leaf)
            .map_err(|it| self.blame(member, it))?;
        self.put(row, member, bits);
        self.watch_element(start, leaf, member, None)?;
        let mark = self.memory_mark(start, leaf).read_at(self.loc);
        self.put_mark(row, member, mark);
        Ok(())
    }

    fn store_element(&mut self, start: u64, leaf: Leaf, row: u32, member: u32) -> Outcome<()> {
        let bits = self.get(row, member);
        let mark = self.mark(row, member);
        if own_place(start).is_none() {
            self.demand(mark, "is stored in a buffer", member)?;
        }
        self.watch_element(start, leaf, member, Some(bits))?;
        self.mark_memory(start, leaf, mark);
        self.store(start, leaf, bits)
            .map_err(|it| self.blame(member, it))
    }

    /// Float sums have at least 32 bits, and are rounded to the result's type once.
    fn multiply_add(&mut self, value: Value, members: &[u32]) -> Outcome<()> {
        let program = self.program;
        let operands = program.module().operands(value);
        let [a, b, c, result] = [operands[0], operands[1], operands[2], value];
        let [left, right, added, matrix] = [a, b, c, result].map(|it| matrix_of(program, it));
        let [left, right, added, matrix] = [left?, right?, added?, matrix?];
        // The low four bits say whether A, B, C and the result are signed.
        let flags = operands
            .get(3)
            .map_or(0, |&it| self.lanes(it, members[0]).bits[0]);
        let is_signed = |which: u32| flags >> which & 1 == 1;
        let saturates = flags as u32 & CooperativeMatrixOperands::SaturatingAccumulationKHR.0 != 0;
        let whole = |which: u32, of: Matrix, bits: u64| match is_signed(which) {
            true => i128::from(of.scalar.sign_extend(bits)),
            false => i128::from(bits),
        };
        // The row of registers and the invocation that hold an element.
        let holder = |value: Value, index: u32| {
            let index = index as usize;
            (
                program.rows(value)[index / members.len()],
                members[index % members.len()],
            )
        };

        for dealt in 0..matrix.length * members.len() as u32 {
            let index = dealt % matrix.elements();
            let (row, member) = holder(c, index);
            let addend = self.get(row, member);
            let mut mark = self.mark(row, member);
            let terms = (0..left.columns).map(|step| {
                let in_a = holder(a, index / matrix.columns * left.columns + step);
                let in_b = holder(b, step * right.columns + index % matrix.columns);
                [in_a, in_b].map(|(row, member)| {
                    mark = mark.or(self.mark(row, member));
                    self.get(row, member)
                })
            });
            let bits = if matrix.scalar.is_integer() {
                let mut sum = terms.fold(whole(2, added, addend), |sum, [a, b]| {
                    sum.wrapping_add(whole(0, left, a).wrapping_mul(whole(1, right, b)))
                });
                if saturates {
                    let most = i128::from(matrix.scalar.mask() >> u32::from(is_signed(3)));
                    sum = sum.clamp(if is_signed(3) { -most - 1 } else { 0 }, most);
                }
                sum as u64 & matrix.scalar.mask()
            } else {
                let sum = terms.fold(to_f64(added.scalar, addend), |sum, [a, b]| {
                    let [a, b] = [to_f64(left.scalar, a), to_f64(right.scalar, b)];
                    match matrix.scalar {
                        Scalar::F64 => a.mul_add(b, sum),
                        _ => (a as f32).mul_add(b as f32, sum as f32).into(),
                    }
                });
                from_f64(matrix.scalar, sum)
            };
            let (row, member) = holder(result, dealt);
            self.put(row, member, bits);
            self.put_mark(row, member, mark);
        }
        Ok(())
    }
}
