//! A lane's share of a matrix while code is written for it, with its narrow elements packed or not.

use shaderkiln_ir::Type;

use super::layout::Shape;
use crate::scalar::code::Term;
use crate::scalar::words;

#[derive(Clone)]
pub struct Fragment<'c> {
    pub shape: Shape,
    pub parts: Vec<Term<'c>>,
}

impl<'c> Fragment<'c> {
    /// That which `array` holds.
    pub fn of(array: Term<'c>, shape: Shape) -> Fragment<'c> {
        let parts = (0..shape.parts()).map(|at| array.part(at)).collect();
        Fragment { shape, parts }
    }

    pub fn from_elements(elements: Vec<Term<'c>>, shape: Shape) -> Fragment<'c> {
        let parts = match shape.per_part {
            1 => elements,
            _ => words::pack(&elements),
        };
        Fragment { shape, parts }
    }

    pub fn to_array(&self, ty: Type) -> Term<'c> {
        self.parts[0].code.construct(ty, &self.parts)
    }

    pub fn get(&self, slot: u32) -> Term<'c> {
        let part = self.parts[(slot / self.shape.per_part) as usize];
        element(part, part.code.word(slot), self.shape)
    }

    pub fn set(&mut self, slot: u32, new: Term<'c>) {
        let part = &mut self.parts[(slot / self.shape.per_part) as usize];
        *part = with_element(*part, new.code.word(slot), new, self.shape);
    }

    pub fn elements(&self) -> Vec<Term<'c>> {
        (0..self.shape.length()).map(|at| self.get(at)).collect()
    }

    /// The part that is exactly these slots in a word, if there is one.
    fn part_at(&self, slots: &[Option<u32>]) -> Option<usize> {
        let per_part = self.shape.per_part;
        let first = slots[0].filter(|first| per_part > 1 && first.is_multiple_of(per_part))?;
        let is_whole = slots
            .iter()
            .copied()
            .eq((first..first + per_part).map(Some));
        is_whole.then_some((first / per_part) as usize)
    }

    /// A word that these slots fill, the lowest first, with zero where there is none.
    pub fn word(&self, slots: &[Option<u32>]) -> Term<'c> {
        if let Some(at) = self.part_at(slots) {
            return self.parts[at];
        }
        let code = self.parts[0].code;
        let zero = code.term(code.module().zero(self.shape.element_type()));
        let element = |slot: &Option<u32>| slot.map_or(zero, |slot| self.get(slot));
        words::pack(&slots.iter().map(element).collect::<Vec<_>>())[0]
    }

    /// The reverse of [`word`](Self::word).
    pub fn set_word(&mut self, slots: &[Option<u32>], word: Term<'c>) {
        if let Some(at) = self.part_at(slots) {
            return self.parts[at] = word;
        }
        let elements = words::unpack(&[word], self.shape.element_type(), slots.len() as u32);
        for (slot, element) in slots.iter().zip(elements) {
            if let Some(slot) = *slot {
                self.set(slot, element);
            }
        }
    }
}

/// Where in its word the element of `slot` starts.
fn first_bit(slot: Term, shape: Shape) -> Term {
    (slot & slot.code.word(shape.per_part - 1)) * slot.code.word(shape.scalar.bits())
}

/// The element of `slot`, which is in `part`.
pub fn element<'c>(part: Term<'c>, slot: Term<'c>, shape: Shape) -> Term<'c> {
    if shape.per_part == 1 {
        return part;
    }
    words::unpack(&[part >> first_bit(slot, shape)], shape.element_type(), 1)[0]
}

/// `part` with a `new` element in `slot`.
pub fn with_element<'c>(part: Term<'c>, slot: Term<'c>, new: Term<'c>, shape: Shape) -> Term<'c> {
    if shape.per_part == 1 {
        return new;
    }
    let first = first_bit(slot, shape);
    let mask = part.like(shape.scalar.mask()) << first;
    (part & !mask) | (words::pack(&[new])[0] << first)
}
