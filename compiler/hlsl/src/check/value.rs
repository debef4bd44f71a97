//! What an expression comes to, and how that is read and written.

use std::rc::Rc;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Alu, Scalar, Stage, Type};

use super::Checker;
use crate::interface::Varying;
use crate::types::{Base, Bits, Numeric, Ty};

/// A value that has been read.
#[derive(Clone, Copy)]
pub(crate) struct Typed {
    pub ty: Ty,
    pub expr: ExprId,
}

impl Typed {
    pub fn new(ty: impl Into<Ty>, expr: ExprId) -> Typed {
        Typed {
            ty: ty.into(),
            expr,
        }
    }

    pub fn is_literal(&self) -> bool {
        self.ty.is_literal()
    }
}

/// What kind of memory a place is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Local,
    /// A local or a static that is `const`.
    Const,
    /// A global of one invocation.
    Static,
    /// A writable buffer, or `groupshared`.
    Shared,
    /// Memory that a shader only reads.
    Uniform,
}

/// An expression that may still be read, written or taken apart.
#[derive(Clone)]
pub(crate) struct Val {
    pub ty: Ty,
    pub form: Form,
}

#[derive(Clone)]
pub(crate) enum Form {
    Value(ExprId),
    Place(ExprId, Access),
    /// Components, numbered row by row, of what the IR cannot swizzle.
    Lanes(Box<Val>, Vec<u8>),
    /// A bit-field of a member.
    Bits(Box<Val>, Bits),
    /// `detail` is a level or a sample.
    Texel {
        image: Typed,
        coordinate: ExprId,
        detail: Option<ExprId>,
    },
    /// `texture.mips` or `texture.sample`, and then with its first index.
    Detail(Typed, Option<ExprId>),
    /// A declared buffer or array of them, by its index among the resources.
    Buffer {
        source: usize,
        index: Option<ExprId>,
    },
    /// The texture or the sampler of a combined image sampler, likewise.
    Combined(usize),
    /// A place, once the `++` or the assignment that gives it has run.
    After(ExprId, Box<Val>),
    /// A part of a buffer that is known only at run time.
    Choice(Box<Choice>),
    /// An output of a mesh shader, and then with its first index.
    Output(Rc<Varying>, Option<ExprId>),
    /// A descriptor heap, and then with its index. It has no type until it is converted.
    Heap {
        of_samplers: bool,
        index: Option<ExprId>,
    },
}

#[derive(Clone)]
pub(crate) struct Choice {
    /// What the arms share, which must be evaluated before any of them.
    pub setup: Vec<ExprId>,
    pub selector: ExprId,
    /// Each with the value of the selector that picks it.
    pub arms: Vec<(u32, Val)>,
}

impl From<Typed> for Val {
    fn from(value: Typed) -> Val {
        Val {
            ty: value.ty,
            form: Form::Value(value.expr),
        }
    }
}

impl Val {
    pub fn place(ty: Ty, expr: ExprId, access: Access) -> Val {
        Val {
            ty,
            form: Form::Place(expr, access),
        }
    }
}

impl Checker<'_> {
    pub(super) fn is_mesh_output(&self, place: ExprId) -> bool {
        self.stage() == Stage::Mesh && self.cx.tree.storage(place) == Some(StorageClass::Output)
    }

    pub fn load(&mut self, val: &Val) -> Checked<Typed> {
        let expr = match &val.form {
            Form::Place(place, _) if !self.is_mesh_output(*place) => *place,
            Form::Value(expr) | Form::After(expr, _) => *expr,
            &Form::Combined(source) => self.combined_part(source)?,
            Form::Place(..) | Form::Output(_, Some(_)) => {
                refuse!(self.cx.span, "a mesh shader cannot read its outputs")
            }
            Form::Lanes(whole, lanes) => {
                let whole = self.load(whole)?;
                let cells = self.cells(whole.expr, self.numeric(whole.ty)?);
                let picked: Vec<ExprId> =
                    lanes.iter().map(|&lane| cells[usize::from(lane)]).collect();
                self.assemble_cells(self.numeric(val.ty)?, &picked)
            }
            Form::Bits(word, bits) => {
                let word = self.load(word)?;
                self.read_bits(word, *bits, val.ty)?
            }
            &Form::Texel {
                image,
                coordinate,
                detail,
            } => self.read_texel(image, coordinate, detail, None, None)?.expr,
            &Form::Buffer { source, index } => self.token(val.ty, source, index)?,
            Form::Choice(choice) => {
                self.dispatch(choice, &[], |this, arm| Ok(this.load(arm)?.expr))?
            }
            Form::Output(..) => refuse!(
                self.cx.span,
                "using a mesh shader's whole array of outputs is not supported"
            ),
            Form::Detail(..) => refuse!(self.cx.span, "this needs two indices"),
            Form::Heap { .. } => refuse!(
                self.cx.span,
                "an element of a descriptor heap must be given a resource's type"
            ),
        };
        Ok(Typed::new(val.ty, expr))
    }

    /// Refuses what cannot be assigned to, and else notes that it is.
    pub fn require_writable(&mut self, val: &Val) -> Checked<()> {
        let span = self.cx.span;
        match &val.form {
            Form::Place(_, Access::Const) => {
                refuse!(span, "cannot write to something that is `const`")
            }
            Form::Place(_, Access::Uniform) => {
                Err(fault!(span, "cannot write to this, which is read-only")
                    .note("a global that is not `static` is a uniform"))
            }
            Form::Place(place, _) if self.cx.repeats_a_component(*place) => {
                refuse!(span, "cannot write to a swizzle that repeats a component")
            }
            Form::Place(place, _) => {
                if let Some(variable) = self.cx.tree.root_variable(*place) {
                    self.cx.tree[variable].written = true;
                }
                Ok(())
            }
            Form::Lanes(_, lanes)
                if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) =>
            {
                refuse!(span, "cannot write to a swizzle that repeats a component")
            }
            Form::Lanes(whole, _) | Form::Bits(whole, _) => self.require_writable(whole),
            Form::Choice(choice) => self.require_writable(&choice.arms[0].1),
            Form::Texel { image, .. }
                if self.texture(image.ty).is_some_and(|it| it.0.is_writable) =>
            {
                Ok(())
            }
            Form::Output(_, Some(_)) => Ok(()),
            Form::Buffer { .. } => {
                self.resources.has_assigned_buffer = true;
                refuse!(
                    span,
                    "cannot write to a buffer that is declared as a resource"
                )
            }
            _ => refuse!(span, "cannot write to this expression"),
        }
    }

    /// Stores `value`, which has the type of `val`. The result is only of use for its effect.
    pub fn store(&mut self, val: &Val, value: ExprId) -> Checked<ExprId> {
        self.require_writable(val)?;
        match &val.form {
            Form::Place(place, _) => Ok(self.cx.store(*place, value)),
            Form::Lanes(whole, lanes) => {
                let numeric = self.numeric(whole.ty)?;
                let given = self.cells(value, self.numeric(val.ty)?);
                if let Form::Place(place, _) = whole.form {
                    let mut stores = vec![value];
                    for (&lane, cell) in lanes.iter().zip(given) {
                        let target = self.cell_place(place, numeric, lane.into());
                        stores.push(self.cx.store(target, cell));
                    }
                    return Ok(self.cx.void_sequence(&stores));
                }
                if let Form::Output(varying, Some(vertex)) = &whole.form {
                    let mut stores = vec![value];
                    for (&lane, cell) in lanes.iter().zip(given) {
                        stores.push(self.write_output_lane(varying, *vertex, lane.into(), cell)?);
                    }
                    return Ok(self.cx.void_sequence(&stores));
                }
                let old = self.load(whole)?;
                let mut cells = self.cells(old.expr, numeric);
                for (&lane, cell) in lanes.iter().zip(given) {
                    cells[usize::from(lane)] = cell;
                }
                let new = self.assemble_cells(numeric, &cells);
                let store = self.store(whole, new)?;
                Ok(self.cx.void_sequence(&[value, store]))
            }
            Form::Bits(word, bits) => {
                // The value may itself have written another field of the word.
                let old = self.refreshed(word);
                let mut steps = vec![value];
                steps.extend(self.carry(&old));
                let old = self.load(&old)?;
                let new = self.write_bits(old, *bits, value);
                steps.push(self.store(word, new)?);
                Ok(self.cx.void_sequence(&steps))
            }
            &Form::Texel {
                image,
                coordinate,
                detail,
            } => self.write_texel(image, coordinate, detail, value),
            Form::Choice(choice) => self.dispatch(choice, &[value], |this, arm| {
                let store = this.store(arm, value)?;
                Ok(this.cx.void_sequence(&[store]))
            }),
            Form::Output(varying, index) => {
                self.write_varying(varying, *index, Typed::new(val.ty, value))
            }
            _ => refuse!(self.cx.span, "cannot write to this expression"),
        }
    }

    /// Adds to `out` what picks the place `val`, so that it can be evaluated ahead of a store.
    pub fn locate(&mut self, val: &Val, out: &mut Vec<ExprId>) {
        match &val.form {
            Form::Place(place, _) => {
                let first = out.len();
                let mut at = *place;
                while let ExprKind::Part(_)
                | ExprKind::Index
                | ExprKind::Swizzle(_)
                | ExprKind::Dereference(_) = self.cx.tree[at].kind
                {
                    match (self.cx.tree[at].kind, self.cx.tree.args(at)) {
                        (ExprKind::Dereference(_), &[address]) => {
                            out.insert(first, address);
                            break;
                        }
                        (_, &[_, index]) => out.insert(first, index),
                        _ => {}
                    }
                    at = self.cx.tree.arg(at, 0);
                }
            }
            Form::Lanes(whole, _) | Form::Bits(whole, _) => self.locate(whole, out),
            Form::Texel {
                image,
                coordinate,
                detail,
            } => out.extend([image.expr, *coordinate].into_iter().chain(*detail)),
            Form::Choice(choice) => out.extend(&choice.setup),
            Form::Output(_, index) | Form::Buffer { index, .. } => out.extend(*index),
            _ => {}
        }
    }

    /// Reads the number around `val` only to keep what will not be written, if it is in a local.
    /// The read goes to a variable with no name, so that it draws no warning when the local has no
    /// value yet. Reading `val` afterwards uses the same node.
    pub fn carry(&mut self, val: &Val) -> Option<ExprId> {
        let mut place = match &val.form {
            Form::Lanes(whole, _) | Form::Bits(whole, _) => return self.carry(whole),
            &Form::Place(place, Access::Local) => place,
            _ => return None,
        };
        if let ExprKind::Part(_) | ExprKind::Index | ExprKind::Swizzle(_) = self.cx.tree[place].kind
            && self.cx.ty(self.cx.tree.arg(place, 0)).is_vector()
        {
            place = self.cx.tree.arg(place, 0);
        }
        let copy = self.cx.temporary(self.cx.ty(place));
        Some(self.cx.store(copy, place))
    }

    /// The same place, to be read again: a node of the tree is evaluated only once.
    pub fn refreshed(&mut self, val: &Val) -> Val {
        let form = match &val.form {
            Form::Place(place, access) => Form::Place(self.copy_path(*place), *access),
            Form::Lanes(whole, lanes) => {
                Form::Lanes(Box::new(self.refreshed(whole)), lanes.clone())
            }
            Form::Bits(word, bits) => Form::Bits(Box::new(self.refreshed(word)), *bits),
            other => other.clone(),
        };
        Val { ty: val.ty, form }
    }

    fn copy_path(&mut self, place: ExprId) -> ExprId {
        let old = self.cx.tree[place];
        let mut args = self.cx.tree.args(place).to_vec();
        match old.kind {
            ExprKind::Part(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                args[0] = self.copy_path(args[0])
            }
            ExprKind::Variable(_) | ExprKind::Dereference(_) => {}
            _ => return place,
        }
        let new = self.cx.node(old.kind, old.ty, &args);
        self.cx.tree[new].marks = old.marks;
        new
    }

    /// Runs what `work` makes of the arm that is chosen. `shared` is what else the arms use.
    pub fn dispatch(
        &mut self,
        choice: &Choice,
        shared: &[ExprId],
        mut work: impl FnMut(&mut Self, &Val) -> Checked<ExprId>,
    ) -> Checked<ExprId> {
        let mut rest = None;
        for (number, arm) in choice.arms.iter().rev() {
            let arm = self.refreshed(arm);
            let result = work(self, &arm)?;
            rest = Some(match rest {
                None => result,
                Some(otherwise) => {
                    let number = self.cx.unsigned(*number);
                    let is_chosen =
                        self.cx
                            .alu(Alu::IEqual, Type::BOOL, &[choice.selector, number]);
                    self.cx.node(
                        ExprKind::Conditional,
                        self.cx.ty(result),
                        &[is_chosen, result, otherwise],
                    )
                }
            });
        }
        let steps: Vec<ExprId> = choice
            .setup
            .iter()
            .chain(shared)
            .copied()
            .chain(rest)
            .collect();
        let result = self.cx.sequence(&steps);
        self.cx.tree[result].marks |= Marks::GUARDED;
        Ok(result)
    }

    /// Shifts the field to the top and back, which extends its sign at any width of word.
    pub fn read_bits(&mut self, word: Typed, bits: Bits, ty: Ty) -> Checked<ExprId> {
        let scalar = self.numeric(ty)?.base.scalar();
        let ir = Type::scalar(scalar);
        let word = self.cx.convert(word.expr, scalar);
        let up = self
            .cx
            .scalar(ir, (scalar.bits() - bits.offset - bits.width).into());
        let down = self.cx.scalar(ir, (scalar.bits() - bits.width).into());
        let top = self.cx.alu(Alu::ShiftLeftLogical, ir, &[word, up]);
        let is_natural =
            matches!(ty, Ty::Enum(id) if self.types.enumerations[id as usize].is_natural);
        let shift = if scalar.is_signed() && !is_natural {
            Alu::ShiftRightArithmetic
        } else {
            Alu::ShiftRightLogical
        };
        Ok(self.cx.alu(shift, ir, &[top, down]))
    }

    /// `word` with `value` in one of its fields.
    pub fn write_bits(&mut self, word: Typed, bits: Bits, value: ExprId) -> ExprId {
        let ir = self.cx.ty(word.expr);
        let mask = u64::MAX >> (64 - bits.width) << bits.offset;
        let [mask, others, offset] =
            [mask, !mask, bits.offset.into()].map(|it| self.cx.scalar(ir, it));
        let value = self
            .cx
            .convert(value, ir.component().unwrap_or(Scalar::U32));
        let value = self.cx.alu(Alu::ShiftLeftLogical, ir, &[value, offset]);
        let value = self.cx.alu(Alu::BitwiseAnd, ir, &[value, mask]);
        let kept = self.cx.alu(Alu::BitwiseAnd, ir, &[word.expr, others]);
        self.cx.alu(Alu::BitwiseOr, ir, &[kept, value])
    }

    pub fn numeric(&self, ty: Ty) -> Checked<Numeric> {
        match self.types.as_numeric(ty) {
            Some(numeric) => Ok(numeric),
            None => refuse!(
                self.cx.span,
                "expected a scalar, a vector or a matrix, found `{}`",
                self.types.name(ty)
            ),
        }
    }

    /// A constant of any numeric type.
    pub fn number(&mut self, numeric: Numeric, value: f64) -> ExprId {
        let ty = self.ir(Ty::scalar(Base::Double));
        let one = self.cx.scalar(ty, value.to_bits());
        self.convert_numeric(
            one,
            Numeric::new(Base::Double, crate::types::Shape::Scalar),
            numeric,
        )
    }

    pub fn void(&mut self, effects: &[ExprId]) -> Typed {
        Typed::new(Ty::Void, self.cx.void_sequence(effects))
    }
}
