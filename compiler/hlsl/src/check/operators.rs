//! The operators, on values that have been read.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind};
use shaderkiln_ir::{Alu, Scalar, Type};

use super::literals::Untyped;
use super::{Checker, Typed};
use crate::syntax::Unary;
use crate::types::{Base, Numeric, Ty};

impl Checker<'_> {
    /// Converts an operand. An enumeration counts as its number.
    fn operand(&mut self, value: Typed, to: Numeric) -> Checked<ExprId> {
        let from = self.numeric(value.ty)?;
        self.convert_value(Typed::new(from, value.expr), to.into())
    }

    /// `alu` on each component.
    pub fn each(&mut self, alu: Alu, result: Numeric, operands: &[ExprId]) -> Typed {
        self.by_rows(result, operands, |this, ty, rows| {
            this.cx.alu(alu, ty, rows)
        })
    }

    /// The remainder that has the sign of `left`.
    pub fn float_remainder(&mut self, ty: Type, left: ExprId, right: ExprId) -> ExprId {
        let quotient = self.cx.alu(Alu::FDiv, ty, &[left, right]);
        let whole = self.cx.alu(Alu::Trunc, ty, &[quotient]);
        let taken = self.cx.alu(Alu::FMul, ty, &[right, whole]);
        self.cx.alu(Alu::FSub, ty, &[left, taken])
    }

    pub fn unary(&mut self, operator: Unary, value: Typed) -> Checked<Typed> {
        let from = self.numeric(value.ty)?;
        let ty = match (operator, from.base) {
            (Unary::Not, _) => from.with_base(Base::Bool),
            (_, Base::Bool) => from.with_base(Base::Int),
            _ => from,
        };
        let operand = self.convert_numeric(value.expr, from, ty);
        let alu = match operator {
            Unary::Plus => return Ok(Typed::new(ty, operand)),
            Unary::Not => Alu::LogicalNot,
            Unary::Minus if ty.base.is_float() => Alu::FNegate,
            Unary::Minus => Alu::SNegate,
            Unary::Complement if ty.base.is_float() => {
                refuse!(self.cx.span, "`~` needs an integer, not `{ty}`")
            }
            Unary::Complement => Alu::Not,
        };
        Ok(self.each(alu, ty, &[operand]))
    }

    /// Both sides are evaluated, and each component is worked on alone.
    pub fn binary(&mut self, operator: Binary, left: Typed, right: Typed) -> Checked<Typed> {
        use Binary::*;
        let (Some(first), Some(second)) = (
            self.types.as_numeric(left.ty),
            self.types.as_numeric(right.ty),
        ) else {
            refuse!(
                self.cx.span,
                "`{}` cannot be used on `{}` and `{}`",
                operator.spelling(),
                self.types.name(left.ty),
                self.types.name(right.ty)
            );
        };
        let mut ty = self.common_type([left.ty, right.ty])?;
        let is_shift = matches!(operator, ShiftLeft | ShiftRight);
        if is_shift && !ty.base.is_float() {
            ty.base = match (first.base, second.base) {
                (Base::LiteralInt, Base::LiteralInt) => Base::LiteralInt,
                // A literal takes its type from a count of type `uint`, and from no other.
                (Base::LiteralInt, count) => match self.concrete(left).ty {
                    ty if ty == Ty::scalar(Base::Int64) => Base::Int64,
                    _ if count == Base::Uint => Base::Uint,
                    _ => Base::Int,
                },
                (base, _) => base,
            };
        }
        ty.base = match (operator, ty.base) {
            (And | Or, _) | (Equal | NotEqual, Base::Bool) => Base::Bool,
            (_, Base::Bool) => Base::Int,
            (_, base) => base,
        };
        let scalar = ty.base.scalar();
        let alu = match operator {
            And => Some(Alu::LogicalAnd),
            Or => Some(Alu::LogicalOr),
            Remainder if !scalar.is_unsigned() => Some(Alu::SRem),
            _ => operator.alu(scalar),
        };
        let Some(alu) = alu else {
            refuse!(
                self.cx.span,
                "`{}` needs integers, not `{first}` and `{second}`",
                operator.spelling()
            );
        };
        let untyped = self.untyped_operation(operator, [left, right]);
        let operands = [self.operand(left, ty)?, self.operand(right, ty)?];
        let compares = matches!(
            operator,
            Equal | NotEqual | Less | Greater | LessEqual | GreaterEqual
        );
        let result = if compares {
            ty.with_base(Base::Bool)
        } else {
            ty
        };
        let value = self.by_rows(result, &operands, |this, ty, rows| match operator {
            NotEqual if scalar.is_float() => this.ordered_not_equal(rows[0], rows[1]),
            Remainder if scalar.is_float() => this.float_remainder(ty, rows[0], rows[1]),
            // Vulkan leaves a negative operand of `OpSRem` undefined.
            Remainder if scalar.is_signed() => {
                let quotient = this.cx.alu(Alu::SDiv, ty, rows);
                let taken = this.cx.alu(Alu::IMul, ty, &[quotient, rows[1]]);
                this.cx.alu(Alu::ISub, ty, &[rows[0], taken])
            }
            ShiftLeft | ShiftRight => {
                let mask = this.cx.scalar(ty, u64::from(scalar.bits() - 1));
                let count = this.cx.alu(Alu::BitwiseAnd, ty, &[rows[1], mask]);
                this.cx.alu(alu, ty, &[rows[0], count])
            }
            _ => this.cx.alu(alu, ty, rows),
        });
        if result.base.is_literal() && self.cx.constant_value(value.expr).is_none() {
            refuse!(self.cx.span, "this constant expression has no value");
        }
        if let Some(untyped) = untyped.filter(|_| result.base != Base::Bool) {
            self.untyped.insert(value.expr.0, untyped);
        }
        Ok(value)
    }

    /// Converts the arms of a `?:` or a `select` to one type.
    pub(super) fn balance(&mut self, arms: [Typed; 2]) -> Checked<(Ty, [ExprId; 2])> {
        let [then, otherwise] = if arms.iter().all(Typed::is_literal) {
            arms.map(|arm| self.concrete(arm))
        } else {
            arms
        };
        let ty = match () {
            _ if then.ty == otherwise.ty => return Ok((then.ty, [then.expr, otherwise.expr])),
            _ if self.types.as_numeric(then.ty).is_some() => {
                self.common_type([then.ty, otherwise.ty])?.into()
            }
            _ if self.conversion_cost(then.ty, otherwise.ty).is_some() => otherwise.ty,
            _ => then.ty,
        };
        Ok((
            ty,
            [
                self.convert_value(then, ty)?,
                self.convert_value(otherwise, ty)?,
            ],
        ))
    }

    /// Evaluates all three, and chooses for each component.
    pub fn select(&mut self, condition: Typed, arms: [Typed; 2]) -> Checked<Typed> {
        let (ty, [then, otherwise]) = self.balance(arms)?;
        let test = self.numeric(condition.ty)?;
        let Some(numeric) = self
            .types
            .as_numeric(ty)
            .filter(|_| test.shape.count() > 1 || matches!(ty, Ty::Numeric(_)))
        else {
            let condition = self.convert_value(condition, Ty::BOOL)?;
            let chosen = self.cx.node(
                ExprKind::Conditional,
                self.cx.ty(then),
                &[condition, then, otherwise],
            );
            return Ok(Typed::new(
                ty,
                self.cx.sequence(&[condition, then, otherwise, chosen]),
            ));
        };
        let result = self.common_type([numeric.into(), test.with_base(Base::Bool).into()])?;
        let operands = [
            self.operand(condition, result.with_base(Base::Bool))?,
            self.operand(Typed::new(numeric, then), result)?,
            self.operand(Typed::new(numeric, otherwise), result)?,
        ];
        let chosen = self.each(Alu::Select, result, &operands);
        if arms.iter().all(Typed::is_literal) {
            self.untyped
                .insert(chosen.expr.0, Untyped::Choice { condition, arms });
        }
        Ok(chosen)
    }

    /// Reads the bits of a scalar or a vector as another type of the same size.
    pub fn reinterpret(&mut self, expr: ExprId, to: Scalar) -> ExprId {
        let from = self.cx.ty(expr);
        if from.component() == Some(to) {
            return expr;
        }
        self.cx.alu(Alu::Bitcast, from.with_component(to), &[expr])
    }
}
