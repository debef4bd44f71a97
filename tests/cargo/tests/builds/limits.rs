//! The stated limits hold inside rustc, where the macro runs unoptimised and its stack frames are
//! largest.

use crate::project::*;

/// A name, the limit, the limit as an error states it, and what follows the common start of a
/// shader of that size.
type Limit = (&'static str, usize, &'static str, fn(usize) -> String);

fn in_main(body: String) -> String {
    format!("void main() {{ {body} }}")
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

// Where a shader is a little smaller than asked, its statement or function takes up the rest.
const LIMITS: &[Limit] = &[
    ("parentheses", 256, "256", |size| {
        in_main(format!("x = {};", nest("(x + ", "x", ")", size - 3)))
    }),
    ("calls", 256, "256", |size| {
        in_main(format!("x = {};", nest("sin(", "x", ")", size - 3)))
    }),
    ("branches", 256, "256", |size| {
        in_main(nest("if (x > 0.0) { x *= x; ", "", "}", size - 2))
    }),
    ("loops", 256, "256", |size| {
        in_main(nest("while (x-- > 0.0) ", "x *= x;", "", size - 2))
    }),
    ("conditionals", 256, "256", |size| {
        nest("#if 1\n", "void main() {}\n", "#endif\n", size)
    }),
    ("macros", 256, "256", |size| {
        numbered(size - 1, |n| format!("#define M{n} M{}\n", n + 1))
            + &format!("#define M{} x\n", size - 1)
            + "void main() { M0++; }"
    }),
    ("includes", 64, "64", |size| {
        format!("#include \"h{}\"\nvoid main() {{}}", size - 1)
    }),
    ("structs", 64, "64", |size| {
        let structs = numbered(size - 2, |n| {
            format!("struct S{} {{ S{n} inner; }};\n", n + 1)
        });
        let block = format!("layout(binding = 1) buffer Deep {{ S{} a, b; }};", size - 2);
        format!("struct S0 {{ float leaf; }};\n{structs}{block}\nvoid main() {{ a = b; }}")
    }),
    ("terms", 10_000, "10000", |size| {
        in_main(format!("x = x{};", " + x".repeat(size - 1)))
    }),
    ("else_if", 1_000, "1000", |size| {
        in_main(numbered(size, |n| format!("if (i == {n}) x++; else ")) + "x--;")
    }),
    ("choices", 1_000, "1000", |size| {
        in_main(format!(
            "x = {} x;",
            numbered(size, |n| format!("i == {n} ? x++ : "))
        ))
    }),
    ("cases", 16_383, "16383", |size| {
        in_main(format!(
            "switch (i) {{ {} }}",
            numbered(size, |n| format!("case {n}: x = {n}.0; break;\n"))
        ))
    }),
    ("members", 16_383, "16383", |size| {
        format!(
            "layout(binding = 1) buffer Wide {{ {} }};\nvoid main() {{ m7 = x; }}",
            numbered(size, |n| format!("float m{n};\n"))
        )
    }),
    ("elements", 65_532, "65532", |size| {
        format!(
            "const int TABLE[] = int[]({} 0);\nvoid main() {{ i = TABLE[i]; }}",
            numbered(size - 1, |n| format!("{n},"))
        )
    }),
    ("bytes", 1 << 31, "2 GiB", |size| {
        format!(
            "layout(binding = 1) buffer Huge {{ float all[{}]; }};\nvoid main() {{ all[i] = x; }}",
            size / 4 - 1
        )
    }),
    ("source", 16 << 20, "16 MiB", |size| {
        format!("/*{}*/ void main() {{}}", " ".repeat(size - 200))
    }),
    ("tokens", 4_000_000, "4 million", |size| {
        format!(
            "#define MANY {}\nvoid main() {{ {} }}",
            ";".repeat(1000),
            "MANY ".repeat(size / 1000 - 1)
        )
    }),
];

/// A project with a shader for each limit, of the size that `size_of` makes of it.
fn project(name: &str, size_of: fn(usize) -> usize) -> Project {
    let project = Project::new(name, "");
    for (name, limit, _, text) in LIMITS {
        let start = "#version 450\nlayout(binding = 0) buffer Data { float x; int i; };\n";
        project.write(
            format!("{name}.comp"),
            format!("{start}{}", text(size_of(*limit))),
        );
    }
    project.write("h0", "");
    (1..size_of(64))
        .for_each(|n| project.write(format!("h{n}"), format!("#include \"h{}\"", n - 1)));
    project
}

#[test]
fn a_shader_at_each_limit_builds_as_a_module() {
    let project = project("at-limits", |limit| limit);
    let modules: String = LIMITS
        .iter()
        .map(|(name, ..)| format!("mod {name} = \"{name}.comp\";\n"))
        .collect();
    let shaders: String = LIMITS
        .iter()
        .map(|(name, ..)| format!("&{name}::SHADER, "))
        .collect();
    project.write(
        "src/main.rs",
        format!(
            "shaderkiln::include_shader!({modules});\n{}",
            print_widths(&shaders)
        ),
    );
    assert_eq!(project.run(), vec!["1"; LIMITS.len()].join(" "));
}

#[test]
fn a_shader_past_each_limit_gets_an_error_that_names_it() {
    let texts: Vec<_> = LIMITS
        .iter()
        .map(|(name, _, stated, _)| (format!("\"{name}.comp\""), ["limit", stated]))
        .collect();
    let cases: Vec<(&str, &[&str])> = texts
        .iter()
        .map(|(arguments, parts)| (&**arguments, &parts[..]))
        .collect();
    project("past-limits", |limit| limit + limit / 10).assert_each_fails(&cases);
}

/// The info of the deep block would have 2^26 layouts if each use of one had its own.
#[test]
fn deep_and_wide_blocks_stay_cheap_in_an_incremental_build() {
    let project = Project::new("growth", "");
    let nested = numbered(26, |n| format!("struct S{} {{ S{n} a, b; }};\n", n + 1));
    let members = numbered(500, |n| format!("float m{n};"));
    project.write(
        "a.comp",
        format!(
            "#version 450\nstruct S0 {{ float leaf; }};\n{nested}\
             layout(binding = 0) buffer Deep {{ S26 all; }};\n\
             layout(binding = 1) buffer Wide {{ {members} }};\nvoid main() {{}}"
        ),
    );
    project.write("build.rs", build_script(".file(\"a.comp\")"));
    let main =
        "fn main() { print!(\"{}\", include_str!(concat!(env!(\"OUT_DIR\"), \"/shaders.rs\"))); }";
    project.write("src/main.rs", format!("{INCLUDE_BUILT}{main}"));
    // Only this package is incremental, so that the compiler is not built again.
    project.edit(
        "Cargo.toml",
        "[package]",
        "[profile.dev]\nincremental = false\npackage.growth.incremental = true\n[package]",
    );
    let code = succeed(project.cargo("run").env_remove("CARGO_INCREMENTAL")).0;
    assert!(code.len() < 100_000, "{} bytes", code.len());
}
