//! Structured and byte-address buffers.
//!
//! SPIR-V cannot hold a buffer in a variable, so a value of one is a token, and each use of a token
//! chooses among the buffers of its type that have become tokens. After inlining, the optimiser
//! nearly always knows which.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, Marks, VarId};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Alu, MatrixLayout, Op, Scalar, Type, TypeKind};

use super::Call;
use crate::check::{Access, Argument, Checker, Choice, Form, Typed, Val};
use crate::syntax::Modifiers;
use crate::types::{Base, BufferKind, Rules, TOKEN, Ty};

/// Reads the scalar at an offset in bytes.
pub(super) type Reader<'r, 'a> =
    &'r mut dyn FnMut(&mut Checker<'a>, Scalar, u32) -> Checked<ExprId>;

impl<'a> Checker<'a> {
    pub fn token(&mut self, ty: Ty, source: usize, index: Option<ExprId>) -> Checked<ExprId> {
        if self.types.as_array(ty).is_some() {
            let mut next = 0;
            return self.aggregate(ty, &mut |this, element| {
                let index = this.cx.unsigned(next);
                next += 1;
                this.token(element, source, Some(index))
            });
        }
        if !self.resources.escaped.contains(&source) && !self.cx.position.is_dead {
            self.resources.escaped.push(source);
            self.resources.has_late_buffers |= self.resources.chosen_among.contains(&ty);
        }
        let index = index.map(|it| self.cx.convert(it, Scalar::U32));
        let parts = [
            self.cx.unsigned(source as u32),
            index.unwrap_or_else(|| self.cx.unsigned(0)),
        ];
        Ok(self.cx.op(Op::Construct, TOKEN, &parts))
    }

    /// What `part` gives for the buffer `val`, or for each that it may be.
    fn in_buffer(
        &mut self,
        val: &Val,
        shared: &[ExprId],
        mut part: impl FnMut(&mut Self, usize, Option<ExprId>) -> Checked<Val>,
    ) -> Checked<Val> {
        if let Form::Buffer { source, index } = val.form {
            return part(self, source, index);
        }
        let token = self.load(val)?.expr;
        let [selector, index] = [0, 1].map(|lane| self.cx.extract(token, lane));
        let resources = &self.resources;
        let suits = |source: &usize| {
            resources
                .list
                .get(*source)
                .is_some_and(|it| self.types.without_arrays(it.ty) == val.ty)
        };
        let mut sources: Vec<usize> = resources.escaped.iter().copied().filter(suits).collect();
        if sources.is_empty() {
            sources.extend((0..resources.list.len()).find(suits));
        }
        if sources.is_empty() && (self.pipeline.takes_any_stage || self.cx.position.is_dead) {
            let stand_in = self.heap_element(false, index, val.ty)?;
            return self.in_buffer(&stand_in, shared, part);
        }
        if !self.cx.position.is_dead {
            self.resources.chosen_among.insert(val.ty);
        }
        let mut arms = Vec::new();
        for source in sources {
            let is_array = self.resources.list[source].ty != val.ty;
            arms.push((
                source as u32,
                part(self, source, is_array.then_some(index))?,
            ));
        }
        let Some((_, first)) = arms.first() else {
            refuse!(
                self.cx.span,
                "this `{}` is never given a value: the shader declares none",
                self.types.name(val.ty)
            );
        };
        Ok(Val {
            ty: first.ty,
            form: Form::Choice(Box::new(Choice {
                setup: [&[selector, index], shared].concat(),
                selector,
                arms,
            })),
        })
    }

    /// The block of `variable`, or its element at `index`.
    fn block(&mut self, variable: VarId, index: Option<ExprId>) -> ExprId {
        let whole = self.cx.use_variable(variable);
        let ty = self.cx.module.types.without_arrays(self.cx.ty(whole));
        index.map_or(whole, |index| self.indexed(whole, ty, index))
    }

    /// An element of a structured buffer, or a word of a byte-address one.
    fn element_at(&mut self, buffer: &Val, position: ExprId) -> Checked<Val> {
        let ty = self.buffer_element_type(buffer.ty);
        self.in_buffer(buffer, &[position], |this, source, index| {
            let block = this.block(this.resources.list[source].variable, index);
            let access = if this.cx.tree[block].marks.has(Marks::READONLY) {
                Access::Uniform
            } else {
                Access::Shared
            };
            let elements = this.cx.part(block, 0);
            let ir = this.ir(ty);
            Ok(Val::place(ty, this.indexed(elements, ir, position), access))
        })
    }

    pub fn buffer_element_type(&self, buffer: Ty) -> Ty {
        self.types
            .as_object(buffer)
            .map(|it| it.element)
            .filter(|it| *it != Ty::Void)
            .unwrap_or(Ty::UINT)
    }

    /// `buffer[index]`.
    pub fn buffer_element(&mut self, buffer: &Val, index: ExprId) -> Checked<Val> {
        match self.types.kind(buffer.ty) {
            Some(crate::types::ObjectKind::Buffer {
                kind: BufferKind::Structured,
                ..
            }) => self.element_at(buffer, index),
            _ => refuse!(
                self.cx.span,
                "`{}` cannot be indexed",
                self.types.name(buffer.ty)
            ),
        }
    }

    /// Adds `amount` to the buffer's counter, and gives the lesser of its old and new values.
    fn count(&mut self, buffer: &Val, amount: i32) -> Checked<ExprId> {
        let counter = self.in_buffer(buffer, &[], |this, source, index| {
            let variable = this.counter(source)?;
            let block = this.block(variable, index);
            Ok(Val::place(Ty::INT, this.cx.part(block, 0), Access::Shared))
        })?;
        let step = self.cx.scalar(Type::I32, amount as u64);
        let mut value = self.atomic(Opcode::AtomicIAdd, &counter, &[step])?;
        if amount < 0 {
            value = self.cx.alu(Alu::IAdd, Type::I32, &[value, step]);
        }
        Ok(self.cx.convert(value, Scalar::U32))
    }

    pub(super) fn buffer_method(
        &mut self,
        object: &Val,
        kind: BufferKind,
        call: &Call,
    ) -> Checked<Typed> {
        use BufferKind::*;
        // A method may use its buffer many times, and that is evaluated once, before all else.
        let mut steps = Vec::new();
        let buffer = &match object.form {
            Form::Buffer { index, .. } => {
                steps.extend(index);
                object.clone()
            }
            _ => {
                let token = self.load(object)?;
                steps.push(token.expr);
                token.into()
            }
        };
        let is_writable = self
            .types
            .kind(buffer.ty)
            .and_then(|it| it.register_class())
            == Some('u');
        let result = match (kind, call.name, call.arguments) {
            (_, "GetDimensions", _) => self.buffer_dimensions(buffer, kind, call)?,
            (Structured, "IncrementCounter", []) if is_writable => {
                Typed::new(Ty::UINT, self.count(buffer, 1)?)
            }
            (Structured, "DecrementCounter", []) if is_writable => {
                Typed::new(Ty::UINT, self.count(buffer, -1)?)
            }
            (Structured, "Load", [index]) => {
                let index = self.index_value(index)?;
                let element = self.element_at(buffer, index)?;
                self.load(&element)?
            }
            (Append, "Append", [value]) => {
                let value = self.convert(value, self.buffer_element_type(buffer.ty))?;
                let index = self.count(buffer, 1)?;
                let element = self.element_at(buffer, index)?;
                let store = self.store(&element, value)?;
                self.void(&[value, store])
            }
            (Consume, "Consume", []) => {
                let index = self.count(buffer, -1)?;
                let element = self.element_at(buffer, index)?;
                self.load(&element)?
            }
            (Bytes, _, [address, ..]) => {
                let address = self.convert(address, Ty::UINT)?;
                steps.push(address);
                self.byte_method(buffer, address, call)?
            }
            (Structured, "Load", [_, _]) => refuse!(
                self.cx.span,
                "a buffer's `Load` with a status is not supported"
            ),
            _ => return Err(self.no_method(buffer.ty, call)),
        };
        steps.push(result.expr);
        Ok(Typed::new(result.ty, self.cx.sequence(&steps)))
    }

    fn buffer_dimensions(&mut self, buffer: &Val, kind: BufferKind, call: &Call) -> Checked<Typed> {
        let count = 1 + usize::from(kind != BufferKind::Bytes);
        self.require_count(call, count..=count)?;
        let mut stride = 0;
        let length = self.in_buffer(buffer, &[], |this, source, index| {
            stride = this.resources.list[source].stride;
            let block = this.block(this.resources.list[source].variable, index);
            let block = this.cx.address(block);
            Ok(Typed::new(
                Ty::UINT,
                this.cx.node(
                    shaderkiln_front::tree::ExprKind::Op(Op::ArrayLength(0)),
                    Type::U32,
                    &[block],
                ),
            )
            .into())
        })?;
        let mut values = [self.load(&length)?.expr, self.cx.unsigned(stride)];
        if kind == BufferKind::Bytes {
            values[0] = self.cx.alu(Alu::IMul, Type::U32, &values);
        }
        let stores = call
            .arguments
            .iter()
            .zip(values)
            .map(|(place, value)| self.write_back(place, Typed::new(Ty::UINT, value)))
            .collect::<Checked<Vec<_>>>()?;
        Ok(self.void(&stores))
    }

    fn unsigned_operation(&mut self, alu: Alu, left: ExprId, right: u32) -> ExprId {
        let right = self.cx.unsigned(right);
        self.cx.alu(alu, Type::U32, &[left, right])
    }

    /// The word that holds the `scalar` at `offset` past `address`, and the bit where that starts.
    fn word_at(
        &mut self,
        buffer: &Val,
        address: ExprId,
        offset: u32,
        scalar: Scalar,
    ) -> Checked<(Val, ExprId)> {
        let exact = self.unsigned_operation(Alu::IAdd, address, offset);
        let position = if scalar.bytes() < 4 {
            self.unsigned_operation(Alu::ShiftRightLogical, exact, 2)
        } else {
            let first = self.unsigned_operation(Alu::ShiftRightLogical, address, 2);
            self.unsigned_operation(Alu::IAdd, first, offset / 4)
        };
        let byte = self.unsigned_operation(Alu::BitwiseAnd, exact, 2);
        Ok((
            self.element_at(buffer, position)?,
            self.unsigned_operation(Alu::IMul, byte, 8),
        ))
    }

    fn byte_method(&mut self, buffer: &Val, address: ExprId, call: &Call) -> Checked<Typed> {
        if call.name.starts_with("Interlocked") {
            if call.name.ends_with("64") || call.name.contains("Float") {
                refuse!(self.cx.span, "`{}` is not supported", call.name);
            }
            let word = self.word_at(buffer, address, 0, Scalar::U32)?.0;
            // The words have no sign, so the operand decides. A literal has one if it is negative.
            self.require_count(call, 2..=4)?;
            let operand = self.load(&call.arguments[1])?;
            let is_signed = match self.numeric(operand.ty)?.base {
                Base::LiteralInt => self
                    .cx
                    .constant_integer(operand.expr)
                    .is_some_and(|it| it < 0),
                base => base.scalar().is_signed(),
            };
            return self.interlocked(call, &word, is_signed);
        }
        let verb = call.name.trim_end_matches(['2', '3', '4']);
        let ty = match (call.given, call.name[verb.len()..].parse(), call.arguments) {
            ([Argument::Type(ty)], Err(_), _) => *ty,
            ([], Ok(count @ 2..=4), _) => Ty::vector(Base::Uint, count),
            ([], Err(_), [_, value]) if verb == "Store" => {
                let value = self.load(value)?;
                self.concrete(value).ty
            }
            ([], Err(_), _) => Ty::UINT,
            _ => return Err(self.unsuitable(call)),
        };
        let rules = Rules::Bytes {
            layout: self.options.layout,
            row_major: self.options.has_legacy_matrix_order,
        };
        match (verb, call.arguments) {
            ("Load", [_]) => self.read_bytes(ty, rules, &mut |this, scalar, offset| {
                this.load_scalar(buffer, address, offset, scalar)
            }),
            ("Store", [_, value]) => {
                let value = self.convert(value, ty)?;
                let mut steps = vec![value];
                for (offset, scalar) in self.scalars_at(Typed::new(ty, value), rules)? {
                    self.store_scalar(buffer, address, offset, scalar, &mut steps)?;
                }
                Ok(self.void(&steps))
            }
            ("Load", [_, _]) => refuse!(
                self.cx.span,
                "a buffer's `Load` with a status is not supported"
            ),
            _ => Err(self.no_method(buffer.ty, call)),
        }
    }

    fn load_scalar(
        &mut self,
        buffer: &Val,
        address: ExprId,
        offset: u32,
        scalar: Scalar,
    ) -> Checked<ExprId> {
        let (word, shift) = self.word_at(buffer, address, offset, scalar)?;
        let word = self.load(&word)?.expr;
        Ok(match scalar.bits() {
            1 => self.cx.convert(word, scalar),
            16 => {
                let low = self
                    .cx
                    .alu(Alu::ShiftRightLogical, Type::U32, &[word, shift]);
                let low = self.cx.convert(low, Scalar::U16);
                self.reinterpret(low, scalar)
            }
            32 => self.reinterpret(word, scalar),
            _ => {
                let high = self.load_scalar(buffer, address, offset + 4, Scalar::U32)?;
                let pair = self.cx.op(Op::Construct, TOKEN, &[word, high]);
                self.cx.alu(Alu::Bitcast, Type::scalar(scalar), &[pair])
            }
        })
    }

    fn store_scalar(
        &mut self,
        buffer: &Val,
        address: ExprId,
        offset: u32,
        value: ExprId,
        steps: &mut Vec<ExprId>,
    ) -> Checked<()> {
        let scalar = self.cx.ty(value).component().unwrap_or(Scalar::U32);
        let (word, shift) = self.word_at(buffer, address, offset, scalar)?;
        let bits = match scalar.bits() {
            1 => self.cx.convert(value, Scalar::U32),
            32 => self.reinterpret(value, Scalar::U32),
            16 => {
                // Another invocation may be writing the other half of the word.
                let bits = self.reinterpret(value, Scalar::U16);
                let [bits, mask] = [self.cx.convert(bits, Scalar::U32), self.cx.unsigned(0xffff)]
                    .map(|it| self.cx.alu(Alu::ShiftLeftLogical, Type::U32, &[it, shift]));
                let others = self.cx.alu(Alu::Not, Type::U32, &[mask]);
                steps.extend([
                    self.atomic(Opcode::AtomicAnd, &word, &[others])?,
                    self.atomic(Opcode::AtomicOr, &word, &[bits])?,
                ]);
                return Ok(());
            }
            _ => {
                let pair = self.cx.alu(Alu::Bitcast, TOKEN, &[value]);
                let high = self.cx.extract(pair, 1);
                self.store_scalar(buffer, address, offset + 4, high, steps)?;
                self.cx.extract(pair, 0)
            }
        };
        steps.push(self.store(&word, bits)?);
        Ok(())
    }

    fn laid_out(&mut self, ty: Ty, rules: Rules) -> Checked<Piece> {
        self.require_complete(ty)?;
        self.require_few_parts(self.types.leaves(ty))?;
        self.require_light(ty)?;
        let row_major = self.with_order(Modifiers::NONE).has(Modifiers::ROW_MAJOR);
        let laid = self.layouts.lay_out(
            &self.types,
            &mut self.cx.module,
            ty,
            rules,
            row_major,
            self.cx.span.first,
        )?;
        Ok(Piece {
            ty: laid.ty,
            offset: 0,
            matrix: laid.matrix,
        })
    }

    fn pieces(&self, whole: Piece) -> Vec<Piece> {
        let module = &self.cx.module;
        let bytes = whole.ty.component().map_or(0, Scalar::bytes);
        let stride = match (module.types.kind(whole.ty), whole.matrix) {
            (TypeKind::Struct(_), _) => {
                let members = module.types.members(whole.ty).iter();
                return members
                    .map(|it| Piece {
                        ty: it.ty,
                        offset: whole.offset + it.offset.unwrap_or(0),
                        matrix: it.matrix,
                    })
                    .collect();
            }
            (TypeKind::Array { stride, .. }, _) => stride.unwrap_or(0),
            (_, Some(matrix)) if matrix.row_major == whole.ty.is_vector() => matrix.stride,
            _ => bytes,
        };
        let ty = module.types.part(whole.ty, 0).unwrap_or(Type::VOID);
        (0..module.part_count(whole.ty).unwrap_or(0))
            .map(|index| Piece {
                ty,
                offset: whole.offset + index * stride,
                ..whole
            })
            .collect()
    }

    /// A `ty` made of the scalars that `read` gives.
    pub(super) fn read_bytes(
        &mut self,
        ty: Ty,
        rules: Rules,
        read: Reader<'_, 'a>,
    ) -> Checked<Typed> {
        let whole = self.laid_out(ty, rules)?;
        Ok(Typed::new(ty, self.read_piece(whole, read)?))
    }

    fn read_piece(&mut self, piece: Piece, read: Reader<'_, 'a>) -> Checked<ExprId> {
        if let Some(scalar) = piece.ty.component().filter(|_| piece.ty.is_scalar()) {
            return read(self, scalar, piece.offset);
        }
        let parts = self
            .pieces(piece)
            .into_iter()
            .map(|it| self.read_piece(it, read))
            .collect::<Checked<Vec<_>>>()?;
        let ty = self.cx.module.types.logical(piece.ty);
        let empty = self.cx.module.zero(ty);
        Ok(if parts.is_empty() {
            self.cx.constant(empty)
        } else {
            self.cx.op(Op::Construct, ty, &parts)
        })
    }

    /// Each scalar of `value`, after its offset.
    pub(super) fn scalars_at(&mut self, value: Typed, rules: Rules) -> Checked<Vec<(u32, ExprId)>> {
        let mut scalars = Vec::new();
        let mut pending = vec![(self.laid_out(value.ty, rules)?, value.expr)];
        while let Some((piece, expr)) = pending.pop() {
            if piece.ty.is_scalar() {
                scalars.push((piece.offset, expr));
                continue;
            }
            for (index, part) in self.pieces(piece).into_iter().enumerate().rev() {
                pending.push((part, self.cx.extract(expr, index as u32)));
            }
        }
        Ok(scalars)
    }
}

/// A part of a value in memory.
#[derive(Clone, Copy)]
struct Piece {
    ty: Type,
    offset: u32,
    matrix: Option<MatrixLayout>,
}
