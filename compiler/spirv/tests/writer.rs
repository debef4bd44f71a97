//! Writes each module in `tests/ir` for every Vulkan version, and has the SPIR-V tools judge it.
//!
//! A comment `// has: TEXT` or `// lacks: TEXT` is about the disassembly; `has 1.0:` is about one
//! version of Vulkan. `// error 1.0: TEXT` expects a refusal there. Each listing must also assemble
//! to the instructions that it came from.

use std::path::Path;
use std::sync::Arc;

use shaderkiln_ir::source::{Loc, SourceMap};
use shaderkiln_ir::{Environment, text, verify};
use shaderkiln_spirv::{Names, Options, disassemble, write};
use shaderkiln_test_support::{self as judge, Verdict};

fn expectations<'a>(source: &'a str, kind: &str, minor: u8) -> Vec<&'a str> {
    let prefixes = [format!("// {kind}: "), format!("// {kind} 1.{minor}: ")];
    source
        .lines()
        .filter_map(|line| {
            prefixes
                .iter()
                .find_map(|prefix| line.trim().strip_prefix(prefix))
        })
        .collect()
}

fn check(source: &str, minor: u8, is_debug: bool) -> Result<(), Verdict> {
    let module = text::parse(source).map_err(|error| error.to_string())?;
    verify(&module).map_err(|error| error.to_string())?;
    let mut sources = SourceMap::new();
    let file = sources.add_file("test.ir", Arc::new(source.as_bytes().to_vec()));
    sources.enter(file, Loc::NONE);
    let names = if is_debug { Names::All } else { Names::None };
    let options = Options {
        environment: Environment::vulkan(minor),
        names,
        sources: is_debug.then_some(&sources),
        source_level: None,
    };
    let words = match (
        write(&module, &options),
        &expectations(source, "error", minor)[..],
    ) {
        (Ok(words), []) => words,
        (Err(error), [expected]) if error.message.contains(expected) => return Ok(()),
        (found, expected) => {
            return Err(
                format!("expected the errors {expected:?}, found {:?}", found.err()).into(),
            );
        }
    };
    let listing = disassemble(&words).expect("the writer's output is well formed");
    judge::validate(&words, &format!("vulkan1.{minor}"), &[]).map_err(|verdict| match verdict {
        Verdict::Failed(complaint) => Verdict::Failed(format!("{complaint}\n{listing}")),
        skipped => skipped,
    })?;
    // The assembler numbers ids afresh, so the comparison is with what it makes of its sibling's
    // listing.
    if judge::assemble(&listing)?[2..] != judge::assemble(&judge::disassemble(&words)?)?[2..] {
        return Err(format!("the listing assembles to another module:\n{listing}").into());
    }
    if is_debug {
        return if listing.contains("OpLine %") {
            Ok(())
        } else {
            Err(format!("no lines in\n{listing}").into())
        };
    }
    for (kind, is_wanted) in [("has", true), ("lacks", false)] {
        if let Some(text) = expectations(source, kind, minor)
            .iter()
            .find(|text| listing.contains(*text) != is_wanted)
        {
            return Err(format!("failed `{kind}: {text}` in\n{listing}").into());
        }
    }
    Ok(())
}

#[test]
fn every_module_is_written_as_expected() {
    let mut failures = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/ir")
        .read_dir()
        .unwrap()
    {
        let path = entry.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        for (minor, is_debug) in [(0, false), (1, false), (2, false), (3, false), (3, true)] {
            match check(&source, minor, is_debug) {
                Ok(()) => {}
                Err(Verdict::Skipped(reason)) => eprintln!("skipped {}: {reason}", path.display()),
                Err(Verdict::Failed(reason)) => {
                    failures.push(format!("{} for Vulkan 1.{minor}: {reason}", path.display()));
                    break;
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn long_source_text_is_continued() {
    let source = format!("// {}\nfn main() {{ return }}", "é".repeat(300_000));
    assert_eq!(check(&source, 0, true), Ok(()));
}

#[test]
fn what_no_instruction_can_hold_is_refused() {
    let parts = vec!["1"; 65_533].join(", ");
    let source = format!("%a = var Private [i32; 65533] = [i32; 65533]({parts})\nfn main() {{}}");
    let error = write(&text::parse(&source).unwrap(), &Options::default()).unwrap_err();
    assert!(error.message.contains("too large"), "{error:?}");
}

#[test]
fn a_listing_warns_of_what_it_cannot_spell() {
    let listing = |code| {
        disassemble(&write(&text::parse(code).unwrap(), &Options::default()).unwrap()).unwrap()
    };
    assert!(listing("fn main() { op.65000 1 }").contains("; Warning"));
    assert!(!listing("fn main() { MemoryBarrier 1, 72 }").contains("; Warning"));
}

#[test]
fn damaged_words_have_no_listing() {
    let words = write(&text::parse("fn main() {}").unwrap(), &Options::default()).unwrap();
    assert!(disassemble(&words).is_some_and(|listing| listing.contains("OpEntryPoint GLCompute")));
    assert_eq!(disassemble(&words[..6]), None);
    assert_eq!(disassemble(&words[1..]), None);
}

#[test]
fn a_physical_pointer_type_is_declared_once() {
    let member = "%p = access %root, 0\n%inner = load %p @align(4)";
    // For Vulkan 1.0 this goes member by member, through a pointer to `Inner`.
    let whole = "%outer = load %root @align(4)";
    for (first, second) in [(member, whole), (whole, member)] {
        let source = format!(
            "struct Inner {{ a: f32 }}
             struct Inner.1: Inner {{ a: f32 @offset(0) }}
             struct Outer {{ inner: Inner }}
             block Outer.1: Outer {{ inner: Inner.1 @offset(0) }}
             block Push {{ root: ptr<Outer.1, PhysicalStorageBuffer> @offset(0) }}
             %push = var PushConstant Push
             fn main() {{\n%r = access %push, 0\n%root = load %r\n{first}\n{second}\n}}"
        );
        let words = write(&text::parse(&source).unwrap(), &Options::default()).unwrap();
        let listing = disassemble(&words).unwrap();
        // To `Outer`, `Inner` and `f32`.
        let count = listing
            .matches("OpTypePointer PhysicalStorageBuffer")
            .count();
        assert_eq!(count, 3, "{listing}");
    }
}
