//! Everything that reads users' files, under libFuzzer. `cargo xtask fuzz` names the target in `FUZZ_TARGET`, and
//! an empty folder for its seeds in `FUZZ_CORPUS`. An input of several files has a zero byte between them.

#![no_main]

use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use burn::prelude::Device;
use gazeprint_core::{
    Fixation, Profile, Scanpath, Size, Viewing, read_manifest, sha256, text, write_scanpaths,
};
use gazeprint_import::{
    AreaFile, Catalogue, Choice, Fit, Options, Origin, Placement, Role, Source, TimeUnit, Units,
};
use gazeprint_model::{Decode, Features, Model, ModelFiles, Scene, Target, Viewer, random_for};
use pollster::block_on;
use serde_json::Value;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET is set"));
const BIDS: [&str; 6] = [
    "sub-P01/beh/sub-P01_task-view_recording-eye1_physio.tsv.gz",
    "sub-P01/beh/sub-P01_task-view_recording-eye1_physioevents.tsv.gz",
    "sub-P01/beh/sub-P01_task-view_events.tsv",
    "task-view_physio.json",
    "task-view_physioevents.json",
    "task-view_events.json",
];
const FOLDER: [&str; 3] = ["P01_fixations.csv", "P01_gaze.csv", "converted.json"];
const WORKBOOK: [&str; 6] = [
    "xl/worksheets/sheet2.xml",
    "xl/sharedStrings.xml",
    "xl/workbook.xml",
    "xl/_rels/workbook.xml.rels",
    "xl/worksheets/sheet1.xml",
    "_rels/.rels",
];

libfuzzer_sys::fuzz_target!(init: sow().expect("the seeds can be written"), |bytes: &[u8]| {
    // Only a panic, a hang or too much memory is a finding.
    let _ = run(bytes);
});

fn run(bytes: &[u8]) -> Result<()> {
    let parts = bytes.split(|&byte| byte == 0);
    match &TARGET[..] {
        "bids" => gaze(
            &Vec::from_iter(BIDS.iter().zip(parts).map(|(name, part)| Source::from_bytes(name, part))),
            bytes,
        ),
        "folder" => gaze(
            &Vec::from_iter(FOLDER.iter().zip(parts).map(|(name, part)| Source::from_bytes(name, part))),
            bytes,
        ),
        "workbook" if !bytes.starts_with(b"PK") => {
            let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
            let stored =
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
            for (name, part) in WORKBOOK.iter().zip(parts) {
                archive.start_file(name, stored)?;
                archive.write_all(part)?;
            }
            gaze(&[Source::from_bytes("", archive.finish()?.get_ref())], bytes)
        }
        "areas" => {
            AreaFile::parse(&text(bytes), &Catalogue::new(["beach.png".into()]))?.on("beach.png").map(drop)
        }
        "manifest" => read_manifest(&text(bytes)).map(drop),
        "profile" => profile(bytes),
        "model" => model(bytes),
        _ => gaze(&[Source::from_bytes("", bytes)], bytes),
    }
}

/// Whatever converts must read again.
fn gaze(sources: &[Source], bytes: &[u8]) -> Result<()> {
    // An input's length chooses its flags. Those that can be an error are rare.
    fn flag<C: Choice>(dice: usize) -> Option<C> {
        C::ALL.get(dice / 2 % (C::ALL.len() + 3)).filter(|_| dice % 2 == 1).map(|(choice, _)| *choice)
    }
    let dice = bytes.len();
    let options = Options {
        columns: Vec::from_iter(
            flag::<Role>(dice / 5).filter(|_| dice.is_multiple_of(5)).map(|role| (role, String::new())),
        ),
        onset_message: bytes.ends_with(b"go").then(|| "go".into()),
        offset_message: bytes.ends_with(b"no go").then(|| "blank".into()),
        units: flag::<Units>(dice),
        origin: flag::<Origin>(dice),
        time_unit: flag::<TimeUnit>(dice / 5).filter(|_| dice % 5 == 1),
        ..Options::default()
    };
    let _ = sources.first().map(gazeprint_import::titles);
    let study = gazeprint_import::read(sources, &options)?;
    study.summary();
    let placement = Placement { screen: Some(Size::new(1000, 800)), fit: flag::<Fit>(dice) };
    let catalogue = Catalogue::new(study.names().take(9).map(Into::into));
    let mut find = |name: &str| Ok((catalogue.find(name)?.context("missing")?.into(), Size::new(400, 300)));
    let _ = study.clone().place(placement, Some(&mut find));
    let written = write_scanpaths(&study.place(Placement { fit: None, ..placement }, None)?.scanpaths)?;
    for record in serde_json::from_str::<Vec<Value>>(&written).expect("it is JSON") {
        gazeprint_core::from_record(&record).unwrap_or_else(|error| panic!("{record}: {error:#}"));
    }
    Ok(())
}

fn built_in(name: &str) -> [&'static [u8]; 2] {
    gazeprint_weights::files(name).expect("it is built in")
}

fn profile(bytes: &[u8]) -> Result<()> {
    thread_local! {
        static MODELS: [Model; gazeprint_weights::NAMES.len()] = gazeprint_weights::NAMES.map(|name| {
            let [config, weights] = built_in(name).map(Vec::from);
            Model::load(ModelFiles { config, weights }, &Device::flex()).expect("it loads")
        });
    }
    let profile = Profile::read(bytes)?;
    profile.write()?;
    let _ = (profile.seconds(), profile.setup_summary());
    for report in profile.report.iter() {
        let _ = (report.describe_traits(), report.verdict(), report.evidence().count());
    }
    MODELS.with(|models| {
        models.iter().try_for_each(|model| {
            model.viewer(Some(&profile)).map_or(Ok(()), |viewer| predict(model, &viewer))
        })
    })
}

fn header_and_numbers(weights: &[u8]) -> (&[u8], &[u8]) {
    let (length, rest) = weights.split_first_chunk().expect("it has a header");
    rest.split_at(u64::from_le_bytes(*length) as usize)
}

/// A configuration and the weights' header, over a built-in model's numbers and with the hash that they then have.
fn model(bytes: &[u8]) -> Result<()> {
    let mut parts = bytes.split(|&byte| byte == 0);
    let (config, header) = parts.next().zip(parts.next()).context("two parts")?;
    let mut config: serde_json::Map<String, Value> = serde_json::from_slice(config)?;
    let name = config.get("name").and_then(Value::as_str).and_then(gazeprint_weights::folder);
    let name = name.unwrap_or(gazeprint_weights::NAMES[0]);
    let weights =
        [&(header.len() as u64).to_le_bytes(), header, header_and_numbers(built_in(name)[1]).1].concat();
    config.insert("weights_sha256".into(), sha256(&weights).into());
    let model = Model::load(ModelFiles { config: serde_json::to_vec(&config)?, weights }, &Device::flex())?;
    predict(&model, &model.average_viewer())
}

fn predict(model: &Model, viewer: &Viewer) -> Result<()> {
    let values = (0..4 * model.config().channels).map(|index| (index as f32).sin()).collect();
    let features = Features::new(Size::new(28, 28), [2, 2].into(), values);
    let is_search = model.config().tasks.is_search();
    let target = if is_search { Target::Pictured(features.clone()) } else { Target::Nothing };
    let scene = Scene::new(model, &features, &target)?;
    block_on(scene.observe(&Scanpath::new("", "".into(), vec![Fixation { x: 9.0, y: 9.0, ms: 5000.0 }])))?;
    block_on(scene.predict(&[viewer], Viewing::lasting(0.5), Decode::Sample, 1, &mut random_for(0, "", 0)))
        .map(drop)
}

fn add_cases(folder: &Path, endings: &[&str], seeds: &mut Vec<Vec<u8>>) -> Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            add_cases(&path, endings, seeds)?;
        } else if endings.iter().any(|ending| path.extension() == Some(ending.as_ref())) {
            seeds.push(std::fs::read(path)?);
        }
    }
    Ok(())
}

fn sow() -> Result<()> {
    let read = |path: &str| std::fs::read(Path::new("tests/fixtures").join(path));
    let seeds = match &TARGET[..] {
        "bids" => {
            let unpacked = |name: &str| {
                let (bytes, mut text) = (read(&format!("exports/bids/{name}"))?, Vec::new());
                let is_packed = flate2::read::GzDecoder::new(&bytes[..]).read_to_end(&mut text).is_ok();
                anyhow::Ok(if is_packed { text } else { bytes })
            };
            vec![BIDS.into_iter().map(unpacked).collect::<Result<Vec<_>>>()?.join(&0)]
        }
        "workbook" => {
            let whole = read("exports/workbook/plain.xlsx")?;
            let mut archive = zip::ZipArchive::new(Cursor::new(&whole))?;
            let part = |name| match archive.by_name(name) {
                Ok(part) => anyhow::Ok(std::io::read_to_string(part)?.into_bytes()),
                Err(_) => Ok(br#"<sst count="1"><si><t>beach.png</t></si></sst>"#.into()),
            };
            vec![WORKBOOK.into_iter().map(part).collect::<Result<Vec<_>>>()?.join(&0), whole]
        }
        "folder" => {
            let pupil = ["fixations", "gaze"]
                .map(|name| read(&format!("cases/formats/pupil-cloud-folder/export/{name}.csv")));
            let own = ["table/plain.csv", "table/pro-lab.tsv", "json/scanpaths.json"]
                .map(|name| read(&format!("exports/{name}")));
            vec![
                pupil.into_iter().collect::<Result<Vec<_>, _>>()?.join(&0),
                own.into_iter().collect::<Result<Vec<_>, _>>()?.join(&0),
            ]
        }
        "areas" => vec![
            b"Image;Name;X;Y;Width (px);Height\nbeach.png;logo;1,5;2;30;40\n".into(),
            br#"[{"name": "logo", "x": 1.5, "y": "2", "width": 30, "height": 40}]"#.into(),
        ],
        "manifest" => vec![
            read("../../public/calibration/manifest.json")?,
            read("../../public/pictures/manifest.json")?,
        ],
        "profile" => vec![read("profile-v1.json")?, read("profile-v2.json")?],
        "model" => {
            let seed = |[config, weights]: [&[u8]; 2]| [config, header_and_numbers(weights).0].join(&0);
            gazeprint_weights::NAMES.map(built_in).map(seed).into()
        }
        folder => {
            let files = Path::new("tests/fixtures/exports").join(folder).read_dir()?;
            let mut seeds = files.map(|file| std::fs::read(file?.path())).collect::<Result<Vec<_>, _>>()?;
            seeds
                .extend((folder == "table").then(|| {
                    b"name,subject,time,x,y\na,1,0,5,5\na,1,40,5,6\na,1,80,5,5\na,1,120,,\n".into()
                }));
            let endings: &[&str] = match folder {
                "table" => &["csv", "tsv", "txt"],
                "asc" => &["asc"],
                _ => &[],
            };
            add_cases(Path::new("tests/fixtures/cases"), endings, &mut seeds)?;
            seeds
        }
    };
    let corpus = PathBuf::from(std::env::var_os("FUZZ_CORPUS").context("FUZZ_CORPUS is set")?);
    Ok((0..)
        .zip(seeds)
        .try_for_each(|(index, seed)| std::fs::write(corpus.join(format!("seed-{index}")), seed))?)
}
