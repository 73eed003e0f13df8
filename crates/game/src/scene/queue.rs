//! Finished draw lists on their way to the renderer. Only those that leave no trace coalesce.

use std::collections::{BTreeMap, VecDeque};

use shm_protocol::scene::{Camera, Frame, MaterialId, Parameters, ToRender};

use super::Scene;

/// Lists that must be drawn, and may wait before scripts have to.
const WAITING_LISTS: usize = 2;
/// A commit stops after this many bytes, so that the ring's backlog stays under its limit.
const BYTES_AT_ONCE: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Queue {
    /// Meshes, and lists that write targets with the parameters that they start from.
    reliable: VecDeque<ToRender>,
    waiting_lists: usize,
    /// What the newest list starts from, where the renderer has not been told.
    parameters: BTreeMap<u32, Parameters>,
    /// A `Frame`.
    newest: Option<ToRender>,
    is_sent: bool,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            reliable: VecDeque::new(),
            waiting_lists: 0,
            parameters: BTreeMap::new(),
            newest: Some(ToRender::Frame(Frame::default())),
            is_sent: false,
        }
    }
}

impl Queue {
    pub fn push(&mut self, message: ToRender) {
        self.reliable.push_back(message);
    }

    /// Returns the frame that it replaces.
    pub fn show(&mut self, frame: Frame) -> Option<ToRender> {
        self.is_sent = false;
        self.newest.replace(ToRender::Frame(frame))
    }

    pub fn paint(&mut self, frame: Frame) {
        self.release_parameters();
        self.reliable.push_back(ToRender::Paint(frame));
        self.waiting_lists += 1;
    }

    fn release_parameters(&mut self) {
        let changed = std::mem::take(&mut self.parameters).into_iter();
        let messages = changed.map(|(id, all)| ToRender::Parameters(MaterialId(id), all));
        self.reliable.extend(messages);
    }

    /// Sends what is reliable, and says whether that was all of it.
    pub fn drain(&mut self, mut send: impl FnMut(&ToRender)) -> bool {
        self.release_parameters();
        let mut bytes = 0;
        while let Some(message) = self.reliable.pop_front_if(|_| bytes < BYTES_AT_ONCE) {
            bytes += draw_list::wire_size(&message);
            self.waiting_lists -= usize::from(matches!(message, ToRender::Paint(_)));
            send(&message);
            message.recycle();
        }
        self.reliable.is_empty()
    }

    pub fn commit(&mut self, mut send: impl FnMut(&ToRender)) {
        if self.drain(&mut send) {
            self.is_sent = true;
            self.newest.iter().for_each(send);
        }
    }
}

impl Scene {
    pub(crate) fn expect_view(&mut self, camera: Camera) {
        self.queue.push(ToRender::Expect(camera));
    }

    /// Whether the renderer is so far behind that scripts should not draw another frame yet.
    pub fn is_congested(&self) -> bool {
        self.queue.waiting_lists >= WAITING_LISTS
    }

    /// Sets the stage for a list, which starts from the resources as they are now.
    pub(super) fn make_way(&mut self) {
        let (queue, resources) = (&mut self.queue, &mut self.resources);
        let is_lasting = |it: &mut ToRender| matches!(it, ToRender::Frame(it) if it.is_lasting());
        if let Some(ToRender::Frame(frame)) = queue.newest.take_if(is_lasting)
            && !queue.is_sent
        {
            queue.paint(frame);
        }
        resources.sweep(|message| queue.push(message));
        for id in std::mem::take(&mut resources.changed) {
            (queue.parameters).insert(id, resources.parameters[&id].clone());
        }
    }

    /// Queues every mesh, picture and parameter again, ahead of the lists that still wait.
    pub(super) fn requeue(&mut self) {
        let (queue, resources) = (&mut self.queue, &self.resources);
        queue
            .reliable
            .retain(|it| !matches!(it, ToRender::Mesh(..) | ToRender::Picture(_)));
        for (&id, all) in &resources.parameters {
            (queue.reliable).push_front(ToRender::Parameters(MaterialId(id), all.clone()));
            queue.parameters.entry(id).or_insert_with(|| all.clone());
        }
        for definition in resources.meshes.values().chain(&resources.pictures) {
            queue.reliable.push_front(definition.clone());
        }
    }
}
