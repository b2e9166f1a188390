//! A study, and a comparison of designs.

use std::collections::HashSet;
use std::io::{Cursor, Write};

use anyhow::{Context, Result};
use gazeprint::engine::{
    Calibrated, Comparison, ModelChoice, Page, PictureFile, Population, Reading, Supports, Wanted,
};
use gazeprint_core::{Picture, Problem, Profile, Remedy, Search};
use gazeprint_protocol::{Compared, DesignsRequest, Studied, StudyRequest};
use gazeprint_report::study::Findings;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::host::{Linked, LinkedPictures};
use crate::jobs::{Jobs, search_target};

impl Jobs {
    pub async fn study(&mut self, choice: &ModelChoice, request: StudyRequest) -> Result<Studied> {
        let StudyRequest { study, placement, setup, pictures } = request;
        let pictures = LinkedPictures::new(pictures, Some(Remedy::Pictures));
        let supports =
            Supports::of_readable(study, &Reading { placement, ..Reading::default() }, setup, &pictures)
                .await?;
        let subjects = Vec::from_iter(supports.viewers.iter().map(|support| support.subject.clone()));
        let mut profiles = Vec::new();
        let mut failures = Vec::new();
        let take = |index: usize, made: Result<Calibrated, Problem>| match made {
            Ok(made) => profiles.push(made.profile),
            Err(problem) => {
                failures.push(Problem { cause: format!("viewer {}: {problem}", subjects[index]), ..problem })
            }
        };
        let progress = async |share| self.inbox.checkpoint("Learning every viewer", share).await;
        let findings = self.engine.study(choice, supports, [&pictures; 2], progress, take).await?;
        let files = findings.files()?;
        let zip = archive(&files, &profiles)?;
        let [viewers, _, _, report] = files;
        Ok(Studied { profiles, headlines: findings.headlines(), failures, report, viewers, zip })
    }

    pub async fn compare(&mut self, choice: &ModelChoice, request: DesignsRequest) -> Result<Compared> {
        let DesignsRequest { designs, profiles, population, target, seconds, has_report } = request;
        let wanted = Wanted {
            profiles: &profiles,
            population: population.as_deref().map(Population::or_prior),
            seconds,
            seed: 0,
        };
        let model = wanted.first_profile().map(|profile| &profile.model);
        let pipeline = self.engine.pipeline(choice, model, target.is_some()).await?;
        let sought = target.as_ref().map(|target| Search::name_of(&target.picture.name, target.part));
        let target = pipeline.target(&search_target(target).await?).await?;
        let audiences = wanted.with_average(&pipeline.model)?;
        let mut comparison = Comparison::new(&audiences, wanted.seed, sought);
        let count = designs.len() as f64;
        for (index, (picture, areas)) in designs.into_iter().enumerate() {
            let progress = async |share| {
                self.inbox.checkpoint("Predicting each design", (index as f64 + share / 2.0) / count).await
            };
            let file = Linked(picture);
            let screenfuls = pipeline.encoder.encode_screenfuls(&file, None, &progress).await?;
            progress(1.0).await?;
            let picture = match has_report {
                true => Some(Picture::decode(&file.read().await?).with_context(|| file.label())?),
                false => None,
            };
            comparison
                .add(
                    &file.0.name,
                    &Page::new(&pipeline.model, &screenfuls, &target)?,
                    &areas,
                    picture.as_ref(),
                )
                .await?;
        }
        Ok(Compared {
            backend: self.runner().backend(),
            viewers: comparison.viewers(),
            report: has_report.then(|| comparison.report(&pipeline.identity.name)),
            results: comparison.results,
        })
    }
}

fn archive(files: &[String], profiles: &[Profile]) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, text: &str| {
        archive
            .start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))?;
        anyhow::Ok(archive.write_all(text.as_bytes())?)
    };
    Findings::FILES.into_iter().zip(files).try_for_each(|(name, text)| add(name, text))?;
    let mut taken = HashSet::new();
    for profile in profiles {
        let name = profile
            .subject
            .file_names("json")
            .find(|name| taken.insert(name.to_lowercase()))
            .unwrap_or_default();
        add(&format!("{}/{name}", Findings::PROFILES), &profile.write()?)?;
    }
    Ok(archive.finish()?.into_inner())
}
