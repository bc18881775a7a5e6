//! Data races, and shared memory that nothing wrote.

use softlane::check::Kind::*;

use crate::harness::{Compute, compute, finds, is_clean};

const SHARED: &str = "shared uint tile[64]; shared uint total; shared uvec4 wide[64];";

fn groups<'a>(groups: u32, body: &'a str) -> Compute<'a> {
    Compute { groups, ..compute(SHARED, body) }
}

#[test]
fn shared_memory_needs_barriers() {
    is_clean(groups(3, "tile[l] = i; barrier(); data.v[i] = tile[63 - l];"));
    let parts = ["`tile[1]`", "read by local invocation (0, 0, 0) and written by (1, 0, 0)"];
    finds(groups(3, "tile[l] = i; data.v[i] = tile[l ^ 1];"), DataRace, &parts);
    finds(groups(1, "tile[l] = i; memoryBarrierShared(); data.v[i] = tile[63 - l];"), DataRace, &["`tile[63]`"]);
    // The second barrier, which protects the reads from the next writes, is missing.
    let reuse =
        "for (uint k = 0; k < data.v[2]; k++) {\ntile[l] = i + k;\nbarrier();\ndata.v[i + 64] += tile[63 - l];\n}";
    finds(groups(1, reuse), DataRace, &["`tile[", "the other access is at line"]);
    finds(groups(1, "total = l;"), DataRace, &["`total`", "written by local invocation (0, 0, 0) and written by"]);
}

#[test]
fn equal_values_are_benign() {
    is_clean(groups(3, "total = 5; data.v[i] = total; data.v[500] = 7;"));
    is_clean(groups(1, "if (l == 0) total = 0; barrier(); if (l % 3 == 0) total = 1; barrier(); data.v[i] = total;"));
    finds(
        groups(1, "if (l == 0) total = 0; barrier(); if (l < 2) total = 1; if (l == 9) data.v[i] = total;"),
        DataRace,
        &["`total`"],
    );
    finds(groups(1, "data.v[0] = l / 63;"), DataRace, &["`data.v[0]`"]);
}

#[test]
fn atomics_race_only_with_plain_accesses() {
    is_clean(groups(
        3,
        "if (l == 0) total = 0; barrier(); atomicAdd(total, l); barrier(); atomicAdd(data.v[0], total);",
    ));
    finds(groups(1, "if (l == 0) total = 0; atomicAdd(total, l);"), DataRace, &["`total`", "atomically written"]);
    finds(
        groups(1, "if (l == 0) total = 0; barrier(); atomicMax(total, l); data.v[i] = total;"),
        DataRace,
        &["`total`"],
    );
    let swap = "uint old = data.v[0], seen; do { seen = old; old = atomicCompSwap(data.v[0], seen, seen + i); } while (old != seen);";
    is_clean(groups(3, swap));
}

#[test]
fn buffers_race_within_and_across_workgroups() {
    is_clean(groups(4, "data.v[i] += 1; barrier(); data.v[i + 512] = data.v[i ^ 1];"));
    let parts = [
        "`data.v[64]`",
        "binding 0; bytes 256..259; bound size 4096",
        "in workgroup (0, 0, 0)",
        "in workgroup (1, 0, 0)",
    ];
    finds(groups(2, "data.v[i] = 7; barrier(); data.v[i + 512] = data.v[i + 1];"), DataRace, &parts);
    finds(Compute { size: 1, ..groups(2, "data.v[0] = i + 1;") }, DataRace, &["workgroup (1, 0, 0)"]);
    finds(groups(1, "data.v[i] = data.v[i + 1];"), DataRace, &["`data.v[1]`"]);
    is_clean(compute("layout(binding = 0) buffer Halves { uint16_t h[]; };", "h[i] = uint16_t(i + 9);"));

    let bindings = "BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 1";
    let alias =
        |body| Compute { bindings, ..compute("layout(binding = 1) readonly buffer In { uint v[]; } source;", body) };
    is_clean(alias("data.v[i] = source.v[i] + 1;"));
    finds(
        alias("data.v[i] = source.v[i + 1];"),
        DataRace,
        &["the same memory is bound at set 0, binding 1, as `source`"],
    );
}

#[test]
fn fences_and_subgroup_barriers_order_accesses() {
    let last_one_sums = |fence| {
        format!(
            "data.v[i + 64] = 1; {fence} barrier(); if (l == 0) total = atomicAdd(data.v[0], 1); barrier();
             if (total == 3) data.v[l + 512] = data.v[l + 64];"
        )
    };
    is_clean(groups(4, &last_one_sums("memoryBarrierBuffer();")));
    finds(groups(4, &last_one_sums("")), DataRace, &["`data.v[64]`"]);
    let lock = "for (bool done = false; !done;) if (atomicCompSwap(data.v[0], 0, 1) == 0) {
        data.v[1] += 1; memoryBarrier(); atomicExchange(data.v[0], 0); done = true; }";
    is_clean(groups(2, lock));
    let message = "if (i == 0) { data.v[9] = 1; atomicStore(data.v[0], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease); }
        if (i == 70 && atomicLoad(data.v[0], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 1) data.v[9] = 2;";
    is_clean(groups(2, message));
    is_clean(groups(1, "tile[l] = gl_SubgroupInvocationID; subgroupBarrier(); data.v[i] = tile[l ^ 1];"));
    finds(
        groups(1, "tile[l] = gl_SubgroupInvocationID; subgroupBarrier(); data.v[i] = tile[l ^ 32];"),
        DataRace,
        &["`tile[32]`"],
    );
}

#[test]
fn shared_memory_starts_unwritten_in_each_workgroup() {
    let parts = ["read of shared variable `tile[32]`, which nothing has written", "invocation (32, 0, 0)"];
    finds(groups(1, "if (l < 32) tile[l] = 0; barrier(); data.v[i] = tile[l];"), UnwrittenMemory, &parts);
    finds(
        groups(2, "if (i < 64) tile[l] = 1; barrier(); data.v[i] = tile[l];"),
        UnwrittenMemory,
        &["workgroup (1, 0, 0)"],
    );
    finds(
        groups(1, "atomicAdd(tile[l % 4], 1); barrier(); data.v[i] = tile[0];"),
        UnwrittenMemory,
        &["atomic on shared variable `tile[0]`"],
    );
    finds(groups(1, "tile[l] += 1;"), UnwrittenMemory, &["`tile[0]`"]);
    is_clean(groups(1, "wide[l].xy = uvec2(1); barrier(); data.v[i] = wide[63 - l].xy.y + (wide[l].xy * 2).x;"));
    is_clean(compute("shared uint zeros[64] = {};", "data.v[i] = zeros[l];"));
}
