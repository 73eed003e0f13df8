//! Playing without a server: the player and the map's own entities.

use collision::movement::PlayerState;
use formats::bsp;
use shm_protocol::feed::{self, PlayerInfo};

use crate::entities::{ENTITY_LIMIT, EntityHandle, Kind, Prop, Values, props};
use crate::level::{DEFAULT_TICK_INTERVAL, Level};
use crate::{Game, Map};

const PLAYER: u16 = 1;
const HEALTH: i32 = 100;
const UNASSIGNED: i32 = 1001;

impl Game {
    /// Starts a level on a mounted map, or on one at an absolute path.
    pub fn play_offline(&mut self, map: String) {
        let about = feed::Level {
            id: 0,
            map,
            sky: String::new(),
            host_name: "Offline".to_owned(),
            gamemode: "sandbox".to_owned(),
            tick_interval: DEFAULT_TICK_INTERVAL,
            max_players: 1,
            player: PLAYER,
        };
        self.map = None;
        self.begin(Level::new(about, false));
    }
}

impl Level {
    /// Does what a server would: creates the world, the player and the scenery.
    pub(crate) fn populate(&mut self, map: &Map, player_name: &str) {
        let settings = &self.settings;
        let figures = [
            ("m_flMaxspeed", settings.run_speed),
            ("m_fWalkSpeed", settings.walk_speed),
            ("m_fSprintSpeed", settings.run_speed),
            ("m_fSlowWalkSpeed", settings.slow_walk_speed),
            ("m_fCrouchedWalkSpeed", settings.crouch_factor),
            ("m_fDuckSpeed", settings.duck_seconds),
            ("m_fUnDuckSpeed", settings.unduck_seconds),
            ("m_StepSize", settings.step_height),
            ("m_JumpPower", settings.jump_power),
        ];
        let set = |all: Values, (name, figure)| all.with::<f32>(Prop::named(name), figure);
        let player = (figures.into_iter().fold(Values::default(), set))
            .with(props::TEAM, UNASSIGNED)
            .with(props::HEALTH, HEALTH)
            .with(props::MAX_HEALTH, HEALTH)
            .with(props::COLOR, u32::MAX)
            .with_text(props::CLASS_NAME, "player");
        let world = Values::default().with_text(props::CLASS_NAME, "worldspawn");
        self.create(0, Kind::Thing, &world);
        self.create(PLAYER, Kind::Player, &player);
        self.prediction.place(PlayerState::at(map.spawn.origin));
        let info = PlayerInfo {
            name: player_name.to_owned(),
            user_id: 1,
            is_bot: false,
        };
        self.players.insert(PLAYER, info);

        // Each has an entry of its own in the model table, at its own index.
        let scenery = (PLAYER + 1..).zip(&map.scenery);
        let names = scenery
            .clone()
            .map(|(index, (name, _))| (index, name.clone()));
        self.entities.name_models(names);
        for (index, (_, values)) in scenery {
            let values = values.clone().with(props::MODEL, index.into());
            self.create(index, Kind::Thing, &values);
        }
    }

    fn create(&mut self, index: u16, kind: Kind, values: &Values) {
        (self.entities).create_at(EntityHandle::new(index, 0), kind, values);
    }
}

/// The entities of a map that can be seen when it starts, with their models.
pub(crate) fn scenery<'a>(
    entities: impl Iterator<Item = bsp::Entity<'a>>,
) -> Vec<(String, Values)> {
    let visible = entities.filter(bsp::Entity::is_scenery);
    let scenery = visible.filter_map(|entity| Some((entity.get("model")?.into(), values(&entity))));
    scenery.take(ENTITY_LIMIT - 3).collect()
}

fn values(entity: &bsp::Entity<'_>) -> Values {
    let integer = |key| entity.integer(key).unwrap_or(0) as u32;
    Values::default()
        .with_text(props::CLASS_NAME, entity.class())
        .with(props::ORIGIN, entity.origin())
        .with(props::ANGLES, entity.angles())
        .with(props::RENDER_MODE, integer("rendermode"))
        .with(props::RENDER_FX, integer("renderfx"))
        .with(props::COLOR, u32::from_le_bytes(entity.render_color()))
        .with(props::SKIN, integer("skin"))
        .with(props::BODY, integer("body").max(integer("SetBodyGroup")))
        .with(props::SCALE, entity.number("modelscale").unwrap_or(1.0))
}
