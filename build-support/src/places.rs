//! Makes the places in a message clickable.
//!
//! The compiler and the cache know a file by its name, which starts at its crate or its library.
//! Terminals and editors take a path in Cargo's output to start at the workspace.

use std::path::{Component, Path, PathBuf};

use crate::files::{Probe, Snapshot};

/// What may stand before a place on a line of a message, after any spaces.
const LEADS: [&str; 3] = ["::: ", "= note: included from ", ""];

/// `message` with the path of each file among `probes` in place of its name.
pub(crate) fn relocate(message: &str, probes: &[Probe], snapshot: &Snapshot<'_>) -> String {
    let moved = |line: &str| {
        let text = line.trim_start();
        let place = LEADS.iter().find_map(|lead| text.strip_prefix(lead))?;
        let (name, rest) = probes.iter().find_map(|Probe { name, .. }| {
            let rest = place.strip_prefix(name)?;
            rest.starts_with(':').then_some((name, rest))
        })?;
        let path = shown(&snapshot.path(name).ok()?, &snapshot.package.workspace_root);
        Some(format!("{}{path}{rest}", &line[..line.len() - place.len()]))
    };
    let mut lines = Vec::new();
    for line in message.split('\n') {
        lines.push(moved(line).unwrap_or_else(|| line.to_owned()));
    }
    lines.join("\n")
}

/// `path` from `root` if it lies there, and otherwise whole.
pub(crate) fn shown(path: &Path, root: &Path) -> String {
    let path = without_dots(path);
    let inside = path.strip_prefix(without_dots(root)).unwrap_or(&path);
    // A folder's name must not forge a line, any more than a file's.
    let text = inside.to_string_lossy();
    text.replace(char::is_control, "\u{fffd}")
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        // Going up from a link does not lead back to the link's folder.
        if part == Component::ParentDir && plain.file_name().is_some() && !plain.is_symlink() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
