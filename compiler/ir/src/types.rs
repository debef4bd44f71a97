//! Types, and the table that interns them.
//!
//! Equal handles mean equal types. Structs are nominal; everything else is structural.
//!
//! **Layout belongs to memory.** A *laid-out* type has an array stride or member offsets somewhere
//! in it. It appears only behind a pointer. Values have *logical* types: loading through a pointer
//! to `T` gives a [`Types::logical`]`(T)`, and storing takes one. In memory with an explicit
//! layout, a `Bool` is a 32-bit integer that is false when zero. The back end converts in both
//! directions.

use crate::lean::{List, Map, Name};
use crate::numeric::NUMERIC_HANDLES;
use crate::spv::{Dim, Opcode, StorageClass};
use crate::{Qualifiers, Scalar, Value};

handle! {
    /// A type. Scalars, vectors and matrices are the same in every module, and answer questions
    /// without one.
    Type
}

handle! {
    /// A struct's entry in [`Types`].
    StructId
}

handle! {
    /// A [`GenericType`]'s entry in [`Types`].
    GenericTypeId
}

/// What a [`Type`] is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    /// No value.
    Void,
    /// A scalar, vector or matrix: ask the handle.
    Numeric,
    /// An array.
    Array {
        /// The type of each element.
        element: Type,
        /// A positive integer constant or specialisation constant; `None` for a runtime array.
        length: Option<Value>,
        /// The bytes between elements, under an explicit layout.
        stride: Option<u32>,
    },
    /// A struct or interface block.
    Struct(StructId),
    /// A pointer. A `PhysicalStorageBuffer` one is an ordinary 64-bit value. Any other is
    /// *logical*: it comes from a variable, an access or a function's parameter, and is never
    /// stored, selected, returned or passed to a label.
    Pointer {
        /// What it points at.
        pointee: Type,
        /// Where that lives. Storage buffers are always `StorageBuffer`, whatever the SPIR-V
        /// version.
        storage: StorageClass,
    },
    /// A texture, storage image or input attachment.
    Image(Image),
    /// A texture together with a sampler.
    SampledImage(Image),
    /// A sampler.
    Sampler {
        /// Declared for depth comparison. SPIR-V has one type for both.
        shadow: bool,
    },
    /// Any other SPIR-V type.
    Generic(GenericTypeId),
}

/// The type of an image. Its format is no part of it: that is a qualifier of the variable that it
/// is loaded from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Image {
    /// The component type of a texel.
    pub texel: Scalar,
    /// The dimensionality.
    pub dim: Dim,
    /// Declared for depth comparison.
    pub shadow: bool,
    /// Has layers.
    pub arrayed: bool,
    /// Has several samples a texel.
    pub multisampled: bool,
    /// Is read or written without a sampler, as storage images and input attachments are.
    pub storage: bool,
}

/// A struct or interface block.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Struct {
    /// Its name in the source.
    pub name: String,
    /// Its members, in the order of declaration, which need not be that of their offsets.
    pub members: Vec<Member>,
    /// Whether it is an interface block.
    pub block: bool,
    /// For a laid-out struct, the struct that holds the same members as a value.
    pub logical: Option<Type>,
    /// For a laid-out struct, the rules that placed its members, if the source says. Only
    /// reflection reads this.
    pub packing: Option<Packing>,
}

/// A set of rules for laying out memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "GLSL's own names")]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

/// A member of a [`Struct`].
#[derive(Clone, PartialEq, Debug)]
pub struct Member {
    /// Its name in the source.
    pub name: Name,
    /// Its type, laid out if the struct is.
    pub ty: Type,
    /// Its place in bytes, under an explicit layout.
    pub offset: Option<u32>,
    /// For a matrix or an array of them, under an explicit layout.
    pub matrix: Option<MatrixLayout>,
    /// Its qualifiers, with those that it inherits from its block.
    pub qualifiers: Qualifiers,
}

impl Member {
    /// A member with no layout and no qualifiers.
    pub fn new(name: impl Into<Name>, ty: Type) -> Member {
        Member {
            name: name.into(),
            ty,
            offset: None,
            matrix: None,
            qualifiers: Qualifiers::default(),
        }
    }
}

/// How a matrix lies in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MatrixLayout {
    /// The bytes between columns, or between rows if `row_major`.
    pub stride: u32,
    /// Whether rows are contiguous.
    pub row_major: bool,
}

/// A type of the long tail, such as an acceleration structure or a cooperative matrix, as SPIR-V
/// declares it.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct GenericType {
    /// The instruction that declares it.
    pub opcode: Opcode,
    /// That instruction's operands: constants, literals and type operands.
    pub operands: Vec<Value>,
    /// For a composite, such as a cooperative matrix, the type of its components. Arithmetic,
    /// `Construct`, `Extract`, `Insert` and `Access` then apply as SPIR-V says, and no pass knows
    /// how many components there are.
    pub element: Option<Type>,
}

const RECENT_POINTERS: usize = 64;

/// A module's types.
#[derive(Clone, Debug)]
pub struct Types {
    /// For each handle past the numeric ones, its kind and its logical twin.
    entries: List<(TypeKind, Type)>,
    interned: Map<TypeKind, Type>,
    /// Pointers that were lately asked for, or any other types.
    recent_pointers: [Type; RECENT_POINTERS],
    structs: Vec<Struct>,
    generics: Vec<GenericType>,
}

impl Default for Types {
    fn default() -> Self {
        let mut entries = List::default();
        entries.push((TypeKind::Void, Type::VOID));
        Types {
            entries,
            interned: Map::default(),
            recent_pointers: [Type::VOID; RECENT_POINTERS],
            structs: Vec::new(),
            generics: Vec::new(),
        }
    }
}

impl Types {
    /// One more than the largest handle, for sizing side tables.
    pub fn count(&self) -> usize {
        NUMERIC_HANDLES as usize + self.entries.len()
    }

    /// What `ty` is.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        if ty.is_numeric() {
            TypeKind::Numeric
        } else {
            self.entries.room[(ty.0 - NUMERIC_HANDLES) as usize].0
        }
    }

    /// The type of a value held in memory of type `ty`.
    #[inline]
    pub fn logical(&self, ty: Type) -> Type {
        if ty.is_numeric() {
            ty
        } else {
            self.entries.room[(ty.0 - NUMERIC_HANDLES) as usize].1
        }
    }

    fn push(&mut self, kind: TypeKind, logical: Option<Type>) -> Type {
        let ty = Type(self.count() as u32);
        self.entries.push((kind, logical.unwrap_or(ty)));
        ty
    }

    /// The handle for an array, pointer, image or sampler type.
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        debug_assert!(!matches!(
            kind,
            TypeKind::Void | TypeKind::Numeric | TypeKind::Struct(_)
        ));
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        // A laid-out array gets its logical twin now, so that asking for it needs no `&mut`.
        let logical = match kind {
            TypeKind::Array {
                element,
                length,
                stride,
            } if stride.is_some() || self.logical(element) != element => {
                Some(self.array(self.logical(element), length))
            }
            _ => None,
        };
        let ty = self.push(kind, logical);
        self.interned.insert(kind, ty);
        ty
    }

    /// An array with no stride.
    pub fn array(&mut self, element: Type, length: Option<Value>) -> Type {
        self.intern(TypeKind::Array {
            element,
            length,
            stride: None,
        })
    }

    /// A pointer.
    pub fn pointer(&mut self, pointee: Type, storage: StorageClass) -> Type {
        // Lowering asks for the same few again and again.
        let slot = (pointee.0 ^ pointee.0 >> 5 ^ storage.0 << 2) as usize % RECENT_POINTERS;
        match self.as_pointer(self.recent_pointers[slot]) {
            Some((to, within)) if to.0 == pointee.0 && within.0 == storage.0 => {}
            _ => self.recent_pointers[slot] = self.intern(TypeKind::Pointer { pointee, storage }),
        }
        self.recent_pointers[slot]
    }

    /// The handle for a type of the long tail.
    pub fn generic(&mut self, generic: GenericType) -> Type {
        let index = self
            .generics
            .iter()
            .position(|known| *known == generic)
            .unwrap_or_else(|| {
                self.generics.push(generic);
                self.generics.len() - 1
            });
        self.intern(TypeKind::Generic(GenericTypeId(index as u32)))
    }

    /// A new struct, distinct from every other. One that refers to itself through a
    /// `PhysicalStorageBuffer` pointer is added empty and filled in through [`Types::struct_mut`].
    pub fn add_struct(&mut self, definition: Struct) -> Type {
        let id = StructId(self.structs.len() as u32);
        let logical = definition.logical;
        self.structs.push(definition);
        self.push(TypeKind::Struct(id), logical)
    }

    /// The definition of `ty`, if it is a struct.
    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<&Struct> {
        match self.kind(ty) {
            TypeKind::Struct(id) => Some(&self.structs.as_slice()[id.index()]),
            _ => None,
        }
    }

    /// The definition of `ty` for editing, if it is a struct. Its `logical` field must not change.
    pub fn struct_mut(&mut self, ty: Type) -> Option<&mut Struct> {
        match self.kind(ty) {
            TypeKind::Struct(id) => Some(&mut self.structs[id.index()]),
            _ => None,
        }
    }

    /// The members of `ty`; none unless it is a struct.
    #[inline]
    pub fn members(&self, ty: Type) -> &[Member] {
        match self.as_struct(ty) {
            Some(definition) => definition.members.as_slice(),
            None => &[],
        }
    }

    /// The declaration of `ty`, if it is of the long tail.
    pub fn as_generic(&self, ty: Type) -> Option<&GenericType> {
        match self.kind(ty) {
            TypeKind::Generic(id) => Some(&self.generics[id.index()]),
            _ => None,
        }
    }

    /// What `ty` points at and where, if it is a pointer.
    #[inline]
    pub fn as_pointer(&self, ty: Type) -> Option<(Type, StorageClass)> {
        if ty.is_numeric() {
            return None;
        }
        match self.entries.room[(ty.0 - NUMERIC_HANDLES) as usize].0 {
            TypeKind::Pointer { pointee, storage } => Some((pointee, storage)),
            _ => None,
        }
    }

    /// The type of a composite's part. `index` matters only for a struct.
    pub fn part(&self, ty: Type, index: u32) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Numeric if ty.is_matrix() => Some(ty.column_type()),
            TypeKind::Numeric if ty.is_vector() => Some(ty.component_type()),
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Struct(id) => self.structs[id.index()]
                .members
                .get(index as usize)
                .map(|member| member.ty),
            TypeKind::Generic(id) => self.generics[id.index()].element,
            _ => None,
        }
    }

    /// Calls `edit` on every value that a type names. Types that it makes equal keep their separate
    /// handles.
    pub(crate) fn edit_values(&mut self, edit: &mut dyn FnMut(&mut Value)) {
        // An array's length is part of its key, so the index is built again.
        self.interned = Map::default();
        for index in 1..self.entries.len() {
            let kind = &mut self.entries[index].0;
            if let TypeKind::Array {
                length: Some(length),
                ..
            } = kind
            {
                edit(length);
            }
            self.interned
                .get_or_insert(*kind, Type(NUMERIC_HANDLES + index as u32));
        }
        for generic in &mut self.generics {
            crate::sweep::edit_all(&mut generic.operands, edit);
        }
        for definition in &mut self.structs {
            for member in &mut definition.members {
                member.qualifiers.edit_values(edit);
            }
        }
    }

    /// `ty` with all its array dimensions removed.
    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let TypeKind::Array { element, .. } = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// Whether `ty` is a descriptor's handle: an image, a sampler, an acceleration structure or a
    /// tensor.
    pub fn is_handle(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Image(_) | TypeKind::SampledImage(_) | TypeKind::Sampler { .. } => true,
            TypeKind::Generic(id) => {
                matches!(
                    self.generics[id.index()].opcode,
                    Opcode::TypeAccelerationStructureKHR | Opcode::TypeTensorARM
                )
            }
            _ => false,
        }
    }
}
