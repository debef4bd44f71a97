//! The tokens of `Shader` values, with each distinct binary and info stored once.

use std::collections::HashMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::{Generator, info::info, number};
use crate::compile::CompiledStage;
use crate::wire::{Bytes, Wire};

/// The private items that some shaders refer to.
#[derive(Default)]
pub(crate) struct Storage<'a> {
    pub items: TokenStream,
    binaries: HashMap<&'a Bytes, usize>,
    /// By their encoding.
    infos: HashMap<Vec<u8>, usize>,
}

impl<'a> Storage<'a> {
    /// An expression of type `Shader`, for a place where [`Storage::items`] are in scope.
    pub fn shader(&mut self, generator: &mut Generator<'_>, stage: &'a CompiledStage, recipe: &[u8]) -> TokenStream {
        let runtime = generator.runtime;
        let fresh = self.binaries.len();
        let index = *self.binaries.entry(&stage.spirv).or_insert(fresh);
        let words = format_ident!("SPIRV_{index}");
        if index == fresh {
            let (size, bytes) = (number(stage.spirv.0.len() as u64), (generator.embed)(&stage.spirv.0));
            self.items.extend(quote! {
                static #words: #runtime::__private::Words<#size> = #runtime::__private::Words::new(*#bytes);
            });
        }

        let fresh = self.infos.len();
        let index = *self.infos.entry(stage.reflection.to_bytes()).or_insert(fresh);
        let facts = format_ident!("INFO_{index}");
        if index == fresh {
            let value = info(runtime, &stage.reflection);
            self.items.extend(quote!(const #facts: &#runtime::ShaderInfo = #value;));
        }

        let (name, recipe) = (&stage.name, Literal::byte_string(recipe));
        quote!(#runtime::Shader::__new(#name, #words.get(), #facts, #recipe))
    }
}
