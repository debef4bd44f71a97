//! Fills in the public records from what the IR and the back ends keep. Nothing past the driver
//! sees those.

use shaderkiln_ir::info::{self as ir, Behaviour, Dependence, Element};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Opcode};
use shaderkiln_ir::{Packing, Scalar, eval};

use super::image::image;
use super::*;
use crate::Binary;

/// The info of a module, which the writer has turned into `spirv`.
pub(crate) fn gather(module: &ir::ShaderInfo, spirv: &[u32]) -> ShaderInfo {
    let ir::ShaderInfo {
        interface, usage, ..
    } = module;
    let gatherer = Gatherer { interface, usage };
    let needs = Needs::of(spirv);
    let sides = interface.workgroup_size.unwrap_or_default();
    let uses_control_barrier = usage.behaviour.has(Behaviour::CONTROL_BARRIER);
    let uses_memory_barrier = usage.behaviour.has(Behaviour::MEMORY_BARRIER);
    ShaderInfo {
        stage: module.stage,
        workgroup_size: interface.workgroup_size,
        spec_workgroup_size: [0, 1, 2]
            .map(|axis| gatherer.figure(sides[axis], &interface.workgroup_dependences[axis])),
        descriptors: all(&interface.descriptors, |it| gatherer.descriptor(it)),
        push_constants: interface.push_constants.map(|range| PushRange {
            offset: range.offset,
            size: range.size,
            layout: layout_id(range.layout),
        }),
        inputs: all(&interface.inputs, |it| gatherer.varying(it)),
        outputs: all(&interface.outputs, |it| gatherer.varying(it)),
        spec_constants: all(&interface.spec_constants, spec_constant),
        layouts: all(&interface.layouts, |it| gatherer.layout(it)),
        ray_data: all(&interface.ray_data, |it| RayData {
            name: it.name.clone(),
            type_name: it.type_name.clone(),
            kind: it.kind,
            size: it.size,
        }),
        constants: all(&interface.constants, |it| Constant {
            member: gatherer.member(&it.field),
            little_endian: it.value.little_endian.clone(),
            big_endian: it.value.big_endian.clone(),
            is_named: it.value.is_named,
        }),
        exported_structs: all(&interface.exported_structs, |&index| layout_id(index)),
        inputs_read: usage.inputs_read.clone(),
        outputs_written: usage.outputs_written.clone(),
        builtins_read: usage.builtins_read.clone(),
        builtins_written: usage.builtins_written.clone(),
        shared_memory: usage.shared_memory,
        spec_shared_memory: gatherer.figure(usage.shared_memory, &usage.shared_memory_dependence),
        discards: usage.behaviour.has(Behaviour::DISCARD),
        uses_derivatives: usage.behaviour.has(Behaviour::DERIVATIVES),
        uses_barriers: uses_control_barrier || uses_memory_barrier,
        uses_control_barrier,
        uses_memory_barrier,
        uses_push_constants: usage.behaviour.has(Behaviour::PUSH_CONSTANTS),
        capabilities: needs.capabilities,
        extensions: needs.extensions,
    }
}

struct Gatherer<'a> {
    interface: &'a ir::Interface,
    usage: &'a ir::Usage,
}

impl Gatherer<'_> {
    fn descriptor(&self, descriptor: &ir::Descriptor) -> Descriptor {
        let access = self.usage.access(descriptor.set, descriptor.binding);
        Descriptor {
            name: descriptor.name.clone(),
            type_name: descriptor.type_name.clone(),
            set: descriptor.set,
            binding: descriptor.binding,
            kind: descriptor.kind,
            count: descriptor.count,
            spec_count: self.figure(descriptor.count.unwrap_or(0), &descriptor.count_dependence),
            layout: descriptor.layout.map(layout_id),
            image: descriptor.image.map(|it| image(it, descriptor.format)),
            input_attachment: descriptor.input_attachment,
            access: Access {
                is_used: access.has(ir::Access::USED),
                reads: access.has(ir::Access::READ),
                writes: access.has(ir::Access::WRITE),
                is_atomic: access.has(ir::Access::ATOMIC),
            },
        }
    }

    fn layout(&self, layout: &ir::Layout) -> Layout {
        Layout {
            name: layout.name.clone(),
            size: layout.size,
            spec_size: self.figure(layout.size, &layout.size_dependence),
            runtime_stride: layout.runtime_stride(),
            members: all(&layout.fields, |field| self.member(field)),
            is_block: layout.block,
            rules: match layout.packing {
                Packing::Std140 => LayoutRules::Std140,
                Packing::Std430 => LayoutRules::Std430,
                Packing::Scalar => LayoutRules::Scalar,
            },
            alignment: layout.alignment,
        }
    }

    fn member(&self, field: &ir::Field) -> Member {
        let shape = &field.shape;
        let element = ir::Shape {
            element: shape.element,
            dimensions: Vec::new(),
        };
        let mut member = Member {
            name: field.name.clone(),
            type_name: shape.name(&self.interface.layouts),
            offset: field.offset,
            matrix_stride: shape.matrix().map(|matrix| matrix.stride),
            is_row_major: shape.matrix().is_some_and(|matrix| matrix.row_major),
            array_strides: all(&shape.dimensions, |dimension| dimension.stride),
            array_lengths: all(&shape.dimensions, |dimension| dimension.length),
            spec_lengths: all(shape.dependent_dimensions(), |dimension| {
                self.figure(dimension.length.unwrap_or(0), &dimension.dependence)
            }),
            element_size: element.size(&self.interface.layouts),
            numeric: None,
            layout: None,
            pointee: None,
        };
        match shape.element {
            Element::Vector(ty) | Element::Matrix(ty, _) => member.numeric = Some(numeric(ty)),
            Element::Struct(index) => member.layout = Some(layout_id(index)),
            Element::Reference(index) => member.pointee = Some(layout_id(index)),
        }
        member
    }

    fn varying(&self, varying: &ir::Varying) -> Varying {
        Varying {
            name: varying.name.clone(),
            type_name: varying.type_name.clone(),
            location: varying.location,
            locations: varying.locations,
            component: varying.component,
            spec_location: self.figure(varying.location, &varying.location_dependence),
            spec_locations: self.figure(varying.locations, &varying.locations_dependence),
            numeric: varying.numeric.map(numeric),
            array_lengths: varying.lengths.clone(),
        }
    }

    fn figure(&self, default_value: u32, dependence: &Option<Dependence>) -> Option<SpecFigure> {
        let dependence = dependence.as_ref()?;
        let constants = dependence.constants_of(self.interface);
        Some(SpecFigure {
            constants: constants.map(spec_constant).collect_vec(),
            default_value,
            step: dependence.step,
            formula: match dependence.step {
                Some(_) => Vec::new(),
                None => dependence.formula.clone(),
            },
        })
    }
}

fn spec_constant(constant: &ir::SpecConstant) -> SpecConstant {
    let ty = ir::Numeric::scalar(constant.scalar);
    let as_float = || eval::to_f64(constant.scalar, constant.default);
    SpecConstant {
        name: constant.name.clone(),
        type_name: ty.name(),
        id: constant.id,
        default_bits: constant.default,
        numeric: numeric(ty),
        default_float: constant.scalar.is_float().then(as_float),
    }
}

pub(super) fn numeric(ty: ir::Numeric) -> Numeric {
    Numeric {
        kind: match ty.scalar {
            Scalar::Bool => ScalarKind::Bool,
            Scalar::F16 | Scalar::F32 | Scalar::F64 => ScalarKind::Float,
            scalar if scalar.is_float() => ScalarKind::OtherFloat,
            scalar if scalar.is_signed() => ScalarKind::Signed,
            _ => ScalarKind::Unsigned,
        },
        component_size: ty.scalar.bytes(),
        columns: ty.columns,
        rows: ty.rows,
    }
}

fn layout_id(index: u32) -> LayoutId {
    LayoutId(index as usize)
}

/// A plain loop: each `map` and `collect` costs every user's first build some time.
fn all<T, U>(items: &[T], convert: impl Fn(&T) -> U) -> Vec<U> {
    let mut converted = Vec::with_capacity(items.len());
    for item in items {
        converted.push(convert(item));
    }
    converted
}

/// What SPIR-V asks of a device. The writer works that out as it goes, so it is read back.
#[derive(Default)]
struct Needs {
    capabilities: Vec<String>,
    extensions: Vec<String>,
}

impl Needs {
    /// Capabilities and then extensions come right after the header (SPIR-V 2.4, "Logical Layout of
    /// a Module").
    fn of(spirv: &[u32]) -> Needs {
        const HEADER_WORDS: usize = 5;
        let mut needs = Needs::default();
        let mut rest = &spirv[HEADER_WORDS..];
        while let [first, ..] = *rest {
            let (instruction, after) = rest.split_at(first as usize >> 16);
            let operands = &instruction[1..];
            match Opcode(first as u16) {
                Opcode::Capability => {
                    let capability = Capability(operands[0]);
                    needs.capabilities.push(capability_name(capability));
                }
                Opcode::Extension => {
                    let bytes = all(operands, |word| word.to_le_bytes());
                    let name = String::from_utf8_lossy(bytes.as_flattened());
                    needs
                        .extensions
                        .push(name.trim_end_matches('\0').to_owned());
                }
                _ => break,
            }
            rest = after;
        }
        needs
    }
}

fn capability_name(capability: Capability) -> String {
    // These are newer than the grammar that names the rest.
    macro_rules! recent {
        ($($name:ident)*) => {
            match capability {
                $(Capability::$name => stringify!($name).to_owned(),)*
                _ => format!("{capability:?}"),
            }
        };
    }
    recent! {
        Float6EXT Float4EXT Float8UnsignedE8M0EXT MXInt8EXT BitcastExtractEXT MultipleWaitQueuesQCOM
        ImageGatherLinearQCOM ImageGatherExtendedModesQCOM CooperativeMatrixDecodeVectorNV
        RayTracingOpacityMicromapExecutionModeKHR SplitBarrierEXT
    }
}

impl Binary {
    /// How the kernel takes its arguments, if this is a compute shader for CUDA or HIP.
    pub fn arguments(&self) -> Option<Arguments> {
        let arguments = self.0.arguments.as_ref()?;
        Some(Arguments {
            buffers: all(&arguments.buffers, |buffer| BufferArgument {
                set: buffer.set,
                binding: buffer.binding,
                element: buffer.element,
                offset: buffer.offset,
            }),
            push_constants: arguments.push_constants,
            size: arguments.size,
        })
    }

    /// The invocations in a subgroup, where the code fixes that.
    pub fn subgroup_size(&self) -> Option<u32> {
        self.0.subgroup_size
    }

    /// In WGSL, MSL and HLSL, where each resource that the shader declares is bound, in the order
    /// of their bindings.
    pub fn slots(&self) -> Vec<Slot> {
        all(&self.0.slots, |slot| Slot {
            source: slot
                .source
                .map(|[set, binding, _]| Binding { set, binding }),
            element: slot.source.map_or(0, |[_, _, element]| element),
            kind: slot.kind,
            group: slot.group,
            index: slot.index,
            type_name: slot.type_name.clone(),
            filters: slot.filters,
            is_writable: slot.is_writable,
            is_write_only: slot.is_write_only,
            compares: slot.compares,
            image: slot.image.map(|(ty, format)| image(ty, format)),
        })
    }
}
