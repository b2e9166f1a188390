//! Long runs of pictures, drawn with replacement from each viewer's scores under each profile.

use anyhow::Result;
use gazeprint::engine::WebcamReading;
use gazeprint_core::live::{Score, Tally, Verdict};
use gazeprint_core::{Scanpath, Viewing};
use gazeprint_model::{Decode, Viewer, random_for};
use pollster::block_on;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::study::{QUALITIES, SUPPORT, Study};

const RUNS: usize = 40;
const LENGTHS: [usize; 3] = [30, 100, 1000];
/// A webcam's pictures are read together in blocks as long as the support and an ordinary run.
const BLOCK: usize = 35;

/// Whose gaze it is, and whose profile it is scored by.
#[derive(Clone, Copy, PartialEq)]
enum Pairing {
    Own,
    Another,
    /// The gaze is drawn from the average viewer, whom no profile can beat.
    Average,
}

pub fn run(study: &Study, webcams: usize) -> Result<()> {
    let model = &*study.pipeline.model;
    let viewers = study.scanpaths.len();
    // The real viewers, and as many average ones.
    let mut people = study.scanpaths.clone();
    people.resize(2 * viewers, Vec::new());
    for picture in 0..study.pictures.len() {
        let mut random = random_for(0, "average viewers", picture);
        let scene = study.scene(picture)?;
        let draws = block_on(scene.predict(
            &[&model.average_viewer()],
            Viewing::default(),
            Decode::Sample,
            viewers,
            &mut random,
        ))?;
        people[viewers..]
            .iter_mut()
            .zip(draws)
            .for_each(|(own, draw)| own.push(Scanpath::new("", "".into(), draw)));
    }
    let pairing = |person: usize, profile: usize| match person {
        _ if person >= viewers => Pairing::Average,
        _ if person == profile => Pairing::Own,
        _ => Pairing::Another,
    };
    println!(
        "tracker\tprofile\tpairs\twith a mean gain\twins within {LENGTHS:?} pictures, %\tthe last, without those pairs"
    );

    let tilts = study.tilts()?.into_iter().map(|tilt| Viewer { tilt, ..model.average_viewer() });
    let profiles = Vec::from_iter(tilts.chain([model.average_viewer()]));
    let mut pairs = Vec::from_iter(
        (0..people.len() * viewers).map(|pair| (pairing(pair / viewers, pair % viewers), Vec::new())),
    );
    for picture in SUPPORT..study.pictures.len() {
        let paths = Vec::from_iter(people.iter().map(|own| &own[picture]));
        let bits = block_on(study.scene(picture)?.likelihoods(&Vec::from_iter(&profiles), &paths))?;
        for (pair, (_, scores)) in pairs.iter_mut().enumerate() {
            let [own, average] =
                [pair % viewers, viewers].map(|profile| bits[profile][pair / viewers].total());
            scores.push(score(bits[viewers][pair / viewers].fixations, [own - average, 0.0]));
        }
    }
    report("laboratory", &pairs);

    let pictures = study.for_webcams(model.config().simulated_people(3.0 * BLOCK as f64))?;
    for quality in QUALITIES {
        let mut pairs = Vec::new();
        for draw in 0..webcams {
            let sit = |(index, own): (usize, &Vec<_>)| {
                study.sit(own, &pictures, quality, draw * people.len() + index)
            };
            let sittings = people.iter().enumerate().map(sit).collect::<Result<Vec<_>>>()?;
            for (person, own) in sittings.iter().enumerate() {
                let blocks = pictures[SUPPORT..].chunks(BLOCK).zip(own.recordings[SUPPORT..].chunks(BLOCK));
                let readings = blocks.map(|(pictures, recordings)| study.read(pictures, recordings, quality));
                let readings = readings.collect::<Result<Vec<_>>>()?;
                // An average viewer's own profile has learnt nothing but their webcam.
                for profile in (0..viewers).chain((person >= viewers).then_some(person)) {
                    let tilt = &sittings[profile].tilt;
                    let scores = readings.iter().flat_map(|WebcamReading { response, measured, .. }| {
                        let paths = measured.scanpaths.iter().enumerate();
                        paths.map(|(picture, path)| {
                            score(
                                path.len().saturating_sub(1),
                                response.picture_bits(measured, picture, tilt),
                            )
                        })
                    });
                    pairs.push((pairing(person, profile), scores.collect()));
                }
            }
        }
        report(&quality.to_string(), &pairs);
    }
    Ok(())
}

fn score(fixations: usize, [gain, bias]: [f64; 2]) -> Score {
    let mut score = Score::of(&[], gain, bias);
    score.fixations = fixations;
    score
}

fn report(tracker: &str, pairs: &[(Pairing, Vec<Score>)]) {
    for (wanted, label) in [
        (Pairing::Own, "their own"),
        (Pairing::Another, "another's"),
        (Pairing::Average, "any, on an average viewer"),
    ] {
        let own = pairs.par_iter().enumerate().filter(|(_, (pairing, _))| *pairing == wanted);
        let gains = |scores: &[Score]| scores.iter().map(|score| score.gain).sum::<f64>() > 0.0;
        let each: Vec<_> = own.map(|(seed, (_, scores))| (gains(scores), first_wins(scores, seed))).collect();
        let percent = |length: usize, with_gains: bool| {
            let runs = each.iter().filter(|(gains, _)| with_gains || !gains).flat_map(|(_, runs)| runs);
            100.0 * runs.clone().filter(|first| first.is_some_and(|first| first <= length)).count() as f64
                / runs.count() as f64
        };
        let gaining = each.iter().filter(|(gains, _)| *gains).count();
        let wins = LENGTHS.map(|length| percent(length, true));
        println!(
            "{tracker}\t{label}\t{}\t{gaining}\t{wins:.1?}\t{:.1}",
            each.len(),
            percent(usize::MAX, false)
        );
    }
}

/// For each run, after how many pictures the tally first says that the profile is better.
fn first_wins(scores: &[Score], seed: usize) -> Vec<Option<usize>> {
    let mut random = random_for(0, "runs", seed);
    let run = |_| {
        let mut tally = Tally::default();
        (1..=LENGTHS[2]).find(|_| {
            tally.scores.extend(scores.choose(&mut random));
            tally.against_average().verdict == Verdict::Better
        })
    };
    (0..RUNS).map(run).collect()
}
