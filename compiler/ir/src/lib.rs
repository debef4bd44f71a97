//! The intermediate representation of shaderkiln. **Internal: it has no stable interface.**
//!
//! A [`Module`] is one shader in SSA form, with SPIR-V's types and structured control flow.
//! Everything in it lives in an arena and is named by a 32-bit handle. The contract is stated where
//! each part is defined:
//!
//! | Part | Module |
//! | --- | --- |
//! | Types, and the rule that layout belongs to memory | [`types`] |
//! | Sizes, alignments, offsets and strides | [`layout`] |
//! | Operations and their operands | [`Op`], [`alu`] |
//! | Regions, labels, scope and the legal jumps | [`control`] |
//! | Variables and qualifiers | [`Qualifiers`] |
//! | What a debugger is told | [`debug`] |
//!
//! **Globals.** Constants, specialisation constants and global variables are instructions too, in
//! no region. All but the variables are interned. Array lengths and workgroup sizes are such
//! values; no pass may assume the default of a specialisation constant. An explicit layout is fixed
//! from the defaults, as the GLSL specification says.
//!
//! **Two tiers.** The optimiser understands [`Alu`] operations, composites, memory and control
//! flow. Everything else is an [`Op::Generic`] or [`Op::Extended`] instruction, spelled as in
//! SPIR-V, of which it knows only the effects. A variable whose pointer such an instruction takes
//! stays in memory.
//!
//! **Handles.** An image, sampler or acceleration structure is a value, loaded from a
//! `UniformConstant` variable or combined by a generic `SampledImage`. A front end may pass,
//! return, store and merge handles like any value. A required pass then resolves them, so that each
//! use leads straight back, through `SampledImage`, `Image`, `Load` and `Access` only, to one
//! global variable, whose format and memory qualifiers apply. A writer repeats a `SampledImage` in
//! the block of each use, and gives image types the format of their variable. An
//! `ImageTexelPointer` takes the handle too, and a writer gives it the pointer that the handle was
//! loaded through.
//!
//! **Floats.** Rewrites preserve values unless fast maths is asked for. [`Flags::PRECISE`] and
//! [`Flags::INVARIANT`] spread backwards from the variables so qualified, in a required pass that
//! runs before any optimisation.
//!
//! **Capabilities.** A writer works out what the code needs. No pass may make it need more: in
//! particular an 8- or 16-bit value that is only loaded, converted and stored must not become a
//! constant, a merge or any other operand.

#[macro_use]
mod handle;

pub mod alu;
pub mod artifact;
mod clone;
mod constants;
pub mod control;
pub mod debug;
mod effects;
mod environment;
pub mod eval;
pub mod float_controls;
pub mod info;
mod inst;
mod intrinsic;
pub mod layout;
pub mod lean;
mod module;
#[cfg(feature = "native")]
pub mod native;
mod numeric;
pub mod source;
pub mod spv;
mod sweep;
#[cfg(any(test, feature = "inspect"))]
pub mod text;
pub mod types;
mod variable;
#[cfg(any(test, feature = "inspect"))]
mod verify;

pub use alu::{Alu, AluEncoding, AluShape};
pub use clone::Cloner;
pub use control::{Case, Label, Loop, LoopHints, LoopId, Region, Switch, SwitchId};
pub use effects::{Effects, Memory};
pub use environment::{Client, Environment};
pub use info::ShaderInfo;
pub use inst::{Coherence, Flags, Inst, MemoryAccess, Op, StringId, Value};
pub use intrinsic::Intrinsic;
pub use module::{Function, FunctionId, Module};
pub use numeric::Scalar;
pub use shaderkiln_info::Stage;
pub use types::{GenericType, Image, MatrixLayout, Member, Packing, Struct, Type, TypeKind, Types};
pub use variable::{Qualifiers, Traits, Variable, VariableId};
#[cfg(any(test, feature = "inspect"))]
pub use verify::{VerifyError, verify, verify_before_inlining};
