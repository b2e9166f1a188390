//! Our side of `multimatch.py`: the milliseconds to compare two files of scanpaths, record by record.

use std::fs::read;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, bail};
use gazeprint_core::Size;
use gazeprint_core::metrics::Framed;
use gazeprint_import::read_scanpaths;

fn main() -> Result<()> {
    let [_, first, second] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: multimatch FILE FILE")
    };
    let first = read_scanpaths(&read(first)?)?;
    let second = read_scanpaths(&read(second)?)?;
    let picture = Size::new(800, 600);
    let started = Instant::now();
    for (a, b) in first.iter().zip(&second) {
        black_box(Framed::new(&a.fixations, picture).multimatch(&Framed::new(&b.fixations, picture)));
    }
    println!("{}", 1e3 * started.elapsed().as_secs_f64());
    Ok(())
}
