//! Makes every use of an image, sampler or acceleration structure lead straight to one global
//! variable.
//!
//! ```text
//! h = if c { yield load a[0] } else { yield load a[i] }        j = if c { yield 0 } else { yield i }
//! sample h                                                =>   sample (load a[j])
//! ```
//!
//! Inlining has dealt with handles that are only passed to functions. If any are also stored,
//! merged or put in composites, each of those becomes a *token*: two integers, naming a variable
//! and an element of it. Tokens are ordinary data, which the optimiser then follows as far as it
//! can. Each use loads the handle again, in a switch over the variables that its token may still
//! name.

use shaderkiln_ir::lean::{CollectVec, Map, PushEach, Set, sort_by_number};
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Alu, Case, Flags, Memory, Module, Op, Scalar, Switch, Type, TypeKind, Value};

use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{Builder, add_param, indexed, path, pointee, rewrite_region, types_holding};
use crate::pass::{Body, Pass, Role};
use crate::table::Lists;

pub const PASS: Pass = Pass {
    name: "lower_handles",
    role: Role::Required,
    body: Body::Fallible(run),
};

const TOKEN: Type = Type::vector(Scalar::U32, 2);
/// Turns a token back into a handle while the optimiser runs.
const REDEEM: Op = Op::Generic(Opcode::CopyObject);
/// The most handles that one load may copy.
const MOST_COPIED: u32 = 4096;
/// How many values the search for a token's sources looks at, before it settles for every source of
/// the type.
const MOST_TRACED: usize = 256;

/// The handles that a token's first component names, among which its second chooses.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Source {
    variable: Value,
    /// The way from the variable to a handle: the index of a member, or `None` for any element of
    /// an array.
    steps: Vec<Option<Value>>,
    ty: Type,
    flags: Flags,
}

struct Lowering {
    /// By type: whether it is or holds a handle.
    holds: Vec<bool>,
    /// For such a type, the one that has tokens in place of its handles.
    lowered: Map<Type, Type>,
    /// The type that each value had before it held tokens.
    retyped: Map<Value, Type>,
    /// By the number in a token's first component.
    sources: Vec<Source>,
    numbers: Map<Source, usize>,
    /// The arguments of each label parameter.
    arguments: Lists<Value>,
    /// The first refusal.
    error: Option<Diagnostic>,
}

fn run(context: &mut Context) -> Result<bool, Diagnostic> {
    let bodies = context.calls.bodies(context.module);
    let module = &mut *context.module;
    let holds = types_holding(module, &|ty| module.types.is_handle(ty));
    let mut this = Lowering {
        holds,
        lowered: Map::default(),
        retyped: Map::default(),
        sources: Vec::new(),
        numbers: Map::default(),
        arguments: Lists::new(),
        error: None,
    };
    if !this.holds[Type::VOID.index()..].contains(&true) {
        return Ok(false);
    }
    let mut needed = module
        .globals
        .iter()
        .any(|&global| this.holds_tokens(module, global));
    let surveyed = if this.may_hold_tokens(module) {
        &bodies[..]
    } else {
        &[]
    };
    for &body in surveyed {
        module.walk(body, &mut |value| {
            let holds =
                |&value: &Value| !module.ty(value).is_numeric() && this.holds_tokens(module, value);
            needed |= holds(&value)
                || module
                    .target(value)
                    .is_some_and(|label| module[label].iter().any(holds));
        });
    }
    if !needed {
        return Ok(false);
    }

    // First, handles that are kept anywhere become tokens, and each use redeems one.
    for global in module.globals.clone() {
        this.retype(module, global);
    }
    for &body in &bodies {
        rewrite_region(module, body, &mut |build, value| {
            this.tokenise(build, value)
        });
    }
    this.error.take().map_or(Ok(()), Err)?;

    // Then the optimiser follows the tokens, even at `-O0`. Most become constants.
    context.between_states = true;
    crate::pipeline::optimise(context)?;
    context.between_states = false;

    // Last, each user of a redeemed handle loads it again. The redemptions themselves, and the
    // sampled images made of them, are dropped, as each user makes its own copies.
    let bodies = context.calls.bodies(context.module);
    let module = &mut *context.module;
    for &body in &bodies {
        module.walk(body, &mut |value| {
            let params = module.target(value).map_or(&[][..], |label| &module[label]);
            for (param, &from) in params.iter().zip(module.operands(value)) {
                this.arguments.push(param.0, from);
            }
        });
        rewrite_region(module, body, &mut |build, value| {
            if !is_redeemed(build.module, value) {
                this.redeem(build, value, &mut Vec::new());
            }
        });
    }
    this.error.map_or(Ok(true), Err)
}

/// Whether `value` is a handle that comes from a token, or a sampled image or texel pointer made
/// from one.
fn is_redeemed(module: &Module, value: Value) -> bool {
    redemption(module, value, &[]).is_some()
}

/// The first redemption that `value` is or derives from, apart from those `chosen`.
fn redemption(module: &Module, value: Value, chosen: &[(Value, usize)]) -> Option<Value> {
    match module[value].op {
        REDEEM if module.types.is_handle(module.ty(value)) => chosen
            .iter()
            .all(|&(done, _)| done != value)
            .then_some(value),
        Op::Generic(Opcode::SampledImage | Opcode::Image | Opcode::ImageTexelPointer) => module
            .operands(value)
            .iter()
            .find_map(|&operand| redemption(module, operand, chosen)),
        _ => None,
    }
}

impl Lowering {
    fn refuse(&mut self, loc: Loc, message: &str) {
        let why = "in Vulkan, each use of an image or sampler must lead back to a uniform variable";
        self.error
            .get_or_insert_with(|| Diagnostic::error(loc, message).with_note(why));
    }

    fn type_holds(&self, ty: Type) -> bool {
        self.holds.get(ty.index()) == Some(&true)
    }

    /// Whether any instruction does, reached or not. This is quicker than a walk, and seldom true.
    fn may_hold_tokens(&self, module: &Module) -> bool {
        let instructions = module.instructions();
        let mut at = 0;
        while at < instructions.len() {
            let inst = &instructions[at];
            if inst.ty.0 > Type::VOID.0
                && !matches!(inst.op, Op::Forward(_))
                && self.holds_tokens(module, Value(at as u32))
            {
                return true;
            }
            at += 1;
        }
        false
    }

    /// Whether `value` is, holds or points at handles that do not come straight from a descriptor.
    fn holds_tokens(&self, module: &Module, value: Value) -> bool {
        let is_own = |ty| module.memory(ty).has(Memory::LOCAL.with(Memory::PRIVATE));
        let ty = module.ty(value);
        match module.types.as_pointer(ty) {
            Some((pointee, _)) => self.type_holds(pointee) && is_own(ty),
            None if !self.type_holds(ty) => false,
            None => match module[value].op {
                Op::Load(_) => {
                    !module.types.is_handle(ty) || is_own(module.ty(module.operand(value, 0)))
                }
                op => !is_opaque(op),
            },
        }
    }

    /// `ty` with a token in place of each handle.
    fn lower(&mut self, module: &mut Module, ty: Type) -> Type {
        if let Some(&lowered) = self.lowered.get(&ty) {
            return lowered;
        }
        let lowered = match module.types.kind(ty) {
            TypeKind::Pointer { pointee, storage } if self.type_holds(pointee) => {
                let pointee = self.lower(module, pointee);
                module.types.pointer(pointee, storage)
            }
            _ if !self.type_holds(ty) => ty,
            TypeKind::Array {
                element, length, ..
            } => {
                let element = self.lower(module, element);
                module.types.array(element, length)
            }
            TypeKind::Struct(_) => {
                let mut definition = module.types.as_struct(ty).expect("a struct").clone();
                for member in &mut definition.members {
                    member.ty = self.lower(module, member.ty);
                    member.qualifiers = Default::default();
                }
                module.types.add_struct(definition)
            }
            _ => TOKEN,
        };
        self.lowered.insert(ty, lowered);
        lowered
    }

    /// Gives `value` its lowered type, if it holds tokens.
    fn retype(&mut self, module: &mut Module, value: Value) {
        if self.holds_tokens(module, value) {
            let ty = module.ty(value);
            self.retyped.insert(value, ty);
            module[value].ty = self.lower(module, ty);
            if let Op::Variable(id) = module[value].op {
                module[id].qualifiers = Default::default();
            }
        }
    }

    /// Appends `value`. An instruction that needs a real handle redeems the token that it is given,
    /// and one that only moves a handle about takes a token for it.
    fn tokenise(&mut self, build: &mut Builder, value: Value) {
        let op = build.module[value].op;
        for param in build
            .module
            .target(value)
            .map_or(Vec::new(), |label| build.module[label].clone())
        {
            self.retype(build.module, param);
        }
        for index in 0..build.module.operands(value).len() {
            let mut operand = build.module.operand(value, index);
            // A loop's parameters are used before the loop itself is reached here.
            if build.module[operand].op == Op::Param {
                self.retype(build.module, operand);
            }
            let ty = build.module.ty(operand);
            if let (true, Some(&original)) = (is_opaque(op), self.retyped.get(&operand)) {
                let original = match build.module.types.as_pointer(original) {
                    Some((pointee, _)) => {
                        operand = build.load(operand);
                        pointee
                    }
                    None => original,
                };
                operand = build.add(REDEEM, original, &[operand]);
            } else if !is_opaque(op) && self.type_holds(ty) {
                operand = match build.module[operand].op {
                    Op::Load(_) => self.load_tokens(build, operand),
                    Op::Undef | Op::Null => {
                        let lowered = self.lower(build.module, ty);
                        build.module.undef(lowered)
                    }
                    _ => {
                        return self.refuse(
                            build.loc,
                            "a handle made by a constructor cannot be stored or chosen",
                        );
                    }
                };
            }
            build.module.operands_mut(value)[index] = operand;
        }
        let from_descriptors = matches!(op, Op::Load(_))
            && !self.retyped.contains_key(&build.module.operand(value, 0));
        if !from_descriptors {
            self.retype(build.module, value);
        } else if self.holds_tokens(build.module, value) {
            // Each user of a whole array or struct of descriptors has made its own tokens.
            return;
        }
        build.list.push(value);
    }

    /// The tokens for what `load` reads from a uniform variable.
    fn load_tokens(&mut self, build: &mut Builder, load: Value) -> Value {
        let pointer = build.module.operand(load, 0);
        let variable = build.module.root(pointer);
        let mut indices = path(build.module, pointer);
        if build.module.variable(variable).is_none() {
            self.refuse(
                build.loc,
                "a handle from a descriptor heap cannot be stored or chosen",
            );
        }
        let mut flags = Flags::NONE;
        let mut link = pointer;
        while link != variable {
            flags |= build.module[link].flags & Flags::NON_UNIFORM;
            link = build.module.operand(link, 0);
        }
        self.tokens(build, variable, &mut indices, flags, &mut { MOST_COPIED })
    }

    /// The tokens for the part of `variable` at `indices`: one for a handle, and a composite of
    /// them for an array or a struct. `budget` counts down the parts that may still be copied.
    fn tokens(
        &mut self,
        build: &mut Builder,
        variable: Value,
        indices: &mut Vec<Value>,
        flags: Flags,
        budget: &mut u32,
    ) -> Value {
        let mut ty = pointee(build.module, variable);
        // The indices into arrays at every level are flattened to one number, the outermost
        // highest.
        let mut steps = Vec::new();
        let mut element = None;
        for &index in indices.iter() {
            if let TypeKind::Array { length, .. } = build.module.types.kind(ty) {
                let index = build.unsigned(index);
                element = Some(match (element, length) {
                    (Some(outer), Some(length)) => {
                        let length = build.unsigned(length);
                        let first = build.add(Op::Alu(Alu::IMul), Type::U32, &[outer, length]);
                        build.add(Op::Alu(Alu::IAdd), Type::U32, &[first, index])
                    }
                    _ => index,
                });
                steps.push(None);
            } else {
                steps.push(Some(index));
            }
            ty = indexed(build.module, ty, index);
        }
        let lowered = self.lower(build.module, ty);
        if !self.type_holds(ty) {
            let pointer = build.access(variable, indices);
            return build.load(pointer);
        }
        if build.module.types.is_handle(ty) {
            let source = Source {
                variable,
                steps,
                ty,
                flags,
            };
            let number = *self
                .numbers
                .get_or_insert(source.clone(), self.sources.len());
            if number == self.sources.len() {
                self.sources.push(source);
            }
            let parts = [
                build.module.constant_u32(number as u32),
                element.unwrap_or(build.module.constant_u32(0)),
            ];
            return build.add(Op::Construct, TOKEN, &parts);
        }
        let Some(count) = build.module.part_count(ty).filter(|count| count <= budget) else {
            self.refuse(
                build.loc,
                "only an array of at most 4,096 handles, and of a fixed size, can be copied",
            );
            return build.module.undef(lowered);
        };
        *budget -= count;
        let mut parts = Vec::new();
        for index in 0..count {
            indices.push(build.module.constant_i32(index as i32));
            parts.push(self.tokens(build, variable, indices, flags, budget));
            indices.pop();
        }
        build.add(Op::Construct, lowered, &parts)
    }

    /// The sources of type `ty` that `token` may name.
    fn candidates(&self, module: &Module, token: Value, ty: Type) -> Vec<usize> {
        let mut pending = vec![token];
        let mut seen = Set::default();
        let mut named = Vec::new();
        while let Some(value) = pending.pop() {
            let is_short = seen.len() < MOST_TRACED;
            match module[value].op {
                _ if !seen.insert(value) => {}
                Op::Undef => {}
                Op::Constant(number) => named.push(number as usize),
                // Only the first component matters here, and an insertion at 1 leaves it alone.
                Op::Composite | Op::Construct | Op::Insert(1) => {
                    pending.push(module.operand(value, 0))
                }
                Op::Alu(Alu::Select) if is_short => {
                    pending.extend_from_slice(&module.operands(value)[1..])
                }
                Op::Param if is_short => pending.push_each(self.arguments.get(value.0)),
                // The trail is lost, so it may be any.
                _ => (named, pending) = ((0..self.sources.len()).collect_vec(), Vec::new()),
            }
        }
        named.retain(|&number| {
            self.sources
                .get(number)
                .is_some_and(|source| source.ty == ty)
        });
        sort_by_number(&mut named, &|&number| number as u64);
        named
    }

    /// Appends `user`, or copies of it, with a source chosen for each of its tokens. Gives its
    /// value.
    fn redeem(
        &mut self,
        build: &mut Builder,
        user: Value,
        chosen: &mut Vec<(Value, usize)>,
    ) -> Value {
        let module = &*build.module;
        let open = module
            .operands(user)
            .iter()
            .find_map(|&operand| redemption(module, operand, chosen));
        let Some(handle) = open else {
            if chosen.is_empty() {
                build.list.push(user);
                return user;
            }
            return self.copy(build, user, chosen);
        };
        let token = module.operand(handle, 0);
        let ty = module.ty(user);
        let loc = build.loc;
        let candidates = self.candidates(module, token, module.ty(handle));
        let mut with = |this: &mut Self, build: &mut Builder, source| {
            chosen.push((handle, source));
            let result = this.redeem(build, user, chosen);
            chosen.pop();
            result
        };
        let result = match candidates[..] {
            [] => {
                self.refuse(loc, "this image or sampler is never given a value");
                return user;
            }
            [only] => with(self, build, only),
            _ => {
                let merge = build.module.add_label();
                let mut cases = Vec::new();
                for source in candidates {
                    let region = build.module.add_region();
                    let mut list = Vec::new();
                    let mut arm = Builder {
                        module: build.module,
                        list: &mut list,
                        loc,
                    };
                    let result = with(self, &mut arm, source);
                    arm.add(
                        Op::Jump(merge),
                        Type::VOID,
                        &[result][..(ty != Type::VOID) as usize],
                    );
                    build.module[region] = list;
                    cases.push(Case {
                        values: vec![source as u64],
                        region,
                    });
                }
                let default = cases.pop().expect("several cases").region;
                let switch = build.module.add_switch(Switch {
                    cases,
                    default,
                    merge,
                });
                let selector = build.extract(token, 0);
                let switch = build.add(Op::Switch(switch), Type::VOID, &[selector]);
                if ty == Type::VOID {
                    switch
                } else {
                    add_param(build.module, merge, ty, Flags::NONE, loc)
                }
            }
        };
        if chosen.is_empty() {
            build.module.replace(user, result);
        }
        result
    }

    /// A copy of `value` that takes its handles from the chosen sources.
    fn copy(&self, build: &mut Builder, value: Value, chosen: &[(Value, usize)]) -> Value {
        let inst = build.module[value];
        let Some(&(_, source)) = chosen.iter().find(|&&(handle, _)| handle == value) else {
            let mut operands = build.module.operands(value).to_vec();
            for operand in &mut operands {
                if is_redeemed(build.module, *operand) {
                    *operand = self.copy(build, *operand, chosen);
                }
            }
            let copy = build
                .module
                .add(inst.op, inst.ty, &operands, inst.flags, inst.loc);
            build.list.push(copy);
            return copy;
        };
        let source = &self.sources[source];
        let mut ty = pointee(build.module, source.variable);
        let mut lengths = Vec::new();
        for step in &source.steps {
            lengths.push(
                if let TypeKind::Array { length, .. } = build.module.types.kind(ty) {
                    length
                } else {
                    None
                },
            );
            ty = indexed(build.module, ty, step.unwrap_or(source.variable));
        }
        let outermost = source.steps.iter().position(Option::is_none);
        let token = build.module.operand(value, 0);
        let mut element = if outermost.is_some() {
            build.extract(token, 1)
        } else {
            token
        };
        // Undo the flattening that `tokens` did, from the innermost array out.
        let mut indices = Vec::new();
        for (at, (step, length)) in source.steps.iter().zip(lengths).enumerate().rev() {
            let mut index = step.unwrap_or(element);
            if let Some(length) = length.filter(|_| Some(at) != outermost) {
                let operands = [element, build.unsigned(length)];
                index = build.add(Op::Alu(Alu::UMod), Type::U32, &operands);
                element = build.add(Op::Alu(Alu::UDiv), Type::U32, &operands);
            }
            indices.insert(0, index);
        }
        let pointer = build.access(source.variable, &indices);
        if pointer != source.variable {
            build.module[pointer].flags |= source.flags;
        }
        build.load(pointer)
    }
}
