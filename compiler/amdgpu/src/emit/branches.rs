//! Removes the branches, and the writes to EXEC, that turn out to be needless once copies have
//! gone, and tests loops at their ends.

use crate::isa::{Flags, Format, Instruction, Opcode, Opcode::*, Operand, Reg};

/// The most instructions that are cheaper to run with no lanes than to branch over.
const LONGEST_UNSKIPPED: usize = 10;

/// The most instructions in a loop's test, with its branch, that are worth writing twice.
const LONGEST_TEST: usize = 4;

type Blocks = [Vec<Instruction>];

fn target(block: &[Instruction]) -> Option<usize> {
    if let Operand::Label(to) = block.last()?.sources[0] {
        Some(to as usize)
    } else {
        None
    }
}

fn opposite(opcode: Opcode) -> Option<Opcode> {
    let pairs = [
        [s_cbranch_scc0, s_cbranch_scc1],
        [s_cbranch_execz, s_cbranch_execnz],
    ];
    pairs
        .into_iter()
        .find(|pair| pair.contains(&opcode))
        .map(|[a, b]| if a == opcode { b } else { a })
}

pub fn tidy(blocks: &mut Blocks) {
    // Each removed branch may empty a block for the next round. A fixed number keeps this linear.
    for _ in 0..3 {
        let entered = thread(blocks);
        simplify(blocks, &entered);
    }
    (0..blocks.len()).for_each(|index| _ = rotate(blocks, index));
}

/// Where the block `last` branches back to a loop's test, repeats the test there. Each iteration
/// then takes one branch, and not two.
fn rotate(blocks: &mut Blocks, last: usize) -> Option<()> {
    let start = target(&blocks[last]).filter(|&start| start < last)?;
    let head = (start..last).find(|&index| !blocks[index].is_empty())?;
    let (leave, test) = blocks[head].split_last()?;
    let exit = target(&blocks[head]).filter(|&exit| exit > last)?;
    let stay = Instruction::new(
        opposite(leave.opcode)?,
        &[],
        &[Operand::Label(head as u32 + 1)],
    );
    if test.len() >= LONGEST_TEST || !blocks[last + 1..exit].iter().all(Vec::is_empty) {
        return None;
    }
    let test = test.to_vec();
    blocks[last].pop_if(|back| back.opcode == s_branch)?;
    blocks[last].extend(test.into_iter().chain([stay]));
    Some(())
}

/// Aims each forward branch at the first instruction that does anything, and empties the blocks
/// that nothing reaches. Says which blocks are branched to.
fn thread(blocks: &mut Blocks) -> Vec<bool> {
    let mut leads_to: Vec<usize> = (0..blocks.len()).collect();
    for index in (0..blocks.len() - 1).rev() {
        let onward = |to: usize| if to > index { leads_to[to] } else { to };
        let to = target(&blocks[index]).map(onward);
        leads_to[index] = match (&mut blocks[index][..], to) {
            ([], _) => leads_to[index + 1],
            ([others @ .., branch], Some(to)) => {
                branch.sources[0] = Operand::Label(to as u32);
                if others.is_empty() && branch.opcode == s_branch {
                    to
                } else {
                    index
                }
            }
            _ => index,
        };
    }
    // A block that only a later one branches to heads a loop, which is also entered from above.
    let mut entered = vec![false; blocks.len()];
    let mut falls_in = true;
    for (index, block) in blocks.iter().enumerate() {
        target(block)
            .into_iter()
            .filter(|&to| to <= index)
            .for_each(|to| entered[to] = true);
    }
    let last = blocks.len() - 1;
    for (index, block) in blocks[..last].iter_mut().enumerate() {
        if falls_in || entered[index] {
            target(block).into_iter().for_each(|to| entered[to] = true);
            falls_in = block
                .last()
                .is_none_or(|last| !matches!(last.opcode, s_branch | s_endpgm));
        } else {
            block.clear();
        }
    }
    entered
}

/// Whether an instruction is quick and does no harm with no lanes active.
fn is_idle_without_lanes(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    let format = instruction.opcode.format();
    let crosses_banks = opcode.has(Flags::SCALAR_RESULT) || opcode == v_writelane_b32;
    (format.is_scalar_alu() && opcode != s_waitcnt_vscnt)
        || (matches!(format, Format::Vector | Format::Packed) && !crosses_banks)
}

fn sets_exec(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, s_mov_b32 | s_mov_b64)
        && instruction.defs[0].is_some_and(|def| def.index == Reg::EXEC)
}

fn simplify(blocks: &mut Blocks, entered: &[bool]) {
    // The first block after this one that has instructions, and the one after that.
    let mut next = blocks.len() - 1;
    let mut after_next = blocks.len() - 1;
    for index in (0..blocks.len() - 1).rev() {
        if let (Some(to), Some(&branch)) = (target(&blocks[index]), blocks[index].last()) {
            let is_alone = !entered[index + 1..=next].contains(&true);
            let mut skipped = blocks[next..to.max(next)].iter().flatten();
            let is_quick = skipped
                .by_ref()
                .take(LONGEST_UNSKIPPED)
                .all(is_idle_without_lanes)
                && skipped.next().is_none();
            match (opposite(branch.opcode), &blocks[next][..]) {
                // A branch to where the code falls anyway, or over what is quicker to run.
                _ if to > index
                    && (to <= next || (branch.opcode == s_cbranch_execz && is_quick)) =>
                {
                    _ = blocks[index].pop()
                }
                // A conditional branch over an unconditional one becomes its opposite.
                (Some(opcode), &[jump])
                    if jump.opcode == s_branch
                        && is_alone
                        && (next + 1..=after_next).contains(&to) =>
                {
                    blocks[index].pop();
                    blocks[index].push(Instruction { opcode, ..jump });
                    blocks[next].clear();
                    next = after_next;
                }
                _ => {}
            }
        }
        // A write to EXEC that nothing sees.
        let overrides = blocks[next]
            .first()
            .is_some_and(|first| sets_exec(first) || first.opcode == s_endpgm);
        blocks[index].pop_if(|last| overrides && sets_exec(last));
        if !blocks[index].is_empty() {
            after_next = next;
            next = index;
        }
    }
}
