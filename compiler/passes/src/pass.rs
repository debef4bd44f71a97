//! How a pass is declared, and the finding of passes by name.
//!
//! Each pass's file has a `pub const PASS`, which is all that the rest of the crate knows of it.
//! Pipelines name these constants. The lists beside the `mod` lines are for the switches and the
//! file tests.

use shaderkiln_ir::source::{Diagnostic, Span, closest_name};
use shaderkiln_ir::{Alu, Op, Value, bit_set};

use crate::context::Context;
use crate::walk::{Rewrite, Walk};

/// A pass that a pipeline can run and a switch can name.
#[derive(Clone, Copy)]
pub struct Pass {
    /// Its name in switches, which is that of its file.
    pub name: &'static str,
    pub role: Role,
    pub body: Body,
}

/// What the switches may do with a pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A shader may be wrong or invalid without it, so it cannot be skipped.
    Required,
    /// It may be skipped, but is right only where its pipeline puts it.
    Optional,
    /// It keeps the shader's meaning at any point, so it may be skipped or put in the loop.
    Anywhere,
}

/// What a pass runs.
#[derive(Clone, Copy)]
pub enum Body {
    /// Goes over the module by itself, and says whether it made work for another pass.
    Module(fn(&mut Context) -> bool),
    /// The same, but may refuse the shader.
    Fallible(fn(&mut Context) -> Result<bool, Diagnostic>),
    /// A part of the walk that it shares with its neighbours in the pipeline.
    Walk(Hook),
}

/// What a pass of the walk makes of one instruction.
pub type Rewriter = fn(&mut Walk, Value) -> Rewrite;

/// Where the [walk](crate::walk) calls on a pass.
#[derive(Clone, Copy)]
pub enum Hook {
    /// It is offered each instruction of these kinds. What it emits is offered too, and the walk
    /// cuts off a chain of such rewrites that grows too long.
    Rewrite(Kinds, Rewriter),
    /// The same, but is never cut off. It is for a pass that finds a value which is already there.
    Reuse(Kinds, Rewriter),
    /// It changes how the walk goes through constructs.
    Steer(Steering),
}

bit_set! {
    /// The instructions that a pass wants to be offered. It may still leave any of them alone.
    pub Kinds(u8) {
        /// An `Alu` that picks one of its operands or components by another.
        CHOICE = 0,
        /// Any other `Alu`.
        ARITHMETIC = 1,
        /// `Construct`, `Extract`, `Insert` and `Shuffle`.
        COMPOSITE = 2,
        ACCESS = 3,
        LOAD = 4,
        STORE = 5,
        /// All the rest, but for constructs and exits.
        OTHER = 6,
    }
}

impl Kinds {
    pub const ALU: Kinds = Kinds::CHOICE.with(Kinds::ARITHMETIC);
    pub const COUNT: usize = Kinds::NAMES.len();

    /// The number of the bit that stands for `op`.
    #[inline(always)]
    pub fn number_of(op: Op) -> usize {
        match op {
            Op::Alu(Alu::Select | Alu::VectorExtractDynamic | Alu::VectorInsertDynamic) => 0,
            Op::Alu(_) => 1,
            Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => 2,
            Op::Access => 3,
            Op::Load(_) => 4,
            Op::Store(_) => 5,
            _ => 6,
        }
    }
}

/// The ways of changing constructs, which [`opt_dead_cf`](crate::opt_dead_cf) applies.
#[derive(Clone, Copy)]
pub enum Steering {
    /// Leaves out the branches and label parameters that make no difference.
    Prune,
    /// Turns short branches into selections.
    Flatten,
    /// Joins neighbouring discards.
    JoinDiscards,
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.name == other.name
    }
}

impl Pass {
    #[inline(always)]
    pub fn shares_walk(&self) -> bool {
        matches!(self.body, Body::Walk(_))
    }
}

/// Every pass in this build.
pub fn all() -> impl Iterator<Item = &'static Pass> {
    let lists = [
        crate::PASSES,
        #[cfg(feature = "scalar")]
        crate::scalar::PASSES,
    ];
    lists.into_iter().flatten()
}

/// The passes of these names.
pub fn named(names: &[impl AsRef<str>]) -> Result<Vec<Pass>, Diagnostic> {
    let mut passes = Vec::new();
    for name in names {
        passes.push(find(name.as_ref())?);
    }
    Ok(passes)
}

fn find(name: &str) -> Result<Pass, Diagnostic> {
    let mut known = Vec::new();
    for pass in all() {
        if pass.name == name {
            return Ok(*pass);
        }
        known.push(pass.name);
    }
    let error = Diagnostic::error(Span::NONE, format!("there is no pass `{name}`"));
    Err(match closest_name(name, known.iter().copied()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error.with_note(format!("the passes are {}", known.join(", "))),
    })
}
