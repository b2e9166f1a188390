//! OSIE's `fixations.mat`: a cell for each picture, holding its name and a cell for each viewer.

use anyhow::{Context, Result};
use gazeprint_core::{Fixation, Scanpath, Subject};
use matrw::MatVariable;

/// The caller has checked the file's checksum, so its layout is known.
pub fn read(bytes: &[u8]) -> Result<Vec<Scanpath>> {
    let file = matrw::load_matfile_from_u8(bytes)
        .map_err(|error| anyhow::anyhow!("cannot read fixations.mat: {error:?}"))?;
    let mut scanpaths = Vec::new();
    for picture in cells(&file["fixations"]) {
        let name: String =
            picture["img"].to_vec_char().context("a picture has no name")?.into_iter().collect();
        for (subject, viewer) in (0..).zip(cells(&picture["subjects"])) {
            let [xs, ys, durations] = ["fix_x", "fix_y", "fix_duration"]
                .map(|key| viewer[key].to_vec_f64().with_context(|| format!("{name} has no {key}")));
            let fixations =
                xs?.into_iter().zip(ys?).zip(durations?).map(|((x, y), ms)| Fixation { x, y, ms });
            scanpaths.push(Scanpath::new(&name, Subject::Number(subject), fixations.collect()));
        }
    }
    Ok(scanpaths)
}

fn cells(array: &MatVariable) -> impl Iterator<Item = &MatVariable> {
    (0..array.dim().iter().product()).map(move |index: usize| &array[index])
}
