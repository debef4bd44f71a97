//! Builds each rule's pattern at random types, lets that rule rewrite it, and evaluates both sides.

use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{Stage, verify};

use super::*;
use crate::context::Context;
use crate::{Level, Options, pipeline};

use Scalar::*;

const INTEGERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64];
const FLOATS: &[Scalar] = &[F16, F32, F64];
const NUMBERS: &[Scalar] = &[U8, I16, I32, U32, U64, F16, F32, F64];
const ATTEMPTS: u32 = 1500;
const INPUTS: u32 = 24;

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        self.0 ^ self.0 >> 32
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[(self.next() >> 8) as usize % items.len()]
    }

    /// Edge and random values, kept to what a rule with these needs may take for granted.
    fn lanes(&mut self, ty: Type, needs: Freedom) -> Lanes {
        let scalar = ty.component().unwrap();
        let sign = 1 << (scalar.bits() - 1);
        let width = scalar.bits() as u64;
        let mut bits = || loop {
            let random = self.next() & scalar.mask();
            let ordinary = [
                0.0,
                -0.0,
                1.0,
                -1.0,
                0.5,
                2.0,
                3.0,
                0.1,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
            ];
            let float = eval::from_f64(scalar, self.pick(&ordinary));
            let edges = [
                0,
                1,
                2,
                random % width,
                width - 1,
                width,
                sign - 1,
                sign,
                u64::MAX,
                random,
                random >> (width / 2),
            ];
            let bits = if scalar.is_float() && self.next() & 256 == 0 {
                float
            } else {
                self.pick(&edges) & scalar.mask()
            };
            let value = eval::to_f64(scalar, bits);
            if needs.has(Freedom::ROUNDING) {
                break eval::from_f64(scalar, 0.5 + (random % 1000) as f64 / 400.0);
            } else if !needs.has(Freedom::FINITE) || value.is_finite() {
                break bits;
            }
        };
        Lanes::new(ty, &(0..ty.rows()).map(|_| bits()).collect::<Vec<_>>())
    }
}

/// The scalars that an operation's data may have.
fn domain(op: Alu) -> &'static [Scalar] {
    let name = op.name();
    match op {
        Alu::Select => &[Bool, Bool, I16, I32, U64, F16, F32],
        Alu::Bitcast => NUMBERS,
        Alu::Sqrt => FLOATS,
        _ if name.starts_with("Logical") => &[Bool],
        _ if name.starts_with(['I', 'U', 'S', 'B', 'N']) => INTEGERS,
        _ => FLOATS,
    }
}

struct Example<'a> {
    module: Module,
    list: Vec<Value>,
    bound: [Option<Value>; 6],
    random: &'a mut Random,
    needs: Freedom,
}

impl Example<'_> {
    fn operation(&mut self, op: Alu, terms: &[Term], ty: Type) -> Option<Value> {
        let other = ty.with_component(self.random.pick(domain(op)));
        let changes_type = is_comparison(op)
            || matches!(
                op,
                Alu::Bitcast | Alu::FConvert | Alu::UConvert | Alu::SConvert
            );
        let mut operands = Vec::new();
        for (at, term) in terms.iter().enumerate() {
            let operand = match (op, at) {
                _ if changes_type => other,
                (Alu::Select, 0) => self.random.pick(&[Type::BOOL, ty.with_component(Bool)]),
                (Alu::VectorTimesScalar, 1) => ty.component_type(),
                (_, 1) if op.name().starts_with("Shift") => self.random.pick(&[ty, other]),
                _ => ty,
            };
            operands.push(self.term(term, operand)?);
        }
        if op.shape() == AluShape::Commutative && self.random.next() & 256 == 0 {
            operands.swap(0, 1);
        }
        self.list.push(
            self.module
                .add(Op::Alu(op), ty, &operands, Flags::NONE, Loc::NONE),
        );
        self.list.last().copied()
    }

    fn term(&mut self, term: &Term, ty: Type) -> Option<Value> {
        match *term {
            Term::Any(variable) | Term::Constant(variable) => {
                let fresh = match term {
                    Term::Any(_) => self.module.add(Op::Param, ty, &[], Flags::NONE, Loc::NONE),
                    _ => self
                        .module
                        .constant_lanes(&self.random.lanes(ty, self.needs)),
                };
                Some(*self.bound[variable].get_or_insert(fresh))
                    .filter(|&value| self.module.ty(value) == ty)
            }
            Term::Op(op, terms) => self.operation(op, terms, ty),
            Term::Widen(op, term) => self.operation(op, std::slice::from_ref(term), ty),
            _ => Some(self.module.constant(ty, term.bits(ty.component()?, ty)?)),
        }
    }
}

/// A module whose second function returns an instance of the rule's pattern; `None` if that is ill
/// typed.
fn example(op: Alu, rule: &Rule, random: &mut Random) -> Option<(Module, Value)> {
    let scalar = if is_comparison(op) {
        Bool
    } else {
        random.pick(domain(op))
    };
    let ty = Type::vector(scalar, random.pick(&[1, 1, 2]));
    let mut example = Example {
        module: Module::new(Stage::Compute),
        list: Vec::new(),
        bound: [None; 6],
        random,
        needs: rule.needs,
    };
    let root = example.operation(op, rule.operands, ty)?;
    let Example {
        mut module,
        mut list,
        bound,
        ..
    } = example;
    let main = module.add_function("main", Type::VOID, Loc::NONE);
    let function = module.add_function("rule", ty, Loc::NONE);
    module[function].params = bound[..3].iter().flatten().copied().collect();
    list.push(module.add(Op::Return, Type::VOID, &[root], Flags::NONE, Loc::NONE));
    let arguments: Vec<Value> = module[function]
        .params
        .clone()
        .iter()
        .map(|&param| module.undef(module.ty(param)))
        .collect();
    let call = module.add(Op::Call(function), ty, &arguments, Flags::NONE, Loc::NONE);
    let bodies = [main, function].map(|function| module[function].body);
    module[bodies[0]] = vec![
        call,
        module.add(Op::Return, Type::VOID, &[], Flags::NONE, Loc::NONE),
    ];
    module[bodies[1]] = list;
    verify(&module).is_ok().then_some((module, root))
}

/// Applies the one rule, so that no earlier rule can hide it.
fn rewritten(module: &mut Module, op: Alu, rule: &Rule, root: Value) -> Option<Value> {
    let options = Options::default();
    let mut context = Context::new(module, &options, pipeline::spirv_tuning(Level::Speed)).unwrap();
    let mut walk = Walk::new(&mut context, &[crate::opt_constant_folding::PASS]);
    let result = apply(&mut walk, root, op, rule)?;
    let added = Vec::from(walk.out);
    let body = module.functions[1].body;
    let exit = module[body].pop().unwrap();
    module.set_operands(exit, &[result]);
    module[body].extend(added.into_iter().chain([exit]));
    Some(result)
}

fn value(module: &Module, of: Value, inputs: &[(Value, Lanes)]) -> Lanes {
    match module[of].op {
        Op::Param => inputs.iter().find(|input| input.0 == of).unwrap().1,
        Op::Alu(op) => {
            let operands: Vec<Lanes> = module
                .operands(of)
                .iter()
                .map(|&operand| value(module, operand, inputs))
                .collect();
            eval::alu(op, module.ty(of), &operands)
        }
        _ => module.lanes(of).unwrap(),
    }
}

fn agree(before: &Lanes, after: &Lanes, needs: Freedom) -> bool {
    before.ty == after.ty
        && before
            .components()
            .iter()
            .zip(after.components())
            .all(|(&a, &b)| {
                let x = eval::to_f64(before.scalar(), a);
                let y = eval::to_f64(before.scalar(), b);
                a == b
                    || (x.is_nan() && y.is_nan())
                    || (needs.has(Freedom::ZERO_SIGN) && x == y)
                    || (needs.has(Freedom::ROUNDING) && (x - y).abs() <= 0.004 * x.abs())
            })
}

/// How many instances the rule rewrote, or the first that it changed.
fn check(op: Alu, rule: &Rule) -> Result<u32, String> {
    let mut random = Random(1);
    let mut applied = 0;
    for _ in 0..ATTEMPTS {
        let Some((mut module, root)) = example(op, rule, &mut random) else {
            continue;
        };
        let Some(result) = rewritten(&mut module, op, rule, root) else {
            continue;
        };
        verify(&module).map_err(|error| error.to_string())?;
        for _ in 0..INPUTS {
            let input = |&param: &Value| (param, random.lanes(module.ty(param), rule.needs));
            let inputs: Vec<(Value, Lanes)> =
                module.functions[1].params.iter().map(input).collect();
            let before = value(&module, root, &inputs);
            let after = value(&module, result, &inputs);
            if !agree(&before, &after, rule.needs) {
                return Err(format!(
                    "{before:x?} became {after:x?} for {inputs:x?} in\n{}",
                    shaderkiln_ir::text::print(&module)
                ));
            }
        }
        applied += 1;
        if applied == 60 {
            break;
        }
    }
    Ok(applied)
}

#[test]
fn every_rule_applies_and_keeps_the_value() {
    for &op in Alu::ALL {
        for (at, rule) in rules::of(op).iter().enumerate() {
            match check(op, rule) {
                Ok(applied) => assert!(
                    applied >= 10,
                    "rule {at} of {op:?} applied only {applied} times"
                ),
                Err(fault) => panic!("rule {at} of {op:?}: {fault}"),
            }
        }
    }
}

#[test]
fn the_check_catches_a_rule_that_needs_a_freedom() {
    let rule = |needs| {
        Rule::new(
            &[Term::Any(0), Term::Number(0.0)],
            Term::Any(0),
            None,
            needs,
        )
    };
    assert!(check(Alu::FAdd, &rule(Freedom::NONE)).is_err());
    assert!(check(Alu::FAdd, &rule(Freedom::ZERO_SIGN)).is_ok());
}
