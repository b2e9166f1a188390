//! Whom to predict: a profile's viewer, the average viewer, or a population.

use anyhow::{Context, Result, ensure};
use gazeprint_core::gaze::quantile;
use gazeprint_core::{Area, Profile, Subject, Viewing};
use gazeprint_model::{AVERAGE_VIEWER, Model, Viewer};

use super::prediction::Draws;

const POPULATION: &str = "population";

pub struct Audience {
    pub subject: Subject,
    /// What people call them.
    pub label: String,
    /// There is at least one. They take turns to draw.
    pub viewers: Vec<Viewer>,
    /// The viewing time.
    pub seconds: f64,
}

impl Audience {
    /// For a heatmap, which then barely depends on the seed.
    const DRAWS: usize = 1024;

    /// Many draws from the model as it is. Without a `start`, the eye begins at the centre.
    pub fn draws(&self, start: Option<[f64; 2]>, seed: u64) -> Draws {
        let draws = Draws::new(self.seconds, Some(Self::DRAWS), seed);
        Draws { viewing: Viewing { start, ..draws.viewing }, ..draws }
    }

    /// What people call them all together.
    pub(super) fn pooled(all: &[Self]) -> String {
        let subjects = Vec::from_iter(all.iter().map(|each| each.subject.clone()));
        match all {
            [only] => only.label.clone(),
            _ => format!("{} viewers pooled ({})", all.len(), Subject::list(&subjects)),
        }
    }
}

/// Many viewers, each of whom is drawn once or in turn.
#[derive(Clone, Copy)]
pub enum Population<'a> {
    /// New people, who differ as those of the model's training did.
    Prior,
    Of(&'a [Profile]),
}

impl<'a> Population<'a> {
    /// Of the prior, if there are no `members`.
    pub fn or_prior(members: &'a [Profile]) -> Self {
        if members.is_empty() { Self::Prior } else { Self::Of(members) }
    }
}

/// What the user asks for. The viewing time is each profile's own, unless `seconds` is given.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub profiles: &'a [Profile],
    pub population: Option<Population<'a>>,
    pub seconds: Option<f64>,
    pub seed: u64,
}

impl Wanted<'_> {
    /// The profile that brings the model.
    pub fn first_profile(&self) -> Option<&Profile> {
        let members = if let Some(Population::Of(members)) = self.population { members } else { &[] };
        self.profiles.iter().chain(members).next()
    }

    /// Any population and then the profiles, or else the average viewer.
    pub fn audiences(self, model: &Model) -> Result<Vec<Audience>> {
        let mut all = self.with_average(model)?;
        all.truncate(all.len().saturating_sub(1).max(1));
        Ok(all)
    }

    /// The average viewer is last, and has the others' viewing time if they share one.
    pub fn with_average(self, model: &Model) -> Result<Vec<Audience>> {
        let usual = Viewing::default().seconds;
        let viewer = |profile: &Profile| {
            model.viewer(Some(profile)).with_context(|| format!("the profile of {}", profile.subject))
        };
        let mut all = Vec::new();
        match self.population {
            Some(Population::Prior) => {
                let viewers = model.population(Area::DRAWS, self.seed)?;
                all.push(Audience {
                    subject: POPULATION.into(),
                    label: "A population of new viewers".into(),
                    viewers,
                    seconds: usual,
                });
            }
            Some(Population::Of(members)) => {
                ensure!(
                    (1..=Area::DRAWS).contains(&members.len()),
                    "a population has from 1 to {} profiles",
                    Area::DRAWS
                );
                all.push(Audience {
                    subject: POPULATION.into(),
                    label: format!("A population of {}", gazeprint_core::counted(members.len(), "profile")),
                    viewers: members.iter().map(viewer).collect::<Result<_>>()?,
                    seconds: quantile(members.iter().map(Profile::seconds).collect(), 0.5).unwrap_or(usual),
                });
            }
            None => {}
        }
        for profile @ Profile { subject, .. } in self.profiles {
            let (label, viewers) = (format!("Viewer {subject}"), vec![viewer(profile)?]);
            all.push(Audience { subject: subject.clone(), label, viewers, seconds: profile.seconds() });
        }
        let shared = all
            .first()
            .map(|first| first.seconds)
            .filter(|&first| all.iter().all(|other| other.seconds == first));
        all.push(Audience {
            subject: AVERAGE_VIEWER.into(),
            label: "Average viewer".into(),
            viewers: vec![model.average_viewer()],
            seconds: shared.unwrap_or(usual),
        });
        for audience in &mut all {
            audience.seconds = self.seconds.unwrap_or(audience.seconds);
            Viewing::lasting(audience.seconds).check_predictable()?;
        }
        Ok(all)
    }
}
