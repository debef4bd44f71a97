//! What DXC adds for Vulkan: raw addresses, clocks, `printf` and in-line instructions.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::{ExprId, ExprKind};
use shaderkiln_ir::spv::{ExecutionMode, Opcode, StorageClass};
use shaderkiln_ir::{Alu, Scalar, Type};

use super::{Call, Intrinsic, custom, ranged};
use crate::check::{Argument, Binding, Checker, Form, Signature, Typed, Val, Viewpoint};
use crate::syntax::{self, Expr, FunctionDecl, attribute};
use crate::types::{Base, Rules, Ty};

pub(super) const TABLE: &[Intrinsic] = &[
    ranged("vk::RawBufferLoad", 1..=2, raw_load),
    ranged("vk::RawBufferStore", 2..=3, raw_store),
    custom("vk::ReadClock", 1, clock),
    ranged("vk::ext_execution_mode", 1..=8, execution_mode),
    ranged("vk::ext_execution_mode_id", 2..=8, execution_mode),
    custom("vk::static_pointer_cast", 1, pointer_cast),
    custom("vk::reinterpret_pointer_cast", 1, pointer_cast),
];

const ADDRESS: Ty = Ty::scalar(Base::Uint64);

/// Each scalar is reached alone, at its own alignment, so a stated one adds nothing.
fn check_alignment(this: &mut Checker, stated: Option<&Val>) -> Checked<()> {
    let Some(stated) = stated else {
        return Ok(());
    };
    let alignment = this.convert(stated, Ty::UINT)?;
    match this.cx.constant_bits(alignment) {
        None => Err(this.cx.not_constant(alignment, "an alignment")),
        Some(bytes) if bytes.is_power_of_two() => Ok(()),
        Some(_) => refuse!(this.cx.span, "an alignment must be a power of two"),
    }
}

fn execution_mode(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let mut mode = None;
    let mut operands = Vec::new();
    for value in this.convert_all(call.arguments, &[Ty::UINT; 8])? {
        match (this.cx.constant_value(value), this.cx.constant_bits(value)) {
            (_, Some(number)) if mode.is_none() => mode = Some(ExecutionMode(number as u32)),
            (Some(constant), _) if mode.is_some() && call.name.ends_with("_id") => {
                operands.push(constant)
            }
            (_, Some(word)) => operands.push(this.cx.module.literal(word as u32)),
            _ => return Err(this.cx.not_constant(value, "an execution mode's argument")),
        }
    }
    let modes = &mut this.cx.module.info.modes;
    let stated = mode
        .map(|mode| (mode, operands))
        .filter(|it| !modes.contains(it));
    modes.extend(stated.filter(|_| !this.cx.position.is_dead));
    Ok(this.void(&[]))
}

fn raw_load(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let ty = if let [Argument::Type(ty)] = call.given {
        *ty
    } else {
        Ty::UINT
    };
    let address = this.convert(&call.arguments[0], ADDRESS)?;
    check_alignment(this, call.arguments.get(1))?;
    this.read_bytes(
        ty,
        Rules::of(this.options.layout, false),
        &mut |this, scalar, offset| {
            let place = this.scalar_at(address, offset, scalar);
            Ok(this.cx.convert(place, scalar))
        },
    )
}

fn raw_store(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let address = this.convert(&call.arguments[0], ADDRESS)?;
    check_alignment(this, call.arguments.get(2))?;
    let mut value = this.load(&call.arguments[1])?;
    value = match call.given {
        [Argument::Type(ty)] => Typed::new(*ty, this.convert_value(value, *ty)?),
        _ => this.concrete(value),
    };
    let mut steps = vec![address, value.expr];
    for (offset, value) in this.scalars_at(value, Rules::of(this.options.layout, false))? {
        let place = this.scalar_at(
            address,
            offset,
            this.cx.ty(value).component().unwrap_or(Scalar::U32),
        );
        let value = this
            .cx
            .convert(value, this.cx.ty(place).component().unwrap_or(Scalar::U32));
        steps.push(this.cx.store(place, value));
    }
    Ok(this.void(&steps))
}

/// A base struct starts where its derived one does, so no cast changes the address.
fn pointer_cast(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let pointer = this.load(&call.arguments[0])?;
    let ty = this.pointer_type(call.given)?;
    let (Ty::Pointer(from), Ty::Pointer(to)) = (pointer.ty, ty) else {
        return Err(this.unsuitable(call));
    };
    let [from, to] = [from, to].map(|id| this.types.pointers[id as usize].0);
    if call.name == "vk::static_pointer_cast"
        && from != to
        && this.types.derivation(from, to).is_none()
    {
        return Err(this.unsuitable(call));
    }
    Ok(Typed::new(ty, pointer.expr))
}

fn clock(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let scope = this.convert(&call.arguments[0], Ty::UINT)?;
    if !matches!(this.cx.constant_bits(scope), Some(1 | 3)) {
        refuse!(
            this.cx.span,
            "a clock's scope must be `vk::DeviceScope` or `vk::SubgroupScope`"
        );
    }
    Ok(Typed::new(
        ADDRESS,
        this.cx.generic(Opcode::ReadClockKHR, Type::U64, &[scope]),
    ))
}

impl<'a> Checker<'a> {
    /// `vk::BufferPointer<arguments>`.
    pub fn pointer_type(&mut self, arguments: &[Argument]) -> Checked<Ty> {
        match *arguments {
            [Argument::Type(target)] => Ok(self.types.pointer(target, 1)),
            [
                Argument::Type(target),
                Argument::Value(alignment @ 1..=0x4000_0000),
            ] if alignment.count_ones() == 1 => Ok(self.types.pointer(target, alignment as u32)),
            _ => refuse!(
                self.cx.span,
                "a `vk::BufferPointer` takes a type, and perhaps a power of two for its alignment"
            ),
        }
    }

    /// `pointer.Get()`.
    pub fn dereference(&mut self, pointer: &Val, id: u32) -> Checked<Val> {
        let (target, alignment) = self.types.pointers[id as usize];
        self.require_complete(target)?;
        let rules = Rules::of(self.options.layout, false);
        let laid = self.layouts.lay_out(
            &self.types,
            &mut self.cx.module,
            target,
            rules,
            false,
            self.cx.span.first,
        )?;
        // Only a struct's member can say how a matrix lies, and a lone `bool` has no size.
        if laid.matrix.is_some() || laid.ty.component() == Some(Scalar::Bool) {
            refuse!(
                self.cx.span,
                "a pointer to `{}` is supported only within a struct",
                self.types.name(target)
            );
        }
        let address = self.load(pointer)?.expr;
        let ty = self
            .cx
            .module
            .types
            .pointer(laid.ty, StorageClass::PhysicalStorageBuffer);
        let pointer = self.cx.alu(Alu::ConvertUToPtr, ty, &[address]);
        let logical = self.ir(target);
        let place = self
            .cx
            .node(ExprKind::Dereference(alignment), logical, &[pointer]);
        self.cx.tree[place].marks |= shaderkiln_front::tree::Marks::GUARDED;
        Ok(Val::place(target, place, crate::check::Access::Shared))
    }

    /// The place of a scalar in physical memory, where a `bool` is a word.
    fn scalar_at(&mut self, address: ExprId, offset: u32, scalar: Scalar) -> ExprId {
        let ty = if scalar == Scalar::Bool {
            Type::U32
        } else {
            Type::scalar(scalar)
        };
        let offset = self.cx.scalar(Type::U64, offset.into());
        let address = self.cx.alu(Alu::IAdd, Type::U64, &[address, offset]);
        let pointer = self
            .cx
            .module
            .types
            .pointer(ty, StorageClass::PhysicalStorageBuffer);
        let pointer = self.cx.alu(Alu::ConvertUToPtr, pointer, &[address]);
        let place = self
            .cx
            .node(ExprKind::Dereference(scalar.bytes()), ty, &[pointer]);
        self.cx.tree[place].marks |= shaderkiln_front::tree::Marks::GUARDED;
        place
    }

    /// The text of a string, or of the `string` that `expr` names.
    pub fn string_symbol(&self, expr: &Expr) -> Checked<Symbol> {
        let found = match &expr.kind {
            syntax::ExprKind::String(symbol) => return Ok(*symbol),
            syntax::ExprKind::Path(path) => self.lookup_name(path.last.name.symbol),
            _ => Default::default(),
        };
        match found.last().map(|&id| self.names.binding(id)) {
            Some(&Binding::String(symbol)) => Ok(symbol),
            _ => refuse!(expr.span, "expected a string"),
        }
    }

    pub fn string(&self, expr: &Expr) -> Checked<String> {
        let text = self.cx.text(self.string_symbol(expr)?);
        Ok(text
            .replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\\"", "\""))
    }

    pub fn printf(&mut self, arguments: &'a [Expr]) -> Checked<Typed> {
        let Some((format, rest)) = arguments.split_first() else {
            refuse!(self.cx.span, "`printf` needs a format");
        };
        let format = self.string(format)?;
        let format = self.cx.module.string(&format);
        let mut operands = vec![self.cx.constant(format)];
        for argument in rest {
            let value = self.value(argument)?;
            self.numeric(value.ty)?;
            operands.push(self.concrete(value).expr);
        }
        self.cx.add_extension("SPV_KHR_non_semantic_info");
        Ok(Typed::new(
            Ty::Void,
            self.cx
                .extended("NonSemantic.DebugPrintf", 1, Type::VOID, &operands),
        ))
    }

    /// A call of a prototype that has `vk::ext_instruction`.
    pub fn inline_instruction(
        &mut self,
        function: &'a FunctionDecl,
        view: Viewpoint,
        signature: &Signature,
        arguments: &[Val],
    ) -> Checked<Typed> {
        self.check_attributes(&function.attributes)?;
        let stated = attribute(&function.attributes, "vk::ext_instruction")
            .map_or(&[][..], |it| &it.arguments);
        let Some(number) = stated.first() else {
            refuse!(self.cx.span, "`vk::ext_instruction` needs an opcode");
        };
        let number = self.viewing(view, |this| {
            this.add_stated_needs(&function.attributes)
                .and_then(|()| this.unsigned(number, "an opcode"))
        })?;
        let set = stated
            .get(1)
            .map(|it| self.string(it))
            .transpose()?
            .filter(|it| !it.is_empty());
        let mut operands = Vec::new();
        for ((written, parameter), argument) in function
            .parameters
            .iter()
            .zip(&signature.parameters)
            .zip(arguments)
        {
            let has = |name| attribute(&written.attributes, name).is_some();
            operands.push(match argument.form {
                Form::Place(place, _) if has("vk::ext_reference") => {
                    // The instruction may write through the pointer, unless the memory forbids it.
                    let _ = self.require_writable(argument);
                    self.cx.address(place)
                }
                _ if has("vk::ext_reference") => refuse!(
                    self.cx.span,
                    "a `vk::ext_reference` argument must be a variable"
                ),
                _ => {
                    let value = self.convert(argument, parameter.ty)?;
                    match self.cx.constant_bits(value) {
                        _ if !has("vk::ext_literal") => value,
                        Some(bits) => self.cx.literal(bits as u32),
                        None => {
                            return Err(self
                                .cx
                                .not_constant(value, "a `vk::ext_literal` argument"));
                        }
                    }
                }
            });
        }
        let ty = self.ir(signature.result);
        let result = match (set, u16::try_from(number)) {
            (Some(set), _) => self.cx.extended(&set, number, ty, &operands),
            (None, Ok(opcode)) => self.cx.generic(Opcode(opcode), ty, &operands),
            (None, Err(_)) => refuse!(self.cx.span, "{number} is not an opcode"),
        };
        Ok(Typed::new(signature.result, result))
    }
}
