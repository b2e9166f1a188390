pub mod calibrate;
pub mod convert;
pub mod data;
pub mod evaluate;
pub mod likelihood;
pub mod predict;
pub mod score;
pub mod train;
