//! The binary operators, and those expansions of them that no language has a say in.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::{Alu, Op, Scalar, Type};

use super::state::{Builder, Language};
use crate::preprocess::TokenKind;
use crate::tree::{ExprId, ExprKind, Marks};

/// An operator with two operands. `Or`, `Xor` and `And` are the logical ones, and a `Remainder` has
/// the sign of its right operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "C's own operators")]
pub enum Binary {
    Or,
    Xor,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Binary {
    /// How tightly the comparisons bind; an expression in angle brackets may use only what is
    /// tighter.
    pub const RELATIONAL: u8 = 8;

    /// The operator that a token is, and how tightly it binds.
    #[inline(always)]
    pub fn from_token(kind: TokenKind) -> Option<(Binary, u8)> {
        Some(match kind {
            TokenKind::OrOr => (Binary::Or, 1),
            TokenKind::XorXor => (Binary::Xor, 2),
            TokenKind::AndAnd => (Binary::And, 3),
            TokenKind::Pipe => (Binary::BitOr, 4),
            TokenKind::Caret => (Binary::BitXor, 5),
            TokenKind::Ampersand => (Binary::BitAnd, 6),
            TokenKind::Equal => (Binary::Equal, 7),
            TokenKind::NotEqual => (Binary::NotEqual, 7),
            TokenKind::Less => (Binary::Less, Binary::RELATIONAL),
            TokenKind::Greater => (Binary::Greater, Binary::RELATIONAL),
            TokenKind::LessEqual => (Binary::LessEqual, Binary::RELATIONAL),
            TokenKind::GreaterEqual => (Binary::GreaterEqual, Binary::RELATIONAL),
            TokenKind::ShiftLeft => (Binary::ShiftLeft, 9),
            TokenKind::ShiftRight => (Binary::ShiftRight, 9),
            TokenKind::Plus => (Binary::Add, 10),
            TokenKind::Minus => (Binary::Subtract, 10),
            TokenKind::Star => (Binary::Multiply, 11),
            TokenKind::Slash => (Binary::Divide, 11),
            TokenKind::Percent => (Binary::Remainder, 11),
            _ => return None,
        })
    }

    /// The operator as it is written.
    pub fn spelling(self) -> &'static str {
        [
            "||", "^^", "&&", "|", "^", "&", "==", "!=", "<", ">", "<=", ">=", "<<", ">>", "+",
            "-", "*", "/", "%",
        ][self as usize]
    }

    /// The operation on components of type `scalar`, if there is one.
    pub fn alu(self, scalar: Scalar) -> Option<Alu> {
        use Alu::*;
        let (float, signed, unsigned) = match self {
            Binary::Equal if scalar == Scalar::Bool => return Some(LogicalEqual),
            Binary::NotEqual if scalar == Scalar::Bool => return Some(LogicalNotEqual),
            Binary::Or | Binary::Xor | Binary::And => return None,
            Binary::BitOr => (None, BitwiseOr, BitwiseOr),
            Binary::BitXor => (None, BitwiseXor, BitwiseXor),
            Binary::BitAnd => (None, BitwiseAnd, BitwiseAnd),
            Binary::Equal => (Some(FOrdEqual), IEqual, IEqual),
            Binary::NotEqual => (Some(FUnordNotEqual), INotEqual, INotEqual),
            Binary::Less => (Some(FOrdLessThan), SLessThan, ULessThan),
            Binary::Greater => (Some(FOrdGreaterThan), SGreaterThan, UGreaterThan),
            Binary::LessEqual => (Some(FOrdLessThanEqual), SLessThanEqual, ULessThanEqual),
            Binary::GreaterEqual => (
                Some(FOrdGreaterThanEqual),
                SGreaterThanEqual,
                UGreaterThanEqual,
            ),
            Binary::ShiftLeft => (None, ShiftLeftLogical, ShiftLeftLogical),
            Binary::ShiftRight => (None, ShiftRightArithmetic, ShiftRightLogical),
            Binary::Add => (Some(FAdd), IAdd, IAdd),
            Binary::Subtract => (Some(FSub), ISub, ISub),
            Binary::Multiply => (Some(FMul), IMul, IMul),
            Binary::Divide => (Some(FDiv), SDiv, UDiv),
            Binary::Remainder => (None, SMod, UMod),
        };
        match scalar {
            Scalar::F16 | Scalar::F32 | Scalar::F64 => float,
            _ if scalar.is_signed() => Some(signed),
            _ => scalar.is_unsigned().then_some(unsigned),
        }
    }
}

impl<L: Language> Builder<L> {
    /// The matrix of type `ty` whose columns `column` makes.
    pub(super) fn each_column(
        &mut self,
        ty: Type,
        mut column: impl FnMut(&mut Self, u32) -> ExprId,
    ) -> ExprId {
        let columns: Vec<ExprId> = (0..ty.columns())
            .map(|index| column(self, index))
            .collect_vec();
        self.op(Op::Construct, ty, &columns)
    }

    /// Applies `alu` to one or two operands of shape `ty`, or scalars that stand for that shape.
    /// SPIR-V does so to matrices only by the column.
    pub fn componentwise(&mut self, alu: Alu, ty: Type, operands: &[ExprId]) -> ExprId {
        let mut shaped = [operands[0]; 2];
        let count = operands.len();
        let shape = if ty.is_matrix() { ty.column_type() } else { ty };
        for index in 0..count {
            shaped[index] = self.splat(operands[index], shape);
        }
        if !ty.is_matrix() {
            return self.alu(alu, ty, &shaped[..count]);
        }
        self.each_column(ty, |builder, index| {
            let mut columns = shaped;
            for column in &mut columns[..count] {
                if builder.ty(*column).is_matrix() {
                    *column = builder.extract(*column, index);
                }
            }
            builder.alu(alu, shape, &columns[..count])
        })
    }

    /// `&&`, `||` or `^^`, if both operands are booleans. The first two skip their right side only
    /// where evaluating it could be noticed.
    pub fn logical(&mut self, operator: Binary, left: ExprId, right: ExprId) -> Option<ExprId> {
        if self.ty(left) != Type::BOOL || self.ty(right) != Type::BOOL {
            return None;
        }
        let alu = match operator {
            Binary::And => Alu::LogicalAnd,
            Binary::Or => Alu::LogicalOr,
            _ => Alu::LogicalNotEqual,
        };
        if operator == Binary::Xor || !self.tree[right].marks.has(Marks::GUARDED) {
            return Some(self.alu(alu, Type::BOOL, &[left, right]));
        }
        let settled = self.scalar(Type::BOOL, u64::from(operator == Binary::Or));
        let args = if operator == Binary::And {
            [left, right, settled]
        } else {
            [left, settled, right]
        };
        Some(self.node(ExprKind::Conditional, Type::BOOL, &args))
    }

    /// `==` or `!=` on two values of one type, part by part.
    pub fn compare(&mut self, operator: Binary, left: ExprId, right: ExprId) -> Option<ExprId> {
        let ty = self.ty(left);
        let (reduce, join) = if operator == Binary::Equal {
            (Alu::All, Alu::LogicalAnd)
        } else {
            (Alu::Any, Alu::LogicalOr)
        };
        if self.is_reference(ty) {
            let left = self.reference_bits(left);
            let right = self.reference_bits(right);
            return self.compare(operator, left, right);
        }
        // A specialisation constant has no `All` or `Any`.
        let is_specialised = |expr| {
            self.constant_value(expr)
                .is_some_and(|value| self.module.is_specialised(value))
        };
        let by_parts = ty.is_vector() && (is_specialised(left) || is_specialised(right));
        if (ty.is_scalar() || self.is_any_vector(ty)) && !by_parts {
            let alu = operator.alu(self.component(ty)?)?;
            let result = self.with_component(ty, Scalar::Bool);
            let each = self.alu(alu, result, &[left, right]);
            return Some(if ty.is_scalar() {
                each
            } else {
                self.alu(reduce, Type::BOOL, &[each])
            });
        }
        let mut results = Vec::new();
        for index in 0..self.module.part_count(ty)? {
            let left = self.extract(left, index);
            let right = self.extract(right, index);
            results.push(self.compare(operator, left, right)?);
        }
        while results.len() > 1 {
            let pairs = results.chunks(2).map(|pair| {
                if pair.len() == 2 {
                    self.alu(join, Type::BOOL, pair)
                } else {
                    pair[0]
                }
            });
            results = pairs.collect_vec();
        }
        results.pop()
    }

    /// The address that a reference holds. That of one made from a constant is a constant, which is
    /// how a shader measures a block: by stepping a reference from address zero.
    pub fn reference_bits(&mut self, reference: ExprId) -> ExprId {
        let mut source = reference;
        loop {
            source = match (self.tree[source].kind, self.tree.args(source)) {
                (ExprKind::Op(Op::Alu(Alu::ConvertUToPtr)), &[bits])
                    if self.constant_value(bits).is_some() =>
                {
                    return bits;
                }
                (ExprKind::Op(Op::Alu(Alu::Bitcast)), &[other])
                    if self.is_reference(self.ty(other)) =>
                {
                    other
                }
                (ExprKind::Conditional, &[test, then, otherwise])
                    if self.constant_bits(test).is_some() =>
                {
                    if self.constant_bits(test) == Some(0) {
                        otherwise
                    } else {
                        then
                    }
                }
                _ => return self.alu(Alu::ConvertPtrToU, Type::U64, &[reference]),
            }
        }
    }
}
