//! The part of a picture that is searched for.

use gazeprint_core::{Search, Viewport};

/// The side of the targets that the model was trained on, in a picture of area 1.
const SIDE: f64 = 0.081;

/// The left, top, width and height of a square around `place`, which is in shares of the viewport.
pub fn square_around(Viewport { top, size }: Viewport, place: [f64; 2]) -> [u32; 4] {
    let [width, height] = [size.width, size.height].map(f64::from);
    let side = (SIDE * (width * height).sqrt()).round().clamp(1.0, width.min(height));
    let from = |share: f64, extent: f64| (share * extent - side / 2.0).clamp(0.0, extent - side) as u32;
    [from(place[0], width), top + from(place[1], height), side as u32, side as u32]
}

/// What a saved scanpath says of its target, which is the picture `name` or its `part`.
pub fn record(name: &str, part: Option<[u32; 4]>, is_on_searched_picture: bool) -> Search {
    let mut search = Search::default();
    search.target_image = Some(Search::name_of(name, part));
    search.bbox = part.filter(|_| is_on_searched_picture).map(|part| part.map(f64::from));
    search
}

#[cfg(test)]
mod tests {
    use gazeprint_core::Size;

    use super::*;

    #[test]
    fn the_square_stays_on_the_screenful() {
        let viewport = Viewport { top: 600, size: Size::new(800, 600) };
        assert_eq!(square_around(viewport, [0.5, 0.5]), [372, 872, 56, 56]);
        assert_eq!(square_around(viewport, [0.0, 1.0]), [0, 1144, 56, 56]);
        assert_eq!(square_around(Size::new(4000, 2).into(), [1.0, 0.5]), [3998, 0, 2, 2]);
        assert_eq!(square_around(Size::new(1, 1).into(), [0.5, 0.5]), [0, 0, 1, 1]);
    }

    #[test]
    fn a_record_names_the_picture_and_the_part() {
        let whole = record("key.png", None, false);
        assert_eq!((whole.target_image.as_deref(), whole.bbox), (Some("key.png"), None));
        let part = record("room.png", Some([1, 2, 3, 3]), true);
        assert_eq!(part.target_image.as_deref(), Some("room.png#xywh=1,2,3,3"));
        assert_eq!(part.bbox, Some([1.0, 2.0, 3.0, 3.0]));
    }
}
