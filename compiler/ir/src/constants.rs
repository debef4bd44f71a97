//! Constants and the other interned globals. Equal ones have equal handles.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::lean::{Map, Probe, Slots};
use crate::source::Loc;
use crate::spv::Opcode;
use crate::{Alu, Flags, FunctionId, Module, Op, StringId, Type, TypeKind, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Interned {
    /// Finds a global by its contents, which the module itself holds.
    slots: Slots,
    strings: Map<String, StringId>,
    /// What each specialised global that has been asked about is under the defaults.
    pub(crate) defaults: Map<Value, Value>,
}

fn hash(op: Op, ty: Type, operands: &[Value]) -> u32 {
    let mut hasher = FxHasher::default();
    match op {
        Op::Constant(bits) => hasher.write_u64(bits ^ bits >> 32 ^ (ty.0 as u64) << 48),
        _ => (op, ty, operands).hash(&mut hasher),
    }
    // The table takes the low bits, so all must bear on them.
    (hasher.finish().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

impl Module {
    /// Rebuilds the index of globals, after they have been renumbered.
    pub(crate) fn intern_again(&mut self) {
        self.interned.slots = Slots::default();
        self.interned.defaults = Map::default();
        let mut value = Value(0);
        while value.index() < self.value_count() {
            let inst = &self[value];
            if inst.flags.has(Flags::GLOBAL) && !matches!(inst.op, Op::Variable(_)) {
                let hash = hash(inst.op, inst.ty, self.operands(value));
                self.interned.slots.insert(hash, value.index());
            }
            value.0 += 1;
        }
    }

    /// The global with these contents, which is added if there is none.
    fn intern(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let hash = hash(op, ty, operands);
        let mut probe = Probe::new(hash);
        while let Some(position) = self.interned.slots.next(&mut probe) {
            let known = Value(position as u32);
            let is_same = match (op, self[known].op) {
                (Op::Constant(bits), Op::Constant(known_bits)) => bits == known_bits,
                (_, known_op) => known_op == op && self.operands(known) == operands,
            };
            if is_same && self[known].ty.0 == ty.0 {
                return known;
            }
        }
        let value = self.add(op, ty, operands, flags | Flags::GLOBAL, Loc::NONE);
        self.interned.slots.insert(hash, value.index());
        value
    }

    /// The constant of numeric type `ty` whose every component has the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let scalar = ty.component().expect("a numeric type");
        if ty.is_scalar() {
            return self.intern(Op::Constant(bits & scalar.mask()), ty, &[], Flags::NONE);
        }
        let (part_type, parts) = if ty.is_matrix() {
            (ty.column_type(), ty.columns())
        } else {
            (ty.component_type(), ty.rows())
        };
        let part = self.constant(part_type, bits);
        self.composite(ty, &[part; 4][..parts as usize])
    }

    /// A boolean constant.
    pub fn constant_bool(&mut self, value: bool) -> Value {
        self.constant(Type::BOOL, value as u64)
    }

    /// An unsigned 32-bit constant.
    pub fn constant_u32(&mut self, value: u32) -> Value {
        self.constant(Type::U32, value as u64)
    }

    /// A signed 32-bit constant.
    pub fn constant_i32(&mut self, value: i32) -> Value {
        self.constant(Type::I32, value as u64)
    }

    /// The constant with these parts, each a constant.
    pub fn composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.intern(Op::Composite, ty, parts, Flags::NONE)
    }

    /// The all-zero constant of any type.
    pub fn zero(&mut self, ty: Type) -> Value {
        if ty.is_numeric() {
            self.constant(ty, 0)
        } else {
            self.intern(Op::Null, ty, &[], Flags::NONE)
        }
    }

    /// The undefined value of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Op::Undef, ty, &[], Flags::NONE)
    }

    /// An in-line word.
    pub fn literal(&mut self, word: u32) -> Value {
        self.intern(Op::Literal(word), Type::VOID, &[], Flags::NONE)
    }

    /// A type as an operand.
    pub fn type_operand(&mut self, ty: Type) -> Value {
        self.intern(Op::TypeOperand, ty, &[], Flags::NONE)
    }

    /// A function as an operand.
    pub fn function_operand(&mut self, function: FunctionId) -> Value {
        self.intern(Op::FunctionOperand(function), Type::VOID, &[], Flags::NONE)
    }

    /// The handle for a string.
    pub fn intern_string(&mut self, text: &str) -> StringId {
        if let Some(&id) = self.interned.strings.get(text) {
            return id;
        }
        let id = StringId(self.strings.len() as u32);
        self.strings.push(text.to_owned());
        self.interned.strings.insert(text.to_owned(), id);
        id
    }

    /// A string as an operand.
    pub fn string(&mut self, text: &str) -> Value {
        let id = self.intern_string(text);
        self.intern(Op::String(id), Type::VOID, &[], Flags::NONE)
    }

    /// A specialisation constant, listed in `spec_constants`.
    pub fn spec_constant(&mut self, ty: Type, id: u32, default: u64, loc: Loc) -> Value {
        let count = self.value_count();
        let value = self.intern(
            Op::SpecConstant { id, default },
            ty,
            &[],
            Flags::SPECIALISED,
        );
        // It is new, and not one that was interned before.
        if value.index() == count {
            self[value].loc = loc;
            self.spec_constants.push(value);
        }
        value
    }

    /// Changes the default of the specialisation constants with this id. Explicit layouts stay as
    /// they are.
    pub fn set_default(&mut self, id: u32, default: u64) {
        for value in self.spec_constants.clone() {
            if matches!(self[value].op, Op::SpecConstant { id: known, .. } if known == id) {
                self[value].op = Op::SpecConstant { id, default };
            }
        }
        self.intern_again();
    }

    /// Whether the defaults leave some array with no elements, or with a negative number of them.
    pub fn has_empty_array(&mut self) -> bool {
        (0..self.types.count() as u32).any(|index| {
            let TypeKind::Array {
                length: Some(length),
                ..
            } = self.types.kind(Type(index))
            else {
                return false;
            };
            let bits = self
                .default_value(length)
                .and_then(|value| self.constant_bits(value));
            bits.is_some_and(|bits| bits == 0 || bits > i32::MAX as u64)
        })
    }

    /// The global that applies `op` to constants and specialisation constants, if SPIR-V has one. A
    /// `Construct` qualifies only with one operand for each part.
    pub fn specialise(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        // Only the device knows this length, so it has no default.
        if matches!(
            op,
            Op::Generic(Opcode::CooperativeMatrixLengthKHR | Opcode::CooperativeMatrixLengthNV)
        ) {
            return Some(self.intern(op, ty, operands, Flags::SPECIALISED));
        }
        if !operands
            .iter()
            .all(|&operand| self.is_constant(operand) || self.is_specialised(operand))
        {
            return None;
        }
        let allowed = match op {
            Op::Alu(Alu::Bitcast) => match (ty.component(), self.ty(operands[0]).component()) {
                (Some(to), Some(from)) => {
                    to.is_integer() && from.is_integer() && to.bits() == from.bits()
                }
                _ => false,
            },
            Op::Alu(alu) => alu.is_specialisable() && ty.is_scalar_or_vector(),
            Op::Construct => !ty.is_vector() || operands.len() == ty.rows() as usize,
            Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => true,
            _ => false,
        };
        allowed.then(|| self.intern(op, ty, operands, Flags::SPECIALISED))
    }

    /// Whether `value` is known in full while compiling.
    #[inline(always)]
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Constant(_) | Op::Composite | Op::Null)
    }

    /// Whether `value` becomes known when a pipeline is created.
    #[inline(always)]
    pub fn is_specialised(&self, value: Value) -> bool {
        self[value].flags.has(Flags::SPECIALISED)
    }

    /// The bits of a scalar constant.
    #[inline(always)]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The number of parts of a vector, matrix, struct, or array whose length is a constant.
    pub fn part_count(&self, ty: Type) -> Option<u32> {
        match self.types.kind(ty) {
            TypeKind::Numeric if ty.is_matrix() => Some(ty.columns()),
            TypeKind::Numeric if ty.is_vector() => Some(ty.rows()),
            TypeKind::Array { length, .. } => {
                self.constant_bits(length?).map(|length| length as u32)
            }
            TypeKind::Struct(_) => Some(self.types.members(ty).len() as u32),
            _ => None,
        }
    }
}
