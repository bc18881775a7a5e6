//! Subgroup operations, with some lanes inactive and the last subgroup short.

use softlane_shader::SUBGROUP_SIZE;

use crate::harness::map;

const INVOCATIONS: u32 = 40;

fn value(i: u32) -> u32 {
    i * 37 % 23 + 1
}

/// `expected` gets the invocation and the active ones of its subgroup.
#[track_caller]
fn check(expression: &str, expected: impl Fn(u32, &[u32]) -> u32) {
    let is_active = |i: &u32| i % 5 != 1;
    let pairs: Vec<_> = (0..INVOCATIONS).map(|i| [value(i), is_active(&i).into()]).collect();
    let results = map(&pairs, "", &format!("if (y == 0) return 0; return uint({expression});"));
    for i in (0..INVOCATIONS).filter(is_active) {
        let peers: Vec<u32> =
            (0..INVOCATIONS).filter(|j| j / SUBGROUP_SIZE == i / SUBGROUP_SIZE).filter(is_active).collect();
        assert_eq!(results[i as usize], expected(i, &peers), "{expression} in invocation {i}");
    }
}

fn values(peers: &[u32], keep: impl Fn(u32) -> bool) -> impl Iterator<Item = u32> {
    peers.iter().copied().filter(move |&j| keep(j)).map(value)
}

#[test]
fn built_ins() {
    check("gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID + 100 * gl_NumSubgroups", |i, _| i + 300);
    check("gl_SubgroupGtMask.x + gl_SubgroupLeMask.y", |i, _| 0xfffe << (i % 16) & 0xffff);
}

#[test]
fn votes_and_ballots() {
    check("subgroupElect()", |i, peers| (i == peers[0]).into());
    check("subgroupAny(x == 23)", |_, peers| values(peers, |_| true).any(|x| x == 23).into());
    check("subgroupAll(y == 1) && subgroupAllEqual(vec2(y)) && !subgroupAllEqual(x)", |_, _| 1);
    check("subgroupBallot(x > 9).x", |_, peers| peers.iter().map(|&j| u32::from(value(j) > 9) << (j % 16)).sum());
    check("subgroupBallotExclusiveBitCount(subgroupBallot(true))", |i, peers| values(peers, |j| j < i).count() as u32);
    check("subgroupBallotFindMSB(subgroupBallot(true))", |_, peers| peers[peers.len() - 1] % 16);
    check("subgroupInverseBallot(uvec4(0xf0)) != subgroupBallotBitExtract(uvec4(0, 2, 0, 0), 33)", |i, _| {
        (i % 16 / 4 != 1).into()
    });
}

#[test]
fn reductions_and_scans() {
    check("subgroupAdd(x)", |_, peers| values(peers, |_| true).sum());
    check("subgroupInclusiveAdd(double(x))", |i, peers| values(peers, |j| j <= i).sum());
    check("subgroupExclusiveMul(x)", |i, peers| values(peers, |j| j < i).fold(1, u32::wrapping_mul));
    check("subgroupExclusiveMin(int(x) - 9)", |i, peers| {
        values(peers, |j| j < i).map(|x| x as i32 - 9).min().unwrap_or(i32::MAX) as u32
    });
    check("subgroupClusteredMax(float(x), 4)", |i, peers| values(peers, |j| j / 4 == i / 4).max().unwrap());
    check("subgroupXor(x > 9)", |_, peers| values(peers, |j| value(j) > 9).count() as u32 % 2);
}

#[test]
fn shuffles() {
    check("subgroupBroadcastFirst(x) + 100 * subgroupBroadcast(x, 2)", |i, peers| {
        value(peers[0]) + 100 * value(i / 16 * 16 + 2)
    });
    let pairs: Vec<_> = (0..32).map(|i| [value(i), 0]).collect();
    for (expression, source) in [
        ("subgroupShuffle(x, 15 - i % 16)", (|i| i ^ 15) as fn(u32) -> u32),
        ("subgroupShuffleXor(double(x), 5)", |i| i ^ 5),
        ("mix(subgroupShuffleUp(x, 8), subgroupShuffleDown(x, 8), i % 16 < 8)", |i| i ^ 8),
        ("subgroupQuadSwapDiagonal(x)", |i| i ^ 3),
        ("subgroupQuadBroadcast(x, 2)", |i| i & !3 | 2),
    ] {
        let expected: Vec<u32> = (0..32).map(|i| value(source(i))).collect();
        assert_eq!(map(&pairs, "", &format!("return uint({expression});")), expected, "{expression}");
    }
}
