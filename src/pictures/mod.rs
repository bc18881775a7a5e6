//! Pictures as files, and their comparison with references.

mod difference;
mod file;
pub(crate) mod page;
mod pairs;
mod reference;
mod tolerance;

pub use difference::{Difference, heat_map};
pub use file::{MAX_PICTURE_PIXELS, encode_picture, load_picture, save_picture};
pub(crate) use page::report_page;
pub use pairs::{Diff, Pair, Relation};
pub use reference::{Verdict, check_reference};
pub use tolerance::{PixelLimit, Tolerance};
