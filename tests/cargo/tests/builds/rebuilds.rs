//! A build has the shaders as they are now, and does nothing if they are as they were.

use std::fs;

use crate::project::*;

#[test]
fn a_change_to_any_header_is_picked_up() {
    for project in both_ways("stale", "") {
        project.write("shaders/main.comp", sized("#include \"outer.glsl\""));
        project.write("shaders/outer.glsl", "#include \"deep/inner.glsl\"\n");
        project.write("shaders/deep/inner.glsl", "#define WIDTH 1\n");
        assert_eq!(project.run(), "1");
        project.write("shaders/deep/inner.glsl", "#define WIDTH 2\n");
        assert_eq!(project.run(), "2");
        assert!(project.is_fresh());

        project.write("shaders/deep/added.glsl", "#define WIDTH 3\n");
        project.write("shaders/deep/inner.glsl", "#include \"added.glsl\"\n");
        assert_eq!(project.run(), "3");
        project.write("shaders/deep/added.glsl", "#error unfinished\n");
        assert_has(
            &project.errors(),
            &["shaders/deep/added.glsl:1:", "unfinished"],
        );
        project.write("shaders/deep/added.glsl", "#define WIDTH 4\n");
        assert_eq!(project.run(), "4");
        fs::remove_file(project.root.join("shaders/deep/added.glsl")).unwrap();
        assert_has(
            &project.errors(),
            &["shaders/deep/inner.glsl:1:10: error:", "added.glsl"],
        );
    }
}

#[test]
fn source_text_is_in_the_program_only_with_debug_information() {
    for (project, name) in both_ways("secret", "")
        .iter()
        .zip(["secret-macro", "secret-builder"])
    {
        project.write(
            "shaders/main.comp",
            sized("#define WIDTH 1 // a trade secret"),
        );
        let has_source = || {
            project.run();
            holds(
                &fs::read(target_dir().join("debug").join(name)).unwrap(),
                "a trade secret",
            )
        };
        assert!(!has_source());
        project.edit(
            "Cargo.toml",
            "[build-dependencies]",
            "metadata.shaderkiln.debug_info = true\n[build-dependencies]",
        );
        assert!(has_source());
    }
}

#[test]
fn paths_may_hold_spaces() {
    for project in both_ways("My Game", "") {
        project.write("shaders/main.comp", sized("#include \"rim light.glsl\""));
        for width in ["1", "2"] {
            project.write("shaders/rim light.glsl", format!("#define WIDTH {width}\n"));
            assert_eq!(project.run(), width);
        }
        assert!(project.is_fresh());
    }
}

#[test]
fn a_header_that_appears_earlier_in_the_search_takes_over_or_is_refused() {
    let [by_macro, by_builder] = both_ways(
        "shadow",
        "[package.metadata.shaderkiln]\ninclude_dirs = ['common']",
    );
    for project in [&by_macro, &by_builder] {
        project.write("shaders/main.comp", sized("#include \"width.glsl\""));
        project.write("common/width.glsl", "#define WIDTH 1\n");
        assert_eq!(project.run(), "1");
        assert!(project.is_fresh());
        project.write("shaders/width.glsl", "#define WIDTH 2\n");
    }
    assert_eq!(by_builder.run(), "2");
    // A macro cannot ask to be run when a file appears, so no build may give the new shader.
    by_macro.edit("src/main.rs", "fn main", "\nfn main");
    assert_has(
        &by_macro.errors(),
        &[
            "shaders/main.comp:2:10: error: `width.glsl` could be shaders/width.glsl or common/width.glsl",
        ],
    );
}

#[test]
fn two_ways_to_one_header_are_no_conflict() {
    let folders = "[package.metadata.shaderkiln]\ninclude_dirs = ['shaders', 'src/../shaders']";
    let [project, _] = both_ways("same-header", folders);
    project.write("shaders/main.comp", sized("#include \"width.glsl\""));
    project.write("shaders/width.glsl", "#define WIDTH 1\n");
    assert_eq!(project.run(), "1");
}

#[test]
fn the_builder_is_not_stale_where_it_can_watch_no_folder() {
    let folders = "[package.metadata.shaderkiln]\ninclude_dirs = ['.', 'local', 'common']";
    let [_, project] = both_ways("unwatched", folders);
    project.write("shaders/main.comp", sized("#include <width.glsl>"));
    project.write("common/width.glsl", "#define WIDTH 1\n");
    assert_eq!(project.run(), "1");
    project.write("local/width.glsl", "#define WIDTH 2\n");
    assert_eq!(project.run(), "2");
    assert!(project.is_fresh());

    project.write("width.glsl", "#define WIDTH 3\n");
    project.edit("build.rs", "fn main", "\nfn main");
    assert_has(
        &project.errors(),
        &["could be ./width.glsl or local/width.glsl"],
    );
}

#[test]
fn a_folder_gives_a_module_for_each_shader_and_they_share_types() {
    let project = Project::new("folder", "");
    let block = "layout(binding = 0) uniform Frame { uint number; };";
    project.write(
        "build.rs",
        build_script(".dir(\"shaders\").define(\"WIDTH\", 5)"),
    );
    project.write("shaders/blur.comp", sized(block));
    for ignored in [
        "shaders/.#blur.comp",
        "shaders/common.glsl",
        "shaders/notes.txt",
    ] {
        project.write(ignored, "not a shader");
    }
    project.write(
        "src/main.rs",
        format!("{INCLUDE_BUILT}{}", print_widths("&blur_comp::SHADER")),
    );
    assert_eq!(project.run(), "5");

    project.write("shaders/post/2D \"Glow\".comp", sized(block));
    project.edit(
        "src/main.rs",
        "fn main",
        "const _: blur_comp::Frame = post_2d__glow__comp::Frame { number: 1 };\nfn main",
    );
    assert_eq!(project.run_counting(), ("5".to_owned(), 1));
    project.write("shaders/Blur.comp", sized(""));
    assert_has(
        &project.errors(),
        &["shaders/Blur.comp and shaders/blur.comp would both be the module `blur_comp`"],
    );
}

#[test]
fn an_edit_to_rust_makes_no_shaders_machine_code_again() {
    let project = Project::new("longer", "");
    project.write("shaders/main.comp", sized("#define WIDTH 1"));
    let names = ["a", "b", "c", "d"];
    let uses =
        names.map(|it| format!("shaderkiln::include_shader!(mod {it} = \"shaders/main.comp\");\n"));
    let main = print_widths(&names.map(|it| format!("{it}::SHADER")).join(", "));
    project.write("src/main.rs", uses.concat() + &main);
    // rustc links the object files that it keeps into the new session, with their times.
    let times_of_objects = || {
        succeed(&mut project.cargo("rustc -- -Cdebuginfo=2 -Cincremental=kept"));
        let mut files = files_under(&project.root.join("kept"));
        files.retain(|path, _| path.extension().is_some_and(|it| it == "o"));
        files.into_values().collect::<Vec<_>>()
    };
    let last = times_of_objects().into_iter().max().unwrap();
    project.edit(
        "src/main.rs",
        "fn main() {",
        "fn main() {\n    let _longer = 0;",
    );
    let times = times_of_objects();
    assert!(times.len() > names.len());
    assert_eq!(times.iter().filter(|&&time| time > last).count(), 1);
}
