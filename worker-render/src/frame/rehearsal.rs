//! Draws the level's first view unseen while the realm's scripts start, so that the first frame
//! finds its pipelines compiled and its targets made.

use shm_protocol::scene::{Camera, Draw, Frame, Pass, ToRender, View};

use super::Renderer;
use super::run::Run;
use super::survey::Survey;

impl Renderer {
    /// Does nothing until the map is loaded, or once the realm has drawn the world itself.
    pub(super) fn rehearse(&mut self) {
        let is_ready = |_: &mut Camera| self.scene.loading().is_none();
        let Some(camera) = self.expected.take_if(is_ready) else {
            return;
        };
        let passes = [Pass::Sky, Pass::World, Pass::Opaque, Pass::Translucent];
        let view = View {
            camera: Some(camera),
            viewport: None,
            commands: (passes.map(Draw::Pass).into_iter().chain([Draw::Finish])).collect(),
        };
        let (time, views) = (self.frame.0.time, vec![view]);
        let mut message = ToRender::Paint(Frame { time, views });
        let is_due = self.frame.0.views.iter().all(|it| it.camera.is_none());
        let is_admitted = is_due && self.realm.ledger.admit(&mut message);
        let (true, ToRender::Paint(frame)) = (is_admitted, &message) else {
            return;
        };
        let _busy = runtime::busy(shm_protocol::status::Activity::WaitingForGpu);
        let (screen, survey) = (
            self.screen.stand_in(false),
            Survey::of(frame, &mut self.lists.targets),
        );
        let (commands, _) = self.run(Run {
            frame: Some(frame),
            survey,
            screen: Some(&screen),
            shown: None,
            is_patient: false,
            keeps_screen: false,
            is_complete: false,
        });
        self.submit_unshown(commands);
        self.post.forget();
    }
}
