//! Cuts primitives at planes. Varyings are left alone: a new vertex remembers its weights in the old primitive.

use glam::{DVec2, DVec3, DVec4, IVec2, Vec4};
use smallvec::SmallVec;

use super::triangle::Corner;
use crate::kernels::{GUARD_BAND, Outside, Position, Projection};

type Corners = SmallVec<[Corner; 8]>;
type Polygon<'a> = SmallVec<[Vertex<'a>; 8]>;

#[derive(Clone, Copy)]
struct Vertex<'a> {
    clip: DVec4,
    /// Of the second and the third vertex.
    weights: DVec2,
    /// An uncut vertex keeps the kernel's projection, which its other triangles use.
    original: Option<&'a Position>,
}

/// Clips a point, a line or a triangle to the guard band and to the other boundaries of `planes`. `distances` has, for
/// each of the shader's clip planes, the distances of the vertices.
pub fn clip(
    positions: &[&Position],
    planes: Outside,
    distances: impl Iterator<Item = DVec3>,
    projection: &Projection,
) -> Corners {
    let mut polygon: Polygon = (positions.iter().zip(Corner::WEIGHTS.map(|it| it.as_dvec2())))
        .map(|(&it, weights)| Vertex { clip: Vec4::from(it.clip).as_dvec4(), weights, original: Some(it) })
        .collect();
    if !polygon.iter().all(|vertex| vertex.clip.is_finite()) {
        return Corners::new();
    }
    let (scale, offset) = (projection.scale.as_dvec3(), projection.offset.as_dvec3());
    let [x, y, z, w] = DVec4::AXES;
    let [low, high] = GUARD_BAND.map(|bound| w * f64::from(bound));
    let window = [x * scale.x + w * offset.x, y * scale.y + w * offset.y];
    let boundaries = [
        (Outside::ENDS, [z, w - z]),
        (Outside::SIDES, [w + x, w - x]),
        (Outside::SIDES, [w + y, w - y]),
        (Outside::GUARD, [window[0] - low, high - window[0]]),
        (Outside::GUARD, [window[1] - low, high - window[1]]),
    ];
    for (_, pair) in boundaries.into_iter().filter(|&(kind, _)| (planes | Outside::GUARD).intersects(kind)) {
        pair.into_iter().for_each(|plane| cut(&mut polygon, positions.len(), |vertex| plane.dot(vertex.clip)));
    }
    for at in distances {
        let slope = DVec2::new(at.y - at.x, at.z - at.x);
        cut(&mut polygon, positions.len(), |vertex| at.x + slope.dot(vertex.weights));
    }

    // Within the guard band only the eye itself has no positive `w`.
    polygon.retain(|vertex| vertex.clip.w > 0.0);
    let project = |vertex: &Vertex| {
        let weights = vertex.weights.as_vec2();
        if let Some(position) = vertex.original {
            return Corner::new(position, weights);
        }
        let at = vertex.clip.truncate() / vertex.clip.w * scale + offset;
        let snap = |it: f64| it.max(GUARD_BAND[0].into()).min(GUARD_BAND[1].into()).round_ties_even() as i32;
        Corner::at(IVec2::new(snap(at.x), snap(at.y)), at.z as f32, vertex.clip.w.recip() as f32, weights)
    };
    polygon.iter().map(project).collect()
}

/// Keeps the part where `distance` is not negative. Only what began with three corners is a closed figure.
fn cut(polygon: &mut Polygon, corners: usize, distance: impl Fn(&Vertex) -> f64) {
    if polygon.iter().all(|vertex| distance(vertex) >= 0.0) {
        return;
    }
    let old = std::mem::take(polygon);
    for (index, from) in old.iter().enumerate() {
        let to = &old[(index + 1) % old.len()];
        let (is_inside, has_edge) = (distance(from) >= 0.0, corners == 3 || index + 1 < old.len());
        if is_inside {
            polygon.push(*from);
        }
        if has_edge && is_inside != (distance(to) >= 0.0) {
            // Both triangles of an edge go from the inside out, and so find the same point.
            let (inside, outside) = if is_inside { (from, to) } else { (to, from) };
            let t = distance(inside) / (distance(inside) - distance(outside));
            let (clip, weights) = (inside.clip.lerp(outside.clip, t), inside.weights.lerp(outside.weights, t));
            polygon.push(Vertex { clip, weights, original: None });
        }
    }
}
