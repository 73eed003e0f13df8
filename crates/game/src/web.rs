//! Scripts' web requests, from the asking until the answer is taken.

use std::collections::{BTreeMap, VecDeque};

use shm_protocol::control::Report;
use shm_protocol::sound::ChannelId;
use shm_protocol::web::{
    Answer, FromFetch, RUNNING_LIMIT, Request, RequestId, ToFetch, UPLOAD_LIMIT,
};

use crate::Game;

const WAITING_LIMIT: usize = 1024;
/// For the bodies of all requests and answers together, as a multiple of `lua_http_mb`.
const HELD_BODIES: usize = 4;
/// So that the slow servers of one meter's requests do not hold up everybody else's.
const RUNNING_PER_METER: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// Who takes an answer's body.
#[derive(Debug)]
enum Taker {
    Script(Response),
    Channel(ChannelId),
}

/// Counts the bytes that some requests bring, and cuts them all off at a limit.
#[derive(Debug, Default)]
struct Meter {
    bytes: u64,
    limit: u64,
}

#[derive(Debug, Default)]
pub struct Web {
    /// Under the scenario runner, where nothing may depend on the web.
    pub is_cut_off: bool,
    pub is_linked: bool,
    /// Whether the broker has been told to keep a fetch worker.
    has_asked: bool,
    issued: u32,
    waiting: VecDeque<(RequestId, Request, Taker)>,
    running: BTreeMap<RequestId, Taker>,
    answered: VecDeque<(RequestId, Result<Response, String>)>,
    /// Each goes by its first request.
    meters: BTreeMap<RequestId, Meter>,
    meter_of: BTreeMap<RequestId, RequestId>,
}

impl Web {
    /// A script's request that has ended.
    pub fn take_answer(&mut self) -> Option<(RequestId, Result<Response, String>)> {
        self.answered.pop_front()
    }

    /// Puts the request just made on a meter, or else on a new one, which it returns.
    pub fn meter_last_request(&mut self, meter: Option<RequestId>, limit: u64) -> RequestId {
        let request = RequestId(self.issued);
        let meter = meter.unwrap_or(request);
        self.meters.entry(meter).or_default().limit = limit;
        self.meter_of.insert(request, meter);
        meter
    }

    /// More than its limit, once a request has been cut off.
    pub fn metered(&self, meter: RequestId) -> u64 {
        self.meters.get(&meter).map_or(0, |it| it.bytes)
    }

    fn charge(&mut self, id: RequestId, bytes: usize) -> Result<(), String> {
        let meter = self.meter_of.get(&id);
        let Some(meter) = meter.and_then(|it| self.meters.get_mut(it)) else {
            return Ok(());
        };
        meter.bytes += bytes as u64;
        match meter.bytes > meter.limit {
            true => Err("the downloads are over their budget".to_owned()),
            false => Ok(()),
        }
    }

    /// The first waiting request whose meter, if it has one, may run another.
    fn take_startable(&mut self) -> Option<(RequestId, Request, Taker)> {
        let busy = Vec::from_iter(self.running.keys().filter_map(|it| self.meter_of.get(it)));
        let has_room = |meter| busy.iter().filter(|&&it| it == meter).count() < RUNNING_PER_METER;
        let mut waiting = self.waiting.iter();
        let place = waiting.position(|(id, ..)| self.meter_of.get(id).is_none_or(has_room))?;
        self.waiting.remove(place)
    }

    fn held(&self) -> usize {
        let arriving = self.running.values().map(|taker| match taker {
            Taker::Script(response) => response.body.len(),
            Taker::Channel(_) => 0,
        });
        let leaving = self.waiting.iter().map(|(_, it, _)| it.body.len());
        arriving.chain(leaving).sum()
    }
}

impl Game {
    fn body_limit(&self) -> usize {
        (self.convars.number("lua_http_mb") as usize) << 20
    }

    /// The answer comes from [`Web::take_answer`].
    pub fn request(&mut self, request: Request) -> Result<RequestId, String> {
        self.queue_request(request, Taker::Script(Response::default()))
    }

    pub(crate) fn request_sound(
        &mut self,
        url: String,
        id: ChannelId,
    ) -> Result<RequestId, String> {
        let request = Request {
            method: "GET".to_owned(),
            url,
            ..Request::default()
        };
        self.queue_request(request, Taker::Channel(id))
    }

    fn queue_request(&mut self, request: Request, taker: Taker) -> Result<RequestId, String> {
        let room = (HELD_BODIES * self.body_limit()).saturating_sub(self.web.held());
        if self.web.is_cut_off || !self.convars.is_on("lua_http") {
            return Err("web requests are switched off".to_owned());
        } else if self.web.waiting.len() >= WAITING_LIMIT || request.body.len() > room {
            return Err("too many requests are waiting".to_owned());
        } else if request.body.len() > UPLOAD_LIMIT {
            return Err("the request is too large".to_owned());
        }
        if !std::mem::replace(&mut self.web.has_asked, true) {
            self.outbox.broker.push(Report::WantFetch);
        }
        self.web.issued = self.web.issued.wrapping_add(1);
        let id = RequestId(self.web.issued);
        self.web.waiting.push_back((id, request, taker));
        Ok(id)
    }

    fn start_requests(&mut self) {
        while self.web.is_linked
            && self.web.running.len() < RUNNING_LIMIT
            && self.outbox.fetch_bytes() < UPLOAD_LIMIT
            && let Some((id, request, taker)) = self.web.take_startable()
        {
            let room = match taker {
                Taker::Script(_) => self.body_limit() as u64 + 1,
                Taker::Channel(_) => shm_protocol::sound::CHANNEL_LEAD,
            };
            let orders = [ToFetch::Start(id, request), ToFetch::Allow(id, room)];
            self.outbox.fetch.extend(orders);
            self.web.running.insert(id, taker);
        }
    }

    pub(crate) fn cancel_request(&mut self, id: RequestId) {
        self.web.waiting.retain(|(waiting, ..)| *waiting != id);
        self.web.meter_of.remove(&id);
        if self.web.running.remove(&id).is_some() {
            self.outbox.fetch.push(ToFetch::Cancel(id));
        }
    }

    /// For the end of a level: nobody is left to take the answers.
    pub(crate) fn cancel_requests(&mut self) {
        let running = std::mem::take(&mut self.web.running).into_keys();
        self.outbox.fetch.extend(running.map(ToFetch::Cancel));
        self.web.waiting.clear();
        self.web.answered.clear();
        self.web.meters.clear();
        self.web.meter_of.clear();
    }

    /// Says whether there is a fetch worker now. Those requests that the last one had fail.
    pub fn link_web(&mut self, is_linked: bool) {
        self.web.is_linked = false;
        self.outbox.fetch.clear();
        for id in Vec::from_iter(self.web.running.keys().copied()) {
            self.end_request(id, Err("the fetch worker was replaced".to_owned()));
        }
        self.web.is_linked = is_linked;
    }

    /// Takes what fetch has said, none of which is trusted, and starts what has room now.
    pub fn follow_web(&mut self, news: Vec<FromFetch>, has_room: bool) {
        for FromFetch(id, answer) in news {
            if let Err(problem) = self.take_answer(id, answer) {
                self.outbox.fetch.push(ToFetch::Cancel(id));
                self.end_request(id, Err(problem));
            }
        }
        if has_room {
            self.start_requests();
        }
    }

    fn take_answer(&mut self, id: RequestId, answer: Answer) -> Result<(), String> {
        let limit = self.body_limit();
        let is_crowded = self.web.held() > HELD_BODIES * limit;
        if let Answer::Body(bytes) = &answer {
            self.web.charge(id, bytes.len())?;
        }
        match (self.web.running.get_mut(&id), answer) {
            (None, _) => {}
            (Some(_), Answer::End(outcome)) => self.end_request(id, outcome),
            (Some(Taker::Script(response)), Answer::Head { status, headers }) => {
                (response.status, response.headers) = (status, headers);
            }
            (Some(Taker::Script(response)), Answer::Body(bytes)) => {
                if is_crowded || response.body.len() + bytes.len() > limit {
                    return Err("the answer is larger than lua_http_mb allows".to_owned());
                }
                response.body.extend(bytes);
            }
            (
                Some(Taker::Channel(_)),
                Answer::Head {
                    status: 200..300, ..
                },
            ) => {}
            (Some(Taker::Channel(_)), Answer::Head { status, .. }) => {
                return Err(format!("the web server answered {status}"));
            }
            (Some(&mut Taker::Channel(channel)), Answer::Body(bytes)) => {
                self.feed_channel(channel, bytes);
            }
        }
        Ok(())
    }

    fn end_request(&mut self, id: RequestId, outcome: Result<(), String>) {
        self.web.meter_of.remove(&id);
        match self.web.running.remove(&id) {
            Some(Taker::Script(it)) => self.web.answered.push_back((id, outcome.map(|()| it))),
            Some(Taker::Channel(channel)) => self.end_feed(channel, outcome),
            None => {}
        }
    }
}

impl crate::Outbox {
    fn fetch_bytes(&self) -> usize {
        let sizes = self.fetch.iter().map(|order| match order {
            ToFetch::Start(_, request) => request.body.len(),
            ToFetch::Allow(..) | ToFetch::Cancel(_) => 0,
        });
        sizes.sum()
    }
}
