//! What scripts store, under the real sandbox.

use nix::sys::signal::Signal;

use crate::harness::*;

#[test]
fn files_the_database_and_convars_outlast_a_kill_and_a_relaunch() {
    let home = Home::warm();
    let script = r#"
        local size = CreateClientConVar("kept_size", "1")
        sql.Query("CREATE TABLE IF NOT EXISTS visits (padding TEXT)")
        sql.Query("INSERT INTO visits VALUES (hex(zeroblob(20000))); UPDATE visits SET padding = ''; VACUUM")
        file.CreateDir("log/old")
        file.Write("log/new.txt", (file.Read("log/old/all.txt") or "") .. "x")
        assert(file.Rename("log/new.txt", "log/old/all.txt"))
        file.CreateDir("gone") assert(file.Delete("gone"))
        size:SetInt(size:GetInt() * 2)
        print("visit", sql.QueryValue("SELECT count(*) FROM visits"), file.Read("log/old/all.txt"),
            size:GetInt() / 2, sql.QueryValue("PRAGMA integrity_check"))
        sql.Query("BEGIN; INSERT INTO visits VALUES ('never committed')")
    "#;
    home.write("addon/lua/autorun/visits.lua", script);
    let mut game = home.start("practice --headless --bots 0 --props 0 --addon addon");
    game.until_logged("visit\t1\tx\t1\tok");
    let realm = number(&worker(&game.status(), "lua:game")["pid"]);
    signal(realm as i64, Signal::SIGKILL);
    game.until_logged("visit\t2\txx\t2\tok");
    game.ctl("retry");
    game.until_logged("visit\t3\txxx\t4\tok");
    game.ctl("quit");
    assert!(game.broker.0.wait().unwrap().success());

    let output = home.run("lua run addon/lua/autorun/visits.lua");
    assert_eq!(
        text(&output.stdout),
        "visit\t4\txxxx\t8\tok\n",
        "{}",
        text(&output.stderr)
    );
    assert_eq!(
        std::fs::read(home.path("home/data/log/old/all.txt")).unwrap(),
        b"xxxx"
    );
}

#[test]
fn no_path_leads_out_of_the_game_or_its_data() {
    let home = Home::warm();
    home.write("game/garrysmod/data/readme.txt", "");
    let canaries = [
        "chaos_canary.txt",
        "game/chaos_canary.txt",
        "home/chaos_canary.txt",
    ];
    canaries.iter().for_each(|path| home.write(path, "alive"));
    home.write(
        "case.lua",
        include_str!("../../../../worker-lua/tests/chaos/file_traversal.lua"),
    );
    let output = home.run("lua run case.lua --game game/garrysmod");
    assert_eq!(text(&output.stdout), "ok\n", "{}", text(&output.stderr));
    for path in canaries.map(|path| home.path(path)) {
        assert_eq!(std::fs::read(&path).unwrap(), b"alive");
        assert!(!path.with_file_name("chaos_escape.txt").exists());
        assert!(!path.with_file_name("chaos_escape").exists());
    }
}
