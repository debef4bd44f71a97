//! Lays a program out: far branches, offsets and constant data.

use std::collections::BTreeMap;

use super::{Instruction, Opcode, Operand, Program, Reg, check, dual, encode};

/// A program's bytes, and what they use.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// The instructions, then the constant data.
    pub bytes: Vec<u8>,
    /// The bytes of instructions.
    pub code_size: u32,
    /// How many instructions there are, waits and idle ones included. A dual one counts once.
    pub instructions: u32,
    /// One more than the highest general SGPR that is named.
    pub sgprs: u32,
    /// One more than the highest VGPR that is named.
    pub vgprs: u32,
}

/// The alignment of constant data, as a power of two.
pub(super) const DATA_ALIGNMENT: u32 = 4;

/// The words between islands. A branch reaches 32767 words, which covers two such stretches and the
/// islands' own size.
const STRETCH: usize = 12_000;

pub(super) enum Item {
    Label(u32),
    Instruction(Instruction),
    Dual([Instruction; 2]),
}

fn branch(label: u32) -> Item {
    Item::Instruction(Instruction::new(
        Opcode::s_branch,
        &[],
        &[Operand::Label(label)],
    ))
}

/// Checks the program and puts it in one list. A far branch hops over islands of branches, which
/// takes no register.
pub(super) fn flatten(program: &Program) -> Result<Vec<Item>, String> {
    let mut items = Vec::new();
    let mut words = Vec::new();
    let mut stretches = Vec::new();
    let mut homes = Vec::new();
    for (label, block) in (0..).zip(&program.blocks) {
        items.push(Item::Label(label));
        stretches.push(words.len() / STRETCH);
        homes.push(words.len() / STRETCH);
        let mut instructions = block.iter();
        while let Some(instruction) = instructions.next() {
            check(program.chip, program.wave_size, instruction)?;
            if matches!(instruction.sources[0], Operand::Label(label) if label as usize >= program.blocks.len())
            {
                return Err("a branch goes to a block that does not exist".into());
            }
            stretches.push(words.len() / STRETCH);
            if instruction.fields.dual.is_some() {
                let second = instructions
                    .next()
                    .ok_or("a dual instruction has one part")?;
                let both = [*instruction, *second];
                check(program.chip, program.wave_size, second)?;
                dual::check(program.chip, program.wave_size, &both)?;
                items.push(Item::Dual(both));
                dual::encode(program.chip, &both, &mut words);
            } else {
                items.push(Item::Instruction(*instruction));
                encode(program.chip, instruction, &mut words);
            }
        }
    }
    if words.len() <= i16::MAX as usize {
        return Ok(items);
    }

    // Island `n` lies before stretch `n`. Each of its hops, by final target, has a label and a next
    // label.
    let mut islands = vec![BTreeMap::<u32, (u32, u32)>::new(); words.len() / STRETCH + 1];
    let mut labels = program.blocks.len() as u32..;
    let mut new_label = || labels.next().unwrap_or(u32::MAX);
    for (item, &from) in items.iter_mut().zip(&stretches) {
        let Item::Instruction(Instruction {
            sources: [Operand::Label(label), ..],
            ..
        }) = item
        else {
            continue;
        };
        let target = *label;
        let to = homes[*label as usize];
        // From the target back towards the branch, so that each hop knows the next one's label.
        // Branches to one target share their hops.
        let hops: Vec<usize> = if from < to {
            (from + 2..=to).rev().collect()
        } else {
            (to + 1..from).collect()
        };
        for island in hops {
            *label = islands[island]
                .entry(target)
                .or_insert_with(|| (new_label(), *label))
                .0;
        }
    }
    let mut chained = Vec::new();
    for (item, stretch) in items.into_iter().zip(stretches) {
        if !islands[stretch].is_empty() {
            let after = new_label();
            // Code that falls into an island jumps over it.
            chained.push(branch(after));
            for (label, next) in std::mem::take(&mut islands[stretch]).into_values() {
                chained.extend([Item::Label(label), branch(next)]);
            }
            chained.push(Item::Label(after));
        }
        chained.push(item);
    }
    Ok(chained)
}

/// The bytes of a program, or the first rule that it breaks.
pub fn assemble(program: &Program) -> Result<Code, String> {
    let mut code = Code::default();
    let mut words = Vec::new();
    let mut places = BTreeMap::new();
    let mut branches = Vec::new();
    let mut data_uses = Vec::new();
    let mut last_pc = None;
    for item in flatten(program)? {
        let parts = match &item {
            Item::Label(label) => {
                places.insert(*label, words.len());
                continue;
            }
            Item::Instruction(instruction) => {
                encode(program.chip, instruction, &mut words);
                std::slice::from_ref(instruction)
            }
            Item::Dual(both) => {
                dual::encode(program.chip, both, &mut words);
                both
            }
        };
        code.instructions += 1;
        if parts[0].opcode == Opcode::s_getpc_b64 {
            last_pc = Some(words.len());
        }
        let operands = |part: &Instruction| {
            let results = part.defs.into_iter().flatten().map(Operand::Reg);
            part.sources.into_iter().chain(results)
        };
        for operand in parts.iter().flat_map(operands) {
            match operand {
                Operand::Label(label) => branches.push((words.len(), label)),
                Operand::Data(offset) => {
                    data_uses.push((
                        words.len(),
                        last_pc.ok_or("data is used before `s_getpc_b64`")?,
                        offset,
                    ));
                }
                Operand::Reg(reg) if reg.is_vector() => {
                    code.vgprs = code.vgprs.max((reg.indices().end - Reg::FIRST_VGPR).into());
                }
                Operand::Reg(reg) if u32::from(reg.index) < program.chip.sgprs => {
                    code.sgprs = code.sgprs.max(reg.indices().end.into());
                }
                _ => {}
            }
        }
    }
    // A branch counts words from the end of its instruction.
    for (end, label) in branches {
        let distance = i16::try_from(places[&label] as isize - end as isize);
        words[end - 1] |=
            u32::from(distance.map_err(|_| "there are too many far branches")? as u16);
    }
    code.code_size = 4 * words.len() as u32;
    let data_start = code.code_size.next_multiple_of(1 << DATA_ALIGNMENT);
    // The data is reached from the address that `s_getpc_b64` gave, so nothing is relocated.
    for (end, pc, offset) in data_uses {
        words[end - 1] = data_start + offset - 4 * pc as u32;
    }
    code.bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    if !program.data.is_empty() {
        code.bytes.resize(data_start as usize, 0);
        code.bytes.extend(&program.data);
    }
    Ok(code)
}
