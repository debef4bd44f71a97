//! Compiles a shader again in the running program, from a recipe that was embedded beside it.

use std::collections::BTreeSet;

use shaderkiln_compiler::info::{Descriptor, Member, ShaderInfo, SpecFigure};
use shaderkiln_compiler::{ResourceKind, Stage};

use crate::compile::{Caller, Compiled, CompiledStage, Input, Patch, Unit, compile_each};
use crate::files::{Probe, Snapshot};
use crate::generate::names::{screaming_case, spell};
use crate::manifest::Package;
use crate::rust_files;
use crate::settings::{CompileSettings, Named};
use crate::targets::{Budget, Demands};
use crate::wire::{Wire, choices, records};

/// Watches the files of one shader, or of the stages of one pipeline.
pub struct Reloader {
    root: String,
    workspace_root: String,
    libraries: Vec<(String, String)>,
    unit: Unit,
    /// What the program's Rust was compiled against.
    contract: Vec<Contract>,
    /// The files as of the last version that was taken.
    accepted: Vec<Probe>,
    /// The files as of the last attempt, whether it succeeded or not.
    probes: Vec<Probe>,
}

/// What generated types and constants, or a pipeline layout, can depend on in one stage.
struct Contract {
    /// The name of the stage's source.
    source: String,
    /// One sentence for each, sorted.
    facts: Vec<String>,
    /// The constants that Rust has unasked, each as its name there and a sentence. They are there to
    /// be tuned while the program runs, unless it uses them.
    constants: Vec<(String, String)>,
}

records! {
    Reloader { root workspace_root libraries unit contract accepted probes }
    Contract { source facts constants }
    Unit { inputs settings patch caller }
    Patch { vertices outer inner }
    Input { name text stage entry_point }
    CompileSettings { values defines include_dirs binding_bases demands specialize exports exported_names functions header }
    Named { 0 }
    Demands { targets budgets }
    Budget { max_vgprs min_waves no_spills }
}

choices! { Caller = [Caller::Macro, Caller::Builder]; }

impl Wire for ResourceKind {
    fn put(&self, out: &mut Vec<u8>) {
        (*self as u8).put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let number = u8::take(input)?;
        let mut kinds = ResourceKind::NAMED.iter().map(|(_, kind)| *kind);
        kinds.find(|kind| *kind as u8 == number)
    }
}

/// What [`Reloader::new`] takes.
pub(crate) fn recipe(snapshot: &Snapshot<'_>, unit: &Unit, compiled: &Compiled) -> Vec<u8> {
    let root = snapshot.package.root.to_string_lossy().into_owned();
    let libraries = snapshot.libraries();
    let unit = unit.clone();
    let probes = compiled.probes.clone();
    Reloader {
        root,
        workspace_root: snapshot
            .package
            .workspace_root
            .to_string_lossy()
            .into_owned(),
        libraries,
        unit,
        contract: compiled.stages.iter().map(Contract::of).collect(),
        accepted: probes.clone(),
        probes,
    }
    .to_bytes()
}

impl Reloader {
    /// `None` if `recipe` is not one.
    pub fn new(mut recipe: &[u8]) -> Option<Reloader> {
        Reloader::take(&mut recipe)
    }

    /// The new stages if the files have changed since the last call, or why they cannot be used.
    pub fn poll(&mut self) -> Result<Option<Vec<CompiledStage>>, String> {
        let package = Package::bare(self.root.clone().into());
        let snapshot = Snapshot::new(&package).with_libraries(&self.libraries);
        if self
            .probes
            .iter()
            .all(|probe| snapshot.probe(&probe.name) == *probe)
        {
            return Ok(None);
        }
        let result = compile_each(&[&self.unit], &snapshot).remove(0);
        let Compiled { probes, stages, .. } = result.map_err(|failure| {
            self.probes = failure.probes;
            failure.message
        })?;
        self.probes = probes;
        let contract: Vec<Contract> = stages.iter().map(Contract::of).collect();
        let used = self.changed_constants_in_use(&contract);
        let [old, new] = [&self.contract, &contract].map(|it| terms(it, &used));
        if old != new {
            return Err(self.refusal(&old, &new));
        }
        self.accepted = self.probes.clone();
        Ok(Some(stages))
    }

    /// The names of the constants that have another value in `contract`, and that the workspace's
    /// Rust mentions. Nothing tells which constants a program really uses, so this errs towards more.
    fn changed_constants_in_use(&self, contract: &[Contract]) -> Vec<&str> {
        let mut changed = Vec::new();
        for (old, new) in self.contract.iter().zip(contract) {
            let lost = old
                .constants
                .iter()
                .filter(|it| !new.constants.contains(it));
            changed.extend(lost.map(|(name, _)| name.as_str()));
        }
        let mut used = Vec::new();
        if !changed.is_empty() {
            rust_files::for_each(self.workspace_root.as_ref(), &mut |text| {
                used.extend(changed.extract_if(.., |name| mentions(text, name)));
            });
        }
        used
    }

    /// The message for an edit that changes the [`terms`] from `old` to `new`.
    fn refusal(&self, old: &[Terms<'_>], new: &[Terms<'_>]) -> String {
        // The fault is in a file that has changed, and not in the source of a stage that is as it
        // was. Several stages may come from one source.
        let is_innocent = |name: &str| {
            let mut stages = new.iter().filter(|it| it.0 == name).peekable();
            stages.peek().is_some() && stages.all(|stage| old.contains(stage))
        };
        let mut suspects = self
            .probes
            .iter()
            .filter(|probe| probe.hash.is_some() && !self.accepted.contains(probe))
            .map(|probe| probe.name.as_str())
            .filter(|name| !is_innocent(name));
        let mut message = format!(
            "{}:1:1: error: this edit changes a layout or a constant that the program was compiled against; rebuild it",
            suspects.next().unwrap_or(&self.unit.inputs[0].name)
        );
        let facts = |stages: &[Terms<'_>]| -> BTreeSet<String> {
            stages.iter().flat_map(|it| it.1.clone()).collect()
        };
        let old = facts(old);
        let new = facts(new);
        message.extend(old.difference(&new).map(|fact| format!("\n  was: {fact}")));
        message.extend(new.difference(&old).map(|fact| format!("\n  now: {fact}")));
        message.extend(suspects.map(|name| format!("\n  note: {name} has changed too")));
        message
    }
}

/// A stage's source, and the sentences that must stay true of it.
type Terms<'a> = (&'a str, Vec<String>);

/// Those of each stage, if the program uses the constants with these `names`.
fn terms<'a>(stages: &'a [Contract], names: &[&str]) -> Vec<Terms<'a>> {
    let of_stage = |stage: &'a Contract| {
        let used = stage.constants.iter().filter(|it| names.contains(&&*it.0));
        let sentences = stage.facts.iter().chain(used.map(|it| &it.1));
        (&*stage.source, sentences.cloned().collect())
    };
    stages.iter().map(of_stage).collect()
}

/// Whether `name` is a word of `text`, perhaps with a suffix such as tells variants apart.
fn mentions(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let is_inside = text[..at].ends_with(|it: char| it.is_alphanumeric() || it == '_');
        !is_inside && !text[at + name.len()..].starts_with(char::is_alphabetic)
    })
}

impl Contract {
    fn of(compiled: &CompiledStage) -> Contract {
        let stage = compiled.info.stage.description();
        let sentence = |fact| format!("the {stage} shader {fact}");
        let mut sorted: BTreeSet<String> =
            facts(&compiled.info).into_iter().map(sentence).collect();
        let mut constants = Vec::new();
        for it in &compiled.info.constants {
            let Member {
                type_name, name, ..
            } = &it.member;
            let fact = sentence(format!(
                "exports `{type_name} {name}` as the bytes {:02x?}",
                it.little_endian
            ));
            if it.is_named {
                sorted.insert(fact);
            } else {
                constants.push((spell(&screaming_case(name)), fact));
            }
        }
        Contract {
            source: compiled.name.clone(),
            facts: sorted.into_iter().collect(),
            constants,
        }
    }
}

/// The end of a sentence for each fact of a [`Contract`].
fn facts(info: &ShaderInfo) -> Vec<String> {
    let mut facts = vec!["is a stage".to_owned()];
    if let Some(size) = info.workgroup_size {
        let sides = info.spec_workgroup_size.iter().map(Option::as_ref);
        let sides: String = sides.map(set_by).collect();
        facts.push(format!("has workgroups of {size:?}{sides}"));
    }
    if let Some(range) = &info.push_constants {
        let name = &info.layout(range.layout).name;
        facts.push(format!(
            "pushes `{name}`, {} bytes at offset {}",
            range.size, range.offset
        ));
    }
    facts.extend(info.descriptors.iter().map(descriptor_fact));
    for it in &info.spec_constants {
        facts.push(format!(
            "has `{} {}` with constant_id {} and default {:#x}",
            it.type_name, it.name, it.id, it.default_bits
        ));
    }
    // The program feeds only a vertex shader's inputs.
    for it in info.inputs.iter().filter(|_| info.stage == Stage::Vertex) {
        facts.push(format!(
            "reads `{} {}` at location {}, component {}",
            it.type_name, it.name, it.location, it.component
        ));
    }
    for layout in &info.layouts {
        facts.extend(
            layout
                .members
                .iter()
                .map(|it| member_fact(&layout.name, it)),
        );
    }
    facts
}

fn descriptor_fact(it: &Descriptor) -> String {
    let place = format!("set {}, binding {}", it.set, it.binding);
    let count = it
        .count
        .map_or("any number".to_owned(), |count| count.to_string());
    let set_by = set_by(it.spec_count.as_ref());
    format!(
        "binds `{} {}` at {place}, as {count} of {:?}{set_by}",
        it.type_name, it.name, it.kind
    )
}

fn member_fact(owner: &str, it: &Member) -> String {
    let mut fact = format!(
        "has `{} {owner}.{}` at offset {}",
        it.type_name, it.name, it.offset
    );
    for (dimension, stride) in it.array_strides.iter().enumerate() {
        let length = it.spec_lengths.get(dimension).and_then(Option::as_ref);
        fact += &format!(", stride {stride}{}", set_by(length));
    }
    if let Some(stride) = it.matrix_stride {
        let vectors = if it.is_row_major { "rows" } else { "columns" };
        fact += &format!(", {vectors} {stride} apart");
    }
    fact
}

/// Two figures with one default are not the same to a pipeline that is specialised.
fn set_by(figure: Option<&SpecFigure>) -> String {
    let Some(figure) = figure else {
        return String::new();
    };
    let ids: Vec<u32> = figure.constants.iter().map(|it| it.id).collect();
    let step = figure.step.map(|step| format!(" in steps of {step}"));
    format!(", set by the constants {ids:?}{}", step.unwrap_or_default())
}
