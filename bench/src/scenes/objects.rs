//! The same lit tori, drawn through different optional features.

use crate::Shader;
use crate::prelude::*;

pub const FUR: Scene = Scene {
    name: "fur",
    about: "a geometry shader that keeps each of 150,000 triangles and grows a hair from it",
    check: Check::Image { mean: 2.0, block: 8.0 },
    steady: true,
    build: |setup| {
        let geometry = setup.shader(glsl!("fur.geom"));
        build(setup, &[Feature::Geometry], Some(&geometry), Graphics::solid())
    },
};

pub const WIREFRAME: Scene = Scene {
    name: "wireframe",
    about: "the edges of 150,000 triangles, as lines two pixels wide",
    check: Check::Image { mean: 6.0, block: 24.0 },
    steady: true,
    build: |setup| {
        let raster = Graphics::solid().raster.polygon_mode(vk::PolygonMode::LINE).line_width(2.0);
        build(setup, &[Feature::NonSolidFill, Feature::WideLines], None, Graphics { raster, ..Graphics::solid() })
    },
};

fn build(
    setup: &mut Setup,
    features: &[Feature],
    geometry: Option<&Shader>,
    state: Graphics,
) -> Result<Workload, Unsupported> {
    let plain = [setup.object_shader(), setup.shader(glsl!("mesh.frag"))];
    let shaders = &Vec::from_iter(plain.iter().chain(geometry));
    let (mesh, objects) =
        (Mesh::torus(64, 24, |_| 0.35), Vec::from_iter((0..50).map(|_| Object::in_view(&mut setup.rng, 0.12))));

    let gpu = setup.start_with(features)?;
    Ok(draw_each(gpu, setup.size, &mesh, objects, Stages::ALL_GRAPHICS, Graphics { shaders, ..state }))
}

/// Draws the mesh once for each object. The `stages` see the globals.
pub fn draw_each(
    gpu: Gpu,
    size: UVec2,
    mesh: &Mesh,
    objects: Vec<Object>,
    stages: Stages,
    state: Graphics,
) -> Workload {
    let screen = gpu.screen(size);
    let color = Attachment::color(screen, [0.1, 0.12, 0.16, 1.0]).then_shown();
    let pass = gpu.pass(&[color, Attachment::depth(gpu.depth_buffer(size))]);
    let (mesh, globals) = (mesh.upload(&gpu), gpu.uniform::<Globals>());
    let sets = [gpu.set(stages, &[Binding::uniform(globals.buffer)])];
    let pipeline = gpu.graphics(&pass, Graphics { sets: &sets, push_size: size_of::<Object>(), ..state });

    Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(Vec3::Z * 10.0, pass.size, frame)]);
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            for object in &objects {
                cmd.push(pipeline, object);
                mesh.draw(cmd, 1);
            }
        });
    })
}
