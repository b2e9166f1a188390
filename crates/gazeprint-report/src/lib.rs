//! What is handed to other people: figures, a study's tables and report, and a report on designs. A report is one HTML file with
//! no script, and makes no request.

mod backdrop;
mod charts;
mod designs;
mod figure;
mod html;
pub mod study;

pub use backdrop::Backdrop;
pub use designs::{Design, Designs};
pub use figure::Figure;
