//! Control flow and the core operations. A region runs once for all the invocations that are active in it.

use std::rc::Rc;

use super::memory::{Pointer, UNWRITTEN};
use super::{Datum, Machine, Outcome};
use crate::eval::{self, Lanes};
use crate::{AluShape, Flags, FunctionId, Label, Op, Region, Scalar, Type, TypeKind, Value};

impl Datum {
    pub(super) fn lanes(&self) -> Outcome<Lanes> {
        match self {
            Datum::Numeric(lanes) => Ok(*lanes),
            Datum::Pointer(pointer) => Ok(Lanes::new(Type::U64, &[pointer.address])),
            _ => Err("this operand cannot be interpreted".into()),
        }
    }
}

/// The composite of type `ty` with these parts.
fn construct(ty: Type, parts: Vec<Datum>) -> Outcome<Datum> {
    if !ty.is_numeric() {
        return Ok(Datum::Parts(Rc::new(parts)));
    }
    let mut components = Vec::new();
    for part in parts {
        components.extend(part.lanes()?.components());
    }
    Ok(Datum::new(ty, &components))
}

impl Machine<'_> {
    pub(super) fn set(&mut self, value: Value, invocation: usize, datum: Datum) {
        let all = &mut self.values[value.index()];
        all.resize(self.invocations, Datum::Nothing);
        all[invocation] = datum;
    }

    pub(super) fn get(&mut self, value: Value, invocation: usize) -> Outcome<Datum> {
        if let Some(datum) = self.values[value.index()].get(invocation) {
            return Ok(datum.clone());
        }
        let (module, known) = (self.module, *self.specialised.get(&value).unwrap_or(&value));
        let datum = match module[known].op {
            _ if !module[known].flags.has(Flags::GLOBAL) => return Err("a value is used before it is set".into()),
            Op::Constant(bits) => Datum::new(module.ty(known), &[bits]),
            Op::Literal(word) => Datum::new(Type::U32, &[word.into()]),
            Op::Composite => construct(module.ty(known), self.all(module.operands(known), 0)?)?,
            Op::Null => self.filled(module.ty(known), 0)?,
            Op::Undef => self.filled(module.ty(known), u64::from_le_bytes([UNWRITTEN; 8]))?,
            _ => Datum::Nothing,
        };
        self.values[value.index()] = vec![datum.clone(); self.invocations];
        Ok(datum)
    }

    fn all(&mut self, values: &[Value], invocation: usize) -> Outcome<Vec<Datum>> {
        values.iter().map(|&value| self.get(value, invocation)).collect()
    }

    pub(super) fn lanes(&mut self, value: Value, invocation: usize) -> Outcome<Lanes> {
        self.get(value, invocation)?.lanes()
    }

    fn filled(&self, ty: Type, bits: u64) -> Outcome<Datum> {
        let Some(count) = self.aggregate(ty)? else {
            let bits = bits & ty.component().map_or(u64::MAX, Scalar::mask);
            return Ok(Datum::new(ty, &[bits; 16][..ty.components() as usize]));
        };
        let parts = (0..count).filter_map(|index| self.module.types.part(ty, index));
        construct(ty, parts.map(|part| self.filled(part, bits)).collect::<Outcome<_>>()?)
    }

    /// Runs a function whose parameters are set, and gives each invocation's result.
    pub(super) fn call(&mut self, function: FunctionId, active: Vec<usize>) -> Outcome<Vec<(usize, Datum)>> {
        self.returned.push(Vec::new());
        self.region(self.module[function].body, active)?;
        Ok(self.returned.pop().unwrap_or_default())
    }

    /// Sets `params` from `arguments`, all at once: an argument may be another of the parameters.
    fn pass(&mut self, params: &[Value], arguments: &[Value], active: &[usize]) -> Outcome<()> {
        for &invocation in active {
            for (&param, datum) in params.iter().zip(self.all(arguments, invocation)?) {
                self.set(param, invocation, datum);
            }
        }
        Ok(())
    }

    fn arrivals(&mut self, label: Label) -> Vec<usize> {
        let mut active = std::mem::take(&mut self.waiting[label.index()]);
        active.sort_unstable();
        active
    }

    fn region(&mut self, region: Region, mut active: Vec<usize>) -> Outcome<()> {
        let module = self.module;
        for &value in &module[region] {
            if active.is_empty() {
                break;
            }
            let (inst, operands) = (module[value], module.operands(value));
            self.loc = if inst.loc.is_none() { self.loc } else { inst.loc };
            self.steps += active.len() as u64;
            if self.steps > self.dispatch.step_limit {
                return Err(format!("the shader is still running after {} steps", self.dispatch.step_limit));
            }
            match inst.op {
                op if op.is_construct() => active = self.construct(value, active)?,
                Op::Jump(label) => {
                    self.pass(&module[label], operands, &active)?;
                    self.waiting[label.index()].append(&mut active);
                }
                Op::Return => {
                    for &invocation in &active {
                        let result = self.all(operands, invocation)?.pop().unwrap_or_default();
                        self.returned.last_mut().ok_or("a return is in no function")?.push((invocation, result));
                    }
                }
                Op::Stop(_) | Op::Unreachable => return Err(format!("the shader reached {:?}", inst.op)),
                Op::Call(function) => {
                    self.pass(&module[function].params, operands, &active)?;
                    for (invocation, result) in self.call(function, active.clone())? {
                        self.set(value, invocation, result);
                    }
                }
                Op::Generic(opcode) => self.generic(value, opcode, &active)?,
                Op::Extended { set, .. } if module[set].starts_with("NonSemantic.") => {}
                _ => {
                    for &invocation in &active {
                        let result = self.operation(value, invocation)?;
                        self.set(value, invocation, result);
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs a construct, and gives the invocations that reach its merge label.
    fn construct(&mut self, value: Value, mut active: Vec<usize>) -> Outcome<Vec<usize>> {
        let (module, operands) = (self.module, self.module.operands(value));
        if let Op::Loop(id) = module[value].op {
            let parts = module[id];
            self.pass(&module[parts.header], operands, &active)?;
            while !active.is_empty() {
                self.region(parts.body, active)?;
                let continuing = self.arrivals(parts.next);
                self.region(parts.continuing, continuing)?;
                active = self.arrivals(parts.header);
            }
        } else {
            let mut choices = Vec::new();
            for invocation in active {
                let selector = self.lanes(operands[0], invocation)?.bits[0];
                let child = match module[value].op {
                    Op::Switch(id) => {
                        let cases = &module[id].cases;
                        cases.iter().position(|case| case.values.contains(&selector)).unwrap_or(cases.len())
                    }
                    _ => usize::from(selector == 0),
                };
                choices.push((module.child(value, child), invocation));
            }
            choices.sort_unstable();
            for group in choices.chunk_by(|one, other| one.0 == other.0) {
                let region = group[0].0.ok_or("a construct lacks a region")?;
                self.region(region, group.iter().map(|(_, invocation)| *invocation).collect())?;
            }
        }
        Ok(module.merge_label(value).map(|merge| self.arrivals(merge)).unwrap_or_default())
    }

    pub(super) fn pointee(&self, pointer: Value) -> Type {
        self.module.types.as_pointer(self.module.ty(pointer)).map_or(Type::VOID, |(pointee, _)| pointee)
    }

    fn operation(&mut self, value: Value, invocation: usize) -> Outcome<Datum> {
        let (module, inst, operands) = (self.module, self.module[value], self.module.operands(value));
        let (ty, mut data) = (inst.ty, self.all(operands, invocation)?);
        let numbers = || data.iter().map(Datum::lanes).collect::<Outcome<Vec<_>>>();
        match (inst.op, &data[..]) {
            (Op::Variable(_), _) => {
                let size = self.size(self.pointee(value));
                let Some(Datum::Pointer(earlier)) = self.values[value.index()].get(invocation).cloned() else {
                    return Ok(Pointer::start(self.allocate(size)));
                };
                self.bytes_from(earlier.address).fill(UNWRITTEN);
                Ok(Datum::Pointer(earlier))
            }
            (Op::Alu(alu), _) if alu.shape() == AluShape::Pair => {
                let members = [0, 1].map(|index| module.types.members(ty)[index].ty);
                construct(ty, eval::alu_pair(alu, members, &numbers()?).map(Datum::Numeric).to_vec())
            }
            (Op::Alu(alu), _) => {
                self.aggregate(ty)?;
                Ok(Datum::Numeric(eval::alu(alu, ty, &numbers()?)))
            }
            (Op::Construct, _) => self.aggregate(ty).and_then(|_| construct(ty, data)),
            (Op::Extract(index), [Datum::Parts(parts)]) => {
                parts.get(index as usize).cloned().ok_or_else(|| format!("the index {index} is out of bounds"))
            }
            (Op::Extract(index), [Datum::Numeric(whole)]) => {
                Ok(Datum::new(ty, &whole.bits[(index * ty.rows()) as usize..][..ty.rows() as usize]))
            }
            (Op::Insert(index), [Datum::Parts(parts), part]) => {
                let mut parts = parts.to_vec();
                *parts.get_mut(index as usize).ok_or_else(|| format!("the index {index} is out of bounds"))? =
                    part.clone();
                construct(ty, parts)
            }
            (Op::Insert(index), &[Datum::Numeric(mut whole), Datum::Numeric(part)]) => {
                let rows = part.ty.rows() as usize;
                whole.bits[index as usize * rows..][..rows].copy_from_slice(part.components());
                Ok(Datum::Numeric(whole))
            }
            (Op::Shuffle(picks), [Datum::Numeric(first), Datum::Numeric(second)]) => {
                let both = [first.components(), second.components()].concat();
                Ok(Datum::new(ty, &picks.map(|pick| both[pick as usize])[..ty.rows() as usize]))
            }
            (Op::Access, _) => {
                let (mut place, mut ty) = (data.remove(0), self.pointee(operands[0]));
                for index in data {
                    let index = index.lanes().map(|index| index.scalar().sign_extend(index.bits[0]) as u64)?;
                    (place, ty) = match place {
                        Datum::Descriptors(set, binding) => {
                            (self.buffer(set, binding, index), module.types.without_arrays(ty))
                        }
                        _ => self.part(Pointer::of(&place)?, ty, index).map(|(part, ty)| (Datum::Pointer(part), ty))?,
                    };
                }
                Ok(place)
            }
            (Op::Load(_), [pointer]) => self.load(Pointer::of(pointer)?, self.pointee(operands[0])),
            (Op::Store(_), [pointer, stored]) => {
                self.store(Pointer::of(pointer)?, self.pointee(operands[0]), stored).map(|()| Datum::Nothing)
            }
            (Op::ArrayLength(member), [block]) => {
                let (array, array_type) = self.part(Pointer::of(block)?, self.pointee(operands[0]), member.into())?;
                let TypeKind::Array { stride: Some(stride @ 1..), .. } = module.types.kind(array_type) else {
                    return Err("a runtime array has no stride".into());
                };
                Ok(Datum::new(ty, &[self.bytes_from(array.address).len() as u64 / u64::from(stride)]))
            }
            (Op::Extended { set, number }, _) => Err(format!("{} {number} cannot be interpreted", module[set])),
            (op, _) => Err(format!("{op:?} cannot be interpreted")),
        }
    }
}
