//! Swapchains. Wayland and screenshots are tested with real programs, in `tests/clients`.

use std::ffi::{CString, c_char, c_void};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use ash::vk::{self, Result as Status};
use ash::{ext, khr};
use x11rb::connection::Connection;
use x11rb::image::{Image, PixelLayout};
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, CreateWindowAux, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

use crate::harness::{Gpu, entry, own};

struct Swapchain<'a> {
    gpu: &'a Gpu,
    api: khr::swapchain::Device,
    handle: vk::SwapchainKHR,
    extent: vk::Extent3D,
}

impl<'a> Swapchain<'a> {
    fn new(gpu: &'a Gpu, surface: vk::SurfaceKHR, [width, height]: [u32; 2], old: Option<&Self>) -> Self {
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(3)
            .image_format(vk::Format::B8G8R8A8_UNORM)
            .image_extent(vk::Extent2D { width, height })
            .image_array_layers(1)
            .image_usage(vk::ImageUsageFlags::TRANSFER_DST)
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE)
            .old_swapchain(old.map(|old| old.handle).unwrap_or_default());
        let api = khr::swapchain::Device::new(&gpu.instance, gpu);
        let handle = unsafe { api.create_swapchain(&info, None) }.unwrap();
        Self { gpu, api, handle, extent: vk::Extent3D { width, height, depth: 1 } }
    }

    /// The image's index, and whether the swapchain no longer fits.
    fn acquire(&self, timeout: u64) -> Result<(u32, bool), Status> {
        let fence = own!(self.gpu, create_fence, destroy_fence, Default::default());
        let image = unsafe { self.api.acquire_next_image(self.handle, timeout, Default::default(), fence) }?;
        unsafe { self.gpu.wait_for_fences(&[fence], true, 0) }.map(|()| image)
    }

    fn present(&self, index: u32) -> Result<bool, Status> {
        let (swapchains, indices) = ([self.handle], [index]);
        let info = vk::PresentInfoKHR::default().swapchains(&swapchains).image_indices(&indices);
        unsafe { self.api.queue_present(self.gpu.queue, &info) }
    }

    /// Presents a pattern of full colours, which every depth can show, and gives it.
    fn show(&self, seed: u32) -> Vec<u32> {
        let (gpu, (index, _)) = (self.gpu, self.acquire(u64::MAX).unwrap());
        let color = |place: u32| [0xff0000, 0xff00, 0xff, 0xffff00, 0][((place + place / 7 + seed) % 5) as usize];
        let pixels = Vec::from_iter((0..self.extent.width * self.extent.height).map(color));
        let (source, image) =
            (gpu.buffer(&pixels), unsafe { self.api.get_swapchain_images(self.handle) }.unwrap()[index as usize]);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(self.extent);
        gpu.submit(gpu.record(None, |cmd| unsafe {
            gpu.cmd_copy_buffer_to_image(cmd, source.handle, image, vk::ImageLayout::GENERAL, &[region])
        }));
        self.present(index).unwrap();
        pixels
    }
}

impl Drop for Swapchain<'_> {
    fn drop(&mut self) {
        unsafe { self.api.destroy_swapchain(self.handle, None) };
    }
}

#[test]
fn images_come_back_in_the_order_of_presenting() {
    let gpu = Gpu::new();
    let headless = ext::headless_surface::Instance::new(&entry(), &gpu.instance);
    let surface = unsafe { headless.create_headless_surface(&Default::default(), None) }.unwrap();
    let first = Swapchain::new(&gpu, surface, [30, 20], None);
    assert_eq!([(); 3].map(|()| first.acquire(0)), [0, 1, 2].map(|index| Ok((index, false))));
    assert_eq!([0, 1000].map(|timeout| first.acquire(timeout)), [Err(Status::NOT_READY), Err(Status::TIMEOUT)]);
    assert_eq!([2, 0, 0].map(|index| first.present(index)), [Ok(false), Ok(false), Err(Status::ERROR_UNKNOWN)]);
    assert_eq!([(); 2].map(|()| first.acquire(u64::MAX)), [Ok((2, false)), Ok((0, false))]);

    let second = Swapchain::new(&gpu, surface, [40, 10], Some(&first));
    assert_eq!(first.present(1), Ok(false));
    assert_eq!(first.acquire(u64::MAX), Err(Status::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(second.acquire(0), Ok((0, false)));
    drop((first, second));
    unsafe { khr::surface::Instance::new(&entry(), &gpu.instance).destroy_surface(surface, None) };
}

/// A private X server, with one window.
struct Screen {
    server: Child,
    name: CString,
    connection: XCBConnection,
    window: u32,
}

impl Screen {
    fn new(options: &str) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(format!("-displayfd 1 -nolisten tcp -terminate {options}").split(' ')).stdout(Stdio::piped());
        let mut server = command.spawn().expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let name = CString::new(format!(":{number}")).unwrap();
        let (connection, _) = XCBConnection::connect(Some(&name)).unwrap();
        let (window, root) = (connection.generate_id().unwrap(), connection.setup().roots[0].root);
        connection
            .create_window(0, window, root, 0, 0, 128, 50, 0, WindowClass::INPUT_OUTPUT, 0, &CreateWindowAux::new())
            .unwrap();
        connection.map_window(window).unwrap().check().unwrap();
        Self { server, name, connection, window }
    }

    fn pixels(&self, [width, height]: [u16; 2]) -> Vec<u32> {
        let (image, visual) = Image::get(&self.connection, self.window, 0, 0, width, height).unwrap();
        let mut visuals = self.connection.setup().roots[0].allowed_depths.iter().flat_map(|depth| &depth.visuals);
        let layout = PixelLayout::from_visual_type(*visuals.find(|it| it.visual_id == visual).unwrap()).unwrap();
        let pixels = (0..height)
            .flat_map(|y| (0..width).map(move |x| (x, y)))
            .map(|(x, y)| layout.decode(image.get_pixel(x, y)));
        pixels
            .map(|(red, green, blue)| u32::from_be_bytes([0, red, green, blue].map(|value| (value >> 8) as u8)))
            .collect()
    }

    fn maps_frames(&self) -> bool {
        std::fs::read_to_string(format!("/proc/{}/maps", self.server.id())).unwrap().contains("softlane-frame")
    }

    /// Shows frames, resizes the window, and destroys it.
    fn follow(&self, gpu: &Gpu, surface: vk::SurfaceKHR, is_shared: bool) {
        let surfaces = khr::surface::Instance::new(&entry(), &gpu.instance);
        let size = || {
            unsafe { surfaces.get_physical_device_surface_capabilities(gpu.physical, surface) }
                .map(|it| it.current_extent)
        };
        assert_eq!(size(), Ok(vk::Extent2D { width: 128, height: 50 }));
        let first = Swapchain::new(gpu, surface, [128, 50], None);
        assert_eq!(self.maps_frames(), is_shared);
        let last = (0..7).map(|seed| first.show(seed)).reduce(|_, later| later).unwrap();
        unsafe { gpu.device_wait_idle() }.unwrap();
        assert!(!first.acquire(u64::MAX).unwrap().1);
        assert!(self.pixels([128, 50]) == last);

        self.connection
            .configure_window(self.window, &ConfigureWindowAux::new().width(201).height(77))
            .unwrap()
            .check()
            .unwrap();
        let (index, is_suboptimal) = first.acquire(u64::MAX).unwrap();
        assert_eq!((is_suboptimal, first.present(index)), (true, Ok(true)));
        assert_eq!(size(), Ok(vk::Extent2D { width: 201, height: 77 }));
        let second = Swapchain::new(gpu, surface, [201, 77], Some(&first));
        let last = second.show(0);
        drop((first, second));
        assert!(self.pixels([201, 77]) == last);
        assert!(!self.maps_frames());

        let third = Swapchain::new(gpu, surface, [201, 77], None);
        let (index, _) = third.acquire(0).unwrap();
        self.connection.destroy_window(self.window).unwrap().check().unwrap();
        assert_eq!(third.present(index), Ok(false));
        assert_eq!(
            (third.acquire(0).err(), size().err()),
            (Some(Status::ERROR_SURFACE_LOST_KHR), Some(Status::ERROR_SURFACE_LOST_KHR))
        );
        drop(third);
        assert!(self.connection.poll_for_event().unwrap().is_none(), "an error reached the application");
        unsafe { surfaces.destroy_surface(surface, None) };
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn an_xcb_window_shows_frames_on_any_server() {
    let servers = [
        ("-screen 0 320x240x24", true),
        ("-screen 0 320x240x24 -extension MIT-SHM", false),
        ("-screen 0 320x240x16", false),
        ("-screen 0 320x240x30", false),
    ];
    for (options, is_shared) in servers {
        let (screen, gpu) = (Screen::new(options), Gpu::new());
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(screen.connection.get_raw_xcb_connection());
        let xcb = khr::xcb_surface::Instance::new(&entry(), &gpu.instance);
        screen.follow(&gpu, unsafe { xcb.create_xcb_surface(&info.window(screen.window), None) }.unwrap(), is_shared);
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn an_xlib_window_shows_frames() {
    let (screen, gpu) = (Screen::new("-screen 0 320x240x24"), Gpu::new());
    unsafe {
        let xlib = libloading::Library::new("libX11.so.6").unwrap();
        let display =
            xlib.get::<extern "C" fn(*const c_char) -> *mut c_void>(b"XOpenDisplay").unwrap()(screen.name.as_ptr());
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display.cast()).window(screen.window.into());
        let surface = khr::xlib_surface::Instance::new(&entry(), &gpu.instance).create_xlib_surface(&info, None);
        screen.follow(&gpu, surface.unwrap(), true);
        xlib.get::<extern "C" fn(*mut c_void) -> i32>(b"XCloseDisplay").unwrap()(display);
    }
}
