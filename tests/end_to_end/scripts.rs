//! The scripts of `tests/cases` and `tests/pictures`, each on every back end. One that the CPU lacks is "ignored".

mod process;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use image::{Rgba, RgbaImage};
use libtest_mimic::{Arguments, Failed, Trial};
use softlane_jit::Backend;

use process::{Output, output, softlane};

const THREADS: [&str; 3] = ["1", "2", "7"];

fn main() -> ExitCode {
    let (cases, pictures) = (find("tests/cases"), find("tests/pictures"));
    if env::var_os("SOFTLANE_UPDATE_PICTURES").is_some() {
        pictures
            .iter()
            .for_each(|script| drop(draw(script, &["--backend", "interpreter"], &reference(script)).unwrap()));
    }
    let mut trials = Vec::new();
    for backend in Backend::ALL {
        let (backend, lacking) = (backend.name(), !backend.is_available());
        if lacking {
            eprintln!("not run: the {backend} back end, which this CPU lacks");
        }
        let trial = |kind: &str, script: &PathBuf, test: fn(&Path, &str) -> Result<(), Failed>| {
            let (name, script) = (format!("{kind}::{}::{backend}", stem(script)), script.clone());
            Trial::test(name, move || test(&script, backend)).with_ignored_flag(lacking)
        };
        trials.extend(cases.iter().map(|script| trial("cases", script, passes)));
        trials.extend(pictures.iter().map(|script| trial("pictures", script, draws_its_reference)));
    }
    // Vulkan leaves the triangulation of a patch to the driver, so those pictures cannot be compared.
    for script in pictures.into_iter().filter(|script| !stem(script).starts_with("tessellation")) {
        let manifest = env::var("LAVAPIPE_ICD");
        let lacking = manifest.is_err();
        let trial = Trial::test(format!("lavapipe::{}", stem(&script)), move || resembles(&script, &manifest?));
        trials.push(trial.with_ignored_flag(lacking));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn passes(script: &Path, backend: &str) -> Result<(), Failed> {
    run(script, &["--backend", backend])
}

fn draws_its_reference(script: &Path, backend: &str) -> Result<(), Failed> {
    let expected = image::open(reference(script))?.into_rgba8();
    for threads in THREADS {
        let picture = format!("{}/{}-{backend}-{threads}.png", env!("CARGO_TARGET_TMPDIR"), stem(script));
        if draw(script, &["--backend", backend, "--threads", threads], &picture)? != expected {
            return Err(format!("{picture} differs from {}", reference(script)).into());
        }
        fs::remove_file(picture)?;
    }
    Ok(())
}

/// Keeps a wrong picture from becoming the reference. Drivers differ in rounding, and in a few pixels at edges.
fn resembles(script: &Path, driver: &str) -> Result<(), Failed> {
    let picture = format!("{}/{}-lavapipe.png", env!("CARGO_TARGET_TMPDIR"), stem(script));
    let (theirs, ours) = (draw(script, &["--driver", driver], &picture)?, image::open(reference(script))?.into_rgba8());
    let differs = |(a, b): &(&Rgba<u8>, &Rgba<u8>)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 16);
    match theirs.pixels().zip(ours.pixels()).filter(differs).count() {
        count if theirs.dimensions() == ours.dimensions() && count * 400 <= ours.pixels().len() => Ok(()),
        count => Err(format!("{count} pixels of {picture} are far from {}", reference(script)).into()),
    }
}

fn find(folder: &str) -> Vec<PathBuf> {
    let scripts = softlane::find_scripts(Path::new(folder)).unwrap();
    assert!(!scripts.is_empty(), "{folder} has no scripts");
    scripts
}

fn stem(script: &Path) -> String {
    script.file_stem().unwrap().display().to_string()
}

fn reference(script: &Path) -> String {
    format!("reference-images/{}.png", stem(script))
}

fn run(script: &Path, options: &[&str]) -> Result<(), Failed> {
    let Output { status, stdout, stderr } = output(softlane().arg("run").args(options).arg(script));
    if status == 0 && stdout.starts_with("PASS ") { Ok(()) } else { Err(format!("{stdout}{stderr}").into()) }
}

fn draw(script: &Path, options: &[&str], picture: &str) -> Result<RgbaImage, Failed> {
    run(script, &[options, &["-i", picture]].concat())?;
    Ok(image::open(picture)?.into_rgba8())
}
