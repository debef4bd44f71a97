//! Which things keep their names from the source.

use shaderkiln_ir::lean::{CollectVec, PushEach, Set};
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Module, Struct, Type};

use super::Writer;
use super::debug::fitting;
use super::section::string;
use super::types::has_offsets;

/// Which names are written.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Names {
    /// None.
    #[default]
    None,
    /// Those that an application can reflect: interface variables, their structs and members, and
    /// specialisation constants.
    Interface,
    /// Those of functions, their parameters and every other variable too.
    All,
}

fn is_interface(storage: StorageClass) -> bool {
    !matches!(
        storage,
        StorageClass::Function | StorageClass::Private | StorageClass::Workgroup
    )
}

/// The structs that the interface's variables hold by value, if `names` needs them told from the
/// others.
pub fn interface_structs(module: &Module, names: Names) -> Set<Type> {
    let mut found = Set::default();
    if names != Names::Interface {
        return found;
    }
    let types = &module.types;
    let pointers = module
        .globals
        .iter()
        .filter_map(|&global| types.as_pointer(module.ty(global)));
    let mut pending: Vec<Type> = pointers
        .filter(|&(_, storage)| is_interface(storage))
        .map(|(ty, _)| ty)
        .collect_vec();
    while let Some(ty) = pending.pop() {
        let element = types.without_arrays(ty);
        if types.as_struct(element).is_some() && found.insert(element) {
            pending.push_each(types.members(element).iter().map(|member| member.ty));
        }
    }
    found
}

impl Writer<'_> {
    fn write_name(&mut self, id: u32, name: &str) {
        self.debug
            .names
            .add_joined(Opcode::Name, &[id], &string(fitting(name).0));
    }

    /// Names something that only a debugger asks about.
    pub(super) fn name(&mut self, id: u32, name: &str) {
        if self.options.names == Names::All && !name.is_empty() {
            self.write_name(id, name);
        }
    }

    pub(super) fn name_spec_constant(&mut self, id: u32, name: &str) {
        if self.options.names != Names::None && !name.is_empty() {
            self.write_name(id, name);
        }
    }

    pub(super) fn name_variable(&mut self, id: u32, name: &str, storage: StorageClass) {
        if self.options.names != Names::None && is_interface(storage) {
            // A block with no instance name gets an empty one, as from glslang. Without it
            // SPIRV-Reflect gives a null pointer, which programs do not expect.
            self.write_name(id, name);
        } else {
            self.name(id, name);
        }
    }

    /// Names the struct `ty` and its members.
    pub(super) fn name_struct(&mut self, id: u32, ty: Type, definition: &Struct) {
        let is_named = match self.options.names {
            Names::None => false,
            // A struct behind a buffer reference is in no variable, but the application lays it
            // out.
            Names::Interface => has_offsets(definition) || self.interface_structs.contains(&ty),
            Names::All => true,
        };
        if !is_named {
            return;
        }
        if !definition.name.is_empty() {
            self.write_name(id, &definition.name);
        }
        for (index, member) in (0..).zip(&definition.members) {
            self.debug.names.add_joined(
                Opcode::MemberName,
                &[id, index],
                &string(fitting(&member.name).0),
            );
        }
    }
}
