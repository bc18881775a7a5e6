//! A device with one queue, which owns every object made on it.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::{Device, vk};

use super::adapter::Adapter;
use crate::error::{Result, VulkanResult, bail};
use crate::model::Requirement;

type Create<I, H> = unsafe fn(&Device, &I, Option<&vk::AllocationCallbacks>) -> VkResult<H>;
type Destroy<H> = unsafe fn(&Device, H, Option<&vk::AllocationCallbacks>);
type Destructor = Box<dyn FnOnce(&Device)>;

/// How long a script may take.
#[derive(Clone, Copy)]
pub struct Budget {
    pub start: Instant,
    pub limit: Duration,
}

pub struct Gpu {
    pub adapter: ManuallyDrop<Adapter>,
    pub device: Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    destructors: RefCell<Vec<Destructor>>,
    budget: Budget,
    /// Set while the queue may still be working, which outlasts a call only after a time-out.
    is_busy: Cell<bool>,
    is_builtin: bool,
    debug_utils: Option<ash::ext::debug_utils::Device>,
    /// The line of the script that is being played.
    pub line: Cell<usize>,
}

impl Gpu {
    pub fn new(adapter: Adapter, requirements: &[Requirement], budget: Budget, is_builtin: bool) -> Result<Self> {
        let family = adapter.queue_family()?;
        let device = adapter.create_device(family, requirements)?;
        let (queue, pool, commands, fence, destructors, is_busy, line) = Default::default();
        let (debug_utils, adapter) = (adapter.debug_utils(&device), ManuallyDrop::new(adapter));
        let mut gpu = Self {
            adapter,
            device,
            queue,
            pool,
            commands,
            fence,
            destructors,
            budget,
            is_busy,
            is_builtin,
            debug_utils,
            line,
        };
        // SAFETY: the device has a queue of this family, and the pool is its own.
        unsafe {
            gpu.queue = gpu.device.get_device_queue(family, 0);
            let info = vk::FenceCreateInfo::default();
            gpu.fence = gpu.create(&info, Device::create_fence, Device::destroy_fence, "create a fence")?;
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            gpu.pool = gpu.create(&info, Device::create_command_pool, Device::destroy_command_pool, "create a pool")?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(gpu.pool).command_buffer_count(1);
            gpu.commands = gpu.device.allocate_command_buffers(&info).or_cannot("allocate a command buffer")?[0];
        }
        Ok(gpu)
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.adapter.properties.limits
    }

    /// Whether a descriptor may use a format that has `features`. Other drivers do more than they report, and scripts
    /// depend on it because Amber does not ask.
    pub fn allows(&self, features: vk::FormatFeatureFlags, needed: vk::FormatFeatureFlags) -> bool {
        features.contains(needed) || !self.is_builtin
    }

    /// Creates an object that lives as long as the device.
    ///
    /// # Safety
    ///
    /// `info` must be valid for `create`.
    pub unsafe fn create<I, H: Copy + 'static>(
        &self,
        info: &I,
        create: Create<I, H>,
        destroy: Destroy<H>,
        action: &str,
    ) -> Result<H> {
        // SAFETY: the caller's promise.
        let handle = unsafe { create(&self.device, info, None) }.or_cannot(action)?;
        // SAFETY: destructors run once, newest first, when the queue is idle.
        self.destructors.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        Ok(handle)
    }

    pub fn allocate(&self, needs: vk::MemoryRequirements, flags: vk::MemoryPropertyFlags) -> Result<vk::DeviceMemory> {
        let memory_type = self.adapter.memory_type(needs.memory_type_bits, flags)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(memory_type);
        // SAFETY: the size and type come from the driver.
        unsafe { self.create(&info, Device::allocate_memory, Device::free_memory, "allocate memory") }
    }

    /// Records commands, runs them and waits, so that the host sees what they wrote.
    pub fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        let Self { device, commands, .. } = self;
        // SAFETY: the last submission has finished, since a script stops at its first error.
        let waited = unsafe {
            device.reset_command_pool(self.pool, Default::default()).or_cannot("reset a command buffer")?;
            let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            device.begin_command_buffer(*commands, &info).or_cannot("begin a command buffer")?;
            let name = CString::new(format!("script line {}", self.line.get())).expect("it has no NUL");
            let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
            self.debug_utils.iter().for_each(|it| it.cmd_begin_debug_utils_label(*commands, &label));
            record(*commands);
            self.debug_utils.iter().for_each(|it| it.cmd_end_debug_utils_label(*commands));
            self.barrier(*commands);
            device.end_command_buffer(*commands).or_cannot("record the commands")?;

            device.reset_fences(&[self.fence]).or_cannot("reset a fence")?;
            let submission = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
            device.queue_submit(self.queue, &[submission], self.fence).or_cannot("run the commands")?;
            let left = self.budget.limit.saturating_sub(self.budget.start.elapsed());
            device.wait_for_fences(&[self.fence], true, left.as_nanos().try_into().unwrap_or(u64::MAX))
        };
        if waited == Err(vk::Result::TIMEOUT) {
            self.is_busy.set(true);
            return self.budget.exceeded();
        }
        waited.or_cannot("finish the commands")
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy.get()
    }

    pub fn check_budget(&self) -> Result<()> {
        if self.budget.start.elapsed() > self.budget.limit { self.budget.exceeded() } else { Ok(()) }
    }

    /// Orders everything recorded so far before all later work, the host's included.
    pub fn barrier(&self, commands: vk::CommandBuffer) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE | vk::AccessFlags::HOST_READ);
        let later = all | vk::PipelineStageFlags::HOST;
        // SAFETY: `commands` is recording, outside a render pass.
        unsafe { self.device.cmd_pipeline_barrier(commands, all, later, Default::default(), &[barrier], &[], &[]) }
    }
}

impl Budget {
    fn exceeded(self) -> Result<()> {
        bail!("timed out after {} s", self.limit.as_secs_f64())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if !self.is_busy.get() {
            self.destructors.take().into_iter().rev().for_each(|destroy| destroy(&self.device));
        } else if !self.is_builtin {
            // Destroying the device would wait for work that may never end.
            return;
        }
        // SAFETY: the queue is idle, or the driver stops it here. Nothing uses the adapter afterwards.
        unsafe {
            self.device.destroy_device(None);
            ManuallyDrop::drop(&mut self.adapter);
        }
    }
}
