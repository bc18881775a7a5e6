//! X11, on the application's own connection. The server copies frames from shared memory (MIT-SHM) if it can; a remote
//! one gets them in requests.

use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use ash::vk;
use libloading::Library;
use x11rb::connection::Connection as _;
use x11rb::cookie::VoidCookie;
use x11rb::errors::ReplyError;
use x11rb::image::{BitsPerPixel, ColorComponent, Image, ImageOrder, PixelLayout, ScanlinePad};
use x11rb::protocol::shm::{ConnectionExt as _, Seg};
use x11rb::protocol::xproto::{self, ConnectionExt as _, CreateGCAux, ImageFormat};
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

use super::frame::{Frame, PIXEL_BYTES};
use super::{Reclaimed, Window, lost};
use crate::abi::{Failure, Result};

/// The application's connection to a server. Dropping it sends nothing.
#[derive(Clone)]
pub struct Server(Arc<XCBConnection>);

/// How a window holds its pixels.
#[derive(Clone, Copy)]
pub struct Visual {
    depth: u8,
    layout: PixelLayout,
}

impl Visual {
    pub fn has_alpha(self) -> bool {
        self.depth == 32
    }
}

impl Server {
    pub unsafe fn of_xcb(connection: *mut c_void) -> Result<Self> {
        load_libxcb().map_err(lost)?;
        Ok(Self(Arc::new(XCBConnection::from_raw_xcb_connection(connection, false).map_err(lost)?)))
    }

    pub unsafe fn of_xlib(display: *mut c_void) -> Result<Self> {
        // SAFETY: this is a part of Xlib, which the application has loaded already.
        static BRIDGE: LazyLock<std::result::Result<Library, libloading::Error>> =
            LazyLock::new(|| unsafe { Library::new("libX11-xcb.so.1") });
        type GetConnection = unsafe extern "C" fn(*mut c_void) -> *mut c_void;
        let connection = BRIDGE.as_ref().map_err(lost)?.get::<GetConnection>(b"XGetXCBConnection").map_err(lost)?;
        Self::of_xcb(connection(display))
    }

    /// Nothing, if the visual has a palette.
    pub fn visual(&self, id: xproto::Visualid) -> Option<Visual> {
        self.0.setup().roots.iter().flat_map(|screen| &screen.allowed_depths).find_map(|depth| {
            let visual = depth.visuals.iter().find(|visual| visual.visual_id == id)?;
            Some(Visual { depth: depth.depth, layout: PixelLayout::from_visual_type(*visual).ok()? })
        })
    }

    pub fn visual_of(&self, window: xproto::Window) -> Result<Option<Visual>> {
        Ok(self.visual(self.0.get_window_attributes(window).map_err(lost)?.reply().map_err(refused)?.visual))
    }

    pub fn size_of(&self, window: xproto::Window) -> Result<vk::Extent2D> {
        let geometry = self.0.get_geometry(window).map_err(lost)?.reply().map_err(refused)?;
        Ok(vk::Extent2D { width: geometry.width.into(), height: geometry.height.into() })
    }

    /// Nothing, if the server lacks the extension or is on another machine.
    fn attach(&self, frame: &Frame) -> Option<Seg> {
        let segment = self.0.generate_id().ok()?;
        self.0.shm_attach_fd(segment, frame.file().try_clone().ok()?, true).ok()?.check().ok().map(|()| segment)
    }

    /// Whether the server holds such pixels just as a frame does.
    fn is_like_a_frame(&self, visual: Visual) -> bool {
        let setup = self.0.setup();
        visual.layout == frame_layout()
            && setup.image_byte_order == xproto::ImageOrder::LSB_FIRST
            && setup.pixmap_formats.iter().any(|format| (format.depth, format.bits_per_pixel) == (visual.depth, 32))
    }
}

/// Why the server did not describe a window.
fn refused(cause: ReplyError) -> Failure {
    match cause {
        ReplyError::X11Error(_) => lost("the window is gone"),
        ReplyError::ConnectionError(cause) => lost(cause),
    }
}

fn frame_layout() -> PixelLayout {
    let [red, green, blue] = [16, 8, 0].map(|shift| ColorComponent::new(8, shift).expect("the byte is in the pixel"));
    PixelLayout::new(red, green, blue)
}

pub struct X11Window {
    server: Server,
    id: xproto::Window,
    visual: Visual,
    extent: vk::Extent2D,
    context: xproto::Gcontext,
    /// One for each frame.
    segments: Vec<Option<Seg>>,
}

impl X11Window {
    pub fn open(server: &Server, id: xproto::Window, frames: &[Frame]) -> Result<Self> {
        let visual = server.visual_of(id)?.ok_or_else(|| lost("the window has a palette, not true colour"))?;
        let context = server.0.generate_id().map_err(lost)?;
        let quiet = CreateGCAux::new().graphics_exposures(0);
        server.0.create_gc(context, id, &quiet).map_err(lost)?.check().map_err(lost)?;
        let can_share = server.is_like_a_frame(visual);
        let segments = frames.iter().map(|frame| can_share.then(|| server.attach(frame)).flatten()).collect();
        Ok(Self { server: server.clone(), id, visual, extent: frames[0].extent, context, segments })
    }
}

impl Window for X11Window {
    fn show(&self, index: usize, frame: &Frame) -> Result {
        let (connection, Visual { depth, layout }) = (&*self.server.0, self.visual);
        let [width, height, pitch] = [frame.extent.width, frame.extent.height, frame.row_pitch / PIXEL_BYTES];
        let [width, height, pitch] = [width, height, pitch].map(|pixels| pixels as u16);
        let requests = if let Some(segment) = self.segments[index] {
            let (id, context, format) = (self.id, self.context, ImageFormat::Z_PIXMAP.into());
            connection
                .shm_put_image(id, context, pitch, height, 0, 0, width, height, 0, 0, depth, format, false, segment, 0)
                .map(|request| vec![request])
        } else {
            let bytes = Cow::Owned(frame.read().map_err(lost)?);
            let (pad, bits, order) = (ScanlinePad::Pad32, BitsPerPixel::B32, ImageOrder::LsbFirst);
            let image = Image::new(width, height, pad, depth, bits, order, bytes).map_err(lost)?;
            let image = image.reencode(frame_layout(), layout, connection.setup()).map_err(lost)?;
            image.put(connection, self.id, self.context, 0, 0)
        };
        // If the window is gone, the next `reclaim` says so. The error must not reach the application's handler.
        requests.map_err(lost)?.into_iter().for_each(VoidCookie::ignore_error);
        connection.flush().map_err(lost)
    }

    /// The server answers in order, so it has copied every earlier frame when it gives the size.
    fn reclaim(&self, _: usize, _: Option<Instant>) -> Result<Reclaimed> {
        Ok(if self.server.size_of(self.id)? == self.extent { Reclaimed::Ready } else { Reclaimed::Resized })
    }
}

impl Drop for X11Window {
    fn drop(&mut self) {
        let connection = &self.server.0;
        let detached = self.segments.iter().flatten().flat_map(|&segment| connection.shm_detach(segment));
        detached.for_each(VoidCookie::ignore_error);
        // Waiting for the answer leaves the last frame on the screen. A failure has nobody to go to.
        let _ = connection.free_gc(self.context).map(VoidCookie::check);
    }
}
