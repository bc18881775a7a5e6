//! Holds a host's type against a block, member by member.

use std::fmt;

use softlane_shader::{Layout, Part, Sequence, Shape, join_path};

use super::pairing::{lies_in_gap, pair};
use super::{HostField, HostShape, HostType, is_padding, plain, value};
use crate::layout::grid::{Grid, bytes};
use crate::layout::outline::type_name;
use crate::layout::rules::{Rules, is_open};

/// How a host's type and a block line up. It displays as a table of both, side by side.
#[derive(Clone, Debug, Default)]
pub struct Agreement {
    /// The first member that differs, and what would mend it. Without one, the two agree.
    pub mismatch: Option<String>,
    rows: Vec<[String; 9]>,
}

/// Something in the host's type.
#[derive(Clone)]
struct Held<'a> {
    path: String,
    offset: u64,
    ty: &'a HostType,
}

impl<'a> Held<'a> {
    fn field(&self, field: &'a HostField) -> Self {
        Self { path: join_path(&self.path, &field.name), offset: self.offset + field.offset, ty: &field.ty }
    }
}

const VERDICT: usize = 8;

impl Agreement {
    /// `host` may stand for the whole block, a struct of its name inside it, or the elements of its only member.
    pub fn between(block: &Layout, host: &HostType) -> Self {
        let mut agreement = Self::default();
        let (part, stride) = counterpart(block, host);
        let held = Held { path: String::new(), offset: 0, ty: host };
        let part = Part { offset: 0, ..part };
        if !part.path.is_empty() {
            agreement.add_row(Some(&part), Some(&Held { path: host.name.clone(), ..held.clone() }));
        }
        agreement.compare(0, &part, &held, stride.unwrap_or(0).into());
        if let Some(stride) = stride {
            agreement.compare_stride(0, part.path.trim_end_matches("[0]"), stride, host.size);
        }
        agreement
    }

    fn add_row(&mut self, part: Option<&Part>, held: Option<&Held>) -> usize {
        let cells =
            |path: &str, ty: String, offset: u64, size: u64| [path.into(), ty, offset.to_string(), size.to_string()];
        let [a, b, c, d] = part.map(|p| cells(&p.path, type_name(p), p.offset, p.layout.extent())).unwrap_or_default();
        let [e, f, g, h] = held.map(|h| cells(&h.path, h.ty.name.clone(), h.offset, h.ty.size)).unwrap_or_default();
        self.rows.push([a, b, c, d, e, f, g, h, String::new()]);
        self.rows.len() - 1
    }

    fn remark(&mut self, row: usize, text: &str) {
        if let Some(row) = self.rows.get_mut(row).filter(|row| row[VERDICT].is_empty()) {
            row[VERDICT] = text.into();
        }
    }

    fn differ(&mut self, row: usize, what: &str, message: String) {
        self.remark(row, &format!("<- {what}"));
        self.mismatch.get_or_insert(message);
    }

    /// Compares what both sides hold at one place. `room` is the stride, if that place is an element.
    fn compare(&mut self, row: usize, part: &Part, held: &Held, room: u64) {
        let (inset, layout) = crate::data::unwrapped(part.layout);
        // A wrapper that a compiler made up may or may not have been copied on the host.
        let is_wrapped = inset == 0 && !std::ptr::eq(layout, part.layout) && !part.path.is_empty();
        let part = &Part { layout: if is_wrapped { layout } else { part.layout }, ..part.clone() };
        let fit = match (&part.layout.shape, part.layout.array()) {
            _ if value::is_untyped(part.layout, held.ty) => fit_size(part.layout, held.ty, room),
            (Shape::Struct { .. }, _) => return self.compare_struct(part, held),
            (_, Some(array)) => return self.compare_array(row, part, array, held),
            _ => value::fit(part.layout, held.ty, room),
        };
        match fit {
            Ok(remark) => self.remark(row, remark.unwrap_or_default()),
            Err(problem) => self.differ(row, "the type differs", format!("`{}` {problem}", part.path)),
        }
    }

    fn compare_array(&mut self, row: usize, part: &Part, array: &Sequence, held: &Held) {
        let (path, ty) = (&part.path, held.ty.unwrapped());
        let is_short = part.layout.is_leaf() && (1..=64).contains(&part.layout.size);
        let (element, count) = match &ty.shape {
            _ if value::is_flat_array(part.layout, ty) => return,
            HostShape::Array { element, count } => (&**element, *count),
            // Such as a vector's `x`, `y`, `z` and `w`, for four floats.
            _ if is_short && value::fit(part.layout, ty, 0).is_ok() => return,
            _ => {
                let message = format!("`{path}` is {} in the shader, but {} on the host", part.layout, held.ty.name);
                return self.differ(row, "the type differs", message);
            }
        };
        if let Some(first) = part.child(0) {
            let element = Held { path: format!("{}[0]", held.path), ty: element, ..*held };
            self.compare(row, &first, &element, array.stride.into());
        }
        if array.count != Some(1) {
            self.compare_stride(row, path, array.stride, element.size);
        }
        if let Some(wanted) = array.count.filter(|&wanted| u64::from(wanted) != count) {
            let message = format!("`{path}` has {wanted} elements in the shader, but {count} on the host");
            self.differ(row, "the length differs", message);
        }
    }

    fn compare_stride(&mut self, row: usize, path: &str, stride: u32, size: u64) {
        if u64::from(stride) != size {
            let mend = mend(stride.into(), size, "after each element");
            let message =
                format!("`{path}` has a stride of {stride} bytes in the shader, but {size} on the host; {mend}");
            self.differ(row, &format!("stride {size}, not {stride}"), message);
        }
    }

    fn compare_struct(&mut self, part: &Part, held: &Held) {
        let (layout, fields) = (part.layout, held.ty.fields());
        let pairs = pair(layout, fields);
        let is_member =
            |name: &str| layout.members().iter().any(|member| member.name.as_deref().map(plain) == Some(plain(name)));
        if let Some(inner) =
            held.ty.sole_field().filter(|inner| !inner.ty.fields().is_empty() && !is_member(&inner.name))
            && (pairs.members.len() > 1 || inner.ty.fields().iter().any(|field| is_member(&field.name)))
        {
            return self.compare_struct(part, &held.field(inner));
        }

        let is_shuffled = !fields.is_sorted_by_key(|field| field.offset);
        for (member, field) in pairs.members.iter().filter_map(|(index, field)| Some((part.child(*index)?, field))) {
            let own = field.as_ref().map(|field| held.field(field));
            let row = self.add_row(Some(&member), own.as_ref());
            let (path, wanted) = (&member.path, member.offset - part.offset);
            match own {
                None if is_open(member.layout) && held.ty.size <= wanted => {
                    self.remark(row, "its elements follow the struct")
                }
                None => {
                    let message =
                        format!("`{path}` ({} at offset {}) has no field on the host", member.layout, member.offset);
                    self.differ(row, "missing on the host", message);
                }
                Some(own) => {
                    let actual = own.offset - held.offset;
                    if actual != wanted {
                        let is_overtaken =
                            || fields.iter().any(|field| field.offset == wanted && is_member(&field.name));
                        let mend = if is_shuffled {
                            "the compiler has reordered the fields, which #[repr(C)] prevents".into()
                        } else if actual > wanted && is_overtaken() {
                            "the fields are in another order".into()
                        } else {
                            mend(wanted, actual, &format!("before `{}`", own.path))
                        };
                        let places = format!("{} in the shader, but {} on the host", member.offset, own.offset);
                        self.differ(row, "the offset differs", format!("`{path}` is at offset {places}; {mend}"));
                    }
                    self.compare(row, &member, &own, 0);
                }
            }
        }
        pairs.spare.into_iter().for_each(|field| self.add_spare(layout, field, held));
    }

    /// A field that stands for no member is harmless between members, and at the end if it is named as padding.
    fn add_spare(&mut self, layout: &Layout, field: &HostField, held: &Held) {
        let (own, is_named_padding) = (held.field(field), is_padding(&field.name) || field.name.starts_with('_'));
        let is_between = field.offset < layout.size.into() && lies_in_gap(field, layout);
        if is_named_padding || field.ty.size == 0 {
            return;
        }
        let row = self.add_row(None, Some(&own));
        if is_between {
            self.remark(row, "lies in padding");
        } else {
            let message = format!("`{}` at offset {} on the host has no member in the shader", own.path, own.offset);
            self.differ(row, "missing in the shader", message);
        }
    }
}

/// The part of a block that `host` stands for, and the stride that its size must be.
fn counterpart<'a>(block: &'a Layout, host: &HostType) -> (Part<'a>, Option<u32>) {
    let whole = Part::root(block);
    let is_block = matches!(&block.shape, Shape::Struct { name: Some(name), .. } if host.is_called(name));
    let sole_element = || {
        let member = whole.child(0).filter(|_| block.members().len() == 1)?;
        let has_it = host.fields().iter().any(|field| plain(&field.name) == plain(&member.path));
        let is_array = matches!(host.unwrapped().shape, HostShape::Array { .. } | HostShape::Opaque);
        match member.layout.array() {
            _ if has_it || is_array => None,
            Some(array) if array.count.is_none() || !member.layout.is_leaf() => {
                Some((member.child(0)?, Some(array.stride)))
            }
            None if !member.layout.is_leaf() => Some((member, None)),
            _ => None,
        }
    };
    (!is_block).then(|| host.namesake_in(block).or_else(sole_element)).flatten().unwrap_or((whole, None))
}

/// Compares sizes alone.
fn fit_size(layout: &Layout, host: &HostType, room: u64) -> value::Fit {
    let (least, size) = (u64::from(layout.size), host.size);
    let rules = if layout.is_leaf() { Rules::Std430 } else { Rules::Std140 };
    let most = layout.extent().next_multiple_of(rules.alignment(layout)).max(room);
    let stride = layout.array().map(|array| array.stride).or(layout.matrix_stride());
    let hint = stride.map(|stride| format!(" with a stride of {stride}")).unwrap_or_default();
    match is_open(layout) || (least..=most).contains(&size) {
        true => Ok(Some("only the size was compared")),
        false => Err(format!(
            "is {layout}{hint} ({} bytes) in the shader, but has {size} bytes on the host",
            layout.extent()
        )),
    }
}

fn mend(wanted: u64, actual: u64, place: &str) -> String {
    let bytes = bytes(wanted.abs_diff(actual));
    if wanted > actual { format!("add {bytes} of padding {place}") } else { format!("remove {bytes} {place}") }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let headings = ["shader", "type", "offset", "size", "host", "type", "offset", "size", ""];
        let mut text = String::new();
        Grid { headings, rows: self.rows.clone() }.write_text(&mut text);
        f.write_str(&text)
    }
}
