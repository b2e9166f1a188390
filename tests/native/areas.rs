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

#[test]
fn no_row_and_no_picture_is_dropped_without_a_word() {
    let workshop = Workshop::new();
    let png = image::load_from_memory(&workshop.read("study/images/0.png")).unwrap();
    workshop.write("shots/phone.HEIC", b"\0\0\0\x18ftypheic\0\0\0\0");
    ["a.bmp", "b.TIFF"].iter().for_each(|name| png.save(workshop.path("shots").join(name)).unwrap());
    workshop.write("areas.csv", "name,x,y,width,height,image\nlogo,0,0,20,20,A.png\nlogo,0,0,20,20,b\n");
    assert_eq!(workshop.run_json("areas shots/a.bmp --areas areas.csv --json")[0]["image"], "a.bmp");
    workshop.refuses("predict shots -o all.json", "it is HEIC");
    assert_eq!(workshop.json("all.json").as_array().unwrap().len(), 2);

    workshop.write("shots/phone.png", workshop.read("study/images/0.png"));
    assert_eq!(workshop.run_json("predict shots").as_array().unwrap().len(), 3);
    workshop.write("areas.csv", "name,x,y,width,height,image\nlogo,0,0,20,20,a\noffer,0,0,9,9,aa.bmp\n");
    workshop.refuses("areas shots/a.bmp --areas areas.csv", "offer is on \"aa.bmp\"");
}
