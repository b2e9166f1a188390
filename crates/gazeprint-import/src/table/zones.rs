//! Gorilla's rows of zones, which come before a screen's gaze. Their y grows upwards, as the gaze's does.

use anyhow::Result;
use gazeprint_core::Size;

use super::columns::is_called;
use super::row::Row;
use super::rows::cell;
use crate::options::Role;
use crate::space::{PicturePosition, Space, is_rectangle};

/// Each rectangle is a left, a bottom, a width and a height.
#[derive(Default)]
pub struct Zones {
    screen: Option<[f64; 4]>,
    /// The first two others.
    others: Vec<[f64; 4]>,
}

impl Zones {
    /// Takes any row that is not gaze.
    pub fn read(&mut self, row: &Row) -> Result<()> {
        let kind = row.text(Role::Event).to_lowercase();
        let name = row.format.header.cells.iter().position(|title| is_called(title, "zone_name"));
        let name = name.map_or("", |column| cell(row.cells, column));
        let sides = row.rectangle()?;
        if kind.starts_with("new ") {
            *self = Self::default();
        } else if kind == "zone" && is_rectangle(sides) && !name.eq_ignore_ascii_case("gorilla") {
            if name.eq_ignore_ascii_case("screen") {
                self.screen = Some(sides);
            } else if self.others.len() < 2 && !self.others.contains(&sides) {
                self.others.push(sides);
            }
        }
        Ok(())
    }

    /// Where the screen's bottom left is in the window.
    pub fn corner(&self) -> [f64; 2] {
        self.screen.map_or([0.0; 2], |[left, bottom, ..]| [left, bottom])
    }

    /// A screen's only zone must be its picture's.
    pub fn describe(&self, space: Space) -> Space {
        let Some([x, y, across, down]) = self.screen else { return space };
        let position = match self.others[..] {
            [[left, bottom, width, height]] => {
                Some(PicturePosition::Within([left - x, y + down - bottom - height, width, height]))
            }
            _ => None,
        };
        Space { screen: Some(Size::new(across.round() as u32, down.round() as u32)), position, ..space }
    }
}
