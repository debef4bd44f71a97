//! Types, as a debugger shows them.

use shaderkiln_ir::layout::{Measurer, Rules};
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{Scalar, Struct, Type, TypeKind};

use super::{Describer, IS_PUBLIC, Instruction, Key};

/// The set's "Base Type Attribute Encodings".
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 3;
const SIGNED: u32 = 4;
const UNSIGNED: u32 = 6;

/// Its "Composite Types".
const STRUCTURE: u32 = 1;

impl Describer<'_, '_> {
    /// The description of `ty`. A struct that has no place of its own takes `used_at`.
    pub(super) fn ty(&mut self, ty: Type, used_at: Loc) -> u32 {
        let types = &self.writer.module.types;
        self.once(Key::Type(ty), |it| match types.kind(ty) {
            TypeKind::Numeric => it.numeric(ty),
            TypeKind::Array {
                element, length, ..
            } => {
                let module = it.writer.module;
                let count = match (module.part_count(ty), length) {
                    (Some(count), _) => it.number(count),
                    (None, Some(length)) if it.writer.ids[length.index()] != 0 => {
                        it.writer.id(length)
                    }
                    // This is how the set spells a runtime array.
                    _ => it.number(0),
                };
                let element = it.ty(element, used_at);
                it.declare(Instruction::TypeArray, &[element, count])
            }
            // A reference may lead back to its own block, and the set has no forward references
            // without a further extension. So it is shown as its address.
            TypeKind::Pointer { pointee, .. } => {
                let name = types.as_struct(pointee).map_or("address", |it| &it.name);
                it.basic(name, 64, UNSIGNED)
            }
            TypeKind::Image(_) => it.opaque("image", used_at),
            TypeKind::SampledImage(_) => it.opaque("sampled_image", used_at),
            TypeKind::Sampler { .. } => it.opaque("sampler", used_at),
            _ => match (types.as_struct(ty), types.as_generic(ty)) {
                (Some(definition), _) => it.structure(ty, definition, used_at),
                (_, generic) => {
                    let entry = generic.and_then(|generic| generic.opcode.entry());
                    let name = entry.map_or("void", |it| it.name.trim_start_matches("Type"));
                    it.opaque(name, used_at)
                }
            },
        })
    }

    fn basic(&mut self, name: &str, bits: u32, encoding: u32) -> u32 {
        let operands = [
            self.string(name),
            self.number(bits),
            self.number(encoding),
            self.number(0),
        ];
        self.declare(Instruction::TypeBasic, &operands)
    }

    fn numeric(&mut self, ty: Type) -> u32 {
        if ty.is_matrix() {
            let operands = [
                self.ty(ty.column_type(), Loc::NONE),
                self.number(ty.columns()),
                // The vectors are its columns.
                self.writer.constant(Type::BOOL, 1),
            ];
            return self.declare(Instruction::TypeMatrix, &operands);
        } else if ty.is_vector() {
            let component = self.ty(ty.component_type(), Loc::NONE);
            let count = self.number(ty.rows());
            return self.declare(Instruction::TypeVector, &[component, count]);
        }
        let scalar = ty.component().unwrap_or(Scalar::Bool);
        let (stem, encoding) = match scalar {
            Scalar::Bool => return self.basic("bool", 32, BOOLEAN),
            Scalar::F64 => return self.basic("double", 64, FLOAT),
            Scalar::F32 | Scalar::F16 => ("float", FLOAT),
            _ if scalar.is_signed() => ("int", SIGNED),
            _ if scalar.is_unsigned() => ("uint", UNSIGNED),
            // A debugger would read any other float as IEEE's of that width, so it gets the bits.
            _ => return self.basic(&format!("{scalar:?}"), 8 * scalar.bytes(), UNSIGNED),
        };
        match scalar.bits() {
            32 => self.basic(stem, 32, encoding),
            bits => self.basic(&format!("{stem}{bits}_t"), bits, encoding),
        }
    }

    /// The set marks a type that has no members to show by an `@` and the lack of a size.
    fn opaque(&mut self, name: &str, loc: Loc) -> u32 {
        let size = self.nothing();
        self.composite([name, &format!("@{name}")], loc, size, &[])
    }

    fn structure(&mut self, ty: Type, definition: &Struct, used_at: Loc) -> u32 {
        let module = self.writer.module;
        let defined_at = self.debug.type_places.get(&module.types.logical(ty));
        let loc = defined_at.copied().unwrap_or(used_at);
        let bits = |bytes: u64| u32::try_from(bytes.saturating_mul(8)).unwrap_or(0);
        let mut measurer = Measurer::new(Rules::Tight);
        let mut members = Vec::new();
        let mut end = 0;
        for member in &definition.members {
            let offset = member.offset.map_or(end, u64::from);
            let size = measurer.extent(module, member.ty, member.matrix).size;
            end = end.max(offset.saturating_add(size));
            let mut operands = vec![self.string(&member.name), self.ty(member.ty, loc)];
            operands.push_each(self.place(loc));
            operands.extend_from_slice(&[
                self.number(bits(offset)),
                self.number(bits(size)),
                self.number(IS_PUBLIC),
            ]);
            members.push(self.declare(Instruction::TypeMember, &operands));
        }
        let size = self.number(bits(end));
        self.composite([&definition.name; 2], loc, size, &members)
    }

    fn composite(&mut self, names: [&str; 2], loc: Loc, size: u32, members: &[u32]) -> u32 {
        let [name, linkage_name] = names.map(|name| self.string(name));
        let mut operands = vec![name, self.number(STRUCTURE)];
        operands.push_each(self.place(loc));
        operands.extend_from_slice(&[self.unit, linkage_name, size, self.number(IS_PUBLIC)]);
        operands.extend_from_slice(members);
        self.declare(Instruction::TypeComposite, &operands)
    }
}
