//! Someone whose gaze can be predicted.

use std::sync::Arc;

use anyhow::Result;
use gazeprint_core::{Profile, Subject};

#[derive(Clone, PartialEq)]
pub struct Viewer {
    pub id: String,
    /// `None` for the average viewer.
    pub profile: Option<Arc<Profile>>,
    /// The visitor's, and so kept in the browser.
    pub is_own: bool,
}

impl Viewer {
    pub const AVERAGE_ID: &str = "average";

    pub fn average() -> Self {
        Self { id: Self::AVERAGE_ID.into(), profile: None, is_own: false }
    }

    /// As it is written in files.
    pub fn subject(&self) -> Subject {
        self.profile.as_ref().map_or(Self::AVERAGE_ID.into(), |profile| profile.subject.clone())
    }

    pub fn name(&self) -> String {
        match (&self.profile, self.subject()) {
            (None, _) => "Average viewer".into(),
            (_, Subject::Number(number)) if self.is_own => format!("Viewer {number}"),
            (_, subject) if self.is_own => subject.to_string(),
            (_, subject) => format!("Sample viewer {subject}"),
        }
    }

    /// Where their profile came from.
    pub fn origin(&self) -> Option<String> {
        let profile = self.profile.as_ref()?;
        let source = match (profile.pointer, profile.webcam) {
            (true, _) => "pointer, not gaze".into(),
            (_, Some(quality)) => format!("{quality} webcam"),
            _ => "eye tracker".into(),
        };
        Some(format!("{}, {source}", counted(profile.support.len(), "picture")))
    }

    /// Whether they can be given a target: a profile of free viewing says nothing of search.
    pub fn may_search(&self) -> bool {
        let is_of_search = |profile: &Arc<Profile>| {
            profile.support.iter().any(|support| support.scanpath.search.target_image.is_some())
        };
        self.profile.as_ref().is_none_or(is_of_search)
    }

    pub fn json(&self) -> Result<Option<String>> {
        self.profile.as_ref().map(|profile| profile.write()).transpose()
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
