//! Where a stage uses each of its inputs and outputs.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Value};

use crate::calls::{Calls, is_opaque};

/// For each input and output, the instructions that take a pointer into it. One walk finds them
/// all.
pub struct Uses(Map<Value, Vec<Value>>);

impl Uses {
    pub fn new(module: &Module) -> Uses {
        let mut uses: Map<Value, Vec<Value>> = Map::default();
        for body in Calls::new(module).bodies(module) {
            module.walk(body, &mut |value| {
                let op = module[value].op;
                if !matches!(op, Op::Access | Op::Load(_) | Op::Store(_)) && !is_opaque(op) {
                    return;
                }
                for &operand in module.operands(value) {
                    let storage = module
                        .types
                        .as_pointer(module.ty(operand))
                        .map(|(_, storage)| storage);
                    if matches!(storage, Some(StorageClass::Input | StorageClass::Output)) {
                        uses.get_or_default(module.root(operand)).push(value);
                    }
                }
            });
        }
        Uses(uses)
    }

    /// The uses of `variable`, each after any access that it goes through.
    pub fn of(&self, variable: Value) -> &[Value] {
        self.0.get(&variable).map_or(&[], Vec::as_slice)
    }
}
