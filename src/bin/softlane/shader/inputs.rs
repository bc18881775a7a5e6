//! The flags that give shaders their data.

use std::path::Path;
use std::str::FromStr;

use serde_json::Value;
use softlane::{Error, Pipeline, Sampling, Texture, Wrap};

use super::{extension, lengths, read};

/// JSON takes about 30 times its size in memory.
const MAX_JSON_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Data, by name (params.time) or by binding (2, or 1:2 with its set)")]
pub struct Inputs {
    /// Set a member, a block or a constant: a number, numbers between commas, or JSON
    #[arg(short = 's', long = "set", value_name = "NAME=VALUE")]
    pub values: Vec<Named>,
    /// Fill a buffer or a member from .json, .npy, or any other file's raw bytes
    #[arg(short, long = "buffer", value_name = "NAME=FILE")]
    buffers: Vec<Named>,
    /// Give a PNG, JPEG or EXR picture. Options follow commas: nearest, nomip, clamp, mirror, srgb, flip, and for
    /// Shadertoy's channels cube or 3d
    #[arg(short, long = "texture", value_name = "NAME=FILE[,OPTION]...")]
    textures: Vec<Named>,
    /// Set a separate sampler: linear, nearest, nomip, repeat, clamp, mirror [default: as the last texture]
    #[arg(long = "sampler", value_name = "NAME=OPTION[,OPTION]...")]
    samplers: Vec<Named>,
    /// Make room for results: this many elements of an array, or an image of this size
    #[arg(short, long, value_name = "NAME=COUNT|WxH[xD]")]
    zeros: Vec<Named>,
}

/// `NAME=VALUE`.
#[derive(Clone)]
pub struct Named {
    pub name: String,
    pub value: String,
}

impl FromStr for Named {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
        Ok(Self { name: name.trim().into(), value: value.trim().into() })
    }
}

const TEXTURE_OPTIONS: [&str; 4] = ["srgb", "flip", "cube", "3d"];

impl Named {
    /// The file of a texture, and its options.
    fn texture(&self) -> (&Path, Vec<&str>) {
        let (mut file, mut options) = (self.value.as_str(), Vec::new());
        while let Some((rest, option)) = file.rsplit_once(',').filter(|(_, it)| it.chars().all(char::is_alphanumeric)) {
            options.insert(0, option);
            file = rest;
        }
        (file.as_ref(), options)
    }
}

impl Inputs {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let buffers = self.buffers.iter().map(|buffer| Path::new(&buffer.value));
        buffers.chain(self.textures.iter().map(|texture| texture.texture().0))
    }

    /// The macros that give Shadertoy's channels the types of their textures.
    pub fn channel_types(&self) -> impl Iterator<Item = (String, &str)> {
        self.textures.iter().filter_map(|texture| {
            let channel: u8 = texture.name.trim_start_matches("iChannel").parse().ok()?;
            let types = [("cube", "samplerCube"), ("3d", "sampler3D")];
            let (_, ty) = types.into_iter().find(|(option, _)| texture.texture().1.contains(option))?;
            Some((format!("CHANNEL{channel}_TYPE"), ty))
        })
    }

    /// Gives everything to the pipeline. `values` come last, so that they can change a part of the rest.
    pub fn bind(&self, pipeline: &mut Pipeline, values: &[&Named]) -> Result<(), Error> {
        for Named { name, value } in &self.zeros {
            let wrong = |problem: &str| Error::new(format!("--zeros {name}={value}: {problem}"));
            match pipeline.layout(name) {
                Ok(_) => pipeline.zeroed(name, value.parse().map_err(|_| wrong("expected a number of elements"))?)?,
                Err(_) => pipeline.zeroed_image(name, lengths(value).map_err(|problem| wrong(&problem))?)?,
            };
        }
        self.buffers.iter().try_for_each(|Named { name, value }| load_buffer(pipeline, name, value.as_ref()))?;
        for texture in &self.textures {
            let (path, options) = texture.texture();
            if extension(path) == "npy" {
                pipeline.set_npy(&texture.name, &read(path)?)?.sampler(&texture.name, sampling(&options, &[])?)?;
                continue;
            }
            let (srgb, flip) = (options.contains(&"srgb"), options.contains(&"flip"));
            let (sampling, picture) = (sampling(&options, &TEXTURE_OPTIONS)?, softlane::load_picture(path)?);
            pipeline.texture(&texture.name, Texture { picture, srgb, flip, sampling })?;
        }
        for Named { name, value } in &self.samplers {
            pipeline.sampler(name, sampling(&Vec::from_iter(value.split(',')), &[])?)?;
        }
        for Named { name, value } in values {
            let unreadable = || Error::new(format!("--set {name}: `{value}` is neither numbers nor JSON"));
            pipeline.set_json(name, &parse_value(value).ok_or_else(unreadable)?)?;
        }
        Ok(())
    }
}

fn load_buffer(pipeline: &mut Pipeline, name: &str, path: &Path) -> Result<(), Error> {
    let (bytes, file) = (read(path)?, path.display());
    let loaded = match extension(path).as_str() {
        "npy" => pipeline.set_npy(name, &bytes),
        "json" if bytes.len() > MAX_JSON_BYTES => {
            return Err(Error::new(format!("{file}: JSON can have {} MiB; use .npy", MAX_JSON_BYTES >> 20)));
        }
        "json" => {
            let value = serde_json::from_str(&quote_non_finite(&softlane::decode_text(&bytes)));
            pipeline.set_json(name, &value.map_err(|cause| Error::new(format!("{file}: {cause}")))?)
        }
        "csv" | "txt" | "npz" | "png" | "jpg" | "jpeg" | "exr" => {
            return Err(Error::new(format!("{file}: --buffer takes .json, .npy or raw bytes, and --texture pictures")));
        }
        _ => pipeline.bind(name, &bytes),
    };
    loaded.map(drop).map_err(|cause| Error::new(format!("{file}: {cause}")))
}

/// Python writes `NaN` and `Infinity` without the quotes that JSON needs.
fn quote_non_finite(text: &str) -> String {
    let quote = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace("NaN", "\"NaN\"").replace("Infinity", "\"inf\"").replace("-\"inf", "\"-inf"),
        _ => part.into(),
    };
    Vec::from_iter(text.split('"').enumerate().map(quote)).join("\"")
}

/// `others` are options that mean nothing here.
fn sampling(options: &[&str], others: &[&str]) -> Result<Sampling, Error> {
    options.iter().filter(|option| !others.contains(option)).try_fold(
        Sampling::default(),
        |old, &option| match option {
            "linear" => Ok(Sampling { linear: true, ..old }),
            "nearest" => Ok(Sampling { wrap: old.wrap, ..Sampling::NEAREST }),
            "nomip" => Ok(Sampling { mipmaps: false, ..old }),
            "repeat" => Ok(Sampling { wrap: Wrap::Repeat, ..old }),
            "mirror" => Ok(Sampling { wrap: Wrap::Mirror, ..old }),
            "clamp" => Ok(Sampling { wrap: Wrap::Clamp, ..old }),
            _ => {
                let known = [&["linear", "nearest", "nomip", "repeat", "mirror", "clamp"], others].concat();
                Err(Error::new(format!("there is no option `{option}`; choose from {}", known.join(", "))))
            }
        },
    )
}

/// JSON, or numbers between commas, which may be spelt as in a shader: `.5`, `1.`, `0xff`.
pub fn parse_value(text: &str) -> Option<Value> {
    let number = |text: &str| {
        let text = text.trim();
        let hexadecimal = || u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(Value::from);
        let float = || text.parse().ok().map(|it: f64| if it.is_finite() { it.into() } else { text.into() });
        serde_json::from_str(text).ok().or_else(hexadecimal).or_else(float)
    };
    number(text).or_else(|| text.split(',').map(number).collect())
}
