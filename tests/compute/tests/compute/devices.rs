//! One program, on lavapipe and on the CPU.

use std::io::Write;

use shaderkiln::compute::{Adapter, Api, Device, Error};
use shaderkiln::{Binding, include_shader};

use crate::scale;

include_shader!(mod histogram = { source = "
    #version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x_id = 0) in;
    layout(constant_id = 1) const float WEIGHT = 1.0;
    layout(buffer_reference) buffer Total { uint sum; };
    layout(push_constant) uniform Push { layout(offset = 8) Total total; };
    layout(binding = 0) uniform Settings { uint shift; };
    layout(binding = 1) readonly buffer Samples { uint values[]; } samples[2];
    layout(set = 2, binding = 5) buffer Bins { float weight; uint groups, lengths, bins[16]; };
    shared uint local_bins[16];
    void main() {
        uint own = gl_LocalInvocationIndex;
        if (own < 16) local_bins[own] = 0;
        barrier();
        uint value = samples[gl_WorkGroupID.y].values[gl_GlobalInvocationID.x];
        atomicAdd(local_bins[value >> shift & 15], 1);
        uint sum = subgroupAdd(value);
        if (subgroupElect()) atomicAdd(total.sum, sum);
        barrier();
        if (own < 16) atomicAdd(bins[own], local_bins[own]);
        if (gl_GlobalInvocationID == uvec3(0)) {
            weight = WEIGHT;
            groups = gl_NumWorkGroups.x;
            lengths = samples[0].values.length() + samples[1].values.length();
        }
    }
" }, stage = "comp", target_env = "vulkan1.2", specialize = { local_size_x = 64, WEIGHT = -0.25 });

include_shader!(mod stray = "tests/compute/stray.comp");

/// lavapipe. Without it, the rest of a test still runs.
fn vulkan() -> Option<Device> {
    let found = Adapter::all()
        .into_iter()
        .find(|adapter| adapter.api() == Api::Vulkan);
    if found.is_none() {
        // Not `eprintln!`, which the harness hides when a test passes.
        _ = writeln!(std::io::stderr(), "skipped: there is no Vulkan device");
    }
    found.map(|adapter| adapter.open().unwrap())
}

fn devices() -> impl Iterator<Item = Device> {
    vulkan()
        .into_iter()
        .chain([Device::cpu(), Device::fast_cpu()])
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{message}");
}

#[test]
fn a_histogram_is_the_same_everywhere() -> Result<(), Error> {
    let values: Vec<u32> = (0..1300).map(|index| index * index % 1021).collect();
    let (first, second) = values.split_at(640);
    let (counted, mut bins) = (&values[..1280], [0; 16]);
    counted
        .iter()
        .for_each(|value| bins[*value as usize >> 3 & 15] += 2);
    assert_eq!(histogram::WORKGROUP_SIZE, [64, 1, 1]);
    for device in devices() {
        let (kernel, settings) = (
            device.kernel(&histogram::SHADER)?,
            device.buffer(&histogram::Settings { shift: 3 })?,
        );
        let (samples, total) = (
            [device.buffer(first)?, device.buffer(second)?],
            device.zeroed_buffer(4)?,
        );
        let output = device.zeroed_buffer(size_of::<histogram::Bins>())?;
        let call = kernel
            .call()
            .bind(histogram::bindings::SETTINGS, &settings)
            .bind(histogram::bindings::BINS, &output);
        let push = histogram::Push {
            total: total.address().unwrap().into(),
            ..Default::default()
        };
        let call = call
            .bind_array(histogram::bindings::SAMPLES, &samples)
            .push(&push);
        for count in [10, 0, 10] {
            // SAFETY: the one reference is to `total`, which holds its block.
            #[allow(unsafe_code)]
            unsafe {
                call.dispatch_with_addresses([count, 2, 1])?;
            }
        }
        let wanted = histogram::Bins {
            weight: -0.25,
            groups: 10,
            lengths: 1300,
            bins,
        };
        assert_eq!(output.to_vec::<histogram::Bins>()?, [wanted], "{device:?}");
        assert_eq!(
            total.to_vec::<u32>()?,
            [2 * counted.iter().sum::<u32>()],
            "{device:?}"
        );
    }
    Ok(())
}

#[test]
fn any_range_of_a_buffer_can_be_copied_from_any_thread() -> Result<(), Error> {
    for device in devices() {
        let buffer = device.zeroed_buffer(7)?;
        drop(device);
        std::thread::scope(|scope| {
            scope
                .spawn(|| buffer.write(1, &[1u8, 2, 3, 4, 5]))
                .join()
                .unwrap()
        })?;
        let mut pair = 0u16;
        buffer.read(3, &mut pair)?;
        assert_eq!(
            (buffer.to_vec::<u8>()?, pair.to_ne_bytes()),
            (vec![0, 1, 2, 3, 4, 5, 0], [3, 4])
        );
        assert_fails(
            buffer.write(4, &0u32),
            "4 bytes at offset 4 do not fit in a buffer of 7",
        );
        assert_fails(buffer.read(usize::MAX, &mut pair), "do not fit");
    }
    Ok(())
}

#[test]
fn a_misuse_is_an_error_before_it_reaches_the_driver() -> Result<(), Error> {
    let foreign = Device::cpu().zeroed_buffer(16)?;
    for device in devices() {
        let (kernel, data) = (device.kernel(&scale::SHADER)?, device.zeroed_buffer(16)?);
        let (pushed, place) = (kernel.call().push(&2.0f32), scale::bindings::DATA);
        assert_fails(pushed.dispatch([1; 3]), "no buffer is bound to `Data`");
        assert_fails(
            pushed.clone().bind(place, &foreign).dispatch([1; 3]),
            "another device",
        );
        assert_fails(
            pushed
                .clone()
                .bind(Binding::new(0, 9), &data)
                .dispatch([1; 3]),
            "nothing at set 0, binding 9",
        );
        assert_fails(
            kernel.call().bind(place, &data).dispatch([1; 3]),
            "4 bytes of push constants, and was given 0",
        );
        assert_fails(device.zeroed_buffer(0), "at least 1 byte");
        let stray = device.kernel(&stray::SHADER)?;
        assert_fails(
            stray
                .call()
                .bind(stray::bindings::DATA, &device.zeroed_buffer(2)?)
                .dispatch([1; 3]),
            "needs 8 bytes",
        );
        let fragment = include_shader!({ source = "#version 450\nvoid main() {}" }, stage = "frag");
        assert_fails(device.kernel(&fragment), "not a compute shader");
    }
    Ok(())
}

#[test]
fn vulkan_is_not_given_more_than_it_allows() {
    let huge = include_shader!(
        {
            source = "#version 450
        shared uint cells[1 << 16];
        layout(binding = 0) buffer Data { uint at; };
        void main() { cells[at] = 1; barrier(); at = cells[at + 1]; }"
        },
        stage = "comp"
    );
    if let Some(device) = vulkan() {
        assert_fails(device.kernel(&huge), "bytes of shared memory, not 262144");
    }
    assert_eq!(
        Device::best_for(&[&huge]).unwrap().adapter().api(),
        Api::Cpu
    );
}

#[test]
fn the_cpu_names_the_line_and_the_invocation_of_a_bad_access() -> Result<(), Error> {
    let device = Device::cpu();
    let kernel = device.kernel(&stray::SHADER)?;
    for (words, groups, place, fault) in [
        (
            [0, 0, 0, 0, 0, 0],
            40,
            "stray.comp:9:",
            "byte 24 is out of bounds, as there are 24, in invocation (4, 0, 0)",
        ),
        (
            [2, 0, 0, 0, 0, 0],
            1,
            "stray.comp:8:",
            "index 3 is out of bounds, as there are 3 elements, in invocation (1, 0, 0)",
        ),
        (
            [0, 1, 0, 0, 0, 0],
            1,
            "stray.comp:10:",
            "only part of the workgroup reaches this barrier",
        ),
    ] {
        let data = device.buffer::<[u32; 6]>(&words)?;
        let message = kernel
            .call()
            .bind(stray::bindings::DATA, &data)
            .dispatch([groups, 1, 1])
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(place) && message.ends_with(fault),
            "{message}"
        );
    }
    Ok(())
}

#[test]
fn safe_code_cannot_hand_a_shader_an_address_of_the_host() -> Result<(), Error> {
    let poke = include_shader!(
        {
            source = "#version 460
            #extension GL_EXT_buffer_reference : require
            layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
            layout(push_constant) uniform Push { Word target; };
            void main() { target.word = 1; }"
        },
        stage = "comp",
        target_env = "vulkan1.2"
    );
    let own = Box::new(0u32);
    let address = (&raw const *own).addr() as u64;
    for device in devices() {
        let outcome = device.kernel(&poke)?.call().push(&address).dispatch([1; 3]);
        match device.adapter().api() {
            Api::Cpu => assert_fails(outcome, "inline source:5:"),
            _ => assert_fails(outcome, "needs the unsafe `dispatch_with_addresses`"),
        }
    }
    Ok(())
}

#[test]
fn a_vec_or_a_boxed_slice_serves_as_its_elements() -> Result<(), Error> {
    for device in devices() {
        let buffer = device.buffer(&vec![1u32, 2, 3, 4, 5])?;
        buffer.write(4, &Box::<[u32]>::from([7, 8]))?;
        let mut start = vec![0u32; 4];
        buffer.read(0, &mut start)?;
        assert_eq!((buffer.size(), start), (20, vec![1, 7, 8, 4]));
    }
    Ok(())
}

#[test]
fn a_float_control_mode_is_taken_where_the_device_has_it() -> Result<(), Error> {
    include_shader!(mod sum = { source = "
        #version 450
        #extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [MODE + 5], MODE, 32);
        layout(binding = 0) buffer Data { float zero; };
        void main() { zero += 0.0; }
    " }, stage = "comp", target_env = "vulkan1.2", variants = { MODE = [4461, 4463] });
    let [keeps_zeros, rounds_to_zero] =
        [sum::Mode::V4461, sum::Mode::V4463].map(|mode| sum::Variant { mode }.shader().unwrap());
    for device in devices() {
        let data = device.buffer(&-0.0f32)?;
        let kernel = device.kernel(keeps_zeros)?;
        let call = kernel.call().bind(Binding::new(0, 0), &data);
        call.dispatch([1; 3])?;
        assert_eq!(data.to_vec::<u32>()?, [0]);
        // Neither lavapipe nor the interpreter has it.
        assert_fails(device.kernel(rounds_to_zero), "RoundingModeRTZ");
    }
    Ok(())
}
