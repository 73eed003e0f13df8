//! Composites the realms besides the game's: each has its own handles, account and newest frame.
//!
//! What a guest's frame writes to its targets is drawn once, on arrival. The rest is drawn wherever
//! the game's frame asks for that layer, through the game's camera and with its depth.

use std::collections::BTreeMap;

use draw_list::{Budget, Refusal, limit};
use shm_protocol::guest::{GuestId, Layer};
use shm_protocol::scene::{Draw, Frame, MaterialId, Pixels, ToRender};

use super::Renderer;
use super::realm::Realm;
use super::survey::Survey;
use super::views::{Cursor, Director};
use crate::assets::MaterialIndex;
use crate::effects::GuestEffects;
use crate::scene::names::Names;

/// Of the pixels that the game's scripts may fill.
pub const FILL_SHARE: f32 = 1.0 / 8.0;
/// What all guests together may add to a frame: half of each limit that they share with the game.
/// Steps, vertices, triangles, lenses, and meshes, models and changes of material.
const ROOM: Use = [
    1 << 17,
    1 << 21,
    1 << 25,
    1 << 11,
    limit::POSES as usize / 2,
];
/// How many of the last a retained pass counts as.
const PASS_WEIGHT: usize = 32;

type Use = [usize; 5];

#[derive(Default)]
struct Guest {
    realm: Realm,
    names: Names,
    frame: Frame,
    survey: Survey,
    effects: GuestEffects,
}

#[derive(Default)]
pub struct Guests {
    /// Those whose keyframe has come.
    all: BTreeMap<GuestId, Guest>,
    replies: Vec<(GuestId, Option<Pixels>)>,
    /// Empty, with the memory that the last frame's visitors had.
    pub spare: Vec<Visitor<'static>>,
}

/// A guest, while a frame is planned.
pub struct Visitor<'a> {
    id: GuestId,
    realm: &'a mut Realm,
    names: &'a mut Names,
    frame: &'a Frame,
    pixels_left: [f32; 2],
    room: Use,
}

/// Collecting keeps a vector's memory where the items' layout stays the same.
pub fn emptied<'a>(visitors: Vec<Visitor<'_>>) -> Vec<Visitor<'a>> {
    visitors.into_iter().map_while(|_| None).collect()
}

impl Guests {
    pub fn extend_survey(&self, survey: &mut Survey) {
        for guest in self.all.values() {
            survey.has_state |= guest.survey.has_state;
            survey.copies_screen |= guest.survey.copies_screen;
        }
    }

    /// For a frame in which the game may fill so many pixels.
    pub fn visitors(&mut self, pixels: [f32; 2]) -> Vec<Visitor<'_>> {
        let room = ROOM.map(|it| it / self.all.len().max(1));
        let mut visitors = emptied(std::mem::take(&mut self.spare));
        visitors.extend(self.all.iter_mut().map(|(&id, guest)| Visitor {
            id,
            realm: &mut guest.realm,
            names: &mut guest.names,
            frame: &guest.frame,
            pixels_left: pixels.map(|it| it * FILL_SHARE),
            room,
        }));
        visitors
    }
}

impl Renderer {
    /// Takes the messages of a realm besides the game's. A `Reset` without a map removes it.
    pub fn apply_guest(
        &mut self,
        id: GuestId,
        budget: Budget,
        messages: impl IntoIterator<Item = ToRender>,
    ) {
        for message in messages {
            if let ToRender::Reset { map } = message {
                self.drop_guest(id);
                if map.is_some() {
                    self.guests
                        .all
                        .entry(id)
                        .or_default()
                        .realm
                        .ledger
                        .is_guests = true;
                }
            } else if let Some(mut guest) = self.guests.all.remove(&id) {
                guest.realm.ledger.budget = budget;
                let shown = match message {
                    ToRender::Effects(changes) => {
                        guest.effects.apply(id, changes, &mut self.scene);
                        None
                    }
                    _ => self.as_guest(id, &mut guest, |it| it.obey_guest(id, message)),
                };
                if let Some((frame, survey)) = shown {
                    guest.survey = survey;
                    std::mem::replace(&mut guest.frame, frame).recycle();
                }
                for refusal in guest.realm.ledger.news() {
                    tracing::warn!("some drawing of {} was refused: {refusal}", id.name());
                }
                self.guests.all.insert(id, guest);
            }
        }
    }

    /// Pixels that guests asked for. `None` asks one for a keyframe.
    pub fn take_guest_replies(&mut self) -> Vec<(GuestId, Option<Pixels>)> {
        std::mem::take(&mut self.guests.replies)
    }

    /// Before the assets that they name are dropped.
    pub(super) fn lose_guests(&mut self) {
        for id in Vec::from_iter(self.guests.all.keys().copied()) {
            self.drop_guest(id);
            self.guests.replies.push((id, None));
        }
    }

    fn drop_guest(&mut self, id: GuestId) {
        if let Some(mut guest) = self.guests.all.remove(&id) {
            guest.effects.clear(&mut self.scene);
            let assets = &mut self.scene.assets;
            assets.guest = Some(id);
            (guest.names.materials()).for_each(|index| assets.remove_material(index));
            guest.realm.forget(assets);
            assets.guest = None;
            self.encoder.copier.forget_sources();
        }
    }

    /// Works with a guest's handles and account in place of the game's.
    fn as_guest<T>(
        &mut self,
        id: GuestId,
        guest: &mut Guest,
        act: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut swap = |this: &mut Self, id| {
            std::mem::swap(&mut this.realm, &mut guest.realm);
            std::mem::swap(&mut this.scene.names, &mut guest.names);
            this.scene.assets.guest = id;
        };
        swap(self, Some(id));
        let result = act(self);
        swap(self, None);
        result
    }

    /// Returns a frame that is to be shown.
    fn obey_guest(&mut self, id: GuestId, mut message: ToRender) -> Option<(Frame, Survey)> {
        self.realm.ledger.admit(&mut message).then_some(())?;
        let (realm, scene) = (&mut self.realm, &mut self.scene);
        let is_defined = |id: MaterialId| scene.names.material(id) != MaterialIndex::MISSING;
        match message {
            ToRender::Frame(mut frame) => {
                let survey = Survey::of(&frame, &mut self.lists.targets);
                if survey.is_lasting {
                    self.paint_for(id, &mut frame, None);
                }
                return Some((frame, survey));
            }
            ToRender::Paint(mut frame) => {
                self.paint_for(id, &mut frame, None);
                frame.recycle();
            }
            ToRender::Read { ticket, mut frame } => self.paint_for(id, &mut frame, Some(ticket)),
            ToRender::Material(id, _) if is_defined(id) => {
                realm.ledger.note(Err(Refusal::Handle));
            }
            ToRender::Recipe(id, recipe) => {
                scene.assets.remove_material(scene.names.material(id));
                realm.add_material(id, recipe, scene);
            }
            ToRender::Target(id, it) => realm.add_target(id, it, &mut scene.assets, &self.screen),
            ToRender::Mesh(id, mesh) => realm.set_mesh(id, mesh, &scene.assets),
            ToRender::Picture(picture) => realm.add_picture(picture, &mut scene.assets),
            ToRender::Parameters(id, parameters) => realm.set_parameters(id, parameters, scene),
            ToRender::Model(..) | ToRender::Material(..) | ToRender::Font(..) => {
                scene.apply(message)
            }
            // The retained scene and the window are the game's.
            _ => {}
        }
        None
    }

    fn paint_for(&mut self, id: GuestId, frame: &mut Frame, ticket: Option<u32>) {
        // Effects move by the time of whatever is drawn.
        let time = std::mem::replace(&mut frame.time, self.frame.0.time);
        let games = std::mem::take(&mut self.replies);
        self.paint(frame, ticket);
        let own = std::mem::replace(&mut self.replies, games).into_iter();
        self.guests.replies.extend(own.map(|it| (id, Some(it))));
        frame.time = time;
    }
}

impl<'a> Director<'a> {
    pub fn draw_guests(&mut self, layer: Layer) {
        let mut guests = std::mem::take(&mut self.guests);
        for guest in &mut guests {
            let view = guest.frame.views.get(layer as usize);
            if let Some(view) = view.filter(|it| !it.commands.is_empty()) {
                self.trade_places(guest, Some(guest.id));
                self.visit(&view.commands, &mut guest.room);
                self.trade_places(guest, None);
            }
        }
        self.guests = guests;
    }

    fn trade_places(&mut self, guest: &mut Visitor<'a>, id: Option<GuestId>) {
        std::mem::swap(self.realm, guest.realm);
        std::mem::swap(&mut self.scene.names, guest.names);
        std::mem::swap(&mut self.pixels_left, &mut guest.pixels_left);
        self.scene.assets.guest = id;
    }

    /// Draws on the present surface through the present camera, and leaves both as they were.
    fn visit(&mut self, commands: &'a [Draw], room: &mut Use) {
        let mut own = Cursor::on_screen(self.at.surface.area);
        (own.surface.viewport, own.projection) = (self.at.surface.viewport, self.at.projection);
        // The game's targets are not among its handles, and so cannot be drawn to.
        if self.at.surface.target.is_some() {
            return;
        }
        let games = std::mem::replace(&mut self.at, own);
        let marks = std::mem::replace(&mut self.marks_left, usize::MAX);
        let (surfaces, cameras) = (self.lists.surfaces.len(), self.lists.cameras.len());
        let (start, mut heavy) = (self.used(0), 0);
        let mut spent = [0; 5];
        for command in commands {
            if !self
                .plan
                .allow(spent.iter().zip(&*room).all(|(it, room)| it < room))
            {
                break;
            }
            heavy += match command {
                Draw::Pass(_) => PASS_WEIGHT,
                Draw::Model(_) | Draw::Posed(_) | Draw::Mesh(..) | Draw::StoredMesh(..) => 1,
                Draw::Parameter(..) => 1,
                _ => 0,
            };
            if !matches!(command, Draw::Finish | Draw::Painted) {
                self.obey(command);
            }
            let now = self.used(heavy);
            spent = std::array::from_fn(|at| now[at].saturating_sub(start[at]));
        }
        *room = std::array::from_fn(|at| room[at].saturating_sub(spent[at]));
        while self.lists.surfaces.len() > surfaces {
            self.pop_target();
        }
        self.lists.cameras.truncate(cameras);
        self.realm.undo_changes(&mut self.scene.assets);
        (self.at, self.marks_left) = (games, marks);
        self.aim();
    }

    fn used(&self, heavy: usize) -> Use {
        let plan = &self.plan;
        let vertices = plan.vertices.len() + plan.mesh_vertices.len();
        let (steps, triangles) = (plan.steps.len(), plan.triangles as usize);
        [steps, vertices, triangles, self.scene.views(), heavy]
    }
}
