//! The bar that a long load shows on a terminal.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);
const TEMPLATE: &str = "{spinner} {elapsed:>3} [{bar:20}] {bytes} of {total_bytes} read  {wide_msg}";

/// Draws the bar, after a quiet start, until the other end of `running` is dropped.
pub fn show(bar: &ProgressBar, running: &Receiver<()>) {
    let lasts = |wait| running.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !lasts(QUIET_START) {
        return;
    }
    bar.set_style(ProgressStyle::with_template(TEMPLATE).expect("the template is valid").progress_chars("=> "));
    bar.set_draw_target(ProgressDrawTarget::stderr());
    while lasts(REDRAW) {
        bar.tick();
    }
    bar.finish_and_clear();
}
