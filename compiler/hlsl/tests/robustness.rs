//! Damaged and extreme sources get errors, and an editor gets its references.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_front::preprocess::{Includer, Preprocessed, Text, Unresolved};
use shaderkiln_hlsl::options::Options;
use shaderkiln_ir::source::{Diagnostic, SourceMap};

struct NoFiles;

impl Includer for NoFiles {
    fn find(&mut self, _: &str, _: bool, _: &Path) -> Result<PathBuf, Unresolved> {
        Err(Unresolved::Missing(Vec::new()))
    }

    fn read(&mut self, _: &Path) -> io::Result<Arc<Text>> {
        Err(io::ErrorKind::NotFound.into())
    }

    fn identity(&mut self, path: &Path) -> PathBuf {
        path.to_owned()
    }
}

fn tokens(text: &str, found: &mut Vec<Diagnostic>) -> Preprocessed {
    let text = Arc::new(Text::new(text.as_bytes()));
    shaderkiln_hlsl::preprocess(
        Path::new("main"),
        text,
        &Options::default(),
        &mut NoFiles,
        &mut SourceMap::new(),
        found,
    )
}

/// The errors of `text`. If it has none, its IR must be valid.
fn errors(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let shader = tokens(text, &mut found);
    let module = (!shader.has_errors)
        .then(|| {
            shaderkiln_hlsl::translate(shader, &Options::default(), &SourceMap::new(), &mut found)
        })
        .flatten();
    found.retain(Diagnostic::is_error);
    assert_eq!(module.is_some(), found.is_empty(), "{text}");
    if let Some(Err(error)) = module.map(|it| shaderkiln_ir::verify_before_inlining(&it)) {
        panic!("{error}\n{text}");
    }
    found.into_iter().map(|it| it.message).collect()
}

/// The driver gives the compiler a large stack too.
fn with_large_stack(work: fn()) {
    std::thread::Builder::new()
        .stack_size(256 << 20)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_source_with_words_swapped_compiles_or_is_refused() {
    with_large_stack(|| {
        let mut state = 1u64;
        let mut below = |bound: usize| {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/shaders/hlsl");
        let mut paths: Vec<PathBuf> = std::fs::read_dir(folder)
            .unwrap()
            .map(|it| it.unwrap().path())
            .collect();
        paths.sort();
        let rounds = std::env::var("ROUNDS").map_or(40, |it| it.parse().unwrap());
        for path in paths
            .iter()
            .filter(|it| !it.ends_with("mistakes.comp.hlsl"))
        {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.lines().filter(|line| !line.starts_with("//"));
            let text = lines.collect::<Vec<_>>().join("\n");
            let words: Vec<&str> = text
                .as_bytes()
                .chunk_by(|a, b| {
                    [a, b]
                        .iter()
                        .all(|it| it.is_ascii_alphanumeric() || **it == b'_')
                })
                .map(|it| str::from_utf8(it).unwrap())
                .collect();
            let names: Vec<usize> = (0..words.len())
                .filter(|&at| words[at].starts_with(char::is_alphanumeric))
                .collect();
            for round in 0..rounds {
                let mut damaged = words.clone();
                // A name in place of a name usually still parses, and so reaches the checks.
                let [from, to] = [(); 2].map(|()| {
                    if round % 4 == 0 {
                        below(words.len())
                    } else {
                        names[below(names.len())]
                    }
                });
                damaged[to] = words[from];
                let damaged = damaged.concat();
                errors(&damaged);
                shaderkiln_hlsl::analyse(
                    tokens(&damaged, &mut Vec::new()),
                    &Options::default(),
                    &mut Vec::new(),
                );
            }
        }
    });
}

/// Structs from `S0`, which has these `members`, to one with two to the power `levels` of that.
fn doubling(members: &str, levels: u32) -> String {
    let doubled = (0..levels).map(|it| format!("struct S{} {{ S{it} a, b; }};", it + 1));
    format!("struct S0 {{ {members} }};") + &doubled.collect::<String>()
}

#[test]
fn what_is_past_a_limit_is_refused() {
    with_large_stack(|| {
        let in_main =
            |body: String| format!("[numthreads(1, 1, 1)] void main() {{ int a; {body} }}");
        let endless =
            "template <int N> void f() { f<N + 1>(); }".to_owned() + &in_main("f<0>();".into());
        for text in [
            in_main(format!("a = {}1;", "(".repeat(10_000))),
            in_main("{".repeat(10_000)),
            in_main(format!("a = a{};", " + a".repeat(10_000))),
            in_main("if (a) a++; else ".repeat(10_000) + ";"),
            in_main("int b[100000][100000];".into()),
            endless,
            "template <int N> static const int v = v<N + 1>;".to_owned()
                + &in_main("a = v<0>;".into()),
            doubling("int leaf;", 25) + &in_main("S25 s = (S25)a;".into()),
            doubling("", 50) + &in_main("S50 s = {};".into()),
            doubling("Texture2D leaf;", 25) + "S25 all;" + &in_main(String::new()),
            "int f(int a[f(1)]);".to_owned() + &in_main("f(1);".into()),
        ] {
            assert!(errors(&text)[0].contains("limit"), "{:?}", errors(&text));
        }
    });
}

#[test]
fn an_editor_sees_every_function_and_each_use_of_a_name() {
    let text = "static int count; struct S { int a; int get() { return a + count; } };
                void unused(S s) { s.a = count; missing(); }";
    let mut found = Vec::new();
    let analysis =
        shaderkiln_hlsl::analyse(tokens(text, &mut found), &Options::default(), &mut found);
    let messages: Vec<&str> = found.iter().map(|it| &it.message[..]).collect();
    assert_eq!(messages, ["unknown function `missing`"]);
    for name in ["count", "a"] {
        let mut declarations = analysis.scopes.declarations().iter();
        let declaration = declarations
            .find(|it| analysis.symbols.text(it.name.symbol) == name)
            .unwrap();
        let id = analysis.declaration_at(declaration.name.loc).unwrap();
        assert_eq!(analysis.uses(id).count(), 2, "{name}");
    }
}
