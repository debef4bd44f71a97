//! Threads, and the order in which they run.

use super::super::Launch;
use super::arithmetic::{self, integer};
use super::matrix;
use super::memory::{Block, Datum};
use super::parse::{Instruction, Kernel, Operand, Space, Type};

type Outcome<T = ()> = Result<T, String>;

const WARP_SIZE: usize = 32;
/// How long a thread runs before the others get a turn, in case it is spinning until one of them
/// writes.
const SLICE: u32 = 20_000;
const MOST_STEPS: u64 = 1_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    AtBarrier,
    /// At an instruction that waits for these threads of its warp.
    AwaitsWarp(u32),
    Exited,
}

struct Thread {
    at: usize,
    state: State,
    /// `None` until it is first written.
    registers: Vec<Option<Datum>>,
    local: [Block; 1],
    specials: [u32; 13],
}

/// What the threads of a workgroup share.
struct Machine<'a> {
    kernel: &'a Kernel<'a>,
    param: [Block; 1],
    shared: [Block; 1],
    global: Vec<Block>,
    steps: u64,
}

/// Every point of a box, with x changing fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

pub fn run(kernel: &Kernel, launch: &mut Launch) -> Outcome {
    let variables = |space: Space| {
        Block::new(
            space.start(),
            kernel.variables[space as usize].clone(),
            space != Space::Global,
        )
    };
    if kernel
        .required_size
        .as_ref()
        .is_some_and(|size| *size != launch.workgroup_size)
    {
        return Err("the launch does not have the size that the kernel requires".into());
    } else if kernel.variables[Space::Param as usize].len() != launch.arguments.len() {
        return Err("the arguments do not have the size of the kernel's parameters".into());
    }
    let buffers = launch
        .memory
        .iter()
        .map(|(start, bytes)| Block::new(*start, bytes.clone(), false));
    let mut machine = Machine {
        kernel,
        param: [Block::new(
            Space::Param.start(),
            launch.arguments.clone(),
            false,
        )],
        shared: [variables(Space::Shared)],
        global: buffers.chain([variables(Space::Global)]).collect(),
        steps: 0,
    };
    for group in points(launch.workgroups) {
        let thread = |(index, id): (usize, [u32; 3])| {
            let mut specials = [(index % WARP_SIZE) as u32; 13];
            specials[..12].copy_from_slice(
                [id, launch.workgroup_size, group, launch.workgroups].as_flattened(),
            );
            let registers = vec![None; kernel.registers.len()];
            Thread {
                at: 0,
                state: State::Running,
                registers,
                local: [variables(Space::Local)],
                specials,
            }
        };
        machine.shared = [variables(Space::Shared)];
        machine.workgroup(
            &mut points(launch.workgroup_size)
                .enumerate()
                .map(thread)
                .collect::<Vec<_>>(),
        )?;
    }
    launch
        .memory
        .iter_mut()
        .zip(machine.global)
        .for_each(|(buffer, block)| buffer.1 = block.bytes);
    Ok(())
}

impl Thread {
    fn read(&self, operand: &Operand) -> Outcome<Datum> {
        Ok(match *operand {
            Operand::Register(at) => {
                self.registers[at].ok_or("a register is read before it is written")?
            }
            Operand::Not(at) => self.read(&Operand::Register(at))?.map(|truth| truth ^ 1),
            Operand::Number(bits) => Some(bits),
            Operand::Special(at) => Some(self.specials[at].into()),
            _ => return Err("an operand is out of place".into()),
        })
    }

    fn known(&self, operand: &Operand) -> Outcome<u64> {
        self.read(operand)?
            .ok_or_else(|| "an undefined value decides what happens".into())
    }

    fn write(&mut self, kernel: &Kernel, operand: &Operand, datum: Datum) -> Outcome {
        let &Operand::Register(at) = operand else {
            return Err("a result goes to no register".into());
        };
        self.registers[at] = Some(datum.map(|bits| bits & Type(b'b', kernel.registers[at]).mask()));
        Ok(())
    }
}

fn parts(operand: &Operand) -> &[Operand] {
    if let Operand::Vector(parts) = operand {
        parts
    } else {
        std::slice::from_ref(operand)
    }
}

impl Machine<'_> {
    fn workgroup(&mut self, threads: &mut [Thread]) -> Outcome {
        let kernel = self.kernel;
        let blame = |thread: &Thread, error: String| {
            let text = kernel
                .instructions
                .get(thread.at)
                .map_or("the end", |instruction| instruction.text);
            format!("{error}, at `{text}` in thread {:?}", &thread.specials[..3])
        };
        while let Some(first) = threads
            .iter()
            .position(|thread| thread.state != State::Exited)
        {
            let before = self.steps;
            for warp in threads.chunks_mut(WARP_SIZE) {
                // A warp gets as far ahead of the next as it can.
                for _ in 0..SLICE {
                    for thread in warp.iter_mut() {
                        self.advance(thread).map_err(|error| blame(thread, error))?;
                    }
                    let mut has_met = false;
                    for lane in 0..warp.len() {
                        has_met |= self
                            .meet(warp, lane)
                            .map_err(|error| blame(&warp[lane], error))?;
                    }
                    if !has_met {
                        break;
                    }
                }
            }
            let place = (State::AtBarrier, threads[first].at);
            if threads
                .iter()
                .all(|thread| thread.state == State::Exited || (thread.state, thread.at) == place)
            {
                let waiting = threads
                    .iter_mut()
                    .filter(|thread| thread.state == State::AtBarrier);
                waiting
                    .for_each(|thread| (thread.state, thread.at) = (State::Running, thread.at + 1));
            } else if self.steps == before {
                return Err(blame(
                    &threads[first],
                    "the threads wait for each other in different places".into(),
                ));
            }
        }
        Ok(())
    }

    fn advance(&mut self, thread: &mut Thread) -> Outcome {
        for _ in 0..SLICE {
            if thread.state != State::Running {
                break;
            }
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return Err("the kernel does not end".into());
            }
            self.step(
                thread,
                self.kernel
                    .instructions
                    .get(thread.at)
                    .ok_or("a thread runs off the end")?,
            )?;
        }
        Ok(())
    }

    fn step(&mut self, thread: &mut Thread, instruction: &Instruction) -> Outcome {
        let (kernel, operands) = (self.kernel, &instruction.operands[..]);
        let runs = instruction
            .guard
            .as_ref()
            .map_or(Ok(1), |guard| thread.known(guard))?
            != 0;
        match (instruction.name, operands) {
            _ if !runs => {}
            ("bra", [label]) => {
                thread.at = thread.known(label)? as usize;
                return Ok(());
            }
            ("ret" | "exit", []) => thread.state = State::Exited,
            ("fence" | "membar", []) => {}
            ("bar", [Operand::Number(0)]) if instruction.modifiers == ["sync"] => {
                thread.state = State::AtBarrier
            }
            ("bar" | "vote" | "shfl", [.., members]) => {
                thread.state = State::AwaitsWarp(thread.known(members)? as u32)
            }
            ("mma", [_, _, _, _]) => thread.state = State::AwaitsWarp(u32::MAX),
            ("ld" | "atom", [data, Operand::Address(base, offset), ..])
            | ("st", [Operand::Address(base, offset), data]) => {
                let width = if let Operand::Register(at) = **base {
                    kernel.registers[at]
                } else {
                    64
                };
                let address = thread.known(base)?.wrapping_add(*offset) & Type(b'b', width).mask();
                self.access(thread, instruction, address, parts(data))?;
            }
            ("selp", [result, yes, no, condition]) => {
                let (yes, no) = (thread.read(yes)?, thread.read(no)?);
                thread.write(
                    kernel,
                    result,
                    thread
                        .read(condition)?
                        .and_then(|truth| if truth != 0 { yes } else { no }),
                )?;
            }
            ("mov", [results, sources]) if parts(results).len() != parts(sources).len() => {
                let [to, from] = [results, sources]
                    .map(|side| instruction.types[0].1 / parts(side).len() as u32);
                let mut whole = Some(0);
                for (at, part) in (0..).zip(parts(sources)) {
                    whole = whole
                        .zip(thread.read(part)?)
                        .map(|(whole, part)| whole | part << (at * from));
                }
                (0..).zip(parts(results)).try_for_each(|(at, part)| {
                    thread.write(kernel, part, whole.map(|it| it >> (at * to)))
                })?;
            }
            (_, [result, sources @ ..]) if sources.len() <= 3 => {
                let (mut bits, mut is_known) = ([0; 3], true);
                for (bits, source) in bits.iter_mut().zip(sources) {
                    let datum = thread.read(source)?;
                    (*bits, is_known) = (datum.unwrap_or(0), is_known && datum.is_some());
                }
                let value =
                    arithmetic::apply(instruction, bits).ok_or("the instruction is not known")?;
                thread.write(kernel, result, is_known.then_some(value))?;
            }
            _ => return Err("the instruction is not known".into()),
        }
        thread.at += usize::from(thread.state == State::Running);
        Ok(())
    }

    fn access(
        &mut self,
        thread: &mut Thread,
        instruction: &Instruction,
        address: u64,
        data: &[Operand],
    ) -> Outcome {
        let (ty, space) = (
            instruction.types[0],
            instruction
                .modifiers
                .iter()
                .find_map(|word| Space::parse(word)),
        );
        let sources = match instruction.name {
            "st" => data,
            _ => &instruction.operands[2..],
        };
        let sources = sources
            .iter()
            .map(|source| thread.read(source))
            .collect::<Outcome<Vec<_>>>()?;
        let blocks = match space.unwrap_or(Space::of(address)) {
            Space::Param if instruction.name != "ld" => return Err("a parameter is written".into()),
            Space::Global if sources.contains(&None) => {
                return Err("an undefined value is stored".into());
            }
            Space::Param => &mut self.param[..],
            Space::Global => &mut self.global,
            Space::Shared => &mut self.shared,
            Space::Local => &mut thread.local,
        };
        let size = ty.1 as usize / 8;
        let (block, start) = Block::find(blocks, address, size * data.len())?;
        let mut places = (start..).step_by(size).take(data.len());
        if instruction.name == "st" {
            return places
                .zip(sources)
                .try_for_each(|(at, datum)| block.store(at, size, datum));
        }
        let loaded = places
            .by_ref()
            .map(|at| block.load(at, size, instruction.has("nc")))
            .collect::<Outcome<Vec<_>>>()?;
        if instruction.name == "atom" {
            let (old, sources) = (loaded[0], sources.into_iter().collect::<Option<Vec<_>>>());
            let new = match (
                *instruction
                    .modifiers
                    .last()
                    .ok_or("an atomic lacks its operation")?,
                old,
                sources.as_deref(),
            ) {
                ("exch", _, Some(&[new])) => Some(new),
                (_, None, _) | (_, _, None) => None,
                ("cas", Some(old), Some(&[expected, new])) => {
                    Some(if old == expected & ty.mask() {
                        new
                    } else {
                        old
                    })
                }
                ("add", Some(old), Some(&[term])) if ty.0 == b'f' => {
                    Some(arithmetic::add_floats(ty, old, term))
                }
                (name, Some(old), Some(operands)) => Some(
                    arithmetic::whole(name, &[], ty, [old, operands[0], 0])
                        .ok_or("the operation is not known")?,
                ),
            };
            block.store(start, size, new)?;
        }
        let extended = loaded
            .into_iter()
            .map(|datum| datum.map(|bits| integer(ty, bits) as u64));
        data.iter()
            .zip(extended)
            .try_for_each(|(register, datum)| thread.write(self.kernel, register, datum))
    }

    /// Runs `mma`, at which the whole warp waits.
    fn multiply(&self, warp: &mut [Thread], instruction: &Instruction) -> Outcome {
        let operands = &instruction.operands;
        let mut fragments = Vec::new();
        for thread in warp.iter() {
            let read = |at: usize| -> Outcome<Vec<Datum>> {
                let registers = parts(&operands[at]).iter();
                registers.map(|it| thread.read(it)).collect()
            };
            fragments.push([read(1)?, read(2)?, read(3)?]);
        }
        let results = matrix::multiply(instruction, &fragments)
            .filter(|results| results[0].len() == parts(&operands[0]).len())
            .ok_or("the instruction is not known")?;
        for (thread, results) in warp.iter_mut().zip(results) {
            for (register, datum) in parts(&operands[0]).iter().zip(results) {
                thread.write(self.kernel, register, datum)?;
            }
        }
        Ok(())
    }

    /// Runs the warp instruction at which `lane` waits, if all its members that have not exited
    /// have come to it.
    fn meet(&mut self, warp: &mut [Thread], lane: usize) -> Outcome<bool> {
        let (state @ State::AwaitsWarp(mask), at) = (warp[lane].state, warp[lane].at) else {
            return Ok(false);
        };
        if mask >> lane & 1 == 0 || u64::from(mask) >> warp.len() != 0 {
            return Err(format!(
                "the mask {mask:#x} lacks its own thread, or has one that does not exist"
            ));
        }
        let members = || {
            (0..warp.len())
                .filter(|&lane| mask >> lane & 1 == 1 && warp[lane].state != State::Exited)
        };
        if members().any(|lane| (warp[lane].state, warp[lane].at) != (state, at)) {
            return Ok(false);
        }
        let (instruction, members) = (&self.kernel.instructions[at], members().collect::<Vec<_>>());
        let operands = &instruction.operands;
        let mut results = Vec::new();
        match (instruction.name, &instruction.modifiers[..]) {
            ("bar", ["warp", "sync"]) => {}
            ("mma", _) if members.len() == WARP_SIZE => self.multiply(warp, instruction)?,
            ("mma", _) => return Err("a thread of the warp has exited".into()),
            ("vote", ["sync", "ballot"]) => {
                let add = |ballot: u64, &lane: &usize| {
                    warp[lane]
                        .known(&operands[1])
                        .map(|truth| ballot | truth << lane)
                };
                results = vec![Some(members.iter().try_fold(0, add)?); members.len()];
            }
            ("shfl", ["sync", mode @ ("idx" | "bfly")])
                if warp[lane].known(&operands[3])? == 31 =>
            {
                for &lane in &members {
                    let own = if *mode == "bfly" { lane } else { 0 };
                    let source = warp[lane]
                        .read(&operands[2])?
                        .map(|other| (own ^ other as usize) % WARP_SIZE);
                    let source = source.filter(|source| members.contains(source));
                    results
                        .push(source.map_or(Ok(None), |source| warp[source].read(&operands[1]))?);
                }
            }
            _ => return Err("the instruction is not known".into()),
        }
        members
            .iter()
            .zip(results)
            .try_for_each(|(&lane, result)| warp[lane].write(self.kernel, &operands[0], result))?;
        members
            .iter()
            .for_each(|&lane| (warp[lane].state, warp[lane].at) = (State::Running, at + 1));
        self.steps += 1;
        Ok(true)
    }
}
