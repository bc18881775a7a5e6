//! WebGL zeroes a local variable each time that its declaration runs. Shadertoy code counts on it, in inner loops such
//! as `for (float i; i++ < 9.;)`, and SPIR-V no longer shows where a variable was declared.

use super::dialect::words;

/// Gives an initializer to each local number, vector and matrix that has none. `text` has been preprocessed.
pub fn zero_locals(text: &str) -> String {
    let mut start = 0;
    let mut tokens = Vec::new();
    for line in text.split_inclusive('\n') {
        if !line.trim_start().starts_with('#') {
            tokens.extend(words(line).into_iter().map(|(at, word)| (start + at + word.len(), word)));
        }
        start += line.len();
    }
    let word = |index: usize| tokens.get(index).map_or("", |&(_, word)| word);

    // For each open brace, whether it holds statements rather than members.
    let mut braces: Vec<bool> = Vec::new();
    // The type of the declaration in progress, and how deep inside brackets its initializer is.
    let mut declaration: Option<(&str, u32)> = None;
    let (mut zeroed, mut done) = (String::new(), 0);
    for (index, &(end, token)) in tokens.iter().enumerate() {
        let before = |distance| index.checked_sub(distance).map_or("", word);
        match (token, &mut declaration) {
            ("(" | "[" | "{", Some((_, depth))) => *depth += 1,
            (")" | "]" | "}", Some((_, depth @ 1..))) => *depth -= 1,
            (";" | ")", _) => declaration = None,
            ("{", None) => {
                let is_struct = before(1) == "struct" || before(2) == "struct";
                braces.push(!is_struct && (before(1) == ")" || braces.last() == Some(&true)));
            }
            ("}", None) => _ = braces.pop(),
            (_, None) if braces.last() == Some(&true) && is_type(token) && !matches!(word(index + 1), "(" | "[") => {
                declaration = Some((token, 0));
            }
            (_, Some((ty, 0))) if [*ty, ","].contains(&before(1)) && matches!(word(index + 1), "," | ";") => {
                zeroed.extend([&text[done..end], " = ", ty, "(0)"]);
                done = end;
            }
            _ => {}
        }
    }
    zeroed + &text[done..]
}

fn is_type(word: &str) -> bool {
    let size = word.trim_start_matches(['i', 'u', 'b']).strip_prefix("vec").or(word.strip_prefix("mat"));
    let is_size = |size: &str| size.split('x').all(|length| matches!(length, "2" | "3" | "4"));
    matches!(word, "float" | "int" | "uint" | "bool") || size.is_some_and(is_size)
}

#[cfg(test)]
mod tests {
    use super::zero_locals;

    #[test]
    fn only_locals_without_a_value_change() {
        let kept =
            "uniform U { float a, b; }; float g; struct S { vec2 m; }; float f(int p, int q);\n#line 1 \"a{b\"\n";
        let body = "void m(vec3 o) { struct T { int n; }; float x[2], y = f(i, j), z@; for (mat2x3 k#; ;) o = vec3(x, y, z); }";
        let source = [kept, &body.replace(['@', '#'], "")].concat();
        let expected = [kept, &body.replace('@', " = float(0)").replace('#', " = mat2x3(0)")].concat();
        assert_eq!(zero_locals(&source), expected);
    }
}
