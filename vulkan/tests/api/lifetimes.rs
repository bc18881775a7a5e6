use std::alloc::{self, Layout};
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Mutex;

use ash::vk::{self, SystemAllocationScope as Scope};

use crate::harness::{Gpu, RGBA8, image_2d, own, usage};

/// An allocator that knows what is live, and fails beyond some number of allocations.
struct Heap {
    live: HashMap<usize, (Layout, Scope)>,
    capacity: usize,
}

fn heap() -> Mutex<Heap> {
    Mutex::new(Heap { live: HashMap::new(), capacity: usize::MAX })
}

fn callbacks(heap: &Mutex<Heap>) -> vk::AllocationCallbacks<'static> {
    unsafe extern "system" fn allocate(heap: *mut c_void, size: usize, alignment: usize, scope: Scope) -> *mut c_void {
        let mut heap = unsafe { &*heap.cast::<Mutex<Heap>>() }.lock().unwrap();
        if heap.live.len() >= heap.capacity {
            return std::ptr::null_mut();
        }
        let layout = Layout::from_size_align(size, alignment).unwrap();
        let memory = unsafe { alloc::alloc(layout) };
        heap.live.insert(memory as usize, (layout, scope));
        memory.cast()
    }
    unsafe extern "system" fn reallocate(_: *mut c_void, _: *mut c_void, _: usize, _: usize, _: Scope) -> *mut c_void {
        std::ptr::null_mut()
    }
    unsafe extern "system" fn free(heap: *mut c_void, memory: *mut c_void) {
        let (layout, _) =
            unsafe { &*heap.cast::<Mutex<Heap>>() }.lock().unwrap().live.remove(&(memory as usize)).unwrap();
        unsafe { alloc::dealloc(memory.cast(), layout) };
    }
    let callbacks = vk::AllocationCallbacks::default().user_data(std::ptr::from_ref(heap).cast_mut().cast());
    callbacks.pfn_allocation(Some(allocate)).pfn_reallocation(Some(reallocate)).pfn_free(Some(free))
}

fn scopes(heap: &Mutex<Heap>) -> Vec<Scope> {
    let mut scopes = Vec::from_iter(heap.lock().unwrap().live.values().map(|&(_, scope)| scope));
    scopes.sort();
    scopes
}

#[test]
fn objects_come_from_the_most_specific_allocator_and_go_back_to_it() {
    let (outer, inner) = (heap(), heap());
    let gpu = Gpu::with(None, Some(callbacks(&outer)));
    own!(gpu, create_event, destroy_event, Default::default());
    unsafe {
        let pool = gpu.create_command_pool(&Default::default(), Some(&callbacks(&inner))).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(2);
        let mut buffers = gpu.allocate_command_buffers(&info).unwrap();
        assert_eq!(scopes(&outer), [Scope::OBJECT, Scope::DEVICE, Scope::INSTANCE]);

        inner.lock().unwrap().capacity = 4;
        let status = (gpu.fp_v1_0().allocate_command_buffers)(gpu.handle(), &info, buffers.as_mut_ptr());
        assert_eq!((status, buffers), (vk::Result::ERROR_OUT_OF_HOST_MEMORY, vec![vk::CommandBuffer::null(); 2]));
        assert_eq!(scopes(&inner), [Scope::OBJECT; 3]);
        gpu.destroy_command_pool(pool, Some(&callbacks(&inner)));
    }
    drop(gpu);
    assert_eq!([scopes(&outer), scopes(&inner)], [[]; 2]);
}

#[test]
fn a_new_object_does_not_inherit_the_private_data_of_a_freed_set() {
    let gpu = Gpu::new();
    let slot = own!(gpu, create_private_data_slot, destroy_private_data_slot, Default::default());
    let layouts = [gpu.set_layout(&[], Default::default(), Default::default()); 16];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(16);
    let pool = own!(gpu, create_descriptor_pool, destroy_descriptor_pool, info);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    unsafe {
        for set in gpu.allocate_descriptor_sets(&info).unwrap() {
            gpu.set_private_data(set, slot, 5).unwrap();
        }
        gpu.reset_descriptor_pool(pool, Default::default()).unwrap();
    }
    for _ in 0..64 {
        let event = own!(gpu, create_event, destroy_event, Default::default());
        assert_eq!(unsafe { gpu.get_private_data(event, slot) }, 0);
    }
}

#[test]
fn planned_memory_is_what_is_needed_and_never_shrinks_as_an_image_grows() {
    let gpu = Gpu::new();
    let fields = |it: vk::MemoryRequirements| (it.size, it.alignment, it.memory_type_bits);
    let mut planned = vk::MemoryRequirements2::default();
    let sizes = (120..150).map(|width| unsafe {
        let info = image_2d(RGBA8, width, 64).mip_levels(3).usage(usage(RGBA8));
        let plan = vk::DeviceImageMemoryRequirements::default().create_info(&info);
        gpu.get_device_image_memory_requirements(&plan, &mut planned);
        let image = gpu.create_image(&info, None).unwrap();
        let needed = gpu.get_image_memory_requirements(image);
        gpu.destroy_image(image, None);
        assert_eq!(fields(planned.memory_requirements), fields(needed));
        needed.size
    });
    assert!(sizes.is_sorted());
    let huge = image_2d(RGBA8, 16384, 16384).array_layers(64).usage(usage(RGBA8));
    let plan = vk::DeviceImageMemoryRequirements::default().create_info(&huge);
    unsafe { gpu.get_device_image_memory_requirements(&plan, &mut planned) };
    assert!(planned.memory_requirements.size >= 1 << 36);

    let info = vk::BufferCreateInfo::default().size(1001).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
    let buffer = own!(gpu, create_buffer, destroy_buffer, info);
    unsafe {
        let plan = vk::DeviceBufferMemoryRequirements::default().create_info(&info);
        gpu.get_device_buffer_memory_requirements(&plan, &mut planned);
        assert_eq!(fields(planned.memory_requirements), fields(gpu.get_buffer_memory_requirements(buffer)));
    }
}
