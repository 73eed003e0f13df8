//! The web requests of scripts, each on a thread of its own.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::time::Duration;

use anyhow::{Result, ensure};
use shm_protocol::control::clip;
use shm_protocol::web::{Answer, FromFetch, RUNNING_LIMIT, Request, RequestId, ToFetch};
use ureq::{Agent, http};

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// They frame the message, and a false one could smuggle a second request in.
const OWN_HEADERS: [&str; 5] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
];
const USER_AGENT: &str = concat!("gmod-rs/", env!("CARGO_PKG_VERSION"), " GMod/13");
const PIECE_BYTES: usize = 64 << 10;
/// A cancelled request's thread lives until its connection next stirs or times out.
const THREAD_LIMIT: usize = 4 * RUNNING_LIMIT;

pub struct Requests {
    /// Tells each how much of its body is allowed. Dropping one cancels it.
    running: BTreeMap<RequestId, Sender<u64>>,
    threads: Vec<std::thread::JoinHandle<()>>,
    answer: SyncSender<FromFetch>,
    answers: Receiver<FromFetch>,
    refused: Vec<FromFetch>,
}

impl Requests {
    pub fn new() -> Self {
        let (answer, answers) = mpsc::sync_channel(RUNNING_LIMIT);
        Self {
            running: BTreeMap::new(),
            threads: Vec::new(),
            answer,
            answers,
            refused: Vec::new(),
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty() || !self.refused.is_empty()
    }

    /// `agent` gives nothing while scripts may not use the web.
    pub fn obey(&mut self, order: ToFetch, agent: impl FnOnce() -> Option<Agent>) {
        match order {
            ToFetch::Start(id, request) => {
                if let Err(error) = self.start(id, request, agent())
                    && self.refused.len() < THREAD_LIMIT
                {
                    (self.refused).push(FromFetch(id, Answer::End(Err(error.to_string()))));
                }
            }
            ToFetch::Allow(id, length) => drop(self.running.get(&id).map(|it| it.send(length))),
            ToFetch::Cancel(id) => drop(self.running.remove(&id)),
        }
    }

    fn start(&mut self, id: RequestId, request: Request, agent: Option<Agent>) -> Result<()> {
        let agent = agent.ok_or_else(|| anyhow::anyhow!("web requests are switched off"))?;
        self.threads.retain(|thread| !thread.is_finished());
        ensure!(
            self.threads.len() < THREAD_LIMIT,
            "too many requests are running"
        );
        let ((allow, allowed), answer) = (mpsc::channel(), self.answer.clone());
        let thread = std::thread::Builder::new().name("request".into());
        self.threads.push(thread.spawn(move || {
            let tell = |news| Ok(answer.send(FromFetch(id, news))?);
            let outcome = exchange(&agent, request, &allowed, tell);
            let _ = tell(Answer::End(outcome.map_err(
                |error| match error.downcast_ref() {
                    Some(ureq::Error::Other(cause)) => clip(cause.to_string()),
                    _ => clip(error.to_string()),
                },
            )));
        })?);
        self.running.insert(id, allow);
        Ok(())
    }

    pub fn next_answer(&mut self) -> Option<FromFetch> {
        let news = (self.refused.pop()).or_else(|| self.answers.try_recv().ok())?;
        if let FromFetch(id, Answer::End(_)) = news {
            self.running.remove(&id);
        }
        Some(news)
    }
}

/// As `Content-Type`, the way that scripts look headers up.
fn capitalised(name: &str) -> String {
    let words = name.split('-').map(|word| {
        let (first, rest) = word.split_at_checked(1).unwrap_or_default();
        first.to_ascii_uppercase() + rest
    });
    Vec::from_iter(words).join("-")
}

fn exchange(
    agent: &Agent,
    request: Request,
    allowed: &Receiver<u64>,
    tell: impl Fn(Answer) -> Result<()>,
) -> Result<()> {
    ensure!(METHODS.contains(&request.method.as_str()), "invalid method");
    let mut head = http::Request::builder()
        .method(&*request.method)
        .uri(&request.url);
    for (name, value) in &request.headers {
        if !OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name)) {
            head = head.header(name, value);
        }
    }
    if head
        .headers_ref()
        .is_some_and(|it| !it.contains_key("user-agent"))
    {
        head = head.header("user-agent", USER_AGENT);
    }
    let patience = request
        .timeout_seconds
        .map(|it| Duration::from_secs(it.into()));
    let mut response =
        match ["POST", "PUT", "PATCH"].contains(&&*request.method) || !request.body.is_empty() {
            true => send(agent, head.body(request.body)?, patience)?,
            false => send(agent, head.body(())?, patience)?,
        };
    let headers = response.headers().iter().map(|(name, value)| {
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        (capitalised(name.as_str()), value)
    });
    tell(Answer::Head {
        status: response.status().as_u16(),
        headers: headers.collect(),
    })?;
    let (mut body, mut piece) = (response.body_mut().as_reader(), vec![0; PIECE_BYTES]);
    let (mut sent, mut room) = (0, 0);
    loop {
        room = match allowed.try_recv() {
            Err(mpsc::TryRecvError::Empty) if room > sent => room,
            Err(_) => allowed.recv()?,
            Ok(more) => more,
        };
        let wanted = room.saturating_sub(sent).min(PIECE_BYTES as u64) as usize;
        match body.read(&mut piece[..wanted])? {
            0 if wanted > 0 => return Ok(()),
            0 => {}
            length => {
                sent += length as u64;
                tell(Answer::Body(piece[..length].to_vec()))?;
            }
        }
    }
}

fn send(
    agent: &Agent,
    request: http::Request<impl ureq::AsSendBody>,
    patience: Option<Duration>,
) -> Result<http::Response<ureq::Body>> {
    Ok(agent.run(
        agent
            .configure_request(request)
            .timeout_global(patience)
            .build(),
    )?)
}
