//! A server's classes: what each prop of one is called, and what kind of thing it makes.

use rustc_hash::{FxHashMap, FxHashSet};
use shm_protocol::feed::{self, PropName, Scalar, Value};

use super::{EntityHandle, Key, Props, Values, bits, props};
use crate::effects::networked;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Thing,
    Player,
    Weapon,
    Vehicle,
    Npc,
    NextBot,
    ViewModel,
    Effect(networked::Kind),
}

/// The send table that makes a class one of each.
const KINDS: [(&str, Kind); 8] = [
    ("DT_BasePlayer", Kind::Player),
    ("DT_BaseCombatWeapon", Kind::Weapon),
    ("DT_PropVehicleDriveable", Kind::Vehicle),
    ("DT_PropVehiclePrisonerPod", Kind::Vehicle),
    ("DT_PropVehicleChoreoGeneric", Kind::Vehicle),
    ("DT_AI_BaseNPC", Kind::Npc),
    ("DT_LuaNextBot", Kind::NextBot),
    ("DT_BaseViewModel", Kind::ViewModel),
];

const MOTION: [Key; 4] = [
    props::ORIGIN.key,
    props::ANGLES.key,
    Key::named("m_flSimulationTime"),
    Key::named("m_flAnimTime"),
];

/// Whom a prop is meant for. A player's origin comes in both kinds, and only one is kept current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Audience {
    Owner,
    Others,
}

#[derive(Debug)]
struct Field {
    key: Key,
    audience: Option<Audience>,
    is_stock_handle: bool,
    /// Nothing follows from it but where the entity is.
    is_motion: bool,
    is_slot: bool,
    setter: Option<props::Setter>,
    effect_setter: Option<networked::Setter>,
}

#[derive(Debug, Default)]
pub struct Class {
    /// `CPhysicsProp`. Empty for the client's own entities.
    pub name: String,
    pub kind: Kind,
    tables: FxHashSet<Key>,
    /// By prop index.
    fields: Vec<Field>,
}

impl Class {
    pub(super) fn bare(kind: Kind) -> Self {
        Self {
            kind,
            ..Self::default()
        }
    }

    pub(super) fn resolve(class: &feed::Class, is_stock: bool) -> Self {
        let tables = class.props.iter().map(|prop| Key::named(&prop.table));
        let tables: FxHashSet<_> = tables.collect();
        let effects = networked::Kind::TABLES.map(|(table, kind)| (table, Kind::Effect(kind)));
        let mut kinds = KINDS.into_iter().chain(effects);
        let kind = kinds.find(|it| tables.contains(&Key::named(it.0)));
        let kind = kind.map_or(Kind::Thing, |it| it.1);
        let mut repeats = FxHashMap::<(&str, &str), usize>::default();
        let fields = class.props.iter().map(|prop| {
            let count = repeats.entry((&prop.table, &prop.name)).or_default();
            let key = key_of(prop, std::mem::replace(count, *count + 1));
            let audience = if prop.table.ends_with("NonLocalPlayerExclusive") {
                Some(Audience::Others)
            } else {
                (prop.table.ends_with("LocalPlayerExclusive")).then_some(Audience::Owner)
            };
            Field {
                key,
                audience,
                is_stock_handle: is_stock && (is_handle(&prop.name) || is_handle(&prop.table)),
                is_motion: kind == Kind::Thing && MOTION.contains(&key.at(0)),
                is_slot: super::notices::is_slot(key),
                setter: props::setter(key),
                effect_setter: matches!(kind, Kind::Effect(_))
                    .then(|| networked::Setter::of(&prop.table, &prop.name))
                    .flatten(),
            }
        });
        Self {
            fields: fields.collect(),
            name: class.name.clone(),
            kind,
            tables,
        }
    }

    /// Whether it has props that this send table declares.
    pub fn has(&self, table: &str) -> bool {
        self.tables.contains(&Key::named(table))
    }

    /// That of a prop behind `NetworkVar`.
    pub(super) fn slot_key(&self, prop: u16) -> Option<Key> {
        Some(
            self.fields
                .get(usize::from(prop))
                .filter(|it| it.is_slot)?
                .key,
        )
    }

    pub(super) fn is_mere_motion(&self, changes: &feed::Props) -> bool {
        (changes.iter()).all(|it| {
            self.fields
                .get(usize::from(it.0))
                .is_some_and(|it| it.is_motion)
        })
    }

    /// The props of a temporary entity, by name. [`super::Entities::values`] is quicker.
    pub fn values(class: &feed::Class, props: &feed::Props) -> Values {
        Self::resolve(class, false).read(props)
    }

    pub(super) fn read(&self, props: &feed::Props) -> Values {
        let mut values = Values::default();
        self.apply(props, Audience::Others, &mut values, &mut Props::default());
        values
    }

    /// Props that are unknown, or meant for somebody else, are passed over.
    pub(super) fn apply(
        &self,
        changes: &feed::Props,
        audience: Audience,
        values: &mut Values,
        props: &mut Props,
    ) {
        for (index, value) in changes {
            let field = self.fields.get(usize::from(*index));
            let Some(field) = field.filter(|it| it.audience.is_none_or(|it| it == audience)) else {
                continue;
            };
            let own = |value: &Scalar| match field.is_stock_handle {
                true => widened(value),
                false => value.clone(),
            };
            match value {
                Value::One(value) => {
                    let value = own(value);
                    if let Some(setter) = field.effect_setter {
                        setter.apply(props.effect.get_or_insert_default(), &value);
                    }
                    values.replace(field.key, Some(value));
                }
                Value::Array(elements) => {
                    while let Some((last, _)) = values.raw_elements(field.key).last()
                        && last >= elements.len()
                    {
                        values.replace(field.key.at(last), None);
                    }
                    for (at, value) in elements.iter().enumerate() {
                        values.replace(field.key.at(at), Some(own(value)));
                    }
                }
                Value::Variables(_) => {}
            }
            if let Some(setter) = field.setter {
                setter.apply(props, values, field.key);
            }
        }
    }
}

/// Arrays come in four shapes: tables of numbered props, names with a number in brackets, one name
/// several times over, and props of the array type. `repeat` counts the earlier props of this name.
fn key_of(PropName { table, name }: &PropName, repeat: usize) -> Key {
    let bracketed = name.strip_suffix(']').and_then(|it| it.rsplit_once('['));
    let bracketed = bracketed.and_then(|(name, at)| Some((name, at.trim().parse().ok()?)));
    match (name.parse(), bracketed) {
        (Ok(element), _) => {
            // A growable array's table is called `_ST_m_hActorList_16`.
            let growable = table
                .strip_prefix("_ST_")
                .and_then(|it| it.rsplit_once('_'));
            Key::named(growable.map_or(table, |it| it.0)).at(element)
        }
        (_, Some((name, element))) => Key::named(name).at(element),
        // A layer's props have the names of the entity's own.
        _ if table.eq_ignore_ascii_case("DT_AnimationLayer") => {
            Key::named(&format!("m_AnimOverlay.{name}")).at(repeat)
        }
        _ => Key::named(name).at(repeat),
    }
}

/// A stock game's handle, which has two bits fewer for the index, as Garry's Mod would send it.
fn widened(handle: &Scalar) -> Scalar {
    const INDICES: u32 = 1 << 11;
    let (index, serial) = (bits(handle) % INDICES, bits(handle) / INDICES);
    let handle = match index == INDICES - 1 {
        true => EntityHandle::NONE,
        false => EntityHandle::new(index as u16, serial as u16),
    };
    Scalar::Int(handle.0.into())
}

fn is_handle(name: &str) -> bool {
    let member = name.rsplit('.').next().unwrap_or(name).strip_prefix("m_h");
    name == "moveparent" || member.is_some_and(|it| it.starts_with(char::is_uppercase))
}
