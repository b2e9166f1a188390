use gazeprint_core::*;
use gazeprint_core::{Area, Attention, Fixation, Scanpath};
use gazeprint_import::{AreaFile, Catalogue, read_scanpaths};

fn area(name: &str) -> Area {
    Area { name: name.into(), x: 1.5, y: 2.0, width: 30.0, height: 40.0 }
}

fn parse(file: &str) -> anyhow::Result<AreaFile> {
    AreaFile::parse(file, &Catalogue::new(["a.png", "b.png", "cafe\u{301}.jpg"].map(Into::into)))
}

#[test]
fn an_image_is_matched_as_a_trials_picture_is() {
    for image in ["caf\u{e9}.jpg", "CAF\u{c9}.JPEG", "caf\u{e9}", "C:\\shots\\cafe\u{301}.bmp"] {
        let file = format!("name,x,y,width,height,image\nlogo,1.5,2,30,40,{image}\nall,1.5,2,30,40,");
        assert_eq!(
            parse(&file).unwrap().on("cafe\u{301}.jpg").unwrap(),
            [area("logo"), area("all")],
            "{image}"
        );
    }
}

#[test]
fn tables_and_json_give_the_same_areas() {
    for file in [
        r#"[{"name": "logo", "x": 1.5, "y": 2, "width": 30, "height": 40}]"#,
        r#"{"Name": "logo", "X": "1.5", "Y": 2, "Width": 30, "Height": 40, "image": "a.png"}"#,
        "name,x,y,width,height\nlogo,1.5,2,30,40",
        "name,x,y,width,height\n,px,px,[px],pixels\nlogo,1.5,2,30,40",
        "name,x,y,width,height\n-,-,-,-,-\nlogo,1.5,2,30,40",
        "My areas\r\n\r\nImage;Name;X;Y;Width (px);Height (px)\r\nshots/A.PNG;logo;1,5;2;30;40\r\nb.png;other;0;0;9;9",
    ] {
        assert_eq!(parse(file).unwrap().on("a.png").unwrap(), [area("logo")], "{file}");
    }
}

#[test]
fn faults_are_named() {
    for (file, cause) in [
        ("", "no areas"),
        ("[1]", "expected a table or a JSON list"),
        ("name,x,y\nlogo,1,2", "width and height"),
        ("name,x,y,width,height\nlogo,1,2,-3,4", "line 2: the width and height of logo"),
        ("name,x,y,width,height\n,px,%,px,%\nlogo,1,2,3,4", "the column \"y\" must be in px"),
        ("name,x,y,width,height\nlogo,0.1,0.2,0.3,0.4", "fractions"),
        ("name,x,y,width,height,image\nlogo,1,2,3,4,b.png", "none of its areas is on a.png"),
        ("name,x,y,width,height,image\nlogo,1,2,3,4,a.png\noffer,1,2,3,4,aa.png", "offer is on \"aa.png\""),
        (r#"[{"name": "logo", "x": 1, "y": 2, "width": 3}]"#, "record 1: its height"),
        (r#"[{"name": "logo", "x": "NaN", "y": 2, "width": 3, "height": 3}]"#, "picture's pixels"),
    ] {
        let error = parse(file).and_then(|file| file.on("a.png")).unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{file}: {error:#}");
    }
}

#[test]
fn formulas_are_written_as_text_and_read_back_whole() {
    let fixations = vec![Fixation { x: 5.0, y: 5.0, ms: 200.0 }];
    for name in ["=1+1", "'=1+1", "@a,\"b\"", "-2+3"] {
        let has_no_formula =
            |table: &str| !table.split([',', '\n', '"']).any(|cell| cell.starts_with(['=', '@', '-']));
        let result = |subject: &str| AreaResult {
            image: name.into(),
            area: area(name),
            subject: subject.into(),
            seconds: 3.0,
            target: Some(name.into()),
            attention: Attention::of(&[&area(name)], std::slice::from_ref(&fixations), 3.0).remove(0),
        };
        let results = [result(name), result("average")];
        assert!(has_no_formula(&AreaResult::table(&results).csv().unwrap()));
        for file in [AreaResult::table(&results).csv().unwrap(), write_areas_json(&results).unwrap()] {
            assert_eq!(
                AreaFile::parse(&file, &Catalogue::new([name.into()])).unwrap().on(name).unwrap(),
                [area(name)]
            );
        }

        let draws = vec![Scanpath::new(name, name.into(), fixations.clone()); 2];
        let table = fixation_table(&draws).csv().unwrap();
        assert!(has_no_formula(&table));
        assert_eq!(read_scanpaths(table.as_bytes()).unwrap(), draws);
    }
}

#[test]
fn areas_are_told_from_gaze() {
    for (text, are_areas) in [
        ("Name;X;Y;Width;Height\nlogo;1;2;30;40\n", true),
        (r#"[{"name": "logo", "x": 1, "y": 2, "width": 30, "height": 40}]"#, true),
        ("name,x,y,width,height,Duration (ms)\na.png,1,2,800,600,200\n", false),
        (r#"[{"name": "a.png", "X": [1], "Y": [2], "T": [200], "width": 800, "height": 600}]"#, false),
        ("name,x,y,duration\na.png,1,2,200\n", false),
        ("", false),
    ] {
        assert_eq!(AreaFile::is_in(text), are_areas, "{text}");
    }
}
