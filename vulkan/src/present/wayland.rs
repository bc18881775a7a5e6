//! Wayland, through `wl_shm`. The events of the driver's objects have their own queue on the application's connection.

use std::ffi::c_void;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ash::vk;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use wayland_client::backend::{Backend, ObjectId, WaylandError};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

use super::frame::Frame;
use super::{Reclaimed, Window, lost};
use crate::abi::Result;

/// A hidden window is never asked for a frame. It goes on at this pace, so that its application does not freeze.
const HIDDEN_FRAME_TIME: Duration = Duration::from_secs(1);

type Queue = QueueHandle<State>;

pub struct WaylandWindow {
    surface: WlSurface,
    buffers: Vec<WlBuffer>,
    is_paced: bool,
    events: Mutex<Events>,
    /// Last, since the queue must outlive its objects.
    _connection: Connection,
}

struct Events {
    queue: EventQueue<State>,
    state: State,
}

#[derive(Default)]
struct State {
    shm: Option<WlShm>,
    /// For each buffer, whether the compositor may be reading it.
    is_held: Vec<bool>,
    /// Whether the compositor has yet to ask for the next frame.
    is_ahead: bool,
}

impl WaylandWindow {
    pub unsafe fn open(
        display: *mut c_void,
        surface: *mut c_void,
        frames: &[Frame],
        info: &vk::SwapchainCreateInfoKHR,
    ) -> Result<Self> {
        let connection = Connection::from_backend(Backend::from_foreign_display(display.cast()));
        let surface = ObjectId::from_ptr(WlSurface::interface(), surface.cast()).map_err(lost)?;
        let surface = WlSurface::from_id(&connection, surface).map_err(lost)?;

        let mut queue = connection.new_event_queue();
        let (handle, mut state) = (queue.handle(), State { is_held: vec![false; frames.len()], ..State::default() });
        connection.display().get_registry(&handle, ());
        queue.roundtrip(&mut state).map_err(lost)?;
        let shm = state.shm.as_ref().ok_or_else(|| lost("the compositor has no wl_shm"))?;

        let is_opaque = info.composite_alpha == vk::CompositeAlphaFlagsKHR::OPAQUE;
        let format = if is_opaque { Format::Xrgb8888 } else { Format::Argb8888 };
        let buffers = frames.iter().enumerate().map(|(index, frame)| {
            let [width, height, pitch] =
                [frame.extent.width, frame.extent.height, frame.row_pitch].map(u32::cast_signed);
            let pool = shm.create_pool(frame.file().as_fd(), pitch * height, &handle, ());
            let buffer = pool.create_buffer(0, width, height, pitch, format, &handle, index);
            pool.destroy();
            buffer
        });
        Ok(Self {
            surface,
            buffers: buffers.collect(),
            is_paced: matches!(info.present_mode, vk::PresentModeKHR::FIFO | vk::PresentModeKHR::FIFO_RELAXED),
            events: Mutex::new(Events { queue, state }),
            _connection: connection,
        })
    }

    fn events(&self) -> MutexGuard<'_, Events> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Events {
    /// Handles events until `is_done`. Gives false if the deadline comes first.
    fn wait(&mut self, deadline: Option<Instant>, is_done: impl Fn(&State) -> bool) -> Result<bool> {
        loop {
            self.queue.dispatch_pending(&mut self.state).map_err(lost)?;
            if is_done(&self.state) {
                return Ok(true);
            }
            unless_busy(self.queue.flush())?;
            let Some(reading) = self.queue.prepare_read() else { continue };
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let left = left.and_then(|left| Timespec::try_from(left).ok());
            match poll(&mut [PollFd::new(&reading.connection_fd(), PollFlags::IN)], left.as_ref()) {
                Ok(0) => return Ok(false),
                Ok(_) => unless_busy(reading.read().map(drop))?,
                Err(Errno::INTR) => {}
                Err(cause) => return Err(lost(cause)),
            }
        }
    }
}

/// A full or an empty socket is no failure: the next turn tries again.
fn unless_busy(outcome: std::result::Result<(), WaylandError>) -> Result {
    match outcome {
        Err(WaylandError::Io(cause)) if cause.kind() == ErrorKind::WouldBlock => Ok(()),
        outcome => outcome.map_err(lost),
    }
}

impl Window for WaylandWindow {
    /// The application's own requests, such as a new window size, take effect with the commit.
    fn is_synchronous(&self) -> bool {
        true
    }

    fn pace(&self) -> Result {
        self.events().wait(Some(Instant::now() + HIDDEN_FRAME_TIME), |state| !state.is_ahead).map(drop)
    }

    fn show(&self, index: usize, _: &Frame) -> Result {
        let Events { queue, state } = &mut *self.events();
        self.surface.attach(Some(&self.buffers[index]), 0, 0);
        self.surface.damage(0, 0, i32::MAX, i32::MAX);
        if self.is_paced && !state.is_ahead {
            self.surface.frame(&queue.handle(), ());
            state.is_ahead = true;
        }
        self.surface.commit();
        state.is_held[index] = true;
        unless_busy(queue.flush())
    }

    /// A Wayland window takes the size of its frames, so they always fit.
    fn reclaim(&self, index: usize, deadline: Option<Instant>) -> Result<Reclaimed> {
        let is_free = self.events().wait(deadline, |state| !state.is_held[index])?;
        Ok(if is_free { Reclaimed::Ready } else { Reclaimed::TimedOut })
    }
}

impl Drop for WaylandWindow {
    fn drop(&mut self) {
        self.buffers.iter().for_each(WlBuffer::destroy);
        // A failure has nobody to go to.
        let _ = self.events().queue.flush();
    }
}

impl Dispatch<WlRegistry, ()> for State {
    fn event(
        state: &mut Self,
        registry: &WlRegistry,
        event: wl_registry::Event,
        (): &(),
        _: &Connection,
        queue: &Queue,
    ) {
        if let wl_registry::Event::Global { name, interface, .. } = event
            && interface == WlShm::interface().name
        {
            state.shm = Some(registry.bind(name, 1, queue, ()));
        }
    }
}

/// A buffer's only event is its release.
impl Dispatch<WlBuffer, usize> for State {
    fn event(state: &mut Self, _: &WlBuffer, _: <WlBuffer as Proxy>::Event, index: &usize, _: &Connection, _: &Queue) {
        state.is_held[*index] = false;
    }
}

impl Dispatch<WlCallback, ()> for State {
    fn event(state: &mut Self, _: &WlCallback, _: <WlCallback as Proxy>::Event, (): &(), _: &Connection, _: &Queue) {
        state.is_ahead = false;
    }
}

delegate_noop!(State: ignore WlShm);
delegate_noop!(State: WlShmPool);
