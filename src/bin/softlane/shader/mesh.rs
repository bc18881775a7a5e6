//! Meshes from glTF and OBJ files, as one list of triangles.

use std::collections::HashSet;
use std::error::Error as AnyError;
use std::path::{Path, PathBuf};

use gltf::mesh::Mode;
use softlane::glam::{Mat3, Mat4, Vec2, Vec3, Vec4, vec2};
use softlane::{Error, Mesh};

use super::{extension, read};

const MAX_VERTICES: usize = 1 << 25;

type Result<T, E = Box<dyn AnyError>> = std::result::Result<T, E>;

/// Adds the files that it reads to `files`.
pub fn load(path: &Path, files: &mut Vec<PathBuf>) -> Result<Mesh, Error> {
    let bytes = read(path)?;
    files.push(path.into());
    let mut mesh = Mesh::default();
    let mut load = || match extension(path).as_str() {
        _ if bytes.starts_with(b"glTF") => load_gltf(&mut mesh, &bytes, path, files),
        "gltf" => load_gltf(&mut mesh, softlane::decode_text(&bytes).as_bytes(), path, files),
        "obj" => load_obj(&mut mesh, &softlane::decode_text(&bytes)),
        _ => Err("a mesh is a .gltf, .glb or .obj file".into()),
    };
    // The glTF crate trusts some of a file's indices.
    let loaded = softlane_device::catch_panic(&mut load).unwrap_or_else(|_| Err("the file is damaged".into()));
    match loaded {
        Ok(()) if mesh.indices.is_empty() => Err(Error::new(format!("{}: the file has no triangles", path.display()))),
        Ok(()) => Ok(mesh),
        Err(cause) => Err(Error::new(format!("{}: {cause}", path.display()))),
    }
}

fn load_obj(mesh: &mut Mesh, text: &str) -> Result<()> {
    let options = tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..tobj::GPU_LOAD_OPTIONS };
    let (models, _) = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()))?;
    for tobj::Model { mesh: part, .. } in models {
        let triples = |numbers: &[f32]| Vec::from_iter(numbers.as_chunks().0.iter().copied().map(Vec3::from_array));
        let part = Mesh {
            positions: triples(&part.positions),
            normals: triples(&part.normals),
            // OBJ's v runs from the bottom of a texture.
            uvs: part.texcoords.as_chunks().0.iter().map(|&[u, v]| vec2(u, 1.0 - v)).collect(),
            colors: triples(&part.vertex_color).into_iter().map(|color| color.extend(1.0)).collect(),
            tangents: Vec::new(),
            indices: part.indices,
        };
        append(mesh, part, Mat4::IDENTITY)?;
    }
    Ok(())
}

fn load_gltf(mesh: &mut Mesh, bytes: &[u8], path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let gltf::Gltf { document, blob } = gltf::Gltf::from_slice_without_validation(bytes)?;
    let (json, folder) = (document.into_json(), path.with_file_name(""));
    // The crate's own validation follows these indices before it checks them.
    let mut attributes = json.meshes.iter().flat_map(|it| &it.primitives).flat_map(|it| it.attributes.values());
    if let Some(index) = attributes.find(|index| index.value() >= json.accessors.len()) {
        return Err(format!("there is no accessor {index}").into());
    }
    let document = gltf::Document::from_json(json)?;
    files.extend(document.buffers().filter_map(|buffer| match buffer.source() {
        gltf::buffer::Source::Uri(uri) if !uri.starts_with("data:") => Some(folder.join(uri)),
        _ => None,
    }));
    let buffers = gltf::import_buffers(&document, Some(&folder), blob);
    let buffers = buffers.map_err(|cause| format!("cannot read its buffers: {cause}"))?;

    let scene = document.default_scene().or(document.scenes().next());
    let mut placed = Vec::from_iter(document.meshes().filter(|_| scene.is_none()).map(|it| (it, Mat4::IDENTITY)));
    let mut pending = Vec::from_iter(scene.iter().flat_map(|scene| scene.nodes()).map(|it| (it, Mat4::IDENTITY)));
    let mut seen = HashSet::new();
    while let Some((node, parent)) = pending.pop() {
        if !seen.insert(node.index()) {
            return Err(format!("node {} has more than one parent", node.index()).into());
        }
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        placed.extend(node.mesh().map(|it| (it, transform)));
        pending.extend(node.children().map(|child| (child, transform)));
    }
    for (primitive, transform) in placed.iter().rev().flat_map(|(it, at)| it.primitives().map(move |it| (it, *at))) {
        if primitive.attributes().map(|(_, it)| it).chain(primitive.indices()).any(|it| it.count() > 3 * MAX_VERTICES) {
            return Err(too_large());
        }
        let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
        let positions = Vec::from_iter(reader.read_positions().ok_or("a mesh has no positions")?.map(Vec3::from));
        let order =
            reader.read_indices().map_or_else(|| (0..positions.len() as u32).collect(), |it| it.into_u32().collect());
        let tint = Vec4::from(primitive.material().pbr_metallic_roughness().base_color_factor());
        let colors = reader.read_colors(0).map(|it| it.into_rgba_f32().map(|color| Vec4::from(color) * tint).collect());
        let part = Mesh {
            normals: reader.read_normals().into_iter().flatten().map(Vec3::from).collect(),
            uvs: reader.read_tex_coords(0).into_iter().flat_map(|it| it.into_f32()).map(Vec2::from).collect(),
            colors: colors.unwrap_or_else(|| vec![tint; positions.len()]),
            tangents: reader.read_tangents().into_iter().flatten().map(Vec4::from).collect(),
            indices: triangles(primitive.mode(), order),
            positions,
        };
        append(mesh, part, transform)?;
    }
    Ok(())
}

/// Points and lines are left out.
fn triangles(mode: Mode, order: Vec<u32>) -> Vec<u32> {
    let triples = order.windows(3);
    match mode {
        Mode::Triangles => order,
        Mode::TriangleStrip => {
            triples.enumerate().flat_map(|(at, it)| [it[0], it[1 + at % 2], it[2 - at % 2]]).collect()
        }
        Mode::TriangleFan => triples.flat_map(|it| [it[1], it[2], order[0]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}

fn append(mesh: &mut Mesh, mut part: Mesh, transform: Mat4) -> Result<()> {
    let (start, count) = (mesh.positions.len(), part.positions.len());
    if start + count > MAX_VERTICES || mesh.indices.len() + part.indices.len() > 3 * MAX_VERTICES {
        return Err(too_large());
    }
    if let Some(index) = part.indices.iter().find(|&&index| index as usize >= count) {
        return Err(format!("the index {index} is past the {count} vertices of its mesh").into());
    }
    if part.normals.len() != count {
        part.normals = smooth_normals(&part);
    }
    let linear = Mat3::from_mat4(transform);
    let (for_normals, is_mirrored) = (linear.inverse().transpose(), linear.determinant() < 0.0);
    mesh.positions.extend(part.positions.iter().map(|&it| transform.transform_point3(it)));
    mesh.normals.extend(part.normals.iter().map(|&it| (for_normals * it).normalize_or_zero()));
    let tangent = |it: &Vec4| (linear * it.truncate()).normalize_or_zero().extend(it.w);
    extend(&mut mesh.tangents, part.tangents.iter().map(tangent).collect(), start..start + count, Vec4::ZERO);
    extend(&mut mesh.uvs, part.uvs, start..start + count, Vec2::ZERO);
    mesh.colors.extend(if part.colors.len() == count { part.colors } else { vec![Vec4::ONE; count] });
    let corners =
        part.indices.as_chunks().0.iter().flat_map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
    mesh.indices.extend(corners.map(|index| index + start as u32));
    Ok(())
}

/// Appends an attribute that only some parts may have. It stays empty until one does.
fn extend<T: Copy>(all: &mut Vec<T>, part: Vec<T>, vertices: std::ops::Range<usize>, absent: T) {
    if !all.is_empty() || !part.is_empty() {
        all.resize(vertices.start, absent);
        all.extend(if part.len() == vertices.len() { part } else { Vec::new() });
        all.resize(vertices.end, absent);
    }
}

/// The sum of the faces around each vertex, weighted by their areas.
fn smooth_normals(mesh: &Mesh) -> Vec<Vec3> {
    let mut normals = vec![Vec3::ZERO; mesh.positions.len()];
    for corners in mesh.indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|index| mesh.positions[index as usize]);
        corners.iter().for_each(|&index| normals[index as usize] += (b - a).cross(c - a));
    }
    normals
}

fn too_large() -> Box<dyn AnyError> {
    format!("a mesh can have {MAX_VERTICES} vertices and as many triangles").into()
}
