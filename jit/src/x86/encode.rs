//! Lays out the blocks and encodes them, after the constants.

use iced_x86::{Code, Encoder, IcedError, Instruction, OpKind, Register};

use super::allocate::{Allocation, CALLEE_SAVED, Item, Place};
use super::forms::{LOAD, STORE};
use super::inst::{Arg, Base, Class, FRAME, Index, Inst, Mark, Mem, Opcode, Reg, Size, TEMP, args};
use super::machine::{Exit, Label, Machine};

/// Position-independent bytes: constants, then code.
pub struct Image {
    pub bytes: Vec<u8>,
    pub entry: usize,
}

pub fn encode(machine: &Machine, allocation: &Allocation) -> Result<Image, IcedError> {
    let mut bytes = machine.pool.clone();
    bytes.resize(bytes.len().next_multiple_of(64), 0);
    let entry = bytes.len();
    let mut encoder = Encoder::new(64);
    encoder.set_buffer(bytes);

    let saved = (0..16).filter(|number| (allocation.generals & CALLEE_SAVED) >> number & 1 != 0);
    let saved = saved.map(|id| register(Reg { id, size: Size::Qword })).chain([FRAME]).collect();
    let (targets, branches, detours) = (vec![0; machine.blocks.len()], Vec::new(), Vec::new());
    let mut writer = Writer { machine, allocation, encoder, position: entry, saved, targets, branches, detours };
    writer.blocks()?;
    for (insts, marks) in std::mem::take(&mut writer.detours) {
        writer.insts(insts, marks)?;
    }
    let mut bytes = writer.encoder.take_buffer();
    for (end, target) in writer.branches {
        bytes[end - 4..end].copy_from_slice(&(writer.targets[target] as i32 - end as i32).to_le_bytes());
    }
    Ok(Image { bytes, entry })
}

struct Writer<'a> {
    machine: &'a Machine,
    allocation: &'a Allocation,
    encoder: Encoder,
    position: usize,
    saved: Vec<Register>,
    /// Where each block starts, and then where the marks of nodes are.
    targets: Vec<usize>,
    /// Where each branch ends, and the index of its target.
    branches: Vec<(usize, usize)>,
    /// The instructions that are put off until the end, with the index of their node's first mark.
    detours: Vec<(&'a [Inst], usize)>,
}

fn register(Reg { id, size }: Reg) -> Register {
    let first = match size {
        // The names of the high bytes lie between those of the first four registers and the rest.
        Size::Byte if id >= 4 => Register::AH,
        Size::Byte => Register::AL,
        Size::Word => Register::AX,
        Size::Dword => Register::EAX,
        Size::Qword => Register::RAX,
        Size::Xmm => Register::XMM0,
        Size::Ymm => Register::YMM0,
        Size::Zmm => Register::ZMM0,
        Size::Mask => Register::K0,
    };
    first + id
}

impl Writer<'_> {
    fn blocks(&mut self) -> Result<(), IcedError> {
        let machine = self.machine;
        for register in self.saved.clone() {
            self.plain(Code::Push_r64, args![register])?;
        }
        self.plain(Code::Mov_r64_rm64, args![FRAME, Register::R8])?;

        // A block that only jumps forward is left out, and branches to it go to where it would.
        let mut destinations: Vec<usize> = (0..machine.blocks.len()).collect();
        let is_bare = |index: usize| self.allocation.blocks[index].is_empty();
        for (index, block) in machine.blocks.iter().enumerate().skip(1).rev() {
            if let Exit::Jump(label, _) = block.exit
                && let target = machine.labels[label].block
                && is_bare(index)
                && (target > index || !is_bare(target))
            {
                destinations[index] = destinations[target];
            }
        }
        let destination = |label: Label| destinations[machine.labels[label].block];
        let mut order: Vec<usize> = (0..destinations.len()).filter(|&index| destinations[index] == index).collect();
        order.sort_by_key(|&index| machine.blocks[index].cold);

        for (rank, &index) in order.iter().enumerate() {
            self.targets[index] = self.position;
            self.body(index)?;
            let next = order.get(rank + 1).copied();
            let otherwise = match machine.blocks[index].exit {
                Exit::Jump(label, _) => destination(label),
                Exit::Branch(flag, labels) => {
                    let [yes, no] = labels.map(destination);
                    let (flag, yes, no) = if Some(yes) == next { (flag.not(), no, yes) } else { (flag, yes, no) };
                    self.branch(flag.branch(), yes)?;
                    no
                }
                Exit::Return => {
                    self.epilogue()?;
                    continue;
                }
            };
            if Some(otherwise) != next {
                self.branch(Code::Jmp_rel32_64, otherwise)?;
            }
        }
        Ok(())
    }

    fn epilogue(&mut self) -> Result<(), IcedError> {
        for register in self.saved.clone().into_iter().rev() {
            self.plain(Code::Pop_r64, args![register])?;
        }
        self.plain(Code::VEX_Vzeroupper, &[])?;
        self.plain(Code::Retnq, &[])
    }

    fn branch(&mut self, code: Code, target: usize) -> Result<(), IcedError> {
        self.write(&Instruction::with_branch(code, 0)?)?;
        self.branches.push((self.position, target));
        Ok(())
    }

    fn body(&mut self, block: usize) -> Result<(), IcedError> {
        self.allocation.blocks[block].iter().try_for_each(|item| match *item {
            Item::Copy { class, from, to } => self.copy(class, from, to),
            Item::Insts(ref range) => {
                let (mut insts, marks) =
                    (&self.machine.insts[range.start as usize..range.end as usize], self.targets.len());
                if let Some(start) = insts.iter().position(|inst| inst.mark() == Some(Mark::Detour)) {
                    self.targets.resize(marks + Mark::COUNT, 0);
                    self.detours.push((&insts[start..], marks));
                    insts = &insts[..start];
                }
                self.insts(insts, marks)
            }
        })
    }

    fn insts(&mut self, insts: &[Inst], marks: usize) -> Result<(), IcedError> {
        for inst in insts {
            match (inst.mark(), &inst.args[..]) {
                (Some(mark), _) => self.targets[marks + mark as usize] = self.position,
                (None, &[Arg::Mark(mark)]) => self.branch(inst.code, marks + mark as usize)?,
                (None, _) => self.inst(inst)?,
            }
        }
        Ok(())
    }

    fn copy(&mut self, class: Class, from: Place, to: Place) -> Result<(), IcedError> {
        let isa = self.machine.isa;
        let (size, load, store) = match class {
            Class::General => (Size::Qword, Code::Mov_r64_rm64, Code::Mov_rm64_r64),
            Class::Vector => (isa.full(), LOAD.code(isa), STORE.code(isa)),
            Class::Mask => (Size::Mask, Code::VEX_Kmovw_kr_km16, Code::VEX_Kmovw_m16_kr),
        };
        let operands = [to, from].map(|place| match place {
            Place::Register(number) => Arg::Reg(Reg { id: number.into(), size }),
            Place::Slot(id) => Arg::Mem(Mem::new(Base::Slot(id), 0)),
            Place::Frame(offset) => Arg::Mem(Mem::new(Base::Frame, offset)),
        });
        self.plain(if matches!(to, Place::Register(_)) { load } else { store }, &operands)
    }

    fn plain(&mut self, code: Code, args: &[Arg]) -> Result<(), IcedError> {
        self.inst(&Inst::new(code, args))
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), IcedError> {
        let mut out = Instruction::default();
        out.set_code(inst.code);
        out.set_op_mask(inst.mask.map_or(Register::None, register));
        out.set_zeroing_masking(inst.zeroing);
        out.set_has_lock_prefix(inst.lock);
        for (index, &arg) in (0..).zip(&inst.args) {
            let arg = match arg {
                Arg::Reg(reg) => Arg::Fixed(register(reg)),
                Arg::Word(reg, word) => {
                    Arg::Mem(Mem::new(Base::Frame, self.allocation.slots[reg.index()] + 4 * i32::from(word)))
                }
                Arg::Mem(Mem { base: Base::Slot(id), .. }) => {
                    Arg::Mem(Mem::new(Base::Frame, self.allocation.slots[id as usize]))
                }
                _ => arg,
            };
            let kind = match arg {
                Arg::Reg(_) | Arg::Spillable(_) | Arg::Word(..) | Arg::Mark(_) => {
                    unreachable!("{arg:?} has been resolved")
                }
                Arg::Fixed(register) => {
                    out.set_op_register(index, register);
                    OpKind::Register
                }
                Arg::Mem(mem) | Arg::Broadcast(mem) => {
                    out.set_memory_base(match mem.base {
                        Base::Reg(reg) => register(reg),
                        Base::Frame | Base::Slot(_) => FRAME,
                        Base::Temp => TEMP,
                        Base::Pool => Register::RIP,
                    });
                    out.set_memory_index(match mem.index {
                        Index::None => Register::None,
                        Index::Reg(reg) => register(reg),
                        Index::Temp => TEMP,
                    });
                    out.set_memory_index_scale(mem.scale.into());
                    // A size of one asks for the shortest displacement that fits.
                    out.set_memory_displ_size(if mem.base == Base::Pool { 8 } else { (mem.displacement != 0).into() });
                    out.set_memory_displacement64(i64::from(mem.displacement) as u64);
                    out.set_is_broadcast(matches!(arg, Arg::Broadcast(_)));
                    OpKind::Memory
                }
                Arg::Imm8(bits) => {
                    out.set_immediate8(bits);
                    OpKind::Immediate8
                }
                Arg::Imm32(bits) => {
                    out.set_immediate32(bits as u32);
                    let first = out.op0_register();
                    if (Register::RAX..=Register::R15).contains(&first) {
                        OpKind::Immediate32to64
                    } else {
                        OpKind::Immediate32
                    }
                }
                Arg::Imm64(bits) => {
                    out.set_immediate64(bits);
                    OpKind::Immediate64
                }
            };
            out.set_op_kind(index, kind);
        }
        self.write(&out)
    }

    fn write(&mut self, instruction: &Instruction) -> Result<(), IcedError> {
        self.position += self.encoder.encode(instruction, self.position as u64)?;
        Ok(())
    }
}
