//! The one reader of tables, in text or in a workbook. What differs between makers is data, in `layouts`.

mod columns;
mod delimited;
mod gaze;
pub mod header;
mod layouts;
mod messages;
pub mod numbers;
mod realeye;
mod row;
pub mod rows;
pub mod title;
mod trial;
mod units;
mod unknown;
#[cfg(feature = "xlsx")]
mod workbook;
mod zones;

pub use delimited::{read_text, text_titles};
#[cfg(feature = "xlsx")]
pub use workbook::{read_workbook, workbook_titles};

#[cfg(not(feature = "xlsx"))]
pub fn read_workbook(all: impl std::io::Read, _: &mut crate::builder::StudyBuilder) -> anyhow::Result<()> {
    workbook_titles(all).map(drop)
}

#[cfg(not(feature = "xlsx"))]
pub fn workbook_titles(_: impl std::io::Read) -> anyhow::Result<Vec<String>> {
    anyhow::bail!("it is a workbook; save it as CSV")
}
