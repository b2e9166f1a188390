//! Our side of `multimatch.py`: the milliseconds to compare two files of scanpaths, record by record.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, bail};
use gazeprint_core::metrics::Framed;
use gazeprint_core::{Fixation, Size};
use serde_json::Value;

fn scanpaths(file: &str) -> Result<Vec<Vec<Fixation>>> {
    let fixations = |record: Value| {
        let [xs, ys, times] =
            ["X", "Y", "T"].map(|name| serde_json::from_value::<Vec<f64>>(record[name].clone()));
        Ok(xs?.into_iter().zip(ys?).zip(times?).map(|((x, y), ms)| Fixation { x, y, ms }).collect())
    };
    serde_json::from_slice::<Vec<Value>>(&std::fs::read(file)?)?.into_iter().map(fixations).collect()
}

fn main() -> Result<()> {
    let [_, first, second] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: multimatch FILE FILE")
    };
    let (first, second, picture) = (scanpaths(first)?, scanpaths(second)?, Size::new(800, 600));
    let started = Instant::now();
    for (a, b) in first.iter().zip(&second) {
        black_box(Framed::new(a, picture).multimatch(&Framed::new(b, picture)));
    }
    println!("{}", 1e3 * started.elapsed().as_secs_f64());
    Ok(())
}
