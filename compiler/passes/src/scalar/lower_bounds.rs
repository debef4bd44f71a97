//! Keeps a kernel's accesses inside their buffers, as CUDA and HIP have no robust buffer access.
//!
//! ```text
//!                                          last = (max(size, 16) - 16) & ~15, at the top
//! load base + offset + 32, 16 bytes   =>   load base + min(offset + 32, last), 16 bytes
//! ```
//!
//! An access that was inside its buffer stays as it was. The caller vouches that a buffer holds the
//! fixed part of its block, and has room for one access of 16 bytes. This runs after accesses are
//! merged, so that each wide one is clamped once.

use rustc_hash::FxHashMap;
use shaderkiln_ir::artifact::Arguments;
use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Alu, Intrinsic, Module, Op, Stage, Type, Value};

use super::code::{Code, Term};
use super::lower_offsets::Ranges;
use crate::context::Context;
use crate::edit::{Builder, rewrite_region};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_bounds",
    role: Role::Required,
    body: Body::Fallible(run),
};

struct Bounds {
    /// The size of the fixed part of each buffer's block, by its place among the arguments.
    least_sizes: FxHashMap<u32, u32>,
    ranges: Ranges,
    /// The last offsets that have been computed, by that place and an access's size and alignment.
    lasts: FxHashMap<[u32; 3], Value>,
    /// The code that computes them.
    prologue: Vec<Value>,
}

/// Whether it reaches one of a kernel's buffers. A buffer reference has no size, and is the only
/// base that is not known to be aligned.
pub fn is_clamped(address: Address) -> bool {
    address.space == Space::Global && address.hints.has(Hints::ALIGNED_BASE)
}

fn run(context: &mut Context) -> Result<bool, Diagnostic> {
    let module = &mut *context.module;
    if module.info.stage != Stage::Compute || context.target.checks_bounds {
        return Ok(false);
    }
    let mut bounds = Bounds {
        least_sizes: least_sizes(module),
        ranges: Ranges::new(),
        lasts: FxHashMap::default(),
        prologue: Vec::new(),
    };
    let body = module[module.entry].body;
    let before = module.value_count();
    let mut untraced = None;
    rewrite_region(module, body, &mut |build, value| {
        bounds.ranges.note(build.module, value);
        if let Some(address) = Address::of(build.module, value).filter(|&it| is_clamped(it)) {
            match bounds.clamp(build, address) {
                Some(clamped) => {
                    let operands = clamped.operands(build.module);
                    build.module.operands_mut(value)[..Address::OPERANDS]
                        .copy_from_slice(&operands);
                }
                None => untraced = Some(build.module[value].loc),
            }
        }
        build.list.push(value);
    });
    module[body].splice(..0, bounds.prologue);
    match untraced {
        Some(loc) => Err(Diagnostic::error(
            loc,
            "native code cannot tell which buffer this reaches",
        )),
        None => Ok(module.value_count() > before),
    }
}

/// Where blocks share a binding, a caller need satisfy only those that are used, so the smallest
/// counts.
fn least_sizes(module: &Module) -> FxHashMap<u32, u32> {
    let interface = &module.info.interface;
    let mut by_binding = FxHashMap::default();
    for descriptor in &interface.descriptors {
        let size = descriptor
            .layout
            .map_or(0, |at| interface.layouts[at as usize].size);
        let least = by_binding
            .entry((descriptor.set, descriptor.binding))
            .or_insert(size);
        *least = size.min(*least);
    }
    let buffers = Arguments::of(interface).map_or(Vec::new(), |it| it.buffers);
    let sizes = buffers
        .iter()
        .map(|it| (it.offset, by_binding[&(it.set, it.binding)]));
    sizes.collect()
}

/// The place among the arguments from which the first word of `value` was loaded.
fn argument_place(module: &Module, value: Value) -> Option<Address> {
    let inner = || argument_place(module, module.operand(value, 0));
    match module[value].op {
        Op::Alu(Alu::Bitcast) | Op::Construct => inner(),
        Op::Extract(word) => inner().map(|load| Address {
            constant: load.constant + 4 * word,
            ..load
        }),
        _ => Address::of(module, value).filter(|load| load.space == Space::Argument),
    }
}

/// The last offset at which `access` fits the buffer whose address is at `slot`.
fn last_offset<'c>(
    code: &'c Code<'c>,
    slot: Address,
    least_size: u32,
    access: Address,
) -> Term<'c> {
    let size_argument = Address {
        constant: slot.constant + 8,
        size: 4,
        alignment: 8,
        ..slot
    };
    let operands = size_argument.operands(&mut code.module());
    let operands: Vec<Term> = operands.into_iter().map(|value| code.term(value)).collect();
    let mut size = code.intrinsic(Intrinsic::Load, Type::U32, &operands);
    if least_size < access.size {
        size = size.with(Alu::UMax, code.word(access.size));
    }
    (size - code.word(access.size)) & code.word(!(access.alignment - 1))
}

impl Bounds {
    /// `None` if its base is not one of the arguments.
    fn clamp(&mut self, build: &mut Builder, access: Address) -> Option<Address> {
        let module = &*build.module;
        let mut base = access.base;
        let mut constant = u64::from(access.constant);
        // `lower_offsets` adds to the base what is too large for the constant.
        if module[base].op == Op::Alu(Alu::IAdd) {
            constant += module.constant_bits(module.operand(base, 1))?;
            base = module.operand(base, 0);
        }
        let slot = argument_place(module, base)?;
        let least_size = *self.least_sizes.get(&slot.constant)?;
        let most_offset = u64::from(self.ranges.most(module, access.offset));
        if most_offset + constant + u64::from(access.size) <= least_size.into() {
            return Some(access);
        }

        let is_fixed_slot = module.is_constant(slot.offset);
        let code = Code::new(build);
        let last = if is_fixed_slot {
            let key = [slot.constant, access.size, access.alignment];
            code.term(*self.lasts.entry(key).or_insert_with(|| {
                let start = code.build().list.len();
                let last = last_offset(&code, slot, least_size, access);
                self.prologue.extend(code.build().list.drain(start..));
                last.value
            }))
        } else {
            last_offset(&code, slot, least_size, access)
        };
        // A sum that wraps was out of bounds, and is clamped like any other.
        let mut offset = code.term(access.offset);
        if constant != 0 {
            offset = offset + code.word(constant as u32);
        }
        Some(Address {
            base,
            constant: 0,
            offset: offset.with(Alu::UMin, last).value,
            ..access
        })
    }
}
