//! Puts arrays in place of matrices, in types and constants.

use rustc_hash::FxHashMap;
use shaderkiln_ir::{Flags, Module, Op, Type, TypeKind, Value};

use super::layout::{Layout, Shape};
use super::values;

/// `holds_matrix` says, by type, whether that is or contains a matrix.
pub fn retype(module: &mut Module, layout: Layout, holds_matrix: Vec<bool>) {
    let mut retyper = Retyper {
        layout,
        holds_matrix,
        types: FxHashMap::default(),
        constants: FxHashMap::default(),
    };
    retyper.all(module);
}

struct Retyper {
    layout: Layout,
    /// By the number of a type that was there at the start.
    holds_matrix: Vec<bool>,
    types: FxHashMap<Type, Type>,
    constants: FxHashMap<Value, Value>,
}

impl Retyper {
    fn ty(&mut self, module: &mut Module, old: Type) -> Type {
        if old.is_numeric() {
            return old;
        } else if let Some(&new) = self.types.get(&old) {
            return new;
        }
        let new = match (module.types.kind(old), self.layout.shape(module, old)) {
            (_, Some(shape)) => {
                let length = module.constant_u32(shape.parts());
                module.types.array(shape.part_type(), Some(length))
            }
            (TypeKind::Pointer { pointee, storage }, _) => {
                let pointee = self.ty(module, pointee);
                module.types.pointer(pointee, storage)
            }
            _ if self.holds_matrix.get(old.index()) != Some(&true) => old,
            (
                TypeKind::Array {
                    element, length, ..
                },
                _,
            ) => {
                let element = self.ty(module, element);
                module.types.array(element, length)
            }
            _ => {
                let mut definition = module.types.as_struct(old).expect("a struct").clone();
                // It may have a reference to itself.
                self.types.insert(old, old);
                for member in &mut definition.members {
                    member.ty = self.ty(module, member.ty);
                }
                module.types.add_struct(definition)
            }
        };
        self.types.insert(old, new);
        new
    }

    /// The twin of a constant or an undefined value. Any other is its own.
    fn constant(&mut self, module: &mut Module, old: Value) -> Value {
        let op = module[old].op;
        if !matches!(op, Op::Null | Op::Undef | Op::Composite) {
            return old;
        } else if let Some(&new) = self.constants.get(&old) {
            return new;
        }
        let old_type = module.ty(old);
        let ty = self.ty(module, old_type);
        let mut parts = module.operands(old).to_vec();
        let new = match (op, self.layout.shape(module, old_type)) {
            _ if ty == old_type => old,
            (Op::Null, _) => module.zero(ty),
            (Op::Undef, _) => module.undef(ty),
            (_, Some(shape)) => {
                let part = repeated(module, parts[0], shape);
                module.composite(ty, &vec![part; shape.parts() as usize])
            }
            _ => {
                for part in &mut parts {
                    *part = self.constant(module, *part);
                }
                module.composite(ty, &parts)
            }
        };
        self.constants.insert(old, new);
        new
    }

    fn all(&mut self, module: &mut Module) {
        for value in values(module) {
            // Other globals are interned, so they get twins and do not change.
            if module[value].flags.has(Flags::GLOBAL) && module.variable(value).is_none() {
                continue;
            }
            module[value].ty = self.ty(module, module.ty(value));
            for at in 0..module.operands(value).len() {
                let operand = self.constant(module, module.resolve(module.operand(value, at)));
                module.operands_mut(value)[at] = operand;
            }
        }
        for at in 0..module.functions.len() {
            module.functions[at].result = self.ty(module, module.functions[at].result);
        }
        for at in 0..module.variables.len() {
            let old = module.variables[at].initializer;
            module.variables[at].initializer = old.map(|value| self.constant(module, value));
        }
    }
}

/// A part of the array whose every element is the constant `element`.
fn repeated(module: &mut Module, element: Value, shape: Shape) -> Value {
    if shape.per_part == 1 {
        return element;
    }
    let bits = module.constant_bits(element).unwrap_or(0);
    let word = (0..shape.per_part).fold(0, |word, _| word << shape.scalar.bits() | bits);
    module.constant(Type::U32, word)
}
