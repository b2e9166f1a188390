use anyhow::{Result, ensure};

/// An error in computing rather than in the input, which another device might not have.
#[derive(Debug)]
pub struct DeviceFailure(pub String);

impl DeviceFailure {
    pub fn in_computing(cause: impl std::fmt::Display) -> Self {
        Self(format!("the computation failed: {cause}"))
    }
}

impl std::fmt::Display for DeviceFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DeviceFailure {}

pub fn finite(values: Vec<f32>) -> Result<Vec<f32>> {
    // Unlike `all`, this is vectorised.
    let is_finite = values.iter().fold(true, |so_far, value| so_far & value.is_finite());
    ensure!(is_finite, DeviceFailure::in_computing("some values are not finite"));
    Ok(values)
}
