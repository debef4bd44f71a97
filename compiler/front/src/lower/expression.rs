//! Lowering expressions to values.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{BuiltIn, Opcode, StorageClass};
use shaderkiln_ir::{Alu, Flags, MemoryAccess, Op, Type, Value};

use super::state::{Lowerer, NONE};
use crate::tree::{ExprId, ExprKind, Precision, VarId};

impl Lowerer<'_> {
    /// The value of `id`, which is computed here unless it has been already.
    pub(super) fn value(&mut self, id: ExprId) -> Value {
        let known = self.values[id.0 as usize];
        if known.0 != NONE.0 {
            return known;
        }
        let tree = self.tree;
        let expr = &tree[id];
        let value = match expr.kind {
            ExprKind::Constant(value) => return value,
            ExprKind::Op(op) => self.operation(id, op),
            ExprKind::Variable(variable) if self.is_direct[variable.0 as usize] => {
                self.variables[variable.0 as usize]
            }
            ExprKind::Variable(_) | ExprKind::Dereference(_) => self.load(id),
            ExprKind::Part(_) | ExprKind::Index if self.is_loaded_alone(id) => self.load(id),
            ExprKind::Part(index) => self.operation(id, Op::Extract(index)),
            ExprKind::Index => self.operation(id, Op::Alu(Alu::VectorExtractDynamic)),
            ExprKind::Swizzle(lanes) => {
                let vector = self.value(tree.arg(id, 0));
                self.loc = expr.span.first;
                self.emit(Op::Shuffle(lanes), expr.ty, &[vector, vector])
            }
            ExprKind::Address => self.pointer(tree.arg(id, 0)),
            ExprKind::Redirect => self.value(tree.arg(id, 1)),
            ExprKind::Assign => {
                let place = tree.arg(id, 0);
                self.locate(place);
                let value = self.value(tree.arg(id, 1));
                self.loc = expr.span.first;
                self.store(place, value);
                value
            }
            ExprKind::Sequence => {
                let mut last = NONE;
                for &part in tree.args(id) {
                    last = self.value(part);
                }
                last
            }
            ExprKind::Conditional => self.conditional(id),
            ExprKind::Call(function) => self.call(id, function),
            ExprKind::Callback(function) => {
                let function = self.instance(function, Vec::new());
                self.module.function_operand(function)
            }
            ExprKind::Saturate(opcode) => {
                let converted = self.operation(id, Op::Generic(opcode));
                self.module[converted].flags |= Flags::SATURATED;
                converted
            }
            ExprKind::Error => unreachable!("a tree with errors is not lowered"),
            ExprKind::Stop(opcode) => {
                let operands: Vec<Value> = tree
                    .args(id)
                    .iter()
                    .map(|&arg| self.value(arg))
                    .collect_vec();
                self.loc = expr.span.first;
                self.exit(Op::Stop(opcode), &operands);
                NONE
            }
        };
        self.values[id.0 as usize] = value;
        value
    }

    fn operation(&mut self, id: ExprId, op: Op) -> Value {
        let expr = &self.tree[id];
        let first = self.stack.len();
        let mut index = 0;
        while index < expr.arg_count as usize {
            let operand = self.value(self.tree.arg(id, index));
            self.stack.push(operand);
            index += 1;
        }
        self.loc = expr.span.first;
        let emits_vertex = self.invert_y
            && matches!(
                op,
                Op::Generic(Opcode::EmitVertex | Opcode::EmitStreamVertex)
            );
        if emits_vertex {
            self.invert_position();
        }
        let value = self.emit_stacked(op, expr.ty, first);
        if matches!(expr.precision, Precision::Medium)
            && expr
                .ty
                .component()
                .is_some_and(|scalar| scalar.bits() == 32)
        {
            self.module[value].flags |= Flags::RELAXED;
        }
        if emits_vertex {
            // Outputs are undefined now, but shaders that count on their lasting see what they
            // wrote.
            self.invert_position();
        }
        value
    }

    fn conditional(&mut self, id: ExprId) -> Value {
        let expr = &self.tree[id];
        let arms = [self.tree.arg(id, 1), self.tree.arg(id, 2)];
        let condition = self.value(self.tree.arg(id, 0));
        if let Some(bits) = self.module.constant_bits(condition) {
            return self.value(arms[usize::from(bits == 0)]);
        }
        self.loc = expr.span.first;
        let merge = self.module.add_label();
        let has_value = expr.ty != Type::VOID;
        self.emit_if(condition, merge, &mut |lowerer, truth| {
            let value = lowerer.value(arms[usize::from(!truth)]);
            lowerer.exit(Op::Jump(merge), &[value][..usize::from(has_value)]);
        });
        if !has_value {
            return NONE;
        }
        let result = self
            .module
            .add(Op::Param, expr.ty, &[], Flags::NONE, self.loc);
        self.module[merge].push(result);
        result
    }

    /// Negates the Y of the position, if the shader writes a position.
    pub(super) fn invert_position(&mut self) {
        let is_position = |variable: &crate::tree::Var| {
            variable.qualifiers.builtin == Some(BuiltIn::Position)
                && variable.storage == StorageClass::Output
                && !variable.arrayed
        };
        let Some(index) = self
            .tree
            .variables
            .iter()
            .position(|variable| is_position(variable) && variable.written)
        else {
            return;
        };
        let position = self.variable(VarId(index as u32));
        let lane = self.module.constant_u32(1);
        let ty = self.module.types.pointer(Type::F32, StorageClass::Output);
        let y = self.emit(Op::Access, ty, &[position, lane]);
        let old = self.emit(Op::Load(MemoryAccess::PLAIN), Type::F32, &[y]);
        let new = self.emit(Op::Alu(Alu::FNegate), Type::F32, &[old]);
        self.emit(Op::Store(MemoryAccess::PLAIN), Type::VOID, &[y, new]);
    }
}
