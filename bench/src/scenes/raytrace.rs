use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "raytrace",
    about: "a compute shader that walks a tree of 4,096 spheres with a stack, into a storage image",
    check: Check::Image { mean: 1.0, block: 6.0 },
    steady: true,
    build,
};

const SPHERES: usize = 4096;

/// Orders the spheres so that each aligned run of them lies together.
fn arrange(spheres: &mut [Vec4], axis: usize) {
    if spheres.len() > 1 {
        spheres.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        spheres.chunks_mut(spheres.len() / 2).for_each(|half| arrange(half, (axis + 1) % 3));
    }
}

/// The corners of each node's box. The children of node `n` are `2n` and `2n + 1`, and the leaves come last.
fn tree(spheres: &[Vec4]) -> Vec<[Vec4; 2]> {
    let mut nodes = vec![[Vec4::ZERO; 2]; SPHERES];
    nodes.extend(spheres.iter().map(|&sphere| [sphere - sphere.w, sphere + sphere.w]));
    for node in (1..SPHERES).rev() {
        let [left, right] = [nodes[2 * node], nodes[2 * node + 1]];
        nodes[node] = [left[0].min(right[0]), left[1].max(right[1])];
    }
    nodes
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shader = setup.shader_with(glsl!("raytrace.comp"), &[("SPHERES", SPHERES as u32)]);
    let rng = &mut setup.rng;
    let mut spheres: Vec<_> = (0..SPHERES).map(|_| rng.vec3(-4.0, 4.0).extend(rng.range(0.05, 0.16))).collect();
    arrange(&mut spheres, 0);
    let nodes = tree(&spheres);

    let (gpu, size) = (setup.start()?, setup.size);
    let screen = gpu.canvas(vk::Format::R8G8B8A8_UNORM, size, 1, ImageUsage::STORAGE);
    let (globals, nodes) = (gpu.uniform::<Globals>(), gpu.upload(Usage::STORAGE_BUFFER, &nodes));
    let inputs = [Binding::uniform(globals.buffer), Binding::storage(nodes), Binding::storage_image(screen)];
    let sets = [gpu.set(Stages::COMPUTE, &inputs)];
    let pipeline = gpu.compute(&shader, &sets, 0);

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(vec3(4.0, 4.0, 11.0), size, frame)]);
        cmd.reuse(screen);
        cmd.bind(pipeline, &sets);
        cmd.dispatch(size.x.div_ceil(8), size.y.div_ceil(8));
        cmd.show(screen);
    }))
}
