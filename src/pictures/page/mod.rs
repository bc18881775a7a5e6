//! One self-contained HTML page of expected and actual pictures.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::DynamicImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use super::{Difference, Tolerance, heat_map};
use crate::markup::{self, Text};

/// How a test ended. A page lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It failed, or its pictures do not match.
    Failed,
    /// It did not run.
    Skipped,
    /// Its picture has become the reference.
    Updated,
    /// It passed.
    Passed,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::Skipped => "skipped",
            Self::Updated => "updated",
            Self::Passed => "passed",
        }
    }
}

/// One test's part of a page. Its pictures are compressed, so that a whole suite's fit in memory.
#[derive(Clone, Debug)]
pub struct Entry {
    status: Status,
    html: String,
}

/// The pictures of an [`Entry`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Pictures<'a> {
    /// The reference.
    pub expected: Option<&'a DynamicImage>,
    /// What was drawn.
    pub actual: Option<&'a DynamicImage>,
    /// What the heat map allows.
    pub tolerance: Tolerance,
}

impl Entry {
    /// `message` may be empty.
    pub fn new(name: &str, status: Status, message: &str, pictures: Pictures) -> Self {
        let Pictures { expected, actual, tolerance } = pictures;
        let pair = expected.zip(actual);
        let difference = pair.and_then(|(expected, actual)| Difference::between(expected, actual, &tolerance).ok());
        let is_same = difference.is_some_and(|difference| difference.is_none());

        let (class, open) = (status.name(), if status == Status::Failed { " open" } else { "" });
        let attribute = |[x, y, width, height]: [u32; 4]| format!(" data-box=\"{x},{y},{width},{height}\"");
        let area = difference.and_then(|difference| difference.bounding_box).map(attribute).unwrap_or_default();
        let mut html = format!("<details class=\"{class}\"{open}{area}>");
        let _ = writeln!(html, "<summary><b class=\"status\">{class}</b> <code>{}</code></summary>", Text(name));
        if !message.is_empty() {
            let _ = writeln!(html, "<pre>{}</pre>", Text(message));
        }

        let mut panels = String::new();
        panels.extend(expected.filter(|_| !is_same).map(|picture| panel("expected", picture)));
        panels.extend(actual.map(|picture| panel("actual", picture)));
        let mut controls = ZOOM.to_owned();
        if let Some((expected, actual)) = pair.filter(|_| !is_same) {
            panels.extend(heat_map(expected, actual, &tolerance).map(|map| panel("difference", &map.into())));
            panels += WIPE;
            controls += SLIDER;
        }
        if !panels.is_empty() {
            let _ =
                writeln!(html, "<div class=\"controls\">{controls}</div>{VALUES}<div class=\"panels\">{panels}</div>");
        }
        Self { status, html: html + "</details>\n" }
    }
}

const ZOOM: &str =
    r#"<label>Zoom <input class="zoom" type="range" min="0" max="6" step="1" value="0"><output></output></label>"#;
const SLIDER: &str = r#"<label>Slider <input class="split" type="range" step="any" value="50"></label>"#;
const VALUES: &str = r#"<output class="values">Point at a pixel for its values.</output>"#;
const WIPE: &str =
    r#"<figure><figcaption>slider: expected | actual</figcaption><div class="view wipe"></div></figure>"#;

fn panel(role: &str, picture: &DynamicImage) -> String {
    let is_deep = picture.color().bytes_per_pixel() > picture.color().channel_count();
    let rgba: DynamicImage = if is_deep { picture.to_rgba16().into() } else { picture.to_rgba8().into() };
    // The page's script reads this one form. Only an empty picture cannot be encoded, and that has nothing to show.
    let mut png = Vec::new();
    let _ = rgba.write_with_encoder(PngEncoder::new_with_quality(&mut png, CompressionType::Level(2), FilterType::Sub));
    let (width, height, data) = (picture.width(), picture.height(), BASE64_STANDARD.encode(png));
    format!(
        "<figure><figcaption>{role}, {width}×{height}</figcaption><div class=\"view\">\
         <img class=\"{role}\" alt=\"{role}\" style=\"--width: {width}; aspect-ratio: {width} / {height}\" \
         src=\"data:image/png;base64,{data}\"></div></figure>\n"
    )
}

/// The page, with the failures first.
pub fn report_page<'a>(title: &str, entries: impl IntoIterator<Item = &'a Entry>) -> String {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|entry| entry.status);
    let groups = entries.chunk_by(|a, b| a.status == b.status);
    let counts: Vec<_> = groups.map(|group| format!("{} {}", group.len(), group[0].status.name())).collect();
    let mut body = format!("<p>{}</p>\n", counts.join(", "));
    body.extend(entries.iter().map(|entry| entry.html.as_str()));
    markup::page(title, include_str!("page.css"), &body, include_str!("page.js"))
}
