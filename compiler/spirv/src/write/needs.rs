//! The capabilities and extensions that a module must declare.
//!
//! The writer reports each opcode and enumerant that it uses. Where the grammar offers a choice, it
//! is put off to the end, when something else has usually made it.

use shaderkiln_ir::lean::{Set, sort_by_number};
use shaderkiln_ir::source::{Diagnostic, Loc, Remedy};
use shaderkiln_ir::spv::{Capability, Entry, Opcode};
use shaderkiln_ir::{Environment, Scalar};

use super::section::{Section, string};

/// Extensions that are written against a later SPIR-V 1.x than 1.0.
const EXTENSION_VERSIONS: [(&str, u8); 10] = [
    ("SPV_KHR_vulkan_memory_model", 3),
    ("SPV_KHR_ray_tracing", 4),
    ("SPV_KHR_workgroup_memory_explicit_layout", 4),
    ("SPV_EXT_mesh_shader", 4),
    ("SPV_EXT_shader_invocation_reorder", 4),
    ("SPV_NV_shader_invocation_reorder", 4),
    ("SPV_NV_cluster_acceleration_structure", 4),
    ("SPV_NV_linear_swept_spheres", 4),
    ("SPV_QCOM_image_processing", 4),
    ("SPV_QCOM_image_processing2", 4),
];

shaderkiln_ir::bit_set! {
    /// The types that a shader may be able to store without being able to compute with them.
    pub Narrow(u8) {
        /// An 8-bit integer.
        INT8 = 0,
        /// A 16-bit integer.
        INT16 = 1,
        /// A half.
        FLOAT16 = 2,
        /// An 8-bit float.
        FLOAT8 = 3,
        /// A `bfloat16`.
        BFLOAT16 = 4,
    }
}

impl Narrow {
    pub const BITS8: Narrow = Narrow::INT8.with(Narrow::FLOAT8);
    pub const BITS16: Narrow = Narrow::INT16.with(Narrow::FLOAT16).with(Narrow::BFLOAT16);

    pub fn of(scalar: Scalar) -> Narrow {
        match scalar {
            Scalar::I8 | Scalar::U8 => Narrow::INT8,
            Scalar::I16 | Scalar::U16 => Narrow::INT16,
            Scalar::F16 => Narrow::FLOAT16,
            Scalar::F8E4M3 | Scalar::F8E5M2 | Scalar::F8E8M0 | Scalar::MxInt8 => Narrow::FLOAT8,
            Scalar::BF16 => Narrow::BFLOAT16,
            _ => Narrow::NONE,
        }
    }
}

#[derive(Default)]
pub struct Needs {
    environment: Environment,
    /// Where the code being written comes from.
    pub loc: Loc,
    capabilities: Vec<(Capability, Loc)>,
    extensions: Vec<(String, Loc)>,
    /// The opcodes and enumerants used, and their addresses.
    entries: Vec<(&'static Entry, Loc)>,
    seen: Set<usize>,
    /// The narrow types that are declared, those that a storage capability covers, and those that
    /// are computed with.
    pub declared: Narrow,
    pub stored: Narrow,
    pub computed: Narrow,
}

impl Needs {
    pub fn new(environment: Environment) -> Needs {
        Needs {
            environment,
            entries: Vec::with_capacity(24),
            ..Needs::default()
        }
    }

    pub fn capability(&mut self, capability: Capability) {
        if !self
            .capabilities
            .iter()
            .any(|(known, _)| *known == capability)
        {
            self.capabilities.push((capability, self.loc));
        }
    }

    pub fn extension(&mut self, name: &str) {
        if !self.has_extension(name) {
            self.extensions.push((name.to_string(), self.loc));
        }
    }

    /// Notes a use of an opcode or enumerant, if the grammar knows it.
    pub fn entry(&mut self, entry: Option<&'static Entry>) {
        if let Some(entry) = entry
            && self.seen.insert(std::ptr::from_ref(entry).addr())
        {
            self.entries.push((entry, self.loc));
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|(known, _)| known == name)
    }

    /// Whether `capability` is declared, or implied by one that is.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities
            .iter()
            .any(|(known, _)| *known == capability || implies(*known, capability))
    }

    fn is_core(&self, entry: &Entry) -> bool {
        entry
            .first_minor_version()
            .is_some_and(|first| first <= self.environment.spirv_minor)
    }

    /// Makes the choices that are left, and gives the `OpCapability` and `OpExtension`
    /// instructions. `places` say where the source asks for capabilities.
    pub fn finish(mut self, places: &[(Capability, Loc)]) -> Result<Section, Diagnostic> {
        let full = self.computed | self.declared.without(self.stored);
        for &(narrow, capability) in &[
            (Narrow::INT8, Capability::Int8),
            (Narrow::INT16, Capability::Int16),
            (Narrow::FLOAT16, Capability::Float16),
        ] {
            if (full & self.declared).has(narrow) {
                self.capability(capability);
            }
        }
        if self.has(Capability::RayTraversalPrimitiveCullingKHR) {
            self.choose_capability(&[Capability::RayQueryKHR, Capability::RayTracingKHR]);
        }
        let mut entries = std::mem::take(&mut self.entries);
        sort_by_number(&mut entries, &|(entry, _)| {
            (entry.capabilities().len() > 1).into()
        });
        for &(entry, loc) in &entries {
            self.loc = loc;
            self.choose_capability(entry.capabilities());
        }
        let mut capabilities = self.capabilities.clone();
        sort_by_number(&mut capabilities, &|(capability, _)| {
            capability
                .entry()
                .is_some_and(|entry| entry.extensions().len() > 1)
                .into()
        });
        for (capability, loc) in capabilities {
            let place = places
                .iter()
                .find(|place| place.0 == capability && !place.1.is_none());
            self.loc = place.map_or(loc, |place| place.1);
            self.admit(capability)?;
        }
        for (entry, loc) in entries {
            self.loc = loc;
            // An entry with no extension of its own comes with its capability's.
            if !entry.extensions().is_empty() || entry.capabilities().is_empty() {
                self.make_available(entry)?;
            }
        }

        let mut section = Section::default();
        for &(capability, _) in &self.capabilities {
            section.add(Opcode::Capability, &[capability.0]);
        }
        for (name, loc) in &self.extensions {
            let first = EXTENSION_VERSIONS
                .iter()
                .find(|(known, _)| known == name)
                .map_or(0, |(_, first)| *first);
            if first > self.environment.spirv_minor {
                return Err(self.too_old(*loc, name, first));
            }
            section.add(Opcode::Extension, &string(name));
        }
        Ok(section)
    }

    fn choose_capability(&mut self, choices: &[Capability]) {
        if choices.iter().any(|&choice| self.has(choice)) {
            return;
        }
        // A ray-tracing stage has declared its own capability by now, so any other means ray
        // queries.
        let rank = |choice: &&Capability| match choice.entry() {
            _ if **choice == Capability::RayQueryKHR => 0,
            Some(entry) if self.is_core(entry) => 1,
            Some(entry) if entry.extensions().is_empty() => 4,
            Some(entry) if entry.name.ends_with("NV") => 3,
            _ => 2,
        };
        if let Some(&choice) = choices.iter().min_by_key(rank) {
            self.capability(choice);
        }
    }

    /// Declares the extensions that bring `capability` and those that it implies.
    fn admit(&mut self, capability: Capability) -> Result<(), Diagnostic> {
        let Some(entry) = capability.entry() else {
            return Ok(());
        };
        let opengl_only = [
            Capability::SampledRect,
            Capability::ImageRect,
            Capability::AtomicStorage,
        ];
        if self.environment.is_vulkan() && opengl_only.contains(&capability) {
            let message = format!(
                "this needs the SPIR-V capability `{}`, which Vulkan does not have",
                entry.name
            );
            return Err(Diagnostic::error(self.loc, message));
        }
        self.make_available(entry)?;
        implied_by(capability)
            .iter()
            .try_for_each(|&implied| self.admit(implied))
    }

    fn make_available(&mut self, entry: &Entry) -> Result<(), Diagnostic> {
        if self.is_core(entry)
            || entry
                .extensions()
                .iter()
                .any(|name| self.has_extension(name))
        {
            return Ok(());
        }
        let rank = |name: &&&str| {
            ["SPV_KHR_", "SPV_EXT_", ""]
                .iter()
                .position(|vendor| name.starts_with(vendor))
        };
        match (
            entry.extensions().iter().min_by_key(rank),
            entry.first_minor_version(),
        ) {
            (Some(name), _) => self.extension(name),
            (None, Some(first)) => return Err(self.too_old(self.loc, entry.name, first)),
            (None, None) => {}
        }
        Ok(())
    }

    fn too_old(&self, loc: Loc, what: &str, first: u8) -> Diagnostic {
        let target = self.environment.spirv_minor;
        let subject = if what.starts_with("GroupNonUniform") {
            "subgroups need".to_owned()
        } else {
            format!("`{what}` needs")
        };
        let message = format!("{subject} SPIR-V 1.{first}, but the target has SPIR-V 1.{target}");
        Diagnostic::error(loc, message).with_remedy(Remedy::NewerSpirv { minor: first })
    }
}

fn implied_by(capability: Capability) -> &'static [Capability] {
    // This one goes with either ray queries or ray pipelines, and a device may have only the first.
    let entry = capability
        .entry()
        .filter(|_| capability != Capability::RayTraversalPrimitiveCullingKHR);
    entry.map_or(&[], Entry::capabilities)
}

fn implies(capability: Capability, other: Capability) -> bool {
    implied_by(capability)
        .iter()
        .any(|&implied| implied == other || implies(implied, other))
}
