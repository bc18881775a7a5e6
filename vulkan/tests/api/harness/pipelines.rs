use ash::vk::{self, PipelineBindPoint as Point, ShaderStageFlags as Stages};
use glslang::{Compiler, CompilerOptions, ShaderInput, ShaderSource, ShaderStage, SpirvVersion, Target, VulkanVersion};

use super::{Gpu, Image, RGBA8, area, own};

/// A triangle over the whole viewport, at a depth of a tenth of its instance index.
const FULL_SCREEN: &str = "
    layout(location = 0) flat out int instance;
    void main() {
        instance = gl_InstanceIndex;
        gl_PointSize = 1.0;
        gl_Position = vec4(vec2(gl_VertexIndex % 3 & 1, gl_VertexIndex % 3 >> 1) * 4.0 - 1.0, 0.1 * instance, 1.0);
    }";

/// Makes the bits of an RGBA8 texel equal to the instance index.
const COLORED: &str = "
    layout(location = 0) flat in int instance;
    layout(location = 0) out vec4 color;
    void main() { color = unpackUnorm4x8(instance); }";

/// The viewport and the scissor are always dynamic.
pub struct Graphics<'a> {
    pub vertex: &'a str,
    /// With a patch size of three, unless that is dynamic.
    pub tessellation: Option<[&'a str; 2]>,
    pub geometry: Option<&'a str>,
    pub fragment: &'a str,
    pub topology: vk::PrimitiveTopology,
    pub colors: &'a [vk::Format],
    pub alpha_to_one: bool,
    pub sets: &'a [vk::DescriptorSetLayout],
    pub input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub dynamic: &'a [vk::DynamicState],
    pub samples: vk::SampleCountFlags,
    pub depth_stencil: vk::Format,
    pub logic_op: bool,
    pub view_mask: u32,
    pub subpass: (vk::RenderPass, u32),
    pub lines: vk::PipelineRasterizationLineStateCreateInfoKHR<'a>,
    pub provoking: vk::ProvokingVertexModeEXT,
    pub depth_clip: bool,
    pub symmetric_depth: bool,
    /// Each of the four parts is a library first.
    pub linked: bool,
}

impl Default for Graphics<'_> {
    fn default() -> Self {
        let (sets, input, dynamic, depth_stencil, logic_op, view_mask, subpass) = Default::default();
        let (vertex, fragment, samples) = (FULL_SCREEN, COLORED, vk::SampleCountFlags::TYPE_1);
        let (tessellation, geometry, alpha_to_one) = Default::default();
        let (topology, colors) = (vk::PrimitiveTopology::TRIANGLE_LIST, &[RGBA8]);
        Self {
            vertex,
            tessellation,
            geometry,
            fragment,
            topology,
            colors,
            alpha_to_one,
            sets,
            input,
            dynamic,
            samples,
            depth_stencil,
            logic_op,
            view_mask,
            subpass,
            lines: Default::default(),
            provoking: Default::default(),
            depth_clip: true,
            symmetric_depth: false,
            linked: false,
        }
    }
}

pub fn compile(stage: ShaderStage, text: &str) -> Vec<u32> {
    let extensions = ["buffer_reference", "multiview", "nonuniform_qualifier", "samplerless_texture_functions"];
    let extensions = extensions.map(|name| format!("#extension GL_EXT_{name} : enable\n")).concat();
    let header = "#version 460
            #extension GL_ARB_shader_viewport_layer_array : enable
            #extension GL_ARB_shader_stencil_export : enable
            #extension GL_KHR_shader_subgroup_arithmetic : enable\n";
    let source = ShaderSource::from([header, &extensions, text].concat());
    let target = Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
    let options = CompilerOptions { target, ..Default::default() };
    let input = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None).unwrap();
    Compiler::acquire().unwrap().create_shader(input).unwrap().compile().unwrap()
}

impl Gpu {
    fn stage(&self, stage: ShaderStage, flags: Stages, text: &str) -> vk::PipelineShaderStageCreateInfo<'static> {
        let code = compile(stage, text);
        let module =
            own!(self, create_shader_module, destroy_shader_module, vk::ShaderModuleCreateInfo::default().code(&code));
        vk::PipelineShaderStageCreateInfo::default().stage(flags).module(module).name(c"main")
    }

    /// Bindings are numbered from zero. `flags` apply to each.
    pub fn set_layout(
        &self,
        bindings: &[(vk::DescriptorType, u32)],
        layout_flags: vk::DescriptorSetLayoutCreateFlags,
        flags: vk::DescriptorBindingFlags,
    ) -> vk::DescriptorSetLayout {
        let binding = |(binding, &(descriptor_type, descriptor_count))| vk::DescriptorSetLayoutBinding {
            binding,
            descriptor_type,
            descriptor_count,
            stage_flags: Stages::FRAGMENT
                | if descriptor_type == vk::DescriptorType::INPUT_ATTACHMENT {
                    Stages::empty()
                } else {
                    Stages::COMPUTE
                },
            ..Default::default()
        };
        let (flags, bindings): (_, Vec<_>) = (vec![flags; bindings.len()], (0..).zip(bindings).map(binding).collect());
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).flags(layout_flags);
        own!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info.push_next(&mut flags))
    }

    pub fn set(
        &self,
        bindings: &[(vk::DescriptorType, u32)],
        flags: vk::DescriptorBindingFlags,
    ) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let late = flags.contains(vk::DescriptorBindingFlags::UPDATE_AFTER_BIND);
        let layout_flags =
            if late { vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL } else { Default::default() };
        let layouts = [self.set_layout(bindings, layout_flags, flags)];
        let sizes: Vec<_> =
            bindings.iter().map(|&(ty, count)| vk::DescriptorPoolSize { ty, descriptor_count: count.max(1) }).collect();
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(4);
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes).push_next(&mut inline);
        let pool = own!(
            self,
            create_descriptor_pool,
            destroy_descriptor_pool,
            info.flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
        );
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        (layouts[0], unsafe { self.allocate_descriptor_sets(&info) }.unwrap()[0])
    }

    pub fn write(&self, set: vk::DescriptorSet, binding: u32, ty: vk::DescriptorType, what: vk::WriteDescriptorSet) {
        unsafe { self.update_descriptor_sets(&[what.dst_set(set).dst_binding(binding).descriptor_type(ty)], &[]) };
    }

    /// With 16 bytes of push constants.
    pub fn layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let ranges = [vk::PushConstantRange { stage_flags: Stages::ALL, offset: 0, size: 16 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&ranges);
        own!(self, create_pipeline_layout, destroy_pipeline_layout, info)
    }

    fn keep(&self, pipeline: vk::Pipeline) -> vk::Pipeline {
        self.on_drop(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
        pipeline
    }

    pub fn compute(&self, layout: vk::PipelineLayout, text: &str) -> vk::Pipeline {
        let info =
            vk::ComputePipelineCreateInfo::default().flags(vk::PipelineCreateFlags::DISPATCH_BASE).layout(layout);
        let info = info.stage(self.stage(ShaderStage::Compute, Stages::COMPUTE, text));
        self.keep(unsafe { self.create_compute_pipelines(Default::default(), &[info], None) }.unwrap()[0])
    }

    /// Records one workgroup of a shader with one set.
    pub fn dispatch(
        &self,
        cmd: vk::CommandBuffer,
        (layout, set): (vk::DescriptorSetLayout, vk::DescriptorSet),
        offsets: &[u32],
        text: &str,
    ) {
        let layout = self.layout(&[layout]);
        unsafe {
            self.cmd_bind_pipeline(cmd, Point::COMPUTE, self.compute(layout, text));
            self.cmd_bind_descriptor_sets(cmd, Point::COMPUTE, layout, 0, &[set], offsets);
            self.cmd_dispatch(cmd, 1, 1, 1);
        }
    }

    pub fn graphics(&self, graphics: Graphics) -> Result<vk::Pipeline, vk::Result> {
        let stages = [
            (ShaderStage::Vertex, Stages::VERTEX, Some(graphics.vertex)),
            (ShaderStage::TesselationControl, Stages::TESSELLATION_CONTROL, graphics.tessellation.map(|it| it[0])),
            (
                ShaderStage::TesselationEvaluation,
                Stages::TESSELLATION_EVALUATION,
                graphics.tessellation.map(|it| it[1]),
            ),
            (ShaderStage::Geometry, Stages::GEOMETRY, graphics.geometry),
            (ShaderStage::Fragment, Stages::FRAGMENT, Some(graphics.fragment)),
        ];
        let stages =
            Vec::from_iter(stages.into_iter().filter_map(|(stage, flags, text)| Some(self.stage(stage, flags, text?))));
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(graphics.topology);
        let mut depth =
            vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(graphics.symmetric_depth);
        let viewport = vk::PipelineViewportStateCreateInfo::default().push_next(&mut depth);
        let mut lines = graphics.lines;
        let mut provoking = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
            .provoking_vertex_mode(graphics.provoking);
        let mut clip =
            vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(graphics.depth_clip);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let rasterization = rasterization.push_next(&mut lines).push_next(&mut provoking).push_next(&mut clip);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(graphics.samples)
            .alpha_to_one_enable(graphics.alpha_to_one);
        let depth_stencil = vk::PipelineDepthStencilStateCreateInfo::default();
        let outputs =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend =
            vk::PipelineColorBlendStateCreateInfo::default().attachments(&outputs).logic_op_enable(graphics.logic_op);
        let dynamic =
            [graphics.dynamic, &[vk::DynamicState::VIEWPORT_WITH_COUNT, vk::DynamicState::SCISSOR_WITH_COUNT]].concat();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(graphics.colors)
            .depth_attachment_format(graphics.depth_stencil)
            .stencil_attachment_format(graphics.depth_stencil)
            .view_mask(graphics.view_mask);
        let mut info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&graphics.input)
            .input_assembly_state(&assembly)
            .tessellation_state(&patches)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout(graphics.sets))
            .render_pass(graphics.subpass.0)
            .subpass(graphics.subpass.1)
            .push_next(&mut rendering);
        if graphics.colors.iter().all(|&format| format == vk::Format::UNDEFINED) {
            // The driver must not look at it.
            info.p_color_blend_state = std::ptr::dangling();
        }
        if !graphics.linked {
            return self.create_graphics(info);
        }
        let library = |(part, own): (u32, Stages)| {
            let stages = Vec::from_iter(stages.iter().copied().filter(|it| own.contains(it.stage)));
            let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default()
                .flags(vk::GraphicsPipelineLibraryFlagsEXT::from_raw(part));
            self.create_graphics(info.flags(vk::PipelineCreateFlags::LIBRARY_KHR).stages(&stages).push_next(&mut part))
        };
        let parts = [(1, Stages::empty()), (2, !Stages::FRAGMENT), (4, Stages::FRAGMENT), (8, Stages::empty())];
        let libraries = parts.into_iter().map(library).collect::<Result<Vec<_>, _>>()?;
        let mut libraries = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
        self.create_graphics(vk::GraphicsPipelineCreateInfo::default().layout(info.layout).push_next(&mut libraries))
    }

    fn create_graphics(&self, info: vk::GraphicsPipelineCreateInfo) -> Result<vk::Pipeline, vk::Result> {
        let pipelines = unsafe { self.create_graphics_pipelines(Default::default(), &[info], None) };
        Ok(self.keep(pipelines.map_err(|(_, code)| code)?[0]))
    }

    /// Binds a new pipeline, with a viewport and a scissor that cover `target`.
    pub fn bind_graphics(&self, cmd: vk::CommandBuffer, target: &Image, graphics: Graphics) {
        let vk::Extent3D { width, height, .. } = target.extent;
        unsafe {
            self.cmd_bind_pipeline(cmd, Point::GRAPHICS, self.graphics(graphics).unwrap());
            let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
            self.cmd_set_viewport_with_count(cmd, &[viewport]);
            self.cmd_set_scissor_with_count(cmd, &[area(0, 0, width, height)]);
        }
    }

    /// Renders to the whole of `color`, after clearing it to zero.
    pub fn render(&self, cmd: vk::CommandBuffer, color: &Image, info: vk::RenderingInfo, draws: impl FnOnce()) {
        let (colors, whole) = ([color.attachment(Some([0; 4]))], area(0, 0, color.extent.width, color.extent.height));
        unsafe { self.cmd_begin_rendering(cmd, &info.render_area(whole).layer_count(1).color_attachments(&colors)) };
        draws();
        unsafe { self.cmd_end_rendering(cmd) };
    }

    /// Draws an instance into one pixel of the first row.
    pub fn paint(&self, cmd: vk::CommandBuffer, x: i32, instance: u32) {
        unsafe {
            self.cmd_set_scissor_with_count(cmd, &[area(x, 0, 1, 1)]);
            self.cmd_draw(cmd, 3, 1, 0, instance);
        }
    }
}
