//! Attributes. One that would change a shader's meaning and is not understood is refused.

use shaderkiln_front::fault::Checked;

use crate::check::Checker;
use crate::syntax::{Attribute, FunctionDecl, attribute};

/// What may follow `vk::`.
#[rustfmt::skip]
const UNDERSTOOD: &[&str] = &[
    "binding", "counter_binding", "push_constant", "constant_id", "location", "index", "builtin",
    "offset", "input_attachment_index", "image_format", "shader_record_ext", "shader_record_nv",
    "post_depth_coverage", "early_and_late_tests", "depth_unchanged", "stencil_ref_unchanged_front",
    "stencil_ref_greater_equal_front", "stencil_ref_less_equal_front", "stencil_ref_unchanged_back",
    "stencil_ref_greater_equal_back", "stencil_ref_less_equal_back", "ext_instruction",
    "ext_capability", "ext_extension", "ext_reference", "ext_literal", "aliased_pointer",
    "combinedimagesampler", "ext_builtin_input", "ext_builtin_output", "ext_decorate",
    "ext_decorate_id", "ext_decorate_string", "spvexecutionmode",
];

impl<'a> Checker<'a> {
    pub fn check_attributes(&self, attributes: &[Attribute]) -> Checked<()> {
        match attributes.iter().find(|it| {
            it.name
                .strip_prefix("vk::")
                .is_some_and(|name| !UNDERSTOOD.contains(&name))
        }) {
            Some(unknown) => refuse!(
                unknown.loc,
                "the attribute `{}` is not supported",
                unknown.name
            ),
            None => Ok(()),
        }
    }

    /// What decorates a function is for its result, which has a variable only if it is an output.
    pub fn check_function_attributes(&self, function: &FunctionDecl) -> Checked<()> {
        let is_for_variable = |it: &&Attribute| {
            it.name.starts_with("vk::ext_builtin")
                || it.name.starts_with("vk::ext_decorate") && function.semantic.is_none()
        };
        if let Some(stated) = function.attributes.iter().find(is_for_variable) {
            refuse!(
                stated.loc,
                "`{}` is not supported on a function",
                stated.name
            );
        }
        self.check_attributes(&function.attributes)
    }

    /// The arguments of the attribute `name`, which are from `least` to `most` numbers.
    pub fn attribute_numbers(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
        least: usize,
        most: usize,
    ) -> Checked<Option<Vec<u32>>> {
        let Some(found) = attribute(attributes, name) else {
            return Ok(None);
        };
        if !(least..=most).contains(&found.arguments.len()) {
            refuse!(found.loc, "`{name}` has the wrong number of arguments");
        }
        found
            .arguments
            .iter()
            .map(|it| self.unsigned(it, "an attribute's argument"))
            .collect::<Checked<_>>()
            .map(Some)
    }

    pub fn attribute_number(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
    ) -> Checked<Option<u32>> {
        Ok(self
            .attribute_numbers(attributes, name, 1, 1)?
            .map(|numbers| numbers[0]))
    }

    pub fn attribute_string(
        &self,
        attributes: &[Attribute],
        name: &str,
    ) -> Checked<Option<String>> {
        match attribute(attributes, name) {
            None => Ok(None),
            Some(Attribute { arguments, .. }) if arguments.len() == 1 => {
                self.string(&arguments[0]).map(Some)
            }
            Some(found) => refuse!(found.loc, "`{name}` takes one string"),
        }
    }
}
