//! Memory. Every variable is bytes: under its explicit layout if it has one, and otherwise tightly packed.

use std::rc::Rc;

use super::{Datum, Dispatch, Machine, Outcome};
use crate::eval::Lanes;
use crate::{MatrixLayout, Scalar, Type, TypeKind};

/// What memory holds before it is written.
pub const UNWRITTEN: u8 = 0xcd;

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    /// One more than the allocation's index in the high word, and the offset in the low.
    pub address: u64,
    /// The layout of the matrices that it leads to, or of the one whose column it is.
    matrix: Option<MatrixLayout>,
}

impl Pointer {
    pub fn start(allocation: usize) -> Datum {
        Datum::Pointer(Pointer { address: Dispatch::address(allocation), matrix: None })
    }

    pub fn of(datum: &Datum) -> Outcome<Pointer> {
        match datum {
            Datum::Pointer(pointer) => Ok(*pointer),
            Datum::Numeric(address) => Ok(Pointer { address: address.bits[0], matrix: None }),
            _ => Err("the shader uses a resource that the dispatch lacks".into()),
        }
    }

    /// The bytes from one column of `ty` to the next, and from one row to the next.
    fn strides(self, ty: Type) -> [u64; 2] {
        let bytes = u64::from(ty.component().map_or(8, Scalar::bytes));
        match self.matrix {
            Some(MatrixLayout { stride, row_major: true }) => [bytes, stride.into()],
            Some(MatrixLayout { stride, row_major: false }) => [stride.into(), bytes],
            None => [bytes * u64::from(ty.rows()), bytes],
        }
    }

    /// The address of each component of a numeric type or a physical pointer.
    fn components(self, ty: Type) -> impl Iterator<Item = u64> {
        let ([across, down], rows) = (self.strides(ty), u64::from(ty.rows()));
        (0..u64::from(ty.components())).map(move |at| self.address.wrapping_add(at / rows * across + at % rows * down))
    }
}

impl Machine<'_> {
    pub(super) fn allocate(&mut self, bytes: u64) -> usize {
        self.memory.push(vec![UNWRITTEN; bytes as usize]);
        self.memory.len() - 1
    }

    pub(super) fn buffer(&self, set: u32, binding: u32, element: u64) -> Datum {
        let mut places = self.dispatch.buffers.iter().map(|buffer| (buffer.set, buffer.binding, buffer.element.into()));
        places.position(|place| place == (set, binding, element)).map_or(Datum::Nothing, Pointer::start)
    }

    /// The bytes that a variable of type `ty` needs, or more.
    pub(super) fn size(&self, ty: Type) -> u64 {
        match self.module.types.kind(ty) {
            TypeKind::Array { element, length, stride } => {
                let stride = stride.map_or_else(|| self.size(element), u64::from);
                stride * u64::from(length.map_or(0, |length| self.count(length)))
            }
            TypeKind::Struct(_) => self.module.types.members(ty).iter().fold(0, |end, member| {
                let padded = member.matrix.map_or(0, |matrix| 4 * u64::from(matrix.stride));
                end.max(member.offset.map_or(end, u64::from) + self.size(member.ty).max(padded))
            }),
            _ => u64::from(ty.components() * ty.component().map_or(8, Scalar::bytes)),
        }
    }

    /// The number of parts of `ty`; `None` for a runtime array.
    pub(super) fn part_count(&self, ty: Type) -> Option<u32> {
        match self.module.types.kind(ty) {
            TypeKind::Array { length, .. } => length.map(|length| self.count(length)),
            _ => self.module.part_count(ty),
        }
    }

    /// Part `index` of the `ty` at `pointer`.
    pub(super) fn part(&self, pointer: Pointer, ty: Type, index: u64) -> Outcome<(Pointer, Type)> {
        let (types, count) = (&self.module.types, self.part_count(ty));
        let part = types.part(ty, index as u32).filter(|_| index < count.unwrap_or(u32::MAX).into());
        let part = part.ok_or_else(|| format!("the index {} is out of bounds", index as i64))?;
        let (offset, matrix) = match types.kind(ty) {
            TypeKind::Array { stride, .. } => {
                (index * stride.map_or_else(|| self.size(part), u64::from), pointer.matrix)
            }
            TypeKind::Struct(_) => {
                let (before, member) = (&types.members(ty)[..index as usize], &types.members(ty)[index as usize]);
                let packed = || before.iter().map(|earlier| self.size(earlier.ty)).sum();
                (member.offset.map_or_else(packed, u64::from), member.matrix)
            }
            _ => (index * pointer.strides(ty)[usize::from(ty.is_vector())], pointer.matrix),
        };
        let address = pointer.address.wrapping_add(offset);
        match address >> 32 == pointer.address >> 32 {
            true => Ok((Pointer { address, matrix }, part)),
            false => Err(format!("the index {index} is out of bounds")),
        }
    }

    /// The memory from `address` to the end of its allocation.
    pub(super) fn bytes_from(&mut self, address: u64) -> &mut [u8] {
        let allocation = self.memory.get_mut(((address >> 32) as usize).wrapping_sub(1));
        allocation.and_then(|bytes| bytes.get_mut(address as u32 as usize..)).unwrap_or_default()
    }

    fn component(&mut self, address: u64, ty: Type) -> Outcome<&mut [u8]> {
        let length = ty.component().map_or(8, Scalar::bytes) as usize;
        let outside = || format!("an access at byte {} is out of bounds", address as u32);
        self.bytes_from(address).get_mut(..length).ok_or_else(outside)
    }

    /// The number of parts of `ty`, if it is an array or a struct.
    pub(super) fn aggregate(&self, ty: Type) -> Outcome<Option<u32>> {
        match self.module.types.kind(ty) {
            TypeKind::Numeric | TypeKind::Pointer { .. } => Ok(None),
            TypeKind::Array { .. } | TypeKind::Struct(_) => Ok(Some(self.part_count(ty).unwrap_or(0))),
            _ => Err(format!("a value of type {} cannot be interpreted", crate::text::type_name(self.module, ty))),
        }
    }

    pub(super) fn load(&mut self, pointer: Pointer, ty: Type) -> Outcome<Datum> {
        if let Some(count) = self.aggregate(ty)? {
            let parts = (0..count).map(|index| {
                let (pointer, ty) = self.part(pointer, ty, index.into())?;
                self.load(pointer, ty)
            });
            return Ok(Datum::Parts(Rc::new(parts.collect::<Outcome<_>>()?)));
        }
        let mut lanes = Lanes::new(ty, &[]);
        for (bits, address) in lanes.bits.iter_mut().zip(pointer.components(ty)) {
            *bits = self.component(address, ty)?.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if ty.component() == Some(Scalar::Bool) {
                *bits = u64::from(*bits != 0);
            }
        }
        Ok(Datum::Numeric(lanes))
    }

    pub(super) fn store(&mut self, pointer: Pointer, ty: Type, datum: &Datum) -> Outcome<()> {
        if let Datum::Parts(parts) = datum {
            return (0..).zip(parts.iter()).try_for_each(|(index, part)| {
                let (pointer, ty) = self.part(pointer, ty, index)?;
                self.store(pointer, ty, part)
            });
        }
        for (bits, address) in datum.lanes()?.bits.into_iter().zip(pointer.components(ty)) {
            let bytes = self.component(address, ty)?;
            bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
        }
        Ok(())
    }
}
