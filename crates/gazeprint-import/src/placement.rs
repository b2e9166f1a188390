//! From a file's own places to the pictures' pixels.

use std::collections::HashMap;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use gazeprint_core::{Fixation, MAX_COORDINATE, Problem, Remedy, Scanpath, Size, check_length};
use serde::{Deserialize, Serialize};

use crate::options::{Choice, Origin, Role, Units};
use crate::space::{Frame, PicturePosition, Space, is_rectangle, rounded};
use crate::study::{Study, Trial};

/// A picture shown this much wider or taller than it is was probably not what the file placed.
const MAX_STRETCH: f64 = 1.05;
/// Fewer fixations may all be in a corner by chance.
const FEWEST_TO_JUDGE: usize = 10;
const RELEASED_TRIALS: usize = 1 << 14;

/// How the pictures were put on the screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fit {
    /// At their own size.
    Centre,
    Contain,
    Cover,
    Stretch,
    /// At their own size, so that the screen's pixels are theirs.
    TopLeft,
    /// Left, top, width and height.
    In([f64; 4]),
}

impl Choice for Fit {
    const ALL: &'static [(Self, &'static str)] = &[
        (Self::Centre, "centre"),
        (Self::Contain, "contain"),
        (Self::Cover, "cover"),
        (Self::Stretch, "stretch"),
        (Self::TopLeft, "top-left"),
    ];
}

impl std::fmt::Display for Fit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::In([left, top, width, height]) => write!(f, "{left},{top},{width},{height}"),
            other => f.write_str(other.word()),
        }
    }
}

impl FromStr for Fit {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>();
        match numbers.and_then(|numbers| <[f64; 4]>::try_from(numbers).ok()) {
            Some(sides) if is_rectangle(sides) => Ok(Self::In(sides)),
            _ => Self::parse(text).map_err(|error| anyhow::anyhow!("{error}, or LEFT,TOP,WIDTH,HEIGHT")),
        }
    }
}

/// Each value that is set overrides what the file says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub screen: Option<Size>,
    pub fit: Option<Fit>,
}

/// Finds a picture's own name and size from the name that a file gives it.
pub type Pictures<'a> = &'a mut dyn FnMut(&str) -> Result<(String, Size)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placed {
    pub scanpaths: Vec<Scanpath>,
    /// Why each picture that could not be found or read was left out, with its trials.
    pub missing: Vec<Problem>,
    pub off_picture: usize,
    /// Of the pictures that were found, by the scanpaths' names.
    pub sizes: HashMap<String, Size>,
    /// The file's places were not the pictures' pixels.
    pub is_converted: bool,
    pub notes: Vec<Problem>,
}

impl Placed {
    /// The scanpaths, or an error if one is too long for models and metrics.
    pub fn for_a_model(self) -> Result<Vec<Scanpath>> {
        for Scanpath { subject, name, fixations, .. } in &self.scanpaths {
            check_length(fixations).with_context(|| format!("viewer {subject} on {name}"))?;
        }
        Ok(self.scanpaths)
    }
}

impl Study {
    /// Whether placing it needs no pictures.
    pub fn is_on_pictures(&self, placement: Placement) -> bool {
        let is_ready = |space: Space| !placement.is_on_screen(space) && !needs_extent(space);
        self.trials.iter().all(|trial| !trial.is_numbered && is_ready(trial.space))
    }

    /// Without `pictures`, places on a screen end in its pixels, from the top left.
    pub fn place(self, placement: Placement, mut pictures: Option<Pictures>) -> Result<Placed> {
        ensure!(
            placement.fit.is_none() || pictures.is_some(),
            Problem::new(
                "the fit that was given has no effect without the pictures",
                [Remedy::Pictures, Remedy::Omit("fit".into())]
            )
        );
        let is_needless =
            |space: Space| !placement.is_on_screen(space) && (pictures.is_some() || !needs_extent(space));
        ensure!(
            placement.screen.is_none()
                || self.is_empty()
                || !self.trials.iter().all(|trial| is_needless(trial.space)),
            Problem::new(
                "the screen's size that was given has no effect, since its places are on the pictures",
                [Remedy::Fit, Remedy::Omit("screen".into())]
            )
        );
        let mut placed = Placed::default();
        let mut known = HashMap::new();
        let mut stretched = None;
        let mut in_corner = pictures.is_some();
        let mut may_be_percent = pictures.is_some() && !self.are_units_given;
        let mut on_screen = false;
        placed.scanpaths.reserve(self.trials.len());
        for mut trial in releasing(self.trials) {
            let mut size = None;
            if let Some(find) = &mut pictures {
                let found = known.entry(trial.name.clone()).or_insert_with(|| {
                    find(&trial.name).map_err(|error| placed.missing.push(why_missing(&trial, &error))).ok()
                });
                let Some((name, found)) = found else { continue };
                trial.name = name.clone();
                size = Some(*found);
            }
            may_be_percent &= size.is_some_and(|size| could_be_percent(&trial, size));
            let (scale, shift) = placement.transform(trial.space, size)?;
            if (scale, shift) != ([1.0; 2], [0.0; 2]) {
                placed.is_converted = true;
                let moved =
                    |place: [f64; 2]| [0, 1].map(|axis| rounded(place[axis] * scale[axis] + shift[axis]));
                trial.fixations.iter_mut().for_each(|at| [at.x, at.y] = moved([at.x, at.y]));
                trial.start = trial.start.map(moved);
                trial.samples.iter_mut().for_each(|sample| *sample = sample.moved(moved));
                trial.search.bbox = trial.search.bbox.map(|[x, y, width, height]| {
                    let (a, b) = (moved([x, y]), moved([x + width, y + height]));
                    [
                        a[0].min(b[0]),
                        a[1].min(b[1]),
                        rounded((a[0] - b[0]).abs()),
                        rounded((a[1] - b[1]).abs()),
                    ]
                });
                let is_near = |at: &Fixation| at.x.abs().max(at.y.abs()) <= MAX_COORDINATE;
                ensure!(
                    trial.fixations.iter().all(is_near),
                    Problem::new(format!("a fixation lies far off {}", trial.name), [Remedy::Units])
                );
            }
            on_screen |= size.is_none() && placement.is_on_screen(trial.space);
            if let Some(size) = size {
                let corner = Size::new(size.width * 2 / 5, size.height * 2 / 5);
                placed.off_picture += trial.fixations.iter().filter(|at| !size.contains(at)).count();
                in_corner &= trial.fixations.iter().all(|at| corner.contains(at));
                let stretch = (scale[0] / scale[1]).abs();
                let is_from_file = placement.fit.is_none() && trial.space.units == Units::Pixels;
                if is_from_file && stretch.max(1.0 / stretch) > MAX_STRETCH {
                    stretched.get_or_insert_with(|| trial.name.clone());
                }
            }
            placed.scanpaths.push(trial.into());
        }
        ensure!(!placed.scanpaths.is_empty() || placed.missing.is_empty(), placed.missing.swap_remove(0));
        check_distinct(known.iter().filter_map(|(given, found)| Some((&given[..], &found.as_ref()?.0[..]))))?;
        placed.sizes = known.into_values().flatten().collect();
        let count: usize = placed.scanpaths.iter().map(|path| path.fixations.len()).sum();
        ensure!(
            !may_be_percent || count < FEWEST_TO_JUDGE,
            Problem::new("every x and y is about 100 or less, which looks like percentages", [Remedy::Units])
        );
        let notes = [
            on_screen.then(|| {
                Problem::new("places are in the screen's pixels, not the pictures'", [Remedy::Pictures])
            }),
            stretched.map(|name| {
                let cause = format!("{name} has another shape than the place that the file gives it");
                Problem::new(cause, [Remedy::Fit])
            }),
            (in_corner && count >= 30).then(|| {
                let cause =
                    "every fixation is in the pictures' top left corner, as if they were shown smaller";
                Problem::new(cause, [Remedy::ScreenAndFit])
            }),
        ];
        placed.notes.extend(notes.into_iter().flatten());
        Ok(placed)
    }
}

/// Gaze may stray a little off the picture.
fn could_be_percent(trial: &Trial, picture: Size) -> bool {
    trial.space.units == Units::Pixels
        && picture.width.max(picture.height) >= 300
        && trial.fixations.iter().all(|at| at.x.max(at.y) <= 120.0)
}

/// Gives its memory back as it goes, so that a large study is not held twice.
fn releasing(mut trials: Vec<Trial>) -> impl Iterator<Item = Trial> {
    trials.reverse();
    std::iter::from_fn(move || {
        if trials.len().is_multiple_of(RELEASED_TRIALS) {
            trials.shrink_to_fit();
        }
        trials.pop()
    })
}

fn why_missing(trial: &Trial, error: &anyhow::Error) -> Problem {
    match (trial.is_numbered, &trial.rivals) {
        (true, Some(rivals)) => Problem::new(
            format!("it names both {rivals} for {}, and does not say which was on show", trial.name),
            [Role::Name.remedy(), Remedy::Stimulus],
        ),
        (true, None) => Problem::new(
            format!("it does not say which picture {} showed, and no picture is named after it", trial.name),
            [Role::Name.remedy(), Remedy::Stimulus],
        ),
        (false, _) => Problem::of(error),
    }
}

/// `cats/1.jpg` and `dogs/1.jpg` must not both be matched to `1.jpg`.
fn check_distinct<'a>(matches: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let mut first = HashMap::new();
    for (given, file) in matches {
        let Some(folder) = given.rsplit(['/', '\\']).nth(1) else { continue };
        let (other, other_folder) = *first.entry(file).or_insert((given, folder));
        ensure!(
            folder.eq_ignore_ascii_case(other_folder),
            "{other} and {given} would both be the picture {file}; keep them in their folders, or rename one"
        );
    }
    Ok(())
}

impl From<Trial> for Scanpath {
    fn from(
        Trial {
            name,
            subject,
            fixations,
            onsets,
            seconds,
            start,
            start_ms,
            task,
            search,
            split,
            webcam,
            samples,
            ..
        }: Trial,
    ) -> Self {
        let mut path = Self::new(name, subject, fixations);
        path.seconds = seconds;
        path.start = start;
        path.task = task;
        path.split = split;
        path.start_ms = start_ms;
        path.search = search;
        path.webcam = webcam;
        path.samples = samples;
        path.onsets = Some(onsets).filter(|onsets| !onsets.is_empty());
        path
    }
}

fn needs_extent(space: Space) -> bool {
    space.units != Units::Pixels || space.origin != Origin::TopLeft
}

impl Placement {
    fn is_on_screen(self, space: Space) -> bool {
        self.fit.is_some()
            || space.frame == Frame::Screen
            || space.frame == Frame::Unspecified && self.screen.is_some()
    }

    /// For places in pixels from the top left: what to multiply each axis by, and then add to it.
    pub fn onto(self, picture: Size) -> Result<([f64; 2], [f64; 2])> {
        self.transform(Space::pixels(Frame::Unspecified), Some(picture))
    }

    /// The same for places in `space`.
    fn transform(self, space: Space, picture: Option<Size>) -> Result<([f64; 2], [f64; 2])> {
        let is_on_screen = self.is_on_screen(space);
        // In these cases the screen's size cancels out.
        let ignores_screen_size = match (self.fit, space.units) {
            (Some(Fit::Stretch), Units::Fractions | Units::Percent | Units::PsychopyNorm) => true,
            (Some(Fit::TopLeft), _) => true,
            (Some(Fit::Centre), Units::Pixels) => matches!(space.origin, Origin::Centre | Origin::CentreDown),
            _ => false,
        };
        let extent = match is_on_screen {
            true => self.screen.or(space.screen).or(picture.filter(|_| ignores_screen_size)),
            false => picture.or(self.screen),
        };
        if needs_extent(space) && extent.is_none() {
            let (need, remedies) = match (is_on_screen, picture) {
                (true, None) => ("the screen's size", vec![Remedy::Screen]),
                (true, Some(_)) => (
                    "the screen's size unless the picture was stretched to fill it",
                    vec![Remedy::Screen, Remedy::Fit],
                ),
                (false, _) => ("the pictures' size", vec![Remedy::Pictures, Remedy::Screen]),
            };
            let cause = format!(
                "its places are {} from the {}, which needs {need}",
                space.units.word(),
                space.origin.word()
            );
            bail!(Problem::new(cause, remedies));
        }
        let [width, height] = extent.map_or([0.0; 2], Size::sides);
        let [across, down] = space.units.in_pixels([width, height]);
        let (scale, shift) = match space.origin {
            Origin::TopLeft => ([across, down], [0.0; 2]),
            Origin::BottomLeft => ([across, -down], [0.0, height]),
            Origin::Centre => ([across, -down], [width / 2.0, height / 2.0]),
            Origin::CentreDown => ([across, down], [width / 2.0, height / 2.0]),
        };
        let Some(picture) = picture.filter(|_| is_on_screen) else { return Ok((scale, shift)) };
        let area = self.area(space, extent, picture)?;
        let own = picture.sides();
        let zoom = |axis: usize| own[axis] / area[2 + axis];
        Ok((
            [0, 1].map(|axis| scale[axis] * zoom(axis)),
            [0, 1].map(|axis| (shift[axis] - area[axis]) * zoom(axis)),
        ))
    }

    /// The picture's left, top, width and height on the screen.
    fn area(self, space: Space, screen: Option<Size>, picture: Size) -> Result<[f64; 4]> {
        let [width, height] = picture.sides();
        let around = |[x, y]: [f64; 2], zoom: f64| {
            [x - zoom * width / 2.0, y - zoom * height / 2.0, zoom * width, zoom * height]
        };
        let fit = match (self.fit, space.position) {
            (Some(Fit::In(area)), _) | (None, Some(PicturePosition::Rectangle(area))) => return Ok(area),
            (Some(Fit::TopLeft), _) => return Ok([0.0, 0.0, width, height]),
            (None, Some(PicturePosition::TopLeftAt([left, top]))) => return Ok([left, top, width, height]),
            (None, Some(PicturePosition::CentredOn(centre))) => return Ok(around(centre, 1.0)),
            (None, Some(PicturePosition::Within([left, top, across, down]))) => {
                let centre = [left + across / 2.0, top + down / 2.0];
                return Ok(around(centre, (across / width).min(down / height)));
            }
            (Some(fit), _) => fit,
            (None, Some(PicturePosition::FullScreen)) => Fit::Stretch,
            (None, None) if screen == Some(picture) => Fit::Stretch,
            (None, None) => {
                let (on, remedy) = match screen {
                    Some(size) => (format!("a {size} screen"), Remedy::Fit),
                    None => ("the screen".into(), Remedy::ScreenAndFit),
                };
                let cause =
                    format!("its places are on {on}, and it does not say where the {picture} picture was");
                bail!(Problem::new(cause, [remedy]))
            }
        };
        let no_screen = || Problem::new("it does not give the screen's size", [Remedy::Screen]);
        let [across, down] = screen.ok_or_else(no_screen)?.sides();
        let centre = [across / 2.0, down / 2.0];
        Ok(match fit {
            Fit::Contain => around(centre, (across / width).min(down / height)),
            Fit::Cover => around(centre, (across / width).max(down / height)),
            Fit::Stretch => [0.0, 0.0, across, down],
            _ => around(centre, 1.0),
        })
    }
}
