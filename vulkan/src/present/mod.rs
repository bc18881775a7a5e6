//! Presentation. A swapchain's images lie in files of shared memory, which the window system reads in place.
//!
//! - `surface` and `swapchain`: the entry points, which know no window system.
//! - `x11` and `wayland`: one [`Window`] each. Their libraries are opened by the first call that needs them.
//! - `screenshot`: saves the frames that `SOFTLANE_SCREENSHOT` asks for.

mod frame;
pub mod screenshot;
pub mod surface;
pub mod swapchain;
mod wayland;
mod x11;

use std::fmt::Display;
use std::time::Instant;

use ash::vk;
use frame::Frame;

use crate::abi::{Failure, Result};

/// What a swapchain needs of a window system. An index names one of the frames that the window was opened with.
trait Window: Send + Sync {
    /// Whether [`Self::show`] must be over when `vkQueuePresentKHR` returns.
    fn is_synchronous(&self) -> bool {
        false
    }

    /// Waits, on the application's thread, until the window system wants another frame.
    fn pace(&self) -> Result {
        Ok(())
    }

    /// Hands over a finished frame, on the queue's thread. It does not wait for the window system.
    fn show(&self, index: usize, frame: &Frame) -> Result;

    /// Waits until the window system has stopped reading a frame.
    fn reclaim(&self, index: usize, deadline: Option<Instant>) -> Result<Reclaimed>;
}

enum Reclaimed {
    Ready,
    /// Ready, but the window no longer has the frames' size.
    Resized,
    TimedOut,
}

/// The window of a headless surface.
struct Nowhere;

impl Window for Nowhere {
    fn show(&self, _: usize, _: &Frame) -> Result {
        Ok(())
    }

    fn reclaim(&self, _: usize, _: Option<Instant>) -> Result<Reclaimed> {
        Ok(Reclaimed::Ready)
    }
}

fn lost(cause: impl Display) -> Failure {
    Failure::new(vk::Result::ERROR_SURFACE_LOST_KHR, format!("the surface is lost: {cause}"))
}
