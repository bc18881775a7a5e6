//! Checking mode, `debugPrintfEXT` and the traces: each kind of mistake is found and named, and valid shaders are left alone.

mod bounds;
mod command;
mod control;
mod harness;
mod history;
mod output;
mod stages;
mod unwritten;
