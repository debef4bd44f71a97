//! A scratch project, and Cargo run on it.
//!
//! All projects share one target directory, so the compiler is built once, and take the checkout's
//! lock file, so they need no network. Each has a shader cache of its own.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

/// A compute shader whose workgroup is `WIDTH` wide, which is how a test sees what was compiled.
pub const SIZED: &str = "layout(local_size_x = WIDTH) in;\nvoid main() {}\n";

pub const INCLUDE_BUILT: &str = "include!(concat!(env!(\"OUT_DIR\"), \"/shaders.rs\"));\n";

/// [`SIZED`] after `lines`.
pub fn sized(lines: &str) -> String {
    format!("#version 450\n{lines}\n{SIZED}")
}

/// A `main` that prints the workgroup width of each of `shaders`, with spaces between.
pub fn print_widths(shaders: &str) -> String {
    format!(
        "fn main() {{ for it in [{shaders}] {{ print!(\"{{}} \", it.info().workgroup_size().unwrap()[0]); }} }}\n"
    )
}

/// A build script that runs a Builder with these calls.
pub fn build_script(calls: &str) -> String {
    format!(
        "use shaderkiln_build::*;\nfn main() -> Result<(), Error> {{ Builder::new(){calls}.build() }}\n"
    )
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

pub fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("builds")
}

/// Every file under `folder` but in `target` and `.git`, and when it was changed.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            _ if entry.file_name() == "target" || entry.file_name() == ".git" => {}
            Ok(facts) if facts.is_dir() => files.extend(files_under(&entry.path())),
            Ok(facts) => _ = files.insert(entry.path(), facts.modified().unwrap()),
            Err(_) => {}
        }
    }
    files
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    bytes
        .windows(text.len())
        .any(|window| window == text.as_bytes())
}

/// Whether a cache entry is that of a compiled shader, and not the macro's Rust.
pub fn holds_spirv(entry: &Path) -> bool {
    let bytes = fs::read(entry).unwrap();
    holds(&bytes, "\x03\x02\x23\x07") && !holds(&bytes, "__shaderkiln")
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Runs `command`, which must succeed, and gives its standard output and its standard error.
#[track_caller]
pub fn succeed(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr]
        .map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned());
    assert!(output.status.success(), "{command:?} failed:\n{out}\n{err}");
    (out, err)
}

pub struct Project {
    pub root: PathBuf,
    pub cache: PathBuf,
}

impl Project {
    /// An empty folder. Its place is the same at each run, so that the target directory does not
    /// grow.
    pub fn empty(name: &str) -> Project {
        let mut hasher = DefaultHasher::new();
        checkout().hash(&mut hasher);
        let home = env::temp_dir()
            .join(format!("shaderkiln-tests-{:x}", hasher.finish()))
            .join(name);
        _ = fs::remove_dir_all(&home);
        let project = Project {
            root: home.join("project"),
            cache: home.join("cache"),
        };
        project.write(
            "Cargo.lock",
            fs::read(checkout().join("Cargo.lock")).unwrap(),
        );
        project
    }

    /// A package that depends on the checkout. See [`Project::manifest`].
    pub fn new(name: &str, more: &str) -> Project {
        let project = Project::empty(name);
        project.manifest("", &name.replace(' ', "-").to_lowercase(), more);
        project
    }

    /// Writes the manifest of a package in `folder`. `more` starts among its dependencies.
    pub fn manifest(&self, folder: &str, name: &str, more: &str) {
        let text = format!(
            "[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n\
             [build-dependencies]\nshaderkiln-build = {{ path = '{0}/build-support' }}\n\
             [dependencies]\nshaderkiln = {{ path = '{0}', features = [] }}\n{more}\n",
            checkout().display()
        );
        self.write(Path::new(folder).join("Cargo.toml"), text);
    }

    /// Replaces a file in one step, as a running program may be reading it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        let unfinished = self.root.with_extension("unfinished");
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&unfinished, contents).unwrap();
        fs::rename(unfinished, path).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(path)).unwrap();
        assert_has(&text, &[old]);
        self.write(path, text.replace(old, new));
    }

    /// Copies the files of `from` into `folder`.
    pub fn copy(&self, from: &Path, folder: &str) {
        for path in files_under(from).keys() {
            self.write(
                Path::new(folder).join(path.strip_prefix(from).unwrap()),
                fs::read(path).unwrap(),
            );
        }
    }

    /// Makes a git repository of `folder`, and gives its address.
    pub fn commit(&self, folder: &str) -> String {
        let folder = self.root.join(folder);
        for arguments in [
            "init -q",
            "add -A",
            "-c user.name=test -c user.email= -c commit.gpgsign=false commit -qm test",
        ] {
            let dates = ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"]
                .map(|name| (name, "2020-01-01T00:00:00Z"));
            succeed(
                Command::new("git")
                    .args(arguments.split(' '))
                    .envs(dates)
                    .current_dir(&folder),
            );
        }
        format!("file://{}", folder.display())
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.args(arguments.split(' ')).current_dir(&self.root);
        command
            .env("CARGO_TARGET_DIR", target_dir())
            .env("SHADERKILN_CACHE_DIR", &self.cache);
        command.envs([
            ("CARGO_NET_OFFLINE", "true"),
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_TERM_COLOR", "never"),
        ]);
        // With no debug information, Cargo can use one build of a crate for the macro and for the
        // program.
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env_remove("OUT_DIR")
            .env_remove("SHADERKILN_CACHE_MIB");
        command
    }

    /// What the program prints.
    #[track_caller]
    pub fn run(&self) -> String {
        succeed(&mut self.cargo("run")).0
    }

    /// What Cargo says of a build that must fail.
    #[track_caller]
    pub fn errors(&self) -> String {
        let output = self.cargo("build").output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(
            !output.status.success() && !messages.contains("panicked"),
            "{messages}"
        );
        messages
    }

    /// Makes a library of one `include_shader!` for each case's arguments, whose error must hold
    /// the case's texts.
    #[track_caller]
    pub fn assert_each_fails(&self, cases: &[(&str, &[&str])]) {
        let call =
            |(arguments, _): &(&str, _)| format!("shaderkiln::include_shader!({arguments});\n");
        self.write("src/lib.rs", cases.iter().map(call).collect::<String>());
        let errors = self.errors();
        for (line, (arguments, parts)) in (1..).zip(cases) {
            let error = errors
                .split("\nerror")
                .find(|error| error.contains(&format!("src/lib.rs:{line}:")));
            assert_has(
                error.unwrap_or_else(|| panic!("no error for {arguments} in:\n{errors}")),
                parts,
            );
        }
    }

    /// Runs the program, and also counts the shaders that were compiled for it, by the entries that
    /// they left.
    #[track_caller]
    pub fn run_counting(&self) -> (String, usize) {
        let before = files_under(&self.cache);
        let printed = self.run();
        let fresh = files_under(&self.cache)
            .into_iter()
            .filter(|(path, time)| before.get(path) != Some(time));
        (printed, fresh.filter(|(path, _)| holds_spirv(path)).count())
    }

    /// Whether a build finds nothing to do.
    pub fn is_fresh(&self) -> bool {
        !succeed(&mut self.cargo("build")).1.contains("Compiling")
    }
}

/// The same program twice, whose `shader::SHADER` is `shaders/main.comp`: by the macro, and by the
/// Builder.
pub fn both_ways(name: &str, more: &str) -> [Project; 2] {
    let [by_macro, by_builder] =
        ["macro", "builder"].map(|way| Project::new(&format!("{name}-{way}"), more));
    let main = print_widths("&shader::SHADER");
    by_macro.write(
        "src/main.rs",
        format!("shaderkiln::include_shader!(mod shader = \"shaders/main.comp\");\n{main}"),
    );
    by_builder.write("src/main.rs", format!("{INCLUDE_BUILT}{main}"));
    by_builder.write(
        "build.rs",
        build_script(".module(Module::new(\"shader\").file(\"shaders/main.comp\"))"),
    );
    [by_macro, by_builder]
}
