//! Threads, progress and cancellation.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::Yield;

use crate::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long a spare thread looks for work before it sleeps. Asleep, it still helps when woken.
const PATIENCE: Duration = Duration::from_millis(50);

/// What running work shares with the thread that waits for it.
#[derive(Debug, Default)]
pub struct Watch {
    done: AtomicU64,
    cancelled: AtomicBool,
    spare_threads: AtomicBool,
}

impl Watch {
    /// Reports `steps` more steps done, and fails once the run is cancelled.
    pub fn tick(&self, steps: u64) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    /// Whether some thread has no job of `each`, so that it pays to share out the work of one.
    pub fn has_spare_threads(&self) -> bool {
        self.spare_threads.load(Relaxed)
    }

    /// Fails once the run is cancelled. Long loops call this at least every 0.1 s.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }
}

/// Runs `work` on a pool of `threads` threads. Meanwhile the calling thread passes the steps done
/// so far to `poll`, a last time at the end, and cancels the work if that returns false.
///
/// The pool is private and lives for this call alone, which makes it safe under `fork`. So
/// parallel iterators may be used only inside `work`: elsewhere they would start a global pool.
pub fn supervise<T: Send>(
    threads: usize,
    work: impl FnOnce(&Watch) -> Result<T> + Send,
    mut poll: impl FnMut(u64) -> bool,
) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.max(1))
        .build()
        .map_err(|cause| Error::Input(format!("cannot start {threads} threads: {cause}")))?;
    let watch = &Watch::default();
    let (sender, receiver) = channel();
    let outcome = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work(watch))));
        loop {
            let received = receiver.recv_timeout(POLL_INTERVAL);
            if watch.check().is_ok() && !poll(watch.done.load(Relaxed)) {
                watch.cancelled.store(true, Relaxed);
            }
            match received {
                Ok(outcome) => break outcome,
                Err(RecvTimeoutError::Timeout) => {}
                // The work panicked, and the scope passes that on.
                Err(RecvTimeoutError::Disconnected) => break Err(Error::Cancelled),
            }
        }
    });
    outcome.and_then(|value| watch.check().map(|()| value))
}

/// Inside `supervise`, runs `work` on every job in parallel and returns the results in order.
/// The first failure cancels the other jobs.
///
/// A thread that finds no job left helps with the parallel work inside the others. It stays awake
/// for that, because waking a thread takes as long as a pass over a chamber's votes.
pub fn each<J: Send, T: Send>(
    jobs: impl IntoIterator<Item = J>,
    watch: &Watch,
    work: impl Fn(J) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let jobs = Vec::from_iter(jobs);
    let unfinished = AtomicUsize::new(jobs.len());
    let queue = Mutex::new(jobs.into_iter().enumerate());
    let next = || queue.lock().expect("no job runs under the lock").next();
    let by_thread = rayon::broadcast(|_| {
        let outcomes = Vec::from_iter(std::iter::from_fn(next).map(|(index, job)| {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(job)));
            watch
                .cancelled
                .fetch_or(!matches!(outcome, Ok(Ok(_))), Relaxed);
            unfinished.fetch_sub(1, Relaxed);
            (index, outcome.unwrap_or_else(|panic| resume_unwind(panic)))
        }));
        watch.spare_threads.store(true, Relaxed);
        let mut last_busy = Instant::now();
        while unfinished.load(Relaxed) > 0 && last_busy.elapsed() < PATIENCE {
            match rayon::yield_now() {
                Some(Yield::Executed) => last_busy = Instant::now(),
                _ => std::thread::yield_now(),
            }
        }
        outcomes
    });
    watch.spare_threads.store(false, Relaxed);
    let mut outcomes = Vec::from_iter(by_thread.into_iter().flatten());
    // Report the cause, not the cancellations that followed it.
    outcomes.sort_by_key(|(index, outcome)| (matches!(outcome, Err(Error::Cancelled)), *index));
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::math::rng::streams;

    fn spin(watch: &Watch) -> Result<()> {
        loop {
            watch.tick(1)?;
        }
    }

    #[test]
    fn results_do_not_depend_on_the_thread_count() {
        let draw = |threads| {
            let work = |watch: &Watch| each(streams(7, 5), watch, |mut r| Ok(r.random::<u64>()));
            supervise(threads, work, |_| true).unwrap()
        };
        assert_eq!(draw(1), draw(3));
        assert_ne!(draw(1)[0], draw(1)[1]);
    }

    #[test]
    fn the_caller_can_cancel() {
        assert_eq!(supervise(1, spin, |_| false), Err(Error::Cancelled));
    }

    #[test]
    fn a_failure_stops_the_other_jobs_and_is_the_error_reported() {
        let cause = Error::Numerical("cause".into());
        let work = |watch: &Watch| {
            each([false, true], watch, |fails| match fails {
                true => Err(cause.clone()),
                false => spin(watch),
            })
        };
        assert_eq!(supervise(2, work, |_| true), Err(cause.clone()));
    }
}
