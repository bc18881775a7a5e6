//! Vertices: meshes, indices, and the shape that covers the picture when there are none.

use glam::{Mat4, Vec2, Vec3, Vec4, vec2, vec3};
use softlane_device::rasterizer::VertexAttribute;
use softlane_shader::{Layout, ScalarKind};

use super::error::{PipelineError, Result};
use super::names::{Kind, Place, Variable};
use super::storage::Buffer;
use super::{Pipeline, formats};
use crate::data::scalar_count;

/// Triangles for [`Pipeline::mesh`]. A list that is not empty has one entry for each position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// For attributes with `pos` in their name.
    pub positions: Vec<Vec3>,
    /// For attributes with `norm` in their name.
    pub normals: Vec<Vec3>,
    /// For attributes with `uv`, `tex` or `coord` in their name. (0, 0) is the top left of a texture.
    pub uvs: Vec<Vec2>,
    /// For attributes with `col` in their name.
    pub colors: Vec<Vec4>,
    /// For attributes with `tangent` in their name.
    pub tangents: Vec<Vec4>,
    /// Three for each triangle. Without any, the vertices are taken in order.
    pub indices: Vec<u32>,
}

#[derive(Default)]
pub struct Vertices {
    pub indices: Option<Buffer>,
    largest_index: Option<u32>,
    /// How many corners the shape over the whole picture has, if the attributes hold that.
    screen: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    Position,
    Normal,
    Uv,
    Color,
    Tangent,
}

impl Meaning {
    /// By name, or else by type and location, as in stripped SPIR-V.
    fn of(attribute: &Variable, has_vertex_shader: bool) -> Option<Self> {
        let element = attribute.element()?;
        element.scalar().filter(|ty| ty.kind == ScalarKind::Float && attribute.locations() == 1)?;
        let name = attribute.name.rsplit('.').next()?.to_ascii_lowercase();
        let words = [
            ("bitangent", None),
            ("tangent", Some(Self::Tangent)),
            ("norm", Some(Self::Normal)),
            ("nrm", Some(Self::Normal)),
            ("col", Some(Self::Color)),
            ("uv", Some(Self::Uv)),
            ("pos", Some(Self::Position)),
            ("vertex", Some(Self::Position)),
            ("tex", Some(Self::Uv)),
            ("coord", Some(Self::Uv)),
        ];
        let is_nameless = name.starts_with('_') && name[1..].parse::<u32>().is_ok() || name.contains("param");
        match (words.into_iter().find(|(word, _)| name.contains(word)), attribute.place, scalar_count(element)) {
            (Some((_, meaning)), ..) => meaning,
            (_, Place::Attribute(0), 2..) if has_vertex_shader => Some(Self::Position),
            (_, _, 2) => Some(Self::Uv),
            (_, _, 3) if is_nameless => Some(Self::Normal),
            _ => None,
        }
    }
}

impl Mesh {
    /// Each vertex's value, filled up to four numbers as a GPU does it.
    fn values(&self, meaning: Meaning) -> Vec<Vec4> {
        match meaning {
            Meaning::Position => self.positions.iter().map(|it| it.extend(1.0)).collect(),
            Meaning::Normal => self.normals.iter().map(|it| it.extend(0.0)).collect(),
            Meaning::Uv => self.uvs.iter().map(|it| it.extend(0.0).extend(1.0)).collect(),
            Meaning::Color => self.colors.clone(),
            Meaning::Tangent => self.tangents.clone(),
        }
    }

    /// A triangle or quadrilaterals over all of clip space, given which way its y points.
    fn screen(corners: u32, y_up: bool) -> Self {
        let uvs = match corners {
            3 => vec![vec2(0.0, 0.0), vec2(0.0, 2.0), vec2(2.0, 0.0)],
            4 => vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y],
            _ => vec![Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::X, Vec2::Y, Vec2::ONE],
        };
        let position = |uv: &Vec2| vec3(uv.x * 2.0 - 1.0, (uv.y * 2.0 - 1.0) * if y_up { -1.0 } else { 1.0 }, 0.0);
        Self { positions: uvs.iter().map(position).collect(), uvs, ..Self::default() }
    }
}

impl Pipeline {
    /// Gives a mesh's data to the vertex attributes whose names ask for it, and its indices to the next draws.
    ///
    /// Without a vertex shader, the inputs of the first stage are the attributes, and the positions are in clip space.
    /// To give each attribute by name instead, use [`bind`](Self::bind) or [`set`](Self::set).
    ///
    /// ```
    /// # use softlane::{Mesh, Pipeline, Stage, glam::{Vec4, vec3}};
    /// let mut pipeline = Pipeline::glsl(Stage::Fragment, "
    ///     layout(location = 0) in vec3 color;
    ///     layout(location = 0) out vec3 pixel;
    ///     void main() { pixel = color; }
    /// ")?;
    /// let positions = vec![vec3(-1.0, -1.0, 0.0), vec3(1.0, -1.0, 0.0), vec3(-1.0, 1.0, 0.0)];
    /// let picture = pipeline.mesh(&Mesh { positions, colors: vec![Vec4::X; 3], ..Mesh::default() })?.draw([8, 8])?;
    /// assert_eq!([picture[(0, 0)].0, picture[(7, 7)].0], [[255, 0, 0, 255], [0, 0, 0, 255]]);
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn mesh(&mut self, mesh: &Mesh) -> Result<&mut Self> {
        self.drop_screen();
        self.give_attributes(mesh)?;
        self.indices(&mesh.indices)
    }

    /// Makes draws take the vertices in this order. An empty list takes them as they come.
    pub fn indices(&mut self, indices: &[u32]) -> Result<&mut Self> {
        let buffer = (!indices.is_empty()).then(|| Buffer::holding(bytemuck::cast_slice(indices)));
        self.vertices.indices = buffer.transpose()?;
        self.vertices.largest_index = indices.iter().copied().max();
        Ok(self)
    }

    /// The matrix that turns a projection whose y points up, such as `glam`'s, into one for these shaders.
    pub fn clip_space(&self) -> Mat4 {
        let is_up = self.y_up != self.stages.flips_clip_space();
        if is_up { Mat4::IDENTITY } else { Mat4::from_scale(vec3(1.0, -1.0, 1.0)) }
    }

    /// Whether a vertex shader was given. If not, `gl_Position` is an attribute like the others.
    pub fn has_vertex_shader(&self) -> bool {
        self.stages.has_vertex_shader()
    }

    fn give_attributes(&mut self, mesh: &Mesh) -> Result<()> {
        for attribute in Vec::from_iter(self.variables.iter().filter(|it| it.kind == Kind::Attribute).cloned()) {
            let meaning = Meaning::of(&attribute, self.has_vertex_shader());
            let Some((meaning, element)) = meaning.zip(attribute.element()) else { continue };
            let mut values = mesh.values(meaning);
            if meaning == Meaning::Uv && self.y_up {
                values.iter_mut().for_each(|uv| uv.y = 1.0 - uv.y);
            }
            let (name, width) = (attribute.place.to_string(), scalar_count(element));
            let numbers = Vec::from_iter(values.iter().flat_map(|it| it.to_array().into_iter().take(width)));
            match element.scalar() {
                _ if values.is_empty() => {}
                Some(ty) if ty.bits == 32 => _ = self.bind(&name, bytemuck::cast_slice::<_, u8>(&numbers))?,
                _ => _ = self.set(&name, numbers)?,
            }
        }
        Ok(())
    }

    /// Covers the picture, unless some attribute has been given.
    pub(super) fn default_to_screen(&mut self, patch_size: Option<u32>) -> Result<()> {
        let corners = match patch_size {
            Some(4) => 4,
            None if !self.has_vertex_shader() => 3,
            _ => 6,
        };
        if self.vertices.screen != Some(corners) {
            self.drop_screen();
            if self.buffers.range(Place::Attribute(0)..).next().is_none() {
                self.give_attributes(&Mesh::screen(corners, self.clip_space() == Mat4::IDENTITY))?;
                self.vertices.screen = Some(corners);
            }
        }
        Ok(())
    }

    /// Makes way for real vertices.
    pub(super) fn drop_screen(&mut self) {
        if self.vertices.screen.take().is_some() {
            self.buffers.split_off(&Place::Attribute(0));
            self.rebind();
        }
    }

    /// Whether a draw is just one triangle over the picture.
    pub(super) fn is_flat(&self) -> bool {
        self.vertices.screen == Some(3) && self.linked().shaders.len() == 2
    }

    /// The number of vertices that the attributes in use have. They must agree, and reach as far as the indices do.
    pub(super) fn vertex_count(&self) -> Result<Option<u32>> {
        let mut counts = self.linked().attributes().filter_map(|attribute| {
            Some((attribute, (self.buffers.get(&attribute.place)?.size() / attribute.element()?.size as usize) as u32))
        });
        let Some((first, count)) = counts.next() else { return Ok(None) };
        if let Some((other, length)) = counts.find(|(_, length)| *length != count) {
            let problem = format!("has {length} vertices, but `{}` has {count}", first.name);
            return Err(PipelineError::data(&other.name, problem));
        }
        match self.vertices.largest_index.filter(|&index| index >= count) {
            Some(index) => {
                Err(PipelineError::data(&first.name, format!("has {count} vertices, but an index is {index}")))
            }
            None => Ok(Some(count)),
        }
    }
}

impl Variable {
    /// The type of an attribute.
    pub fn element(&self) -> Option<&Layout> {
        self.layout.as_ref()?.array().map(|array| &*array.element)
    }

    /// The vectors of an attribute, which may be a matrix or an array: how many, and one of them.
    fn vectors(&self) -> Option<(u32, &Layout)> {
        let whole = self.element()?;
        let one = whole.array_element();
        let one = if one.matrix_vectors().is_some() { &one.sequence()?.element } else { one };
        Some(((scalar_count(whole) / scalar_count(one).max(1)) as u32, one))
    }

    pub fn locations(&self) -> u32 {
        self.vectors().map_or(1, |(count, one)| count * one.size.div_ceil(16))
    }

    /// How the device fetches an attribute from the buffer at `binding`.
    pub fn fetches(&self, binding: u32) -> Result<Vec<VertexAttribute>> {
        let unfit = || PipelineError::data(&self.name, "has a type that no vertex format has");
        let (Place::Attribute(first), Some((count, one))) = (self.place, self.vectors()) else { return Err(unfit()) };
        let ty = one.scalar().filter(|ty| ty.bits >= 32).ok_or_else(unfit)?;
        let format = formats::vector(ty, scalar_count(one) as u32).ok_or_else(unfit)?;
        let fetch = |index: u32| {
            let (location, offset) = (first + index * one.size.div_ceil(16), index * one.size);
            VertexAttribute { location, binding, format, offset, divisor: None }
        };
        Ok((0..count).map(fetch).collect())
    }
}
