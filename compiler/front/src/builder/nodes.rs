//! Making expressions whose operands have been checked. Constants are folded here.

use shaderkiln_ir::lean::{CollectVec, Few};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Alu, Op, Scalar, Type, Value};

use super::state::{Builder, Language};
use crate::fault::{Checked, Fault};
use crate::tree::{Call, Expr, ExprId, ExprKind, FILLER, FuncId, Marks, Precision, Var, VarId};

impl<L: Language> Builder<L> {
    /// The type of `expr`.
    #[inline(always)]
    pub fn ty(&self, expr: ExprId) -> Type {
        self.tree[expr].ty
    }

    /// A new expression, with the marks and the greatest precision of its arguments.
    pub fn node(&mut self, kind: ExprKind, ty: Type, args: &[ExprId]) -> ExprId {
        let mut marks = Marks::NONE;
        let mut precision = Precision::None;
        let mut height = 0;
        let first_arg = self.tree.args.len() as u32;
        let mut index = 0;
        while index < args.len() {
            let arg = &self.tree[args[index]];
            marks.0 |= arg.marks.0 & Marks::INHERITED.0;
            if arg.precision as u8 > precision as u8 {
                precision = arg.precision;
            }
            if arg.height > height {
                height = arg.height;
            }
            self.tree.args.push(args[index]);
            index += 1;
        }
        if ty.component_type().0 == Type::BOOL.0 {
            precision = Precision::None;
        }
        let span = self.span;
        let arg_count = args.len() as u32;
        let height = height.saturating_add(1);
        *self.tree.exprs.add_place(&FILLER) = Expr {
            kind,
            ty,
            span,
            precision,
            marks,
            height,
            first_arg,
            arg_count,
        };
        ExprId(self.tree.exprs.len() as u32 - 1)
    }

    /// A new expression that changes something.
    pub fn effect(&mut self, kind: ExprKind, ty: Type, args: &[ExprId]) -> ExprId {
        let expr = self.node(kind, ty, args);
        self.tree[expr].marks |= Marks::EFFECTS | Marks::GUARDED;
        expr
    }

    /// An instruction of the long tail, which is taken to have effects.
    pub fn generic(&mut self, opcode: Opcode, ty: Type, operands: &[ExprId]) -> ExprId {
        self.effect(ExprKind::Op(Op::Generic(opcode)), ty, operands)
    }

    /// The expression that is a constant, a specialisation constant or an in-line operand.
    pub fn constant(&mut self, value: Value) -> ExprId {
        self.node(ExprKind::Constant(value), self.module.ty(value), &[])
    }

    /// The numeric constant whose every component has these bits.
    pub fn scalar(&mut self, ty: Type, bits: u64) -> ExprId {
        let value = self.module.constant(ty, bits);
        self.constant(value)
    }

    /// An unsigned 32-bit constant.
    pub fn unsigned(&mut self, value: u32) -> ExprId {
        self.scalar(Type::U32, value.into())
    }

    /// The number `value` in each component of `ty`.
    pub fn small_number(&mut self, ty: Type, value: u8) -> ExprId {
        let scalar = self.component(ty).unwrap_or(Scalar::U32);
        let one = if scalar.is_float() {
            self.module
                .float_constant(Type::scalar(scalar), value.into())
        } else {
            self.module.constant(Type::scalar(scalar), value.into())
        };
        let one = self.constant(one);
        self.splat(one, ty)
    }

    /// A word that an instruction takes in line.
    pub fn literal(&mut self, word: u32) -> ExprId {
        let value = self.module.literal(word);
        self.constant(value)
    }

    /// The place that a variable is. This counts as a use of it.
    pub fn use_variable(&mut self, id: VarId) -> ExprId {
        let variable = &mut self.tree[id];
        variable.used = true;
        let ty = variable.ty;
        let precision = variable.precision;
        let marks = variable.marks;
        if variable.storage.0 != StorageClass::Function.0 && !self.position.is_dead {
            self.uses.globals.push(id);
        }
        let expr = self.node(ExprKind::Variable(id), ty, &[]);
        self.tree[expr].precision = precision;
        self.tree[expr].marks = if marks.has(Marks::VOLATILE) {
            marks | Marks::GUARDED
        } else {
            marks
        };
        expr
    }

    /// The constant or specialisation constant that `expr` is.
    #[inline(always)]
    pub fn constant_value(&self, expr: ExprId) -> Option<Value> {
        match self.tree[expr].kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The bits of `expr`, if it is a scalar known now.
    pub fn constant_bits(&self, expr: ExprId) -> Option<u64> {
        self.module.constant_bits(self.constant_value(expr)?)
    }

    /// The value of `expr`, if it is an integer known now.
    pub fn constant_integer(&self, expr: ExprId) -> Option<i64> {
        let bits = self.constant_bits(expr)?;
        let scalar = self.ty(expr).component()?;
        let value = if scalar.is_signed() {
            scalar.sign_extend(bits)
        } else {
            bits.min(i64::MAX as u64) as i64
        };
        scalar.is_integer().then_some(value)
    }

    /// The error for `expr`, which is `what`, not being known when compiling.
    pub fn not_constant(&self, expr: ExprId, what: &str) -> Fault {
        let fault = fault!(self.tree[expr].span, "{what} must be a constant expression");
        match self.constant_value(expr) {
            Some(_) => {
                fault.note("a specialization constant is not known until a pipeline is created")
            }
            None => fault,
        }
    }

    /// One instruction; or its value, if the operands are constant.
    pub fn op(&mut self, op: Op, ty: Type, args: &[ExprId]) -> ExprId {
        let folded = self.fold(op, ty, args);
        let expr = self.node(ExprKind::Op(op), ty, args);
        if let Some(value) = folded {
            self.become_constant(expr, value);
        } else if let Op::Alu(Alu::UDiv | Alu::SDiv | Alu::UMod | Alu::SMod) = op {
            // Dividing by zero is undefined behaviour in SPIR-V, even if the result goes unused.
            self.tree[expr].marks |= Marks::GUARDED;
        }
        expr
    }

    /// Replaces `expr` with its value. It keeps its span and its precision.
    pub(super) fn become_constant(&mut self, expr: ExprId, value: Value) {
        let expr = &mut self.tree[expr];
        expr.kind = ExprKind::Constant(value);
        expr.arg_count = 0;
        expr.height = 1;
    }

    /// The value of an instruction, if its operands are constant. With specialisation constants
    /// among them it is one too, where SPIR-V has the operation for those.
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[ExprId]) -> Option<Value> {
        let mut values = Few::EMPTY;
        let mut index = 0;
        while index < args.len() {
            let ExprKind::Constant(value) = self.tree[args[index]].kind else {
                return None;
            };
            values.push(value);
            index += 1;
        }
        // A constant of a type that is only for storage would need the capability for its
        // arithmetic.
        if ty
            .component()
            .is_some_and(|scalar| self.language.is_storage_only(scalar))
        {
            return None;
        }
        if let Some(value) = self.module.fold(op, ty, &values) {
            return Some(value);
        }
        if !values
            .iter()
            .any(|&value| self.module.is_specialised(value))
        {
            return None;
        }
        match op {
            Op::Extract(index) if self.module[values[0]].op == Op::Construct => {
                self.module.operands(values[0]).get(index as usize).copied()
            }
            Op::Alu(Alu::UConvert) if self.target.spirv_minor < 4 => None,
            _ => self.module.specialise(op, ty, &values),
        }
    }

    /// A core operation; or its value, if the operands are constant.
    #[inline]
    pub fn alu(&mut self, alu: Alu, ty: Type, args: &[ExprId]) -> ExprId {
        self.op(Op::Alu(alu), ty, args)
    }

    /// One part of a composite value. The composite is read once, however many parts are taken.
    pub fn extract(&mut self, composite: ExprId, index: u32) -> ExprId {
        let ty = self
            .module
            .types
            .part(self.ty(composite), index)
            .unwrap_or(Type::VOID);
        self.op(Op::Extract(index), ty, &[composite])
    }

    /// `value` in each component of `ty`, unless it has several already.
    pub fn splat(&mut self, value: ExprId, ty: Type) -> ExprId {
        if ty.is_scalar() || !self.ty(value).is_scalar() {
            return value;
        }
        let Some(scalar) = self.ty(value).component() else {
            return value;
        };
        let ty = self.with_component(ty, scalar);
        if ty.is_matrix() {
            let column = self.splat(value, ty.column_type());
            return self.op(Op::Construct, ty, &[column; 4][..ty.columns() as usize]);
        }
        if ty.is_vector() {
            return self.op(Op::Construct, ty, &[value; 4][..ty.rows() as usize]);
        }
        match self
            .long_vector_length(ty)
            .map(|length| self.module.constant_bits(length))
        {
            Some(Some(length)) => self.op(Op::Construct, ty, &vec![value; length as usize]),
            Some(None) => self.node(
                ExprKind::Op(Op::Generic(Opcode::CompositeConstructReplicateEXT)),
                ty,
                &[value],
            ),
            None => self.op(Op::Construct, ty, &[value]),
        }
    }

    /// Evaluates each of `parts` in order, and gives the last.
    pub fn sequence(&mut self, parts: &[ExprId]) -> ExprId {
        let last = self.tree[parts[parts.len() - 1]];
        let sequence = self.node(ExprKind::Sequence, last.ty, parts);
        self.tree[sequence].precision = last.precision;
        self.tree[sequence].marks |= last.marks;
        sequence
    }

    /// `expr` as something that cannot be assigned to.
    pub fn as_value(&mut self, expr: ExprId) -> ExprId {
        if self.tree.storage(expr).is_some() {
            self.sequence(&[expr])
        } else {
            expr
        }
    }

    /// `result`, which uses `operands` in some other order or not at all, with their effects in the
    /// source's order.
    pub fn after(&mut self, operands: &[ExprId], result: ExprId) -> ExprId {
        if !operands
            .iter()
            .any(|&operand| self.tree[operand].marks.has(Marks::EFFECTS))
        {
            return result;
        }
        let parts: Vec<ExprId> = operands.iter().copied().chain([result]).collect_vec();
        self.sequence(&parts)
    }

    /// A pointer to `place`.
    pub fn address(&mut self, place: ExprId) -> ExprId {
        let address = self.node(ExprKind::Address, self.ty(place), &[place]);
        let marks = self.tree[place].marks;
        self.tree[address].marks |= marks;
        address
    }

    /// Sets the precision of `expr`, whatever that of its operands.
    pub fn with_precision(&mut self, expr: ExprId, precision: Precision) -> ExprId {
        self.tree[expr].precision = precision;
        expr
    }

    /// Evaluates each of `parts` in order, and has no value.
    pub fn void_sequence(&mut self, parts: &[ExprId]) -> ExprId {
        self.node(ExprKind::Sequence, Type::VOID, parts)
    }

    /// A node that stands for an expression whose mistake has been reported.
    pub fn error(&mut self) -> ExprId {
        self.node(ExprKind::Error, Type::VOID, &[])
    }

    /// Whether `expr` is an [error node](ExprKind::Error).
    #[inline(always)]
    pub fn is_error(&self, expr: ExprId) -> bool {
        matches!(self.tree[expr].kind, ExprKind::Error)
    }

    /// Notes that the function being read calls `callee` at `loc`.
    pub fn note_call(&mut self, callee: FuncId, loc: Loc) {
        let is_live = !self.position.is_dead;
        self.uses.calls.push(Call {
            callee,
            loc,
            is_live,
        });
    }

    /// Ends the invocation from within an expression.
    pub fn stop(&mut self, opcode: Opcode, operands: &[ExprId]) -> Checked<ExprId> {
        if self.position.in_step {
            refuse!(
                self.span,
                "this call ends the invocation, so it cannot be the step of a `for`"
            );
        }
        Ok(self.effect(ExprKind::Stop(opcode), Type::VOID, operands))
    }

    /// Stores `value` in `place`, unchecked.
    pub fn store(&mut self, place: ExprId, value: ExprId) -> ExprId {
        let stored = self.effect(ExprKind::Assign, self.ty(place), &[place, value]);
        self.with_precision(stored, self.tree[place].precision)
    }

    /// A new variable with no name, which comes into being where it is first used.
    pub fn temporary(&mut self, ty: Type) -> ExprId {
        let variable =
            self.tree
                .add_variable(Var::new(None, ty, StorageClass::Function, self.span.first));
        self.tree[variable].written = true;
        self.use_variable(variable)
    }

    /// Marks `value` as non-uniform. On a descriptor, the mark goes down to the index that picks
    /// it.
    pub fn mark_non_uniform(&mut self, value: ExprId) -> ExprId {
        self.tree[value].marks |= Marks::NON_UNIFORM;
        if !matches!(self.tree[value].kind, ExprKind::Call(_)) {
            let is_part = matches!(
                self.tree[value].kind,
                ExprKind::Part(_) | ExprKind::Index | ExprKind::Swizzle(_)
            );
            for index in 0..self.tree[value].arg_count as usize {
                let arg = self.tree.arg(value, index);
                if (is_part && index == 0) || self.module.types.is_handle(self.ty(arg)) {
                    self.mark_non_uniform(arg);
                }
            }
        }
        value
    }

    /// An instruction that changes nothing, but is run only where the source runs it.
    pub fn guarded(&mut self, opcode: Opcode, ty: Type, operands: &[ExprId]) -> ExprId {
        let value = self.node(ExprKind::Op(Op::Generic(opcode)), ty, operands);
        self.tree[value].marks |= Marks::GUARDED;
        value
    }

    /// An instruction of an extended set, which is taken to have effects.
    pub fn extended(&mut self, set: &str, number: u32, ty: Type, operands: &[ExprId]) -> ExprId {
        let set = self.module.intern_string(set);
        self.effect(ExprKind::Op(Op::Extended { set, number }), ty, operands)
    }
}
