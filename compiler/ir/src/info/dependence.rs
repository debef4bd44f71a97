//! Which specialisation constants a length, a count or a size depends on.

use super::{Interface, SpecConstant};
use crate::lean::{Map, PushEach, Set, sort_by_number};
use crate::spv::Opcode;
use crate::{Alu, AluEncoding, Module, Op, Type, TypeKind, Value};

/// The longest formula. One is a tree, which may be far larger than the values that it spells out.
const MOST_TERMS: usize = 128;

/// How a figure, which is recorded at its default, changes when a pipeline is specialised.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Dependence {
    /// The ids of the constants that bear on it, sorted. There are none if only the device knows
    /// it.
    pub constants: Vec<u32>,
    /// If there is one constant and the figure is linear in it, what the figure gains when that
    /// gains 1.
    pub step: Option<i32>,
    /// An expression that changes as the figure does, in postfix order; empty if it is not
    /// followed. A term is an opcode and, for a constant, its value or its id.
    pub formula: Vec<(u32, u32)>,
}

fn term(opcode: Opcode, operand: u32) -> (u32, u32) {
    (opcode.0.into(), operand)
}

impl Dependence {
    /// Its constants, as `interface` declares them.
    pub fn constants_of<'a>(
        &'a self,
        interface: &'a Interface,
    ) -> impl Iterator<Item = &'a SpecConstant> {
        self.constants.iter().filter_map(|&id| {
            interface
                .spec_constants
                .iter()
                .find(|constant| constant.id == id)
        })
    }

    /// That of the figure times `factor`.
    pub(super) fn times(mut self, factor: u32) -> Dependence {
        if factor != 1 && !self.formula.is_empty() {
            self.formula.push(term(Opcode::Constant, factor));
            self.formula.push(term(Opcode::IMul, 0));
        }
        Dependence {
            step: self.step.map(|step| step.wrapping_mul(factor as i32)),
            ..self
        }
    }

    /// That of a figure which is made of `parts` in some way that is not followed.
    pub(super) fn of_all(parts: impl IntoIterator<Item = Dependence>) -> Option<Dependence> {
        let mut parts = parts.into_iter();
        let mut constants = parts.next()?.constants;
        for mut part in parts {
            constants.append(&mut part.constants);
        }
        sort_by_number(&mut constants, &|&id| id.into());
        constants.dedup();
        Some(Dependence {
            constants,
            step: None,
            formula: Vec::new(),
        })
    }

    /// That of a sum of `terms`.
    pub(super) fn of_sum(terms: Vec<Dependence>) -> Option<Dependence> {
        Dependence::joined(terms, Opcode::IAdd)
    }

    /// That of a product of `factors`, whose formulas must be the factors themselves.
    pub(super) fn of_product(factors: Vec<Dependence>) -> Option<Dependence> {
        Dependence::joined(factors, Opcode::IMul)
    }

    fn joined(mut parts: Vec<Dependence>, operator: Opcode) -> Option<Dependence> {
        if parts.len() == 1 {
            return parts.pop();
        }
        let mut formula = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            if part.formula.is_empty() || formula.len() + part.formula.len() > MOST_TERMS {
                formula.clear();
                break;
            }
            formula.extend_from_slice(&part.formula);
            if index > 0 {
                formula.push(term(operator, 0));
            }
        }
        Dependence::of_all(parts).map(|all| Dependence { formula, ..all })
    }
}

/// Finds dependences, and remembers them so that a value or a struct is searched once.
#[derive(Default)]
pub(super) struct Dependences {
    values: Map<Value, Dependence>,
    structs: Map<Type, Option<Dependence>>,
}

impl Dependences {
    /// That of an integer that is known by the time a pipeline is created. `None` if it is a plain
    /// constant.
    pub fn of_value(&mut self, module: &Module, value: Value) -> Option<Dependence> {
        if !module.is_specialised(value) {
            return None;
        }
        if !self.values.contains_key(&value) {
            let dependence = Dependence {
                constants: constants_in(module, value),
                step: step_of(module, value),
                formula: formula_of(module, value).unwrap_or_default(),
            };
            self.values.insert(value, dependence);
        }
        Some(self.values[&value].clone())
    }

    /// That of each array dimension of `ty`, outermost first.
    pub fn of_lengths(&mut self, module: &Module, mut ty: Type) -> Vec<Option<Dependence>> {
        let mut all = Vec::new();
        while let TypeKind::Array {
            element, length, ..
        } = module.types.kind(ty)
        {
            all.push(length.and_then(|length| self.of_value(module, length)));
            ty = element;
        }
        all
    }

    /// That of the room that a `ty` takes, where no layout fixes its offsets.
    pub fn of_type(&mut self, module: &Module, ty: Type) -> Option<Dependence> {
        if module.spec_constants.is_empty() {
            return None;
        }
        let mut parts = Vec::new();
        for length in self.of_lengths(module, ty) {
            parts.push_each(length);
        }
        let element = module.types.without_arrays(ty);
        if let Some(generic) = module.types.as_generic(element) {
            parts.push_each(
                generic
                    .operands
                    .iter()
                    .filter_map(|&operand| self.of_value(module, operand)),
            );
        } else if let Some(known) = self.structs.get(&element) {
            parts.push_each(known.clone());
        } else if let Some(definition) = module.types.as_struct(element) {
            let members = definition
                .members
                .iter()
                .filter_map(|member| self.of_type(module, member.ty));
            let found = Dependence::of_all(members);
            self.structs.insert(element, found.clone());
            parts.push_each(found);
        }
        Dependence::of_all(parts)
    }
}

fn constants_in(module: &Module, value: Value) -> Vec<u32> {
    let mut ids = Vec::new();
    let mut seen = Set::default();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        match module[value].op {
            _ if !module.is_specialised(value) || !seen.insert(value) => {}
            Op::SpecConstant { id, .. } => ids.push(id),
            _ => pending.extend_from_slice(module.operands(value)),
        }
    }
    sort_by_number(&mut ids, &|&id| id.into());
    ids.dedup();
    ids
}

/// The terms of `value`, if it is made of booleans and 32-bit integers.
fn formula_of(module: &Module, value: Value) -> Option<Vec<(u32, u32)>> {
    // Each operator and then its operands from the last, which backwards is postfix order.
    let mut terms = Vec::new();
    let mut pending = vec![value];
    for _ in 0..MOST_TERMS {
        let Some(value) = pending.pop() else {
            terms.reverse();
            return Some(terms);
        };
        if !matches!(module.ty(value), Type::I32 | Type::U32 | Type::BOOL) {
            return None;
        }
        match (module[value].op, module.operands(value)) {
            (Op::Constant(bits), _) => terms.push(term(Opcode::Constant, bits as u32)),
            (Op::SpecConstant { id, .. }, _) => terms.push(term(Opcode::SpecConstant, id)),
            (Op::Alu(Alu::Bitcast), &[inner]) => pending.push(inner),
            (Op::Alu(alu), operands) => {
                let AluEncoding::Core(opcode) = alu.encoding() else {
                    return None;
                };
                terms.push(term(opcode, 0));
                pending.extend_from_slice(operands);
            }
            (Op::Extract(index), &[whole]) if module[whole].op == Op::Construct => {
                pending.push(*module.operands(whole).get(index as usize)?);
            }
            _ => return None,
        }
    }
    None
}

/// Follows `N`, `N + 1`, `4 * N - 2` and the like down to `N`, in the wrapping arithmetic of 32
/// bits.
fn step_of(module: &Module, mut value: Value) -> Option<i32> {
    let mut step = 1i32;
    while matches!(module.ty(value), Type::I32 | Type::U32) {
        let constant = |operand: Value| module.constant_bits(operand).map(|bits| bits as i32);
        let (inner, factor) = match (module[value].op, module.operands(value)) {
            (Op::SpecConstant { .. }, _) => return Some(step),
            (Op::Alu(Alu::Bitcast), &[inner]) => (inner, 1),
            (Op::Alu(alu), &[left, right]) => match (alu, constant(left), constant(right)) {
                (Alu::IAdd | Alu::ISub, None, Some(_)) => (left, 1),
                (Alu::IAdd, Some(_), None) => (right, 1),
                (Alu::ISub, Some(_), None) => (right, -1),
                (Alu::IMul, None, Some(factor)) => (left, factor),
                (Alu::IMul, Some(factor), None) => (right, factor),
                _ => return None,
            },
            // This is how `gl_WorkGroupSize.x` comes.
            (Op::Extract(index), &[whole]) if module[whole].op == Op::Construct => {
                (*module.operands(whole).get(index as usize)?, 1)
            }
            _ => return None,
        };
        value = inner;
        step = step.wrapping_mul(factor);
    }
    None
}

impl Module {
    /// What [`Module::shared_memory_size`] depends on.
    pub fn shared_memory_dependence(&self, variables: &[Value]) -> Option<Dependence> {
        let mut dependences = Dependences::default();
        let types = variables
            .iter()
            .filter_map(|&variable| self.types.as_pointer(self.ty(variable)));
        Dependence::of_all(types.filter_map(|(ty, _)| dependences.of_type(self, ty)))
    }
}
