//! What every worker process has in common: start-up, confinement and the control channel.
//!
//! ```text
//! let mut worker = Worker::start()?;        // limits and Landlock; no thread exists yet
//! let device = open_the_window_or_sound()?; // trusted set-up only
//! worker.seal()?;                           // seccomp, on all threads
//! let mut realm = Peer::<Input, ToRender>::new(Route::Render);
//! loop {
//!     while let Some(event) = worker.next_event()? { /* realm.attach(..), orders */ }
//!     for message in realm.receive() { /* untrusted */ }
//!     realm.flush();
//!     runtime::beat();
//!     worker.wait(&[realm.doorbell()], until_the_next_frame);
//! }
//! ```
//!
//! `tracing` events and panics go to the broker's log, and a panic on any thread ends the process.
//! The free functions work on every thread. Outside a worker, as in tests, they do nothing.

mod blame;
mod content;
mod control;
mod lockstep;
mod log;
mod peer;
mod status;
mod tap;
mod worker;

pub use blame::{Breadcrumb, Suspect};
pub use content::{map_in_hand, read_in_hand};
pub use control::report;
pub use peer::{Attachment, Peer};
pub use status::{
    Busy, FrameMeter, add, beat, busy, count, drawing, planning, starting_threads_named,
    thread_cpu_time, timed,
};
pub use tap::{is_observed, observe};
pub use worker::{Event, Worker, run};
