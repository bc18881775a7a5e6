use crate::error::{Result, error};

pub struct Token<'a> {
    /// A string keeps its quotes and escapes.
    pub text: &'a str,
    pub line: usize,
}

pub fn tokens(mut text: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    while let Some(first) = text.chars().next() {
        let length = match first {
            ';' => text.find('\n').unwrap_or(text.len()),
            '"' => string_length(text).ok_or_else(|| error!("this string has no closing quote").at(line))?,
            _ if first.is_whitespace() => text.len() - text.trim_start().len(),
            _ => text.find(|c: char| c.is_whitespace() || c == ';').unwrap_or(text.len()),
        };
        let (taken, rest) = text.split_at(length);
        if first != ';' && !first.is_whitespace() {
            tokens.push(Token { text: taken, line });
        }
        line += taken.matches('\n').count();
        text = rest;
    }
    Ok(tokens)
}

fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (index, b'"') => return Some(index + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}
