//! Slices of plain Rust data, held against a layout.

use std::any::{TypeId, type_name};
use std::borrow::Cow;

use bytemuck::Pod;
use softlane_shader::{Layout, ScalarKind};

use super::numbers::{for_each_scalar, gather};
use super::{Problem, content, grow, json, limited, resize, runtime_array, scalar_count, unwrapped};

/// The bytes of a buffer that holds `data`. They are the slice's own, unless its elements lack their padding.
pub fn pack<'a, T: Pod>(layout: &Layout, data: &'a [T]) -> Result<Cow<'a, [u8]>, Problem> {
    let given: &[u8] = bytemuck::try_cast_slice(data).unwrap_or_default();
    limited(given.len())?;
    if !is_tight::<T>(layout, Some(given.len()))? {
        return check_size(layout, given.len()).map(|()| given.into());
    }
    let mut bytes = Vec::new();
    match runtime_array(layout) {
        Some((offset, array)) => resize(&mut bytes, offset, array, data.len())?,
        None if given.len() == tight_size(layout) => grow(&mut bytes, layout.size as usize)?,
        None => {
            let wanted = tight_size(layout) / size_of::<T>();
            return Err(format!("has the type {layout}, which takes {wanted} `{}`, not {}", name::<T>(), data.len()));
        }
    }
    let mut rest = given;
    for_each_scalar(layout, bytes.len(), |offset, ty| {
        let scalar = rest.split_off(..ty.bytes() as usize).unwrap_or_default();
        bytes[offset..][..scalar.len()].copy_from_slice(scalar);
    });
    Ok(bytes.into())
}

/// A value of `size` bytes as elements of `T`. `read` copies its bytes out.
pub fn unpack<T: Pod>(layout: &Layout, size: usize, read: impl FnOnce(&mut [u8])) -> Result<Vec<T>, Problem> {
    if is_tight::<T>(layout, None)? {
        let mut bytes = vec![0; size];
        read(&mut bytes);
        return Ok(bytemuck::pod_collect_to_vec(&gather(layout, &bytes)));
    }
    // The last element may lack its padding.
    let count = size.div_ceil(size_of::<T>());
    let each = layout.array().map_or(1, |array| (array.stride as usize).div_ceil(size_of::<T>()).max(1));
    let count = if is_bytes::<T>() { count.max(layout.extent() as usize) } else { count.next_multiple_of(each) };
    if count * size_of::<T>() != size {
        check_size(layout, count * size_of::<T>())?;
    }
    let mut data = bytemuck::zeroed_vec(count);
    read(&mut bytemuck::cast_slice_mut(&mut data)[..size]);
    Ok(data)
}

/// Whether `T` holds the numbers without the padding between them, as `Vec3` does for `vec3[]`. Otherwise its bytes
/// are those of the buffer.
fn is_tight<T: Pod>(layout: &Layout, total: Option<usize>) -> Result<bool, Problem> {
    let (size, ours) = (size_of::<T>(), name::<T>());
    if is_bytes::<T>() {
        return Ok(false);
    }
    let element = layout.array().map_or(content(layout), |array| unwrapped(&array.element)).1;
    let is_other = |is_float| {
        element.scalar().is_some_and(|ty| (ty.kind == ScalarKind::Float, ty.bytes() as usize) != (is_float, size))
    };
    if size == 0 || is_float::<T>().is_some_and(is_other) {
        return Err(format!("has the type {layout}, whose numbers are not `{ours}`"));
    }
    let Some(array) = layout.array() else {
        let is_padded = layout.is_leaf() && tight_size(layout) < layout.size as usize;
        return Ok(is_padded && total.map_or(tight_size(layout).is_multiple_of(size), |it| it == tight_size(layout)));
    };
    let (stride, tight) = (array.stride as usize, tight_size(element));
    let is_number = is_float::<T>().is_some();
    match element.is_leaf() {
        _ if size == stride => Ok(false),
        true if size == tight => Ok(true),
        true if tight == stride && (is_number || size.is_multiple_of(stride)) => Ok(false),
        false if is_number => Ok(false),
        _ => Err(format!("has the type {layout}, whose elements are {stride} bytes apart, but `{ours}` has {size}")),
    }
}

/// Fails unless the value can have `size` bytes. The padding at its end is optional.
fn check_size(layout: &Layout, size: usize) -> Result<(), Problem> {
    if let Some((offset, array)) = runtime_array(layout) {
        let stride = array.stride.max(1) as usize;
        if size.checked_sub(offset).is_some_and(|rest| rest.is_multiple_of(stride)) {
            return Ok(());
        }
        let start = if offset > 0 { format!("{offset} and then ") } else { String::new() };
        return Err(format!("{}, which takes {start}a multiple of {stride} bytes, not {size}", describe(layout)));
    }
    let is_struct = !layout.members().is_empty();
    let alignments: &[usize] = if is_struct || layout.size == 12 { &[1, 4, 8, 16] } else { &[1] };
    let ends = [layout.size as usize, layout.extent() as usize];
    if ends.iter().any(|end| alignments.iter().any(|&alignment| end.next_multiple_of(alignment) == size)) {
        return Ok(());
    }
    let cut = layout.leaves(1).into_iter().find(|leaf| leaf.offset + u64::from(leaf.layout.size) > size as u64);
    let cut = cut.filter(|_| is_struct).map(|leaf| format!(": they end before `{}` does", leaf.path));
    Err(format!("{}, which takes {} bytes, not {size}{}", describe(layout), layout.extent(), cut.unwrap_or_default()))
}

fn describe(layout: &Layout) -> String {
    match layout.members() {
        [] => format!("has the type {layout}"),
        members => format!("has the type {layout} {{ {} }}", json::list(members)),
    }
}

fn tight_size(layout: &Layout) -> usize {
    let first = layout.scalar_at(0).and_then(|part| part.layout.scalar());
    scalar_count(layout) * first.map_or(0, |ty| ty.bytes() as usize)
}

fn is_bytes<T: Pod>() -> bool {
    TypeId::of::<T>() == TypeId::of::<u8>()
}

/// `None` if `T` is not a number.
fn is_float<T: Pod>() -> Option<bool> {
    let floats = [TypeId::of::<f32>(), TypeId::of::<f64>(), TypeId::of::<half::f16>()];
    let signed = [TypeId::of::<i8>(), TypeId::of::<i16>(), TypeId::of::<i32>(), TypeId::of::<i64>()];
    let unsigned = [TypeId::of::<u16>(), TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()];
    let ours = TypeId::of::<T>();
    let is_float = floats.contains(&ours);
    (is_float || signed.contains(&ours) || unsigned.contains(&ours)).then_some(is_float)
}

pub fn name<T>() -> &'static str {
    short(type_name::<T>())
}

/// The name of a type without its module, and without any generic arguments.
pub fn short(name: &str) -> &str {
    let plain = name.split('<').next().unwrap_or(name);
    if name.starts_with('[') { name } else { plain.rsplit("::").next().unwrap_or(plain) }
}
