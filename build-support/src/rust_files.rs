//! The Rust files in a folder.

use std::fs;
use std::path::Path;

/// Calls `visit` with the text of each under `folder`, but for what is hidden, what a
/// build has written, and what lies behind a link to a folder.
pub(crate) fn for_each(folder: &Path, visit: &mut dyn FnMut(&str)) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries {
        let Ok(entry) = entry else {
            continue;
        };
        let path = entry.path();
        match entry.file_name().as_encoded_bytes() {
            [b'.', ..] => {}
            [.., b'.', b'r', b's'] if path.is_file() => {
                visit(&fs::read_to_string(&path).unwrap_or_default());
            }
            _ if entry.file_type().is_ok_and(|it| it.is_dir())
                && !path.join("CACHEDIR.TAG").exists() =>
            {
                for_each(&path, visit);
            }
            _ => {}
        }
    }
}
