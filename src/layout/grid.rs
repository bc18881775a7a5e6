//! Tables of text, for a terminal or a page.

use std::fmt::Write;

use crate::markup::Text;

/// The columns that hold numbers, which line up on the right.
const NUMERIC: [&str; 6] = ["offset", "size", "array stride", "matrix stride", "location", "component"];

/// A column that is empty in every row is left out.
pub struct Grid<const N: usize> {
    pub headings: [&'static str; N],
    pub rows: Vec<[String; N]>,
}

impl<const N: usize> Grid<N> {
    fn columns(&self) -> Vec<usize> {
        (0..N).filter(|&column| self.rows.iter().any(|row| !row[column].is_empty())).collect()
    }

    pub fn write_text(&self, text: &mut String) {
        let lines =
            || [self.headings].into_iter().chain(self.rows.iter().map(|row| row.each_ref().map(String::as_str)));
        let format = |column: usize| {
            let width = lines().map(|line| line[column].chars().count()).max().unwrap_or(0).min(u16::MAX.into());
            (column, width, NUMERIC.contains(&self.headings[column]))
        };
        let columns: Vec<_> = self.columns().into_iter().map(format).collect();
        for line in lines().filter(|_| !self.rows.is_empty()) {
            for &(column, width, is_numeric) in &columns {
                let cell = line[column];
                let _ = if is_numeric { write!(text, "  {cell:>width$}") } else { write!(text, "  {cell:width$}") };
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
    }

    /// `attributes` gives the markup inside each row's tag.
    pub fn html(&self, attributes: impl Fn(usize) -> String) -> String {
        let columns = self.columns();
        let cell = |tag: &str, column: usize, text: &str| {
            let class = if NUMERIC.contains(&self.headings[column]) { " class=\"number\"" } else { "" };
            format!("<{tag}{class}>{}</{tag}>", Text(text))
        };
        let mut html = String::from("<table>\n<tr>");
        html.extend(columns.iter().map(|&column| cell("th", column, self.headings[column])));
        for (index, row) in self.rows.iter().enumerate() {
            let _ = write!(html, "</tr>\n<tr{}>", attributes(index));
            html.extend(columns.iter().map(|&column| cell("td", column, &row[column])));
        }
        html + "</tr>\n</table>\n"
    }
}

/// `1 byte` or `2 bytes`.
pub fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

/// A cell for a value that may be absent.
pub fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
