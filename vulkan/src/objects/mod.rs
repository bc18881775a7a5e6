//! The API's objects. Each function is one entry point, named in `abi::entry_points`.

pub mod buffer;
pub mod clock;
pub mod command_buffer;
pub mod debug_utils;
pub mod descriptor_set;
pub mod descriptor_update;
pub mod device;
pub mod external;
mod graphics_state;
pub mod image;
pub mod instance;
pub mod layout;
pub mod memory;
pub mod physical_device;
pub mod pipeline;
pub mod pipeline_cache;
pub mod private_data;
pub mod query_pool;
pub mod queue;
pub mod render_pass;
pub mod sampler;
pub mod sync;
