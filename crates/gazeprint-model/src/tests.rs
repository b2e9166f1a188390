//! Behaviour of small networks with random weights: every input must reach the output.

use burn::module::{ModuleMapper, Param};
use burn::prelude::*;
use gazeprint_core::{Fixation, Problem, Remedy, Scanpath, Size, Viewing};
use image::{Rgb, RgbImage};
use pollster::block_on;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::contrast::Contrast;
use crate::history::Estimator;
use crate::predictor::{ChenLstmConfig, Dropouts, GazeformerConfig, Predictor, StepDistributions};
use crate::senet::{DurationCoding, Example, PixelDecoderConfig, SeNetConfig, SeNetInput};
use crate::tensors::read_now;
use crate::*;

pub const CHANNELS: usize = 6;
pub const PICTURE: Size = Size::new(400, 300);
pub const PATH: [Fixation; 3] = [
    Fixation { x: 50.0, y: 50.0, ms: 100.0 },
    Fixation { x: 350.0, y: 150.0, ms: 250.0 },
    Fixation { x: 150.0, y: 250.0, ms: 400.0 },
];

fn sizes() -> GazeformerConfig {
    GazeformerConfig {
        width: 16,
        heads: 2,
        feed_forward: 16,
        encoder_layers: 1,
        decoder_layers: 1,
        maps: 4,
        max_fixations: 5,
        hidden: 16,
        guidance_hidden: 16,
        gain_grid: [4, 3].into(),
        dropout: Dropouts { features: 0.3, encoder: 0.3, viewer: 0.3, decoder: 0.3, output: 0.3 },
    }
}

pub fn config(tasks: &[&str]) -> ModelConfig {
    ModelConfig {
        name: "tiny".into(),
        backbone: BackboneConfig::new("none", vec![1], 12),
        backbone_fingerprint: String::new(),
        channels: CHANNELS,
        senet: Some(SeNetConfig {
            width: 16,
            heads: 2,
            task_layers: 1,
            scanpath_layers: 1,
            decoder_layers: 2,
            context_grid: [2, 2].into(),
            max_fixations: 5,
            duration_bins: 10,
            duration_coding: DurationCoding::Quantiles,
            feature_dropout: 0.5,
            pixel_decoder: None,
        }),
        architecture: Architecture::Gazeformer(sizes()),
        tasks: Tasks::Named(tasks.iter().map(ToString::to_string).collect()),
        duration_edges_ms: DurationCoding::Quantiles.bins((0..500).map(f64::from).collect(), 10),
        seen_viewers: vec!["a".into(), "b".into()],
        simulated_webcams: None,
        data: Vec::new(),
        seen_embeddings: Vec::new(),
        average_viewer: vec![0.5; 16],
        training: serde_json::Value::Null,
    }
}

/// Redraws the matrices, and makes the biases small. Burn's CPU backend has one generator for all threads, so the weights
/// that it draws depend on which other tests are running.
pub fn seeded<M: Module>(module: M) -> M {
    struct Redraw {
        random: ChaCha8Rng,
        is_shift: bool,
    }
    impl ModuleMapper for Redraw {
        fn enter_module(&mut self, name: &str, _: &str) {
            self.is_shift = ["bias", "running_mean"].contains(&name);
        }

        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let shape: [usize; D] = param.lazy_shape().dims();
            let count = shape.iter().product();
            let inputs = match D {
                1 if !self.is_shift => return param,
                1 => 10_000,
                4 => count / shape[0],
                _ => shape[0],
            };
            let bound = (inputs as f32).sqrt().recip();
            let values = (0..count).map(|_| self.random.random_range(-bound..bound)).collect();
            Param::from_tensor(tensor(values, shape, &Device::flex()))
        }
    }
    module.map(&mut Redraw { random: random_for(0, "weights", 0), is_shift: false })
}

fn files(config: ModelConfig) -> ModelFiles {
    let device = Device::flex();
    let senet = config.senet.as_ref().map(|senet| seeded(senet.init(config.inputs(), 2, &device)));
    let predictor = match &config.architecture {
        Architecture::ChenLstm(sizes) => Predictor::ChenLstm(sizes.init(config.inputs(), 16, &device)),
        _ => Predictor::Gazeformer(sizes().init(config.inputs(), 16, &device)),
    };
    ModelFiles::new(config, senet, Trained::Paper(seeded(predictor).into())).unwrap()
}

fn lstm_sizes() -> ChenLstmConfig {
    ChenLstmConfig {
        own_resnet: false,
        // Durations pass through one ReLU for each 5×5 cells. A grid with only one could block every input.
        grid: [16, 12].into(),
        width: 16,
        maps: 4,
        max_fixations: 5,
        hidden: 8,
        feature_dropout: 0.3,
        viewer_dropout: 0.3,
    }
}

/// One with each predictor.
fn both(tasks: Tasks) -> [Model; 2] {
    [Architecture::Gazeformer(sizes()), Architecture::ChenLstm(lstm_sizes())].map(|architecture| {
        Model::load(files(ModelConfig { architecture, tasks: tasks.clone(), ..config(&[]) }), &Device::flex())
            .unwrap()
    })
}

/// Each kind of task, with two targets of that kind.
pub fn kinds_of_target() -> [(Tasks, [Target; 2]); 3] {
    let known = [("cup".into(), vec![1.0, 0.0, 2.0]), ("fork".into(), vec![0.0, 1.0, 2.0])].into();
    [
        (config(&["cup", "fork"]).tasks, [Some("cup").into(), Some("fork").into()]),
        (
            Tasks::Text(TextTasks { encoder: String::new(), encoder_fingerprint: String::new(), known }),
            [Some("cup").into(), Target::Embedded(vec![0.3, 0.2, 1.0])],
        ),
        (
            Tasks::Pictured { layers: 2, channels: CHANNELS },
            [5, 6].map(|seed| Target::Pictured(features(seed, [8, 8]))),
        ),
    ]
}

fn model(tasks: &[&str]) -> Model {
    Model::load(files(config(tasks)), &Device::flex()).unwrap()
}

pub fn features(seed: u64, grid: [usize; 2]) -> Features {
    let mut random = random_for(seed, "features", 0);
    let values = (0..grid[0] * grid[1] * CHANNELS).map(|_| random.random_range(-2.0..2.0)).collect();
    let pixels = RgbImage::from_fn(40, 30, |_, _| Rgb(random.random()));
    Features { contrast: Contrast::of(&pixels, grid.into()), ..Features::new(PICTURE, grid.into(), values) }
}

pub fn scanpath(fixations: &[Fixation]) -> Scanpath {
    Scanpath::new("a.jpg", "me".into(), fixations.into())
}

pub fn observe(scene: &Scene, path: &[Fixation]) -> Observation {
    block_on(scene.observe(&scanpath(path))).unwrap()
}

/// For viewers whose embeddings are these values, repeated.
fn distributions(model: &Model, picture: &Features, target: &Target, viewers: &[f32]) -> Vec<Vec<f32>> {
    let embeddings =
        tensor(viewers.iter().flat_map(|&value| [value; 16]).collect(), [viewers.len(), 16], &model.device);
    let StimulusFeatures { features, task, .. } = model.config().tasks.stimulus(picture, target).unwrap();
    let output = model.paper_predictor().unwrap().forward(&features, &task, embeddings);
    block_on(StepDistributions::read(output, PICTURE))
        .unwrap()
        .iter()
        .map(StepDistributions::values)
        .collect()
}

pub fn difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// Equal inputs give equal bits here, so any difference comes from the input.
pub fn assert_differs(a: &[f32], b: &[f32], input: &str) {
    assert!(difference(a, b) > 0.0, "{input} does not reach the output");
}

#[test]
fn every_input_reaches_the_embedding() {
    let model = model(&["cup", "fork"]);
    let picture = features(0, [4, 3]);
    let embed = |picture: &Features, path: &[Fixation], task| {
        observe(&Scene::new(&model, picture, &Some(task).into()).unwrap(), path).embedding
    };
    let changed = |change: fn(&mut Fixation)| {
        let mut path = PATH;
        change(&mut path[1]);
        embed(&picture, &path, "cup")
    };
    let mut elsewhere = picture.clone();
    elsewhere.values[CHANNELS] += 3.0;
    let base = embed(&picture, &PATH, "cup");
    assert_eq!(base, embed(&picture, &PATH, "cup"));
    assert_differs(&base, &changed(|fixation| fixation.ms = 450.0), "a duration");
    assert_differs(&base, &changed(|fixation| fixation.x += 20.0), "x within a cell");
    assert_differs(&base, &changed(|fixation| fixation.y += 20.0), "y within a cell");
    assert_differs(&base, &embed(&elsewhere, &PATH, "cup"), "a cell that was not fixated");
    assert_differs(&base, &embed(&picture, &PATH, "fork"), "the task");
    // Reordering also reorders sums, so it must do more than rounding would.
    assert!(difference(&base, &embed(&picture, &[PATH[2], PATH[1], PATH[0]], "cup")) > 1e-4);
}

#[test]
fn padding_and_fixations_off_the_picture_carry_no_weight() {
    let config = config(&[]);
    let device = Device::flex();
    let picture = features(0, [4, 3]);
    let sizes = config.senet.as_ref().unwrap();
    let senet = sizes.init(config.inputs(), 2, &device);
    let with_stray = [PATH[0], Fixation { x: -5.0, y: 10.0, ms: 90.0 }, PATH[1], PATH[2]];
    let stimulus = &config.tasks.stimulus(&picture, &Target::Nothing).unwrap();
    let examples = [&PATH[..], &with_stray].map(|fixations| Example { stimulus, fixations });
    let output = senet.forward(SeNetInput::new(&examples, sizes, &config.duration_edges_ms, &device));
    let embeddings = read_now(output.embedding).unwrap();
    assert!(difference(&embeddings[..16], &embeddings[16..]) < 1e-5);
}

#[test]
fn every_kind_of_target_reaches_the_embedding_and_the_task_attention() {
    let picture = features(0, [4, 3]);
    for (tasks, targets) in kinds_of_target() {
        let [model, _] = both(tasks);
        let scenes = targets.map(|target| Scene::new(&model, &picture, &target).unwrap());
        let [a, b] = scenes.each_ref().map(|scene| observe(scene, &PATH).embedding);
        assert_differs(&a, &b, "the target");
        let [a, b] = scenes.each_ref().map(|scene| block_on(scene.task_attention()).unwrap().unwrap().1);
        assert_differs(&a, &b, "the target");
    }
}

#[test]
fn every_input_reaches_places_stopping_and_durations() {
    for (tasks, [target, other]) in kinds_of_target() {
        for model in both(tasks) {
            let outputs = |seed, target, viewer: f32| {
                distributions(&model, &features(seed, [4, 3]), target, &[viewer]).remove(0)
            };
            let base = outputs(0, &target, 1.0);
            assert_eq!(base, outputs(0, &target, 1.0));
            let width = base.len() / 5;
            for (input, changed) in [
                ("the picture", outputs(1, &target, 1.0)),
                ("the task", outputs(0, &other, 1.0)),
                ("the viewer", outputs(0, &target, -1.0)),
            ] {
                for columns in [0..1, 1..width - 2, width - 2..width - 1, width - 1..width] {
                    let part = |values: &[f32]| {
                        Vec::from_iter(values.chunks(width).flat_map(|step| step[columns.clone()].to_vec()))
                    };
                    assert_differs(&part(&base), &part(&changed), &format!("{input}, in {columns:?},"));
                }
            }
        }
    }
}

#[test]
fn pixels_reach_the_networks_that_have_their_own_resnet() {
    let config = config(&[]);
    let device = Device::flex();
    let pixel_decoder =
        Some(PixelDecoderConfig { width: 32, heads: 2, points: 1, layers: 1, feed_forward: 8 });
    let sizes = SeNetConfig { pixel_decoder, ..config.senet.clone().unwrap() };
    let senet = seeded(sizes.init(config.inputs(), 2, &device));
    let lstm = ChenLstmConfig { own_resnet: true, grid: [4, 3].into(), ..lstm_sizes() };
    let lstm = Predictor::ChenLstm(seeded(lstm.init(config.inputs(), 16, &device)));
    let [first, second] = [1, 5].map(|frequency| {
        let pixels = RgbImage::from_fn(64, 48, |x, y| Rgb([(frequency * x * y) as u8; 3]));
        let picture = Features { pixels: Some(pixels), ..features(0, [4, 3]) };
        let stimulus = &config.tasks.stimulus(&picture, &Target::Nothing).unwrap();
        let input = SeNetInput::new(
            &[Example { stimulus, fixations: &PATH }],
            &sizes,
            &config.duration_edges_ms,
            &device,
        );
        let actions = lstm.forward(&picture, &[], Tensor::ones([1, 16], &device)).actions;
        [read_now(senet.forward(input).embedding).unwrap(), read_now(actions).unwrap()]
    });
    assert_differs(&first[0], &second[0], "the pixel decoder's picture");
    assert_differs(&first[1], &second[1], "ChenLSTM's picture");
}

#[test]
fn a_viewers_output_is_a_distribution_on_any_grid_whoever_else_is_asked_for() {
    for model in both(Tasks::FREE_VIEWING) {
        for grid in [[4, 3], [2, 7], [1, 1]] {
            let picture = features(0, grid);
            let alone = distributions(&model, &picture, &Target::Nothing, &[1.0]).remove(0);
            let among = distributions(&model, &picture, &Target::Nothing, &[0.3, -0.2, 1.0]).remove(2);
            assert!(difference(&alone, &among) < 1e-4);
            for step in alone.chunks(alone.len() / 5) {
                assert!(
                    (step[..step.len() - 2].iter().map(|value| value.exp()).sum::<f32>() - 1.0).abs() < 1e-4
                );
            }
        }
    }
}

#[test]
fn dropout_can_be_switched_off_for_self_critical_training() {
    let device = Device::flex().autodiff();
    let predictor = Predictor::Gazeformer(sizes().init(config(&[]).inputs(), 16, &device));
    let run = |predictor: &Predictor| {
        predictor.forward(&features(0, [4, 3]), &[], Tensor::ones([1, 16], &device)).actions
    };
    let values = |predictor| block_on(read_back(run(predictor))).unwrap();
    assert_differs(&values(&predictor), &values(&predictor), "dropout");
    let steady = predictor.clone().without_dropout();
    assert_eq!(values(&steady), values(&steady));
}

#[test]
fn a_viewers_embedding_is_the_mean_over_the_support() {
    let model = model(&[]);
    let picture = features(0, [4, 3]);
    let scene = Scene::new(&model, &picture, &Target::Nothing).unwrap();
    let support = [&PATH[..], &PATH[1..], &PATH[..1]].map(|path| observe(&scene, path));
    let mean = |index: usize| support.iter().map(|each| each.embedding[index]).sum::<f32>() / 3.0;
    let viewer = model.infer(&support.each_ref(), Estimator::Combined).unwrap();
    assert!(difference(&viewer.embedding, &Vec::from_iter((0..16).map(mean))) < 1e-6);
}

#[test]
fn loading_is_strict() {
    let load = |change: fn(&mut ModelFiles)| {
        let mut files = files(config(&[]));
        change(&mut files);
        format!("{:#}", Model::load(files, &Device::flex()).err().unwrap())
    };
    fn edit(files: &mut ModelFiles, from: &str, to: &str) {
        files.config = gazeprint_core::text(&files.config).replace(from, to).into_bytes();
    }
    assert!(load(|files| files.weights.truncate(1000)).contains("cut short"));
    assert!(load(|files| edit(files, "\"maps\": 4", "\"maps\": 5")).contains("lack"));
    assert!(load(|files| edit(files, "\"maps\": 4", "\"maps\": 3")).contains("no place for"));
    assert!(load(|files| edit(files, "\"feed_forward\": 16", "\"feed_forward\": 8")).contains("do not fit"));
    assert!(load(|files| edit(files, "\"heads\": 2", "\"heads\": 0")).contains("heads"));
    assert!(load(|files| edit(files, "\"version\": 2", "\"version\": 3")).contains("update Gazeprint"));
}

/// Two steps on two cells: stop half the time, and otherwise mostly the right-hand cell.
fn step_distributions() -> StepDistributions {
    let step = [0.5_f32.ln(), 0.1_f32.ln(), 0.4_f32.ln(), -1.5, 0.16_f32.ln()];
    StepDistributions::new(PICTURE, [2, 1].into(), &[step, step].concat()).unwrap()
}

#[test]
fn draws_have_the_distributions_moments() {
    for (sampler, deviation) in [(Sampler::Sample, 0.4), (Sampler::Paper, 0.16)] {
        let step_distributions = step_distributions();
        let mut random = random_for(1, "draws", 0);
        let draws: Vec<_> = (0..4000).map(|_| step_distributions.draw(sampler, &mut random)).collect();
        let mean = |value: &dyn Fn(&Vec<Fixation>) -> f64| draws.iter().map(value).sum::<f64>() / 4000.0;
        let log_seconds = |draw: &Vec<Fixation>| (draw[0].ms / 1000.0).ln();
        assert!((mean(&|draw| draw.len() as f64) - 1.5).abs() < 0.03);
        assert!((mean(&|draw| f64::from(draw[0].x >= 200.0)) - 0.8).abs() < 0.03);
        assert!((mean(&log_seconds) + 1.5).abs() < 0.02);
        assert!((mean(&|draw| (log_seconds(draw) + 1.5).powi(2)).sqrt() - deviation).abs() < 0.02);
        let at_centres = draws.iter().flatten().all(|at| [100.0, 300.0].contains(&at.x) && at.y == 150.0);
        assert_eq!(at_centres, sampler == Sampler::Paper);
    }
}

#[test]
fn the_likelihood_is_the_distributions_own_probability() {
    let fixation = Fixation { x: 300.0, y: 10.0, ms: 1000.0 * (-1.1_f64).exp() };
    // One deviation above the mean, three times: the third is past the last step.
    let duration = (-0.5 - (0.4 * std::f64::consts::TAU.sqrt()).ln()) / 2_f64.ln();
    let expected = [1.6_f64.log2(), duration, -1.0];
    let bits = |was_cut| step_distributions().bits_of_each(&[fixation; 3], was_cut).into_iter().sum::<Bits>();
    let found = bits(false).per_fixation();
    assert!(expected.iter().zip(found).all(|(expected, found)| (expected - found).abs() < 1e-5), "{found:?}");
    assert!((bits(true).per_fixation()[2] + 2.0 / 3.0).abs() < 1e-5);
}

#[test]
fn isp_senet_answers_the_shared_interface() {
    let model = model(&[]);
    let picture = features(0, [4, 3]);
    let scene = Scene::new(&model, &picture, &Target::Nothing).unwrap();
    let viewer = model.infer(&[&observe(&scene, &PATH)], Estimator::Combined).unwrap();
    let bits = block_on(scene.likelihoods(&[&viewer, &model.average_viewer()], &[&scanpath(&PATH)])).unwrap();
    assert!(bits[0][0].fixations == 3 && bits[0] != bits[1]);
    let typical = block_on(scene.predict(
        &[&viewer],
        Viewing::default(),
        Decode::Typical,
        2,
        &mut random_for(0, "", 0),
    ));
    assert_eq!(typical.unwrap().iter().filter(|path| !path.is_empty()).count(), 2);

    let draws = |seed, most_fixations| {
        let viewing = Viewing { most_fixations, ..Viewing::default() };
        block_on(scene.predict(&[&viewer], viewing, Decode::Sample, 20, &mut random_for(seed, "", 0)))
            .unwrap()
    };
    assert_eq!(draws(0, None), draws(0, None));
    assert_ne!(draws(0, None), draws(1, None));
    assert!(
        draws(0, None).iter().any(|path| path.len() > 1)
            && draws(0, Some(1)).iter().all(|path| path.len() == 1)
    );
}

#[test]
fn a_target_that_the_model_cannot_take_has_a_remedy() {
    let [(named, _), (text, _), (pictured, _)] = kinds_of_target();
    for (tasks, remedy) in [
        (Tasks::FREE_VIEWING, Remedy::Model),
        (named, Remedy::Model),
        (text, Remedy::TextEncoder),
        (pictured, Remedy::Targets),
    ] {
        let error = tasks.vector(&Some("spoon").into()).unwrap_err();
        assert_eq!(Problem::of(&error).remedies[0], remedy);
    }
}
