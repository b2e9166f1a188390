//! A narrow DINOv2 with random weights.

use gazeprint_core::Size;
use gazeprint_dinov2::rounded_copy;
use image::Rgb;
use pollster::block_on;
use rand::RngExt;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::*;
use crate::{ModelConfig, random_for};

const ARCHITECTURE: &[u8] = br#"{"model_type": "dinov2", "hidden_size": 8, "num_hidden_layers": 12,
    "num_attention_heads": 2, "mlp_ratio": 1, "image_size": 8, "patch_size": 4, "layer_norm_eps": 1e-6}"#;

fn weights() -> Vec<u8> {
    let mut shapes = vec![
        ("embeddings.cls_token".into(), vec![1, 1, 8]),
        ("embeddings.position_embeddings".into(), vec![1, 5, 8]),
    ];
    let mut affine = |name: &str, shape: &[usize]| {
        shapes.extend([(format!("{name}.weight"), shape.to_vec()), (format!("{name}.bias"), vec![8])]);
    };
    affine("embeddings.patch_embeddings.projection", &[8, 3, 4, 4]);
    affine("layernorm", &[8]);
    let in_blocks = |part: &'static str| (0..12).map(move |block| format!("encoder.layer.{block}.{part}"));
    let attention = ["attention.attention.query", "attention.attention.key", "attention.attention.value"];
    let dense = attention.into_iter().chain(["attention.output.dense", "mlp.fc1", "mlp.fc2"]);
    dense.flat_map(in_blocks).for_each(|name| affine(&name, &[8, 8]));
    ["norm1", "norm2"].into_iter().flat_map(in_blocks).for_each(|name| affine(&name, &[8]));
    let scales = ["layer_scale1.lambda1", "layer_scale2.lambda1"].into_iter().flat_map(in_blocks);
    shapes.extend(scales.map(|name| (name, vec![8])));

    let mut random = random_for(0, "backbone", 0);
    let bytes = Vec::from_iter(shapes.iter().map(|(_, shape)| {
        Vec::from_iter(
            (0..shape.iter().product()).flat_map(|_| random.random_range(-1_f32..1.0).to_le_bytes()),
        )
    }));
    let tensors = shapes.into_iter().zip(&bytes);
    let tensors =
        tensors.map(|((name, shape), bytes)| (name, TensorView::new(Dtype::F32, shape, bytes).unwrap()));
    safetensors::serialize(tensors, None).unwrap()
}

fn load(config: &BackboneConfig, precision: Precision) -> Backbone {
    block_on(Backbone::load(config, ARCHITECTURE, weights(), precision, &Device::flex())).unwrap()
}

fn encode(backbone: &Backbone, frequency: u32) -> Vec<f32> {
    let pixels = RgbImage::from_fn(64, 48, |x, y| Rgb([frequency * x * y, x, y].map(|value| value as u8)));
    let grid = backbone.config().grid_for(Size::new(64, 48), backbone.stride());
    block_on(backbone.encode(&pixels, grid, async |_| Ok(()))).unwrap()
}

fn config(layers: &[usize], cells: usize) -> BackboneConfig {
    BackboneConfig::new("narrow", layers.into(), cells)
}

#[test]
fn a_reconfigured_backbone_shares_its_weights_and_equals_a_fresh_one() {
    let stretched = BackboneConfig { grid: Some([5, 2].into()), pixels: Some([8, 8]), ..config(&[4], 12) };
    for precision in [Precision::Fast, Precision::Full] {
        let loaded = load(&config(&[2, 4], 12), precision);
        for config in [config(&[2, 4], 48), config(&[1, 3], 12), stretched.clone()] {
            let shared = loaded.reconfigured(&config).unwrap();
            let fresh = load(&config, precision);
            assert!(Arc::ptr_eq(&shared.network, &loaded.network));
            assert_eq!(encode(&shared, 1), encode(&fresh, 1));
            assert_eq!(
                (shared.settings(), shared.channels(), shared.fingerprint()),
                (fresh.settings(), fresh.channels(), fresh.fingerprint())
            );
        }
        let renamed = BackboneConfig { name: "other".into(), ..config(&[2, 4], 12) };
        for config in [renamed, config(&[5], 12), config(&[], 12), config(&[4], 0)] {
            assert!(loaded.reconfigured(&config).is_none());
        }
    }
}

#[test]
fn any_built_in_models_backbone_serves_all_that_are_rounded_alike() {
    let folders = std::fs::read_dir("../../public/models").unwrap().map(|entry| entry.unwrap().path());
    let configs = Vec::from_iter(folders.filter(|path| path.is_dir()).map(|folder| {
        ModelConfig::read(&std::fs::read(folder.join("model.json")).unwrap()).unwrap().0.backbone
    }));
    assert!(configs.len() >= 4);
    for first in &configs {
        let loaded = load(first, Precision::Fast);
        for config in &configs {
            assert_eq!(loaded.reconfigured(config).is_some(), config.rounded == first.rounded);
        }
    }
}

#[test]
fn the_picture_and_every_setting_reach_the_features() {
    let base = load(&config(&[2, 4], 12), Precision::Fast);
    assert_ne!(encode(&base, 1), encode(&base, 5));
    let rounded = BackboneConfig { rounded: true, ..config(&[2, 4], 12) };
    for (other, has_same_grid) in [
        (load(&config(&[3, 4], 12), Precision::Fast), true),
        (load(&config(&[2, 4], 48), Precision::Fast), false),
        (load(&BackboneConfig { grid: Some([3, 4].into()), ..config(&[2, 4], 12) }, Precision::Fast), false),
        (load(&config(&[2, 4], 12), Precision::Full), true),
        (load(&rounded, Precision::Fast), true),
    ] {
        assert_eq!(base.settings() != other.settings(), has_same_grid);
        assert_ne!(encode(&base, 1), encode(&other, 1));
    }
    assert_eq!(
        encode(&load(&rounded, Precision::Full), 1),
        encode(&load(&config(&[2, 4], 12), Precision::Full), 1)
    );
}

#[test]
fn the_rounded_copy_gives_what_rounding_at_the_start_does_and_is_refused_if_damaged() {
    let copy = rounded_copy(ARCHITECTURE, &weights()).unwrap();
    assert!(rounded_copy(ARCHITECTURE, &copy).unwrap() == copy);
    let open = |file: &[u8]| {
        block_on(Backbone::load(
            &config(&[6, 12], 12),
            ARCHITECTURE,
            file.into(),
            Precision::Fast,
            &Device::flex(),
        ))
    };
    let stored = open(&copy).unwrap();
    let made = load(&BackboneConfig { rounded: true, ..config(&[6, 12], 12) }, Precision::Fast);
    assert_eq!((encode(&stored, 1), stored.settings()), (encode(&made, 1), made.settings()));
    assert_eq!(stored.fingerprint(), load(&config(&[1], 12), Precision::Full).fingerprint());

    // The coded levels come last.
    let mut flipped = copy.clone();
    flipped[copy.len() - 9] ^= 4;
    for damaged in [&flipped[..], &copy[..copy.len() - 1]] {
        assert!(open(damaged).err().unwrap().to_string().contains("damaged"));
    }
}
