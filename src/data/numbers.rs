//! A plain run of numbers, spread over a layout's scalars in the order of declaration, and gathered from them.

use softlane_shader::{Layout, Scalar};

use super::{Number, Problem, content, grow, length, resize, runtime_array, scalar_count, unwrapped};

/// Writes numbers over `bytes`, which grow as needed, and end with a runtime array if the layout has one.
pub fn spread(
    bytes: &mut Vec<u8>,
    layout: &Layout,
    shape: &[usize],
    numbers: impl ExactSizeIterator<Item = Number>,
) -> Result<(), Problem> {
    let (given, fixed, inner) = (numbers.len(), scalar_count(layout), content(layout).1);
    let wrong_count = |wanted| format!("has the type {inner}, which takes {wanted}, not {given}");
    check_shape(inner, shape)?;
    if let Some((offset, array)) = runtime_array(layout) {
        let each = scalar_count(&array.element).max(1);
        let start = if fixed > 0 { format!("{fixed} and then ") } else { String::new() };
        let rest = given.checked_sub(fixed).filter(|rest| rest.is_multiple_of(each));
        let rest = rest.ok_or_else(|| wrong_count(format!("{start}a multiple of {each} numbers")))?;
        resize(bytes, offset, array, rest / each)?;
    } else if given != fixed {
        return Err(wrong_count(format!("{fixed} number{}", if fixed == 1 { "" } else { "s" })));
    }
    grow(bytes, layout.size as usize)?;

    let (mut numbers, mut problem) = (numbers, None);
    for_each_scalar(layout, bytes.len(), |offset, ty| {
        let Some(number) = numbers.next() else { return };
        if number.write(ty, &mut bytes[offset..]).is_none() && problem.is_none() {
            let path = layout.scalar_at(offset as u64).map(|part| part.path).filter(|path| !path.is_empty());
            problem = Some(match path {
                Some(path) => format!("cannot hold {number} at `{path}`, which has the type {ty}"),
                None => format!("has the type {ty}, which cannot hold {number}"),
            });
        }
    });
    problem.map_or(Ok(()), Err)
}

/// Refuses nested numbers whose rows would straddle the elements, such as triples for `vec4[]`.
fn check_shape(layout: &Layout, shape: &[usize]) -> Result<(), Problem> {
    let Some(sequence) = layout.sequence().filter(|_| shape.len() > 1) else { return Ok(()) };
    let each = scalar_count(unwrapped(&sequence.element).1);
    let mut suffixes = (1..shape.len()).map(|axis| shape[axis..].iter().product::<usize>());
    if each == 1 || suffixes.any(|numbers| numbers == each) {
        return Ok(());
    }
    Err(format!("has the type {layout}, with {each} numbers in each element, but the data has the shape {shape:?}"))
}

/// The scalars alone, one after the other. `bytes` must hold the whole layout.
pub fn gather(layout: &Layout, bytes: &[u8]) -> Vec<u8> {
    let mut tight = Vec::new();
    for_each_scalar(layout, bytes.len(), |offset, ty| tight.extend_from_slice(&bytes[offset..][..ty.bytes() as usize]));
    tight
}

/// Visits each scalar of a value of `size` bytes, those of its runtime array included.
pub fn for_each_scalar(layout: &Layout, size: usize, mut visit: impl FnMut(usize, Scalar)) {
    let mut visit = |offset: u32, ty| visit(offset as usize, ty);
    layout.for_each_scalar(0, &mut visit);
    if let Some((offset, array)) = runtime_array(layout) {
        for index in 0..length(array, size.saturating_sub(offset)) {
            array.element.for_each_scalar((offset + index * array.stride as usize) as u32, &mut visit);
        }
    }
}
