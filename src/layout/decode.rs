//! A buffer's bytes as named values.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use softlane_shader::{Block, Part, SequenceKind, join_path};

use super::rules::is_open;
use crate::Error;
use crate::data::MAX_BYTES;
use crate::json::unpack;

/// The bytes of a file that is no larger than a buffer can be.
pub fn read_buffer(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(..=MAX_BYTES) => Ok(bytes),
        Ok(_) => Err(Error::new(format!("{}: a buffer can have {MAX_BYTES} bytes", path.display()))),
        Err(cause) => Err(Error::new(format!("cannot read {}: {cause}", path.display()))),
    }
}

/// Writes a line for each scalar, vector and matrix column of `block` that starts within `bytes`.
pub fn decode(block: &Block, bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    let root = block
        .instance
        .as_deref()
        .filter(|&name| block.layout.members().iter().all(|m| m.name.as_deref() != Some(name)));
    writeln!(out, "offset  value")?;
    write_values(root.unwrap_or_default(), &Part::root(&block.layout), bytes, out)
}

fn write_values(root: &str, part: &Part, bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    let Some(rest) = bytes.get(part.offset as usize..).filter(|rest| !rest.is_empty()) else { return Ok(()) };
    let count = match part.layout.sequence() {
        Some(sequence) if sequence.kind != SequenceKind::Vector => {
            let started = rest.len().div_ceil(sequence.stride.max(1) as usize);
            sequence.count.map_or(started, |count| started.min(count as usize))
        }
        None if !part.layout.is_leaf() => part.layout.members().len(),
        _ => {
            let value = unpack(part.layout, rest).to_string().replace(',', ", ").replace('"', "").replace("null", "?");
            return writeln!(out, "{:6}  {} = {value}", part.offset, join_path(root, &part.path));
        }
    };
    let mut children = (0..u32::try_from(count).unwrap_or(u32::MAX)).filter_map(|index| part.child(index));
    children.try_for_each(|child| write_values(root, &child, bytes, out))
}

/// Why `size` bytes are too few for `block`, if they are.
pub fn shortfall(block: &Block, size: u64) -> Option<String> {
    let layout = &block.layout;
    if size < layout.size.into() {
        let lacking = layout.scalar_at(size).filter(|part| part.holds(size));
        let place = lacking.map(|part| format!(", so it ends before `{}` is whole", part.path)).unwrap_or_default();
        return Some(format!("the data has {size} bytes, but `{}` needs {}{place}", block.name, layout.size));
    }
    let last = Part::root(layout).children(0).last().filter(|last| is_open(last.layout))?;
    let array = last.layout.array()?;
    let over = (size - last.offset)
        .checked_rem(array.stride.into())
        .filter(|&over| (1..array.element.size.into()).contains(&over))?;
    Some(format!("the data ends {over} bytes into an element of `{}`, whose stride is {}", last.path, array.stride))
}
