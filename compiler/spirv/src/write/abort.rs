//! The message of `OpAbortKHR`. In the IR its operands are a string, and then scalars and vectors.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Decoration, Opcode};
use shaderkiln_ir::{Op, Scalar, Type, Value};

use super::Writer;
use super::section::string;

impl Writer<'_> {
    /// The instruction's operands: the message's type under the scalar layout, and its value with
    /// no layout.
    pub(super) fn abort_message(&mut self, exit: Value) -> Vec<u32> {
        let module = self.module;
        let Some((Op::String(text), arguments)) = module
            .operands(exit)
            .split_first()
            .map(|(it, rest)| (module[*it].op, rest))
        else {
            self.refuse("an abort's message must start with a string");
            return Vec::new();
        };
        let words = string(&module[text]);
        self.needs.capability(Capability::Int8);
        self.needs.entry(Opcode::ConstantDataKHR.entry());
        let character = self.ty(Type::scalar(Scalar::I8));
        let length = self.constant(Type::U32, 4 * words.len() as u64);
        let types: Vec<u32> = arguments
            .iter()
            .map(|&argument| self.ty(module.ty(argument)))
            .collect_vec();
        let [(plain_text, plain), (laid_out_text, laid_out)] = [(); 2].map(|()| {
            let array = self.new_id();
            let structure = self.new_id();
            self.globals
                .add(Opcode::TypeArray, &[array, character, length]);
            self.globals
                .add_joined(Opcode::TypeStruct, &[structure, array], &types);
            self.decorate(array, Decoration::UTFEncodedKHR, &[]);
            (array, structure)
        });
        self.decorate(laid_out_text, Decoration::ArrayStride, &[1]);
        let mut end = 4 * words.len() as u32;
        self.annotations.add(
            Opcode::MemberDecorate,
            &[laid_out, 0, Decoration::Offset.0, 0],
        );
        for (member, &argument) in (1..).zip(arguments) {
            let ty = module.ty(argument);
            let bytes = module.ty(argument).component().map_or(8, Scalar::bytes);
            let offset = end.next_multiple_of(bytes);
            self.annotations.add(
                Opcode::MemberDecorate,
                &[laid_out, member, Decoration::Offset.0, offset],
            );
            end = offset + bytes * ty.rows();
        }
        let parts = [
            vec![self.declare_value(Opcode::ConstantDataKHR, plain_text, &words)],
            self.ids(arguments),
        ]
        .concat();
        vec![
            laid_out,
            self.emit(Opcode::CompositeConstruct, plain, &parts),
        ]
    }
}
