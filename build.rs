//! Links the command so that it starts quickly, which is most of the time that `softlane layout` takes.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = env::var("TARGET").unwrap_or_default();
    if !target.ends_with("-linux-gnu") || env::var("HOST") != Ok(target) {
        return;
    }
    // At a fixed address, the tables of the compilers need no relocation, which would copy each of their pages.
    println!("cargo::rustc-link-arg-bins=-no-pie");

    // glslang's C++ runtime goes inside, where the compiler has it as an archive. So a driver under `--driver` is also
    // free to load a newer one.
    let asked = Command::new("c++").arg("-print-file-name=libstdc++.a").output();
    let archive = asked.map(|answer| PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim())).unwrap_or_default();
    if archive.is_absolute() {
        // The linker takes the first folder that has the library in any form, and this one has only the archive.
        let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
        fs::write(folder.join("libstdc++.a"), fs::read(archive).expect("the compiler named it")).expect("it is ours");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}
