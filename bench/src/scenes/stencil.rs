use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "stencil",
    about: "60 light volumes, each marked in the stencil buffer and then added to a lit scene",
    check: Check::Image { mean: 1.0, block: 6.0 },
    steady: true,
    build,
};

fn stencil(compare_op: vk::CompareOp, pass_op: vk::StencilOp, depth_fail_op: vk::StencilOp) -> vk::StencilOpState {
    vk::StencilOpState { compare_op, pass_op, depth_fail_op, compare_mask: 255, write_mask: 255, ..Default::default() }
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let vertex = setup.object_shader();
    let [lit, glow] = [glsl!("mesh.frag"), glsl!("post_scene.frag")].map(|source| setup.shader(source));
    let (rng, meshes) = (&mut setup.rng, [Mesh::cube(), Mesh::sphere(20)]);
    let objects: Vec<_> = (0..300).map(|_| Object::in_view(rng, 0.04)).collect();
    let lamps: Vec<_> = (0..60).map(|_| Object { tint: rng.vec3(0.0, 0.4), ..Object::in_view(rng, 0.16) }).collect();

    let (gpu, size) = (setup.start()?, setup.size);
    let format = [vk::Format::D24_UNORM_S8_UINT, vk::Format::D32_SFLOAT_S8_UINT]
        .into_iter()
        .find(|&format| gpu.supports(format, vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT))
        .ok_or(Unsupported("a stencil format"))?;
    let (screen, depth) = (gpu.screen(size), gpu.target(format, size, 1, ImageUsage::empty()));
    let pass = gpu.pass(&[Attachment::color(screen, [0.1, 0.1, 0.12, 1.0]).then_shown(), Attachment::depth(depth)]);
    let ([cube, sphere], globals) = (meshes.map(|mesh| mesh.upload(&gpu)), gpu.uniform::<Globals>());
    let sets = [gpu.set(RASTER, &[Binding::uniform(globals.buffer)])];
    let solid =
        Graphics { shaders: &[&vertex, &lit], sets: &sets, push_size: size_of::<Object>(), ..Graphics::solid() };

    use vk::{CompareOp as Compare, StencilOp as Op};
    let counting = depth_test().depth_write_enable(false).stencil_test_enable(true);
    let counting = counting.front(stencil(Compare::ALWAYS, Op::KEEP, Op::DECREMENT_AND_WRAP)).back(stencil(
        Compare::ALWAYS,
        Op::KEEP,
        Op::INCREMENT_AND_WRAP,
    ));
    let blend = Blend::OPAQUE.color_write_mask(vk::ColorComponentFlags::empty());
    let mark = Graphics { shaders: &[&vertex], cull: vk::CullModeFlags::NONE, depth: counting, blend, ..solid };
    let depth = counting.depth_test_enable(false).back(stencil(Compare::NOT_EQUAL, Op::ZERO, Op::KEEP));
    let light =
        Graphics { shaders: &[&vertex, &glow], cull: vk::CullModeFlags::FRONT, depth, blend: Blend::ADD, ..solid };
    let [solid, mark, light] = [solid, mark, light].map(|state| gpu.graphics(&pass, state));

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(Vec3::Z * 10.0, size, frame)]);
        let draw = |pipeline, object: &Object, mesh: GpuMesh| {
            cmd.bind(pipeline, &sets);
            cmd.push(pipeline, object);
            mesh.draw(cmd, 1);
        };
        cmd.pass(&pass, || {
            objects.iter().for_each(|object| draw(solid, object, cube));
            for lamp in &lamps {
                draw(mark, lamp, sphere);
                draw(light, lamp, sphere);
            }
        });
    }))
}
