//! Counts what is in a listing of AMD code, in the same way whichever compiler wrote it.

use std::collections::BTreeMap;

/// The titles of [`Figures`].
pub const TITLES: [&str; 4] = ["Instructions", "Accesses", "Waits", "VGPRs"];

/// The instructions, memory accesses and waits in a kernel's main loops, and the VGPRs of all of
/// it.
pub type Figures = [u32; 4];

/// Hints that the hardware can do without, and that only the peers write. They are not counted.
const HINTS: [&str; 3] = ["s_delay_alu", "s_clause", "s_set_inst_prefetch_distance"];
const DEVICE_LOADS: [&str; 2] = ["global_load", "buffer_load"];
const ACCESSES: [&str; 8] = [
    "global_load",
    "global_store",
    "buffer_load",
    "buffer_store",
    "scratch_",
    "ds_",
    "s_load",
    "s_buffer_load",
];
const WAITS: [&str; 2] = ["s_wait", "s_nop"];

fn is_among(instruction: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| instruction.starts_with(start))
}

/// One more than the highest VGPR that an instruction names.
fn vgprs(instruction: &str) -> u32 {
    let words = instruction.split(|it: char| !it.is_ascii_alphanumeric() && !"_[:".contains(it));
    let highest = words.filter_map(|word| {
        let numbers = word.strip_prefix('v')?;
        numbers.rsplit(':').next()?.parse::<u32>().ok()
    });
    highest.map(|number| number + 1).max().unwrap_or(0)
}

/// A main loop is one that loads from device memory: all from a label to the last branch back to
/// it, with no end of the program between them.
pub fn figures(listing: &str) -> Result<Figures, &'static str> {
    let mut code = Vec::new();
    let mut labels = BTreeMap::new();
    let mut is_counted = Vec::new();
    let lines = listing
        .lines()
        .take_while(|it| !it.starts_with(".Lfunc_end"));
    for line in lines.map(|line| line.split(';').next().unwrap_or(line).trim()) {
        if let Some(label) = line.strip_suffix(':') {
            labels.insert(label, code.len());
            continue;
        } else if line.is_empty() || line.starts_with('.') || is_among(line, &HINTS) {
            continue;
        }
        code.push(line);
        is_counted.push(false);
        let is_branch = is_among(line, &["s_branch", "s_cbranch"]);
        let target = line.rsplit(' ').next().filter(|_| is_branch);
        if let Some(&start) = target.and_then(|label| labels.get(label))
            && code[start..].iter().any(|it| is_among(it, &DEVICE_LOADS))
            && !code[start..].contains(&"s_endpgm")
        {
            is_counted[start..].fill(true);
        }
    }
    let counted = code.iter().zip(is_counted).filter(|it| it.1);
    let counted: Vec<&str> = counted.map(|it| *it.0).collect();
    let count = |starts: &[&str]| counted.iter().filter(|it| is_among(it, starts)).count() as u32;
    let most_vgprs = code.iter().map(|it| vgprs(it)).max().unwrap_or(0);
    match counted.len() as u32 {
        0 => Err("the listing has no loop that loads from device memory"),
        all => Ok([all, count(&ACCESSES), count(&WAITS), most_vgprs]),
    }
}

#[test]
fn only_loops_that_load_are_counted() {
    let listing = "
        v_mov_b32 v[20:21], 0
    .L1: ; a comment
        s_clause 0x1
        global_load_b32 v1, v0, s[0:1]
        s_waitcnt vmcnt(0)
        v_dual_add_f32 v2, v1, v2 :: v_dual_mov_b32 v3, -v1
        s_cbranch_scc1 .L1
    .L2:
        ds_load_b32 v1, v0
        s_branch .L2
        s_endpgm
        s_branch .L1";
    assert_eq!(figures(listing), Ok([4, 1, 1, 22]));
    assert!(figures("s_endpgm").is_err());
}
