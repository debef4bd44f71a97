//! Drops the machine IR that is never reached or used, and the copies that are not needed.

use super::mir::{Input, Inst, Op, Program, Reg};

pub fn tidy(program: &mut Program) {
    drop_unreached(program);
    drop_unused(program);
    coalesce(program);
}

/// Also drops each jump to the very next place, and then the labels that nothing jumps to.
fn drop_unreached(program: &mut Program) {
    // Only a loop's top is jumped to from below, and control runs into that from above.
    let mut jumps = vec![0u32; program.labels as usize];
    let mut is_reached = true;
    let mut kept: Vec<Inst> = Vec::with_capacity(program.insts.len());
    for &inst in &program.insts {
        match inst.op {
            Op::Label(label) => {
                is_reached |= jumps[label.0 as usize] > 0;
                let last = kept.iter().rposition(|it| !matches!(it.op, Op::Label(_)));
                if let Some(last) = last.filter(|&last| kept[last].op == Op::Jump(label)) {
                    kept.remove(last);
                    jumps[label.0 as usize] -= 1;
                }
            }
            Op::LoopStart | Op::LoopEnd | Op::ColdStart | Op::ColdEnd | Op::Suspend => {}
            _ if !is_reached => continue,
            Op::Jump(label) | Op::Branch(_, label) => {
                jumps[label.0 as usize] += 1;
                is_reached = inst.op != Op::Jump(label);
            }
            _ => {}
        }
        kept.push(inst);
    }
    kept.retain(|inst| !matches!(inst.op, Op::Label(label) if jumps[label.0 as usize] == 0));
    program.insts = kept;
}

/// By register, how many instructions read it.
fn reads(program: &Program) -> Vec<u32> {
    let mut reads = vec![0; program.classes.len()];
    for inst in &program.insts {
        inst.each_read(|reg| reads[reg.index()] += 1);
    }
    reads
}

fn drop_unused(program: &mut Program) {
    let mut reads = reads(program);
    // A value that outlives a barrier may be spilled there, whatever else reads it.
    reads[Reg::FRAME.index()] += 1;
    program.insts.reverse();
    program.insts.retain(|inst| {
        let is_unused = inst.result.is_some_and(|reg| reads[reg.index()] == 0);
        if is_unused && !inst.op.is_atomic() {
            inst.each_read(|reg| reads[reg.index()] -= 1);
            return false;
        }
        true
    });
    program.insts.reverse();
}

/// Computes a value straight into the variable that it is copied to, where the copy is its only
/// use, no label or jump lies between, and nothing there touches the variable.
fn coalesce(program: &mut Program) {
    let reads = reads(program);
    let mut writes = vec![0u32; reads.len()];
    for reg in program.insts.iter().filter_map(|inst| inst.result) {
        writes[reg.index()] += 1;
    }
    // By register, the last instruction that wrote it, and the last that read or wrote it.
    let mut written = vec![0; reads.len()];
    let mut touched = vec![0; reads.len()];
    let mut block_start = 0;
    let insts = &mut program.insts;
    for at in 0..insts.len() {
        let inst = insts[at];
        if let (Op::Move, Some(to), Input::Reg(from)) = (inst.op, inst.result, inst.inputs[0]) {
            let source = written[from.index()];
            let is_private = reads[from.index()] == 1 && writes[from.index()] == 1;
            if is_private
                && source > block_start
                && touched[to.index()] <= source
                && !matches!(insts[source].op, Op::Fetch(_))
            {
                insts[source].result = Some(to);
                insts[at].inputs[0] = Input::Reg(to);
                written[to.index()] = source;
                touched[to.index()] = at;
                continue;
            }
        }
        inst.each_read(|reg| touched[reg.index()] = at);
        match (inst.result, inst.op) {
            (Some(reg), _) => {
                written[reg.index()] = at;
                touched[reg.index()] = at;
            }
            (None, Op::Fault(..) | Op::Store(..) | Op::StoreVector(_) | Op::StoreQuad(..)) => {}
            (None, _) => block_start = at,
        }
    }
    insts.retain(|inst| inst.op != Op::Move || inst.result.map(Input::Reg) != Some(inst.inputs[0]));
}
