//! Attention to areas of interest.

use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::workshop::*;

const AREAS: &str = "name,x,y,width,height\nleft,0,0,21,29\nright,21,0,22,29\n=1+1,0,0,2,2\n";

#[test]
fn areas_sum_up_the_same_draws_that_predict_gives() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", AREAS);
    workshop
        .write("ada.json", std::fs::read(in_checkout("public/profiles/gazeprint-2/osie-14.json")).unwrap());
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

#[test]
fn a_faint_button_gets_at_most_a_fifth_of_a_red_ones_extra_attention() {
    let workshop = Workshop::new();
    for (page, [left, top]) in [(255, [900, 480]), (235, [560, 380])] {
        workshop.write("areas.csv", format!("name,x,y,width,height\nbutton,{left},{top},200,60\n"));
        let [none, faint, red] = [[page; 3], [page - 3; 3], [220, 30, 30]].map(|button| {
            let pixel = |x: u32, y: u32| {
                let is_word = (80..700).contains(&x) && (130..330).contains(&y) && y % 28 < 14 && x % 61 < 50;
                Rgb(match (x, y) {
                    _ if (left..left + 200).contains(&x) && (top..top + 60).contains(&y) => button,
                    _ if is_word && (x * 7 + y / 5 * 3) % 11 < 5 => [40; 3],
                    _ if x.abs_diff(1010).pow(2) + y.abs_diff(230).pow(2) < 12_100 => [90, 150, 200],
                    (_, ..64) => [30, 40, 70],
                    _ => [page; 3],
                })
            };
            RgbImage::from_fn(1280, 720, pixel).save(workshop.path("page.png")).unwrap();
            workshop.run_json("areas page.png --areas areas.csv --json")[0]["seen"]["mean"].as_f64().unwrap()
        });
        println!("seen by {none:.3} with no button, {faint:.3} with a faint one and {red:.3} with a red one");
        assert!(red > none + 0.05 && faint - none <= (red - none) / 5.0, "{none} {faint} {red}");
    }
}

#[test]
fn designs_are_compared_area_by_area_over_time_and_for_a_population() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", "name,x,y,width,height\n<b>left,0,0,14,29\nrest,14,0,29,29\n");
    workshop.run("calibrate study/fixations.json --images study/images --all -o viewers");
    let asked = "areas study/images/0.png study/images/2.png --areas areas.csv --seconds 1";
    workshop
        .run(&format!("{asked} -o all.csv --differences changes.csv --over-time times.csv --report r.html"));
    let [all, changes, times] =
        ["all", "changes", "times"].map(|name| workshop.table(&format!("{name}.csv")));
    let number =
        |row: &std::collections::HashMap<String, String>, title: &str| row[title].parse::<f64>().unwrap();
    // The spot is on the left of the first, and on the right of the second.
    assert!(
        number(&changes[0], "seen_high") < 0.0 && number(&changes[0], "until_seen_ms_low") > 0.0,
        "{changes:?}"
    );
    assert!((number(&changes[0], "seen") - (number(&all[2], "seen") - number(&all[0], "seen"))).abs() < 1e-9);
    assert!((number(&all[0], "seen_first") + number(&all[1], "seen_first") - 1.0).abs() < 2e-3);
    let curve = Vec::from_iter(times[..4].iter().map(|row| number(row, "seen")));
    assert_eq!([curve[0], curve[3]], [number(&all[0], "seen_first"), number(&all[0], "seen")]);
    let report = String::from_utf8(workshop.read("r.html")).unwrap();
    assert!(report.contains("&lt;b&gt;left") && !report.contains("<b>left"));

    let of = |flags: &str| workshop.run_json(&format!("{asked} --json {flags}"));
    let [prior, study, one, alone] = [
        "--population prior",
        "--population viewers",
        "--population viewers/1.json",
        "--viewer viewers/1.json",
    ]
    .map(of);
    assert_eq!([&prior[0]["subject"], &prior[2]["subject"]], ["population", "average"]);
    let dwell = |rows: &Value, row: usize| rows[row]["dwell_share"].clone();
    assert!(dwell(&prior, 0) != dwell(&prior, 2) && dwell(&study, 0) != dwell(&one, 0));
    assert_eq!(dwell(&one, 0), dwell(&alone, 0));
    workshop.refuses("areas study/images/0.png --areas areas.csv --differences d.csv", "two pictures");
}
