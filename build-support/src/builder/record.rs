//! A note in `OUT_DIR` of what a Builder was given. A build script is a program, so this is the only
//! way for `shaderkiln check` and the language server to learn of its shaders.

use std::path::Path;

use shaderkiln_compiler::Draft;

use super::output::io_error;
use super::{Builder, Module};
use crate::manifest::Package;
use crate::value::{Entry, Kind, Value};
use crate::wire::Wire;
use crate::{Error, cache, library};

/// Added to the name of the Builder's Rust file.
pub(crate) const EXTENSION: &str = "shaderkiln-builder";

/// The command may be of another version than the Builder. The note holds options by name, so this
/// changes only with the encoding below, or with [`cache::hash`].
const FORMAT: u32 = 3;

/// Tells a crate from its namesakes that share the target folder.
fn identity(root: &Path) -> u64 {
    let real = root.canonicalize().unwrap_or_else(|_| root.to_owned());
    cache::hash(real.as_os_str().as_encoded_bytes())
}

pub(super) fn write(
    builder: &Builder,
    package: &Package,
    out_dir: &Path,
    file_name: &str,
) -> Result<(), Error> {
    let mut bytes = FORMAT.to_bytes();
    identity(&package.root).put(&mut bytes);
    Vec::from_iter(library::announcements()).put(&mut bytes);
    builder.dirs.put(&mut bytes);
    builder.files.put(&mut bytes);
    builder.modules.put(&mut bytes);
    builder.options.put(&mut bytes);
    // Written even if it is the same: its time says when the script last ran.
    let path = out_dir.join(format!("{file_name}.{EXTENSION}"));
    let written = Draft::write(&path, &bytes).and_then(Draft::commit);
    written.map_err(|error| io_error("write", &path, &error))
}

/// What [`write`] has noted.
#[cfg(feature = "__project")]
pub(crate) struct Record {
    /// The variables by which libraries announced themselves to the script.
    pub announcements: Vec<(String, String)>,
    pub builder: Builder,
}

/// `None` unless `path` is a note, in this format, of the crate in `root`.
#[cfg(feature = "__project")]
pub(crate) fn read(path: &Path, root: &Path) -> Option<Record> {
    let bytes = std::fs::read(path).ok()?;
    let input = &mut &bytes[..];
    if u32::take(input)? != FORMAT || u64::take(input)? != identity(root) {
        return None;
    }
    Some(Record {
        announcements: Wire::take(input)?,
        builder: Builder {
            dirs: Wire::take(input)?,
            files: Wire::take(input)?,
            modules: Wire::take(input)?,
            options: Wire::take(input)?,
            ..Builder::default()
        },
    })
}

impl Wire for Module {
    fn put(&self, out: &mut Vec<u8>) {
        self.name.put(out);
        self.sources.put(out);
        self.options.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Module {
            name: Wire::take(input)?,
            sources: Wire::take(input)?,
            options: Wire::take(input)?,
            mistake: None,
        })
    }
}

impl Wire for Entry {
    fn put(&self, out: &mut Vec<u8>) {
        self.key.put(out);
        self.value.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(Entry::new(String::take(input)?, Value::take(input)?.kind))
    }
}

impl Wire for Value {
    fn put(&self, out: &mut Vec<u8>) {
        let (tag, bytes) = match &self.kind {
            Kind::Bool(value) => (b'b', value.to_bytes()),
            Kind::Number(text) => (b'n', text.to_bytes()),
            Kind::Text(text) => (b's', text.to_bytes()),
            Kind::List(items) => (b'l', items.to_bytes()),
            Kind::Table(entries) => (b't', entries.to_bytes()),
        };
        out.push(tag);
        out.extend(bytes);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let kind = match u8::take(input)? {
            b'b' => Kind::Bool(Wire::take(input)?),
            b'n' => Kind::Number(Wire::take(input)?),
            b's' => Kind::Text(Wire::take(input)?),
            b'l' => Kind::List(Wire::take(input)?),
            b't' => Kind::Table(Wire::take(input)?),
            _ => return None,
        };
        Some(kind.into())
    }
}
