//! What a kernel must leave alone in the process that calls it.

mod common;

use std::hint::black_box;

use softlane_ir::{Address, AtomicOp, Binary, Builder, Type};
use softlane_jit::Scratch;

#[test]
fn only_the_kernel_flushes_denormals() {
    for jit in common::jits() {
        let b = Builder::new("halve", 16);
        let address = Address::new(b.param(0));
        b.store(address, b.mul(b.load(Type::F32, address), 0.5));
        let mut data = [f32::MIN_POSITIVE; 4];
        // SAFETY: the function touches the first word.
        unsafe { jit.compile(b.finish()).unwrap().call([data.as_mut_ptr() as u64, 0, 0, 0], &mut Scratch::default()) };
        assert_eq!(data[0].to_bits(), 0, "{}", jit.backend());
        assert_eq!((black_box(f32::MIN_POSITIVE) * 0.5).to_bits(), 0x40_0000, "{}", jit.backend());
    }
}

#[test]
fn atomics_of_several_threads_add_up() {
    for jit in common::jits() {
        let b = Builder::new("count", 16);
        b.for_range(0, 500, 1, |_| {
            b.atomic(AtomicOp::Add, Address::new(b.param(0)), b.value(1));
            b.atomic(AtomicOp::Add, Address::new(b.param(0)).plus(8), b.lane());
            b.atomic(AtomicOp::Apply(Binary::Xor), Address::new(b.param(0)).plus(12), b.shl(b.lane(), b.lane()));
            b.atomic(AtomicOp::Apply(Binary::Sub), Address::new(b.param(0)).plus(4), b.lane());
        });
        let (kernel, mut counters) = (jit.compile(b.finish()).unwrap(), [0i32; 4]);
        let params = [counters.as_mut_ptr() as u64, 0, 0, 0];
        std::thread::scope(|scope| {
            for _ in 0..4 {
                // SAFETY: the function touches the counters, atomically.
                scope.spawn(|| unsafe { kernel.call(params, &mut Scratch::default()) });
            }
        });
        assert_eq!(counters, [4 * 500 * 16, -4 * 500 * 120, 4 * 500 * 120, 0], "{}", jit.backend());
    }
}

/// Lanes that are idle or out of bounds point at pages that fault.
#[cfg(unix)]
#[test]
fn accesses_stop_at_the_edges_of_a_buffer() {
    const SIZE: usize = 1 << 16;
    // SAFETY: the mapping is new, and only its middle third is opened.
    let buffer = unsafe {
        let all = libc::mmap(std::ptr::null_mut(), 3 * SIZE, 0, libc::MAP_PRIVATE | libc::MAP_ANON, -1, 0);
        assert_eq!(libc::mprotect(all.byte_add(SIZE), SIZE, libc::PROT_READ | libc::PROT_WRITE), 0);
        std::slice::from_raw_parts_mut(all.byte_add(SIZE).cast::<u32>(), SIZE / 4)
    };
    let shapes = [(1, 1), (1, 2), (2, 2), (3, 3), (3, 4), (4, 4), (1, 100)];
    for (jit, (count, stride)) in common::jits().iter().flat_map(|jit| shapes.map(|shape| (jit, shape))) {
        for (is_bounded, is_scattered) in [(false, false), (false, true), (true, false), (true, true)] {
            let b = Builder::new("increment", 16);
            let offset = b.add(b.narrow(b.param(1)), b.mul(b.lane(), 4 * stride));
            let address = Address::new(b.param(0)).offset(if is_scattered { b.max(offset, -999) } else { offset });
            let increment = |address| {
                let words = b.load_words(Type::I32, count, address);
                b.store_words(address, &words.iter().map(|&word| b.add(word, 1)).collect::<Vec<_>>());
            };
            match is_bounded {
                true => increment(address.within(b.narrow(b.param(2)))),
                false => b.if_then(b.le_unsigned(offset, (SIZE - 4 * count) as u32), || increment(address)),
            }
            let (kernel, last) = (jit.compile(b.finish()).unwrap(), (buffer.len() - count) as i32);
            for first in [-5 * stride, 0, last - 15 * stride, last - 15 * stride + 1, last, last + 1] {
                let starts = (0..16).map(|lane| first + lane * stride).filter(|start| (0..=last).contains(start));
                let mut expected = vec![7; buffer.len()];
                starts.for_each(|start| expected[start as usize..][..count].fill(8));
                buffer.fill(7);
                let params = [buffer.as_mut_ptr() as u64, (4 * first) as u64, SIZE as u64, 0];
                // SAFETY: the lanes that take part are within the buffer.
                unsafe { kernel.call(params, &mut Scratch::default()) };
                assert!(buffer == expected, "{count} of every {stride} words from {first} on {}", jit.backend());
            }
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn code_is_never_writable_and_is_freed() {
    let executable_bytes = || {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!maps.contains(" rwx"), "{maps}");
        let ranges = maps.lines().filter(|line| line.contains(" r-x")).map(|line| {
            let mut ends = line.split([' ', '-']).map(|end| usize::from_str_radix(end, 16).unwrap());
            ends.next().unwrap().abs_diff(ends.next().unwrap())
        });
        ranges.sum::<usize>()
    };
    for jit in common::jits().iter().filter(|jit| jit.backend() != softlane_jit::Backend::Interpreter) {
        let kernels: Vec<_> = (0..400).map(|_| jit.compile(Builder::new("empty", 16).finish()).unwrap()).collect();
        let while_held = executable_bytes();
        drop(kernels);
        // Other tests hold a few kernels meanwhile.
        assert!(executable_bytes() + 300 * 4096 < while_held, "{}", jit.backend());
    }
}

#[test]
fn a_call_to_the_host_keeps_every_live_value() {
    unsafe extern "C" fn add_up(total: u64, x: u64, y: u64, lanes: u64) {
        let denormal = (black_box(f32::MIN_POSITIVE) * 0.5).to_bits();
        // This takes many registers of every kind.
        black_box(format!("{:?}", black_box([x as f64; 40]).map(f64::sqrt)));
        // SAFETY: the kernel passes on the address of a `u64`.
        unsafe { *(total as *mut u64) += x * y + lanes + u64::from(denormal) };
    }

    for jit in common::jits() {
        let b = Builder::new("call", 32);
        let row = |number: i32| Address::new(b.param(0)).offset(b.shl(b.lane(), 2)).plus(128 * number);
        let values: Vec<_> = (0..20).map(|number| b.load(Type::I32, row(number))).collect();
        let is_low = b.lt(values[0], 3);
        b.call(add_up, [b.param(1), b.param(2), b.value(7u64), b.ballot(is_low)]);
        (0..).zip(values).for_each(|(number, value)| b.store(row(number), b.select(is_low, 0, b.add(value, 1))));
        let (mut data, mut total) = (Vec::from_iter(0..640u32), 0u64);
        let params = [data.as_mut_ptr() as u64, &raw mut total as u64, 6, 0];
        // SAFETY: the function touches twenty rows, and its call touches the total.
        unsafe { jit.compile(b.finish()).unwrap().call(params, &mut Scratch::default()) };
        assert_eq!(total, 6 * 7 + 0b111 + 0x40_0000, "{}", jit.backend());
        assert!(data.into_iter().eq((0..640).map(|at| if at % 32 < 3 { 0 } else { at + 1 })), "{}", jit.backend());
    }
}
