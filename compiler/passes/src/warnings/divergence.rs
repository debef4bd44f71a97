//! Finds barriers, derivatives and descriptor indices that depend on which invocation runs them.
//!
//! It goes once through the code in order, into each call, and follows values from the inputs that
//! are sure to differ, such as the invocation's own id. A variable has the value last stored to it.
//! The back ends' analyses take all that they cannot prove uniform to differ; this takes all that
//! it cannot trace to be uniform, including what is kept in arrays and structs.
//!
//! A loop's own exits are not counted. In `for (i = id; i < n; i += size)` the test differs between
//! invocations, but the number of trips rarely does.

use shaderkiln_ir::source::{Diagnostic, Loc, Warning};
use shaderkiln_ir::spv::{BuiltIn, Class, Dim, Opcode, Scope, StorageClass};
use shaderkiln_ir::{Alu, AluShape, Flags, Module, Op, Region, Stage, Traits, TypeKind, Value};

use crate::edit::{children, is_own_memory, pointee, storage};
use crate::table::Table;

/// A function is gone through at each call, so the search ends after this many steps for each
/// instruction of the module, and goes no deeper than this many calls.
const STEPS_PER_INSTRUCTION: usize = 16;
const MOST_CALLS_DEEP: u32 = 32;

/// A bit for each component of a vector that differs between invocations. A value of another type
/// has all bits or none.
type Lanes = u8;
const ALL: Lanes = 0xf;

fn all_if(differs: bool) -> Lanes {
    if differs { ALL } else { 0 }
}

struct Checker<'a> {
    module: &'a Module,
    wanted: &'a dyn Fn(Warning) -> bool,
    /// For a value, how it differs; for a pointer, how its address does.
    lanes: Table<Lanes>,
    /// For a variable of the invocation's own, or a pointer parameter, how its contents differ.
    contents: Table<Lanes>,
    /// The variables that have been stored to, in order.
    stored: Vec<Value>,
    /// The branch that keeps some invocations from the code here, and the one under which some have
    /// returned from this function.
    branch: Option<Loc>,
    returned: Option<Loc>,
    /// How this function's result differs.
    result: Lanes,
    depth: u32,
    steps_left: usize,
    found: &'a mut Vec<Diagnostic>,
}

pub fn check(module: &Module, wanted: &dyn Fn(Warning) -> bool, found: &mut Vec<Diagnostic>) {
    let stage = module.info.stage;
    // Most shaders have nothing that could be at fault, which is quicker to see than any fault.
    let has_collective = || {
        let instructions = module.instructions();
        let mut at = 0;
        while at < instructions.len() {
            if let Op::Generic(opcode) = instructions[at].op
                && warning_about(stage, opcode).is_some_and(wanted)
            {
                return true;
            }
            at += 1;
        }
        false
    };
    let has_arrays = || {
        let mut globals = module.globals.iter();
        globals.any(|&it| is_descriptor_array(module, it))
    };
    let has_branches = !module.labels.is_empty();
    let has_work =
        (has_branches && has_collective()) || (wanted(Warning::NonuniformIndex) && has_arrays());
    if !has_work {
        return;
    }
    let mut checker = Checker {
        module,
        wanted,
        lanes: Table::new(module.value_count(), 0),
        contents: Table::new(module.value_count(), 0),
        stored: Vec::new(),
        branch: None,
        returned: None,
        result: 0,
        depth: 0,
        steps_left: STEPS_PER_INSTRUCTION * module.value_count(),
        found,
    };
    checker.region(module[module.entry].body);
}

/// The warning for an instruction that a whole workgroup or quad must run together.
fn warning_about(stage: Stage, opcode: Opcode) -> Option<Warning> {
    match (stage, opcode) {
        (Stage::Compute | Stage::Task | Stage::Mesh, Opcode::ControlBarrier) => {
            Some(Warning::DivergentBarrier)
        }
        (Stage::Fragment, Opcode::ImageQueryLod) => Some(Warning::DivergentDerivative),
        (Stage::Fragment, _) => match opcode.entry()? {
            entry if matches!(entry.class(), Class::Derivative) => {
                Some(Warning::DivergentDerivative)
            }
            entry if entry.name.ends_with("ImplicitLod") => Some(Warning::DivergentSample),
            _ => None,
        },
        _ => None,
    }
}

fn is_descriptor_array(module: &Module, pointer: Value) -> bool {
    // Whatever indexes a descriptor heap may differ without a mark.
    let is_bound = |it: &shaderkiln_ir::Variable| !it.qualifiers.traits.has(Traits::HEAP);
    matches!(
        storage(module, pointer),
        StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
    ) && module.variable(pointer).is_some_and(is_bound)
        && matches!(
            module.types.kind(pointee(module, pointer)),
            TypeKind::Array { .. }
        )
}

/// The components of the input `variable` that are sure to differ.
fn input_lanes(module: &Module, variable: Value) -> Lanes {
    use BuiltIn as B;
    let Some(qualifiers) = module.variable(variable).map(|it| &it.qualifiers) else {
        return 0;
    };
    let stage = module.info.stage;
    // Along an axis on which the workgroup has one invocation, all have the same id.
    let is_wide = |size| Lanes::from(module.constant_bits(size) != Some(1));
    let axes = match module.info.workgroup_size {
        Some([x, y, z]) => is_wide(x) | is_wide(y) << 1 | is_wide(z) << 2,
        None => 0,
    };
    match qualifiers.builtin {
        Some(B::LocalInvocationId | B::GlobalInvocationId) => axes,
        Some(B::LocalInvocationIndex | B::SubgroupLocalInvocationId) => all_if(axes != 0),
        Some(B::FragCoord | B::PointCoord | B::VertexIndex | B::TessCoord | B::LaunchIdKHR) => ALL,
        Some(
            B::InstanceCustomIndexKHR | B::InstanceId | B::PrimitiveId | B::RayGeometryIndexKHR,
        ) => all_if(stage.is_ray_tracing()),
        Some(_) => 0,
        // A flat input, or a block that may hold one, is often the same for a whole draw.
        None => all_if(
            stage == Stage::Fragment
                && pointee(module, variable).is_numeric()
                && !qualifiers.traits.has(Traits::FLAT | Traits::PER_PRIMITIVE),
        ),
    }
}

impl Checker<'_> {
    /// The components in which any of `values` differs.
    fn union(&self, mut values: &[Value]) -> Lanes {
        let mut lanes = 0;
        while let [value, rest @ ..] = values {
            lanes |= self.lanes.get(value.0);
            values = rest;
        }
        lanes
    }

    #[inline(always)]
    fn any_differs(&self, values: &[Value]) -> bool {
        self.union(values) != 0
    }

    fn region(&mut self, region: Region) {
        let module = self.module;
        let mut list = module[region].as_slice();
        while let [value, ref rest @ ..] = *list
            && self.steps_left > 0
        {
            list = rest;
            self.steps_left -= 1;
            let lanes = self.instruction(value);
            self.lanes.set(value.0, lanes);
        }
    }

    /// Follows `value`, and gives how it differs.
    fn instruction(&mut self, value: Value) -> Lanes {
        let module = self.module;
        let operands = module.operands(value);
        let ty = module.ty(value);
        let lanes_of = |index: usize| self.lanes.get(operands[index].0);
        match module[value].op {
            // Most arithmetic is on what does not differ, and then nor does its result.
            Op::Alu(_) | Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_)
                if !self.any_differs(operands) =>
            {
                0
            }
            Op::Extract(index) if module.ty(operands[0]).is_vector() => {
                all_if(lanes_of(0) >> index & 1 != 0)
            }
            Op::Shuffle(picks) => {
                let width = module.ty(operands[0]).rows();
                let both = lanes_of(0) & ((1 << width) - 1) | lanes_of(1) << width;
                (0..ty.rows()).fold(0, |lanes, at| {
                    lanes | (both >> picks[at as usize] & 1) << at
                })
            }
            Op::Construct if ty.is_vector() && ty.rows() as usize == operands.len() => {
                (0..operands.len()).fold(0, |lanes, at| lanes | (lanes_of(at) & 1) << at)
            }
            // An id is divided to find its group, and all the invocations may be in one.
            Op::Alu(Alu::UDiv | Alu::SDiv | Alu::ShiftRightLogical | Alu::ShiftRightArithmetic) => {
                0
            }
            Op::Alu(alu)
                if matches!(alu.shape(), AluShape::Componentwise | AluShape::Commutative)
                    || alu == Alu::Bitcast && ty.rows() == module.ty(operands[0]).rows() =>
            {
                self.union(operands)
            }
            Op::Construct if !ty.is_numeric() => 0,
            Op::Alu(_) | Op::Construct | Op::Extract(_) | Op::Insert(_) => ALL,
            Op::Access => {
                self.check_index(value);
                all_if(self.any_differs(operands))
            }
            Op::Load(_) => self.load(operands[0]),
            Op::Generic(opcode) => self.generic(value, opcode),
            Op::Call(_) => self.call(value),
            _ => {
                self.statement(value);
                0
            }
        }
    }

    fn statement(&mut self, value: Value) {
        let module = self.module;
        let operands = module.operands(value);
        match module[value].op {
            Op::Variable(_) => self.contents.set(value.0, 0),
            Op::Store(_) if is_own_memory(module, operands[0]) => {
                let root = module.root(operands[0]);
                let lanes = self.lanes.get(operands[1].0);
                if root == operands[0] {
                    self.contents.set(root.0, lanes);
                    self.stored.push(root);
                } else if let Some(lane) = self.lane_of(operands[0]) {
                    let others = self.contents.get(root.0) & !lane;
                    self.contents.set(root.0, others | lanes & lane);
                }
            }
            Op::Jump(label) => {
                for (param, argument) in module[label].iter().zip(operands) {
                    let lanes = self.lanes.get(param.0) | self.lanes.get(argument.0);
                    self.lanes.set(param.0, lanes);
                }
            }
            Op::Return => {
                self.result |= operands.first().map_or(0, |it| self.lanes.get(it.0));
                self.returned = self.returned.or(self.branch);
            }
            Op::Loop(_) => children(module, value).for_each(|child| self.region(child)),
            Op::If { .. } | Op::Switch(_) => self.selection(value),
            _ => {}
        }
    }

    fn selection(&mut self, value: Value) {
        let module = self.module;
        let differs = self.any_differs(module.operands(value));
        let results = module.merge_label(value).map_or(&[][..], |it| &module[it]);
        for result in results {
            self.lanes.set(result.0, all_if(differs));
        }
        let outer = self.branch;
        if differs {
            self.branch = Some(module[value].loc);
        }
        let first_store = self.stored.len();
        // A return in one arm keeps no invocation from another.
        let returned_before = self.returned;
        let mut returned = None;
        let mut index = 0;
        while let Some(child) = module.child(value, index) {
            index += 1;
            self.region(child);
            returned = returned.or(std::mem::replace(&mut self.returned, returned_before));
        }
        self.returned = returned;
        self.branch = outer;
        if differs {
            // Only some invocations have made these assignments.
            for variable in self.stored.split_off(first_store) {
                let is_tracked = pointee(module, variable).is_numeric();
                self.contents.set(variable.0, all_if(is_tracked));
            }
        }
    }

    /// The component that `pointer` selects, if it is a fixed one of a whole variable.
    fn lane_of(&self, pointer: Value) -> Option<Lanes> {
        let module = self.module;
        let (Op::Access, &[vector, index]) = (module[pointer].op, module.operands(pointer)) else {
            return None;
        };
        let index = module.constant_bits(index).filter(|&index| index < 4)?;
        (module[vector].op != Op::Access && pointee(module, vector).is_vector())
            .then_some(1 << index)
    }

    fn load(&self, pointer: Value) -> Lanes {
        let module = self.module;
        let root = module.root(pointer);
        let contents = match storage(module, root) {
            StorageClass::Input => input_lanes(module, root),
            _ => self.contents.get(root.0),
        };
        match self.lane_of(pointer) {
            _ if self.lanes.get(pointer.0) != 0 => ALL,
            Some(lane) => all_if(contents & lane != 0),
            None if root == pointer => contents,
            None => 0,
        }
    }

    fn call(&mut self, call: Value) -> Lanes {
        let module = self.module;
        let Op::Call(callee) = module[call].op else {
            return 0;
        };
        if self.depth == MOST_CALLS_DEEP {
            return 0;
        }
        let pairs = || module[callee].params.iter().zip(module.operands(call));
        for (param, argument) in pairs() {
            self.lanes.set(param.0, self.lanes.get(argument.0));
            self.contents.set(param.0, self.contents.get(argument.0));
        }
        let branch = self.branch;
        let returned = self.returned.take();
        let result = std::mem::take(&mut self.result);
        self.branch = branch.or(returned);
        self.depth += 1;
        self.region(module[callee].body);
        self.depth -= 1;
        self.branch = branch;
        self.returned = returned;
        for (param, argument) in pairs() {
            self.contents.set(argument.0, self.contents.get(param.0));
        }
        std::mem::replace(&mut self.result, result)
    }

    fn generic(&mut self, value: Value, opcode: Opcode) -> Lanes {
        let module = self.module;
        let operands = module.operands(value);
        match warning_about(module.info.stage, opcode) {
            Some(name @ Warning::DivergentBarrier) => {
                let message = "only some invocations of the workgroup may reach this barrier";
                let help = "let all reach it, and put only their work under the condition";
                if module.constant_bits(operands[0]) == Some(Scope::Workgroup.0.into()) {
                    self.check_flow(name, value, message, help);
                }
            }
            Some(name @ Warning::DivergentSample) => {
                let message = "only some neighbouring fragments may reach this sample";
                let help = "if the texture has several levels, give the level or the gradients";
                // A rectangle texture has one level.
                let image = module.types.kind(module.ty(operands[0]));
                if !matches!(image, TypeKind::SampledImage(it) if it.dim == Dim::Rect) {
                    self.check_flow(name, value, message, help);
                }
            }
            Some(name) => {
                let message = "only some neighbouring fragments may reach this derivative";
                self.check_flow(name, value, message, "compute it before the branch");
            }
            None => {}
        }
        let is_on_image = opcode.entry().is_some_and(|it| it.class() == Class::Image);
        all_if(is_on_image && self.any_differs(operands))
    }

    /// Warns if only some invocations run `value`.
    fn check_flow(&mut self, name: Warning, value: Value, message: &str, help: &str) {
        let (cause, label) = match (self.branch, self.returned) {
            (Some(branch), _) => (branch, "this differs between invocations"),
            (_, Some(branch)) => (branch, "some invocations return, because this differs"),
            _ => return,
        };
        if (self.wanted)(name) {
            let warning = Diagnostic::named(name, self.module[value].loc, message);
            let warning = warning.with_label(cause, label).with_help(help);
            self.found.push(warning);
        }
    }

    /// Vulkan wants an index into descriptors to be dynamically uniform, unless it is marked.
    fn check_index(&mut self, access: Value) {
        let module = self.module;
        let &[array, index, ..] = module.operands(access) else {
            return;
        };
        if self.lanes.get(index.0) != 0
            && !module[access].flags.has(Flags::NON_UNIFORM)
            && is_descriptor_array(module, array)
            && (self.wanted)(Warning::NonuniformIndex)
        {
            let name = module.variable(array).map_or("", |it| &it.name);
            let message = format!("the index into `{name}` differs between invocations");
            self.found.push(
                Diagnostic::named(Warning::NonuniformIndex, module[access].loc, message)
                    .with_note("some GPUs then use one invocation's descriptor for all")
                    .with_help("wrap it in `nonuniformEXT`, or in HLSL `NonUniformResourceIndex`"),
            );
        }
    }
}
