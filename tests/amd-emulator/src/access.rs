//! Loads, stores and atomics on every kind of memory but images.

use shaderkiln_amdgpu::isa::{Flags, Format, Generation, Instruction, Opcode, Operand, Reg, Type};
use shaderkiln_ir::eval::{from_f64, to_f64};

use crate::bits::{Bits, ones};
use crate::operations::split;
use crate::rules::{extend, max, min, scalar_of};
use crate::scalar::NOT_MODELLED;
use crate::wave::{Wave, World};
use crate::{Outcome, require};

/// A buffer's descriptor. Only its first three words are modelled.
struct Descriptor {
    base: u64,
    stride: u64,
    records: u64,
}

/// Where one lane's access goes.
#[derive(Clone, Copy)]
struct Place {
    address: u64,
    /// The bytes from there that are in range. Past them a buffer reads as zero, and drops stores.
    room: u64,
}

/// What an atomic leaves in memory.
pub fn atomic(stem: &str, ty: &str, old: u64, data: u64, comparand: u64) -> Outcome<u64> {
    let width = if ty.ends_with("64") { 64 } else { 32 };
    let scalar = scalar_of(if width == 64 { Type::F64 } else { Type::F32 });
    let float = |rule: fn(f64, f64) -> f64| {
        from_f64(scalar, rule(to_f64(scalar, old), to_f64(scalar, data)))
    };
    let key = |bits: &u64| extend((*bits).into(), width, ty.starts_with('i'));
    let new = match (
        stem.trim_start_matches("atomic_").trim_end_matches("_rtn"),
        ty.starts_with('f'),
    ) {
        ("add", true) => float(|a, b| a + b),
        ("min", true) => float(min),
        ("max", true) => float(max),
        ("add", _) => old.wrapping_add(data),
        ("sub", _) => old.wrapping_sub(data),
        ("min", _) => std::cmp::min_by_key(old, data, key),
        ("max", _) => std::cmp::max_by_key(old, data, key),
        ("and", _) => old & data,
        ("or", _) => old | data,
        ("xor", _) => old ^ data,
        ("swap" | "storexchg", _) => data,
        ("cmpswap" | "cmpst" | "cmpstore", _) => {
            if old == comparand {
                data
            } else {
                old
            }
        }
        _ => return Err(NOT_MODELLED.into()),
    };
    Ok(new & ones(width))
}

impl Wave {
    fn descriptor(&self, operand: Operand) -> Outcome<Descriptor> {
        let first = operand.reg().map_or(0, |reg| reg.index);
        let [head, tail] = [first, first + 2]
            .map(|index| self.read(Reg::scalar(index, 2), 0).known("a descriptor"));
        let head = head?;
        // Addresses have 48 bits, and the top one repeats.
        Ok(Descriptor {
            base: Bits::new(head).sign_extended(48).value,
            stride: head >> 48 & 0x3fff,
            records: tail? & ones(32),
        })
    }

    pub fn scalar_load(&mut self, instruction: &Instruction, world: &World) -> Outcome {
        let Instruction {
            defs: [Some(def), _],
            sources,
            fields,
            ..
        } = *instruction
        else {
            return Ok(());
        };
        let offset = self.read(sources[1], 0).known("an offset")? + fields.offset as u64;
        let (base, size) = match sources[0].reg().map(|reg| reg.count) {
            Some(4) => self
                .descriptor(sources[0])
                .map(|descriptor| (descriptor.base, descriptor.records))?,
            _ => (self.read(sources[0], 0).known("an address")?, u64::MAX),
        };
        require(
            (base | offset).is_multiple_of(4),
            "the address is not aligned",
        )?;
        for (index, offset) in def.indices().zip((offset..).step_by(4)) {
            let bits = if offset < size {
                world.device.load(base.wrapping_add(offset), 4, true)?
            } else {
                Bits::default()
            };
            self.set_word(index, 0, bits);
        }
        let start = base.wrapping_add(offset);
        self.counters
            .scalar_addresses
            .push(start..start + 4 * u64::from(def.count));
        Ok(())
    }

    /// `offset` stands for the instruction's own.
    fn place(&self, instruction: &Instruction, lane: usize, offset: i64) -> Outcome<Place> {
        let Instruction {
            opcode,
            sources,
            fields,
            ..
        } = *instruction;
        let first = self.read(sources[0], lane).known("an address")?;
        let scalar = |index: usize| self.read(sources[index], 0).known("an address");
        let address = match opcode.format() {
            Format::Ds => first.wrapping_add_signed(offset) & ones(32),
            Format::Global => first.wrapping_add(scalar(1)?).wrapping_add_signed(offset),
            Format::Scratch => {
                let register = if self.setup.chip.generation == Generation::Gfx9 {
                    self.read(Reg::scalar(Reg::FLAT_SCRATCH, 2), 0)
                } else {
                    self.scratch_register
                };
                require(
                    register == Bits::new(self.scratch_address),
                    "FLAT_SCRATCH has not been set up",
                )?;
                let rest = scalar(1)?.wrapping_add_signed(offset);
                let has_both = sources[..2].iter().all(|source| *source != Operand::None);
                require(
                    !has_both || (first & 3) + (rest & 3) < 4,
                    "hazard: a carry out of the low bits of a scratch address",
                )?;
                first + rest
            }
            _ => {
                let Descriptor {
                    base,
                    stride,
                    records,
                } = self.descriptor(sources[1])?;
                let (index, within) = if fields.idxen {
                    (first & ones(32), first >> 32)
                } else {
                    (0, first)
                };
                let within = within.wrapping_add_signed(offset);
                let room = if stride == 0 {
                    records.saturating_sub(within + scalar(2)?)
                } else {
                    u64::MAX * u64::from(index < records)
                };
                return Ok(Place {
                    address: base + scalar(2)? + index * stride + within,
                    room,
                });
            }
        };
        Ok(Place {
            address,
            room: u64::MAX,
        })
    }

    fn load(
        &self,
        format: Format,
        world: &World,
        lane: usize,
        address: u64,
        size: u32,
    ) -> Outcome<Bits> {
        match format {
            Format::Ds => world.lds.load(address, size),
            Format::Scratch => self.scratch[lane].load(address, size),
            _ => world.device.load(address, size, false),
        }
    }

    fn store(
        &mut self,
        format: Format,
        world: &mut World,
        lane: usize,
        address: u64,
        size: u32,
        bits: Bits,
    ) -> Outcome {
        match format {
            Format::Ds => world.lds.store(address, size, bits),
            Format::Scratch => self.scratch[lane].store(address, size, bits),
            _ => {
                let is_being_read = self
                    .counters
                    .scalar_addresses
                    .iter()
                    .any(|range| range.contains(&address));
                require(
                    !is_being_read,
                    "a scalar load of this address is outstanding",
                )?;
                world.device.store(address, size, bits)
            }
        }
    }

    /// The instructions that use the LDS's crossbar, and not its memory.
    fn permute(&mut self, instruction: &Instruction, def: Reg) -> Outcome {
        let (
            exec,
            Instruction {
                opcode,
                sources,
                fields,
                ..
            },
        ) = (self.exec()?, *instruction);
        let pattern = fields.offset as usize;
        let mut results = Vec::new();
        for lane in self.lanes()? {
            let address = self.read(sources[0], lane);
            let (from, data) = match opcode {
                // From gfx10 on it stays within 32 lanes.
                Opcode::ds_bpermute_b32 => {
                    let reach = if crate::is_gfx9(self.setup.chip) {
                        63
                    } else {
                        31
                    };
                    (
                        (address.unknown == 0).then_some(
                            lane & !reach | ((address.value as usize + pattern) / 4) & reach,
                        ),
                        sources[1],
                    )
                }
                Opcode::ds_swizzle_b32 if pattern >> 8 == 0x80 => (
                    Some(lane & !3 | pattern >> (2 * (lane & 3)) & 3),
                    sources[0],
                ),
                Opcode::ds_swizzle_b32 if pattern < 0x8000 => (
                    Some(lane & 32 | ((lane & pattern | pattern >> 5) ^ pattern >> 10) & 31),
                    sources[0],
                ),
                _ => return Err(NOT_MODELLED.into()),
            };
            results.push((
                lane,
                from.map_or(Bits::UNKNOWN, |from| {
                    if exec >> from & 1 == 1 {
                        self.read(data, from)
                    } else {
                        Bits::default()
                    }
                }),
            ));
        }
        results
            .into_iter()
            .for_each(|(lane, bits)| self.write(def, lane, bits));
        Ok(())
    }

    fn update(
        &mut self,
        instruction: &Instruction,
        world: &mut World,
        lane: usize,
        place: Place,
        size: u32,
    ) -> Outcome {
        let (opcode, format, (stem, ty, _)) = (
            instruction.opcode,
            instruction.opcode.format(),
            split(instruction.opcode),
        );
        let count = (size / 4) as u8;
        let last = instruction.sources[opcode.info().sources.len() - 1]
            .reg()
            .ok_or(NOT_MODELLED)?;
        let part = |index: u8| {
            self.read(
                Reg {
                    index: last.index + u16::from(index),
                    count,
                },
                lane,
            )
        };
        let (data, comparand) = match stem {
            "cmpst_rtn" => (part(0), self.read(instruction.sources[1], lane)),
            "cmpstore_rtn" => (self.read(instruction.sources[1], lane), part(0)),
            "atomic_cmpswap" => (part(0), part(count)),
            _ => (part(0), Bits::default()),
        };
        let mut old = Bits::default();
        if place.room >= size.into() {
            old = self.load(format, world, lane, place.address, size)?;
            let mut new = Bits::new(atomic(stem, ty, old.value, data.value, comparand.value)?);
            if (data.unknown
                | comparand.unknown
                | if stem.starts_with("storexchg") {
                    0
                } else {
                    old.unknown
                })
                != 0
            {
                new.unknown = u64::MAX;
            }
            self.store(format, world, lane, place.address, size, new)?;
        }
        instruction.defs[0]
            .into_iter()
            .for_each(|def| self.write(def, lane, old));
        Ok(())
    }

    pub fn access(&mut self, instruction: &Instruction, world: &mut World) -> Outcome {
        let Instruction {
            opcode,
            defs: [def, _],
            sources,
            fields,
        } = *instruction;
        let (format, (stem, ty, _)) = (opcode.format(), split(opcode));
        let (is_load, is_store) = (opcode.has(Flags::LOAD), opcode.has(Flags::STORE));
        if !is_load && !is_store {
            // Caches are not modelled, so invalidating one does nothing.
            return def.map_or(Ok(()), |def| self.permute(instruction, def));
        }
        let is_high = stem.contains("d16_hi");
        let ty = if ty.is_empty() {
            stem.split('_').nth(1).unwrap_or("")
        } else {
            ty
        };
        let size = ty
            .get(1..)
            .and_then(|bits| bits.parse::<u32>().ok())
            .ok_or(NOT_MODELLED)?
            / 8;
        let alignment = if format == Format::Ds || (is_load && is_store) {
            size.next_power_of_two()
        } else {
            size.min(4)
        };
        let unit = i64::from(size) * if stem.contains("stride64") { 64 } else { 1 };
        let offsets = match opcode.has(Flags::TWO_ADDRESSES) {
            true => vec![
                unit * i64::from(fields.offset),
                unit * i64::from(fields.offset1),
            ],
            false => vec![fields.offset.into()],
        };
        let first_data =
            opcode.info().sources.len() - offsets.len().min(opcode.info().sources.len());
        for lane in self.lanes()? {
            let places = offsets
                .iter()
                .map(|&offset| self.place(instruction, lane, offset))
                .collect::<Outcome<Vec<_>>>()?;
            for (which, place) in places.into_iter().enumerate() {
                require(
                    place.address % u64::from(alignment) == 0,
                    "the address is not aligned",
                )?;
                if is_load && is_store {
                    self.update(instruction, world, lane, place, size)?;
                    continue;
                }
                let (words, piece) = (size.div_ceil(4) as u16, size.min(4));
                for word in 0..words {
                    let (address, is_inside) = (
                        place.address + 4 * u64::from(word),
                        u64::from(4 * u32::from(word) + piece) <= place.room,
                    );
                    if let Some(def) = def {
                        let bits = if is_inside {
                            self.load(format, world, lane, address, piece)?
                        } else {
                            Bits::default()
                        };
                        let bits = if ty.starts_with('i') {
                            bits.sign_extended(8 * piece)
                        } else {
                            bits
                        };
                        let bits = match is_high {
                            true => self.word(def.index, lane).with_part(16, 16, bits),
                            false => bits,
                        };
                        self.set_word(def.index + which as u16 * words + word, lane, bits);
                    } else if let Some(data) =
                        sources[first_data + which].reg().filter(|_| is_inside)
                    {
                        let bits = self
                            .word(data.index + word, lane)
                            .part(16 * u32::from(is_high), 32);
                        self.store(format, world, lane, address, piece, bits)?;
                    }
                }
            }
        }
        Ok(())
    }
}
