//! Splits arithmetic on vectors and matrices into arithmetic on scalars.
//!
//! ```text
//! r = a + b        =>    r = construct a.x + b.x, a.y + b.y
//! d = dot a, b           d = a.x * b.x + a.y * b.y
//! ```
//!
//! Only packing, unpacking and bit casts that change the number of components still take or give a
//! vector.

use shaderkiln_ir::Alu::{self, *};
use shaderkiln_ir::{AluShape, Op, Type, Value};

use crate::context::Context;
use crate::edit::{Builder, lower_each};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_alu_to_scalar",
    role: Role::Required,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    lower_each(context, &mut |build, value| {
        let Op::Alu(op) = build.module[value].op else {
            return None;
        };
        let ty = build.module.ty(value);
        let operands = build.module.operands(value).to_vec();
        let first = build.module.ty(operands[0]);
        let stays = match op {
            Bitcast => !ty.is_vector() || ty.rows() != first.rows(),
            _ if op.shape() == AluShape::Whole => {
                (PackSnorm4x8..=UnpackDouble2x32).contains(&op)
                    || matches!(op, ConvertPtrToU | ConvertUToPtr)
            }
            _ => !ty.is_vector() && !first.is_vector(),
        };
        if stays || !first.is_numeric() {
            return None;
        }
        let parts: Vec<Vec<Value>> = operands
            .iter()
            .map(|&operand| build.components(operand))
            .collect();
        if op.shape() == AluShape::Pair {
            return Some(pair(build, op, ty, &parts));
        }
        let components = match op {
            _ if op.shape() != AluShape::Whole || op == Bitcast => {
                each(build, op, ty.component_type(), &parts)
            }
            _ => whole(build, op, ty, first.rows() as usize, &parts),
        };
        Some(build.assemble(ty, &components))
    })
}

/// Applies `op` to each component. An operand of one component goes with them all.
fn each(build: &mut Builder, op: Alu, ty: Type, operands: &[impl AsRef<[Value]>]) -> Vec<Value> {
    let count = operands
        .iter()
        .map(|operand| operand.as_ref().len())
        .max()
        .unwrap_or(0);
    let lane = |at: usize| {
        operands
            .iter()
            .map(move |operand| operand.as_ref()[at % operand.as_ref().len()])
    };
    (0..count)
        .map(|at| build.add(Op::Alu(op), ty, &lane(at).collect::<Vec<_>>()))
        .collect()
}

/// An operation that gives a struct of two vectors, from one for each component that gives two
/// scalars.
fn pair(build: &mut Builder, op: Alu, ty: Type, parts: &[Vec<Value>]) -> Value {
    let mut definition = build.module.types.as_struct(ty).expect("a pair").clone();
    let members = [0, 1].map(|at| definition.members[at].ty);
    definition
        .members
        .iter_mut()
        .for_each(|member| member.ty = member.ty.component_type());
    let scalar_pair = build.module.types.add_struct(definition);
    let pairs = each(build, op, scalar_pair, parts);
    let members = [0, 1].map(|at| {
        let components: Vec<Value> = pairs
            .iter()
            .map(|&pair| build.extract(pair, at as u32))
            .collect();
        build.assemble(members[at], &components)
    });
    build.add(Op::Construct, ty, &members)
}

/// Combines the terms from left to right.
fn reduce(build: &mut Builder, op: Alu, terms: &[Value]) -> Value {
    terms[1..]
        .iter()
        .fold(terms[0], |total, &term| build.alu(op, &[total, term]))
}

fn dot(build: &mut Builder, a: &[Value], b: &[Value]) -> Value {
    let products = each(build, FMul, build.module.ty(a[0]), &[a, b]);
    reduce(build, FAdd, &products)
}

/// The determinant of the listed columns and rows of a square matrix.
fn minor(build: &mut Builder, matrix: &[Value], columns: &[usize], rows: &[usize]) -> Value {
    let element = |row: usize| matrix[columns[0] * matrix.len().isqrt() + row];
    if let [row] = *rows {
        return element(row);
    }
    let mut total = None;
    for (at, &row) in rows.iter().enumerate() {
        let rest = minor(build, matrix, &columns[1..], &without(rows, row));
        let term = build.alu(FMul, &[element(row), rest]);
        total = Some(total.map_or(term, |total| {
            build.alu(if at % 2 == 0 { FAdd } else { FSub }, &[total, term])
        }));
    }
    total.expect("a row")
}

fn without(indices: &[usize], left_out: usize) -> Vec<usize> {
    indices
        .iter()
        .copied()
        .filter(|&index| index != left_out)
        .collect()
}

/// The components of an operation on whole vectors or matrices, whose first operand has `rows`
/// rows.
fn whole(
    build: &mut Builder,
    op: Alu,
    result: Type,
    rows: usize,
    parts: &[Vec<Value>],
) -> Vec<Value> {
    // The first, second and last operands. Each formula is that of GLSL 4.60, 8.5, "Geometric
    // Functions", or 8.6, "Matrix Functions".
    let a = &parts[0][..];
    let b = &parts[1 % parts.len()][..];
    let c = &parts[parts.len() - 1][..];
    let ty = result.component_type();
    let all = Vec::from_iter(0..rows);
    let row = |row: usize| {
        a.iter()
            .copied()
            .skip(row)
            .step_by(rows)
            .collect::<Vec<_>>()
    };
    let is_index = |build: &mut Builder, index: Value, at: usize| {
        let at = build.module.constant(build.module.ty(index), at as u64);
        build.add(Op::Alu(IEqual), Type::BOOL, &[index, at])
    };
    let is_negative = |build: &mut Builder, value: Value| {
        let zero = build.module.zero(ty);
        build.add(Op::Alu(FOrdLessThan), Type::BOOL, &[value, zero])
    };
    match op {
        Any => vec![reduce(build, LogicalOr, a)],
        All => vec![reduce(build, LogicalAnd, a)],
        Transpose => (0..rows).flat_map(row).collect(),
        VectorTimesScalar | MatrixTimesScalar => each(build, FMul, ty, &[a, b]),
        Dot | VectorTimesMatrix => b.chunks(rows).map(|column| dot(build, a, column)).collect(),
        MatrixTimesVector | MatrixTimesMatrix => {
            let pairs = b
                .chunks(a.len() / rows)
                .flat_map(|column| (0..rows).map(move |at| (at, column)));
            pairs
                .map(|(at, column)| dot(build, &row(at), column))
                .collect()
        }
        OuterProduct => b
            .iter()
            .flat_map(|&factor| each(build, FMul, ty, &[a, &[factor]]))
            .collect(),
        VectorExtractDynamic => vec![(0..rows - 1).rev().fold(a[rows - 1], |other, at| {
            let chosen = is_index(build, b[0], at);
            build.alu(Select, &[chosen, a[at], other])
        })],
        VectorInsertDynamic => {
            let chosen: Vec<Value> = (0..rows).map(|at| is_index(build, c[0], at)).collect();
            each(build, Select, ty, &[&chosen[..], b, a])
        }
        Determinant => vec![minor(build, a, &all, &all)],
        MatrixInverse => {
            // The adjugate over the determinant. Leaving out a column by the row's number
            // transposes.
            let determinant = minor(build, a, &all, &all);
            let element = |at: usize| {
                let column = at / rows;
                let row = at % rows;
                let minor = minor(build, a, &without(&all, row), &without(&all, column));
                let cofactor = if (row + column).is_multiple_of(2) {
                    minor
                } else {
                    build.alu(FNegate, &[minor])
                };
                build.alu(FDiv, &[cofactor, determinant])
            };
            (0..a.len()).map(element).collect()
        }
        Length if rows == 1 => vec![build.alu(FAbs, a)],
        Length => {
            let square = dot(build, a, a);
            vec![build.alu(Sqrt, &[square])]
        }
        Distance => {
            let difference = each(build, FSub, ty, &[a, b]);
            whole(build, Length, result, rows, &[difference])
        }
        Normalize => {
            let square = dot(build, a, a);
            let scale = build.alu(InverseSqrt, &[square]);
            each(build, FMul, ty, &[a, &[scale]])
        }
        Cross => {
            let left = each(build, FMul, ty, &[[a[1], a[2], a[0]], [b[2], b[0], b[1]]]);
            let right = each(build, FMul, ty, &[[b[1], b[2], b[0]], [a[2], a[0], a[1]]]);
            each(build, FSub, ty, &[left, right])
        }
        Reflect => {
            let cosine = dot(build, b, a);
            let twice = build.alu(FAdd, &[cosine, cosine]);
            let along = each(build, FMul, ty, &[&[twice][..], b]);
            each(build, FSub, ty, &[a, &along])
        }
        FaceForward => {
            let facing = dot(build, c, b);
            let forward = is_negative(build, facing);
            let negated = each(build, FNegate, ty, &[a]);
            each(build, Select, ty, &[&[forward][..], a, &negated])
        }
        Refract => {
            let eta = if build.module.ty(c[0]) == ty {
                c[0]
            } else {
                build.add(Op::Alu(FConvert), ty, c)
            };
            let cosine = dot(build, b, a);
            let one = build.module.float_constant(ty, 1.0);
            let zero = build.module.zero(ty);
            let squares = each(build, FMul, ty, &[[cosine, eta]; 2]);
            let sine_squared = build.alu(FSub, &[one, squares[0]]);
            let bent = build.alu(FMul, &[squares[1], sine_squared]);
            let k = build.alu(FSub, &[one, bent]);
            let terms = [build.alu(FMul, &[eta, cosine]), build.alu(Sqrt, &[k])];
            let along = build.alu(FAdd, &terms);
            let terms = [
                each(build, FMul, ty, &[&[eta][..], a]),
                each(build, FMul, ty, &[&[along][..], b]),
            ];
            let refracted = each(build, FSub, ty, &terms);
            let reflects = is_negative(build, k);
            each(build, Select, ty, &[&[reflects][..], &[zero], &refracted])
        }
        _ => unreachable!("{op:?} keeps its vectors"),
    }
}
