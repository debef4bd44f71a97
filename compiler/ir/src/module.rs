//! The module: one shader, and the arenas that hold its parts.

use std::ops::{Index, IndexMut};

use crate::constants::Interned;
use crate::debug::{DebugInfo, SourceFunctionId};
use crate::lean::{List, Map};
use crate::source::Loc;
use crate::spv::StorageClass;
use crate::{
    Flags, Inst, Label, Loop, LoopId, Op, Region, ShaderInfo, Stage, StringId, Switch, SwitchId,
    Type, Types, Value, Variable, VariableId,
};

handle! {
    /// A [`Function`]'s entry in its module.
    FunctionId
}

/// A function.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in the source.
    pub name: String,
    /// Its parameters, each an [`Op::Param`].
    pub params: Vec<Value>,
    /// The type that it returns.
    pub result: Type,
    /// What it runs.
    pub body: Region,
    /// Where it is defined.
    pub loc: Loc,
    /// Whether the author asks for it to be inlined, or not to be.
    pub inline: Option<bool>,
    /// With debug information, what it is in the source.
    pub source: Option<SourceFunctionId>,
}

/// One shader.
///
/// Index it with a handle to reach an instruction, a region's instructions, a label's parameters, a
/// loop, a switch, a variable or a function. Arenas only grow: what the entry point no longer
/// reaches is garbage until a sweep.
#[derive(Clone, Debug)]
pub struct Module {
    /// What is known of the shader as a whole.
    pub info: ShaderInfo,
    /// Its types.
    pub types: Types,
    /// The function that the pipeline calls. It takes and returns nothing.
    pub entry: FunctionId,
    /// Every function, called or not.
    pub functions: Vec<Function>,
    /// The global variables, used or not, in the order of their declarations.
    pub globals: Vec<Value>,
    /// The specialisation constants that the source declares, used or not, in order.
    pub spec_constants: Vec<Value>,
    /// The source's names for specialisation constants and parameters.
    pub names: Map<Value, String>,
    /// The arena behind [`Region`].
    pub regions: Vec<Vec<Value>>,
    /// The arena behind [`Label`].
    pub labels: Vec<Vec<Value>>,
    /// The arena behind [`LoopId`].
    pub loops: Vec<Loop>,
    /// The arena behind [`SwitchId`].
    pub switches: Vec<Switch>,
    /// The arena behind [`VariableId`].
    pub variables: Vec<Variable>,
    /// The tables for a source-level debugger, if they were asked for.
    pub debug: Option<Box<DebugInfo>>,
    pub(crate) insts: List<Inst>,
    pub(crate) operand_pool: List<Value>,
    pub(crate) strings: Vec<String>,
    pub(crate) interned: Interned,
}

/// Stands in the spare room of the list of instructions.
const FILLER: Inst = Inst {
    op: Op::Undef,
    ty: Type::VOID,
    flags: Flags::NONE,
    loc: Loc::NONE,
    first_operand: 0,
    operand_count: 0,
};

macro_rules! index_arenas {
    ($($handle:ty => $field:ident: $item:ty,)*) => {$(
        impl Index<$handle> for Module {
            type Output = $item;
            #[inline(always)]
            fn index(&self, handle: $handle) -> &$item {
                &self.$field.as_slice()[handle.0 as usize]
            }
        }

        impl IndexMut<$handle> for Module {
            #[inline(always)]
            fn index_mut(&mut self, handle: $handle) -> &mut $item {
                &mut self.$field.as_mut_slice()[handle.0 as usize]
            }
        }
    )*};
}

// The commonest operation of all, so it reaches past the list's own `Index`.
impl Index<Value> for Module {
    type Output = Inst;
    #[inline(always)]
    fn index(&self, value: Value) -> &Inst {
        &self.insts.room[value.0 as usize]
    }
}

impl IndexMut<Value> for Module {
    #[inline(always)]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts.room[value.0 as usize]
    }
}

index_arenas! {
    Region => regions: Vec<Value>,
    Label => labels: Vec<Value>,
    LoopId => loops: Loop,
    SwitchId => switches: Switch,
    VariableId => variables: Variable,
    FunctionId => functions: Function,
    StringId => strings: String,
}

impl Module {
    /// A module with nothing in it. The first function added is its entry point unless `entry` is
    /// changed.
    pub fn new(stage: Stage) -> Module {
        Module {
            info: ShaderInfo::new(stage),
            types: Types::default(),
            entry: FunctionId(0),
            functions: Vec::new(),
            globals: Vec::new(),
            spec_constants: Vec::new(),
            names: Map::default(),
            regions: Vec::new(),
            labels: Vec::new(),
            loops: Vec::new(),
            switches: Vec::new(),
            variables: Vec::new(),
            debug: None,
            insts: List::with_room(32, FILLER),
            operand_pool: List::with_room(32, Value(0)),
            strings: Vec::new(),
            interned: Interned::default(),
        }
    }

    /// Makes room for about `count` more instructions, which spares growing by steps.
    pub fn reserve(&mut self, count: usize) {
        self.insts.reserve(self.insts.len() + count, FILLER);
        let operands = self.operand_pool.len() + 3 * count / 2;
        self.operand_pool.reserve(operands, Value(0));
    }

    /// One more than the largest value, for sizing side tables.
    #[inline(always)]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Every instruction in the arena, whether or not the entry point still reaches it.
    #[inline(always)]
    pub fn instructions(&self) -> &[Inst] {
        &self.insts
    }

    /// A new instruction that stands in no region yet.
    pub fn add(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags, loc: Loc) -> Value {
        let first_operand = self.operand_pool.len() as u32;
        self.operand_pool.extend_from_slice(operands);
        *self.insts.add_place(&FILLER) = Inst {
            op,
            ty,
            flags,
            loc,
            first_operand,
            operand_count: operands.len() as u32,
        };
        Value(self.insts.len() as u32 - 1)
    }

    /// A new function with no parameters and an empty body.
    pub fn add_function(&mut self, name: impl Into<String>, result: Type, loc: Loc) -> FunctionId {
        let body = self.add_region();
        self.functions.push(Function {
            name: name.into(),
            params: Vec::new(),
            result,
            body,
            loc,
            inline: None,
            source: None,
        });
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// A pointer to a new variable. A global is listed in `globals`; a local is the caller's to put
    /// in a region.
    pub fn add_variable(
        &mut self,
        variable: Variable,
        ty: Type,
        storage: StorageClass,
        loc: Loc,
    ) -> Value {
        let op = Op::Variable(VariableId(self.variables.len() as u32));
        self.variables.push(variable);
        let pointer = self.types.pointer(ty, storage);
        if storage == StorageClass::Function {
            return self.add(op, pointer, &[], Flags::NONE, loc);
        }
        let global = self.add(op, pointer, &[], Flags::GLOBAL, loc);
        self.globals.push(global);
        global
    }

    /// The variable that `value` declares, if it declares one.
    #[inline]
    pub fn variable(&self, value: Value) -> Option<&Variable> {
        match self[value].op {
            Op::Variable(id) => Some(&self[id]),
            _ => None,
        }
    }

    /// The type of `value`.
    #[inline(always)]
    pub fn ty(&self, value: Value) -> Type {
        self.insts.room[value.0 as usize].ty
    }

    /// The operands of `value`, as stored: during a pass, some may have been replaced.
    #[inline(always)]
    pub fn operands(&self, value: Value) -> &[Value] {
        let inst = &self.insts.room[value.0 as usize];
        let first = inst.first_operand as usize;
        &self.operand_pool.room[first..first + inst.operand_count as usize]
    }

    /// The operands of `value`, for editing in place.
    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &self.insts.room[value.0 as usize];
        let first = inst.first_operand as usize;
        let count = inst.operand_count as usize;
        &mut self.operand_pool.room[first..first + count]
    }

    /// One operand of `value`, or what has replaced it.
    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        let inst = &self.insts.room[value.0 as usize];
        debug_assert!(index < inst.operand_count as usize);
        let mut operand = self.operand_pool.room[inst.first_operand as usize + index];
        while let Op::Forward(next) = self.insts.room[operand.0 as usize].op {
            operand = next;
        }
        operand
    }

    /// Gives `value` other operands.
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        // A longer list does not fit in the old place, which is garbage until a sweep.
        if operands.len() > self[value].operand_count as usize {
            self[value].first_operand = self.operand_pool.len() as u32;
            self.operand_pool.extend_from_slice(operands);
            self[value].operand_count = operands.len() as u32;
        } else {
            self[value].operand_count = operands.len() as u32;
            self.operands_mut(value).copy_from_slice(operands);
        }
    }

    /// Makes every use of `old` mean `new`. There are no use lists: `old` becomes an
    /// [`Op::Forward`], which readers follow. Before a pass ends it takes `old` out of its region
    /// or label and resolves the operands that name it.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        debug_assert!(old != self.resolve(new) && !self[old].flags.has(Flags::GLOBAL));
        self[old].op = Op::Forward(new);
    }

    /// `value`, or what has replaced it.
    #[inline(always)]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Op::Forward(next) = self.insts.room[value.0 as usize].op {
            value = next;
        }
        value
    }

    /// Updates the operands of `value` that have been replaced.
    #[inline]
    pub fn resolve_operands(&mut self, value: Value) {
        let insts = &*self.insts.room;
        let mut at = insts[value.0 as usize].first_operand as usize;
        let end = at + insts[value.0 as usize].operand_count as usize;
        while at < end {
            let operand = &mut self.operand_pool.room[at];
            while let Op::Forward(next) = insts[operand.0 as usize].op {
                *operand = next;
            }
            at += 1;
        }
    }

    /// The variable, parameter or physical pointer at the start of the accesses that lead to
    /// `pointer`.
    pub fn root(&self, mut pointer: Value) -> Value {
        while let Op::Access = self[pointer].op {
            pointer = self.operand(pointer, 0);
        }
        pointer
    }
}
