//! Accesses of several words in each lane, such as a `vec4`'s. Each lane's four words move as one
//! *quad*, and a transposition turns four vectors of quads into a vector for each word.

use super::access::{Access, Place};
use super::{CONTEXT, Selector};
use crate::write::mir::{Class, Condition, Input, Op, Vector, Width};
use crate::write::word::Word;

/// Lanes that are further apart than this are treated as if anywhere.
const MOST_STEP: u32 = 1 << 16;

impl Selector<'_> {
    /// Transposes the four by four words in each quad.
    fn transpose(&self, [a, b, c, d]: [Word; 4]) -> [Word; 4] {
        let zip = |a, b| {
            [Vector::ZipFirst, Vector::ZipSecond].map(|op| {
                // Zipping uniform words does not give a uniform one.
                let inputs = [a, b].map(|word| self.code.vector(word));
                Word::Vector(self.code.pure(Class::Vector, Op::Vector(op), &inputs))
            })
        };
        let even = zip(a, c);
        let odd = zip(b, d);
        let [first, second] = zip(even[0], odd[0]);
        let [third, fourth] = zip(even[1], odd[1]);
        [first, second, third, fourth]
    }

    /// For lanes that are evenly spaced: the first one's place, and whether they do not all fit.
    fn spaced(&self, access: &Access, offset: Word) -> Option<(Place, Word)> {
        let step = offset.step().filter(|&step| step <= MOST_STEP)?;
        let extent = access.size + step * (self.code.isa.lanes() - 1);
        Some(self.place(access.stretch, offset, extent))
    }

    /// The uniform condition that some lane at `offset`, active or not, does not fit.
    pub fn quads_stray(&self, access: &Access, offset: Word) -> Word {
        let code = self.code;
        let limit = self.limit(access.stretch, access.size);
        match self.spaced(access, offset) {
            Some((_, strays)) => strays,
            None if self.is_below(offset, limit) => Word::ZERO,
            None => code.any(&[code.compare(Condition::AboveOrEqual, offset, limit)]),
        }
    }

    /// A function from a lane to its place, for an `offset` at which all fit. It must be used before
    /// anything else is staged.
    fn places(&self, access: &Access, offset: Word) -> impl Fn(u32) -> Place {
        let first = self.spaced(access, offset).map(|spaced| spaced.0);
        let stretch = access.stretch;
        if first.is_none() {
            self.stage(0, &[offset]);
        }
        move |lane| match (first, offset.step()) {
            (Some(first), Some(step)) => first.after(lane * step),
            _ => {
                let load = Op::Load(Width::Word, self.staged(0, 0) + 4 * lane);
                Place {
                    base: stretch.base,
                    index: Input::Reg(self.code.here(Class::Scalar, load, &[CONTEXT])),
                    displacement: stretch.start,
                }
            }
        }
    }

    /// Vector `i` has the quads of lanes `i`, `i + 4` and so on.
    fn fetch_quads(&self, access: &Access, offset: Word) -> [Input; 4] {
        let code = self.code;
        let place = self.places(access, offset);
        [0, 1, 2, 3].map(|first| {
            (0..code.isa.lanes() / 4).fold(Input::None, |others, quad| {
                let place = place(4 * quad + first);
                let load = Op::LoadQuad(quad as u8, place.displacement);
                Input::Reg(code.here(Class::Vector, load, &[place.base, place.index, others]))
            })
        })
    }

    /// The words of one chunk. If there are under four, the rest of the quad is read and dropped.
    pub fn load_quads(&mut self, access: &Access, chunk: usize) -> Vec<Word> {
        let code = self.code;
        let offset = access.offsets[chunk];
        let one_by_one = |this: &mut Self| {
            let offset = this.confined(access, chunk);
            this.fetch_quads(access, Word::Vector(code.vector(offset).register()))
        };
        let quads = match self.spaced(access, offset) {
            None => one_by_one(self),
            Some((_, Word::ZERO)) => self.fetch_quads(access, offset),
            Some((_, strays)) => {
                let otherwise = code.label();
                code.branch_if(strays, otherwise);
                let quads = code.scope(|| self.fetch_quads(access, offset));
                code.cold(otherwise, || {
                    for (to, from) in quads.into_iter().zip(one_by_one(self)) {
                        code.write(to.register(), Op::Move, &[from]);
                    }
                });
                quads
            }
        };
        let words = self.transpose(quads.map(|quad| Word::Vector(quad.register())));
        words[..access.words() as usize].to_vec()
    }

    /// Stores four `words` in every lane of a chunk, all of which fit.
    pub fn store_quads(&self, access: &Access, offset: Word, words: &[Word]) {
        let code = self.code;
        let quads = self.transpose([words[0], words[1], words[2], words[3]]);
        let place = self.places(access, offset);
        for lane in 0..code.isa.lanes() {
            let place = place(lane);
            let inputs = [
                place.base,
                place.index,
                code.vector(quads[lane as usize % 4]),
            ];
            code.effect(Op::StoreQuad((lane / 4) as u8, place.displacement), &inputs);
        }
    }
}
