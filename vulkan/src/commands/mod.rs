//! The `vkCmd` functions. They take the [`Recording`] behind the command buffer, and may fail.

pub mod bind;
pub mod capture;
pub mod draw;
pub mod pass;
pub mod set;
pub mod sync;
pub mod transfer;

use crate::objects::command_buffer::Recording;
