//! From an address of the IR to a stretch of real memory, and the checks that keep an access in it.

use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::{Alu, Intrinsic, Value};

use super::{CONTEXT, Cause, Outcome, Row, Selector, word_count};
use crate::context;
use crate::write::layout::SCRATCH;
use crate::write::mir::{Class, Condition, Input, Op, Reg, Width};
use crate::write::word::{Word, common};

/// The bytes that an access may reach.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub base: Input,
    /// Where it starts, past the base.
    pub start: u32,
    /// A uniform number of bytes. [`PADDING`](context::PADDING) follows them.
    pub size: Word,
    /// No other thread sees it.
    pub is_private: bool,
    pub cause: Cause,
}

/// One load, store or atomic operation of a gang.
pub struct Access {
    pub stretch: Stretch,
    pub offsets: Row,
    /// The bytes that each lane moves.
    pub size: u32,
    /// How far apart the words of one lane lie.
    pub stride: u32,
    pub is_coherent: bool,
}

impl Access {
    pub fn words(&self) -> u32 {
        self.size.div_ceil(4)
    }

    /// The bytes from a lane's first to just past its last.
    pub fn extent(&self) -> u32 {
        (self.words() - 1) * self.stride + self.size.min(4)
    }
}

/// The operands of one instruction's address.
#[derive(Clone, Copy)]
pub struct Place {
    pub base: Input,
    pub index: Input,
    pub displacement: u32,
}

impl Place {
    pub fn after(self, bytes: u32) -> Place {
        Place {
            displacement: self.displacement + bytes,
            ..self
        }
    }
}

impl Selector<'_> {
    /// The place at a uniform `offset`. If that `is_small`, it is known not to wrap.
    pub fn place_at(&self, base: Input, start: u32, offset: Word, is_small: bool) -> Place {
        let (index, constant) = match offset {
            Word::Linear { base, start, .. } if is_small => {
                (base.map_or(Input::None, Input::Reg), start)
            }
            _ => match self.code.scalar(offset) {
                Input::Immediate(constant @ ..0x4000_0000) => (Input::None, constant),
                Input::Reg(reg) => (Input::Reg(reg), 0),
                _ => (Input::Reg(self.code.holding(Class::Scalar, offset)), 0),
            },
        };
        Place {
            base,
            index,
            displacement: start + constant,
        }
    }

    /// The first offset at which `extent` bytes do not fit.
    pub fn limit(&self, stretch: Stretch, extent: u32) -> Word {
        let spare = Word::of(extent - 1);
        let size = self.code.extreme(Condition::Above, stretch.size, spare);
        self.code.subtract(size, spare)
    }

    /// Whether every lane of `word`, active or not, is known to be below `limit`.
    pub fn is_below(&self, word: Word, limit: Word) -> bool {
        let most = self.code.bounds_of(word).most;
        limit.constant().is_some_and(|limit| most < limit)
    }

    /// The place of `extent` bytes at the offset in the first lane of `offset`, and the uniform
    /// condition that they do not fit.
    pub fn place(&self, stretch: Stretch, offset: Word, extent: u32) -> (Place, Word) {
        let first = self.code.first_lane(offset);
        let limit = self.limit(stretch, extent);
        let fits = self.is_below(first, limit);
        let strays = match fits {
            true => Word::ZERO,
            false => self.code.compare(Condition::AboveOrEqual, first, limit),
        };
        let place = self.place_at(stretch.base, stretch.start, first, fits);
        (place, strays)
    }

    /// The place of `access` at a uniform `offset`, which faults unless it fits.
    pub fn checked_place(&mut self, access: &Access, offset: Word) -> Place {
        let (place, strays) = self.place(access.stretch, offset, access.extent());
        self.fault_if(strays, access.stretch.cause);
        place
    }

    /// Faults if `words` reach `limit` in a lane of `mask`, which has a chunk for each.
    pub fn require_below(&mut self, words: &[Word], mask: &[Word], limit: Word, cause: Cause) {
        let code = self.code;
        let mut strays = Vec::new();
        for (&word, &mask) in words.iter().zip(mask) {
            if !self.is_below(word, limit) {
                strays.push(code.within(mask, code.compare(Condition::AboveOrEqual, word, limit)));
            }
        }
        self.fault_if(code.any(&strays), cause);
    }

    /// The offsets of a chunk, with one that fits in each inactive lane. It faults unless the active
    /// lanes fit too.
    pub fn confined(&mut self, access: &Access, chunk: usize) -> Word {
        let code = self.code;
        let offset = access.offsets[chunk];
        let cause = access.stretch.cause;
        let limit = self.limit(access.stretch, access.extent());
        if self.is_below(offset, limit) {
            return offset;
        }
        // Inactive lanes read the start, so that must fit. Some lane of the gang needs it to.
        self.fault_if(code.compare(Condition::Equal, limit, Word::ZERO), cause);
        let mask = self.mask[chunk];
        self.require_below(&[offset], &[mask], limit, cause);
        code.and(offset, mask)
    }

    pub fn check_index(&mut self, value: Value) -> Vec<Row> {
        let length = self.module.literal_operand(value, 1).unwrap_or(0);
        let index = self.row_of(self.module.operand(value, 0), 0);
        let (index, mask) = match common(&index) {
            Some(index) => (vec![index], vec![Word::ONES]),
            None => (index, self.mask.clone()),
        };
        self.require_below(&index, &mask, Word::of(length), Cause::Index(length));
        Vec::new()
    }

    /// The buffer whose id is the uniform word `id`. One that does not exist has no bytes.
    fn buffer(&self, id: Word, cause: Cause) -> Stretch {
        let code = self.code;
        // The table never changes, and any id leads to one of its entries, so these are pure.
        let table = code.pure(
            Class::Scalar,
            Op::Load(Width::Double, context::BUFFERS),
            &[CONTEXT],
        );
        let entry = code.and(id, self.fetch(context::BUFFER_MASK));
        let entry = code.multiply(entry, Word::of(size_of::<context::Buffer>() as u32));
        let entry = self.place_at(Input::Reg(table), 0, entry, false);
        let field = |width, offset: usize| {
            let load = Op::Load(width, entry.displacement + offset as u32);
            code.pure(Class::Scalar, load, &[entry.base, entry.index])
        };
        let start = field(Width::Double, std::mem::offset_of!(context::Buffer, start));
        let size = field(Width::Word, std::mem::offset_of!(context::Buffer, size));
        let found = field(Width::Word, std::mem::offset_of!(context::Buffer, id));
        let exists = code.compare(Condition::Equal, Word::in_scalar(found), id);
        Stretch {
            base: Input::Reg(start),
            start: 0,
            size: code.and(Word::in_scalar(size), exists),
            is_private: false,
            cause,
        }
    }

    /// A `Load`, a `Store` or an `Atomic`.
    pub fn access(&mut self, value: Value) -> Outcome<Vec<Row>> {
        let code = self.code;
        let layout = self.layout;
        let storage = &self.module.info.storage;
        let address = Address::of(self.module, value).ok_or("an access lacks its address")?;
        let mut offsets = self.row_of(address.offset, 0);
        for offset in &mut offsets {
            *offset = code.add(*offset, Word::of(address.constant));
        }
        let (base, start, size) = match address.space {
            Space::Argument => (CONTEXT, context::ARGUMENTS, layout.argument_bytes),
            Space::Shared => (CONTEXT, layout.shared, storage.shared),
            Space::Table => (CONTEXT, layout.table, storage.table.len() as u32),
            Space::Scratch => (Input::Reg(Reg::FRAME), SCRATCH, layout.scratch_bytes),
            Space::Global | Space::Buffer => (Input::None, 0, 0),
        };
        let mut access = Access {
            stretch: Stretch {
                base,
                start,
                size: Word::of(size),
                is_private: true,
                cause: Cause::Access,
            },
            offsets,
            size: address.size,
            stride: 4,
            is_coherent: false,
        };
        let constant = common(&access.offsets).and_then(Word::constant);
        match (address.space, constant) {
            (Space::Global | Space::Buffer, _) => return self.in_buffers(value, address, access),
            (Space::Argument, Some(at))
                if access.size >= 4 && at.saturating_add(access.size) <= size =>
            {
                let word = |word| self.row(self.argument(start + at + 4 * word));
                return Ok((0..access.words()).map(word).collect());
            }
            (Space::Scratch, _) => self.interleave(&mut access),
            _ => {}
        }
        self.perform(value, &access)
    }

    fn argument(&self, place: u32) -> Word {
        let word = self.fetch(place);
        if let Input::Reg(scalar) = self.code.scalar(word) {
            let vector = self
                .code
                .pure(Class::Vector, Op::LoadSplat(place), &[CONTEXT]);
            self.code.set_twin(scalar, vector);
        }
        word
    }

    /// Scratch memory holds a word of each lane in turn, so that one index in all lanes is one
    /// vector.
    fn interleave(&self, access: &mut Access) {
        let code = self.code;
        for (chunk, offset) in (0..).zip(&mut access.offsets) {
            let byte = match access.size {
                4.. => Word::ZERO,
                _ => code.and(*offset, Word::of(3)),
            };
            let word = code.multiply(code.subtract(*offset, byte), Word::of(self.layout.gang));
            let lanes = Word::ramp(4 * chunk * code.isa.lanes(), 4);
            *offset = code.add(code.add(word, byte), lanes);
        }
        access.stride = 4 * self.layout.gang;
    }

    /// An access to the buffers that the high word of its base names.
    fn in_buffers(
        &mut self,
        value: Value,
        address: Address,
        mut access: Access,
    ) -> Outcome<Vec<Row>> {
        let code = self.code;
        let is_bound = address.hints.has(Hints::ALIGNED_BASE);
        // The low word of a bound buffer's address is zero, until something is added to it.
        if !is_bound || self.module[address.base].op == shaderkiln_ir::Op::Alu(Alu::IAdd) {
            for (offset, low) in access.offsets.iter_mut().zip(self.row_of(address.base, 0)) {
                *offset = code.add(*offset, low);
            }
        }
        let cause = if is_bound {
            Cause::Access
        } else {
            Cause::Reference
        };
        access.is_coherent = address.hints.has(Hints::COHERENT);
        let ids = self.row_of(address.base, 1);
        if let Some(id) = common(&ids) {
            access.stretch = self.buffer(id, cause);
            return self.perform(value, &access);
        }

        // Each trip serves the lanes that want the same buffer as the first of those left.
        let entered = self.mask.clone();
        let variables = |row: &[Word]| -> Vec<Reg> {
            let each = row.iter().map(|&word| code.holding(Class::Vector, word));
            each.collect()
        };
        let words = |regs: &Vec<Reg>| -> Row { regs.iter().map(|&it| Word::Vector(it)).collect() };
        let left = variables(&entered);
        let count = match self.module.ty(value) {
            shaderkiln_ir::Type::VOID => 0,
            ty => word_count(ty),
        };
        let results: Vec<_> = (0..count)
            .map(|_| variables(&self.row(Word::ZERO)))
            .collect();
        code.repeat(&left, |top| -> Outcome {
            self.mask = words(&left);
            let id = self.read_first(&ids);
            let equal = |&own: &Word| code.compare(Condition::Equal, own, id);
            let wants: Row = ids.iter().map(equal).collect();
            let others: Row = wants.iter().map(|&it| code.not(it)).collect();
            let others = self.active_where(&others);
            self.mask = self.active_where(&wants);
            access.stretch = self.buffer(id, cause);
            for (result, row) in results.iter().zip(self.perform(value, &access)?) {
                for (chunk, &reg) in result.iter().enumerate() {
                    code.blend(reg, self.mask[chunk], row[chunk]);
                }
            }
            let goes_on = code.any(&others);
            for (&reg, word) in left.iter().zip(others) {
                code.assign(reg, word);
            }
            code.branch_if(goes_on, top);
            Ok(())
        })?;
        self.mask = entered;
        Ok(results.iter().map(words).collect())
    }

    fn perform(&mut self, value: Value, access: &Access) -> Outcome<Vec<Row>> {
        let rest = &self.module.operands(value)[Address::OPERANDS..];
        Ok(match Intrinsic::of(self.module, value) {
            Some(Intrinsic::Load) => self.load(access),
            Some(Intrinsic::Store) => {
                self.store(access, self.rows_of(rest));
                Vec::new()
            }
            _ => self.atomic(value, access, self.rows_of(&rest[1..]))?,
        })
    }
}
