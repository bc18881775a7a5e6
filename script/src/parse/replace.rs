//! VkRunner's token replacement.

use std::str::FromStr;

use crate::error::{Error, Result, error};

/// As in VkRunner, a line with more replacements than this is taken to be recursive.
const MAX_PER_LINE: usize = 1000;

/// Text to put in place of a token, wherever that occurs in a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    token: String,
    text: String,
}

/// Reads `TOKEN=TEXT`.
impl FromStr for Replacement {
    type Err = Error;

    fn from_str(definition: &str) -> Result<Self> {
        let parts = definition.split_once('=').filter(|(token, _)| !token.is_empty());
        parts.map(|(token, text)| Self { token: token.into(), text: text.into() }).ok_or(error!("expected TOKEN=TEXT"))
    }
}

impl Replacement {
    /// At each place the first token that fits is replaced, and its text may hold further tokens.
    pub fn apply(replacements: &[Self], script: &str) -> Result<String> {
        let mut result = String::with_capacity(script.len());
        for (line, number) in script.split_inclusive('\n').zip(1..) {
            let (mut start, mut count) = (result.len(), 0);
            result += line;
            while let Some((at, Self { token, text })) = first_match(replacements, &result[start..]) {
                count += 1;
                if count > MAX_PER_LINE {
                    return Err(error!("`{token}` is still there after {MAX_PER_LINE} replacements").at(number));
                }
                start += at;
                result.replace_range(start..start + token.len(), text);
            }
        }
        Ok(result)
    }
}

fn first_match<'a>(replacements: &'a [Replacement], text: &str) -> Option<(usize, &'a Replacement)> {
    replacements.iter().filter_map(|one| Some((text.find(&one.token)?, one))).min_by_key(|&(at, _)| at)
}
