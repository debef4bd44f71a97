//! The GLSL front end of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`preprocess`](preprocess::preprocess) turns source text into tokens. [`translate`] parses and
//! checks those in one pass, building a typed tree of the whole shader, and lowers the part that
//! `main` reaches to IR. `analyse`, under the feature `editor`, is the same pass for an editor.
//!
//! The modules are layers, and each uses only those below it:
//!
//! | Module | Job | Its state |
//! | --- | --- | --- |
//! | `parse` | The grammar, and recovery from errors. It alone sees tokens | `Parser`, which owns all below |
//! | `declare` | Gives names their meanings, and resolves calls | `Scopes`, `Functions` |
//! | `builtins` | The built-in functions, variables and constants | `Library`, `Builtins` |
//! | `interface` | What globals and stage-wide qualifiers mean | `Interface` |
//! | `check` | The rules of types and operators | |
//! | `syntax` | Qualifiers and declarators, as data | |
//! | `language` | The version, the stage, the extensions and implicit conversions | `Context`: the shared builder, with `Glsl` in it |
//!
//! Below the parser, a function's parameters say all that it may touch.

#[macro_use]
pub mod extensions;

mod builtins;
mod check;
mod declare;
mod device;
mod interface;
mod keyword_table;
mod keywords;
mod language;
mod number;
pub mod options;
mod parse;
pub mod preprocess;
pub mod stage;
mod syntax;
mod type_names;
pub mod version;

#[cfg(feature = "editor")]
pub use parse::analyse;
pub use parse::translate;
#[cfg(feature = "functions")]
pub use parse::translate_functions;
pub use type_names::type_name;
