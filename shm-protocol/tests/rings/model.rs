//! The production ring and channel code under loom, which tries every interleaving and reports
//! any byte that two threads touch without an ordering between them.

use std::sync::atomic::Ordering;

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::AtomicU32;
use loom::thread;
use shm_protocol::channel::{Receiver, Sender};
use shm_protocol::ring::{Consumer, Producer, Storage, Word};

struct Memory {
    words: [AtomicU32; 4],
    /// Each cell is loom's record of who touched the byte beside it.
    bytes: Vec<(UnsafeCell<()>, std::sync::atomic::AtomicU8)>,
    /// Turns every ordering into `Relaxed`, to show that the model notices.
    weakened: bool,
}

#[derive(Clone)]
struct Modelled(Arc<Memory>);

impl Modelled {
    fn new(capacity: usize, weakened: bool) -> Self {
        let bytes = (0..capacity)
            .map(|_| (UnsafeCell::new(()), 0.into()))
            .collect();
        Self(Arc::new(Memory {
            words: Default::default(),
            bytes,
            weakened,
        }))
    }

    fn order(&self, order: Ordering) -> Ordering {
        if self.0.weakened {
            Ordering::Relaxed
        } else {
            order
        }
    }
}

impl Storage for Modelled {
    fn capacity(&self) -> usize {
        self.0.bytes.len()
    }

    fn load(&self, word: Word, order: Ordering) -> u32 {
        self.0.words[word as usize].load(self.order(order))
    }

    fn store(&self, word: Word, value: u32, order: Ordering) {
        self.0.words[word as usize].store(value, self.order(order));
    }

    fn read(&self, offset: usize, into: &mut [u8]) {
        for (at, byte) in into.iter_mut().enumerate() {
            let (cell, value) = &self.0.bytes[offset + at];
            *byte = cell.with(|_| value.load(Ordering::Relaxed));
        }
    }

    fn write(&self, offset: usize, from: &[u8]) {
        for (at, &byte) in from.iter().enumerate() {
            let (cell, value) = &self.0.bytes[offset + at];
            cell.with_mut(|_| value.store(byte, Ordering::Relaxed));
        }
    }
}

/// Three writes race three reads on a ring that wraps and fills.
fn race(weakened: bool) {
    const SENT: [u8; 9] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
    loom::model(move || {
        let memory = Modelled::new(4, weakened);
        let (mut producer, mut consumer) = (Producer::new(memory.clone()), Consumer::new(memory));
        let writer = thread::spawn(move || {
            (0..3).fold(0, |sent, _| {
                sent + producer.write(&SENT[sent..sent + 3]).unwrap()
            })
        });
        let mut received = Vec::new();
        for _ in 0..3 {
            consumer.read(&mut received).unwrap();
        }
        let sent = writer.join().unwrap();
        consumer.read(&mut received).unwrap();
        assert_eq!(received, SENT[..sent]);
    });
}

#[test]
fn bytes_arrive_in_order_without_a_data_race() {
    race(false);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_catches_weaker_orderings() {
    race(true);
}

#[test]
fn messages_larger_than_the_ring_arrive_whole() {
    loom::model(|| {
        let sent = [vec![7; 9], vec![8]];
        let memory = Modelled::new(8, false);
        let (mut sender, mut receiver) = (Sender::new(memory.clone(), 64), Receiver::new(memory));
        let mut received = Vec::new();
        let mut receive = || {
            let each = |message: &[u8]| {
                received.push(message.to_vec());
                Ok(())
            };
            receiver.receive(each).unwrap();
        };
        let messages = sent.clone();
        let writer = thread::spawn(move || {
            messages
                .iter()
                .for_each(|message| sender.send(message).unwrap());
            sender
        });
        receive();
        receive();
        let mut sender = writer.join().unwrap();
        while sender.unread().unwrap() > 0 {
            receive();
            sender.flush().unwrap();
        }
        assert_eq!(received, sent);
    });
}
