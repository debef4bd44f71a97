//! The tokens of a `ShaderInfo`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use shaderkiln_ir::info::{Access, Behaviour, Element, Field, Layout, Numeric, Reflection, Varying};

/// An expression of type `&'static ShaderInfo`.
pub(crate) fn info(runtime: &TokenStream, reflection: &Reflection) -> TokenStream {
    let Reflection { stage, interface, usage, capabilities, extensions } = reflection;
    // Each layout is a constant, as a struct that many others hold would otherwise be written many times.
    let name = |index: u32| format_ident!("LAYOUT_{index}");
    let layouts = (0..).zip(&interface.layouts).map(|(index, layout)| {
        let Layout { name: glsl, size, fields, .. } = layout;
        let (constant, stride) = (name(index), option(layout.runtime_stride()));
        let members = fields.iter().map(|Field { name: member, offset, shape }| {
            let (type_name, strides) = (shape.name(&interface.layouts), shape.dimensions.iter().map(|it| it.stride));
            let matrix = shape.matrix();
            let (stride, row_major) = (option(matrix.map(|it| it.stride)), matrix.is_some_and(|it| it.row_major));
            let nested = option(if let Element::Struct(index) = shape.element { Some(name(index)) } else { None });
            quote!(i::Member::__new(#member, #type_name, #offset, &[#(#strides),*], #stride, #row_major, #nested))
        });
        quote!(const #constant: &i::Layout = &i::Layout::__new(#glsl, #size, #stride, &[#(#members),*]);)
    });

    let descriptors = interface.descriptors.iter().map(|descriptor| {
        let (glsl, type_name, set, binding) =
            (&descriptor.name, &descriptor.type_name, descriptor.set, descriptor.binding);
        let kind = format_ident!("{}", format!("{:?}", descriptor.kind));
        let (count, layout) = (option(descriptor.count), option(descriptor.layout.map(name)));
        let access = usage.access(set, binding);
        let access = [Access::USED, Access::READ, Access::WRITE, Access::ATOMIC].map(|bit| access.has(bit));
        quote! {
            i::Descriptor::__new(
                #glsl, #type_name, #set, #binding, i::DescriptorKind::#kind, #count, #layout,
                i::Access::__new(#(#access),*),
            )
        }
    });
    let push_constants = option(interface.push_constants.map(|range| {
        let (offset, size, layout) = (range.offset, range.size, name(range.layout));
        quote!(i::PushRange::__new(#offset, #size, #layout))
    }));
    let spec_constants = interface.spec_constants.iter().map(|constant| {
        let (glsl, id, default) = (&constant.name, constant.id, constant.default);
        let type_name = Numeric::scalar(constant.scalar).name();
        quote!(i::SpecConstant::__new(#glsl, #type_name, #id, #default))
    });

    let stage = format_ident!("{}", format!("{stage:?}"));
    let workgroup_size = option(interface.workgroup_size.map(|size| quote!([#(#size),*])));
    let (inputs, outputs) = (varyings(&interface.inputs), varyings(&interface.outputs));
    let (builtins_read, builtins_written, shared) =
        (&usage.builtins_read, &usage.builtins_written, usage.shared_memory);
    let barriers = Behaviour::CONTROL_BARRIER | Behaviour::MEMORY_BARRIER;
    let behaviour = [Behaviour::DISCARD, Behaviour::DERIVATIVES, barriers].map(|bits| usage.behaviour.has(bits));
    let (read, written) = (ranges(&usage.inputs_read), ranges(&usage.outputs_written));
    quote!({
        use #runtime::info as i;
        #(#[allow(dead_code)] #layouts)*
        const INFO: &i::ShaderInfo = &i::ShaderInfo::__new(
            i::Stage::#stage, #workgroup_size, &[#(#descriptors),*], #push_constants, #inputs, #outputs,
            &[#(#spec_constants),*], &[#(#builtins_read),*], &[#(#builtins_written),*], #shared, #(#behaviour,)*
            &[#(#capabilities),*], &[#(#extensions),*], #read, #written,
        );
        INFO
    })
}

fn varyings(varyings: &[Varying]) -> TokenStream {
    let items = varyings.iter().map(|Varying { name, type_name, location, locations, component, .. }| {
        quote!(i::Varying::__new(#name, #type_name, #location, #locations, #component))
    });
    quote!(&[#(#items),*])
}

fn ranges(ranges: &[(u32, u32)]) -> TokenStream {
    let items = ranges.iter().map(|(first, count)| quote!((#first, #count)));
    quote!(&[#(#items),*])
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}
