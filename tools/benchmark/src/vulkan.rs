//! Has a Vulkan driver compile pipelines, and reads its statistics. Nothing is run.
#![allow(unsafe_code, reason = "calls to the driver")]

use std::collections::BTreeMap;
use std::io::Cursor;

use ash::khr::pipeline_executable_properties as executables;
use ash::vk;

use crate::Result;
use crate::measure::own_cpu_seconds;

/// One binding of a pipeline's layout.
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: vk::DescriptorType,
    pub count: u32,
}

/// A vertex attribute or a colour attachment, of four 32-bit components.
pub struct Slot {
    pub location: u32,
    pub format: vk::Format,
}

/// All of a pipeline but the shader that is measured.
#[derive(Default)]
pub struct Pipeline {
    /// The stage of that shader.
    pub stage: vk::ShaderStageFlags,
    /// For a vertex or fragment shader, the SPIR-V of the other of the two.
    pub partner: Vec<u8>,
    pub bindings: Vec<Binding>,
    pub push_bytes: u32,
    /// In order of location, as are the attachments.
    pub attributes: Vec<Slot>,
    pub attachments: Vec<Slot>,
}

/// A device, which stays open until the process ends.
pub struct Device {
    pub name: String,
    device: ash::Device,
    executables: executables::Device,
    /// Keeps the library loaded.
    _entry: ash::Entry,
}

// SAFETY, throughout: each handle comes from this device and is destroyed after its last use, and
// ash's lifetimes keep what each structure points at alive for the call.
impl Device {
    /// The first device that reports statistics, with every feature that it has.
    pub fn open() -> Result<Device> {
        let entry = unsafe { ash::Entry::load() }?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = unsafe { entry.create_instance(&info, None) }?;
        for physical in unsafe { instance.enumerate_physical_devices() }? {
            let properties = unsafe { instance.get_physical_device_properties(physical) };
            let offered = unsafe { instance.enumerate_device_extension_properties(physical) }?;
            let reports = offered
                .iter()
                .any(|it| it.extension_name_as_c_str() == Ok(executables::NAME));
            if !reports || properties.api_version < vk::API_VERSION_1_3 {
                continue;
            }
            let mut of_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut of_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut of_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut statistics =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut of_1_1)
                .push_next(&mut of_1_2)
                .push_next(&mut of_1_3)
                .push_next(&mut statistics);
            unsafe { instance.get_physical_device_features2(physical, &mut features) };
            // Robustness adds checks that would be counted with the shader.
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [executables::NAME.as_ptr()];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = unsafe { instance.create_device(physical, &info, None) }?;
            return Ok(Device {
                name: properties
                    .device_name_as_c_str()?
                    .to_string_lossy()
                    .into_owned(),
                executables: executables::Device::new(&instance, &device),
                device,
                _entry: entry,
            });
        }
        Err("no Vulkan 1.3 device has VK_KHR_pipeline_executable_properties".into())
    }

    /// The driver's counts for `spirv` in `pipeline`, by name, and the CPU time to create it.
    pub fn statistics(&self, pipeline: &Pipeline, spirv: &[u8]) -> Result<Vec<(String, f64)>> {
        let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
        let (mut figures, milliseconds) = self.inspect(pipeline, spirv, flags, Device::counts)?;
        figures.push(("CPU ms to create pipelines".to_owned(), milliseconds));
        Ok(figures)
    }

    /// The driver's listing of its code for `spirv` in `pipeline`.
    pub fn listing(&self, pipeline: &Pipeline, spirv: &[u8]) -> Result<String> {
        let flags = vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        Ok(self.inspect(pipeline, spirv, flags, Device::assembly)?.0)
    }

    /// What `read` finds in the code for `spirv`, and the CPU milliseconds to create its pipeline.
    fn inspect<T>(
        &self,
        pipeline: &Pipeline,
        spirv: &[u8],
        flags: vk::PipelineCreateFlags,
        read: fn(&Device, &vk::PipelineExecutableInfoKHR) -> Result<T>,
    ) -> Result<(T, f64)> {
        let sets = self.set_layouts(&pipeline.bindings)?;
        let range = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(pipeline.push_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&range[..usize::from(pipeline.push_bytes > 0)]);
        let layout = unsafe { self.device.create_pipeline_layout(&info, None) }?;
        let mut stages = vec![self.stage(pipeline.stage, spirv)?];
        if !pipeline.partner.is_empty() {
            let both = vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT;
            stages.push(self.stage(both ^ pipeline.stage, &pipeline.partner)?);
        }

        let started = own_cpu_seconds()?;
        let created = self.create(pipeline, &stages, layout, flags)?;
        let milliseconds = (own_cpu_seconds()? - started) * 1e3;
        let found = read(self, &self.executable(created, pipeline.stage)?)?;

        unsafe {
            self.device.destroy_pipeline(created, None);
            self.device.destroy_pipeline_layout(layout, None);
            for stage in stages {
                self.device.destroy_shader_module(stage.module, None);
            }
            for set in sets {
                self.device.destroy_descriptor_set_layout(set, None);
            }
        }
        Ok((found, milliseconds))
    }

    fn set_layouts(&self, bindings: &[Binding]) -> Result<Vec<vk::DescriptorSetLayout>> {
        let count = bindings.iter().map(|it| it.set + 1).max().unwrap_or(0);
        let mut layouts = Vec::new();
        for set in 0..count {
            // A shader may declare several views of one binding.
            let mut by_number = BTreeMap::new();
            for binding in bindings.iter().filter(|it| it.set == set) {
                let entry = vk::DescriptorSetLayoutBinding::default()
                    .binding(binding.binding)
                    .descriptor_type(binding.kind)
                    .descriptor_count(binding.count)
                    .stage_flags(vk::ShaderStageFlags::ALL);
                by_number.insert(binding.binding, entry);
            }
            let entries: Vec<_> = by_number.into_values().collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            layouts.push(unsafe { self.device.create_descriptor_set_layout(&info, None) }?);
        }
        Ok(layouts)
    }

    fn stage(
        &self,
        stage: vk::ShaderStageFlags,
        spirv: &[u8],
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let words = ash::util::read_spv(&mut Cursor::new(spirv))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let module = unsafe { self.device.create_shader_module(&info, None) }?;
        Ok(vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module)
            .name(c"main"))
    }

    fn create(
        &self,
        pipeline: &Pipeline,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
        flags: vk::PipelineCreateFlags,
    ) -> Result<vk::Pipeline> {
        let no_cache = vk::PipelineCache::null();
        if let [stage] = *stages {
            let info = vk::ComputePipelineCreateInfo::default()
                .flags(flags)
                .stage(stage)
                .layout(layout);
            let created = unsafe {
                self.device
                    .create_compute_pipelines(no_cache, &[info], None)
            };
            return Ok(created.map_err(|(_, error)| error)?[0]);
        }

        let attribute = |slot: &Slot| vk::VertexInputAttributeDescription {
            location: slot.location,
            binding: 0,
            format: slot.format,
            offset: 16 * slot.location,
        };
        let attributes: Vec<_> = pipeline.attributes.iter().map(attribute).collect();
        let stride = attributes.last().map_or(0, |last| last.offset + 16);
        let buffers = [vk::VertexInputBindingDescription::default().stride(stride)];
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewport_count(1)
            .scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);

        // Every output has somewhere to go, `gl_FragDepth` too, so that none is dropped.
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let mut formats = Vec::new();
        for slot in &pipeline.attachments {
            formats.resize(slot.location as usize, vk::Format::UNDEFINED);
            formats.push(slot.format);
        }
        let written = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let attachments = vec![written; formats.len()];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(vk::Format::D32_SFLOAT);

        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(flags)
            .stages(stages)
            .layout(layout)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .dynamic_state(&dynamic)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .push_next(&mut rendering);
        let created = unsafe {
            self.device
                .create_graphics_pipelines(no_cache, &[info], None)
        };
        Ok(created.map_err(|(_, error)| error)?[0])
    }

    /// The code for `stage`.
    fn executable(
        &self,
        pipeline: vk::Pipeline,
        stage: vk::ShaderStageFlags,
    ) -> Result<vk::PipelineExecutableInfoKHR<'static>> {
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
        let all = unsafe { self.executables.get_pipeline_executable_properties(&info) }?;
        let index = all.iter().position(|it| it.stages.contains(stage));
        Ok(vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipeline)
            .executable_index(index.ok_or("the driver made no code for the stage")? as u32))
    }

    /// The representation of some code that RADV calls its assembly.
    fn assembly(&self, info: &vk::PipelineExecutableInfoKHR) -> Result<String> {
        let all = unsafe {
            self.executables
                .get_pipeline_executable_internal_representations(info)
        };
        // That gave only their sizes. A second call fills the buffers that they point at.
        let mut all = all?;
        let mut texts: Vec<Vec<u8>> = all.iter().map(|it| vec![0; it.data_size]).collect();
        for (representation, text) in all.iter_mut().zip(&mut texts) {
            representation.p_data = text.as_mut_ptr().cast();
        }
        let fill = self
            .executables
            .fp()
            .get_pipeline_executable_internal_representations_khr;
        let mut count = all.len() as u32;
        unsafe { fill(self.device.handle(), info, &mut count, all.as_mut_ptr()) }.result()?;
        let index = all
            .iter()
            .position(|it| it.name_as_c_str() == Ok(c"Assembly"));
        let text = &texts[index.ok_or("the driver gives no assembly")?];
        Ok(String::from_utf8_lossy(text)
            .trim_end_matches('\0')
            .to_owned())
    }

    /// The statistics of some code that are counts.
    fn counts(&self, info: &vk::PipelineExecutableInfoKHR) -> Result<Vec<(String, f64)>> {
        let mut counts = Vec::new();
        for statistic in unsafe { self.executables.get_pipeline_executable_statistics(info) }? {
            let name = statistic.name_as_c_str()?.to_string_lossy().into_owned();
            // A total of hashes says nothing.
            if statistic.format == vk::PipelineExecutableStatisticFormatKHR::UINT64
                && !name.to_lowercase().contains("hash")
            {
                // SAFETY: the format says which member of the union is set.
                counts.push((name, unsafe { statistic.value.u64 } as f64));
            }
        }
        Ok(counts)
    }
}
