use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "pointers",
    about: "searches of a tree that is linked by device addresses, with 64-bit atomics",
    check: Check::Exact,
    steady: true,
    build,
};

const NODES: usize = (1 << 14) - 1;
const SEARCHES: u32 = 1 << 18;
const BUCKETS: usize = 4096;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Node {
    children: [u64; 2],
    key: u32,
    value: u32,
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (shader, seed) = (setup.shader(glsl!("pointers.comp")), setup.rng.word());
    let contents = Vec::from_iter((0..NODES).map(|_| [setup.rng.word(), setup.rng.word()]));

    let gpu = setup.start_with(&[Feature::DeviceAddress, Feature::Int64, Feature::Int64Atomics])?;
    let tree = gpu.mapped(Usage::SHADER_DEVICE_ADDRESS, NODES * size_of::<Node>());
    let root = unsafe {
        gpu.device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(tree.buffer.handle))
    };
    let address = |node: usize| if node < NODES { root + (node * size_of::<Node>()) as u64 } else { 0 };
    let node = |(at, &[key, value]): (usize, &[u32; 2])| Node {
        children: [1, 2].map(|side| address(2 * at + side)),
        key,
        value,
    };
    tree.write(&Vec::from_iter(contents.iter().enumerate().map(node)));
    let result = gpu.buffer(Usage::STORAGE_BUFFER, BUCKETS * 8);
    let sets = [gpu.set(Stages::COMPUTE, &[Binding::storage(result)])];
    let pipeline = gpu.compute(&shader, &sets, 16);

    let record = move |cmd: &Commands, frame: Frame| {
        cmd.zero(result, BUCKETS * 8);
        cmd.bind(pipeline, &sets);
        cmd.push(pipeline, &[root, (seed ^ hash(frame.index)).into()]);
        cmd.dispatch(SEARCHES / 64, 1);
    };
    Ok(Workload::buffer(gpu, result, record, move |frame| {
        let mut largest = vec![0_u64; BUCKETS];
        for id in 0..SEARCHES {
            let (key, mut at, mut sum) = (hash(id ^ seed ^ hash(frame.index)), 0, 0_u32);
            while let Some(&[split, value]) = contents.get(at) {
                (at, sum) = (2 * at + 1 + usize::from(key ^ value > split), sum.wrapping_add(value));
            }
            let bucket = &mut largest[key as usize % BUCKETS];
            *bucket = (u64::from(sum) << 32 | u64::from(id)).max(*bucket);
        }
        largest
    }))
}
