//! One viewing that several files hold: as fixations and as samples, as a copy, or as Gazeprint's own output.

use std::collections::{BTreeMap, HashMap, HashSet};

use gazeprint_core::{Fixation, Subject};

use crate::recording::{Labelled, Provenance};
use crate::strings::{composed, picture_key};

/// Words in a file's name that say what it holds, and not whose it is.
const CONTENTS: &str = "all gaze gazes fixation fixations fix sample samples raw event events positions report data \
                        export csv tsv txt asc json xlsx";
/// Bounds the time that a viewer's many trials on one picture can take.
const MAX_COMPARED: usize = 2_000;

/// Leaves out each trial that another file has in a better form. For each pair of a file and the one that it
/// repeats, this gives the number of trials.
pub fn remove(trials: &mut Vec<Labelled>) -> BTreeMap<(u32, u32), usize> {
    let mut counts = BTreeMap::new();
    if trials.iter().all(|each| each.label.file == trials[0].label.file) {
        return counts;
    }
    let mut by_preference = Vec::from_iter(0..trials.len());
    by_preference.sort_by_key(|&index| trials[index].label.provenance);
    let mut kept = HashMap::<_, Vec<usize>>::new();
    let mut matched = HashSet::new();
    let mut renamed = HashMap::new();
    let mut is_dropped = vec![false; trials.len()];
    for index in by_preference {
        let Labelled { trial, label } = &trials[index];
        let viewer = viewer_key(&trial.subject);
        let is_number = trial.is_numbered || trial.name.starts_with("trial-");
        let picture = if is_number { String::new() } else { picture_key(&trial.name) };
        // A file converted by itself did not know whose it was.
        let is_anyone = label.provenance == Provenance::Converted && !label.names_viewer;
        let candidates = kept.get(&((!is_anyone).then(|| viewer.clone()), picture.clone()));
        let is_original = |&&other: &&usize| {
            trials[other].label.file != label.file
                && !matched.contains(&(other, label.file))
                && repeats(&trials[index], &trials[other])
        };
        match candidates.and_then(|candidates| candidates.iter().take(MAX_COMPARED).find(is_original)) {
            Some(&other) => {
                let original = &trials[other];
                matched.insert((other, label.file));
                is_dropped[index] = true;
                *counts.entry((label.file, original.label.file)).or_default() += 1;
                if let Some(name) =
                    shared_name(&trial.subject, &original.trial.subject).filter(|_| !is_anyone)
                {
                    let unnamed = [label, &original.label].into_iter().filter(|label| !label.names_viewer);
                    renamed.extend(unnamed.map(|label| (label.file, name.clone())));
                }
            }
            None => {
                kept.entry((None, picture.clone())).or_default().push(index);
                kept.entry((Some(viewer), picture)).or_default().push(index);
            }
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    trials.retain(|_| is_dropped.next() == Some(false));
    for Labelled { trial, label } in trials.iter_mut().filter(|each| !each.label.names_viewer) {
        trial.subject = renamed.get(&label.file).unwrap_or(&trial.subject).clone();
    }
    counts
}

fn viewer_key(viewer: &Subject) -> String {
    let name = composed(&viewer.to_string()).to_lowercase();
    let words = name.split(|character: char| !character.is_alphanumeric());
    let is_own = |word: &&str| !word.is_empty() && !CONTENTS.split(' ').any(|known| known == *word);
    Vec::from_iter(words.filter(is_own)).join(" ")
}

/// `User 3` from `User 3_all_gaze` and `User 3_fixations`.
fn shared_name(a: &Subject, b: &Subject) -> Option<Subject> {
    let [first, second] = [a, b].map(Subject::to_string);
    let shared =
        String::from_iter(first.chars().zip(second.chars()).map_while(|(a, b)| (a == b).then_some(a)));
    let name = Subject::from(shared.trim_end_matches(|character: char| !character.is_alphanumeric()));
    (a != b && !viewer_key(a).is_empty() && viewer_key(&name) == viewer_key(a)).then_some(name)
}

/// Both are of one viewer on one picture, and `original` is in a form that is at least as good.
fn repeats(copy: &Labelled, original: &Labelled) -> bool {
    let ids = [copy, original].map(|each| &each.label.trial_id);
    let may_be_one = ids[0] == ids[1] || ids.iter().any(|id| id.is_empty());
    let lasts_alike = |a: &Fixation, b: &Fixation| (a.ms - b.ms).abs() < 1.0;
    let is_alike = |a: &Fixation, b: &Fixation| {
        lasts_alike(a, b) && (a.x - b.x).abs().max((a.y - b.y).abs()) <= 1e-3 * (a.x.abs() + a.y.abs())
    };
    let paths = [copy, original].map(|each| &each.trial.fixations[..]);
    match (copy.label.provenance, original.label.provenance) {
        (Provenance::Samples, Provenance::Tracker) => may_be_one,
        (Provenance::Converted, Provenance::Converted) => share_a_run(paths, is_alike),
        // Converting moves the places.
        (Provenance::Converted, _) => share_a_run(paths, lasts_alike),
        // Two programs may number the same trials differently.
        _ if paths[0].len() > 2 && ids.iter().all(|id| id.parse::<u64>().is_ok()) => {
            share_a_run(paths, is_alike)
        }
        _ => may_be_one && share_a_run(paths, is_alike),
    }
}

/// Whether the longer has the shorter in it. A long one may differ in its first and last fixations.
fn share_a_run(mut paths: [&[Fixation]; 2], is_same: impl Fn(&Fixation, &Fixation) -> bool) -> bool {
    paths.sort_by_key(|path| path.len());
    let [shorter, longer] = paths;
    let run = if shorter.len() > 4 { &shorter[1..shorter.len() - 1] } else { shorter };
    let starts = if run.len() < 3 { usize::from(shorter.len() == longer.len()) } else { 20 };
    longer.windows(run.len()).take(starts).any(|part| part.iter().zip(run).all(|(a, b)| is_same(a, b)))
}
