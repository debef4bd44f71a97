//! Numbers with no suffix, which have no width until they meet a type.
//!
//! A constant is computed in 64 bits. What is made only of such numbers but is known only at run
//! time, as `(c ? 1 : 2) << 40` is, has 32 bits, since 64 need a capability. If its first
//! conversion is to 64, it is computed again.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_ir::Type;

use super::{Checker, Typed};
use crate::number::Number;
use crate::types::{Base, Ty};

/// How a value was made of literals.
pub(super) enum Untyped {
    /// By `?:` or `select`.
    Choice { condition: Typed, arms: [Typed; 2] },
    /// By an operator. Each operand is a literal, or has been made so too.
    Operation(Binary, Box<[(Typed, Option<Untyped>); 2]>),
}

impl Checker<'_> {
    pub(super) fn literal(&mut self, number: Number) -> Typed {
        let (base, bits) = match number {
            Number::Integer {
                value,
                is_unsigned,
                longs,
            } => {
                let is_wide = longs > 1 || value > u32::MAX.into();
                let base = match is_unsigned || value > i64::MAX as u64 {
                    true if is_wide => Base::Uint64,
                    true => Base::Uint,
                    false if longs == 0 && !self.options.has_typed_literals => Base::LiteralInt,
                    false if is_wide => Base::Int64,
                    false if value > i32::MAX as u64 => Base::Uint,
                    false => Base::Int,
                };
                (base, value)
            }
            Number::Float { value, suffix } => {
                let base = match suffix {
                    None if !self.options.has_typed_literals => Base::LiteralFloat,
                    Some('l') => Base::Double,
                    Some('h') if self.options.has_16_bit_types => Base::Float16,
                    Some('h') => Base::Half,
                    _ => Base::Float,
                };
                let constant = self
                    .cx
                    .module
                    .float_constant(Type::scalar(base.scalar()), value);
                return Typed::new(Ty::scalar(base), self.cx.constant(constant));
            }
        };
        Typed::new(
            Ty::scalar(base),
            self.cx.scalar(Type::scalar(base.scalar()), bits),
        )
    }

    /// What `operator` makes of `operands`, if that has no type yet and is not a constant.
    pub(super) fn untyped_operation(
        &mut self,
        operator: Binary,
        operands: [Typed; 2],
    ) -> Option<Untyped> {
        let is_untyped = |it: &Typed| it.is_literal() || self.untyped.contains_key(&it.expr.0);
        if operands.iter().all(Typed::is_literal) || !operands.iter().all(is_untyped) {
            return None;
        }
        let operands = operands.map(|it| (it, self.untyped.remove(&it.expr.0)));
        Some(Untyped::Operation(operator, Box::new(operands)))
    }

    /// `value`, on its way to a conversion to `to`.
    pub(super) fn widened(&mut self, value: Typed, to: Base) -> Checked<Typed> {
        let untyped = self.untyped.remove(&value.expr.0);
        self.recompute(value, untyped.filter(|_| to.scalar().bits() == 64), to)
    }

    fn recompute(&mut self, value: Typed, untyped: Option<Untyped>, to: Base) -> Checked<Typed> {
        match untyped {
            Some(Untyped::Choice { condition, arms }) => {
                let ty = Ty::scalar(to);
                let then = Typed::new(ty, self.convert_value(arms[0], ty)?);
                let otherwise = Typed::new(ty, self.convert_value(arms[1], ty)?);
                self.select(condition, [then, otherwise])
            }
            Some(Untyped::Operation(operator, operands)) if self.is_of_kind(value, to) => {
                let [left, right] = *operands;
                let left = self.recompute(left.0, left.1, to)?;
                let right = self.recompute(right.0, right.1, to)?;
                self.binary(operator, left, right)
            }
            _ => Ok(value),
        }
    }

    fn is_of_kind(&self, value: Typed, to: Base) -> bool {
        matches!(value.ty, Ty::Numeric(it) if it.base.is_float() == to.is_float())
    }
}
