fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Thread-local destructors and leaked devices' workers may outlive `dlclose`, so the code must stay mapped.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
