//! The one error type.

use std::fmt;

use shaderkiln_ir::source::closest_name;

use crate::value::Origin;

/// Why shaders could not be built. `Debug` prints the same text as `Display`, so a build script can
/// return it.
#[derive(Clone)]
pub struct Error {
    message: String,
    origin: Origin,
}

impl Error {
    pub(crate) fn new(origin: Origin, message: impl Into<String>) -> Error {
        Error {
            message: message.into(),
            origin,
        }
    }

    /// For a `wrong` word that should be one of `known`: suggests the closest, or lists them all.
    pub(crate) fn unknown(origin: Origin, what: &str, wrong: &str, known: &[&str]) -> Error {
        let advice = match closest_name(wrong, known.iter().copied()) {
            Some(closest) => format!("did you mean `{closest}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None => format!("expected one of `{}`", known.join("`, `")),
        };
        Error::new(origin, format!("unknown {what} `{wrong}`; {advice}"))
    }

    /// The argument at fault.
    #[doc(hidden)]
    pub fn origin(&self) -> Origin {
        self.origin
    }
}

/// Cargo reads a build script's output, and rustc's list of the files that it read, line by line.
pub(crate) fn check_line(text: &str) -> Result<(), Error> {
    if text.as_bytes().contains(&b'\n') || text.as_bytes().contains(&b'\r') {
        let message = format!("Cargo cannot be told of {text:?}, which holds a line break");
        return Err(Error::new(None, message));
    }
    Ok(())
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
