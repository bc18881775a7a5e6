//! Reads and writes pictures.

use std::io::{Cursor, Write};
use std::path::Path;

use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult};

use crate::{Error, write_file};

/// The most pixels that a picture's file may have.
pub const MAX_PICTURE_PIXELS: u64 = 1 << 27;

/// Reads a picture, whose format is told by its contents. A palette is looked up; no gamma or profile is applied.
pub fn load_picture(path: &Path) -> Result<DynamicImage, Error> {
    let failure = |cause: String| Error::new(format!("cannot read {}: {cause}", path.display()));
    let open = || ImageReader::open(path)?.with_guessed_format()?.into_decoder();
    let decoder = open().map_err(|cause: ImageError| failure(cause.to_string()))?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PICTURE_PIXELS {
        return Err(failure(format!("{width}x{height} is over the limit of {MAX_PICTURE_PIXELS} pixels")));
    }
    DynamicImage::from_decoder(decoder).map_err(|cause| failure(cause.to_string()))
}

/// Writes a picture [in one step](write_file), in the format that the extension names, or else as PNG.
pub fn save_picture(picture: &DynamicImage, path: &Path) -> Result<(), Error> {
    let format = ImageFormat::from_path(path).unwrap_or(ImageFormat::Png);
    let bytes = encode_picture(picture, format);
    write_file(path, &bytes.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))?)
}

/// The bytes of a picture's file. Its channels are converted if the format cannot hold them.
pub fn encode_picture(picture: &DynamicImage, format: ImageFormat) -> ImageResult<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let is_float = matches!(picture.color(), ColorType::Rgb32F | ColorType::Rgba32F);
    match format {
        // The header has the very bytes that Amber and VkRunner write, so that old dumps still compare equal.
        ImageFormat::Pnm => {
            write!(file, "P6\n{} {}\n255\n", picture.width(), picture.height())?;
            file.write_all(&picture.to_rgb8())?;
        }
        ImageFormat::OpenExr if !is_float => picture.to_rgba32f().write_to(&mut file, format)?,
        ImageFormat::Png if is_float => picture.to_rgba16().write_to(&mut file, format)?,
        _ => picture.write_to(&mut file, format)?,
    }
    Ok(file.into_inner())
}
