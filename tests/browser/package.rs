//! The packed tarball, in projects outside the checkout.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::accessibility::check_with_axe;
use crate::actor::{Actor, point_along_the_route};
use crate::site::*;

const TARBALL: &str = concat!("gazeprint-", env!("CARGO_PKG_VERSION"), ".tgz");
/// Version 7 bundles dependencies for its dev server in another way.
const BUNDLERS: [&str; 4] = ["vite@8.3.4", "vite7@npm:vite@7", "webpack@5", "webpack-cli@6"];

fn run(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) {
    let output = Command::new(program.as_ref()).args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

/// Makes `folder` a project with the tarball and `packages`.
fn install(folder: &Path, packages: &[&str]) {
    std::fs::write(folder.join("package.json"), "{}").unwrap();
    let tarball = in_checkout(TARBALL);
    run(
        folder,
        "npm",
        &[&["install", "--no-audit", "--prefer-offline", tarball.to_str().unwrap()], packages].concat(),
    );
}

fn project(packages: &[&str]) -> TempDir {
    let project = tempfile::tempdir().unwrap();
    install(project.path(), packages);
    project
}

/// `plain.html` in a new browser.
pub fn installed() -> Site {
    example("plain.html", shared_project(), 1)
}

pub fn shared_project() -> &'static Path {
    static PROJECT: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("package");
        // It may be left from an earlier run.
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        install(&folder, &[]);
        folder
    });
    &PROJECT
}

/// Runs the body of a function that has the package's `load`, and `why` for a call's error.
pub fn call_package(site: &Site, body: &str) -> Value {
    let outcome = site.evaluate(&format!(
        "await (async () => {{
            const {{load}} = await import('./node_modules/gazeprint/dist/index.js');
            const why = call => call.then(() => 'no failure', error => error.message ?? error);
            {body}
        }})().catch(error => ({{thrown: String(error)}}))"
    ));
    assert!(outcome["thrown"].is_null(), "{outcome}");
    outcome
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn the_guides_page_draws_a_scanpath_and_offers_a_calibration() {
    let guide = std::fs::read_to_string(in_checkout("docs/guides/page.md")).unwrap();
    let page = guide.split("```html\n").nth(1).unwrap().split("```").next().unwrap();
    std::fs::write(shared_project().join("guide.html"), page).unwrap();
    picture(10).save(shared_project().join("new.png")).unwrap();
    let site = Site::serve(shared_project().into(), Gpu::Absent, &[], |_, body| Some(body));
    site.visit("guide.html");
    site.wait_for("main [data-fixation]");
    assert_eq!(site.evaluate("$('gazeprint-calibration').matches(':defined')"), true);
}

#[test]
fn the_readmes_lines_calibrate_and_predict_with_vite_and_webpack() {
    let readme = std::fs::read_to_string(in_checkout("web/npm/package/README.md")).unwrap();
    let code = readme.split("```js\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(code.lines().count() <= 10);
    let project = project(&BUNDLERS);
    let root = project.path();
    let [vite, vite7] = ["vite", "vite7"].map(|name| root.join(format!("node_modules/{name}/bin/vite.js")));
    let site = Site::serve(root.join("dist"), Gpu::Absent, &[], |_, body| Some(body));
    std::fs::create_dir_all(root.join("public/pictures")).unwrap();
    let pictures = (0..10).map(|index| (format!("{index}.png"), format!("pictures/{index}.png")));
    for (from, to) in
        pictures.chain([("support.json".into(), "ada.json".into()), ("10.png".into(), "new.png".into())])
    {
        std::fs::copy(site.folder.path().join(from), root.join("public").join(to)).unwrap();
    }
    let code = format!("import \"gazeprint/element\";\n{code}");
    ["main.ts", "main.mjs"].iter().for_each(|file| std::fs::write(root.join(file), &code).unwrap());
    let page = r#"<body><script>onerror = error => document.body.textContent = window.failure = error</script><script type="module" src="main.ts"></script>"#;
    std::fs::write(root.join("index.html"), page).unwrap();
    run(
        root,
        in_checkout("node_modules/.bin/tsc"),
        &["--noEmit", "--strict", "--module", "preserve", "main.ts"],
    );

    native(
        "gazeprint",
        site.folder.path(),
        &["calibrate", "support.json", "--images", ".", "-o", "ada.json"],
    );
    let expected = native("gazeprint", site.folder.path(), &["predict", "10.png", "--viewer", "ada.json"]);
    let check = || {
        site.wait_for_truth("window.failure || $('svg')");
        let drawn = site.evaluate(
            "window.failure ?? $$('[data-fixation]').map(mark => parseFloat(mark.dataset.fixation))",
        );
        assert!(drawn.is_array() && largest_difference(&drawn, &expected[0]["X"]) < 0.11, "{drawn}");
        assert_eq!(site.evaluate("!!customElements.get('gazeprint-calibration')"), true);
    };
    run(root, &vite, &["build", "--base", "./"]);
    site.visit("");
    check();

    let config = "module.exports = {mode: 'production', entry: './main.mjs', optimization: {minimize: false}, output: {publicPath: 'auto'}}";
    std::fs::write(root.join("webpack.config.js"), config).unwrap();
    run(root, root.join("node_modules/.bin/webpack"), &[]);
    std::fs::write(
        root.join("dist/index.html"),
        page.replace(r#"type="module" src="main.ts""#, r#"src="main.js""#),
    )
    .unwrap();
    site.visit("index.html");
    check();

    for vite in [vite, vite7] {
        let mut serving = Command::new(vite);
        serving.args(["--host", "127.0.0.1"]).env("NO_COLOR", "1").current_dir(root).stdout(Stdio::piped());
        let mut server = Running(serving.spawn().unwrap());
        let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
        let url =
            lines.find_map(|line| Some(line.unwrap().split_once("Local:")?.1.trim().to_owned())).unwrap();
        site.go_to(&url);
        check();
    }
}

#[test]
fn a_server_can_import_it_and_it_carries_its_notices() {
    run(
        shared_project(),
        "node",
        &["--input-type=module", "--eval", "import 'gazeprint'; import 'gazeprint/element'"],
    );
    let notices =
        std::fs::read_to_string(shared_project().join("node_modules/gazeprint/dist/NOTICES.txt")).unwrap();
    for words in [
        "DINOv2-small is by Meta",
        "MediaPipe's face",
        "2014 NUS VIP",
        "danielbuechele",
        "leptos v",
        "burn v",
    ] {
        assert!(notices.contains(words), "{words}");
    }
}

/// With `count` pictures to calibrate on.
pub fn example(name: &str, project: &Path, count: usize) -> Site {
    let page = std::fs::read(in_checkout("examples").join(name)).unwrap();
    std::fs::write(project.join("index.html"), "").unwrap();
    let site = Site::serve(project.into(), Gpu::Absent, &[], move |file, body| {
        Some(if file == "index.html" { page.clone() } else { shortened(file, body, count) })
    });
    site.visit("");
    site
}

#[test]
fn the_plain_example_runs_a_whole_webcam_calibration() {
    let site = installed();
    let actor = Actor::enter_from(&site, "node_modules/gazeprint/dist/pictures/astronaut.jpg");
    site.evaluate(
        "['cancel', 'profile'].forEach(name => addEventListener(name, event => window[name] = event))",
    );
    site.clicks(["[part=button]", "[data-begin]"]);
    site.wait_for("[data-resume]:enabled");
    check_with_axe(&site);
    site.click("[data-leave]");
    site.wait_for_truth("window.cancel");
    assert!(actor.is_released());

    site.clicks(["[part=button]", "[data-camera]", "[data-resume]"]);
    site.wait_for_page("accuracy");
    for unit in ["inches", "cm"] {
        site.set(&format!("[name={unit}]"), 50);
    }
    site.click("[data-resume]");
    site.wait_for_page("review");
    let [quality, fixations] =
        ["quality", "fixations"].map(|name| site.saved_json(&format!("[download='{name}.json']")));
    site.click("[data-done]");
    site.wait_for("main [data-fixation]");
    let result = site.evaluate("profile.detail");
    assert_eq!([&result["profile"]["subject"], &result["scanpaths"][0]["subject"]], ["visitor"; 2]);
    assert!(
        quality["validations"][0]["error_degrees"].is_f64() && fixations[0]["subject"] == "visitor",
        "{quality}"
    );
    // Both pass through JavaScript, which writes whole numbers in its own way.
    assert_eq!(
        json!([result["quality"], result["scanpaths"]]),
        site.evaluate(&json!([quality, fixations]).to_string())
    );
    assert!(
        result["profile"]["webcam"] == result["quality"]["quality"]
            && actor.is_released()
            && !site.has("dialog")
    );

    // The actor looks at whatever passes for a dot.
    let miss = site.evaluate(
        "await (async () => {
            const dot = document.body.appendChild(document.createElement('p')), misses = [];
            Object.assign(dot.style, {position: 'fixed', left: '25%', top: '70%', margin: 0}), dot.dataset.dot = '';
            for await (const {x, y, ms} of $('gazeprint-calibration').gazeprint.gaze()) {
                if (misses.push(Math.hypot(x - dot.offsetLeft, y - dot.offsetTop, (performance.now() - ms) / 100)) == 20) break;
            }
            return misses.sort((a, b) => a - b)[10] / Math.hypot(innerWidth, innerHeight);
        })()",
    );
    assert!(miss.as_f64().unwrap() < 0.08 && actor.is_released() && !site.has("video"), "{miss}");
}

#[test]
fn the_jspsych_example_keeps_the_profile_in_its_data() {
    let wanted: Value =
        std::fs::read_to_string(in_checkout("examples/package.json")).unwrap().parse().unwrap();
    let others = wanted["dependencies"].as_object().unwrap().iter().filter(|(name, _)| *name != "gazeprint");
    let packages =
        Vec::from_iter(others.map(|(name, version)| format!("{name}@{}", version.as_str().unwrap())));
    let project = project(&Vec::from_iter(packages.iter().map(String::as_str)));
    let site = example("jspsych.html", project.path(), 1);
    site.clicks(["[data-choice='1']", "[data-begin]"]);
    point_along_the_route(&site);
    site.click("[data-done]");
    site.wait_for("#drawing [data-fixation]");
    site.click("[data-choice='0']");
    site.wait_for("#jspsych-data-display");
    assert_eq!(
        site.evaluate("JSON.parse($('#jspsych-data-display').textContent)[1].value.profile.pointer"),
        true
    );
}

#[test]
fn calls_report_progress_and_can_be_cancelled_and_disposed_of() {
    let site = installed();
    let outcome = call_package(&site, &format!(
        "const shares = [], stop = new AbortController();
            const missing = await why(load({{model: 'nowhere'}}));
            const gazeprint = await load({{onProgress: ({{share}}) => shares.push(share)}}), picture = {};
            const onProgress = ({{share}}) => share > 0.02 && stop.abort('enough');
            const cancelled = await why(gazeprint.predict(picture, {{samples: 10000, signal: stop.signal, onProgress}}));
            const refused = await why(gazeprint.predict(new Blob(['text'])));
            const prediction = await gazeprint.predict(picture, {{samples: 50}});
            const layers = (await gazeprint.draw(prediction, {{view: 'heatmap'}})).querySelectorAll('image').length;
            const underWay = why(gazeprint.predict(picture, {{samples: 10000}}));
            gazeprint.dispose();
            return {{missing, cancelled, refused, layers, draws: prediction.scanpaths.length, progressed: shares.some(share => share > 0 && share < 1), disposed: [await underWay, await why(gazeprint.predict(picture))]}};",
        site.file("1.png")
    ));
    assert!(outcome["missing"].to_string().contains("nowhere/model.json"), "{outcome}");
    assert!(outcome["refused"].to_string().contains("not a whole JPEG"), "{outcome}");
    assert_eq!(
        json!(["cancelled", "draws", "layers", "progressed"].map(|key| &outcome[key])),
        json!(["enough", 50, 2, true])
    );
    assert_eq!(outcome["disposed"], json!(vec!["this Gazeprint has been disposed of"; 2]));
}

#[test]
fn errors_and_warnings_name_options() {
    let site = installed();
    let record = |subject| json!({"name": "1.PNG", "subject": subject, "X": [9, 30, 20], "Y": [9, 20, 9], "T": [200, 300, 200], "seconds": 0.1});
    // The ids of some studies are too long for a number in JavaScript.
    let two = json!([record(json!("a")), record(json!(9_007_199_254_740_993_u64))]).to_string();
    let outcome = call_package(&site, &format!(
        "const gazeprint = await load(), files = [{}], two = {}, warnings = [];
        const profile = await gazeprint.calibrate('\\ufeff' + two, files, {{subject: 'a', onWarning: warning => warnings.push(warning)}});
        const unknown = {{...profile, model: {{name: 'other', weights_sha256: '00'}}}};
        return [
            await why(gazeprint.calibrate(two, files)),
            await why(gazeprint.calibrate(two, {{}}, {{subject: '9007199254740993'}})),
            await why(gazeprint.predict(files[0], {{viewer: unknown}})),
            await why(gazeprint.calibrate('a;b\\n1;2', files)),
            warnings.join(),
            await why(gazeprint.predict(files[0], {{seed: Date.now()}})),
            await why(gazeprint.predict('index.html')),
        ];",
        site.file("1.png"),
        json!(two)
    ));
    let expected = [
        "with `subject`",
        "1.PNG is missing; add it to `pictures`",
        "the right `model`",
        "no export",
        "the viewing time as `seconds`",
        "`seed` must be a whole number",
        "web page",
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        let message = outcome[index].as_str().unwrap();
        assert!(message.contains(expected) && !message.contains("--") && !message.contains('“'), "{message}");
    }
}
