//! DWARF's entries to [`HostType`]s.

#![expect(non_upper_case_globals, reason = "DWARF's own names")]

use std::collections::HashMap;
use std::sync::Arc;

use gimli::constants::*;
use gimli::{AttributeValue, Operation, UnitType};
use softlane_shader::ScalarKind;

use super::{Debug, Entry, Fallible, Place};
use crate::layout::host::{HostField, HostShape, HostType};

const MAX_DEPTH: usize = 128;
/// Far beyond any buffer, and small enough that sums of offsets cannot overflow.
const MAX_SIZE: u64 = 1 << 40;

pub struct Converter<'d, 'a> {
    debug: &'d Debug<'a>,
    known: HashMap<Place, Arc<HostType>>,
}

fn number(entry: &Entry, attribute: DwAt) -> Option<u64> {
    entry.attr_value(attribute)?.udata_value().filter(|&number| number <= MAX_SIZE)
}

impl<'d, 'a> Converter<'d, 'a> {
    pub fn new(debug: &'d Debug<'a>) -> Self {
        Self { debug, known: HashMap::new() }
    }

    pub fn convert(&mut self, place: Place, depth: usize) -> Fallible<Arc<HostType>> {
        if depth > MAX_DEPTH {
            return Err(format!("its types are nested more than {MAX_DEPTH} deep").into());
        }
        if !self.known.contains_key(&place) {
            let ty = self.decode(place, depth + 1)?;
            self.known.insert(place, Arc::new(ty));
        }
        Ok(self.known[&place].clone())
    }

    fn decode(&mut self, place @ (unit, offset): Place, depth: usize) -> Fallible<HostType> {
        let entry = self.debug.units[unit].entry(offset)?;
        let name = self.debug.name(unit, &entry).map(String::from);
        let size = number(&entry, DW_AT_byte_size);
        let scalar = |kind, size, name: &str| HostType { name: name.into(), size, shape: HostShape::Scalar(kind) };
        Ok(match entry.tag() {
            _ if entry.has_attr(DW_AT_signature) => {
                HostType::clone(&*self.follow(unit, &entry, DW_AT_signature, depth)?)
            }
            DW_TAG_base_type => {
                let kind = match entry.attr_value(DW_AT_encoding) {
                    Some(AttributeValue::Encoding(DW_ATE_float)) => ScalarKind::Float,
                    Some(AttributeValue::Encoding(DW_ATE_boolean)) => ScalarKind::Bool,
                    Some(AttributeValue::Encoding(DW_ATE_signed | DW_ATE_signed_char)) => ScalarKind::Signed,
                    _ => ScalarKind::Unsigned,
                };
                scalar(kind, size.unwrap_or(0), &name.unwrap_or_default())
            }
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                let size = size.unwrap_or(self.debug.units[unit].encoding().address_size.into());
                scalar(ScalarKind::Unsigned, size, name.as_deref().unwrap_or("pointer"))
            }
            // An enumeration serves for signed and unsigned integers alike, as a Boolean does.
            DW_TAG_enumeration_type => scalar(ScalarKind::Bool, size.unwrap_or(4), name.as_deref().unwrap_or("enum")),
            DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_atomic_type | DW_TAG_restrict_type => {
                let inner = self.follow(unit, &entry, DW_AT_type, depth)?;
                HostType { name: name.unwrap_or_else(|| inner.name.clone()), ..HostType::clone(&inner) }
            }
            DW_TAG_array_type => self.array(place, &entry, depth)?,
            // The unit that defines a class may be another.
            _ if entry.has_attr(DW_AT_declaration) => {
                let name = name.unwrap_or_default();
                let definitions = self.debug.definitions(&name)?;
                let lacking = || format!("`{name}` is only declared there; with Clang, add -fstandalone-debug");
                let is_class = |(unit, offset): &Place| {
                    self.debug.units[*unit].entry(*offset).is_ok_and(|e| e.tag() != DW_TAG_typedef)
                };
                let place = definitions.into_iter().map(|(_, place)| place).find(is_class).ok_or_else(lacking)?;
                HostType::clone(&*self.convert(place, depth)?)
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type => {
                let fields = self.fields(place, entry.tag() == DW_TAG_union_type, depth)?;
                HostType {
                    name: name.unwrap_or("struct".into()),
                    size: size.unwrap_or(0),
                    shape: HostShape::Struct(fields),
                }
            }
            tag => return Err(format!("it holds a {tag}, which no buffer can").into()),
        })
    }

    /// The type that an attribute refers to.
    fn follow(&mut self, unit: usize, entry: &Entry, attribute: DwAt, depth: usize) -> Fallible<Arc<HostType>> {
        let mut units = self.debug.units.iter().enumerate();
        let place = match entry.attr_value(attribute) {
            Some(AttributeValue::UnitRef(offset)) => Some((unit, offset)),
            Some(AttributeValue::DebugInfoRef(at)) => units.find_map(|(i, unit)| Some((i, at.to_unit_offset(unit)?))),
            Some(AttributeValue::DebugTypesRef(wanted)) => units.find_map(|(index, unit)| match unit.type_() {
                UnitType::Type { type_signature, type_offset } if type_signature == wanted => {
                    Some((index, type_offset))
                }
                _ => None,
            }),
            _ => None,
        };
        self.convert(place.ok_or("a part of the type is described in another file, or not at all")?, depth)
    }

    fn children(&self, (unit, offset): Place) -> Fallible<Vec<Entry<'a>>> {
        let mut tree = self.debug.units[unit].entries_tree(Some(offset))?;
        let (mut children, mut entries) = (tree.root()?.children(), Vec::new());
        while let Some(child) = children.next()? {
            entries.push(child.entry().clone());
        }
        Ok(entries)
    }

    fn array(&mut self, place: Place, entry: &Entry, depth: usize) -> Fallible<HostType> {
        let mut ty = HostType::clone(&*self.follow(place.0, entry, DW_AT_type, depth)?);
        for range in
            self.children(place)?.iter().rev().filter(|child| child.tag() == DW_TAG_subrange_type).take(MAX_DEPTH)
        {
            let count =
                number(range, DW_AT_count).or(number(range, DW_AT_upper_bound).map(|last| last + 1)).unwrap_or(0);
            let size = ty.size.checked_mul(count).filter(|&size| size <= MAX_SIZE).ok_or("an array is too large")?;
            let (base, inner) = ty.name.split_at(ty.name.find('[').unwrap_or(ty.name.len()));
            let name = format!("{base}[{count}]{inner}");
            ty = HostType { name, size, shape: HostShape::Array { element: Arc::new(ty), count } };
        }
        // A SIMD vector of three takes the room of four.
        Ok(HostType { size: number(entry, DW_AT_byte_size).unwrap_or(ty.size), ..ty })
    }

    /// The fields of bases and of nameless members count as the struct's own. A union stands for its largest member.
    fn fields(&mut self, place @ (unit, _): Place, is_union: bool, depth: usize) -> Fallible<Vec<HostField>> {
        let mut members = Vec::new();
        for child in self.children(place)? {
            let is_static = child.has_attr(DW_AT_declaration) || child.has_attr(DW_AT_external);
            if matches!(child.tag(), DW_TAG_member | DW_TAG_inheritance) && !is_static {
                members.push((self.debug.name(unit, &child), self.member(unit, &child, depth)?));
            }
        }
        if is_union {
            members = members.into_iter().rev().max_by_key(|(_, (_, ty))| ty.size).into_iter().collect();
        }
        let fields = members.into_iter().flat_map(|(name, (offset, ty))| match name {
            Some(name) => vec![HostField { name: name.into(), offset, ty }],
            None => {
                ty.fields().iter().map(|field| HostField { offset: offset + field.offset, ..field.clone() }).collect()
            }
        });
        Ok(fields.collect())
    }

    /// The offset and type of a member.
    fn member(&mut self, unit: usize, entry: &Entry<'a>, depth: usize) -> Fallible<(u64, Arc<HostType>)> {
        let ty = self.follow(unit, entry, DW_AT_type, depth)?;
        let offset = match entry.attr_value(DW_AT_data_member_location) {
            // DWARF 2 has an expression here, and so has a virtual base.
            Some(AttributeValue::Exprloc(mut code)) => {
                match Operation::parse(&mut code.0, self.debug.units[unit].encoding())? {
                    Operation::PlusConstant { value } => value.min(MAX_SIZE),
                    _ => return Err("it has a virtual base, whose offset is not fixed".into()),
                }
            }
            _ => number(entry, DW_AT_data_member_location)
                .or(number(entry, DW_AT_data_bit_offset).map(|bit| bit / 8))
                .unwrap_or(0),
        };
        let Some(bits) = number(entry, DW_AT_bit_size).filter(|&bits| bits != 8 * ty.size) else {
            return Ok((offset, ty));
        };
        // A bit field holds no whole scalar, so it agrees with nothing.
        let shape = HostShape::Struct(Vec::new());
        Ok((offset, Arc::new(HostType { name: format!("{} : {bits}", ty.name), size: bits.div_ceil(8), shape })))
    }
}
