//! The package's live forecasts, likelihood and areas, beside the command's.

use serde_json::{Value, json};

use crate::package::{call_package, example, installed, shared_project};
use crate::site::*;
use crate::window::Mouse;

fn assert_near(found: &Value, expected: &Value, tolerance: f64) {
    let difference = largest_difference(&json!([found]), &json!([expected]));
    assert!(difference < tolerance, "{found} against {expected}");
}

#[test]
fn forecasts_likelihood_areas_and_learning_are_the_commands() {
    let site = installed();
    let command = |line: &str| native("gazeprint", site.folder.path(), &Vec::from_iter(line.split(' ')));
    let areas = json!([{"name": "left", "x": 0, "y": 0, "width": 21, "height": 28}]);
    site.write("areas.json", areas.to_string());
    let profile = command("calibrate support.json --images .");
    site.write("ada.json", profile.to_string());
    let outcome = call_package(&site, &format!(
        "const gazeprint = await load(), files = [{}], scanpaths = {}, viewer = {profile}, onWarning = () => {{}};
        const forecastWith = async options => {{
            const viewing = await gazeprint.watch(files[10], options);
            [{{x: 30, y: 9, ms: 250}}, {{x: 1, y: 1, ms: 100}}].forEach(fixation => viewing.addFixation(fixation));
            viewing.undo();
            return [await viewing.forecast(), await viewing.likelihood(), await viewing.continuations(2), viewing];
        }};
        const [forecast, soFar, continuations, viewing] = await forecastWith({{viewer}}), [search] = await forecastWith({{target: files[2]}});
        const mixed = await why((async () => viewing.addSamples([{{x: 1, y: 1, ms: 0}}]))());
        viewing.close();

        const noisy = await gazeprint.watch(files[10]);
        noisy.addSamples(Array.from({{length: 40}}, (_, index) => ({{ms: 33 * index, x: index == 7 ? null : index < 20 ? 21 : 35, y: 14 + index % 2}})));

        const learner = gazeprint.learner(files), lessons = await Promise.all(scanpaths.map(scanpath => learner.add(scanpath)));
        return {{
            forecast, soFar, continuations, search, mixed, closed: await why(viewing.forecast()), noCamera: await why(gazeprint.gaze()[Symbol.asyncIterator]().next()),
            total: forecast.density.probabilities.reduce((sum, value) => sum + value), eye: (await noisy.forecast()).eye, seen: await noisy.likelihood(),
            whole: await gazeprint.likelihood(scanpaths, files, {{viewer, onWarning}}), areas: await gazeprint.areas(files[10], {areas}, {{viewer}}),
            lessons: [lessons[0], lessons[9]], kept: await learner.keep(),
        }};",
        Vec::from_iter((0..11).map(|index| site.file(&format!("{index}.png")))).join(","),
        std::fs::read_to_string(site.folder.path().join("support.json")).unwrap(),
    ));
    let next = command("next 10.png --after 30,9,250 --json --viewer ada.json --continuations 2");
    let search = command("next 10.png --after 30,9,250 --json --target-image 2.png");
    let whole = command("likelihood support.json --images . --viewer ada.json --json");
    let attention = command("areas 10.png --areas areas.json --viewer ada.json --json");
    let [forecast, lessons] = ["forecast", "lessons"].map(|key| &outcome[key]);
    for (found, expected, tolerance) in [
        (&forecast["stop"], &next["stop"], 1e-4),
        (&forecast["durationMs"], &next["duration_ms"], 1.1),
        (&forecast["peaks"][0]["probability"], &next["peaks"][0]["probability"], 1e-3),
        (&outcome["total"], &json!(1), 1e-4),
        (&outcome["soFar"]["average"]["duration"], &next["so_far"]["average_viewer"]["duration"], 1e-3),
        (&outcome["continuations"][1][0]["x"], &next["continuations"][1][0]["x"], 0.11),
        (&outcome["search"]["stop"], &search["stop"], 1e-3),
        (&outcome["eye"]["x"], &json!(35), 1.0),
        (
            &outcome["whole"]["viewer"]["location"],
            &json!(whole["fixations"].as_f64().unwrap() * whole["bits"]["location"].as_f64().unwrap()),
            0.03,
        ),
        (&outcome["areas"][0]["dwellShare"]["mean"], &attention[0]["dwell_share"]["mean"], 0.005),
    ] {
        assert_near(found, expected, tolerance);
    }
    assert!(
        outcome["seen"]["fixations"] == 1 && outcome["seen"]["viewer"]["duration"] == 0,
        "{}",
        outcome["seen"]
    );
    assert!(
        largest_difference(&outcome["kept"]["tilt"], &profile["tilt"]) < 1e-3
            && lessons[1]["viewer"]["tilt"] == outcome["kept"]["tilt"]
    );
    assert_eq!(
        [&lessons[0]["score"]["gain"], &lessons[0]["againstAverage"]["verdict"]],
        [&json!(0), &json!("undecided")]
    );
    for (key, cause) in
        [("mixed", "not both"), ("closed", "is closed"), ("noCamera", "calibrateWithWebcam first")]
    {
        assert!(outcome[key].to_string().contains(cause), "{}", outcome[key]);
    }
}

#[test]
fn the_sharpening_example_follows_the_pointer() {
    let site = example("sharpen.html", shared_project(), 1);
    let pixels = || site.evaluate("$('canvas').toDataURL()");
    site.wait_for_truth("$('canvas').getContext('2d').getImageData(0, 0, 1, 1).data[3] > 0");
    let before = pixels();
    site.window.mouse(Mouse::Move, [170.0, 420.0]);
    site.wait_until("the sharp part to move", || pixels() != before);
}

/// On the first `count` test pictures, for each of the five sample viewers.
fn compare_with_likelihood(count: usize) {
    let osie = setting("GAZEPRINT_OSIE");
    let mut records: Vec<Value> =
        serde_json::from_slice(&std::fs::read(osie.join("fixations.json")).unwrap()).unwrap();
    records.retain(|record| record["split"] == "test" && record["subject"].as_u64() >= Some(10));
    records.sort_by_key(|record| record["name"].to_string());
    records.truncate(5 * count);
    let profile = |viewer| in_checkout(&format!("public/profiles/gazeprint-2/osie-{viewer}.json"));
    let viewers = Vec::from_iter((10..=14).map(|viewer| std::fs::read_to_string(profile(viewer)).unwrap()));
    let site = installed();
    call_package(
        &site,
        &format!(
            "Object.assign(window, {{gazeprint: await load(), viewers: [{}], bits: Array(5).fill(0)}}); return {{}};",
            viewers.join(",")
        ),
    );
    for alike in records.chunks(5) {
        let picture =
            site.file(osie.join("images").join(alike[0]["name"].as_str().unwrap()).to_str().unwrap());
        call_package(&site, &format!(
            "const picture = {picture};
            for (const {{subject, X, Y, T}} of {}) {{
                const viewing = await gazeprint.watch(picture, {{viewer: viewers[subject - 10]}});
                for (const [index, x] of X.entries()) {{
                    const y = Y[index], {{density: {{columns, rows, probabilities}}, stop}} = await viewing.forecast();
                    const cell = Math.min(rows - 1, Math.floor(y * rows / 600)) * columns + Math.min(columns - 1, Math.floor(x * columns / 800));
                    if (x >= 0 && x <= 800 && y >= 0 && y <= 600) bits[subject - 10] += Math.log2(probabilities[cell] * columns * rows * (1 - stop));
                    viewing.addFixation({{x, y, ms: T[index]}});
                }}
                bits[subject - 10] += Math.log2((await viewing.forecast()).stop) + (await viewing.likelihood()).viewer.duration;
                viewing.close();
            }}
            return {{}};",
            json!(alike)
        ));
    }
    for (viewer, bits) in (10..=14).zip(site.evaluate("bits").as_array().unwrap()) {
        site.write(
            "own.json",
            Value::from_iter(records.iter().filter(|record| record["subject"] == viewer).cloned())
                .to_string(),
        );
        let [images, profile] =
            [osie.join("images"), profile(viewer)].map(|path| path.to_str().unwrap().to_owned());
        let arguments = [
            "likelihood",
            "own.json",
            "--images",
            &images,
            "--viewer",
            &profile,
            "--seconds",
            "3",
            "--trust-tracker",
            "--json",
        ];
        let whole = native("gazeprint", site.folder.path(), &arguments);
        let found = json!(bits.as_f64().unwrap() / whole["fixations"].as_f64().unwrap());
        eprintln!("Viewer {viewer}: {found} bits in the browser, and {} from likelihood", whole["total"]);
        assert_near(&found, &whole["total"], 0.01);
    }
}

#[test]
#[ignore = "needs GAZEPRINT_OSIE"]
fn forecasts_give_the_bits_of_likelihood_with_osie() {
    compare_with_likelihood(4);
}

#[test]
#[ignore = "a benchmark"]
fn forecasts_give_the_bits_of_likelihood_on_every_test_picture() {
    compare_with_likelihood(70);
}
