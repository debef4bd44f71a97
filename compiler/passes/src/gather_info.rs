//! Works out what the final code does, into `module.info.usage`. It changes no code.
//!
//! It looks at what the entry point reaches, so it runs last, and again after anything that changes
//! the module.

use shaderkiln_ir::info::{Access, Behaviour, Resource, Usage};
use shaderkiln_ir::lean::{Map, filled, sort_by_number};
use shaderkiln_ir::spv::{Class, Opcode, StorageClass};
use shaderkiln_ir::{FunctionId, Module, Op, TypeKind, Value};

const READ: Access = Access::USED.with(Access::READ);
const WRITE: Access = Access::USED.with(Access::WRITE);

/// Replaces `module.info.usage`.
pub fn gather_info(module: &mut Module) {
    let mut scan = Scan {
        module,
        access: filled(Access::NONE, module.value_count()),
        members: Map::default(),
        behaviour: Behaviour::NONE,
        called: vec![module.entry],
    };
    let mut reached = vec![false; module.functions.len()];
    while let Some(function) = scan.called.pop() {
        if !std::mem::replace(&mut reached[function.index()], true) {
            module.walk(module[function].body, &mut |value| scan.instruction(value));
        }
    }
    let Scan {
        access,
        members,
        behaviour,
        ..
    } = scan;
    module.info.usage = summarise(module, &access, &members, behaviour);
}

/// For an input or output variable and one member of its block, or `None` for the whole of it, how
/// that is used.
type Members = Map<(Value, Option<u64>), Access>;

struct Scan<'a> {
    module: &'a Module,
    /// How each global variable is used.
    access: Box<[Access]>,
    members: Members,
    behaviour: Behaviour,
    /// Functions still to scan.
    called: Vec<FunctionId>,
}

impl Scan<'_> {
    fn instruction(&mut self, value: Value) {
        let module = self.module;
        match module[value].op {
            Op::Load(_) if module.types.is_handle(module.ty(value)) => {
                self.touch(module.operand(value, 0), Access::USED);
            }
            Op::Load(_) => self.touch(module.operand(value, 0), READ),
            Op::Store(_) => self.touch(module.operand(value, 0), WRITE),
            Op::Access | Op::ArrayLength(_) => self.touch(module.operand(value, 0), Access::NONE),
            Op::Generic(opcode) | Op::Stop(opcode) => {
                self.behaviour |= behaviour_of(module, value, opcode);
                self.operands(value, Some(opcode));
            }
            Op::Call(callee) => self.called.push(callee),
            Op::Extended { .. } => self.operands(value, None),
            _ => {}
        }
    }

    fn operands(&mut self, value: Value, opcode: Option<Opcode>) {
        let module = self.module;
        for index in 0..module.operands(value).len() {
            let operand = module.operand(value, index);
            let ty = module.ty(operand);
            if let Op::FunctionOperand(callee) = module[operand].op {
                self.called.push(callee);
            } else if module.types.is_handle(ty) || module.types.as_pointer(ty).is_some() {
                self.touch(operand, access_of(opcode, module.types.is_handle(ty)));
            }
        }
    }

    /// Notes `access` on the global variables that a pointer or handle comes from.
    fn touch(&mut self, mut source: Value, access: Access) {
        let module = self.module;
        // The last access seen into a block, which picks the member.
        let mut member = None;
        loop {
            match module[source].op {
                Op::Variable(_) => break,
                Op::Access => member = block_member(module, source).or(member),
                Op::Generic(Opcode::SampledImage) => self.touch(module.operand(source, 1), access),
                Op::Generic(Opcode::Image | Opcode::ImageTexelPointer) => {}
                Op::Load(_) if module.types.is_handle(module.ty(source)) => {}
                _ => return,
            }
            source = module.operand(source, 0);
        }
        self.access[source.index()] |= access | Access::USED;
        if let Some((_, StorageClass::Input | StorageClass::Output)) =
            module.types.as_pointer(module.ty(source))
        {
            *self.members.get_or_default((source, member)) |= access;
        }
    }
}

/// The member that `access` picks of an input or output block, if it picks one.
fn block_member(module: &Module, access: Value) -> Option<u64> {
    let pointer = module
        .types
        .as_pointer(module.ty(module.operand(access, 0)));
    let Some((mut ty, StorageClass::Input | StorageClass::Output)) = pointer else {
        return None;
    };
    let mut index = 1;
    while let TypeKind::Array { element, .. } = module.types.kind(ty) {
        ty = element;
        index += 1;
    }
    let picks = module.types.as_struct(ty)?.block && index < module.operands(access).len();
    if picks {
        module.constant_bits(module.operand(access, index))
    } else {
        None
    }
}

/// What an instruction does to a handle or through a pointer that it takes. `None` is an extended
/// instruction.
fn access_of(opcode: Option<Opcode>, is_handle: bool) -> Access {
    // The grammar does not say what an instruction does to memory, but its names are regular. One
    // that says nothing is taken to both read and write.
    let name = opcode.and_then(Opcode::name).unwrap_or_default();
    let atomic = if name.starts_with("Atomic") {
        Access::ATOMIC
    } else {
        Access::NONE
    };
    if name.starts_with("ImageQuery")
        || matches!(name, "SampledImage" | "Image" | "ImageTexelPointer")
    {
        Access::USED
    } else if name.contains("Store") || name.contains("Write") {
        WRITE | atomic
    } else if is_handle || name.contains("Load") {
        READ | atomic
    } else {
        READ | WRITE | atomic
    }
}

fn behaviour_of(module: &Module, value: Value, opcode: Opcode) -> Behaviour {
    match opcode {
        Opcode::Kill | Opcode::TerminateInvocation | Opcode::DemoteToHelperInvocation => {
            Behaviour::DISCARD
        }
        Opcode::MemoryBarrier => Behaviour::MEMORY_BARRIER,
        // The third operand is the memory semantics.
        Opcode::ControlBarrier if module.constant_bits(module.operand(value, 2)) == Some(0) => {
            Behaviour::CONTROL_BARRIER
        }
        Opcode::ControlBarrier => Behaviour::CONTROL_BARRIER | Behaviour::MEMORY_BARRIER,
        Opcode::ImageQueryLod => Behaviour::DERIVATIVES,
        _ => match opcode.entry() {
            Some(entry)
                if entry.class() == Class::Derivative || entry.name.ends_with("ImplicitLod") =>
            {
                Behaviour::DERIVATIVES
            }
            _ => Behaviour::NONE,
        },
    }
}

fn summarise(
    module: &mut Module,
    access: &[Access],
    members: &Members,
    behaviour: Behaviour,
) -> Usage {
    let mut usage = Usage {
        behaviour,
        ..Usage::default()
    };
    let mut shared = Vec::new();
    for global in module.globals.clone() {
        let access = access[global.index()];
        let Some((_, storage)) = module.types.as_pointer(module.ty(global)) else {
            continue;
        };
        let Some(variable) = module.variable(global).filter(|_| access != Access::NONE) else {
            continue;
        };
        let qualifiers = &variable.qualifiers;
        match (storage, qualifiers.builtin) {
            (StorageClass::Input, Some(builtin)) if access.has(Access::READ) => {
                insert_sorted(&mut usage.builtins_read, format!("{builtin:?}"));
            }
            (StorageClass::Output, Some(builtin)) if access.has(Access::WRITE) => {
                insert_sorted(&mut usage.builtins_written, format!("{builtin:?}"));
            }
            (StorageClass::Input, None) => locations(
                module,
                global,
                members,
                Access::READ,
                &mut usage.inputs_read,
            ),
            (StorageClass::Output, None) => {
                locations(
                    module,
                    global,
                    members,
                    Access::WRITE,
                    &mut usage.outputs_written,
                );
            }
            (
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant,
                _,
            ) => {
                if let Some(binding) = qualifiers.binding {
                    usage.resources.push(Resource {
                        set: qualifiers.set.unwrap_or(0),
                        binding,
                        access,
                    });
                }
            }
            (StorageClass::PushConstant, _) => usage.behaviour |= Behaviour::PUSH_CONSTANTS,
            (StorageClass::Workgroup, _) => shared.push(global),
            _ => {}
        }
    }
    usage.shared_memory = module.shared_memory_size(&shared);
    usage.shared_memory_dependence = module.shared_memory_dependence(&shared);
    merge_aliases(&mut usage.resources);
    merge_ranges(&mut usage.inputs_read);
    merge_ranges(&mut usage.outputs_written);
    usage
}

fn insert_sorted(names: &mut Vec<String>, name: String) {
    if let Err(at) = names.binary_search(&name) {
        names.insert(at, name);
    }
}

/// Sorts resources by set and binding, and joins those that share both.
fn merge_aliases(resources: &mut Vec<Resource>) {
    let place = |it: &Resource| u64::from(it.set) << 32 | u64::from(it.binding);
    sort_by_number(resources, &place);
    resources.dedup_by(|alias, kept| {
        let is_alias = place(alias) == place(kept);
        if is_alias {
            kept.access |= alias.access;
        }
        is_alias
    });
}

/// Adds the locations of the parts of `variable` that are used as `wanted`.
fn locations(
    module: &mut Module,
    variable: Value,
    members: &Members,
    wanted: Access,
    found: &mut Vec<(u32, u32)>,
) {
    let ranges = module.location_ranges(variable);
    let is_used = |member| {
        members
            .get(&(variable, member))
            .is_some_and(|it| it.has(wanted))
    };
    if is_used(None) {
        return found.extend_from_slice(&ranges);
    }
    let ty = module
        .types
        .without_arrays(crate::edit::pointee(module, variable));
    for member in 0..module.types.members(ty).len() {
        match ranges.get(if ranges.len() > 1 { member } else { 0 }) {
            Some(&range) if is_used(Some(member as u64)) => found.push(range),
            _ => {}
        }
    }
}

/// Sorts runs of locations, each a first and a count, and joins those that touch.
fn merge_ranges(ranges: &mut Vec<(u32, u32)>) {
    sort_by_number(ranges, &|range| range.0.into());
    ranges.dedup_by(|(first, count), (kept_first, kept_count)| {
        let touches = *first - *kept_first <= *kept_count;
        if touches {
            *kept_count = (*first - *kept_first)
                .saturating_add(*count)
                .max(*kept_count);
        }
        touches
    });
}
