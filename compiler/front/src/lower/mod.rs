//! Lowers the checked tree to IR: the entry point, and the functions that it reaches.
//!
//! The code is plain. Every variable is in memory, and the optimiser does the rest. Nothing here
//! can fail.

mod call;
mod debug;
mod expression;
mod non_uniform;
mod place;
mod state;
mod statement;
mod switch;

use shaderkiln_ir::lean::{List, Map, filled};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{FunctionId, Module, Region};

use self::state::{Lowerer, NONE};
use crate::builder::Builder;
use crate::calls;
use crate::scope::Scopes;
use crate::symbol::Interner;
use crate::tree::{FuncId, MOST_RESERVED, Passing, Tree, VarId};

/// What lowering is told besides the tree.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// The name by which a pipeline asks for the entry point, unless that is the function's own.
    pub exported_name: Option<&'a str>,
    /// Whether the Y of the position is negated.
    pub invert_y: bool,
    /// For source-level debug information: the scopes that the parse has left.
    pub debug: Option<&'a Scopes>,
}

/// One overload of a function, lowered for a test to call.
pub struct Function {
    /// Its name.
    pub name: String,
    /// That name in its definition.
    pub loc: Loc,
    /// For each parameter, how it is passed and the language's name for its type.
    pub parameters: Vec<(Passing, String)>,
    /// A module whose entry it is, and first initialises the globals; or why there can be none.
    pub module: Result<Module, &'static str>,
}

/// The [module](Function::module) for the function `id`, of a shader that has been read.
pub fn alone<L>(shader: &Builder<L>, id: FuncId) -> Result<Module, &'static str> {
    let Builder { tree, symbols, .. } = shader;
    // Only the message would name the language.
    calls::check(tree, symbols, id, "")
        .map_err(|_| "it is recursive, or needs a function that is never defined")?;
    Ok(lower(
        shader.module.clone(),
        tree,
        symbols,
        id,
        Options::default(),
    ))
}

/// Adds to `module` the code of `main`, and of the functions that it reaches. The tree has no
/// errors, and its calls have been [checked](crate::calls::check).
pub fn lower(
    mut module: Module,
    tree: &Tree,
    symbols: &Interner,
    main: FuncId,
    options: Options,
) -> Module {
    module.debug = options.debug.map(debug::begin);
    reserve(&mut module, tree, main);
    let mut lowerer = Lowerer {
        module,
        tree,
        symbols,
        invert_y: options.invert_y,
        main,
        function: main,
        copy: FunctionId(0),
        described: Map::default(),
        code: List::default(),
        region: Region(0),
        start: 0,
        has_ended: false,
        loc: Loc::NONE,
        values: filled(NONE, tree.exprs.len()),
        pointers: filled(NONE, tree.exprs.len()),
        non_uniform: non_uniform::find(tree),
        variables: filled(NONE, tree.variables.len()),
        is_direct: filled(false, tree.variables.len()),
        was_lowered: filled(false, tree.functions.len()),
        stack: List::default(),
        break_label: None,
        continue_label: None,
        instances: Map::default(),
        pending: Vec::new(),
        tables: Map::default(),
        widest_components: Map::default(),
    };
    for (index, variable) in tree.variables.iter().enumerate() {
        // A built-in may need a capability or change how the stage runs, so it is declared only
        // when reached.
        let waits_for_use =
            variable.qualifiers.builtin.is_some() && variable.qualifiers.decorations.is_empty();
        if variable.storage.0 != StorageClass::Function.0 && !variable.is_stand_in && !waits_for_use
        {
            lowerer.variable(VarId(index as u32));
        }
    }
    lowerer.module.entry = lowerer.instance(main, Vec::new());
    while let Some(instance) = lowerer.pending.pop() {
        lowerer.function(instance.source, instance.id, &instance.references);
    }
    if let Some(name) = options.exported_name {
        let entry = lowerer.module.entry;
        name.clone_into(&mut lowerer.module[entry].name);
    }
    lowerer.module
}

/// Makes room for the code that `main` reaches, and for what the optimiser usually adds to it. The
/// ratios are those of shaders from games.
fn reserve(module: &mut Module, tree: &Tree, main: FuncId) {
    let mut exprs = 0;
    for &function in &calls::reached(tree, main) {
        exprs += tree[function].exprs.len();
    }
    module.reserve((tree.globals.len() + exprs * 3 / 2 + 16).min(MOST_RESERVED));
    module.variables.reserve(tree.globals.len() + exprs / 12);
    module.globals.reserve(tree.globals.len());
}
