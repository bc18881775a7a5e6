//! Keeps a shader's names from breaking the code that they are put into.

use std::collections::HashSet;

/// The identifiers of one scope.
pub struct Names {
    /// Separated by spaces.
    pub reserved: &'static str,
    taken: HashSet<String>,
}

impl Names {
    pub fn new(reserved: &'static str) -> Self {
        Self { reserved, taken: HashSet::new() }
    }

    /// A valid identifier that is as near to `wish` as can be.
    pub fn fresh(&mut self, wish: &str) -> String {
        let mut name = wish.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            name.insert(0, '_');
        }
        if self.reserved.split(' ').any(|word| word == name) {
            name.push('_');
        }
        let mut candidates = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        candidates.find(|candidate| self.taken.insert(candidate.clone())).unwrap_or_default()
    }
}

/// Text from the shader, made safe for a comment that ends with its line.
pub fn comment(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_graphic() && c != ' ' || c == '\\' || c == '?', "_")
}
