//! From a viewer's scanpaths to their profile, with no gradient steps.

use anyhow::{Context, Result, ensure};
use gazeprint_core::{Scanpath, Subject};
use gazeprint_formats::{Profile, SupportScanpath};

use crate::senet::mean_embedding;
use crate::{Features, Model};

/// The scanpaths of `subject`, or all of them if they are one viewer's. `how_to_choose` ends the
/// message when they are several viewers'.
pub fn support_of(
    mut scanpaths: Vec<Scanpath>,
    subject: Option<&str>,
    how_to_choose: &str,
) -> Result<Vec<Scanpath>> {
    let viewers = Subject::distinct(scanpaths.iter().map(|path| &path.subject));
    let listed = Subject::list(&viewers);
    match subject.map(Subject::from) {
        Some(subject) => {
            ensure!(viewers.contains(&subject), "it has no subject {subject}; its subjects are {listed}");
            scanpaths.retain(|path| path.subject == subject);
        }
        None => ensure!(viewers.len() == 1, "it holds {} viewers ({listed}); {how_to_choose}", viewers.len()),
    }
    Ok(scanpaths)
}

/// A profile in the making. Scanpaths go in one by one, so only one picture is held at a time.
pub struct Calibration<'a> {
    model: &'a Model,
    embeddings: Vec<Vec<f32>>,
    support: Vec<SupportScanpath>,
    off_picture: usize,
}

impl<'a> Calibration<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, embeddings: Vec::new(), support: Vec::new(), off_picture: 0 }
    }

    pub async fn add(
        &mut self,
        scanpath: Scanpath,
        features: &Features,
        picture_sha256: String,
    ) -> Result<()> {
        let Scanpath { name, fixations, task, .. } = &scanpath;
        let embedding = self.model.embed(features, fixations, task.as_deref()).await;
        self.embeddings.push(embedding.with_context(|| format!("the scanpath on {name}"))?);
        self.off_picture += fixations.iter().filter(|fixation| !features.picture.contains(fixation)).count();
        self.support.push(SupportScanpath { scanpath, picture_sha256 });
        Ok(())
    }

    /// The profile, and a warning for each kind of fixation that was left out.
    pub fn finish(self) -> Result<(Profile, Vec<String>)> {
        let subject =
            self.support.first().context("calibration needs at least one scanpath")?.scanpath.subject.clone();
        let paths = || self.support.iter().map(|support| &support.scanpath.fixations);
        let (off_picture, all) = (self.off_picture, paths().flatten().count());
        ensure!(
            paths().flatten().any(|fixation| fixation.x > 1.5 || fixation.y > 1.5),
            "every X and Y is about 1 or less, which looks like fractions; give the picture's pixels"
        );
        ensure!(
            2 * off_picture <= all,
            "{off_picture} of {all} fixations lie off their pictures; X and Y must be in the picture's pixels, not the screen's"
        );
        let longest = self.model.config().senet.max_fixations;
        let too_long = paths().filter(|fixations| fixations.len() > longest).count();
        let warnings = [
            (off_picture > 0).then(|| {
                format!("{off_picture} of {all} fixations lie off their pictures and were left out")
            }),
            (too_long > 0).then(|| {
                format!("only the first {longest} fixations of a scanpath are read, and {too_long} had more")
            }),
        ];
        let embedding = mean_embedding(self.embeddings.iter().map(Vec::as_slice));
        Ok((
            Profile::new(subject, self.model.identity(), embedding, self.support),
            warnings.into_iter().flatten().collect(),
        ))
    }
}
