use std::io::Write;

use flate2::write::GzEncoder;
use gazeprint_core::{Fixation, Scanpath, Subject, fixation_table, write_scanpaths};
use gazeprint_import::read_scanpaths;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const PIECES: [&str; 12] = ["007", "é", "図", "=", "-", "'", "\"", ",", ";", "\t", " a", "<b>"];

fn text(random: &mut ChaCha8Rng) -> String {
    String::from_iter(PIECES.sample(random, 3).copied().chain(["z"])).trim().into()
}

fn scanpaths(random: &mut ChaCha8Rng) -> Vec<Scanpath> {
    let scanpath = |_| {
        let count = random.random_range(2..6);
        let fixation = |_| Fixation {
            x: random.random_range(-50.0..2000.0),
            y: random.random_range(5.0..2000.0),
            ms: f64::from(random.random_range(100..9000)) / 10.0,
        };
        let fixations = (0..count).map(fixation).collect();
        let subject = if random.random() {
            Subject::Number(random.random::<i32>().into())
        } else {
            Subject::Text(text(random))
        };
        Scanpath::new(text(random), subject, fixations)
    };
    (0..4).map(scanpath).collect()
}

#[test]
fn a_search_survives_csv() {
    let mut path =
        Scanpath::new("room", "v".into(), [0.0, 90.0].map(|x| Fixation { x, y: 0.0, ms: 200.0 }).into());
    path.onsets = Some(vec![-20.0, 240.0]);
    path.seconds = Some(5.0);
    path.task = Some("cup".into());
    path.search.target_image = Some("cup.png".into());
    assert_eq!(read_scanpaths(fixation_table(&[path.clone()]).csv().unwrap().as_bytes()).unwrap(), [path]);
    assert!(read_scanpaths(b"target_image,x,y,duration\ncup.png,5,5,90").is_err());
}

#[test]
fn any_scanpaths_survive_json_and_csv_in_any_wrapping() {
    let mut random = ChaCha8Rng::seed_from_u64(6);
    for _ in 0..200 {
        let paths = scanpaths(&mut random);
        for file in [write_scanpaths(&paths).unwrap(), fixation_table(&paths).csv().unwrap()] {
            let file = file.replace('\n', ["\n", "\r\n", "\r", "\n\n"].choose(&mut random).unwrap());
            let marked = format!("\u{feff}{file}");
            let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            packed.write_all(file.as_bytes()).unwrap();
            let wrappings = [
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.into_bytes(),
                packed.finish().unwrap(),
                file.clone().into_bytes(),
            ];
            let read = read_scanpaths(wrappings.choose(&mut random).unwrap());
            assert_eq!(read.unwrap_or_else(|error| panic!("{file}: {error:#}")), paths, "{file}");
        }
    }
}
