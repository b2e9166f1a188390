//! Scanpath similarity as *Few-shot Personalized Scanpath Prediction* computes it.

mod framed;
mod multimatch;
mod rules;
mod scanmatch;
mod score;
#[cfg(test)]
mod tests;
mod typical;

pub use framed::Framed;
pub use multimatch::MultiMatch;
pub use rules::Rules;
pub use scanmatch::ScanMatch;
pub use score::{Scores, score, score_swapped};
pub use typical::most_typical;
