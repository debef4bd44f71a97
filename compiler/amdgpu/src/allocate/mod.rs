//! Register allocation.
//!
//! Every word keeps one register for its whole life, so nothing has to be repaired where blocks
//! meet. Runs that copies join are first merged into [groups](groups) wherever their lives allow,
//! which is what removes the copies. The groups are then [packed](assign) into the registers. If
//! they do not fit, some runs are [spilled](spill) and it all starts again.
//!
//! | Step | Module | Invariant that it leaves |
//! | --- | --- | --- |
//! | Lives | [`spans`] | Each word has the times at which it is live, and a number for the value that it holds then |
//! | Coalescing | [`groups`] | Words in one register of a group never hold different values at once |
//! | Packing | [`assign`] | Nor do words in one register of the chip |
//! | Spilling | [`spill`] | The code means the same, and fewer words are live at its fullest point |
//!
//! SGPRs go first, because they spill into VGPRs. [`validate()`] then checks the result by other
//! means.

mod assign;
mod banks;
mod float_pairs;
mod groups;
mod spans;
mod spill;
#[cfg(test)]
mod tests;
mod validate;

use spans::Spans;
pub use validate::validate;

use crate::isa::Reg;
use crate::mir::{Bank, Function, Temp};
use crate::schedule::Demand;

/// How much lower the aim is set each time that spilling has not been enough.
const RETREAT: u32 = 4;

/// The result of allocation.
pub struct Assignment {
    /// For each run, the number of its first register within its bank.
    registers: Vec<u16>,
    /// The words that were spilled, of each bank.
    pub spilled: Demand,
    /// The registers that it takes.
    pub used: Demand,
}

impl Assignment {
    pub fn register(&self, function: &Function, temp: Temp) -> Reg {
        let number = self.registers[function.owner(temp)]
            + (temp.first - function.run(temp).temp.first) as u16;
        if temp.bank == Bank::Scalar {
            Reg::scalar(number, temp.count)
        } else {
            Reg::vector(number, temp.count)
        }
    }
}

/// Gives every word a register below `limits`, or `None` if one instruction needs more than those.
pub fn allocate(function: &mut Function, limits: Demand) -> Option<Assignment> {
    let mut spiller = spill::Spiller::default();
    let mut aims = limits;
    loop {
        let spans = Spans::of(function);
        let mut registers = vec![0; function.runs.len()];
        let mut used = [0; 2];
        let fails = |&bank: &Bank| {
            used[bank as usize] = assign::assign(
                function,
                &spans,
                bank,
                limits[bank as usize],
                &mut registers,
            );
            used[bank as usize] > limits[bank as usize]
        };
        let Some(bank) = [Bank::Scalar, Bank::Vector].into_iter().find(fails) else {
            return Some(Assignment {
                registers,
                spilled: spiller.spilled,
                used,
            });
        };
        // Spilling aims below the limit, as packing leaves gaps and each reload needs a register.
        // The aim falls until something is spilled, so every round makes progress or gives up.
        let aim = &mut aims[bank as usize];
        loop {
            *aim = aim.checked_sub(RETREAT)?;
            if spiller.spill(function, &spans, bank, *aim) {
                break;
            }
        }
    }
}
