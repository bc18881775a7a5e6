//! Finds a type by name in the DWARF of an executable, a library or an object file.

mod types;

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;

use gimli::{
    DwarfFileType, DwarfSections, EndianSlice, RelocateReader, RunTimeEndian, SectionId, UnitOffset, constants,
};
use object::{Object, ObjectSection, ReadCache, RelocationMap};

use self::types::Converter;
use super::HostType;
use crate::Error;

type Reader<'a> = RelocateReader<EndianSlice<'a, RunTimeEndian>, &'a Relocations>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// An entry: the index of its unit, and its offset there.
type Place = (usize, UnitOffset);

const NO_SUCH_TYPE: &str =
    "its DWARF has no such type. Compilers leave out the types that no code uses, and Rust all of them below debug = 2";
const NO_DEBUG_INFORMATION: &str =
    "it has no DWARF; build it with -g, or in Rust with debug = true, and do not strip it";

impl HostType {
    /// Reads a struct from the debug information of C, C++ or Rust. `name` may leave out namespaces and modules.
    pub fn from_binary(path: &Path, name: &str) -> Result<Self, Error> {
        read(path, name).map_err(|cause| Error::new(format!("cannot read `{name}` from {}: {cause}", path.display())))
    }
}

fn read(path: &Path, name: &str) -> Fallible<HostType> {
    let cache = ReadCache::new(File::open(path)?);
    let file = object::File::parse(&cache).map_err(|cause| format!("it is no executable or object file ({cause})"))?;
    let is_split = file.section_by_name(".debug_info.dwo").is_some();
    let sections = DwarfSections::load(|id| -> Fallible<(Cow<[u8]>, Relocations)> {
        let is_needless = matches!(
            id,
            SectionId::DebugLoc
                | SectionId::DebugLocLists
                | SectionId::DebugRanges
                | SectionId::DebugRngLists
                | SectionId::DebugAranges
                | SectionId::DebugMacro
        );
        let name = if is_split { id.dwo_name() } else { Some(id.name()) };
        let Some(section) = name.filter(|_| !is_needless).and_then(|name| file.section_by_name(name)) else {
            return Ok(Default::default());
        };
        let mut relocations = RelocationMap::default();
        // Those that cannot be applied give the addresses of variables, which no type needs.
        section.relocations().for_each(|(offset, relocation)| _ = relocations.add(&file, offset, relocation));
        Ok((section.uncompressed_data()?, Relocations(relocations)))
    })?;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let mut dwarf =
        sections.borrow(|(bytes, relocations)| RelocateReader::new(EndianSlice::new(bytes, endian), relocations));
    if is_split {
        dwarf.file_type = DwarfFileType::Dwo;
    }
    let headers = dwarf.units().chain(dwarf.type_units());
    let units = headers.map(|header| dwarf.unit(header?)).collect::<Result<Vec<_>, _>>()?;
    if units.is_empty() {
        return Err(NO_DEBUG_INFORMATION.into());
    }
    Debug { dwarf: &dwarf, units }.only_definition(name.trim_start_matches("struct ").trim_start_matches("::"))
}

/// An object file's offsets into its other sections are not filled in yet.
#[derive(Debug, Default)]
struct Relocations(RelocationMap);

impl gimli::Relocate for &Relocations {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.0.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        Ok(self.0.relocate(offset as u64, value as u64) as usize)
    }
}

struct Debug<'a> {
    dwarf: &'a gimli::Dwarf<Reader<'a>>,
    units: Vec<gimli::Unit<Reader<'a>>>,
}

impl<'a> Debug<'a> {
    fn name(&self, unit: usize, entry: &Entry<'a>) -> Option<Cow<'a, str>> {
        let name = self.dwarf.attr_string(&self.units[unit], entry.attr_value(constants::DW_AT_name)?).ok()?;
        Some(name.inner().to_string_lossy())
    }

    /// Every unit that uses a type repeats it, but different types of one name cannot be told apart.
    fn only_definition(&self, name: &str) -> Fallible<HostType> {
        let mut found = self.definitions(name)?;
        if found.iter().any(|(full_name, _)| full_name == name) {
            found.retain(|(full_name, _)| full_name == name);
        }
        let (mut converter, mut types) = (Converter::new(self), Vec::<HostType>::new());
        for (name, place) in found {
            let ty = HostType { name, ..HostType::clone(&*converter.convert(place, 0)?) };
            if types.iter().all(|known| !known.is_like(&ty)) {
                types.push(ty);
            }
        }
        match types.len() {
            0 => Err(NO_SUCH_TYPE.into()),
            1 => Ok(types.remove(0)),
            _ => {
                let names: Vec<_> = types.iter().map(|ty| format!("{} ({} bytes)", ty.name, ty.size)).collect();
                Err(format!("several types have that name: {}", names.join(", ")).into())
            }
        }
    }

    /// The types whose full name ends in `name`, with that full name.
    fn definitions(&self, name: &str) -> Fallible<Vec<(String, Place)>> {
        use constants::{
            DW_TAG_class_type, DW_TAG_namespace, DW_TAG_structure_type, DW_TAG_typedef, DW_TAG_union_type,
        };
        let (mut found, suffix) = (Vec::new(), format!("::{name}"));
        for (unit, mut entries) in self.units.iter().map(gimli::Unit::entries).enumerate() {
            let mut scopes: Vec<(isize, Cow<str>)> = Vec::new();
            while let Some(entry) = entries.next_dfs()? {
                scopes.truncate(scopes.partition_point(|(depth, _)| *depth < entry.depth()));
                let is_type = [DW_TAG_structure_type, DW_TAG_class_type, DW_TAG_union_type, DW_TAG_typedef]
                    .contains(&entry.tag());
                let Some(own) = (is_type || entry.tag() == DW_TAG_namespace).then(|| self.name(unit, entry)).flatten()
                else {
                    continue;
                };
                let may_fit = is_type && name.ends_with(&*own) && !entry.has_attr(constants::DW_AT_declaration);
                scopes.push((entry.depth(), own));
                let full_name = may_fit.then(|| scopes.iter().map(|(_, name)| &**name).collect::<Vec<_>>().join("::"));
                found.extend(
                    full_name
                        .filter(|full| full == name || full.ends_with(&suffix))
                        .map(|full| (full, (unit, entry.offset()))),
                );
            }
        }
        Ok(found)
    }
}

impl HostType {
    /// Equal but for the names of types.
    fn is_like(&self, other: &Self) -> bool {
        use super::HostShape::{Array, Struct};
        self.size == other.size
            && match (&self.shape, &other.shape) {
                (Array { element: a, .. }, Array { element: b, .. }) => a.is_like(b),
                (Struct(a), Struct(b)) => {
                    a.len() == b.len()
                        && a.iter()
                            .zip(b)
                            .all(|(a, b)| (&a.name, a.offset) == (&b.name, b.offset) && a.ty.is_like(&b.ty))
                }
                (a, b) => a == b,
            }
    }
}
