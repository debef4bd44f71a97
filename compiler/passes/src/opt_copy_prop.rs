//! Copy propagation: looks through instructions that only move parts about, and rebuilds each in
//! its shortest form.
//!
//! ```text
//! v = construct a, b, c                       x = b
//! x = extract v, 1                      =>    w = shuffle u, [2, 0]
//! w = construct (extract u, 2), (extract u, 0)
//! ```

use shaderkiln_ir::lean::{CollectVec, Few};
use shaderkiln_ir::{Alu, Flags, Module, Op, Type, Value};

use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_copy_prop",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Rewrite(
        Kinds::CHOICE.with(Kinds::COMPOSITE).with(Kinds::ACCESS),
        rewrite,
    )),
};

/// How many instructions the search for one part looks through.
const MOST_STEPS: u32 = 16;

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    replacement(walk, value).into()
}

#[inline(always)]
fn replacement(walk: &mut Walk, value: Value) -> Option<Value> {
    let ty = walk.module[value].ty;
    match walk.module[value].op {
        Op::Extract(index) => extract(walk, value, index),
        Op::Construct | Op::Insert(_) | Op::Shuffle(_) if ty.is_vector() => {
            rebuild_vector(walk, value)
        }
        Op::Construct => reassembled(walk.module, value),
        Op::Insert(index) if ty.is_matrix() => insert_column(walk, value, index),
        Op::Access => access(walk, value),
        Op::Alu(op @ (Alu::VectorExtractDynamic | Alu::VectorInsertDynamic)) => {
            let operands = walk.module.operands(value).to_vec();
            let (&index, rest) = operands.split_last()?;
            // An index out of range gives an undefined value, but a literal one is invalid.
            let index = walk
                .module
                .constant_bits(index)?
                .min(walk.module.ty(rest[0]).rows() as u64 - 1) as u32;
            let op = if op == Alu::VectorExtractDynamic {
                Op::Extract(index)
            } else {
                Op::Insert(index)
            };
            Some(walk.emit(value, op, ty, rest))
        }
        Op::Alu(Alu::Select) => select(walk, value),
        _ => None,
    }
}

/// Where a component of a vector comes from. One that has been extracted has both fields, and one
/// that is undefined has neither.
#[derive(Clone, Copy)]
struct Lane {
    /// A scalar that has its value.
    scalar: Option<Value>,
    /// A vector that is no mere copy, and the component of that.
    source: Option<(Value, u8)>,
}

impl Lane {
    const UNDEFINED: Lane = Lane {
        scalar: None,
        source: None,
    };

    fn of_scalar(module: &Module, scalar: Value) -> Lane {
        let source = match module[scalar].op {
            Op::Undef => return Lane::UNDEFINED,
            Op::Extract(index) if module.ty(module.operand(scalar, 0)).is_vector() => {
                Some((module.operand(scalar, 0), index as u8))
            }
            _ => None,
        };
        Lane {
            scalar: Some(scalar),
            source,
        }
    }

    /// Follows component `index` of `vector` back through insertions, shuffles and constructs.
    fn trace(module: &Module, mut vector: Value, mut index: u32) -> Lane {
        let mut steps = 0;
        while steps < MOST_STEPS {
            steps += 1;
            let mut piece = 0;
            match module[vector].op {
                Op::Undef => return Lane::UNDEFINED,
                Op::Insert(at) if at == index => {
                    return Lane::of_scalar(module, module.operand(vector, 1));
                }
                Op::Insert(_) => {
                    vector = module.operand(vector, 0);
                    continue;
                }
                Op::Shuffle(picks) => index = picks[index as usize] as u32,
                Op::Construct | Op::Composite => {}
                _ => break,
            }
            // A shuffle's index, like a construct's, counts through the operands laid end to end.
            while index >= module.ty(module.operand(vector, piece)).rows() {
                index -= module.ty(module.operand(vector, piece)).rows();
                piece += 1;
            }
            vector = module.operand(vector, piece);
            if module.ty(vector).is_scalar() {
                return Lane::of_scalar(module, vector);
            }
        }
        Lane {
            scalar: None,
            source: Some((vector, index as u8)),
        }
    }

    fn is_undefined(&self) -> bool {
        matches!(
            self,
            Lane {
                scalar: None,
                source: None
            }
        )
    }

    fn constant(&self, module: &Module) -> Option<Value> {
        self.scalar.filter(|&scalar| module.is_constant(scalar))
    }
}

/// The scalar that every component of `vector` is, if one is at hand or is a component of another
/// vector.
pub fn splatted(walk: &mut Walk, like: Value, vector: Value) -> Option<Value> {
    let module = &*walk.module;
    let (Op::Construct | Op::Composite | Op::Shuffle(_)) = module[vector].op else {
        return None;
    };
    let first = Lane::trace(module, vector, 0);
    let ty = module.ty(vector);
    let same = |lane: Lane| (lane.scalar, lane.source) == (first.scalar, first.source);
    if !ty.is_vector() || !(1..ty.rows()).all(|index| same(Lane::trace(module, vector, index))) {
        return None;
    }
    first.scalar.or_else(|| {
        let (source, index) = first.source?;
        Some(walk.emit(
            like,
            Op::Extract(index as u32),
            ty.component_type(),
            &[source],
        ))
    })
}

/// Takes a part from where it was put in.
fn extract(walk: &mut Walk, value: Value, index: u32) -> Option<Value> {
    let module = &*walk.module;
    let whole = module.operand(value, 0);
    let ty = module.ty(value);
    let (Op::Construct | Op::Insert(_) | Op::Shuffle(_)) = module[whole].op else {
        return None;
    };
    let mut source = whole;
    let mut index = index;
    if module.ty(whole).is_vector() {
        match Lane::trace(module, whole, index) {
            Lane {
                scalar: Some(scalar),
                ..
            } => return Some(scalar),
            Lane {
                source: Some(found),
                ..
            } => (source, index) = (found.0, found.1 as u32),
            _ => return Some(walk.module.undef(ty)),
        }
    } else if module.part_count(module.ty(whole)).is_some() {
        for _ in 0..MOST_STEPS {
            match module[source].op {
                Op::Construct => return Some(module.operand(source, index as usize)),
                Op::Insert(at) if at == index => return Some(module.operand(source, 1)),
                Op::Insert(_) => source = module.operand(source, 0),
                _ => break,
            }
        }
    }
    (source != whole).then(|| walk.emit(value, Op::Extract(index), ty, &[source]))
}

/// The composite whose parts `construct` puts back together.
fn reassembled(module: &Module, construct: Value) -> Option<Value> {
    let parts = module.operands(construct);
    let whole = *module.operands(*parts.first()?).first()?;
    let in_place = |(at, &part): (usize, &Value)| {
        module[part].op == Op::Extract(at as u32) && module.operand(part, 0) == whole
    };
    let ty = module.ty(construct);
    (module.ty(whole) == ty
        && module.part_count(ty).is_some()
        && parts.iter().enumerate().all(in_place))
    .then_some(whole)
}

/// Builds the matrix anew, so that a run of insertions ends as one construct.
fn insert_column(walk: &mut Walk, value: Value, index: u32) -> Option<Value> {
    let matrix = walk.module.operand(value, 0);
    let ty = walk.module.ty(value);
    let mut columns = match walk.module[matrix].op {
        Op::Construct | Op::Composite => walk
            .module
            .operands(matrix)
            .iter()
            .map(|&old| walk.module.resolve(old))
            .collect_vec(),
        Op::Undef => vec![walk.module.undef(ty.column_type()); ty.columns() as usize],
        _ => return None,
    };
    columns[index as usize] = walk.module.operand(value, 1);
    Some(walk.emit(value, Op::Construct, ty, &columns))
}

/// Starts every access from its root, and spells equal indices alike.
fn access(walk: &mut Walk, value: Value) -> Option<Value> {
    let module = &mut *walk.module;
    let base = module.operand(value, 0);
    if module.operands(value).len() == 1 {
        return Some(base);
    }
    if let Op::Access = module[base].op {
        let mut operands = [module.operands(base), &module.operands(value)[1..]].concat();
        for operand in &mut operands {
            *operand = module.resolve(*operand);
        }
        module.set_operands(value, &operands);
        let non_uniform = module[base].flags & Flags::NON_UNIFORM;
        module[value].flags |= non_uniform;
    }
    let count = module.operands(value).len();
    let mut at = 1;
    while at < count {
        let index = module.operand(value, at);
        let plain = match (module[index].op, module.ty(index)) {
            (Op::Constant(bits), Type::I32) if bits <= i32::MAX as u64 => index,
            (Op::Constant(bits), Type::U32) if bits <= i32::MAX as u64 => {
                module.constant_i32(bits as i32)
            }
            // Validation refuses a negative constant, even in code that never runs.
            (Op::Constant(bits), ty) => {
                let width = ty.component()?.bits();
                module.constant(
                    Type::scalar(shaderkiln_ir::Scalar::integer(width, false)),
                    bits,
                )
            }
            (Op::Alu(Alu::Bitcast), _)
                if matches!(module.ty(module.operand(index, 0)), Type::I32 | Type::U32) =>
            {
                module.operand(index, 0)
            }
            _ => index,
        };
        module.operands_mut(value)[at] = plain;
        at += 1;
    }
    None
}

/// Selects by a known condition, by a scalar in place of its splat, or with a shuffle.
fn select(walk: &mut Walk, value: Value) -> Option<Value> {
    let condition = walk.module.operand(value, 0);
    let yes = walk.module.operand(value, 1);
    let no = walk.module.operand(value, 2);
    let ty = walk.module.ty(value);
    if let Some(truth) = walk.truth(condition) {
        return Some(if truth { yes } else { no });
    }
    if let Some(scalar) = splatted(walk, condition, condition) {
        return Some(walk.emit(value, Op::Alu(Alu::Select), ty, &[scalar, yes, no]));
    }
    let lanes = walk.module.lanes(condition)?;
    let mut picks = [0; 4];
    for (at, &bit) in lanes.components().iter().enumerate() {
        picks[at] = at as u8 + if bit == 1 { 0 } else { ty.rows() as u8 };
    }
    Some(walk.emit(value, Op::Shuffle(picks), ty, &[yes, no]))
}

/// The commonest cases: a swizzle that narrows, a construct or an insertion, of values that are no
/// copies.
fn is_plainly_shortest(module: &Module, value: Value) -> bool {
    let operands = module.operands(value);
    let mut at = 0;
    let mut computed = false;
    while at < operands.len() {
        match module[operands[at]].op {
            Op::Alu(_) | Op::Load(_) | Op::Generic(_) | Op::Param => computed = true,
            Op::Constant(_) => {}
            _ => return false,
        }
        at += 1;
    }
    match module[value].op {
        Op::Shuffle(_) => {
            operands[0].0 == operands[1].0
                && module.ty(value).rows() < module.ty(operands[0]).rows()
        }
        _ => computed,
    }
}

/// Traces each component of a vector, and picks the first of these forms that makes them:
/// undefined, a constant, a construct that extracts nothing, one shuffle, or any construct.
fn rebuild_vector(walk: &mut Walk, value: Value) -> Option<Value> {
    let op = walk.module[value].op;
    let ty = walk.module.ty(value);
    if is_plainly_shortest(walk.module, value) && walk.tuning.vectors {
        return None;
    }
    let mut lanes = [Lane::UNDEFINED; 4];
    let mut count = 0;
    // A lane is `unnamed` if it lies in a vector and no instruction has extracted it.
    let mut constants = 0;
    let mut undefined = 0;
    let mut extracted = 0;
    let mut unnamed = 0;
    while count < ty.rows() as usize {
        lanes[count] = Lane::trace(walk.module, value, count as u32);
        match (lanes[count].scalar, lanes[count].source) {
            (None, None) => undefined += 1,
            (None, Some(_)) => unnamed += 1,
            (Some(_), Some(_)) => extracted += 1,
            (Some(scalar), None) => constants += walk.module.is_constant(scalar) as usize,
        }
        count += 1;
    }
    let lanes = &lanes[..count];
    if undefined == count {
        return Some(walk.module.undef(ty));
    }
    if constants + undefined == count {
        let zero = walk.module.zero(ty.component_type());
        let parts: Vec<Value> = lanes
            .iter()
            .map(|lane| lane.scalar.unwrap_or(zero))
            .collect_vec();
        return Some(walk.module.composite(ty, &parts));
    }
    let chained = matches!(op, Op::Insert(_))
        && matches!(walk.module[walk.module.operand(value, 0)].op, Op::Insert(_));
    let pieces = pieces(walk.module, lanes, ty);
    let needs_no_extract = pieces.as_ref().is_some_and(|pieces| pieces.extracts == 0);
    // A vector of constants takes words of its own, so it must save several instructions.
    let shuffle_pays = constants == 0 || extracted >= 2 || chained || matches!(op, Op::Shuffle(_));
    let shuffle = if shuffle_pays && !needs_no_extract && walk.tuning.vectors {
        shuffle(walk.module, lanes, ty)
    } else {
        None
    };
    match (shuffle, pieces) {
        (Some((picks, sources)), _) => emit_if_new(walk, value, Op::Shuffle(picks), &sources),
        (None, Some(pieces)) if pieces.values.len() == 1 => Some(pieces.values[0]),
        (None, Some(pieces)) => emit_if_new(walk, value, Op::Construct, &pieces.values),
        // One extraction and a construct are no longer than two insertions.
        (None, None) if chained && unnamed == 1 && undefined == 0 => {
            let mut parts = Few::EMPTY;
            for lane in lanes {
                parts.push(match (lane.scalar, lane.source) {
                    (None, Some((source, at))) => {
                        let extract = Op::Extract(at as u32);
                        walk.emit(value, extract, ty.component_type(), &[source])
                    }
                    (scalar, _) => scalar?,
                });
            }
            emit_if_new(walk, value, Op::Construct, &parts)
        }
        (None, None) => skip_overwritten(walk, value),
    }
}

/// An instruction in place of `value`, unless it is the same: that would be offered to this pass
/// again, without end.
fn emit_if_new(walk: &mut Walk, value: Value, op: Op, operands: &[Value]) -> Option<Value> {
    if op == walk.module[value].op && operands == walk.module.operands(value) {
        return None;
    }
    Some(walk.emit(value, op, walk.module.ty(value), operands))
}

/// The operands of a construct.
struct Pieces {
    values: Few<Value>,
    /// How many of them are components taken out of a vector.
    extracts: usize,
}

/// The scalars and whole vectors that, end to end, make these lanes.
fn pieces(module: &mut Module, lanes: &[Lane], ty: Type) -> Option<Pieces> {
    let mut pieces = Pieces {
        values: Few::EMPTY,
        extracts: 0,
    };
    let mut at = 0;
    while at < lanes.len() {
        if let Some((vector, 0)) = lanes[at].source
            && let Some(run) = lanes.get(at..at + module.ty(vector).rows() as usize)
            && run
                .iter()
                .enumerate()
                .all(|(index, lane)| lane.source == Some((vector, index as u8)))
        {
            pieces.values.push(vector);
            at += run.len();
            continue;
        }
        pieces.values.push(if lanes[at].is_undefined() {
            module.undef(ty.component_type())
        } else {
            lanes[at].scalar?
        });
        pieces.extracts += lanes[at].source.is_some() as usize;
        at += 1;
    }
    Some(pieces)
}

/// The shuffle of at most two vectors that makes these lanes. All their constants count as one
/// vector.
fn shuffle(module: &mut Module, lanes: &[Lane], ty: Type) -> Option<([u8; 4], [Value; 2])> {
    let mut sources = Few::EMPTY;
    let mut constants = Few::EMPTY;
    for lane in lanes {
        let (list, item) = match lane.source {
            Some((vector, _)) => (&mut sources, vector),
            None if lane.is_undefined() => continue,
            None => (&mut constants, lane.constant(module)?),
        };
        if !list.contains(&item) {
            list.push(item);
        }
    }
    // Constants and undefined lanes take the second operand.
    let needs_filler = !constants.is_empty() || lanes.iter().any(Lane::is_undefined);
    if sources.len() + needs_filler as usize > 2 {
        return None;
    }
    if let Some(&first) = constants.first() {
        if constants.len() == 1 {
            constants.push(first);
        }
        sources.push(module.composite(
            Type::vector(ty.component()?, constants.len() as u32),
            &constants,
        ));
    } else if needs_filler {
        sources.push(module.undef(ty));
    }
    let first = *sources.first()?;
    let mut picks = [0; 4];
    let second_starts = module.ty(first).rows() as u8;
    for (pick, lane) in picks.iter_mut().zip(lanes) {
        *pick = match lane.source {
            Some((vector, index)) => index + if vector == first { 0 } else { second_starts },
            None => {
                second_starts
                    + constants
                        .iter()
                        .position(|&known| Some(known) == lane.scalar)
                        .unwrap_or(0) as u8
            }
        };
    }
    Some((picks, [first, *sources.last()?]))
}

/// Inserts straight into what a vector was before an insertion at the same place.
fn skip_overwritten(walk: &mut Walk, value: Value) -> Option<Value> {
    let op = walk.module[value].op;
    let earlier = walk.module.operand(value, 0);
    (matches!(op, Op::Insert(_)) && walk.module[earlier].op == op).then(|| {
        let operands = [
            walk.module.operand(earlier, 0),
            walk.module.operand(value, 1),
        ];
        walk.emit(value, op, walk.module.ty(value), &operands)
    })
}
