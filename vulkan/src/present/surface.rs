//! Surfaces, and what can be presented to them.

use std::ffi::c_void;

use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha, Format, PhysicalDevice as Any, PresentModeKHR as Mode};

use super::wayland::WaylandWindow;
use super::x11::{Server, X11Window};
use super::{Frame, Nowhere, Window};
use crate::abi::{Callbacks, Handle, Out, Owned, Result, Status, chain, enumerate, enumerate_into};
use crate::capabilities::limits::LIMITS;
use crate::objects::instance::Instance;

/// Both window systems take the first two, whatever the screen.
const FORMATS: [Format; 4] =
    [Format::B8G8R8A8_SRGB, Format::B8G8R8A8_UNORM, Format::R8G8B8A8_SRGB, Format::R8G8B8A8_UNORM];
const MODES: [Mode; 4] = [Mode::IMMEDIATE, Mode::MAILBOX, Mode::FIFO, Mode::FIFO_RELAXED];
pub(super) const MIN_IMAGES: u32 = 2;
pub(super) const MAX_IMAGES: u32 = 64;
pub(super) const MAX_EXTENT: vk::Extent2D =
    vk::Extent2D { width: LIMITS.max_framebuffer_width, height: LIMITS.max_framebuffer_height };

/// It owns nothing of the window system's, so it may outlive its window and its connection.
pub enum Surface {
    Headless,
    X11 { server: Server, window: u32 },
    Wayland { display: *mut c_void, surface: *mut c_void },
}

impl Surface {
    /// Nothing, if the swapchain decides.
    fn size(&self) -> Result<Option<vk::Extent2D>> {
        match self {
            Self::X11 { server, window } => server.size_of(*window).map(Some),
            _ => Ok(None),
        }
    }

    fn alpha(&self) -> Result<Alpha> {
        Ok(match self {
            Self::X11 { server, window } if server.visual_of(*window)?.is_some_and(|visual| visual.has_alpha()) => {
                Alpha::INHERIT | Alpha::PRE_MULTIPLIED
            }
            Self::X11 { .. } => Alpha::INHERIT | Alpha::OPAQUE,
            _ => Alpha::OPAQUE | Alpha::PRE_MULTIPLIED,
        })
    }

    pub(super) fn formats(&self) -> Vec<vk::SurfaceFormatKHR> {
        let formats = if matches!(self, Self::Headless) { &FORMATS } else { &FORMATS[..2] };
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        formats.iter().map(|&format| vk::SurfaceFormatKHR { format, color_space }).collect()
    }

    fn capabilities(&self) -> Result<vk::SurfaceCapabilitiesKHR> {
        use vk::ImageUsageFlags as Usage;

        let (size, square) = (self.size()?, |side| vk::Extent2D { width: side, height: side });
        Ok(vk::SurfaceCapabilitiesKHR {
            min_image_count: MIN_IMAGES,
            max_image_count: MAX_IMAGES,
            current_extent: size.unwrap_or(square(u32::MAX)),
            min_image_extent: size.unwrap_or(square(1)),
            max_image_extent: size.unwrap_or(MAX_EXTENT),
            max_image_array_layers: 1,
            supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
            current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
            supported_composite_alpha: self.alpha()?,
            supported_usage_flags: Usage::TRANSFER_SRC
                | Usage::TRANSFER_DST
                | Usage::SAMPLED
                | Usage::STORAGE
                | Usage::COLOR_ATTACHMENT
                | Usage::INPUT_ATTACHMENT,
        })
    }

    pub(super) unsafe fn open(&self, frames: &[Frame], info: &vk::SwapchainCreateInfoKHR) -> Result<Box<dyn Window>> {
        Ok(match *self {
            Self::Headless => Box::new(Nowhere),
            Self::X11 { ref server, window } => Box::new(X11Window::open(server, window, frames)?),
            Self::Wayland { display, surface } => Box::new(WaylandWindow::open(display, surface, frames, info)?),
        })
    }
}

/// The create info of one kind of surface.
pub trait Source {
    unsafe fn surface(&self) -> Result<Surface>;
}

impl Source for vk::HeadlessSurfaceCreateInfoEXT<'_> {
    unsafe fn surface(&self) -> Result<Surface> {
        Ok(Surface::Headless)
    }
}

impl Source for vk::XcbSurfaceCreateInfoKHR<'_> {
    unsafe fn surface(&self) -> Result<Surface> {
        Ok(Surface::X11 { server: Server::of_xcb(self.connection)?, window: self.window })
    }
}

impl Source for vk::XlibSurfaceCreateInfoKHR<'_> {
    unsafe fn surface(&self) -> Result<Surface> {
        Ok(Surface::X11 { server: Server::of_xlib(self.dpy.cast())?, window: self.window as u32 })
    }
}

impl Source for vk::WaylandSurfaceCreateInfoKHR<'_> {
    unsafe fn surface(&self) -> Result<Surface> {
        Ok(Surface::Wayland { display: self.display, surface: self.surface })
    }
}

pub unsafe fn create<T: Source>(
    instance: &Instance,
    info: &T,
    callbacks: Callbacks,
    out: Out<Owned<Surface>>,
) -> Result {
    out.write(instance.allocator.or_given(callbacks).place(vk::SystemAllocationScope::OBJECT, info.surface()?)?);
    Ok(())
}

pub fn destroy(_: vk::Instance, _surface: Option<Owned<Surface>>, _: Callbacks) {}

pub unsafe fn supports_xcb(_: Any, _family: u32, connection: *mut c_void, visual: u32) -> Result<bool> {
    Ok(Server::of_xcb(connection)?.visual(visual).is_some())
}

pub unsafe fn supports_xlib(_: Any, _family: u32, display: *mut c_void, visual: vk::VisualID) -> Result<bool> {
    Ok(Server::of_xlib(display)?.visual(visual).is_some())
}

/// Every compositor has shared memory.
pub fn supports_wayland(_: Any, _family: u32, _display: *mut c_void) -> Result<bool> {
    Ok(true)
}

pub fn supports(_: Any, _family: u32, surface: &Surface, out: Out<vk::Bool32>) -> Result {
    out.write(match surface {
        Surface::X11 { server, window } => server.visual_of(*window)?.is_some().into(),
        _ => vk::TRUE,
    });
    Ok(())
}

pub fn capabilities(_: Any, surface: &Surface, out: Out<vk::SurfaceCapabilitiesKHR>) -> Result {
    out.write(surface.capabilities()?);
    Ok(())
}

pub unsafe fn capabilities2(
    _: Any,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    out: &mut vk::SurfaceCapabilities2KHR,
) -> Result {
    out.surface_capabilities = info.surface.object().capabilities()?;
    chain::fill(out.p_next, vk::SurfaceProtectedCapabilitiesKHR::default());
    Ok(())
}

pub unsafe fn formats(_: Any, surface: &Surface, count: *mut u32, out: *mut vk::SurfaceFormatKHR) -> vk::Result {
    enumerate(&surface.formats(), count, out)
}

pub unsafe fn formats2(
    _: Any,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    count: *mut u32,
    out: *mut vk::SurfaceFormat2KHR,
) -> vk::Result {
    enumerate_into(&info.surface.object().formats(), count, out, |out, &format| (*out).surface_format = format)
}

pub unsafe fn modes(_: Any, _: vk::SurfaceKHR, count: *mut u32, out: *mut Mode) -> vk::Result {
    enumerate(&MODES, count, out)
}

pub unsafe fn rectangles(_: Any, surface: &Surface, count: *mut u32, out: *mut vk::Rect2D) -> Status {
    Ok(enumerate(&[surface.size()?.unwrap_or(MAX_EXTENT).into()], count, out))
}

pub fn group_capabilities(_: vk::Device, out: &mut vk::DeviceGroupPresentCapabilitiesKHR) -> Result {
    out.present_mask = std::array::from_fn(|device| (device == 0).into());
    out.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub fn group_modes(_: vk::Device, _: vk::SurfaceKHR, out: Out<vk::DeviceGroupPresentModeFlagsKHR>) -> Result {
    out.write(vk::DeviceGroupPresentModeFlagsKHR::LOCAL);
    Ok(())
}
