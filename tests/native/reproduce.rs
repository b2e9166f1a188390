//! Every table of the paper, and its preset, at a size that takes seconds.

use serde_json::{Value, json};

use crate::workshop::*;

const SIZE: &str = r#"
extends = "tiny.toml"
targets.kind = "names"
triplet.schedule = { epochs = 4, batch = 32 }
[isp_senet]
supervised.schedule = { epochs = 2, batch = 4 }
self_critical = { samples = 2, schedule = { epochs = 1, batch = 20 } }
chen_lstm = { supervised = { epochs = 2, batch = 4 }, self_critical = { epochs = 1, batch = 20 } }
table = { width = 8, fine_tuning_epochs = [1, 1] }
"#;
const REPRODUCE: &str = "reproduce --size size.toml --draws 2";

/// Stand-ins for the paper's three data sets, each with as many viewers, who differ in tempo and in where they start.
fn workshop() -> Workshop {
    let workshop = Workshop::new();
    workshop.write("tiny.toml", TINY);
    workshop.write("size.toml", SIZE);
    let study = workshop.json("study/fixations.json");
    for (folder, viewers) in [("osie", 0..15), ("coco-freeview", 101..111), ("coco-search18", 1..11)] {
        let mut records = Vec::new();
        for picture in 0..24 {
            let name = format!("{picture}.png");
            let source = picture % 16;
            workshop.write(
                &format!("{folder}/images/{name}"),
                workshop.read(&format!("study/images/{source}.png")),
            );
            for viewer in viewers.clone() {
                let mut record = study[4 * source].clone();
                record["name"] = json!(name);
                record["subject"] = json!(viewer);
                record["T"] = json!([0, 10, picture].map(|more| 60 + 40 * (viewer % 15) + more));
                record["X"][0] = json!(2 + viewer % 5 * 9);
                record["Y"][0] = json!(3 + viewer % 3 * 10);
                record["split"] = json!(["validation", "test"].get(picture / 2).unwrap_or(&"train"));
                record["task"] = json!((folder == "coco-search18").then_some(["cup", "fork"][picture % 2]));
                records.push(record);
            }
        }
        workshop.write(&format!("{folder}/fixations.json"), Value::from(records).to_string());
    }
    workshop
}

fn csv(workshop: &Workshop, table: usize) -> Vec<Vec<String>> {
    let bytes = workshop.read(&format!("results/table-{table}.csv"));
    csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect()
}

#[test]
fn every_table_has_its_rows_and_every_runs_loss_falls() {
    let workshop = workshop();
    let all = format!("{REPRODUCE} all --data osie coco-freeview coco-search18");
    let printed = workshop.run(&all);
    for (table, rows) in (1..).zip([45, 6, 15, 8, 6, 3, 45, 9, 9, 12, 6, 3, 6, 6, 2]) {
        let markdown = String::from_utf8(workshop.read(&format!("results/table-{table}.md"))).unwrap();
        assert!(printed.contains(&markdown));
        assert_eq!(markdown.lines().filter(|line| line.starts_with('|')).count(), 2 + rows, "{markdown}");
        assert!(
            csv(&workshop, table).iter().all(|record| record[4].parse::<f64>().is_ok_and(f64::is_finite)),
            "{markdown}"
        );
    }
    let ours = csv(&workshop, 1)
        .into_iter()
        .find(|record| record[..4] == ["osie", "ISP-SENet", "10", "sm"])
        .unwrap();
    assert!(ours[6].parse::<f64>().is_ok() && ours[7] == "0.375", "{ours:?}");

    let mut weights = std::collections::HashSet::new();
    for line in workshop.run(&format!("{all} --list")).lines() {
        let [_, run, state] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let model = format!("results/runs/{run}");
        assert_eq!(state, "done");
        assert_loss_falls(&workshop, &model, "supervised");
        if !workshop.json(&format!("{model}/model.json"))["senet"].is_null() {
            assert_loss_falls(&workshop, &model, "triplet");
        }
        assert!(
            weights.insert(workshop.read(&format!("{model}/weights.safetensors"))),
            "{run} is another run again"
        );
    }
    assert!(weights.len() > 40);

    let seen = |run: &str| workshop.json(&format!("results/runs/{run}/model.json"))["seen_viewers"].take();
    assert_eq!(seen("osie-seen-3"), json!([0, 1, 2]));
    assert_eq!(seen("coco-freeview-isp-senet"), json!([104, 105, 106, 107, 108, 109, 110]));
    assert_eq!(seen("coco-search18-second-isp-senet"), json!([4, 5, 6, 7, 8, 9, 10]));
    let protocol =
        workshop
            .json("results/runs/coco-search18-isp-senet/evaluations/test-unseen-profile-10shots-2draws.json")
            ["protocol"]
            .take();
    assert_eq!([&protocol["rules"], &protocol["viewers"]], [&json!("coco"), &json!([8, 9, 10])]);
}

#[test]
fn runs_can_be_listed_made_one_at_a_time_and_resumed() {
    let workshop = workshop();
    let table = format!("{REPRODUCE} 5 --data osie");
    let states = || {
        Vec::from_iter(workshop.run(&format!("{table} --list")).lines().map(|line| line.replace('\t', " ")))
    };
    assert_eq!(
        states(),
        ["1 osie-classification-only to do", "2 osie-triplet-only to do", "3 osie-isp-senet to do"]
    );
    assert_eq!(
        workshop.run(&format!("{table} --run 2"))
            + &workshop.run(&format!("{table} --run osie-isp-senet --pause-after 5")),
        ""
    );
    assert_eq!(
        states(),
        ["1 osie-classification-only to do", "2 osie-triplet-only done", "3 osie-isp-senet begun"]
    );
    assert_eq!(workshop.run(&table), workshop.run(&format!("{table} -o straight")));

    workshop.refuses(&format!("{table} --set triplet.margin=3"), "other settings");
    workshop.refuses(&format!("{table} --run 4"), "no run 4");
    workshop.refuses(&format!("{REPRODUCE} 16 --data osie"), "from 1 to 15");
    workshop.refuses(&format!("{REPRODUCE} 6 --data osie"), "needs coco-search18");
    workshop.refuses(&format!("{REPRODUCE} 1 --data study"), "osie=study");
    workshop.refuses(&format!("{REPRODUCE} 1 --data osie=study"), "15 viewers, and it has 4");
}

#[test]
fn results_replace_no_profile_model_or_input_and_say_so_before_any_run() {
    let workshop = workshop();
    let profile = std::fs::read(in_checkout("tests/fixtures/profile-v2.json")).unwrap();
    for (file, output, cause) in [
        ("a/table-5.md", "a", "holds something else"),
        ("b/table-5.csv", "new/../b", "holds something else"),
        ("c/runs/osie-isp-senet/weights.safetensors", "c", "another model's weights"),
        ("d/runs/osie-isp-senet/model.json", "new/../d", "model.json"),
    ] {
        workshop.write(file, &profile);
        workshop.refuses(&format!("{REPRODUCE} 5 --data osie -o {output}"), cause);
        assert!(workshop.read(file) == profile, "{file}");
    }
    workshop.write("table-5.md", format!("## Table 5: a comment\n{SIZE}"));
    workshop.refuses("reproduce 5 --size table-5.md --data osie -o .", "also an input");
    assert!(!workshop.path("cache/features").exists(), "no picture was encoded");
}

#[test]
fn fine_tuning_learns_new_viewers_and_a_table_makes_no_profile() {
    let workshop = Workshop::new();
    workshop.write("tiny.toml", TINY);
    workshop.run("train tiny.toml --data study -o mine --set isp_senet.method=gazeformer-isp --set isp_senet.self_critical.schedule.epochs=0");
    // Each of these viewers starts from the row of a seen viewer of the other tempo.
    let evaluate = |adapt: &str, epochs: usize| {
        workshop.edit_json("mine/model.json", |model| {
            model["training"]["config"]["isp_senet"]["table"]["fine_tuning_epochs"] = json!([epochs, 0])
        });
        let report = workshop.run_json(&format!(
            "evaluate --model mine --data study --shots 6 --draws 2 --decode paper --json --adapt {adapt}"
        ));
        report["likelihood"]["rows"][0]["gain"]["mean"].as_f64().unwrap()
    };
    let [untuned, table, full] = [("table", 0), ("table", 30), ("full", 30)]
        .map(|(adapt, epochs)| evaluate(&format!("{adapt} --viewers 3,2"), epochs));
    assert!(table > untuned + 1.0 && full > untuned + 1.0 && full != table, "{untuned} {table} {full}");
    assert!(evaluate("stored", 0) > 0.0);

    workshop
        .refuses("evaluate --model mine --data study --adapt stored --viewers 3", "not trained on viewer 3");
    workshop.refuses("evaluate --model mine --data study --adapt profile", "no SE-Net");
    workshop.refuses("evaluate --model isp-senet --data study --adapt full", "no table");
    workshop.refuses(
        "calibrate study/fixations.json --images study/images --subject 2 --model mine",
        "no SE-Net",
    );
}

/// The published widths, depths and rates, with small pictures and few steps. The warm-up stays 280 steps
/// long, as on OSIE. The predictor's dropout is off, since on four cells its noise would hide the fall of the loss.
#[test]
fn the_paper_presets_loss_falls_with_either_predictor() {
    let workshop = Workshop::new();
    workshop.write(
        "paper.toml",
        r#"extends = "paper"
        data.study.unseen_viewers = [2, 3]
        backbone = { grid = [2, 2], pixels = [64, 64] }
        senet.context_grid = [2, 2]
        triplet.schedule = { epochs = 1, batch = 2 }
        [isp_senet]
        predictor.dropout = { encoder = 0.0, viewer = 0.0, decoder = 0.0, output = 0.0 }
        supervised.schedule = { epochs = 1, batch = 1, warmup_epochs = 47.0 }
        self_critical.schedule = { epochs = 1, batch = 6 }
        [isp_senet.chen_lstm]
        network = { grid = [4, 3], max_fixations = 3 }
        supervised = { epochs = 1, batch = 1, warmup_epochs = 47.0 }
        self_critical = { epochs = 1, batch = 6 }"#,
    );
    // Six copies of one picture, so that every step has the same loss to lower.
    workshop.edit_json("study/fixations.json", |records| {
        let first = records.as_array().unwrap()[..4].to_vec();
        let copy = |picture: usize| {
            workshop.write(&format!("study/images/{picture}.png"), workshop.read("study/images/0.png"));
            first.clone().into_iter().map(move |mut record| {
                record["name"] = json!(format!("{picture}.png"));
                record["split"] = json!(if picture < 6 { "train" } else { "validation" });
                record
            })
        };
        *records = (0..7).flat_map(copy).collect();
    });
    let resnet = pretrained("microsoft/resnet-50");
    let run = |line: &str| succeeds(workshop.command(line).env("GAZEPRINT_BACKBONE", &resnet));
    let tensor = |file: &std::path::Path, name: &str| {
        let bytes = std::fs::read(file).unwrap();
        safetensors::SafeTensors::deserialize(&bytes).unwrap().tensor(name).unwrap().data().to_vec()
    };
    let stem = tensor(&resnet.join("model.safetensors"), "resnet.embedder.embedder.convolution.weight");
    for (method, stages) in
        [("isp-senet", &["triplet", "supervised"][..]), ("chen-lstm-isp", &["supervised"])]
    {
        run(&format!("train paper.toml --data study -o ./{method}-mine --set isp_senet.method={method}"));
        stages.iter().for_each(|stage| assert_loss_falls(&workshop, &format!("{method}-mine"), stage));
        assert_eq!(losses(&workshop, &format!("{method}-mine"), "self_critical").len(), 1);
        assert!(
            run(&format!("predict study/images/15.png --decode sample --model {method}-mine"))
                .contains("\"X\":[")
        );

        // SE-Net's ResNet is frozen, and ChenLSTM's is not.
        let checkpoints = workshop.path(&format!("{method}-mine/checkpoints"));
        let last = tensor(&checkpoints.join(format!("{}.checkpoint", stages[0])), "network");
        assert_eq!(last.windows(stem.len()).any(|bytes| bytes == stem), method == "isp-senet");
        // They take gigabytes.
        std::fs::remove_dir_all(checkpoints).unwrap();
    }
    workshop.refuses("train paper.toml --data study -o other", "needs a ResNet-50");
}
