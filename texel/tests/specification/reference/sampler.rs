//! Sampling, one texel at a time.

use softlane_texel::{AddressMode, CompareOp, Filter, Numeric, SamplerDescriptor, SamplerState, ViewKind};

use super::Color;
use crate::harness::Texture;

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub texture: &'a Texture,
    pub state: SamplerState,
    pub numbers: SamplerDescriptor,
    pub offset: [i32; 3],
    pub depth: f64,
}

impl Reference<'_> {
    /// The level of detail for two gradients, before biases.
    pub fn lod(&self, point: [f64; 4], gradients: [[f64; 3]; 2]) -> f64 {
        let length = |mut gradient: [f64; 3]| {
            if self.texture.kind.is_cube() {
                let (face, direction) = (face_of(point), [point[0], point[1], point[2]]);
                let ([s, t, major], [ds, dt, growth]) = (on_face(face, direction), on_face(face, gradient));
                gradient = [ds * major - s * growth, dt * major - t * growth, 0.0].map(|d| d / 2.0 / major / major);
            }
            let texels = |axis: usize| gradient[axis] * f64::from(self.texture.layout.extent[axis]);
            (0..self.texture.kind.axes()).map(texels).fold(0.0, f64::hypot)
        };
        length(gradients[0]).max(length(gradients[1])).log2()
    }

    /// Nothing at the corner of a cube, where implementations may differ.
    pub fn sample(&self, point: [f64; 4], lod: f64) -> Option<Color> {
        let SamplerDescriptor { lod_bias, min_lod, max_lod, .. } = self.numbers;
        let lod = (lod + f64::from(lod_bias)).clamp(min_lod.into(), max_lod.into());
        let filter = if lod <= 0.0 { self.state.mag_filter } else { self.state.min_filter };
        let level = lod.clamp(0.0, f64::from(self.texture.layout.levels - 1));
        let levels = match self.state.mipmap_filter {
            Filter::Nearest => vec![((level + 0.5).ceil() - 1.0, 1.0)],
            Filter::Linear => vec![(level.floor(), 1.0 - level.fract()), (level.ceil(), level.fract())],
        };
        let mut sum = [0.0; 4];
        for (level, share) in levels {
            for (weight, color) in self.taps(point, level as u32, filter)? {
                sum = std::array::from_fn(|channel| sum[channel] + share * weight * color[channel]);
            }
        }
        Some(sum)
    }

    /// The weight and colour of each texel of the footprint, with the first axis changing fastest.
    pub fn taps(&self, mut point: [f64; 4], level: u32, filter: Filter) -> Option<Vec<(f64, Color)>> {
        let Texture { kind, layout, .. } = self.texture;
        let (layer_index, faces) = if kind.is_cube() { (3, 6) } else { (kind.axes(), 1) };
        let layer =
            point[layer_index].round_ties_even().clamp(0.0, f64::from(layout.layers / faces - 1)) as u32 * faces;
        let face = face_of(point);
        if kind.is_cube() {
            let [s, t, major] = on_face(face, [point[0], point[1], point[2]]);
            point = [s / major / 2.0 + 0.5, t / major / 2.0 + 0.5, 0.0, 0.0];
        }
        let size = layout.level_extent(level).map(|size| size as i32);
        let mut taps = vec![(1.0, [0; 3])];
        for axis in 0..kind.axes() {
            let scale = if self.state.unnormalized { 1 } else { size[axis] };
            let u = point[axis] * f64::from(scale) + f64::from(self.offset[axis]);
            let (first, alpha) = ((u - 0.5).floor(), (u - 0.5).rem_euclid(1.0));
            let sides = match filter {
                Filter::Nearest => vec![(1.0, u.floor())],
                Filter::Linear => vec![(1.0 - alpha, first), (alpha, first + 1.0)],
            };
            let extend = |(share, index): (f64, f64), (weight, mut texel): (f64, [i32; 3])| {
                texel[axis] = index as i32;
                (weight * share, texel)
            };
            taps = sides.iter().flat_map(|&side| taps.iter().map(move |&tap| extend(side, tap))).collect();
        }
        let read = |texel: [i32; 3]| {
            if kind.is_cube() {
                let texel = texel.map(|index| if filter == Filter::Nearest { index.min(size[0] - 1) } else { index });
                let [i, j, face] = over_edge(face, [texel[0], texel[1]], size[0])?;
                return Some(self.texture.texel(level, [i, j, layer + face]));
            }
            let wrapped: [_; 3] = std::array::from_fn(|axis| wrap(self.state.address[axis], texel[axis], size[axis]));
            let [Some(i), Some(j), Some(k)] = wrapped else { return Some(self.border()) };
            Some(self.texture.texel(level, [i, j, if *kind == ViewKind::D3 { k } else { layer }]))
        };
        taps.into_iter().map(|(weight, texel)| Some((weight, self.compare(read(texel)?)))).collect()
    }

    fn border(&self) -> Color {
        let format = self.texture.layout.format;
        std::array::from_fn(|index| match format.channels()[index] {
            None => f64::from(index == 3),
            Some(_) if format.is_integer() => self.numbers.border[index].into(),
            Some(_) => f32::from_bits(self.numbers.border[index]).into(),
        })
    }

    fn compare(&self, color: Color) -> Color {
        let is_normalized = self.texture.layout.format.numeric() == Numeric::Unorm;
        let depth = if is_normalized { self.depth.clamp(0.0, 1.0) } else { self.depth };
        let passes = match self.state.compare {
            None => return color,
            Some(CompareOp::Never) => false,
            Some(CompareOp::Less) => depth < color[0],
            Some(CompareOp::Equal) => depth == color[0],
            Some(CompareOp::LessOrEqual) => depth <= color[0],
            Some(CompareOp::Greater) => depth > color[0],
            Some(CompareOp::NotEqual) => depth != color[0],
            Some(CompareOp::GreaterOrEqual) => depth >= color[0],
            Some(CompareOp::Always) => true,
        };
        [passes.into(), 0.0, 0.0, 1.0]
    }
}

/// Nothing for the border.
fn wrap(mode: AddressMode, index: i32, size: i32) -> Option<u32> {
    let mirror = |n: i32| if n >= 0 { n } else { -(1 + n) };
    let wrapped = match mode {
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => size - 1 - mirror(index.rem_euclid(2 * size) - size),
        AddressMode::ClampToEdge => index.clamp(0, size - 1),
        AddressMode::ClampToBorder => index,
        AddressMode::MirrorClampToEdge => mirror(index).clamp(0, size - 1),
    };
    (0..size).contains(&wrapped).then_some(wrapped as u32)
}

fn face_of([x, y, z, _]: [f64; 4]) -> u32 {
    let axis = if z.abs() >= x.abs().max(y.abs()) { 2 } else { usize::from(y.abs() >= x.abs()) };
    2 * axis as u32 + u32::from([x, y, z][axis] < 0.0)
}

/// The table of face selection: `sc`, `tc`, and the major axis.
fn on_face(face: u32, [x, y, z]: [f64; 3]) -> [f64; 3] {
    [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]][face as usize]
}

/// Finds a texel that may lie past an edge by folding its centre onto the cube.
fn over_edge(face: u32, texel: [i32; 2], size: i32) -> Option<[u32; 3]> {
    let [s, t] = texel.map(|index| f64::from(2 * index + 1) / f64::from(size) - 1.0);
    if s.abs().min(t.abs()) > 1.0 {
        return None;
    }
    let folded = [s.clamp(-1.0, 1.0), t.clamp(-1.0, 1.0), 2.0 - s.abs().max(t.abs()).max(1.0)];
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let frame = on_face(face, std::array::from_fn(|other| f64::from(other == axis)));
        (0..3).map(|index| frame[index] * folded[index]).sum()
    });
    let face = face_of([x, y, z, 0.0]);
    let [i, j, _] = on_face(face, [x, y, z]).map(|along| ((along + 1.0) / 2.0 * f64::from(size)) as u32);
    Some([i, j, face])
}
