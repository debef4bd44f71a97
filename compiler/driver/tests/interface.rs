//! The driver's promises: what it records, how it words errors, and that nothing brings it down.

use std::io;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::batch::{Job, compile_each};
use shaderkiln_compiler::{Compiler, Files, Options, Outcome, Shader, Source};

struct Memory<'a>(&'a [(&'a str, &'a str)]);

impl Files for Memory<'_> {
    fn exists(&mut self, path: &Path) -> bool {
        self.0.iter().any(|(name, _)| path == Path::new(name))
    }

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        match self.0.iter().find(|(name, _)| path == Path::new(name)) {
            Some((_, "locked")) | None => Err(io::ErrorKind::PermissionDenied.into()),
            Some((_, "panic")) => panic!("a planted fault"),
            Some((_, text)) => Ok(text.as_bytes().to_vec()),
        }
    }

    fn fallbacks(&mut self, name: &str) -> Vec<PathBuf> {
        vec![Path::new("library").join(name)]
    }
}

/// The messages about the first file.
fn messages(files: &[(&str, &str)]) -> String {
    Compiler::default()
        .compile_with(&Source::file(files[0].0), &mut Memory(files))
        .messages()
}

#[test]
fn a_failure_still_lists_files_read_and_paths_missed() {
    let files = [
        (
            "x.comp",
            "#version 450\n#include \"a\"\n#include <a>\n#include <b>",
        ),
        ("library/a", ""),
    ];
    let compiler = Compiler::new(Options::new().include_dir("dir"));
    let outcome = compiler.compile_with(&Source::file("x.comp"), &mut Memory(&files));
    assert!(outcome.value().is_none());
    assert_eq!(
        outcome.files_read(),
        ["x.comp", "library/a"].map(PathBuf::from)
    );
    assert_eq!(
        outcome.paths_missed(),
        ["a", "dir/a", "dir/b", "library/b"].map(PathBuf::from)
    );
}

#[test]
fn an_error_shows_its_macros_and_includes() {
    let main = "#version 450\n#define INNER 1 @\n#include \"a.glsl\"";
    let text = messages(&[
        ("x.comp", main),
        ("a.glsl", "#define OUTER (INNER)\n\t/* é */ int a = OUTER;"),
    ]);
    let expected = "\
a.glsl:2:18: error: the character `@` is not part of GLSL
  |
2 |     /* é */ int a = OUTER;
  |                     ^^^^^
1 | #define OUTER (INNER)
  |                ----- in the macro `OUTER`
 ::: x.comp:2:17
2 | #define INNER 1 @
  |                 - in the macro `INNER`
  = note: included from x.comp:3:10
";
    assert_eq!(text, expected);
}

#[test]
fn messages_stay_short_and_printable() {
    let long = format!("#version 450\n{0}@{0} // \x1b[2J", "a ".repeat(50_000));
    let text = messages(&[("x\n.comp", &long)]);
    assert!(
        text.starts_with("x\u{fffd}.comp:2:100001: error: ") && text.len() < 500,
        "{text}"
    );
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(lines[2].find('@'), lines[3].find('^'));
    assert!(!messages(&[("x.comp", "#version 450\n@ // \x1b[2J")]).contains('\x1b'));
    assert!(
        messages(&[
            ("x.comp", "#version 450\n#include \"a\""),
            ("a", "#include \"a\"")
        ])
        .lines()
        .count()
            < 16
    );
}

#[test]
fn faults_come_back_as_errors() {
    let main = ("x.comp", "#version 450\n#include \"a\"");
    assert!(
        messages(&[main, ("a", "locked")])
            .starts_with("x.comp:2:10: error: cannot read a: permission denied")
    );
    assert!(
        messages(&[main, ("a", "panic")])
            .starts_with("x.comp:1:1: error: internal compiler error: a planted fault")
    );
}

#[test]
fn each_job_of_a_batch_comes_to_what_it_does_alone() {
    let vertex = "#version 450\nlayout(location = 0) out vec4 v;\nvoid main() { v = vec4(N); }";
    let fragment = |input: &str| {
        format!(
            "#version 450\nlayout(location = 0) in {input} v;\nlayout(location = 0) out vec4 c;
            void main() {{ c = vec4(v); }}"
        )
    };
    let (fits, clashes) = (fragment("vec4"), fragment("flat ivec4"));
    // It is too large to wait for the others.
    let large = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ float x; }};\nvoid main() {{ {} }}",
        "x = sin(x) + N;".repeat(20_000)
    );
    let files = [
        ("a.vert", vertex),
        ("fits.frag", &fits),
        ("clashes.frag", &clashes),
        ("large.comp", &large),
        ("wrong.comp", "#version 450\nvoid main() { nothing; }"),
        ("fault.comp", "panic"),
    ];
    let jobs: [(&[&str], bool); 9] = [
        (&["a.vert"], true),
        (&["wrong.comp"], false),
        (&["a.vert", "fits.frag"], true),
        (&["fault.comp"], false),
        (&["large.comp"], true),
        (&["a.vert", "clashes.frag"], false),
        (&["absent.comp"], false),
        (&["a.vert", "wrong.comp"], false),
        (&["a.vert"], true),
    ];
    let mut calls = Vec::from_iter(jobs.iter().enumerate().map(|(index, (names, _))| {
        let options = Options::new().define("N", index.to_string());
        let sources = Vec::from_iter(names.iter().map(Source::file));
        (options, sources, Memory(&files))
    }));
    let batch = calls.iter_mut().map(|(options, sources, files)| Job {
        options,
        sources,
        files,
    });
    let together = compile_each(batch.collect());
    assert_eq!(together.len(), jobs.len());

    fn summary<T>(outcome: &Outcome<T>, shaders: impl Fn(&T) -> &[Shader]) -> String {
        let shaders = outcome.value().map(shaders);
        let words = shaders.map(|all| Vec::from_iter(all.iter().map(Shader::spirv)));
        let paths = (outcome.files_read(), outcome.paths_missed());
        format!("{} {paths:?} {words:?}", outcome.messages())
    }
    for (index, (options, sources, files)) in calls.iter_mut().enumerate() {
        let compiler = Compiler::new(options.clone());
        let alone = match &sources[..] {
            [source] => summary(&compiler.compile_with(source, files), std::slice::from_ref),
            _ => summary(&compiler.link_with(sources, files), Vec::as_slice),
        };
        assert_eq!(summary(&together[index], Vec::as_slice), alone);
        assert_eq!(together[index].value().is_some(), jobs[index].1, "{alone}");
    }
}

#[test]
fn input_at_the_limits_fits_the_stack_of_a_small_caller() {
    let nested = format!("{}x{}", "sin(".repeat(200), ")".repeat(200));
    let chain = format!("x{}", " + x".repeat(9_990));
    let branches = "if (x > 1.0) x = 2.0; else ".repeat(990);
    let body = format!("x = {nested}; x = {chain}; {branches} x = 3.0;");
    let text = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ float x; }};\nvoid main() {{ {body} }}"
    );
    let compile = move || {
        Compiler::default()
            .compile(&Source::text("x.comp", text))
            .into_result()
    };
    std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(compile)
        .unwrap()
        .join()
        .unwrap()
        .unwrap();
}

/// Random runs of the preprocessor's own vocabulary are refused, or give text that preprocesses to
/// the same tokens.
#[test]
fn random_directives_never_fault() {
    const PIECES: &str = "\n#define A |\n#define F(x) |\n#define G(x, y) |\n#if |\n#ifdef A\n|\n#elif |\n#else\n|\n#endif\n|\
        \n#undef A\n|\n#line |\n#include <a>\n|\n#pragma |A|F|G|F(|G(|x|y|(|)|)|,|##|#|defined |1|0x|.|e|-|/|*|\"| | |\
        \n|\r|\\\n|\\|__LINE__|é";
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let mut state = 1u64;
    let mut accepted = 0;
    let mut below = |limit: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let preprocess = |text: &str| {
        let outcome = Compiler::default().preprocess_with(
            &Source::text("x", text),
            &mut Memory(&[("library/a", "A F")]),
        );
        assert!(
            !outcome.messages().contains("internal compiler error"),
            "{text:?}"
        );
        outcome.into_result().ok()
    };
    let code = |text: &str| -> String {
        text.lines()
            .filter(|line| !line.starts_with("#line"))
            .flat_map(str::split_whitespace)
            .collect()
    };
    for _ in 0..5000 {
        let body: String = (0..below(16))
            .map(|_| pieces[below(pieces.len())])
            .collect();
        let text = format!(
            "#version 450\n{}{body}",
            ["", "#define F(x) x A\n#define G(x, y) x ## y #x\n"][below(2)]
        );
        if let Some(once) = preprocess(&text) {
            assert_eq!(
                preprocess(&once).as_deref().map(code),
                Some(code(&once)),
                "{text:?}"
            );
            accepted += 1;
        }
    }
    assert!(accepted > 500, "{accepted}");
}

#[test]
fn specialising_replaces_a_default_only_with_a_value_that_fits() {
    let text = "#version 450
        layout(local_size_x_id = 3) in;
        layout(constant_id = 0) const int COUNT = 2;
        layout(constant_id = 1) const bool FAST = false;
        shared float cells[COUNT * 2];
        layout(binding = 0) buffer Data { float first; };
        void main() { if (FAST) cells[gl_LocalInvocationIndex] = 1.0; barrier(); first = cells[0]; }";
    let compile = |values: &[(&str, &str)]| {
        let options = values
            .iter()
            .fold(Options::new(), |options, (name, value)| {
                options.specialize(*name, *value)
            });
        Compiler::new(options)
            .compile(&Source::text("a.comp", text))
            .into_result()
            .map_err(|error| error.to_string())
    };
    let shader = compile(&[("3", "64"), ("COUNT", "32"), ("FAST", "true")]).unwrap();
    let interface = shader.info();
    assert_eq!(
        (interface.workgroup_size, shader.info().shared_memory),
        (Some([64, 1, 1]), 256)
    );
    assert!(
        interface
            .spec_constants
            .iter()
            .any(|it| (it.name.as_str(), it.default_bits) == ("FAST", 1))
    );
    for (name, value, message) in [
        ("CUONT", "1", "did you mean `COUNT`?"),
        ("COUNT", "2147483648", "is no value for `int COUNT`"),
        ("COUNT", "1.5", "is no value for"),
        ("FAST", "1", "is no value for `bool FAST`"),
        ("COUNT", "-1", "a length below 1"),
        ("local_size_x", "0", "no invocations"),
    ] {
        let error = compile(&[(name, value)]).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn specialising_does_not_run_an_array_into_its_neighbour() {
    for (members, overlapped) in [
        (
            "float taps[TAPS]; float gain;",
            "`Data.taps` overlap `gain`",
        ),
        (
            "Filter filters[];",
            "`Data.filters` overlap its own elements",
        ),
    ] {
        let text = format!(
            "#version 450
            layout(constant_id = 0) const int TAPS = 4;
            struct Filter {{ float taps[TAPS]; }};
            layout(binding = 0) buffer Data {{ uint count; {members} }};
            void main() {{ count = TAPS; }}"
        );
        let compile = |taps| {
            let compiler = Compiler::new(Options::new().specialize("TAPS", taps));
            let outcome = compiler.compile(&Source::text("a.comp", text.as_str()));
            outcome.into_result().map_err(|error| error.to_string())
        };
        compile("3").unwrap();
        compile("4").unwrap();
        let error = compile("5").unwrap_err();
        assert!(error.contains(overlapped), "{error}");
    }
}
