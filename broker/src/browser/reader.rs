//! The confined process that parses servers' replies. It has no network socket and no file.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::net::SocketAddrV4;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::poll::PollFd;
use nix::sys::socket::SockType;
use shm_protocol::browser::{Datagram, READER_ARGUMENT, Reading, UNCONFINED};
use shm_protocol::steam::Line;

use crate::control::socket_pair;

/// For one datagram, the process's start included.
const PATIENCE: Duration = Duration::from_secs(10);
/// A longer turn is the broker's own delay.
const LONGEST_TURN: Duration = Duration::from_millis(500);

/// A datagram, and when it came.
pub struct Arrival(pub Datagram, pub Instant);

pub struct Reader {
    line: Line,
    child: Option<Child>,
    /// Those that it has yet to answer, in order.
    pub unread: VecDeque<Arrival>,
    silence: Duration,
}

impl Reader {
    pub fn start(program: &Path, confined: bool) -> std::io::Result<Self> {
        let (ours, theirs) = socket_pair(SockType::SeqPacket)?;
        let mut command = Command::new(program);
        command.arg0("gmod-rs").arg(READER_ARGUMENT);
        command.args((!confined).then_some(UNCONFINED));
        command.env_clear().current_dir("/").stdin(theirs);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self {
            line: Line::new(ours)?,
            child: Some(sandbox::descriptors::spawn(command, &[])?),
            unread: VecDeque::new(),
            silence: Duration::ZERO,
        })
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.as_ref().map(Child::id)
    }

    pub fn interest(&self) -> PollFd<'_> {
        self.line.interest()
    }

    pub fn give(&mut self, arrival: Arrival) {
        self.line.send(&arrival.0);
        self.unread.push_back(arrival);
    }

    pub fn holds_one_from(&self, server: SocketAddrV4) -> bool {
        self.unread.iter().any(|it| it.0.0 == server)
    }

    /// Hands over what it has read. An error says why it is of no more use.
    pub fn hear(
        &mut self,
        turn: Duration,
        readings: &mut Vec<(Arrival, Reading)>,
    ) -> Result<(), &'static str> {
        self.line.flush();
        self.silence += turn.min(LONGEST_TURN);
        loop {
            match self.line.receive::<Reading>() {
                Ok(Some(reading)) => {
                    let arrival = self.unread.pop_front().ok_or("spoke unasked")?;
                    readings.push((arrival, reading.tamed()));
                    self.silence = Duration::ZERO;
                }
                Ok(None) => break,
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Err("ended"),
                Err(_) => return Err("sent a malformed message"),
            }
        }
        if self.unread.is_empty() {
            self.silence = Duration::ZERO;
        }
        (self.silence <= PATIENCE)
            .then_some(())
            .ok_or("stopped answering")
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            // The broker waits for nobody.
            let _ = std::thread::Builder::new().spawn(move || child.wait());
        }
    }
}
