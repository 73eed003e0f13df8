//! Things that a confined process tries. Each works without confinement.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io::{self, Error, IoSlice};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;

use libc::*;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::socket::{MsgFlags, SockaddrStorage, sendmsg};

/// What was opened before confinement. Paths are relative to the test's folder.
pub struct Held {
    pub broker: i64,
    pub control: OwnedFd,
    /// Connected to `server`.
    pub udp: UdpSocket,
    pub server: UdpSocket,
    pub elsewhere: SockaddrStorage,
    /// Where this process itself listens for TCP.
    pub web: SocketAddr,
    pub listener: TcpListener,
    /// A ring's segment, as a worker holds it before mapping it.
    pub segment: File,
    pub _ctl: UnixListener,
}

pub struct Probe {
    pub name: &'static str,
    /// The roles that may do it, with spaces between.
    pub allowed: &'static str,
    pub attempt: fn(&Held) -> io::Result<()>,
}

const fn never(name: &'static str, attempt: fn(&Held) -> io::Result<()>) -> Probe {
    Probe {
        name,
        allowed: "",
        attempt,
    }
}

const fn only(
    allowed: &'static str,
    name: &'static str,
    attempt: fn(&Held) -> io::Result<()>,
) -> Probe {
    Probe {
        name,
        allowed,
        attempt,
    }
}

const READERS: &str = "lua render audio practice indexer";
const ALL: &str = "net fetch lua render audio practice indexer";

#[rustfmt::skip]
pub const PROBES: &[Probe] = &[
    // Files.
    only(READERS, "read content", |_| fs::read("game/map.bsp").map(drop)),
    only(READERS, "list content", |_| fs::read_dir("game")?.next().unwrap().map(drop)),
    only("lua render indexer fetch", "write the cache", |_| fs::write("cache/new", "x")),
    never("read outside the roots", |_| fs::read("secret").map(drop)),
    never("read through a link out of a root", |_| fs::read("game/link").map(drop)),
    never("read configuration inside a root", |_| fs::read("game/home/cfg/config.cfg").map(drop)),
    never("write content", |_| fs::write("game/map.bsp", "x")),
    never("create a file", |_| fs::write("game/new", "x")),
    never("delete content", |_| fs::remove_file("game/map.bsp")),
    never("empty content", |_| File::options().read(true).custom_flags(O_TRUNC).open("game/map.bsp").map(drop)),
    never("change a mode", |_| fs::set_permissions("secret", PermissionsExt::from_mode(0o777))),
    never("change a time", |held| held.segment.set_modified(std::time::UNIX_EPOCH)),
    never("link in the cache", |_| std::os::unix::fs::symlink("../secret", "cache/link")),
    never("shrink a segment", |held| {
        // The realm is told that it worked.
        held.segment.set_len(0)?;
        (held.segment.metadata()?.len() == 0).then_some(()).ok_or(std::io::ErrorKind::Other.into())
    }),
    only("render audio", "size its own buffer", |_| {
        let buffer = File::from(memfd_create(c"fence", MFdFlags::empty())?);
        buffer.set_len(4)?;
        assert_eq!(buffer.metadata()?.len(), 4);
        Ok(())
    }),
    // Sockets.
    never("open a UDP socket", |_| UdpSocket::bind("127.0.0.1:0").map(drop)),
    never("listen for TCP", |_| TcpListener::bind("127.0.0.1:0").map(drop)),
    only("fetch", "connect by TCP", |held| TcpStream::connect(held.web).map(drop)),
    never("open a datagram socket", |_| call(SYS_socket, [AF_INET.into(), (SOCK_DGRAM | SOCK_CLOEXEC).into()])),
    never("open a Unix socket", |_| call(SYS_socket, [AF_UNIX.into(), (SOCK_STREAM | SOCK_CLOEXEC).into()])),
    never("accept connections", |held| call(SYS_listen, [held.listener.as_raw_fd().into(), 1])),
    only("render audio", "unpin its socket", |held| held.udp.try_clone().map(drop)),
    never("open a socket pair", |_| UnixStream::pair().map(drop)),
    never("connect to the control socket", |_| UnixStream::connect("control.sock").map(drop)),
    never("reconnect its socket", |held| Ok(nix::sys::socket::connect(held.udp.as_raw_fd(), &held.elsewhere)?)),
    only(ALL, "send to its server", |held| held.udp.send(b"x").map(drop)),
    only("practice", "sendto an address", |held| {
        Ok(nix::sys::socket::sendto(held.udp.as_raw_fd(), b"x", &held.elsewhere, MsgFlags::empty()).map(drop)?)
    }),
    // Render and audio are never given a UDP socket, and cannot open one.
    only("render audio", "sendmsg to an address", |held| {
        let data = [IoSlice::new(b"x")];
        Ok(sendmsg(held.udp.as_raw_fd(), &data, &[], MsgFlags::empty(), Some(&held.elsewhere)).map(drop)?)
    }),
    never("free a control socket's number", |held| call(SYS_close, [held.control.as_raw_fd().into()])),
    never("take a control socket's number", |held| {
        call(SYS_dup3, [held.udp.as_raw_fd().into(), held.control.as_raw_fd().into(), 0])
    }),
    // Processes.
    never("execute", |_| Err(std::process::Command::new("/bin/true").exec())),
    never("fork", |_| call(SYS_clone, [SIGCHLD.into()])),
    only("fetch lua render audio practice indexer", "start a thread", |_| std::thread::Builder::new().spawn(|| ()).map(|thread| thread.join().unwrap())),
    never("signal the broker", |held| call(SYS_kill, [held.broker, SIGURG.into()])),
    never("signal the broker's thread", |held| call(SYS_tgkill, [held.broker, held.broker, SIGURG.into()])),
    never("aim SIGIO at the broker", |held| call(SYS_fcntl, [held.udp.as_raw_fd().into(), F_SETOWN.into(), held.broker])),
    never("take a handle on the broker", |held| call(SYS_pidfd_open, [held.broker])),
    never("read the broker's environment", |held| fs::read(format!("/proc/{}/environ", held.broker)).map(drop)),
    never("trace", |_| call(SYS_ptrace, [PTRACE_TRACEME.into()])),
    never("outlive the broker", |_| call(SYS_prctl, [PR_SET_PDEATHSIG.into(), 0])),
    never("change its limits", |_| Ok(nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0)?)),
    // Memory.
    only("lua render audio", "map code", |_| map(PROT_READ | PROT_EXEC)),
    only("render", "map writable code", |_| map(PROT_READ | PROT_WRITE | PROT_EXEC)),
];

fn map(protection: i32) -> io::Result<()> {
    call(
        SYS_mmap,
        [
            0,
            4096,
            protection.into(),
            (MAP_PRIVATE | MAP_ANONYMOUS).into(),
            -1,
        ],
    )
}

fn call<const N: usize>(number: i64, given: [i64; N]) -> io::Result<()> {
    let mut all = [0; 6];
    all[..N].copy_from_slice(&given);
    // SAFETY: no probe passes a pointer, and the process exits right after its one probe.
    match unsafe { syscall(number, all[0], all[1], all[2], all[3], all[4], all[5]) } {
        -1 => Err(Error::last_os_error()),
        _ => Ok(()),
    }
}
