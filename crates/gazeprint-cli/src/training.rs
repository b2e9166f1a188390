//! Flags of the commands that train.

use clap::builder::RangedU64ValueParser;

#[derive(clap::Args)]
pub struct TrainingFlags {
    /// Change one key of the configuration, such as triplet.margin=5. Repeat it for several
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Share each batch among this many GPUs
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=64))]
    pub replicas: usize,
    /// Save and stop after this many steps; the same command then goes on
    #[arg(long, value_name = "STEPS")]
    pub pause_after: Option<usize>,
}
