use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "capture",
    about: "500,000 particles that a vertex shader moves and transform feedback stores",
    check: Check::Floats { tolerance: 1e-4 },
    steady: true,
    build,
};

const PARTICLES: usize = 500_000;

const STREAM: Stream = Stream {
    stride: 24,
    rate: vk::VertexInputRate::VERTEX,
    attributes: &[(vk::Format::R32G32B32_SFLOAT, 0), (vk::Format::R32G32B32_SFLOAT, 12)],
};

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.shader(glsl!("capture.vert"))];
    let particles = Vec::from_iter((0..PARTICLES).map(|_| [setup.rng.vec3(1.0, 9.0), setup.rng.vec3(-1.0, 1.0)]));

    let gpu = setup.start_with(&[Feature::TransformFeedback])?;
    let functions = ash::ext::transform_feedback::Device::new(&gpu.instance, &gpu.device).fp().clone();
    let before = gpu.upload(Usage::VERTEX_BUFFER, &particles);
    let after = gpu.buffer(Usage::TRANSFORM_FEEDBACK_BUFFER_EXT, PARTICLES * STREAM.stride);
    let pass = gpu.pass(&[Attachment::new(gpu.screen(UVec2::ONE))]);
    let (raster, topology) =
        (Graphics::flat().raster.rasterizer_discard_enable(true), vk::PrimitiveTopology::POINT_LIST);
    let pipeline = gpu
        .graphics(&pass, Graphics { shaders, streams: &[STREAM], push_size: 4, raster, topology, ..Graphics::flat() });

    let record = move |cmd: &Commands, frame: Frame| {
        cmd.pass(&pass, || unsafe {
            cmd.bind(pipeline, &[]);
            cmd.push(pipeline, &frame.time);
            cmd.bind_vertices(0, before);
            (functions.cmd_bind_transform_feedback_buffers_ext)(cmd.handle, 0, 1, &after.handle, &0, &after.size);
            (functions.cmd_begin_transform_feedback_ext)(cmd.handle, 0, 0, std::ptr::null(), std::ptr::null());
            cmd.draw(PARTICLES as u32, 1);
            (functions.cmd_end_transform_feedback_ext)(cmd.handle, 0, 0, std::ptr::null(), std::ptr::null());
        });
    };
    Ok(Workload::buffer(gpu, after, record, move |frame| {
        let step = |&[position, velocity]: &[Vec3; 2]| {
            let velocity = velocity - position.normalize() * frame.time / position.length_squared();
            [position + velocity * frame.time, velocity]
        };
        particles.iter().map(step).collect()
    }))
}
