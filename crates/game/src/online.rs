//! Playing on a server: what each message of the net feed does.

use std::time::Duration;

use glam::Vec3;
use shm_protocol::control::clip;
use shm_protocol::feed::{self, Event, FromNet, Snapshot, StringEntry};

use crate::controls::signed_angles;
use crate::entities::Span;
use crate::level::Level;
use crate::scene::NAME_LIMIT;
use crate::{Game, Scripts};

const PLAYER_LIMIT: u16 = 255;

impl Game {
    /// Takes in a message that arrived at `now`. Nothing in it is trusted.
    pub fn receive(&mut self, message: FromNet, now: Duration, scripts: &mut impl Scripts) {
        let is_stock = self.is_stock();
        match (message, &mut self.level) {
            (_, Some(level)) if !level.online => {}
            (FromNet::Moment(moment), _) => self.take_moment(moment, now),
            (FromNet::Level(about), _) => self.change_level(about, scripts),
            (FromNet::LuaList(list), _) => self.take_lua_list(list, scripts),
            (FromNet::LuaFile(source), _) => self.take_lua_file(source, scripts),
            (FromNet::Classes(classes), Some(level)) => {
                level.entities.set_classes(&classes, is_stock);
                level.networked.classes = classes;
            }
            (FromNet::ConVars(convars), Some(level)) => {
                level.networked.convars.extend(convars);
                level.networked.convar_revision = level.networked.convar_revision.wrapping_add(1);
            }
            (FromNet::Variables(variables), _) => self.take_variables(variables, scripts),
            (FromNet::StringTable { name, entries }, Some(level)) => {
                if let Some(index) = feed::model_indices(&name) {
                    let names = file_names(&entries).map(|(entry, name)| (index(entry), name));
                    level.entities.name_models(names);
                }
                match name.as_str() {
                    "networkstring" => level.entities.name_strings(file_names(&entries)),
                    "lightstyles" => self.scene.set_light_styles(&entries),
                    "soundprecache" => level.sounds.names.extend(file_names(&entries)),
                    _ => {}
                }
                level.networked.set_strings(name, entries);
            }
            (FromNet::Numbering(offset), Some(level)) => level.prediction.numbering = offset,
            (FromNet::Snapshot(snapshot), _) => {
                self.display.net_graph.note_snapshot(&snapshot, now);
                self.apply_snapshot(&snapshot, self.clock(now), scripts);
                snapshot.recycle();
            }
            (FromNet::Event { event, .. }, _) => self.apply_event(event),
            (_, None) => {}
        }
    }

    fn change_level(&mut self, about: Option<feed::Level>, scripts: &mut impl Scripts) {
        if let (Some(level), Some(about)) = (&mut self.level, &about)
            && level.about.id == about.id
        {
            // A keyframe of the level in progress: the scripts and the prediction carry on.
            level.entities.doubt();
            level.players.clear();
            level.networked.forget_state();
            return;
        }
        self.leave(scripts);
        if let Some(about) = about {
            self.begin(Level::new(about, true));
        }
    }

    fn apply_snapshot(&mut self, snapshot: &Snapshot, now: Duration, scripts: &mut impl Scripts) {
        let Some(level) = &mut self.level else {
            return;
        };
        let time_of = |tick| f64::from(tick) * f64::from(level.about.tick_interval);
        let span = Span {
            from: time_of(level.snapshot_tick),
            to: time_of(snapshot.tick),
        };
        level.snapshot_tick = snapshot.tick;
        level.timeline.observe(span.to, now);

        let before = level.entities.own().map(|own| own.props.teleports);
        self.change_entities(&snapshot.changes, span, scripts);
        self.spread_news();
        self.take_inventory();
        self.take_own_state(snapshot.last_command, before);
    }

    fn apply_event(&mut self, event: Event) {
        let Some(level) = &mut self.level else {
            return;
        };
        match event {
            Event::FixAngle { angles, relative } => {
                let from = if relative {
                    self.controls.angles()
                } else {
                    Vec3::ZERO
                };
                self.controls.look(from + signed_angles(angles));
            }
            Event::Sound(sound) => self.hear_server(&sound),
            Event::Voice {
                player,
                positional,
                data,
            } => {
                self.hear_voice(player, positional, data);
            }
            Event::UserMessage { ref name, .. } if name == "RequestState" => self.ask_for_voices(),
            Event::Chat(line) => level.networked.hold_for_scripts(Event::Chat(clip(line))),
            Event::Player { index, info } => match info {
                Some(mut info) if (1..=PLAYER_LIMIT).contains(&index) => {
                    info.name
                        .truncate(info.name.floor_char_boundary(NAME_LIMIT));
                    level.players.insert(index, info);
                }
                _ => drop(level.players.remove(&index)),
            },
            Event::Decal {
                position,
                texture,
                entity: 0,
            } => self.place_decal(position, texture),
            Event::View(entity) => level.networked.view_entity = Some(entity),
            Event::Paused(paused) => level.networked.is_paused = paused,
            Event::LuaRefreshed { path, source } => {
                // Scripts that have yet to start will find the new file by themselves.
                let path = self.server_lua.refresh(&path, &source);
                if let Some(path) = path.filter(|_| level.next_tick.is_some()) {
                    (level.networked).hold_for_scripts(Event::LuaRefreshed { path, source });
                }
            }
            _ if event.is_fleeting() && level.next_tick.is_none() => {}
            _ => level.networked.hold_for_scripts(event),
        }
    }
}

fn file_names(entries: &[StringEntry]) -> impl Iterator<Item = (u16, String)> {
    let names = entries.iter().map(|it| (it.index, it.text.clone()));
    names.filter(|(_, name)| name.len() <= NAME_LIMIT)
}
