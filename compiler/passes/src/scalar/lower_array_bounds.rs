//! Keeps an access to a shader's own arrays inside the memory that holds them all.
//!
//! ```text
//! load scratch + offset + 32, 4 of 256 bytes   =>   load scratch + min(offset, 220) + 32
//! ```
//!
//! Beyond that memory lie spilled registers, other waves' arrays, or nothing. A bad index may still
//! reach another array of the same kind. An access whose offset is known to be small enough is left
//! alone, and so is shared memory where the hardware checks it.

use shaderkiln_ir::artifact::Arguments;
use shaderkiln_ir::native::{Address, Space};
use shaderkiln_ir::{Alu, Module, Stage};

use super::lower_offsets::Ranges;
use crate::context::Context;
use crate::edit::{Builder, rewrite_region};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_array_bounds",
    role: Role::Required,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    if context.target.checks_bounds {
        return false;
    }
    let checks_shared = context.target.checks_shared;
    let module = &mut *context.module;
    let storage = &module.info.storage;
    let sizes = [
        (Space::Scratch, Some(storage.scratch)),
        (Space::Table, Some(storage.table.len() as u32)),
        (Space::Shared, (!checks_shared).then_some(storage.shared)),
        (Space::Argument, argument_bytes(module)),
    ];
    let mut ranges = Ranges::new();
    let mut progress = false;
    rewrite_region(module, module[module.entry].body, &mut |build, value| {
        ranges.note(build.module, value);
        if let Some(access) = Address::of(build.module, value)
            && let Some(&(_, Some(size))) = sizes.iter().find(|it| it.0 == access.space)
            && let Some(room) = size.checked_sub(access.size)
            && ranges
                .most(build.module, access.offset)
                .saturating_add(access.constant)
                > room
        {
            let last = room & !(access.alignment - 1);
            let operands = clamp(build, access, last).operands(build.module);
            build.module.operands_mut(value)[..Address::OPERANDS].copy_from_slice(&operands);
            progress = true;
        }
        build.list.push(value);
    });
    progress
}

fn argument_bytes(module: &Module) -> Option<u32> {
    let arguments = Arguments::of(&module.info.interface).ok()?;
    (module.info.stage == Stage::Compute).then_some(arguments.size)
}

/// `access`, made to start no later than `last`.
fn clamp(build: &mut Builder, mut access: Address, last: u32) -> Address {
    if let Some(offset) = build.module.constant_bits(access.offset) {
        access.constant = last.min(access.constant.wrapping_add(offset as u32));
        access.offset = build.module.constant_u32(0);
        return access;
    }
    // In shared memory a sum that wraps is a good address, so it is the sum that is clamped.
    if access.constant > last || (access.space == Space::Shared && access.constant != 0) {
        let constant = build
            .module
            .constant_u32(std::mem::take(&mut access.constant));
        access.offset = build.alu(Alu::IAdd, &[access.offset, constant]);
    }
    let most = build.module.constant_u32(last - access.constant);
    access.offset = build.alu(Alu::UMin, &[access.offset, most]);
    access
}
