use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "foliage",
    about: "12,000 instanced, alpha-tested tufts of grass in an sRGB target: discard with depth writes",
    check: Check::Image { mean: 2.0, block: 8.0 },
    steady: true,
    build,
};

const TUFTS: u32 = 12_000;

const STREAM: Stream =
    Stream { stride: 16, rate: vk::VertexInputRate::INSTANCE, attributes: &[(vk::Format::R32G32B32A32_SFLOAT, 0)] };

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.shader(glsl!("foliage.vert")), &setup.shader(glsl!("foliage.frag"))];
    let (rng, size) = (&mut setup.rng, setup.size);
    let noise = rng.noise();
    let blades = Texture::mipmapped(vk::Format::R8G8B8A8_UNORM, 256, Vec4::ONE, |uv| {
        let height = (1.0 - ((uv.x * 6.0).fract() * 2.0 - 1.0).abs()) * (0.6 + 0.4 * noise.at(uv * Vec2::X, 8));
        vec4(0.15 + 0.3 * uv.y, 0.3 + 0.5 * uv.y, 0.1, ((height - uv.y) * 4.0 + 0.5).clamp(0.0, 1.0))
    });
    // The place on the ground, the heading and the height.
    let tufts: Vec<_> =
        (0..TUFTS).map(|_| rng.vec2(-14.0, 14.0).extend(rng.range(0.0, 3.0)).extend(rng.range(0.3, 0.6))).collect();

    let gpu = setup.start()?;
    let screen = gpu.target(vk::Format::R8G8B8A8_SRGB, size, 1, ImageUsage::TRANSFER_SRC);
    let color = Attachment::color(screen, [0.08, 0.12, 0.05, 1.0]).then_shown();
    let pass = gpu.pass(&[color, Attachment::depth(gpu.depth_buffer(size))]);
    let (globals, tufts) = (gpu.uniform::<Globals>(), gpu.upload(Usage::VERTEX_BUFFER, &tufts));
    let blades = Binding::texture(gpu.texture(&blades), gpu.trilinear());
    let sets = [gpu.set(RASTER, &[Binding::uniform(globals.buffer), blades])];
    let state = Graphics { shaders, streams: &[STREAM], sets: &sets, depth: depth_test(), ..Graphics::flat() };
    let pipeline = gpu.graphics(&pass, Graphics { topology: vk::PrimitiveTopology::TRIANGLE_STRIP, ..state });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(vec3(0.0, 4.0, 9.0), size, frame)]);
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            cmd.bind_vertices(0, tufts);
            cmd.draw(6, TUFTS);
        });
    }))
}
