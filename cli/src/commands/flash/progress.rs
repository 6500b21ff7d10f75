//! Showing the steps of a long job on standard error.

use gumbomon_deploy::{Progress, Step};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// One bar for each step in turn. Off a terminal, one line for each.
#[derive(Default)]
pub struct Bar(Option<(Step, ProgressBar)>);

impl Bar {
    pub fn show(&mut self, progress: Progress) {
        self.0.take_if(|(step, _)| *step != progress.step);
        let (_, bar) = self
            .0
            .get_or_insert_with(|| (progress.step, start(progress)));
        bar.set_position(progress.done);
    }
}

fn start(progress: Progress) -> ProgressBar {
    let verb = match progress.step {
        Step::Fetch => "Fetching",
        Step::Unpack => "Unpacking",
        Step::Write => "Writing",
        Step::Verify => "Verifying",
    };
    let (bar, template) = match progress.total {
        Some(total) => (
            ProgressBar::new(total),
            "{msg:9} [{bar:30}] {bytes} of {total_bytes}, {eta} left",
        ),
        None => (ProgressBar::no_length(), "{msg:9} {bytes}"),
    };
    if bar.is_hidden() {
        anstream::eprintln!("{verb}");
    }
    let style = ProgressStyle::with_template(template).expect("the templates are constant");
    bar.with_style(style.progress_chars("=> "))
        .with_message(verb)
        .with_finish(ProgressFinish::AndClear)
}
