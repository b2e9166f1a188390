//! The traits that take a model: each scanpath against what the average viewer would have done in its place. They were
//! chosen among twenty for their reliability on the seen viewers' training and validation pictures.

use gazeprint_core::{Fixation, Size, Viewing};
use gazeprint_kernels::{add_scaled, dot, softmax_numerators};
use gazeprint_model::Grid;
use gazeprint_model::history::Expectation;
use statrs::statistics::Statistics;

/// As shares of the diagonal: how far a fixation takes in its surroundings, and the floor under a distance's logarithm.
const REACH: f32 = 0.07;
const NEAR: f32 = 0.03;
/// The first second of fixating.
const EARLY_SECONDS: f64 = Viewing::LATENCY_SECONDS + 1.0;

/// Crowd following, coverage, exploration and early exploration. `steps` has one for each of the `fixations`.
pub fn of(
    steps: &[Expectation],
    grid: Grid,
    fixations: &[Fixation],
    start: [f64; 2],
    picture: Size,
) -> [f64; 4] {
    let usual = usual_places(steps);
    let centres = Vec::from_iter((0..grid.cells()).map(|cell| grid.centre_of(cell, picture)));
    let distances = |[x, y]: [f64; 2]| {
        let diagonal = picture.diagonal();
        centres.iter().map(move |[u, v]| (((u - x).powi(2) + (v - y).powi(2)).sqrt() / diagonal) as f32)
    };
    // Of each cell, from the nearest place that the eye has been.
    let mut nearest = Vec::from_iter(distances(start));
    let mut ventures = Vec::new();
    for (step, at) in steps.iter().zip(fixations) {
        let novelty = Vec::from_iter(nearest.iter().map(|distance| (distance + NEAR).ln()));
        ventures.push(f64::from(novelty[step.chosen] - dot(&novelty, &step.probabilities)));
        nearest
            .iter_mut()
            .zip(distances([at.x, at.y]))
            .for_each(|(nearest, new)| *nearest = nearest.min(new));
    }
    let early = Viewing::timeline(fixations).take_while(|(_, time)| time.start < EARLY_SECONDS).count();
    [
        steps.iter().map(|step| f64::from(usual[step.chosen].max(f32::MIN_POSITIVE)).log2()).mean(),
        usual
            .iter()
            .zip(&nearest)
            .filter(|&(_, &distance)| distance < REACH)
            .map(|(&chance, _)| f64::from(chance))
            .sum(),
        ventures.iter().mean(),
        ventures[..early].mean(),
    ]
}

/// `[cells]`: the chance that each draws the average viewer by what it shows, wherever the eye is.
pub fn usual_places(steps: &[Expectation]) -> Vec<f32> {
    let mut places = vec![0.0; steps[0].saliency.len()];
    steps.iter().for_each(|step| add_scaled(&mut places, 1.0 / steps.len() as f32, step.saliency));
    let (_, total) = softmax_numerators(&mut places, 1.0);
    places.iter().map(|mass| mass / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On a row of ten cells, of which the first and the last stand out. The eye starts in the first.
    fn habits(cells: &[usize], ms: f64) -> [f64; 4] {
        let (grid, picture) = (Grid::from([10, 1]), Size::new(1000, 10));
        let saliency: [f32; 10] = std::array::from_fn(|cell| if cell % 9 == 0 { 4_f32.ln() } else { 0.0 });
        let steps = cells.iter().map(|&chosen| Expectation {
            probabilities: vec![0.1; 10],
            saliency: &saliency,
            chosen,
        });
        let fixations = cells.iter().map(|&cell| Fixation { x: 100.0 * cell as f64 + 50.0, y: 5.0, ms });
        of(&Vec::from_iter(steps), grid, &Vec::from_iter(fixations), [50.0, 5.0], picture)
    }

    #[test]
    fn each_habit_measures_its_own_thing() {
        let [stays, plain, soon, late] = [[0, 0], [4, 4], [9, 9], [0, 9]].map(|cells| habits(&cells, 1000.0));
        assert!((stays[0] + 2.0).abs() < 1e-3 && (plain[0] + 4.0).abs() < 1e-3, "{stays:?} {plain:?}");
        assert_eq!([stays, plain, soon].map(|each| (16.0 * each[1]).round()), [4.0, 5.0, 8.0]);
        assert!(stays[2] < plain[2] && plain[2] < soon[2]);
        assert!(late[1] == soon[1] && late[3] == stays[3] && soon[3] > 0.0 && late[3] < 0.0);
    }
}
