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
    /// Only variants need items. Each costs rustc time at every edit of the crate, so other shaders have none.
    shares: bool,
    pub items: TokenStream,
    binaries: HashMap<&'a Bytes, usize>,
    /// By their encoding.
    infos: HashMap<Vec<u8>, usize>,
}

impl<'a> Storage<'a> {
    pub fn new(shares: bool) -> Self {
        Storage { shares, ..Storage::default() }
    }

    /// An expression of type `Shader`, for the value of a `static` where [`Storage::items`] are in scope.
    pub fn shader(&mut self, generator: &mut Generator<'_>, stage: &'a CompiledStage, recipe: &[u8]) -> TokenStream {
        let runtime = generator.runtime;
        let mut words = || {
            let bytes = (generator.embed)(&stage.spirv.0);
            quote!(#runtime::__private::Words::new(#bytes))
        };
        let facts = || info(runtime, &stage.reflection);
        let (words, facts) = if self.shares {
            let fresh = self.binaries.len();
            let index = *self.binaries.entry(&stage.spirv).or_insert(fresh);
            let words_name = format_ident!("SPIRV_{index}");
            if index == fresh {
                let (size, value) = (number(stage.spirv.0.len() as u64), words());
                self.items.extend(quote!(static #words_name: #runtime::__private::Words<#size> = #value;));
            }
            let fresh = self.infos.len();
            let index = *self.infos.entry(stage.reflection.to_bytes()).or_insert(fresh);
            let facts_name = format_ident!("INFO_{index}");
            if index == fresh {
                let value = facts();
                self.items.extend(quote!(const #facts_name: &#runtime::ShaderInfo = #value;));
            }
            (quote!(#words_name), quote!(#facts_name))
        } else {
            (words(), facts())
        };
        let (name, recipe) = (&stage.name, Literal::byte_string(recipe));
        quote!(#runtime::Shader::__new(#name, #words.get(), #facts, #recipe))
    }
}
