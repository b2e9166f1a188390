//! From scanpaths to a profile, a prediction, a plot and a score.

use serde_json::json;

use crate::workshop::*;

const CALIBRATE: &str = "calibrate study/fixations.json --images study/images";

#[test]
fn a_profile_personalises_the_prediction() {
    let workshop = Workshop::new();
    for model in ["default", "isp-senet"] {
        workshop.run(&format!("{CALIBRATE} --model {model} --subject 0 -o brief.json"));
        workshop.run(&format!("{CALIBRATE} --model {model} --subject 1 -o slow.json"));
        assert_slow_is_slower(&workshop);
    }
}

fn assert_slow_is_slower(workshop: &Workshop) {
    let profile = workshop.json("slow.json");
    assert_eq!((&profile["subject"], profile["support"].as_array().unwrap().len()), (&json!(1), 16));

    let picture = in_checkout("public/pictures/coffee.jpg");
    let predicted = succeeds(
        workshop
            .command("predict --viewer brief.json --viewer slow.json --decode sample --samples 200")
            .arg(picture),
    );
    let predicted = gazeprint_import::read_scanpaths(predicted.as_bytes()).unwrap();
    assert!(
        predicted
            .iter()
            .flat_map(|path| &path.fixations)
            .all(|at| gazeprint_core::Size::new(600, 400).contains(at))
    );
    let [brief, slow] = [&predicted[..200], &predicted[200..]].map(|draws| {
        let durations: Vec<_> =
            draws.iter().flat_map(|path| &path.fixations).map(|fixation| fixation.ms).collect();
        durations.iter().sum::<f64>() / durations.len() as f64
    });
    assert!(slow > 1.1 * brief, "{slow} ms against {brief} ms");
}

#[test]
fn a_prediction_depends_on_its_seed_and_not_on_the_other_pictures() {
    let workshop = Workshop::new();
    let alone = workshop.run_json("predict study/images/1.png");
    assert_eq!((&alone[0]["name"], &alone[0]["subject"]), (&json!("1.png"), &json!("average")));
    assert_eq!(
        alone[0],
        workshop.run_json("predict study/images/0.png study/images/1.png --model default --device cpu")[1]
    );
    assert_ne!(alone, workshop.run_json("predict study/images/1.png --seed 1"));
    assert_ne!(alone, workshop.run_json("predict study/images/1.png --decode paper"));
}

#[test]
fn plots_show_every_fixation() {
    let workshop = Workshop::new();
    let predicted = workshop.run_json("predict study/images/0.png --plot plot.svg");
    let drawing = String::from_utf8(workshop.read("plot.svg")).unwrap();
    assert!(drawing.contains("data:image/jpeg;base64,"));
    assert_eq!(drawing.matches("data-fixation").count(), numbers(&predicted[0]["X"]).len());

    workshop.run("predict study/images/0.png study/images/1.png --plot plots/gaze.PNG");
    for plot in ["plots/gaze-0.PNG", "plots/gaze-1.PNG"] {
        let plot = image::load_from_memory(&workshop.read(plot)).unwrap().into_rgb8();
        assert_eq!(plot.dimensions(), (640, 427));
        assert!(plot.pixels().filter(|pixel| pixel.0 == [0xf0, 0xe4, 0x42]).count() > 100);
    }
}

#[test]
fn a_profile_is_rebuilt_from_itself_but_not_on_other_pictures() {
    let workshop = Workshop::new();
    workshop.run(&format!("{CALIBRATE} --subject 2 -o me.json"));
    let first = workshop.json("me.json");
    workshop.edit_json("me.json", |profile| profile["model"]["weights_sha256"] = "older".into());
    workshop.run("calibrate me.json --images study/images -o me.json");
    assert_eq!(workshop.json("me.json"), first);

    workshop.write("study/images/3.png", workshop.read("study/images/4.png"));
    workshop.refuses("calibrate me.json --images study/images", "3.png is not the picture");
}

#[test]
fn scores_use_the_pictures_size() {
    let workshop = Workshop::new();
    let same = workshop.run_json("score study/fixations.json study/fixations.json --json");
    assert_eq!(
        [&same["sm"], &same["mm"], &same["sed"], &same["pairs"]],
        [&json!(1.0), &json!(1.0), &json!(0.0), &json!(64)]
    );

    workshop.write(
        "moved.json",
        r#"[{"name": "0.png", "subject": "0", "X": [12, 12, 12], "Y": [7, 7, 7], "T": [100, 100, 100]}]"#,
    );
    let score =
        |flags: &str| workshop.run_json(&format!("score moved.json study/fixations.json --json {flags}"));
    assert_eq!(score("--images study/images"), score("--size 42x28"));
    assert_ne!(score("--size 42x28")["sm"], score("--protocol osie")["sm"]);
    assert_eq!(score("--size 42x28")["unpredicted"], 63);
    workshop.refuses("score moved.json study/fixations.json --size 6x4", "3 of 3 true fixations lie off");
    workshop.refuses("score moved.json moved.json", "--images, --size or --protocol");
}

#[test]
fn pictures_of_one_name_keep_their_folders() {
    let workshop = Workshop::new();
    for (from, to) in [(0, "x/a.png"), (1, "y/a.png"), (2, "y/b.png")] {
        workshop.write(&format!("pictures/{to}"), workshop.read(&format!("study/images/{from}.png")));
    }
    let predicted = workshop.run_json("predict pictures/x/ ./pictures/y --plot plot.svg");
    assert_eq!([0, 1, 2].map(|index| &predicted[index]["name"]), ["x/a.png", "y/a.png", "b.png"]);
    assert_ne!(workshop.read("plot-x-a.svg"), workshop.read("plot-y-a.svg"));
}

#[test]
fn the_ending_chooses_the_format() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", "name,x,y,width,height\nleft,0,0,21,29\n");
    let predict = "predict study/images/0.png --seconds 2 --samples 2 --decode sample";
    let areas = "areas study/images/0.png --areas areas.csv";
    for command in [predict, "convert study/fixations.json"] {
        let [table, json] = ["out.CSV", "out.json"].map(|file| {
            workshop.run(&format!("{command} -o {file}"));
            scanpaths_in(&workshop.path(file)).unwrap()
        });
        assert!(workshop.read("out.CSV").starts_with(b"name,subject,trial,x,y,duration,"));
        assert_eq!(table, json);
    }
    workshop.run(&format!("{areas} -o areas.JSON"));
    assert_eq!(workshop.json("areas.JSON"), workshop.run_json(&format!("{areas} --json")));
    for line in [
        format!("{predict} -o out.html"),
        format!("{areas} -o out.html"),
        format!("{areas} --json -o out.csv"),
        format!("{CALIBRATE} --subject 0 -o out.csv"),
    ] {
        workshop.refuses(&line, "must end in");
    }
}

#[test]
fn the_rust_api_gives_what_the_command_gives() {
    let workshop = Workshop::new();
    workshop.write("areas.csv", "name,x,y,width,height\nleft,0,0,21,29\n");
    workshop.run(&format!("{CALIBRATE} --subject 1 -o me.json"));
    let [fixations, images] = ["study/fixations.json", "study/images"].map(|path| workshop.path(path));
    let mut gazeprint = gazeprint::Gazeprint::new().unwrap();
    let profile = gazeprint.calibrate_file(&fixations, Some("1"), &images).unwrap().profile;
    assert_eq!(profile.to_json().unwrap().as_bytes(), workshop.read("me.json"));

    let scored = gazeprint.likelihood(&scanpaths_in(&fixations).unwrap(), &images, Some(&profile)).unwrap();
    let expected =
        workshop.run_json("likelihood study/fixations.json --images study/images --viewer me.json --json");
    assert_eq!(expected["gain"], scored.viewer.gain_over(scored.average));
    let area = gazeprint::Area { name: "left".into(), x: 0.0, y: 0.0, width: 21.0, height: 29.0 };
    let attention =
        gazeprint.areas(images.join("0.png"), Some(&profile), profile.seconds(), &[area]).unwrap();
    let expected = workshop.run_json("areas study/images/0.png --areas areas.csv --viewer me.json --json");
    assert_eq!(expected[0]["dwell_share"], json!(attention[0].dwell_share));
}
