use gazeprint_core::{Problem, Remedy, Size};
use gazeprint_import::*;

use crate::{gaze, remedies};

/// One fixation, on a 400x400 picture.
fn placed([x, y]: [f64; 2], settings: [&str; 4]) -> anyhow::Result<[f64; 2]> {
    let [units, origin, screen, fit] = settings;
    let options =
        Options { units: Units::parse(units).ok(), origin: Origin::parse(origin).ok(), ..Options::default() };
    let placement = Placement { screen: screen.parse().ok(), fit: fit.parse().ok() };
    let study = gaze(format!("name,x,y,duration\na,{x},{y},200"), &options)?;
    let at = study.place(placement, Some(&mut |name| Ok((name.into(), Size::new(400, 400)))))?.scanpaths[0]
        .fixations[0];
    Ok([at.x, at.y])
}

#[test]
fn every_way_of_showing_a_picture_ends_in_its_pixels() {
    for (place, settings) in [
        ([100.0, 150.0], ["", "", "", ""]),
        ([100.0, 150.0], ["", "", "400x400", ""]),
        ([100.0, 150.0], ["", "", "", "top-left"]),
        ([100.0, 250.0], ["", "bottom-left", "", ""]),
        ([0.25, 0.375], ["fractions", "", "", ""]),
        ([0.25, 0.375], ["fractions", "", "", "stretch"]),
        ([-100.0, 50.0], ["", "center", "", "centre"]),
        ([-100.0, -50.0], ["", "centre-down", "1000x800", "centre"]),
        ([400.0, 350.0], ["", "", "1000x800", "centre"]),
        ([300.0, 300.0], ["", "", "1000x800", "contain"]),
        ([250.0, 275.0], ["", "", "1000x800", "cover"]),
        ([250.0, 300.0], ["", "", "1000x800", "stretch"]),
        ([0.3, 0.625], ["fractions", "bottom-left", "1000x800", "contain"]),
        ([40.0, 95.0], ["", "", "", "-10, 20, 200, 200"]),
    ] {
        assert_eq!(placed(place, settings).unwrap(), [100.0, 150.0], "{settings:?}");
    }
    for (settings, remedy) in
        [(["", "", "1000x800", ""], Remedy::Fit), (["", "", "", "contain"], Remedy::Screen)]
    {
        assert_eq!(remedies(placed([9.0; 2], settings)), [remedy], "{settings:?}");
    }
}

#[test]
fn untitled_percentages_are_not_taken_for_pixels() {
    let rows = String::from_iter((0..10).map(|index| format!("a,{},50,200\n", 25 + 8 * index)));
    let first_x = |units, side| {
        let study = gaze(format!("name,x,y,duration\n{rows}"), &Options { units, ..Options::default() })?;
        let mut find = |name: &str| Ok((name.into(), Size::new(side, side)));
        anyhow::Ok(study.place(Placement::default(), Some(&mut find))?.scanpaths[0].fixations[0].x)
    };
    assert_eq!(remedies(first_x(None, 400)), [Remedy::Units]);
    assert_eq!(first_x(Some(Units::Percent), 400).unwrap(), 100.0);
    assert_eq!([first_x(Some(Units::Pixels), 400).unwrap(), first_x(None, 120).unwrap()], [25.0; 2]);
}

#[test]
fn a_missing_picture_keeps_the_remedies_of_its_error() {
    let problem = Problem::new("no b.png", [Remedy::SkipMissing]);
    let place = |rows: &str| {
        let mut find = |name: &str| {
            anyhow::ensure!(name == "a.png", problem.clone());
            Ok((name.into(), Size::new(9, 9)))
        };
        gaze(format!("name,x,y,duration\n{rows}"), &Options::default())?
            .place(Placement::default(), Some(&mut find))
    };
    assert_eq!(Problem::of(&place("b.png,5,5,90").unwrap_err()), problem);
    assert_eq!(place("a.png,5,5,90\nb.png,5,5,90").unwrap().missing, [problem]);
}

#[test]
fn pictures_are_found_however_they_are_spelt_and_never_confused() {
    let files = ["Cafe\u{301}.JPG", "cats/1.png", "dogs/1.png", "a.b.png", "twin.png", "twin.jpg"];
    let catalogue = Catalogue::new(files.map(String::from));
    for (name, file) in
        [("caf\u{e9}", 0), ("D:\\x\\CAF\u{c9}.bmp", 0), ("img/cats/1.png", 1), ("a.b", 3), ("twin.jpg", 5)]
    {
        assert_eq!(catalogue.find(name).unwrap(), Some(files[file]), "{name}");
    }
    assert!(catalogue.find("1.png").is_err() && catalogue.find("twin").is_err());
    assert_eq!(catalogue.find("2.png").unwrap(), None);

    let study = gaze("name,x,y,duration\ncats/1.png,5,5,90\ndogs/1.png,5,5,90", &Options::default()).unwrap();
    let error =
        study.place(Placement::default(), Some(&mut |_| Ok(("1.png".into(), Size::new(9, 9))))).unwrap_err();
    assert!(error.to_string().contains("would both be"));
}
