//! Loads and stores.
//!
//! A load whose address is uniform, and whose memory nothing can have written, goes through the
//! scalar cache into SGPRs. Every other access is a vector one. Of a vector, only the components
//! from the first to the last that are read are loaded.

use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Intrinsic, Memory, Stage, Value};

use super::{Parts, Selector, words};
use crate::convention::Input;
use crate::divergence::suits_scalar_cache;
use crate::isa::{Fields, Flags, Format, Generation, Opcode, Opcode::*, offset_range};
use crate::mir::{Bank, Inst, Op, Operand};

/// An address: a pointer, a descriptor or nothing, plus an offset, plus a constant.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Operand,
    pub offset: Operand,
    pub constant: u32,
}

/// The opcodes that load and store 1, 2, 4, 8, 12 and 16 bytes.
#[rustfmt::skip]
pub fn transfers(space: Space) -> [[Opcode; 6]; 2] {
    match space {
        Space::Argument | Space::Global | Space::Table => [
            [global_load_u8, global_load_u16, global_load_b32, global_load_b64, global_load_b96, global_load_b128],
            [global_store_b8, global_store_b16, global_store_b32, global_store_b64, global_store_b96, global_store_b128],
        ],
        Space::Buffer => [
            [buffer_load_u8, buffer_load_u16, buffer_load_b32, buffer_load_b64, buffer_load_b96, buffer_load_b128],
            [buffer_store_b8, buffer_store_b16, buffer_store_b32, buffer_store_b64, buffer_store_b96, buffer_store_b128],
        ],
        Space::Shared => [
            [ds_load_u8, ds_load_u16, ds_load_b32, ds_load_b64, ds_load_b96, ds_load_b128],
            [ds_store_b8, ds_store_b16, ds_store_b32, ds_store_b64, ds_store_b96, ds_store_b128],
        ],
        Space::Scratch => [
            [scratch_load_u8, scratch_load_u16, scratch_load_b32, scratch_load_b64, scratch_load_b96, scratch_load_b128],
            [scratch_store_b8, scratch_store_b16, scratch_store_b32, scratch_store_b64, scratch_store_b96, scratch_store_b128],
        ],
    }
}

fn high_half_store(space: Space) -> Opcode {
    match space {
        Space::Argument | Space::Global | Space::Table => global_store_d16_hi_b16,
        Space::Buffer => buffer_store_d16_hi_b16,
        Space::Shared => ds_store_b16_d16_hi,
        Space::Scratch => scratch_store_d16_hi_b16,
    }
}

/// The place in a row of [`transfers`] of the opcode for `size` bytes.
pub fn size_class(size: u32) -> usize {
    if size < 4 {
        size as usize - 1
    } else {
        size as usize / 4 + 1
    }
}

/// The opcodes and fields that move two aligned parts of the LDS at once, from `start` bytes into
/// an access.
fn two_addresses(address: Address, start: u32) -> Option<([Opcode; 2], Fields)> {
    let size = 1 << (address.alignment | start).trailing_zeros();
    let constant = address.constant + start;
    let opcodes = match size {
        _ if address.space != Space::Shared || !constant.is_multiple_of(size) => return None,
        4 => [ds_load_2addr_b32, ds_store_2addr_b32],
        8 => [ds_load_2addr_b64, ds_store_2addr_b64],
        _ => return None,
    };
    let second = u8::try_from(constant / size + 1).ok()?;
    Some((
        opcodes,
        Fields {
            offset: i32::from(second) - 1,
            offset1: second,
            ..Fields::default()
        },
    ))
}

/// Divides the bytes in `range` into starts and sizes that one instruction can move.
fn pieces(address: Address, is_scalar: bool, range: std::ops::Range<u32>) -> Vec<(u32, u32)> {
    let mut start = range.start;
    let mut found = Vec::new();
    while start < range.end {
        let alignment = 1 << (address.alignment | start).trailing_zeros();
        let size = match range.end - start {
            // Scalar loads come in powers of two, and the LDS wants an access aligned to its size.
            12 if is_scalar => 8,
            rest if 2 * alignment <= rest && two_addresses(address, start).is_some() => {
                2 * alignment
            }
            rest @ (8 | 12 | 16) if address.space == Space::Shared && alignment < rest => alignment,
            rest => rest,
        };
        found.push((start, size));
        start += size;
    }
    found
}

impl Selector<'_> {
    /// A `Load`, `Store` or `Atomic`.
    pub(super) fn access(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
    ) -> Result<Parts, Diagnostic> {
        let address =
            Address::of(self.module, value).ok_or_else(|| self.refusal(value, "this access"))?;
        let run = |this: &mut Self, base: Operand, is_uniform: bool| {
            let place = Place {
                base,
                offset: this.scalar(address.offset),
                constant: address.constant,
            };
            match intrinsic {
                Intrinsic::Load => Ok(this.load(value, address, place, is_uniform)),
                Intrinsic::Store => Ok(this.store(
                    this.module.operand(value, Address::OPERANDS),
                    address,
                    place,
                )),
                _ => this
                    .atomic(value, address, place)
                    .ok_or_else(|| this.refusal(value, "this atomic operation")),
            }
        };
        let base = match address.space {
            Space::Argument if self.stage() == Stage::Compute => self.input(Input::Arguments),
            Space::Argument => self.pointer(Input::PushConstants),
            Space::Table => self.once(Inst::new(Op::TableAddress, &[], &[]), |this| {
                let table = this.temp(Bank::Scalar, 2).into();
                this.emit(Inst::new(Op::TableAddress, &[table], &[]));
                table
            }),
            Space::Global if self.divergence.is_divergent(address.base) => {
                self.scalar(address.base)
            }
            Space::Global => self.uniform(self.scalar(address.base)),
            Space::Buffer | Space::Shared | Space::Scratch => Operand::None,
        };
        let loaded = if address.space == Space::Buffer {
            let descriptor = self.buffer_descriptor(address.base)?;
            self.with_descriptors(&[descriptor], |this, loaded| run(this, loaded[0], true))?
        } else {
            run(self, base, !base.is_vector())?
        };
        let mut components = loaded.chunks(words(self.module.ty(value)).into());
        Ok(std::array::from_fn(|_| match components.next() {
            Some(&[word]) => word,
            Some(&[low @ Operand::Temp(_), high]) => self.pair(low, high),
            _ => Operand::Undefined,
        }))
    }

    /// Loads the arguments that a construct reads, so that neither each iteration nor each branch
    /// need. They are loaded again if registers run short.
    pub(super) fn load_arguments_ahead_of(&mut self, construct: Value) -> Result<(), Diagnostic> {
        let module = self.module;
        let mut loads = Vec::new();
        for region in (0..).map_while(|index| module.child(construct, index)) {
            module.walk(region, &mut |value| {
                let is_fixed = |at: Address| {
                    at.space == Space::Argument && at.size >= 4 && module.is_constant(at.offset)
                };
                loads.extend(
                    Address::of(module, value)
                        .is_some_and(is_fixed)
                        .then_some(value),
                );
            });
        }
        loads
            .into_iter()
            .try_for_each(|load| self.access(load, Intrinsic::Load).map(drop))
    }

    /// An instruction with the operands that address `extra` bytes past `place`.
    pub(super) fn reach(&mut self, opcode: Opcode, place: Place, extra: u32) -> Inst {
        let Place {
            mut base,
            mut offset,
            ..
        } = place;
        let format = opcode.format();
        let constant = place.constant + extra;
        // What the offset field cannot hold is added to the pointer, or else to the offset.
        let immediate = constant % (*offset_range(self.chip, format).end() as u32 + 1);
        let excess = Operand::word(constant - immediate);
        let mut fields = Fields {
            offset: immediate as i32,
            ..Fields::default()
        };
        let is_pointer =
            format == Format::Global || opcode.info().sources[0] == crate::isa::Type::B64;
        if !is_pointer {
            offset = self.add(offset, excess);
        } else if excess != Operand::ZERO {
            base = self.wide_sum(false, base, excess);
        }
        if is_pointer && base.constant().is_some() {
            base = self.join(Bank::Scalar, &[base.part(0), base.part(1)]);
        }
        let none = Operand::None;
        let sources = match format {
            Format::Smem => [
                base,
                if offset == Operand::ZERO {
                    none
                } else {
                    self.uniform(offset)
                },
                none,
            ],
            // A uniform pointer takes a 32-bit offset for each lane. A divergent one is the whole
            // address.
            Format::Global if !base.is_vector() => [offset, base, none],
            Format::Global if offset == Operand::ZERO => [base, none, none],
            Format::Global => {
                let wide = self.pair(offset, Operand::ZERO);
                [self.wide_sum(false, base, wide), none, none]
            }
            // The scalar offset is not checked against the buffer's size.
            Format::Buffer => {
                fields.offen = offset != Operand::ZERO;
                [
                    if fields.offen { offset } else { none },
                    base,
                    Operand::ZERO,
                ]
            }
            Format::Scratch if offset == Operand::ZERO && self.chip.scratch_registers[0] == 0 => {
                [none; 3]
            }
            Format::Scratch if !offset.is_vector() => [none, offset, none],
            _ => [offset, none, none],
        };
        Inst::machine(opcode, &[], &sources).with(fields)
    }

    /// Sets what the hints ask of a vector access.
    pub(super) fn apply_hints(&self, inst: &mut Inst, hints: Hints, is_load: bool) {
        inst.exact = hints.has(Hints::COHERENT.with(Hints::VOLATILE));
        if matches!(
            inst.format(),
            Some(Format::Global | Format::Buffer | Format::Image)
        ) {
            let is_coherent = inst.exact;
            // Where there are no scopes, stores always go through to the cache that the device
            // shares.
            let passes_caches = is_load && is_coherent;
            (inst.fields.glc, inst.fields.dlc) = match self.chip.generation {
                Generation::Gfx9 | Generation::Gfx11 => (passes_caches, false),
                // `glc` passes only the L0 cache there, and `dlc` the L1.
                Generation::Gfx10_3 => (passes_caches, passes_caches),
                Generation::Gfx9_4 | Generation::Gfx12 => (false, is_coherent),
            };
            inst.fields.slc = hints.has(Hints::NONTEMPORAL);
        }
    }

    /// A vector load or store of one of an access's [`pieces`], less its data.
    fn transfer(
        &mut self,
        address: Address,
        place: Place,
        start: u32,
        size: u32,
        stores: bool,
    ) -> Inst {
        let mut inst = match two_addresses(address, start)
            .filter(|_| size > 1 << (address.alignment | start).trailing_zeros())
        {
            Some((opcodes, fields)) => {
                Inst::machine(opcodes[usize::from(stores)], &[], &[place.offset]).with(fields)
            }
            None => self.reach(
                transfers(address.space)[usize::from(stores)][size_class(size)],
                place,
                start,
            ),
        };
        inst.memory = address.memory();
        self.apply_hints(&mut inst, address.hints, !stores);
        inst
    }

    /// Loads 1, 2, 4 or 8 words through the scalar cache.
    pub(super) fn scalar_load(&mut self, place: Place, count: u32, memory: Memory) -> Operand {
        let through_descriptor = place.base.temp().is_some_and(|base| base.count == 4);
        let load = self.reach(
            crate::merge_loads::scalar_load(through_descriptor, count as u8),
            place,
            0,
        );
        let build = |this: &mut Self| {
            let result = this.temp(Bank::Scalar, count as u8).into();
            this.emit(Inst {
                defs: [result, Operand::None],
                memory,
                ..load
            });
            result
        };
        self.unordered_loads += u64::from(memory != Memory::NONE);
        // What never changes is loaded once for all that ask.
        if memory == Memory::NONE {
            self.once(load, build)
        } else {
            build(self)
        }
    }

    /// Gives words, of which those that nothing reads may be undefined.
    fn load(
        &mut self,
        value: Value,
        address: Address,
        place: Place,
        base_is_uniform: bool,
    ) -> Vec<Operand> {
        let is_scalar = suits_scalar_cache(address)
            && base_is_uniform
            && !self.divergence.is_divergent(address.offset);
        let used = self.used[value.index()];
        let bytes = 4 * u32::from(words(self.module.ty(value)));
        let mut range = 0..address.size;
        if used != 0 && !address.hints.has(Hints::VOLATILE) {
            range = used.trailing_zeros() * bytes
                ..address.size.min((u8::BITS - used.leading_zeros()) * bytes);
        }
        let mut loaded = vec![Operand::Undefined; range.start as usize / 4];
        for (start, size) in pieces(address, is_scalar, range) {
            let count = size.div_ceil(4);
            let result = if is_scalar {
                self.scalar_load(
                    Place {
                        constant: place.constant + start,
                        ..place
                    },
                    count,
                    address.memory(),
                )
            } else {
                let mut load = self.transfer(address, place, start, size, false);
                load.defs[0] = self.temp(Bank::Vector, count as u8).into();
                self.emit(load);
                if size < 4 {
                    self.bounded(load.defs[0], (1 << (8 * size)) - 1)
                } else {
                    load.defs[0]
                }
            };
            loaded.extend((0..count as u8).map(|at| result.part(at)));
        }
        loaded
    }

    fn store(&mut self, stored: Value, address: Address, place: Place) -> Vec<Operand> {
        let mut data = self.split(&self.components(stored), words(self.module.ty(stored)));
        let half = (address.size == 2).then(|| self.half_of(stored));
        data[0] = half.map_or(data[0], |half| half.word);
        for (start, size) in pieces(address, false, 0..address.size) {
            let mut store = self.transfer(address, place, start, size, true);
            if half.is_some_and(|half| half.is_high) {
                store.op = Op::Machine(high_half_store(address.space));
            }
            let words = size.div_ceil(4) as usize;
            let parts = 1 + usize::from(store.has(Flags::TWO_ADDRESSES));
            let first = store
                .opcode()
                .map_or(parts, |opcode| opcode.info().sources.len())
                - parts;
            for (source, part) in store.sources[first..]
                .iter_mut()
                .zip(data[start as usize / 4..][..words].chunks(words / parts))
            {
                *source = self.join(Bank::Vector, part);
            }
            self.write(store);
        }
        Vec::new()
    }
}
