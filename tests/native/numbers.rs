//! The numbers behind the totals and the maps.

use serde_json::json;

use crate::workshop::*;

const LIKELIHOOD: &str = "likelihood --images study/images";

#[test]
fn each_fixations_bits_add_up_to_its_viewers_under_every_profile() {
    let workshop = Workshop::new();
    for model in ["default", "isp-senet"] {
        workshop.run(&format!(
            "calibrate study/fixations.json --images study/images --all --seconds 3 --model {model} -o {model}"
        ));
        let asked = format!(
            "{LIKELIHOOD} study/fixations.json --seconds 3 --starting-fixation=false --viewer {model}"
        );
        let pairs = workshop.run_json(&format!("{asked} --each each.csv --json"));
        let rows = workshop.table("each.csv");
        assert_eq!((rows.len(), pairs.as_array().unwrap().len()), (4 * 64 * 3, 16));
        let pair = &pairs[6];
        assert_eq!([&pair["subject"], &pair["profile"]], [1, 2]);
        for part in ["location", "duration", "stop"] {
            let own = || rows.iter().filter(|row| row["subject"] == "1" && row["profile"] == "2");
            let found = [part, &format!("average_{part}")]
                .map(|title| own().map(|row| row[title].parse::<f64>().unwrap()).sum::<f64>() / 48.0);
            let expected = numbers(&json!([pair["bits"][part], pair["average_viewer"][part]]));
            assert!(largest_difference(&found, &expected) < 1e-5 && found[0] != found[1], "{model} {part}");
        }
        let alone = workshop.run_json(&format!("{asked}/2.json --json"))["total"].as_f64().unwrap();
        let pooled: f64 = (0..4).map(|subject| pairs[4 * subject + 2]["total"].as_f64().unwrap()).sum();
        assert!((alone - pooled / 4.0).abs() < 1e-9);
    }
}

#[test]
fn a_row_names_its_fixation_as_the_file_has_it() {
    let workshop = Workshop::new();
    let trial = |xs: &[u32]| json!({"name": "0.png", "subject": "a", "X": xs, "Y": vec![9; xs.len()], "T": vec![200; xs.len()]});
    workshop.write("few.json", json!([trial(&[21]), trial(&[21, 5, 300, 30])]).to_string());
    workshop.run(&format!("{LIKELIHOOD} few.json --starting-fixation --seconds 3 --each each.csv"));
    let rows = workshop.table("each.csv");
    let found = Vec::from_iter(
        rows.iter().map(|row| ["trial", "index", "x", "profile"].map(|title| &row[title][..])),
    );
    assert_eq!(found, [["2", "2", "5.0", "average"], ["2", "4", "30.0", "average"]]);

    let forecast = workshop.run_json("next study/images/0.png --start 21,9 --after 5,9,200 --json");
    let going_on = (1.0 - forecast["stop"].as_f64().unwrap()).log2();
    assert!((rows[0]["stop"].parse::<f64>().unwrap() - going_on).abs() < 1e-4, "{rows:?} {forecast}");
    workshop.refuses(&format!("{LIKELIHOOD} few.json --each each.json"), "must end in .csv");
}

#[test]
fn the_density_is_where_drawn_fixations_fall_in_its_window() {
    let workshop = Workshop::new();
    for model in ["default", "isp-senet"] {
        let asked = format!("predict study/images/0.png --model {model} --decode sample");
        let draws = workshop.run_json(&format!("{asked} --samples 2000"));
        let left_shares = [("", usize::MAX), ("--window 0,0.26", 1)].map(|(window, fixations)| {
            workshop.run(&format!("{asked} --density d.npy {window}"));
            let (header, values) = npy(&workshop.read("d.npy"));
            assert!(header.contains("(28, 42)") && (values.iter().sum::<f64>() - 1.0).abs() < 1e-5);
            let xs = Vec::from_iter(
                draws
                    .as_array()
                    .unwrap()
                    .iter()
                    .flat_map(|draw| numbers(&draw["X"]).into_iter().take(fixations)),
            );
            let drawn = xs.iter().filter(|&&x| x < 14.0).count() as f64 / xs.len() as f64;
            let left: f64 = values.chunks(42).map(|row| row[..14].iter().sum::<f64>()).sum();
            assert!((left - drawn).abs() < 0.05, "{model} {window}: {left} {drawn}");
            left
        });
        assert_ne!(left_shares[0], left_shares[1]);
    }
    workshop.run("predict study/images/0.png study/images/1.png --viewport 42x10 --density d.npy");
    assert!((npy(&workshop.read("d-1.npy")).1.iter().sum::<f64>() - 1.0).abs() < 1e-5);
    workshop.refuses(
        "predict study/images/0.png --density d.npy --window 0,0.1",
        "no fixation falls in that window",
    );
}
