//! Writes a module as SPIR-V.
//!
//! Functions are written as the entry point reaches them, and each type and constant when it is
//! first used, so nothing unused is declared. Every variable in `globals` is written: removing dead
//! ones is a pass's job.

mod abort;
mod blocks;
mod census;
mod constants;
mod control;
mod debug;
mod debug_info;
mod declarations;
pub(crate) mod decorations;
mod entry_point;
mod functions;
mod generic;
mod heap;
mod instructions;
mod memory;
mod names;
mod needs;
mod plan;
mod section;
pub(crate) mod types;
mod variables;

use shaderkiln_ir::lean::{Map, Set, filled};
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap};
use shaderkiln_ir::spv::{self, AddressingModel, Capability, Decoration, MemoryModel, Opcode};
use shaderkiln_ir::{Environment, FunctionId, Module, Type};

pub use debug_info::SourceLevel;
use declarations::Declarations;
pub use names::Names;
use needs::Needs;
use section::{MOST_WORDS, Section, string};

/// The largest id bound that every consumer must accept.
const MOST_IDS: u32 = 0x3f_ffff;

/// How to write a module.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The client API and SPIR-V version.
    pub environment: Environment,
    /// Which names are written. With any, unused specialisation constants stay too.
    pub names: Names,
    /// For debug information: the source that the module's places refer to. Its text and lines are
    /// written.
    pub sources: Option<&'a SourceMap>,
    /// Asks for source-level debug information, if the module has the tables for it.
    pub source_level: Option<SourceLevel<'a>>,
}

/// The words of `module`, or why the target cannot express it.
pub fn write(module: &Module, options: &Options) -> Result<Vec<u32>, Diagnostic> {
    let mut writer = Writer::new(module, *options);
    writer.begin_debug_information();
    let model = writer.execution_model();
    // A cooperative matrix of workgroup scope must be declared after the constants that size the
    // workgroup.
    if let Some(size) = module
        .info
        .workgroup_size
        .filter(|size| size.iter().any(|&it| module.is_specialised(it)))
    {
        writer.ids(&size);
    }
    if options.names != Names::None {
        for &constant in &module.spec_constants {
            writer.id(constant);
        }
    }
    for &global in &module.globals {
        writer.id(global);
    }
    writer.function_id(module.entry);
    while let Some(function) = writer.waiting_functions.pop() {
        writer.function(function);
    }
    let entry_point = writer.entry_point(model);
    // An instruction that is too long has no length by which to find the next.
    if !writer.functions.overflowed {
        writer.add_source_level_information();
    }
    let written = writer.finish(entry_point);
    written.map_err(|error| module.at_source(error))
}

struct Writer<'a> {
    module: &'a Module,
    options: Options<'a>,
    /// The `x` of SPIR-V 1.`x`.
    version: u8,
    /// Whether storage buffers are written as before SPIR-V 1.3: in `Uniform`, decorated
    /// `BufferBlock`.
    uses_buffer_blocks: bool,
    needs: Needs,
    /// The first thing that could not be written.
    error: Option<Diagnostic>,
    plan: plan::Plan,

    next_id: u32,
    /// By value, type and function: its id, or zero before it has one.
    ids: Box<[u32]>,
    type_ids: Box<[u32]>,
    function_ids: Vec<u32>,
    waiting_functions: Vec<FunctionId>,
    /// The types and constants written so far, by their opcode and operands.
    declared: Declarations,
    scalars: Map<(Type, u64), u32>,
    censuses: Map<Type, census::Census>,
    /// The physical pointer types that have only been declared forward, and how many types are
    /// being written.
    forward_pointers: Vec<Type>,
    open_types: u32,
    /// The decorations that more than one cause can put on an id.
    decorated: Set<(u32, Decoration)>,
    imported: Vec<(&'a str, u32)>,
    /// The id of the commonest of those, or zero before it has one.
    glsl_set: u32,
    interface: Vec<u32>,
    /// Under [`Names::Interface`], the structs within the interface's variables.
    interface_structs: Set<Type>,

    imports: Section,
    debug: debug::Debug<'a>,
    /// Whether source-level debug information is written, and what it needs to know of the code.
    has_marks: bool,
    marks: Vec<debug_info::Mark>,
    annotations: Section,
    globals: Section,
    functions: Section,
    /// The function being written: its variables, then what must come first after them, then the
    /// rest.
    locals: Section,
    prologue: Section,
    code: Section,
    flow: blocks::Flow,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, options: Options<'a>) -> Self {
        let mut needs = Needs::new(options.environment);
        needs.capability(Capability::Shader);
        for &capability in &module.info.capabilities {
            needs.capability(capability);
        }
        for name in &module.info.extensions {
            needs.extension(name);
        }
        let mut writer = Writer {
            module,
            options,
            version: options.environment.spirv_minor,
            uses_buffer_blocks: false,
            needs,
            error: None,
            plan: plan::Plan::new(module),
            next_id: 1,
            ids: filled(0, module.value_count()),
            type_ids: filled(0, module.types.count()),
            function_ids: vec![0; module.functions.len()],
            waiting_functions: Vec::new(),
            declared: Declarations::new(),
            scalars: Map::default(),
            censuses: Map::default(),
            forward_pointers: Vec::new(),
            open_types: 0,
            decorated: Set::default(),
            imported: Vec::new(),
            glsl_set: 0,
            interface: Vec::with_capacity(module.globals.len()),
            interface_structs: names::interface_structs(module, options.names),
            imports: Section::default(),
            debug: debug::Debug::default(),
            has_marks: options.source_level.is_some() && module.debug.is_some(),
            marks: Vec::new(),
            annotations: Section::with_room(160),
            globals: Section::with_room(256),
            functions: Section::default(),
            locals: Section::default(),
            prologue: Section::default(),
            code: Section::with_room(256 + module.value_count()),
            flow: blocks::Flow::new(module),
        };
        writer.uses_buffer_blocks = writer.version < 3 && !writer.needs_storage_buffer_class();
        writer
    }

    #[inline(always)]
    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Records that the code being written cannot be expressed. Writing goes on, and its result is
    /// dropped.
    fn refuse(&mut self, message: impl Into<String>) {
        let loc = self.needs.loc;
        self.error
            .get_or_insert_with(|| Diagnostic::error(loc, message));
    }

    fn decorate(&mut self, id: u32, decoration: Decoration, operands: &[u32]) {
        self.annotations
            .add_joined(Opcode::Decorate, &[id, decoration.0], operands);
    }

    fn decorate_once(&mut self, id: u32, decoration: Decoration) {
        if self.decorated.insert((id, decoration)) {
            self.decorate(id, decoration, &[]);
        }
    }

    /// The id of an extended instruction set.
    fn import(&mut self, name: &'a str) -> u32 {
        if let Some(&(_, id)) = self.imported.iter().find(|(known, _)| *known == name) {
            return id;
        }
        if name.starts_with("SPV_") {
            self.needs.extension(name);
        } else if name.starts_with("NonSemantic.") && self.version < 6 {
            self.needs.extension("SPV_KHR_non_semantic_info");
        }
        let id = self.new_id();
        self.imports
            .add_joined(Opcode::ExtInstImport, &[id], &string(name));
        self.imported.push((name, id));
        id
    }

    fn finish(mut self, entry_point: Section) -> Result<Vec<u32>, Diagnostic> {
        let is_physical = self.needs.has(Capability::PhysicalStorageBufferAddresses);
        let addressing = if is_physical {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        let is_vulkan =
            self.module.info.vulkan_memory_model || self.needs.has(Capability::VulkanMemoryModel);
        let model = if is_vulkan {
            MemoryModel::Vulkan
        } else {
            MemoryModel::GLSL450
        };
        self.needs.entry(model.entry());
        self.imports
            .add(Opcode::MemoryModel, &[addressing.0, model.0]);
        if let Some(error) = self.error {
            return Err(error);
        }

        let header = [
            spv::MAGIC,
            0x1_0000 | u32::from(self.version) << 8,
            0,
            self.next_id,
            0,
        ];
        let sections = [
            &self.needs.finish(&self.module.info.capability_places)?,
            &self.imports,
            &entry_point,
            &self.debug.sources,
            &self.debug.names,
            &self.annotations,
            &self.globals,
            &self.functions,
        ];
        let mut length = header.len();
        let mut overflowed = false;
        for section in &sections {
            length += section.words.len();
            overflowed |= section.overflowed;
        }
        let message = if overflowed {
            format!(
                "an array, call, switch or string is too large for an instruction of at most {MOST_WORDS} words"
            )
        } else if self.next_id > MOST_IDS {
            format!("the shader needs more than SPIR-V's {MOST_IDS} ids")
        } else {
            let mut words = Vec::with_capacity(length);
            words.extend_from_slice(&header);
            for section in &sections {
                words.extend_from_slice(&section.words);
            }
            return Ok(words);
        };
        Err(Diagnostic::error(Loc::NONE, message))
    }
}
