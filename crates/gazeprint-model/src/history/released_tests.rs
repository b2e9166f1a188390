//! The released models: the code must keep reading their tensors and tilts as they were written.

use burn::prelude::*;
use gazeprint_core::gaze::{Quality, Tracker, timeline};
use gazeprint_core::{Fixation, Problem, Remedy, Scanpath, Size, Viewing};
use safetensors::SafeTensors;

use super::{TILT_WEIGHTS, tilt};
use crate::model::UNREAD_TENSORS;
use crate::tests::{PATH, assert_differs, observe, scanpath};
use crate::webcam::{Reader, Response};
use crate::{Features, Model, ModelFiles, Scene, Target, Trained, random_for};

/// The score of `gazeprint-1` on `picture` and `path`, a value for each weight of a tilt. If it changes, stored
/// priors and profiles are being misread: restore the code, or change `tilt::layout` and convert them.
#[expect(clippy::approx_constant, reason = "the values are measured")]
#[rustfmt::skip]
const RELEASED_SCORE: [f64; 91] = [
    -0.4869, -1.6850, 1.6659, -0.2383, -1.8341, 0.6595, 1.1026, 0.2411, 0.4446, 0.8151, 1.0321, 1.4475,
    0.5697, -0.4438, -2.2054, -0.9259, -0.6932, -0.1453, -1.7563, -0.3819, -1.6514, 1.2933, -0.1949,
    -0.9795, -1.4011, -1.0323, 1.3820, -0.6955, -0.0683, 0.7422, -2.0400, 0.2615, -0.0682, -0.1367, -0.9669,
    -2.4179, -3.0087, 3.7297, 0.6750, -0.8680, -2.5320, -0.7071, 0.7728, -0.0336, -0.8913, 0.1537, 1.1069,
    -0.0296, -0.1064, -0.1386, 0.0111, -0.0508, 0.2444, 1.9666, -0.7812, 1.1224, 1.7669, 0.5234, -0.5095,
    -0.3763, -0.4967, -1.2330, 0.5499, -1.1240, -5.9920, 19.6324, -3.1383, 1.9100, 2.4633, -1.6387, -4.5336,
    -2.8271, 2.8451, -0.7125, 1.0114, -6.9658, -2.0048, 0.4689, 8.0232, 6.2340, 4.0440, 1.2369, 0.3283,
    -2.7555, -2.1466, 1.3894, 1.2825, -0.7760, 0.2014, -0.2148, 0.2050,
];

fn released(name: &str) -> ModelFiles {
    let read = |file| std::fs::read(format!("../../public/models/{name}/{file}")).unwrap();
    ModelFiles { config: read("model.json"), weights: read("weights.safetensors") }
}

fn load(files: ModelFiles) -> Model {
    Model::load(files, &Device::flex()).unwrap()
}

fn saved(model: Model) -> ModelFiles {
    ModelFiles::new(model.config().clone(), model.senet, model.predictor).unwrap()
}

fn picture() -> Features {
    let values = (0..16 * 12 * 768).map(|index| 2.0 * f64::from(index).powi(2).sin() as f32);
    Features::new(Size::new(400, 300), [16, 12].into(), values.collect())
}

fn path() -> Vec<Fixation> {
    let nearby = |at: Fixation| Fixation { x: at.x + 12.0, y: at.y - 7.0, ms: 60.0 };
    [
        &PATH[..],
        &[nearby(PATH[2]), PATH[1], nearby(PATH[0]), Fixation { x: 190.0, y: 160.0, ms: 700.0 }, PATH[2]],
    ]
    .concat()
}

#[test]
fn every_weight_of_a_tilt_means_what_it_did_on_release() {
    let model = load(released("gazeprint-1"));
    let picture = picture();
    let scene = Scene::new(&model, &picture, &Target::Nothing).unwrap();
    let score = observe(&scene, &path()).replay.unwrap().score();
    assert_eq!(TILT_WEIGHTS, RELEASED_SCORE.len());
    for (index, (found, expected)) in score.iter().zip(RELEASED_SCORE).enumerate() {
        assert!((found - expected).abs() < 1e-3, "weight {index}: {found} against {expected}");
    }
}

#[test]
fn a_model_states_its_tilt_layout_and_another_is_refused() {
    let mut files = saved(load(released("gazeprint-1")));
    let mut config: serde_json::Value = serde_json::from_slice(&files.config).unwrap();
    assert_eq!(config["tilt_layout"], tilt::layout());
    load(ModelFiles { config: files.config, weights: files.weights.clone() });

    config["tilt_layout"] = tilt::layout().replace("32+26", "26+32").into();
    files.config = config.to_string().into_bytes();
    let problem = Problem::of(&Model::load(files, &Device::flex()).err().unwrap());
    assert!(problem.cause.contains("tilt_layout") && problem.remedies == [Remedy::Model]);
}

#[test]
fn tensors_are_written_under_their_released_names() {
    for name in ["gazeprint-1", "search-1", "isp-senet-2"] {
        let files = [released(name), saved(load(released(name)))];
        let [old, new] = files.each_ref().map(|files| SafeTensors::deserialize(&files.weights).unwrap());
        let old = Vec::from_iter(old.iter().filter(|(name, _)| !name.starts_with(UNREAD_TENSORS)));
        assert_eq!(old.len(), new.len());
        assert!(old.into_iter().all(|(name, tensor)| new.tensor(name).unwrap() == tensor));
    }
}

#[test]
fn checkpoints_use_the_released_names_too() {
    let Trained::History(network, _) = load(released("search-1")).predictor else { panic!() };
    let record = network.clone().into_record();
    let bytes = record.clone().into_bytes().unwrap();
    for name in ["think.hidden.weight", "land.output.bias", "pictured.pull.weight"] {
        assert!(bytes.windows(name.len()).any(|window| window == name.as_bytes()), "{name}");
    }
    network.try_load_record(record).unwrap();
}

#[test]
fn every_input_reaches_a_webcams_tilt() {
    let model = load(released("gazeprint-1"));
    let picture = picture();
    let mirrored = Features { values: picture.values.iter().rev().copied().collect(), ..picture.clone() };
    let tilt = |features: &Features, path: &Scanpath, quality| {
        let scene = Scene::new(&model, features, &Target::Nothing).unwrap();
        let shown = scene.for_webcam(Viewing::of(path).seconds, 48, &mut random_for(0, "", 0)).unwrap();
        let shown = [&shown];
        let reader = Reader::new(&shown, &[path], quality);
        let response =
            Response::fit(&reader, &reader.simulate(0..48), &model.webcam_prior().unwrap()).unwrap();
        response.evidence(&reader.measure(&[path])).posterior().unwrap().0
    };
    let recorded = |fixations: &[Fixation], seconds| {
        let truth = timeline(fixations, Viewing::default(), picture.picture);
        let mut tracker = Tracker::with_jitter(5.0, 30.0, picture.picture);
        let mut path = scanpath(&PATH);
        path.samples = tracker.record(&truth, picture.picture, &mut random_for(0, "", 0));
        path.seconds = Some(seconds);
        path
    };
    let usual = recorded(&PATH, 2.0);
    let base = tilt(&picture, &usual, Quality::Good);
    assert_eq!(base, tilt(&picture, &usual, Quality::Good));
    assert_differs(&base, &tilt(&mirrored, &usual, Quality::Good), "the picture");
    assert_differs(&base, &tilt(&picture, &recorded(&path(), 2.0), Quality::Good), "the samples");
    assert_differs(&base, &tilt(&picture, &usual, Quality::Poor), "the quality");
    assert_differs(&base, &tilt(&picture, &recorded(&PATH, 3.0), Quality::Good), "the viewing time");
    let [short, long] =
        [&PATH[..], &path()].map(|fixations| tilt(&picture, &scanpath(fixations), Quality::Good));
    assert_differs(&short, &long, "the fixations, without samples");
}
