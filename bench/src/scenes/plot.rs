use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "plot",
    about: "200 line strips of 1,000 segments, 2,000 long lines and 100,000 points",
    check: Check::Image { mean: 3.0, block: 12.0 },
    steady: true,
    build,
};

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (paint, seed) = (setup.shader(glsl!("color.frag")), setup.rng.word());
    let shaders = [0, 1, 2].map(|kind| setup.shader_with(glsl!("plot.vert"), &[("KIND", kind)]));

    let gpu = setup.start_with(&[Feature::LargePoints])?;
    let screen = gpu.screen(setup.size);
    let pass = gpu.pass(&[Attachment::color(screen, [0.2, 0.2, 0.25, 1.0]).then_shown()]);
    type Topology = vk::PrimitiveTopology;
    let layers =
        [(Topology::LINE_LIST, 4000, 1), (Topology::LINE_STRIP, 1001, 200), (Topology::POINT_LIST, 100_000, 1)];
    let layers: Vec<_> = std::iter::zip(layers, &shaders)
        .map(|((topology, vertices, instances), shader)| {
            let state = Graphics { shaders: &[shader, &paint], push_size: 8, topology, ..Graphics::flat() };
            (gpu.graphics(&pass, state), vertices, instances)
        })
        .collect();

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        cmd.pass(&pass, || {
            for &(pipeline, vertices, instances) in &layers {
                cmd.bind(pipeline, &[]);
                cmd.push(pipeline, &[frame.time.to_bits(), seed]);
                cmd.draw(vertices, instances);
            }
        });
    }))
}
