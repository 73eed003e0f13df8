//! A process under each role's real policy tries each probe, with this process as its broker.

mod probes;

use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::mpsc;

use libtest_mimic::{Arguments, Failed, Trial};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socketpair};
use nix::unistd::{Pid, geteuid, getppid};
use sandbox::descriptors::{inherited, pin, send_parcel, spawn, take_parcel};
use sandbox::policy::{INDEXER, Refusal};
use sandbox::{Grants, Policy};
use shm_protocol::setup::Role;

use probes::{Held, PROBES};

const THIS: &str = "/proc/self/exe";
const CONTROL: i32 = 3;
const REFUSED: i32 = 77;
const NOBODY: u32 = 65534;
const ROLES: [&str; 7] = [
    "net", "fetch", "lua", "render", "audio", "practice", "indexer",
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, flag, role, probe, extra_calls @ ..] = arguments.as_slice()
        && flag == "--probe"
    {
        std::process::exit(be_the_worker(role, probe, extra_calls));
    }
    let mut trials: Vec<Trial> = (ROLES.into_iter().chain(["unconfined"]))
        .map(|role| Trial::test(format!("probes::{role}"), move || check(role)))
        .collect();
    trials.push(Trial::test(
        "refused_calls_are_named_and_can_be_allowed",
        named,
    ));
    trials.push(Trial::test("as_an_unprivileged_user", unprivileged));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn policy(role: &str) -> Option<&'static Policy> {
    Role::from_name(role)
        .map(Policy::of)
        .or((role == "indexer").then_some(&INDEXER))
}

fn be_the_worker(role: &str, probe: &str, extra_calls: &[String]) -> i32 {
    let control = inherited(CONTROL).unwrap();
    let [udp, server, elsewhere] = [(); 3].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let web = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = Held {
        broker: getppid().as_raw().into(),
        control,
        udp: pin(udp).unwrap(),
        web: web.local_addr().unwrap(),
        listener: web,
        server,
        elsewhere: elsewhere.local_addr().unwrap().into(),
        segment: tempfile::tempfile_in("/dev/shm").unwrap(),
        _ctl: UnixListener::bind("control.sock").unwrap(),
    };
    held.segment.set_len(4096).unwrap();
    held.udp.connect(held.server.local_addr().unwrap()).unwrap();
    if let Some(policy) = policy(role) {
        let grants = Grants {
            content: vec!["game".into()],
            private: vec!["game/home/cfg".into()],
            cache: matches!(role, "lua" | "render" | "indexer" | "fetch").then(|| "cache".into()),
            storage: Vec::new(),
            control: vec![held.control.as_raw_fd()],
            extra_calls: extra_calls.to_vec(),
        };
        policy.restrict_files(&grants).unwrap();
        if let Some(listener) = policy.restrict_calls(&grants).unwrap() {
            send_parcel(&held.control, &[listener.as_fd()]).unwrap();
        }
    }
    let probe = PROBES.iter().find(|known| known.name == probe).unwrap();
    let status = (probe.attempt)(&held).map_or(REFUSED, |()| 0);
    // Closing the control socket is itself refused.
    std::mem::forget(held);
    status
}

fn lay_out(folder: &Path) {
    fs::create_dir_all(folder.join("game/home/cfg")).unwrap();
    fs::create_dir(folder.join("cache")).unwrap();
    for file in ["secret", "game/map.bsp", "game/home/cfg/config.cfg"] {
        File::create(folder.join(file)).unwrap();
    }
    std::os::unix::fs::symlink("../secret", folder.join("game/link")).unwrap();
}

/// Whether the probe worked, and the calls that the monitor named.
fn attempt(role: &str, probe: &str, extra_calls: &[&str]) -> (bool, Vec<String>) {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    lay_out(folder.path());
    let (ours, theirs) = socketpair(
        AddressFamily::Unix,
        SockType::SeqPacket,
        None,
        SockFlag::SOCK_CLOEXEC,
    )
    .unwrap();
    let mut command = Command::new(THIS);
    command
        .args(["--probe", role, probe])
        .args(extra_calls)
        .current_dir(folder.path());
    let mut child = spawn(command, &[(theirs.as_fd(), CONTROL)]).unwrap();
    drop(theirs);

    let (names, named) = mpsc::channel();
    poll(
        &mut [PollFd::new(ours.as_fd(), PollFlags::POLLIN)],
        PollTimeout::NONE,
    )
    .unwrap();
    if let (Some(policy), Ok([listener])) = (policy(role), take_parcel(&ours)) {
        let pid = Pid::from_raw(child.id() as i32);
        std::thread::spawn(move || {
            sandbox::monitor::serve(&listener, policy, |call| {
                names.send(call).unwrap();
                if policy.refusal == Refusal::Kill {
                    kill(pid, Signal::SIGKILL).unwrap();
                }
            });
        });
    }
    let status = child.wait().unwrap();
    assert!(
        matches!(status.code(), Some(0 | REFUSED) | None),
        "{role}, {probe}: {status}"
    );
    (status.success(), named.try_iter().collect())
}

fn check(role: &str) -> Result<(), Failed> {
    let wrong: Vec<String> = (PROBES.iter())
        .filter_map(|probe| {
            let allowed = role == "unconfined" || probe.allowed.split(' ').any(|one| one == role);
            let (worked, calls) = attempt(role, probe.name, &[]);
            let verb = if worked { "can" } else { "cannot" };
            (worked != allowed).then(|| format!("{role} {verb} {} {calls:?}", probe.name))
        })
        .collect();
    if wrong.is_empty() {
        Ok(())
    } else {
        Err(wrong.join("\n").into())
    }
}

fn named() -> Result<(), Failed> {
    assert_eq!(
        attempt("lua", "execute", &[]),
        (false, vec!["execve".into()])
    );
    assert_eq!(
        attempt("render", "open a socket pair", &[]),
        (false, vec!["socketpair".into()])
    );
    assert_eq!(
        attempt("render", "open a socket pair", &["socketpair"]),
        (true, vec![])
    );
    Ok(())
}

/// Root repeats the probes as nobody. Anyone else repeats them as themselves.
fn unprivileged() -> Result<(), Failed> {
    let mut command = Command::new(THIS);
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let output = command.arg("probes::").current_dir("/").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains(&format!("ok. {} passed", ROLES.len() + 1)),
        "{text}"
    );
    Ok(())
}
