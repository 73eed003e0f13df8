//! Scripts' web requests and streams, against a listener of the test's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};

use crate::harness::*;

/// A second of a 2,756 Hz square wave, which is bin 16 of 256.
pub fn tone() -> Vec<u8> {
    let format = [1, 0, 1, 0, 0x44, 0xac, 0, 0, 0x44, 0xac, 0, 0, 1, 0, 8, 0];
    let samples = Vec::from_iter((0..44_100).map(|at| if at % 16 < 8 { 192 } else { 64 }));
    let parts: [&[u8]; 4] = [
        b"RIFF\x68\xac\0\0WAVEfmt \x10\0\0\0",
        &format,
        b"data\x44\xac\0\0",
        &samples,
    ];
    parts.concat()
}

/// Answers `/tone.wav` with a sound, `/large` with 3 MiB, and anything else with the request.
fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let (mut reader, mut request) = (BufReader::new(stream.try_clone()?), String::new());
    while !request.ends_with("\r\n\r\n") && reader.read_line(&mut request)? > 0 {}
    let length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader
        .take(length.unwrap_or(0))
        .read_to_string(&mut request)?;
    let body = match request.split(' ').nth(1) {
        Some("/tone.wav") => tone(),
        Some("/large") => vec![b'x'; 3 << 20],
        _ => request.into_bytes(),
    };
    let length = body.len();
    write!(
        stream,
        "HTTP/1.1 201 Created\r\nx-served-by: test\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n"
    )?;
    stream.write_all(&body)
}

/// Its port, and a message for each connection.
fn listen() -> (u16, Receiver<()>) {
    let (listener, (connected, connections)) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let _ = connected.send(());
            std::thread::spawn(|| answer(stream));
        }
    });
    (port, connections)
}

#[test]
fn scripts_reach_this_machine_only_when_the_player_allows_it() {
    let (home, (port, connections)) = (Home::warm(), listen());
    let case = include_str!("web/http_loopback.lua");
    home.write(
        "addon/lua/chaos.lua",
        &format!("CHAOS_PORT = {port} {case}"),
    );
    home.write(
        "addon/lua/requests.lua",
        &format!("PORT = {port} {}", include_str!("web/requests.lua")),
    );
    let failed = "function(why) print('probe', why) end";
    home.write(
        "addon/lua/probe.lua",
        &format!("http.Fetch('http://127.0.0.1:{port}/', nil, {failed})"),
    );
    let game = home.start("practice --headless --bots 0 --props 0 --addon addon +lua_http_mb 2 +cl_download_dns 127.0.0.1:9");
    game.ctl("lua_run_cl include('chaos.lua')");
    game.ctl("lua_run_cl include('probe.lua')");
    game.until_logged("probe\t127.0.0.1 is on your own machine or network");
    game.until_logged(" ok");
    assert!(!game.log().contains("FAIL"));

    game.ctl("lua_http_local 1; lua_http 0");
    game.ctl("lua_run_cl include('probe.lua')");
    game.until_logged("probe\tweb requests are switched off");
    assert_eq!(connections.try_iter().count(), 0);

    // Fetch checks the convar too, and may hear of it a moment after the realm.
    game.ctl("lua_http 1");
    game.until("a request gets through", |_| {
        game.ctl("lua_run_cl include('probe.lua')");
        connections.try_iter().count() > 0
    });
    game.ctl("lua_run_cl include('requests.lua')");
    for line in [
        "posted",
        "queried",
        "refused the large one",
        "heard the tone to its end",
    ] {
        game.until_logged(line);
    }
    let status = game.status();
    assert_eq!(
        status["lua"]["errors"].as_array().unwrap().len(),
        0,
        "{status}"
    );
    assert_eq!(restarts(&status), [0.0; 4]);
}
