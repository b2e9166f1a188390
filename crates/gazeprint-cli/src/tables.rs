//! An evaluation as Markdown, which also reads well as it is.

use gazeprint_core::Estimate;
use gazeprint_train::evaluation::{
    AdaptationTime, AreaRow, AttentionScores, Baseline, Evaluation, Likelihood, MannerRow, PerFixation,
    PersonalRow, Reach, Row, SaliencyRow, Search, ViewerTempo, WebcamRow,
};

use crate::printing::markdown;

pub fn evaluation(
    Evaluation {
        rows,
        swapped,
        baselines,
        tempo,
        manner,
        likelihood,
        saliency,
        areas,
        adaptation,
        search,
        ..
    }: &Evaluation,
) -> String {
    let similarity = rows.iter().chain(swapped).map(similarity).chain(baselines.iter().map(baseline));
    let mut tables =
        vec![markdown(&["Decode", "Viewer", "SM ↑", "MM ↑", "SED ↓", "R@1 % ↑"], similarity.collect())];
    tables.push(bits(likelihood));
    if !likelihood.rows.is_empty() {
        tables.push(gains(&likelihood.rows));
    }
    if !likelihood.webcams.is_empty() {
        let row = |row: &WebcamRow| {
            let gains = [Some(row.gain), row.control_gain, row.gain_over_control, row.naive_gain];
            [format!("{}, {}-shot", row.quality, row.shots)]
                .into_iter()
                .chain(gains.map(|gain| interval(gain, 3)))
                .chain([row.error_percent, row.recalibrated_error_percent].map(|error| format!("{error:.1}")))
                .collect()
        };
        let header = [
            "Webcam",
            "Gain",
            "Another's gaze, same tracker",
            "Difference",
            "Without --webcam",
            "Error %",
            "Recalibrated",
        ];
        tables.push(markdown(&header, likelihood.webcams.iter().map(row).collect()));
    }
    if !saliency.is_empty() {
        let header = ["Map", "Viewer", "IG ↑", "AUC ↑", "NSS ↑", "CC ↑"];
        tables.push(markdown(&header, saliency.iter().map(saliency_row).collect()));
    }
    if !areas.is_empty() {
        let header = ["Areas", "Tiles", "Real mean", "Predicted", "Correlation", "By place alone"];
        tables.push(markdown(&header, areas.iter().map(area_row).collect()));
    }
    if !tempo.is_empty() {
        let row = |ViewerTempo { subject, real, sample }: &ViewerTempo| {
            let beside = |real: f64, drawn: f64, digits| {
                [
                    format!("{real:.digits$}"),
                    format!("{drawn:.digits$} ({:+.0}%)", 100.0 * (drawn / real - 1.0)),
                ]
            };
            let cells =
                [beside(real.fixations, sample.fixations, 1), beside(real.median_ms, sample.median_ms, 0)];
            [subject.to_string()].into_iter().chain(cells.concat()).collect()
        };
        let header = ["Viewer", "Real fixations", "Sampled", "Real median ms", "Sampled"];
        tables.push(markdown(&header, tempo.iter().map(row).collect()));
    }
    if !manner.is_empty() {
        let row = |MannerRow { scanpaths, mean }: &MannerRow| {
            [scanpaths.clone()].into_iter().chain(mean.parts().map(|part| format!("{part:.3}"))).collect()
        };
        let header = ["Scanpaths", "Saccade length", "Spread", "Variation in duration"];
        tables.push(markdown(&header, manner.iter().map(row).collect()));
    }
    if !adaptation.is_empty() {
        let row = |AdaptationTime { shots, seconds }: &AdaptationTime| {
            vec![shots.to_string(), format!("{seconds:.3}")]
        };
        tables.push(markdown(
            &["Shots", "Seconds to adapt to all the viewers"],
            adaptation.iter().map(row).collect(),
        ));
    }
    tables.extend(search.iter().flat_map(search_tables));
    tables.join("\n")
}

fn search_tables(Search { reach, task_attention }: &Search) -> Vec<String> {
    let row = |Reach { scanpaths, in_box, near_box }: &Reach| {
        vec![scanpaths.clone(), interval(Some(*in_box), 1), interval(Some(*near_box), 1)]
    };
    let reach = markdown(
        &["Search, sampled", "In the target's box, %", "Or near it, %"],
        reach.iter().map(row).collect(),
    );
    let attention = task_attention.as_ref().map(|&AttentionScores { cc, auc }| {
        let row = vec!["Against the target's box".into(), interval(Some(cc), 2), interval(Some(auc), 2)];
        markdown(&["Task attention", "CC ↑", "AUC ↑"], vec![row])
    });
    [reach].into_iter().chain(attention).collect()
}

fn saliency_row(
    SaliencyRow { map, viewer, shots, information_gain, auc, nss, cc, .. }: &SaliencyRow,
) -> Vec<String> {
    let scores = [(Some(*information_gain), 2), (Some(*auc), 3), (Some(*nss), 2), (*cc, 3)];
    let scores = scores.map(|(score, digits)| interval(score, digits));
    [(*map).into(), whose(viewer, *shots)].into_iter().chain(scores).collect()
}

fn area_row(row: &AreaRow) -> Vec<String> {
    let digits = if row.real_mean > 1.0 { 0 } else { 3 };
    let means = [row.real_mean, row.predicted_mean].map(|mean| format!("{mean:.digits$}"));
    let correlations = [row.correlation, row.correlation_by_place]
        .map(|correlation| correlation.map_or("-".into(), |correlation| format!("{correlation:.2}")));
    [[row.figure.into(), row.tiles.to_string()], means, correlations].concat()
}

fn whose(viewer: &str, shots: usize) -> String {
    match viewer {
        "personal" => format!("{shots}-shot"),
        "swapped" => format!("{shots}-shot, another's profile"),
        other => other.into(),
    }
}

fn similarity(Row { decode, viewer, shots, mean, ci95 }: &Row) -> Vec<String> {
    let cell = |mean, ci95, digits| interval(Some(Estimate { mean, ci95: Some(ci95) }), digits);
    let recall = interval(mean.r_at_1.map(|mean| Estimate { mean, ci95: ci95.r_at_1 }), 1);
    vec![
        decode.to_string(),
        whose(viewer, *shots),
        cell(mean.sm, ci95.sm, 3),
        cell(mean.mm, ci95.mm, 3),
        cell(mean.sed, ci95.sed, 2),
        recall,
    ]
}

fn baseline(Baseline { name, mean }: &Baseline) -> Vec<String> {
    vec![
        "-".into(),
        (*name).into(),
        format!("{:.3}", mean.sm),
        format!("{:.3}", mean.mm),
        format!("{:.2}", mean.sed),
        "-".into(),
    ]
}

fn bits(likelihood: &Likelihood) -> String {
    let row = |label: String, PerFixation { location, duration, stop, total }| {
        [label]
            .into_iter()
            .chain([location, duration, stop, total].map(|bits| format!("{bits:.3}")))
            .collect()
    };
    let mut rows = vec![row("Average viewer".into(), likelihood.average_viewer)];
    rows.extend(likelihood.without_profiles.map(|bits| row("Trained without profiles".into(), bits)));
    rows.extend(
        likelihood.rows.iter().map(|gain| row(format!("Gain, {}-shot", gain.shots), gain.gain_parts)),
    );
    markdown(&["Bits per fixation", "Location", "Duration", "Stop", "Total"], rows)
}

fn gains(columns: &[PersonalRow]) -> String {
    type Measure = (&'static str, fn(&PersonalRow) -> Option<Estimate>, usize);
    let measures: [Measure; 7] = [
        ("Gain, own profile", |row| Some(row.gain), 3),
        (
            "The same, interval across pictures",
            |row| Some(Estimate { ci95: row.ci95_across_pictures, ..row.gain }),
            3,
        ),
        ("Gain, another's profile", |row| row.other_viewer_gain, 3),
        ("Gain, SE-Net alone", |row| row.senet_alone_gain, 3),
        ("Gain, the tilt alone", |row| row.tilt_alone_gain, 3),
        ("Right viewer from one scanpath, %", |row| row.identified_by_one, 1),
        ("Right viewer from all, %", |row| row.identified_by_all, 1),
    ];
    let rows =
        measures.into_iter().filter(|(_, get, _)| get(&columns[0]).is_some()).map(|(label, get, digits)| {
            [label.to_owned()]
                .into_iter()
                .chain(columns.iter().map(|column| interval(get(column), digits)))
                .collect()
        });
    let header: Vec<_> = ["Personal".to_owned()]
        .into_iter()
        .chain(columns.iter().map(|column| format!("{}-shot", column.shots)))
        .collect();
    markdown(&header, rows.collect())
}

fn interval(estimate: Option<Estimate>, digits: usize) -> String {
    match estimate {
        Some(Estimate { mean, ci95: Some(ci95) }) => format!("{mean:.digits$} ± {ci95:.digits$}"),
        Some(Estimate { mean, .. }) => format!("{mean:.digits$}"),
        None => "-".into(),
    }
}
