//! Files that are dropped or pasted, in any mix and order.

use crate::profiles::wait_for_records;
use crate::site::*;

#[test]
fn each_file_goes_where_it_belongs() {
    let site = Site::quick();
    site.paste_for_real("3.png");
    site.drawing("image.png");

    // Pictures before their gaze.
    site.drop_for_real(&["1.png"]);
    site.drawing("1.png");
    site.write("gaze.csv", "image,x,y,duration\n1.png,10,4,200\n1.png,30,8,400\n");
    site.drop_for_real(&["gaze.csv"]);
    site.wait_for("[data-calibrate]");
    assert!(!site.has("[role=alert]"), "{}", site.text());

    for number in [10, 11] {
        let profile = in_checkout(&format!("public/profiles/gazeprint-2/osie-{number}.json"));
        site.write(&format!("{number}.json"), std::fs::read(profile).unwrap());
    }
    site.write("areas.csv", "Image;Name;X;Y;Width;Height\n2.png;logo;21;0;21;28\n");
    site.drop_for_real(&["areas.csv", "10.json", "2.png", "11.json"]);
    wait_for_records(&site, [2, 0, 0]);
    site.wait_for("[data-image='2.png'] [data-area][aria-label=logo] table");
    assert!(!site.has("[role=alert]"), "{}", site.text());

    let profile = std::fs::read_to_string(site.folder.path().join("10.json")).unwrap();
    site.write("other.json", profile.replace("\"weights_sha256\":\"", "\"weights_sha256\":\"0"));
    site.drop_for_real(&["other.json"]);
    site.wait_for("[data-missing-model] input[data-its-model]");
}
