//! The preprocessor, in GLSL's dialect.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_ir::Stage;
use shaderkiln_ir::source::SourceMap;

use shaderkiln_front::preprocess::{Includer, Text, Unresolved};
use shaderkiln_glsl::options::Options;
use shaderkiln_glsl::preprocess::{Input, Shader, preprocess};
use shaderkiln_glsl::version::Version;

struct Headers;

const HEADERS: [(&str, &str); 7] = [
    ("guarded.h", "// comment\n#ifndef G\n#define G\ng\n#endif\n"),
    (
        "half.h",
        "#if !defined(H)\n#define H\nh\n#else\nagain\n#endif",
    ),
    ("tail.h", "#ifndef T\n#define T\n#endif\ntail"),
    ("once.h", "\u{feff}#pragma once\nonce"),
    ("self.h", "#include \"self.h\""),
    ("open.h", "#if 1\n"),
    ("line.h", "\n#line 70 5\n__LINE__ __FILE__"),
];

impl Includer for Headers {
    fn find(&mut self, name: &str, _: bool, _: &Path) -> Result<PathBuf, Unresolved> {
        self.read(Path::new(name))
            .map(|_| name.into())
            .map_err(|_| Unresolved::Missing(vec![name.into()]))
    }

    fn read(&mut self, path: &Path) -> io::Result<Arc<Text>> {
        let found = HEADERS.iter().find(|(name, _)| path.ends_with(name));
        found
            .map(|(_, text)| Arc::new(Text::new(text.as_bytes())))
            .ok_or(io::ErrorKind::NotFound.into())
    }

    fn identity(&mut self, path: &Path) -> PathBuf {
        path.file_name().unwrap().into()
    }
}

/// The result, or the first error as `file:line: message`.
fn run(text: &[u8], options: &Options) -> Result<(Shader, SourceMap), String> {
    // The third scan of a text takes shortcuts, which must change nothing.
    let text = Arc::new(Text::new(text));
    let [first, _, third] = [(); 3].map(|()| scan(text.clone(), options));
    let summary = |result: &Result<(Shader, SourceMap), String>| {
        result
            .as_ref()
            .map(|(shader, sources)| shader.to_text(sources))
            .map_err(String::clone)
    };
    assert_eq!(summary(&first), summary(&third));
    third
}

fn scan(text: Arc<Text>, options: &Options) -> Result<(Shader, SourceMap), String> {
    let mut sources = SourceMap::new();
    let mut diagnostics = Vec::new();
    let input = Input {
        path: Path::new("main"),
        text,
        options,
        includer: &mut Headers,
    };
    let shader = preprocess(input, &mut sources, &mut diagnostics);
    if !shader.text.has_errors {
        return Ok((shader, sources));
    }
    let position = sources.position(diagnostics[0].span.first).unwrap();
    Err(format!(
        "{}:{}: {}",
        position.name, position.line, diagnostics[0].message
    ))
}

fn words(text: impl AsRef<[u8]>, options: &Options) -> String {
    let (shader, _) = match run(text.as_ref(), options) {
        Ok(result) => result,
        Err(error) => return error,
    };
    let mut text = String::new();
    for token in &shader.text.tokens[..shader.text.tokens.len() - 1] {
        token.write(&shader.text.symbols, &mut text);
        text.push(' ');
    }
    text.trim_end().to_owned()
}

#[track_caller]
fn gives(body: &str, expected: &str) {
    assert_eq!(
        words(format!("#version 450\n{body}"), &Options::default()),
        expected
    );
}

/// `line` counts from the first line of `body`.
#[track_caller]
fn fails(body: &str, line: u32, message: &str) {
    let error = words(format!("#version 450\n{body}"), &Options::default());
    assert!(
        error.contains(&format!(":{}: ", line + 1)) && error.contains(message),
        "{error}"
    );
}

#[test]
fn tokens_split_as_in_glsl() {
    gives("a<<=b>>c+++d^^e", "a <<= b >> c ++ + d ^^ e");
    gives(
        "1.0.xx 0x1e+2 1e+2 .5f a.b 1u.x",
        "1.0 . xx 0x1e + 2 1e+2 .5f a . b 1u . x",
    );
    gives(r#""a\"//b" c"#, r#""a\"//b" c"#);
    gives("a/**/b/*/ */c//d", "a b c");
    fails("a\n$", 2, "`$`");
    fails("a\u{a0}b", 1, "U+00A0");
    fails("a \\ \nb", 1, "stray `\\`");
    fails("\"abc\n", 1, "not closed");
    fails("a\n/* b\n", 2, "never closed");
    fails("a # b", 1, "start of a line");
}

#[test]
fn files_as_people_save_them() {
    let options = Options::default();
    assert_eq!(
        words(
            b"\xef\xbb\xbf#version 450\r\n#define A 1 \\\r\n 2\r\nA // \xe9\0\r\n__LINE__",
            &options
        ),
        "1 2 5"
    );
    assert_eq!(
        words("#version 450\r#define A b\rA __LINE__", &options),
        "b 3"
    );
    assert!(words(b"\xff\xfe#\0v\0", &options).contains("UTF-16"));
    gives(
        "ab\\\ncd +\\\n= 1\\\n2 /\\\n* *\\\n/ __LINE__ // x \\\ny",
        "abcd += 12 7",
    );
    gives("#def\\\nine A\\\n(x) x\nA(1)", "1");
    gives("/* a\n */ #define A /* b\n */ 1\nA\n#", "1");
}

#[test]
fn macros_rescan_as_in_c() {
    gives("#define A A B\n#define B A\nA B", "A A A B");
    gives("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g");
    gives(
        "#define I(x) x\nI(I)(1) I(I(2)) I((a,b)) I() I\n(3) I",
        "I ( 1 ) 2 ( a , b ) 3 I",
    );
    gives("#define I(x) x\n#define S I(S)\nI(S)", "S");
    gives("#define OPEN I(\n#define I(x) [x]\nOPEN 1)", "[ 1 ]");
    gives(
        "#define E() e\n#define O (x)\nE( ) O E\n#undef E\n()",
        "e ( x ) E ( )",
    );
    gives("#define A 1 + 2\n#define A  1  + /**/ 2\nA", "1 + 2");
    fails("#define A 1+2\n#define A 1 + 2", 2, "redefined");
    fails("#define F(a) a\nF(1, 2)", 2, "takes 1 argument, not 2");
    fails("#define F(a) a\nF(1", 2, "never closed");
    fails(
        "#define F(a) a\nF(\n#if 1\n)",
        3,
        "among a macro's arguments",
    );
    fails("#define F(a, a)", 1, "two parameters");
    fails("#define F(a", 1, "`,` or `)`");
    fails("#define F(...)", 1, "variable number");
    fails("#define GL_mine", 1, "reserved");
    fails("#undef __LINE__", 1, "predefined");
    gives(
        "#extension GL_EXT_spirv_intrinsics : enable\n#define GL_mine 2\nGL_mine",
        "2",
    );
}

#[test]
fn pasting_and_stringifying() {
    let paste = "#define P(a, b) a ## b\n#define Q(a, b) P(a, b)\n#define X 1\n";
    gives(
        &format!("{paste}P(X, 2) Q(X, 2) P(+, =) P(, a) P(a,) P(,) P(a b, c d) P(i, 2D)"),
        "X2 12 += a a a bc d i2D",
    );
    gives(
        "#define T(a, b, c) x a##b##c\nT(,,) T(1,,3) T(,,3)",
        "x x 13 x 3",
    );
    gives("#define AB 7\n#define J A ## B\nJ", "7");
    gives(
        "#define S(a) #a\n#define X 1\nS( X  +\n\"q\\n\" )",
        r#""X + \"q\\n\"""#,
    );
    fails(&format!("{paste}P(+, -)"), 4, "one token");
    fails(&format!("{paste}P(/, /)"), 4, "one token");
    fails("#define P(a) ## a\nP(1)", 2, "each side");
}

#[test]
fn conditionals() {
    for truth in [
        "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3",
        "-7 / 2 == -3 && -7 % 2 == -1 && ~0 == -1 && -8 >> 1 == -4 && 1 << 4 == 020",
        "0xffffffff < 0 && 0xffffffffu > 0 && -2147483648 / -1 < 0",
        "1 || 1 / 0",
        "!UNKNOWN && !defined UNKNOWN && defined(__LINE__) && defined GL_EXT_ray_query && !defined GL_EXT_other",
    ] {
        gives(&format!("#if {truth}\nyes\n#else\nno\n#endif"), "yes");
    }
    gives(
        "#if 0\n#if 1/0\n#else\na\n#endif\n'$ #bad\n#bad\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif",
        "b",
    );
    gives("#ifdef A\n/*\n#endif\n*/ \"/*\"\n#else\nb\n#endif", "b");
    fails("#if 1 % 0\n#endif", 1, "division by zero");
    fails("#if 1.0\n#endif", 1, "integer");
    fails("#if\n#endif", 1, "end of the line");
    fails("#if (1\n#endif", 1, "`)`");
    fails("#if defined(\n#endif", 1, "macro name");
    fails("#if 1\n#else\n#elif 1\n#endif", 3, "cannot follow");
    fails("#if 1\n#endif x", 2, "end of the `#endif`");
    fails("#endif", 1, "no `#if`");
    fails("#if 0\na", 2, "without `#endif`");
    fails("#error can't  do 1+1", 1, "#error can't do 1+1");
    fails("#defin A", 1, "unknown directive");
    assert!(
        words(
            "#version 310 es\n#if 0 && A\n#elif B\n#endif",
            &Options::default()
        )
        .starts_with("main:3: `B`")
    );
}

#[test]
fn includes() {
    let twice = |name: &str| {
        format!("#include \"{name}\"\n#include <dir/{name}> // c\n#include \"{name}\"\n")
    };
    gives(&twice("guarded.h"), "g");
    gives(
        &format!("{}#undef G\n#include <guarded.h>", twice("guarded.h")),
        "g g",
    );
    gives(&twice("half.h"), "h again again");
    gives(&twice("tail.h"), "tail tail tail");
    gives(&twice("once.h"), "once");
    gives(
        "#line 20\n#include <line.h>\n__LINE__ __FILE__",
        "70 5 21 0",
    );
    fails("#include <absent.h>", 1, "cannot find");
    fails("#include <once.h", 1, "needs a file name");
    fails("#include <open.h>\n#endif", 1, "without `#endif`");
    fails("#include <self.h>", 0, "limit of 64");
}

#[test]
fn versions_and_lines() {
    let options = Options::default();
    assert_eq!(
        words(
            "// c\n#version 150 core\n#line 2 * 5\n__LINE__ __VERSION__",
            &options
        ),
        "11 150"
    );
    assert_eq!(
        words(
            "#version 320 es\n#line 10\n__LINE__ GL_ES GL_core_profile",
            &options
        ),
        "10 1 GL_core_profile"
    );
    assert!(words("#version 450\n#line 9 \"other\"\n$", &options).starts_with("other:9:"));
    for (text, message) in [
        ("", "must start with"),
        ("#version 130", "too old"),
        ("#version 300 es", "too old"),
        ("#version 310", "310 es"),
        ("#version 451", "no GLSL version"),
        ("#version 450 compatibility", "compatibility"),
        ("#version 450 core x", "end of"),
        ("#version", "version number"),
        ("\n#version 310 es", "first line"),
        ("#version 450\n#version 450", "once"),
    ] {
        assert!(words(text, &options).contains(message), "{text}");
    }
    let forced = Options {
        forced_version: Some(Version {
            number: 460,
            es: false,
        }),
        ..Options::default()
    };
    assert_eq!(words("__VERSION__", &forced), "460");
    assert_eq!(words("#version 110\n__VERSION__", &forced), "460");
}

#[test]
fn options_define_macros_and_stages() {
    let defining = |pairs: &[(&str, &str)]| {
        let defines = pairs
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        words(
            "#version 450\nA B(2) VULKAN",
            &Options {
                defines,
                ..Options::default()
            },
        )
    };
    assert_eq!(defining(&[("A", "1 // c"), ("B(x)", "x+A")]), "1 2 + 1 100");
    assert!(defining(&[("A", "1\n#error injected")]).contains("line break"));
    assert!(defining(&[("A B", "1")]).contains("not a valid macro name"));

    let text = "#version 450\nGL_VERTEX_SHADER\n#pragma shader_stage(compute)\nGL_VERTEX_SHADER GL_COMPUTE_SHADER";
    let default = Options {
        default_stage: Some(Stage::Vertex),
        ..Options::default()
    };
    assert_eq!(words(text, &default), "1 GL_VERTEX_SHADER 1");
    let forced = Options {
        forced_stage: Some(Stage::Vertex),
        ..Options::default()
    };
    assert_eq!(words(text, &forced), "1 1 GL_COMPUTE_SHADER");
    fails(
        "#pragma shader_stage(vertex)\n#pragma shader_stage(fragment)",
        2,
        "two different",
    );
    fails("#extension all : enable", 1, "only `warn`");
    fails("#extension A : on", 1, "`require`");
}

#[test]
fn limits_end_runaway_input() {
    let chain = |count: usize, body: &str| {
        let line = |n: usize| {
            format!(
                "#define M{} {}\n",
                n + 1,
                body.replace('@', &format!("M{n}"))
            )
        };
        format!(
            "#version 450\n#define M0\n{}M{count}",
            (0..count).map(line).collect::<String>()
        )
    };
    let options = Options::default();
    assert_eq!(words(chain(255, "@"), &options), "");
    assert!(words(chain(256, "@"), &options).contains("256 deep"));
    assert!(words(chain(40, &format!("@ @{}", " x".repeat(50))), &options).contains("4 million"));
    assert!(words(chain(40, "@ @"), &options).contains("20 million"));
    fails(&"#if 1\n".repeat(300), 257, "256 deep");
    fails(&format!("#if {}\n#endif", "(".repeat(300)), 1, "256 deep");
    fails(
        &format!("#define I(x) x\n{}{}", "I(".repeat(300), ")".repeat(300)),
        2,
        "256 deep",
    );
    assert!(words(" ".repeat(17 << 20), &options).contains("16 MiB"));
}

#[test]
fn printed_text_keeps_tokens_and_lines() {
    let text = "#version 450\n#define N(x) -x\n#extension A : warn\nint a = -N(\n1)+b.c;\n#include <guarded.h>\n  z\n#pragma p(q)";
    let options = Options::default();
    let (shader, sources) = run(text.as_bytes(), &options).unwrap();
    let printed = shader.to_text(&sources);
    let expected = "#version 450\n\n#extension A : warn\nint a = - -\n1 +b.c;\n\
                    #line 4 \"guarded.h\"\ng\n#line 7 \"main\"\n  z\n#pragma p(q)\n";
    assert_eq!(printed, expected);
    assert_eq!(words(printed, &options), words(text, &options));
}

/// `run` compares the two scans. The pieces are those over which reading a line and skipping it
/// could disagree.
#[test]
fn shortcuts_change_nothing_in_random_conditionals() {
    const PIECES: &str = "\n#if 0\n|\n#if 1\n|\n#ifdef A\n|\n#elif 1\n|\n#else\n|\n#endif\n|\n#endif\n|\n#endif |\n#\n|\n##|\n#define A |\
        \n#include <x/*>\n|/*|*/|//|\"|\\\n|\r|#|if|a |b ";
    let pieces = Vec::from_iter(PIECES.split('|'));
    let mut state = 1u64;
    let mut accepted = 0;
    let mut piece = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        pieces[(state >> 33) as usize % pieces.len()]
    };
    for round in 0..4000 {
        let body: String = (0..round % 12).map(|_| piece()).collect();
        accepted += usize::from(
            run(
                format!("#version 450\n#if 0\n{body}\n#endif\nend").as_bytes(),
                &Options::default(),
            )
            .is_ok(),
        );
    }
    assert!(accepted > 1000, "{accepted}");
}
