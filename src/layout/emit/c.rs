//! Prints structs as C.

use std::fmt::Write;

use softlane_shader::ScalarKind;

use super::{Base, Field, Struct, comment};

/// The keywords of C and C++, and the names that the output itself uses or that compilers define.
pub const RESERVED: &str = "\
    NULL alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class co_await co_return \
    co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int int16_t int32_t int64_t \
    int8_t linux long mutable namespace new noexcept not not_eq nullptr offsetof operator or or_eq private protected \
    public register reinterpret_cast requires restrict return short signed size_t sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename typeof uint16_t \
    uint32_t uint64_t uint8_t union unix unsigned using virtual void volatile wchar_t while xor xor_eq";

pub fn print(structs: &[Struct]) -> String {
    let mut text =
        String::from("// Made by `softlane layout`.\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n");
    for Struct { name, comment: about, fields, size, packing } in structs {
        text.push('\n');
        text.extend(about.iter().map(|about| format!("// {}\n", comment(about))));
        text.extend(packing.map(|alignment| format!("#pragma pack(push, {alignment})\n")));
        let _ = writeln!(text, "typedef struct {name} {{");
        // A flexible array needs a member before it.
        let is_bare_array = matches!(&fields[..], [only] if only.ty.is_open());
        for field in fields {
            let note = field.comment.as_ref().map(|ty| format!(" // {}", comment(ty))).unwrap_or_default();
            let _ = writeln!(text, "    {};{note}", declare(field, if is_bare_array { "1" } else { "" }, structs));
        }
        let _ = writeln!(text, "}} {name};");
        text.extend(packing.map(|_| "#pragma pack(pop)\n"));
        for Field { name: field, offset, .. } in fields.iter().filter(|field| field.comment.is_some()) {
            let _ = writeln!(text, "static_assert(offsetof({name}, {field}) == {offset}, \"the offset of {field}\");");
        }
        if !is_bare_array {
            let _ = writeln!(text, "static_assert(sizeof({name}) == {size}, \"the size of {name}\");");
        }
    }
    text
}

/// `open` is the length of a runtime array.
fn declare(field: &Field, open: &str, structs: &[Struct]) -> String {
    let base = match field.ty.base {
        Base::Struct(index) => format!("struct {}", structs[index].name),
        Base::Scalar(scalar) => match scalar.kind {
            ScalarKind::Float => scalar.to_string(),
            ScalarKind::Signed => format!("int{}_t", scalar.bits),
            ScalarKind::Unsigned | ScalarKind::Bool => format!("uint{}_t", scalar.bits),
        },
    };
    let lengths =
        field.ty.dimensions.iter().map(|length| length.map_or(format!("[{open}]"), |length| format!("[{length}]")));
    format!("{base} {}{}", field.name, lengths.collect::<String>())
}
