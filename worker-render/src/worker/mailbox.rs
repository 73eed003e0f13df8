//! What the main thread leaves for the drawing thread. State coalesces to the newest value.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shm_protocol::guest::GuestId;
use shm_protocol::scene::{Frame, Pixels, Recipe, ToRender};
use tier::mounts::MountTable;

use crate::frame::Overlay;
use crate::settings::Settings;

/// Past this weight the ring is left alone, and the realm coalesces instead.
const MAX_WEIGHT: usize = 1 << 17;
/// Bytes of a name that weigh as much as one instance.
const BYTES_IN_A_UNIT: usize = 64;
/// Frames that must be drawn, and may wait at once.
const MAX_PAINTS: usize = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Display {
    pub size: [u32; 2],
    /// Pixels in a point of the desktop's user interface.
    pub scale: f32,
    pub vsync: bool,
    pub own_pace: Option<Duration>,
    pub settings: Option<Settings>,
    pub budget: Option<draw_list::Budget>,
    pub guest_budget: draw_list::Budget,
}

#[derive(Default)]
pub struct Mail {
    /// Everything but frames.
    pub messages: Vec<ToRender>,
    pub frame: Option<Frame>,
    /// The messages and the frame of each other realm.
    pub guests: BTreeMap<GuestId, Mail>,
    pub overlay: Option<Overlay>,
    pub menu: Option<menu::Picture>,
    pub display: Display,
    pub screenshots: Vec<File>,
    /// A new value of `mat_only`.
    pub only_material: Option<String>,
    /// The folder to write textures to, and the text that their paths must have.
    pub texture_dump: Option<(PathBuf, String)>,
    pub redraw: bool,
    pub mounts: Option<MountTable>,
    /// All that is loaded may be another server's, under the same names.
    pub unloads: bool,
    pub loses_device: bool,
    pub quit: bool,
    weight: usize,
}

impl Mail {
    pub fn add(&mut self, message: ToRender) {
        if let Some(superseded) = self.frame.take_if(|frame| frame.is_lasting()) {
            self.add(ToRender::Paint(superseded));
        }
        let (instances, text) = match message {
            ToRender::Frame(frame) => {
                self.redraw = true;
                return self
                    .frame
                    .replace(frame)
                    .into_iter()
                    .for_each(Frame::recycle);
            }
            ToRender::Desktop(_) => return,
            ToRender::Expect(_) => (0, ""),
            ToRender::Reset { ref map } => {
                // All that came before is about to be forgotten.
                self.messages.clear();
                (self.frame, self.weight, self.redraw) = (None, 0, true);
                (0, map.as_deref().unwrap_or_default())
            }
            ToRender::Model(_, ref name) | ToRender::Material(_, ref name) => (0, name.as_str()),
            ToRender::Font(_, ref font) => (0, font.family.as_str()),
            ToRender::Instances {
                ref set,
                ref remove,
            } => (set.len() + remove.len(), ""),
            ToRender::Environment(ref environment) => {
                let bytes: usize = environment.light_styles.values().map(String::len).sum();
                (environment.light_styles.len() + bytes / BYTES_IN_A_UNIT, "")
            }
            ToRender::Target(_, ref target) => (0, target.name.as_str()),
            ToRender::Mesh(_, ref mesh) => (mesh.as_ref().map_or(0, |it| it.vertices.len()), ""),
            ToRender::Recipe(_, Recipe { ref parameters, .. })
            | ToRender::Parameters(_, ref parameters) => {
                let lengths = parameters.iter().map(|(name, it)| name.len() + it.len());
                (
                    parameters.len() + lengths.sum::<usize>() / BYTES_IN_A_UNIT,
                    "",
                )
            }
            ToRender::Pose(_, ref pose) => (pose.bytes() / BYTES_IN_A_UNIT, ""),
            ToRender::Picture(ref it) => (it.file.len() / BYTES_IN_A_UNIT, it.name.as_str()),
            ToRender::Effects(ref changes) => (changes.bytes() / BYTES_IN_A_UNIT, ""),
            ToRender::Paint(_) | ToRender::Read { .. } => (MAX_WEIGHT / MAX_PAINTS, ""),
        };
        self.weight += 1 + instances + text.len() / BYTES_IN_A_UNIT;
        if self.messages.capacity() == 0 {
            self.messages = shm_protocol::spare::list();
        }
        self.messages.push(message);
    }
}

#[derive(Default)]
pub struct Mailbox {
    mail: Mutex<Option<Mail>>,
    posted: Condvar,
    /// Whether the drawing thread waits for mail. It changes only under the lock.
    is_resting: AtomicBool,
    rested: Condvar,
    /// What the drawing thread leaves for the realm.
    replies: Mutex<Vec<Pixels>>,
    /// The same for the others. Without pixels, it is a request for a keyframe.
    guest_replies: Mutex<Vec<(GuestId, Option<Pixels>)>>,
    pub frames_presented: AtomicU32,
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, Option<Mail>> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn replies(&self) -> MutexGuard<'_, Vec<Pixels>> {
        self.replies.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn guest_replies(&self) -> MutexGuard<'_, Vec<(GuestId, Option<Pixels>)>> {
        (self.guest_replies.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_full_for(&self, guest: GuestId) -> bool {
        let mail = self.lock();
        let own = mail.as_ref().and_then(|mail| mail.guests.get(&guest));
        own.is_some_and(|mail| mail.weight >= MAX_WEIGHT / MAX_PAINTS)
    }

    pub fn is_full(&self) -> bool {
        (self.lock().as_ref()).is_some_and(|mail| mail.weight >= MAX_WEIGHT)
    }

    pub fn post(&self, write: impl FnOnce(&mut Mail)) {
        write(self.lock().get_or_insert_default());
        self.posted.notify_one();
    }

    /// Waits for mail.
    pub fn take(&self) -> Mail {
        let mail = self.lock();
        self.is_resting.store(true, Relaxed);
        self.rested.notify_one();
        let waited = self.posted.wait_while(mail, |mail| mail.is_none());
        self.is_resting.store(false, Relaxed);
        (waited.unwrap_or_else(PoisonError::into_inner).take()).unwrap_or_default()
    }

    pub fn has_mail_within(&self, patience: Duration) -> bool {
        let waited = (self.posted).wait_timeout_while(self.lock(), patience, |mail| mail.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.is_some()
    }

    /// Whether the drawing thread has dealt with all its mail, within the time given.
    pub fn await_rest(&self, patience: Duration) -> bool {
        let is_busy = |mail: &mut Option<Mail>| mail.is_some() || !self.is_resting.load(Relaxed);
        let waited = self
            .rested
            .wait_timeout_while(self.lock(), patience, is_busy);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

#[cfg(test)]
mod tests {
    use shm_protocol::scene::{Draw, InstanceId, MeshId, TargetId, View};

    use super::*;

    #[test]
    fn frames_coalesce_and_changes_fill_the_mailbox() {
        let mailbox = Mailbox::default();
        let frame = |time| {
            ToRender::Frame(Frame {
                time,
                views: Vec::new(),
            })
        };
        let (set, remove) = (Vec::new(), vec![InstanceId(0); MAX_WEIGHT]);
        let messages = [frame(1.0), ToRender::Instances { set, remove }, frame(2.0)];
        mailbox.post(|mail| messages.into_iter().for_each(|it| mail.add(it)));
        assert!(mailbox.is_full());
        let mail = mailbox.take();
        assert_eq!((mail.messages.len(), mail.frame.unwrap().time), (1, 2.0));
        assert!(!mailbox.is_full());
    }

    #[test]
    fn a_frame_that_writes_a_target_is_kept_in_its_place() {
        let views = vec![View {
            camera: None,
            viewport: None,
            commands: vec![Draw::Copy(TargetId::FIRST_OWN)],
        }];
        let (lasting, mut mail) = (Frame { time: 0.0, views }, Mail::default());
        let change = ToRender::Mesh(MeshId(0), None);
        mail.add(ToRender::Frame(lasting.clone()));
        mail.add(change.clone());
        mail.add(ToRender::Frame(Frame::default()));
        assert_eq!(mail.messages, [ToRender::Paint(lasting), change]);
    }
}
