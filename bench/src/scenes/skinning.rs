use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "skinning",
    about: "120 instances of a 4,000-triangle mesh, each vertex blending four of its 32 bones",
    check: Check::Image { mean: 1.0, block: 6.0 },
    steady: true,
    build,
};

const FIGURES: usize = 120;
const BONES: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Influence {
    bones: [u8; 4],
    weights: [u16; 4],
}

const STREAM: Stream = Stream {
    stride: size_of::<Influence>(),
    rate: vk::VertexInputRate::VERTEX,
    attributes: &[(vk::Format::R8G8B8A8_UINT, 0), (vk::Format::R16G16B16A16_UNORM, 4)],
};

/// The weights of a cubic B-spline through the bones around the ring.
fn influence(vertex: &Vertex) -> Influence {
    let along = vertex.uv.x * BONES as f32;
    let (t, u) = (along.fract(), 1.0 - along.fract());
    let inner = |t: f32| 3.0 * t.powi(3) - 6.0 * t * t + 4.0;
    Influence {
        bones: [0, 1, 2, 3].map(|step| (along as u8 + step) % BONES as u8),
        weights: [u.powi(3), inner(t), inner(u), t.powi(3)].map(|weight| (weight / 6.0 * 65535.0).round() as u16),
    }
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.shader(glsl!("skinning.vert")), &setup.shader(glsl!("mesh.frag"))];
    let ring = Mesh::torus(125, 16, |_| 0.25);
    let influences: Vec<_> = ring.vertices.iter().map(influence).collect();
    let figures: Vec<_> = (0..FIGURES).map(|_| Object::in_view(&mut setup.rng, 0.05)).collect();

    let (gpu, size) = (setup.start()?, setup.size);
    let screen = gpu.screen(size);
    let color = Attachment::color(screen, [0.1, 0.1, 0.12, 1.0]).then_shown();
    let pass = gpu.pass(&[color, Attachment::depth(gpu.depth_buffer(size))]);
    let (ring, influences) = (ring.upload(&gpu), gpu.upload(Usage::VERTEX_BUFFER, &influences));
    let (globals, bones) = (gpu.uniform::<Globals>(), gpu.mapped(Usage::STORAGE_BUFFER, FIGURES * BONES * 64));
    let sets = [gpu.set(RASTER, &[Binding::uniform(globals.buffer), Binding::storage(bones.buffer)])];
    let streams = &[Vertex::STREAM, STREAM];
    let pipeline = gpu.graphics(&pass, Graphics { shaders, streams, sets: &sets, ..Graphics::solid() });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(Vec3::Z * 10.0, size, frame)]);
        let pose: [_; BONES] = std::array::from_fn(|bone| {
            let wave = ((bone as f32 / 8.0 + frame.time) * std::f32::consts::TAU).sin();
            Mat4::from_rotation_translation(Quat::from_rotation_y(0.1 * wave), Vec3::Y * 0.2 * wave)
        });
        bones.write(&figures.iter().map(|figure| pose.map(|bone| figure.model * bone)).collect::<Vec<_>>());
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            cmd.bind_vertices(1, influences);
            ring.draw(cmd, FIGURES as u32);
        });
    }))
}
