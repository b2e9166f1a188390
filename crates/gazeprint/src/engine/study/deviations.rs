//! Each viewer's values against those of the others on the same pictures.

use std::collections::HashMap;

/// The picture's number, and a value on it. A viewer has each picture at most once.
pub type OnPicture<T> = (usize, T);

/// What a picture does to a value is taken from at least this many others.
const FEWEST_OTHERS: f64 = 2.0;

/// Less the other viewers' mean, and less how the picture moved them from their own means. Where all saw every picture,
/// that is less the others' mean on it. Every viewer has a value, and there are at least two.
pub fn against_others(viewers: &[Vec<OnPicture<f64>>]) -> Vec<Vec<OnPicture<f64>>> {
    let mean = |values: &Vec<OnPicture<f64>>| {
        values.iter().map(|(_, value)| value).sum::<f64>() / values.len() as f64
    };
    let means = Vec::from_iter(viewers.iter().map(mean));
    let mut pictures: HashMap<usize, (f64, f64)> = HashMap::new();
    for (values, mean) in viewers.iter().zip(&means) {
        for (picture, value) in values {
            let (sum, count) = pictures.entry(*picture).or_default();
            (*sum, *count) = (*sum + value - mean, *count + 1.0);
        }
    }
    let total: f64 = means.iter().sum();
    let of_viewer = |(values, mean): (&Vec<OnPicture<f64>>, &f64)| {
        let others_mean = (total - mean) / (means.len() - 1) as f64;
        let deviation = |&(picture, value): &OnPicture<f64>| {
            let (sum, count) = pictures[&picture];
            let moved =
                if count - 1.0 >= FEWEST_OTHERS { (sum - (value - mean)) / (count - 1.0) } else { 0.0 };
            (picture, value - others_mean - moved)
        };
        values.iter().map(deviation).collect()
    };
    viewers.iter().zip(&means).map(of_viewer).collect()
}

/// The same for each part of vectors of one length.
pub fn vectors_against_others(mut viewers: Vec<Vec<OnPicture<Vec<f64>>>>) -> Vec<Vec<OnPicture<Vec<f64>>>> {
    for part in 0..viewers[0][0].1.len() {
        let of_viewer = |own: &Vec<OnPicture<Vec<f64>>>| {
            own.iter().map(|(picture, vector)| (*picture, vector[part])).collect()
        };
        let deviations = against_others(&Vec::from_iter(viewers.iter().map(of_viewer)));
        for ((_, vector), (_, deviation)) in
            viewers.iter_mut().flatten().zip(deviations.into_iter().flatten())
        {
            vector[part] = deviation;
        }
    }
    viewers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_picture_that_moves_everyone_moves_no_deviation() {
        let viewer = |own: f64| vec![(0, own), (1, own + 100.0)];
        let found = against_others(&[0.0, 3.0, 6.0].map(viewer));
        assert_eq!(found, [-4.5, 0.0, 4.5].map(|each| vec![(0, each), (1, each)]));
    }

    #[test]
    fn viewers_who_share_no_picture_are_held_against_the_others_means() {
        let found = against_others(&[vec![(0, 1.0), (1, 3.0)], vec![(2, 4.0)], vec![(3, 8.0)]]);
        assert_eq!(found, [vec![(0, -5.0), (1, -3.0)], vec![(2, -1.0)], vec![(3, 5.0)]]);
    }
}
