//! A bar chart of speed-ups, as SVG.

use std::fmt::Write;

const ROW: usize = 22;
const LABELS: f64 = 100.0;
/// The width of a doubling, in pixels.
const OCTAVE: f64 = 90.0;

/// The scale is logarithmic, and bars start at one. Names must be plain words.
pub fn svg(bars: &[(&str, f64)]) -> String {
    let octaves = bars.iter().map(|(_, ratio)| ratio.log2().ceil()).fold(1.0, f64::max);
    let x = |ratio: f64| LABELS + ratio.max(1.0).log2() * OCTAVE;
    let (width, bottom) = (LABELS + octaves * OCTAVE + 60.0, (bars.len() + 2) * ROW);
    let mut out = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{LABELS}" y="{ROW}" font-weight="bold">Frames a second, as a multiple of the best peer's</text>
"##,
        bottom + ROW + 6
    );
    for ratio in (0..=octaves as u32).map(|octave| f64::from(1 << octave)) {
        let (x, top, y) = (x(ratio), 2 * ROW - 6, bottom + ROW - 4);
        _ = writeln!(out, r##"<path d="M{x} {top}V{bottom}" stroke="#ccc"/>"##);
        _ = writeln!(out, r#"<text x="{x}" y="{y}" text-anchor="middle">{ratio}×</text>"#);
    }
    for (row, &(name, ratio)) in bars.iter().enumerate() {
        let (top, end) = ((row + 2) * ROW, x(ratio));
        let (y, length) = (top + 13, end - LABELS);
        _ = writeln!(out, r#"<text x="{}" y="{y}" text-anchor="end">{name}</text>"#, LABELS - 8.0);
        _ = writeln!(out, r##"<rect x="{LABELS}" y="{top}" width="{length:.1}" height="16" fill="#2a6fb0"/>"##);
        _ = writeln!(out, r#"<text x="{:.1}" y="{y}">{ratio:.1}×</text>"#, end + 6.0);
    }
    out + "</svg>\n"
}
