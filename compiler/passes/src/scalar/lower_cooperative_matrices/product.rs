//! `A * B + C`: tile by tile on the matrix unit, or else by shuffles and multiply-adds.

use shaderkiln_ir::native::{Elements, MatrixProduct};
use shaderkiln_ir::spv::{BuiltIn, CooperativeMatrixOperands, Opcode, Scope};
use shaderkiln_ir::{Alu, Intrinsic, Op, Scalar, Type};

use super::fragment::Fragment;
use super::layout::{Instruction, Layout, Shape, Side};
use crate::scalar::code::{Code, Term};
use crate::scalar::lower_builtins::given;

struct Product<'c> {
    code: &'c Code<'c>,
    layout: Layout,
    factors: [Fragment<'c>; 2],
    /// Whether the integers of each factor are signed.
    is_signed: [bool; 2],
    lane: Term<'c>,
}

/// What takes the place of `term`. The shapes are those of A, B, C and the result.
pub fn lower(term: Term, layout: Layout, shapes: [Shape; 4]) -> Term {
    let code = term.code;
    let operands = term.operands();
    let [a, b, c] = [0, 1, 2].map(|at| Fragment::of(operands[at], shapes[at]));
    let result = shapes[3];
    // The low four bits say whether A, B, C and the result are signed.
    let flags = code.module().literal_operand(term.value, 3).unwrap_or(0);
    let is_signed = |at: u32| flags >> at & 1 == 1;
    let saturates = flags & CooperativeMatrixOperands::SaturatingAccumulationKHR.0 != 0;
    let product = Product {
        code,
        layout,
        factors: [a, b],
        is_signed: [is_signed(0), is_signed(1)],
        lane: given(code, BuiltIn::SubgroupLocalInvocationId, 0),
    };

    let instruction = product.instruction(c.shape.scalar, result.scalar);
    let scalar = match (instruction, result.scalar.is_float(), result.scalar.bits()) {
        (Some(it), ..) if it.elements == Elements::F16ToF16 => Scalar::F16,
        (_, true, 64) => Scalar::F64,
        (_, true, _) => Scalar::F32,
        (_, false, 64) => Scalar::U64,
        (_, false, _) => Scalar::U32,
    };
    let wide = Shape {
        scalar,
        per_part: if scalar == result.scalar {
            result.per_part
        } else {
            1
        },
        ..result
    };
    let mut sums = converted(&c, wide, is_signed(2));
    if saturates {
        sums.parts
            .fill(code.term(code.module().zero(wide.part_type())));
    }
    match instruction {
        Some(instruction) => product.on_unit(instruction, &mut sums),
        None => product.by_shuffles(&mut sums),
    }
    let sums = if saturates {
        let has_sign = is_signed(0) || is_signed(1);
        let add = |(product, addend): (&Term<'_>, Term<'_>)| {
            let addend = code.term(addend.value).resize(Type::U64, is_signed(2));
            let sum = code.term(product.value).resize(Type::U64, has_sign) + addend;
            saturated(sum, result.scalar, is_signed(3))
        };
        Fragment::from_elements(
            sums.parts.iter().zip(c.elements()).map(add).collect(),
            result,
        )
    } else {
        converted(&sums, result, false)
    };
    sums.to_array(term.ty())
}

/// A float in another format, or an integer cut or extended.
fn convert(element: Term, to: Scalar, is_signed: bool) -> Term {
    if to.is_integer() {
        element.resize(Type::scalar(to), is_signed)
    } else {
        element.convert(Type::scalar(to))
    }
}

fn converted<'c>(from: &Fragment<'c>, to: Shape, is_signed: bool) -> Fragment<'c> {
    if from.shape.scalar == to.scalar {
        return from.clone();
    }
    let elements = from.elements().into_iter();
    let elements = elements.map(|it| convert(it, to.scalar, is_signed));
    Fragment::from_elements(elements.collect(), to)
}

/// The nearest to a signed 64-bit `sum` of the integers that are as wide as `to`.
fn saturated(sum: Term, to: Scalar, is_signed: bool) -> Term {
    let most = to.mask() >> u32::from(is_signed);
    let least = if is_signed { !most } else { 0 };
    let clamped = sum.with(Alu::SMax, least).with(Alu::SMin, most);
    clamped.resize(Type::scalar(to), false)
}

impl<'c> Product<'c> {
    fn depth(&self) -> Side {
        self.factors[0].shape.columns
    }

    /// The unit's best instruction for these factors and sums, if it has one.
    fn instruction(&self, addend: Scalar, result: Scalar) -> Option<Instruction> {
        let [a, b] = [0, 1].map(|at| self.factors[at].shape.scalar);
        let are_bytes = [a, b].iter().all(|it| it.is_integer() && it.bits() == 8);
        let takes_signs = self.layout.multiplies_unsigned_bytes || self.is_signed == [true; 2];
        let wanted: &[Elements] = match (a, b) {
            _ if result.bits() > 32 => return None,
            _ if are_bytes && takes_signs => &[Elements::BytesToWords],
            (Scalar::F16, Scalar::F16) if [addend, result] == [Scalar::F16; 2] => {
                &[Elements::F16ToF16, Elements::F16ToF32]
            }
            (Scalar::F16, Scalar::F16) => &[Elements::F16ToF32],
            (Scalar::BF16, Scalar::BF16) => &[Elements::BF16ToF32],
            (Scalar::F32, Scalar::F32) => &[Elements::F32ToF32],
            _ => return None,
        };
        wanted.iter().find_map(|&elements| {
            let all = self.layout.instructions.iter().copied();
            let mut alike = all.filter(|it| it.elements == elements);
            // If none divides the depth, the shallowest needs the least padding.
            let divides = |it: &Instruction| self.depth().count.is_multiple_of(it.depth);
            alike.clone().find(divides).or(alike.next_back())
        })
    }

    /// The registers of A or B for one instruction: those of these `lines`, at these `places` along
    /// the depth. What the matrix lacks of those is zero.
    fn factor(&self, which: usize, lines: std::ops::Range<u32>, places: &[u32]) -> Vec<Term<'c>> {
        let factor = &self.factors[which];
        let slot = |line, place| match which {
            0 => factor.shape.slot(line, place),
            _ => factor.shape.slot(place, line),
        };
        // Where the depth is too short for all its lanes, the others hold copies, which must not
        // be added again.
        let copies = (self.layout.depth.lanes - self.depth().lanes) << self.depth().shift;
        let mut registers = Vec::new();
        for places in places.chunks((4 / factor.shape.scalar.bytes()) as usize) {
            for line in lines.clone() {
                let slots: Vec<_> = places.iter().map(|&place| slot(line, place)).collect();
                let mut word = factor.word(&slots);
                if copies != 0 {
                    let is_first = (self.lane & self.code.word(copies)).is(Alu::IEqual, 0);
                    word = is_first.choose(word, 0);
                }
                registers.push(word);
            }
        }
        registers
    }

    /// The slots of the sums that one instruction gives for these lines of A and this line of B, in
    /// the order of its registers. `None` is a sum that only repeats another, or is padding.
    fn tile(&self, sums: Shape, a_lines: std::ops::Range<u32>, b_line: u32) -> Vec<Option<u32>> {
        // The places of the sums that go with one line: as many as the hardware has, and as many
        // as this matrix has.
        let places = |line: u32, hardware: u32, own: u32| {
            (0..hardware).map(move |at| (at < own).then_some(line * own + at))
        };
        let Layout {
            lines,
            rows,
            columns,
            ..
        } = self.layout;
        let own_rows = self.factors[0].shape.rows.lanes / sums.rows.lanes;
        let own_columns = self.factors[1].shape.columns.lanes / sums.columns.lanes;
        let mut slots = Vec::new();
        for row in a_lines.flat_map(|line| places(line, lines.lanes / rows.lanes, own_rows)) {
            for column in places(b_line, lines.lanes / columns.lanes, own_columns) {
                slots.push(
                    row.zip(column)
                        .and_then(|(row, column)| sums.slot(row, column)),
                );
            }
        }
        slots
    }

    fn on_unit(&self, instruction: Instruction, sums: &mut Fragment<'c>) {
        let is_packed = instruction.elements == Elements::F16ToF16 && self.layout.packs_sums;
        let zero = self.code.module().zero(sums.shape.element_type());
        let a_line_count = self.factors[0].shape.rows.count;
        let padded_depth = self.depth().count.next_multiple_of(instruction.depth);
        let depth: Vec<u32> = (0..padded_depth).collect();
        for first in (0..a_line_count).step_by(instruction.rows as usize) {
            let a_lines = first..first + instruction.rows;
            for b_line in 0..self.factors[1].shape.columns.count {
                let slots = self.tile(sums.shape, a_lines.clone(), b_line);
                let held = slots.chunks(if is_packed { 2 } else { 1 });
                let register = |slots: &[Option<u32>]| match *slots {
                    [slot] => slot.map_or(self.code.term(zero), |slot| sums.get(slot)),
                    _ => sums.word(slots),
                };
                let mut registers: Vec<Term> = held.clone().map(register).collect();
                for places in depth.chunks(instruction.depth as usize) {
                    let a = self.factor(0, a_lines.clone(), places);
                    let b = self.factor(1, b_line..b_line + 1, places);
                    registers = self.multiply(instruction, &a, &b, &registers);
                }
                for (slots, register) in held.zip(registers) {
                    match *slots {
                        [None] => {}
                        [Some(slot)] => sums.set(slot, register),
                        _ => sums.set_word(slots, register),
                    }
                }
            }
        }
    }

    /// Appends one instruction, and gives the registers of its sums.
    fn multiply(
        &self,
        instruction: Instruction,
        a: &[Term<'c>],
        b: &[Term<'c>],
        c: &[Term<'c>],
    ) -> Vec<Term<'c>> {
        let code = self.code;
        let values = |terms: &[Term<'c>]| terms.iter().map(|term| term.value).collect();
        let product = MatrixProduct {
            elements: instruction.elements,
            is_signed: self.is_signed,
            a: values(a),
            b: values(b),
            c: values(c),
        };
        let operands = product.operands(&mut code.module());
        let operands: Vec<Term> = operands.into_iter().map(|it| code.term(it)).collect();
        let ty = Type::vector(c[0].scalar(), c.len().min(4) as u32);
        let first = code.intrinsic(Intrinsic::MatrixProduct, ty, &operands);
        let mut sums = first.components();
        if c.len() > 4 {
            sums.extend(
                code.intrinsic(Intrinsic::MatrixRest, ty, &[first])
                    .components(),
            );
        }
        sums
    }

    /// At each step along the depth, a lane fetches one element of A for each of its rows and one
    /// of B for each of its columns. All lanes want the same slot, which is what a shuffle needs.
    fn by_shuffles(&self, sums: &mut Fragment<'c>) {
        let code = self.code;
        let shape = sums.shape;
        let depth = self.depth();
        let sides = [shape.rows, shape.columns];
        let widened = [0, 1].map(|which| {
            let elements = self.factors[which].elements().into_iter();
            let wide = elements.map(|it| convert(it, shape.scalar, self.is_signed[which]));
            wide.collect::<Vec<_>>()
        });
        let starts = sides.map(|side| side.start(self.lane) << code.word(self.layout.lines.shift));
        for step in 0..depth.size() {
            let [left, right] = [0, 1].map(|which| {
                let [lines, _] = self.factors[which].shape.outer_and_inner();
                let fetch = |place: u32| {
                    let line = sides[which].index(place);
                    let slot = line / lines.lanes * depth.count + step % depth.count;
                    let lane =
                        (line % lines.lanes) << lines.shift | (step / depth.count) << depth.shift;
                    let operands = [
                        code.word(Scope::Subgroup.0),
                        widened[which][slot as usize],
                        starts[which] + code.word(lane),
                    ];
                    let shuffle = Op::Generic(Opcode::GroupNonUniformShuffle);
                    code.add(shuffle, shape.element_type(), &operands)
                };
                (0..sides[which].count).map(fetch).collect::<Vec<_>>()
            });
            for (row, &left) in (0..).zip(&left) {
                for (column, &right) in (0..).zip(&right) {
                    let slot = shape.slot(row, column).expect("places of the sums");
                    let sum = if shape.scalar.is_integer() {
                        left * right + sums.get(slot)
                    } else {
                        left.fma(right, sums.get(slot))
                    };
                    sums.set(slot, sum);
                }
            }
        }
    }
}
