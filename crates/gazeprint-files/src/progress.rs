use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar on standard error with the time left. It shows only on a terminal.
pub fn progress_bar(what: &str, total: usize) -> ProgressBar {
    bar(what, total as u64, "{prefix} {wide_bar} {pos}/{len}, {eta} left {msg}")
}

pub fn byte_bar(what: &str, total: u64) -> ProgressBar {
    bar(what, total, "{prefix} {wide_bar} {bytes}/{total_bytes}, {eta} left")
}

fn bar(what: &str, total: u64, template: &str) -> ProgressBar {
    ProgressBar::new(total)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_prefix(what.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
