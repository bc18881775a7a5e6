//! Which ASTC blocks an LDR decoder accepts, by the Khronos Data Format Specification. The library assumes that all are.

/// The endpoint modes of the HDR profile, a bit for each.
const HDR_MODES: u32 = 1 << 2 | 1 << 3 | 1 << 7 | 1 << 11 | 1 << 14 | 1 << 15;

/// A block with both HDR and LDR partitions passes, for the sake of the LDR ones.
pub(crate) fn is_legal(block: u128, width: u32, height: u32) -> bool {
    let bits = |start: u32, count: u32| (block >> start) as u32 & ((1 << count) - 1);
    if bits(0, 9) == 0x1fc {
        let extent @ [s, s_end, t, t_end] = [12, 25, 38, 51].map(|start| bits(start, 13));
        return bits(9, 1) == 0 && (extent == [0x1fff; 4] || (s < s_end && t < t_end));
    }

    let (a, b) = (bits(5, 2), bits(7, 2));
    let (columns, rows) = match (bits(0, 2), bits(2, 2), b) {
        (0, 0, _) => return false,
        (0, _, 0) => (12, a + 2),
        (0, _, 1) => (a + 2, 12),
        (0, _, 2) => (a + 6, bits(9, 2) + 6),
        (0, ..) if a == 0 => (6, 10),
        (0, ..) if a == 1 => (10, 6),
        (0, ..) => return false,
        (_, 0, _) => (b + 4, a + 2),
        (_, 1, _) => (b + 8, a + 2),
        (_, 2, _) => (a + 2, b + 8),
        (_, _, 0 | 1) => (a + 2, b + 6),
        _ => (b, a + 2),
    };
    let (is_precise, is_dual) = if bits(0, 2) == 0 && b == 2 { (0, 0) } else { (bits(9, 1), bits(10, 1)) };
    let range = bits(if bits(0, 2) == 0 { 2 } else { 0 }, 2) * 2 + bits(4, 1) - 2;
    // In fifteenths of a bit: five trits take eight bits, and three quints seven.
    let cost = [[15, 24, 30, 35, 39, 45], [50, 54, 60, 65, 69, 75]][is_precise as usize][range as usize];
    let (weights, partitions) = ((columns * rows) << is_dual, bits(11, 2) + 1);
    let weight_bits = (weights * cost).div_ceil(15);
    if columns > width || rows > height || weights > 64 || !(24..=96).contains(&weight_bits) || partitions + is_dual > 4
    {
        return false;
    }

    // Partitions of different modes keep their further bits below the weights.
    let class = if partitions == 1 { 0 } else { bits(23, 2) };
    let further = if class == 0 { 0 } else { 3 * partitions - 4 };
    let choices = bits(25, 4) | bits(128 - weight_bits - further, further) << 4;
    let modes = (0..partitions).map(|index| match (partitions, class) {
        (1, _) => bits(13, 4),
        (_, 0) => choices,
        _ => (class - 1 + (choices >> index & 1)) << 2 | choices >> (partitions + 2 * index) & 3,
    });
    let values: u32 = modes.clone().map(|mode| mode / 4 * 2 + 2).sum();
    let used = if partitions == 1 { 17 } else { 29 } + further + 2 * is_dual + weight_bits;
    values <= 18 && used + (13 * values).div_ceil(5) <= 128 && modes.into_iter().any(|mode| HDR_MODES >> mode & 1 == 0)
}
