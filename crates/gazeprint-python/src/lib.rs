//! `gazeprint._engine`, which only the package's own Python calls. `_engine.pyi` describes it.

mod call;
mod given;
mod predicting;
mod recordings;
mod remedies;

use pyo3::prelude::*;

#[pymodule]
mod _engine {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::predicting::{Viewing, areas, density, draw_heatmap, draw_scanpaths, predict};
    #[pymodule_export]
    use crate::recordings::{
        calibrate, describe_profile, likelihood, read, read_profiles, save_profile, study,
    };

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| gazeprint_cli::run(arguments))
    }
}
