//! A server's scripts, net messages and variables, fed to the realm as net would.

use fixtures::bits::spell;
use glam::Vec3;
use protocol::gmod::lua_hash;
use shm_protocol::feed::{
    Bits, Class, EntityChange, Event, FromNet, Level, ListedLua, LuaList, NamedVariable, Snapshot,
    StringEntry, ToNet, Value, Variable,
};

use super::*;
use crate::cache::LuaCache;

impl Realm {
    /// Between levels, with these files installed.
    fn online(files: &[(&str, &str)]) -> Self {
        let mut realm = Self::with_addon(files);
        realm.game.leave(&mut realm.scripts);
        output();
        realm
    }

    fn hear(&mut self, message: FromNet) {
        self.game.receive(message, self.now, &mut self.scripts);
    }

    fn happen(&mut self, event: Event) {
        self.hear(FromNet::Event { tick: 1, event });
    }

    /// Sends what the realm lacks of these files, and returns their indices.
    fn deliver(&mut self, files: &[(&str, &str)]) -> Vec<u16> {
        let listed = files
            .iter()
            .zip(1..)
            .map(|((path, source), index)| ListedLua {
                index,
                path: (*path).into(),
                hash: lua_hash(source.as_bytes()),
            });
        self.hear(FromNet::LuaList(LuaList {
            id: (1, 1),
            roots: vec!["addons/first/lua".into(), "lua".into()],
            files: listed.collect(),
        }));
        let Some(ToNet::LacksLua { mut indices, .. }) = self.game.outbox.net.pop() else {
            panic!("the list was not answered");
        };
        for &index in &indices {
            self.hear(FromNet::LuaFile(files[usize::from(index) - 1].1.into()));
        }
        indices.sort_unstable();
        indices
    }

    /// A level with the world and the player, whose NW2 variable `mood` is 7.
    fn describe_level(&mut self) {
        self.hear(FromNet::Level(Some(Level {
            id: 1,
            map: "void".into(),
            sky: String::new(),
            host_name: String::new(),
            gamemode: String::new(),
            tick_interval: 0.015,
            max_players: 16,
            player: 1,
        })));
        let (name, props) = (String::new(), Vec::new());
        self.hear(FromNet::Classes(vec![Class { name, props }]));
        for (name, text) in [("networkstring", "Ping"), ("networkvars", "mood")] {
            let (index, text, data) = (2, text.into(), Vec::new());
            let (name, entries) = (name.into(), vec![StringEntry { index, text, data }]);
            self.hear(FromNet::StringTable { name, entries });
        }
        let enter = |index, mood| EntityChange::Enter {
            index,
            class: 0,
            serial: 5,
            props: vec![(0, Value::Variables(vec![(2, mood)]))],
        };
        self.hear(FromNet::Snapshot(Snapshot {
            tick: 1,
            last_command: None,
            changes: vec![
                enter(0, Some(Variable::Entity(Some((1, 5))))),
                enter(1, Some(Variable::Int(7))),
            ],
        }));
    }

    fn serving(script: &str) -> Self {
        let mut realm = Self::online(&[]);
        realm.deliver(&[("lua/autorun/test.lua", script)]);
        realm.describe_level();
        realm
    }
}

fn bits(fields: &str) -> Bits {
    let (bytes, length) = spell(fields);
    let length = length as u32;
    Bits { bytes, length }
}

#[test]
fn a_servers_files_join_the_tree_and_those_installed_are_not_requested() {
    let mut realm = Realm::online(&[
        ("same.lua", "return 'same'"),
        ("differs.lua", "return 'mine'"),
    ]);
    let requested = realm.deliver(&[
        ("lua/autorun/a.lua", "print('shadowed')"),
        (
            "addons/first/lua/autorun/a.lua",
            "print(include('same.lua'), include('differs.lua'))",
        ),
        ("addons/other/lua/same.lua", "return 'same'"),
        ("lua/differs.lua", "return 'theirs'"),
        (
            "lua/autorun/client/b.lua",
            "print(include('mode/gamemode/shared.lua'))",
        ),
        ("gamemodes/mode/gamemode/shared.lua", "return 'mode'"),
        ("lua/autorun/server/c.lua", "print('for the server')"),
        ("../outside.lua", "print('outside')"),
    ]);
    assert_eq!(requested, [2, 4, 5, 6, 7]);
    realm.describe_level();
    realm.frames(1);
    assert_eq!(output(), ["same\ttheirs", "mode"]);

    for path in ["lua/autorun/client/b.lua", "lua/never_included.lua"] {
        let (path, source) = (path.into(), b"print('edited')".into());
        realm.happen(Event::LuaRefreshed { path, source });
    }
    (0..20_000).for_each(|_| realm.happen(Event::RunLua(b"sent = (sent or 0) + 1".into())));
    realm.happen(Event::RunLua(b"print(sent)".into()));
    realm.frames(1);
    assert_eq!(output(), ["edited", "20000"]);
}

#[test]
fn the_cache_serves_a_second_visit_unless_it_was_tampered_with() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("lua/a.lua", "return 1"), ("lua/b.lua", "return 2")];
    let visit = || {
        let mut realm = Realm::online(&[]);
        realm.scripts.cache = Some(LuaCache::new(folder.path(), 1 << 20));
        realm.deliver(&files)
    };
    assert_eq!((visit(), visit()), (vec![1, 2], vec![]));
    let cached = || {
        std::fs::read_dir(folder.path().join("v1"))
            .unwrap()
            .map(|it| it.unwrap().path())
    };
    let first = cached().find(|path| std::fs::read(path).unwrap() == b"return 1");
    std::fs::write(first.unwrap(), "return 'poison'").unwrap();
    assert_eq!((visit(), visit()), (vec![1], vec![]));

    let cache = LuaCache::new(folder.path(), 10 * 4096);
    for number in 0..50 {
        cache.write(&[number], &lua_hash(&[number]));
        assert!(cached().count() <= 10 && cache.read(&lua_hash(&[number])).is_some());
    }
}

#[test]
fn preprocessed_files_serve_the_next_visit_and_no_realm_can_choose_what_they_hold() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("lua");
    std::fs::create_dir(&folder).unwrap();
    let file = |n| {
        (
            format!("lua/autorun/{n}.lua"),
            format!("sum = (sum || 0) + {n} // {n}"),
        )
    };
    let mut files = Vec::from_iter((0..64).map(file));
    files.push(("lua/autorun/last.lua".into(), "print(sum)".into()));
    let files = Vec::from_iter(files.iter().map(|it| (it.0.as_str(), it.1.as_str())));
    let visit = || {
        let (mut realm, cache) = (Realm::online(&[]), LuaCache::new(&folder, 1 << 20));
        let preprocessed = cache.preprocessed.clone();
        realm.scripts.cache = Some(cache);
        let requested = realm.deliver(&files).len();
        realm.describe_level();
        realm.frames(1);
        assert_eq!(output(), ["2016"]);
        (requested, preprocessed.hits_and_misses())
    };
    assert_eq!(visit(), (65, [0, 1]));
    let last = format!("v1/{}", cache::hex(&lua_hash(b"print(sum)")));
    std::fs::write(folder.join(last), "print('poison')").unwrap();
    crate::preprocess(&folder, 1 << 20).unwrap();
    std::fs::remove_dir_all(folder.join("v1")).unwrap();
    assert_eq!(visit(), (1, [1, 0]), "only the poisoned file is left out");
}

#[test]
fn net_messages_are_read_and_written_to_the_bit() {
    let mut realm = Realm::serving(
        r#"net.Receive("PING", function(length)
            local a, b, c, d, e = net.ReadBool(), net.ReadUInt(3), net.ReadInt(5), net.ReadFloat(), net.ReadDouble()
            local f, g, h, i = net.ReadString(), net.ReadData(2), net.ReadUInt64(), net.ReadEntity()
            local j, k, l, m, n = net.ReadVector(), net.ReadAngle(), net.ReadNormal(), net.ReadColor(), net.ReadTable()
            print(length, a, b, c, d, e, f, #g, h, i == LocalPlayer(), j.x, k.r, l.z, m.g, n.k[1], (net.BytesLeft()))
            print(net.ReadUInt(32), net.ReadString(), #net.ReadData(1e9))
            net.Start("ping")
            net.WriteBool(a) net.WriteUInt(b, 3) net.WriteInt(c, 5) net.WriteFloat(d) net.WriteDouble(e)
            net.WriteString(f) net.WriteData(g) net.WriteUInt64(h) net.WriteEntity(i)
            net.WriteVector(j) net.WriteAngle(k) net.WriteNormal(l) net.WriteColor(m) net.WriteTable(n)
            net.SendToServer()
        end)
        print(util.NetworkStringToID("ping"), util.NetworkStringToID("pong"), util.NetworkIDToString(2))
        print((pcall(net.Start, "pong")), (pcall(net.WriteBit, true)), (pcall(net.ReadUInt, 33)))
        net.Start("ping")
        print(net.BytesWritten(), (pcall(net.WriteData, ("x"):rep(65534))), (pcall(net.SendToServer)))"#,
    );
    let data = bits(
        "16:2 1:1 3:6 5:-3 32:0x40200000 64:0x3FB999999999999A 'hi' #00ff 64:-1 13:1 \
         3:1 1:1 1:1 1:1 14:1 5:16  3:4 1:1 1:0 1:0 14:89  2:0 1:1  #01020304 \
         8:4 'k' 8:5 8:3 64:0x3FF0000000000000 8:1 1:1 8:0 8:0",
    );
    // It waits until the scripts have started.
    realm.happen(Event::Net(data.clone()));
    realm.happen(Event::Net(bits("16:3")));
    realm.frames(1);
    let read = format!(
        "{}\ttrue\t6\t-3\t2.5\t0.1\thi\t2\t18446744073709551615\ttrue\t-2.5\t90\t-1\t2\ttrue\t0",
        data.length - 16
    );
    assert_eq!(
        output(),
        [
            "2\t0\tPing",
            "false\tfalse\tfalse",
            "3\tfalse\tfalse",
            &read,
            "0\t\t0"
        ]
    );
    let reliable = true;
    assert!(
        realm
            .game
            .outbox
            .net
            .contains(&ToNet::Net { data, reliable })
    );
}

#[test]
fn what_came_during_the_signon_is_there_by_init_post_entity() {
    let mut realm = Realm::serving(
        "net.Receive('ping', function() print('message') end)
        for _, name in ipairs({ 'Initialize', 'InitPostEntity' }) do hook.Add(name, '', function() print(name) end) end",
    );
    realm.happen(Event::Net(bits("16:2")));
    realm.frames(2);
    assert_eq!(output(), ["Initialize", "message", "InitPostEntity"]);
}

#[test]
fn user_messages_are_read_to_the_bit_and_can_be_read_again() {
    let mut realm = Realm::serving(
        r#"usermessage.Hook("old", function(it, extra)
            print(extra, type(it), it:ReadChar(), it:ReadShort(), it:ReadLong(), it:ReadBool(), it:ReadFloat(), it:ReadString())
            print(it:ReadEntity() == LocalPlayer(), it:ReadVector().x, it:ReadAngle().r, it:ReadVectorNormal().z, it:ReadLong())
            it:Reset()
            print(it:ReadChar())
        end, "extra")"#,
    );
    let whole = "'old' 8:-2 16:-300 32:70000 1:1 32:0x40200000 'hi' 16:1 \
         3:1 1:1 1:1 1:1 14:1 5:16  3:4 1:1 1:0 1:0 14:89  2:0 1:1";
    for data in [whole, "'unknown'"].map(bits) {
        let name = "LuaUserMessage".into();
        realm.happen(Event::UserMessage { name, data });
    }
    let (name, data) = ("LuaCmd".into(), bits("'print(7)'"));
    realm.happen(Event::UserMessage { name, data });
    realm.frames(1);
    let expected = [
        "extra\tbf_read\t-2\t-300\t70000\ttrue\t2.5\thi",
        "true\t-2.5\t90\t-1\t0",
        "-2",
        "Nothing receives the user message unknown",
        "7",
    ];
    assert_eq!(output(), expected);
}

#[test]
fn a_matrix_travels_as_its_rows() {
    let mut realm = Realm::serving(
        r#"net.Receive("ping", function()
            local it = net.ReadMatrix()
            print(it:GetField(1, 2), it:GetField(2, 1))
            net.Start("ping") net.WriteMatrix(it) net.SendToServer()
        end)"#,
    );
    let cells = (0..16_u8).map(|cell| format!(" 32:{}", f32::from(cell).to_bits()));
    let (data, reliable) = (bits(&format!("16:2{}", cells.collect::<String>())), true);
    realm.happen(Event::Net(data.clone()));
    realm.frames(1);
    assert_eq!(output(), ["1\t4"]);
    let sent = &realm.game.outbox.net;
    assert!(sent.contains(&ToNet::Net { data, reliable }));
}

#[test]
fn variables_and_game_events_reach_scripts() {
    let mut realm = Realm::serving(
        r#"gameevent.Listen("hurt")
        for _, name in ipairs({ "hurt", "unheard" }) do
            hook.Add(name, "test", function(data)
                local me = LocalPlayer()
                print(data.with, data.fatal, me:GetNW2Int("mood"), me:GetNWInt("mood"), me:GetNWVector("home").z,
                    GetGlobalString("round", "none"), GetGlobal2Entity("mood") == me, NULL:GetNWBool("mood", true))
            end)
        end"#,
    );
    let mut set = |index, serial, name: &str, value| {
        let name = name.into();
        realm.hear(FromNet::Variables(vec![NamedVariable {
            index,
            serial,
            name,
            value,
        }]));
        for name in ["unheard".into(), "hurt".into()] {
            let with = ("with".into(), Variable::Text(b"crowbar".into()));
            let fields = vec![with, ("fatal".into(), Variable::Bool(true))];
            realm.happen(Event::Game { name, fields });
        }
        realm.frames(1);
        output().concat().replace('\t', " ")
    };
    assert_eq!(
        set(1, 5, "home", Some(Variable::Vector(Vec3::Z))),
        "crowbar 1 7 0 1 none true true"
    );
    assert_eq!(
        set(0, 0, "round", Some(Variable::Text(b"two".into()))),
        "crowbar 1 7 0 1 two true true"
    );
    // That of a later entity at the player's index.
    assert_eq!(
        set(1, 6, "mood", Some(Variable::Float(1.0))),
        "crowbar 1 7 0 0 two true true"
    );
    assert_eq!(set(0, 0, "round", None), "crowbar 1 7 0 0 none true true");
}

#[test]
fn the_latest_effects_and_the_servers_settings_are_kept() {
    let mut realm = Realm::serving("");
    realm.frames(1);
    let effect = |class| Event::TempEntity {
        class,
        delay: 0.0,
        props: Vec::new(),
    };
    (0..300).for_each(|class| realm.happen(effect(class)));
    realm.happen(Event::View(7));
    realm.hear(FromNet::ConVars(vec![(
        "sbox_maxprops".into(),
        "200".into(),
    )]));
    let kept = realm.game.networked().unwrap();
    assert!(kept.recent.iter().cloned().eq((44..300).map(effect)));
    assert_eq!(
        (kept.view_entity, &*kept.convars["sbox_maxprops"]),
        (Some(7), "200")
    );
}

#[test]
fn a_new_convar_has_the_value_that_the_server_replicated() {
    let mut realm = Realm::serving(
        r#"print(CreateClientConVar("Sent", 1):GetInt(), CreateClientConVar("unsent", 2):GetInt())"#,
    );
    realm.hear(FromNet::ConVars(vec![("sent".into(), "200".into())]));
    realm.frames(1);
    assert_eq!(output(), ["200\t2"]);
}

#[test]
fn your_own_addons_run_only_where_the_server_allows_it() {
    for (leave, expected) in [("0", &["theirs"][..]), ("1", &["mine", "theirs"])] {
        let mut realm = Realm::online(&[("autorun/mine.lua", "print('mine')")]);
        realm.deliver(&[("lua/autorun/theirs.lua", "print('theirs')")]);
        realm.describe_level();
        realm.hear(FromNet::ConVars(vec![(
            "sv_allowcslua".into(),
            leave.into(),
        )]));
        realm.frames(1);
        assert_eq!(output(), expected);
    }
}

#[test]
fn scripts_follow_entities_out_of_view_and_through_a_keyframe() {
    let mut realm = Realm::serving(
        "for _, event in ipairs({ 'OnEntityCreated', 'NotifyShouldTransmit', 'EntityRemoved' }) do
            hook.Add(event, 'test', function(it)
                if it:EntIndex() == 9 then print(event, it:IsDormant(), it == Last) Last = it end
            end)
        end",
    );
    realm.frames(1);
    let enter = |serial| EntityChange::Enter {
        index: 9,
        class: 0,
        serial,
        props: Vec::new(),
    };
    let mut told = |change| {
        realm.hear(FromNet::Snapshot(Snapshot {
            tick: 2,
            last_command: None,
            changes: vec![change],
        }));
        output().join(", ").replace('\t', " ")
    };
    let arrival = "OnEntityCreated false false, NotifyShouldTransmit false true";
    assert_eq!(told(enter(1)), arrival);
    let left = told(EntityChange::Leave { index: 9 });
    assert_eq!(left, "NotifyShouldTransmit true true");
    assert_eq!(told(enter(1)), "NotifyShouldTransmit false true");
    assert_eq!(
        told(enter(2)),
        format!("EntityRemoved false true, {arrival}")
    );
    realm.describe_level();
    assert_eq!(output(), ["EntityRemoved\tfalse\ttrue"]);
}
