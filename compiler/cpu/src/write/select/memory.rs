//! Loads and stores.
//!
//! | The offsets of a chunk | Load | Store |
//! | --- | --- | --- |
//! | The same in the whole gang | One scalar | One scalar, if the value is uniform too |
//! | The same, or neighbouring words | One vector | One vector, if neighbouring and no lane of a buffer is masked |
//! | Unknown | As above if a test finds them neighbouring | Likewise |
//! | Any, of several words | [As quads](super::quads) | Likewise, if four words and no lane is masked |
//! | Any other, or partly out of bounds | A gather | A loop over the lanes |

use super::access::{Access, Place};
use super::{Row, Selector};
use crate::write::build::Bounds;
use crate::write::mir::{Class, Condition, Input, Op, Reg, Width};
use crate::write::word::{Word, common};

/// A chunk's access as whole vectors.
struct Direct {
    place: Place,
    /// Uniform conditions, any of which rules it out.
    obstacles: [Word; 2],
}

impl Selector<'_> {
    /// Loads `size` bytes, up to 4, that the whole gang wants.
    pub fn load_uniform(&self, place: Place, size: u32, is_coherent: bool) -> Word {
        let code = self.code;
        let inputs = [place.base, place.index];
        let load = Op::Load(Width::of(size), place.displacement);
        let scalar = code.here(Class::Scalar, load, &inputs);
        let most = u32::MAX >> (32 - 8 * size);
        code.assume(scalar, Bounds { most, zeros: 0 });
        // Two loads of what other threads write might disagree.
        if size == 4 && !is_coherent {
            let splat = Op::LoadSplat(place.displacement);
            code.set_twin(scalar, code.here(Class::Vector, splat, &inputs));
        }
        Word::in_scalar(scalar)
    }

    /// Whether an access may be a 64-bit atomic one, and so must not be torn.
    fn is_indivisible(access: &Access) -> bool {
        access.is_coherent && access.size == 8
    }

    /// The words at a uniform `offset`.
    fn load_one(&mut self, access: &Access, offset: Word) -> Vec<Word> {
        let place = self.checked_place(access, offset);
        if Self::is_indivisible(access) {
            return self.load_pair(place, Width::Double).to_vec();
        }
        let word = |word| {
            let place = place.after(word * access.stride);
            self.load_uniform(place, access.size.min(4), access.is_coherent)
        };
        (0..access.words()).map(word).collect()
    }

    fn store_one(&mut self, access: &Access, offset: Word, words: &[Word]) {
        let place = self.checked_place(access, offset);
        if Self::is_indivisible(access) {
            return self.store_pair(place, Width::Double, [words[0], words[1]]);
        }
        for (at, &word) in (0..).zip(words) {
            let width = Width::of(access.size.min(4));
            self.store_pair(place.after(at * access.stride), width, [word, Word::ZERO]);
        }
    }

    /// Whether the lanes at `offset` may be neighbouring words, as far as is known now.
    fn may_be_neighbours(access: &Access, offset: Word) -> bool {
        let moves_words = access.size == 4 || (access.size > 4 && access.stride > 4);
        moves_words && offset.step().is_none_or(|step| step == 4)
    }

    /// The place of lanes that are neighbouring words, and when they are not, or do not all fit.
    fn neighbours(&self, access: &Access, offset: Word) -> Direct {
        let code = self.code;
        let extent = access.extent() + 4 * (code.isa.lanes() - 1);
        let (place, strays) = self.place(access.stretch, offset, extent);
        let is_scattered = match offset {
            Word::Linear { .. } => Word::ZERO,
            Word::Vector(_) => {
                let starts = code.subtract(offset, Word::ramp(0, 4));
                let agree = code.compare(Condition::Equal, starts, code.first_lane(offset));
                code.not(code.all(&[agree]))
            }
        };
        Direct {
            place,
            obstacles: [is_scattered, strays],
        }
    }

    pub fn load(&mut self, access: &Access) -> Vec<Row> {
        if let Some(offset) = common(&access.offsets) {
            let words = self.load_one(access, offset);
            return words.into_iter().map(|word| self.row(word)).collect();
        } else if Self::is_indivisible(access) {
            let offsets = std::slice::from_ref(&access.offsets);
            return self.each_lane(offsets, |this, words| this.load_one(access, words[0]));
        }
        let mut rows = vec![Vec::new(); access.words() as usize];
        for chunk in 0..self.layout.chunks() {
            for (row, word) in rows.iter_mut().zip(self.load_chunk(access, chunk)) {
                row.push(word);
            }
        }
        rows
    }

    fn load_chunk(&mut self, access: &Access, chunk: usize) -> Vec<Word> {
        let code = self.code;
        let offset = access.offsets[chunk];
        let (load, direct): (fn(u32) -> Op, _) = if offset.is_uniform() {
            let (place, strays) = self.place(access.stretch, offset, access.extent());
            if strays == Word::ZERO {
                return self.load_one(access, offset);
            } else if access.size < 4 {
                return self.gather(access, chunk);
            }
            // It is no fault to stray if no lane of this chunk is active.
            let obstacles = [strays, Word::ZERO];
            (Op::LoadSplat, Direct { place, obstacles })
        } else if Self::may_be_neighbours(access, offset) {
            (Op::LoadVector, self.neighbours(access, offset))
        } else if access.size > 4 && access.stride == 4 {
            return self.load_quads(access, chunk);
        } else {
            return self.gather(access, chunk);
        };
        let otherwise = code.label();
        for obstacle in direct.obstacles {
            code.branch_if(obstacle, otherwise);
        }
        let word = |word| {
            let place = direct.place.after(word * access.stride);
            code.here(
                Class::Vector,
                load(place.displacement),
                &[place.base, place.index],
            )
        };
        let results: Vec<Reg> = (0..access.words()).map(word).collect();
        if direct.obstacles != [Word::ZERO; 2] {
            code.cold(otherwise, || {
                for (&result, word) in results.iter().zip(self.gather(access, chunk)) {
                    code.assign(result, word);
                }
            });
        }
        results.into_iter().map(Word::Vector).collect()
    }

    fn gather(&mut self, access: &Access, chunk: usize) -> Vec<Word> {
        let code = self.code;
        let stretch = access.stretch;
        let offset = self.confined(access, chunk);
        let inputs = [stretch.base, code.vector(code.right(offset, 2))];
        let word = |word| {
            let gather = Op::Gather(stretch.start + word * access.stride);
            let whole = Word::Vector(code.here(Class::Vector, gather, &inputs));
            if access.size >= 4 {
                return whole;
            }
            let bits = Word::of(8 * access.size);
            code.field(whole, code.left(offset, 3), bits, false)
        };
        (0..access.words()).map(word).collect()
    }

    pub fn store(&mut self, access: &Access, rows: Vec<Row>) {
        let code = self.code;
        let uniform: Option<Vec<Word>> = rows.iter().map(|row| common(row)).collect();
        if let (Some(offset), Some(words)) = (common(&access.offsets), uniform) {
            return self.store_one(access, offset, &words);
        }
        let scatter = |this: &mut Self| {
            let rows = [std::slice::from_ref(&access.offsets), &rows].concat();
            this.each_lane(&rows, |this, words| {
                this.store_one(access, words[0], &words[1..]);
                Vec::new()
            });
        };
        let moves_quads = access.size == 16 && access.stride == 4;
        let are_neighbours = |&it: &Word| Self::may_be_neighbours(access, it);
        if !moves_quads && !access.offsets.iter().all(are_neighbours) {
            return scatter(self);
        }

        let mut obstacles = Vec::new();
        let mut places = Vec::new();
        for &offset in &access.offsets {
            if moves_quads {
                obstacles.push(self.quads_stray(access, offset));
            } else {
                let direct = self.neighbours(access, offset);
                obstacles.extend(direct.obstacles);
                places.push(direct.place);
            }
        }
        // Writing back what an inactive lane had would undo another thread's store.
        let blends = access.stretch.is_private && !moves_quads;
        if !blends {
            obstacles.push(code.not(code.all(&self.mask)));
        }
        let otherwise = code.label();
        for &obstacle in &obstacles {
            code.branch_if(obstacle, otherwise);
        }
        code.scope(|| {
            for chunk in 0..self.layout.chunks() {
                let words: Vec<Word> = rows.iter().map(|row| row[chunk]).collect();
                if moves_quads {
                    self.store_quads(access, access.offsets[chunk], &words);
                    continue;
                }
                let mask = if blends { self.mask[chunk] } else { Word::ONES };
                for (at, word) in (0..).zip(words) {
                    self.store_vector(places[chunk].after(at * access.stride), mask, word);
                }
            }
        });
        if obstacles.iter().any(|&it| it != Word::ZERO) {
            code.cold(otherwise, || scatter(self));
        }
    }

    fn store_vector(&self, place: Place, mask: Word, mut word: Word) {
        let code = self.code;
        let mut inputs = [place.base, place.index, Input::None];
        if mask != Word::ONES {
            let old = code.here(Class::Vector, Op::LoadVector(place.displacement), &inputs);
            word = code.select_lanes(mask, word, Word::Vector(old));
        }
        inputs[2] = code.vector(word);
        code.effect(Op::StoreVector(place.displacement), &inputs);
    }
}
