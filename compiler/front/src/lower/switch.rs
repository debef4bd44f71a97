//! Lowering `switch`. The IR has no fall-through, so sections that run into each other become one
//! case, in which each but the last is under a test of the selector:
//!
//! ```text
//! case 1: a; case 2: b; break;    =>    case 1, 2: if (x == 1) { a; } b; break;
//! ```

use shaderkiln_ir::{Alu, Case, Flags, Op, Switch, Type, Value};

use super::state::Lowerer;
use crate::tree::{ExprId, Section, Stmt};

/// Whether control can be seen never to run off the end of `statements`.
fn always_jumps(statements: &[Stmt]) -> bool {
    statements.iter().rev().any(|statement| match statement {
        Stmt::Break(_) | Stmt::Continue(_) | Stmt::Return(..) => true,
        Stmt::If {
            then, otherwise, ..
        } => always_jumps(then) && always_jumps(otherwise),
        _ => false,
    })
}

impl Lowerer<'_> {
    pub(super) fn switch(&mut self, selector: ExprId, sections: &[Section], hint: Flags) {
        let value = self.value(selector);
        self.loc = self.tree[selector].span.first;
        let merge = self.module.add_label();
        let outer = self.break_label.replace(merge);
        let mut cases = Vec::new();
        let mut default = None;
        for chain in sections.split_inclusive(|section| always_jumps(&section.body)) {
            let region = self.region(&mut |lowerer| {
                lowerer.chain(value, chain);
                lowerer.exit(Op::Jump(merge), &[]);
            });
            if chain.iter().any(|section| section.is_default) {
                default = Some(region);
            } else {
                cases.push(Case {
                    values: labels(chain),
                    region,
                });
            }
        }
        self.break_label = outer;
        let default = default
            .unwrap_or_else(|| self.region(&mut |lowerer| lowerer.exit(Op::Jump(merge), &[])));
        let id = self.module.add_switch(Switch {
            cases,
            default,
            merge,
        });
        let switch = self.emit(Op::Switch(id), Type::VOID, &[value]);
        self.module[switch].flags |= hint;
    }

    /// Sections that fall through. Before the default, one runs if the selector names it or an
    /// earlier one. From the default on, one runs unless the selector names a later one.
    fn chain(&mut self, selector: Value, chain: &[Section]) {
        let last = chain.len() - 1;
        let default = chain
            .iter()
            .position(|section| section.is_default)
            .unwrap_or(last);
        let mut runs = vec![selector; last];
        let mut earlier = None;
        let mut later = None;
        for index in 0..default {
            earlier = self.join_tests(
                earlier,
                selector,
                &chain[index],
                Alu::IEqual,
                Alu::LogicalOr,
            );
            runs[index] = earlier.expect("a label for each section");
        }
        for index in (default..last).rev() {
            later = self.join_tests(
                later,
                selector,
                &chain[index + 1],
                Alu::INotEqual,
                Alu::LogicalAnd,
            );
            runs[index] = later.expect("a label for each section");
        }
        for (section, condition) in chain.iter().zip(runs) {
            self.selection(condition, &section.body, &[], Flags::NONE);
        }
        self.statements(&chain[last].body);
    }

    fn join_tests(
        &mut self,
        so_far: Option<Value>,
        selector: Value,
        section: &Section,
        test: Alu,
        join: Alu,
    ) -> Option<Value> {
        section.values.iter().fold(so_far, |so_far, &bits| {
            let label = self.module.constant(self.module.ty(selector), bits);
            let result = self.emit(Op::Alu(test), Type::BOOL, &[selector, label]);
            Some(so_far.map_or(result, |so_far| {
                self.emit(Op::Alu(join), Type::BOOL, &[so_far, result])
            }))
        })
    }
}

/// The values that select any of these sections.
fn labels(chain: &[Section]) -> Vec<u64> {
    let mut values = Vec::new();
    for section in chain {
        values.extend_from_slice(&section.values);
    }
    values
}
