//! Moves neighbouring bytes with one access, and loads no word that nothing uses.
//!
//! ```text
//! a = load p + 0, one word              v = load p + 0, two words
//! b = load p + 4, one word       =>     a = v.x;  b = v.y
//! ```
//!
//! A wide load stands where the first of its parts did, and the stores of a group where the last
//! did. A group ends at a construct, and at whatever may touch its memory in a way that the order
//! would matter for.

use rustc_hash::FxHashMap;
use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::{Intrinsic, Memory, Module, Op, Region, Scalar, Type, Value};

use super::code::{Code, Term};
use super::lower_offsets::Ranges;
use super::words::{self, access_size, alignment_after};
use crate::context::Context;
use crate::edit::{Builder, each_child, resolve_region};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "opt_merge_accesses",
    role: Role::Optional,
    body: Body::Module(run),
};

/// How many instructions may lie between the loads of neighbouring bytes. What is loaded early
/// takes registers all that way.
const MOST_DISTANCE: usize = 256;
/// The most groups of stores that can be open at once, and the most stores in each.
const MOST_OPEN: usize = 8;
const MOST_STORES: usize = 16;
const ALL_WORDS: u8 = 15;

#[derive(Clone, Copy)]
struct Member {
    /// Its place in the region.
    at: usize,
    value: Value,
    address: Address,
}

/// Accesses of one kind that differ only in their constants.
struct Group {
    is_store: bool,
    members: Vec<Member>,
}

/// The wide loads that serve a group, in the order of their addresses.
struct Loads {
    accesses: Vec<Address>,
    /// The result of each, once something has needed it.
    results: Vec<Option<Value>>,
}

/// What takes the place of an access.
#[derive(Clone, Copy)]
enum Fate {
    /// Words of the [`Loads`] with this number.
    Loaded(usize, Address),
    /// All the stores of the group with this number.
    Stored(usize),
    /// Nothing: a later store does its work.
    Postponed,
}

struct Merger {
    /// For each vector, a bit for each of its words that is used.
    used: Table<u8>,
    ranges: Ranges,
}

fn run(context: &mut Context) -> bool {
    let module = &mut *context.module;
    let body = module[module.entry].body;
    let before = module.value_count();
    let mut used = Table::new(0, 0);
    let mut ranges = Ranges::new();
    module.walk(body, &mut |value| {
        ranges.note(module, value);
        let words = if let Op::Extract(index @ ..4) = module[value].op {
            1 << index
        } else {
            ALL_WORDS
        };
        module
            .operands(value)
            .iter()
            .for_each(|operand| used.set(operand.0, used.get(operand.0) | words));
    });
    Merger { used, ranges }.region(module, body);
    resolve_region(module, body);
    module.value_count() > before
}

/// What the accesses of a group have in common.
fn key(address: Address) -> (Space, Hints, Value, Value) {
    (address.space, address.hints, address.base, address.offset)
}

impl Group {
    /// They differ only in their constants, so the best aligned one tells the alignment of all.
    fn best(&self) -> Address {
        let addresses = self.members.iter().map(|member| member.address);
        addresses
            .max_by_key(|address| address.alignment)
            .expect("a member")
    }
}

/// The accesses like `best` that cover exactly the bytes of `spans`, in order.
fn cover(best: Address, mut spans: Vec<(u32, u32)>) -> Vec<Address> {
    spans.sort_unstable();
    spans.dedup_by(|next, run| {
        let touches = next.0 <= run.1;
        run.1 = if touches { run.1.max(next.1) } else { run.1 };
        touches
    });
    let mut accesses = Vec::new();
    for (mut constant, end) in spans {
        while constant < end {
            let past = constant.wrapping_sub(best.constant);
            let alignment = alignment_after(best.alignment, past);
            // A long run is cut where the next access will be aligned.
            let most = if end - constant > 16 && best.alignment == 16 {
                16 - past % 16
            } else {
                16
            };
            let size = access_size((end - constant).min(most), alignment);
            accesses.push(Address {
                constant,
                alignment,
                size,
                ..best
            });
            constant += size;
        }
    }
    accesses
}

/// Stores `stored` at `address`, or else loads from there.
fn emit<'c>(code: &'c Code<'c>, address: Address, stored: Option<Term<'c>>) -> Term<'c> {
    let operands = address.operands(&mut code.module());
    let operands: Vec<Term> = operands
        .into_iter()
        .map(|value| code.term(value))
        .chain(stored)
        .collect();
    match stored {
        Some(_) => code.intrinsic(Intrinsic::Store, Type::VOID, &operands),
        None => code.intrinsic(
            Intrinsic::Load,
            Type::vector(Scalar::U32, address.size.div_ceil(4)),
            &operands,
        ),
    }
}

impl Merger {
    /// Whether two accesses are sure to have no byte in common.
    fn are_apart(&self, module: &Module, a: Address, b: Address) -> bool {
        let has_same_start = (a.space, a.base, a.offset) == (b.space, b.base, b.offset);
        let bytes = |it: Address| {
            let spread = match has_same_start {
                true => 0,
                false => self.ranges.most(module, it.offset),
            };
            let start = u64::from(it.constant);
            start..start + u64::from(spread) + u64::from(it.size)
        };
        let is_shared = a.space == Space::Shared && b.space == Space::Shared;
        let [a, b] = [a, b].map(bytes);
        let may_wrap = a.end.max(b.end) > 1 << 32;
        (has_same_start || is_shared) && !may_wrap && (a.end <= b.start || b.end <= a.start)
    }

    /// The groups of a list of instructions. Every plain load, and every plain store of whole or
    /// half words, is in one.
    fn groups(&self, module: &Module, list: &[Value]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        // The open groups. Those of loads are by the memory that could change them.
        let mut loads: Vec<(Memory, FxHashMap<_, usize>)> = Vec::new();
        let mut stores: Vec<usize> = Vec::new();
        for (at, &value) in list.iter().enumerate() {
            let effects = module.effects(value);
            let is_store = Intrinsic::of(module, value) == Some(Intrinsic::Store);
            if module[value].op.is_construct() || effects.writes.has(Memory::ORDER) {
                loads.clear();
                stores.clear();
                continue;
            }
            let plain = Address::of(module, value).filter(|it| !it.hints.has(Hints::COHERENT));
            // A load cannot rise past a write to its memory, nor a store sink past anything else
            // that may touch its bytes.
            loads.retain(|(memory, _)| !effects.writes.has(*memory));
            stores.retain(|&open| {
                let members = &groups[open].members;
                let is_apart = |new| {
                    members
                        .iter()
                        .all(|old| self.are_apart(module, old.address, new))
                };
                !(effects.reads | effects.writes).has(members[0].address.memory())
                    || plain.is_some_and(is_apart)
            });
            let Some(address) = plain.filter(|address| !is_store || address.size >= 2) else {
                continue;
            };
            let new = groups.len();
            let index = if is_store {
                let has_room = |&open: &usize| {
                    let members = &groups[open].members;
                    // A shader may claim alignments of a reference that cannot all be true.
                    let agrees = |other: &Member| {
                        let both = other.address.alignment.min(address.alignment);
                        (other.address.constant ^ address.constant).is_multiple_of(both)
                    };
                    key(members[0].address) == key(address)
                        && members.len() < MOST_STORES
                        && members.iter().all(agrees)
                };
                stores.iter().copied().find(has_room).unwrap_or_else(|| {
                    stores.drain(..stores.len().saturating_sub(MOST_OPEN - 1));
                    stores.push(new);
                    new
                })
            } else {
                let known = loads.iter().position(|it| it.0 == address.memory());
                let kind = known.unwrap_or_else(|| {
                    loads.push((address.memory(), FxHashMap::default()));
                    loads.len() - 1
                });
                *loads[kind].1.entry(key(address)).or_insert(new)
            };
            if index == new {
                let members = Vec::new();
                groups.push(Group { is_store, members });
            }
            groups[index].members.push(Member { at, value, address });
        }
        groups
    }

    /// The bytes of a load that are used.
    fn needed(&self, member: &Member) -> (u32, u32) {
        let Address { constant, size, .. } = member.address;
        let used = self.used.get(member.value.0).max(1);
        (
            constant + 4 * used.trailing_zeros(),
            constant + size.min(4 * (used.ilog2() + 1)),
        )
    }

    fn region(&self, module: &mut Module, region: Region) {
        let old = std::mem::take(&mut module[region]);
        let mut groups = self.groups(module, &old);
        let mut fates = vec![None; old.len()];
        let mut loads = Vec::new();
        for (number, group) in groups.iter_mut().enumerate() {
            if group.is_store {
                for member in &group.members {
                    fates[member.at] = Some(Fate::Postponed);
                }
                fates[group.members[group.members.len() - 1].at] = Some(Fate::Stored(number));
                continue;
            }
            group.members.sort_by_key(|it| it.address.constant);
            let mut runs = Vec::new();
            for near in group
                .members
                .chunk_by(|a, b| a.at.abs_diff(b.at) <= MOST_DISTANCE)
            {
                for member in near {
                    fates[member.at] = Some(Fate::Loaded(loads.len() + runs.len(), member.address));
                }
                runs.push(near.iter().map(|it| self.needed(it)).collect());
            }
            let best = group.best();
            loads.extend(runs.into_iter().map(|spans| {
                let accesses = cover(best, spans);
                let results = vec![None; accesses.len()];
                Loads { accesses, results }
            }));
        }
        let mut list = Vec::new();
        for (value, fate) in old.into_iter().zip(fates) {
            each_child(module, value, &mut |module, child| {
                self.region(module, child)
            });
            let loc = module[value].loc;
            let mut build = Builder {
                module,
                list: &mut list,
                loc,
            };
            match fate {
                None => build.list.push(value),
                Some(Fate::Postponed) => {}
                Some(Fate::Stored(number)) => store(&Code::new(&mut build), &groups[number]),
                Some(Fate::Loaded(number, address)) => {
                    let used = self.used.get(value.0).max(1);
                    let code = Code::new(&mut build);
                    let whole = loads[number].read(&code, address, used).value;
                    build.module.replace(value, whole);
                }
            }
        }
        module[region] = list;
    }
}

impl Loads {
    /// What a load at `address` gives, in the words that are `used`.
    fn read<'c>(&mut self, code: &'c Code<'c>, address: Address, used: u8) -> Term<'c> {
        let word = |index: u32| {
            if used >> index & 1 == 0 {
                return code.word(0);
            }
            let constant = address.constant + 4 * index;
            let at = self.accesses.partition_point(|it| it.constant <= constant) - 1;
            let access = self.accesses[at];
            let result = self.results[at].get_or_insert_with(|| emit(code, access, None).value);
            let result = code.term(*result);
            let byte = constant - access.constant;
            let word = match access.size {
                ..=4 => result,
                _ => result.part(byte / 4),
            };
            match address.size < access.size.min(4) {
                true => (word >> u64::from(byte % 4 * 8)) & ((1 << (8 * address.size)) - 1),
                false => word,
            }
        };
        let words: Vec<Term> = (0..address.size.div_ceil(4)).map(word).collect();
        words::vector(code, &words)
    }
}

/// Stores all the data of a group, with as few accesses as their alignment allows.
fn store<'c>(code: &'c Code<'c>, group: &Group) {
    // Each word or half that is stored, by its constant, with its size.
    let mut stored = FxHashMap::default();
    for &Member { value, address, .. } in &group.members {
        let words = code.term(value).operands()[Address::OPERANDS].components();
        let sized = words.into_iter().map(|word| (word, address.size.min(4)));
        stored.extend((address.constant..).step_by(4).zip(sized));
    }
    let spans = stored
        .iter()
        .map(|(&start, &(_, size))| (start, start + size));
    for address in cover(group.best(), spans.collect()) {
        let word = |constant: u32| match stored[&constant] {
            (low, 2) if address.size > 2 => {
                let is_clean =
                    Intrinsic::of(&code.module(), low.value) == Some(Intrinsic::HalfToBits);
                (if is_clean { low } else { low & 0xffff }) | stored[&(constant + 2)].0 << 16
            }
            (whole, _) => whole,
        };
        let constants = address.constant..address.constant + address.size;
        let words: Vec<Term> = constants.step_by(4).map(word).collect();
        emit(code, address, Some(words::vector(code, &words)));
    }
}
