//! The output of `run`'s jobs, and its progress bar. They have a thread of their own, so that a slow reader holds up no
//! job that has started.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Receiver;

use indicatif::ProgressBar;
use turnaround_core::time::{Nanos, SECOND};

use super::terminal::warn;
use crate::live::outputs::Unprinted;
use crate::live::recorder::News;

/// Prints each job's output whole. Returns whether all was printed that had a reader.
pub fn relay(news: Receiver<News>, progress: &ProgressBar, backlog: &AtomicUsize, keeps_stdout_clean: bool) -> bool {
    let mut is_whole = true;
    for item in news {
        match item {
            News::Progress { ended, failed, time_left } => {
                progress.set_position(ended as u64);
                progress.set_message(status(failed, time_left));
            }
            News::Output(mut output) => {
                let is_open = matches!(output, Unprinted::Open(_));
                let printed = progress.suspend(|| {
                    let printed = print(&mut output, 0, !keeps_stdout_clean);
                    _ = print(&mut output, 1, false);
                    printed
                });
                // Neither a full disk nor a reader that has gone is a reason to end the jobs. What is saved stays so.
                match printed {
                    Ok(()) => output.discard(),
                    Err(cause) if keeps_stdout_clean || cause.kind() == io::ErrorKind::BrokenPipe => {}
                    Err(cause) if std::mem::take(&mut is_whole) => {
                        progress.suspend(|| warn(format_args!("the jobs' output is being lost: {cause}")));
                    }
                    Err(_) => {}
                }
                backlog.fetch_sub(usize::from(is_open), Ordering::Relaxed);
            }
        }
    }
    progress.finish_and_clear();
    is_whole
}

fn print(output: &mut Unprinted, stream: usize, to_stdout: bool) -> io::Result<()> {
    let Some(mut kept) = output.stream(stream)? else { return Ok(()) };
    let mut out: Box<dyn Write> = if to_stdout { Box::new(io::stdout()) } else { Box::new(io::stderr()) };
    io::copy(&mut kept, &mut out).and_then(|_| out.flush())
}

fn status(failed: usize, time_left: Option<Nanos>) -> String {
    let left = time_left.map(|left| match left.div_ceil(SECOND).max(1) {
        seconds @ ..120 => format!("about {seconds} s left"),
        seconds @ ..7200 => format!("about {} min left", (seconds + 30) / 60),
        seconds => format!("about {:.1} h left", seconds as f64 / 3600.0),
    });
    Vec::from_iter(left.into_iter().chain((failed > 0).then(|| format!("{failed} failed")))).join(", ")
}
