//! Buffers as NumPy's `.npy` files.
//!
//! The axes of an array are those of the type, as the shader indexes it: `vec3[]` has the shape `(n, 3)`. A struct is
//! a structured type with the same field names. Files hold no padding.

use serde_json::{Value, json};
use softlane_shader::{Layout, Scalar, ScalarKind, Shape};

use super::numbers::gather;
use super::{Number, Problem, content, json, length, runtime_array, spread, unwrapped};
use crate::layout::is_padding;

const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 1 << 20;
const MAX_RECORD_NUMBERS: usize = 1 << 20;

/// The contents of a file.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    /// Its `descr`.
    ty: Value,
    shape: Vec<usize>,
    is_fortran: bool,
    data: &'a [u8],
}

/// Where a number lies in a record of the file.
#[derive(Clone, Copy)]
struct Source {
    offset: usize,
    ty: Scalar,
    is_big_endian: bool,
}

impl<'a> Array<'a> {
    /// Reads the header of any version. `None` if it is not one.
    pub fn parse(file: &'a [u8]) -> Option<Self> {
        let (&[major, _], rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
        let (size, rest) = rest.split_at_checked(if major == 1 { 2 } else { 4 })?;
        let size = size.iter().rev().fold(0, |size, &byte| size << 8 | usize::from(byte));
        let (header, data) = rest.split_at_checked(size).filter(|_| size <= MAX_HEADER_BYTES)?;
        // The header is a Python literal, of a kind that differs from JSON only in spelling.
        let spellings = [("'", "\""), ("(", "["), (")", "]"), (" ", ""), (",]", "]"), (",}", "}")];
        let header = String::from_utf8_lossy(header).replace(": True", ":true").replace(": False", ":false");
        let header = spellings.iter().fold(header, |text, (python, json)| text.replace(python, json));
        let header: Value = serde_json::from_str(&header).ok()?;
        let (shape, is_fortran) = (axes(&header["shape"])?, header["fortran_order"].as_bool()?);
        Some(Self { ty: header.get("descr")?.clone(), shape, is_fortran, data })
    }

    /// The length along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Writes its numbers over `bytes`, each converted to the type that the layout has there.
    pub(crate) fn pack_into(&self, bytes: &mut Vec<u8>, layout: &Layout) -> Result<(), Problem> {
        let mut sources = Vec::new();
        let record = plan(&self.ty, 0, content(layout).1, &mut sources)?;
        let count = product(&self.shape);
        if count.checked_mul(record) != Some(self.data.len()) || record == 0 {
            let (shape, size) = (&self.shape, self.data.len());
            return Err(format!("is given a damaged .npy file: {size} bytes of data for the shape {shape:?}"));
        }
        let number = |index: usize| {
            let Source { offset, ty, is_big_endian } = sources[index % sources.len()];
            let size = ty.bytes() as usize;
            let mut bits = [0; 8];
            bits[..size].copy_from_slice(&self.data[self.position(index / sources.len()) * record + offset..][..size]);
            if is_big_endian {
                bits[..size].reverse();
            }
            Number::read(ty, &bits)
        };
        let shape = if self.ty.is_array() { &[] } else { &self.shape[..] };
        spread(bytes, layout, shape, (0..count * sources.len()).map(number))
    }

    /// Where the file has the element that C's order puts at `index`.
    fn position(&self, index: usize) -> usize {
        if !self.is_fortran {
            return index;
        }
        self.shape.iter().rev().fold((0, index), |(at, rest), &axis| (at * axis + rest % axis, rest / axis)).0
    }
}

fn axes(shape: &Value) -> Option<Vec<usize>> {
    shape.as_array()?.iter().map(|axis| axis.as_u64()?.try_into().ok()).collect()
}

fn product(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &axis| product.saturating_mul(axis))
}

/// Lists the numbers of a record at `offset` in the order of the layout's members, and gives its size.
fn plan(ty: &Value, offset: usize, layout: &Layout, sources: &mut Vec<Source>) -> Result<usize, Problem> {
    let unsupported = || format!("is given a .npy file of the type {ty}, and only numbers are supported");
    let Value::Array(fields) = ty else {
        let (ty, is_big_endian) = ty.as_str().and_then(scalar).ok_or_else(unsupported)?;
        sources.push(Source { offset, ty, is_big_endian });
        return Ok(ty.bytes() as usize);
    };
    let members = unwrapped(unwrapped(layout).1.array_element()).1.members();
    let (mut of_members, mut end) = (vec![None; members.len()], offset);
    for field in fields {
        let name = field[0].as_str().ok_or_else(unsupported)?;
        if let Some(gap) = field[1].as_str().and_then(|ty| ty.strip_prefix("|V")?.parse::<u32>().ok()) {
            end += gap as usize;
            continue;
        }
        let index = (0..members.len()).find(|&index| members[index].label(index) == name);
        if index.is_none() && !is_padding(name) {
            return Err(format!("has no member `{name}`; it has {}", json::list(members)));
        }
        let mut own = Vec::new();
        for _ in 0..axes(&field[2]).map_or(1, |shape| product(&shape)) {
            let size = plan(&field[1], end, index.map_or(layout, |index| &members[index].layout), &mut own)?;
            end += size;
            if size == 0 || own.len() > MAX_RECORD_NUMBERS {
                return Err(unsupported());
            }
        }
        if let Some(index) = index {
            of_members[index] = Some(own);
        }
    }
    for (index, (member, own)) in members.iter().zip(of_members).enumerate() {
        let (name, ty) = (member.label(index), &member.layout);
        let own = own.ok_or_else(|| format!("lacks a value for `{name}`; it has {}", json::list(members)))?;
        if own.len() != super::scalar_count(ty) && runtime_array(ty).is_none() {
            return Err(format!("has the member {ty} {name}, which is given {} numbers", own.len()));
        }
        sources.extend(own);
    }
    Ok(end - offset)
}

/// Reads a type such as `<f4`, and whether it is big-endian.
fn scalar(text: &str) -> Option<(Scalar, bool)> {
    let &[order, kind, size @ (b'1' | b'2' | b'4' | b'8')] = text.as_bytes() else { return None };
    let kind = match kind {
        b'b' | b'u' => ScalarKind::Unsigned,
        b'i' => ScalarKind::Signed,
        b'f' if size != b'1' => ScalarKind::Float,
        _ => return None,
    };
    Some((Scalar { kind, bits: u32::from(size - b'0') * 8 }, order == b'>'))
}

/// The file for the value that `bytes` hold, which must be all of it.
pub(crate) fn unpack(layout: &Layout, bytes: &[u8]) -> Vec<u8> {
    let runtime = runtime_array(layout).map_or(0, |(offset, array)| length(array, bytes.len().saturating_sub(offset)));
    let (ty, shape) = describe(content(layout).1, runtime);
    let header = format!("{{'descr': {ty}, 'fortran_order': False, 'shape': {}, }}", tuple(&shape));
    let (version, size_bytes) = if header.len() < 60_000 && header.is_ascii() { (1, 2) } else { (3, 4) };
    let before = MAGIC.len() + 2 + size_bytes;
    let size = (before + header.len() + 1).next_multiple_of(64) - before;
    let header = format!("{header}{}\n", " ".repeat(size - header.len() - 1));
    [MAGIC, &[version, 0], &size.to_le_bytes()[..size_bytes], header.as_bytes(), &gather(layout, bytes)].concat()
}

/// NumPy's type and shape for a layout, whose runtime array has `runtime` elements.
fn describe(layout: &Layout, runtime: usize) -> (String, Vec<usize>) {
    match &unwrapped(layout).1.shape {
        Shape::Scalar(ty) => {
            let kind = match ty.kind {
                ScalarKind::Bool | ScalarKind::Unsigned => 'u',
                ScalarKind::Signed => 'i',
                ScalarKind::Float => 'f',
            };
            (format!("'<{kind}{}'", ty.bytes()), Vec::new())
        }
        Shape::Sequence(sequence) => {
            let (ty, inner) = describe(&sequence.element, runtime);
            (ty, [sequence.count.map_or(runtime, |count| count as usize)].into_iter().chain(inner).collect())
        }
        Shape::Struct { members, .. } => {
            let fields = members.iter().enumerate().map(|(index, member)| {
                let (ty, shape) = describe(&member.layout, runtime);
                format!("({}, {ty}, {})", json!(member.label(index)), tuple(&shape))
            });
            (format!("[{}]", Vec::from_iter(fields).join(", ")), Vec::new())
        }
        Shape::Opaque => ("[]".into(), Vec::new()),
    }
}

fn tuple(shape: &[usize]) -> String {
    format!("({})", shape.iter().map(|axis| format!("{axis},")).collect::<String>())
}
