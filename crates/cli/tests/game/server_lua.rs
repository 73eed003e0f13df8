//! A server's scripts, from its folder to the confined realm, and their net messages.

use crate::harness::Home;

const GREETER: &str = r#"
net.Receive("greeting", function()
	print("heard", net.ReadString(), net.ReadUInt(7), GetGlobalString("motto"), GetGlobal2Float("round"))
end)
net.Start("greeting")
net.WriteString(include("parts/word.lua"))
net.WriteUInt(99, 7)
net.SendToServer()
"#;

#[test]
fn a_servers_lua_runs_talks_to_it_survives_a_restart_and_is_downloaded_once() {
    let home = Home::new();
    home.write("served/autorun/greeter.lua", GREETER);
    home.write("served/parts/word.lua", "return 'hello'");
    home.write("served/parts/installed.lua", "return 1");
    home.write("addon/lua/parts/installed.lua", "return 1");
    let (_host, address) = home.host(
        "--bots 0 --props 0 --constraints 0 --lua served --net-echo greeting --password open \
         --global motto=onward --global round=2 --send-tables --sendtable-crc -5",
    );
    let connect = format!("connect {address} --headless --addon addon");
    let refused = home.run(&format!("{connect} --frames 1"));
    assert!(crate::harness::text(&refused.stderr).contains("the password is wrong"));

    let game = home.start(&format!("{connect} +password open"));
    let until_heard = |times| {
        game.until("the script hears its echo", |_| {
            game.log().matches("heard\thello\t99\tonward\t2").count() >= times
        })
    };
    game.until_logged("the server has 3 Lua files; requesting 2");
    until_heard(1);
    game.ctl("worker_restart lua:game");
    until_heard(2);
    game.ctl("retry");
    game.until_logged("the server has 3 Lua files; requesting 0");
    let status = until_heard(3);
    assert_eq!(status["lua"]["errors"], serde_json::json!([]));
    let cached = std::fs::read_dir(home.path("home/cache/lua/v1")).unwrap();
    assert_eq!(cached.count(), 2);
}

#[test]
fn caches_serve_a_second_launch_survive_damage_and_keep_to_their_limits() {
    let home = Home::warm();
    for number in 0..64 {
        let source = format!("sum = (sum || 0) + {number} // GLua");
        home.write(&format!("served/autorun/{number}.lua"), &source);
    }
    home.write("served/autorun/last.lua", "print('the sum is', sum)");
    let (_host, address) = home.host("--bots 1 --props 0 --constraints 0 --lua served");
    let visit = |requested: u32, settings: &str| {
        let join =
            format!("connect {address} --headless --size 64x48 --frames 1 +r_preset classic");
        let (_, log) = home.play(&format!("{join} {settings}"));
        let lines = [&format!("requesting {requested}\n"), "the sum is\t2016"];
        assert!(lines.iter().all(|it| log.contains(it)), "{log}");
    };
    let files = |folder: &str| {
        let entries = walkdir::WalkDir::new(home.path("home/cache").join(folder)).into_iter();
        let paths = entries.flatten().map(walkdir::DirEntry::into_path);
        Vec::from_iter(paths.filter(|it| it.is_file()))
    };
    visit(65, "");
    let entries = ["preprocessed", "render/assets"].map(files);
    assert!(entries.iter().all(|it| !it.is_empty()), "{entries:?}");
    std::fs::remove_dir_all(home.path("home/cache/lua")).unwrap();
    visit(0, "");
    for entry in entries.iter().flatten() {
        let bytes = std::fs::read(entry).unwrap();
        std::fs::write(entry, &bytes[..bytes.len() / 2]).unwrap();
    }
    home.write("home/cache/indexes/late/old.index", "an index");
    visit(65, "+cache_indexes_mb 0");
    assert!(files("indexes").is_empty());
}
