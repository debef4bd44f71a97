//! Weaves scopes, lines and the values of variables into the finished functions.

use shaderkiln_ir::debug::{Note, SourceFunctionId, SourceVariableId};
use shaderkiln_ir::lean::{PushEach, Set};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Op, Scalar, Type, Value};

use super::scopes::Scope;
use super::{Describer, Event, Instruction, Key};

/// What has been said in the function being copied.
struct Cursor {
    host: SourceFunctionId,
    /// The place of the code that comes next.
    loc: Loc,
    /// What is in force. The end of a block ends them all.
    said_loc: Option<Loc>,
    scope: Option<Scope>,
    line: Option<[u32; 3]>,
    /// The whole variables that have been given a value.
    assigned: Set<SourceVariableId>,
}

/// Whether a constant of this type can be declared without a further capability.
fn is_plain(ty: Type) -> bool {
    matches!(
        ty.component(),
        Some(Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32)
    )
}

impl Describer<'_, '_> {
    /// Copies the functions, with the instructions for each mark at its position, or as soon after
    /// it as SPIR-V allows.
    pub(super) fn annotate_code(&mut self) {
        let words = std::mem::take(&mut self.writer.functions.words);
        let mut marks = std::mem::take(&mut self.writer.marks)
            .into_iter()
            .peekable();
        let mut cursor = None;
        let mut follows_merge = false;
        let mut position = 0;
        while position < words.len() {
            let opcode = Opcode(words[position] as u16);
            // Variables and phis open their block, and a merge instruction is next to its branch
            // (section 2.4 of the SPIR-V specification).
            let has_room = !follows_merge
                && !matches!(
                    opcode,
                    Opcode::Label | Opcode::Variable | Opcode::Phi | Opcode::Line
                );
            while has_room && let Some(mark) = marks.next_if(|mark| mark.position <= position) {
                match (mark.event, &mut cursor) {
                    (Event::Function(function), _) => cursor = self.begin_function(function),
                    (Event::Place(loc), Some(cursor)) if !loc.is_none() => cursor.loc = loc,
                    (Event::Note(note), Some(cursor)) => self.note(cursor, note),
                    _ => {}
                }
            }
            match (opcode, &mut cursor) {
                (Opcode::FunctionEnd, _) => cursor = None,
                (Opcode::Label, Some(cursor)) => {
                    cursor.said_loc = None;
                    cursor.scope = None;
                    cursor.line = None;
                }
                (_, Some(cursor)) if has_room => self.locate(cursor),
                _ => {}
            }
            follows_merge = matches!(opcode, Opcode::SelectionMerge | Opcode::LoopMerge);
            let end = position + (words[position] >> 16).max(1) as usize;
            self.writer
                .functions
                .words
                .extend_from_slice(words.run(position, end));
            position = end;
        }
    }

    fn emit(&mut self, instruction: Instruction, operands: &[u32]) {
        let id = self.writer.new_id();
        let head = [self.void, id, self.set, instruction as u32];
        let functions = &mut self.writer.functions;
        functions.add_joined(Opcode::ExtInst, &head, operands);
    }

    fn begin_function(&mut self, function: shaderkiln_ir::FunctionId) -> Option<Cursor> {
        let definition = &self.writer.module[function];
        let mut cursor = Cursor {
            host: definition.source?,
            loc: definition.loc,
            said_loc: None,
            scope: None,
            line: None,
            assigned: Set::default(),
        };
        self.locate(&mut cursor);
        let id = self.writer.function_id(function);
        let described = self.function(cursor.host);
        self.emit(Instruction::FunctionDefinition, &[described, id]);
        Some(cursor)
    }

    /// Puts the scope and the line of the cursor's place in force.
    fn locate(&mut self, cursor: &mut Cursor) {
        if cursor.said_loc.replace(cursor.loc) == Some(cursor.loc) {
            return;
        }
        let scope = self.scope(cursor.loc, cursor.host);
        self.put_in_force(cursor, scope);
    }

    /// Puts `scope` in force, and the line of the cursor's place.
    fn put_in_force(&mut self, cursor: &mut Cursor, scope: Scope) {
        if cursor.scope.replace(scope) != Some(scope) {
            let mut operands = vec![scope.lexical];
            operands.push_each(scope.inlined_at);
            self.emit(Instruction::Scope, &operands);
        }
        let place = self.place(self.debug.place(cursor.loc).0);
        // A debugger stops at each new range, so a line has one: that of its first instruction.
        if cursor.line.is_none_or(|line| line[..2] != place[..2]) {
            cursor.line = Some(place);
            let [file, line, column] = place;
            self.emit(Instruction::Line, &[file, line, line, column, column]);
        }
    }

    /// The id of `value`, if it has one, or can be given one at no cost to the shader.
    fn id_of(&mut self, value: Value) -> Option<u32> {
        let module = self.writer.module;
        let can_be_declared = module.is_constant(value) && is_plain(module.ty(value));
        (self.writer.ids[value.index()] != 0 || can_be_declared).then(|| self.writer.id(value))
    }

    fn note(&mut self, cursor: &mut Cursor, note: Note) {
        let module = self.writer.module;
        let part = &self.debug.variables[note.variable.index()];
        // The copy of an `out` argument stands for the parameter only within the callee.
        let function = self.function_at(note.loc, cursor.host);
        if part.function.is_some_and(|own| own != function) {
            return;
        }
        let mut whole = note.variable;
        let mut indices = Vec::new();
        while let Some((outer, index)) = self.debug.variables[whole.index()].whole {
            indices.insert(0, index);
            whole = outer;
        }
        let value = note.value.and_then(|it| Some((it, self.id_of(it)?)));
        let (instruction, id) = match value {
            Some((value, id)) if module.ty(value) == part.ty => (Instruction::Value, id),
            Some((value, id)) if matches!(module[value].op, Op::Variable(_) | Op::Param) => {
                (Instruction::Declare, id)
            }
            // An undefined value ends the last one, which would otherwise be shown on.
            None if cursor.assigned.contains(&whole) => {
                let ty = if is_plain(part.ty) {
                    part.ty
                } else {
                    Type::U32
                };
                let ty = self.writer.ty(ty);
                let undefined = self.writer.declare_value(Opcode::Undef, ty, &[]);
                (Instruction::Value, undefined)
            }
            _ => return,
        };
        cursor.assigned.insert(whole);
        let variable = self.local_variable(whole, cursor.host);
        let expression = self.once(Key::Expression, |it| {
            it.declare(Instruction::Expression, &[])
        });
        let mut operands = vec![variable, id, expression];
        operands.push_each(indices.into_iter().map(|index| self.number(index)));
        // RenderDoc forgets a value where the scope that it was given in ends, so that is the
        // variable's own. The line lets a debugger stop at an assignment that has left no code.
        let scope = self.scope_of_instance(whole, note.loc, cursor.host);
        cursor.loc = note.loc;
        cursor.said_loc = None;
        self.put_in_force(cursor, scope);
        self.emit(instruction, &operands);
    }
}
