//! Which layout a row of titles has, and each role's column in it.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use csv::StringRecord;
use gazeprint_core::Problem;

use super::layouts::{Content, LAYOUTS, Layout};
use super::numbers::{is_missing, is_number};
use super::rows::cell;
use super::title::Title;
use crate::catalogue::names_a_picture;
use crate::log::messages::is_blank;
use crate::options::{Choice, Eye, Options, Role};
use crate::validity::Movement;

/// Excel's own limit.
pub const MAX_COLUMNS: usize = 16_384;
pub const ROLES: usize = Role::ALL.len();

/// A layout's titles, parsed. Each list has alternatives, the most preferred first.
pub struct Patterns {
    pub layout: &'static Layout,
    signature: Vec<Vec<Title>>,
    unless: Vec<Title>,
    roles: [Vec<Title>; ROLES],
    eyes: Vec<(Eye, [Vec<Title>; 2])>,
}

static PATTERNS: LazyLock<Vec<Patterns>> = LazyLock::new(|| {
    let parsed = |titles: &str| Vec::from_iter(titles.split('|').map(Title::of));
    let patterns = |layout: &'static Layout| {
        let mut roles = [const { Vec::new() }; ROLES];
        for (role, titles) in layout.columns.concat() {
            roles[role as usize].extend(parsed(titles));
        }
        Patterns {
            layout,
            signature: layout.signature.iter().copied().map(parsed).collect(),
            unless: layout.unless.iter().copied().map(Title::of).collect(),
            roles,
            eyes: layout.eyes.iter().map(|&(eye, x, y)| (eye, [x, y].map(parsed))).collect(),
        }
    };
    LAYOUTS.iter().map(patterns).collect()
});

pub fn is_called(cell: &str, wanted: &str) -> bool {
    cell.trim() == wanted || Title::of(cell).fits(&Title::of(wanted))
}

/// Where a table has what.
pub struct Columns {
    pub roles: [Option<usize>; ROLES],
    /// The columns of x and y, with their eye if each has its own.
    pub places: Vec<(Option<Eye>, [usize; 2])>,
    /// Columns with one title, which must agree.
    pub twins: Vec<[usize; 2]>,
    /// Those that name pictures, if none is known to be the one.
    pub pictures: Vec<usize>,
}

/// A row that may be a header.
pub struct Titles<'a> {
    cells: &'a StringRecord,
    options: &'a Options,
    by_name: HashMap<String, Vec<(usize, Title)>>,
}

impl<'a> Titles<'a> {
    pub fn new(cells: &'a StringRecord, options: &'a Options) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (column, title) in cells.iter().take(MAX_COLUMNS).map(Title::of).enumerate() {
            by_name.entry(title.name.clone()).or_default().push((column, title));
        }
        Self { cells, options, by_name }
    }

    fn fitting(&self, pattern: &Title) -> Vec<usize> {
        let named = self.by_name.get(&pattern.name).into_iter().flatten();
        named.filter(|(_, title)| title.fits(pattern)).map(|(column, _)| *column).collect()
    }

    fn first(&self, patterns: &[Title]) -> Option<usize> {
        patterns.iter().find_map(|pattern| self.fitting(pattern).first().copied())
    }

    fn chosen(&self, title: &str) -> Vec<usize> {
        let exact = self.cells.iter().position(|cell| cell.trim() == title);
        if title.is_empty() {
            Vec::new()
        } else {
            exact.map_or_else(|| self.fitting(&Title::of(title)), |column| vec![column])
        }
    }

    /// The columns that each of a role's titles fits, the most preferred first.
    fn candidates(&self, patterns: &Patterns, role: Role) -> Vec<Vec<usize>> {
        match self.options.column(role) {
            Some(title) => vec![self.chosen(title)],
            None => patterns.roles[role as usize].iter().map(|pattern| self.fitting(pattern)).collect(),
        }
    }

    fn eyes(&self, patterns: &Patterns) -> Vec<(Option<Eye>, [usize; 2])> {
        let own =
            |(eye, [x, y]): &(Eye, [Vec<Title>; 2])| Some((Some(*eye), [self.first(x)?, self.first(y)?]));
        patterns.eyes.iter().filter_map(own).collect()
    }

    fn has_layout(&self, patterns: &Patterns) -> bool {
        let Patterns { layout, signature, unless, roles, .. } = patterns;
        if !signature.iter().all(|titles| self.first(titles).is_some()) || self.first(unless).is_some() {
            return false;
        }
        let has = |role| self.candidates(patterns, role).iter().any(|columns| !columns.is_empty());
        let has_eyes = !self.eyes(patterns).is_empty();
        // A maker's layout needs its own x column, whichever columns the user chose.
        let is_known = layout.is_plain || has_eyes || self.first(&roles[Role::X as usize]).is_some();
        let is_automatic = [Role::X, Role::Y].iter().all(|&role| self.options.column(role).is_none());
        let has_places = is_known && (has(Role::X) && has(Role::Y) || has_eyes && is_automatic);
        // A maker's samples come with messages, in which the picture may be a variable.
        let may_be_variable =
            |role| role == Role::Name && layout.content == Content::Samples && !layout.is_plain;
        let is_there = |(role, title): &(Role, String)| {
            title.trim().is_empty() || may_be_variable(*role) || !self.chosen(title.trim()).is_empty()
        };
        self.options.columns.iter().all(is_there)
            && match layout.content {
                Content::Fixations => {
                    has_places && (has(Role::Duration) || has(Role::Onset) && has(Role::End))
                }
                Content::Samples => has_places && has(Role::Time),
                Content::JsPsych | Content::RealEyeTrials => true,
                Content::SceneCamera(_) => self.options.column(Role::X).is_none(),
            }
    }

    pub fn layout(&self) -> Option<&'static Patterns> {
        PATTERNS.iter().find(|patterns| self.has_layout(patterns))
    }

    /// `early` are the first rows under the header.
    pub fn columns(&self, patterns: &Patterns, early: &[&StringRecord]) -> Result<Columns> {
        let mut found =
            Columns { roles: [None; ROLES], places: Vec::new(), twins: Vec::new(), pictures: Vec::new() };
        let x = self.column(patterns, Role::X, None, &mut found.twins)?;
        let x_unit = x.and_then(|x| Title::of(&self.cells[x]).unit);
        let is_guessed = |role| patterns.layout.is_plain && self.options.column(role).is_none();
        for &(role, _) in Role::ALL.iter().filter(|(role, _)| *role != Role::Name) {
            found.roles[role as usize] = match role {
                Role::X => x,
                Role::Event if is_guessed(role) => self.labels(patterns, early),
                Role::Section if is_guessed(role) => {
                    let has_cross = |&column: &usize| early.iter().any(|row| is_blank(cell(row, column)));
                    let phases = self.candidates(patterns, role).concat().into_iter().find(has_cross);
                    phases.filter(|_| phases != found.roles[Role::Event as usize])
                }
                _ => self.column(patterns, role, x_unit.as_deref(), &mut found.twins)?,
            };
        }
        found.places = match x.zip(found.roles[Role::Y as usize]) {
            Some((x, y)) => vec![(None, [x, y])],
            None => self.eyes(patterns),
        };
        if let Some(&(_, [x, y])) = found.places.first() {
            found.roles[Role::X as usize] = Some(x);
            found.roles[Role::Y as usize] = Some(y);
        }

        let titled = self.candidates(patterns, Role::Name).concat();
        if self.options.column(Role::Name).is_none() && (titled.is_empty() || patterns.layout.is_plain) {
            let is_free = |column: &usize| {
                !found.roles.contains(&Some(*column)) || found.roles[Role::Trial as usize] == Some(*column)
            };
            let among = match titled.is_empty() {
                true => Vec::from_iter((0..self.cells.len().min(MAX_COLUMNS)).filter(is_free)),
                false => titled.clone(),
            };
            // A message among the rows may name a picture too.
            let has_gaze =
                |row: &&StringRecord| found.places.iter().any(|(_, [_, y])| is_number(cell(row, *y)));
            let gaze = Vec::from_iter(early.iter().copied().filter(has_gaze));
            found.pictures = among.into_iter().filter(|&column| holds_pictures(column, &gaze)).collect();
        }
        found.roles[Role::Name as usize] = match found.pictures[..] {
            [_] => found.pictures.pop(),
            _ => self.column(patterns, Role::Name, None, &mut found.twins)?,
        };
        Ok(found)
    }

    /// The column that tells fixations from saccades, by its title and its values, or by its values alone.
    fn labels(&self, patterns: &Patterns, early: &[&StringRecord]) -> Option<usize> {
        let movements = |column: usize| early.iter().map(move |row| Movement::named(cell(row, column)));
        let has = |column, movement| movements(column).any(|own| own == Some(movement));
        let has_both = |&column: &usize| has(column, Movement::Fixation) && has(column, Movement::Saccade);
        let is_word = |column: usize| early.iter().any(|row| cell(row, column).len() > 1);
        let is_labels = |&column: &usize| {
            let starts_so = movements(column).next().flatten().is_some();
            has_both(&column)
                || is_word(column)
                    && (starts_so || has(column, Movement::Saccade) || has(column, Movement::Blink))
        };
        let is_spelt_out = |&column: &usize| {
            ["fixation", "saccade"]
                .iter()
                .all(|word| early.iter().any(|row| cell(row, column).eq_ignore_ascii_case(word)))
        };
        let titled = self.candidates(patterns, Role::Event).concat();
        titled
            .into_iter()
            .find(is_labels)
            .or_else(|| (0..self.cells.len().min(MAX_COLUMNS)).find(is_spelt_out))
    }

    fn column(
        &self,
        patterns: &Patterns,
        role: Role,
        x_unit: Option<&str>,
        twins: &mut Vec<[usize; 2]>,
    ) -> Result<Option<usize>> {
        let candidates = self.candidates(patterns, role);
        let Some(rank) = candidates.iter().position(|columns| !columns.is_empty()) else { return Ok(None) };
        let is_plain = patterns.layout.is_plain;
        let is_essential = [Role::Name, Role::Subject, Role::X, Role::Y, Role::Duration].contains(&role);
        let mut matching =
            if is_plain && is_essential && rank > 0 { candidates.concat() } else { candidates[rank].clone() };
        if !is_plain && role != Role::X {
            // Columns for several snapshots differ in their brackets.
            let is_alike = |&&column: &&usize| Title::of(&self.cells[column]).unit.as_deref() == x_unit;
            return Ok(matching.iter().find(is_alike).or(matching.first()).copied());
        }
        let first = matching.remove(0);
        let title = |column: usize| self.cells[column].trim();
        if let Some(&other) = matching.iter().find(|&&other| title(other) != title(first)) {
            let cause = format!(
                "the columns {:?} and {:?} could both be {}",
                title(first),
                title(other),
                role.word()
            );
            bail!(Problem::new(cause, [role.remedy()]));
        }
        twins.extend(matching.into_iter().map(|other| [first, other]));
        Ok(Some(first))
    }
}

/// Most of the cells that it has must be pictures' names, or the first.
fn holds_pictures(column: usize, early: &[&StringRecord]) -> bool {
    let cells = || early.iter().map(|row| cell(row, column));
    let pictures = cells().filter(|cell| names_a_picture(cell)).count();
    cells().next().is_some_and(names_a_picture)
        || pictures > 1
            && 2 * pictures > cells().filter(|cell| !is_missing(cell)).count()
            && 10 * pictures > early.len()
}
