//! Generated code against a scalar reference, written from the Vulkan specification without the IR.

mod compression;
mod conversion;
mod harness;
mod reference;
mod sampling;
mod transfer;
