//! The way out of generated code. It keeps every register, so a call that is never made costs the allocator nothing.

use std::arch::naked_asm;

use super::Isa;
use crate::native::call_host;

/// Defines a function that takes the operands of a call from the stack, where they were pushed in order. It changes
/// only `rax` and the flags.
macro_rules! gate {
    ($name:ident, $registers:literal, [$($save:literal),*], [$($restore:literal),*]) => {
        #[unsafe(naked)]
        unsafe extern "sysv64" fn $name() {
            naked_asm!(
                "push rbp", "mov rbp, rsp",
                ".irp name, rcx, rdx, rsi, rdi, r8, r9, r10, r11", "push \\name", ".endr",
                concat!("sub rsp, 64 * ", $registers), "and rsp, -64",
                $($save,)*
                "vzeroupper",
                "mov r8, [rbp + 48]", "mov rdi, [rbp + 40]", "mov rsi, [rbp + 32]", "mov rdx, [rbp + 24]",
                "mov rcx, [rbp + 16]",
                "call {call_host}",
                $($restore,)*
                "lea rsp, [rbp - 64]",
                ".irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbp", "pop \\name", ".endr",
                "ret 40",
                call_host = sym call_host,
            )
        }
    };
}

gate!(
    avx2,
    16,
    [".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "vmovaps [rsp + 32 * \\n], ymm\\n", ".endr"],
    [".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "vmovaps ymm\\n, [rsp + 32 * \\n]", ".endr"]
);

gate!(
    avx512,
    33,
    [
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "vmovaps [rsp + 64 * \\n], zmm\\n",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7",
        "kmovq [rsp + 2048 + 8 * \\n], k\\n",
        ".endr"
    ],
    [
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "vmovaps zmm\\n, [rsp + 64 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7",
        "kmovq k\\n, [rsp + 2048 + 8 * \\n]",
        ".endr"
    ]
);

/// The address of the gate for code of this instruction set.
pub fn gate(isa: Isa) -> u64 {
    let gate: unsafe extern "sysv64" fn() = if isa == Isa::Avx512 { avx512 } else { avx2 };
    gate as usize as u64
}
