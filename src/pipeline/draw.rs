//! Drawing a picture.

use std::sync::Arc;

use image::{DynamicImage, RgbaImage};
use softlane_device::rasterizer::{
    self, Blend, BlendEquation, BlendFactor, BlendOp, CullMode, FrontFace, MAX_SIZE, Multisample, PolygonMode,
    Rasterization, Rect, Viewport,
};
use softlane_device::texel::{CompareOp, Format, ImageLayout, ViewKind};
use softlane_device::{
    self as device, BindPoint, DrawCall, GraphicsState, Output, Recorder, RenderTarget, Rendering, Setting,
};
use softlane_shader::{InterfaceMember, ScalarKind, Slot, Stage};

use super::error::{Result, invalid};
use super::stored::StoredImage;
use super::{Cull, Draw, Pipeline, Pixels, Topology};
use crate::check::Level;
use crate::data::scalar_count;

/// The attachments of draws, which are kept from one to the next.
pub struct Canvas {
    color: StoredImage,
    multisampled: Option<StoredImage>,
    depth: StoredImage,
}

impl Canvas {
    fn new(layout: ImageLayout) -> Result<Self> {
        let image = |format, samples| StoredImage::new(ImageLayout { format, samples, ..layout }, ViewKind::D2);
        let multisampled = (layout.samples > 1).then(|| image(layout.format, layout.samples)).transpose()?;
        Ok(Self { color: image(layout.format, 1)?, multisampled, depth: image(Format::D32_SFLOAT, layout.samples)? })
    }

    fn layout(&self) -> ImageLayout {
        self.multisampled.as_ref().unwrap_or(&self.color).layout()
    }

    fn rendering(&self, draw: &Draw, has_depth: bool) -> Rendering {
        let target = |image: &StoredImage, clear: [f32; 4], store| RenderTarget {
            view: image.view.clone(),
            clear: Some(clear.map(f32::to_bits)),
            kept_views: 0,
            store,
            resolve: None,
        };
        let color = match &self.multisampled {
            Some(samples) => {
                RenderTarget { resolve: Some(self.color.view.clone()), ..target(samples, draw.clear, false) }
            }
            None => target(&self.color, draw.clear, true),
        };
        let area = Rect::new([0; 2], [draw.width, draw.height]);
        let depth = has_depth.then(|| target(&self.depth, [1.0; 4], false));
        let mut rendering = Rendering { area, layers: 1, depth, ..Rendering::default() };
        rendering.colors[draw.location as usize] = Some(color);
        rendering
    }
}

impl Pipeline {
    /// Draws a picture: `[width, height]`, or a [`Draw`] with more settings.
    ///
    /// With only a fragment shader, that covers the picture, and a `vec2` input runs from (0, 0) to (1, 1) over it.
    /// Uniforms with Shadertoy's names, such as `iResolution` and `iTime`, are filled in unless they have been set.
    ///
    /// ```
    /// # use softlane::{Pipeline, Stage};
    /// let mut pipeline = Pipeline::glsl(Stage::Fragment, "
    ///     void mainImage(out vec4 color, in vec2 pixel) { color = vec4(floor(pixel) / (iResolution.xy - 1.), 0, 0); }
    /// ")?;
    /// let picture = pipeline.draw([64, 32])?;
    /// assert_eq!(picture[(0, 0)].0, [0, 255, 0, 255], "Shadertoy's y points up, and its alpha is ignored");
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn draw(&mut self, draw: impl Into<Draw>) -> Result<RgbaImage> {
        Ok(self.render(draw)?.rendered()?.into_rgba8())
    }

    /// As [`draw`](Self::draw), but leaves the picture for [`rendered`](Self::rendered).
    pub fn render(&mut self, draw: impl Into<Draw>) -> Result<&mut Self> {
        let draw = draw.into();
        let layout = canvas_layout(&draw)?;
        let shaders = &self.link(BindPoint::Graphics)?.shaders;
        let modes = shaders.iter().map(|shader| shader.modes().tessellation).reduce(|all, next| all.merge(next));
        let is_tessellated = shaders.iter().any(|shader| shader.stage() == Stage::TessellationControl);
        let patch_size = is_tessellated.then(|| draw.patch_size.or(modes?.output_vertices)).flatten();
        self.default_to_screen(patch_size)?;
        self.fill_in_uniforms(&draw)?;

        let pipeline = self.graphics_pipeline(&draw)?;
        let mut recorder = self.record_bindings(&pipeline)?;
        let canvas = self.canvas.take().filter(|canvas| canvas.layout() == layout);
        let canvas = canvas.map_or_else(|| Canvas::new(layout), Ok)?;
        let has_depth = draw.depth_test && !self.is_flat();
        recorder.begin_rendering(canvas.rendering(&draw, has_depth))?;
        self.canvas = Some(canvas);
        self.settings(&draw, patch_size).try_for_each(|setting| recorder.set(setting))?;
        self.record_draw(&mut recorder, &draw, patch_size)?;
        recorder.end_rendering();
        self.run(recorder).map(|()| self)
    }

    /// The picture of the last draw, even if checking found mistakes in it. It holds floats for [`Pixels::Float`].
    pub fn rendered(&self) -> Result<DynamicImage> {
        let picture = self.canvas.as_ref().and_then(|canvas| canvas.color.picture(self.y_up));
        picture.ok_or_else(|| invalid!("nothing has been drawn"))?
    }

    fn graphics_pipeline(&mut self, draw: &Draw) -> Result<Arc<device::Pipeline>> {
        let key = (draw.samples, draw.location, draw.blend, draw.wireframe);
        if let Some(pipeline) = self.linked().pipeline.clone().filter(|_| self.linked().drawn_with == key) {
            return Ok(pipeline);
        }
        self.check_inputs()?;
        let mut outputs = vec![Output { write_mask: 0, blend: None }; draw.location as usize];
        outputs.push(Output { write_mask: self.write_mask(draw.location)?, blend: draw.blend.then_some(OVER) });
        let linked = self.linked();
        let fetches = (0..).zip(linked.attributes()).map(|(binding, attribute)| attribute.fetches(binding));
        let polygon_mode = if draw.wireframe { PolygonMode::Line } else { PolygonMode::Fill };
        let state = GraphicsState {
            attributes: fetches.collect::<Result<Vec<_>>>()?.concat(),
            lower_left_domain: self.y_up,
            rasterization: Rasterization { polygon_mode, symmetric_depth: self.y_up, ..Rasterization::default() },
            multisample: Multisample { samples: draw.samples, ..Multisample::default() },
            outputs,
            ..GraphicsState::default()
        };
        let pipeline = device::Pipeline::graphics(&self.device, &linked.layout, linked.shaders.clone(), state)?;
        let linked = self.link(BindPoint::Graphics)?;
        (linked.pipeline, linked.drawn_with) = (Some(pipeline.clone()), key);
        Ok(pipeline)
    }

    /// Refuses an input that the stage before does not write. Checking mode reports that by itself.
    fn check_inputs(&self) -> Result<()> {
        let (entries, shaders) = (self.stages.graphics()?, &self.linked().shaders);
        for (pair, entry) in shaders.windows(2).zip(&entries[1..]).filter(|_| self.config().checks.level == Level::Off)
        {
            let is_unfed = |input: &&InterfaceMember| {
                let has = |varyings: &[softlane_shader::Varying]| varyings.iter().any(|it| it.slot == input.first.slot);
                input.locations > 0 && has(pair[1].inputs()) && !has(pair[0].outputs())
            };
            if let Some(input) = entry.interface.inputs.iter().find(is_unfed) {
                let [before, stage] = [&pair[0], &pair[1]].map(|shader| shader.stage().name());
                return Err(invalid!("the {before} shader has no output for the {stage} shader's `{}`", input.path));
            }
        }
        Ok(())
    }

    /// The channels that the fragment shader's output has. The others keep the clear colour.
    fn write_mask(&self, wanted: u32) -> Result<u32> {
        let fragment = self.stages.entry_point(Stage::Fragment)?;
        let (mut mask, mut others) = (0, Vec::new());
        for output in fragment.iter().flat_map(|entry| &entry.interface.outputs) {
            let Slot::Location { location, component } = output.first.slot else { continue };
            if !(location..location + output.locations).contains(&wanted) {
                others.push(format!("`{}` at {location}", output.path));
            } else if output.layout.scalar().is_some_and(|ty| ty.kind == ScalarKind::Float) {
                mask |= ((1 << scalar_count(output.layout.array_element()).min(4)) - 1) << component;
            } else {
                return Err(invalid!("the output `{} {}` is not a colour of floats", output.layout, output.path));
            }
        }
        if mask == 0 && !others.is_empty() {
            return Err(invalid!("there is no output at location {wanted}; the shader has {}", others.join(", ")));
        }
        Ok(mask & 0xf)
    }

    fn settings(&self, draw: &Draw, patch_size: Option<u32>) -> impl Iterator<Item = Setting> {
        let (width, height) = (draw.width as f32, draw.height as f32);
        let topology = match draw.topology {
            _ if patch_size.is_some() => rasterizer::Topology::PatchList,
            Topology::Points => rasterizer::Topology::PointList,
            Topology::Lines => rasterizer::Topology::LineList,
            Topology::LineStrip => rasterizer::Topology::LineStrip,
            Topology::Triangles => rasterizer::Topology::TriangleList,
            Topology::TriangleStrip => rasterizer::Topology::TriangleStrip,
            Topology::TriangleFan => rasterizer::Topology::TriangleFan,
        };
        let cull = match draw.cull {
            Cull::None => CullMode::None,
            Cull::Front => CullMode::Front,
            Cull::Back => CullMode::Back,
        };
        [
            Setting::Viewport(0, Viewport { width, height, max_depth: 1.0, ..Viewport::default() }),
            Setting::Scissor(0, Rect::new([0; 2], [draw.width, draw.height])),
            Setting::LineWidth(1.0),
            Setting::Topology(topology),
            Setting::PatchSize(patch_size.unwrap_or(0)),
            Setting::CullMode(cull),
            // Front faces run counter-clockwise in the finished picture.
            Setting::FrontFace(if self.y_up { FrontFace::Clockwise } else { FrontFace::CounterClockwise }),
            Setting::DepthTest(true),
            Setting::DepthWrite(true),
            Setting::DepthCompare(CompareOp::LessOrEqual),
        ]
        .into_iter()
    }

    fn record_draw(&self, recorder: &mut Recorder, draw: &Draw, patch_size: Option<u32>) -> Result<()> {
        for (binding, attribute) in (0..).zip(self.linked().attributes()) {
            recorder.bind_vertices(binding, self.buffers.get(&attribute.place).map(|it| it.range()).transpose()?)?;
            recorder.set(Setting::VertexStride { binding, stride: attribute.element().map_or(0, |it| it.size) })?;
        }
        let (indices, vertices) = (self.vertices.indices.as_ref(), self.vertex_count()?);
        recorder.bind_indices(indices.map(|indices| indices.range()).transpose()?, 4)?;
        let available = indices.map(|indices| (indices.size() / 4) as u32).or(vertices);
        let count = draw.vertices.or(available).or(patch_size).unwrap_or(3);
        if let Some(available) = available.filter(|&available| count > available) {
            return Err(invalid!("the draw takes {count} vertices, and there are only {available}"));
        }
        let (instance_count, vertex_offset) = (draw.instances, indices.map(|_| 0));
        recorder.draw(DrawCall { first: 0, count, first_instance: 0, instance_count, vertex_offset });
        Ok(())
    }
}

/// Blends by the source's alpha.
const OVER: Blend = {
    let alpha =
        BlendEquation { source: BlendFactor::One, destination: BlendFactor::OneMinusSrcAlpha, op: BlendOp::Add };
    Blend { color: BlendEquation { source: BlendFactor::SrcAlpha, ..alpha }, alpha }
};

fn canvas_layout(draw: &Draw) -> Result<ImageLayout> {
    let &Draw { width, height, samples, location, .. } = draw;
    if ![width, height].iter().all(|side| (1..=MAX_SIZE).contains(side)) {
        return Err(invalid!("a picture has 1 to {MAX_SIZE} pixels on a side, not {width}x{height}"));
    }
    if location as usize >= device::limits::COLOR_ATTACHMENTS {
        return Err(invalid!("there is no output at location {location}"));
    }
    let format = match draw.pixels {
        Pixels::Unorm => Format::R8G8B8A8_UNORM,
        Pixels::Srgb => Format::R8G8B8A8_SRGB,
        Pixels::Float => Format::R32G32B32A32_SFLOAT,
    };
    Ok(ImageLayout { format, extent: [width, height, 1], levels: 1, layers: 1, samples })
}
