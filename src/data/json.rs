//! Buffers as JSON.
//!
//! A struct is an object, and a vector or an array is a list. A matrix is a list of columns, however it is stored.
//! Floats that are not finite are the strings `"NaN"`, `"Infinity"` and `"-Infinity"`.

use serde_json::{Map, Value};
use softlane_shader::{Layout, Member, Sequence, Shape};

use super::{Number, grow, length, resize, scalar_count, unwrapped};
use crate::Error;
use crate::layout::is_padding;

/// The bytes of a buffer that holds `value`, with zeros for padding. Errors call the whole value `name`.
///
/// Nested lists may also be given flat, and a struct of one member as that member alone. Only members whose names
/// say that they are padding may be left out.
pub fn pack(layout: &Layout, value: &Value, name: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let packed = pack_into(&mut bytes, layout, value);
    packed.map_err(|Fault { path, problem }| Error::new(format!("`{name}{path}` {problem}")))?;
    Ok(bytes)
}

/// Writes `value` over `bytes`, which grow as needed, and end with a runtime array if the value has one.
pub(crate) fn pack_into(bytes: &mut Vec<u8>, layout: &Layout, value: &Value) -> Result<(), Fault> {
    grow(bytes, layout.size as usize).map_err(Fault::new)?;
    Packer(bytes).value(0, layout, value)
}

/// The value that `bytes` hold. A runtime array takes all that are left, and what lies past their end is `null`.
pub fn unpack(layout: &Layout, bytes: &[u8]) -> Value {
    let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
    let (offset, inner) = unwrapped(layout);
    match &inner.shape {
        _ if offset > 0 => unpack(inner, from(offset)),
        &Shape::Scalar(ty) => {
            bytes.get(..ty.bytes() as usize).map_or(Value::Null, |bytes| Number::read(ty, bytes).json(ty))
        }
        Shape::Sequence(Sequence { count: Some(_), .. }) if bytes.is_empty() => Value::Null,
        Shape::Sequence(sequence) => {
            let offsets = (0..length(sequence, bytes.len())).map(|index| index * sequence.stride as usize);
            offsets.map(|offset| unpack(&sequence.element, from(offset))).collect()
        }
        Shape::Struct { members, .. } => {
            let entry = |(index, member): (usize, &Member)| {
                (member.label(index).into_owned(), unpack(&member.layout, from(member.offset as usize)))
            };
            members.iter().enumerate().map(entry).collect()
        }
        Shape::Opaque => Value::Null,
    }
}

struct Packer<'a>(&'a mut Vec<u8>);

/// The path grows from the inside out, so that sound data costs no strings.
pub(crate) struct Fault {
    pub path: String,
    pub problem: String,
}

impl Fault {
    fn new(problem: String) -> Self {
        Self { path: String::new(), problem }
    }

    fn mismatch(layout: &Layout, value: &Value) -> Self {
        Self::new(format!("has the type {layout}, which cannot hold {:.60}", value.to_string()))
    }

    fn inside(self, step: String) -> Self {
        Self { path: step + self.path.as_str(), ..self }
    }
}

impl Packer<'_> {
    fn value(&mut self, offset: usize, layout: &Layout, value: &Value) -> Result<(), Fault> {
        let (inset, layout) = unwrapped(layout);
        let offset = offset + inset;
        match (&layout.shape, value) {
            (&Shape::Scalar(ty), _) => {
                let written = Number::from_json(value).and_then(|number| number.write(ty, &mut self.0[offset..]));
                written.ok_or_else(|| Fault::mismatch(layout, value))
            }
            (Shape::Sequence(sequence), Value::Array(items)) => self.sequence(offset, layout, sequence, items),
            (Shape::Struct { members, .. }, Value::Object(entries)) => self.members(offset, members, entries),
            (Shape::Struct { members, .. }, _) if members.len() == 1 => {
                let member = &members[0];
                let packed = self.value(offset + member.offset as usize, &member.layout, value);
                packed.map_err(|fault| fault.inside(format!(".{}", member.label(0))))
            }
            (Shape::Struct { members, .. }, _) => {
                Err(Fault::new(format!("takes an object with the members {}", list(members))))
            }
            _ => Err(Fault::mismatch(layout, value)),
        }
    }

    fn sequence(&mut self, offset: usize, layout: &Layout, array: &Sequence, items: &[Value]) -> Result<(), Fault> {
        let is_flat = matches!(unwrapped(&array.element).1.shape, Shape::Sequence(_))
            && !items.iter().any(|item| item.is_array() || item.is_object());
        let each = if is_flat { scalar_count(&array.element).max(1) } else { 1 };
        let count = array.count.map_or(items.len() / each, |count| count as usize);
        if items.len() != count.saturating_mul(each) {
            let wanted =
                array.count.map_or(format!("a multiple of {each}"), |_| count.saturating_mul(each).to_string());
            let given = items.len();
            return Err(Fault::new(format!("has the type {layout}, which takes {wanted} values, not {given}")));
        }
        if array.count.is_none() {
            resize(self.0, offset, array, count).map_err(Fault::new)?;
        }
        items.chunks(each).enumerate().try_for_each(|(index, values)| {
            let value = if is_flat { &Value::from(values) } else { &values[0] };
            let packed = self.value(offset + index * array.stride as usize, &array.element, value);
            packed.map_err(|fault| fault.inside(format!("[{index}]")))
        })
    }

    fn members(&mut self, offset: usize, members: &[Member], entries: &Map<String, Value>) -> Result<(), Fault> {
        let named: Vec<_> = members.iter().enumerate().map(|(index, it)| (it.label(index), it)).collect();
        if let Some(key) = entries.keys().find(|key| named.iter().all(|(name, _)| name != *key)) {
            return Err(Fault::new(format!("has no member `{key}`; it has {}", list(members))));
        }
        named.iter().try_for_each(|(name, member)| match entries.get(&**name) {
            Some(value) => (self.value(offset + member.offset as usize, &member.layout, value))
                .map_err(|fault| fault.inside(format!(".{name}"))),
            None if is_padding(name) => Ok(()),
            None => Err(Fault::new(format!("lacks a value for `{name}`; it has {}", list(members)))),
        })
    }
}

/// Members as GLSL declares them.
pub(crate) fn list(members: &[Member]) -> String {
    let declaration =
        |(index, member): (_, &Member)| format!("{} {}", unwrapped(&member.layout).1, member.label(index));
    members.iter().enumerate().map(declaration).collect::<Vec<_>>().join(", ")
}
