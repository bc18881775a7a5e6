//! Checking through `VK_EXT_debug_utils`, with the mistakes that scripts cannot make.

use std::ffi::c_void;
use std::sync::Mutex;
use std::time::Duration;

use ash::ext::debug_utils;
use ash::vk::{
    self, DebugUtilsMessageSeverityFlagsEXT as Severity, DescriptorType as Type, PipelineBindPoint as Point,
};
use softlane_device::check::Level;
use vulkan_softlane::Config;

use crate::harness::{Gpu, Graphics, RGBA8, area, image_2d};

/// The name and the text of each message.
type Heard = Mutex<Vec<String>>;

unsafe extern "system" fn hear(
    _: Severity,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    heard: *mut c_void,
) -> vk::Bool32 {
    let (data, heard) = unsafe { (&*data, &*heard.cast::<Heard>()) };
    let [name, text] = unsafe { [data.message_id_name_as_c_str(), data.message_as_c_str()] };
    heard.lock().unwrap().push(format!("{}: {}", name.unwrap().to_str().unwrap(), text.unwrap().to_str().unwrap()));
    vk::FALSE
}

/// The messages of a severity that `work` causes on a device that checks. Each has all the parts of its row.
#[track_caller]
fn expect(config: Config, severity: Severity, expected: &[&[&str]], work: impl FnOnce(&Gpu)) {
    let (gpu, heard) = (Gpu::with(Some(Config { checks: Level::All.into(), ..config }), None), Heard::default());
    let utils = debug_utils::Instance::new(&vulkan_softlane::entry(), &gpu.instance);
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(severity)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(hear))
        .user_data((&raw const heard).cast_mut().cast());
    let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
    work(&gpu);
    unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    let late = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"late").message(c"unheard");
    unsafe { utils.submit_debug_utils_message(severity, vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION, &late) };
    let heard = heard.into_inner().unwrap();
    assert_eq!(heard.len(), expected.len(), "{}", heard.join("\n"));
    for (message, parts) in heard.iter().zip(expected) {
        parts.iter().for_each(|part| assert!(message.contains(part), "`{part}` is missing from:\n{message}"));
    }
}

#[track_caller]
fn finds(expected: &[&[&str]], work: impl FnOnce(&Gpu)) {
    expect(Config::default(), Severity::ERROR, expected, work);
}

#[test]
fn a_finding_is_told_once_with_the_program_s_names() {
    let text = "layout(buffer_reference) buffer Words { uint at[]; };
        layout(push_constant) uniform Root { Words words; } root;
        void main() { root.words.at[1] = 1; root.words.at[2] = 1; }";
    let parts = [
        "softlane-out-of-bounds",
        "write of `root.words.at[2]`",
        "bytes 16..19; size 16",
        "(frame > blur), with pipeline filler",
    ];
    finds(&[&parts], |gpu| {
        let (buffer, layout, utils) =
            (gpu.buffer(&[0; 4]), gpu.layout(&[]), debug_utils::Device::new(&gpu.instance, gpu));
        let pipeline = gpu.compute(layout, text);
        let cmd = gpu.record(None, |cmd| unsafe {
            let address = gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.handle));
            let name = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(pipeline).object_name(c"filler");
            utils.set_debug_utils_object_name(&name).unwrap();
            for name in [c"frame", c"blur"] {
                utils.cmd_begin_debug_utils_label(cmd, &vk::DebugUtilsLabelEXT::default().label_name(name));
            }
            gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, pipeline);
            gpu.cmd_push_constants(cmd, layout, vk::ShaderStageFlags::ALL, 0, &(address + 8).to_ne_bytes());
            gpu.cmd_dispatch(cmd, 1, 1, 1);
            (0..2).for_each(|_| utils.cmd_end_debug_utils_label(cmd));
        });
        (0..3).for_each(|_| gpu.finish(cmd));
        assert_eq!(buffer.read(), [0, 0, 0, 1]);
    });
}

#[test]
fn descriptors_that_were_never_written_are_named() {
    let text = "layout(binding = 0) buffer Data { float x; } data[2];
        layout(binding = 1) uniform texture2D picture; layout(binding = 2) uniform sampler smoothly;
        void main() { data[0].x = data[1].x + textureLod(sampler2D(picture, smoothly), vec2(0), 0).x; }";
    finds(&[&["`data[1].x`", "unbound"], &["`picture`", "binding 1"], &["`smoothly`", "binding 2"]], |gpu| {
        let bindings = [(Type::STORAGE_BUFFER, 2), (Type::SAMPLED_IMAGE, 1), (Type::SAMPLER, 1)];
        let (set, buffer) = (gpu.set(&bindings, Default::default()), gpu.buffer(&[0]));
        gpu.write(set.1, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&buffer.info()));
        gpu.run(|cmd| gpu.dispatch(cmd, set, &[], text));
    });
}

/// Submits a dispatch, without a descriptor set, that loses the device.
fn lose(gpu: &Gpu, text: &str) {
    let layout = gpu.layout(&[gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default()).0]);
    gpu.submit(gpu.record(None, |cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(layout, text));
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    }));
    assert_eq!(unsafe { gpu.device_wait_idle() }, Err(vk::Result::ERROR_DEVICE_LOST));
}

#[test]
fn what_loses_the_device_is_told_before_the_wait_ends() {
    let text = "layout(binding = 0) buffer Data { uint x; } data; void main() { data.x = 1; }";
    finds(&[&["`data` needs descriptor set 0"]], |gpu| lose(gpu, text));
    let config = Config { timeout: Some(Duration::from_secs(1)), ..Config::default() };
    let text = "void main() { for (uint n = 1; n != 0; n += 2) {} }";
    expect(config, Severity::ERROR, &[&["softlane-timeout", "began with n = 1"]], |gpu| lose(gpu, text));
}

#[test]
fn a_draw_needs_all_of_its_indices() {
    finds(&[&["indices 4..6", "bytes 8..13; size 8 bytes", "draw 2"]], |gpu| {
        let (target, indices) = (gpu.image(image_2d(RGBA8, 2, 2)), gpu.buffer(&[0x1_0000, 0x2]));
        gpu.run(|cmd| {
            gpu.render(cmd, &target, Default::default(), || unsafe {
                gpu.bind_graphics(cmd, &target, Graphics::default());
                gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT16);
                gpu.cmd_draw_indexed(cmd, 3, 1, 1, 0, 0);
                gpu.cmd_draw_indexed(cmd, 6, 1, 1, 0, 0);
            });
        });
    });
}

#[test]
fn printed_lines_are_information() {
    let text = "#extension GL_EXT_debug_printf : enable\nvoid main() { debugPrintfEXT(\"at %v2f\", gl_FragCoord.xy); }";
    expect(Config::default(), Severity::INFO, &[&["softlane-output: at 1.500000, 0.500000"]], |gpu| {
        let target = gpu.image(image_2d(RGBA8, 2, 2));
        gpu.run(|cmd| {
            gpu.render(cmd, &target, Default::default(), || unsafe {
                gpu.bind_graphics(cmd, &target, Graphics { fragment: text, ..Graphics::default() });
                gpu.cmd_set_scissor_with_count(cmd, &[area(1, 0, 1, 1)]);
                gpu.cmd_draw(cmd, 3, 1, 0, 0);
            });
        });
    });
}
