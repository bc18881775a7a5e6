//! Compares two pictures by their values, whatever their depth and channels.

use std::fmt;

use image::{ColorType, DynamicImage, GenericImageView, Luma, Rgb, RgbImage};
use serde_json::{Value, json};

use super::tolerance::{Levels, Tolerance};
use crate::Error;

/// How two pictures of one size differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    /// Whether the pictures are within the tolerance.
    pub matches: bool,
    /// The pixels that are further apart than the tolerance allows.
    pub count: u64,
    /// The pixels of one picture.
    pub total: u64,
    /// The largest difference in any channel of any pixel, in levels of 255.
    pub largest_error: f32,
    /// X, y, width and height of the rectangle around the pixels that were counted.
    pub bounding_box: Option<[u32; 4]>,
}

impl Difference {
    /// Fails if the sizes differ.
    pub fn between(expected: &DynamicImage, actual: &DynamicImage, tolerance: &Tolerance) -> Result<Self, Error> {
        let (mut count, mut largest_error) = (0, 0f32);
        let (mut left, mut top, mut right, mut bottom) = (u32::MAX, u32::MAX, 0, 0);
        for_each_change(expected, actual, tolerance, |Change { x, y, error, accepted }| {
            largest_error = largest_error.max(error);
            if !accepted {
                count += 1;
                (left, top, right, bottom) = (left.min(x), top.min(y), right.max(x), bottom.max(y));
            }
        })?;
        let total = u64::from(actual.width()) * u64::from(actual.height());
        let bounding_box = (count > 0).then(|| [left, top, right - left + 1, bottom - top + 1]);
        Ok(Self { matches: tolerance.pixels.allows(count, total), count, total, largest_error, bounding_box })
    }

    /// Whether every value is the same.
    pub fn is_none(&self) -> bool {
        self.largest_error == 0.0
    }

    pub(crate) fn to_json(self) -> Value {
        let area =
            self.bounding_box.map(|[x, y, width, height]| json!({ "x": x, "y": y, "width": width, "height": height }));
        json!({ "pixels": self.count, "total": self.total, "largest_error": self.largest_error, "bounding_box": area })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { count, total, largest_error, .. } = *self;
        // One step of a 16-bit channel is 0.004, and those of floats are smaller still.
        let error = if largest_error < 0.001 { largest_error } else { (largest_error * 1e3).round() / 1e3 };
        write!(f, "{count} of {total} pixels differ, largest error {error}")?;
        let Some([x, y, width, height]) = self.bounding_box else { return Ok(()) };
        write!(f, ", bounding box {width}x{height} from ({x}, {y}) to ({}, {})", x + width - 1, y + height - 1)
    }
}

/// Shows where two pictures differ, over a dim copy of the first. Pixels within the tolerance are blue; the others go
/// from red for the smallest errors to yellow for the largest.
pub fn heat_map(expected: &DynamicImage, actual: &DynamicImage, tolerance: &Tolerance) -> Result<RgbImage, Error> {
    let grey = expected.to_luma8();
    let dim = grey.pixels().flat_map(|&Luma([level])| [level / 4; 3]).collect();
    let mut map = RgbImage::from_raw(grey.width(), grey.height(), dim).unwrap_or_default();
    for_each_change(expected, actual, tolerance, |Change { x, y, error, accepted }| {
        map[(x, y)] = Rgb(if accepted { [40, 90, 220] } else { [255, (255.0 * error).sqrt() as u8, 0] });
    })?;
    Ok(map)
}

/// A pixel that is not the same in both pictures.
struct Change {
    x: u32,
    y: u32,
    error: f32,
    accepted: bool,
}

fn for_each_change(
    expected: &DynamicImage,
    actual: &DynamicImage,
    tolerance: &Tolerance,
    mut visit: impl FnMut(Change),
) -> Result<(), Error> {
    let ((width, height), (other_width, other_height)) = (expected.dimensions(), actual.dimensions());
    if (width, height) != (other_width, other_height) {
        return Err(Error::new(format!("the sizes differ: {width}x{height} and {other_width}x{other_height}")));
    }
    let (mut old_levels, mut new_levels) = (Vec::new(), Vec::new());
    for y in 0..height {
        if expected.color() == actual.color() && row(expected, y) == row(actual, y) {
            continue;
        }
        read_levels(expected, y, &mut old_levels);
        read_levels(actual, y, &mut new_levels);
        for (x, (&old, &new)) in (0..).zip(old_levels.iter().zip(&new_levels)).filter(|(_, (old, new))| old != new) {
            let errors: Levels = std::array::from_fn(|channel| error(old[channel], new[channel]));
            let error = errors.into_iter().fold(0.0, f32::max);
            if error > 0.0 {
                visit(Change { x, y, error, accepted: tolerance.accepts(old, new, errors) });
            }
        }
    }
    Ok(())
}

fn error(a: f32, b: f32) -> f32 {
    match (a.is_nan(), b.is_nan()) {
        (false, false) if a != b => (a - b).abs(),
        (true, false) | (false, true) => f32::INFINITY,
        _ => 0.0,
    }
}

fn row(picture: &DynamicImage, y: u32) -> &[u8] {
    let length = picture.width() as usize * usize::from(picture.color().bytes_per_pixel());
    &picture.as_bytes()[y as usize * length..][..length]
}

/// Converts a row at a time, so that a large picture is not held twice.
fn read_levels(picture: &DynamicImage, y: u32, levels: &mut Vec<Levels>) {
    let (bytes, color) = (row(picture, y), picture.color());
    levels.clear();
    match color.bytes_per_pixel() / color.channel_count() {
        1 => spread(bytes, color, f32::from, levels),
        2 => spread(bytes.as_chunks().0, color, |sample| f32::from(u16::from_ne_bytes(sample)) / 257.0, levels),
        _ => spread(bytes.as_chunks().0, color, |sample| f32::from_ne_bytes(sample) * 255.0, levels),
    }
}

fn spread<T: Copy>(samples: &[T], color: ColorType, level: impl Fn(T) -> f32 + Copy, levels: &mut Vec<Levels>) {
    match color.channel_count() {
        1 => levels.extend(samples.iter().map(|&grey| [level(grey), level(grey), level(grey), 255.0])),
        2 => levels.extend(samples.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha].map(level))),
        3 => levels.extend(samples.as_chunks().0.iter().map(|&[r, g, b]| [level(r), level(g), level(b), 255.0])),
        _ => levels.extend(samples.as_chunks().0.iter().map(|rgba: &[T; 4]| rgba.map(level))),
    }
}
