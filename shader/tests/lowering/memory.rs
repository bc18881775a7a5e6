//! Locals, buffers, shared memory and pointers.

use softlane_shader::Stage;

use crate::harness::{all_pairs, assembly, check, compute, kernel, map, mapping, run, run_shader, shader, small_pairs};

#[test]
fn local_arrays_take_any_index() {
    for (length, ty) in [(3, "uint"), (40, "uint"), (40, "double"), (5000, "uint16_t")] {
        let body = format!(
            "{ty} a[{length}]; a[x] = {ty}(y + 1); a[1] += {ty}(10); return uint(a[y * 1000000u] + a[x] + a[2]);"
        );
        check(&small_pairs(), "", &body, |x, y| {
            let (mut a, at) = (vec![0; length], |index: u32| (index as usize).min(length - 1));
            a[at(x)] = y + 1;
            a[1] += 10;
            a[at(y * 1_000_000)] + a[at(x)] + a[2]
        });
    }
}

#[test]
fn nested_local_arrays_keep_their_parts_apart() {
    let body = "struct S { bool flag; uvec3 v[7]; } s[7]; s[x].v[y][x % 3] = 5; s[y].flag = true; S copy = s[x];
        return copy.v[y].x + 2 * copy.v[x].y + (copy.flag ? 100 : 0);";
    check(&small_pairs(), "", body, |x, y| {
        5 * u32::from(x % 3 == 0) + u32::from(x == y) * (100 + 10 * u32::from(x % 3 == 1))
    });
}

#[test]
fn constant_tables_take_any_index() {
    let entries: Vec<String> = (0..45).map(|n| format!("{}u", n * n)).collect();
    let table = format!("const uint SQUARES[] = uint[]({});", entries.join(", "));
    let body =
        "uint copy[45] = SQUARES, r = SQUARES[7 * x + y]; for (uint j = 0; j < y; j++) r += copy[6 * j + x]; return r;";
    check(&small_pairs(), &table, body, |x, y| {
        (7 * x + y).min(44).pow(2) + (0..y).map(|j| (6 * j + x).pow(2)).sum::<u32>()
    });
}

#[test]
fn locals_in_memory_survive_barriers() {
    let body = "uint a[20]; a[x] = i; barrier(); a[y + 7] = 1; barrier(); return a[x] + a[y + 7];";
    assert_eq!(map(&small_pairs(), "", body), (1..50).collect::<Vec<_>>());
}

#[test]
fn accesses_outside_a_buffer_read_zero_and_write_nothing() {
    let pairs = all_pairs(&[0, 1, 25, 0x0800_0000, u32::MAX]);
    let body = "if (y > 1) results[y] = 9; return pairs[x].y + 1;";
    check(&pairs, "", body, |x, _| pairs.get(x as usize).map_or(0, |pair| pair[1]) + 1);
    let body = "if (i == 0) { s[0] = 3; s[1] = 4; } barrier(); if (y > 1) s[y] = 9; barrier(); return s[x];";
    check(&pairs, "shared uint s[2];", body, |x, _| [3, 4].get(x as usize).copied().unwrap_or(0));
}

#[test]
fn a_copy_goes_by_members_and_leaves_padding() {
    let words = compute(
        "struct S { uint8_t byte; mat2 m; uint16_t half_word; uint64_t wide; };
        layout(binding = 0, scalar) buffer From { S from; };
        layout(binding = 1, std140, row_major) buffer To { S to; };
        void main() { to = from; }",
    );
    let [_, to] = run(&words, [vec![0x1111_1101, 2, 3, 4, 5, 0x1111_0606, 7, 8], vec![u32::MAX; 16]]);
    let pad = u32::MAX;
    assert_eq!(to, [0xffff_ff01, pad, pad, pad, 2, 4, pad, pad, 3, 5, pad, pad, 0xffff_0606, pad, 7, 8]);
}

#[test]
fn atomics() {
    let words = compute(
        "layout(local_size_x = 40) in;
        layout(binding = 0) buffer Data { uint64_t wide; uint sum, bits, winner, wins; int least; uint total; };
        shared uint count;
        void main() {
            uint i = gl_LocalInvocationIndex;
            if (i == 0) count = 0;
            barrier();
            atomicAdd(wide, 0x80000000ul);
            atomicAdd(sum, i);
            atomicXor(bits, 1u << (i % 32));
            atomicMin(least, 5 - int(i));
            if (atomicCompSwap(winner, 0, 77) == 0) atomicAdd(wins, 1);
            atomicMax(total, atomicAdd(count, 2));
        }",
    );
    assert_eq!(run(&words, [vec![0; 8]]), [[0, 20, 780, 0xffff_ff00, 77, 1, -34i32 as u32, 78]]);
}

#[test]
fn each_lane_may_choose_its_own_descriptor() {
    let words = compute(
        "layout(local_size_x = 6) in;
        layout(binding = 0) buffer Data { uint words[]; } buffers[];
        void main() {
            uint i = gl_LocalInvocationIndex;
            buffers[nonuniformEXT(i % 3)].words[i / 3] += 10 * i + buffers[nonuniformEXT(i % 3)].words.length();
        }",
    );
    assert_eq!(run(&words, [vec![100; 2], vec![200; 3], vec![300]]), [vec![102, 132], vec![213, 243, 200], vec![321]]);
}

#[test]
fn variable_pointers_choose_and_step() {
    let body = "%other_first = OpAccessChain %word_pointer %other %c0 %c7
        %low = OpULessThan %bool %i %c3
        %chosen = OpSelect %word_pointer %low %own %other_first
        %back = OpISub %uint %c0 %i
        %step = OpSelect %uint %low %c0 %back
        %target = OpPtrAccessChain %word_pointer %chosen %step
        OpStore %target %i
        OpReturn";
    let words = assembly("OpDecorate %other Binding 1", "%other = OpVariable %block_pointer StorageBuffer", body);
    assert_eq!(run(&words, [vec![9; 4], vec![9; 6]]), [vec![0, 1, 2, 9], vec![7, 6, 5, 4, 3, 9]]);
}

#[test]
fn device_addresses_link_a_list_across_buffers() {
    let words = compute(
        "layout(local_size_x = 4) in;
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(binding = 0) buffer Data { Node head; uint sums[]; };
        void main() {
            Node node = head;
            for (uint j = 0; j <= gl_LocalInvocationIndex; j++, node = node.next) sums[gl_LocalInvocationIndex] += node.value;
        }",
    );
    let [data, ..] = run(&words, [vec![16, 2, 0, 0, 0, 0], vec![0, 0, 100, 0, 0, 3, 1, 0], vec![0, 2, 10]]);
    assert_eq!(data[2..], [1, 11, 111, 111]);
}

#[test]
fn only_barriers_that_other_workgroups_can_notice_become_fences() {
    for (barrier, fences) in [("memoryBarrierBuffer()", 1), ("groupMemoryBarrier()", 0), ("barrier()", 0)] {
        let words = mapping(2, "", &format!("results[i] = x; if (y > 0) {{ {barrier}; }} return results[i] + y;"));
        let shader = shader(&words, Stage::Compute).unwrap();
        assert_eq!(kernel(&shader, 16, 2).unwrap().to_string().matches("Fence").count(), fences, "{barrier}");
        assert_eq!(run_shader(&shader, [vec![1, 2, 3, 4], vec![0; 2]])[1], [3, 7]);
    }
}
