//! Sampling, reading, writing and asking about images.

use shaderkiln_ir::native::Hints;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::{Dim, ImageOperands, Opcode as Spv};
use shaderkiln_ir::{Image, Memory, Op, Traits, TypeKind, Value};

use super::descriptor::Descriptor;
use super::image_address::{Point, axes};
use super::{Parts, Selector};
use crate::convention::Input;
use crate::isa::{Fields, Flags, Format, Opcode, Opcode::*};
use crate::mir::{Bank, Inst, Operand};

type Words = Result<Vec<Operand>, Diagnostic>;

/// An instruction on an image, with its optional operands by name.
#[derive(Clone)]
struct Request {
    value: Value,
    handle: Value,
    image: Image,
    descriptor: Descriptor,
    hints: Hints,
    bias: Option<Operand>,
    lod: Option<Operand>,
    gradients: Vec<Vec<Operand>>,
    /// One, or one for each texel of a gather.
    offsets: Vec<Vec<Operand>>,
    sample: Option<Operand>,
    least_lod: Option<Operand>,
}

/// The opcodes of an atomic on an image and on a texel buffer.
fn atomic_opcodes(opcode: Spv) -> Option<[Opcode; 2]> {
    Some(match opcode {
        Spv::AtomicIAdd => [image_atomic_add, buffer_atomic_add_u32],
        Spv::AtomicISub => [image_atomic_sub, buffer_atomic_sub_u32],
        Spv::AtomicSMin => [image_atomic_smin, buffer_atomic_min_i32],
        Spv::AtomicUMin => [image_atomic_umin, buffer_atomic_min_u32],
        Spv::AtomicSMax => [image_atomic_smax, buffer_atomic_max_i32],
        Spv::AtomicUMax => [image_atomic_umax, buffer_atomic_max_u32],
        Spv::AtomicAnd => [image_atomic_and, buffer_atomic_and_b32],
        Spv::AtomicOr => [image_atomic_or, buffer_atomic_or_b32],
        Spv::AtomicXor => [image_atomic_xor, buffer_atomic_xor_b32],
        Spv::AtomicExchange => [image_atomic_swap, buffer_atomic_swap_b32],
        Spv::AtomicCompareExchange => [image_atomic_cmpswap, buffer_atomic_cmpswap_b32],
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn image(&mut self, value: Value, opcode: Spv) -> Result<Parts, Diagnostic> {
        let request = self.request(value, opcode)?;
        let name = opcode.name().unwrap_or_default();
        let found = match opcode {
            Spv::ImageFetch | Spv::ImageRead => self.read_texel(&request),
            Spv::ImageWrite => self.write_texel(&request),
            Spv::ImageGather | Spv::ImageDrefGather | Spv::ImageQueryLod => {
                self.sample(&request, name)
            }
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => self.size(&request),
            Spv::ImageQueryLevels => self
                .resource_info(&request, Operand::ZERO, 0b1000)
                .map(|info| vec![info[3]]),
            Spv::ImageQuerySamples => {
                self.with_descriptors(&[request.descriptor], |this, loaded| {
                    let exponent = this.extract_bits(
                        false,
                        loaded[0].part(3),
                        Operand::word(this.chip.samples_bit),
                        Operand::word(4),
                    );
                    Ok(vec![this.shift_left(Operand::word(1), exponent)])
                })
            }
            _ if name.starts_with("ImageSample") && name.ends_with("Lod") => {
                self.sample(&request, name)
            }
            _ => match atomic_opcodes(opcode) {
                Some(opcodes) => self.texel_atomic(&request, opcodes),
                None => Err(self.refusal(value, &format!("`Op{name}`"))),
            },
        }?;
        Ok(std::array::from_fn(|at| {
            found.get(at).copied().unwrap_or(Operand::Undefined)
        }))
    }

    fn request(&mut self, value: Value, opcode: Spv) -> Result<Request, Diagnostic> {
        let module = self.module;
        let operands = self.module.operands(value);
        let unknown = |this: &Self| this.refusal(value, &format!("this form of `Op{opcode:?}`"));
        let mut handle = *operands.first().ok_or_else(|| unknown(self))?;
        if module[handle].op == Op::Generic(Spv::ImageTexelPointer) {
            handle = module.operand(handle, 0);
        }
        let (TypeKind::Image(image) | TypeKind::SampledImage(image)) =
            module.types.kind(module.ty(handle))
        else {
            return Err(unknown(self));
        };
        let (mut descriptor, qualifiers) = self.handle(value, handle, false)?;
        let is_narrow = |&operand: &Value| {
            module
                .ty(operand)
                .component()
                .is_some_and(|scalar| scalar.bits() != 32)
        };
        if image.texel.bits() != 32
            || operands.iter().any(is_narrow)
            || image.dim.0 > Dim::SubpassData.0
        {
            return Err(unknown(self));
        } else if image.dim == Dim::Buffer {
            descriptor.words = 4;
        }
        let hints = [
            (Traits::COHERENT, Hints::COHERENT),
            (Traits::VOLATILE, Hints::VOLATILE),
        ];
        let hints = hints
            .into_iter()
            .filter(|pair| qualifiers.traits.has(pair.0))
            .fold(Hints::NONE, |all, pair| all | pair.1);
        let (bias, lod, gradients, offsets, sample, least_lod) = Default::default();
        let mut request = Request {
            value,
            handle,
            image,
            descriptor,
            hints,
            bias,
            lod,
            gradients,
            offsets,
            sample,
            least_lod,
        };

        let mask_at = (0..operands.len())
            .find(|&at| module.literal_operand(value, at).is_some())
            .unwrap_or(operands.len());
        let mask = self.literal(value, mask_at);
        let mut rest = operands.iter().skip(mask_at + 1).copied();
        for flag in (0..32)
            .map(|bit| ImageOperands(1 << bit))
            .filter(|flag| mask & flag.0 != 0)
        {
            let mut next = || rest.next().ok_or_else(|| unknown(self));
            match flag {
                ImageOperands::Bias => request.bias = Some(self.scalar(next()?)),
                ImageOperands::Lod => request.lod = Some(self.scalar(next()?)),
                ImageOperands::Grad => {
                    request.gradients = vec![self.components(next()?), self.components(next()?)]
                }
                ImageOperands::ConstOffset | ImageOperands::Offset => {
                    request.offsets = vec![self.components(next()?)]
                }
                ImageOperands::ConstOffsets => {
                    request.offsets = module
                        .operands(next()?)
                        .iter()
                        .map(|&offset| self.components(offset))
                        .collect();
                }
                ImageOperands::Sample => request.sample = Some(self.scalar(next()?)),
                ImageOperands::MinLod => request.least_lod = Some(self.scalar(next()?)),
                ImageOperands::MakeTexelAvailable | ImageOperands::MakeTexelVisible => {
                    request.hints |= Hints::COHERENT
                }
                ImageOperands::VolatileTexel => request.hints |= Hints::VOLATILE,
                ImageOperands::NonPrivateTexel
                | ImageOperands::SignExtend
                | ImageOperands::ZeroExtend => {}
                ImageOperands::Nontemporal => request.hints |= Hints::NONTEMPORAL,
                _ => return Err(unknown(self)),
            }
        }
        Ok(request)
    }

    /// The components of a result that something reads; at least one.
    fn wanted(&self, value: Value) -> u8 {
        (self.used[value.index()] & ((1 << self.module.ty(value).rows()) - 1)).max(1)
    }

    /// An instruction on `address`, less its descriptors.
    fn on_image(
        &mut self,
        request: &Request,
        opcode: Opcode,
        address: &[Operand],
        mask: u8,
    ) -> Inst {
        let fields = match opcode.format() {
            Format::Buffer => Fields {
                idxen: true,
                ..Fields::default()
            },
            _ => Fields {
                mask,
                dimension: self.dimension(request.image),
                unorm: request.image.storage && !self.chip.has_long_descriptor_accesses,
                ..Fields::default()
            },
        };
        let offset = if opcode.format() == Format::Buffer {
            Operand::ZERO
        } else {
            Operand::None
        };
        let mut inst = Inst::machine(
            opcode,
            &[],
            &[self.join(Bank::Vector, address), Operand::None, offset],
        )
        .with(fields);
        // What a sampler reads cannot change during a draw.
        inst.memory = if request.image.storage {
            Memory::BUFFER
        } else {
            Memory::NONE
        };
        self.apply_hints(&mut inst, request.hints, !opcode.has(Flags::STORE));
        inst
    }

    /// Runs an instruction that gives the components in `mask`, packed together.
    fn receive(&mut self, mut inst: Inst, descriptors: &[Descriptor], mask: u8) -> Words {
        self.with_descriptors(descriptors, |this, loaded| {
            let result = this.temp(Bank::Vector, mask.count_ones() as u8);
            inst.sources[1..=loaded.len()].copy_from_slice(loaded);
            this.emit(Inst {
                defs: [result.into(), Operand::None],
                ..inst
            });
            let packed = |at: u8| {
                result
                    .word((mask & ((1 << at) - 1)).count_ones() as u8)
                    .into()
            };
            Ok((0..4)
                .map(|at| {
                    if mask >> at & 1 != 0 {
                        packed(at)
                    } else {
                        Operand::Undefined
                    }
                })
                .collect())
        })
    }

    /// Sampling and gathering, by the parts of the instruction's name.
    fn sample(&mut self, request: &Request, name: &str) -> Words {
        let Request { value, image, .. } = *request;
        let gathers = name.ends_with("Gather");
        let is_query = name == "ImageQueryLod";
        let mut coordinates = self.components(self.module.operand(value, 1));
        let mut reference = name.contains("Dref").then(|| self.source(value, 2));
        if let (true, Some(&divisor)) = (name.contains("Proj"), coordinates.get(axes(image))) {
            let scale = self.op(v_rcp_f32, &[divisor]);
            coordinates
                .iter_mut()
                .chain(&mut reference)
                .for_each(|word| *word = self.op(v_mul_f32, &[*word, scale]));
        }
        coordinates.resize(
            axes(image) + usize::from(image.arrayed && !is_query),
            Operand::ZERO,
        );
        let mut point = self.sampled_point(
            image,
            Point {
                coordinates,
                gradients: request.gradients.clone(),
            },
        );
        if is_query && image.arrayed && image.dim != Dim::Cube {
            point.coordinates.push(Operand::ZERO);
        }
        let lod = request.lod.filter(|&lod| lod != Operand::ZERO);
        let level = match lod {
            _ if !point.gradients.is_empty() => "_d",
            Some(_) => "_l",
            None if request.bias.is_some() => "_b",
            None if request.lod.is_some() || gathers => "_lz",
            None => "",
        };
        let part = |present: bool, text| if present { text } else { "" };
        let stem = if is_query {
            "image_get_lod"
        } else if gathers {
            "image_gather4"
        } else {
            "image_sample"
        };
        let suffixes = [
            part(reference.is_some(), "_c"),
            level,
            part(request.least_lod.is_some(), "_cl"),
            part(!request.offsets.is_empty(), "_o"),
        ];
        let spelling = stem.to_owned() + &suffixes.concat();
        let opcode = Opcode::ALL
            .iter()
            .rev()
            .find(|opcode| opcode.name() == spelling)
            .filter(|opcode| opcode.exists(self.chip));
        let &opcode =
            opcode.ok_or_else(|| self.refusal(value, &format!("this form of `Op{name}`")))?;

        let descriptors = [
            request.descriptor,
            self.handle(value, request.handle, true)?.0,
        ];
        let (mask, returned) = match self
            .module
            .constant_bits(self.module.operands(value).get(2).copied().unwrap_or(value))
        {
            Some(component) if name == "ImageGather" => (1 << (component % 4), 15),
            _ if gathers => (1, 15),
            _ => (self.wanted(value), self.wanted(value)),
        };
        let mut texels = Vec::new();
        for at in 0..request.offsets.len().max(1) {
            let offset = request
                .offsets
                .get(at)
                .map(|offset| self.packed_offset(offset));
            let before = offset
                .into_iter()
                .chain(request.bias)
                .chain(reference)
                .chain(point.gradients.concat());
            let address: Vec<Operand> = before
                .chain(point.coordinates.clone())
                .chain(lod)
                .chain(request.least_lod)
                .collect();
            let inst = self.on_image(request, opcode, &address, mask);
            texels.push(self.receive(inst, &descriptors, returned)?);
        }
        // With four offsets, each gives the texel at its own corner, which comes last.
        Ok(if texels.len() == 1 {
            texels.swap_remove(0)
        } else {
            texels.iter().map(|four| four[3]).collect()
        })
    }

    /// The whole-number address of a texel.
    fn texel_address(
        &mut self,
        request: &Request,
        coordinates: Value,
        sample: Option<Operand>,
    ) -> Vec<Operand> {
        let image = request.image;
        let mut address = self.components(coordinates);
        address.resize(
            axes(image) + usize::from(image.arrayed && image.dim != Dim::Cube),
            Operand::ZERO,
        );
        for (word, &offset) in address.iter_mut().zip(request.offsets.iter().flatten()) {
            *word = self.add(*word, offset);
        }
        if image.dim == Dim::SubpassData {
            for (axis, word) in (0..2).zip(&mut address) {
                let position = self.input(Input::FragCoord(axis));
                let pixel = self.op(v_cvt_i32_f32, &[position]);
                *word = self.add(*word, pixel);
            }
        } else if self.is_stored_as_row(image) {
            address.insert(1, Operand::ZERO);
        }
        address.extend(sample.filter(|_| image.multisampled));
        address.extend(request.lod.filter(|&lod| lod != Operand::ZERO));
        address
    }

    fn read_texel(&mut self, request: &Request) -> Words {
        let address = self.texel_address(
            request,
            self.module.operand(request.value, 1),
            request.sample,
        );
        let mut mask = self.wanted(request.value);
        let opcode = match request.lod {
            _ if request.image.dim == Dim::Buffer => {
                mask = (mask + 1).next_power_of_two() - 1;
                [
                    buffer_load_format_x,
                    buffer_load_format_xy,
                    buffer_load_format_xyz,
                    buffer_load_format_xyzw,
                ][mask.ilog2() as usize]
            }
            None | Some(Operand::ZERO) => image_load,
            Some(_) => image_load_mip,
        };
        let inst = self.on_image(request, opcode, &address, mask);
        self.receive(inst, &[request.descriptor], mask)
    }

    fn write_texel(&mut self, request: &Request) -> Words {
        let address = self.texel_address(
            request,
            self.module.operand(request.value, 1),
            request.sample,
        );
        let mut texel = self.components(self.module.operand(request.value, 2));
        texel.resize(4, Operand::ZERO);
        let opcode = match request.lod {
            _ if request.image.dim == Dim::Buffer => buffer_store_format_xyzw,
            None | Some(Operand::ZERO) => image_store,
            Some(_) => image_store_mip,
        };
        let mut inst = self.on_image(request, opcode, &address, 15);
        inst.sources[3] = self.join(Bank::Vector, &texel);
        self.with_descriptors(&[request.descriptor], |this, loaded| {
            inst.sources[1] = loaded[0];
            this.write(inst);
            Ok(Vec::new())
        })
    }

    fn texel_atomic(&mut self, request: &Request, opcodes: [Opcode; 2]) -> Words {
        let value = request.value;
        let operands = self.module.operands(request.value);
        let address = self.texel_address(
            request,
            self.module.operand(operands[0], 1),
            Some(self.source(operands[0], 2)),
        );
        let count = 1 + usize::from(opcodes[0] == image_atomic_cmpswap);
        let data: Vec<Operand> = operands[operands.len() - count..]
            .iter()
            .map(|&operand| self.scalar(operand))
            .collect();
        let mut inst = self.on_image(
            request,
            opcodes[usize::from(request.image.dim == Dim::Buffer)],
            &address,
            (1 << count) - 1,
        );
        self.with_descriptors(&[request.descriptor], |this, loaded| {
            inst.sources[1] = loaded[0];
            let returned = if inst.format() == Some(Format::Image) {
                count as u8
            } else {
                1
            };
            Ok(this.atomic_in_place(
                inst,
                &data,
                if this.used[value.index()] == 0 {
                    0
                } else {
                    returned
                },
            ))
        })
    }

    fn resource_info(&mut self, request: &Request, lod: Operand, mask: u8) -> Words {
        let inst = self.on_image(request, image_get_resinfo, &[lod], mask);
        self.receive(inst, &[request.descriptor], mask)
    }

    fn size(&mut self, request: &Request) -> Words {
        let Request { value, image, .. } = *request;
        if image.dim == Dim::Buffer {
            return self.with_descriptors(&[request.descriptor], |_, loaded| {
                Ok(vec![loaded[0].part(2)])
            });
        }
        let lod = self
            .module
            .operands(value)
            .get(1)
            .map_or(Operand::ZERO, |&lod| self.scalar(lod));
        if image.arrayed && self.is_stored_as_row(image) {
            return self
                .resource_info(request, lod, 0b101)
                .map(|info| vec![info[0], info[2]]);
        }
        let mut size = self.resource_info(request, lod, self.wanted(value))?;
        if image.dim == Dim::Cube && size[2] != Operand::Undefined {
            let four_sixths = self.op(v_mul_hi_u32, &[size[2], Operand::word(0xaaaa_aaab)]);
            size[2] = self.shift_right(four_sixths, Operand::word(2));
        }
        Ok(size)
    }
}
