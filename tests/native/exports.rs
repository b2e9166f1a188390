//! Real exports, each held against its own rows.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use gazeprint_core::Scanpath;
use serde_json::Value;

use crate::workshop::*;

fn convert(file: &Path) -> Vec<Scanpath> {
    let is_in_fractions =
        ["gazepoint", "pupil_cloud"].iter().any(|maker| file.iter().any(|part| part == *maker));
    let command = if is_in_fractions { "convert --screen 1000x500" } else { "convert" };
    let converted = succeeds(Workshop::new().command(command).arg(file));
    let records: Vec<Value> = serde_json::from_str(&converted).unwrap();
    records.iter().map(|record| gazeprint_core::from_record(record).unwrap()).collect()
}

/// The cells of the lines that `keep` takes, split with no thought for headers.
fn rows(file: &Path, separator: char, keep: impl Fn(&[&str]) -> bool) -> Vec<Vec<String>> {
    let (bytes, mut unpacked) = (std::fs::read(file).unwrap(), Vec::new());
    let is_packed = flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).is_ok();
    let text = gazeprint_core::text(if is_packed { &unpacked } else { &bytes });
    let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty());
    let lines = lines.map(|line| Vec::from_iter(line.split(separator).map(str::trim)));
    lines.filter(|cells| keep(cells)).map(|cells| cells.into_iter().map(Into::into).collect()).collect()
}

fn number(cell: &str) -> f64 {
    cell.parse().unwrap()
}

fn check(file: &Path, trials: usize, expected: impl IntoIterator<Item = [f64; 3]>) -> Vec<Scanpath> {
    let paths = convert(file);
    let found =
        Vec::from_iter(paths.iter().flat_map(|path| &path.fixations).flat_map(|at| [at.x, at.y, at.ms]));
    let expected = Vec::from_iter(expected.into_iter().flatten());
    assert_eq!((paths.len(), found.len()), (trials, expected.len()), "{}", file.display());
    assert!(largest_difference(&found, &expected) < 1e-3, "{}", file.display());
    paths
}

#[test]
#[ignore = "needs GAZEPRINT_EXPORTS"]
fn tables_convert_to_their_rows_with_exports() {
    let exports = data("GAZEPRINT_EXPORTS");
    type Keep = fn(&[&str]) -> bool;
    let is_numbered: Keep = |cells| cells[0].parse::<u32>().is_ok();
    let any: Keep = |_| true;
    let fractions = [1000.0, 500.0, 1.0];
    // Which rows are fixations, the titles of x, y, duration and any id, their scales, and the number of trials.
    type Table = (&'static str, char, Keep, &'static str, [f64; 3], usize);
    let tables: [Table; 8] = [
        (
            "tobii_pro_lab/screen_v24_units_in_header.tsv",
            '\t',
            |cells| cells.contains(&"Fixation") && cells.iter().any(|cell| cell.ends_with(".png")),
            "Fixation point X [DACS px]|Fixation point Y [DACS px]|Eye movement event duration [ms]|Eye movement type index",
            [1.0; 3],
            1,
        ),
        (
            "tobii_studio/studio3_web_pages.tsv",
            '\t',
            any,
            "FixationPointX (MCSpx)|FixationPointY (MCSpx)|GazeEventDuration",
            [1.0; 3],
            2,
        ),
        (
            "tobii_studio/studio2_Fixation-Data.tsv",
            '\t',
            is_numbered,
            "MappedFixationPointX|MappedFixationPointY|FixationDuration",
            [1.0; 3],
            1,
        ),
        (
            "eyelink_fixation_report/scene_memory.txt",
            '\t',
            any,
            "CURRENT_FIX_X|CURRENT_FIX_Y|CURRENT_FIX_DURATION",
            [1.0; 3],
            1440,
        ),
        ("gazepoint/User 1_fixations.csv", ',', any, "FPOGX|FPOGY|FPOGD", [1000.0, 500.0, 1000.0], 1),
        (
            "gazepoint/all_gaze_samples.csv",
            ',',
            |cells| cells[10] == "1",
            "FPOGX|FPOGY|FPOGD|FPOGID",
            [1000.0, 500.0, 1000.0],
            1,
        ),
        (
            "pupil_cloud/surface_fixations.csv",
            ',',
            |cells| cells[6] == "true",
            "fixation x [normalized]|fixation y [normalized]|duration [ms]",
            fractions,
            2,
        ),
        (
            "smi_begaze/events.txt",
            ',',
            |cells| cells[0] == "Fixation L",
            "Location X|Location Y|Duration",
            [1.0, 1.0, 0.001],
            1,
        ),
    ];
    for (file, separator, keep, titles, scales, trials) in tables {
        let (file, titles) = (exports.join(file), Vec::from_iter(titles.split('|')));
        let header = rows(&file, separator, |cells| cells.contains(&titles[0])).remove(0);
        let columns =
            Vec::from_iter(titles.iter().map(|title| header.iter().position(|cell| cell == title).unwrap()));
        let kept = rows(&file, separator, |cells| !cells.contains(&titles[0]) && keep(cells));
        let fixations = kept.chunk_by(|a, b| columns.get(3).is_some_and(|&id| a[id] == b[id]));
        let values = |rows: &[Vec<String>]| {
            [0, 1, 2].map(|part| scales[part] * number(&rows[rows.len() - 1][columns[part]]))
        };
        check(&file, trials, fixations.map(values));
    }

    let file = exports.join("eyelink_fixation_report/no_duration_column.xls");
    let kept = rows(&file, '\t', |cells| cells[1] != "TRIAL_INDEX");
    let paths = check(
        &file,
        287,
        kept.iter().map(|row| [number(&row[7]), number(&row[8]), number(&row[4]) - number(&row[3])]),
    );
    assert_eq!((paths[0].subject.to_string(), &paths[0].name[..]), (kept[0][0].clone(), "trial-1"));
}

#[test]
#[ignore = "needs GAZEPRINT_EXPORTS"]
fn asc_converts_to_its_fixation_events_with_exports() {
    let exports = data("GAZEPRINT_EXPORTS");
    for (file, eye) in [("binocular.asc", "EFIX L"), ("eyelink1_2005.asc", "EFIX R")] {
        let file = exports.join("eyelink_asc").join(file);
        let events = rows(&file, '\t', |cells| cells[0].starts_with(eye) || cells[0] == "START");
        let trials = events.windows(2).filter(|pair| pair[0][0] == "START" && pair[1][0] != "START").count();
        check(
            &file,
            trials,
            events.iter().filter(|row| row[0] != "START").map(|row| [3, 4, 2].map(|part| number(&row[part]))),
        );
    }
}

#[test]
#[ignore = "needs GAZEPRINT_EXPORTS"]
fn samples_convert_to_fixations_at_their_means_with_exports() {
    let exports = data("GAZEPRINT_EXPORTS");
    let stem = "bids/sub-EP10/ses-01/eeg/sub-EP10_ses-01_task-dots_run-01_recording-eye1_physio";
    let samples = rows(&exports.join(format!("{stem}.tsv.gz")), '\t', |_| true);
    let events = rows(&exports.join(format!("{stem}events.tsv.gz")), '\t', |cells| cells[2] == "fixation");
    let means = events.iter().map(|event| {
        let [onset, duration] = [0, 1].map(|part| number(&event[part]));
        let own = Vec::from_iter(
            samples.iter().filter(|sample| (onset..onset + duration).contains(&number(&sample[0]))),
        );
        let mean =
            |part: usize| own.iter().map(|sample| number(&sample[part])).sum::<f64>() / own.len() as f64;
        [mean(1), mean(2), 1000.0 * duration]
    });
    check(&exports.join("bids"), 1, means);

    let file = exports.join("jspsych_webgazer/visual_world.json");
    let trials: Vec<Value> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    let gaze = trials.iter().filter_map(|trial| {
        Some((format!("trial-{}", trial["trial_index"]), trial["webgazer_data"].as_array()?))
    });
    let (gaze, paths) = (BTreeMap::from_iter(gaze), convert(&file));
    assert_eq!(paths.len(), gaze.len());
    for path in paths {
        for (at, onset) in path.fixations.iter().zip(path.onsets.unwrap()) {
            let own = gaze[&path.name].iter().filter(|sample| {
                (onset - 16.0..onset + at.ms + 16.0).contains(&sample["t"].as_f64().unwrap())
            });
            let xs = Vec::from_iter(own.map(|sample| sample["x"].as_f64().unwrap()));
            assert!(xs.iter().any(|&x| x <= at.x) && xs.iter().any(|&x| x >= at.x), "{at:?} among {xs:?}");
        }
    }
}

#[test]
#[ignore = "needs GAZEPRINT_EXPORTS"]
fn the_rest_are_refused_with_their_real_cause_with_exports() {
    let exports = data("GAZEPRINT_EXPORTS");
    for (file, cause) in [
        ("tobii_pro_lab/glasses_no_units.csv", "scene camera"),
        ("pupil_core/tutorial_fixations.csv", "scene camera"),
        ("jspsych_webgazer/reading.csv", "webgazer_data is empty"),
    ] {
        fails_with(Workshop::new().command("convert").arg(exports.join(file)), cause);
    }
}

#[test]
#[ignore = "needs GAZEPRINT_COCO"]
fn coco_search_converts_to_its_records_with_coco() {
    let coco = data("GAZEPRINT_COCO");
    for part in ["validation_split1", "test_512x320"] {
        let file = coco.join(format!("coco_search18_fixations_TP_{part}.json"));
        let records: Vec<Value> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let fixations = records.iter().flat_map(|record| {
            let [xs, ys, durations] = ["X", "Y", "T"].map(|key| numbers(&record[key]));
            (0..xs.len()).map(move |index| [xs[index], ys[index], durations[index]])
        });
        assert_eq!(check(&file, records.len(), fixations)[0].task.as_deref(), records[0]["task"].as_str());
    }
}
