//! Decides once where each value lives and how each instruction is run. What cannot be run is
//! refused here.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shaderkiln_ir::float_controls::FloatControls;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{
    Alu, AluShape, Coherence, Flags, FunctionId, MatrixLayout, Module, Op, Region, Scalar, Stage,
    Type, TypeKind, Value,
};

use crate::direct::QUAD;
use crate::layout::{Leaf, Placed, Purpose, Shapes};
use crate::memory::UNWRITTEN;
use crate::program::{First, Hop, Moves, Place, Program, Step, Variable};
use crate::{Fault, Outcome, Row, STAGE_INVOCATIONS, SUBGROUP_SIZE, generic, graphics, workgroups};

/// What the registers and variables of one workgroup may take.
const MOST_BYTES: u64 = 1 << 30;

impl Program {
    /// Plans `module`, which must verify, with the bits of some specialisation constants by their
    /// ids. A subgroup's size is a power of two up to 128.
    pub fn new(
        module: Module,
        spec_constants: &[(u32, u64)],
        subgroup_size: u32,
    ) -> Result<Program, Fault> {
        if module.info.stage != Stage::Compute {
            return Err(Fault::new(
                "only compute shaders can be interpreted",
                Loc::NONE,
            ));
        }
        Program::plan(module, Purpose::Dispatch, spec_constants, subgroup_size, 1)
    }

    /// Plans a compute, vertex or fragment shader with every check. The optimiser takes an unset
    /// value to be whatever suits it, so `module` should not have been through that.
    pub fn checked(module: Module, spec_constants: &[(u32, u64)]) -> Result<Program, Fault> {
        let subgroup_size = match module.info.stage {
            Stage::Compute => SUBGROUP_SIZE,
            Stage::Vertex | Stage::Fragment => QUAD,
            _ => {
                let message = "only compute, vertex and fragment shaders can be interpreted";
                return Err(Fault::new(message, Loc::NONE));
            }
        };
        Program::plan(
            module,
            Purpose::CheckedShader,
            spec_constants,
            subgroup_size,
            QUAD,
        )
    }

    /// The same for [`Program::call`]. The entry of `module` may take and return values.
    pub fn for_function(module: Module, spec_constants: &[(u32, u64)]) -> Result<Program, Fault> {
        Program::plan(
            module,
            Purpose::CheckedFunction,
            spec_constants,
            SUBGROUP_SIZE,
            1,
        )
    }

    /// Plans a vertex or fragment shader for [`Program::run_stage`].
    pub fn for_stage(module: Module) -> Result<Program, Fault> {
        Program::plan(
            module,
            Purpose::Reference,
            &[],
            STAGE_INVOCATIONS,
            STAGE_INVOCATIONS,
        )
    }

    /// `width` is the number of invocations, if the module has no workgroup size.
    fn plan(
        module: Module,
        purpose: Purpose,
        spec_constants: &[(u32, u64)],
        subgroup_size: u32,
        width: u32,
    ) -> Result<Program, Fault> {
        let checked = FloatControls::of(&module).check_default_arithmetic(&module);
        checked.map_err(|refusal| Fault::new(refusal.message, refusal.span.first))?;
        let shapes = Shapes::new(module, purpose, spec_constants, subgroup_size);
        let info = &shapes.module.info;
        let entry = shapes.module.entry;
        let count = shapes.module.value_count();
        let size = info.workgroup_size.map_or([width, 1, 1], |size| {
            size.map(|extent| shapes.count(extent))
        });
        let invocations = size
            .iter()
            .fold(1usize, |all, &extent| all.saturating_mul(extent as usize));
        let refuse = |message: &str| Err(Fault::new(message, Loc::NONE));
        if !(1..=1 << 16).contains(&invocations) {
            return refuse("a workgroup must have from 1 to 65,536 invocations");
        }

        let ranges = vec![None; count];
        let steps = std::iter::repeat_with(Step::default).take(count).collect();
        let program = Program {
            shapes,
            size,
            invocations,
            subgroup_size,
            ranges,
            pool: Vec::new(),
            row_count: 0,
            steps,
            constants: Vec::new(),
            allocations: Vec::new(),
            variables: Vec::new(),
            undefined: Vec::new(),
            ports: Vec::new(),
        };
        let mut planner = Planner {
            program,
            results: FxHashMap::default(),
            matrices: FxHashMap::default(),
            shared_blocks: None,
            bytes: 0,
            loc: Loc::NONE,
        };
        planner
            .entry(entry)
            .map_err(|message| Fault::new(message, planner.loc))?;
        Ok(planner.program)
    }
}

pub(crate) struct Planner {
    pub program: Program,
    /// The rows in which each function leaves its result. There is no recursion, so no frames are
    /// needed.
    results: FxHashMap<FunctionId, Vec<Row>>,
    /// For a pointer into a block: the layout of the matrices that it leads to.
    matrices: FxHashMap<Value, MatrixLayout>,
    /// The allocation in which all blocks in shared memory overlap.
    shared_blocks: Option<usize>,
    /// What has been planned so far takes this much.
    bytes: u64,
    loc: Loc,
}

impl Planner {
    fn entry(&mut self, entry: FunctionId) -> Outcome<()> {
        self.parameters()?;
        let result = self.function(entry)?;
        if self.program.shapes.is_checked() {
            self.interface(result)?;
        }
        Ok(())
    }

    /// Memory for each invocation's own `ty`.
    pub(crate) fn private_place(&mut self, ty: Type) -> Outcome<Place> {
        let size = self.program.shapes.size(ty)?;
        let stride = size.min(MOST_BYTES + 1).next_multiple_of(8);
        self.spend(stride * self.program.invocations as u64)?;
        let allocations = &mut self.program.allocations;
        allocations.push(stride as usize * self.program.invocations);
        Ok(Place::Own {
            allocation: allocations.len() - 1,
            stride: stride as usize,
        })
    }

    /// Counts memory against [`MOST_BYTES`], before it is allocated.
    fn spend(&mut self, bytes: u64) -> Outcome<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MOST_BYTES {
            Err("a workgroup needs over 1 GiB to be interpreted".into())
        } else {
            Ok(())
        }
    }

    /// New rows for a value of `ty`.
    fn fresh(&mut self, ty: Type) -> Outcome<Vec<Row>> {
        let first = self.program.row_count;
        let width = self.program.shapes.width(ty)?;
        self.spend(width as u64 * 8 * self.program.invocations as u64)?;
        self.program.row_count += width as Row;
        Ok((first..self.program.row_count).collect())
    }

    /// Records that `value` lives in `rows`.
    fn give(&mut self, value: Value, rows: &[Row]) -> Outcome<()> {
        self.spend(size_of_val(rows) as u64)?;
        let start = self.program.pool.len();
        self.program.pool.extend(rows);
        self.program.ranges[value.index()] = Some(start..start + rows.len());
        Ok(())
    }

    /// The rows of `value`. One that has none yet is a global, a parameter, or the instruction
    /// being planned.
    pub(crate) fn rows(&mut self, value: Value) -> Outcome<Vec<Row>> {
        if self.program.ranges[value.index()].is_none() {
            let known = self.program.shapes.known(value);
            let inst = self.program.module()[known];
            let rows = match inst.op {
                Op::Constant(bits) => self.filled(inst.ty, bits)?,
                Op::Literal(word) => self.filled(Type::U32, word.into())?,
                Op::Composite => {
                    let parts = self.all(&self.operands(known))?;
                    self.composed(inst.ty, &parts)?
                }
                Op::Null => self.filled(inst.ty, 0)?,
                Op::Undef => {
                    let rows = self.filled(inst.ty, u64::from_le_bytes([UNWRITTEN; 8]))?;
                    self.program.undefined.extend(&rows);
                    rows
                }
                Op::Variable(_) => vec![self.variable(value)?],
                _ if inst.flags.has(Flags::SPECIALISED) => {
                    return Err("this constant cannot be interpreted".into());
                }
                _ => self.fresh(inst.ty)?,
            };
            self.give(value, &rows)?;
        }
        Ok(self.program.rows(value).to_vec())
    }

    fn operands(&self, value: Value) -> Vec<Value> {
        self.program.module().operands(value).to_vec()
    }

    /// The rows of the values, end to end.
    fn all(&mut self, values: &[Value]) -> Outcome<Vec<Row>> {
        values.iter().try_fold(Vec::new(), |mut all, &value| {
            self.rows(value).map(|rows| all.extend(rows)).map(|()| all)
        })
    }

    /// The rows of a constant whose every component has the low bits of `bits`.
    fn filled(&mut self, ty: Type, bits: u64) -> Outcome<Vec<Row>> {
        let mut rows = Vec::new();
        let mut by_scalar = FxHashMap::default();
        for Leaf { scalar, .. } in self.program.shapes.leaves(Placed { ty, matrix: None })? {
            if let Entry::Vacant(entry) = by_scalar.entry(scalar) {
                let row = *entry.insert(self.fresh(Type::U32)?[0]);
                self.program.constants.push((row, bits & scalar.mask()));
            }
            rows.extend(by_scalar.get(&scalar));
        }
        Ok(rows)
    }

    /// Finds a variable its memory, and gives the row of its address.
    fn variable(&mut self, value: Value) -> Outcome<Row> {
        let module = self.program.module();
        let (Some(variable), Some((ty, storage))) = (
            module.variable(value),
            module.types.as_pointer(module.ty(value)),
        ) else {
            return Err("a variable has no pointer type".into());
        };
        let qualifiers = &variable.qualifiers;
        let is_block = module.types.as_struct(ty).is_some_and(|it| it.block);
        let set = qualifiers.set.unwrap_or(0);
        let binding = qualifiers.binding.unwrap_or(0);
        let is_reference = self.program.shapes.is_reference();
        let is_checked = self.program.shapes.is_checked();
        // In a checked program, a built-in that is not a workgroup's is an input like any other.
        let is_known =
            |builtin| workgroups::builtin(&self.program, builtin, 0, [[0; 3]; 2]).is_ok();
        let builtin =
            (qualifiers.builtin).filter(|&it| !is_reference && (!is_checked || is_known(it)));
        let first = variable
            .initializer
            .map(First::Value)
            .or(builtin.map(First::BuiltIn));
        let place = match storage {
            StorageClass::Uniform | StorageClass::StorageBuffer => Place::Buffer { set, binding },
            // The handles at a binding are in a buffer of their own.
            StorageClass::UniformConstant if is_checked => {
                self.program.shapes.size(ty)?;
                Place::Buffer { set, binding }
            }
            StorageClass::PushConstant => Place::PushConstants,
            StorageClass::Workgroup => {
                let size = self.program.shapes.size(ty)?;
                self.spend(size)?;
                let next = self.program.allocations.len();
                let allocation = if is_block {
                    *self.shared_blocks.get_or_insert(next)
                } else {
                    next
                };
                self.program.allocations.resize(next.max(allocation + 1), 0);
                self.program.allocations[allocation] =
                    self.program.allocations[allocation].max(size as usize);
                Place::Own {
                    allocation,
                    stride: 0,
                }
            }
            StorageClass::Function | StorageClass::Private | StorageClass::Input => {
                self.private_place(ty)?
            }
            StorageClass::Output if is_checked => self.private_place(ty)?,
            _ if is_reference => self.private_place(ty)?,
            _ => {
                self.program.shapes.size(ty)?;
                return Err(format!(
                    "a variable in {storage:?} storage cannot be interpreted"
                ));
            }
        };
        // What a workgroup's start will need must have rows, or be refused, now.
        match first {
            Some(First::Value(initializer)) => drop(self.rows(initializer)?),
            Some(First::BuiltIn(builtin)) => {
                drop(workgroups::builtin(&self.program, builtin, 0, [[0; 3]; 2])?)
            }
            None => {}
        }
        let leaves = first
            .as_ref()
            .map(|_| self.program.shapes.leaves(Placed { ty, matrix: None }))
            .transpose()?;
        let row = self.fresh(Type::U64)?[0];
        if let (StorageClass::Function, Place::Own { allocation, stride }) = (storage, place) {
            self.program.steps[value.index()] = Step::Forget { allocation, stride };
        }
        self.program.variables.push(Variable {
            row,
            place,
            first: first.zip(leaves),
        });
        Ok(row)
    }

    fn moves(&mut self, to: Vec<Row>, from: Vec<Row>) -> Moves {
        let pairs: Box<[(Row, Row)]> = to
            .into_iter()
            .zip(from)
            .filter(|(to, from)| to != from)
            .collect();
        let written: rustc_hash::FxHashSet<Row> = pairs.iter().map(|pair| pair.0).collect();
        Moves {
            overlap: pairs.iter().any(|pair| written.contains(&pair.1)),
            pairs,
        }
    }

    /// The copies that give `params` their arguments.
    fn pass(&mut self, params: &[Value], arguments: &[Value]) -> Outcome<Moves> {
        let to = self.all(params)?;
        let from = self.all(arguments)?;
        Ok(self.moves(to, from))
    }

    /// Plans a function, once, and gives the rows of its result.
    fn function(&mut self, id: FunctionId) -> Outcome<Vec<Row>> {
        if !self.results.contains_key(&id) {
            let result = self.program.module()[id].result;
            let body = self.program.module()[id].body;
            let rows = self.fresh(result)?;
            self.results.insert(id, rows);
            self.region(id, body)?;
        }
        Ok(self.results[&id].clone())
    }

    fn region(&mut self, function: FunctionId, region: Region) -> Outcome<()> {
        for value in self.program.module()[region].clone() {
            let loc = self.program.module()[value].loc;
            self.loc = if loc.is_none() { self.loc } else { loc };
            if let Some(step) = self.step(function, value)? {
                self.program.steps[value.index()] = step;
            }
            let mut index = 0;
            while let Some(child) = self.program.module().child(value, index) {
                self.region(function, child)?;
                index += 1;
            }
        }
        Ok(())
    }

    /// Gives `value` its rows, and says what is left to do when it runs.
    fn step(&mut self, function: FunctionId, value: Value) -> Outcome<Option<Step>> {
        let inst = self.program.module()[value];
        let operands = self.operands(value);
        match inst.op {
            Op::Extended { set, .. } if self.program.module()[set] == "NonSemantic.DebugPrintf" => {
                self.all(operands.get(1..).unwrap_or_default())?;
                return Ok(Some(Step::Print));
            }
            Op::Extended { set, .. } if self.program.module()[set].starts_with("NonSemantic.") => {
                return Ok(None);
            }
            Op::Generic(Opcode::CooperativeMatrixLengthKHR)
                if self.program.shapes.known(value) != value =>
            {
                return self.rows(value).map(|_| None);
            }
            Op::Extended { set, number } => {
                return Err(format!(
                    "{} {number} cannot be interpreted",
                    self.program.module()[set]
                ));
            }
            _ => {}
        }
        let given = self.all(&operands)?;
        if let Some(rows) = self.rearranged(value, &given)? {
            return self.give(value, &rows).map(|()| None);
        }
        let own = self.rows(value)?;
        let shared = |access: shaderkiln_ir::MemoryAccess| {
            access.volatile || access.coherence > Coherence::Workgroup
        };
        Ok(Some(match inst.op {
            Op::Variable(_) => return Ok(None),
            Op::Alu(alu) => self.alu(alu, value, &own, &operands),
            Op::Access => Step::Access(self.hops(value, &operands)?),
            Op::Load(access) => Step::Load {
                leaves: self.leaves(operands[0])?,
                shared: shared(access),
            },
            Op::Store(access) => Step::Store {
                leaves: self.leaves(operands[0])?,
                shared: shared(access),
            },
            Op::ArrayLength(member) => {
                let (offset, array) = self
                    .program
                    .shapes
                    .member(self.program.pointee(operands[0]), member)?;
                Step::ArrayLength {
                    offset,
                    stride: self.program.shapes.element(array)?.0.max(1),
                }
            }
            Op::Call(callee) => {
                let arguments =
                    self.pass(&self.program.module()[callee].params.clone(), &operands)?;
                let result = self.function(callee)?;
                Step::Call {
                    arguments,
                    result: self.moves(own, result),
                }
            }
            Op::Generic(opcode)
                if self.program.shapes.is_checked()
                    && graphics::is_known(self.program.module(), value, opcode)? =>
            {
                Step::Graphics(opcode)
            }
            Op::Generic(opcode) => match generic::check(&self.program, value, opcode) {
                Err(_) if self.program.shapes.is_reference() => Step::Outside,
                checked => checked.map(|()| Step::Generic(opcode))?,
            },
            Op::Stop(_) if self.program.shapes.is_reference() => Step::Outside,
            Op::Stop(Opcode::Kill | Opcode::TerminateInvocation) => Step::Discard,
            Op::Loop(id) => {
                let module = self.program.module();
                Step::Control(self.pass(&module[module[id].header].clone(), &operands)?)
            }
            Op::Jump(label) => {
                Step::Control(self.pass(&self.program.module()[label].clone(), &operands)?)
            }
            Op::Return => Step::Control(self.moves(self.results[&function].clone(), given)),
            Op::If { .. } | Op::Switch(_) | Op::Unreachable | Op::Stop(_) => {
                Step::Control(Moves::default())
            }
            op => return Err(format!("{op:?} cannot be interpreted")),
        }))
    }

    /// The rows of a composite with these `parts`. A cooperative matrix has one for all.
    fn composed(&mut self, ty: Type, parts: &[Row]) -> Outcome<Vec<Row>> {
        let width = self.program.shapes.width(ty)?;
        Ok(parts.iter().copied().cycle().take(width).collect())
    }

    /// The rows of an instruction that only picks among those `given` by its operands.
    fn rearranged(&mut self, value: Value, given: &[Row]) -> Outcome<Option<Vec<Row>>> {
        let module = self.program.module();
        let inst = module[value];
        let whole = module
            .operands(value)
            .first()
            .map_or(Type::VOID, |&it| module.ty(it));
        let shapes = &mut self.program.shapes;
        Ok(Some(match inst.op {
            Op::Construct => self.composed(inst.ty, given)?,
            Op::Alu(Alu::Bitcast) if shapes.matrix(inst.ty).is_some() => given.to_vec(),
            Op::Generic(Opcode::CopyObject | Opcode::ExpectKHR) => {
                given[..shapes.width(whole)?].to_vec()
            }
            Op::Extract(index) => given[shapes.components_of(whole, index)?].to_vec(),
            Op::Insert(index) => {
                let (all, part) = given.split_at(shapes.width(whole)?);
                let mut all = all.to_vec();
                all[shapes.components_of(whole, index)?].copy_from_slice(part);
                all
            }
            Op::Shuffle(picks) => picks[..inst.ty.rows() as usize]
                .iter()
                .map(|&pick| given[pick as usize])
                .collect(),
            _ => return Ok(None),
        }))
    }

    fn alu(&self, alu: Alu, value: Value, own: &[Row], operands: &[Value]) -> Step {
        let shapes = &self.program.shapes;
        let [to, from] = [value, operands[0]]
            .map(|it| shapes.scalar(shapes.module.ty(it)).unwrap_or(Scalar::U64));
        let alu_of_components = match (alu, alu.shape()) {
            // Its exponent needs extending first.
            (Alu::Ldexp, _) => return Step::Whole(alu),
            (Alu::MatrixTimesScalar, _) if to.is_integer() => Alu::IMul,
            (Alu::VectorTimesScalar | Alu::MatrixTimesScalar, _) => Alu::FMul,
            (_, AluShape::Componentwise | AluShape::Commutative) => alu,
            _ => return Step::Whole(alu),
        };
        let component = |(index, &result): (usize, &Row)| {
            // A scalar operand goes with every component. Operands that it lacks are never read.
            let mut all = [result; 5];
            for (slot, &operand) in all[1..].iter_mut().zip(operands) {
                let rows = self.program.rows(operand);
                *slot = rows[index % rows.len()];
            }
            all
        };
        Step::Components {
            alu: alu_of_components,
            to,
            from,
            rows: own.iter().enumerate().map(component).collect(),
        }
    }

    fn placed(&self, pointer: Value) -> Placed {
        Placed {
            ty: self.program.pointee(pointer),
            matrix: self.matrices.get(&pointer).copied(),
        }
    }

    fn leaves(&mut self, pointer: Value) -> Outcome<Box<[Leaf]>> {
        let leaves = self.program.shapes.leaves(self.placed(pointer))?;
        self.spend(size_of_val(&*leaves) as u64).map(|()| leaves)
    }

    /// What each index of the access `value` does to the address.
    fn hops(&mut self, value: Value, operands: &[Value]) -> Outcome<Box<[Hop]>> {
        let mut placed = self.placed(operands[0]);
        let mut hops = Vec::new();
        for &index in &operands[1..] {
            let module = self.program.module();
            let row = self.program.rows(index)[0];
            let kind = module.types.kind(placed.ty);
            let scalar = module.ty(index).component().unwrap_or(Scalar::U32);
            let storage = module
                .types
                .as_pointer(module.ty(operands[0]))
                .map(|(_, storage)| storage);
            let descriptors = module.variable(operands[0]).filter(|_| {
                hops.is_empty()
                    && matches!(
                        storage,
                        Some(StorageClass::Uniform | StorageClass::StorageBuffer)
                    )
            });
            let descriptors = descriptors.map(|it| (it.qualifiers.set, it.qualifiers.binding));
            let (hop, part) = match (kind, descriptors) {
                (TypeKind::Array { element, .. }, Some((set, binding))) => {
                    if module.types.as_struct(element).is_none() {
                        return Err("an array of arrays of blocks cannot be interpreted".into());
                    }
                    let hop = Hop::Descriptor {
                        row,
                        set: set.unwrap_or(0),
                        binding: binding.unwrap_or(0),
                    };
                    (
                        hop,
                        Placed {
                            ty: element,
                            matrix: None,
                        },
                    )
                }
                (TypeKind::Struct(_), _) => {
                    let shapes = &mut self.program.shapes;
                    shapes
                        .member(placed.ty, shapes.count(index))
                        .map(|(offset, part)| (Hop::Offset(offset), part))?
                }
                _ => {
                    let (stride, part) = self.program.shapes.element(placed)?;
                    (
                        Hop::Index {
                            row,
                            scalar,
                            stride,
                            count: self.program.shapes.part_count(placed.ty),
                        },
                        part,
                    )
                }
            };
            hops.push(hop);
            placed = part;
        }
        self.matrices
            .extend(placed.matrix.map(|matrix| (value, matrix)));
        Ok(hops.into())
    }
}
