//! Spreads each matrix of `SPV_KHR_cooperative_matrix` over a subgroup, as an array in each lane.
//!
//! ```text
//! coopmat<float16_t, 16, 16, A> a;        uint a[4];
//! coopmat<float, 16, 16> c;               float c[8];
//! c = coopMatMulAdd(a, b, c)       =>     c[0..8] = matrix_product(a[0..4], b[0..4], c[0..8])
//! ```
//!
//! [`layout`] says which lane gets which elements: those that the target's matrix unit wants there.
//! [`product`] uses the unit where it has an instruction, and shuffles where it has not.
//!
//! If there is an [`obstacle`], nothing changes: the code that has it may yet prove dead.

mod fragment;
mod layout;
mod obstacles;
mod product;
mod retype;
mod transfer;

use rustc_hash::FxHashMap;
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Alu, Module, Op, Type, Value};

use self::fragment::Fragment;
use self::layout::{Declared, Layout, Shape};
pub use self::obstacles::obstacle;
use super::code::{Code, Term};
use crate::ScalarTarget;
use crate::context::Context;
use crate::edit::{indexed, lower_each, pointee, types_holding};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_cooperative_matrices",
    role: Role::Required,
    body: Body::Module(run),
};

fn is_matrix(module: &Module, ty: Type) -> bool {
    let opcode = module.types.as_generic(ty).map(|generic| generic.opcode);
    matches!(
        opcode,
        Some(Opcode::TypeCooperativeMatrixKHR | Opcode::TypeCooperativeMatrixNV)
    )
}

fn values(module: &Module) -> impl Iterator<Item = Value> + use<> {
    (0..module.value_count() as u32).map(Value)
}

fn types(module: &Module) -> impl Iterator<Item = Type> + use<> {
    (Type::VOID.0..module.types.count() as u32).map(Type)
}

/// Adds to `known` each `length()` of a matrix that stands in a constant expression, while
/// specialisation constants may still give the matrices their sizes.
pub fn evaluate_lengths(module: &mut Module, target: &ScalarTarget, known: &mut Map<Value, Value>) {
    let length = Op::Generic(Opcode::CooperativeMatrixLengthKHR);
    let is_length = |&it: &Value| module[it].op == length && module.is_specialised(it);
    let lengths: Vec<Value> = values(module).filter(is_length).collect();
    if lengths.is_empty() {
        return;
    }
    for value in values(module) {
        module.evaluate(value, &|_| None, known);
    }
    let sizes = known.clone();
    let fixed = |value| sizes.get(&value).copied().unwrap_or(value);
    let declared = |module: &Module, ty| Declared::specialised(module, ty, &fixed);
    let all: Vec<Declared> = types(module)
        .filter_map(|ty| declared(module, ty))
        .collect();
    let layout = Layout::choose(target, &all);
    for value in lengths {
        // Any other matrix is refused where it is used.
        let matrix = declared(module, module.ty(module.operand(value, 0)));
        let length = matrix.map_or(1, |it| layout.spread(it).length());
        known.insert(value, module.constant(module.ty(value), length.into()));
    }
}

/// The matrices that an instruction meets, noted before their types are gone.
struct Site {
    /// That of its result; or for an `Access`, the one into which its last index leads.
    own: Option<Shape>,
    operands: Vec<Option<Shape>>,
}

impl Site {
    fn of(module: &Module, layout: Layout, value: Value) -> Option<Site> {
        let operands = module.operands(value);
        let own = match (module[value].op, operands) {
            (Op::Access, [pointer, indices @ .., _]) => {
                let part = |ty, &index| indexed(module, ty, index);
                indices.iter().fold(pointee(module, *pointer), part)
            }
            _ => module.ty(value),
        };
        let own = layout.shape(module, own);
        let operands = operands
            .iter()
            .map(|&it| layout.shape(module, module.ty(it)));
        (own.is_some() || operands.clone().any(|it| it.is_some())).then(|| Site {
            own,
            operands: operands.collect(),
        })
    }
}

fn run(context: &mut Context) -> bool {
    let module = &mut *context.module;
    let holds_matrix = types_holding(module, &|ty| is_matrix(module, ty));
    if !holds_matrix.contains(&true) || obstacle(module, context.target.subgroup_size).is_some() {
        return false;
    }
    let all: Vec<Declared> = types(module)
        .filter_map(|ty| Declared::of(module, ty))
        .collect();
    let layout = Layout::choose(&context.target, &all);
    let mut sites = FxHashMap::default();
    for body in context.calls.bodies(module) {
        module.walk(body, &mut |value| {
            sites.extend(Site::of(module, layout, value).map(|site| (value, site)));
        });
    }
    retype::retype(module, layout, holds_matrix);
    let mut lowering = Lowering {
        layout,
        packed: FxHashMap::default(),
    };
    lower_each(context, &mut |build, value| {
        let code = Code::new(build);
        let term = code.term(value);
        let lowered = match (term.op(), sites.get(&value)) {
            (Op::Load(_) | Op::Store(_), _) => lowering.transfer_element(term),
            (_, site) => lowering.instruction(term, site?),
        };
        lowered.map(|term| term.value)
    });
    true
}

struct Lowering {
    layout: Layout,
    /// For each pointer to a word that was one to a packed element: its matrix, and its slot.
    packed: FxHashMap<Value, (Shape, Value)>,
}

impl Lowering {
    /// What takes the place of an instruction whose matrices have become arrays, if it must change.
    fn instruction<'c>(&mut self, term: Term<'c>, site: &Site) -> Option<Term<'c>> {
        let code = term.code;
        let operands = term.operands();
        let fragment = |at: usize| Some(Fragment::of(operands[at], site.operands[at]?));
        let result = match term.op() {
            Op::Access => return self.point_at_word(term, site.own?),
            // An index past the length is undefined, and may be in code that never runs.
            Op::Extract(slot) => {
                let whole = fragment(0)?;
                return Some(whole.get(slot % whole.shape.length()));
            }
            Op::Insert(slot) => {
                let mut whole = fragment(0)?;
                whole.set(slot % whole.shape.length(), operands[1]);
                whole
            }
            Op::Construct => {
                let shape = site.own?;
                Fragment::from_elements(vec![operands[0]; shape.length() as usize], shape)
            }
            Op::Alu(op) => each_element(op, &operands, site)?,
            Op::Generic(Opcode::CooperativeMatrixLengthKHR) => {
                return Some(code.word(site.operands[0]?.length()).cast(term.ty()));
            }
            Op::Generic(Opcode::CooperativeMatrixMulAddKHR) => {
                let [a, b, c] = [site.operands[0]?, site.operands[1]?, site.operands[2]?];
                return Some(product::lower(term, self.layout, [a, b, c, site.own?]));
            }
            Op::Generic(_) => {
                let shape = site.own.or_else(|| site.operands[1])?;
                return Some(transfer::lower(term, shape));
            }
            _ => return None,
        };
        Some(result.to_array(term.ty()))
    }

    /// If `access` leads to an element that is packed, a pointer to its word.
    fn point_at_word<'c>(&mut self, access: Term<'c>, shape: Shape) -> Option<Term<'c>> {
        if shape.per_part == 1 {
            return None;
        }
        let code = access.code;
        let operands = access.operands();
        let slot = operands.last()?.resize(Type::U32, false);
        let part = slot >> code.word(shape.per_part.ilog2());
        let mut indices: Vec<Value> = operands[1..].iter().map(|it| it.value).collect();
        *indices.last_mut()? = part.value;
        let word = code.build().access(operands[0].value, &indices);
        self.packed.insert(word, (shape, slot.value));
        Some(code.term(word))
    }

    /// A load or a store through such a pointer. No other invocation sees a matrix's variable, so a
    /// store may write the rest of the word back.
    fn transfer_element<'c>(&self, term: Term<'c>) -> Option<Term<'c>> {
        let code = term.code;
        let operands = term.operands();
        let pointer = operands[0].value;
        let &(shape, slot) = self.packed.get(&pointer)?;
        let word = code.term(code.build().load(pointer));
        let Some(&stored) = operands.get(1) else {
            return Some(fragment::element(word, code.term(slot), shape));
        };
        let changed = fragment::with_element(word, code.term(slot), stored, shape);
        code.build().store(pointer, changed.value);
        Some(code.nothing())
    }
}

/// `op` on each element of the operands that are matrices.
fn each_element<'c>(op: Alu, operands: &[Term<'c>], site: &Site) -> Option<Fragment<'c>> {
    let shape = site.own?;
    let op = match op {
        Alu::MatrixTimesScalar if shape.scalar.is_integer() => Alu::IMul,
        Alu::MatrixTimesScalar => Alu::FMul,
        other => other,
    };
    let spread = |(&operand, matrix): (&Term<'c>, &Option<Shape>)| match *matrix {
        Some(matrix) => Fragment::of(operand, matrix).elements(),
        None => vec![operand; shape.length() as usize],
    };
    let all: Vec<Vec<Term>> = operands.iter().zip(&site.operands).map(spread).collect();
    let apply = |slot: usize| {
        let own: Vec<Term> = all.iter().map(|elements| elements[slot]).collect();
        own[0].code.add(Op::Alu(op), shape.element_type(), &own)
    };
    let elements = (0..shape.length() as usize).map(apply).collect();
    Some(Fragment::from_elements(elements, shape))
}
