//! The COCO data sets: on the part of COCO-Search18 in `GAZEPRINT_COCO`, and on made-up downloads.

use std::io::Cursor;

use gazeprint_core::{Scanpath, Split};
use serde_json::{Value, json};

use crate::workshop::*;

fn imported() -> (Workshop, Vec<Scanpath>) {
    let workshop = Workshop::new();
    succeeds(workshop.command("data import coco-search18 -o coco").arg(data("GAZEPRINT_COCO")));
    let scanpaths = scanpaths_in(&workshop.path("coco/fixations.json")).unwrap();
    (workshop, scanpaths)
}

#[test]
#[ignore = "needs GAZEPRINT_COCO"]
fn every_fixation_is_in_the_pictures_frame_and_people_agree_with_coco() {
    const SCREEN_TO_PICTURE: f64 = 512.0 / 1680.0;
    let (workshop, scanpaths) = imported();
    // The two files' fixations are in different frames, and both files' boxes are in the screen's.
    for (split, count, source, scale) in [
        (Split::Validation, 3258, "coco_search18_fixations_TP_validation_split1.json", SCREEN_TO_PICTURE),
        (Split::Test, 6118, "coco_search18_fixations_TP_test_512x320.json", 1.0),
    ] {
        let paths = Vec::from_iter(scanpaths.iter().filter(|path| path.split == Some(split)));
        let source = std::fs::read(data("GAZEPRINT_COCO").join(source)).unwrap();
        let records: Vec<Value> = serde_json::from_slice(&source).unwrap();
        assert_eq!([paths.len(), records.len()], [count; 2]);
        for (path, record) in paths.iter().zip(&records) {
            let (xs, ys) = path.fixations.iter().map(|at| (at.x, at.y)).unzip();
            let bbox = path.search.bbox.unwrap().to_vec();
            for (key, found, scale) in [("X", xs, scale), ("Y", ys, scale), ("bbox", bbox, SCREEN_TO_PICTURE)]
            {
                let expected = Vec::from_iter(numbers(&record[key]).into_iter().map(|place| place * scale));
                assert!(largest_difference(&found, &expected) < 0.0051, "{key} of {record}");
            }
        }

        // Trials start around the centre. The recordings themselves have only half within 20 pixels of it.
        let share = |is_so: &dyn Fn(&Scanpath) -> bool| {
            paths.iter().filter(|path| is_so(path)).count() as f64 / count as f64
        };
        let starting_within =
            |pixels| share(&|path| (path.fixations[0].x - 256.0).hypot(path.fixations[0].y - 160.0) < pixels);
        assert!(starting_within(20.0) > 0.5 && starting_within(70.0) > 0.95);
        assert!(share(&|path| path.search.is_reached_by(&path.fixations, 0.0).unwrap()) > 0.8);

        let file = format!("{split}.json");
        workshop.write(
            &file,
            gazeprint_core::write_scanpaths(&Vec::from_iter(paths.into_iter().cloned())).unwrap(),
        );
        let line = format!("score {file} {file} --swap --protocol coco-search18 --size 512x320 --json");
        let scored = workshop.command(&line).output().unwrap();
        assert!(scored.status.success(), "{scored:?}");
        assert!(
            !String::from_utf8(scored.stderr).unwrap().contains("given a fixation"),
            "they have their own"
        );
        let scores: Value = serde_json::from_slice(&scored.stdout).unwrap();
        println!("Human consistency, {split}: {scores}");
        assert!((0.4..0.6).contains(&scores["sm"].as_f64().unwrap()));
    }
}

/// The model overfits the pictures, whose copies under other names are the validation and test splits.
#[test]
#[ignore = "needs GAZEPRINT_COCO"]
fn text_targets_are_learnt_with_coco() {
    let (workshop, mut scanpaths) = imported();
    // One is in the second official split alone, which the importer leaves out.
    let second = data("GAZEPRINT_COCO").join("coco_search18_fixations_TP_validation_split2.json");
    let eighth = "000000081061.jpg";
    workshop.write("second/fixations_TP.json", std::fs::read(&second).unwrap());
    workshop.write(
        &format!("second/{eighth}"),
        std::fs::read(second.with_file_name("images").join(eighth)).unwrap(),
    );
    workshop.run("data import coco-search18 second -o second-coco");
    scanpaths.extend(
        scanpaths_in(&workshop.path("second-coco/fixations.json"))
            .unwrap()
            .into_iter()
            .filter(|path| path.name == eighth),
    );
    workshop.write(&format!("coco/images/{eighth}"), workshop.read(&format!("second/{eighth}")));

    scanpaths.retain(|path| workshop.path("coco/images").join(&path.name).exists());
    let mut copies = Vec::new();
    for split in [Split::Train, Split::Validation, Split::Test] {
        for mut path in scanpaths.iter().cloned() {
            let name = format!("{split}-{}", path.name);
            workshop
                .write(&format!("eight/images/{name}"), workshop.read(&format!("coco/images/{}", path.name)));
            path.name = name;
            path.split = Some(split);
            copies.push(path);
        }
    }
    assert_eq!(workshop.path("eight/images").read_dir().unwrap().count(), 3 * 8);
    workshop.write("eight/fixations.json", gazeprint_core::write_scanpaths(&copies).unwrap());
    workshop.write("tiny.toml", TINY);
    workshop.write(
        "text.toml",
        r#"extends = "tiny.toml"
        data.eight = { unseen_viewers = [8, 9, 10], protocol = "coco" }
        targets = { kind = "text", encoder = "FacebookAI/roberta-base" }
        backbone = { layers = [6], cells = 160 }
        triplet = { found_only = true, schedule.epochs = 3 }
        isp_senet.supervised.schedule.epochs = 60
        isp_senet.self_critical.schedule.epochs = 0"#,
    );
    let roberta = roberta();
    let run = |line: &str| succeeds(workshop.command(line).env("GAZEPRINT_TEXT_ENCODER", &roberta));
    run("train text.toml --data eight -o text");
    assert_loss_falls(&workshop, "text", "supervised");
    let report: Value = serde_json::from_str(&run(
        "evaluate --model text --data eight --shots 1 --draws 8 --decode sample --json",
    ))
    .unwrap();
    println!("{:#}", report["search"]);
    assert!(report["search"]["reach"][1]["in_box"]["mean"].as_f64().unwrap() > 60.0);

    // Words from training need no encoder, and any others work with one.
    let predict = "predict coco/images/000000194724.jpg --model text --decode sample --samples 20 --target";
    let places = |json: String| {
        Vec::from_iter(
            serde_json::from_str::<Vec<Value>>(&json)
                .unwrap()
                .into_iter()
                .map(|path| [path["X"].clone(), path["T"].clone()]),
        )
    };
    let cup = places(workshop.run(&format!("{predict} cup --text-encoder nowhere")));
    assert_eq!(cup, places(run(&format!("{predict} CUP"))));
    assert_ne!(cup, places(run(&format!("{predict} giraffe"))));
    workshop.refuses(&format!("{predict} giraffe --text-encoder nowhere"), "neither a folder nor a name");
    workshop.refuses(&format!("{predict}-image study/images/0.png"), "needs a text target");
}

fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image::RgbImage::new(width, height).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn the_official_layouts_are_imported_and_wrong_ones_refused() {
    let workshop = Workshop::new();
    let record = |name, task, split| json!({"name": name, "subject": 101, "task": task, "condition": "freeview", "X": [840.0, 420.0], "Y": [525.0, 105.0], "T": [200, 300], "length": 2, "split": split});
    workshop.write(
        "free/COCOFreeView_fixations_trainval.json",
        json!([record("a.png", "none", "train"), record("b.png", "cup", "valid")]).to_string(),
    );
    for file in ["free/images/bottle/a.png", "free/images/cup/a.png", "free/images/cup/b.png"] {
        workshop.write(file, png(168, 105));
    }
    for _ in 0..2 {
        workshop.run("data import coco-freeview free");
    }
    let expected = |name, split| json!({"name": name, "subject": 101, "X": [84.0, 42.0], "Y": [52.5, 10.5], "T": [200.0, 300.0], "split": split});
    assert_eq!(
        workshop.json("data/coco-freeview/fixations.json"),
        json!([expected("a.png", "train"), expected("b.png", "validation")])
    );
    assert_eq!(workshop.read("data/coco-freeview/images/b.png"), png(168, 105));

    let study = workshop.read("study/fixations.json");
    for output in ["study", "new/../study"] {
        workshop.refuses(&format!("data import coco-freeview free -o {output}"), "holds something else");
    }
    assert!(workshop.read("study/fixations.json") == study && !workshop.path("study/images/a.png").exists());
    workshop.write("taken/images/b.png", "mine");
    workshop.refuses("data import coco-freeview free -o taken", "b.png exists and holds something else");
    assert!(workshop.read("taken/images/b.png") == b"mine" && !workshop.path("taken/images/a.png").exists());

    workshop.refuses("data import coco-search18 free", "has no file like");
    workshop.refuses("data fetch coco-search18", "data import coco-search18");
    workshop.write(
        "free/copy/COCOFreeView_fixations_trainval.json",
        workshop.read("free/COCOFreeView_fixations_trainval.json"),
    );
    workshop.refuses("data import coco-freeview free -o other", "keep one");
    std::fs::remove_dir_all(workshop.path("free/copy")).unwrap();
    workshop.write("free/images/cup/b.png", png(64, 48));
    workshop.refuses("data import coco-freeview free -o other", "not COCO's originals");
}

#[test]
fn cocos_scores_give_a_prediction_the_starting_fixation_that_it_lacks() {
    let workshop = Workshop::new();
    workshop.write("true.json", json!([{"name": "a", "subject": 1, "X": [840, 100, 1500], "Y": [525, 100, 900], "T": [250, 300, 200]}]).to_string());
    workshop.write(
        "ours.json",
        json!([{"name": "a", "subject": 1, "X": [100, 1500], "Y": [100, 900], "T": [300, 200]}]).to_string(),
    );
    assert_eq!(workshop.run_json("score ours.json true.json --protocol coco-freeview --json")["sm"], 1.0);
    assert_ne!(workshop.run_json("score ours.json true.json --size 1680x1050 --json")["sm"], 1.0);
}
