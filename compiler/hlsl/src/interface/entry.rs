//! The function that the pipeline calls. It reads the inputs, calls the source's entry point with
//! them, and writes what that gives to the outputs.

use std::rc::Rc;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{DeclId, ExprId, ExprKind, Func, FuncId, Marks, Passing, Stmt, VarId};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{BuiltIn, ExecutionMode as M, Opcode, Scope, StorageClass};
use shaderkiln_ir::{Alu, Flags, Stage, Traits, Type};

use super::varyings::{Site, Varying};
use crate::check::{Access, Checker, Form, Mode, Typed, Val};
use crate::syntax::{FunctionDecl, Modifiers, Parameter, attribute};
use crate::types::{ObjectKind, Ty};

/// Where an argument of an entry point comes from, and where it goes.
#[derive(Clone)]
enum Source {
    Varyings {
        input: Option<Rc<Varying>>,
        output: Option<Rc<Varying>>,
    },
    /// An array with an element for each of this many vertices.
    Vertices(Rc<Varying>, u32),
    /// A payload, or a hit's attributes.
    Special(VarId, Access),
    Stream,
    MeshOutput(usize),
}

/// An entry point, or a hull shader's function for its patch.
struct Plan {
    function: usize,
    sources: Vec<Source>,
    result: Option<Rc<Varying>>,
    /// The vertices of a hull shader's output patch.
    points: Option<u32>,
}

impl<'a> Checker<'a> {
    fn functions_named(&mut self, name: &str) -> Checked<Vec<usize>> {
        self.read_functions(&|it| it == name)?;
        let is_wanted = |index: &usize| {
            let own = self.functions.list[*index].syntax.path.last.name;
            self.is_free_function(*index) && self.cx.text(own.symbol) == name
        };
        let mut found: Vec<usize> = (0..self.functions.list.len()).filter(is_wanted).collect();
        if found
            .iter()
            .any(|&it| self.functions.list[it].view.is_global())
        {
            found.retain(|&it| self.functions.list[it].view.is_global());
        }
        Ok(found)
    }

    fn find_entry_point(&mut self) -> Checked<usize> {
        let name = self.options.entry_point.as_deref();
        let mut found = self.functions_named(name.unwrap_or("main"))?;
        if found.is_empty() && name.is_none() {
            for (index, function) in self.functions.list.iter().enumerate() {
                let stage = self.stated_stage(function.syntax)?;
                if stage.is_some()
                    && self
                        .options
                        .stage
                        .is_none_or(|wanted| stage == Some(wanted))
                {
                    found.push(index);
                }
            }
        }
        let mut functions = self.functions.list.iter().map(|it| it.syntax);
        let exported = functions.find(|it| it.result.modifiers.has(Modifiers::EXPORT));
        let is_library = name.is_none() && self.options.stage.is_none();
        if let Some(function) = exported.filter(|_| is_library)
            && found.iter().all(|&it| {
                self.functions.list[it]
                    .syntax
                    .result
                    .modifiers
                    .has(Modifiers::EXPORT)
            })
        {
            refuse!(
                function.path.last.name.loc,
                "a library of `export` functions is not supported: Vulkan cannot link modules"
            );
        }
        let name_of = |index: usize| self.functions.list[index].syntax.path.last.name;
        match found[..] {
            [only] => Ok(only),
            [first, second, ..] => Err(fault!(
                name_of(second).loc,
                "this file has several entry points: name the one to compile"
            )
            .label(name_of(first).loc, "this is another")),
            [] => {
                let name = name.unwrap_or("main");
                let others =
                    (0..self.functions.list.len()).map(|index| self.cx.text(name_of(index).symbol));
                Err(fault!(Loc::NONE, "the entry point `{name}` is not defined")
                    .suggest(name, others))
            }
        }
    }

    /// A function that is not in the source, and has no body yet.
    pub fn add_wrapper(&mut self, loc: Loc) -> FuncId {
        let name = self.cx.symbols.intern("main");
        self.cx
            .tree
            .functions
            .push(Func::new(name, DeclId(0), Type::VOID, loc));
        FuncId(self.cx.tree.functions.len() as u32 - 1)
    }

    pub fn entry_point(&mut self) -> Checked<FuncId> {
        if self.options.is_header() {
            self.cx.module.info.stage = Stage::Fragment;
            let main = self.add_wrapper(Loc::NONE);
            self.cx.tree[main].body = Some(Vec::new());
            self.cx.tree[main].uses = std::mem::take(&mut self.cx.uses);
            return Ok(main);
        }
        let function = self.find_entry_point()?;
        let entry = self.functions.list[function].clone();
        let name = entry.syntax.path.last.name;
        let Some(stage) = self
            .options
            .stage
            .or(self.stated_stage(entry.syntax)?)
            .or(Self::implied_stage(entry.syntax))
        else {
            return Err(fault!(name.loc, "cannot tell the shader's stage").help("give the entry point an attribute such as `[shader(\"pixel\")]`, or name the stage in the options"));
        };
        self.cx.module.info.stage = stage;
        self.cx.span = name.loc.into();
        let main = self.add_wrapper(name.loc);
        self.cx.tree[main].name = name.symbol;
        self.cx.tree[main].declaration = entry.declaration;
        let body = self.viewing(entry.view, |this| this.entry_body(function, entry.syntax))?;
        self.cx.tree[main].body = Some(body);
        self.cx.tree[main].uses = std::mem::take(&mut self.cx.uses);
        Ok(main)
    }

    fn entry_body(&mut self, function: usize, syntax: &'a FunctionDecl) -> Checked<Vec<Stmt>> {
        self.add_modes(syntax)?;
        if self.stage() == Stage::TessControl {
            return self.hull_body(function, syntax);
        }
        let plan = self.plan(function, None, None)?;
        let loc = syntax.path.last.name.loc;
        let has = |mode| self.cx.module.info.modes.iter().any(|it| it.0 == mode);
        if self.stage() == Stage::Geometry
            && (self.pipeline.stream.is_none()
                || !plan
                    .sources
                    .iter()
                    .any(|it| matches!(it, Source::Vertices(..))))
        {
            refuse!(loc, "a geometry shader takes a primitive and a stream");
        }
        if self.stage() == Stage::Mesh && !(has(M::OutputVertices) && has(M::OutputPrimitivesEXT)) {
            refuse!(loc, "a mesh shader takes `out vertices` and `out indices`");
        }
        self.place_varyings()?;
        if self.stage() == Stage::Fragment && self.rereads_inputs() {
            // How an input is declared, and so how it is read here, depends on the bodies.
            self.pipeline.traces.is_on = true;
            self.callee(&plan)?;
            self.check_pending_now()?;
        }
        self.run(&plan, None)
    }

    /// Each invocation makes one control point. When all have, the first makes the patch's data.
    fn hull_body(&mut self, function: usize, syntax: &'a FunctionDecl) -> Checked<Vec<Stmt>> {
        let points = self.required_number(syntax, "outputcontrolpoints")?;
        let loc = syntax.path.last.name.loc;
        if !(1..=32).contains(&points) {
            refuse!(loc, "a patch has from 1 to 32 control points");
        }
        self.add_counted_mode(M::OutputVertices, points);
        let name = self
            .attribute_string(&syntax.attributes, "patchconstantfunc")?
            .unwrap_or_default();
        let Some(patch_function) = self.functions_named(&name)?.pop() else {
            refuse!(
                attribute(&syntax.attributes, "patchconstantfunc").map_or(loc, |it| it.loc),
                "a hull shader needs a `patchconstantfunc` that names a function"
            );
        };
        let each = self.plan(function, Some(points), None)?;
        if !self
            .pipeline
            .builtins
            .contains_key(&(StorageClass::Input, BuiltIn::InvocationId))
        {
            refuse!(loc, "a hull shader must take an `SV_OutputControlPointID`");
        }
        let patch = self.plan(patch_function, None, Some(&each))?;
        self.place_varyings()?;
        let point = self.builtin_input(BuiltIn::InvocationId, Ty::INT).expr;
        let mut body = self.run(&each, Some(point))?;
        let operands =
            [Scope::Workgroup.0, Scope::Invocation.0, 0].map(|word| self.cx.unsigned(word));
        body.push(Stmt::Expr(self.cx.generic(
            Opcode::ControlBarrier,
            Type::VOID,
            &operands,
        )));
        let sides = [
            self.builtin_input(BuiltIn::InvocationId, Ty::INT).expr,
            self.cx.scalar(Type::I32, 0),
        ];
        let condition = self.cx.alu(Alu::IEqual, Type::BOOL, &sides);
        body.push(Stmt::If {
            condition,
            then: self.run(&patch, None)?,
            otherwise: Vec::new(),
            hint: Flags::NONE,
        });
        Ok(body)
    }

    /// Declares what `function` takes and gives. `hull` is the entry point, if this makes its
    /// patch.
    fn plan(&mut self, function: usize, points: Option<u32>, hull: Option<&Plan>) -> Checked<Plan> {
        let signature = self.signature(function)?;
        let syntax = self.functions.list[function].syntax;
        let traits = if hull.is_some() {
            Traits::PATCH
        } else {
            Traits::NONE
        };
        let mut result = None;
        // The result's locations come before those of the `out` parameters.
        if signature.result != Ty::Void {
            if self.stage().has_workgroups()
                || self.stage().is_ray_tracing()
                || self.stage() == Stage::Geometry
            {
                refuse!(
                    syntax.result.span,
                    "a {} shader returns nothing",
                    self.stage().description()
                );
            }
            self.cx.span = syntax.result.span;
            let site = Site {
                count: points,
                traits,
                modifiers: syntax.result.modifiers,
                attributes: &syntax.attributes,
                semantic: syntax.semantic,
                ..self.plain_site(true)
            };
            result = Some(self.declare_varying(signature.result, site)?);
        }
        let mut sources = Vec::new();
        for (written, parameter) in syntax.parameters.iter().zip(&signature.parameters) {
            let name = written.declarator.name;
            self.cx.span = name.loc.into();
            self.require_complete(parameter.ty)?;
            let site = Site {
                name,
                is_output: false,
                count: None,
                traits: Traits::NONE,
                modifiers: written.ty.modifiers,
                attributes: &written.attributes,
                semantic: written.declarator.annotations.semantic,
            };
            if let Some(source) = self.special_source(written, parameter.ty, site, hull)? {
                sources.push(source);
                continue;
            }
            let input = Site {
                traits: if self.stage() == Stage::TessEvaluation {
                    Traits::PATCH
                } else {
                    Traits::NONE
                },
                ..site
            };
            let output = Site {
                is_output: true,
                count: points,
                traits,
                ..site
            };
            sources.push(Source::Varyings {
                input: (parameter.passing != Passing::Out)
                    .then(|| self.declare_varying(parameter.ty, input))
                    .transpose()?,
                output: (parameter.passing != Passing::In)
                    .then(|| self.declare_varying(parameter.ty, output))
                    .transpose()?,
            });
        }
        Ok(Plan {
            function,
            sources,
            result,
            points,
        })
    }

    /// The source of a parameter that is more than a plain input or output.
    fn special_source(
        &mut self,
        written: &Parameter,
        ty: Ty,
        site: Site<'a>,
        hull: Option<&Plan>,
    ) -> Checked<Option<Source>> {
        let stage = self.stage();
        let loc = site.name.loc;
        let modifiers = written.ty.modifiers;
        let is_out = modifiers.has(Modifiers::OUT);
        let primitives = [
            (Modifiers::POINT, M::InputPoints, 1),
            (Modifiers::LINE, M::InputLines, 2),
            (Modifiers::TRIANGLE, M::Triangles, 3),
            (Modifiers::LINE_ADJACENCY, M::InputLinesAdjacency, 4),
            (Modifiers::TRIANGLE_ADJACENCY, M::InputTrianglesAdjacency, 6),
        ];
        let primitive = primitives.iter().find(|it| modifiers.has(it.0));
        let (element, count) = self.types.as_array(ty).unwrap_or((ty, None));
        let source = match (stage, self.types.as_object(ty), count) {
            _ if stage.is_ray_tracing() => {
                let (class, access) = match (stage, is_out) {
                    (Stage::Callable, true) => {
                        (StorageClass::IncomingCallableDataKHR, Access::Static)
                    }
                    (Stage::AnyHit | Stage::ClosestHit | Stage::Miss, true) => {
                        (StorageClass::IncomingRayPayloadKHR, Access::Static)
                    }
                    (Stage::AnyHit | Stage::ClosestHit, false) => {
                        (StorageClass::HitAttributeKHR, Access::Const)
                    }
                    _ => refuse!(
                        loc,
                        "a {} shader has no such parameter",
                        stage.description()
                    ),
                };
                if self.cx.find_global(|it| it.storage == class).is_some()
                    || !matches!(ty, Ty::Struct(_))
                {
                    refuse!(
                        loc,
                        "a shader has one payload and one set of attributes, and each is a struct"
                    );
                }
                Source::Special(self.special_variable(class, ty), access)
            }
            (Stage::Mesh, ..) if modifiers.has(Modifiers::PAYLOAD) => Source::Special(
                self.special_variable(StorageClass::TaskPayloadWorkgroupEXT, ty),
                Access::Uniform,
            ),
            (Stage::Mesh, _, Some(count))
                if is_out
                    && modifiers
                        .has(Modifiers::VERTICES | Modifiers::INDICES | Modifiers::PRIMITIVES) =>
            {
                self.mesh_source(ty, element, count, site)?
            }
            (Stage::Mesh, ..) if is_out => refuse!(
                loc,
                "a mesh shader's outputs are arrays of `vertices`, `indices` or `primitives`"
            ),
            (Stage::Geometry, Some(stream), _) if is_out => {
                let (ObjectKind::Stream(mode), None) = (stream.kind, &self.pipeline.stream) else {
                    refuse!(loc, "more than one stream is not supported");
                };
                self.cx.add_mode(mode);
                self.pipeline.stream = Some(self.declare_varying(
                    stream.element,
                    Site {
                        is_output: true,
                        ..site
                    },
                )?);
                Source::Stream
            }
            (Stage::Geometry, _, Some(count)) => {
                let Some(&(_, mode, _)) = primitive.filter(|it| it.2 == count) else {
                    refuse!(
                        loc,
                        "this needs `point`, `line`, `triangle`, `lineadj` or `triangleadj`, and as many vertices as that has"
                    );
                };
                self.cx.add_mode(mode);
                Source::Vertices(
                    self.declare_varying(
                        element,
                        Site {
                            count: Some(count),
                            ..site
                        },
                    )?,
                    count,
                )
            }
            (Stage::TessControl, Some(patch), Some(count))
                if patch.kind == ObjectKind::OutputPatch =>
            {
                match hull.and_then(|it| it.result.clone().zip(it.points)) {
                    Some((points, total)) if points.ty == element && count == total => {
                        Source::Vertices(points, count)
                    }
                    _ => refuse!(loc, "this is not the patch that the hull shader makes"),
                }
            }
            (Stage::TessControl | Stage::TessEvaluation, Some(_), Some(count)) => match hull
                .and_then(|it| {
                    it.sources
                        .iter()
                        .find(|it| matches!(it, Source::Vertices(..)))
                }) {
                Some(shared @ Source::Vertices(points, total))
                    if points.ty == element && count == *total =>
                {
                    shared.clone()
                }
                Some(_) => refuse!(loc, "this is not the patch that the hull shader takes"),
                None => Source::Vertices(
                    self.declare_varying(
                        element,
                        Site {
                            count: Some(count),
                            ..site
                        },
                    )?,
                    count,
                ),
            },
            _ => return Ok(None),
        };
        Ok(Some(source))
    }

    fn mesh_source(&mut self, ty: Ty, element: Ty, count: u32, site: Site<'a>) -> Checked<Source> {
        let site = Site {
            is_output: true,
            count: Some(count),
            ..site
        };
        let mode = if site.modifiers.has(Modifiers::VERTICES) {
            M::OutputVertices
        } else {
            M::OutputPrimitivesEXT
        };
        let operand = self.cx.module.literal(count);
        if self
            .cx
            .module
            .info
            .modes
            .iter()
            .any(|it| it.0 == mode && it.1 != [operand])
        {
            refuse!(
                site.name.loc,
                "the arrays of indices and of primitives must have one length"
            );
        }
        self.add_counted_mode(mode, count);
        let varying = match () {
            _ if site.modifiers.has(Modifiers::INDICES) => self.index_varying(element, site)?,
            _ if site.modifiers.has(Modifiers::PRIMITIVES) => self.declare_varying(
                element,
                Site {
                    traits: Traits::PER_PRIMITIVE,
                    ..site
                },
            )?,
            _ => self.declare_varying(element, site)?,
        };
        self.pipeline.mesh_outputs.push(Val {
            ty,
            form: Form::Output(varying, None),
        });
        Ok(Source::MeshOutput(self.pipeline.mesh_outputs.len() - 1))
    }

    /// The instance of a plan's function.
    fn callee(&mut self, plan: &Plan) -> Checked<FuncId> {
        let traces = &mut self.pipeline.traces;
        let modes = plan.sources.iter().map(|source| match source {
            Source::MeshOutput(index) => Mode::Output(*index),
            Source::Special(_, access) if *access != Access::Const => {
                Mode::Reference(*access, Marks::NONE)
            }
            Source::Varyings {
                input: Some(input),
                output: None,
            } if traces.is_on => Mode::Input(traces.number(input)),
            _ => Mode::Copy,
        });
        let modes = modes.collect();
        self.instance(plan.function, modes)
    }

    /// The call of a plan's function. `point` is the control point that its outputs are for.
    fn run(&mut self, plan: &Plan, point: Option<ExprId>) -> Checked<Vec<Stmt>> {
        let signature = self.signature(plan.function)?;
        let mut before = Vec::new();
        let mut after = Vec::new();
        let mut operands = Vec::new();
        for (source, parameter) in plan.sources.iter().zip(&signature.parameters) {
            let value = match source {
                Source::MeshOutput(_) => continue,
                Source::Special(variable, Access::Const) => Some(self.cx.use_variable(*variable)),
                Source::Special(variable, _) => {
                    let place = self.cx.use_variable(*variable);
                    operands.push(self.cx.address(place));
                    continue;
                }
                Source::Stream => Some(self.cx.unsigned(0)),
                Source::Varyings { input, .. } => input
                    .as_ref()
                    .map(|it| self.read_varying(it, None))
                    .transpose()?
                    .map(|it| it.expr),
                Source::Vertices(varying, _) => {
                    let mut next = 0;
                    Some(self.aggregate(parameter.ty, &mut |this, _| {
                        let vertex = this.cx.unsigned(next);
                        next += 1;
                        Ok(this.read_varying(varying, Some(vertex))?.expr)
                    })?)
                }
            };
            if parameter.passing == Passing::In {
                operands.extend(value);
                continue;
            }
            let ty = self.ir(parameter.ty);
            let copy = self.cx.temporary(ty);
            before.extend(value.map(|value| self.cx.store(copy, value)));
            operands.push(copy);
            if let Source::Varyings {
                output: Some(output),
                ..
            } = source
            {
                let result = self.refreshed(&Val::place(parameter.ty, copy, Access::Local));
                let result = self.load(&result)?;
                after.push(self.write_varying(output, point, result)?);
            }
        }
        let callee = self.callee(plan)?;
        let ty = self.ir(signature.result);
        let call = self.cx.effect(ExprKind::Call(callee), ty, &operands);
        if let Some(output) = &plan.result {
            after.push(self.write_varying(output, point, Typed::new(signature.result, call))?);
        }
        Ok(before
            .into_iter()
            .chain([call])
            .chain(after)
            .map(Stmt::Expr)
            .collect())
    }
}
