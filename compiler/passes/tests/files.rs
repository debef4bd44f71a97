//! Runs the before-and-after tests in `files/`, which has a file for each pass.
//!
//! A case starts with `// case: NAME`, and its input runs up to `// after:`. It runs the pass that
//! the file is named for, unless a line `// passes: NAMES` says otherwise; `// with: WORDS` sets
//! options. `UPDATE_EXPECT=1` rewrites the expectations.

use std::path::Path;

use shaderkiln_ir::text::{parse, print};
use shaderkiln_passes::{
    DotProducts, Flrp, Level, MatrixUnit, Options, Registers, ScalarTarget, pass_names, run_only,
};

const CASE: &str = "// case: ";
const AFTER: &str = "// after:\n";

fn output(pass: &str, input: &str) -> String {
    let words = |key: &str| {
        input
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .map(|rest| rest.split(' ').collect())
    };
    let mut options = Options {
        verify: true,
        ..Options::default()
    };
    let mut target = ScalarTarget {
        subgroup_size: 32,
        ..ScalarTarget::default()
    };
    for word in words("// with: ").unwrap_or(Vec::new()) {
        match word {
            "-O0" => options.level = Level::None,
            "-Os" => options.level = Level::Size,
            "fast-math" => options.fast_math = true,
            "preserve-bindings" => options.preserve_bindings = true,

            "two-fmas" => target.flrp = Flrp::TwoFmas,
            "one-fma" => target.flrp = Flrp::OneFma,

            "four-registers" => target.indexed_registers = 4,
            "dot-products" => target.dot_products = DotProducts::All,
            "rdna4" => target.matrix_unit = Some(MatrixUnit::Rdna4),
            "ampere" => target.matrix_unit = Some(MatrixUnit::Ampere),
            "checks-bounds" => target.checks_bounds = true,
            "turns" => target.angles_in_turns = true,
            "fuses" => target.fuses = true,
            "pairs-halves" => target.pairs_halves = true,
            "registers-for-loops" | "few-registers-for-loops" => {
                target.registers_for_loops = Some(Registers {
                    free: if word.starts_with("few") { 7 } else { 64 },
                    of_workgroup: 65536,
                })
            }

            _ => panic!("there is no option `{word}`"),
        }
    }
    let mut module = parse(input).unwrap_or_else(|error| panic!("{error} in\n{input}"));
    module.record_interface();
    match run_only(
        &mut module,
        &options,
        &target,
        &words("// passes: ").unwrap_or(vec![pass]),
    ) {
        Ok(()) => print(&module),
        Err(error) => {
            assert!(
                !error.message.starts_with("internal"),
                "{}\n{}\nin\n{input}",
                error.message,
                error.notes.concat()
            );
            format!("error: {}\n", error.message)
        }
    }
}

fn check(pass: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/files/{pass}.ir"));
    let text = std::fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()))
        .replace("\r\n", "\n");
    let updating = std::env::var_os("UPDATE_EXPECT").is_some();
    let mut cases = Vec::new();
    for case in text.split(CASE).skip(1) {
        let (input, expected) = case.split_once(AFTER).unwrap_or((case, ""));
        let input = format!("{CASE}{}\n", input.trim_end());
        let found = output(pass, &input);
        assert!(
            updating || found.trim() == expected.trim(),
            "{input}\ngave\n\n{found}\nand not\n\n{expected}"
        );
        cases.push(format!("{input}{AFTER}{found}"));
    }
    assert!(!cases.is_empty(), "{} has no cases", path.display());
    if updating {
        std::fs::write(path, cases.join("\n")).unwrap();
    }
}

#[test]
fn every_pass_gives_what_its_file_expects() {
    // Each failure is printed as it happens, so one run shows them all.
    let fails = |pass: &&str| std::panic::catch_unwind(|| check(pass)).is_err();
    let failed: Vec<&str> = pass_names().filter(fails).collect();
    assert!(failed.is_empty(), "see above for {failed:?}");
}

/// Adds the name of each module under `folder` that declares a pass.
fn declared_passes(folder: &Path, names: &mut Vec<String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            declared_passes(&path, names);
        } else if std::fs::read_to_string(&path)
            .is_ok_and(|text| text.contains("\npub const PASS:"))
        {
            let module = if path.ends_with("mod.rs") {
                folder
            } else {
                &path
            };
            names.push(module.file_stem().unwrap().to_str().unwrap().to_owned());
        }
    }
}

#[test]
fn every_pass_is_listed_once_under_the_name_of_its_file() {
    let mut declared = Vec::new();
    declared_passes(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &mut declared,
    );
    declared.sort();
    let mut listed: Vec<&str> = pass_names().collect();
    listed.sort();
    assert_eq!(declared, listed);
}
