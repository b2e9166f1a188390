//! Keeping one eye of each trial.

use std::collections::HashMap;

use crate::options::Eye;
use crate::recording::Labelled;

/// Keeps the chosen eye, or else the one with the most fixations. The left wins a tie. It gives the number of
/// fixations left out.
pub fn keep_one(trials: &mut Vec<Labelled>, chosen: Option<Eye>) -> usize {
    let mut repeats = HashMap::new();
    let mut viewings = HashMap::<_, Vec<usize>>::new();
    for (index, Labelled { trial, label }) in trials.iter().enumerate() {
        let Some(eye) = label.eye else { continue };
        let viewing = (&trial.subject, &trial.name, &label.trial_id, &label.section);
        let repeat = *repeats.entry((viewing, eye)).and_modify(|count| *count += 1).or_insert(0);
        viewings.entry((viewing, repeat)).or_default().push(index);
    }
    let mut is_dropped = vec![false; trials.len()];
    for eyes in Vec::from_iter(viewings.into_values()) {
        let rank = |&index: &usize| {
            let Labelled { trial, label } = &trials[index];
            (label.eye == chosen, trial.fixations.len(), label.eye == Some(Eye::Left))
        };
        let best = eyes.iter().copied().max_by_key(rank).unwrap_or(eyes[0]);
        // The best takes the place of the first, so that the trials stay in order.
        trials.swap(eyes[0], best);
        eyes[1..].iter().for_each(|&index| is_dropped[index] = true);
    }
    let mut is_dropped = is_dropped.into_iter();
    trials.extract_if(.., |_| is_dropped.next() == Some(true)).map(|each| each.trial.fixations.len()).sum()
}
