//! Compares what a script produced with what it expects.

use std::cmp::Ordering;

use crate::data::{Kind, Number, Scalar};
use crate::error::{Result, bail, ensure};
use crate::model::{Buffer, Comparison, Pixels, Similarity, Tolerance, Values};

/// A buffer and the bytes that it holds now.
#[derive(Clone, Copy)]
pub struct Contents<'a> {
    pub buffer: &'a Buffer,
    pub bytes: &'a [u8],
}

pub fn pixels(Contents { buffer, bytes }: Contents, expected: &Pixels) -> Result<()> {
    let format = buffer.texel_format()?;
    let texel_size = format.texel_size();
    let [left, top, width, height] = expected.rectangle.map(|value| value as usize);
    let [columns, rows, _] = buffer.extent.map(|side| side as usize);
    ensure!(!buffer.is_multisampled(), "`{}` is multisampled; check a resolve target instead", buffer.name);
    ensure!(bytes.len() >= columns * rows * texel_size, "`{}` holds no pixels", buffer.name);
    ensure!(
        left + width <= columns && top + height <= rows,
        "the {width}x{height} rectangle at ({left}, {top}) lies outside `{}`, which is {columns}x{rows}",
        buffer.name
    );

    let texel_at = |x: usize, y: usize| &bytes[(y * columns + x) * texel_size..][..texel_size];
    let color_at = |x: usize, y: usize| format.rgba(texel_at(x, y), expected.linearize);
    let is_right = |actual: [f64; 4]| {
        (0..4).all(|i| expected.color[i].is_none_or(|value| is_near(actual[i], value, expected.tolerances[i])))
    };
    // Most rectangles have one colour, and decoding costs far more than comparing bytes.
    let row_at = |y: usize| &bytes[(y * columns + left) * texel_size..][..width * texel_size];
    let right_row = (width * height > 0 && is_right(color_at(left, top))).then(|| texel_at(left, top).repeat(width));
    let doubtful = (top..top + height).filter(|&y| width > 0 && right_row.as_deref() != Some(row_at(y)));
    let all = doubtful.flat_map(|y| (left..left + width).map(move |x| (x, y)));
    let mut wrong = all.filter(|&(x, y)| !is_right(color_at(x, y)));
    let Some((x, y)) = wrong.next() else { return Ok(()) };

    let show = |color: [f64; 4]| {
        let checked = (0..4).filter(|&i| expected.color[i].is_some());
        checked.map(|i| ((color[i] * expected.scale * 1e3).round() / 1e3).to_string()).collect::<Vec<_>>().join(" ")
    };
    bail!(
        "pixel ({x}, {y}) of `{}`: expected {}, actual {} ({} of {} pixels differ)",
        buffer.name,
        show(expected.color.map(Option::unwrap_or_default)),
        show(color_at(x, y)),
        wrong.count() + 1,
        width * height
    )
}

/// `describe` gives the end of the message about a byte.
pub fn values(Contents { buffer, bytes }: Contents, values: &Values, describe: impl Fn(usize) -> String) -> Result<()> {
    let Values { offset, layout, comparison, expected } = values;
    let actual: Vec<_> = layout.decode(bytes.get(*offset..).unwrap_or_default()).take(expected.len()).collect();
    ensure!(
        actual.len() == expected.len(),
        "{} values at byte {offset} do not fit in `{}`, which has {} bytes",
        expected.len(),
        buffer.name,
        bytes.len()
    );

    let mut wrong = (0..expected.len()).filter(|&i| !holds(comparison, i, actual[i].1, expected[i]));
    let Some(i) = wrong.next() else { return Ok(()) };
    let wanted = match comparison {
        Comparison::Equal => expected[i].to_string(),
        Comparison::NotEqual => format!("anything but {}", expected[i]),
        Comparison::Less => format!("less than {}", expected[i]),
        Comparison::LessOrEqual => format!("at most {}", expected[i]),
        Comparison::Greater => format!("more than {}", expected[i]),
        Comparison::GreaterOrEqual => format!("at least {}", expected[i]),
        Comparison::Near(tolerances) => match tolerances[i % tolerances.len()] {
            Tolerance::AMBER_FLOAT => expected[i].to_string(),
            Tolerance::Absolute(limit) => format!("{} within {limit}", expected[i]),
            Tolerance::Percent(limit) => format!("{} within {limit}%", expected[i]),
        },
    };
    let (position, found) = actual[i];
    let (count, total) = (wrong.count() + 1, expected.len());
    bail!(
        "byte {} of `{}`: expected {wanted}, actual {found} ({count} of {total} values differ){}",
        offset + position,
        buffer.name,
        describe(offset + position)
    )
}

fn holds(comparison: &Comparison, index: usize, actual: Number, expected: Number) -> bool {
    let order = match (actual, expected) {
        (Number::Int(actual), Number::Int(expected)) => Some(actual.cmp(&expected)),
        _ => actual.to_f64().partial_cmp(&expected.to_f64()),
    };
    let equal = order == Some(Ordering::Equal) || actual.to_f64().is_nan() && expected.to_f64().is_nan();
    match comparison {
        Comparison::Equal => equal,
        Comparison::NotEqual => !equal,
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
        Comparison::Near(limits) => is_near(actual.to_f64(), expected.to_f64(), limits[index % limits.len()]),
    }
}

fn is_near(actual: f64, expected: f64, tolerance: Tolerance) -> bool {
    let limit = match tolerance {
        Tolerance::Absolute(limit) => limit,
        Tolerance::Percent(percent) => expected.abs() * percent / 100.0,
    };
    let same = actual == expected || actual.is_nan() && expected.is_nan();
    same || expected.is_finite() && (actual - expected).abs() <= limit
}

pub fn similar(
    actual: Contents,
    expected: Contents,
    similarity: Similarity,
    describe: impl Fn(usize) -> String,
) -> Result<()> {
    let (a, b) = (actual.buffer, expected.buffer);
    let names = format!("`{}` and `{}`", a.name, b.name);
    ensure!(a.layout == b.layout && a.format == b.format, "{names} have different types");
    ensure!(a.elements == b.elements && a.extent[..2] == b.extent[..2], "{names} have different sizes");
    let (measure, distance, limit) = match similarity {
        Similarity::Identical => return identical(actual, expected, describe),
        Similarity::RootMeanSquare(limit) => ("root mean square error", root_mean_square(actual, expected), limit),
        Similarity::Histogram(limit) => ("histogram distance", histogram_distance(actual, expected)?, limit),
    };
    ensure!(distance <= limit, "{measure} of {names}: expected at most {limit}, actual {distance}");
    Ok(())
}

fn identical(actual: Contents, expected: Contents, describe: impl Fn(usize) -> String) -> Result<()> {
    if actual.bytes == expected.bytes {
        return Ok(());
    }
    let differs = |offset: usize| actual.bytes[offset] != expected.bytes[offset];
    let first = (0..actual.bytes.len()).find(|&offset| differs(offset)).unwrap_or_default();
    // Show the number that holds the byte, or the byte itself if it is padding.
    let mut components = actual.buffer.layout.array().take_while(|component| component.offset <= first);
    let (offset, scalar) = components
        .find(|component| first < component.offset + component.scalar.size())
        .map_or((first, Scalar::new(Kind::Uint, 8)), |component| (component.offset, component.scalar));
    bail!(
        "byte {offset} of `{}`: expected {} as in `{}`, actual {} ({} bytes differ){}",
        actual.buffer.name,
        scalar.read(&expected.bytes[offset..]),
        expected.buffer.name,
        scalar.read(&actual.bytes[offset..]),
        (0..actual.bytes.len()).filter(|&offset| differs(offset)).count(),
        describe(offset)
    )
}

fn root_mean_square(a: Contents, b: Contents) -> f64 {
    let layout = &a.buffer.layout;
    let pairs = layout.decode(a.bytes).zip(layout.decode(b.bytes));
    let sum: f64 = pairs.map(|((_, a), (_, b))| (a.to_f64() - b.to_f64()).powi(2)).sum();
    (sum / (a.buffer.elements * layout.components.len()).max(1) as f64).sqrt()
}

fn histogram_distance(a: Contents, b: Contents) -> Result<f64> {
    let layout = &a.buffer.layout;
    let is_rgba8 = layout.stride == 4 && layout.components.len() == 4;
    ensure!(is_rgba8, "histograms need four 8-bit channels, which `{}` does not have", a.buffer.name);
    let channel_distance = |channel: usize| {
        let mut surplus = [0i64; 256];
        for (a, b) in a.bytes.chunks(4).zip(b.bytes.chunks(4)) {
            surplus[usize::from(a[channel])] += 1;
            surplus[usize::from(b[channel])] -= 1;
        }
        let (mut carried, mut moved) = (0, 0);
        for bin in surplus {
            carried += bin;
            moved += carried.abs();
        }
        moved as f64 / (256 * a.buffer.elements.max(1)) as f64
    };
    Ok((0..4).map(channel_distance).fold(0.0, f64::max))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nan_is_near_nothing_but_nan() {
        let wide = Tolerance::Absolute(1e30);
        assert!(is_near(f64::NAN, f64::NAN, wide));
        assert!(!is_near(f64::NAN, 1.0, wide));
        assert!(!is_near(1.0, f64::NAN, wide));
        assert!(!is_near(1.0, f64::INFINITY, Tolerance::Percent(1.0)));
    }

    #[test]
    fn large_integers_compare_exactly() {
        let (large, next) = (Number::Int(1 << 60), Number::Int((1 << 60) + 1));
        assert!(holds(&Comparison::Less, 0, large, next));
        assert!(!holds(&Comparison::Equal, 0, large, next));
    }
}
