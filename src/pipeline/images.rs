//! Giving pictures to textures and storage images, and reading them back.

use image::{ColorType, DynamicImage, GenericImageView};
use softlane_device::Recorder;
use softlane_device::rasterizer::MAX_SIZE;
use softlane_device::texel::{Format, ImageLayout, ViewKind};
use softlane_shader::{Layout, Scalar, ScalarKind};

use super::error::{PipelineError, Result};
use super::names::{ImageKind, Kind, Place};
use super::stored::StoredImage;
use super::{Pipeline, Sampling, Texture, formats};

impl Pipeline {
    /// Gives a picture to a texture or a storage image. A storage image gets the format that the shader declares.
    ///
    /// ```
    /// # use softlane::{Pipeline, Stage, image::{Rgba, RgbaImage}};
    /// let mut pipeline = Pipeline::glsl(Stage::Fragment, "
    ///     layout(binding = 0) uniform sampler2D photo;
    ///     layout(location = 0) in vec2 uv;
    ///     layout(location = 0) out vec4 color;
    ///     void main() { color = texture(photo, uv).bgra; }
    /// ")?;
    /// let red = RgbaImage::from_pixel(2, 2, Rgba([255, 0, 0, 255]));
    /// assert_eq!(pipeline.texture("photo", red)?.draw([4, 4])?[(1, 1)], Rgba([0, 0, 255, 255]));
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn texture(&mut self, name: &str, texture: impl Into<Texture>) -> Result<&mut Self> {
        let Texture { picture, srgb, flip, sampling } = texture.into();
        for (place, kind) in self.image_places(name)? {
            let problem = |problem: String| PipelineError::data(name, problem);
            let size = slices(kind.view, picture.dimensions()).map_err(problem)?;
            let (format, mut bytes) = texels(&picture, kind.number, srgb).map_err(problem)?;
            if size[0] < picture.width() {
                bytes = faces_in_a_column(&bytes, (size[0] * format.bytes()) as usize);
            }
            let has_mipmaps = sampling.mipmaps && !kind.storage && !format.is_integer();
            let mut image = new_image(name, kind.view, format, size, has_mipmaps)?;
            image.write(&bytes, flip != (self.y_up && kind.view == ViewKind::D2))?;
            self.make_mipmaps(&image)?;
            if kind.storage {
                image = self.converted(&image, formats::declared(kind.format, kind.number))?;
            }
            self.keep(place, image, sampling);
        }
        self.default_sampling = sampling;
        Ok(self)
    }

    /// Gives an image zeros, to take results. `size` is its width, its height, and its depth or number of layers.
    ///
    /// ```
    /// # use softlane::{Pipeline, Stage};
    /// let mut pipeline = Pipeline::glsl(Stage::Compute, "
    ///     layout(binding = 0, rgba8) uniform image2D canvas;
    ///     void main() { imageStore(canvas, ivec2(gl_GlobalInvocationID), vec4(0, 1, 0, 1)); }
    /// ")?;
    /// pipeline.zeroed_image("canvas", [8, 8, 1])?.dispatch([8, 8, 1])?;
    /// assert_eq!(pipeline.picture("canvas")?.to_rgba8()[(7, 7)].0, [0, 255, 0, 255]);
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn zeroed_image(&mut self, name: &str, size: [u32; 3]) -> Result<&mut Self> {
        for (place, kind) in self.image_places(name)? {
            let image = new_image(name, kind.view, formats::declared(kind.format, kind.number), size, false)?;
            self.keep(place, image, self.default_sampling);
        }
        Ok(self)
    }

    /// Sets how a separate sampler, or a texture that has been given, samples.
    pub fn sampler(&mut self, name: &str, sampling: Sampling) -> Result<&mut Self> {
        for target in self.resolve(name)? {
            if target.layout.is_some() {
                return Err(PipelineError::data(name, "is a buffer, not a sampler"));
            }
            self.samplers.insert(target.place, sampling);
        }
        self.rebind();
        Ok(self)
    }

    /// The contents of an image, with any layers in a column. Formats that the `image` crate lacks become RGBA floats.
    pub fn picture(&self, name: &str) -> Result<DynamicImage> {
        let image = self.image(name)?;
        let format = image.layout().format;
        let unfit = || PipelineError::data(name, format!("holds integers of the format {format:?}, not a picture"));
        match image.picture(self.y_up) {
            Some(picture) => picture,
            None if format.is_integer() => Err(unfit()),
            None => self.converted(image, Format::R32G32B32A32_SFLOAT)?.picture(self.y_up).ok_or_else(unfit)?,
        }
    }

    /// Says whether y points up, as in OpenGL, so that pictures are turned on their way in and out. At first it does
    /// for Shadertoy and WebGL shaders. Call it before giving textures or a mesh.
    pub fn y_up(&mut self, y_up: bool) -> &mut Self {
        (self.y_up, self.linked) = (y_up, None);
        self.drop_screen();
        self
    }

    pub(super) fn image(&self, name: &str) -> Result<&StoredImage> {
        self.images.get(&self.image_places(name)?[0].0).ok_or_else(|| self.unbound(vec![name.into()]))
    }

    /// Gives an image the numbers of an array of this shape, which `pack` writes.
    pub(super) fn texels(
        &mut self,
        name: &str,
        shape: &[usize],
        pack: impl Fn(&mut Vec<u8>, &Layout) -> Result<()>,
    ) -> Result<&mut Self> {
        for (place, kind) in self.image_places(name)? {
            let unfit = || PipelineError::data(name, format!("is an image, which cannot have the shape {shape:?}"));
            let lengths = Vec::from_iter(shape.iter().map(|&length| length.try_into().unwrap_or(u32::MAX)));
            let (axes, rest) = lengths.split_at_checked(kind.view.texel_coordinates()).ok_or_else(unfit)?;
            let size = [0, 1, 2].map(|axis| axes.iter().rev().nth(axis).copied().unwrap_or(1));
            let format = match (kind.storage, rest) {
                (true, _) => Some(formats::declared(kind.format, kind.number)),
                (false, [] | [1 | 2 | 4]) => {
                    formats::vector(Scalar { kind: kind.number, bits: 32 }, *rest.first().unwrap_or(&1))
                }
                _ => None,
            };
            let (image, mut bytes) = (new_image(name, kind.view, format.ok_or_else(unfit)?, size, false)?, Vec::new());
            pack(&mut bytes, &image.texel_layout())?;
            image.write(&bytes, self.y_up)?;
            self.keep(place, image, self.default_sampling);
        }
        Ok(self)
    }

    fn image_places(&self, name: &str) -> Result<Vec<(Place, ImageKind)>> {
        let image = |target: super::Target| match target.kind {
            Kind::Image(kind) => Ok((target.place, kind)),
            Kind::Sampler => Err(PipelineError::data(name, "is a sampler, not an image")),
            _ => Err(PipelineError::data(name, "is a buffer, not an image")),
        };
        self.resolve(name)?.into_iter().map(image).collect()
    }

    fn keep(&mut self, place: Place, image: StoredImage, sampling: Sampling) {
        self.images.insert(place, image);
        self.samplers.insert(place, sampling);
        self.rebind();
    }

    fn make_mipmaps(&self, image: &StoredImage) -> Result<()> {
        let mut recorder = Recorder::default();
        (1..image.layout().levels).try_for_each(|level| image.blit(&mut recorder, level - 1, image, level))?;
        self.submit(recorder)
    }

    fn converted(&self, image: &StoredImage, format: Format) -> Result<StoredImage> {
        let (copy, mut recorder) = (image.like(format)?, Recorder::default());
        image.blit(&mut recorder, 0, &copy, 0)?;
        self.submit(recorder).map(|()| copy)
    }
}

fn new_image(name: &str, view: ViewKind, format: Format, size: [u32; 3], has_mipmaps: bool) -> Result<StoredImage> {
    let [width, height, slices] = size;
    let has_slices = view == ViewKind::D3 || view.is_array();
    let fits = size.iter().all(|length| (1..=MAX_SIZE).contains(length))
        && (view.axes() > 1 || height == 1)
        && if view.is_cube() {
            width == height && (slices == 6 || has_slices && slices % 6 == 0)
        } else {
            has_slices || slices == 1
        };
    if !fits {
        let problem = format!("is an image of the kind {view:?}, which cannot be {width}x{height}x{slices}");
        return Err(PipelineError::data(name, format!("{problem}; a side has 1 to {MAX_SIZE} texels")));
    }
    let (extent, layers) = if view == ViewKind::D3 { (size, 1) } else { ([width, height, 1], slices) };
    let levels = if has_mipmaps { extent.into_iter().max().unwrap_or(1).ilog2() + 1 } else { 1 };
    StoredImage::new(ImageLayout { format, extent, levels, layers, samples: 1 }, view)
}

/// The width, height and number of the slices that a picture holds.
fn slices(view: ViewKind, (width, height): (u32, u32)) -> Result<[u32; 3], String> {
    match view {
        ViewKind::D1 | ViewKind::D2 => Ok([width, height, 1]),
        ViewKind::D1Array => Ok([width, 1, height]),
        ViewKind::Cube if width == height.saturating_mul(6) => Ok([height, height, 6]),
        ViewKind::Cube if height != width.saturating_mul(6) => {
            Err(format!("is a cube map, which takes a row or a column of six square faces, not {width}x{height}"))
        }
        _ if width > 0 && height.is_multiple_of(width) => Ok([width, width, height / width]),
        _ => Err(format!("has layers, so it takes a column of squares, not {width}x{height}")),
    }
}

/// Restacks a row of six faces, each of whose own rows has `row` bytes.
fn faces_in_a_column(bytes: &[u8], row: usize) -> Vec<u8> {
    (0..6).flat_map(|face| bytes.chunks(row).skip(face).step_by(6)).flatten().copied().collect()
}

/// The picture as RGBA at its own precision.
fn texels(picture: &DynamicImage, number: ScalarKind, srgb: bool) -> Result<(Format, Vec<u8>), String> {
    let color = picture.color();
    let bytes = match (color.bytes_per_pixel() / color.channel_count(), color) {
        (_, ColorType::Rgb32F | ColorType::Rgba32F) => DynamicImage::from(picture.to_rgba32f()),
        (2, _) => picture.to_rgba16().into(),
        _ => picture.to_rgba8().into(),
    };
    let format = match (bytes.color(), number, srgb) {
        (ColorType::Rgba8, ScalarKind::Float, false) => Format::R8G8B8A8_UNORM,
        (ColorType::Rgba8, ScalarKind::Float, true) => Format::R8G8B8A8_SRGB,
        (_, _, true) => return Err("can be decoded from sRGB only if it has 8 bits and is read as floats".into()),
        (ColorType::Rgba16, ScalarKind::Float, _) => Format::R16G16B16A16_UNORM,
        (_, ScalarKind::Float, _) => Format::R32G32B32A32_SFLOAT,
        (ColorType::Rgba8, ..) => Format::R8G8B8A8_UINT,
        (ColorType::Rgba16, ..) => Format::R16G16B16A16_UINT,
        _ => return Err("holds integers, but is given a picture of floats".into()),
    };
    Ok((format, bytes.into_bytes()))
}
