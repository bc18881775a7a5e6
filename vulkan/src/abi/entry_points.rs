//! The table of entry points. A row is the type from Vulkan's header, its number of parameters, and our function.
//! With `@record` that takes a command buffer's recording; with `@create` it returns the new object.

use std::ffi::CStr;

use ash::vk::{
    self, API_VERSION_1_0 as V1_0, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3,
};
use ash::{ext, khr};

use super::shim::{Function, shim};
use super::{destroy, loader};
use crate::commands::{bind, capture, draw, pass, set, sync as order, transfer};
use crate::objects::*;
use crate::present::{surface, swapchain};

/// The first parameter of a function.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Scope {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

/// Functions that came into Vulkan together. In an extension, their names end with its vendor's.
struct Group {
    scope: Scope,
    version: u32,
    extension: Option<&'static CStr>,
    functions: &'static [Row],
}

/// The version of functions that are in an extension only.
const NEVER: u32 = u32::MAX;

type Row = (&'static str, fn() -> Function);

/// `version` is the newest whose core functions are offered.
pub fn find(
    name: &str,
    version: u32,
    in_scope: impl Fn(Scope) -> bool,
    is_enabled: impl Fn(&CStr) -> bool,
) -> Option<Function> {
    fn stem(name: &str) -> &str {
        name.trim_end_matches(|letter: char| letter.is_ascii_uppercase())
    }
    let vendor = &name[stem(name).len()..];
    let offers = |group: &&Group| match group.extension {
        _ if vendor.is_empty() => group.version <= version,
        Some(extension) => extension.to_bytes()["VK_".len()..].starts_with(vendor.as_bytes()) && is_enabled(extension),
        None => false,
    };
    let groups = GROUPS.iter().filter(|group| in_scope(group.scope)).filter(offers);
    groups
        .flat_map(|group| group.functions)
        .find(|(known, _)| stem(&known["PFN_".len()..]) == stem(name))
        .map(|(_, make)| make())
}

macro_rules! groups {
    (@extension) => { None };
    (@extension $vendor:ident $name:ident) => { Some($vendor::$name::NAME) };
    ($($scope:ident $version:ident $(or $vendor:ident::$name:ident)? {
        $($signature:ident $arity:tt $(@$mode:ident)? => $function:path,)*
    })*) => {
        const GROUPS: &[Group] = &[$(Group {
            scope: Scope::$scope,
            version: $version,
            extension: groups!(@extension $($vendor $name)?),
            functions: &[$((stringify!($signature), || shim!($arity $($mode)? $signature, $function)),)*],
        },)*];
    };
}

groups! {
    Global V1_0 {
        PFN_vkCreateInstance 3 => instance::create,
        PFN_vkEnumerateInstanceExtensionProperties 3 => instance::extensions,
        PFN_vkEnumerateInstanceLayerProperties 2 => instance::layers,
        PFN_vkEnumerateInstanceVersion 1 => instance::version,
        PFN_vkGetInstanceProcAddr 2 => loader::instance_function,
    }
    Instance V1_0 {
        PFN_vkDestroyInstance 2 => instance::destroy,
        PFN_vkEnumeratePhysicalDevices 3 => instance::physical_devices,
    }
    Instance V1_1 or khr::device_group_creation {
        PFN_vkEnumeratePhysicalDeviceGroups 3 => instance::physical_device_groups,
    }
    PhysicalDevice V1_0 {
        PFN_vkCreateDevice 4 => device::create,
        PFN_vkEnumerateDeviceExtensionProperties 4 => physical_device::extensions,
        PFN_vkEnumerateDeviceLayerProperties 3 => physical_device::layers,
        PFN_vkGetPhysicalDeviceFeatures 2 => physical_device::features,
        PFN_vkGetPhysicalDeviceFormatProperties 3 => physical_device::format,
        PFN_vkGetPhysicalDeviceImageFormatProperties 7 => physical_device::image_format,
        PFN_vkGetPhysicalDeviceMemoryProperties 2 => physical_device::memory,
        PFN_vkGetPhysicalDeviceProperties 2 => physical_device::properties,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties 3 => physical_device::queue_families,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties 8 => physical_device::sparse_formats,
    }
    PhysicalDevice V1_1 or khr::get_physical_device_properties2 {
        PFN_vkGetPhysicalDeviceFeatures2 2 => physical_device::features2,
        PFN_vkGetPhysicalDeviceFormatProperties2 3 => physical_device::format2,
        PFN_vkGetPhysicalDeviceImageFormatProperties2 3 => physical_device::image_format2,
        PFN_vkGetPhysicalDeviceMemoryProperties2 2 => physical_device::memory2,
        PFN_vkGetPhysicalDeviceProperties2 2 => physical_device::properties2,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2 3 => physical_device::queue_families2,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2 4 => physical_device::sparse_formats2,
    }
    PhysicalDevice V1_1 or khr::external_fence_capabilities {
        PFN_vkGetPhysicalDeviceExternalFenceProperties 3 => physical_device::external_fence,
    }
    PhysicalDevice V1_1 or khr::external_memory_capabilities {
        PFN_vkGetPhysicalDeviceExternalBufferProperties 3 => physical_device::external_buffer,
    }
    PhysicalDevice V1_1 or khr::external_semaphore_capabilities {
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties 3 => physical_device::external_semaphore,
    }
    PhysicalDevice V1_3 or ext::tooling_info {
        PFN_vkGetPhysicalDeviceToolProperties 3 => physical_device::tools,
    }
    Instance NEVER or khr::surface {
        PFN_vkCreateXcbSurfaceKHR 4 => surface::create::<vk::XcbSurfaceCreateInfoKHR>,
        PFN_vkCreateXlibSurfaceKHR 4 => surface::create::<vk::XlibSurfaceCreateInfoKHR>,
        PFN_vkCreateWaylandSurfaceKHR 4 => surface::create::<vk::WaylandSurfaceCreateInfoKHR>,
        PFN_vkDestroySurfaceKHR 3 => surface::destroy,
    }
    Instance NEVER or ext::headless_surface {
        PFN_vkCreateHeadlessSurfaceEXT 4 => surface::create::<vk::HeadlessSurfaceCreateInfoEXT>,
    }
    PhysicalDevice NEVER or khr::surface {
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR 4 => surface::supports_xcb,
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR 4 => surface::supports_xlib,
        PFN_vkGetPhysicalDeviceWaylandPresentationSupportKHR 3 => surface::supports_wayland,
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR 4 => surface::supports,
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR 3 => surface::capabilities,
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR 3 => surface::capabilities2,
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR 4 => surface::formats,
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR 4 => surface::formats2,
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR 4 => surface::modes,
        PFN_vkGetPhysicalDevicePresentRectanglesKHR 4 => surface::rectangles,
    }
    Device NEVER or khr::swapchain {
        PFN_vkCreateSwapchainKHR 4 @create => swapchain::create,
        PFN_vkDestroySwapchainKHR 3 => swapchain::destroy,
        PFN_vkGetSwapchainImagesKHR 4 => swapchain::images,
        PFN_vkAcquireNextImageKHR 6 => swapchain::acquire,
        PFN_vkAcquireNextImage2KHR 3 => swapchain::acquire2,
        PFN_vkQueuePresentKHR 2 => swapchain::present,
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR 2 => surface::group_capabilities,
        PFN_vkGetDeviceGroupSurfacePresentModesKHR 3 => surface::group_modes,
    }
    Device V1_0 {
        PFN_vkGetDeviceProcAddr 2 => loader::device_function,
        PFN_vkDestroyDevice 2 => device::destroy,
        PFN_vkDeviceWaitIdle 1 => device::wait_idle,
        PFN_vkGetDeviceQueue 4 => device::queue,
        PFN_vkQueueSubmit 4 => queue::submit,
        PFN_vkQueueWaitIdle 1 => queue::wait_idle,
        PFN_vkQueueBindSparse 4 => queue::bind_sparse,
        PFN_vkAllocateMemory 4 @create => memory::allocate,
        PFN_vkFreeMemory 3 => memory::free,
        PFN_vkMapMemory 6 => memory::map,
        PFN_vkUnmapMemory 2 => memory::unmap,
        PFN_vkFlushMappedMemoryRanges 3 => memory::synchronize,
        PFN_vkInvalidateMappedMemoryRanges 3 => memory::synchronize,
        PFN_vkGetDeviceMemoryCommitment 3 => memory::commitment,
        PFN_vkCreateBuffer 4 @create => buffer::create,
        PFN_vkGetBufferMemoryRequirements 3 => buffer::requirements,
        PFN_vkBindBufferMemory 4 => buffer::bind,
        PFN_vkCreateBufferView 4 @create => buffer::create_view,
        PFN_vkCreateImage 4 @create => image::create,
        PFN_vkGetImageMemoryRequirements 3 => image::requirements,
        PFN_vkGetImageSparseMemoryRequirements 4 => image::sparse_requirements,
        PFN_vkGetImageSubresourceLayout 4 => image::subresource_layout,
        PFN_vkBindImageMemory 4 => image::bind,
        PFN_vkCreateImageView 4 @create => image::create_view,
        PFN_vkCreateSampler 4 @create => sampler::create,
        PFN_vkCreateFence 4 @create => sync::create_fence,
        PFN_vkResetFences 3 => sync::reset_fences,
        PFN_vkGetFenceStatus 2 => sync::fence_status,
        PFN_vkWaitForFences 5 => sync::wait_for_fences,
        PFN_vkCreateSemaphore 4 @create => sync::create_semaphore,
        PFN_vkCreateEvent 4 @create => sync::create_event,
        PFN_vkGetEventStatus 2 => sync::event_status,
        PFN_vkSetEvent 2 => sync::store_event::<true>,
        PFN_vkResetEvent 2 => sync::store_event::<false>,
        PFN_vkCreateQueryPool 4 @create => query_pool::create,
        PFN_vkGetQueryPoolResults 8 => query_pool::results,
        PFN_vkCreateShaderModule 4 @create => pipeline::create_shader_module,
        PFN_vkCreateComputePipelines 6 => pipeline::create_compute,
        PFN_vkCreateGraphicsPipelines 6 => pipeline::create_graphics,
        PFN_vkCreatePipelineCache 4 @create => pipeline_cache::create,
        PFN_vkGetPipelineCacheData 4 => pipeline_cache::data,
        PFN_vkMergePipelineCaches 4 => pipeline_cache::merge,
        PFN_vkCreatePipelineLayout 4 @create => layout::create_pipeline_layout,
        PFN_vkCreateDescriptorSetLayout 4 @create => layout::create_set_layout,
        PFN_vkCreateDescriptorPool 4 @create => descriptor_set::create_pool,
        PFN_vkResetDescriptorPool 3 => descriptor_set::reset_pool,
        PFN_vkAllocateDescriptorSets 3 => descriptor_set::allocate,
        PFN_vkFreeDescriptorSets 4 => descriptor_set::free,
        PFN_vkUpdateDescriptorSets 5 => descriptor_update::update,
        PFN_vkCreateRenderPass 4 @create => render_pass::create,
        PFN_vkGetRenderAreaGranularity 3 => render_pass::granularity,
        PFN_vkCreateFramebuffer 4 @create => render_pass::create_framebuffer,
        PFN_vkCreateCommandPool 4 @create => command_buffer::create_pool,
        PFN_vkResetCommandPool 3 => command_buffer::reset_pool,
        PFN_vkAllocateCommandBuffers 3 => command_buffer::allocate,
        PFN_vkFreeCommandBuffers 4 => command_buffer::free,
        PFN_vkBeginCommandBuffer 2 => command_buffer::begin,
        PFN_vkEndCommandBuffer 1 => command_buffer::end,
        PFN_vkResetCommandBuffer 2 => command_buffer::reset,
        PFN_vkDestroyBuffer 3 => destroy::<vk::Buffer>,
        PFN_vkDestroyBufferView 3 => destroy::<vk::BufferView>,
        PFN_vkDestroyCommandPool 3 => destroy::<vk::CommandPool>,
        PFN_vkDestroyDescriptorPool 3 => destroy::<vk::DescriptorPool>,
        PFN_vkDestroyDescriptorSetLayout 3 => destroy::<vk::DescriptorSetLayout>,
        PFN_vkDestroyEvent 3 => destroy::<vk::Event>,
        PFN_vkDestroyFence 3 => destroy::<vk::Fence>,
        PFN_vkDestroyFramebuffer 3 => destroy::<vk::Framebuffer>,
        PFN_vkDestroyImage 3 => destroy::<vk::Image>,
        PFN_vkDestroyImageView 3 => destroy::<vk::ImageView>,
        PFN_vkDestroyPipeline 3 => destroy::<vk::Pipeline>,
        PFN_vkDestroyPipelineCache 3 => destroy::<vk::PipelineCache>,
        PFN_vkDestroyPipelineLayout 3 => destroy::<vk::PipelineLayout>,
        PFN_vkDestroyQueryPool 3 => destroy::<vk::QueryPool>,
        PFN_vkDestroyRenderPass 3 => destroy::<vk::RenderPass>,
        PFN_vkDestroySampler 3 => destroy::<vk::Sampler>,
        PFN_vkDestroySemaphore 3 => destroy::<vk::Semaphore>,
        PFN_vkDestroyShaderModule 3 => destroy::<vk::ShaderModule>,
    }
    Device V1_0 {
        PFN_vkCmdBindPipeline 3 @record => bind::pipeline,
        PFN_vkCmdBindDescriptorSets 8 @record => bind::sets,
        PFN_vkCmdPushConstants 6 @record => bind::push_constants,
        PFN_vkCmdBindIndexBuffer 4 @record => bind::indices,
        PFN_vkCmdBindVertexBuffers 5 @record => bind::vertices,
        PFN_vkCmdSetViewport 4 @record => set::viewport,
        PFN_vkCmdSetScissor 4 @record => set::scissor,
        PFN_vkCmdSetLineWidth 2 @record => set::line_width,
        PFN_vkCmdSetDepthBias 4 @record => set::depth_bias,
        PFN_vkCmdSetBlendConstants 2 @record => set::blend_constants,
        PFN_vkCmdSetDepthBounds 3 @record => set::depth_bounds,
        PFN_vkCmdSetStencilCompareMask 3 @record => set::stencil_compare_mask,
        PFN_vkCmdSetStencilWriteMask 3 @record => set::stencil_write_mask,
        PFN_vkCmdSetStencilReference 3 @record => set::stencil_reference,
        PFN_vkCmdDraw 5 @record => draw::direct,
        PFN_vkCmdDrawIndexed 6 @record => draw::indexed,
        PFN_vkCmdDrawIndirect 5 @record => draw::indirect::<false>,
        PFN_vkCmdDrawIndexedIndirect 5 @record => draw::indirect::<true>,
        PFN_vkCmdDispatch 4 @record => draw::dispatch,
        PFN_vkCmdDispatchIndirect 3 @record => draw::dispatch_indirect,
        PFN_vkCmdExecuteCommands 3 @record => draw::execute,
        PFN_vkCmdBeginRenderPass 3 @record => pass::begin,
        PFN_vkCmdNextSubpass 2 @record => pass::next,
        PFN_vkCmdEndRenderPass 1 @record => pass::end,
        PFN_vkCmdClearAttachments 5 @record => pass::clear_attachments,
        PFN_vkCmdCopyBuffer 5 @record => transfer::copy_buffer,
        PFN_vkCmdCopyImage 7 @record => transfer::copy_image,
        PFN_vkCmdCopyBufferToImage 6 @record => transfer::copy_buffer_to_image,
        PFN_vkCmdCopyImageToBuffer 6 @record => transfer::copy_image_to_buffer,
        PFN_vkCmdBlitImage 8 @record => transfer::blit,
        PFN_vkCmdResolveImage 7 @record => transfer::resolve,
        PFN_vkCmdFillBuffer 5 @record => transfer::fill_buffer,
        PFN_vkCmdUpdateBuffer 5 @record => transfer::update_buffer,
        PFN_vkCmdClearColorImage 6 @record => transfer::clear_color,
        PFN_vkCmdClearDepthStencilImage 6 @record => transfer::clear_depth_stencil,
        PFN_vkCmdPipelineBarrier 10 @record => order::barrier,
        PFN_vkCmdSetEvent 3 @record => order::store_event::<true, u32>,
        PFN_vkCmdResetEvent 3 @record => order::store_event::<false, u32>,
        PFN_vkCmdWaitEvents 11 @record => order::wait_events,
        PFN_vkCmdResetQueryPool 4 @record => order::reset_queries,
        PFN_vkCmdBeginQuery 4 @record => order::begin_query,
        PFN_vkCmdEndQuery 3 @record => order::end_query,
        PFN_vkCmdWriteTimestamp 4 @record => order::timestamp,
        PFN_vkCmdCopyQueryPoolResults 8 @record => order::copy_queries,
    }
    Device V1_1 {
        PFN_vkGetDeviceQueue2 3 => device::queue2,
    }
    Device V1_1 or khr::sampler_ycbcr_conversion {
        PFN_vkCreateSamplerYcbcrConversion 4 @create => sampler::create_conversion,
        PFN_vkDestroySamplerYcbcrConversion 3 => destroy::<vk::SamplerYcbcrConversion>,
    }
    Device V1_1 or khr::bind_memory2 {
        PFN_vkBindBufferMemory2 3 => buffer::bind2,
        PFN_vkBindImageMemory2 3 => image::bind2,
    }
    Device V1_1 or khr::descriptor_update_template {
        PFN_vkCreateDescriptorUpdateTemplate 4 @create => descriptor_update::create_template,
        PFN_vkDestroyDescriptorUpdateTemplate 3 => destroy::<vk::DescriptorUpdateTemplate>,
        PFN_vkUpdateDescriptorSetWithTemplate 4 => descriptor_update::update_with_template,
    }
    Device V1_1 or khr::device_group {
        PFN_vkGetDeviceGroupPeerMemoryFeatures 5 => device::peer_memory_features,
        PFN_vkCmdSetDeviceMask 2 @record => set::device_mask,
        PFN_vkCmdDispatchBase 7 @record => draw::dispatch_base,
    }
    Device V1_1 or khr::get_memory_requirements2 {
        PFN_vkGetBufferMemoryRequirements2 3 => buffer::requirements2,
        PFN_vkGetImageMemoryRequirements2 3 => image::requirements2,
        PFN_vkGetImageSparseMemoryRequirements2 4 => image::sparse_requirements,
    }
    Device V1_1 or khr::maintenance1 {
        PFN_vkTrimCommandPool 3 => command_buffer::trim_pool,
    }
    Device V1_1 or khr::maintenance3 {
        PFN_vkGetDescriptorSetLayoutSupport 3 => layout::set_layout_support,
    }
    Device V1_2 or ext::host_query_reset {
        PFN_vkResetQueryPool 4 => query_pool::reset,
    }
    Device V1_2 or khr::buffer_device_address {
        PFN_vkGetBufferDeviceAddress 2 => buffer::address,
        PFN_vkGetBufferOpaqueCaptureAddress 2 => buffer::capture_address,
        PFN_vkGetDeviceMemoryOpaqueCaptureAddress 2 => buffer::capture_address,
    }
    Device V1_2 or khr::create_renderpass2 {
        PFN_vkCreateRenderPass2 4 @create => render_pass::create2,
        PFN_vkCmdBeginRenderPass2 3 @record => pass::begin2,
        PFN_vkCmdNextSubpass2 3 @record => pass::next2,
        PFN_vkCmdEndRenderPass2 2 @record => pass::end2,
    }
    Device V1_2 or khr::draw_indirect_count {
        PFN_vkCmdDrawIndirectCount 7 @record => draw::indirect_count::<false>,
        PFN_vkCmdDrawIndexedIndirectCount 7 @record => draw::indirect_count::<true>,
    }
    Device V1_2 or khr::timeline_semaphore {
        PFN_vkGetSemaphoreCounterValue 3 => sync::semaphore_value,
        PFN_vkSignalSemaphore 2 => sync::signal_semaphore,
        PFN_vkWaitSemaphores 3 => sync::wait_for_semaphores,
    }
    Device V1_3 or ext::extended_dynamic_state {
        PFN_vkCmdBindVertexBuffers2 7 @record => bind::vertices2,
        PFN_vkCmdSetCullMode 2 @record => set::cull_mode,
        PFN_vkCmdSetFrontFace 2 @record => set::front_face,
        PFN_vkCmdSetPrimitiveTopology 2 @record => set::topology,
        PFN_vkCmdSetViewportWithCount 3 @record => set::all_viewports,
        PFN_vkCmdSetScissorWithCount 3 @record => set::all_scissors,
        PFN_vkCmdSetDepthTestEnable 2 @record => set::depth_test,
        PFN_vkCmdSetDepthWriteEnable 2 @record => set::depth_write,
        PFN_vkCmdSetDepthCompareOp 2 @record => set::depth_compare,
        PFN_vkCmdSetDepthBoundsTestEnable 2 @record => set::depth_bounds_test,
        PFN_vkCmdSetStencilTestEnable 2 @record => set::stencil_test,
        PFN_vkCmdSetStencilOp 6 @record => set::stencil_ops,
    }
    Device V1_3 or ext::extended_dynamic_state2 {
        PFN_vkCmdSetRasterizerDiscardEnable 2 @record => set::rasterizer_discard,
        PFN_vkCmdSetDepthBiasEnable 2 @record => set::depth_bias_enable,
        PFN_vkCmdSetPrimitiveRestartEnable 2 @record => set::primitive_restart,
    }
    Device V1_3 or ext::private_data {
        PFN_vkCreatePrivateDataSlot 4 @create => private_data::create,
        PFN_vkDestroyPrivateDataSlot 3 => destroy::<vk::PrivateDataSlot>,
        PFN_vkSetPrivateData 5 => private_data::set,
        PFN_vkGetPrivateData 5 => private_data::get,
    }
    Device V1_3 or khr::copy_commands2 {
        PFN_vkCmdCopyBuffer2 2 @record => transfer::copy_buffer2,
        PFN_vkCmdCopyImage2 2 @record => transfer::copy_image2,
        PFN_vkCmdCopyBufferToImage2 2 @record => transfer::copy_buffer_to_image2,
        PFN_vkCmdCopyImageToBuffer2 2 @record => transfer::copy_image_to_buffer2,
        PFN_vkCmdBlitImage2 2 @record => transfer::blit2,
        PFN_vkCmdResolveImage2 2 @record => transfer::resolve2,
    }
    Device V1_3 or khr::dynamic_rendering {
        PFN_vkCmdBeginRendering 2 @record => pass::begin_rendering,
        PFN_vkCmdEndRendering 1 @record => pass::end,
    }
    Device V1_3 or khr::maintenance4 {
        PFN_vkGetDeviceBufferMemoryRequirements 3 => buffer::planned_requirements,
        PFN_vkGetDeviceImageMemoryRequirements 3 => image::planned_requirements,
        PFN_vkGetDeviceImageSparseMemoryRequirements 4 => image::sparse_requirements,
    }
    Device V1_3 or khr::synchronization2 {
        PFN_vkQueueSubmit2 4 => queue::submit2,
        PFN_vkCmdPipelineBarrier2 2 @record => order::barrier2,
        PFN_vkCmdSetEvent2 3 @record => order::store_event::<true, usize>,
        PFN_vkCmdResetEvent2 3 @record => order::store_event::<false, u64>,
        PFN_vkCmdWaitEvents2 4 @record => order::wait_events2,
        PFN_vkCmdWriteTimestamp2 4 @record => order::timestamp2,
    }
    Device NEVER or ext::extended_dynamic_state2 {
        PFN_vkCmdSetLogicOpEXT 2 @record => set::logic_op,
        PFN_vkCmdSetPatchControlPointsEXT 2 @record => set::patch_size,
    }
    Device NEVER or ext::color_write_enable {
        PFN_vkCmdSetColorWriteEnableEXT 3 @record => set::color_writes,
    }
    Device NEVER or ext::conditional_rendering {
        PFN_vkCmdBeginConditionalRenderingEXT 2 @record => draw::begin_condition,
        PFN_vkCmdEndConditionalRenderingEXT 1 @record => draw::end_condition,
    }
    Device NEVER or ext::line_rasterization {
        PFN_vkCmdSetLineStippleKHR 3 @record => set::line_stipple,
    }
    Device NEVER or ext::multi_draw {
        PFN_vkCmdDrawMultiEXT 6 @record => draw::many,
        PFN_vkCmdDrawMultiIndexedEXT 7 @record => draw::many_indexed,
    }
    Device NEVER or ext::transform_feedback {
        PFN_vkCmdBindTransformFeedbackBuffersEXT 6 @record => capture::bind,
        PFN_vkCmdBeginTransformFeedbackEXT 5 @record => capture::switch::<true>,
        PFN_vkCmdEndTransformFeedbackEXT 5 @record => capture::switch::<false>,
        PFN_vkCmdBeginQueryIndexedEXT 5 @record => order::begin_stream_query,
        PFN_vkCmdEndQueryIndexedEXT 4 @record => order::end_stream_query,
        PFN_vkCmdDrawIndirectByteCountEXT 7 @record => capture::draw,
    }
    Device NEVER or khr::line_rasterization {
        PFN_vkCmdSetLineStippleKHR 3 @record => set::line_stipple,
    }
    Device NEVER or khr::external_memory_fd {
        PFN_vkGetMemoryFdKHR 3 => external::export_memory,
        PFN_vkGetMemoryFdPropertiesKHR 4 => external::describe_memory,
    }
    Device NEVER or khr::external_semaphore_fd {
        PFN_vkGetSemaphoreFdKHR 3 => external::export_semaphore,
        PFN_vkImportSemaphoreFdKHR 2 => external::import_semaphore,
    }
    Device NEVER or khr::maintenance5 {
        PFN_vkCmdBindIndexBuffer2KHR 5 @record => bind::indices2,
        PFN_vkGetRenderingAreaGranularityKHR 3 => render_pass::granularity,
        PFN_vkGetImageSubresourceLayout2KHR 4 => image::subresource_layout2,
        PFN_vkGetDeviceImageSubresourceLayoutKHR 3 => image::planned_subresource_layout,
    }
    Device NEVER or khr::map_memory2 {
        PFN_vkMapMemory2KHR 3 => memory::map2,
        PFN_vkUnmapMemory2KHR 2 => memory::unmap2,
    }
    PhysicalDevice NEVER or ext::calibrated_timestamps {
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR 3 => clock::domains,
    }
    Device NEVER or ext::calibrated_timestamps {
        PFN_vkGetCalibratedTimestampsKHR 5 => clock::read,
    }
    PhysicalDevice NEVER or khr::calibrated_timestamps {
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR 3 => clock::domains,
    }
    Device NEVER or khr::calibrated_timestamps {
        PFN_vkGetCalibratedTimestampsKHR 5 => clock::read,
    }
    Instance NEVER or ext::debug_utils {
        PFN_vkCreateDebugUtilsMessengerEXT 4 => debug_utils::create_messenger,
        PFN_vkDestroyDebugUtilsMessengerEXT 3 => debug_utils::destroy_messenger,
        PFN_vkSubmitDebugUtilsMessageEXT 4 => debug_utils::submit_message,
    }
    Device NEVER or ext::debug_utils {
        PFN_vkSetDebugUtilsObjectNameEXT 2 => debug_utils::set_name,
        PFN_vkSetDebugUtilsObjectTagEXT 2 => debug_utils::set_tag,
        PFN_vkCmdBeginDebugUtilsLabelEXT 2 @record => debug_utils::begin_label,
        PFN_vkCmdEndDebugUtilsLabelEXT 1 @record => debug_utils::end_label,
        PFN_vkCmdInsertDebugUtilsLabelEXT 2 => debug_utils::ignore_label,
        PFN_vkQueueBeginDebugUtilsLabelEXT 2 => debug_utils::ignore_label,
        PFN_vkQueueEndDebugUtilsLabelEXT 1 => debug_utils::end_queue_label,
        PFN_vkQueueInsertDebugUtilsLabelEXT 2 => debug_utils::ignore_label,
    }
    Device NEVER or khr::push_descriptor {
        PFN_vkCmdPushDescriptorSetKHR 6 @record => bind::push_set,
        PFN_vkCmdPushDescriptorSetWithTemplateKHR 5 @record => bind::push_set_with_template,
    }
}
