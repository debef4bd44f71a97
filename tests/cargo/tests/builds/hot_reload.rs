//! The hot-reload example, edited while it runs on lavapipe.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use crate::project::*;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn an_edit_changes_the_pixels_but_an_error_or_a_new_layout_does_not() {
    let project = Project::empty("hot-reload");
    project.copy(&checkout().join("examples/hot-reload"), "");
    project.edit(
        "Cargo.toml",
        "\"../headless\"",
        &format!("'{}/examples/headless'", checkout().display()),
    );
    project.edit(
        "Cargo.toml",
        "\"../..\"",
        &format!("'{}'", checkout().display()),
    );
    succeed(&mut project.cargo("build"));
    if !shaderkiln_test_support::gpu::is_there_for("running the hot-reload example") {
        return;
    }
    let mut program = Command::new(target_dir().join("debug/hot-reload"));
    let mut program = Running(
        program
            .current_dir(project.root.join("src"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (send, lines) = mpsc::channel();
    let output = BufReader::new(program.0.stdout.take().unwrap());
    std::thread::spawn(move || {
        output
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| send.send(line))
    });
    // All that it says up to its next picture.
    let next = || {
        let mut said = String::new();
        while !said.contains("centre") {
            said += &lines
                .recv_timeout(Duration::from_secs(120))
                .expect("the program draws again");
        }
        said
    };

    assert_has(&next(), &["[255, 102, 51, 255]"]);
    project.edit("shaders/palette.glsl", "1.0, 0.4, 0.2", "0.0, 1.0, 0.0");
    assert_has(&next(), &["[0, 255, 0, 255]"]);
    project.edit("shaders/palette.glsl", "0.0, 1.0, 0.0", "0.0, 0.0, 1.0,");
    assert_has(&next(), &["shaders/palette.glsl:1:", "[0, 255, 0, 255]"]);
    project.edit("shaders/palette.glsl", "1.0,)", "1.0)");
    assert_has(&next(), &["[0, 0, 255, 255]"]);
    project.edit(
        "shaders/rings.comp",
        "uint side; float spacing;",
        "float spacing; uint side;",
    );
    assert_has(
        &next(),
        &[
            "changes a layout or a constant",
            "`uint Canvas.side` at offset 4",
            "[0, 0, 255, 255]",
        ],
    );
}

#[test]
fn the_feature_reaches_the_builder_and_linked_stages_reload_together() {
    let project = Project::new("reload-linked", "");
    project.edit("Cargo.toml", "features = []", "features = ['hot-reload']");
    let calls = ".define(\"TINT\", \"0.5\").module(Module::new(\"pair\").file(\"a.vert\").file(\"a.frag\"))";
    project.write("build.rs", build_script(calls));
    project.write("a.vert", "#version 450\nlayout(location = 0) in vec4 given;\nlayout(location = 0) out vec4 passed;\nvoid main() { passed = given; }\n");
    project.write(
        "a.frag",
        "#version 450\n#include \"s.glsl\"\nlayout(binding = 0) uniform U { S s; };\nlayout(constant_id = 1) const int N = 2;\n\
         layout(location = 0) in vec4 passed;\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(TINT * s.m[1][N].x); }\n",
    );
    project.write(
        "s.glsl",
        "struct S { mat3 m[2]; }; const int maxLights = 4, tuned = 1;",
    );
    let main = r#"fn main() {
        let mut watcher = shaderkiln::Watcher::linked(&pair::STAGES);
        let source = std::fs::read_to_string("a.frag").unwrap();
        assert!(!watcher.poll().unwrap() && !watcher.shader().info().reads_input(0));
        std::fs::write("a.frag", source.replace("colour =", "colour = passed *")).unwrap();
        assert!(watcher.poll().unwrap() && watcher.shader().info().reads_input(0));
        std::fs::write("a.frag", source).unwrap();
        assert!(watcher.poll().unwrap());
        for (reloaded, built) in watcher.stages().iter().zip(pair::STAGES) {
            assert_eq!((reloaded.spirv(), reloaded.info()), (built.spirv(), built.info()));
        }
        // An edit that is refused is blamed on the file that has it.
        let mut refusal = |path, text: &str| {
            std::fs::write(path, text).unwrap();
            watcher.poll().unwrap_err().to_string()
        };
        let edited = std::fs::read_to_string("a.frag").unwrap().replace("binding = 0", "binding = 1");
        assert!(refusal("a.frag", &edited).starts_with("a.frag:1:1: error: this edit changes"));
        std::fs::write("a.frag", edited.replace("binding = 1", "binding = 0")).unwrap();
        // Rust would keep the old value of a constant, which matters only if it uses it.
        let header = std::fs::read_to_string("s.glsl").unwrap();
        assert!(refusal("s.glsl", &header.replace('4', "5")).contains("now: the fragment shader exports `int maxLights`"));
        assert_eq!(pair::MAX_LIGHTS, 4);
        assert!(refusal("s.glsl", "struct S { mat4 m[2]; };").starts_with("s.glsl:1:1: error: this edit"));
        assert!(refusal("s.glsl", "struct S { mat3 m[2] };").starts_with("s.glsl:1:22: error:"));
        std::fs::write("s.glsl", header.replace('1', "2")).unwrap();
        assert!(watcher.poll().unwrap());
        print!("reloaded");
    }"#;
    project.write("src/main.rs", format!("{INCLUDE_BUILT}{main}"));
    assert_eq!(project.run(), "reloaded");
}
