//! Turns loads, stores and atomics through pointers into moves of words at byte addresses.
//!
//! ```text
//! buffer { uint n; vec4 v[]; }         base = load Argument, 16
//! x = load v[i]                  =>    x = load Global, base + i * 16 + 16, four words
//! ```
//!
//! Afterwards only images, samplers, inputs and outputs have variables. `lower_bounds` clamps the
//! accesses later.

mod atomics;
mod layout;
mod matrices;
mod uses;
mod variables;

use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::{Class, Opcode, StorageClass};
use shaderkiln_ir::{
    Alu, Coherence, Intrinsic, MatrixLayout, MemoryAccess, Op, Scalar, Type, TypeKind,
};

use self::layout::Layouts;
pub use self::uses::BUFFER_SEMANTICS;
use self::variables::Variables;
use super::code::{Code, Lowered, Term, try_lower};
use super::words::{self, access_size, alignment_after, component_bytes};
use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{Builder, is_aggregate, path};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_memory",
    role: Role::Required,
    body: Body::Fallible(run),
};

/// The most accesses that whole arrays, structs and matrices may be copied with, in one shader.
const MOST_COPIES: u32 = 200_000;

/// Something in memory, at `base + offset + constant`. Indices add to the constant where they can.
#[derive(Clone, Copy)]
struct Place<'c> {
    ty: Type,
    space: Space,
    hints: Hints,
    base: Term<'c>,
    offset: Term<'c>,
    constant: u32,
    /// That of the base plus the offset.
    alignment: u32,
    /// The layout of the matrices in it, or of the one whose column it is.
    matrix: Option<MatrixLayout>,
    /// It is behind a buffer reference, so indices have 64 bits.
    is_far: bool,
}

struct Lowering {
    layouts: Layouts,
    variables: Variables,
    adds_floats: bool,
    /// The parts that have been copied so far, against [`MOST_COPIES`].
    copies: u32,
}

fn run(context: &mut Context) -> Result<bool, Diagnostic> {
    let module = &mut *context.module;
    let mut layouts = Layouts::default();
    let variables = Variables::place(module, &mut layouts)?;
    let mut this = Lowering {
        layouts,
        variables,
        adds_floats: context.target.adds_floats_atomically,
        copies: 0,
    };
    let progress = try_lower(context, &mut |term| this.lower(term))?;

    let module = &mut *context.module;
    let body = module[module.entry].body;
    let loc = module[module.entry].loc;
    // The loads of buffers' addresses and the first values of variables go before all the code.
    let mut list = std::mem::take(&mut this.variables.prologue);
    let mut build = Builder {
        module,
        list: &mut list,
        loc,
    };
    this.initialise(&Code::new(&mut build))
        .map_err(|message| Diagnostic::error(loc, message))?;
    // The pointers stayed until now, because each access follows its own back to a variable.
    list.extend(std::mem::take(&mut module[body]));
    module[body] = list;
    crate::edit::rewrite_region(module, body, &mut |build, value| {
        let is_pointer = matches!(build.module[value].op, Op::Access | Op::Variable(_));
        if !is_pointer || !is_lowered(crate::edit::storage(build.module, value)) {
            build.list.push(value);
        }
    });
    Ok(progress)
}

/// Whether variables of this class get addresses.
fn is_lowered(storage: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        storage,
        S::Function | S::Private | S::Workgroup | S::PushConstant
    ) || matches!(
        storage,
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer
    )
}

/// A word of a kernel's arguments.
pub fn argument<'c>(code: &'c Code<'c>, constant: u32) -> Term<'c> {
    Place::start(code, Type::U32, Space::Argument, constant).load(4)
}

impl<'c> Place<'c> {
    /// A place at a fixed address in a space whose start is aligned to 16.
    fn start(code: &'c Code<'c>, ty: Type, space: Space, constant: u32) -> Place<'c> {
        let hints = if matches!(space, Space::Argument | Space::Table) {
            Hints::READ_ONLY
        } else {
            Hints::NONE
        };
        let hints = hints | Hints::ALIGNED_BASE;
        let zero = code.word(0);
        Place {
            ty,
            space,
            hints,
            base: zero,
            offset: zero,
            constant,
            alignment: 16,
            matrix: None,
            is_far: false,
        }
    }

    fn after(self, bytes: u32) -> Place<'c> {
        Place {
            constant: self.constant.wrapping_add(bytes),
            ..self
        }
    }

    /// The element at `index`, where they lie `stride` apart.
    fn element(self, index: Term<'c>, stride: u32) -> Place<'c> {
        let is_signed = index.scalar().is_signed();
        let alignment = alignment_after(self.alignment, stride);
        let near = index.constant().map(|bits| {
            index
                .scalar()
                .sign_extend(bits)
                .saturating_mul(stride.into())
        });
        // The constant is unsigned and must stay below 2³¹, with room for what is added later.
        match near.filter(|&bytes| bytes >= 0 && bytes < (1 << 30) - i64::from(self.constant)) {
            Some(bytes) => self.after(bytes as u32),
            None if self.is_far => Place {
                base: self.base + index.resize(Type::U64, is_signed) * u64::from(stride),
                alignment,
                ..self
            },
            None => Place {
                offset: self.offset + index.resize(Type::U32, is_signed) * u64::from(stride),
                alignment,
                ..self
            },
        }
    }

    /// The alignment of the whole address.
    fn aligned(self) -> u32 {
        alignment_after(self.alignment, self.constant).max(component_bytes(self.ty))
    }

    /// An access of `size` bytes, whose further operands are `rest`.
    fn access(self, intrinsic: Intrinsic, ty: Type, size: u32, rest: &[Term<'c>]) -> Term<'c> {
        let code = self.base.code;
        let address = Address {
            space: self.space,
            size,
            alignment: self.aligned(),
            hints: self.hints,
            constant: self.constant,
            base: self.base.value,
            offset: self.offset.value,
        };
        let operands = address.operands(&mut code.module());
        let operands = operands.into_iter().map(|value| code.term(value));
        code.intrinsic(
            intrinsic,
            ty,
            &operands.chain(rest.iter().copied()).collect::<Vec<_>>(),
        )
    }

    fn load(self, size: u32) -> Term<'c> {
        self.access(
            Intrinsic::Load,
            Type::vector(Scalar::U32, size.div_ceil(4)),
            size,
            &[],
        )
    }

    /// Stores `stored` here, or else loads what is here: a scalar, a pointer, or a vector with no
    /// gaps.
    fn transfer(self, stored: Option<Term<'c>>) -> Term<'c> {
        let code = self.base.code;
        let bytes = component_bytes(self.ty);
        let rows = self.ty.rows();
        let component = if self.ty.is_numeric() {
            self.ty.component_type()
        } else {
            self.ty
        };
        let stored = stored.map(Term::components);
        let mut loaded = Vec::new();
        let mut done = 0;
        // Each access takes as many components as the alignment at that point allows.
        while done < rows {
            let place = self.after(done * bytes);
            let size = access_size((rows - done) * bytes, place.aligned());
            match &stored {
                Some(stored) => {
                    let words = words::pack(&stored[done as usize..][..(size / bytes) as usize]);
                    place.access(
                        Intrinsic::Store,
                        Type::VOID,
                        size,
                        &[words::vector(code, &words)],
                    );
                }
                None => loaded.extend(words::unpack(
                    &place.load(size).components(),
                    component,
                    size / bytes,
                )),
            }
            done += size / bytes;
        }
        match loaded[..] {
            [] => code.nothing(),
            [only] => only,
            _ => code.construct(self.ty, &loaded),
        }
    }
}

impl Lowering {
    fn lower<'c>(&mut self, term: Term<'c>) -> Lowered<'c> {
        let op = term.op();
        let is_atomic = match op {
            Op::Generic(opcode) => opcode.entry().is_some_and(|it| it.class() == Class::Atomic),
            _ => false,
        };
        let operands = term.operands();
        let lowered = |pointer: &Term| {
            let ty = pointer.ty();
            term.code
                .module()
                .types
                .as_pointer(ty)
                .is_some_and(|(_, storage)| is_lowered(storage))
        };
        // These take a pointer as their first operand, and this pass knows what they do with it.
        let moves_matrix = matches!(
            op,
            Op::Generic(Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR)
        );
        let follows = is_atomic
            || moves_matrix
            || matches!(
                op,
                Op::Load(_) | Op::Store(_) | Op::ArrayLength(_) | Op::Access
            );
        // A buffer reference itself is a value like any other.
        let escapes = |operand: &Term| {
            lowered(operand)
                && (is_opaque(op) || matches!(operand.op(), Op::Access | Op::Variable(_)))
        };
        if operands.iter().skip(follows.into()).any(escapes) {
            return Err(format!(
                "native code does not support {}",
                super::lower_types::describe(term)
            ));
        }
        if !follows || op == Op::Access || !lowered(&operands[0]) {
            return Ok(None);
        } else if self.variables.is_table(operands[0]) && matches!(op, Op::Store(_)) {
            // The table already holds what it stores.
            return Ok(Some(term.code.nothing()));
        }
        let mut place = self.place(operands[0])?;
        match op {
            Op::Load(access) | Op::Store(access) => {
                place.hints |= hints(access, place.space);
                // Even a uniform buffer may change at an acquire, if it is `nonprivate`.
                let is_shared =
                    self.variables.synchronises && access.coherence != Coherence::Private;
                if place.hints.has(Hints::COHERENT)
                    || (is_shared && matches!(place.space, Space::Global | Space::Buffer))
                {
                    place.hints = place.hints.without(Hints::READ_ONLY);
                }
                if place.is_far {
                    place = realigned(place, access.alignment);
                }
                self.transfer(place, operands.get(1).copied()).map(Some)
            }
            Op::ArrayLength(member) => self
                .length(operands[0], place, member)
                .map(|it| Some(it.resize(term.ty(), false))),
            Op::Generic(_) if moves_matrix => Ok(Some(matrices::transfer(term, place))),
            Op::Generic(opcode) => {
                atomics::lower(opcode, place, &operands[1..], self.adds_floats).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn place<'c>(&mut self, pointer: Term<'c>) -> Result<Place<'c>, String> {
        let (mut place, indices) = self.variables.start(pointer)?;
        for index in indices {
            place = self.part(place, index);
        }
        Ok(place)
    }

    fn part<'c>(&mut self, place: Place<'c>, index: Term<'c>) -> Place<'c> {
        let at = index.constant().unwrap_or(0) as u32;
        let module = place.base.code.module();
        let part = Place {
            ty: module.types.part(place.ty, at).expect("a composite"),
            ..place
        };
        if let Some(member) = module.types.members(place.ty).get(at as usize) {
            return Place {
                matrix: member.matrix,
                ..part
            }
            .after(self.layouts.member(&module, place.ty, at));
        }
        let stride = self.layouts.stride(&module, place.ty, place.matrix);
        drop(module);
        part.element(index, stride)
    }

    fn transfer<'c>(
        &mut self,
        place: Place<'c>,
        stored: Option<Term<'c>>,
    ) -> Result<Term<'c>, String> {
        let code = place.base.code;
        let ty = place.ty;
        // The components of a column of a row-major matrix lie a stride apart.
        let is_spread = ty.is_matrix()
            || (ty.is_vector() && place.matrix.is_some_and(|matrix| matrix.row_major));
        if !is_spread && !is_aggregate(&code.module(), ty) {
            let is_address = code.module().types.as_pointer(ty).is_some();
            if !is_address
                && ty
                    .component()
                    .is_none_or(|scalar| matches!(scalar.bits(), 2..8))
            {
                let name = shaderkiln_ir::text::type_name(&code.module(), ty);
                return Err(format!(
                    "native code does not support values of the type {name}"
                ));
            }
            return Ok(place.transfer(stored));
        }
        let count = code
            .module()
            .part_count(ty)
            .ok_or("native code cannot copy an array of no fixed size")?;
        self.copies = self.copies.saturating_add(count);
        if self.copies > MOST_COPIES {
            return Err(format!(
                "the arrays, structs and matrices that native code copies whole may have {MOST_COPIES} parts in all"
            ));
        }
        let mut parts = Vec::new();
        for index in 0..count {
            let part = self.part(place, code.word(index));
            parts.push(self.transfer(part, stored.map(|whole| whole.part(index)))?);
        }
        let logical = code.module().types.logical(ty);
        Ok(if stored.is_some() {
            code.nothing()
        } else {
            code.construct(logical, &parts)
        })
    }

    /// The length of the runtime array that is a member of the block at `place`.
    fn length<'c>(
        &mut self,
        block: Term<'c>,
        place: Place<'c>,
        member: u32,
    ) -> Result<Term<'c>, String> {
        let code = block.code;
        let array = self.part(place, code.word(member));
        let TypeKind::Array {
            stride: Some(stride @ 1..),
            ..
        } = code.module().types.kind(array.ty)
        else {
            return Err("a runtime array has no stride".into());
        };
        let size = self.variables.buffer_size(block, place)?;
        let start = code.word(array.constant);
        // A buffer that ends before the array starts gives a length of zero.
        Ok((size.with(Alu::UMax, start) - start).with(Alu::UDiv, code.word(stride)))
    }

    /// Gives `Private` and shared variables their first values.
    fn initialise<'c>(&mut self, code: &'c Code<'c>) -> Result<(), String> {
        for (variable, value) in std::mem::take(&mut self.variables.initialised) {
            let place = self.place(code.term(variable))?;
            self.transfer(place, Some(code.term(value)))?;
        }
        self.variables.clear_shared_memory(code);
        Ok(())
    }
}

fn hints(access: MemoryAccess, space: Space) -> Hints {
    let is_external = matches!(space, Space::Global | Space::Buffer);
    let when = |condition: bool, hints: Hints| if condition { hints } else { Hints::NONE };
    when(
        access.volatile && (is_external || space == Space::Shared),
        Hints::VOLATILE | Hints::COHERENT,
    ) | when(
        is_external && access.coherence > Coherence::NonPrivate,
        Hints::COHERENT,
    ) | when(is_external && access.nontemporal, Hints::NONTEMPORAL)
}

/// A place behind a reference, of which only the alignment of the whole address is known.
fn realigned(place: Place, alignment: u32) -> Place {
    Place {
        alignment: alignment_after(alignment.max(1), place.constant),
        ..place
    }
}

/// The indices from the root of `pointer` to it, and that root.
fn split<'c>(pointer: Term<'c>) -> (Term<'c>, Vec<Term<'c>>) {
    let code = pointer.code;
    let module = pointer.code.module();
    let indices = path(&module, pointer.value)
        .into_iter()
        .map(|index| code.term(index));
    (code.term(module.root(pointer.value)), indices.collect())
}
