//! `softlane render`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use softlane::glam::Vec3;
use softlane::{Cull, Draw, Error, Frame, Pixels, ShaderSource, Stage, Topology};

use super::inputs::parse_value;
use super::{Common, Runs, camera, extension, lengths, mesh};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  softlane render shadertoy.frag -o out.png --size 1280x720 --time 2.5 --texture iChannel0=noise.png
  softlane render waves.wgsl -o frames/%04d.png --frames 0..120 --set params.tint=1,0.5,0
  softlane render lit.frag --vertex lit.vert --mesh helmet.glb --samples 4 -o helmet.exr")]
pub struct Arguments {
    /// A fragment shader, or Shadertoy code: GLSL, WGSL, SPIR-V or SPIR-V assembly. Other stages may follow
    #[arg(value_name = "SHADER", required = true)]
    shaders: Vec<PathBuf>,
    /// The picture: .png, .jpg, or .exr for floats. With --frames, %04d or #### stands for the frame's number
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// The picture's width and height
    #[arg(long, value_name = "WxH", default_value = "800x450", value_parser = size)]
    size: [u32; 2],
    /// Samples for each pixel: 1, 2, 4 or 8
    #[arg(long, value_name = "N", default_value_t = 1)]
    samples: u32,
    /// Encode the shader's linear colours to sRGB
    #[arg(long)]
    srgb: bool,
    /// Let y point up, as in OpenGL [default for Shadertoy and WebGL code]
    #[arg(long)]
    y_up: bool,
    /// The colour where nothing is drawn
    #[arg(long, value_name = "R,G,B,A", default_value = "0,0,0,1", value_parser = floats::<4>)]
    clear: [f32; 4],
    /// The location of the fragment shader's output that becomes the picture
    #[arg(long, value_name = "N", default_value_t = 0)]
    location: u32,

    /// The time of frame 0, for iTime, u_time and time
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = finite, help_heading = "Animation")]
    time: Option<f64>,
    /// Render these frames: a count, FIRST..END, or FIRST..=LAST
    #[arg(long, value_name = "RANGE", value_parser = frames, help_heading = "Animation")]
    frames: Option<Range<u32>>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value = "60", value_parser = rate, help_heading = "Animation")]
    fps: f64,

    #[command(flatten)]
    geometry: Geometry,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Geometry")]
struct Geometry {
    /// A vertex shader
    #[arg(long, alias = "vert", value_name = "FILE")]
    vertex: Option<PathBuf>,
    /// A tessellation control shader
    #[arg(long, value_name = "FILE")]
    tesc: Option<PathBuf>,
    /// A tessellation evaluation shader
    #[arg(long, value_name = "FILE")]
    tese: Option<PathBuf>,
    /// A geometry shader
    #[arg(long, value_name = "FILE")]
    geom: Option<PathBuf>,
    /// Draw a .gltf, .glb or .obj file. Matrices such as `mvp`, `view` and `projection` get a camera that shows it
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
    /// The direction from the mesh to that camera
    #[arg(long, value_name = "X,Y,Z", default_value = "1,1,2", allow_hyphen_values = true, value_parser = floats::<3>)]
    eye: [f32; 3],
    /// Vertices to draw [default: all of the mesh or the attributes, or else one patch or triangle]
    #[arg(long, value_name = "N")]
    vertices: Option<u32>,
    /// Instances to draw
    #[arg(long, value_name = "N", default_value_t = 1)]
    instances: u32,
    /// What the vertices make: points, lines, line-strip, triangles, triangle-strip or triangle-fan
    #[arg(long, default_value = "triangles", hide_possible_values = true)]
    topology: Topology,
    /// Vertices in a patch [default: 3 with a mesh, or else as many as the control shader puts out]
    #[arg(long, value_name = "N")]
    patch_size: Option<u32>,
    /// Triangles to leave out: none, front or back
    #[arg(long, value_name = "SIDE", default_value = "none", hide_possible_values = true)]
    cull: Cull,
    /// Draw only the edges of triangles
    #[arg(long)]
    wireframe: bool,
    /// Blend fragments by their alpha
    #[arg(long)]
    blend: bool,
    /// Draw in order, whatever the depth
    #[arg(long)]
    no_depth: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let Arguments { common, geometry, .. } = arguments;
    let (mut pipeline, values) = common.compile(arguments.sources()?)?;
    common.entries.iter().try_for_each(|name| pipeline.entry_point(name).map(drop))?;
    if arguments.y_up {
        pipeline.y_up(true);
    }
    let mut mesh_files = Vec::new();
    if let Some(path) = &geometry.mesh {
        let mesh = mesh::load(path, &mut mesh_files)?;
        camera::frame(pipeline.mesh(&mesh)?, &mesh, Vec3::from(geometry.eye), arguments.size)?;
    }
    common.inputs.bind(&mut pipeline, &values)?;

    let frames = arguments.frames.clone().unwrap_or(0..1);
    frames.clone().try_for_each(|number| common.spare_inputs(&arguments.path(number), &pipeline, &mesh_files))?;
    let (mut runs, progress) = (Runs::default(), progress_bar(frames.len()));
    for number in frames {
        let outcome = pipeline.render(arguments.draw(number)).map(drop);
        if !progress.suspend(|| runs.note(outcome, &pipeline))? {
            break;
        }
        let path = arguments.path(number);
        if let Some(folder) = path.parent().filter(|_| arguments.frames.is_some()) {
            // If this fails, so does the write, which says why.
            let _ = std::fs::create_dir_all(folder);
        }
        softlane::save_picture(&pipeline.rendered()?, &path)?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    runs.finish(common)
}

impl Arguments {
    fn sources(&self) -> Result<Vec<ShaderSource>, Error> {
        let Geometry { vertex, tesc, tese, geom, .. } = &self.geometry;
        let open = |path: &PathBuf| self.common.source.open(path);
        let stages = [Stage::Vertex, Stage::TessellationControl, Stage::TessellationEvaluation, Stage::Geometry];
        let flagged = [vertex, tesc, tese, geom].into_iter().zip(stages);
        let flagged = flagged.filter_map(|(path, stage)| Some(open(path.as_ref()?).map(|it| it.stage(stage))));
        let with_channels = |source: ShaderSource| {
            let types = self.common.inputs.channel_types().filter(|_| source.is_glsl()).collect::<Vec<_>>();
            types.into_iter().fold(source, |source, (name, ty)| source.define(&name, ty))
        };
        self.shaders.iter().map(|path| open(path).map(with_channels)).chain(flagged).collect()
    }

    fn draw(&self, number: u32) -> Draw {
        let Self { geometry, samples, clear, location, fps: rate, .. } = self;
        let &Geometry { vertices, instances, topology, cull, wireframe, blend, .. } = geometry;
        let time = self.time.unwrap_or(0.0) + f64::from(number) / rate;
        Draw {
            pixels: match extension(&self.output).as_str() {
                "exr" => Pixels::Float,
                _ if self.srgb => Pixels::Srgb,
                _ => Pixels::Unorm,
            },
            samples: *samples,
            clear: *clear,
            location: *location,
            frame: (self.time.is_some() || self.frames.is_some()).then_some(Frame { number, time, rate: *rate }),
            patch_size: geometry.patch_size.or(geometry.mesh.as_ref().map(|_| 3)),
            depth_test: !geometry.no_depth,
            vertices,
            instances,
            topology,
            cull,
            wireframe,
            blend,
            ..self.size.into()
        }
    }

    fn path(&self, number: u32) -> PathBuf {
        if self.frames.is_some() { numbered(&self.output, number) } else { self.output.clone() }
    }
}

/// It shows only on a terminal.
fn progress_bar(frames: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left").expect("a valid template");
    if frames < 2 { ProgressBar::hidden() } else { ProgressBar::new(frames as u64).with_style(style) }
}

/// Puts a number in place of `%04d` or `####` in a file's name, or else before its extension.
fn numbered(pattern: &Path, number: u32) -> PathBuf {
    let name = pattern.file_name().unwrap_or_default().to_string_lossy();
    let printf = || {
        let (before, rest) = name.rsplit_once('%')?;
        let (width, after) = rest.split_once('d')?;
        Some((before, format!("0{width}").parse::<u8>().ok()?.into(), after))
    };
    let hashes = || {
        let (before, rest) = name.split_at(name.find('#')?);
        let after = rest.trim_start_matches('#');
        Some((before, rest.len() - after.len(), after))
    };
    pattern.with_file_name(match printf().or_else(hashes) {
        Some((before, width, after)) => format!("{before}{number:0width$}{after}"),
        None => {
            let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
            format!("{stem}-{number:04}{extension}")
        }
    })
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let [width, height] = lengths(text)?;
    Ok([width, if text.contains([',', 'x', 'X']) { height } else { width }])
}

fn floats<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let numbers = parse_value(text).and_then(|value| serde_json::from_value::<Vec<f32>>(value).ok());
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or_else(|| format!("expected {N} numbers between commas"))
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("expected a number")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    finite(text).ok().filter(|&rate| rate > 0.0).ok_or("expected a positive number")
}

fn frames(text: &str) -> Result<Range<u32>, &'static str> {
    let (first, end) = text.split_once("..").unwrap_or(("0", text));
    let end = end.strip_prefix('=').map_or(end.parse().ok(), |last| last.parse::<u32>().ok()?.checked_add(1));
    let range = first.parse().ok().zip(end).map(|(first, end)| first..end);
    range
        .filter(|range| (1..=1_000_000).contains(&range.len()))
        .ok_or("expected 1 to 1000000 frames, as 60, 10..20 or 10..=19")
}
