//! When each word is live, along the code as it is laid out.
//!
//! Instruction `n` reads at time `2n`, and writes at `2n + 1`.
//!
//! So a result may take the register of a source that dies there. A life has holes wherever a block
//! in between is on no path to a use, which is how the two sides of an `if` share registers.

use crate::isa::Format;
use crate::mir::{Bank, Function, Kind, LiveSet, Op, Point, Temp};

/// A stretch of time for which a register holds one value. Copies of a value have its number, and
/// may share a register.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    /// Never zero.
    pub value: u32,
}

/// Spans in order, none overlapping another.
#[derive(Clone, Default, Debug)]
pub struct Track(pub Vec<Span>);

impl Track {
    /// The places of the spans that overlap `span`.
    fn overlapping(&self, span: Span) -> std::ops::Range<usize> {
        let first = self.0.partition_point(|other| other.end <= span.start);
        first
            ..first
                + self.0[first..]
                    .iter()
                    .take_while(|other| other.start < span.end)
                    .count()
    }

    /// Whether the two need different values at some time.
    pub fn collides(&self, other: &Track) -> bool {
        // Each span of the shorter is looked up in the longer.
        let (short, long) = if self.0.len() < other.0.len() {
            (self, other)
        } else {
            (other, self)
        };
        short.0.iter().any(|span| {
            let first = long.0.partition_point(|other| other.end <= span.start);
            long.0[first..]
                .iter()
                .take_while(|other| other.start < span.end)
                .any(|other| other.value != span.value)
        })
    }

    /// Adds a track that does not collide with this one.
    pub fn absorb(&mut self, other: &Track) {
        for &(mut span) in &other.0 {
            let replaced = self.overlapping(span);
            // What overlaps holds the same value, so the spans become one.
            for same in &self.0[replaced.clone()] {
                span.start = span.start.min(same.start);
                span.end = span.end.max(same.end);
            }
            self.0.splice(replaced, [span]);
        }
    }

    pub fn length(&self) -> u32 {
        self.0.iter().map(|span| span.end - span.start).sum()
    }
}

pub struct Spans {
    /// For each word.
    pub words: Vec<Track>,
    /// The time at which the code ends.
    pub end: u32,
}

/// Builds the tracks in one walk down the code.
struct Recorder {
    words: Vec<Track>,
    /// How many times the code writes each word.
    writes: Vec<u32>,
    /// For each word, the start of the last block that read or wrote it.
    seen_in: Vec<u32>,
    /// The words that this block has read or written.
    seen: Vec<usize>,
    /// For a word that is live through blocks that do not touch it, the start of the first of
    /// those. They get their span all at once.
    passing_since: Vec<Option<u32>>,
    block_start: u32,
    values: u32,
}

impl Recorder {
    fn new_value(&mut self) -> u32 {
        self.values += 1;
        self.values
    }

    /// Says whether this is the block's first use of `word`.
    fn see(&mut self, word: usize) -> bool {
        let is_first = self.seen_in[word] != self.block_start;
        if is_first {
            self.seen_in[word] = self.block_start;
            self.seen.push(word);
        }
        is_first
    }

    /// Makes a word live from `start`, the start of a block, until `end`.
    fn carry_in(&mut self, word: usize, start: u32, end: u32) {
        // What is written more than once may hold anything at the start of a block.
        let is_constant = self.writes[word] == 1;
        let value = match self.words[word].0.last_mut().filter(|_| is_constant) {
            Some(last) if last.end == start => return last.end = end,
            Some(last) => last.value,
            None => self.new_value(),
        };
        self.words[word].0.push(Span { start, end, value });
    }

    /// Makes a word live until `end`, and gives its value.
    fn keep(&mut self, word: usize, end: u32) -> u32 {
        if self.see(word) {
            let start = self.passing_since[word].take();
            self.carry_in(word, start.unwrap_or(self.block_start), end);
        }
        let span = self.words[word].0.last_mut().expect("a span in this block");
        span.end = end;
        span.value
    }

    /// Ends, at `end`, the life of a word that has only been passing through blocks.
    fn stop_passing(&mut self, word: usize, end: u32) {
        if let Some(start) = self.passing_since[word].take().filter(|&start| start < end) {
            self.carry_in(word, start, end);
        }
    }
}

impl Spans {
    pub fn of(function: &Function) -> Spans {
        let count = function.word_count();
        let mut recorder = Recorder {
            words: vec![Track::default(); count],
            writes: function.write_counts(),
            seen_in: vec![u32::MAX; count],
            seen: Vec::new(),
            passing_since: vec![None; count],
            block_start: 0,
            values: 0,
        };
        let mut live = LiveSet::of(function);
        let mut now = 0;
        for (index, block) in function.blocks.iter().enumerate() {
            recorder.block_start = now;
            live.advance(Point::start_of(index), |word, is_live| match is_live {
                true => recorder.passing_since[word] = Some(now),
                false => recorder.stop_passing(word, now),
            });
            for inst in &block.insts {
                // A copy has at most two words, and its result takes their values.
                let mut read = [None; 2];
                let mut at = 0;
                inst.each_read(|word, _| {
                    read[at % 2] = Some(recorder.keep(word, now + 1));
                    at += 1;
                });
                // A matrix instruction starts to write before it has read everything, so its sources
                // outlast it. Only a sum in place may share the result's registers.
                if inst.format() == Some(Format::Matrix) {
                    let others = inst.sources.iter().filter(|&&it| it != inst.defs[0]);
                    for word in others.filter_map(|it| it.temp()).flat_map(Temp::words) {
                        recorder.keep(word, now + 2);
                    }
                }
                let mut copied = read.into_iter().flatten().filter(|_| inst.op == Op::Copy);
                inst.each_written(|word, _| {
                    let value = copied.next().unwrap_or_else(|| recorder.new_value());
                    // All inputs are in their registers before the first instruction.
                    let start = if inst.op == Op::Input { 0 } else { now + 1 };
                    recorder.words[word].0.push(Span {
                        start,
                        end: now + 2,
                        value,
                    });
                    recorder.see(word);
                });
                now += 2;
            }
            // Even an empty block takes time, so that each has a start of its own.
            now += 2;
            live.advance(Point::end_of(index), |_, _| {});
            // What the block touched and leaves live lasts to its end, and passes on from there.
            for word in std::mem::take(&mut recorder.seen) {
                if live.has(word) {
                    recorder.keep(word, now);
                    recorder.passing_since[word] = Some(now);
                }
            }
        }
        for word in 0..count {
            recorder.stop_passing(word, now);
        }
        // Liveness speaks only of active lanes. These are written in inactive ones too, where
        // another word's value may be waiting, so they share with nothing.
        for run in function
            .runs
            .iter()
            .filter(|run| run.kind == Kind::WholeWave)
        {
            recorder.words[run.temp.first as usize] = Track(vec![Span {
                start: 0,
                end: now,
                value: recorder.new_value(),
            }]);
        }
        Spans {
            words: recorder.words,
            end: now,
        }
    }

    /// How many words of a bank are live at each time.
    pub fn pressure(&self, function: &Function, bank: Bank) -> Vec<i32> {
        // First the change at each time, and then the running sum.
        let mut live = vec![0; self.end as usize + 1];
        for run in function.runs.iter().filter(|run| run.temp.bank == bank) {
            for span in self.words[run.temp.words()]
                .iter()
                .flat_map(|track| &track.0)
            {
                live[span.start as usize] += 1;
                live[span.end as usize] -= 1;
            }
        }
        (1..live.len()).for_each(|time| live[time] += live[time - 1]);
        live
    }
}
