//! A web site on loopback with what outfits download, honest and not.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};

use fixtures::texture::{CUBEMAP, Texture};

use crate::harness::built_in_content;

const PYRAMID: &str = "v -6 -6 0\nv 6 -6 0\nv 6 6 0\nv -6 6 0\nv 0 0 14\nvt 0 0\nvt 1 0\nvt 0.5 1\n\
    vn 0 -1 0\nvn 1 0 0\nvn 0 1 0\nvn -1 0 0\n\
    f 1/1/1 2/2/1 5/3/1\nf 2/1/2 3/2/2 5/3/2\nf 3/1/3 4/2/3 5/3/3\nf 4/1/4 1/2/4 5/3/4\n";

fn picture(side: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let grey = image::GrayImage::from_pixel(side, side, [200].into());
    grey.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// Violet and white.
fn checks() -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let color = |x: u32, y: u32| [[120, 0, 255], [255; 3]][(x / 16 + y / 16) as usize % 2].into();
    let checks = image::RgbImage::from_fn(64, 64, color);
    checks.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// The barrel in a zip without compression, its vertices cut to a length.
fn model(longest: usize) -> Vec<u8> {
    let mut zip = Vec::new();
    for kind in ["mdl", "vvd", "dx90.vtx"] {
        let name = format!("barrel.{kind}");
        let path = built_in_content().join("models/practice").join(&name);
        let mut content = std::fs::read(path).unwrap();
        content.truncate(if kind == "vvd" { longest } else { usize::MAX });
        let [size, length] = [content.len(), name.len()].map(|it| (it as u32).to_le_bytes());
        let head: [&[u8]; 5] = [b"PK\x03\x04", &[0; 14], &size, &size, &length];
        zip.extend([&head.concat(), name.as_bytes(), &content].concat());
    }
    [&zip[..], b"PK\x01\x02"].concat()
}

fn answer(mut stream: TcpStream) -> std::io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: String = lines.take_while(|it| !it.is_empty()).collect();
    let name = head.split(' ').nth(1).unwrap_or_default();
    let kind = name.rsplit('.').next().unwrap_or_default();
    let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: image/{kind}\r\n");
    let flat = Texture {
        faces: 1,
        ..CUBEMAP
    };
    let body = match name {
        "/small.png" => picture(64),
        "/checks.png" => checks(),
        "/giant.png" => picture(2048),
        "/small.vtf" => flat.file(),
        "/whole.zip" => model(usize::MAX),
        "/broken.zip" => model(200),
        "/whole.obj" => PYRAMID.into(),
        "/broken.obj" => format!("{PYRAMID}f 1/1/1 2/2/1 99/3/1\n").into(),
        "/tone.wav" => crate::web::tone(),
        _ => {
            write!(stream, "{head}\r\n")?;
            loop {
                stream.write_all(&[0; 1 << 16])?;
            }
        }
    };
    write!(stream, "{head}content-length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

/// Returns what gives a file's address. A file that the site does not have never ends.
pub fn serve() -> impl Fn(&str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            std::thread::spawn(|| answer(stream));
        }
    });
    // PAC3 would spoil "127.".
    move |name| format!("http://localhost:{port}/{name}")
}
