//! Local variables that are used before they are written.

use softlane::check::Kind::UnwrittenMemory;

use crate::harness::{Compute, compute, draw, finds, is_clean};

const HIT: &str = "bool hit(uint i, out float t) { if (i % 2 == 0) return false; t = 1; return true; }";

#[test]
fn the_use_of_an_unwritten_variable_is_found() {
    let sum = "uint sum;\nfor (uint k = 0; k < data.v[70]; k++)\nsum += k;\ndata.v[i] = sum;";
    finds(compute("", sum), UnwrittenMemory, &["use of `sum`", "sum += k"]);
    finds(compute("", "uint x; if (i != 5) x = 1; data.v[i] = x;"), UnwrittenMemory, &["`x`", "invocation (5, 0, 0)"]);
    finds(
        compute("", "uint a[50]; for (uint k = 0; k < 49; k++) a[k] = k; data.v[i] = a[i % 50];"),
        UnwrittenMemory,
        &["`a[49]`"],
    );
    finds(
        compute("", "uint a[3]; a[i % 2] = 1; if (a[1] > 0) data.v[i] = 1;"),
        UnwrittenMemory,
        &["`a[1]`", "32 times"],
    );
    let nested = "struct S { double d; vec3 v; }; S global;";
    finds(
        compute(nested, "global.d = 1; global.v.xy = vec2(1); S copy = global; data.v[i] = uint(length(copy.v));"),
        UnwrittenMemory,
        &["`global.v.z`"],
    );
    finds(
        compute("uint twice(uint x) {\nreturn 2 * x;\n}", "uint y; data.v[i] = twice(y);"),
        UnwrittenMemory,
        &["`y`", "in `twice`"],
    );
    finds(
        compute("uint get(uint i) { uint r; if (i > 0) r = 1; return r; }", "data.v[i] = get(i);"),
        UnwrittenMemory,
        &["`r`"],
    );
    let fragment = "layout(location = 0) out vec4 color; void main() { vec4 c; c.rgb = vec3(1); color = c; }";
    finds(draw(&[("fragment", fragment)]), UnwrittenMemory, &["`c.w`", "64 times"]);
}

#[test]
fn an_image_uses_only_the_channels_that_it_has() {
    let with = |body| Compute {
        buffers: "IMAGE a FORMAT R32G32_UINT DIM_2D WIDTH 64 HEIGHT 1 FILL 0",
        bindings: "BIND BUFFER a AS storage_image DESCRIPTOR_SET 0 BINDING 1",
        ..compute("layout(binding = 1, rg32ui) uniform uimage2D target;", body)
    };
    is_clean(with("uvec4 v; v.xy = uvec2(i); imageStore(target, ivec2(i, 0), v);"));
    finds(with("uvec4 v; v.x = i; imageStore(target, ivec2(i, 0), v);"), UnwrittenMemory, &["`v.y`"]);
    finds(with("ivec2 at; at.x = int(i); imageStore(target, at, uvec4(i));"), UnwrittenMemory, &["`at.y`"]);
}

#[test]
fn copies_of_unwritten_values_are_no_mistake() {
    is_clean(compute(HIT, "float t; if (hit(i, t)) data.v[i] = uint(t);"));
    is_clean(compute(
        HIT,
        "float t; bool is_hit = hit(i, t); if (is_hit && t < 2) data.v[i] = 1; if (!is_hit || t > 2) data.v[i] = 2;",
    ));
    is_clean(compute(HIT, "float t, none = 0; bool is_hit = hit(i, t); data.v[i] = uint(is_hit ? t : none);"));
    is_clean(compute("", "uvec4 v; v.xy = uvec2(i); uvec2 w = v.yx; data.v[i] = w.x + (v.xy * 2).y;"));
    is_clean(compute(
        "struct S { uint a, b; }; S make() { S s; s.a = 1; return s; }",
        "S s = make(); data.v[i] = s.a;",
    ));
    is_clean(compute("", "float whole; data.v[i] = uint(modf(float(i), whole) + whole);"));
    let by_halves = "layout(location = 0) out vec4 color;
        void main() { vec4 old = color; old.xy = vec2(1); color = old; color.zw = vec2(0); }";
    is_clean(draw(&[("fragment", by_halves)]));
    finds(compute(HIT, "float t; hit(i, t); data.v[i] = uint(t);"), UnwrittenMemory, &["32 times"]);
}
