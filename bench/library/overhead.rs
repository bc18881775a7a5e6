//! What the Rust library adds to the device's time: `cargo bench --bench overhead`.
//!
//! Both sides give the same data, run the same SPIR-V and copy the result to a new `Vec`. The bare side knows its
//! offsets and replays one recorded command list, so it does less than any Vulkan program could.

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use softlane::{Pipeline, ShaderSource, Stage};
use softlane_device::rasterizer::{Rect, Viewport};
use softlane_device::texel::{Aspect, Format, ImageLayout, Swizzle, ViewInfo, ViewKind};
use softlane_device::{self as device, *};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Work = Box<dyn FnMut() -> Result<Vec<u8>>>;

const LIMIT_PERCENT: f64 = 5.0;
const TIME_FOR_EACH: Duration = Duration::from_secs(4);

const COMPUTE: &str = "
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { float values[]; };
    layout(push_constant) uniform Params { uint rounds; } params;
    void main() {
        float x = values[gl_GlobalInvocationID.x];
        for (uint i = 0; i < params.rounds; i++) x = sin(x) + 0.5;
        values[gl_GlobalInvocationID.x] = x;
    }";
const VERTEX: &str = "void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0.25, 0.5) * 4 - 1; }";
const FRAGMENT: &str = "
    layout(push_constant) uniform Params { uint rounds; } params;
    layout(location = 0) out vec4 color;
    void main() {
        color = gl_FragCoord / 100;
        for (uint i = 0; i < params.rounds; i++) color = sin(color.yzwx + color);
    }";

fn main() -> Result<ExitCode> {
    let cases = [
        ("dispatch, 16K values, 64 sines each", dispatches(1 << 14, 64)?),
        ("dispatch, 4M values, 1 sine each", dispatches(1 << 22, 1)?),
        ("draw, 256x256, 16 sines a pixel", draws([256, 256], 4)?),
        ("draw, 1920x1080, 4 sines a pixel", draws([1920, 1080], 1)?),
    ];
    let mut worst = f64::MIN;
    for (name, mut sides) in cases {
        assert!(sides[0]()? == sides[1]()?, "{name}: the two sides do different work");
        let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
        while start.elapsed() < TIME_FOR_EACH {
            for (work, times) in sides.iter_mut().zip(&mut times) {
                // The first run of a turn wakes that side's threads.
                work()?;
                let start = Instant::now();
                black_box(work()?);
                times.push(start.elapsed().as_secs_f64() * 1e3);
            }
        }
        let [bare, library] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            // Other programs only ever add time, so the fastest tenth is steadier than the median.
            times[times.len() / 10]
        });
        let added = (library / bare - 1.0) * 100.0;
        println!("{name:<38} device {bare:8.3} ms   library {library:8.3} ms   {added:+5.1}%");
        worst = worst.max(added);
    }
    Ok(if worst < LIMIT_PERCENT { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn shader(device: &Device, stage: Stage, text: &str) -> Result<Arc<Shader>> {
    let module = Module::new(device, ShaderSource::glsl(stage, text).compile()?.words)?;
    Ok(Shader::new(device, &module, "main", stage, &Specialization::default())?)
}

fn run(device: &Device, commands: &Arc<CommandList>) -> Result<()> {
    device.submit(Submission { commands: vec![commands.clone()], ..Submission::default() })?;
    Ok(device.wait_idle()?)
}

fn dispatches(count: u32, rounds: u32) -> Result<[Work; 2]> {
    let values: Arc<[f32]> = (0..count).map(|index| index as f32 / count as f32).collect();
    let (size, groups) = (size_of_val(&*values), [count / 64, 1, 1]);

    let (device, memory, buffer) = (Device::new(Config::from_env()?)?, Memory::new(size)?, Buffer::new(size));
    buffer.bind(&memory, 0)?;
    let kind = DescriptorKind::Buffer;
    let binding = BindingInfo { binding: 0, kind, count: 1, is_variable: false, immutable_samplers: Vec::new() };
    let layouts = [SetLayout::new(vec![binding])?];
    let (set, mut recorder) = (DescriptorSet::new(&layouts[0], 0), Recorder::default());
    set.write(0, 0, [Descriptor { resource: Some(Resource::Buffer(buffer.starting_at(0)?)), sampler: None }])?;
    let compute = shader(&device, Stage::Compute, COMPUTE)?;
    recorder.bind_pipeline(&device::Pipeline::compute(&device, &PipelineLayout::new(&layouts, 4)?, compute)?);
    recorder.bind_set(BindPoint::Compute, 0, &set, &[])?;
    recorder.push_constants(0, &rounds.to_le_bytes())?;
    recorder.dispatch([0; 3], groups);
    let (commands, own) = (recorder.finish(), values.clone());
    let bare = move || {
        memory.span().write(0, bytemuck::cast_slice(&own))?;
        run(&device, &commands)?;
        let mut result = vec![0; size];
        memory.span().read_into(0, &mut result)?;
        Ok(result)
    };

    let mut pipeline = Pipeline::glsl(Stage::Compute, COMPUTE)?;
    let library =
        move || Ok(pipeline.bind("values", &values)?.set("params.rounds", rounds)?.dispatch(groups)?.read("values")?);
    Ok([Box::new(bare), Box::new(library)])
}

fn draws([width, height]: [u32; 2], rounds: u32) -> Result<[Work; 2]> {
    let (device, format, aspect) = (Device::new(Config::from_env()?)?, Format::R8G8B8A8_UNORM, Aspect::Color);
    let image = Image::new(ImageLayout { format, extent: [width, height, 1], levels: 1, layers: 1, samples: 1 })?;
    let memory = Memory::new(image.size())?;
    image.bind(&memory, 0)?;
    let info = ViewInfo { kind: ViewKind::D2, format, aspect, swizzle: Swizzle::IDENTITY, levels: 0..1, layers: 0..1 };
    let view = ImageView::new(&image, info)?;
    let mut rendering = Rendering { area: Rect::new([0; 2], [width, height]), layers: 1, ..Rendering::default() };
    rendering.colors[0] = Some(RenderTarget { view, clear: Some([0; 4]), kept_views: 0, store: true, resolve: None });
    let viewport = Viewport { width: width as f32, height: height as f32, max_depth: 1.0, ..Viewport::default() };
    let settings = vec![Setting::Viewport(0, viewport), Setting::Scissor(0, rendering.area)];
    let state = GraphicsState { outputs: vec![Output { write_mask: 15, blend: None }], settings, ..Default::default() };
    let shaders = vec![shader(&device, Stage::Vertex, VERTEX)?, shader(&device, Stage::Fragment, FRAGMENT)?];
    let mut recorder = Recorder::default();
    recorder.bind_pipeline(&device::Pipeline::graphics(&device, &PipelineLayout::new(&[], 4)?, shaders, state)?);
    recorder.push_constants(0, &rounds.to_le_bytes())?;
    recorder.begin_rendering(rendering)?;
    recorder.draw(DrawCall { first: 0, count: 3, first_instance: 0, instance_count: 1, vertex_offset: None });
    recorder.end_rendering();
    let (commands, pitch) = (recorder.finish(), image.level(aspect, 0)?.row_pitch as usize);
    let bare = move || {
        run(&device, &commands)?;
        let mut pixels = vec![0; (width * height * 4) as usize];
        for (y, row) in pixels.chunks_mut(width as usize * 4).enumerate() {
            memory.span().read_into(y * pitch, row)?;
        }
        Ok(pixels)
    };

    let sources = [ShaderSource::glsl(Stage::Vertex, VERTEX), ShaderSource::glsl(Stage::Fragment, FRAGMENT)];
    let (mut pipeline, draw) =
        (Pipeline::new(sources)?, softlane::Draw { depth_test: false, ..[width, height].into() });
    let library = move || Ok(pipeline.set("params.rounds", rounds)?.draw(draw)?.into_raw());
    Ok([Box::new(bare), Box::new(library)])
}
