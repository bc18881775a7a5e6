//! `softlane diff`.

use std::fs::{self, File};

use image::{DynamicImage, Rgba, RgbaImage};
use serde_json::json;

use crate::Folder;

const GREY: [u8; 4] = [85, 85, 85, 255];

impl Folder {
    /// 10x10 grey pixels, but for some.
    fn picture(&self, name: &str, changes: &[(u32, u32, [u8; 4])]) {
        let mut picture = RgbaImage::from_pixel(10, 10, GREY.into());
        changes.iter().for_each(|&(x, y, colour)| picture.put_pixel(x, y, Rgba(colour)));
        self.write(name, "");
        picture.save_with_format(self.path(name), image::ImageFormat::Png).unwrap();
    }
}

fn pair() -> Folder {
    let folder = Folder::with(&[]);
    folder.picture("a.png", &[]);
    folder.picture("b.png", &[(2, 3, [86, 85, 85, 255]), (6, 4, [85, 85, 125, 255]), (3, 8, [85, 85, 85, 253])]);
    folder
}

#[test]
fn a_difference_has_a_count_an_error_a_box_and_a_heat_map() {
    let folder = pair();
    folder.call("diff a.png a.png").assert(0, "MATCH a.png: 0 of 100 pixels differ, largest error 0\n");
    let line = "DIFFER b.png: 3 of 100 pixels differ, largest error 40, bounding box 5x6 from (2, 3) to (6, 8)\n";
    folder.call("diff a.png b.png").assert(1, line);
    let area = json!({ "x": 6, "y": 4, "width": 1, "height": 1 });
    let difference = json!({ "pixels": 1, "total": 100, "largest_error": 40.0, "bounding_box": area });
    assert_eq!(
        folder.call("diff a.png b.png --tolerance 2 --json -o heat.png").json()["pictures"][0]["difference"],
        difference
    );
    let heat = image::open(folder.path("heat.png")).unwrap().into_rgb8();
    assert_eq!([(0, 0), (2, 3), (6, 4)].map(|at| heat[at].0), [[21; 3], [40, 90, 220], [255, 100, 0]]);
}

#[test]
fn each_tolerance_has_its_edge() {
    let folder = pair();
    for (enough, too_little) in [
        ("--tolerance 40", "--tolerance 39.9"),
        ("--tolerance 1,0,40,2", "--tolerance 40,40,40,1"),
        ("--max-pixels 3", "--max-pixels 2"),
        ("--max-pixels 3%", "--max-pixels 2.9%"),
        ("--perceptual 10", "--perceptual 2"),
        ("--perceptual 2 --max-pixels 1", "--perceptual 0.2 --max-pixels 1"),
    ] {
        folder.call(&format!("diff a.png b.png {enough}")).says(0, "MATCH");
        folder.call(&format!("diff a.png b.png {too_little}")).says(1, "DIFFER");
    }
    for wrong in ["--tolerance 1,2", "--tolerance nan", "--perceptual=-1", "--max-pixels 101%"] {
        folder.call(&format!("diff a.png b.png {wrong}")).assert(2, "");
    }
}

#[test]
fn every_kind_of_png_compares_by_its_values() {
    let folder = pair();
    let grey = image::open(folder.path("a.png")).unwrap();
    let mut deep = grey.to_rgba16();
    let kinds: [DynamicImage; 5] = [
        grey.to_luma8().into(),
        grey.to_luma_alpha8().into(),
        grey.to_rgb8().into(),
        grey.to_luma16().into(),
        deep.clone().into(),
    ];
    for kind in kinds {
        kind.save(folder.path("kind.png")).unwrap();
        folder.call("diff a.png kind.png").says(0, "largest error 0\n");
    }
    deep[(1, 1)].0[1] += 1;
    deep.save(folder.path("kind.png")).unwrap();
    folder.call("diff a.png kind.png").says(1, "1 of 100 pixels differ, largest error 0.004,");

    // Each pixel is the second entry of a palette, or the second of four greys.
    for (color, alpha, status) in [
        (png::ColorType::Grayscale, None, 0),
        (png::ColorType::Indexed, Some(255), 0),
        (png::ColorType::Indexed, Some(254), 1),
    ] {
        let mut encoder = png::Encoder::new(File::create(folder.path("kind.png")).unwrap(), 10, 10);
        encoder.set_color(color);
        encoder.set_depth(png::BitDepth::Two);
        if let Some(alpha) = alpha {
            encoder.set_palette(&[0, 0, 0, 85, 85, 85]);
            encoder.set_trns(vec![0, alpha]);
        }
        encoder.write_header().unwrap().write_image_data(&[0b0101_0101; 30]).unwrap();
        folder.call("diff a.png kind.png").says(status, &format!("largest error {status}"));
    }
}

#[test]
fn what_cannot_be_compared_is_status_2() {
    let folder = pair();
    RgbaImage::new(3, 2).save(folder.path("small.png")).unwrap();
    folder.write("cut.png", &fs::read(folder.path("b.png")).unwrap()[..60]);
    folder.write("empty/notes.txt", "");
    let before = fs::read(folder.path("a.png")).unwrap();
    for (arguments, cause) in [
        ("a.png small.png", "the sizes differ: 10x10 and 3x2"),
        ("a.png cut.png", "cannot read cut.png"),
        ("absent.png a.png", "cannot read absent.png"),
        ("a.png empty", "must be two pictures or two folders"),
        ("empty empty", "no picture found"),
        ("a.png b.png -o ./a.png", "would overwrite the input a.png"),
        ("a.png b.png --report a.png", "would overwrite the input a.png"),
        ("a.png b.png -o absent/heat.png", "cannot write absent/heat.png"),
    ] {
        folder.call(&format!("diff {arguments}")).assert(2, "").explains(cause);
    }
    assert_eq!(fs::read(folder.path("a.png")).unwrap(), before);
}

#[test]
fn folders_pair_their_pictures_by_path() {
    let folder = Folder::with(&[("a/notes.txt", "")]);
    ["a/same.PNG", "b/same.PNG", "a/in/x.png"].into_iter().for_each(|name| folder.picture(name, &[]));
    folder.picture("b/in/x.png", &[(0, 0, [0; 4])]);
    folder.call("diff a b --max-pixels 1").says(0, "2 of 2 pictures match");
    folder.picture("b/new.png", &[]);
    folder.call("diff a b --max-pixels 1").says(1, "MISSING new.png: there is no a/new.png\n");
    folder.call("diff a b -o maps").says(1, "DIFFER in/x.png: 1 of 100").says(1, "1 of 3 pictures match");
    assert!(folder.path("maps/in/x.png").exists() && !folder.path("maps/same.PNG").exists());
    folder.call("diff a b -o b").assert(2, "").explains("would overwrite the input");
}
