//! What the HTML pages and the XML report share.

use std::fmt::{self, Display, Write};

/// Text that stays text inside an element or a quoted attribute, in HTML and in XML.
pub struct Text<T>(pub T);

impl<T: Display> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' | '\t' | '\n' | '\r' => write!(f, "&#{};", u32::from(character)),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

/// A page that needs no other file.
pub fn page(title: &str, style: &str, body: &str, script: &str) -> String {
    let (title, common) = (Text(title), include_str!("common.css"));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{common}{style}</style>\n</head>\n\
         <body>\n<h1>{title}</h1>\n{body}<script type=\"module\">\n{script}</script>\n</body>\n</html>\n"
    )
}
