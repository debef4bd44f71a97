//! What a source-level debugger is told: side tables that exist only on request.
//!
//! Nothing here is an instruction or an operand, so no pass can count it, keep a value alive for
//! it, or decide anything by it. That is why debug information never changes the code.
//!
//! - **Inlining** gives each instruction that it brings in an interned [`Loc`], which stands for
//!   its place in the source and the [`Frame`] that it is in. Passes copy places as they always do.
//! - **A variable in memory** names its [`SourceVariable`] in [`Variable::source`].
//! - **A variable that has become values** has a [`Note`] before each instruction at which it takes
//!   another. The optimiser moves the notes off the instructions that each pass removes.
//!
//! [`Variable::source`]: crate::Variable::source

use crate::lean::Map;
use crate::source::{Diagnostic, Loc, Span};
use crate::{Module, Op, Type, Value};

handle! {
    /// A [`SourceFunction`]'s entry in [`DebugInfo`].
    SourceFunctionId
}

handle! {
    /// A [`SourceVariable`]'s entry in [`DebugInfo`].
    SourceVariableId
}

handle! {
    /// A [`Frame`]'s entry in [`DebugInfo`].
    FrameId
}

/// A function as the source has it, which outlives its inlining.
#[derive(Clone, Debug)]
pub struct SourceFunction {
    /// Its name.
    pub name: String,
    /// The type of its result, and then those of its parameters.
    pub signature: Vec<Type>,
    /// Its name in its definition.
    pub loc: Loc,
}

/// A variable or a parameter as the source has it, or a part of one.
#[derive(Clone, Debug)]
pub struct SourceVariable {
    /// Its name; empty for a part.
    pub name: String,
    /// Its logical type.
    pub ty: Type,
    /// Its name in its declaration.
    pub loc: Loc,
    /// The function that declares it, unless it is global.
    pub function: Option<SourceFunctionId>,
    /// For a parameter, its position from 1.
    pub argument: Option<u32>,
    /// For a part, what it is a part of, and its index there.
    pub whole: Option<(SourceVariableId, u32)>,
}

/// A stretch of source that has names of its own.
#[derive(Clone, Copy, Debug)]
pub struct SourceScope {
    /// The index of the scope around it, unless that is the global one.
    pub parent: Option<usize>,
    /// Its tokens.
    pub span: Span,
}

/// One inlined call.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// What was called.
    pub function: SourceFunctionId,
    /// The place of the call, which may be in another frame.
    pub call: Loc,
}

/// From here on, a variable has another value.
#[derive(Clone, Copy, Debug)]
pub struct Note {
    /// The variable, or the part.
    pub variable: SourceVariableId,
    /// The value, or a pointer to where it is kept. `None` if the code no longer computes it.
    pub value: Option<Value>,
    /// The place of the assignment, whose frame says which instance of the variable is meant.
    pub loc: Loc,
}

/// The tables of one module.
#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// The arena behind [`SourceFunctionId`].
    pub functions: Vec<SourceFunction>,
    /// The arena behind [`SourceVariableId`].
    pub variables: Vec<SourceVariable>,
    /// The arena behind [`FrameId`].
    pub frames: Vec<Frame>,
    /// Every scope but the global one, in the order in which they open.
    pub scopes: Vec<SourceScope>,
    /// Where each struct that has a name is defined.
    pub type_places: Map<Type, Loc>,
    /// By instruction, the notes that take effect just before it, in order.
    pub notes: Map<Value, Vec<Note>>,
    /// The branches that the running pass has flattened, so that both arms now always run.
    pub flattened: Vec<Value>,
    /// What each interned place stands for.
    places: Vec<(Loc, FrameId)>,
    parts: Map<(SourceVariableId, u32), SourceVariableId>,
}

impl DebugInfo {
    /// The place in the source that `loc` stands for, and the inlined call that it is in.
    pub fn place(&self, loc: Loc) -> (Loc, Option<FrameId>) {
        match loc.0.checked_sub(Loc::FIRST_INLINED.0) {
            Some(index) => {
                let (source, frame) = self.places[index as usize];
                (source, Some(frame))
            }
            None => (loc, None),
        }
    }

    /// Adds a variable.
    pub fn add_variable(&mut self, variable: SourceVariable) -> SourceVariableId {
        self.variables.push(variable);
        SourceVariableId(self.variables.len() as u32 - 1)
    }

    /// The part `index` of `whole`, which has the type `ty`.
    pub fn part(&mut self, whole: SourceVariableId, index: u32, ty: Type) -> SourceVariableId {
        if let Some(&known) = self.parts.get(&(whole, index)) {
            return known;
        }
        let part = self.add_variable(SourceVariable {
            name: String::new(),
            ty,
            whole: Some((whole, index)),
            ..self.variables[whole.index()]
        });
        self.parts.insert((whole, index), part);
        part
    }

    /// Puts `notes` before those that `anchor` has.
    pub fn prepend(&mut self, anchor: Value, mut notes: Vec<Note>) {
        if !notes.is_empty() {
            let own = self.notes.get_or_default(anchor);
            notes.append(own);
            *own = notes;
        }
    }

    fn add_frame(&mut self, frame: Frame) -> FrameId {
        self.frames.push(frame);
        FrameId(self.frames.len() as u32 - 1)
    }
}

/// Gives the places of a function's code the frame of one call to it.
struct Relocator {
    frame: FrameId,
    /// What has been made of each place, and of each frame that was inlined into the function.
    places: Map<Loc, Loc>,
    frames: Map<FrameId, FrameId>,
}

impl Relocator {
    fn place(&mut self, debug: &mut DebugInfo, loc: Loc) -> Loc {
        if loc.is_none() {
            return loc;
        } else if let Some(&known) = self.places.get(&loc) {
            return known;
        }
        let (source, inner) = debug.place(loc);
        let frame = inner.map_or(self.frame, |inner| self.inner_frame(debug, inner));
        let new = Loc(Loc::FIRST_INLINED.0 + debug.places.len() as u32);
        debug.places.push((source, frame));
        self.places.insert(loc, new);
        new
    }

    fn inner_frame(&mut self, debug: &mut DebugInfo, inner: FrameId) -> FrameId {
        if let Some(&known) = self.frames.get(&inner) {
            return known;
        }
        let Frame { function, call } = debug.frames[inner.index()];
        let call = self.place(debug, call);
        let new = debug.add_frame(Frame { function, call });
        self.frames.insert(inner, new);
        new
    }
}

impl Module {
    /// Records that the code in `body` is about to take the place of `call`.
    pub fn note_inlining(&mut self, call: Value, body: crate::Region) {
        let Op::Call(callee) = self[call].op else {
            return;
        };
        let Some(function) = self[callee].source else {
            return;
        };
        let Some(mut debug) = self.debug.take() else {
            return;
        };
        let mut values = Vec::new();
        self.walk(body, &mut |value| {
            values.push(value);
            // A parameter lends its place to the selection that may replace it.
            if let Some(merge) = self.merge_label(value) {
                values.extend_from_slice(&self[merge]);
            }
        });
        let mut relocator = Relocator {
            frame: debug.add_frame(Frame {
                function,
                call: self[call].loc,
            }),
            places: Map::default(),
            frames: Map::default(),
        };
        for value in values {
            self[value].loc = relocator.place(&mut debug, self[value].loc);
            if let Some(mut notes) = debug.notes.remove(&value) {
                for note in &mut notes {
                    note.loc = relocator.place(&mut debug, note.loc);
                }
                debug.notes.insert(value, notes);
            }
        }
        // What held before the call holds throughout the body.
        if self[body].len() > 1 {
            let before = debug.notes.remove(&call).unwrap_or_default();
            debug.prepend(self[body][0], before);
        }
        self.debug = Some(debug);
    }

    /// The place in the source that `loc` stands for, which a source map understands.
    pub fn source_loc(&self, loc: Loc) -> Loc {
        self.debug.as_ref().map_or(loc, |debug| debug.place(loc).0)
    }

    /// `diagnostic`, which is about this module's code, with places that a source map understands.
    pub fn at_source(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let labels = diagnostic.labels.iter_mut().map(|label| &mut label.span);
        for span in labels.chain([&mut diagnostic.span]) {
            span.first = self.source_loc(span.first);
            span.last = self.source_loc(span.last);
        }
        diagnostic
    }

    /// Makes the module what it would have been without debug information.
    pub fn drop_debug_info(&mut self) {
        if let Some(debug) = self.debug.take() {
            for inst in &mut *self.insts {
                inst.loc = debug.place(inst.loc).0;
            }
        }
    }
}
