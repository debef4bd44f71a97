//! Every fact that the compiler reports of a shader, declared once.

/// Calls the macro `$reader` with the table of records. All their forms are made from it:
///
/// | Reader | Makes |
/// | --- | --- |
/// | `compiler/driver/src/info/mod.rs` | Owned structs for tools, which `gather.rs` beside it fills in |
/// | `src/info.rs` | `'static` structs for programs, with `const` accessors |
/// | `build-support/src/generate/pack.rs` | The literals that stand for a `'static` value in generated Rust |
/// | `src/generated/unpack.rs` | That value, from the literals |
/// | `src/watch/leak.rs` | A `'static` value at run time, for hot reload |
/// | `build-support/src/wire.rs` | The bytes in the cache |
///
/// A record's fields come in up to three groups:
///
/// - The first are embedded in programs.
/// - So are those under `seldom`. rustc pays for each field that it unpacks, so a record in which
///   they are all zero, false or empty is packed without them.
/// - Those under `tools` are only in the owned form.
///
/// Each reader says what three of the types are: `Text`, `List<T>`, and `LayoutId`, which leads to
/// a `Layout`. `records!(for_tools reader)` gives the records that have only an owned form, and
/// `records!(for_lists reader)` each `T` of which a program has lists, the most usual first.
#[doc(hidden)]
#[macro_export]
macro_rules! records {
    (for_lists $reader:ident) => {
        $reader! {
            texts: Text,
            pairs: (u32, u32),
            varyings: Varying,
            descriptors: Descriptor,
            layouts: Layout,
            members: Member,
            words: u32,
            spec_constants: SpecConstant,
            binaries: Binary,
            statistics: (Text, u32),
            buffers: BufferArgument,
            slots: Slot,
            spec_figures: Option<SpecFigure>,
            ray_data: RayData,
        }
    };
    (for_tools $reader:ident) => {
        $reader! {
            /// A scalar, vector or matrix type.
            #[derive(Copy, Eq, Hash)]
            Numeric {
                /// What each component is.
                kind: ScalarKind,
                /// The bytes that each component takes in memory.
                component_size: u32,
                /// 1 unless it is a matrix.
                columns: u32,
                /// 1 for a scalar, and over 4 only for a long vector.
                rows: u32,
            };

            /// A constant that is exported: see `Options::export`.
            Constant {
                /// Its name and type, as a member at offset 0.
                member: Member,
                /// Its bytes, on a little-endian machine.
                little_endian: List<u8>,
                /// Its bytes, on a big-endian one.
                big_endian: List<u8>,
                /// Whether the options ask for it by name.
                is_named: bool,
            };
        }
    };
    ($reader:ident) => {
        $reader! {
            /// What a shader declares, and what its compiled code does.
            ShaderInfo {
                /// Its pipeline stage.
                stage: Stage,
                /// The size of a workgroup in a compute, task or mesh shader, with specialisation
                /// constants at their defaults.
                workgroup_size: Option<[u32; 3]>,
                /// The descriptors that it declares, in the order of the source. Several may share
                /// a set and binding.
                descriptors: List<Descriptor>,
                /// The push constants that it declares.
                push_constants: Option<PushRange>,
                /// The inputs that it declares, without the built-in ones. A block gives one for
                /// each member.
                inputs: List<Varying>,
                /// The outputs that it declares, likewise.
                outputs: List<Varying>,
                /// The specialisation constants that it declares.
                spec_constants: List<SpecConstant>,
                /// The locations that its code reads, as sorted ranges of a first location and a
                /// count. Between linked stages, locations are not the declared ones.
                inputs_read: List<(u32, u32)>,
                /// The locations that its code writes, likewise.
                outputs_written: List<(u32, u32)>,
                /// The system values and other built-in variables that its code reads, by their
                /// names in SPIR-V.
                builtins_read: List<Text>,
                /// The built-in variables that its code writes, likewise.
                builtins_written: List<Text>,
                /// The bytes of shared memory that its code uses, with specialisation constants at
                /// their defaults.
                shared_memory: u32,
                /// Whether its code may discard a fragment, or demote it to a helper.
                discards: bool,
                /// Whether its code takes derivatives, perhaps by sampling with an implicit level
                /// of detail.
                uses_derivatives: bool,
                /// Whether its code has a control barrier or a memory barrier.
                uses_barriers: bool,
                /// The capabilities that its SPIR-V declares, by name.
                capabilities: List<Text>,
                /// The extensions that its SPIR-V declares.
                extensions: List<Text>,
            } seldom {
                /// Each side of a workgroup, if specialisation constants give it.
                spec_workgroup_size: [Option<SpecFigure>; 3],
                /// The bytes of shared memory, if specialisation constants bear on them.
                spec_shared_memory: Option<SpecFigure>,
                /// The payloads, callable data, hit attributes and shader record that it declares.
                ray_data: List<RayData>,
            } tools {
                /// The constants that it exports.
                constants: List<Constant>,
                /// The structs that it exports.
                exported_structs: List<LayoutId>,
                /// Every block and struct that the application lays out, shader records and buffer
                /// references included. A struct comes after those that it holds by value.
                layouts: List<Layout>,
                /// Whether its code waits for other invocations.
                uses_control_barrier: bool,
                /// Whether its code orders memory accesses.
                uses_memory_barrier: bool,
                /// Whether its code reads push constants.
                uses_push_constants: bool,
            };

            /// A resource that the application binds.
            Descriptor {
                /// The variable's name, or the block's if it has no instance name.
                name: Text,
                /// The GLSL type of one element, such as `sampler2D`, or the block's name.
                type_name: Text,
                /// Its descriptor set.
                set: u32,
                /// Its binding in that set.
                binding: u32,
                /// What is bound there.
                kind: DescriptorKind,
                /// How many: 1 unless it is an array, and `None` for an array with no size.
                count: Option<u32>,
                /// For a buffer, how its block lies in memory.
                layout: Option<LayoutId>,
                /// How the code uses this binding, through any descriptor that is declared there.
                access: Access,
            } seldom {
                /// How many, if specialisation constants give that. `count` is then its default.
                spec_count: Option<SpecFigure>,
                /// For a texture, an image, a texel buffer or an input attachment, its type.
                image: Option<Image>,
                /// For an input attachment, its index in the subpass.
                input_attachment: Option<u32>,
            };

            /// The type of a texture or an image.
            Image {
                /// How its texels are addressed.
                shape: ImageShape,
                /// What the shader reads from it or writes to it.
                texel: ScalarKind,
            } seldom {
                /// Whether it has layers.
                is_arrayed: bool,
                /// Whether it has several samples a texel.
                is_multisampled: bool,
                /// Whether it holds depths to compare with.
                is_depth: bool,
                /// The format that a storage image declares, as the number of a `VkFormat`.
                vk_format: Option<i32>,
            };

            /// A variable through which a ray-tracing stage meets another, or the application.
            RayData {
                /// The variable's name, or the block's if it has no instance name.
                name: Text,
                /// Its GLSL type.
                type_name: Text,
                /// What it is for.
                kind: RayDataKind,
                /// Its size. But for a shader record, this is under the scalar layout, by which
                /// Vulkan counts it against a pipeline's limits.
                size: u32,
            };

            /// How a shader's code uses a binding. Optimising may remove a use.
            Access {
                /// Whether it uses it at all, if only to ask its size.
                is_used: bool,
                /// Whether it reads its contents.
                reads: bool,
            } seldom {
                /// Whether it writes its contents.
                writes: bool,
                /// Whether it does either by an atomic operation.
                is_atomic: bool,
            };

            /// How a block or a struct lies in memory.
            Layout {
                /// Its name.
                name: Text,
                /// Where its last member ends. If that is a runtime array, this is where it starts.
                size: u32,
                /// If it ends in a runtime array, what each element adds to the size.
                runtime_stride: Option<u32>,
                /// Its members, in the order of the source.
                members: List<Member>,
            } seldom {
                /// Its size, if specialisation constants give the length of its last member.
                spec_size: Option<SpecFigure>,
            } tools {
                /// Whether it is a block and not a struct.
                is_block: bool,
                /// The rules that placed its members.
                rules: LayoutRules,
                /// Its alignment under those rules.
                alignment: u32,
            };

            /// A member of a [`Layout`].
            Member {
                /// Its name.
                name: Text,
                /// Its GLSL type, such as `vec3[2]`.
                type_name: Text,
                /// Where it starts.
                offset: u32,
                /// For a matrix or an array of them, the distance between columns, or between rows
                /// if it is row-major.
                matrix_stride: Option<u32>,
            } seldom {
                /// For each array dimension, outermost first, the distance between elements.
                array_strides: List<u32>,
                /// For each array dimension, its length if specialisation constants give it. Empty
                /// if they give none.
                spec_lengths: List<Option<SpecFigure>>,
                /// Whether it is a row-major matrix or an array of them.
                is_row_major: bool,
                /// For a struct or an array of them, how that lies in memory.
                layout: Option<LayoutId>,
            } tools {
                /// For each array dimension, its length; `None` for a runtime array.
                array_lengths: List<Option<u32>>,
                /// Its type without arrays, if that is a scalar, a vector or a matrix.
                numeric: Option<Numeric>,
                /// For a buffer reference or an array of them, the block that it points at.
                pointee: Option<LayoutId>,
                /// The bytes of its type without arrays, up to the end of its last component.
                element_size: u32,
            };

            /// A push-constant block, and the range that a pipeline layout needs for it.
            PushRange {
                /// Where its first member starts, rounded down to a multiple of 4.
                offset: u32,
                /// The bytes from there to the end of its last member, rounded up to a multiple of
                /// 4. See [`Layout::spec_size`] for a block whose end moves.
                size: u32,
                /// How the block lies in memory. Its offsets count from 0, not from the start of
                /// the range.
                layout: LayoutId,
            };

            /// An input or output of a stage.
            Varying {
                /// The variable's name, or the member's.
                name: Text,
                /// Its GLSL type, without the array dimension that counts a primitive's vertices.
                type_name: Text,
                /// Its first location.
                location: u32,
                /// How many locations it takes.
                locations: u32,
            } seldom {
                /// Its first component in each location.
                component: u32,
                /// Its first location, if that follows a member of its block that specialisation
                /// constants size.
                spec_location: Option<SpecFigure>,
                /// How many locations it takes, if specialisation constants size it.
                spec_locations: Option<SpecFigure>,
            } tools {
                /// Its type without arrays, unless that is a struct.
                numeric: Option<Numeric>,
                /// The length of each array dimension in `type_name`, outermost first.
                array_lengths: List<u32>,
            };

            /// A value that the application may set when it creates a pipeline.
            SpecConstant {
                /// Its name. One that only sizes the workgroup is `local_size_x`, `local_size_y` or
                /// `local_size_z`.
                name: Text,
                /// Its GLSL type.
                type_name: Text,
                /// Its `constant_id`.
                id: u32,
                /// The bits of its default, zero-extended.
                default_bits: u64,
            } tools {
                /// Its type.
                numeric: Numeric,
                /// Its default, if it is a float of any format.
                default_float: Option<f64>,
            };

            /// A length, a count or a size that specialisation constants give.
            SpecFigure {
                /// The constants that bear on it.
                constants: List<SpecConstant>,
                /// What it is while they have their defaults.
                default_value: u32,
                /// If there is one constant and the figure is linear in it, what the figure gains
                /// when that gains 1.
                step: Option<i32>,
            } seldom {
                /// Without a `step`, an expression that changes as the figure does, or nothing if
                /// it cannot be followed. It is in postfix order, in pairs of an opcode of SPIR-V
                /// and, for a constant, its value or its id.
                formula: List<(u32, u32)>,
            };

            /// Where a resource is bound. A generated module has one in `bindings` for each
            /// descriptor.
            Binding {
                /// The descriptor set.
                set: u32,
                /// The binding in that set.
                binding: u32,
            };

            /// The one argument of a CUDA or HIP kernel: a block of little-endian bytes, passed by
            /// value.
            ///
            /// It starts with the number of workgroups, as three `u32`. It is the same for every
            /// target.
            Arguments {
                /// Every uniform and storage buffer that the shader declares, ordered by set,
                /// binding and element.
                buffers: List<BufferArgument>,
                /// Where the push-constant block starts.
                push_constants: u32,
                /// The size of the whole.
                size: u32,
            };

            /// The place of one buffer in [`Arguments`].
            BufferArgument {
                /// Its descriptor set.
                set: u32,
                /// Its binding.
                binding: u32,
                /// Its index in an array of blocks.
                element: u32,
                /// Where its device address lies, as a `u64`. Its size in bytes follows, as
                /// another.
                offset: u32,
            };

            /// Where one buffer, texture or sampler is bound in WGSL, MSL or HLSL. A combined
            /// sampler has two.
            Slot {
                /// The descriptor that it stands for, if there is one.
                source: Option<Binding>,
                /// Its index in an array of descriptors.
                element: u32,
                /// What is bound there.
                kind: SlotKind,
                /// Its `@group` in WGSL, or its space in HLSL. In MSL it is 0.
                group: u32,
                /// Its `@binding` in WGSL, its register in HLSL, or in MSL its index among the
                /// buffers, textures or samplers.
                index: u32,
                /// How WGSL declares it: `texture_2d<f32>` or `sampler_comparison`, say, or for a
                /// buffer `storage, read`.
                type_name: Text,
                /// For a texture, that the shader may filter it. For a sampler, that it may be one
                /// that filters: WebGPU forbids that with a texture of integers, or of depths
                /// unless it compares.
                filters: bool,
                /// Whether the shader may write what is bound there.
                is_writable: bool,
            } seldom {
                /// Whether the shader may only write it.
                is_write_only: bool,
                /// Whether it is a sampler that compares.
                compares: bool,
                /// For a texture or a storage image, its type in WGSL.
                image: Option<Image>,
            };
        }
    };
}
