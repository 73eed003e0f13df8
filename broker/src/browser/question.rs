//! One question to one server: its bytes, its repeats and its round trip.

use std::time::{Duration, Instant};

const RETRY: Duration = Duration::from_secs(1);
/// However many challenges a server sends, it gets no more than these two counts together.
const TRIES: u8 = 3;
const CHALLENGES: u8 = 3;
/// Several times the parts of the longest player list.
const DATAGRAMS: u8 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Details,
    Players,
}

impl Topic {
    /// A2S_INFO or A2S_PLAYER. They are all that the browser ever sends.
    pub fn packet(self, challenge: Option<u32>) -> Vec<u8> {
        let (body, challenge): (&[u8], _) = match self {
            Self::Details => (b"TSource Engine Query\0", challenge),
            Self::Players => (b"U", challenge.or(Some(u32::MAX))),
        };
        let challenge = challenge.into_iter().flat_map(u32::to_le_bytes);
        [0xff; 4]
            .iter()
            .chain(body)
            .copied()
            .chain(challenge)
            .collect()
    }
}

pub enum Step {
    Wait,
    /// With this challenge.
    Send(Option<u32>),
    GiveUp,
}

pub struct Question {
    challenge: Option<u32>,
    due: Instant,
    /// When the present packet was first sent. A reply does not say which of its copies it answers.
    first_sent: Option<Instant>,
    shortest_trip: Duration,
    tries: u8,
    challenges: u8,
    datagrams: u8,
}

impl Question {
    pub fn new(now: Instant) -> Self {
        Self {
            challenge: None,
            due: now,
            first_sent: None,
            shortest_trip: Duration::MAX,
            tries: TRIES,
            challenges: CHALLENGES,
            datagrams: DATAGRAMS,
        }
    }

    pub fn step(&mut self, now: Instant) -> Step {
        if now < self.due {
            return Step::Wait;
        }
        let Some(tries) = self.tries.checked_sub(1) else {
            return Step::GiveUp;
        };
        (self.tries, self.due) = (tries, now + RETRY);
        self.first_sent.get_or_insert(now);
        Step::Send(self.challenge)
    }

    /// Whether one more of the server's datagrams is worth reading.
    pub fn admits_datagram(&mut self) -> bool {
        self.datagrams = self.datagrams.saturating_sub(1);
        self.datagrams > 0
    }

    pub fn on_challenge(&mut self, challenge: u32, arrived: Instant) {
        if self.challenge != Some(challenge) && self.challenges > 0 {
            self.round_trip(arrived);
            (self.challenge, self.first_sent, self.due) = (Some(challenge), None, arrived);
            self.challenges -= 1;
            self.tries += 1;
        }
    }

    /// The shortest so far, given a reply that came then.
    pub fn round_trip(&mut self, arrived: Instant) -> Duration {
        let trip = self
            .first_sent
            .and_then(|sent| arrived.checked_duration_since(sent));
        self.shortest_trip = self.shortest_trip.min(trip.unwrap_or(Duration::MAX));
        self.shortest_trip
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_packet_neither_shortens_nor_lengthens_the_ping() {
        let start = Instant::now();
        let at = |ms| start + Duration::from_millis(ms);
        let mut question = Question::new(start);
        assert!(matches!(question.step(at(0)), Step::Send(None)));
        assert!(matches!(question.step(at(999)), Step::Wait));
        question.on_challenge(7, at(40));
        assert!(matches!(question.step(at(45)), Step::Send(Some(7))));
        assert!(matches!(question.step(at(1045)), Step::Send(Some(7))));
        assert_eq!(question.round_trip(at(1050)), Duration::from_millis(40));
    }

    #[test]
    fn endless_challenges_and_datagrams_get_a_bounded_hearing() {
        let (mut now, mut sent) = (Instant::now(), 0);
        let mut question = Question::new(now);
        while let Step::Send(_) = question.step(now) {
            sent += 1;
            question.on_challenge(sent, now);
            now += RETRY;
        }
        assert_eq!(sent, u32::from(TRIES + CHALLENGES));
        assert_eq!((0..999).filter(|_| question.admits_datagram()).count(), 127);
    }
}
