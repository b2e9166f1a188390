//! Putting a study's trials on their pictures.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail};
use gazeprint_core::{Picture, Problem, Remedy};
use gazeprint_import::{Options, Placed, Placement, Study};

use super::host::{PictureFile, Pictures};

/// What the user says about files of gaze.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub options: Options,
    pub placement: Placement,
    /// Trials whose picture is missing or unreadable are left out, and are otherwise an error.
    pub skips_missing: bool,
}

impl Reading {
    /// The pictures' own names become the scanpaths'.
    pub async fn place(&self, study: Study, images: &impl Pictures) -> Result<Placed> {
        let names = BTreeSet::from_iter(study.names());
        let is_renamable = !study.is_plain_json() && names.len() == 1;
        let mut found = HashMap::new();
        for name in names {
            let measured = async {
                let (name, file) = images.find(name)?;
                anyhow::Ok((name, Picture::size_of(&file.read().await?).with_context(|| file.label())?))
            };
            let problem = |error| Problem::of(&error);
            let problem =
                |error| if is_renamable { problem(error).or(Remedy::Stimulus) } else { problem(error) };
            found.insert(name.to_owned(), measured.await.map_err(problem));
        }
        let placed = study.place(self.placement, Some(&mut |name| Ok(found[name].clone()?)))?;
        if let Some(first) = placed.missing.first().filter(|_| !self.skips_missing) {
            bail!(first.clone().or(Remedy::SkipMissing));
        }
        Ok(placed)
    }
}
