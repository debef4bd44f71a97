//! Functions: their types, parameters and first blocks.

use shaderkiln_ir::spv::{Decoration, FunctionControl, Opcode};
use shaderkiln_ir::{Flags, FunctionId, Value};

use super::Writer;

/// SPIR-V's limit (section 2.17).
const MOST_PARAMS: usize = 255;

impl Writer<'_> {
    /// The id of `function`, which is then written in its turn.
    pub(super) fn function_id(&mut self, function: FunctionId) -> u32 {
        if self.function_ids[function.index()] == 0 {
            self.function_ids[function.index()] = self.new_id();
            self.waiting_functions.push(function);
        }
        self.function_ids[function.index()]
    }

    pub(super) fn function(&mut self, handle: FunctionId) {
        let module = self.module;
        let function = &self.module[handle];
        let id = self.function_id(handle);
        self.plan.study(module, function.body);
        self.needs.loc = function.loc;
        if function.params.len() > MOST_PARAMS {
            self.refuse(format!(
                "`{}` has more than SPIR-V's {MOST_PARAMS} parameters",
                function.name
            ));
        }
        let mut signature = vec![self.ty(function.result)];
        for &param in &function.params {
            signature.push(self.ty(module.ty(param)));
        }
        let ty = self.declare_type(Opcode::TypeFunction, &signature);
        let control = match function.inline {
            Some(true) => FunctionControl::Inline,
            Some(false) => FunctionControl::DontInline,
            None => FunctionControl::None,
        };
        self.name(id, &function.name);
        if let Some(line) = self.new_line(function.loc) {
            self.functions.add(Opcode::Line, &line);
        }
        self.functions
            .add(Opcode::Function, &[signature[0], id, control.0, ty]);
        for (&param, &ty) in function.params.iter().zip(&signature[1..]) {
            let id = self.define_param(param);
            self.functions.add(Opcode::FunctionParameter, &[ty, id]);
            if let Some((pointee, _)) = module.types.as_pointer(module.ty(param)) {
                if self.is_physical(module.ty(param)) {
                    self.decorate(id, Decoration::Aliased, &[]);
                } else if self.is_physical(module.types.without_arrays(pointee)) {
                    self.decorate(id, Decoration::AliasedPointer, &[]);
                }
            }
        }

        let entry = self.new_id();
        self.start_block(entry);
        // Variables must open the first block (section 2.4), and the body may yet add some. So its
        // label goes out now, and the rest in order afterwards.
        self.functions.append(&mut self.code);
        let first_mark = self.marks.len();
        self.mark_function(handle);
        self.closed_region(function.body);
        let start =
            self.functions.words.len() + self.locals.words.len() + self.prologue.words.len();
        for mark in &mut self.marks[first_mark..] {
            mark.position += start;
        }
        self.code.add(Opcode::FunctionEnd, &[]);
        self.functions.append(&mut self.locals);
        self.functions.append(&mut self.prologue);
        self.functions.append(&mut self.code);
    }

    /// Gives an id to a parameter of a function or of a label.
    pub(super) fn define_param(&mut self, param: Value) -> u32 {
        let module = self.module;
        let id = self.new_id();
        self.ids[param.index()] = id;
        if self.options.names == super::Names::All {
            self.name(id, module.names.get(&param).map_or("", String::as_str));
        }
        if module[param].flags.has(Flags::RELAXED) {
            self.relax(id, module.ty(param));
        }
        self.note_narrow_use(param);
        id
    }
}
