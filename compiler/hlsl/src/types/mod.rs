//! HLSL's types, and the IR type that holds each.
//!
//! The two differ. `half` and `float`, or `float1` and `float`, are one type in the IR. A matrix's
//! rows are the IR's columns. An integer matrix is an array of vectors. A buffer as a value is a
//! *token*: the number of a declared buffer, and an index if that is an array.

mod layout;
mod numeric;
mod objects;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shaderkiln_front::scope::Name;
use shaderkiln_ir::spv::{Dim, Opcode};
use shaderkiln_ir::{GenericType, Image, Module, Scalar, Type, TypeKind};

pub(crate) use self::layout::{Layouts, Rules};
pub(crate) use self::numeric::{Base, Numeric, Shape};
pub(crate) use self::objects::{BufferKind, ObjectKind, Texture};
use crate::syntax::{Attribute, Modifiers};

pub(crate) const TOKEN: Type = Type::vector(Scalar::U32, 2);

/// A type. The numbers index the lists of [`Types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Ty {
    Void,
    Numeric(Numeric),
    Enum(u32),
    Struct(u32),
    Array(u32),
    Object(u32),
    /// A `vk::BufferPointer`, which is held as its address.
    Pointer(u32),
}

impl Ty {
    pub const BOOL: Ty = Ty::scalar(Base::Bool);
    pub const INT: Ty = Ty::scalar(Base::Int);
    pub const UINT: Ty = Ty::scalar(Base::Uint);
    pub const FLOAT: Ty = Ty::scalar(Base::Float);

    pub const fn scalar(base: Base) -> Ty {
        Ty::Numeric(Numeric::new(base, Shape::Scalar))
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Ty::Numeric(it) if it.base.is_literal())
    }

    /// A vector, or a scalar for one component.
    pub fn vector(base: Base, size: u32) -> Ty {
        Ty::Numeric(Numeric::new(base, Shape::of(size)))
    }
}

impl From<Numeric> for Ty {
    fn from(numeric: Numeric) -> Ty {
        Ty::Numeric(numeric)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    pub element: Ty,
    /// The points of a patch, or the flags of a ray query.
    pub count: u32,
    /// Whether the matrices that are a buffer's elements lie by rows.
    pub row_major: bool,
    /// Whether pixels that overlap reach it in the order of their primitives.
    pub is_ordered: bool,
}

/// Where a bit-field is within its member.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub name: Name,
    pub ty: Ty,
    /// The member of the IR's struct. Bit-fields may share one.
    pub member: u32,
    pub bits: Option<Bits>,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute],
    pub semantic: Option<Name>,
    /// An offset that the source states.
    pub offset: Option<u32>,
}

impl Field<'_> {
    pub fn new(name: Name, ty: Ty, member: u32) -> Self {
        Field {
            name,
            ty,
            member,
            bits: None,
            modifiers: Modifiers::NONE,
            attributes: &[],
            semantic: None,
            offset: None,
        }
    }
}

pub(crate) struct Record<'a> {
    pub name: String,
    /// The struct that it derives from, which is then its first field.
    pub base: Option<u32>,
    pub fields: Rc<[Field<'a>]>,
    /// `None` until its definition has ended.
    pub ir: Option<Type>,
    /// The scalars and objects in it, at any depth.
    pub leaves: u64,
    /// Its [weight](Types::weight).
    pub weight: u64,
    pub depth: u32,
    pub has_objects: bool,
    /// Whether a member is `precise`, at any depth.
    pub has_precise: bool,
}

pub(crate) struct Enumeration {
    pub name: String,
    pub base: Base,
    pub is_scoped: bool,
    /// Whether it states no type and has no negative value, so that a bit-field of it has no sign.
    pub is_natural: bool,
}

#[derive(Default)]
pub(crate) struct Types<'a> {
    pub records: Vec<Record<'a>>,
    pub enumerations: Vec<Enumeration>,
    /// What each pointer points at, and the alignment of its address.
    pub pointers: Vec<(Ty, u32)>,
    arrays: Vec<(Ty, Option<u32>)>,
    objects: Vec<Object>,
    array_ids: FxHashMap<(Ty, Option<u32>), u32>,
    pointer_ids: FxHashMap<(Ty, u32), u32>,
    object_ids: FxHashMap<Object, u32>,
}

impl<'a> Types<'a> {
    pub fn array(&mut self, element: Ty, length: Option<u32>) -> Ty {
        Ty::Array(*self.array_ids.entry((element, length)).or_insert_with(|| {
            self.arrays.push((element, length));
            self.arrays.len() as u32 - 1
        }))
    }

    pub fn pointer(&mut self, target: Ty, alignment: u32) -> Ty {
        Ty::Pointer(
            *self
                .pointer_ids
                .entry((target, alignment))
                .or_insert_with(|| {
                    self.pointers.push((target, alignment));
                    self.pointers.len() as u32 - 1
                }),
        )
    }

    pub fn object(&mut self, object: Object) -> Ty {
        Ty::Object(*self.object_ids.entry(object).or_insert_with(|| {
            self.objects.push(object);
            self.objects.len() as u32 - 1
        }))
    }

    /// The element and length of an array or a patch.
    pub fn as_array(&self, ty: Ty) -> Option<(Ty, Option<u32>)> {
        match ty {
            Ty::Array(id) => Some(self.arrays[id as usize]),
            _ => self
                .as_object(ty)
                .filter(|it| matches!(it.kind, ObjectKind::InputPatch | ObjectKind::OutputPatch))
                .map(|it| (it.element, Some(it.count))),
        }
    }

    pub fn as_object(&self, ty: Ty) -> Option<Object> {
        match ty {
            Ty::Object(id) => Some(self.objects[id as usize]),
            _ => None,
        }
    }

    pub fn kind(&self, ty: Ty) -> Option<ObjectKind> {
        self.as_object(ty).map(|it| it.kind)
    }

    /// A number, or an enumeration or a pointer as the number that holds it.
    pub fn as_numeric(&self, ty: Ty) -> Option<Numeric> {
        match ty {
            Ty::Numeric(numeric) => Some(numeric),
            Ty::Pointer(_) => Some(Numeric::new(Base::Uint64, Shape::Scalar)),
            Ty::Enum(id) => Some(Numeric::new(
                self.enumerations[id as usize].base,
                Shape::Scalar,
            )),
            _ => None,
        }
    }

    /// The number that a texel of type `element` is. A struct may stand for its scalars, if they
    /// are of one type.
    pub fn texel(&self, element: Ty) -> Option<Numeric> {
        let count = self.leaves(element);
        let Ty::Struct(id) = element else {
            return self.as_numeric(element).filter(|_| count <= 4);
        };
        let fields = &self.records[id as usize].fields;
        let base = self.as_numeric(fields.first()?.ty)?.base;
        let is_uniform = fields
            .iter()
            .all(|it| self.as_numeric(it.ty).is_some_and(|it| it.base == base));
        (is_uniform && count <= 4).then(|| Numeric::new(base, Shape::of(count as u32)))
    }

    /// Whether `ty` is an array with no length.
    pub fn is_unbounded(&self, ty: Ty) -> bool {
        matches!(self.as_array(ty), Some((_, None)))
    }

    pub fn fields(&self, record: u32) -> Rc<[Field<'a>]> {
        self.records[record as usize].fields.clone()
    }

    pub fn without_arrays(&self, mut ty: Ty) -> Ty {
        while let Some((element, _)) = self.as_array(ty) {
            ty = element;
        }
        ty
    }

    /// The arrays of `ty` around another element.
    pub fn with_element(&mut self, ty: Ty, element: Ty) -> Ty {
        let Some((inner, length)) = self.as_array(ty) else {
            return element;
        };
        let inner = self.with_element(inner, element);
        self.array(inner, length)
    }

    /// How many scalars and objects a value of `ty` has.
    pub fn leaves(&self, ty: Ty) -> u64 {
        match (ty, self.as_array(ty)) {
            (_, Some((element, length))) => self
                .leaves(element)
                .saturating_mul(length.unwrap_or(1).into()),
            (Ty::Numeric(numeric), _) => numeric.shape.count().into(),
            (Ty::Struct(id), _) => self.records[id as usize].leaves,
            _ => 1,
        }
    }

    /// How many arrays, structs, numbers and objects a value of `ty` has, with itself: the work of
    /// building it part by part. That may be great with no leaves at all.
    pub fn weight(&self, ty: Ty) -> u64 {
        match (ty, self.as_array(ty)) {
            (_, Some((element, length))) => self
                .weight(element)
                .saturating_mul(length.unwrap_or(1).into())
                .saturating_add(1),
            (Ty::Struct(id), _) => self.records[id as usize].weight,
            _ => 1,
        }
    }

    pub fn depth(&self, ty: Ty) -> u32 {
        match (ty, self.as_array(ty)) {
            (_, Some((element, _))) => self.depth(element) + 1,
            (Ty::Struct(id), _) => self.records[id as usize].depth,
            _ => 0,
        }
    }

    pub fn has_objects(&self, ty: Ty) -> bool {
        match self.without_arrays(ty) {
            Ty::Struct(id) => self.records[id as usize].has_objects,
            other => matches!(other, Ty::Object(_)),
        }
    }

    /// Whether `ty` has a `precise` member. The IR marks only whole variables, so all of a variable
    /// of this type becomes precise.
    pub fn has_precise(&self, ty: Ty) -> bool {
        match self.without_arrays(ty) {
            Ty::Struct(id) => self.records[id as usize].has_precise,
            _ => false,
        }
    }

    /// How many steps of inheritance lead from `from` to `to`.
    pub fn derivation(&self, from: Ty, to: Ty) -> Option<u32> {
        let (Ty::Struct(mut at), Ty::Struct(wanted)) = (from, to) else {
            return None;
        };
        let mut steps = 0;
        while at != wanted {
            at = self.records[at as usize].base?;
            steps += 1;
        }
        Some(steps)
    }

    pub fn name(&self, ty: Ty) -> String {
        match ty {
            Ty::Void => "void".to_owned(),
            Ty::Pointer(id) => format!(
                "vk::BufferPointer<{}>",
                self.name(self.pointers[id as usize].0)
            ),
            Ty::Numeric(numeric) => numeric.to_string(),
            Ty::Enum(id) => self.enumerations[id as usize].name.clone(),
            Ty::Struct(id) => self.records[id as usize].name.clone(),
            Ty::Array(_) => {
                let mut lengths = String::new();
                let mut element = ty;
                while let Ty::Array(id) = element {
                    let (inner, length) = self.arrays[id as usize];
                    lengths += &length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                    element = inner;
                }
                self.name(element) + &lengths
            }
            Ty::Object(id) => match self.objects[id as usize] {
                Object {
                    kind,
                    element: Ty::Void,
                    ..
                } => kind.name().to_owned(),
                Object { kind, element, .. } => format!("{}<{}>", kind.name(), self.name(element)),
            },
        }
    }

    /// The IR's image for a texture. Vulkan has no 16-bit texels, so those are converted.
    pub fn image(&self, texture: Texture, element: Ty) -> Image {
        let texel = match self
            .texel(element)
            .map_or(Scalar::F32, |it| it.base.scalar())
        {
            Scalar::F16 | Scalar::F64 => Scalar::F32,
            Scalar::I16 => Scalar::I32,
            Scalar::U16 | Scalar::Bool => Scalar::U32,
            other => other,
        };
        Image {
            texel,
            dim: texture.dim,
            shadow: false,
            arrayed: texture.arrayed,
            multisampled: texture.multisampled,
            storage: texture.is_writable || texture.dim == Dim::SubpassData,
        }
    }

    /// The IR type of a value of `ty`.
    pub fn ir(&self, module: &mut Module, ty: Ty) -> Type {
        if let Some(Numeric { base, shape }) = self.as_numeric(ty) {
            let (count, size) = shape.vectors();
            if count == 1 || base.is_float() {
                return Type::matrix(base.scalar(), count, size);
            }
            let length = module.constant_u32(count);
            return module
                .types
                .array(Type::vector(base.scalar(), size), Some(length));
        }
        if let Some((element, length)) = self.as_array(ty) {
            let element = self.ir(module, element);
            let length = length.map(|length| module.constant_u32(length));
            return module.types.array(element, length);
        }
        let object = match ty {
            Ty::Struct(id) => return self.records[id as usize].ir.unwrap_or(Type::VOID),
            Ty::Object(id) => self.objects[id as usize],
            _ => return Type::VOID,
        };
        let opcode = match object.kind {
            ObjectKind::Texture(texture) => {
                return module
                    .types
                    .intern(TypeKind::Image(self.image(texture, object.element)));
            }
            ObjectKind::Sampler { compares } => {
                return module.types.intern(TypeKind::Sampler { shadow: compares });
            }
            ObjectKind::Buffer { .. } => return TOKEN,
            // Which stream a value is follows from its type, so it holds nothing.
            ObjectKind::Stream(_) => return Type::U32,
            ObjectKind::AccelerationStructure => Opcode::TypeAccelerationStructureKHR,
            ObjectKind::RayQuery => Opcode::TypeRayQueryKHR,
            _ => return self.ir(module, object.element),
        };
        module.types.generic(GenericType {
            opcode,
            operands: Vec::new(),
            element: None,
        })
    }
}
