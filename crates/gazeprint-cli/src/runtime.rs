//! Where a model runs, and on which copy of its pretrained networks.

use anyhow::Result;
use burn::prelude::Device;
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use gazeprint::engine::Engine;
use gazeprint::native::{Native, Sources};
use gazeprint_model::Precision;

#[derive(Args)]
pub struct Runtime {
    /// Where to compute. `auto` takes a GPU if this build supports one and finds one
    #[arg(long, value_enum, default_value_t = DeviceChoice::Auto, ignore_case = true)]
    device: DeviceChoice,
    /// The backbone's folder or Hugging Face name, instead of the name that the model gives
    #[arg(long, env = "GAZEPRINT_BACKBONE", value_name = "DIR|NAME")]
    backbone: Option<String>,
    /// The same for the RoBERTa that reads text targets
    #[arg(long, env = "GAZEPRINT_TEXT_ENCODER", value_name = "DIR|NAME")]
    text_encoder: Option<String>,
    /// Run the backbone in 32-bit floats on the CPU too, instead of the quicker 16-bit fixed point
    #[arg(long, env = "GAZEPRINT_FULL_PRECISION", value_parser = FalseyValueParser::new())]
    full_precision: bool,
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
        Ok(self.devices(1)?.remove(0))
    }

    /// `count` GPUs of one kind, or the CPU as many times.
    pub fn devices(&self, count: usize) -> Result<Vec<Device>> {
        let cpu = || vec![Device::flex(); count];
        match self.device {
            DeviceChoice::Auto => Ok(cuda(count).or_else(|_| wgpu(count, false)).unwrap_or_else(|_| cpu())),
            DeviceChoice::Cpu => Ok(cpu()),
            DeviceChoice::Wgpu => wgpu(count, true),
            DeviceChoice::Cuda => cuda(count),
        }
    }

    pub fn sources(&self) -> Sources {
        let precision = if self.full_precision { Precision::Full } else { Precision::Fast };
        Sources { backbone: self.backbone.clone(), text_encoder: self.text_encoder.clone(), precision }
    }

    pub fn engine(&self) -> Result<Engine<Native>> {
        self.sources().engine(&self.device()?)
    }
}

#[cfg(feature = "wgpu")]
fn wgpu(count: usize, allow_software: bool) -> Result<Vec<Device>> {
    let open = |index: usize| {
        let options = match count {
            1 => Device::wgpu_options(),
            _ => Device::wgpu_options().device_kind(burn::tensor::DeviceKind::DiscreteGpu(index)),
        };
        let (device, setup) = options.init_with_setup().map_err(|error| {
            anyhow::anyhow!(
                "wgpu found {index} of the {count} GPUs asked for ({error}); use fewer, or --device cpu"
            )
        })?;
        // An adapter that emulates a GPU is far slower than the CPU backend.
        let is_software = setup.adapter.get_info().device_type == wgpu_types::DeviceType::Cpu;
        anyhow::ensure!(allow_software || !is_software, "wgpu found only a software adapter");
        Ok(device)
    };
    (0..count).map(open).collect()
}

#[cfg(not(feature = "wgpu"))]
fn wgpu(_count: usize, _allow_software: bool) -> Result<Vec<Device>> {
    anyhow::bail!("this build has no wgpu; build with `--features wgpu`, or use --device cpu")
}

#[cfg(feature = "cuda")]
fn cuda(count: usize) -> Result<Vec<Device>> {
    // Without a driver or a device Burn panics in a thread of its own, so ask the driver's tool first.
    let listing = std::process::Command::new("nvidia-smi").arg("--list-gpus").output();
    let listing =
        listing.map(|listing| String::from_utf8_lossy(&listing.stdout).into_owned()).unwrap_or_default();
    let listed = listing.lines().filter(|line| line.starts_with("GPU")).count();
    anyhow::ensure!(listed > 0, "nvidia-smi lists no GPU; install NVIDIA's driver, or use --device cpu");
    // That tool ignores the variable by which a cluster shares its GPUs out.
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").map_or(listed, |ids| {
        ids.split(',')
            .take_while(|id| !id.trim().is_empty() && !id.trim().starts_with('-'))
            .count()
            .min(listed)
    });
    anyhow::ensure!(
        visible >= count,
        "CUDA can use {visible} of the {count} GPUs asked for; use fewer, or --device cpu"
    );
    Ok((0..count).map(Device::cuda).collect())
}

#[cfg(not(feature = "cuda"))]
fn cuda(_count: usize) -> Result<Vec<Device>> {
    anyhow::bail!("this build has no CUDA; build with `--features cuda`, or use --device cpu")
}
