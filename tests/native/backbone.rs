use std::fs;

use burn::prelude::Device;
use gazeprint::engine::unreported;
use gazeprint::native::TextEncoder;
use gazeprint_core::Size;
use gazeprint_model::{Backbone, BackboneConfig, Precision};
use gazeprint_test_server::Server;
use image::{Rgb, RgbImage};
use pollster::block_on;
use serde_json::Value;

use crate::workshop::*;

fn reference() -> Value {
    serde_json::from_str(include_str!("../fixtures/pretrained_reference.json")).unwrap()
}

#[test]
fn roberta_matches_pytorch() {
    let encoder = TextEncoder::load("FacebookAI/roberta-base", &Device::flex()).unwrap();
    for case in reference()["roberta"].as_array().unwrap() {
        let embedding = encoder.embed(case["text"].as_str().unwrap()).unwrap().values;
        let difference = largest_difference(
            &Vec::from_iter(embedding.into_iter().map(f64::from)),
            &numbers(&case["values"]),
        );
        println!("RoBERTa, {}: the largest difference from PyTorch is {difference:.1e}", case["text"]);
        assert!(difference < 1e-3);
    }
    assert!(format!("{:#}", encoder.embed(&"a ".repeat(600)).err().unwrap()).contains("limit is 512"));
}

#[test]
fn dinov2_matches_pytorch() {
    assert_matches_pytorch("dinov2", BACKBONE.to_str().unwrap());
}

#[test]
fn resnet_matches_pytorch() {
    assert_matches_pytorch("resnet", "microsoft/resnet-50");
}

fn assert_matches_pytorch(network: &str, source: &str) {
    let reference = reference();
    let files = gazeprint_files::pretrained(source).unwrap();
    for case in reference[network].as_array().unwrap() {
        let [width, height] = ["width", "height"].map(|side| case[side].as_u64().unwrap() as u32);
        let pattern = RgbImage::from_fn(width, height, |x, y| {
            Rgb([x * y / 16, (x / 24 + y / 17) * 40, x + 3 * y].map(|value| value as u8))
        });

        // As many cells as the picture has patches, so that it is not resized.
        let layers = serde_json::from_value(case["layers"].clone()).unwrap();
        let config = BackboneConfig::new("", layers, case["cells"].as_u64().unwrap() as usize);
        let [full, fast] = [Precision::Full, Precision::Fast].map(|precision| {
            let weights = files.weights.clone();
            let device = Device::flex();
            let backbone =
                block_on(Backbone::load(&config, &files.config, weights, precision, &device)).unwrap();
            let grid = config.grid_for(Size::new(width, height), backbone.stride());
            let features = block_on(backbone.encode(&pattern, grid, unreported)).unwrap();
            let sample = features.into_iter().step_by(reference["stride"].as_u64().unwrap() as usize);
            Vec::from_iter(sample.map(f64::from))
        });
        let expected = numbers(&case["values"]);
        let difference = largest_difference(&full, &expected);
        let squares = |values: &mut dyn Iterator<Item = f64>| values.map(|value| value * value).sum::<f64>();
        let errors = squares(&mut fast.iter().zip(&expected).map(|(found, expected)| found - expected));
        let share = (errors / squares(&mut expected.iter().copied())).sqrt();
        println!(
            "{network}, {width}x{height}: the largest difference from PyTorch is {difference:.1e}, and the CPU's usual path is off by {share:.1e} of the features' size"
        );
        assert!(difference < 1e-3 && share < 5e-3);
    }
}

#[test]
fn the_backbone_is_downloaded_by_name_once_and_only_if_whole() {
    let workshop = Workshop::new();
    let predict = |hub: &Server| {
        let mut command = workshop.command("predict study/images/0.png");
        command.env_remove("GAZEPRINT_BACKBONE").env("HF_ENDPOINT", hub.url());
        command.env_remove("HF_HOME").env_remove("HF_HUB_CACHE").env_remove("HF_HUB_OFFLINE");
        command
    };
    fails_with(&mut predict(&Server::start(|_| None)), "connect to the network");
    fails_with(&mut predict(&Server::start(|_| Some(b"<html>Please log in".into()))), "damaged");

    let hub = Server::start(|path| fs::read(BACKBONE.join(path.rsplit('/').next()?)).ok());
    assert_eq!(succeeds(&mut predict(&hub)), succeeds(&mut predict(&hub)));
    assert_eq!(hub.requests().len(), 2);
}

#[test]
fn another_backbone_is_refused() {
    let workshop = Workshop::new();
    let mut weights = fs::read(BACKBONE.join("model.safetensors")).unwrap();
    workshop.write("other/config.json", fs::read(BACKBONE.join("config.json")).unwrap());
    // The file ends with the last layer norm's scale, and this flips a sign in it.
    *weights.last_mut().unwrap() ^= 0x80;
    workshop.write("other/model.safetensors", &weights);
    workshop.refuses("predict study/images/0.png --backbone other", "other weights");
    workshop.write("other/model.safetensors", &weights[..1_000_000]);
    workshop.refuses("predict study/images/0.png --backbone other", "cut short");
}

#[test]
fn features_are_cached_by_content() {
    let workshop = Workshop::new();
    let entries = || fs::read_dir(workshop.path("cache/features")).unwrap().count();
    let fresh = workshop.run("predict study/images/0.png");
    workshop.write("copy/0.png", workshop.read("study/images/0.png"));
    assert_eq!((workshop.run("predict copy/0.png"), entries()), (fresh.clone(), 1));
    workshop.write("copy/0.png", workshop.read("study/images/1.png"));
    assert_ne!(workshop.run("predict copy/0.png"), fresh);
    assert_eq!(entries(), 2);
    workshop.run("predict copy/0.png --full-precision");
    assert_eq!(entries(), 3);
}

#[test]
fn no_result_depends_on_the_number_of_threads() {
    let [one, three] = ["1", "3"].map(|threads| {
        let workshop = Workshop::new();
        let mut predict = workshop.command("predict --samples 2");
        predict.env("RAYON_NUM_THREADS", threads);
        succeeds(predict.arg(in_checkout("public/pictures/cat.jpg")))
    });
    assert_eq!(one, three);
}
