//! Giving the inputs and outputs their locations, as DXC does.

use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::limits;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::Stage;
use shaderkiln_ir::spv::StorageClass;

use super::{Declarations, Kind, Located};
use crate::check::Checker;
use crate::types::Ty;

impl Checker<'_> {
    /// Settles the locations, and the lengths of the arrays of distances.
    pub(in crate::interface) fn place_varyings(&mut self) -> Checked<()> {
        let Declarations {
            mut located,
            mut distances,
            ..
        } = std::mem::take(&mut self.pipeline.declared);
        distances.sort_by_key(|it| it.0);
        let mut lengths = FxHashMap::<VarId, u32>::default();
        for (_, varying, count) in distances {
            let Kind::Run {
                variable, first, ..
            } = &varying.kind
            else {
                continue;
            };
            let length = lengths.entry(*variable).or_default();
            first.set(*length);
            *length += self.types.leaves(varying.ty) as u32;
            let ty = self.types.array(Ty::FLOAT, Some(*length));
            let ty = count.map_or(ty, |count| self.types.array(ty, Some(count)));
            self.cx.tree[*variable].ty = self.ir(ty);
        }
        for (storage, sorted_stage) in [
            (StorageClass::Input, Stage::TessEvaluation),
            (StorageClass::Output, Stage::TessControl),
        ] {
            let mut side: Vec<Located>;
            (side, located) = located
                .into_iter()
                .partition(|it| self.cx.tree[it.variable].storage == storage);
            // A hull shader and its domain shader declare the patch's data in different orders.
            if self.options.sorts_locations || self.stage() == sorted_stage {
                side.sort_by(|a, b| a.semantic.cmp(&b.semantic));
            }
            let mut next = 0;
            let mut taken = FxHashSet::default();
            for varying in &side {
                let variable = &mut self.cx.tree[varying.variable];
                if varying.stated.is_some() != side[0].stated.is_some()
                    || varying.is_target != side[0].is_target
                {
                    refuse!(
                        variable.loc,
                        "either all of a stage's inputs have `vk::location` or none does, and likewise its outputs"
                    );
                }
                let location = varying.stated.unwrap_or(next);
                next = location.saturating_add(varying.slots);
                if u64::from(next) > limits::LOCATIONS {
                    refuse!(
                        variable.loc,
                        "this is past the limit of {} locations",
                        limits::LOCATIONS
                    );
                }
                if !(location..next)
                    .all(|slot| taken.insert((slot, variable.qualifiers.index.unwrap_or(0))))
                {
                    refuse!(variable.loc, "location {location} is used twice");
                }
                variable.qualifiers.location = Some(location);
            }
        }
        Ok(())
    }
}
