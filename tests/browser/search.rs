//! Giving the viewer a target.

use crate::site::*;

#[test]
fn a_target_gives_the_command_lines_search_until_it_is_dropped() {
    let site = Site::quick();
    site.choose("input[data-picture]", ["1.png"]);
    let free = site.drawing("1.png").1;

    site.choose("input[data-target]", ["2.png"]);
    site.wait_for("[data-stand-in]");
    let searching = site.drawing("1.png").1;
    let expected = native("gazeprint", site.folder.path(), &["predict", "1.png", "--target-image", "2.png"]);
    for (axis, key) in ["X", "Y"].into_iter().enumerate() {
        assert!(largest_difference(&searching[axis], &expected[0][key]) < 0.1, "{searching} {expected}");
    }

    site.click("[data-pick-target]");
    site.wait_for("[data-target-pad]");
    site.drag([0.8, 0.6], [0.8, 0.6]);
    site.wait_for_truth("$('[data-target-chosen] svg').getAttribute('viewBox') == '32 15 3 3'");
    site.wait_for(".view svg rect[x='32']");
    assert_ne!(site.drawing("1.png").1, searching);

    site.choose("input[data-target]", ["support.json"]);
    site.wait_for_error("not a whole JPEG");
    site.click("[data-stop-searching]");
    site.wait_for_truth("!$('[data-stand-in]') && !$('[data-target-chosen]')");
    assert_eq!(site.drawing("1.png").1, free);
}
