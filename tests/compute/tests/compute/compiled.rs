//! The CPU's machine code, as a program meets it.

use shaderkiln::compute::{Buffer, Device, Error};
use shaderkiln::include_shader;

include_shader!(mod faults = "tests/compute/faults.comp", target_env = "vulkan1.2");
const SOURCE: &str = include_str!("faults.comp");

const GUARD: u32 = 0x600d;

/// Runs one case of the shader, and gives its error and the words of its block.
fn run(case: u32, index: u32) -> Result<(Option<String>, Vec<u32>), Error> {
    let device = Device::fast_cpu();
    let kernel = device.kernel(&faults::SHADER)?;
    assert_eq!(kernel.why_interpreted(), None);
    let data = device.buffer(&[GUARD; 4 + 100])?;
    let push = faults::Push {
        word: 0.into(),
        which: case,
        index,
    };
    let call = kernel
        .call()
        .bind(faults::bindings::DATA, &data)
        .push(&push);
    let error = call.dispatch([3, 1, 1]).err().map(|it| it.to_string());
    Ok((error, data.to_vec()?))
}

#[test]
fn what_is_out_of_bounds_is_an_error_with_its_line_and_touches_nothing() -> Result<(), Error> {
    let access = "an access is out of bounds";
    for (case, index, cause, workgroup) in [
        (0, 100, access, 0),
        (1, 5, access, 2),
        (2, 5, access, 2),
        (3, 4, access, 1),
        (4, 100, access, 0),
        (5, 3, "as there are 3 elements", 0),
        (5, u32::MAX, "as there are 3 elements", 0),
        (6, 1, "as there are 32 elements", 0),
        (7, 20, "as there are 20 elements", 0),
        (8, 0, "a reference is null", 0),
    ] {
        let (error, words) = run(case, index)?;
        let error = error.expect("a fault");
        let line = SOURCE
            .lines()
            .position(|it| it.contains(&format!("case {case}:")));
        let place = format!("tests/compute/faults.comp:{}:", line.unwrap() + 1);
        assert!(
            error.starts_with(&place) && error.contains(cause),
            "{error}"
        );
        assert!(
            error.ends_with(&format!("in workgroup ({workgroup}, 0, 0)")),
            "{error}"
        );
        assert_eq!(words[3], GUARD, "{case}");
    }
    Ok(())
}

#[test]
fn the_last_element_is_in_bounds() -> Result<(), Error> {
    for (case, index) in [
        (0, 99),
        (1, 4),
        (2, 4),
        (3, 1),
        (4, 99),
        (5, 2),
        (6, 0),
        (7, 19),
    ] {
        assert_eq!(run(case, index)?.0, None, "{case}");
    }
    Ok(())
}

#[test]
fn each_lane_may_reach_another_buffer() -> Result<(), Error> {
    include_shader!(mod spread = { source = "
        #version 460
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 20) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
        layout(binding = 0) readonly buffer Targets { Words targets[3]; };
        layout(binding = 1) readonly buffer Sources { uint words[]; } sources[2];
        void main() {
            uint own = gl_LocalInvocationIndex;
            targets[own % 3].words[own / 3] += sources[nonuniformEXT(own & 1)].words[own];
        }
    " }, stage = "comp", target_env = "vulkan1.2");
    let device = Device::fast_cpu();
    let kernel = device.kernel(&spread::SHADER)?;
    assert_eq!(kernel.why_interpreted(), None);
    let mut targets: Vec<Buffer> = Vec::new();
    for _ in 0..3 {
        targets.push(device.buffer(&[1000u32; 7])?);
    }
    let addresses: Vec<u64> = targets.iter().filter_map(Buffer::address).collect();
    let addresses = device.buffer(&addresses)?;
    let source = |first: u32| device.buffer(&(first..first + 20).collect::<Vec<_>>());
    let sources = [source(0)?, source(100)?];
    let call = kernel.call().bind(spread::bindings::TARGETS, &addresses);
    let call = call.bind_array(spread::bindings::SOURCES, &sources);
    call.dispatch([1, 1, 1])?;
    for own in 0..20 {
        let found = targets[own % 3].to_vec::<u32>()?[own / 3];
        assert_eq!(found as usize, 1000 + own + 100 * (own % 2));
    }

    targets.pop();
    let error = call.dispatch([1, 1, 1]).unwrap_err().to_string();
    assert!(error.contains("freed"), "{error}");
    Ok(())
}

#[test]
fn a_program_can_tell_what_is_interpreted() -> Result<(), Error> {
    let printing = include_shader!(
        {
            source = "#version 450
            #extension GL_EXT_debug_printf : require
            void main() { debugPrintfEXT(\"hello\"); }"
        },
        stage = "comp"
    );
    let kernel = Device::fast_cpu().kernel(&printing)?;
    let reason = kernel.why_interpreted().expect("a reason");
    assert!(
        reason.contains(":3:") && reason.contains("debugPrintfEXT"),
        "{reason}"
    );
    kernel.call().dispatch([1, 1, 1])?;
    assert!(
        Device::cpu()
            .kernel(&faults::SHADER)?
            .why_interpreted()
            .is_some()
    );
    Ok(())
}
