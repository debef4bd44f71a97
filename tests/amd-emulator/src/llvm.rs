//! LLVM 19's tools, as judges and as a second source of code.

use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection};
use shaderkiln_amdgpu::isa::Chip;

use crate::{CodeObject, Outcome, require};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// Runs a tool on a file with these contents. Gives what it printed, and the file `output` if it
/// wrote one.
fn tool(name: &str, arguments: &[&str], input: &[u8]) -> Outcome<(String, Vec<u8>)> {
    let run = |folder: &Path| {
        std::fs::write(folder.join("input"), input)?;
        Command::new(format!("{name}-19"))
            .args(arguments)
            .arg("input")
            .current_dir(folder)
            .output()
    };
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    let output = run(folder.path())
        .map_err(|error| format!("cannot run {name}-19, which tests/run installs: {error}"))?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    // LLVM 19 calls version 6 experimental whenever it writes it.
    let matters = |line: &str| !line.is_empty() && !line.contains("code object v6 is still in");
    if !output.status.success() || complaints.lines().any(matters) {
        return Err(format!(
            "{name}: {}",
            complaints.lines().take(30).collect::<Vec<_>>().join("\n")
        ));
    }
    Ok((
        String::from_utf8_lossy(&output.stdout).into(),
        std::fs::read(folder.path().join("output")).unwrap_or_default(),
    ))
}

/// The bytes that `llvm-mc` makes of a listing.
pub fn assemble(chip: Chip, wave_size: u32, listing: &str) -> Outcome<Vec<u8>> {
    Ok(assemble_all(chip, wave_size, [listing])?.remove(0))
}

/// The same for many listings in one process, each in a section of its own.
pub fn assemble_all<'a>(
    chip: Chip,
    wave_size: u32,
    listings: impl IntoIterator<Item = &'a str>,
) -> Outcome<Vec<Vec<u8>>> {
    let in_section = |(index, listing): (usize, &str)| {
        let listing = listing.replace(".L", &format!(".L{index}_"));
        format!(".section .text.{index},\"ax\"\n{listing}\n")
    };
    let sections: Vec<String> = listings.into_iter().enumerate().map(in_section).collect();
    let waves = if !crate::is_gfx9(chip) && wave_size == 64 {
        "-mattr=-wavefrontsize32,+wavefrontsize64"
    } else {
        "-mattr="
    };
    let arguments = [
        "-triple",
        TRIPLE,
        "-mcpu",
        chip.name(),
        waves,
        "-filetype=obj",
        "-o",
        "output",
    ];
    let (_, bytes) = tool("llvm-mc", &arguments, sections.concat().as_bytes())?;
    let file = object::File::parse(bytes.as_slice()).map_err(|error| error.to_string())?;
    let code = |index| {
        let section = file.section_by_name(&format!(".text.{index}"));
        let code = section.and_then(|section| section.data().ok());
        Ok(code.ok_or("llvm-mc wrote no code")?.to_vec())
    };
    (0..sections.len()).map(code).collect()
}

/// Checks that `llvm-mc` makes exactly `code` of a listing.
pub fn round_trip(chip: Chip, wave_size: u32, listing: &str, code: &[u8]) -> Outcome {
    let theirs = assemble(chip, wave_size, listing)?;
    let mut place = 0;
    while theirs[place..] != code[place..] {
        let (instruction, size) = crate::decode(chip, wave_size, &code[place..])?;
        let [ours, theirs] =
            [code, &theirs].map(|bytes| &bytes[place..bytes.len().min(place + size)]);
        if ours != theirs {
            let text = shaderkiln_amdgpu::isa::text(chip, &instruction);
            return Err(format!(
                "at {place:#x}, `{text}` is {ours:02x?}, but llvm-mc makes {theirs:02x?}"
            ));
        }
        place += size;
    }
    Ok(())
}

/// The code object that `llc` and `ld.lld` make of LLVM IR.
pub fn compile(chip: Chip, ir: &str) -> Outcome<Vec<u8>> {
    // Scratch as our kernels reach it, and none of the encodings that the table leaves out.
    let choices = [
        "-mattr=+enable-flat-scratch",
        "-amdgpu-atomic-optimizer-strategy=None",
    ];
    let version = if chip.name().ends_with("generic") {
        "--amdhsa-code-object-version=6"
    } else {
        "--amdhsa-code-object-version=5"
    };
    let arguments = [
        &[
            version,
            "-disable-cgp",
            "-mtriple",
            TRIPLE,
            "-mcpu",
            chip.name(),
            "-filetype=obj",
            "-o",
            "output",
        ],
        &choices[..],
    ]
    .concat();
    let (_, relocatable) = tool("llc", &arguments, ir.as_bytes())?;
    Ok(tool("ld.lld", &["-shared", "-o", "output"], &relocatable)?.1)
}

/// Checks a code object's structure, and that LLVM reads its metadata and descriptor and finds them
/// in agreement.
pub fn check_object(bytes: &[u8], workgroup_size: [u32; 3]) -> Outcome {
    let object = CodeObject::load(bytes)?;
    let (headers, _) = tool("llvm-readelf", &["--all"], bytes)?;
    let (descriptor, _) = tool("llvm-objdump", &["-D", "-j", ".rodata"], bytes)?;
    let flags = headers.lines().find(|line| line.contains("Flags:"));
    let mut meanings = flags.unwrap_or_default().split(", ");
    require(
        meanings.any(|meaning| meaning == object.chip.name()),
        "llvm-readelf finds another chip in the header",
    )?;
    require(
        descriptor.contains(".end_amdhsa_kernel") && !descriptor.contains(".byte"),
        "llvm-objdump cannot decode the descriptor",
    )?;
    require(
        headers.contains("AMDGPU Metadata:") && !headers.contains("Invalid"),
        "llvm-readelf rejects the metadata",
    )?;

    let after = |text: &str, key: &str| {
        let mut words = text
            .split_whitespace()
            .filter(|word| *word != "-")
            .skip_while(|word| *word != key)
            .skip(1);
        words
            .next()
            .map(str::to_owned)
            .ok_or_else(|| format!("`{key}` is missing"))
    };
    let [lds, scratch, arguments] = [
        "group_segment_fixed_size",
        "private_segment_fixed_size",
        "kernarg_size",
    ]
    .map(|name| after(&descriptor, &format!(".amdhsa_{name}")));
    let arguments = arguments?;
    let expected = [
        (".name:", "main".to_owned()),
        (".symbol:", "main.kd".to_owned()),
        (
            "amdhsa.target:",
            format!("{TRIPLE}--{}", object.chip.name()),
        ),
        (".wavefront_size:", object.wave_size().to_string()),
        (".group_segment_fixed_size:", lds?),
        (".private_segment_fixed_size:", scratch?),
        (".kernarg_segment_size:", arguments.clone()),
        (".size:", arguments),
        (
            ".max_flat_workgroup_size:",
            workgroup_size.iter().product::<u32>().to_string(),
        ),
        (".reqd_workgroup_size:", workgroup_size[0].to_string()),
    ];
    for (key, value) in expected {
        require(
            after(&headers, key)? == value,
            &format!("the metadata's `{key}` is not {value}"),
        )?;
    }
    let number = |text: &str, key: &str| {
        after(text, key)?
            .parse::<u32>()
            .map_err(|error| error.to_string())
    };
    let is_covered =
        number(&headers, ".vgpr_count:")? <= number(&descriptor, ".amdhsa_next_free_vgpr")?;
    require(
        is_covered,
        "the descriptor grants fewer VGPRs than the metadata counts",
    )
}
