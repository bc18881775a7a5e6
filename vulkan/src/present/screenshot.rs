//! Presented frames as PNG files.

use std::error::Error;
use std::fmt;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;

use super::Frame;
use crate::abi::{Failure, Result};
use crate::journal::Event;
use crate::write_atomically;

/// A frame to save, written `FRAME=OUT.png`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screenshot {
    /// Counts all that the process presents, from 1.
    pub frame: NonZeroU64,
    pub path: PathBuf,
}

impl FromStr for Screenshot {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (frame, path) = text.split_once('=').ok_or("expected FRAME=OUT.png, such as 10=cube.png")?;
        let frame = frame.trim().parse().map_err(|_| "FRAME must be a whole number, and the first frame is 1")?;
        if path.contains('\n') || !path.to_lowercase().ends_with(".png") {
            return Err("the file's name must be one line that ends in .png");
        }
        Ok(Self { frame, path: path.into() })
    }
}

impl fmt::Display for Screenshot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.frame, self.path.display())
    }
}

impl Screenshot {
    /// Holds one screenshot a line.
    pub const VARIABLE: &str = "SOFTLANE_SCREENSHOT";

    /// All that the environment asks for.
    pub(crate) fn wanted() -> Result<&'static [Self]> {
        static WANTED: OnceLock<std::result::Result<Vec<Screenshot>, String>> = OnceLock::new();
        let wanted = WANTED.get_or_init(|| {
            let parse = |line: &str| line.parse().map_err(|cause| format!("{}={line}: {cause}", Self::VARIABLE));
            std::env::var_os(Self::VARIABLE).unwrap_or_default().to_string_lossy().lines().map(parse).collect()
        });
        wanted.as_deref().map_err(|message| Failure::new(vk::Result::ERROR_INITIALIZATION_FAILED, message))
    }

    /// Counts a frame, and gives its screenshots with their places among the wanted ones.
    pub(super) fn of_next_frame() -> Result<Vec<(usize, &'static Self)>> {
        static PRESENTED: AtomicU64 = AtomicU64::new(0);
        let frame = PRESENTED.fetch_add(1, Relaxed) + 1;
        Ok(Self::wanted()?.iter().enumerate().filter(|(_, wanted)| wanted.frame.get() == frame).collect())
    }

    /// A failure is printed, and the program goes on.
    pub(super) fn take(&self, index: usize, frame: &Frame, format: vk::Format) {
        let saved = encode(frame, format).and_then(|png| Ok(write_atomically(&self.path, &png)?));
        if let Err(cause) = &saved {
            let _ =
                Failure::invalid(format!("cannot write {}: {cause}", self.path.display())).report("vkQueuePresentKHR");
        }
        Event::Screenshot { index, is_saved: saved.is_ok() }.record();
    }
}

/// Without alpha, as a screen shows it.
fn encode(frame: &Frame, format: vk::Format) -> std::result::Result<Vec<u8>, Box<dyn Error>> {
    let is_bgr = matches!(format, vk::Format::B8G8R8A8_SRGB | vk::Format::B8G8R8A8_UNORM);
    let pixels = frame.read()?;
    let rgb =
        pixels.as_chunks().0.iter().flat_map(|&[a, green, b, _]| if is_bgr { [b, green, a] } else { [a, green, b] });
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, frame.extent.width, frame.extent.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&Vec::from_iter(rgb))?;
    writer.finish()?;
    Ok(bytes)
}
