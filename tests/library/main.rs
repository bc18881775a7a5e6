//! The Rust library, as its users see it.

mod sources;
