//! Decoding real demos into entity state, against the tf-demo-parser crate.
//!
//! Both sides read every frame and keep every entity's current values, baselines included. The
//! peer skips the messages that it does not need, and its entities are plain arrays indexed by
//! prop, which is faster than the merging that it offers itself.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Duration;

use bench::{Verdict, cpu_time, in_turns};
use protocol::demo::{Demo, FrameKind};
use protocol::entity::Counts;
use protocol::user_command::UserCommand;
use tf_demo_parser::demo::data::DemoTick;
use tf_demo_parser::demo::header::Header;
use tf_demo_parser::demo::message::Message;
use tf_demo_parser::demo::message::packetentities::{PacketEntity, UpdateType};
use tf_demo_parser::demo::parser::{DemoHandler, MessageHandler, RawPacketStream};
use tf_demo_parser::demo::sendprop::{SendProp, SendPropValue};
use tf_demo_parser::{MessageType, ParserState};

const SIGNON_TARGET: f64 = 2.0;
const SNAPSHOT_TARGET: f64 = 3.0;

/// One pass over a demo.
struct Pass {
    signon: Duration,
    snapshots: Duration,
    counts: Counts,
    /// Those that exist at the end.
    entities: usize,
}

fn main() -> ExitCode {
    let mut verdict = Verdict::default();
    for (name, rounds) in [
        ("tf2_small", 101),
        ("tf2_short_2024", 101),
        ("hl2dm_ffa", 31),
    ] {
        let is_wanted = std::env::args().nth(1).is_none_or(|only| only == name);
        if is_wanted && let Some(path) = corpus::path(&format!("demo/{name}.dem")) {
            let bytes = std::fs::read(path).expect("the demo is readable");
            compare(name, &bytes, rounds, &mut verdict);
        }
    }
    verdict.exit_code()
}

fn compare(name: &str, bytes: &[u8], rounds: usize, verdict: &mut Verdict) {
    let signon_frames = signon_frames(bytes);
    let (ours, peer) = (|| ours(bytes, signon_frames), || peer(bytes, signon_frames));
    let (seen, peer_seen) = (ours(), peer());
    assert_eq!(
        (seen.counts, seen.entities),
        (peer_seen.counts, peer_seen.entities),
        "{name}"
    );

    let signon = in_turns(rounds, || ours().signon, || peer().signon);
    verdict.faster(&format!("{name}, signon"), signon, SIGNON_TARGET);
    let snapshots = in_turns(rounds, || ours().snapshots, || peer().snapshots);
    verdict.faster(&format!("{name}, snapshots"), snapshots, SNAPSHOT_TARGET);

    let seconds = (signon.0 + snapshots.0).as_secs_f64();
    let megabytes = bytes.len() as f64 / 1e6 / seconds;
    let props = seen.counts.props as f64 / 1e6 / snapshots.0.as_secs_f64();
    println!("       {name}: {megabytes:.0} MB/s in all, {props:.1} million props/s in snapshots");
}

/// How many frames come before the first packet of play.
fn signon_frames(bytes: &[u8]) -> usize {
    let mut demo = Demo::open(bytes).expect("a demo");
    let frames = std::iter::from_fn(|| demo.next_frame().expect("a frame"));
    frames
        .take_while(|frame| frame.kind != FrameKind::Packet)
        .count()
}

fn ours(bytes: &[u8], signon_frames: usize) -> Pass {
    let play = |demo: &mut Demo, frames: usize| {
        for _ in 0..frames {
            let Some(frame) = demo.next_frame().expect("a frame") else {
                break;
            };
            demo.play(&frame, |_, _| Ok(())).expect("it decodes");
            // The peer cannot be told to skip these.
            if frame.kind == FrameKind::UserCommand {
                let command = UserCommand::read_one(frame.data, demo.level().dialect());
                black_box(command.expect("a command"));
            } else if frame.kind == FrameKind::ConsoleCommand {
                black_box({ frame.data }.string());
            }
        }
    };
    let (signon, mut demo) = cpu_time(|| {
        let mut demo = Demo::open(bytes).expect("a demo");
        play(&mut demo, signon_frames);
        demo
    });
    let (snapshots, ()) = cpu_time(|| play(&mut demo, usize::MAX));
    Pass {
        signon,
        snapshots,
        counts: demo.counts(),
        entities: demo.level().entities().iter().flatten().count(),
    }
}

type PeerDemo<'a> = (RawPacketStream<'a>, DemoHandler<'a, PeerWorld>);

fn peer(bytes: &[u8], signon_frames: usize) -> Pass {
    let play = |(packets, handler): &mut PeerDemo, frames: usize| {
        for _ in 0..frames {
            let Some(packet) = packets.next(handler.get_parser_state()).expect("a frame") else {
                break;
            };
            handler.handle_packet(packet).expect("it decodes");
        }
    };
    let (signon, mut demo) = cpu_time(|| {
        let mut stream = tf_demo_parser::Demo::new(bytes).get_stream();
        let mut handler = DemoHandler::with_analyser(PeerWorld::default());
        handler.handle_header(&stream.read::<Header>().expect("a demo"));
        let mut demo = (RawPacketStream::new(stream), handler);
        play(&mut demo, signon_frames);
        demo
    });
    let (snapshots, ()) = cpu_time(|| play(&mut demo, usize::MAX));
    assert!(!demo.0.incomplete, "the peer stopped early");
    let world = demo.1.into_output();
    Pass {
        signon,
        snapshots,
        counts: world.counts,
        entities: world.entities.iter().flatten().count(),
    }
}

#[derive(Default)]
struct PeerWorld {
    entities: Vec<Option<Vec<Option<SendPropValue>>>>,
    counts: Counts,
}

impl PeerWorld {
    fn slot(&mut self, index: usize) -> &mut Option<Vec<Option<SendPropValue>>> {
        if self.entities.len() <= index {
            self.entities.resize(index + 1, None);
        }
        &mut self.entities[index]
    }

    fn apply(&mut self, entity: &PacketEntity, state: &ParserState) {
        let store = |values: &mut [Option<SendPropValue>], props: &[SendProp]| {
            for prop in props {
                values[prop.index as usize] = Some(prop.value.clone());
            }
        };
        self.counts.entered += u64::from(entity.update_type == UpdateType::Enter);
        self.counts.updated += u64::from(entity.update_type == UpdateType::Delta);
        self.counts.props += entity.props.len() as u64;
        let slot = self.slot(entity.entity_index.into());
        match entity.update_type {
            UpdateType::Enter => {
                let table = &state.send_tables[usize::from(entity.server_class)];
                let values = slot.insert(vec![None; table.flattened_props.len()]);
                store(values, &entity.get_baseline_props(state));
            }
            UpdateType::Delete => *slot = None,
            UpdateType::Delta | UpdateType::Leave => {}
        }
        if let Some(values) = slot {
            store(values, &entity.props);
        }
    }
}

impl MessageHandler for PeerWorld {
    type Output = Self;

    fn does_handle(kind: MessageType) -> bool {
        kind == MessageType::PacketEntities
    }

    fn handle_message(&mut self, message: &Message, _: DemoTick, state: &ParserState) {
        if let Message::PacketEntities(snapshot) = message {
            for entity in &snapshot.entities {
                self.apply(entity, state);
            }
            for &index in &snapshot.removed_entities {
                *self.slot(index.into()) = None;
            }
        }
    }

    fn into_output(self, _: &ParserState) -> Self {
        self
    }
}
