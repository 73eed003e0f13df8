//! `practice_wire`: a bench of Wiremod's entities, and what Wiremod's server says about them.
//!
//! As there, a client asks about an entity once it has it, and the wiring tool uploads its wires.

mod messages;

use std::collections::BTreeMap;
use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use protocol::bits::{BitReader, BitWriter};
use protocol::entity::Value;

use super::Server;
use messages::{ENTITY_BITS, Lua, Wire};

pub(super) const LOADER: &str = "lua/autorun/wire_load.lua";
const USAGE: &str = "Usage: practice_wire [editor]";
/// What its client starts.
pub(super) const REQUESTS: [&str; 7] = [
    "WireLib.Paths.RequestPaths",
    "WireLib.SyncBinds",
    "wire_adv_upload",
    "wire_expression2_upload",
    "wire_netmsg_register",
    "wire_overlay_request",
    "wire_ports",
];
const PART_LIMIT: usize = 1024;
const MONITOR: &str = "models/kobilica/wiremonitorbig.mdl";

type Ports = &'static [(&'static str, &'static str)];

/// One of the bench's entities.
struct Design {
    class: &'static str,
    model: &'static str,
    /// Ahead, left and up from the player's feet.
    at: [f32; 3],
    /// Names and types.
    inputs: Ports,
    outputs: Ports,
    /// More props, as `practice_create` takes them.
    settings: &'static str,
}

const PLAIN: Design = Design {
    class: "hologram",
    model: MONITOR,
    at: [0.0; 3],
    inputs: &[],
    outputs: &[],
    settings: "",
};

#[rustfmt::skip]
const BENCH: [Design; 7] = [
    Design { class: "textscreen", at: [64.0, 16.0, 48.0], inputs: &[("String", "STRING"), ("Font", "STRING")], ..PLAIN },
    Design { class: "value", model: "models/kobilica/value.mdl", at: [52.0, 16.0, 38.0], outputs: &[("1", "STRING")], ..PLAIN },
    Design { class: "egp", at: [64.0, -16.0, 48.0], ..PLAIN },
    Design {
        class: "expression2", model: "models/beer/wiremod/gate_e2.mdl", at: [52.0, -16.0, 38.0],
        inputs: &[("Text", "STRING")], outputs: &[("Time", "NORMAL")], settings: "",
    },
    Design { model: "models/holograms/cube.mdl", at: [64.0, 42.0, 60.0], settings: "m_clrRender=color:255,80,40,255", ..PLAIN },
    Design { model: "models/holograms/hq_sphere.mdl", at: [64.0, -42.0, 60.0], settings: "m_clrRender=color:60,220,90,255", ..PLAIN },
    Design {
        model: "models/holograms/hq_torus.mdl", at: [64.0, 0.0, 84.0],
        settings: "m_clrRender=color:80,140,255,255 m_GMOD_bool.001=1", ..PLAIN
    },
];
/// How many of them are wired. The rest are the chip's holograms.
const SOLID_PARTS: usize = 4;

struct Part {
    design: &'static Design,
    /// It tells the part from a later entity at its index.
    handle: Value<'static>,
    /// By input.
    wires: BTreeMap<String, Wire>,
    holograms: Vec<usize>,
}

/// By entity index.
#[derive(Default)]
pub(super) struct Bench(BTreeMap<usize, Part>);

pub(super) fn is_request(name: &[u8]) -> bool {
    REQUESTS.iter().any(|it| it.as_bytes() == name)
}

impl Server {
    pub(super) fn wire_command(&mut self, slot: usize, word: &str) -> Result<()> {
        ensure!(self.vfs.exists(LOADER), "Wiremod is not mounted");
        match word {
            "" => self.place_bench(slot)?,
            "editor" => (self.level).send_to(slot, "WireExpression2_OpenEditor", BitWriter::new()),
            _ => bail!(USAGE),
        }
        Ok(())
    }

    fn place_bench(&mut self, slot: usize) -> Result<()> {
        let level = &self.level;
        (self.bench.0).retain(|&index, part| level.handle(index) == part.handle);
        ensure!(
            self.bench.0.len() < PART_LIMIT,
            "There are too many benches"
        );
        let player = level.player(slot).context("You are not in the game")?;
        let (feet, turn) = (player.state.origin, Vec3::Y * player.angles.y);
        let angles = Vec3::Y * (turn.y + 180.0).rem_euclid(360.0);
        let triple = |it: Vec3| format!("{},{},{}", it.x, it.y, it.z);
        let mut indices = Vec::new();
        for design in &BENCH {
            let Design {
                class,
                model,
                settings,
                ..
            } = design;
            let origin = feet + collision::rotation(turn) * Vec3::from(design.at);
            let (at, facing) = (triple(origin), triple(angles));
            let index = self.create_from(&format!(
                "CSENT_anim m_strScriptName=gmod_wire_{class} m_RealClassName=string:gmod_wire_{class} \
                 m_nModelIndex=model:{model} m_vecOrigin={at} m_angRotation={facing} {settings}"
            ))?;
            if indices.len() < SOLID_PARTS {
                self.level.embody(index, model, origin, angles);
            }
            let part = Part {
                design,
                handle: self.level.handle(index),
                wires: BTreeMap::new(),
                holograms: Vec::new(),
            };
            self.bench.0.insert(index, part);
            indices.push(index);
        }
        let chip = self.part(indices[SOLID_PARTS - 1])?;
        chip.holograms = indices[SOLID_PARTS..].to_vec();
        let wire = Wire {
            path: vec![(indices[0], Vec3::X * 12.0), (indices[1], Vec3::Z)],
            ..Wire::default()
        };
        self.part(indices[0])?.wires.insert("String".into(), wire);
        Ok(())
    }

    fn part(&mut self, index: usize) -> Result<&mut Part> {
        let part = self.bench.0.get_mut(&index);
        let part = part.filter(|it| it.handle == self.level.handle(index));
        part.context("that is no part of a bench")
    }

    /// What is asked about other entities gets no answer.
    pub(super) fn answer_wiremod(&mut self, from: SocketAddr) -> Option<()> {
        let client = self.clients.get_mut(&from)?;
        let (slot, requests) = (client.slot, std::mem::take(&mut client.wire_requests));
        for request in requests {
            if let Err(error) = self.answer_wire_request(slot, &mut request.reader()) {
                tracing::debug!("a request of Wiremod's is ignored: {error:#}");
            }
        }
        Some(())
    }

    fn answer_wire_request(&mut self, slot: usize, body: &mut BitReader) -> Result<()> {
        let name = self.level.tables.network_string_at(body.u16());
        match name.unwrap_or_default().to_vec().as_slice() {
            b"WireLib.Paths.RequestPaths" => {
                self.describe_part(slot, body.bits(ENTITY_BITS) as usize)
            }
            b"wire_netmsg_register" => {
                let index = body.bits(ENTITY_BITS) as usize;
                self.part(index)?;
                for body in messages::text_screen(index) {
                    self.level.send_to(slot, "wire_netmsg_registered", body);
                }
                Ok(())
            }
            b"wire_overlay_request" => {
                ensure!(body.bit(), "the player has looked away");
                let index = body.bits(ENTITY_BITS) as usize;
                let overlay = messages::overlay(index, self.part(index)?.design.class);
                self.level.send_to(slot, "wire_overlay_data", overlay);
                Ok(())
            }
            b"wire_adv_upload" => match body.u8() {
                1 => self.take_wires(slot, &Lua::read_table(body, 0)?),
                2 => self.cut_wires(body.bits(ENTITY_BITS) as usize, &Lua::read_table(body, 0)?),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn describe_part(&mut self, slot: usize, index: usize) -> Result<()> {
        let part = self.part(index)?;
        let mut letters = vec![("wire_ports", messages::ports(index, part))];
        for input in part.wires.keys() {
            let path = messages::path(index, input, part.wires.get(input));
            letters.push(("WireLib.Paths.TransmitPath", path));
        }
        if part.design.class == "egp" {
            letters.push(("EGP_Transmit_Data", messages::picture(index)));
        }
        if let [cube, ball, ring] = part.holograms[..] {
            let scales = [(cube, [0.6, 0.6, 1.8]), (ball, [1.4; 3]), (ring, [2.0; 3])];
            letters.push(("wire_holograms_set_scale", messages::scales(scales)));
            letters.push(("wire_holograms_clip", messages::clip(ball, Vec3::NEG_Z)));
        }
        for (name, body) in letters {
            self.level.send_to(slot, name, body);
        }
        Ok(())
    }

    /// Each is a list: the input's name, place and entity, the bends, and the output's entity and place.
    fn take_wires(&mut self, slot: usize, wirings: &Lua) -> Result<()> {
        let setting = |name| self.level.userinfo(slot, &format!("wire_adv_{name}"));
        let usual = Wire::default();
        let look = Wire {
            width: setting("width")
                .and_then(|it| it.parse().ok())
                .unwrap_or(usual.width),
            material: setting("material").map_or(usual.material, Into::into),
            color: ["r", "g", "b"]
                .map(|it| setting(it).and_then(|it| it.parse().ok()).unwrap_or(255)),
            ..usual
        };
        for wiring in wirings.items() {
            let (Some(Lua::Text(input)), Some((index, start)), Some(end)) =
                (wiring.item(1), wiring.point(3, 2), wiring.point(5, 6))
            else {
                continue;
            };
            let bends = wiring.item(4).into_iter().flat_map(Lua::items);
            let path = bends.filter_map(|it| it.point(1, 2)).chain([end]).collect();
            self.set_wire(
                index,
                input,
                Some(Wire {
                    start,
                    path,
                    ..look.clone()
                }),
            )?;
        }
        Ok(())
    }

    fn cut_wires(&mut self, index: usize, inputs: &Lua) -> Result<()> {
        inputs.items().try_for_each(|input| match input {
            Lua::Text(input) => self.set_wire(index, input, None),
            _ => Ok(()),
        })
    }

    /// Everybody is told.
    fn set_wire(&mut self, index: usize, input: &str, wire: Option<Wire>) -> Result<()> {
        let part = self.part(index)?;
        let is_known = part.design.inputs.iter().any(|it| it.0 == input);
        ensure!(is_known, "there is no input {input}");
        let path = messages::path(index, input, wire.as_ref());
        match wire {
            Some(wire) => part.wires.insert(input.into(), wire),
            None => part.wires.remove(input),
        };
        let ports = messages::ports(index, part);
        self.send_net_message("WireLib.Paths.TransmitPath", path.reader())?;
        self.send_net_message("wire_ports", ports.reader())
    }
}
