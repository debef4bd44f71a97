//! Moves what is constant in each offset to the address's own constant, and finds how the address
//! is aligned.
//!
//! ```text
//! load base + (4 * i + 1) * 4     =>     load base + i * 16 + constant 4
//! ```
//!
//! An offset wraps at 32 bits and an address does not, so a constant moves only as far as the rest
//! is known to leave room for it: `a[i + 1]` is a valid access when `i` is -1. What `lower_bounds`
//! will clamp needs no room, as that adds the constant to the offset again. Until then it shows
//! which accesses are neighbours.

use shaderkiln_ir::artifact::Arguments;
use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::spv::BuiltIn;
use shaderkiln_ir::{Alu, Intrinsic, Module, Op, Stage, Type, Value};

use super::lower_bounds::is_clamped;
use super::words::alignment_after;
use crate::context::Context;
use crate::edit::{Builder, rewrite_region};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "lower_offsets",
    role: Role::Required,
    body: Body::Module(run),
};

/// How many operations the search for a constant looks through.
const MOST_DEPTH: u32 = 6;
const MOST_CONSTANT: u32 = i32::MAX as u32;

/// What is known of a word.
#[derive(Clone, Copy)]
struct Range {
    /// An upper bound, as an unsigned number.
    most: u32,
    /// How many of its lowest bits are zero.
    zeros: u32,
}

impl Range {
    const ANY: Range = Range {
        most: u32::MAX,
        zeros: 0,
    };

    fn new(most: u64, zeros: u32) -> Range {
        let multiples = u32::MAX.checked_shl(zeros).unwrap_or(0);
        Range {
            most: most.min(u32::MAX.into()) as u32 & multiples,
            zeros: zeros.min(32),
        }
    }
}

/// By value. One that has not been noted, such as a loop's parameter, may be anything.
pub struct Ranges(Table<Range>);

fn run(context: &mut Context) -> bool {
    let module = &mut *context.module;
    let mut progress = false;
    let mut ranges = Ranges::new();
    let is_kernel = module.info.stage == Stage::Compute;
    let clamps = is_kernel && !context.target.checks_bounds;
    let arguments = Arguments::of(&module.info.interface)
        .ok()
        .filter(|_| is_kernel)
        .map_or(u32::MAX, |it| it.size);
    rewrite_region(module, module[module.entry].body, &mut |build, value| {
        ranges.note(build.module, value);
        if let Some(old) = Address::of(build.module, value) {
            let new = ranges.improve(build, old, clamps && is_clamped(old));
            if new.space == Space::Argument && new.constant.saturating_add(new.size) > arguments {
                // Out of bounds, and perhaps never run; but a back end could not even spell it.
                let zero = build.module.zero(build.module.ty(value));
                return build.module.replace(value, zero);
            }
            let operands = new.operands(build.module);
            build.module.operands_mut(value)[..Address::OPERANDS].copy_from_slice(&operands);
            progress |= new != old;
        }
        build.list.push(value);
    });
    progress
}

impl Ranges {
    pub fn new() -> Ranges {
        Ranges(Table::new(0, Range::ANY))
    }

    /// An upper bound of a word.
    pub fn most(&self, module: &Module, value: Value) -> u32 {
        self.get(module, value).most
    }

    fn get(&self, module: &Module, value: Value) -> Range {
        module
            .constant_bits(value)
            .map_or(self.0.get(value.0), |bits| {
                Range::new(bits, bits.trailing_zeros())
            })
    }

    /// Works out the range of `value` from those of its operands. A bound past 32 bits means that
    /// it may wrap, and so may be anything.
    pub fn note(&mut self, module: &Module, value: Value) {
        if module.ty(value) != Type::U32 {
            return;
        }
        let operand = |at: usize| {
            module
                .operands(value)
                .get(at)
                .map_or(Range::ANY, |&it| self.get(module, it))
        };
        let a = operand(0);
        let b = operand(1);
        let c = operand(2);
        let x = u64::from(a.most);
        let y = u64::from(b.most);
        let shift = module
            .operands(value)
            .get(1)
            .and_then(|&it| module.constant_bits(it))
            .filter(|&by| by < 32);
        let range = match (module[value].op, shift) {
            (Op::Alu(Alu::IAdd), _) => Range::new(x + y, a.zeros.min(b.zeros)),
            (Op::Alu(Alu::ISub), _) => Range::new(u64::MAX, a.zeros.min(b.zeros)),
            (Op::Alu(Alu::IMul), _) => Range::new(x * y, a.zeros + b.zeros),
            (Op::Alu(Alu::ShiftLeftLogical), Some(by)) => Range::new(x << by, a.zeros + by as u32),
            (Op::Alu(Alu::ShiftRightLogical), Some(by)) => {
                Range::new(x >> by, a.zeros.saturating_sub(by as u32))
            }
            (Op::Alu(Alu::BitwiseAnd), _) => Range::new(x.min(y), a.zeros.max(b.zeros)),
            (Op::Alu(Alu::BitwiseOr | Alu::BitwiseXor), _) => {
                Range::new(x + y, a.zeros.min(b.zeros))
            }
            (Op::Alu(Alu::UMin), _) => Range::new(x.min(y), a.zeros.min(b.zeros)),
            (Op::Alu(Alu::Select), _) => Range::new(y.max(c.most.into()), b.zeros.min(c.zeros)),
            (Op::Extended { .. }, _) => {
                Range::new(most_of_intrinsic(module, value).unwrap_or(u64::MAX), 0)
            }
            _ => return,
        };
        self.0.set(value.0, range);
    }

    fn alu(&mut self, build: &mut Builder, op: Alu, operands: [Value; 2]) -> Value {
        let value = build.alu(op, &operands);
        self.note(build.module, value);
        value
    }

    /// `value` as a sum that wraps: a rest, unless that is zero, and a constant.
    fn split(&mut self, build: &mut Builder, value: Value, depth: u32) -> (Option<Value>, u32) {
        let module = &*build.module;
        if let Some(bits) = module.constant_bits(value) {
            return (None, bits as u32);
        }
        let (Op::Alu(op), &[a, b], 1..) = (module[value].op, module.operands(value), depth) else {
            return (Some(value), 0);
        };
        // Then no bit is set in both, and an or is a sum.
        let fits_below = |low, high| {
            self.get(module, low)
                .most
                .checked_shr(self.get(module, high).zeros)
                .unwrap_or(0)
                == 0
        };
        let scaled = match (op, module.constant_bits(a), module.constant_bits(b)) {
            (Alu::IMul, Some(factor), _) => Some((b, factor)),
            (Alu::IMul, _, Some(factor)) => Some((a, factor)),
            (Alu::ShiftLeftLogical, _, Some(by @ ..32)) => Some((a, 1 << by)),
            _ => None,
        };
        if let Some((inner, factor)) = scaled {
            let (rest, constant) = self.split(build, inner, depth - 1);
            if constant == 0 {
                return (Some(value), 0);
            }
            let factors = rest.map(|rest| [rest, build.module.constant(Type::U32, factor)]);
            return (
                factors.map(|factors| self.alu(build, Alu::IMul, factors)),
                constant.wrapping_mul(factor as u32),
            );
        } else if op != Alu::IAdd
            && !(op == Alu::BitwiseOr && (fits_below(a, b) || fits_below(b, a)))
        {
            return (Some(value), 0);
        }
        match [a, b].map(|term| self.split(build, term, depth - 1)) {
            [(_, 0), (_, 0)] => (Some(value), 0),
            [(Some(a), one), (Some(b), other)] => (
                Some(self.alu(build, Alu::IAdd, [a, b])),
                one.wrapping_add(other),
            ),
            [(a, one), (b, other)] => (a.or(b), one.wrapping_add(other)),
        }
    }

    /// `address` with as much as is safe moved from its offset to its constant.
    fn improve(&mut self, build: &mut Builder, mut address: Address, is_clamped: bool) -> Address {
        let zero = build.module.constant_u32(0);
        let (rest, found) = self.split(build, address.offset, MOST_DEPTH);
        let range = self.get(build.module, rest.unwrap_or(zero));
        let may_wrap = address.space == Space::Shared || is_clamped;
        let has_room = may_wrap || range.most.checked_add(found).is_some();
        let moved = match has_room && address.constant.saturating_add(found) <= MOST_CONSTANT {
            true => found,
            // Bits below those that the rest can have set never carry, so they can always move.
            false => found & ((1 << range.zeros.min(12)) - 1),
        };
        let stays = build.module.constant_u32(found - moved);
        address.constant = address.constant.wrapping_add(moved);
        match rest {
            // Only a buffer is this large, so in any other space the access is out of bounds.
            None if address.space != Space::Global => address.offset = zero,
            None => {
                if stays != zero {
                    let far = build.module.constant(Type::U64, (found - moved).into());
                    address.base = build.alu(Alu::IAdd, &[address.base, far]);
                }
                address.offset = zero;
            }
            Some(_) if moved == 0 => {}
            Some(rest) => {
                address.offset = if stays == zero {
                    rest
                } else {
                    self.alu(build, Alu::IAdd, [rest, stays])
                }
            }
        }
        address.constant &= MOST_CONSTANT;
        if address.hints.has(Hints::ALIGNED_BASE) {
            let of_offset = 1 << self.get(build.module, address.offset).zeros.min(4);
            address.alignment = address
                .alignment
                .max(alignment_after(of_offset, address.constant));
        }
        address
    }
}

/// An upper bound of what an intrinsic gives, where there is one.
fn most_of_intrinsic(module: &Module, value: Value) -> Option<u64> {
    match Intrinsic::of(module, value)? {
        Intrinsic::Load => Address::of(module, value).map(|address| (1 << (8 * address.size)) - 1),
        Intrinsic::LoadBuiltIn => match BuiltIn(module.literal_operand(value, 0)?) {
            BuiltIn::SubgroupLocalInvocationId => Some(63),
            BuiltIn::LocalInvocationId => {
                let side = *module
                    .info
                    .workgroup_size?
                    .get(module.literal_operand(value, 1)? as usize)?;
                module.constant_bits(side)?.checked_sub(1)
            }
            _ => None,
        },
        _ => None,
    }
}
