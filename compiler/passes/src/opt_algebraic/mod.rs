//! Applies the identities of [`rules`].
//!
//! ```text
//! x = (a + 1) + 2          x = a + 3
//! y = !(a < b)       =>    y = a >= b
//! z = v * (s, s, s)        z = v * s
//! ```

mod rules;
#[cfg(test)]
mod tests;

use shaderkiln_ir::eval::{self, Lanes};
use shaderkiln_ir::{Alu, AluShape, Flags, Module, Op, Scalar, Type, Value, bit_set};

use crate::opt_copy_prop::splatted;
use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_algebraic",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Rewrite(Kinds::ALU, rewrite)),
};

bit_set! {
    /// What a rule takes for granted. Fast maths grants them all, to operations that are neither
    /// precise nor invariant.
    Freedom(u8) {
        /// The sign of a zero does not matter.
        ZERO_SIGN = 0,
        /// No operand or result is infinite or NaN.
        FINITE = 1,
        /// Results may be rounded differently.
        ROUNDING = 2,
    }
}

/// One side of a rule. A number stands for a scalar or for a vector of it.
enum Term {
    /// Any value; the same at each mention.
    Any(usize),
    /// Any constant, likewise.
    Constant(usize),
    Number(f64),
    /// Every bit set.
    Ones,
    /// The width in bits of the rule's result.
    Width,
    Op(Alu, &'static [Term]),
    /// A conversion to a wider type.
    Widen(Alu, &'static Term),
}

/// A pattern, and what takes its place.
struct Rule {
    /// The operands of the operation that the rule is filed under.
    operands: &'static [Term],
    /// The [keys](Term::key) of the first two, by which most rules are passed over at a glance.
    keys: [u16; 2],
    /// Whether those two are one variable.
    repeats: bool,
    result: Term,
    /// A test of the constants, which must hold in every component.
    condition: Option<Term>,
    needs: Freedom,
}

/// What a rule's variables stand for.
#[derive(Clone, Copy)]
struct Match {
    /// By the variable's number.
    bound: [Option<Value>; 6],
    /// The flags of all the operations matched.
    flags: Flags,
    /// The type of the instruction that is being rewritten.
    ty: Type,
}

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    replacement(walk, value).into()
}

#[inline(always)]
fn replacement(walk: &mut Walk, value: Value) -> Option<Value> {
    let Op::Alu(op) = walk.module[value].op else {
        return None;
    };
    let ty = walk.module[value].ty;
    if !ty.is_numeric() {
        return None;
    }
    let rules = rules::of(op);
    let mut at = 0;
    // Even `a * 1.0` is not `a` where the product must flush a denormal.
    if rules.is_empty()
        || (walk.float_controls.is_declared
            && walk.float_controls.altering(walk.module, value).is_some())
    {
        return None;
    }
    let operands = walk.module.operands(value);
    let commutes = matches!(op.shape(), AluShape::Commutative);
    let x = key(walk.module, operands[0]);
    let y = key(walk.module, operands[(operands.len() > 1) as usize]);
    let are_same = operands.len() > 1 && operands[0].0 == operands[1].0;
    while at < rules.len() {
        let [a, b] = rules[at].keys;
        let straight = (a == ANY || a == x) && (b == ANY || b == y);
        if (straight || (commutes && (a == ANY || a == y) && (b == ANY || b == x)))
            && (are_same || !rules[at].repeats)
            && (rules[at].needs.0 == 0 || walk.fast_math)
            && let Some(result) = apply(walk, value, op, &rules[at])
        {
            return Some(result);
        }
        at += 1;
    }
    if matches!(op, Alu::FMul) && ty.is_vector() {
        scale(walk, value)
    } else {
        None
    }
}

/// The keys that are no operation's number.
const ANY: u16 = 0x100;
const CONSTANT: u16 = 0x101;

/// The key of the terms, other than a bare variable, that `value` might match.
#[inline]
fn key(module: &Module, value: Value) -> u16 {
    match module[value].op {
        Op::Alu(op) => op as u16,
        Op::Constant(_) | Op::Composite => CONSTANT,
        _ => ANY,
    }
}

impl Rule {
    const fn new(
        operands: &'static [Term],
        result: Term,
        condition: Option<Term>,
        needs: Freedom,
    ) -> Rule {
        let keys = [
            operands[0].key(),
            if operands.len() > 1 {
                operands[1].key()
            } else {
                ANY
            },
        ];
        let repeats =
            matches!(operands, [Term::Any(first), Term::Any(second), ..] if *first == *second);
        Rule {
            operands,
            keys,
            repeats,
            result,
            condition,
            needs,
        }
    }
}

/// Turns a product with a splat into `VectorTimesScalar`, which saves building the splat.
fn scale(walk: &mut Walk, product: Value) -> Option<Value> {
    let a = walk.module.operand(product, 0);
    let b = walk.module.operand(product, 1);
    let operands = match splatted(walk, product, b) {
        Some(scalar) => [a, scalar],
        None => [b, splatted(walk, product, a)?],
    };
    Some(walk.emit(
        product,
        Op::Alu(Alu::VectorTimesScalar),
        walk.module.ty(product),
        &operands,
    ))
}

/// What `rule` makes of `value`. Nothing is emitted until it is certain that the rule applies.
#[inline]
fn apply(walk: &mut Walk, value: Value, op: Alu, rule: &Rule) -> Option<Value> {
    let module = &*walk.module;
    let mut found = Match {
        bound: [None; 6],
        flags: module[value].flags,
        ty: module[value].ty,
    };
    if !found.operands(module, op, rule.operands, value) {
        return None;
    }
    let forbidden =
        rule.needs != Freedom::NONE && found.flags.has(Flags::PRECISE | Flags::INVARIANT);
    let holds = |condition: &Term| {
        let lanes = found.evaluate(module, condition, found.ty.with_component(Scalar::Bool));
        lanes.is_some_and(|lanes| !lanes.components().contains(&0))
    };
    if forbidden
        || !found.fits(module, &rule.result, found.ty)
        || !rule.condition.as_ref().is_none_or(holds)
    {
        return None;
    }
    Some(found.build(walk, value, &rule.result, found.ty))
}

fn is_comparison(op: Alu) -> bool {
    (Alu::ULessThan..=Alu::FUnordGreaterThanEqual).contains(&op)
        || (Alu::IEqual..=Alu::FUnordNotEqual).contains(&op)
}

impl Term {
    const fn key(&self) -> u16 {
        match *self {
            Term::Any(_) => ANY,
            Term::Op(op, _) | Term::Widen(op, _) => op as u16,
            _ => CONSTANT,
        }
    }

    /// The bits of a number, as a `scalar`.
    fn bits(&self, scalar: Scalar, result: Type) -> Option<u64> {
        match *self {
            Term::Number(number) => Some(eval::from_f64(scalar, number)),
            Term::Ones => Some(scalar.mask()),
            Term::Width => Some(result.component()?.bits() as u64),
            _ => None,
        }
    }
}

impl Match {
    /// Matches the operands of `value`, and then with the first two swapped if `op` allows. An
    /// inner operation that has matched one way is not tried the other way.
    fn operands(&mut self, module: &Module, op: Alu, terms: &[Term], value: Value) -> bool {
        let before = *self;
        let mut swap = 0;
        loop {
            let mut at = 0;
            while at < terms.len()
                && self.term(
                    module,
                    &terms[at],
                    module.operand(value, if at < 2 { at ^ swap } else { at }),
                )
            {
                at += 1;
            }
            if at == terms.len() {
                return true;
            }
            if swap == 1 || !matches!(op.shape(), AluShape::Commutative) {
                return false;
            }
            *self = before;
            swap = 1;
        }
    }

    /// Whether `value` matches `term`. It binds variables even when it fails.
    fn term(&mut self, module: &Module, term: &Term, value: Value) -> bool {
        let inst = &module[value];
        match (term, inst.op) {
            (&Term::Any(variable), _)
            | (&Term::Constant(variable), Op::Constant(_) | Op::Composite) => {
                match self.bound[variable] {
                    // Two uses of an undefined value may differ, but may as well be equal.
                    Some(bound) => bound.0 == value.0,
                    None => {
                        self.bound[variable] = Some(value);
                        true
                    }
                }
            }
            (&Term::Op(op, terms), Op::Alu(found)) if op as u8 == found as u8 => {
                self.flags |= inst.flags;
                self.operands(module, op, terms, value)
            }
            (&Term::Widen(op, term), Op::Alu(found)) if op as u8 == found as u8 => {
                let bits = |value| module.ty(value).component().map(Scalar::bits);
                bits(value) > bits(module.operand(value, 0))
                    && self.term(module, term, module.operand(value, 0))
            }
            (Term::Number(_) | Term::Ones, Op::Constant(_) | Op::Composite)
                if inst.ty.is_scalar_or_vector() =>
            {
                let Some(scalar) = inst.ty.component() else {
                    return false;
                };
                let Some(bits) = term.bits(scalar, self.ty) else {
                    return false;
                };
                let is_it =
                    |part: Value| matches!(module[part].op, Op::Constant(found) if found == bits);
                is_it(value)
                    || (inst.ty.is_vector()
                        && module.operands(value).iter().all(|&part| is_it(part)))
            }
            _ => false,
        }
    }

    /// The type that a term has by itself; none for a number, which takes that of its place.
    fn own_type(&self, module: &Module, term: &Term) -> Option<Type> {
        match *term {
            Term::Any(variable) | Term::Constant(variable) => {
                Some(module.ty(self.bound[variable]?))
            }
            Term::Op(op, terms) => {
                let data = &terms[(op == Alu::Select) as usize..];
                let ty = data.iter().find_map(|term| self.own_type(module, term))?;
                Some(if is_comparison(op) {
                    ty.with_component(Scalar::Bool)
                } else {
                    ty
                })
            }
            _ => None,
        }
    }

    /// The type that operand `at` must have for the operation to give a `result`, if any will do.
    fn operand_type(
        &self,
        module: &Module,
        op: Alu,
        terms: &[Term],
        at: usize,
        result: Type,
    ) -> Option<Type> {
        let own = self.own_type(module, &terms[at]);
        let as_wide = |ty: &Type| ty.is_scalar_or_vector() && ty.rows() == result.rows();
        match (op, at) {
            _ if is_comparison(op) => terms
                .iter()
                .find_map(|term| self.own_type(module, term))
                .filter(as_wide),
            (Alu::Select, 0) => own.filter(|ty| ty.is_scalar() || as_wide(ty)),
            (Alu::ShiftLeftLogical | Alu::ShiftRightLogical | Alu::ShiftRightArithmetic, 1) => {
                own.or(Some(result)).filter(as_wide)
            }
            (Alu::VectorTimesScalar, 1) => Some(result.component_type()),
            (Alu::Bitcast, _) => own.filter(|&ty| ty != result && ty.is_numeric()),
            _ => Some(result),
        }
    }

    /// Whether the term is well typed as a `ty`. A rule does not apply to the types at which it is
    /// not.
    fn fits(&self, module: &Module, term: &Term, ty: Type) -> bool {
        match *term {
            Term::Op(op, terms) => (0..terms.len()).all(|at| {
                self.operand_type(module, op, terms, at, ty)
                    .is_some_and(|ty| self.fits(module, &terms[at], ty))
            }),
            _ => self.own_type(module, term).is_none_or(|own| own == ty),
        }
    }

    /// The value of a term of constants, as a `ty` unless it has a type of its own.
    fn evaluate(&self, module: &Module, term: &Term, ty: Type) -> Option<Lanes> {
        match *term {
            Term::Constant(variable) => module
                .lanes(self.bound[variable]?)
                .filter(|lanes| lanes.ty == ty),
            Term::Op(op, terms) => {
                let mut operands = Vec::with_capacity(terms.len());
                for at in 0..terms.len() {
                    let ty = self.operand_type(module, op, terms, at, ty)?;
                    operands.push(self.evaluate(module, &terms[at], ty)?);
                }
                Some(eval::alu(op, ty, &operands))
            }
            _ => Some(Lanes::new(
                ty,
                &[term.bits(ty.component()?, self.ty)?; 4][..ty.rows() as usize],
            )),
        }
    }

    /// Emits a term that [fits](Match::fits).
    fn build(&self, walk: &mut Walk, like: Value, term: &Term, ty: Type) -> Value {
        const FITS: &str = "the term fits";
        match *term {
            Term::Any(variable) | Term::Constant(variable) => self.bound[variable].expect(FITS),
            Term::Op(op, terms) => {
                let mut operands = [like; 4];
                for (at, term) in terms.iter().enumerate() {
                    let ty = self
                        .operand_type(walk.module, op, terms, at, ty)
                        .expect(FITS);
                    operands[at] = self.build(walk, like, term, ty);
                }
                walk.emit(like, Op::Alu(op), ty, &operands[..terms.len()])
            }
            _ => walk.module.constant(
                ty,
                term.bits(ty.component().expect(FITS), self.ty).expect(FITS),
            ),
        }
    }
}
