//! Source-level debug information, as the extended set `NonSemantic.Shader.DebugInfo.100`.
//!
//! While the code is written, only [`Mark`]s are kept: positions in it, and what holds from there.
//! All else waits until the module is complete, and then takes ids after the module's own. So
//! taking the debug information out again leaves exactly the words of a build without it.

mod code;
mod places;
mod scopes;
mod types;

use shaderkiln_ir::debug::{DebugInfo, FrameId, Note, SourceFunctionId, SourceVariableId};
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::{FileId, Loc, SourceMap};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{FunctionId, Op, Traits, Type, Value};

use super::Writer;
use super::debug::fitting;
use super::section::string;

/// What source-level debug information is made from, besides the module's own tables.
#[derive(Clone, Copy)]
pub struct SourceLevel<'a> {
    /// The source that the module's places refer to.
    pub sources: &'a SourceMap,
    /// Whether the text of the files is written too.
    pub has_text: bool,
}

/// The instructions of the set that are written, by their numbers.
#[derive(Clone, Copy)]
enum Instruction {
    InfoNone = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    GlobalVariable = 18,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    InlinedAt = 25,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
    EntryPoint = 107,
    TypeMatrix = 108,
}

/// The set's "Debug Info Flags".
const IS_PUBLIC: u32 = 3;
const IS_LOCAL: u32 = 4;
const IS_DEFINITION: u32 = 8;

/// The versions of the set's format and of DWARF that glslang and DXC give.
const FORMAT_VERSION: u32 = 1;
const DWARF_VERSION: u32 = 4;

/// Something that holds from a position in the code.
#[derive(Clone, Copy)]
pub struct Mark {
    /// The first word of the next instruction.
    pub position: usize,
    event: Event,
}

#[derive(Clone, Copy)]
enum Event {
    /// This function's code starts.
    Function(FunctionId),
    /// The code comes from this place.
    Place(Loc),
    Note(Note),
}

impl Writer<'_> {
    fn mark(&mut self, event: Event) {
        let position = self.code.words.len();
        self.marks.push(Mark { position, event });
    }

    /// Marks the start of a function's body.
    pub(super) fn mark_function(&mut self, function: FunctionId) {
        if self.has_marks {
            self.mark(Event::Function(function));
        }
    }

    /// Takes back the marks from `position` on in this function, whose block has been taken back.
    pub(super) fn unmark_from(&mut self, position: usize) {
        // The mark that starts the function is at zero, and ends the search.
        while self.marks.pop_if(|it| it.position >= position).is_some() {}
    }

    /// Marks what a debugger should know before `value` runs.
    pub(super) fn mark_instruction(&mut self, value: Value) {
        let module = self.module;
        let notes = module.debug.as_ref().and_then(|it| it.notes.get(&value));
        for &note in notes.map_or(&[][..], Vec::as_slice) {
            self.mark(Event::Note(note));
        }
        let loc = module[value].loc;
        match module[value].op {
            Op::Variable(id) => {
                if let Some(variable) = module[id].source {
                    self.mark(Event::Note(Note {
                        variable,
                        value: Some(value),
                        loc,
                    }));
                }
            }
            // The accesses that open a function may have been hoisted there from any of its lines.
            Op::Access
                if matches!(
                    self.marks.last().map(|it| it.event),
                    Some(Event::Function(_))
                ) => {}
            _ => self.mark(Event::Place(loc)),
        }
    }

    /// Adds the debug information to a module that is otherwise written.
    pub(super) fn add_source_level_information(&mut self) {
        let module = self.module;
        let (Some(debug), Some(source_level)) = (&module.debug, self.options.source_level) else {
            return;
        };
        let mut describer = Describer {
            set: self.import("NonSemantic.Shader.DebugInfo.100"),
            void: self.ty(Type::VOID),
            writer: self,
            debug,
            sources: source_level.sources,
            has_text: source_level.has_text,
            unit: 0,
            scope_starts: places::scope_starts(debug, source_level.sources),
            known: Map::default(),
            strings: Map::default(),
        };
        describer.compilation_unit();
        describer.global_variables();
        describer.annotate_code();
    }
}

/// What has an instruction of its own among the module's globals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Nothing,
    Expression,
    File(FileId),
    Type(Type),
    Function(SourceFunctionId),
    /// A lexical block, by its index in the tables.
    Block(SourceFunctionId, usize),
    Frame(FrameId),
    Variable(SourceVariableId),
}

/// Writes the description of one module.
struct Describer<'w, 'a> {
    writer: &'w mut Writer<'a>,
    debug: &'a DebugInfo,
    sources: &'a SourceMap,
    has_text: bool,
    /// The ids of the set, of the type of all its instructions, and of the compilation unit.
    set: u32,
    void: u32,
    unit: u32,
    scope_starts: Vec<places::Start>,
    known: Map<Key, u32>,
    strings: Map<String, u32>,
}

impl Describer<'_, '_> {
    /// Adds an instruction to the module's globals.
    fn declare(&mut self, instruction: Instruction, operands: &[u32]) -> u32 {
        let id = self.writer.new_id();
        let head = [self.void, id, self.set, instruction as u32];
        let globals = &mut self.writer.globals;
        globals.add_joined(Opcode::ExtInst, &head, operands);
        id
    }

    /// The id for `key`, which `declare` makes the first time.
    fn once(&mut self, key: Key, declare: impl FnOnce(&mut Self) -> u32) -> u32 {
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = declare(self);
        self.known.insert(key, id);
        id
    }

    /// A non-semantic instruction has no literals, so each number is a constant.
    fn number(&mut self, number: u32) -> u32 {
        self.writer.constant(Type::U32, number.into())
    }

    fn string(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.strings.get(text) {
            return id;
        }
        let id = self.writer.new_id();
        let sources = &mut self.writer.debug.sources;
        sources.add_joined(Opcode::String, &[id], &string(fitting(text).0));
        self.strings.insert(text.to_owned(), id);
        id
    }

    fn nothing(&mut self) -> u32 {
        self.once(Key::Nothing, |it| it.declare(Instruction::InfoNone, &[]))
    }

    /// Declares the unit, whose file is the one that debuggers open first, and its entry point.
    fn compilation_unit(&mut self) {
        let module = self.writer.module;
        let main_file = self.main_file();
        let [language, _] = self.writer.language();
        let operands = [
            self.number(FORMAT_VERSION),
            self.number(DWARF_VERSION),
            self.file(main_file),
            self.number(language),
        ];
        self.unit = self.declare(Instruction::CompilationUnit, &operands);
        if let Some(entry) = module[module.entry].source {
            // The arguments stay empty, as they would name the build machine's folders.
            let operands = [
                self.function(entry),
                self.unit,
                self.string("shaderkiln"),
                self.string(""),
            ];
            self.declare(Instruction::EntryPoint, &operands);
        }
    }

    fn global_variables(&mut self) {
        let module = self.writer.module;
        for &global in &module.globals {
            let (Some(variable), Some((ty, _))) = (
                module.variable(global),
                module.types.as_pointer(module.ty(global)),
            ) else {
                continue;
            };
            // A block may lack a name. Anything else that does is the compiler's own.
            let is_block = module.types.as_struct(ty).is_some_and(|it| it.block);
            let is_shown = is_block || !variable.name.is_empty();
            if !is_shown || variable.qualifiers.traits.has(Traits::HEAP) {
                continue;
            }
            let loc = module[global].loc;
            let name = self.string(&variable.name);
            let head = [name, self.ty(ty, loc)];
            let place = self.place(loc);
            let id = self.writer.id(global);
            let tail = [self.unit, name, id, self.number(IS_DEFINITION)];
            let operands = [&head[..], &place, &tail].concat();
            self.declare(Instruction::GlobalVariable, &operands);
        }
    }
}
