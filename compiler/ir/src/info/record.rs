//! Records a module's [`Interface`] from its global variables.

use super::dependence::{Dependence, Dependences};
use super::layout::with_dimensions;
use super::{Constant, Dimension, Element, Field, Layout, Numeric, RayData, RayDataKind, Shape};
use super::{Descriptor, DescriptorKind, Interface, PushConstants, SpecConstant, Varying};
use crate::layout::{Measurer, Rules};
use crate::lean::{CollectVec, Map, PushEach};
use crate::spv::{Dim, ImageFormat, Opcode, StorageClass};
use crate::{Image, MatrixLayout, Module, Op, Packing, Scalar, Traits, Type, TypeKind, Value};

/// What a descriptor's declaration says beyond its [`Descriptor`].
#[derive(Clone, Copy, Debug)]
pub struct Declared {
    /// The type of one element.
    pub kind: TypeKind,
    /// A storage image's format.
    pub format: Option<ImageFormat>,
    /// Its qualifiers, and those that all the members of its block have.
    pub traits: Traits,
}

impl Declared {
    /// That of a global variable.
    pub fn of(module: &Module, variable: Value) -> Declared {
        let types = &module.types;
        let element = types.without_arrays(
            types
                .as_pointer(module.ty(variable))
                .map_or(Type::VOID, |it| it.0),
        );
        let own = module
            .variable(variable)
            .map(|variable| &variable.qualifiers);
        let common = types
            .members(element)
            .iter()
            .map(|member| member.qualifiers.traits)
            .reduce(|a, b| a & b);
        let traits = own.map_or(Traits::NONE, |own| own.traits) | common.unwrap_or_default();
        Declared {
            kind: types.kind(element),
            format: own.and_then(|own| own.format),
            traits,
        }
    }
}

impl Module {
    /// Fills in `info.interface`. Call it on the front end's module, while every declared global is
    /// still there.
    pub fn record_interface(&mut self) {
        let mut recorder = Recorder {
            module: self,
            interface: Interface::default(),
            indices: Map::default(),
            references: Vec::new(),
            declared: Vec::new(),
            dependences: Dependences::default(),
        };
        for index in 0..recorder.module.globals.len() {
            recorder.global(recorder.module.globals[index]);
        }
        // A block may be reached only by a cast from an integer.
        for number in Type::VOID.0..recorder.module.types.count() as u32 {
            if let Some((block, StorageClass::PhysicalStorageBuffer)) =
                recorder.module.types.as_pointer(Type(number))
                && recorder
                    .module
                    .types
                    .as_struct(block)
                    .is_some_and(|it| it.block && !it.members.is_empty())
            {
                recorder.layout(block);
            }
        }
        recorder.exports();
        recorder.follow_references();
        if let Some(size) = recorder.module.info.workgroup_size {
            for (axis, &side) in size.iter().enumerate() {
                recorder.interface.workgroup_dependences[axis] =
                    recorder.dependences.of_value(recorder.module, side);
            }
        }
        let mut interface = recorder.interface;
        self.info.declared = recorder.declared;
        if let Some([x, y, z]) = self.info.workgroup_size {
            interface.workgroup_size = Some([
                self.default_count(x),
                self.default_count(y),
                self.default_count(z),
            ]);
        }
        interface.spec_constants = self
            .spec_constants
            .iter()
            .filter_map(|&value| spec_constant(self, value))
            .collect_vec();
        self.info.interface = interface;
    }
}

fn spec_constant(module: &Module, value: Value) -> Option<SpecConstant> {
    let Op::SpecConstant { id, default } = module[value].op else {
        return None;
    };
    let axis = module
        .info
        .workgroup_size
        .and_then(|size| size.iter().position(|side| *side == value));
    let name = match (module.names.get(&value), axis) {
        (Some(name), _) => name.clone(),
        (None, Some(axis)) => format!("local_size_{}", ["x", "y", "z"][axis]),
        (None, None) => format!("constant_{id}"),
    };
    Some(SpecConstant {
        name,
        id,
        scalar: module.ty(value).component()?,
        default,
    })
}

struct Recorder<'a> {
    module: &'a mut Module,
    interface: Interface,
    /// Each struct's place in the interface's layouts.
    indices: Map<Type, u32>,
    /// The layout and field of each buffer reference not yet followed, and the block that it points
    /// at.
    references: Vec<(usize, usize, Type)>,
    declared: Vec<Declared>,
    dependences: Dependences,
}

impl Recorder<'_> {
    fn global(&mut self, variable: Value) {
        let Some((ty, storage)) = self.module.types.as_pointer(self.module.ty(variable)) else {
            return;
        };
        let element = self.module.types.without_arrays(ty);
        match storage {
            StorageClass::Input => {
                let mut varyings = self.varyings(variable);
                self.interface.inputs.append(&mut varyings);
            }
            StorageClass::Output => {
                let mut varyings = self.varyings(variable);
                self.interface.outputs.append(&mut varyings);
            }
            StorageClass::Uniform => self.descriptor(variable, ty, DescriptorKind::UniformBuffer),
            StorageClass::StorageBuffer => {
                self.descriptor(variable, ty, DescriptorKind::StorageBuffer)
            }
            StorageClass::UniformConstant => {
                if let Some(kind) = handle_kind(self.module, element) {
                    self.descriptor(variable, ty, kind);
                }
            }
            StorageClass::PushConstant => {
                let Some(layout) = self.layout(element) else {
                    return;
                };
                let block = &self.interface.layouts[layout as usize];
                let offset = block
                    .fields
                    .iter()
                    .map(|field| field.offset)
                    .min()
                    .unwrap_or(0)
                    & !3;
                let size = (block.size - offset).saturating_add(3) & !3;
                self.interface.push_constants = Some(PushConstants {
                    layout,
                    offset,
                    size,
                });
            }
            StorageClass::ShaderRecordBufferKHR => {
                self.ray_data(variable, ty, RayDataKind::ShaderRecord)
            }
            StorageClass::RayPayloadKHR => self.ray_data(variable, ty, RayDataKind::Payload),
            StorageClass::IncomingRayPayloadKHR => {
                self.ray_data(variable, ty, RayDataKind::IncomingPayload)
            }
            StorageClass::CallableDataKHR => self.ray_data(variable, ty, RayDataKind::CallableData),
            StorageClass::IncomingCallableDataKHR => {
                self.ray_data(variable, ty, RayDataKind::IncomingCallableData)
            }
            StorageClass::HitAttributeKHR => self.ray_data(variable, ty, RayDataKind::HitAttribute),
            _ => {}
        }
    }

    fn ray_data(&mut self, variable: Value, ty: Type, kind: RayDataKind) {
        let element = self.module.types.without_arrays(ty);
        let size = if kind == RayDataKind::ShaderRecord {
            let layout = self.layout(element);
            layout.map_or(0, |index| self.interface.layouts[index as usize].size)
        } else {
            let mut measurer = Measurer::new(Rules::Block(Packing::Scalar));
            let size = measurer.extent_by_default(self.module, ty).size;
            size.min(u32::MAX.into()) as u32
        };
        let lengths = self.module.default_lengths(ty);
        let type_name = with_dimensions(element_name(self.module, element), lengths.into_iter());
        let Some(variable) = self.module.variable(variable) else {
            return;
        };
        let has_name = !variable.name.is_empty();
        self.interface.ray_data.push(RayData {
            name: if has_name {
                variable.name.owned()
            } else {
                type_name.clone()
            },
            type_name,
            kind,
            size,
        });
    }

    fn exports(&mut self) {
        for export in self.module.info.exports.clone() {
            let Some(value) = export.value else {
                let layout = self.layout(export.ty);
                self.interface.exported_structs.push_each(layout);
                continue;
            };
            if let Some(shape) = self.shape(export.ty, export.matrix) {
                let field = Field {
                    name: export.name,
                    offset: 0,
                    shape,
                };
                self.interface.constants.push(Constant { field, value });
            }
        }
    }

    fn descriptor(&mut self, variable: Value, ty: Type, kind: DescriptorKind) {
        let element = self.module.types.without_arrays(ty);
        let layout = self.layout(element);
        let lengths = self.module.default_lengths(ty);
        let count = lengths
            .iter()
            .try_fold(1u32, |count, &length| Some(count.saturating_mul(length?)));
        let dependences = self
            .dependences
            .of_lengths(self.module, ty)
            .into_iter()
            .zip(lengths);
        let mut factors = Vec::new();
        let mut fixed = 1u32;
        for (dependence, length) in dependences {
            match dependence {
                Some(dependence) => factors.push(dependence),
                None => fixed = fixed.saturating_mul(length.unwrap_or(1)),
            }
        }
        let product = count.and(Dependence::of_product(factors));
        let count_dependence = product.map(|it| it.times(fixed));
        let declared = Declared::of(self.module, variable);
        let mut type_name = element_name(self.module, element);
        if declared.traits.has(Traits::SAMPLER_BUFFER) {
            type_name = type_name.replace("texture", "sampler");
        }
        let Some(variable) = self
            .module
            .variable(variable)
            .filter(|variable| !variable.qualifiers.traits.has(Traits::HEAP))
        else {
            return;
        };
        let name = if variable.name.is_empty() {
            type_name.clone()
        } else {
            variable.name.owned()
        };
        let (set, binding) = (
            variable.qualifiers.set.unwrap_or(0),
            variable.qualifiers.binding.unwrap_or(0),
        );
        self.declared.push(declared);
        self.interface.descriptors.push(Descriptor {
            name,
            type_name,
            set,
            binding,
            kind,
            count,
            count_dependence,
            layout,
            image: match declared.kind {
                TypeKind::Image(image) | TypeKind::SampledImage(image) => Some(image),
                _ => None,
            },
            format: declared.format,
            input_attachment: variable.qualifiers.input_attachment,
        });
    }

    fn varyings(&mut self, variable: Value) -> Vec<Varying> {
        let ranges = self.module.location_ranges(variable);
        let Some(declared) = self
            .module
            .variable(variable)
            .filter(|_| !ranges.is_empty())
        else {
            return Vec::new();
        };
        let ty = self.module.per_vertex_type(variable);
        // Members with no location of their own each start where the one before ends.
        let are_consecutive = declared.qualifiers.location.is_some();
        let parts = match self.module.types.as_struct(ty) {
            Some(block) if block.block => {
                let members = block.members.iter();
                members
                    .map(|member| (member.name.owned(), member.ty, member.qualifiers.component))
                    .collect_vec()
            }
            _ => vec![(declared.name.owned(), ty, declared.qualifiers.component)],
        };
        let mut earlier: Option<Dependence> = None;
        let varying = |((name, ty, component), (location, locations)): (
            (String, Type, Option<u32>),
            (u32, u32),
        )| {
            let (element, lengths) = (
                self.module.types.without_arrays(ty),
                self.module.default_lengths(ty),
            );
            let locations_dependence = self.dependences.of_type(self.module, ty);
            let location_dependence = earlier.take().filter(|_| are_consecutive);
            earlier = Dependence::of_all(
                location_dependence
                    .iter()
                    .chain(&locations_dependence)
                    .cloned(),
            );
            Varying {
                name,
                type_name: with_dimensions(
                    element_name(self.module, element),
                    lengths.iter().copied(),
                ),
                numeric: self.module.numeric(element),
                lengths: lengths
                    .into_iter()
                    .map(|length| length.unwrap_or(1))
                    .collect_vec(),
                location,
                locations,
                component: component.unwrap_or(0),
                location_dependence,
                locations_dependence,
            }
        };
        parts.into_iter().zip(ranges).map(varying).collect_vec()
    }

    /// The index of the layout of `ty`, if that is a struct.
    fn layout(&mut self, ty: Type) -> Option<u32> {
        if let Some(&index) = self.indices.get(&ty) {
            return Some(index);
        }
        let definition = self.module.types.as_struct(ty)?;
        let name = definition.name.clone();
        let block = definition.block;
        // Offsets and strides say everything but how much padding ends a struct, and these rules
        // ask for the least.
        let packing = definition.packing.unwrap_or(Packing::Scalar);
        let mut size = 0;
        let mut alignment = if packing == Packing::Std140 { 16 } else { 1 };
        let mut fields = Vec::with_capacity(definition.members.len());
        let mut references = Vec::new();
        let mut size_dependence = None;
        for at in 0..definition.members.len() {
            let member = &self.module.types.members(ty)[at];
            let name = member.name.owned();
            let offset = member.offset.unwrap_or(0);
            let member_type = member.ty;
            let Some(shape) = self.shape(member_type, member.matrix) else {
                continue;
            };
            if let Some((pointee, _)) = self
                .module
                .types
                .as_pointer(self.module.types.without_arrays(member_type))
            {
                references.push((fields.len(), pointee));
            }
            let end = offset.saturating_add(shape.size(&self.interface.layouts));
            if end >= size {
                size = end;
                size_dependence = self.size_dependence(member_type, &shape);
            }
            alignment = shape
                .alignment(packing, &self.interface.layouts)
                .max(alignment);
            fields.push(Field {
                name,
                offset,
                shape,
            });
        }
        let index = self.interface.layouts.len();
        for (field, pointee) in references {
            self.references.push((index, field, pointee));
        }
        self.interface.layouts.push(Layout {
            name,
            block,
            packing,
            fields,
            size,
            size_dependence,
            alignment,
        });
        self.indices.insert(ty, index as u32);
        Some(index as u32)
    }

    /// What the size of a member depends on.
    fn size_dependence(&mut self, ty: Type, shape: &Shape) -> Option<Dependence> {
        if shape.runtime_stride().is_some() {
            return None;
        }
        let lengths = shape
            .dimensions
            .iter()
            .filter_map(|it| Some(it.dependence.clone()?.times(it.stride)));
        let element = match shape.element {
            Element::Struct(index) => self.interface.layouts[index as usize]
                .size_dependence
                .clone(),
            _ => self
                .dependences
                .of_type(self.module, self.module.types.without_arrays(ty)),
        };
        Dependence::of_sum(lengths.chain(element).collect_vec())
    }

    fn shape(&mut self, mut ty: Type, matrix: Option<MatrixLayout>) -> Option<Shape> {
        let mut dimensions = Vec::new();
        while let TypeKind::Array {
            element,
            length,
            stride,
        } = self.module.types.kind(ty)
        {
            let dependence =
                length.and_then(|length| self.dependences.of_value(self.module, length));
            let length = length.map(|length| self.module.default_count(length));
            dimensions.push(Dimension {
                length,
                dependence,
                stride: stride?,
            });
            ty = element;
        }
        let element = match self.module.numeric(ty) {
            Some(numeric) if ty.is_matrix() => Element::Matrix(numeric, matrix?),
            Some(numeric) => Element::Vector(numeric),
            None if self.module.types.as_pointer(ty).is_some() => Element::Reference(0),
            None => Element::Struct(self.layout(ty)?),
        };
        Some(Shape {
            element,
            dimensions,
        })
    }

    /// References may form cycles and chains of any length, so they are followed from a list and
    /// not by recursion.
    fn follow_references(&mut self) {
        let mut next = 0;
        while let Some(&(layout, field, pointee)) = self.references.get(next) {
            let address = Element::Vector(Numeric::scalar(Scalar::U64));
            let element = self.layout(pointee).map_or(address, Element::Reference);
            self.interface.layouts[layout].fields[field].shape.element = element;
            next += 1;
        }
    }
}

fn handle_kind(module: &Module, ty: Type) -> Option<DescriptorKind> {
    Some(match module.types.kind(ty) {
        TypeKind::Sampler { .. } => DescriptorKind::Sampler,
        TypeKind::Image(image) | TypeKind::SampledImage(image) if image.dim == Dim::Buffer => {
            if image.storage {
                DescriptorKind::StorageTexelBuffer
            } else {
                DescriptorKind::UniformTexelBuffer
            }
        }
        TypeKind::SampledImage(_) => DescriptorKind::CombinedImageSampler,
        TypeKind::Image(image) if image.dim == Dim::SubpassData => DescriptorKind::InputAttachment,
        TypeKind::Image(image) if image.storage => DescriptorKind::StorageImage,
        TypeKind::Image(_) => DescriptorKind::SampledImage,
        _ => match module.types.as_generic(ty)?.opcode {
            Opcode::TypeAccelerationStructureKHR => DescriptorKind::AccelerationStructure,
            Opcode::TypeTensorARM => DescriptorKind::Tensor,
            _ => return None,
        },
    })
}

/// How GLSL spells a type that is not an array.
fn element_name(module: &mut Module, ty: Type) -> String {
    if let Some(numeric) = module.numeric(ty) {
        return numeric.name();
    }
    match module.types.kind(ty) {
        TypeKind::Sampler { shadow } => if shadow { "samplerShadow" } else { "sampler" }.to_owned(),
        TypeKind::SampledImage(image) => image_name(image, "sampler"),
        TypeKind::Image(image) => {
            image_name(image, if image.storage { "image" } else { "texture" })
        }
        TypeKind::Pointer { pointee, .. } => element_name(module, pointee),
        _ => match (module.types.as_struct(ty), handle_kind(module, ty)) {
            (Some(definition), _) => definition.name.clone(),
            (None, Some(DescriptorKind::AccelerationStructure)) => {
                "accelerationStructureEXT".to_owned()
            }
            (None, Some(DescriptorKind::Tensor)) => "tensorARM".to_owned(),
            (None, _) => "spirv_type".to_owned(),
        },
    }
}

fn image_name(image: Image, stem: &str) -> String {
    let vector = Numeric {
        scalar: image.texel,
        columns: 1,
        rows: 4,
    }
    .name();
    let mut name = vector.trim_end_matches("vec4").to_owned();
    match image.dim {
        Dim::SubpassData => name += "subpassInput",
        Dim::Rect => name += &format!("{stem}2DRect"),
        dim => name += &format!("{stem}{dim:?}"),
    }
    for &(applies, suffix) in &[
        (image.multisampled, "MS"),
        (image.arrayed, "Array"),
        (image.shadow, "Shadow"),
    ] {
        if applies {
            name += suffix;
        }
    }
    name
}
