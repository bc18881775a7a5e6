//! The decoration collector: the only code that reads names and annotations.

use rspirv::spirv::{Decoration, Op};
use smallvec::SmallVec;

use super::{Id, IdMap, Instruction};
use crate::error::{Result, malformed};

/// SPIR-V's limit on the members of a struct.
const MAX_MEMBERS: u32 = 16383;

/// Everything said about one id, or about one member of a struct.
#[derive(Clone, Debug, Default)]
pub(crate) struct Decorations {
    pub name: Option<Box<str>>,
    /// Each decoration with its first operand; none that matters here has a second.
    entries: SmallVec<[(Decoration, u32); 3]>,
}

static UNDECORATED: Decorations = Decorations { name: None, entries: SmallVec::new_const() };

impl Decorations {
    pub fn get(&self, decoration: Decoration) -> Option<u32> {
        self.entries.iter().find(|entry| entry.0 == decoration).map(|entry| entry.1)
    }

    pub fn has(&self, decoration: Decoration) -> bool {
        self.get(decoration).is_some()
    }

    /// Adds the decoration that `operands` spell. Unknown ones come with capabilities, which are checked elsewhere.
    fn add(&mut self, operands: Instruction) {
        self.entries.extend(Decoration::from_u32(operands.word(0)).map(|kind| (kind, operands.word(1))));
    }
}

#[derive(Debug, Default)]
struct Target {
    own: Decorations,
    members: Vec<Decorations>,
}

/// Direct and group decorations, merged for each id and member.
#[derive(Debug)]
pub(crate) struct Collector {
    bound: u32,
    targets: IdMap<Target>,
}

impl Collector {
    /// Collects from a module's debug and annotation instructions, in whichever order they come.
    pub fn collect<'a>(bound: u32, annotations: impl Iterator<Item = Instruction<'a>> + Clone) -> Result<Self> {
        let mut collector = Self { bound, targets: IdMap::default() };
        for step in [Self::add_direct, Self::apply_group] {
            for instruction in annotations.clone() {
                step(&mut collector, instruction).map_err(|error| error.at(instruction))?;
            }
        }
        Ok(collector)
    }

    pub fn of(&self, id: Id) -> &Decorations {
        self.targets.get(id).map_or(&UNDECORATED, |target| &target.own)
    }

    pub fn of_member(&self, id: Id, member: usize) -> &Decorations {
        self.targets.get(id).and_then(|target| target.members.get(member)).unwrap_or(&UNDECORATED)
    }

    fn add_direct(&mut self, instruction: Instruction) -> Result<()> {
        let (id, member) = (instruction.id(0), instruction.word(1));
        match instruction.op {
            Op::Name => self.target(id)?.own.name = Some(instruction.string(1).0.into()),
            Op::MemberName => self.member(id, member)?.name = Some(instruction.string(2).0.into()),
            Op::Decorate | Op::DecorateId => self.target(id)?.own.add(instruction.skip(1)),
            Op::MemberDecorate => self.member(id, member)?.add(instruction.skip(2)),
            _ => {}
        }
        Ok(())
    }

    fn apply_group(&mut self, instruction: Instruction) -> Result<()> {
        let group = |collector: &Self| collector.of(instruction.id(0)).entries.clone();
        match instruction.op {
            Op::GroupDecorate => {
                let entries = group(self);
                for id in instruction.ids_from(1) {
                    self.target(id)?.own.entries.extend_from_slice(&entries);
                }
            }
            Op::GroupMemberDecorate => {
                let entries = group(self);
                for pair in instruction.words_from(1).chunks_exact(2) {
                    self.member(Id(pair[0]), pair[1])?.entries.extend_from_slice(&entries);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn target(&mut self, id: Id) -> Result<&mut Target> {
        if id.0 >= self.bound {
            return Err(malformed!("{id} is past the id bound"));
        }
        Ok(self.targets.get_or_default(id))
    }

    fn member(&mut self, id: Id, member: u32) -> Result<&mut Decorations> {
        if member >= MAX_MEMBERS {
            return Err(malformed!("no struct has a member {member}"));
        }
        let members = &mut self.target(id)?.members;
        if members.len() <= member as usize {
            members.resize_with(member as usize + 1, Default::default);
        }
        Ok(&mut members[member as usize])
    }
}
