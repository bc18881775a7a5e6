//! The bounds that the device enforces.

pub const DESCRIPTOR_SETS: usize = 32;
pub const DESCRIPTORS_PER_SET: u32 = 1 << 20;
pub const INLINE_BLOCK_BYTES: u32 = 4096;
pub const PUSH_CONSTANT_BYTES: usize = 256;
/// Generated code addresses a buffer with signed 32-bit offsets.
pub const BUFFER_RANGE: u32 = i32::MAX as u32;
pub const VERTEX_BUFFERS: usize = 32;
pub const COLOR_ATTACHMENTS: usize = softlane_rasterizer::MAX_COLOR_ATTACHMENTS;
pub const SHARED_MEMORY_BYTES: u32 = 64 << 10;
pub const WORKGROUP_INVOCATIONS: u32 = 1024;
pub const WORKGROUPS: [u32; 3] = [i32::MAX as u32, 65535, 65535];
