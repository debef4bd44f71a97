//! Lowering statements to structured regions.

use shaderkiln_ir::{Flags, Label, Loop, Op, Type, Value};

use super::state::Lowerer;
use crate::tree::{LoopStmt, Marks, Stmt};

impl Lowerer<'_> {
    /// Lowers `statements`, up to the first that leaves the region.
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            if self.has_ended {
                return;
            }
            match *statement {
                Stmt::Expr(expr) if self.tree[expr].marks.has(Marks::EFFECTS) => {
                    self.value(expr);
                }
                Stmt::Expr(_) => {}
                Stmt::Declare(variable) => drop(self.declare(variable)),
                Stmt::If {
                    condition,
                    ref then,
                    ref otherwise,
                    hint,
                } => {
                    let value = self.value(condition);
                    self.loc = self.tree[condition].span.first;
                    self.selection(value, then, otherwise, hint);
                }
                Stmt::Loop(ref parts) => self.repeat(parts),
                Stmt::Switch {
                    selector,
                    ref sections,
                    hint,
                } => self.switch(selector, sections, hint),
                Stmt::Break(loc) | Stmt::Continue(loc) => {
                    let label = if matches!(statement, Stmt::Break(_)) {
                        self.break_label
                    } else {
                        self.continue_label
                    };
                    self.loc = loc;
                    self.exit(Op::Jump(label.expect("a construct to leave")), &[]);
                }
                Stmt::Return(value, loc) => {
                    let value = value.map(|value| self.value(value));
                    self.loc = loc;
                    self.leave(value);
                }
            }
        }
    }

    pub(super) fn selection(
        &mut self,
        condition: Value,
        then: &[Stmt],
        otherwise: &[Stmt],
        hint: Flags,
    ) {
        if let Some(bits) = self.module.constant_bits(condition) {
            return self.statements(if bits == 1 { then } else { otherwise });
        }
        let merge = self.module.add_label();
        let selection = self.emit_if(condition, merge, &mut |lowerer, truth| {
            lowerer.statements(if truth { then } else { otherwise });
            lowerer.exit(Op::Jump(merge), &[]);
        });
        self.module[selection].flags |= hint;
    }

    fn break_unless(&mut self, condition: Value, target: Label) {
        match self.module.constant_bits(condition) {
            Some(0) => self.exit(Op::Jump(target), &[]),
            Some(_) => {}
            None => {
                let merge = self.module.add_label();
                self.emit_if(condition, merge, &mut |lowerer, truth| {
                    lowerer.exit(Op::Jump(if truth { merge } else { target }), &[]);
                });
            }
        }
    }

    /// A `do` loop tests at the end of its body. If a `continue` could skip that, the continuing
    /// region computes the condition instead, and the next iteration starts by testing it.
    fn repeat(&mut self, source: &LoopStmt) {
        let header = self.module.add_label();
        let next = self.module.add_label();
        let merge = self.module.add_label();
        let carried = source
            .condition
            .filter(|_| source.tests_last && source.has_continue);
        let goes_on = carried.map(|_| {
            self.module
                .add(Op::Param, Type::BOOL, &[], Flags::NONE, source.loc)
        });
        self.module[header].extend_from_slice(goes_on.as_slice());
        let outer = (
            self.break_label.replace(merge),
            self.continue_label.replace(next),
        );
        self.loc = source.loc;
        let body = self.region(&mut |lowerer| {
            if let Some(condition) = goes_on.or_else(|| {
                source
                    .condition
                    .filter(|_| !source.tests_last)
                    .map(|test| lowerer.value(test))
            }) {
                lowerer.break_unless(condition, merge);
            }
            lowerer.statements(&source.body);
            if let Some(condition) = source
                .condition
                .filter(|_| source.tests_last && !source.has_continue && !lowerer.has_ended)
            {
                let condition = lowerer.value(condition);
                lowerer.break_unless(condition, merge);
            }
            lowerer.exit(Op::Jump(next), &[]);
        });
        (self.break_label, self.continue_label) = outer;
        let continuing = self.region(&mut |lowerer| {
            if let Some(step) = source.step {
                lowerer.statements(&[Stmt::Expr(step)]);
            }
            let condition = carried.map(|condition| lowerer.value(condition));
            lowerer.exit(Op::Jump(header), condition.as_slice());
        });
        let id = self.module.add_loop(Loop {
            header,
            body,
            next,
            continuing,
            merge,
            hints: source.hints,
        });
        let starts = carried.map(|_| self.module.constant_bool(true));
        self.emit(Op::Loop(id), Type::VOID, starts.as_slice());
    }
}
