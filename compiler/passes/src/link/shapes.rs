//! Compares types of two modules. Names do not count.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::{Module, Type, TypeKind, Value};

/// How well two types agree, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Agreement {
    Never,
    /// Some array lengths differ by default, but the application can set them to be equal.
    IfSpecialised,
    ByDefault,
}

/// A comparison of `first`'s types with `second`'s.
pub struct Shapes<'a> {
    first: &'a mut Module,
    second: &'a mut Module,
    /// A struct may hold another many times over, at every level.
    structs: Map<(Type, Type), Agreement>,
}

impl<'a> Shapes<'a> {
    pub fn new(first: &'a mut Module, second: &'a mut Module) -> Self {
        Shapes {
            first,
            second,
            structs: Map::default(),
        }
    }

    pub fn compare(&mut self, ours: Type, theirs: Type) -> Agreement {
        match (self.first.types.kind(ours), self.second.types.kind(theirs)) {
            (
                TypeKind::Array {
                    element, length, ..
                },
                TypeKind::Array {
                    element: their_element,
                    length: their_length,
                    ..
                },
            ) => self
                .compare_lengths(length, their_length)
                .min(self.compare(element, their_element)),
            (TypeKind::Struct(_), TypeKind::Struct(_)) => {
                if let Some(&known) = self.structs.get(&(ours, theirs)) {
                    return known;
                }
                let agreement = self.compare_members(ours, theirs);
                self.structs.insert((ours, theirs), agreement);
                agreement
            }
            (TypeKind::Pointer { .. }, TypeKind::Pointer { .. }) => Agreement::ByDefault,
            _ if ours.is_numeric() && ours == theirs => Agreement::ByDefault,
            _ => Agreement::Never,
        }
    }

    fn compare_members(&mut self, ours: Type, theirs: Type) -> Agreement {
        let count = self.first.types.members(ours).len();
        if count != self.second.types.members(theirs).len() {
            return Agreement::Never;
        }
        let each = (0..count).map(|at| {
            self.compare(
                self.first.types.members(ours)[at].ty,
                self.second.types.members(theirs)[at].ty,
            )
        });
        each.min().unwrap_or(Agreement::ByDefault)
    }

    fn compare_lengths(&mut self, ours: Option<Value>, theirs: Option<Value>) -> Agreement {
        let default = |module: &mut Module, length: Option<Value>| {
            let length = module.default_value(length?)?;
            module.constant_bits(length)
        };
        let can_be_set = |module: &Module, length: Option<Value>| {
            length.is_some_and(|it| module.is_specialised(it))
        };
        if default(self.first, ours) == default(self.second, theirs) {
            Agreement::ByDefault
        } else if can_be_set(self.first, ours) || can_be_set(self.second, theirs) {
            Agreement::IfSpecialised
        } else {
            Agreement::Never
        }
    }
}
