//! Real webcam gaze on 16 pictures. Each person is fitted on ten of them, and scored on the other six.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use gazeprint::engine::{WebcamReading, unreported};
use gazeprint_core::gaze::{Quality, Sample, estimate_jitter};
use gazeprint_core::{Scanpath, Size};
use gazeprint_model::webcam::{Recalibration, WebcamPicture};
use gazeprint_model::{Scene, Target, random_for};
use pollster::block_on;

use crate::{default_pipeline, print_row};

const FITTED: usize = 10;
/// The trials have no times. Gaze follows the picture from about the ninth frame, which is 3 after a usual webcam's.
const FRAMES: std::ops::Range<u32> = 3..93;
/// The error that gaze is scored with, as a share of the screen's diagonal.
const BLUR: f64 = 0.04;

struct Person {
    scanpaths: Vec<Scanpath>,
    fitted: WebcamReading,
    held_out: WebcamReading,
}

pub fn run(folder: &Path, tracker: &str) -> Result<()> {
    let pipeline = default_pipeline()?;
    let model = &*pipeline.model;
    let mut pictures = Vec::new();
    let mut placements = BTreeMap::new();
    for row in csv::Reader::from_path(folder.join("pictures.csv"))?.deserialize() {
        let (name, width, _, left, top, shown, _): (String, f64, f64, f64, f64, f64, f64) = row?;
        let encoded = pipeline.encoder.encode_file(&folder.join("images").join(&name))?;
        let scene = Scene::new(model, &encoded.features, &Target::Nothing)?;
        let people = model.config().simulated_people(3.0 * FITTED as f64);
        placements.insert(name.clone(), (pictures.len(), [left, top], width / shown));
        pictures.push(scene.for_webcam(3.0, people, &mut random_for(0, &name, 0))?);
    }
    let file = std::fs::File::open(folder.join(format!("free_viewing_{tracker}.csv.gz")))?;
    let mut samples: BTreeMap<u32, Vec<Vec<Sample>>> = BTreeMap::new();
    for row in csv::Reader::from_reader(flate2::read::GzDecoder::new(file)).deserialize() {
        let (person, name, frame, x, y): (u32, String, u32, f64, f64) = row?;
        let (picture, [left, top], scale) = placements[&name];
        let own = samples.entry(person).or_insert_with(|| vec![Vec::new(); pictures.len()]);
        if FRAMES.contains(&frame) {
            let ms = f64::from(frame - FRAMES.start) * 1000.0 / 30.0;
            own[picture].push(Sample { ms, x: (x - left) * scale, y: (y - top) * scale });
        }
    }
    let pictures = Vec::from_iter(&pictures);
    let mut people = Vec::new();
    for own in samples.into_values() {
        let jitter = estimate_jitter(own.iter().map(Vec::as_slice)).context("a person has no samples")?;
        let scanpaths = Vec::from_iter(own.into_iter().map(|samples| {
            let mut path = Scanpath::from_samples("", "".into(), samples.clone(), jitter)
                .unwrap_or_else(|| Scanpath::new("", "".into(), Vec::new()));
            path.samples = samples;
            path
        }));
        let [fitted, held_out] = [0..FITTED, FITTED..pictures.len()].map(|part| {
            let paths = Vec::from_iter(&scanpaths[part.clone()]);
            block_on(WebcamReading::of(model, &pictures[part], &paths, Quality::Typical, unreported))
        });
        people.push(Person { scanpaths, fitted: fitted?, held_out: held_out? });
    }
    report(&people, &pictures[FITTED..]);
    Ok(())
}

fn report(people: &[Person], held_out: &[&WebcamPicture]) {
    let each = || people.iter().zip(people.iter().cycle().skip(1));
    let bits = |own: &Person, whose: Option<&Person>| {
        bits(&own.scanpaths[FITTED..], held_out, whose.map(|whose| &whose.fitted.recalibration))
    };
    for (part, label) in ["bits a look", "of which from the picture"].into_iter().enumerate() {
        print_row(&format!("{label}: uncorrected"), each().map(|(own, _)| bits(own, None)[part]));
        let gain = |own, whose| bits(own, Some(whose))[part] - bits(own, None)[part];
        print_row(
            &format!("{label}: gain from their own recalibration"),
            each().map(|(own, _)| gain(own, own)),
        );
        print_row(&format!("{label}: gain from another's"), each().map(|(own, other)| gain(own, other)));
    }
    let gain = |own: &Person, whose: &Person| {
        own.held_out.response.evidence(&own.held_out.measured).bits(&whose.fitted.viewer.tilt)
            / held_out.len() as f64
    };
    let others = |own: &Person| {
        (people.iter().map(|whose| gain(own, whose)).sum::<f64>() - gain(own, own))
            / (people.len() - 1) as f64
    };
    print_row("bits a picture: gain from their own profile", people.iter().map(|own| gain(own, own)));
    print_row("bits a picture: gain from another's", people.iter().map(others));
    print_row("bits a picture: the difference", people.iter().map(|own| gain(own, own) - others(own)));
    print_row("certainty", people.iter().map(|own| own.fitted.certainty));
}

/// A look's mean bits under its own picture, and those less its bits under all the pictures' mean density.
fn bits(scanpaths: &[Scanpath], pictures: &[&WebcamPicture], fit: Option<&Recalibration>) -> [f64; 2] {
    let mut sums = [0.0; 3];
    for (recorded, own) in scanpaths.iter().zip(pictures) {
        let size = own.expectation.picture;
        let mut path = recorded.clone();
        fit.iter().for_each(|fit| fit.apply(&mut path, size, None));
        let under = |other: &WebcamPicture| {
            let Size { width, height } = other.expectation.picture;
            let stretched = |[x, y]: [f64; 2]| {
                [x * f64::from(width) / size.sides()[0], y * f64::from(height) / size.sides()[1]]
            };
            other.expectation.bits(&Vec::from_iter(path.samples.iter().map(|at| at.moved(stretched))), BLUR)
        };
        let all = Vec::from_iter(pictures.iter().map(|other| under(other)));
        for (look, (bits, at)) in
            under(own).into_iter().zip(Sample::means_over(&recorded.samples, 200.0)).enumerate()
        {
            let mean = all.iter().map(|other| other[look].exp2()).sum::<f64>() / all.len() as f64;
            sums[0] += bits + fit.map_or(0.0, |fit| fit.jacobian([at.x, at.y], size).log2());
            sums[1] += bits - mean.log2();
            sums[2] += 1.0;
        }
    }
    [sums[0] / sums[2], sums[1] / sums[2]]
}
