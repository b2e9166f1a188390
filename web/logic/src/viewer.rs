//! Someone whose gaze can be predicted, and which of them a view shows.

use std::collections::BTreeSet;
use std::sync::Arc;

use gazeprint_core::{Profile, Subject};

use crate::view::Mode;
use gazeprint_core::counted;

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
            (true, _) => "pointer try-out, not gaze".into(),
            (_, Some(quality)) => format!("{quality} webcam"),
            _ => "eye tracker".into(),
        };
        let pictures = BTreeSet::from_iter(profile.support.iter().map(|each| &each.scanpath.name)).len();
        let trials = profile.support.len();
        let trials = if trials > pictures { format!("{trials} trials on ") } else { String::new() };
        Some(format!("{trials}{}, {source}", counted(pictures, "picture")))
    }

    /// A profile of free viewing does not predict search, and one of search does not predict free viewing.
    pub fn suits(&self, is_search: bool) -> bool {
        self.profile.as_ref().is_none_or(|profile| profile.is_of_search() == is_search)
    }
}

#[derive(Clone, PartialEq)]
pub struct ShownViewers {
    /// The chosen viewer, the average one to compare them with, and a third. Only the first is always there.
    pub all: Vec<Viewer>,
    /// Why the average viewer is shown in place of the chosen one.
    pub stand_in: Option<&'static str>,
}

impl ShownViewers {
    /// `rival` is the id of the one in `library` that the visitor wants to compare with.
    pub fn new(chosen: Viewer, library: &[Viewer], rival: Option<&str>, mode: Mode, is_search: bool) -> Self {
        let stand_in = (!chosen.suits(is_search)).then_some(match is_search {
            true => "The chosen viewer's profile is of free viewing, so this is the average searcher.",
            false => "The chosen viewer's profile is of search, so this is the average viewer until you choose a target.",
        });
        let first = if stand_in.is_some() { Viewer::average() } else { chosen };
        let mut all = vec![first.clone()];
        if matches!(mode, Mode::Compare | Mode::Areas) && first.profile.is_some() {
            all.push(Viewer::average());
        }
        if mode == Mode::Compare {
            let is_other = |other: &&Viewer| other.profile.is_some() && other.id != first.id;
            let mut others = library.iter().filter(is_other).filter(|other| other.suits(is_search));
            let wanted = others.clone().find(|other| Some(&other.id[..]) == rival);
            // The average viewer is not compared with itself.
            all.extend(wanted.or(others.next().filter(|_| first.profile.is_none())).cloned());
        }
        Self { all, stand_in }
    }
}

/// `wanted`, with a number if somebody in `library` has that name.
pub fn unused_name(wanted: &str, library: &[Viewer]) -> String {
    let mut names = (1..).map(|count| if count == 1 { wanted.into() } else { format!("{wanted} {count}") });
    names.find(|name| library.iter().all(|viewer| viewer.name() != *name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn viewer(id: &str, target: Option<&str>) -> Viewer {
        let mut profile = Profile::parse(include_str!("../../../tests/fixtures/profile-v1.json")).unwrap();
        profile.rename(id.into());
        profile.support[0].scanpath.search.target_image = target.map(Into::into);
        Viewer { id: id.into(), profile: Some(profile.into()), is_own: true }
    }

    /// The ids, and why the average viewer stands in.
    fn shown(chosen: &str, rival: Option<&str>, mode: Mode, is_search: bool) -> (String, &'static str) {
        let library =
            [Viewer::average(), viewer("seeker", Some("key.png")), viewer("a", None), viewer("b", None)];
        let chosen = library.iter().find(|viewer| viewer.id == chosen).unwrap().clone();
        let shown = ShownViewers::new(chosen, &library, rival, mode, is_search);
        (
            Vec::from_iter(shown.all.into_iter().map(|viewer| viewer.id)).join(" "),
            shown.stand_in.unwrap_or(""),
        )
    }

    #[test]
    fn each_view_shows_its_viewers() {
        for (chosen, rival, mode, is_search, expected) in [
            ("a", Some("b"), Mode::Scanpath, false, "a"),
            ("a", Some("b"), Mode::Areas, false, "a average"),
            ("a", None, Mode::Compare, false, "a average"),
            ("a", Some("b"), Mode::Compare, false, "a average b"),
            ("a", Some("a"), Mode::Compare, false, "a average"),
            ("a", Some("seeker"), Mode::Compare, false, "a average"),
            ("average", None, Mode::Areas, false, "average"),
            ("average", None, Mode::Compare, false, "average a"),
            ("average", Some("b"), Mode::Compare, true, "average seeker"),
            ("seeker", None, Mode::Heatmap, true, "seeker"),
        ] {
            assert_eq!(shown(chosen, rival, mode, is_search), (expected.into(), ""));
        }
    }

    #[test]
    fn the_average_stands_in_for_a_profile_of_the_other_task() {
        for (chosen, is_search, reason) in [("a", true, "of free viewing"), ("seeker", false, "of search")] {
            let (ids, stand_in) = shown(chosen, None, Mode::Scanpath, is_search);
            assert!(ids == "average" && stand_in.contains(reason), "{ids}: {stand_in}");
        }
    }

    #[test]
    fn a_repeated_picture_is_counted_once() {
        let mut profile = Profile::clone(&viewer("a", None).profile.unwrap());
        profile.support = vec![profile.support[0].clone(); 3];
        let viewer = Viewer { profile: Some(profile.into()), ..Viewer::average() };
        assert_eq!(viewer.origin().unwrap(), "3 trials on 1 picture, eye tracker");
    }

    #[test]
    fn a_new_profile_gets_the_first_unused_name() {
        assert_eq!(unused_name("You", &[Viewer::average()]), "You");
        assert_eq!(unused_name("You", &[viewer("You", None), viewer("You 3", None)]), "You 2");
    }
}
