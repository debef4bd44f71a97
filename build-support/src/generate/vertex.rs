//! The structs of a vertex shader's inputs.

use shaderkiln_compiler::info::{Numeric, ScalarKind, Varying};
use shaderkiln_ir::lean::{CollectVec, sort_by_number};

use super::literal::code;
use super::types::{Measured, Member, Scalar, next_offset};
use crate::choices::{Choices, Format};
use crate::settings::{Style, Vectors};

/// Far more than any device has.
const MAX_LOCATIONS: u32 = 4096;

/// What Vulkan needs to feed one input, or one column or element of it.
#[derive(Hash)]
pub(crate) struct Attribute {
    pub location: u32,
    pub offset: u32,
    pub vk_format: i32,
}

/// The inputs in one buffer, packed in the order of their locations.
#[derive(Default)]
pub(crate) struct Vertex<'a> {
    pub name: &'a str,
    pub per_instance: bool,
    pub members: Vec<Member>,
    pub attributes: Vec<Attribute>,
}

impl<'a> Vertex<'a> {
    /// One for each buffer that has inputs. There are none if some inputs share a location, if one
    /// has a type that no vertex format has, or if a specialisation constant sizes one.
    pub fn of(inputs: &[Varying], choices: &'a Choices, style: &Style) -> Option<Vec<Vertex<'a>>> {
        let mut inputs: Vec<&Varying> = inputs.iter().collect_vec();
        sort_by_number(&mut inputs, &|input| input.location.into());
        let new = |name, per_instance| Vertex {
            name,
            per_instance,
            ..Vertex::default()
        };
        let chosen = &choices.buffers;
        let mut buffers = Vec::new();
        for buffer in chosen {
            buffers.push(new(&buffer.name, buffer.per_instance));
        }
        let named_vertex = chosen.iter().position(|it| it.name == "Vertex");
        let rest = named_vertex.unwrap_or(buffers.len());
        buffers.push(new("Vertex", false));
        let mut first_free = 0;
        for input in inputs {
            let shares_location = input.component != 0 || input.location < first_free;
            first_free = input.location.checked_add(input.locations)?;
            if shares_location || input.spec_locations.is_some() || first_free > MAX_LOCATIONS {
                return None;
            }
            let index = chosen.iter().position(|it| it.inputs.contains(&input.name));
            let buffer = &mut buffers[index.unwrap_or(rest)];
            match choices.format(&input.name) {
                Some(format) => buffer.add_packed(input, format),
                None => buffer.add(input, style)?,
            }
        }
        buffers.retain(|buffer| !buffer.members.is_empty());
        Some(buffers)
    }

    fn add_packed(&mut self, input: &Varying, format: Format) {
        let scalar = Scalar {
            kind: if format.is_signed {
                ScalarKind::Signed
            } else {
                ScalarKind::Unsigned
            },
            size: format.size,
        };
        let mut ty = Measured::vector(scalar, 1);
        if format.count > 1 {
            ty = Measured::array(ty, format.count, format.size);
        }
        // WebGPU and Metal want offsets and strides in whole words.
        ty.alignment = 4;
        let offset = next_offset(&self.members, &ty);
        self.attributes.push(Attribute {
            location: input.location,
            offset,
            vk_format: format.vk_format,
        });
        self.add_member(input, offset, ty);
    }

    fn add(&mut self, input: &Varying, style: &Style) -> Option<()> {
        let numeric = input.numeric?;
        let vk_format = vk_format(numeric)?;
        let column = Measured::vector(Scalar::of(numeric), numeric.rows);
        let mut ty = match numeric.columns {
            1 => column.clone(),
            _ => Measured::matrix(numeric, column.size, false),
        };
        if style.vectors == Vectors::Glam {
            ty = ty.aligned();
        }
        for &length in input.array_lengths.iter().rev() {
            let stride = ty.size;
            ty = Measured::array(ty, length, stride);
        }

        // Each column is an attribute. One of three or four doubles takes two locations (Vulkan,
        // "Attribute Location and Component Assignment").
        let offset = next_offset(&self.members, &ty);
        let columns = ty.size / column.size;
        let locations_each = input.locations / columns.max(1);
        for index in 0..columns {
            self.attributes.push(Attribute {
                location: input.location + index * locations_each,
                offset: offset + index * column.size,
                vk_format,
            });
        }
        self.add_member(input, offset, ty);
        Some(())
    }

    fn add_member(&mut self, input: &Varying, offset: u32, ty: Measured) {
        let glsl = code(&format!("{} {}", input.type_name, input.name));
        self.members.push(Member {
            name: input.name.clone(),
            type_name: input.type_name.clone(),
            offset,
            ty,
            doc: format!("{glsl}, at location {}.", input.location),
        });
    }
}

/// The `VkFormat` of a scalar, a vector, or a matrix's column.
fn vk_format(numeric: Numeric) -> Option<i32> {
    // The unsigned formats of one to four components. The signed one follows each, and then the
    // float.
    let unsigned = match numeric.component_size {
        1 => [13, 20, 27, 41],
        2 => [74, 81, 88, 95],
        4 => [98, 101, 104, 107],
        _ => [110, 113, 116, 119],
    };
    let after_unsigned = match numeric.kind {
        ScalarKind::Unsigned => 0,
        ScalarKind::Signed => 1,
        ScalarKind::Float => 2,
        _ => return None,
    };
    Some(unsigned.get(numeric.rows as usize - 1)? + after_unsigned)
}
