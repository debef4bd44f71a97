//! Errors on their way up to where the parser can recover, and the messages that they become.

use shaderkiln_ir::source::{Diagnostic, Loc, Remedy, Span, closest_name};

use crate::limits;

/// A [`Fault`] from a place and a format string: `fault!(span, "format", arguments)`.
#[macro_export]
macro_rules! fault {
    ($span:expr, $($message:tt)*) => { $crate::fault::Fault::new($span, format!($($message)*)) };
}

/// Returns a [`fault!`].
#[macro_export]
macro_rules! refuse {
    ($span:expr, $($message:tt)*) => {
        return Err($crate::fault::Fault::new($span, format!($($message)*)))
    };
}

/// The result of a check.
pub type Checked<T> = Result<T, Fault>;

/// How much of the source a fault spoils.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    /// The text parses, but breaks a rule. Only the expression or declaration itself is lost.
    Meaning,
    /// The text does not parse, so how it goes on is guesswork.
    Syntax,
    /// Nothing more can be read, as when a limit has been passed.
    Everything,
}

/// Why a construct was abandoned. It is one pointer, so that a result fits in registers.
#[derive(Debug)]
pub struct Fault(Box<Cause>);

#[derive(Debug)]
struct Cause {
    /// `None` when it has been reported already.
    diagnostic: Option<Diagnostic>,
    reach: Reach,
}

impl Fault {
    /// A broken rule.
    #[cold]
    pub fn new(span: impl Into<Span>, message: String) -> Fault {
        Fault::of(Some(Diagnostic::error(span, message)))
    }

    /// The consequence of an error that has been reported.
    pub fn reported() -> Fault {
        Fault::of(None)
    }

    fn of(diagnostic: Option<Diagnostic>) -> Fault {
        let reach = Reach::Meaning;
        Fault(Box::new(Cause { diagnostic, reach }))
    }

    /// How much it spoils.
    pub fn reach(&self) -> Reach {
        self.0.reach
    }

    /// Makes it a syntax error.
    pub fn in_syntax(mut self) -> Fault {
        self.0.reach = Reach::Syntax;
        self
    }

    /// Makes it end the parse.
    pub fn fatal(mut self) -> Fault {
        self.0.reach = Reach::Everything;
        self
    }

    fn map(mut self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Fault {
        if let Some(diagnostic) = self.0.diagnostic.take() {
            self.0.diagnostic = Some(change(diagnostic));
        }
        self
    }

    /// Says that each declaration is sound, and that they do not fit together.
    pub fn in_linking(self) -> Fault {
        self.map(|diagnostic| Diagnostic {
            is_link_error: true,
            ..diagnostic
        })
    }

    /// Adds advice.
    pub fn help(self, text: impl Into<String>) -> Fault {
        self.map(|diagnostic| diagnostic.with_help(text))
    }

    /// Names an option that would help.
    pub fn remedy(self, remedy: Remedy) -> Fault {
        self.map(|diagnostic| diagnostic.with_remedy(remedy))
    }

    /// Adds background.
    pub fn note(self, text: impl Into<String>) -> Fault {
        self.map(|diagnostic| diagnostic.with_note(text))
    }

    /// Points at a second place, if `span` is one.
    pub fn label(self, span: impl Into<Span>, text: &str) -> Fault {
        let span = span.into();
        if span.first.is_none() {
            return self;
        }
        self.map(|diagnostic| diagnostic.with_label(span, text))
    }

    /// Adds "did you mean", if one of `candidates` is close to `wrong`.
    pub fn suggest<'a>(self, wrong: &str, candidates: impl Iterator<Item = &'a str>) -> Fault {
        match closest_name(wrong, candidates) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

/// The errors and warnings of one shader.
#[derive(Default)]
pub struct Messages {
    list: Vec<Diagnostic>,
    errors: usize,
    suspect: Option<(Loc, String)>,
}

impl Messages {
    /// Adds the error of `fault`, unless that has been done.
    pub fn report(&mut self, mut fault: Fault) {
        if let Some((loc, text)) = self.suspect.take_if(|_| fault.0.diagnostic.is_some()) {
            fault = fault.label(loc, &text);
        }
        if let Some(diagnostic) = fault.0.diagnostic {
            self.list.push(diagnostic);
            self.errors += 1;
        }
    }

    /// Reports `fault` so that parsing can go on. If it would be the last error that is allowed, it
    /// comes back instead, to end the parse.
    pub fn recover(&mut self, fault: Fault) -> Checked<()> {
        if fault.reach() == Reach::Everything || self.errors + 1 >= limits::ERRORS {
            return Err(fault.fatal());
        }
        self.report(fault);
        Ok(())
    }

    /// Adds a warning.
    pub fn warn(&mut self, span: impl Into<Span>, message: String) {
        self.list.push(Diagnostic::warning(span, message));
    }

    /// Has the next error point at `loc`, with `text`, as its likely cause.
    pub fn suspect(&mut self, loc: Loc, text: String) {
        self.suspect = Some((loc, text));
    }

    /// How many errors there have been.
    #[inline(always)]
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Removes and gives them all, in order.
    pub fn take(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.list)
    }
}
