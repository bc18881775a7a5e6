//! `VK_EXT_debug_utils`: messengers, which hear of findings and printed output; and the names and labels that those show.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::{Arc, PoisonError, RwLock};

use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind, Handle as _,
};

use super::command_buffer::Recording;
use super::device::Device;
use super::instance::Instance;
use super::pipeline::Pipeline;
use crate::abi::{Callbacks, Handle, Out, Owned, Result};

pub struct Messenger {
    severities: Severity,
    kinds: Kind,
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    /// The program's pointer, which is only passed back.
    user_data: usize,
}

/// Those of one instance. Its devices share them.
#[derive(Clone, Default)]
pub struct Messengers(Arc<RwLock<Vec<Arc<Messenger>>>>);

impl Messengers {
    /// Calls each messenger that asks for this. The lock keeps one from being destroyed during its call.
    unsafe fn submit(&self, severity: Severity, kind: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
        for it in self.0.read().unwrap_or_else(PoisonError::into_inner).iter() {
            if let Some(callback) =
                it.callback.filter(|_| it.severities.intersects(severity) && it.kinds.intersects(kind))
            {
                callback(severity, kind, data, it.user_data as *mut c_void);
            }
        }
    }

    /// Sends a message of the driver's own, with the labels of its command.
    pub fn send(&self, severity: Severity, name: &str, number: i32, message: &str, labels: &[String]) {
        let c_string = |text: &str| CString::new(text.replace('\0', " ")).expect("it has no NUL");
        let (name, message) = (c_string(name), c_string(message));
        let labels: Vec<_> = labels.iter().map(|label| c_string(label)).collect();
        let labels: Vec<_> = labels.iter().map(|label| vk::DebugUtilsLabelEXT::default().label_name(label)).collect();
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(&name).message_id_number(number);
        // SAFETY: the data is well formed. Vulkan has callbacks run on the thread of a call, but findings come from
        // the queue's: a program that asks for them accepts that, as the manual says.
        unsafe { self.submit(severity, Kind::VALIDATION, &data.message(&message).cmd_buf_labels(&labels)) }
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Arc<Messenger>>)) {
        change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner));
    }
}

pub unsafe fn create_messenger(
    instance: &Instance,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    callbacks: Callbacks,
    out: Out<Owned<Arc<Messenger>>>,
) -> Result {
    let (severities, kinds, callback) = (info.message_severity, info.message_type, info.pfn_user_callback);
    let messenger = Arc::new(Messenger { severities, kinds, callback, user_data: info.p_user_data as usize });
    out.write(instance.allocator.or_given(callbacks).place(vk::SystemAllocationScope::OBJECT, messenger.clone())?);
    instance.messengers.change(|all| all.push(messenger));
    Ok(())
}

pub unsafe fn destroy_messenger(instance: &Instance, messenger: Option<Owned<Arc<Messenger>>>, _: Callbacks) {
    if let Some(messenger) = messenger {
        let own = vk::DebugUtilsMessengerEXT::from_raw(messenger.handle()).object();
        instance.messengers.change(|all| all.retain(|other| !Arc::ptr_eq(other, own)));
    }
}

pub unsafe fn submit_message(
    instance: &Instance,
    severity: Severity,
    kind: Kind,
    data: &vk::DebugUtilsMessengerCallbackDataEXT,
) {
    instance.messengers.submit(severity, kind, data);
}

unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() { String::new() } else { CStr::from_ptr(pointer).to_string_lossy().into() }
}

/// Messages name no other kind of object.
pub unsafe fn set_name(_: &Device, info: &vk::DebugUtilsObjectNameInfoEXT) -> Result {
    if info.object_type == vk::ObjectType::PIPELINE
        && let Some(Pipeline::Complete(pipeline)) = vk::Pipeline::from_raw(info.object_handle).optional()
    {
        pipeline.set_name(text(info.p_object_name));
    }
    Ok(())
}

/// Tags are for tools, and mean nothing to a driver.
pub fn set_tag(_: &Device, _: &vk::DebugUtilsObjectTagInfoEXT) -> Result {
    Ok(())
}

pub unsafe fn begin_label(recording: &mut Recording, label: &vk::DebugUtilsLabelEXT) {
    recording.begin_label(&text(label.p_label_name));
}

pub fn end_label(recording: &mut Recording) {
    recording.end_label();
}

/// Messages show only the labels of a command buffer that are open.
pub fn ignore_label(_: usize, _: &vk::DebugUtilsLabelEXT) {}

pub fn end_queue_label(_: vk::Queue) {}
