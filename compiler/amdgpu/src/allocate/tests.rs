//! The validators must catch planted faults, and the allocator must satisfy them however few
//! registers it has.

use super::{Spans, allocate, validate};
use crate::isa::{Chip, Opcode::*};
use crate::mir::{self, Bank, Block, Function, Inst, Kind, Liveness, Operand, Temp};

/// Sets `count` words, then adds them up in another block. The first block branches over one that
/// does nothing.
fn sum(bank: Bank, count: u32) -> (Function, Vec<Temp>) {
    let mut function = Function::new(Chip::named("gfx900").unwrap(), 64, false);
    let [set, add] = if bank == Bank::Scalar {
        [s_brev_b32, s_add_i32]
    } else {
        [v_bfrev_b32, v_add_nc_u32]
    };
    let terms: Vec<Temp> = (0..count)
        .map(|_| function.temp(bank, 1, Kind::Value))
        .collect();
    let mut first: Vec<Inst> = terms
        .iter()
        .map(|&term| Inst::machine(set, &[term.into()], &[Operand::ZERO]))
        .collect();
    first.push(Inst::machine(s_cbranch_execz, &[], &[Operand::Label(2)]));
    let mut last = Vec::new();
    let mut total = Operand::ZERO;
    for &term in &terms {
        let next = function.temp(bank, 1, Kind::Value).into();
        last.push(Inst::machine(
            add,
            &[next],
            &[std::mem::replace(&mut total, next), term.into()],
        ));
    }
    let blocks = [(first, vec![]), (vec![], vec![0]), (last, vec![0, 1])];
    function.blocks = blocks
        .map(|(insts, lane_predecessors)| Block {
            insts,
            lane_predecessors,
            depth: 0,
        })
        .to_vec();
    (function, terms)
}

#[test]
fn what_does_not_fit_is_spilled() {
    for (bank, count, spills) in [
        (Bank::Scalar, 16, false),
        (Bank::Scalar, 100, true),
        (Bank::Vector, 16, false),
        (Bank::Vector, 100, true),
    ] {
        let (mut function, _) = sum(bank, count);
        let assignment = allocate(&mut function, [16, 16]).unwrap();
        assert_eq!(
            (mir::validate(&function), validate(&function, &assignment)),
            (Ok(()), Ok(()))
        );
        assert_eq!(assignment.spilled[bank as usize] > 0, spills);
        assert!(assignment.registers.iter().all(|&register| register < 16));
    }
    assert!(allocate(&mut sum(Bank::Vector, 4).0, [16, 1]).is_none());
}

#[test]
fn two_live_values_in_one_register_are_caught() {
    let (mut function, terms) = sum(Bank::Vector, 3);
    let mut assignment = allocate(&mut function, [16, 16]).unwrap();
    assignment.registers[function.owner(terms[2])] = assignment.registers[function.owner(terms[0])];
    assert!(
        validate(&function, &assignment)
            .unwrap_err()
            .contains("overwritten")
    );
}

#[test]
fn a_copy_shares_its_source_until_that_changes() {
    for changes in [false, true] {
        let mut function = Function::new(Chip::named("gfx900").unwrap(), 64, false);
        let [source, copy, both] = [(); 3].map(|()| function.temp(Bank::Vector, 1, Kind::Variable));
        let mut insts = vec![Inst::copy(source, Operand::ZERO), Inst::copy(copy, source)];
        insts.extend(changes.then_some(Inst::copy(source, Operand::word(1))));
        insts.push(Inst::machine(
            v_add_nc_u32,
            &[both.into()],
            &[source.into(), copy.into()],
        ));
        function.blocks.push(Block {
            insts,
            ..Block::default()
        });
        let assignment = allocate(&mut function, [16, 16]).unwrap();
        assert_eq!(
            assignment.register(&function, source) != assignment.register(&function, copy),
            changes
        );
    }
}

#[test]
fn two_variables_may_share_a_register_only_while_they_are_equal() {
    for are_equal in [true, false] {
        let mut function = Function::new(Chip::named("gfx900").unwrap(), 64, false);
        let [source, other, first, second] =
            [(); 4].map(|()| function.temp(Bank::Vector, 1, Kind::Variable));
        let mut insts = vec![Inst::copy(source, Operand::ZERO), Inst::copy(other, source)];
        insts.extend((!are_equal).then_some(Inst::copy(other, Operand::word(1))));
        insts.extend([
            Inst::copy(first, source),
            Inst::copy(second, other),
            Inst::machine(
                v_add_nc_u32,
                &[source.into()],
                &[first.into(), second.into()],
            ),
        ]);
        function.blocks.push(Block {
            insts,
            ..Block::default()
        });
        let mut assignment = allocate(&mut function, [16, 16]).unwrap();
        for (temp, register) in [(source, 0), (other, 1), (first, 2), (second, 2)] {
            assignment.registers[function.owner(temp)] = register;
        }
        assert_eq!(validate(&function, &assignment).is_ok(), are_equal);
    }
}

#[test]
fn broken_machine_ir_is_caught() {
    type Plant = fn(&mut Function);
    let faults: [(Plant, &str); 6] = [
        (
            |function| _ = function.blocks[0].insts.remove(0),
            "does not write it",
        ),
        (
            |function| function.blocks[0].insts.reverse(),
            "before the end of its block",
        ),
        (
            |function| function.blocks[1].insts = function.blocks[0].insts[..1].to_vec(),
            "written twice",
        ),
        (
            |function| function.blocks[0].insts[0].op = mir::Op::Machine(s_brev_b32),
            "meets a VGPR",
        ),
        (
            |function| function.blocks[0].insts[0].op = mir::Op::Machine(v_floor_f64),
            "wrong size",
        ),
        (
            |function| function.blocks[0].insts[2].op = mir::Op::Machine(s_cbranch_scc0),
            "SCC is read",
        ),
    ];
    for (plant, words) in faults {
        let (mut function, _) = sum(Bank::Vector, 2);
        plant(&mut function);
        assert!(
            mir::validate(&function).unwrap_err().contains(words),
            "{words}"
        );
    }
}

#[test]
fn a_life_across_many_branches_costs_no_more_than_across_one() {
    const COUNT: u32 = 200;
    let (mut function, terms) = sum(Bank::Vector, COUNT);
    // Each term is written twice, as the result of a merge is.
    for &term in &terms {
        function.run_mut(term).kind = Kind::Variable;
        let copy = Inst::copy(term, Operand::ZERO);
        function.blocks[1].insts.push(copy);
    }
    let mut last = function.blocks.pop().unwrap();
    for head in (2..).step_by(2).take(COUNT as usize) {
        let skip = Inst::machine(s_cbranch_execz, &[], &[Operand::Label(head + 2)]);
        for (insts, lane_predecessors) in
            [(vec![skip], vec![head - 2, head - 1]), (vec![], vec![head])]
        {
            function.blocks.push(Block {
                insts,
                lane_predecessors,
                depth: 0,
            });
        }
    }
    last.lane_predecessors = vec![2 * COUNT, 2 * COUNT + 1];
    function.blocks.push(last);

    assert!(Liveness::within(&function, 4 * COUNT as usize).is_some());
    let spans = Spans::of(&function);
    assert!(spans.words.iter().all(|track| track.0.len() <= 3));
    let assignment = allocate(&mut function, [16, 256]).unwrap();
    assert_eq!(validate(&function, &assignment), Ok(()));
    assert_eq!(assignment.used[Bank::Vector as usize], COUNT);
}
