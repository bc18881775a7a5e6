//! The formats of `debugPrintfEXT`: C's, with `v` and a length for vectors. The C library would follow the host's locale.

use softlane_shader::ScalarKind;

use crate::lane::Number;

/// The most that a width or a precision may be.
const MAX_DIGITS: usize = 200;

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

/// Each argument is its scalars. A conversion that is unknown, or that has no argument, stays as it is written.
pub fn format(mut rest: &str, mut arguments: impl Iterator<Item = Vec<Number>>) -> String {
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        rest = if let Some((conversion, after)) = Conversion::parse(after)
            && let Some(numbers) = arguments.next()
        {
            text += &numbers.into_iter().map(|number| conversion.apply(number)).collect::<Vec<_>>().join(", ");
            after
        } else {
            text.push('%');
            after.strip_prefix('%').unwrap_or(after)
        };
    }
    text + rest
}

impl<'a> Conversion<'a> {
    fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let split = |text: &'a str, set: &str| text.split_at(text.find(|it| !set.contains(it)).unwrap_or(text.len()));
        let number = |text| {
            let (digits, rest) = split(text, "0123456789");
            (digits.parse().unwrap_or(0).min(MAX_DIGITS), rest)
        };
        let (flags, rest) = split(text, "-+ #0");
        let (width, rest) = number(rest);
        let (precision, rest) = rest.strip_prefix('.').map(number).map_or((None, rest), |(it, rest)| (Some(it), rest));
        // The arguments themselves tell their lengths and sizes.
        let (_, rest) = split(rest, "v234lh");
        let letter = rest.chars().next().filter(|&letter| "diuoxXpfFeEgGaA".contains(letter))?;
        let rest = &rest[1..];
        // The extension's specification writes a 64-bit number as `%ul`.
        Some((Self { flags, width, precision, letter }, if text.starts_with("ul") { &rest[1..] } else { rest }))
    }

    fn apply(&self, number: Number) -> String {
        let (has, letter) = (|flag| self.flags.contains(flag), self.letter.to_ascii_lowercase());
        let (is_float, least) = ("fega".contains(letter), self.precision.unwrap_or(0));
        let is_narrow = number.scalar.kind != ScalarKind::Float && number.scalar.bits < 32;
        let bits = if is_narrow { number.bits % (1 << number.scalar.bits) } else { number.bits };
        let (is_negative, prefix, digits) = match letter {
            'd' | 'i' => (number.signed() < 0, "", format!("{:0least$}", number.signed().unsigned_abs())),
            'u' => (false, "", format!("{bits:0least$}")),
            'o' => (false, if has('#') && bits != 0 { "0" } else { "" }, format!("{bits:0least$o}")),
            'x' | 'p' => {
                (false, if has('#') && bits != 0 || letter == 'p' { "0x" } else { "" }, format!("{bits:0least$x}"))
            }
            _ => (number.float() < 0.0 || number.float().to_bits() == 1 << 63, "", self.float(number.float().abs())),
        };
        let is_signed = is_float || matches!(letter, 'd' | 'i');
        let sign = if is_negative {
            "-"
        } else {
            ["+", " "].into_iter().find(|&it| is_signed && self.flags.contains(it)).unwrap_or("")
        };
        let takes_zeros = if is_float { number.float().is_finite() } else { self.precision.is_none() };
        let (width, head) = (self.width, format!("{sign}{prefix}"));
        let text = match (has('-'), has('0') && takes_zeros) {
            (true, _) => format!("{:<width$}", head + &digits),
            (_, true) => format!("{head}{digits:0>0$}", width.saturating_sub(head.len())),
            _ => format!("{:>width$}", head + &digits),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    /// For a value without a sign.
    fn float(&self, value: f64) -> String {
        let precision = self.precision.unwrap_or(6);
        let scientific = |precision: usize| {
            let text = format!("{value:.precision$e}");
            let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
            (digits.to_owned(), exponent.parse::<i32>().expect("it is a number"))
        };
        let trimmed = |digits: String| match digits.contains('.') && !self.flags.contains('#') {
            true => digits.trim_end_matches('0').trim_end_matches('.').into(),
            false => digits,
        };
        match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => value.to_string().to_ascii_lowercase(),
            'f' => format!("{value:.precision$}"),
            'e' => {
                let (digits, exponent) = scientific(precision);
                format!("{digits}e{exponent:+03}")
            }
            'g' => match scientific(precision.max(1) - 1) {
                (_, exponent @ -4..) if exponent < precision.max(1) as i32 => {
                    trimmed(format!("{value:.*}", (precision.max(1) as i32 - 1 - exponent) as usize))
                }
                (digits, exponent) => format!("{}e{exponent:+03}", trimmed(digits)),
            },
            _ => {
                let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() % (1 << 52));
                let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
                format!("0x{}p{exponent:+}", trimmed(format!("{}.{fraction:013x}", biased.min(1))))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use softlane_shader::Scalar;

    use super::*;

    fn float(value: f32) -> Vec<Number> {
        vec![Number { scalar: Scalar { kind: ScalarKind::Float, bits: 32 }, bits: value.to_bits().into() }]
    }

    fn int(value: i32) -> Vec<Number> {
        vec![Number { scalar: Scalar { kind: ScalarKind::Signed, bits: 32 }, bits: (value as u32).into() }]
    }

    #[test]
    fn conversions_print_as_in_c() {
        let long = vec![Number { scalar: Scalar { kind: ScalarKind::Unsigned, bits: 64 }, bits: 1 << 40 }];
        let cases = [
            ("%d|%5d|%-5d|%05d|%+d|%.3i", vec![int(-7); 6], "-7|   -7|-7   |-0007|-7|-007"),
            ("%u %x %#X %o", vec![int(-1), int(255), int(255), int(8)], "4294967295 ff 0XFF 10"),
            (
                "%f %.2f %8.1f %+.0f",
                vec![float(1.5), float(-0.125), float(2.25), float(3.0)],
                "1.500000 -0.12      2.2 +3",
            ),
            ("%e %.1E", vec![float(1234.5), float(0.00025)], "1.234500e+03 2.5E-04"),
            ("%g %g %g %g", vec![float(100.0), float(0.5), float(1e7), float(0.00001)], "100 0.5 1e+07 1e-05"),
            ("%a %a", vec![float(3.0), float(0.0)], "0x1.8p+1 0x0p+0"),
            ("%f %05f %F", vec![float(f32::NAN), float(f32::NEG_INFINITY), float(f32::INFINITY)], "nan  -inf INF"),
            ("(%.1v2f)", vec![[float(1.0), float(2.0)].concat()], "(1.0, 2.0)"),
            ("%lu %lx %ul.", vec![long; 3], "1099511627776 10000000000 1099511627776."),
            ("100%% %s %d %d %", vec![int(1)], "100% %s 1 %d %"),
        ];
        for (text, arguments, expected) in cases {
            assert_eq!(format(text, arguments.into_iter()), expected);
        }
    }
}
