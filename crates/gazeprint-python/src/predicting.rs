//! The calls that predict on a picture.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use gazeprint::engine::{
    Audience, Comparison, Draws, Encoded, Engine, ModelChoice, Page, Pipeline, Population, SearchTarget,
    Wanted, Watch,
};
use gazeprint::native::Native;
use gazeprint_core::draw::Layer;
use gazeprint_core::live::{Density, Forecast, GazeSoFar};
use gazeprint_core::{AreaResult, Fixation, Screenful, Size, fixation_table};
use gazeprint_import::{AreaFile, Catalogue};
use gazeprint_model::Target;
use gazeprint_model::live::Situation;
use gazeprint_report::Figure;
use pollster::block_on;
use pyo3::prelude::*;
use serde_json::json;

use crate::call::{Watcher, plainly, table_json, warn, with_engine};
use crate::given::{Named, profiles};

/// Who looks, for what and for how long.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Look {
    viewers: Vec<String>,
    /// An empty one is drawn from the prior.
    population: Option<Vec<String>>,
    seconds: Option<f64>,
    viewport: Option<String>,
    target: Option<String>,
    target_image: Option<Named>,
    model: Option<String>,
    seed: u64,
}

struct Prepared {
    pipeline: Pipeline<Native>,
    audiences: Vec<Audience>,
    target: Target,
    screenful: Option<Screenful>,
    seed: u64,
}

/// The height, the width and the bytes of an array of 32-bit floats.
type Array = (u32, u32, Vec<u8>);
type Place = Option<[f64; 2]>;
/// Where and for how long.
type Fixations = Vec<[f64; 3]>;

impl Look {
    fn prepare(&self, engine: &mut Engine<Native>, has_average: bool) -> Result<Prepared> {
        ensure!(
            self.target.is_none() || self.target_image.is_none(),
            "give target= or target_image=, and not both"
        );
        let (own, members) =
            (profiles(&self.viewers)?, self.population.as_deref().map(profiles).transpose()?);
        let population = members.as_deref().map(Population::or_prior);
        let wanted = Wanted { profiles: &own, population, seconds: self.seconds, seed: self.seed };
        let target = match &self.target_image {
            Some(picture) => SearchTarget::Picture(picture.decode()?),
            None => self.target.clone().map_or(SearchTarget::Nothing, SearchTarget::Text),
        };
        let model = wanted.first_profile().map(|profile| &profile.model);
        let pipeline =
            block_on(engine.pipeline(&ModelChoice::named(self.model.clone()), model, target.is_pictured()))?;
        Ok(Prepared {
            audiences: if has_average {
                wanted.with_average(&pipeline.model)?
            } else {
                wanted.audiences(&pipeline.model)?
            },
            target: block_on(pipeline.target(&target))?,
            screenful: self.viewport.as_deref().map(str::parse).transpose().context("viewport")?,
            seed: self.seed,
            pipeline,
        })
    }

    fn target_image(&self) -> Option<String> {
        self.target_image.as_ref().map(|picture| picture.0.clone())
    }

    fn on_page<T: Send>(
        &self,
        py: Python,
        picture: &Named,
        work: impl FnOnce(&Page, &Prepared) -> Result<T> + Send,
    ) -> PyResult<T> {
        with_engine(py, None, |engine, watcher| {
            let prepared = self.prepare(engine, false)?;
            let screenfuls = prepared.encode(picture, watcher)?;
            work(&prepared.page(&screenfuls)?, &prepared)
        })
    }
}

impl Prepared {
    fn encode(&self, picture: &Named, watcher: &Watcher) -> Result<Vec<Encoded>> {
        let screenfuls =
            block_on(self.pipeline.encoder.encode_screenfuls(picture, self.screenful, watcher.progress()))?;
        if screenfuls.len() > 1 && self.screenful.is_none() {
            warn(format!("{}; viewport= changes that", Encoded::describe(&picture.0, &screenfuls)));
        }
        Ok(screenfuls)
    }

    fn page<'a>(&'a self, screenfuls: &'a [Encoded]) -> Result<Page<'a>> {
        Page::new(&self.pipeline.model, screenfuls, &self.target)
    }
}

fn array(densities: &[Density], size: Size) -> Array {
    (
        size.height,
        size.width,
        Density::mean_pixels(densities, size).flatten().flat_map(f32::to_le_bytes).collect(),
    )
}

fn fixations(given: &[[f64; 3]]) -> Vec<Fixation> {
    given.iter().map(|&[x, y, ms]| Fixation { x, y, ms }).collect()
}

fn window(given: Option<[f64; 2]>) -> Result<Range<f64>> {
    given.map_or(Ok(gazeprint_core::Viewing::ALWAYS), gazeprint_core::Viewing::window)
}

/// Returns a table of fixations, and each viewer's label.
#[pyfunction]
pub fn predict(
    py: Python,
    picture: Named,
    look: Look,
    start: Place,
    decode: &str,
    count: usize,
) -> PyResult<(String, Vec<String>)> {
    look.on_page(py, &picture, |page, Prepared { audiences, seed, .. }| {
        ensure!(count > 0, "samples must be 1 or more");
        let decode = decode.parse().context("decode")?;
        let mut all = Vec::new();
        for audience in audiences {
            all.extend(block_on(page.scanpaths(
                &picture.0,
                audience,
                Draws { decode, count, ..audience.draws(start, *seed) },
            ))?);
        }
        for scanpath in &mut all {
            (scanpath.task, scanpath.search.target_image) = (look.target.clone(), look.target_image());
        }
        Ok((table_json(fixation_table(&all))?, audiences.iter().map(|each| each.label.clone()).collect()))
    })
}

#[pyfunction]
pub fn density(
    py: Python,
    picture: Named,
    look: Look,
    start: Place,
    seconds: Option<[f64; 2]>,
) -> PyResult<Array> {
    look.on_page(py, &picture, |page, Prepared { audiences, seed, .. }| {
        Ok(array(&block_on(page.densities(audiences, start, *seed, &window(seconds)?))?, page.viewport.size))
    })
}

#[pyfunction]
pub fn draw_heatmap(
    py: Python,
    picture: Named,
    look: Look,
    start: Place,
    seconds: Option<[f64; 2]>,
) -> PyResult<String> {
    look.on_page(py, &picture, |page, Prepared { audiences, seed, .. }| {
        let (map, caption) = block_on(page.heatmap(audiences, start, *seed, &window(seconds)?))?;
        Figure::of_heatmap(&picture.decode()?, &map, caption)?.svg()
    })
}

/// Each layer is a viewer's label and their draws.
#[pyfunction]
pub fn draw_scanpaths(py: Python, picture: Named, layers: Vec<(String, Vec<Fixations>)>) -> PyResult<String> {
    plainly(py, || {
        let draws = Vec::from_iter(
            layers.iter().map(|(_, draws)| Vec::from_iter(draws.iter().map(|draw| fixations(draw)))),
        );
        let layers = layers
            .iter()
            .zip(&draws)
            .map(|((label, _), draws)| Layer { label, draws: draws.iter().map(Vec::as_slice).collect() });
        Figure::of_scanpaths(&picture.decode()?, layers.collect()).svg()
    })
}

/// Returns the tables of areas, of their times and of their differences, and the report.
#[pyfunction]
pub fn areas(py: Python, pictures: Vec<Named>, areas: &[u8], look: Look) -> PyResult<([String; 3], String)> {
    with_engine(py, None, |engine, watcher| {
        let names = Catalogue::new(pictures.iter().map(|picture| picture.0.clone()));
        let areas = AreaFile::parse(&gazeprint_core::text(areas), &names).context("areas")?;
        let prepared = look.prepare(engine, true)?;
        let mut comparison =
            Comparison::new(&prepared.audiences, look.seed, look.target.clone().or(look.target_image()));
        for picture @ Named(name, ..) in &pictures {
            let (areas, screenfuls) = (areas.on(name).context("areas")?, prepared.encode(picture, watcher)?);
            block_on(comparison.add(name, &prepared.page(&screenfuls)?, &areas, Some(&picture.decode()?)))?;
        }
        let tables = [AreaResult::table, AreaResult::table_over_time, AreaResult::table_of_changes];
        let [table, over_time, changes] = tables.map(|table| table_json(table(&comparison.results)));
        Ok(([table?, over_time?, changes?], comparison.report(&prepared.pipeline.identity.name)))
    })
}

/// One viewer on one picture, ready for any fixations so far.
#[pyclass(frozen)]
pub struct Viewing {
    picture: Named,
    audience: Audience,
    watch: Mutex<Watch>,
}

#[pymethods]
impl Viewing {
    #[new]
    fn new(py: Python, picture: Named, look: Look) -> PyResult<Self> {
        with_engine(py, None, |engine, watcher| {
            let mut prepared = look.prepare(engine, false)?;
            ensure!(prepared.audiences.len() == 1, "a forecast is for one viewer");
            let watch =
                Watch::new(&prepared.pipeline.model, &prepared.encode(&picture, watcher)?, &prepared.target)?;
            Ok(Self { picture, audience: prepared.audiences.remove(0), watch: watch.into() })
        })
    }

    /// Returns its density, and the rest of it as JSON.
    fn forecast(&self, py: Python, after: Fixations, start: Place) -> PyResult<(Array, String)> {
        plainly(py, || {
            let (Forecast { density, peaks, duration_ms, stop, .. }, size) =
                self.next(&fixations(&after), start)?;
            Ok((
                array(&[density], size),
                json!({"peaks": peaks, "duration_ms": duration_ms, "stop": stop}).to_string(),
            ))
        })
    }

    fn draw(&self, py: Python, after: Fixations, start: Place) -> PyResult<String> {
        plainly(py, || {
            let after = fixations(&after);
            Figure::of_forecast(
                &self.picture.decode()?,
                &self.next(&after, start)?.0,
                &after,
                &self.audience.label,
            )?
            .svg()
        })
    }
}

impl Viewing {
    /// Also returns the picture's size.
    fn next(&self, after: &[Fixation], start: Place) -> Result<(Forecast, Size)> {
        let mut watch = self.watch.lock().unwrap_or_else(PoisonError::into_inner);
        let size = watch.viewport().size;
        let (gaze, warning) = GazeSoFar::on_picture(after, size).context("after")?;
        warning.into_iter().for_each(warn);
        let viewing = self.audience.draws(start, 0).viewing;
        watch.check_start(viewing)?;
        Ok((
            watch.forecast(Situation {
                tilt: &self.audience.viewers[0].tilt,
                viewing,
                gaze: &gaze,
                webcam: None,
            })?,
            size,
        ))
    }
}
