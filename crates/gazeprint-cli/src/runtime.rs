//! Where a model runs, and on which copy of its backbone.

use anyhow::Result;
use burn::prelude::Device;
use clap::{Args, ValueEnum};
use gazeprint_model::Model;
use gazeprint_train::PictureEncoder;

#[derive(Args)]
pub struct Runtime {
    /// Where to compute. `auto` takes a GPU if this build supports one and finds one
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto, ignore_case = true)]
    device: DeviceChoice,
    /// The backbone's folder or Hugging Face name, instead of the name that the model gives
    #[arg(long, env = "GAZEPRINT_BACKBONE", value_name = "DIR|NAME")]
    pub backbone: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DeviceChoice {
    Auto,
    Cpu,
    Wgpu,
    Cuda,
}

impl Runtime {
    pub fn device(&self) -> Result<Device> {
        match self.device {
            DeviceChoice::Auto => Ok(cuda().or_else(|_| wgpu(false)).unwrap_or_else(|_| Device::flex())),
            DeviceChoice::Cpu => Ok(Device::flex()),
            DeviceChoice::Wgpu => wgpu(true),
            DeviceChoice::Cuda => cuda(),
        }
    }

    /// The backbone that `model` was trained on.
    pub fn encoder(&self, model: &Model, device: &Device) -> Result<PictureEncoder> {
        let encoder = PictureEncoder::new(&model.config().backbone, self.backbone.as_deref(), device)?;
        model.config().check_backbone(encoder.backbone())?;
        Ok(encoder)
    }
}

#[cfg(feature = "wgpu")]
fn wgpu(allow_software: bool) -> Result<Device> {
    let (device, setup) = Device::wgpu_options()
        .init_with_setup()
        .map_err(|error| anyhow::anyhow!("wgpu found no GPU ({error}); use --device cpu"))?;
    // An adapter that emulates a GPU is far slower than the CPU backend.
    let is_software = format!("{:?}", setup.adapter.get_info().device_type) == "Cpu";
    anyhow::ensure!(allow_software || !is_software, "wgpu found only a software adapter");
    Ok(device)
}

#[cfg(not(feature = "wgpu"))]
fn wgpu(_allow_software: bool) -> Result<Device> {
    anyhow::bail!("this build has no wgpu; build with `--features wgpu`, or use --device cpu")
}

#[cfg(feature = "cuda")]
fn cuda() -> Result<Device> {
    // Without a driver Burn panics in a thread of its own, so ask the driver's tool first.
    let listing = std::process::Command::new("nvidia-smi").arg("--list-gpus").output();
    anyhow::ensure!(
        listing.is_ok_and(|listing| listing.status.success() && listing.stdout.starts_with(b"GPU")),
        "nvidia-smi lists no GPU; install NVIDIA's driver, or use --device cpu"
    );
    Ok(Device::cuda(0))
}

#[cfg(not(feature = "cuda"))]
fn cuda() -> Result<Device> {
    anyhow::bail!("this build has no CUDA; build with `--features cuda`, or use --device cpu")
}
