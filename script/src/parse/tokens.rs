//! The tokenizer that all three languages share. Statements end with their line, unless it ends in a backslash.

use super::names::Named;
use crate::data::Number;
use crate::error::{Error, Result, bail, error};
use crate::model::{Origin, Text, Tolerance};

const PUNCTUATION: [char; 5] = ['(', ')', ',', '|', '%'];

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, first_line: usize) -> Self {
        Self { rest: text, line: first_line }
    }

    /// Runs `parser`, and blames any error on the line where it stopped.
    pub fn parse<T>(mut self, parser: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        parser(&mut self).map_err(|error| error.at(self.line))
    }

    pub fn line(&self) -> usize {
        self.line
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        let trim = |text: &'a str| text.trim_start_matches(|c: char| c != '\n' && c.is_whitespace());
        self.rest = trim(self.rest);
        while let Some(next_line) = self.rest.strip_prefix('\\').and_then(|rest| trim(rest).strip_prefix('\n')) {
            self.rest = trim(next_line);
            self.line += 1;
        }
        if self.rest.starts_with('#') {
            self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
        }
    }

    /// Takes the next token of this line.
    pub fn take(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let length = match self.rest.chars().next()? {
            '\n' => return None,
            '"' => {
                let quoted = self.rest[1..].lines().next().and_then(|line| line.find('"'));
                return Some(self.advance(quoted.map_or(1, |length| length + 2)).trim_matches('"'));
            }
            c if PUNCTUATION.contains(&c) => 1,
            _ => {
                let ends_word = |c: char| c.is_whitespace() || c == '#' || PUNCTUATION.contains(&c);
                let word = self.rest.split(ends_word).next().unwrap_or_default();
                word.strip_suffix('\\').unwrap_or(word).len().max(1)
            }
        };
        Some(self.advance(length))
    }

    pub fn peek(&self) -> Option<&'a str> {
        { *self }.take()
    }

    /// Takes the next token if `convert` accepts it.
    pub fn take_if<T>(&mut self, convert: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = convert(ahead.take()?)?;
        *self = ahead;
        Some(value)
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.take_if(|token| (token == keyword).then_some(())).is_some()
    }

    /// Moves to the next token, on whichever line. False at the end of the text.
    pub fn next_line(&mut self) -> bool {
        self.skip_blanks();
        while self.rest.starts_with('\n') {
            self.advance(1);
            self.skip_blanks();
        }
        !self.rest.is_empty()
    }

    pub fn end_line(&mut self) -> Result<()> {
        match self.take() {
            Some(token) => bail!("unexpected `{token}`"),
            None => Ok(()),
        }
    }

    /// An error that says what should have come next.
    pub fn expected(&self, what: &str) -> Error {
        let mut ahead = *self;
        match ahead.take() {
            Some(token) => error!("expected {what}, found `{token}`"),
            None => error!("expected {what} before the end of the line"),
        }
        .at(ahead.line)
    }

    /// Takes the next token, which `convert` must accept.
    pub fn require<T>(&mut self, what: &str, convert: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take_if(convert).ok_or_else(|| self.expected(what))
    }

    pub fn expect(&mut self, keyword: &str) -> Result<&mut Self> {
        if self.eat(keyword) { Ok(self) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.require(what, Some)
    }

    pub fn number(&mut self) -> Result<Number> {
        self.require("a number", Number::parse)
    }

    pub fn float(&mut self) -> Result<f32> {
        Ok(self.number()?.to_f64() as f32)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        self.require(&format!("an integer that fits in {}", std::any::type_name::<T>()), integer)
    }

    /// One of Vulkan's enumerants, by name.
    pub fn named<T: Named>(&mut self) -> Result<T> {
        self.require(T::DESCRIPTION, T::from_name)
    }

    /// Reads `N` values.
    pub fn several<T: Copy + Default, const N: usize>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = read(self)?;
        }
        Ok(values)
    }

    /// Reads the tolerances that follow, such as `0.1 2%`.
    pub fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        let mut tolerances = Vec::new();
        while let Some(limit) = self.take_if(Number::parse).map(Number::to_f64) {
            tolerances.push(if self.eat("%") { Tolerance::Percent(limit) } else { Tolerance::Absolute(limit) });
            self.eat(",");
        }
        match tolerances.len() {
            0 => Err(self.expected("a tolerance")),
            1..=4 => Ok(tolerances),
            _ => bail!("expected at most four tolerances"),
        }
    }

    /// Calls `statement` until it comes to an `END`.
    pub fn until_end(&mut self, mut statement: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.line;
        while self.next_line() {
            if self.eat("END") {
                return Ok(());
            }
            statement(self)?;
        }
        Err(error!("this block has no END").at(start))
    }

    /// Takes the lines after this one as they are, up to a word `END` that ends its line.
    pub fn text_until_end(&mut self) -> Result<Text> {
        self.end_line()?;
        let is_end = |&position: &usize| {
            let mut after = Self::new(&self.rest[position..], 0);
            !self.rest[..position].ends_with(|c: char| c.is_alphanumeric() || c == '_')
                && after.eat("END")
                && after.take().is_none()
        };
        let end = self.rest.match_indices("END").map(|(position, _)| position).find(is_end);
        let end = end.ok_or_else(|| error!("this block has no END"))?;
        let origin = Origin::Line(self.line + 1);
        let text = self.advance(end)[1..].to_owned();
        self.take();
        Ok(Text { text, origin })
    }
}

pub fn integer<T: TryFrom<i128>>(token: &str) -> Option<T> {
    match Number::parse(token)? {
        Number::Int(value) => value.try_into().ok(),
        Number::Float(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_spans_continued_lines_and_ends_at_a_comment() {
        let mut tokens = Tokens::new("a\t(1,2%) \\\n \"b c\" 3\\\n4# d\ne", 1);
        let statement: Vec<_> = std::iter::from_fn(|| tokens.take()).collect();
        assert_eq!(statement, ["a", "(", "1", ",", "2", "%", ")", "b c", "3", "4"]);
        assert!(tokens.next_line());
        assert_eq!((tokens.take(), tokens.line()), (Some("e"), 4));
    }

    #[test]
    fn source_text_may_contain_the_letters_end() {
        let mut tokens = Tokens::new("\n#define BLEND\nint END_OF;\nEND # shader\n", 1);
        assert_eq!(tokens.text_until_end().unwrap().text, "#define BLEND\nint END_OF;\n");
    }
}
