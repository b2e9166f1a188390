//! The paper's tables, each as a set of runs that can be made one at a time, and in any order.

mod catalogue;
mod job;
mod plan;
mod request;
mod table;
mod viewers;

pub use job::Job;
pub use plan::Plan;
pub use request::Request;
pub use table::Table;

pub const TABLES: usize = 15;
