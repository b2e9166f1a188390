//! Finding a table's header, its layout and each role's column.

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use csv::StringRecord;
use gazeprint_core::{Problem, Remedy};

use super::layouts::{Content, LAYOUTS, Layout};
use super::rows::{Rows, cell};
use super::title::{Title, place_unit, time_unit};
use crate::catalogue::names_a_picture;
use crate::options::{Choice, Options, Role, TimeUnit};
use crate::space::Space;
use crate::strings::normalised;

/// A header is looked for among this many rows, after any titles.
pub const HEADER_LINES: usize = 100;
/// Excel's own limit.
pub const MAX_COLUMNS: usize = 16_384;
const ROLES: usize = Role::ALL.len();

struct Patterns {
    layout: &'static Layout,
    signature: Vec<Title>,
    roles: [Vec<Title>; ROLES],
}

static PATTERNS: LazyLock<Vec<Patterns>> = LazyLock::new(|| {
    let patterns = |layout: &'static Layout| {
        let mut roles = [const { Vec::new() }; ROLES];
        for (role, titles) in layout.columns.concat() {
            roles[role as usize].extend(titles.split('|').map(Title::of));
        }
        Patterns { layout, signature: layout.signature.iter().copied().map(Title::of).collect(), roles }
    };
    LAYOUTS.iter().map(patterns).collect()
});

pub fn is_called(cell: &str, wanted: &str) -> bool {
    cell.trim() == wanted || Title::of(cell).fits(&Title::of(wanted))
}

/// A row that may be a header.
struct Titles<'a> {
    cells: &'a StringRecord,
    options: &'a Options,
    by_name: HashMap<String, Vec<(usize, Title)>>,
}

impl<'a> Titles<'a> {
    fn new(cells: &'a StringRecord, options: &'a Options) -> Self {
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

    fn layout(&self) -> Option<&'static Patterns> {
        let is_there =
            |(_, title): &(Role, String)| title.trim().is_empty() || !self.chosen(title.trim()).is_empty();
        let is_own = |pattern: &Title| !self.fitting(pattern).is_empty();
        let fits = |patterns: &&Patterns| {
            let has = |role| self.candidates(patterns, role).iter().any(|columns| !columns.is_empty());
            let Patterns { layout, signature, roles } = patterns;
            // A maker's layout needs its own x column, whichever columns the user chose.
            let is_known = layout.is_plain || roles[Role::X as usize].iter().any(is_own);
            let has_places = is_known && has(Role::X) && has(Role::Y);
            signature.iter().all(is_own)
                && match layout.content {
                    Content::Fixations => {
                        has_places && (has(Role::Duration) || has(Role::Onset) && has(Role::End))
                    }
                    Content::Samples => has_places && has(Role::Time),
                    Content::JsPsych => true,
                    Content::SceneCamera(_) => self.options.column(Role::X).is_none(),
                }
        };
        self.options.columns.iter().all(is_there).then(|| PATTERNS.iter().find(fits))?
    }

    /// `first` is the row under the header.
    fn column(
        &self,
        patterns: &Patterns,
        role: Role,
        first: &StringRecord,
        x_unit: Option<&str>,
    ) -> Result<Option<usize>> {
        let candidates = self.candidates(patterns, role);
        let is_chosen = self.options.column(role).is_some();
        let is_picture = |&column: &usize| names_a_picture(cell(first, column));
        let mut all = candidates.concat();
        let is_plain = patterns.layout.is_plain;
        if role == Role::Name && !is_chosen && (all.is_empty() || is_plain) {
            let among = if all.is_empty() { Vec::from_iter(0..self.cells.len()) } else { all.clone() };
            if let [only] = Vec::from_iter(among.into_iter().filter(is_picture))[..] {
                return Ok(Some(only));
            }
        }
        if role == Role::Event && is_plain && !is_chosen {
            all.retain(|&column| {
                ["fix", "sac", "blink"].iter().any(|kind| normalised(cell(first, column)).starts_with(kind))
            });
            return Ok(all.first().copied());
        }
        let Some(rank) = candidates.iter().position(|columns| !columns.is_empty()) else { return Ok(None) };
        let is_essential = [Role::Name, Role::Subject, Role::X, Role::Y, Role::Duration].contains(&role);
        let matching = if is_plain && is_essential && rank > 0 { &all } else { &candidates[rank] };
        // Columns for several snapshots differ in their brackets.
        let is_alike = |&&column: &&usize| Title::of(&self.cells[column]).unit.as_deref() == x_unit;
        match matching[..] {
            [a, b, ..] if is_plain || role == Role::X => bail!(Problem::new(
                format!(
                    "the columns {:?} and {:?} could both be {}",
                    self.cells[a].trim(),
                    self.cells[b].trim(),
                    role.word()
                ),
                [role.remedy()]
            )),
            _ => Ok(matching.iter().find(is_alike).or(matching.first()).copied()),
        }
    }
}

pub struct Header {
    pub layout: &'static Layout,
    pub cells: StringRecord,
    columns: [Option<usize>; ROLES],
    /// What the lines above it say.
    preamble: [Option<String>; ROLES],
}

impl Header {
    pub fn is_header(row: &StringRecord, options: &Options) -> bool {
        Titles::new(row, options).layout().is_some()
    }

    pub fn is_in(rows: &mut dyn Rows, options: &Options) -> bool {
        let mut row = StringRecord::new();
        let early = (0..HEADER_LINES)
            .map_while(|_| rows.next(&mut row).ok()?.map(|_| Self::is_header(&row, options)));
        { early }.any(|is_header| is_header)
    }

    /// Also reads the row under it into `first`, and gives that row's line.
    pub fn read(
        rows: &mut dyn Rows,
        options: &Options,
        first: &mut StringRecord,
    ) -> Result<(Self, Option<u64>)> {
        let mut cells = StringRecord::new();
        let mut above = Vec::new();
        let patterns = loop {
            rows.next(&mut cells)?
                .filter(|_| above.len() < HEADER_LINES)
                .context("its header is cut short")?;
            match Titles::new(&cells, options).layout() {
                Some(patterns) => break patterns,
                None => above.push(Vec::from_iter(cells.iter().take(4)).join(" ")),
            }
        };
        let layout = patterns.layout;
        if let Content::SceneCamera(remedy) = layout.content {
            bail!(
                "it is a {} recording from a scene camera, which moves with the head, so its places lie on no picture; {remedy}",
                layout.name
            );
        }
        let line = rows.next(first)?;
        let titles = Titles::new(&cells, options);
        let x_unit = titles.column(patterns, Role::X, first, None)?.and_then(|x| Title::of(&cells[x]).unit);
        let mut columns = [None; ROLES];
        let mut preamble = [const { None }; ROLES];
        for &(role, _) in Role::ALL {
            columns[role as usize] = titles.column(patterns, role, first, x_unit.as_deref())?;
        }
        for (key, value) in above.iter().filter_map(|line| line.split_once(':')) {
            let is_key =
                |(_, keys): &&(Role, &str)| keys.split('|').any(|known| normalised(known) == normalised(key));
            if let Some(&(role, _)) = layout.preamble.iter().find(is_key) {
                preamble[role as usize] = Some(value.trim().to_owned()).filter(|value| !value.is_empty());
            }
        }
        Ok((Self { layout, cells, columns, preamble }, line))
    }

    pub fn column(&self, role: Role) -> Option<usize> {
        self.columns[role as usize]
    }

    pub fn above(&self, role: Role) -> Option<&str> {
        self.preamble[role as usize].as_deref()
    }

    pub fn title(&self, role: Role) -> Option<&str> {
        self.column(role).map(|column| self.cells[column].trim())
    }

    /// The number of cells up to the last that is read.
    pub fn width(&self) -> usize {
        self.columns.iter().flatten().max().map_or(0, |last| last + 1)
    }

    /// In a plain table, a unit that `known` does not know is an error unless the user has given the unit.
    fn unit<T>(
        &self,
        role: Role,
        known: fn(&str) -> Option<T>,
        remedy: Remedy,
        is_settled: bool,
    ) -> Result<Option<T>> {
        let Some((title, unit)) = self.title(role).and_then(|title| Some((title, Title::of(title).unit?)))
        else {
            return Ok(None);
        };
        match known(&unit) {
            None if self.layout.is_plain && !is_settled => {
                bail!(Problem::new(
                    format!(
                        "the column {title:?} is in a unit that Gazeprint cannot convert, so it needs converting first unless its title is wrong"
                    ),
                    [remedy]
                ))
            }
            unit => Ok(unit),
        }
    }

    pub fn space(&self, options: &Options) -> Result<Space> {
        let usual = self.layout.space;
        let unit = self.unit(Role::X, place_unit, Remedy::Units, options.units.is_some())?;
        Ok(unit.map_or(usual, |(units, frame)| Space { units, frame: frame.unwrap_or(usual.frame), ..usual }))
    }

    /// The unit of `Time`, `Onset` or `End`.
    pub fn clock(&self, role: Role, options: &Options) -> Result<Option<TimeUnit>> {
        let own = self.unit(role, time_unit, Remedy::TimeUnit, options.time_unit.is_some())?;
        Ok(options.time_unit.or(own).or(self.layout.clock))
    }

    pub fn duration_unit(&self, options: &Options) -> Result<TimeUnit> {
        let own =
            self.unit(Role::Duration, time_unit, Remedy::DurationUnit, options.duration_unit.is_some())?;
        let shared = options.time_unit.filter(|_| self.layout.is_plain);
        Ok(options.duration_unit.or(own).or(shared).unwrap_or(self.layout.duration_unit))
    }
}
