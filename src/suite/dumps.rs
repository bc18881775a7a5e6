//! Writes a script's images and buffers as Amber and VkRunner do.

use std::fmt::Write;
use std::mem::take;
use std::path::{Path, PathBuf};

use image::{ImageFormat, RgbaImage};

use super::Case;
use crate::{Error, Language, Options, encode_picture, write_file};

/// The files to write after a run. Each gets its contents from the last script that has them.
#[derive(Debug, Default)]
pub struct Dumps {
    images: Vec<Dump<RgbaImage>>,
    image_names: Vec<String>,
    buffers: Option<Dump<Vec<u8>>>,
    buffer_choices: Vec<String>,
}

#[derive(Debug)]
struct Dump<T> {
    path: PathBuf,
    contents: Result<T, Error>,
}

impl<T> Dump<T> {
    fn new(path: &Path, lack: &str) -> Self {
        Self { path: path.into(), contents: Err(Error::new(lack)) }
    }

    fn offer(&mut self, contents: Result<T, Error>) {
        if contents.is_ok() || self.contents.is_err() {
            self.contents = contents;
        }
    }

    fn write(self, is_due: bool, encode: impl FnOnce(T, &Path) -> Result<Vec<u8>, Error>) -> Result<(), Error> {
        match self.contents {
            Ok(contents) => write_file(&self.path, &encode(contents, &self.path)?),
            Err(lack) if is_due => Err(Error::new(format!("cannot write {}: {lack}", self.path.display()))),
            Err(_) => Ok(()),
        }
    }
}

impl Dumps {
    /// Each of `images` takes the image with the name at its place in `image_names`; the last may go without, and takes
    /// the script's picture. `buffer_file` takes the [chosen buffers](Options::buffers), or else the first.
    pub fn new(
        images: &[PathBuf],
        image_names: &[String],
        buffer_file: Option<&Path>,
        buffer_choices: &[String],
    ) -> Result<Self, Error> {
        if !(image_names.len()..=image_names.len() + 1).contains(&images.len()) {
            return Err(Error::new("each -I needs an -i, and each -i but the last needs an -I"));
        }
        let mut buffer_choices = buffer_choices.to_vec();
        buffer_choices.resize(buffer_file.map_or(0, |_| buffer_choices.len().max(1)), String::new());
        Ok(Self {
            images: images.iter().map(|path| Dump::new(path, "no script drew a picture")).collect(),
            image_names: image_names.to_vec(),
            buffers: buffer_file.map(|path| Dump::new(path, "no script ran")),
            buffer_choices,
        })
    }

    /// Makes the reports hold what is needed.
    pub fn ask(&self, options: Options) -> Options {
        let picture = self.images.len() > self.image_names.len();
        Options { picture, images: self.image_names.clone(), buffers: self.buffer_choices.clone(), ..options }
    }

    /// Moves the images and buffers out of a case.
    pub fn take_from(&mut self, case: &mut Case) {
        let images = take(&mut case.report.images).into_iter().chain(case.report.picture.take().map(Ok));
        self.images.iter_mut().zip(images).for_each(|(dump, image)| dump.offer(image));

        let buffers = take(&mut case.report.buffers);
        if let Some(dump) = self.buffers.as_mut().filter(|_| !buffers.is_empty()) {
            let is_raw = Language::from_extension(&case.path) == Some(Language::VkRunner);
            let buffers = buffers.into_iter().collect::<Result<Vec<_>, _>>();
            dump.offer(buffers.map(|all| if is_raw { all.concat() } else { listing(&self.buffer_choices, &all) }));
        }
    }

    /// Writes the files. One without contents is an error if `all_passed`; otherwise a failure explains it already.
    pub fn write(self, all_passed: bool) -> Result<(), Error> {
        for dump in self.images {
            dump.write(all_passed, |image, path| {
                let is_png = ImageFormat::from_path(path).is_ok_and(|format| format == ImageFormat::Png);
                let bytes = encode_picture(&image.into(), if is_png { ImageFormat::Png } else { ImageFormat::Pnm });
                bytes.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))
            })?;
        }
        self.buffers.map_or(Ok(()), |dump| dump.write(all_passed, |bytes, _| Ok(bytes)))
    }
}

/// Amber's form: a line that names each buffer, and then 16 hexadecimal bytes a line.
fn listing(choices: &[String], buffers: &[Vec<u8>]) -> Vec<u8> {
    let mut text = String::new();
    for (choice, bytes) in choices.iter().zip(buffers) {
        let _ = writeln!(text, "{}", if choice.is_empty() { "0:0" } else { choice });
        for (index, byte) in bytes.iter().enumerate() {
            let _ = write!(text, " {byte:02x}{}", if index % 16 == 15 { "\n" } else { "" });
        }
        text.push('\n');
    }
    text.into_bytes()
}
