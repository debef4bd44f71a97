//! What reaches single lanes: subgroup operations, and a loop over the active lanes for whatever
//! vectors cannot do. A gang with subgroup operations is a whole subgroup.

use shaderkiln_ir::{Intrinsic, Value};

use super::{CONTEXT, Row, Selector};
use crate::write::layout::ROW_BYTES;
use crate::write::mir::{Class, Condition, Input, Op, Vector, Width};
use crate::write::word::{Word, common};

impl Selector<'_> {
    /// A uniform word with a bit for each lane of the gang in which `condition` holds.
    fn ballot(&self, condition: &[Word]) -> Word {
        let code = self.code;
        (0..)
            .zip(condition)
            .fold(Word::ZERO, |bits, (chunk, &word)| {
                let placed = code.left(code.lane_bits(word), chunk * code.isa.lanes());
                code.or(bits, placed)
            })
    }

    /// Where a chunk of one of the staging rows lies in the context.
    pub fn staged(&self, row: usize, chunk: usize) -> u32 {
        self.layout.staging + row as u32 * ROW_BYTES + chunk as u32 * 4 * self.code.isa.lanes()
    }

    pub fn stage(&self, at: usize, row: &[Word]) {
        for (chunk, &word) in row.iter().enumerate() {
            let inputs = [CONTEXT, Input::None, self.code.vector(word)];
            self.code
                .effect(Op::StoreVector(self.staged(at, chunk)), &inputs);
        }
    }

    /// A lane's number, kept within the gang.
    fn wrapped(&self, lane: Word) -> Word {
        self.code.and(lane, Word::of(self.layout.gang - 1))
    }

    fn read_lane(&self, row: &[Word], lane: Word) -> Word {
        let code = self.code;
        let lane = self.wrapped(lane);
        if let Some(word) = common(row) {
            return word;
        } else if lane == Word::ZERO {
            return code.first_lane(row[0]);
        }
        self.stage(0, row);
        let place = self.place_at(CONTEXT, self.staged(0, 0), code.left(lane, 2), true);
        self.load_uniform(place, 4, false)
    }

    /// The word of the lowest active lane.
    pub fn read_first(&self, row: &[Word]) -> Word {
        let lane = match self.mask[0] {
            Word::ONES => Word::ZERO,
            _ => self.code.trailing_zeros(self.ballot(&self.mask)),
        };
        self.read_lane(row, lane)
    }

    fn shuffle(&self, row: Row, lanes: &[Word]) -> Row {
        let code = self.code;
        if common(&row).is_some() {
            return row;
        } else if let Some(lane) = common(lanes) {
            return self.row(self.read_lane(&row, lane));
        }
        self.stage(0, &row);
        let gather = |&lane: &Word| {
            let inputs = [CONTEXT, code.vector(self.wrapped(lane))];
            Word::Vector(code.here(Class::Vector, Op::Gather(self.staged(0, 0)), &inputs))
        };
        lanes.iter().map(gather).collect()
    }

    fn shuffle_xor(&self, row: &[Word], mask: u32) -> Row {
        let lanes = self.code.isa.lanes();
        let swap = |word: Word, bit: u32| match mask & 1 << bit {
            _ if word.is_uniform() => word,
            0 => word,
            distance => self
                .code
                .lanewise(Vector::SwapLanes(distance as u8), &[word]),
        };
        let from = |chunk: usize| row[(chunk ^ (mask / lanes) as usize) % row.len()];
        (0..row.len())
            .map(|chunk| (0..lanes.ilog2()).fold(from(chunk), swap))
            .collect()
    }

    pub fn across_lanes(&self, intrinsic: Intrinsic, value: Value) -> Row {
        let module = self.module;
        let row = self.row_of(module.operand(value, 0), 0);
        let lanes = || self.row_of(module.operand(value, 1), 0);
        match intrinsic {
            Intrinsic::Ballot => self.row(self.ballot(&self.active_where(&row))),
            Intrinsic::ReadFirst => self.row(self.read_first(&row)),
            Intrinsic::ReadLane => self.row(self.read_lane(&row, self.read_first(&lanes()))),
            Intrinsic::Shuffle => self.shuffle(row, &lanes()),
            _ => self.shuffle_xor(&row, module.literal_operand(value, 1).unwrap_or(0)),
        }
    }

    /// Writes a loop over the active lanes, from the lowest. `visit` is given that lane's word of
    /// each of `rows`, and gives its word of each result.
    pub fn each_lane(
        &mut self,
        rows: &[Row],
        visit: impl FnOnce(&mut Self, &[Word]) -> Vec<Word>,
    ) -> Vec<Row> {
        let code = self.code;
        for (at, row) in rows.iter().enumerate() {
            if common(row).is_none() {
                self.stage(at, row);
            }
        }
        let remaining = code.holding(Class::Scalar, self.ballot(&self.mask));
        let results = code.repeat(&[remaining], |top| {
            let bits = Word::in_scalar(remaining);
            let index = code.scalar(code.left(code.trailing_zeros(bits), 2));
            let word = |(at, row): (usize, &Row)| {
                let load = Op::Load(Width::Word, self.staged(at, 0));
                let load = || Word::in_scalar(code.here(Class::Scalar, load, &[CONTEXT, index]));
                common(row).unwrap_or_else(load)
            };
            let words: Vec<Word> = rows.iter().enumerate().map(word).collect();
            let results = visit(self, &words);
            for (at, &result) in (rows.len()..).zip(&results) {
                let store = Op::Store(Width::Word, self.staged(at, 0));
                code.effect(store, &[CONTEXT, index, code.scalar(result)]);
            }
            code.assign(remaining, code.and(bits, code.add(bits, Word::ONES)));
            let none = Input::Immediate(0);
            code.branch(Condition::NotEqual, Input::Reg(remaining), none, top);
            results.len()
        });
        let load = |at, chunk| {
            let load = Op::LoadVector(self.staged(at, chunk));
            Word::Vector(code.here(Class::Vector, load, &[CONTEXT]))
        };
        let row = |at| (0..self.layout.chunks()).map(|it| load(at, it)).collect();
        (rows.len()..rows.len() + results).map(row).collect()
    }
}
