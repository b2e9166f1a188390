//! One run: training a model, and each evaluation of it. What is done is on disk, and is not done again.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use gazeprint_core::Subject;
use gazeprint_files::write_atomically;
use gazeprint_model::{CONFIG_FILE, Decode, ModelConfig};
use serde::Deserialize;

use super::catalogue::{Trial, Who};
use super::{Machine, Request, Viewers};
use crate::evaluation::{Adapting, Protocol, Row, as_in_training, evaluate, whole_support};
use crate::{DataFolder, Encoder, Outcome, Run, TrainConfig, load_model, train};

const MAX_FILE_BYTES: usize = 16 << 20;

pub struct Job {
    pub name: String,
    /// Its index among the plan's data sets.
    pub(super) data: usize,
    config: TrainConfig,
    /// The model's.
    folder: PathBuf,
    evaluations: Vec<Planned>,
}

struct Planned {
    trial: Trial,
    protocol: Protocol,
    file: PathBuf,
}

/// The part of an evaluation's file that the tables show.
#[derive(Deserialize)]
pub struct Results {
    /// The average viewer's, and the personal one.
    pub rows: [Row; 2],
    pub swapped: Vec<Row>,
    pub adaptation: Vec<Adapting>,
}

impl Job {
    pub(super) fn new(
        name: String,
        data: usize,
        config: TrainConfig,
        trial: Trial,
        viewers: &Viewers,
        request: &Request,
    ) -> Result<Self> {
        let (who, viewers): (_, Vec<Subject>) = match trial.who {
            Who::Unseen => ("unseen".into(), viewers.evaluated.clone()),
            Who::Seen => ("seen".into(), viewers.seen.clone()),
            Who::Rank(rank) => (format!("rank{rank}"), vec![viewers.all[rank].clone()]),
        };
        let protocol = Protocol {
            shots: vec![trial.shots],
            decodes: vec![Decode::Paper],
            adaptation: trial.adapt,
            whole_support: trial.has_whole_support(),
            ..Protocol::new(viewers, request.split, request.draws)
        };
        let shots = if protocol.whole_support { "all".into() } else { trial.shots.to_string() };
        let file =
            format!("{}-{who}-{:?}-{shots}shots-{}draws.json", request.split, trial.adapt, request.draws);
        let folder = request.output.join("runs").join(&name);
        let evaluations =
            vec![Planned { trial, protocol, file: folder.join("evaluations").join(file.to_lowercase()) }];
        let job = Self { name, data, config, folder, evaluations };
        job.check_settings().map(|()| job)
    }

    fn is_trained(&self) -> bool {
        self.folder.join(CONFIG_FILE).exists()
    }

    fn check_settings(&self) -> Result<()> {
        if self.is_trained() {
            let file = self.folder.join(CONFIG_FILE);
            let (model, _) = ModelConfig::read(&gazeprint_files::read(&file, MAX_FILE_BYTES)?)
                .with_context(|| file.display().to_string())?;
            ensure!(
                model.training["config"] == serde_json::to_value(&self.config)?,
                "{} was trained with other settings; choose another -o",
                self.folder.display()
            );
        }
        Ok(())
    }

    pub(super) fn add_trials_of(&mut self, other: Self) {
        for planned in other.evaluations {
            if self.evaluations.iter().all(|known| known.trial != planned.trial) {
                self.evaluations.push(planned);
            }
        }
    }

    pub fn is_done(&self) -> bool {
        self.evaluations.iter().all(|planned| planned.file.exists())
    }

    pub fn status(&self) -> &'static str {
        match (self.is_done(), self.is_trained(), self.folder.exists()) {
            (true, ..) => "done",
            (_, true, _) => "trained",
            (.., true) => "begun",
            _ => "to do",
        }
    }

    /// Of its first evaluation.
    pub(super) fn results(&self) -> Result<Results> {
        let file = &self.evaluations[0].file;
        serde_json::from_slice(&gazeprint_files::read(file, MAX_FILE_BYTES)?)
            .with_context(|| format!("{} is damaged; delete it to evaluate again", file.display()))
    }

    pub(super) fn run(
        &self,
        data: &DataFolder,
        &Machine { sources, devices, pause_after }: &Machine,
    ) -> Result<bool> {
        std::fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot make {}", self.folder.display()))?;
        let lock = File::create(self.folder.join("lock"))?;
        if lock.try_lock().is_err() {
            eprintln!("Waiting for another process to finish {}", self.name);
            // Some network file systems have no locks, and sharing out the runs then has to do.
            let _ = lock.lock();
        }
        self.check_settings()?;
        if !self.is_trained() {
            let run = Run {
                config: &self.config,
                data: vec![data.clone()],
                output: &self.folder,
                sources,
                devices,
                pause_after,
            };
            if let Outcome::Paused = train(run)? {
                return Ok(false);
            }
        }

        let (model, _) = load_model(&self.folder.to_string_lossy(), &devices[0])?;
        let mut encoder = Encoder::new(&model.config().backbone, sources, &devices[0])?;
        model.config().check_backbone(encoder.backbone())?;
        let (mut data, known) = (data.clone(), as_in_training(&model, data));
        known.recording.apply(&mut data.scanpaths);
        for Planned { protocol, file, .. } in self.evaluations.iter().filter(|planned| !planned.file.exists())
        {
            eprintln!("Evaluating: {}", file.file_stem().unwrap_or_default().display());
            let mut protocol =
                Protocol { recording: known.recording, rules: known.protocol, ..protocol.clone() };
            if protocol.whole_support {
                protocol.shots = vec![whole_support(&data, &protocol.viewers)];
            }
            let evaluation = evaluate(&model, None, &mut encoder, &data, &protocol)?;
            write_atomically(file, evaluation.report(&model, &protocol)?.as_bytes())?;
        }
        Ok(true)
    }
}
