//! A struct as stretches of one kind of number, for `shaderkiln`'s `compare.rs`.

use shaderkiln_compiler::info::ScalarKind;

use super::literal;
use super::types::{Scalar, Struct, Type};

/// An array with gaps has two for each element. With more than this, a derive is the smaller.
const MOST_RUNS: usize = 256;

const PADDING: u8 = b'-';

#[derive(Default)]
struct Runs {
    /// Each one's letter and size.
    list: Vec<(u8, u32)>,
    end: u32,
}

/// The literal for `definition`, unless it would be long or a member is more than numbers.
pub(super) fn runs(definition: &Struct) -> Option<String> {
    let mut runs = Runs::default();
    for member in &definition.members {
        runs.push(PADDING, member.offset - runs.end)?;
        runs.add(&member.ty.ty, member.ty.size)?;
    }
    let mut bytes = Vec::new();
    for (letter, size) in &runs.list {
        bytes.push(*letter);
        bytes.extend_from_slice(&size.to_le_bytes());
    }
    Some(literal::bytes(&bytes))
}

impl Runs {
    /// Adds `size` bytes of values of `ty`, one straight after another.
    fn add(&mut self, ty: &Type, size: u32) -> Option<()> {
        match *ty {
            Type::Vector(scalar, _) | Type::Matrix { scalar, gap: 0, .. } => {
                self.push(letter(scalar), size)
            }
            Type::Array {
                ref element,
                gap: 0,
                ..
            } => self.add(element, size),
            Type::Matrix {
                scalar,
                length,
                gap,
                ..
            } => self.add_spaced(&Type::Vector(scalar, length), gap, size),
            Type::Array {
                ref element, gap, ..
            } => self.add_spaced(element, gap, size),
            _ => None,
        }
    }

    /// The same with `gap` bytes after each.
    fn add_spaced(&mut self, ty: &Type, gap: u32, size: u32) -> Option<()> {
        let end = self.end + size;
        while self.end < end {
            self.add(ty, size_of(ty)?)?;
            self.push(PADDING, gap)?;
        }
        Some(())
    }

    fn push(&mut self, letter: u8, size: u32) -> Option<()> {
        match self.list.last_mut() {
            _ if size == 0 => {}
            Some(last) if last.0 == letter => last.1 += size,
            _ => self.list.push((letter, size)),
        }
        self.end += size;
        (self.list.len() <= MOST_RUNS).then_some(())
    }
}

fn size_of(ty: &Type) -> Option<u32> {
    match *ty {
        Type::Vector(scalar, length) => Some(scalar.size * length),
        Type::Matrix {
            scalar,
            length,
            count,
            gap,
            ..
        } => Some((scalar.size * length + gap) * count),
        Type::Array {
            ref element,
            length,
            gap,
        } => Some((size_of(element)? + gap) * length),
        _ => None,
    }
}

fn letter(scalar: Scalar) -> u8 {
    match (scalar.kind, scalar.size) {
        (ScalarKind::Bool, _) => b'b',
        (ScalarKind::Float, 4) => b'f',
        (ScalarKind::Float, 8) => b'd',
        _ => b'i',
    }
}
