//! Where a model runs, and on which copy of its pretrained networks.

use anyhow::Result;
use burn::prelude::Device;
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use gazeprint::engine::Engine;
use gazeprint::native::{Native, Sources};
use gazeprint_model::Precision;

use crate::messages::say;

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
    /// Run the backbone with its published weights in 32-bit floats, instead of the quicker rounded ones in fixed point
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
            DeviceChoice::Auto => {
                // Whoever has built for CUDA expects it.
                let cuda = cuda(count).inspect_err(|error| {
                    if cfg!(feature = "cuda") {
                        say!("note: CUDA is not used: {error}");
                    }
                });
                Ok(cuda.or_else(|_| wgpu(count, false)).unwrap_or_else(|_| cpu()))
            }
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
    crate::cuda::Machine::here().check(count)?;
    Ok((0..count).map(Device::cuda).collect())
}

#[cfg(not(feature = "cuda"))]
fn cuda(_count: usize) -> Result<Vec<Device>> {
    anyhow::bail!("this build has no CUDA; build with `--features cuda`, or use --device cpu")
}
