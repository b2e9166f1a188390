//! The browser tests in Firefox and WebKit.

use std::ffi::OsStr;

use anyhow::{Context, Result};

use crate::checks::{NATIVE_PROFILE, browser_tests};
use crate::shell::{command, run, step};
use crate::tools::WebTools;

pub const SHORT_JOURNEY: &str = "journey::without_webgpu";
pub const JOURNEYS: [&str; 19] = [
    SHORT_JOURNEY,
    "areas::",
    "exports::",
    "failures::bad_files",
    "fronts::the_site_and",
    "hosting::only_an_old",
    "hosting::the_documented_policy",
    "live::clicks",
    "pictures::a_long_page",
    "pictures::a_phone_photo",
    "profiles::a_profile",
    "storage::version_",
    "reports::",
    "search::a_target",
    "updates::a_visit",
    "views::",
    "webcam::a_synthetic_face",
    "webcam::the_browsers_fake_camera",
    "webcam::the_pointer",
];

pub fn test(names: &[impl AsRef<OsStr>]) -> Result<()> {
    for (browser, program) in [("firefox", "firefox"), ("webkit", "WebKitWebDriver")] {
        if which::which(program).is_err() {
            step(&format!("Skipping {browser}, since {program} is not on PATH"));
            continue;
        }
        step(&format!("Running in {browser}"));
        let mut tests = browser_tests(NATIVE_PROFILE, &["--test-threads", "1"])?;
        tests.args(names).env("GAZEPRINT_BROWSER", browser);
        if browser == "firefox" {
            run(tests.env("GECKODRIVER", WebTools::geckodriver()?))?;
            continue;
        }
        // WebKitGTK has no headless mode.
        let mut on_screen = command(which::which("xvfb-run").context("WebKit's tests need xvfb-run")?);
        on_screen.arg("--auto-servernum").arg(tests.get_program()).args(tests.get_args());
        run(on_screen.envs(tests.get_envs().filter_map(|(name, value)| Some((name, value?)))))?;
    }
    Ok(())
}
