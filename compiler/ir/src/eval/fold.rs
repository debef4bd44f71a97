//! Evaluation of instructions whose operands are constants.

use super::{Lanes, alu, alu_pair, from_f64};
use crate::lean::Map;
use crate::{Alu, AluShape, Module, Op, Type, Value};

/// The longest all-zero aggregate that is spelled out in order to insert into it.
const MOST_PARTS_EXPANDED: u32 = 65_532;

impl Module {
    /// The components of a numeric constant.
    pub fn lanes(&self, value: Value) -> Option<Lanes> {
        let mut lanes = Lanes {
            ty: self.ty(value),
            bits: [0; 16],
        };
        match self[value].op {
            Op::Constant(bits) => lanes.bits[0] = bits,
            Op::Composite if lanes.ty.is_vector() => {
                for (at, &part) in self.operands(value).iter().enumerate() {
                    lanes.bits[at] = self.constant_bits(part)?;
                }
            }
            Op::Composite if lanes.ty.is_matrix() => {
                let rows = lanes.ty.rows() as usize;
                for (at, &column) in self.operands(value).iter().enumerate() {
                    lanes.bits[at * rows..][..rows]
                        .copy_from_slice(self.lanes(column)?.components());
                }
            }
            _ => return None,
        }
        Some(lanes)
    }

    /// The numeric constant with these components.
    pub fn constant_lanes(&mut self, lanes: &Lanes) -> Value {
        self.constant_from(lanes.ty, lanes.components())
    }

    fn constant_from(&mut self, ty: Type, components: &[u64]) -> Value {
        if ty.is_scalar() {
            return self.constant(ty, components[0]);
        }
        let part_type = if ty.is_matrix() {
            ty.column_type()
        } else {
            ty.component_type()
        };
        let mut parts = [Value(0); 4];
        let mut count = 0;
        for part in components.chunks(part_type.rows() as usize) {
            parts[count] = self.constant_from(part_type, part);
            count += 1;
        }
        self.composite(ty, &parts[..count])
    }

    /// The constant of numeric type `ty` whose every component is the nearest to `value`.
    pub fn float_constant(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, from_f64(ty.component().expect("a numeric type"), value))
    }

    /// The constant that an `Alu`, `Construct`, `Extract`, `Insert` or `Shuffle` of constants
    /// gives.
    pub fn fold(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let mut at = 0;
        while at < operands.len() {
            if !self.is_constant(operands[at]) {
                return None;
            }
            at += 1;
        }
        match op {
            Op::Alu(op) => self.fold_alu(op, ty, operands),
            Op::Construct if ty.is_vector() && operands.len() < ty.rows() as usize => {
                let components = self.end_to_end(operands)?;
                Some(self.constant_from(ty, &components[..ty.rows() as usize]))
            }
            Op::Construct => Some(self.composite(ty, operands)),
            Op::Extract(_) if matches!(self[operands[0]].op, Op::Null) => Some(self.zero(ty)),
            Op::Extract(index) => match self.operands(operands[0]) {
                // A composite of the long tail has one operand for all its parts.
                &[every] => Some(every),
                parts => parts.get(index as usize).copied(),
            },
            Op::Insert(index) => {
                let count = self
                    .part_count(ty)
                    .filter(|&count| index < count && count <= MOST_PARTS_EXPANDED)?;
                let mut parts = self.operands(operands[0]).to_vec();
                // A `Null` has no operands, so its zeros are spelled out.
                for missing in parts.len() as u32..count {
                    parts.push(self.zero(self.types.part(ty, missing)?));
                }
                parts[index as usize] = operands[1];
                Some(self.composite(ty, &parts))
            }
            Op::Shuffle(picks) => {
                let components = self.end_to_end(operands)?;
                Some(self.constant_from(
                    ty,
                    &picks.map(|pick| components[pick as usize])[..ty.rows() as usize],
                ))
            }
            _ => None,
        }
    }

    /// The components of some constant scalars and vectors, in order.
    fn end_to_end(&self, vectors: &[Value]) -> Option<[u64; 16]> {
        let mut all = [0; 16];
        let mut count = 0;
        for &vector in vectors {
            for &bits in self.lanes(vector)?.components() {
                all[count] = bits;
                count += 1;
            }
        }
        Some(all)
    }

    fn fold_alu(&mut self, op: Alu, ty: Type, operands: &[Value]) -> Option<Value> {
        let mut lanes = [self.lanes(operands[0])?; 4];
        for at in 1..operands.len() {
            lanes[at] = self.lanes(operands[at])?;
        }
        let lanes = &lanes[..operands.len()];
        if op.shape() == AluShape::Pair {
            let members = [self.types.part(ty, 0)?, self.types.part(ty, 1)?];
            let parts = alu_pair(op, members, lanes).map(|member| self.constant_lanes(&member));
            return Some(self.composite(ty, &parts));
        }
        ty.is_numeric()
            .then(|| self.constant_lanes(&alu(op, ty, lanes)))
    }

    /// The constant that a specialised global is under the defaults; a constant is itself.
    pub fn default_value(&mut self, value: Value) -> Option<Value> {
        let mut known = std::mem::take(&mut self.interned.defaults);
        let result = self.evaluate(value, &|_| None, &mut known);
        self.interned.defaults = known;
        result
    }

    /// The constant that a specialised global is when `chosen` gives the bits for some ids, and the
    /// others keep their defaults. `known` remembers results, and may be shared by calls with the
    /// same `chosen`.
    pub fn evaluate(
        &mut self,
        value: Value,
        chosen: &dyn Fn(u32) -> Option<u64>,
        known: &mut Map<Value, Value>,
    ) -> Option<Value> {
        if !self.is_specialised(value) {
            return self.is_constant(value).then_some(value);
        }
        // Operands first, on a stack of its own: a chain of specialised expressions may be very
        // long.
        let mut pending = vec![value];
        let mut operands = Vec::new();
        while let Some(&top) = pending.last() {
            let waiting = pending.len();
            if !known.contains_key(&top) {
                operands.clear();
                for &operand in self.operands(top) {
                    match known.get(&operand) {
                        Some(&constant) => operands.push(constant),
                        None if self.is_specialised(operand) => pending.push(operand),
                        None => operands.push(operand),
                    }
                }
                if pending.len() > waiting {
                    continue;
                }
                let constant = match (self[top].op, self.ty(top)) {
                    (Op::SpecConstant { id, default }, Type::BOOL) => {
                        self.constant_bool(chosen(id).unwrap_or(default) != 0)
                    }
                    (Op::SpecConstant { id, default }, ty) => {
                        self.constant(ty, chosen(id).unwrap_or(default))
                    }
                    (op, ty) => self.fold(op, ty, &operands)?,
                };
                known.insert(top, constant);
            }
            pending.pop();
        }
        known.get(&value).copied()
    }
}
