//! Swapchains. Presenting is a job of the queue, behind the frame's rendering, so no frame is dropped and the
//! application can go on with the next one. Images are acquired in the order in which they were presented.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use ash::vk::{self, Handle as _};
use softlane_device::{Flag, Image, Memory, Submission, Timeline};

use super::screenshot::Screenshot;
use super::surface::{MAX_EXTENT, MAX_IMAGES, MIN_IMAGES};
use super::{Frame, Reclaimed, Window};
use crate::abi::{self, Callbacks, Failure, Handle, Out, Owned, Result, Status, adopt, enumerate, slice};
use crate::objects::device::Device;
use crate::objects::image;
use crate::objects::queue::{Queue, between, with_values};
use crate::objects::sync::Semaphore;

pub struct Swapchain {
    images: Vec<Owned<Image>>,
    output: Arc<Output>,
    /// The images that the application does not hold, each with the value of `shown` that frees it.
    available: VecDeque<(u32, u64)>,
    presented: u64,
    shown: Arc<Timeline>,
    is_resized: bool,
    is_retired: bool,
}

/// What the queue's jobs need.
struct Output {
    window: Box<dyn Window>,
    frames: Vec<Frame>,
    format: vk::Format,
    /// Waits for the application's next call.
    failure: Mutex<Option<Failure>>,
}

impl Output {
    fn show(&self, index: usize, screenshots: &[(usize, &Screenshot)]) {
        let frame = &self.frames[index];
        screenshots.iter().for_each(|&(place, screenshot)| screenshot.take(place, frame, self.format));
        if let Err(failure) = self.window.show(index, frame) {
            *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(failure);
        }
    }

    fn check(&self) -> Result {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

impl Swapchain {
    /// For an image that shares the memory of one of the swapchain's.
    pub fn memory(&self, index: u32) -> &Arc<Memory> {
        &self.output.frames[index as usize].memory
    }

    fn wait_until_shown(&self, queue: &softlane_device::Device, count: u64, timeout: Duration) -> Result<bool> {
        let shown = &self.shown;
        Ok(queue.wait(timeout, || shown.value() >= count)?)
    }

    fn status(&self) -> Status {
        self.output.check().map(|()| if self.is_resized { vk::Result::SUBOPTIMAL_KHR } else { vk::Result::SUCCESS })
    }

    fn present(&mut self, queue: &Queue, index: u32) -> Status {
        if index as usize >= self.images.len() || self.available.iter().any(|&(other, _)| other == index) {
            return Err(Failure::invalid(format!("the swapchain's image {index} has not been acquired")));
        }
        self.output.window.pace()?;
        // A lost device may drop the job late, when the application has closed its connection.
        let (output, screenshots) = (Arc::downgrade(&self.output), Screenshot::of_next_frame()?);
        // A program may exit right after its last frame, without waiting for the queue.
        let is_synchronous = self.output.window.is_synchronous() || !screenshots.is_empty();
        let show = move || output.upgrade().iter().for_each(|output| output.show(index as usize, &screenshots));
        let signals = vec![(self.shown.clone(), self.presented + 1)];
        queue.submit(Submission { epilogue: Some(Box::new(show)), signals, ..Submission::default() })?;
        self.presented += 1;
        self.available.push_back((index, self.presented));
        if is_synchronous {
            self.wait_until_shown(queue, self.presented, Duration::MAX)?;
        }
        self.status()
    }
}

pub unsafe fn create(device: &Device, info: &vk::SwapchainCreateInfoKHR) -> Result<Swapchain> {
    if !info.old_swapchain.is_null() {
        info.old_swapchain.object_mut().is_retired = true;
    }
    check(info).map_err(|failure| failure.with_code(vk::Result::ERROR_INITIALIZATION_FAILED))?;
    let image_info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(info.image_format);
    let image_info = image_info.extent(info.image_extent.into()).usage(info.image_usage);
    let image_info = image_info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);

    let count = info.min_image_count.max(MIN_IMAGES);
    let images = (0..count).map(|_| adopt(device, device.allocator, image::create(device, &image_info)?));
    let images = images.collect::<Result<Vec<_>>>()?;
    let frames = images.iter().map(|image| Frame::new(image)).collect::<Result<Vec<_>>>()?;
    let window = info.surface.object().open(&frames, info)?;
    Ok(Swapchain {
        images,
        output: Arc::new(Output { window, frames, format: info.image_format, failure: Mutex::default() }),
        available: (0..count).map(|index| (index, 0)).collect(),
        presented: 0,
        shown: Timeline::new(device, 0),
        is_resized: false,
        is_retired: false,
    })
}

/// Refuses what would show a wrong picture.
unsafe fn check(info: &vk::SwapchainCreateInfoKHR) -> Result {
    let (format, vk::Extent2D { width, height }) = (info.image_format, info.image_extent);
    let what = if !info.surface.object().formats().iter().any(|offered| offered.format == format) {
        format!("the format {format:?}")
    } else if !(1..=MAX_EXTENT.width).contains(&width) || !(1..=MAX_EXTENT.height).contains(&height) {
        format!("{width}x{height} pixels")
    } else if info.image_array_layers != 1 || info.min_image_count > MAX_IMAGES {
        format!("{} images of {} layers", info.min_image_count, info.image_array_layers)
    } else {
        return Ok(());
    };
    Err(Failure::unsupported(format!("a swapchain with {what}")))
}

pub fn destroy(device: &Device, swapchain: Option<Owned<Swapchain>>, callbacks: Callbacks) {
    if let Some(swapchain) = &swapchain {
        // A lost device shows nothing more.
        let _ = swapchain.wait_until_shown(device, swapchain.presented, Duration::MAX);
    }
    abi::destroy::<vk::SwapchainKHR>(device, swapchain, callbacks);
}

pub unsafe fn images(_: vk::Device, swapchain: &Swapchain, count: *mut u32, out: *mut vk::Image) -> vk::Result {
    enumerate(&Vec::from_iter(swapchain.images.iter().map(|image| vk::Image::from_raw(image.handle()))), count, out)
}

/// The image is ready on return, so the semaphore and the fence are signalled at once.
pub fn acquire(
    device: &Device,
    swapchain: &mut Swapchain,
    timeout: u64,
    semaphore: Option<&Semaphore>,
    fence: Option<&Arc<Flag>>,
    out: Out<u32>,
) -> Status {
    if swapchain.is_retired {
        return Err(vk::Result::ERROR_OUT_OF_DATE_KHR.into());
    }
    let too_late = Ok(if timeout == 0 { vk::Result::NOT_READY } else { vk::Result::TIMEOUT });
    let timeout = Duration::from_nanos(timeout);
    let deadline = Instant::now().checked_add(timeout);
    let Some(&(index, shown)) = swapchain.available.front() else { return too_late };
    if !swapchain.wait_until_shown(device, shown, timeout)? {
        return too_late;
    }
    swapchain.is_resized = match swapchain.output.window.reclaim(index as usize, deadline)? {
        Reclaimed::Ready => false,
        Reclaimed::Resized => true,
        Reclaimed::TimedOut => return too_late,
    };
    let status = swapchain.status()?;
    swapchain.available.pop_front();
    out.write(index);
    if let Some(signal) = semaphore.and_then(|semaphore| semaphore.shared.current()) {
        signal.raise();
    }
    if let Some(fence) = fence {
        fence.store(true);
    }
    Ok(status)
}

pub unsafe fn acquire2(device: &Device, info: &vk::AcquireNextImageInfoKHR, out: Out<u32>) -> Status {
    acquire(device, info.swapchain.object_mut(), info.timeout, info.semaphore.optional(), info.fence.optional(), out)
}

pub unsafe fn present(queue: &Queue, info: &vk::PresentInfoKHR) -> Status {
    let waits = between(with_values(slice(info.p_wait_semaphores, info.wait_semaphore_count), &[]), []);
    if waits.prologue.is_some() {
        queue.submit(waits)?;
    }
    let images =
        slice(info.p_swapchains, info.swapchain_count).iter().zip(slice(info.p_image_indices, info.swapchain_count));
    let results = images.map(|(swapchain, &index)| swapchain.object_mut().present(queue, index));
    let results = Vec::from_iter(results.map(|status| status.unwrap_or_else(|it| it.report("vkQueuePresentKHR"))));
    if !info.p_results.is_null() {
        info.p_results.copy_from(results.as_ptr(), results.len());
    }
    // An error goes before a warning, and a lost device before other errors.
    let rank =
        |result: &vk::Result| (*result == vk::Result::ERROR_DEVICE_LOST, result.as_raw() < 0, result.as_raw() > 0);
    Ok(results.into_iter().max_by_key(rank).unwrap_or_default())
}
