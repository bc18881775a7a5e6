//! Giving data to buffers, push constants and vertex attributes, and reading it back.

use std::sync::Arc;

use bytemuck::Pod;
use softlane_shader::Layout;

use super::Pipeline;
use super::error::{PipelineError, Result};
use super::names::Kind;
use crate::data::{self, Problem, json, limited, npy, pod, runtime_array};
use crate::{Dialect, Value};

/// Each takes over 100 bytes on its way to text.
const MAX_JSON_NUMBERS: usize = 1 << 23;

impl Pipeline {
    /// Copies plain Rust data into a buffer, a member or a vertex attribute. It sets the length of a runtime array.
    ///
    /// A struct goes in byte for byte, so its size must be that of the shader's type or the stride of its array; see
    /// [`assert_layout!`](crate::assert_layout) for the fields. Vectors and matrices may lack their padding, as `Vec3`
    /// does for `vec3[]`. A slice of `u8` is taken as the raw bytes of anything.
    ///
    /// ```
    /// # use softlane::{Pipeline, Stage, glam::Vec3};
    /// let mut pipeline = Pipeline::glsl(Stage::Compute, "
    ///     layout(binding = 0) buffer Points { vec3 points[]; };
    ///     void main() { points[gl_GlobalInvocationID.x].z += 1; }
    /// ")?;
    /// pipeline.bind("points", &[Vec3::X, Vec3::Y])?.dispatch([2, 1, 1])?;
    /// assert_eq!(pipeline.read::<Vec3>("points")?, [Vec3::X + Vec3::Z, Vec3::Y + Vec3::Z]);
    ///
    /// let error = pipeline.bind("points", &[[0.0_f32; 2]]).unwrap_err().to_string();
    /// assert_eq!(error, "`points` has the type vec3[], whose elements are 16 bytes apart, but `[f32; 2]` has 8");
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn bind<T: Pod>(&mut self, name: &str, data: &[T]) -> Result<&mut Self> {
        for target in self.resolve(name)? {
            let (target, layout) = target.content(name)?;
            let bytes = pod::pack(&layout, data).map_err(|problem| PipelineError::data(name, problem))?;
            self.store(name, &target, bytes.len(), &bytes)?;
        }
        Ok(self)
    }

    /// Gives numbers to a member, converted to its type and placed by its layout. A number that the type cannot hold
    /// is an error. The other members of a new block are zero.
    ///
    /// A `glam` matrix keeps its meaning whether the shader stores it by rows or by columns, and in HLSL and Slang.
    ///
    /// ```
    /// # use softlane::{Pipeline, Stage, glam::{Mat3, vec3}};
    /// let mut pipeline = Pipeline::glsl(Stage::Compute, "
    ///     layout(binding = 0, row_major) uniform Params { mat3 scale; vec3 point; } params;
    ///     layout(binding = 1) buffer Out { vec3 result; };
    ///     void main() { result = params.scale * params.point; }
    /// ")?;
    /// pipeline.set("params.scale", Mat3::from_diagonal(vec3(1.0, 2.0, 3.0)))?.set("params.point", [1, 1, 1])?;
    /// pipeline.zeroed("result", 1)?.dispatch([1, 1, 1])?;
    /// assert_eq!(pipeline.read::<f32>("result")?, [1.0, 2.0, 3.0]);
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn set(&mut self, name: &str, value: impl Value) -> Result<&mut Self> {
        let (shape, mut numbers) = (value.shape(), Vec::new());
        value.append(&mut numbers, self.stages.has_dialect(Dialect::Hlsl));
        self.edit(name, |bytes, layout| {
            let spread = data::spread(bytes, layout, &shape, numbers.iter().copied());
            spread.map_err(|problem| PipelineError::data(name, problem))
        })
    }

    /// As [`set`](Self::set), for a value of any shape in [JSON](crate::json).
    pub fn set_json(&mut self, name: &str, value: &serde_json::Value) -> Result<&mut Self> {
        self.edit(name, |bytes, layout| {
            let packed = json::pack_into(bytes, layout, value);
            packed.map_err(|fault| PipelineError::data(&format!("{name}{}", fault.path), fault.problem))
        })
    }

    /// As [`set`](Self::set), for the contents of a [`.npy` file](crate::npy). An image takes the shape
    /// `(height, width)` or `(height, width, channels)`.
    pub fn set_npy(&mut self, name: &str, file: &[u8]) -> Result<&mut Self> {
        let array = npy::Array::parse(file).ok_or_else(|| PipelineError::data(name, "is not given a .npy file"))?;
        let pack = |bytes: &mut Vec<u8>, layout: &Layout| {
            array.pack_into(bytes, layout).map_err(|problem| PipelineError::data(name, problem))
        };
        match self.resolve_one(name)?.kind {
            Kind::Image(_) => self.texels(name, array.shape(), pack),
            _ => self.edit(name, pack),
        }
    }

    /// Fills a buffer or a member with zeros, to take results. `count` is the length of its runtime array, and is
    /// ignored if it has none.
    pub fn zeroed(&mut self, name: &str, count: usize) -> Result<&mut Self> {
        for target in self.resolve(name)? {
            let layout = target.layout(name)?;
            let size = runtime_array(layout).map_or(layout.size as usize, |(offset, array)| {
                count.saturating_mul(array.stride as usize).saturating_add(offset)
            });
            let size = limited(size).map_err(|problem| PipelineError::data(name, problem))?;
            self.store(name, &target, size, &[])?;
        }
        Ok(self)
    }

    /// The contents of a buffer, a member or an image. The rules for `T` are those of [`bind`](Self::bind).
    pub fn read<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        let problem = |problem: Problem| PipelineError::data(name, problem);
        let target = self.resolve_one(name)?;
        if let Kind::Image(_) = target.kind {
            let (layout, bytes) = self.fetch(name, usize::MAX)?;
            let texels = data::dense(layout.scalar().expect("texels are numbers"), &[None]);
            return pod::unpack(&texels, bytes.len(), |copy| copy.copy_from_slice(&bytes)).map_err(problem);
        }
        let (target, layout) = target.content(name)?;
        let (buffer, size) = self.extent(name, &target)?;
        pod::unpack(&layout, size, |bytes| buffer.read_into(target.offset, bytes)).map_err(problem)
    }

    /// The contents of a buffer, a member or an image as [JSON](crate::json).
    pub fn read_json(&self, name: &str) -> Result<serde_json::Value> {
        self.fetch(name, MAX_JSON_NUMBERS).map(|(layout, bytes)| json::unpack(&layout, &bytes))
    }

    /// The contents of a buffer, a member or an image as a [`.npy` file](crate::npy).
    pub fn read_npy(&self, name: &str) -> Result<Vec<u8>> {
        self.fetch(name, usize::MAX).map(|(layout, bytes)| npy::unpack(&layout, &bytes))
    }

    /// The type of a buffer, a member or a vertex attribute, with its offsets and strides.
    pub fn layout(&self, name: &str) -> Result<Arc<Layout>> {
        self.resolve_one(name)?.layout(name).cloned()
    }

    /// Whether the buffer or image of this name has been given anything.
    pub fn is_bound(&self, name: &str) -> bool {
        self.resolve_one(name).is_ok_and(|target| self.has_contents(target.place))
    }

    /// Whether this is, or is part of, a buffer without a runtime array.
    pub fn has_fixed_size(&self, name: &str) -> bool {
        self.resolve_one(name).is_ok_and(|target| target.root.is_some_and(|root| runtime_array(&root).is_none()))
    }

    /// The layout and the bytes of what has at most `limit` numbers.
    fn fetch(&self, name: &str, limit: usize) -> Result<(Arc<Layout>, Vec<u8>)> {
        let checked = |layout: Arc<Layout>, size| match data::number_count(&layout, size) {
            count if count > limit => {
                Err(PipelineError::data(name, format!("has {count} numbers, and JSON can have {limit}")))
            }
            _ => Ok(layout),
        };
        let target = self.resolve_one(name)?;
        if let Kind::Image(_) = target.kind {
            let image = self.image(name)?;
            return Ok((checked(image.texel_layout(), 0)?, image.read(self.y_up)?));
        }
        let (buffer, size) = self.extent(name, &target)?;
        Ok((checked(target.layout(name)?.clone(), size)?, buffer.bytes(target.offset, size)))
    }
}
