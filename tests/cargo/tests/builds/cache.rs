//! The cache saves work and never changes a result.

use std::fs;

use crate::project::*;

/// `count` shaders, each through the macro or through the Builder, and the sum of their widths.
fn many(name: &str, count: u32, by_builder: bool) -> Project {
    let project = Project::new(name, "");
    let mut main = if by_builder {
        INCLUDE_BUILT.to_owned()
    } else {
        String::new()
    };
    if by_builder {
        project.write("build.rs", build_script(".dir(\"shaders\")"));
    }
    for index in 0..count {
        project.write(
            format!("shaders/s{index}.comp"),
            sized(&format!("#define WIDTH 1 // {name} {index}")),
        );
        if !by_builder {
            main += &format!(
                "shaderkiln::include_shader!(mod s{index}_comp = \"shaders/s{index}.comp\");\n"
            );
        }
    }
    let widths: String = (0..count)
        .map(|index| format!("s{index}_comp::WORKGROUP_SIZE[0], "))
        .collect();
    project.write(
        "src/main.rs",
        main + &format!("fn main() {{ print!(\"{{}}\", [{widths}].iter().sum::<u32>()); }}"),
    );
    project
}

#[test]
fn of_200_shaders_only_the_one_that_was_edited_is_compiled() {
    for project in [
        many("many-macro", 200, false),
        many("many-builder", 200, true),
    ] {
        assert_eq!(project.run_counting(), ("200".to_owned(), 200));
        project.edit("shaders/s117.comp", "WIDTH 1", "WIDTH 8");
        assert_eq!(project.run_counting(), ("207".to_owned(), 1));
        project.edit("src/main.rs", "sum::<u32>()", "sum::<u32>() + 1");
        assert_eq!(project.run_counting(), ("208".to_owned(), 0));
    }
}

#[test]
fn the_macro_compiles_a_crates_other_shaders_together_with_the_second() {
    let project = many("ahead", 3, false);
    // rustc never reads this file, so only a look ahead compiles its shaders, or passes over its error.
    project.write("shaders/spare.comp", sized("#define WIDTH 9"));
    let uses = ["spare", "absent"].map(|name| format!("include_shader!(\"shaders/{name}.comp\");"));
    project.write("src/spare.rs", uses.concat());
    assert_eq!(project.run_counting(), ("3".to_owned(), 4));
    // An edit to one shader is no reason to look.
    project.edit("shaders/spare.comp", "9", "8");
    project.edit("shaders/s1.comp", "WIDTH 1", "WIDTH 2");
    assert_eq!(project.run_counting(), ("4".to_owned(), 1));
}

#[test]
fn a_damaged_or_unusable_cache_is_a_miss() {
    let project = many("damaged", 3, false);
    project.run();
    let (binaries, texts): (Vec<_>, Vec<_>) = files_under(&project.cache)
        .into_keys()
        .partition(|it| holds_spirv(it));
    for (path, length) in binaries
        .iter()
        .zip([0, 100])
        .chain(texts.iter().zip([0, 100]))
    {
        fs::File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_len(length)
            .unwrap();
    }
    project.edit("src/main.rs", "fn main", "\nfn main");
    assert_eq!(project.run_counting(), ("3".to_owned(), 2));

    fs::remove_dir_all(&project.cache).unwrap();
    fs::write(&project.cache, "a file where the folder should be").unwrap();
    project.edit("shaders/s0.comp", "WIDTH 1", "WIDTH 2");
    assert_eq!(project.run(), "4");
}

#[test]
fn two_builds_at_once_share_a_cache() {
    let project = many("concurrent", 60, true);
    // Cargo lets one build at a time into a target directory. These packages' scripts run side by
    // side within one.
    for name in ["left", "right"] {
        project.manifest(name, &format!("concurrent-{name}"), "");
        project.copy(&project.root.join("shaders"), &format!("{name}/shaders"));
        project.copy(&project.root.join("src"), &format!("{name}/src"));
        let meet = format!(
            "std::fs::write(\"../{name}.ready\", \"\").unwrap();\n\
             for _ in 0..60_000 {{\n\
                 if [\"../left.ready\", \"../right.ready\"].iter().all(|it| std::fs::metadata(it).is_ok()) {{ break; }}\n\
                 std::thread::sleep(std::time::Duration::from_millis(1));\n\
             }}\n Builder::new()"
        );
        project.write(
            format!("{name}/build.rs"),
            build_script(".dir(\"shaders\")").replace("Builder::new()", &meet),
        );
    }
    project.edit(
        "Cargo.toml",
        "[package]",
        "[workspace]\nmembers = ['left', 'right']\n[package]",
    );
    succeed(&mut project.cargo("build -j 2 -p concurrent-left -p concurrent-right"));
    for name in ["left", "right"] {
        assert_eq!(
            succeed(&mut project.cargo(&format!("run -p concurrent-{name}"))).0,
            "60"
        );
    }
    // They wrote the same entries, whole, and a crate in another place can use them.
    assert_eq!(files_under(&project.cache).len(), 60);
    assert_eq!(project.run_counting(), ("60".to_owned(), 0));
}

#[test]
fn output_is_the_same_from_any_checkout_any_number_of_jobs_and_the_cache() {
    let [near, far] = ["same", "same-but-elsewhere"].map(|name| Project::new(name, ""));
    for project in [&near, &far] {
        let calls = ".debug_info(true).include_dir(std::env::current_dir().unwrap().join(\"lib\"))\
                     .module(Module::new(\"m\").file(\"shaders/m.comp\").variants(\"WIDTH\", 1..=8))";
        project.write("build.rs", build_script(calls));
        project.write("shaders/m.comp", sized("#include <block.glsl>"));
        project.write(
            "lib/block.glsl",
            "layout(binding = 0) buffer B { float f[WIDTH]; };\n",
        );
        // The file names each binary by the hash of its contents.
        project.write(
            "src/main.rs",
            "fn main() { print!(\"{}\", include_str!(concat!(env!(\"OUT_DIR\"), \"/shaders.rs\"))); }",
        );
    }
    let first = succeed(&mut near.cargo("run -j 4")).0;
    assert_eq!(
        succeed(far.cargo("run -j 1").env("SHADERKILN_CACHE_MIB", "0")).0,
        first
    );
    assert!(!far.cache.exists());
    near.edit("build.rs", "fn main", "\nfn main");
    assert_eq!(near.run_counting(), (first, 0));
}
