//! Attention to areas of interest.

use serde_json::Value;

use crate::workshop::*;

const AREAS: &str = "name,x,y,width,height\nleft,0,0,21,29\nright,21,0,22,29\n=1+1,0,0,2,2\n";

#[test]
fn areas_sum_up_the_same_draws_that_predict_gives() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", AREAS);
    workshop
        .write("ada.json", std::fs::read(in_checkout("public/profiles/gazeprint-1/osie-14.json")).unwrap());
    let asked = "study/images/0.png --viewer ada.json --seconds 1";
    let results = workshop.run_json(&format!("areas {asked} --areas areas.csv --json"));
    let mean = |row: usize, figure: &str| results[row][figure]["mean"].as_f64().unwrap();
    assert_eq!([&results[0]["subject"], &results[3]["subject"]], [&Value::from(14), &"average".into()]);
    assert!((mean(0, "dwell_share") + mean(1, "dwell_share") - 1.0).abs() < 2e-3);
    assert_ne!(results[0]["dwell_share"], results[3]["dwell_share"]);

    let draws = workshop.run_json(&format!("predict {asked} --decode sample --samples 512"));
    let seeing =
        draws.as_array().unwrap().iter().filter(|draw| numbers(&draw["X"]).iter().any(|&x| x >= 21.0));
    assert!((seeing.count() as f64 / 512.0 - mean(1, "seen")).abs() < 1e-3);

    let table = workshop.run(&format!("areas {asked} --areas areas.csv"));
    assert!(table.lines().count() == 7 && table.contains("0.png,'=1+1,"), "{table}");
}

#[test]
fn bad_areas_are_refused() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", "name,x,y,width,height\nlogo,500,0,20,20\n");
    workshop.refuses(
        "areas study/images/0.png --areas areas.csv",
        "0.png: logo lies off the picture, which is 42x28",
    );
    workshop.refuses("areas study/images/0.png --areas areas.csv -o areas.csv", "also an input");
    workshop.refuses("areas study/images/0.png --areas study/fixations.json", "record 1");
}
