//! Prints structs as Rust.

use std::fmt::Write;

use softlane_shader::ScalarKind;

use super::{Base, Struct, Type, comment};

pub const RESERVED: &str = "\
    _ Self abstract as async await become box break bytemuck const continue core crate do dyn else enum extern f32 \
    f64 false final fn for gen i16 i32 i64 i8 if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof u16 u32 u64 u8 unsafe unsized use usize virtual where \
    while yield";

pub fn print(structs: &[Struct]) -> String {
    let mut text = String::from(
        "// Made by `softlane layout`, for bytemuck with its features `derive` and `min_const_generics`.\n",
    );
    for Struct { name, comment: about, fields, size, packing } in structs {
        text.push('\n');
        text.extend(about.iter().map(|about| format!("/// `{}`\n", comment(about))));
        let packing = packing.map(|alignment| format!(", packed({alignment})")).unwrap_or_default();
        let _ = writeln!(text, "#[repr(C{packing})]\n#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]");
        if !name.starts_with(char::is_uppercase) || name.contains('_') {
            text += "#[allow(non_camel_case_types)]\n";
        }
        if fields.iter().any(|field| field.name.contains(char::is_uppercase) || field.name.contains("__")) {
            text += "#[allow(non_snake_case)]\n";
        }
        let _ = writeln!(text, "pub struct {name} {{");
        for field in fields {
            let note = if field.ty.is_open() { ": its elements follow the struct" } else { "" };
            text.extend(field.comment.iter().map(|ty| format!("    /// `{}`{note}\n", comment(ty))));
            let _ = writeln!(text, "    pub {}: {},", field.name, spell(&field.ty, structs));
        }
        text += "}\n";
        for field in fields.iter().filter(|field| field.comment.is_some()) {
            let _ = writeln!(
                text,
                "const _: () = assert!(core::mem::offset_of!({name}, {}) == {});",
                field.name, field.offset
            );
        }
        let _ = writeln!(text, "const _: () = assert!(core::mem::size_of::<{name}>() == {size});");
    }
    text
}

fn spell(ty: &Type, structs: &[Struct]) -> String {
    let base = match ty.base {
        Base::Struct(index) => structs[index].name.clone(),
        Base::Scalar(scalar) => match scalar.kind {
            ScalarKind::Float => format!("f{}", scalar.bits),
            ScalarKind::Signed => format!("i{}", scalar.bits),
            ScalarKind::Unsigned | ScalarKind::Bool => format!("u{}", scalar.bits),
        },
    };
    ty.dimensions.iter().rfold(base, |element, length| format!("[{element}; {}]", length.unwrap_or(0)))
}
