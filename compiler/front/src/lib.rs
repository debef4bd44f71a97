//! What the front ends of shaderkiln share. **Internal: it has no stable interface.**
//!
//! A language's crate holds its grammar, its rules and its built-ins, and drives these in one pass:
//!
//! ```text
//! text --preprocess--> tokens --the language's parser--> Tree --lower--> IR
//!                                 |            |
//!                               Scopes       Builder
//! ```
//!
//! Nothing here knows a language. What differs comes in through two traits: a
//! [`Dialect`](preprocess::Dialect) for the preprocessor, and a [`Language`](builder::Language) for
//! the builder.

#[macro_use]
pub mod fault;

pub mod analysis;
pub mod builder;
pub mod calls;
pub mod cursor;
pub mod export;
pub mod layout;
pub mod limits;
pub mod lower;
pub mod name_index;
pub mod overload;
pub mod preprocess;
pub mod record;
pub mod scope;
pub mod symbol;
pub mod tree;
