//! A recording as files.

use anyhow::Result;
use gazeprint_core::gaze::Sample;
use gazeprint_core::{Fixation, as_text, write_scanpaths};
use serde_json::json;

use crate::{Geometry, Recording};

impl Recording {
    /// A table of samples, in the pictures' pixels.
    pub fn samples_csv(&self, subject: &str) -> Result<String> {
        let mut table = csv::Writer::from_writer(Vec::new());
        table.write_record(["name", "subject", "time", "x", "y", "on_picture", "webcam"])?;
        let quality = self.quality();
        for trial in self.trials.values() {
            let name = as_text(&trial.stimulus.name);
            for Sample { ms, x, y } in trial.on_picture() {
                let is_on = trial.stimulus.size.contains(&Fixation { x, y, ms: 0.0 });
                table.serialize((&name, as_text(subject), ms, x, y, is_on, quality))?;
            }
        }
        Ok(String::from_utf8(table.into_inner()?)?)
    }

    pub fn fixations_json(&self, subject: &str) -> Result<String> {
        let mut scanpaths: Vec<_> = self.scanpaths().into_values().collect();
        scanpaths.iter_mut().for_each(|scanpath| scanpath.subject = subject.into());
        write_scanpaths(&scanpaths)
    }

    pub fn quality_json(&self, geometry: Option<Geometry>) -> String {
        let validations = self.validations.iter().map(|validation| {
            let mut entry = json!(validation);
            entry["error_percent"] = json!(validation.error_percent());
            entry["error_degrees"] =
                json!(geometry.zip(validation.error_px).map(|(geometry, px)| geometry.degrees(px)));
            entry
        });
        let pictures = self.trials.values().map(|trial| {
            json!({
                "name": trial.stimulus.name,
                "placement": trial.placement,
                "shown_ms": trial.shown_ms,
                "samples": trial.samples.len(),
                "coverage": trial.coverage(),
                "drift_px": trial.drift_px,
                "validation": trial.validation,
            })
        });
        let report = json!({
            "format": "gazeprint-quality",
            "version": 1,
            "source": self.source,
            "quality": self.quality(),
            "geometry": geometry,
            "validations": validations.collect::<Vec<_>>(),
            "pictures": pictures.collect::<Vec<_>>(),
        });
        format!("{report:#}\n")
    }
}
