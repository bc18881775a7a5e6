use std::collections::{BTreeSet, HashMap};

use super::*;

const SPACINGS: [Spacing; 3] = [Spacing::Equal, Spacing::FractionalEven, Spacing::FractionalOdd];
const LEVELS: [f32; 16] = [0.1, 1.0, 1.0, 1.000001, 1.5, 2.0, 2.000001, 2.7, 3.0, 4.2, 5.0, 7.9, 16.0, 33.3, 63.5, 1e9];

/// The length of an edge of the domain, in the units of [`points`].
const ONE: i64 = 1 << 24;

fn mode(domain: Domain, spacing: Spacing) -> Mode {
    Mode { domain, spacing, winding: Winding::Clockwise, point_mode: false, lower_left_origin: false }
}

fn mesh(mode: Mode, outer: [f32; 4], inner: [f32; 2]) -> Mesh {
    let mut mesh = Mesh::default();
    tessellate(mode, outer, inner, &mut mesh);
    mesh
}

/// Seeded mixes of levels for both surface domains and every spacing.
fn surfaces() -> impl Iterator<Item = (Mode, [f32; 4], [f32; 2])> {
    let mut seed = 1u32;
    (0..1200).map(move |case| {
        // Half of the cases draw from the small levels alone, where the special rules are.
        let choices = if case / 6 % 2 == 0 { 5 } else { LEVELS.len() };
        let mut level = |_| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            LEVELS[(seed >> 16) as usize % choices]
        };
        let mode = mode([Domain::Triangles, Domain::Quads][case % 2], SPACINGS[case % 3]);
        (mode, std::array::from_fn(&mut level), std::array::from_fn(&mut level))
    })
}

fn points(mesh: &Mesh) -> Vec<[i64; 2]> {
    let exact = |x: f32| {
        assert_eq!((x * ONE as f32).fract(), 0.0, "1 - {x} would not be exact");
        (x * ONE as f32) as i64
    };
    mesh.u.iter().zip(&mesh.v).map(|(&u, &v)| [exact(u), exact(v)]).collect()
}

fn doubled_areas(mesh: &Mesh) -> Vec<i64> {
    let points = points(mesh);
    let area = |[a, b, c]: [[i64; 2]; 3]| (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    mesh.indices.as_chunks::<3>().0.iter().map(|triangle| area(triangle.map(|index| points[index as usize]))).collect()
}

fn segments(spacing: Spacing, level: f32) -> usize {
    match spacing {
        Spacing::Equal => level.clamp(1.0, 64.0).ceil() as usize,
        Spacing::FractionalEven => 2 * (level.clamp(2.0, 64.0) / 2.0).ceil() as usize,
        Spacing::FractionalOdd => 2 * ((level.clamp(1.0, 63.0) - 1.0) / 2.0).ceil() as usize + 1,
    }
}

/// Whether the inner points lie on the corners, and so make triangles without area.
fn is_collapsed(mode: Mode, inner: [f32; 2]) -> bool {
    let used = if mode.domain == Domain::Quads { 2 } else { 1 };
    mode.spacing == Spacing::FractionalOdd && inner[..used].iter().all(|&level| level <= 1.0)
}

#[test]
fn an_odd_inner_level_of_one_leaves_no_point_inside() {
    for domain in [Domain::Triangles, Domain::Quads] {
        let all = points(&mesh(mode(domain, Spacing::FractionalOdd), [4.2; 4], [1.0; 2]));
        let is_on_far_edge = |u, v| if domain == Domain::Quads { u == ONE || v == ONE } else { u + v == ONE };
        assert!(all.iter().all(|&[u, v]| u == 0 || v == 0 || is_on_far_edge(u, v)));
    }
}

#[test]
fn triangles_cover_the_domain_once() {
    for (mode, outer, inner) in surfaces() {
        let mesh = mesh(mode, outer, inner);
        let areas = doubled_areas(&mesh);
        let least = if is_collapsed(mode, inner) { 0 } else { 1 };
        assert!(areas.iter().all(|&area| area >= least), "{mode:?} {outer:?} {inner:?}");
        assert_eq!(areas.iter().sum::<i64>(), ONE * ONE * if mode.domain == Domain::Quads { 2 } else { 1 });

        let mut edges = HashMap::new();
        for &[a, b, c] in mesh.indices.as_chunks::<3>().0 {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|edge| assert!(edges.insert(edge, ()).is_none()));
        }
        let unpaired = edges.keys().filter(|&&(from, to)| !edges.contains_key(&(to, from))).count();
        let sides = if mode.domain == Domain::Quads { 4 } else { 3 };
        assert_eq!(unpaired, outer[..sides].iter().map(|&level| segments(mode.spacing, level)).sum());
    }
}

#[test]
fn point_mode_gives_each_point_once() {
    for (mode, outer, inner) in surfaces() {
        let mesh = mesh(Mode { point_mode: true, ..mode }, outer, inner);
        let [outer_counts @ .., across, down] =
            [outer[0], outer[1], outer[2], outer[3], inner[0], inner[1]].map(|level| segments(mode.spacing, level));
        let fewest = segments(mode.spacing, 1.001);
        let expected = match (mode.domain, outer_counts) {
            (Domain::Quads, [1, 1, 1, 1]) if across * down == 1 => 4,
            (Domain::Quads, _) => {
                outer_counts.iter().sum::<usize>() + (across.max(fewest) - 1) * (down.max(fewest) - 1)
            }
            (_, [1, 1, 1, _]) if across == 1 => 3,
            (_, [u, v, w, _]) => {
                u + v + w + (0..=across.max(fewest) - 2).rev().step_by(2).map(|n| (3 * n).max(1)).sum::<usize>()
            }
        };
        let count = if is_collapsed(mode, inner) { mesh.u.len() } else { BTreeSet::from_iter(points(&mesh)).len() };
        assert_eq!(count, expected, "{mode:?} {outer:?} {inner:?}");
        assert_eq!(mesh.indices, Vec::from_iter(0..expected as u32));
    }
}

#[test]
fn edges_are_symmetric_and_depend_on_their_level_alone() {
    for (mode, outer, inner) in surfaces() {
        let all = points(&mesh(mode, outer, inner));
        for (edge, &level) in outer.iter().enumerate().take(if mode.domain == Domain::Quads { 4 } else { 3 }) {
            let on_edge = |&[u, v]: &[i64; 2]| match (edge, mode.domain) {
                (0, _) => (u == 0).then_some(v),
                (1, _) => (v == 0).then_some(u),
                (2, Domain::Triangles) => (u + v == ONE).then_some(u),
                (2, _) => (u == ONE).then_some(v),
                _ => (v == ONE).then_some(u),
            };
            let found = BTreeSet::from_iter(all.iter().filter_map(on_edge));
            let line = points(&mesh(Mode { domain: Domain::Isolines, ..mode }, [1.0, level, 0.0, 0.0], [0.0; 2]));
            assert_eq!(found, line.iter().map(|point| point[0]).collect());
            assert_eq!(found, found.iter().map(|position| ONE - position).collect());
        }
    }
}

#[test]
fn fractional_levels_have_two_short_segments() {
    for (spacing, level, long, short) in
        [(Spacing::FractionalEven, 5.0, 4, 0.1), (Spacing::FractionalOdd, 4.0, 3, 0.125)]
    {
        let line = mesh(mode(Domain::Isolines, spacing), [1.0, level, 0.0, 0.0], [0.0; 2]).u;
        let count = |length: f32| line.windows(2).filter(|ends| (ends[1] - ends[0] - length).abs() < 1e-6).count();
        assert_eq!((count(1.0 / level), count(short), line.len()), (long, 2, long + 3));
    }
}

#[test]
fn inner_triangles_lie_on_the_perpendiculars() {
    let mesh = mesh(mode(Domain::Triangles, Spacing::Equal), [1.0; 4], [4.0; 2]);
    for (u, v) in [(1.0, 1.0), (4.0, 1.0), (1.0, 4.0), (2.5, 1.0), (1.0, 2.5), (2.5, 2.5), (2.0, 2.0)] {
        assert!(mesh.u.iter().zip(&mesh.v).any(|(x, y)| (x - u / 6.0).hypot(y - v / 6.0) < 1e-6), "{u} {v}");
    }
}

#[test]
fn each_triangle_of_a_quad_joins_two_rings() {
    let mesh = mesh(mode(Domain::Quads, Spacing::Equal), [8.0; 4], [8.0; 2]);
    let ring = |point: u32| {
        let (u, v) = (mesh.u[point as usize], mesh.v[point as usize]);
        (u.min(1.0 - u).min(v).min(1.0 - v) * 8.0) as u32
    };
    for triangle in mesh.indices.as_chunks::<3>().0 {
        assert_eq!(BTreeSet::from(triangle.map(ring)).len(), 2, "{triangle:?}");
    }
}

#[test]
fn winding_and_origin_each_reverse_the_triangles() {
    for (winding, lower_left_origin, sign) in
        [(Winding::CounterClockwise, false, -1), (Winding::Clockwise, true, -1), (Winding::CounterClockwise, true, 1)]
    {
        for (mode, outer, inner) in surfaces().take(60) {
            let areas = doubled_areas(&mesh(Mode { winding, lower_left_origin, ..mode }, outer, inner));
            assert!(areas.iter().all(|&area| area.signum() == sign || (area == 0 && is_collapsed(mode, inner))));
        }
    }
}

#[test]
fn isolines_stop_short_of_one() {
    let mesh = mesh(mode(Domain::Isolines, Spacing::FractionalEven), [1.5, 1.0, 0.0, 0.0], [0.0; 2]);
    assert_eq!(mesh.u, [0.0, 0.5, 1.0, 0.0, 0.5, 1.0]);
    assert_eq!(mesh.v, [0.0, 0.0, 0.0, 0.5, 0.5, 0.5]);
    assert_eq!(mesh.indices, [0, 1, 1, 2, 3, 4, 4, 5]);
}

#[test]
fn only_relevant_outer_levels_discard() {
    for (domain, relevant) in [(Domain::Isolines, 2), (Domain::Triangles, 3), (Domain::Quads, 4)] {
        for bad in [0.0, -1.0, f32::NAN] {
            for edge in 0..4 {
                let outer = std::array::from_fn(|index| if index == edge { bad } else { 2.0 });
                assert_eq!(mesh(mode(domain, Spacing::Equal), outer, [bad; 2]) == Mesh::default(), edge < relevant);
            }
        }
    }
}

#[test]
fn patches_append() {
    for (mode, outer, inner) in surfaces().take(60) {
        let once = mesh(mode, outer, inner);
        let mut twice = once.clone();
        tessellate(mode, outer, inner, &mut twice);
        assert_eq!(twice.u, once.u.repeat(2));
        let shifted = once.indices.iter().map(|index| index + once.u.len() as u32);
        assert_eq!(twice.indices, Vec::from_iter(once.indices.iter().copied().chain(shifted)));
    }
}
