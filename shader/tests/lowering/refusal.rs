//! A bad module gives an error that says why, and never a panic.

use softlane_shader::Stage;

use crate::harness::{assembly, kernel, mapping, shader};

#[test]
fn errors_name_their_cause() {
    for (body, cause) in [
        ("%r = OpFunctionCall %void %main\nOpReturn", "calls itself"),
        ("%r = OpFAdd %float %i %i\nOpReturn", "wrong type, in %"),
        ("OpBranch %again\n%again = OpLabel\nOpBranch %again", "heads no loop"),
        ("%p = OpAccessChain %word_pointer %out %c1 %i\nOpReturn", "no such member"),
        ("OpStore %index %c1\nOpReturn", "read-only"),
    ] {
        let message = shader(&assembly("", "", body), Stage::Compute).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_modules_are_refused_or_lowered() {
    let original = mapping(
        16,
        "shared uint s[8]; struct S { mat2 m; double d; };",
        "S a[12]; vec3 v = vec3(x, y, 1);
        for (int j = 0; j < 3; j++) { a[x].m[j % 2] = normalize(v).xy * a[y].m; if (j > y) break; }
        switch (y) { case 1: atomicAdd(s[x], subgroupAdd(x)); case 2: barrier(); a[1].d = ldexp(double(x), int(y)); }
        while (x > 3) x = bitfieldExtract(x, 1, 9) / y;
        return packHalf2x16(inverse(a[x].m)[1]) + uint(a[y].d) + uint(any(lessThan(v, v.zxy * v + 1.0)));",
    );
    let (mut seed, mut refused) = (1u64, 0);
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    let rounds = std::env::var("SOFTLANE_TEST_ROUNDS").map_or(4000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let (mut words, at) = (original.clone(), 5 + random(original.len() - 5));
        words[at] = match random(3) {
            0 => words[at] ^ 1 << random(32),
            1 => words[at].wrapping_add(random(9) as u32).wrapping_sub(4),
            _ => random(original[3] as usize) as u32,
        };
        match shader(&words, Stage::Compute) {
            Ok(shader) if shader.modes().local_size[0] > 1024 => {}
            Ok(shader) => drop(kernel(&shader, 16, 2).map(softlane_ir::lower)),
            Err(_) => refused += 1,
        }
    }
    assert!((rounds / 10..rounds).contains(&refused), "{refused} of {rounds} were refused");
}
