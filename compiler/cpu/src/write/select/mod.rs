//! Turns the IR into machine IR, for one gang.
//!
//! Each word of each value becomes a [`Word`] for each chunk. **Code never runs with an empty
//! mask**, but for a few pure operations, so a uniform access needs no mask and a fault of one is
//! real.

mod access;
mod arithmetic;
mod atomics;
mod control;
mod divergence;
mod kernel;
mod lanes;
mod memory;
mod quads;

use rustc_hash::FxHashMap;
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Intrinsic, Module, Op, Scalar, Type, Value};

use self::control::Destination;
use self::divergence::Divergence;
use super::build::Builder;
use super::layout::Layout;
use super::mir::{self, Input, Label};
use super::wide::Pair;
use super::word::Word;

/// Past this many instructions, compiling would hold up the build.
const MOST_INSTRUCTIONS: usize = 400_000;

/// One word of every invocation of a gang, by chunk.
type Row = Vec<Word>;

type Outcome<T = ()> = Result<T, String>;

/// What the code may report.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    /// With the array's length.
    Index(u32),
    Access,
    Reference,
    Misaligned,
}

/// The faults of a kernel, by their numbers, which all its images share.
#[derive(Default)]
pub struct Faults {
    all: Vec<(Cause, Loc)>,
    numbers: FxHashMap<(Cause, Loc), u32>,
}

impl Faults {
    /// What the code returns for one.
    fn status(&mut self, cause: Cause, loc: Loc) -> u32 {
        *self.numbers.entry((cause, loc)).or_insert_with(|| {
            self.all.push((cause, loc));
            self.all.len() as u32
        })
    }

    pub fn messages(&self, place: &dyn Fn(Loc) -> String) -> Vec<String> {
        let message = |&(cause, loc): &(Cause, Loc)| {
            let what = match cause {
                Cause::Index(length) => {
                    &format!("an index is out of bounds, as there are {length} elements")
                }
                Cause::Access => "an access is out of bounds",
                Cause::Reference => "a reference is null, freed or out of bounds",
                Cause::Misaligned => "an atomic operation is not aligned",
            };
            format!("{}: error: {what}", place(loc))
        };
        self.all.iter().map(message).collect()
    }
}

struct Selector<'a> {
    module: &'a Module,
    layout: &'a Layout,
    code: &'a Builder,
    divergence: Divergence,
    faults: &'a mut Faults,
    /// The place of the instruction at hand.
    loc: Loc,
    /// By value: a row for each of its words.
    values: Vec<Vec<Row>>,
    /// The active lanes.
    mask: Row,
    /// By label of the IR, while its construct is open.
    destinations: Vec<Option<Destination>>,
    /// The places where lanes that wait are picked up, the next one last.
    pending: Vec<Label>,
    /// The local index of the gang's first invocation.
    first: Word,
    /// The first word of the workgroup's id.
    column: Word,
    barriers: kernel::Barriers,
}

/// Appends the whole kernel to `code`.
pub fn select(
    module: &Module,
    layout: &Layout,
    code: &Builder,
    faults: &mut Faults,
) -> Result<(), Diagnostic> {
    let mut selector = Selector {
        module,
        layout,
        code,
        divergence: Divergence::of(module, layout),
        faults,
        loc: module[module.entry].loc,
        values: vec![Vec::new(); module.value_count()],
        mask: Vec::new(),
        destinations: module.labels.iter().map(|_| None).collect(),
        pending: Vec::new(),
        first: Word::ZERO,
        column: Word::ZERO,
        barriers: kernel::Barriers::default(),
    };
    let outcome = selector.kernel();
    outcome.map_err(|message| Diagnostic::error(selector.loc, message))
}

/// The words in a value of type `ty`.
fn word_count(ty: Type) -> usize {
    let is_wide = matches!(ty.component(), Some(Scalar::U64 | Scalar::F64));
    (ty.rows() as usize) << usize::from(is_wide)
}

impl Selector<'_> {
    /// The row that has `word` in every chunk.
    fn row(&self, word: Word) -> Row {
        vec![word; self.layout.chunks()]
    }

    fn word(&self, value: Value, index: usize, chunk: usize) -> Word {
        if let Some(row) = self.values[value.index()].get(index) {
            return row[chunk];
        }
        // It is a constant, or undefined, or has no such word.
        let inst = &self.module[value];
        match inst.op {
            Op::Constant(bits) if inst.ty == Type::BOOL && index == 0 => {
                Word::of((bits as u32).wrapping_neg())
            }
            Op::Constant(bits) => Word::of((bits >> (32 * index)) as u32),
            _ => Word::ZERO,
        }
    }

    fn pair(&self, value: Value, chunk: usize) -> Pair {
        [self.word(value, 0, chunk), self.word(value, 1, chunk)]
    }

    /// One word of `value`.
    fn row_of(&self, value: Value, index: usize) -> Row {
        let chunks = 0..self.layout.chunks();
        chunks.map(|chunk| self.word(value, index, chunk)).collect()
    }

    /// The words of `values`, end to end.
    fn rows_of(&self, values: &[Value]) -> Vec<Row> {
        let mut rows = Vec::new();
        for &value in values {
            let count = word_count(self.module.ty(value));
            rows.extend((0..count).map(|index| self.row_of(value, index)));
        }
        rows
    }

    /// The active lanes in which `condition` holds.
    fn active_where(&self, condition: &[Word]) -> Row {
        let chunks = self.mask.iter().zip(condition);
        chunks
            .map(|(&mask, &it)| self.code.within(mask, it))
            .collect()
    }

    /// Ends the dispatch if a uniform `condition` holds.
    fn fault_if(&mut self, condition: Word, cause: Cause) {
        if condition != Word::ZERO {
            let (condition, inputs) = self.code.comparison(condition);
            let status = self.faults.status(cause, self.loc);
            self.code.effect(mir::Op::Fault(condition, status), &inputs);
        }
    }

    /// The word at a place in the context that never changes.
    fn fetch(&self, place: u32) -> Word {
        let scalar = self
            .code
            .pure(mir::Class::Scalar, mir::Op::Fetch(place), &[]);
        Word::in_scalar(scalar)
    }

    fn unsupported(&self, value: Value) -> String {
        let what = match self.module[value].op {
            Op::Generic(opcode) | Op::Stop(opcode) => format!("Op{opcode:?}"),
            Op::Alu(op) => format!("this {}", op.name()),
            Op::Extended { set, .. } => format!("the instructions of {}", self.module[set]),
            _ => "this use of a variable".to_owned(),
        };
        format!("compiled code does not support {what}")
    }

    /// Any instruction but a construct or an exit.
    fn instruction(&mut self, value: Value) -> Outcome {
        use Intrinsic::*;
        if self.code.length() > MOST_INSTRUCTIONS {
            return Err(format!(
                "compiled code may have up to {MOST_INSTRUCTIONS} instructions"
            ));
        }
        let module = self.module;
        let operands = module.operands(value);
        self.values[value.index()] = match (module[value].op, Intrinsic::of(module, value)) {
            (Op::Construct | Op::Alu(shaderkiln_ir::Alu::Bitcast), _) => self.rows_of(operands),
            (Op::Extract(index), _) => {
                let count = word_count(module.ty(value));
                let words = (0..count).map(|word| index as usize * count + word);
                words.map(|word| self.row_of(operands[0], word)).collect()
            }
            (Op::Generic(Opcode::ControlBarrier | Opcode::MemoryBarrier), _) => self.barrier(value),
            (_, Some(Load | Store | Atomic)) => self.access(value)?,
            (_, Some(CheckIndex)) => self.check_index(value),
            (_, Some(LoadBuiltIn)) => vec![self.builtin(value)?],
            (_, Some(it @ (Ballot | ReadFirst | ReadLane | Shuffle | ShuffleXor))) => {
                vec![self.across_lanes(it, value)]
            }
            _ => self
                .arithmetic(value)
                .ok_or_else(|| self.unsupported(value))?,
        };
        Ok(())
    }
}

/// The context, as the base of an access.
const CONTEXT: Input = Input::Reg(mir::Reg::CONTEXT);
