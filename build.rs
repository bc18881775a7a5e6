//! Links glslang's C++ runtime into the command. It starts sooner, and a driver under `--driver` is free to load a newer one.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if !target.ends_with("-linux-gnu") || env::var("HOST") != Ok(target) {
        return;
    }
    let asked = Command::new("c++").arg("-print-file-name=libstdc++.a").output();
    let archive = asked.map(|answer| PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim())).unwrap_or_default();
    if archive.is_absolute() {
        // The linker takes the first folder that has the library in any form, and this one has only the archive.
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
        fs::write(folder.join("libstdc++.a"), fs::read(archive).expect("the compiler named it")).expect("it is ours");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}
