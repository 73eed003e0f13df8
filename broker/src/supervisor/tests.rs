use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use shm_protocol::setup::{Mode, Session};

use super::*;

fn start(roles: &[Role]) -> Supervisor {
    let mut workers =
        Supervisor::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rogue-worker.sh").into());
    for &role in roles {
        let setup = Setup {
            server: None,
            role,
            mode: Mode::Normal,
            session: Session::Idle,
            confinement: Default::default(),
            mounts: Default::default(),
            convars: Default::default(),
            send_tables: Default::default(),
            quarantine: Vec::new(),
            seed: 0,
            scrutiny: Default::default(),
            headless: true,
            size: [16, 16],
            frame_limit: None,
            guest: None,
            isolated: Vec::new(),
            script: None,
            practice: None,
        };
        workers.start(&setup, &[]).unwrap();
    }
    workers
}

/// Turns the supervisor until the role's process is found dead. Each turn counts as `turn`.
fn death(workers: &mut Supervisor, role: Role, turn: Duration) -> Death {
    loop {
        workers.flush();
        if let (_, Some(death)) = workers.hear(role, turn, Duration::from_secs(1)) {
            return death;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn rogue_workers_are_found_out_and_killed() {
    let mut workers = start(&[Role::Net, Role::Game, Role::Audio]);
    for (role, expected) in [
        (
            Role::Net,
            "sent a malformed control message (shorter than its header)",
        ),
        (Role::Game, "crashed with SIGSEGV"),
        (Role::Audio, "closed its control channel"),
    ] {
        let pid = Pid::from_raw(workers.process(role).unwrap().pid());
        let death = death(&mut workers, role, Duration::ZERO);
        assert_eq!(death.to_string(), expected);
        workers.bury(role, &death, false);
        assert!(workers.due().contains(&role));
        while !workers.leaving.is_empty() {
            workers.see_out();
        }
        assert_eq!(kill(pid, None::<Signal>), Err(nix::Error::ESRCH));
    }
}

#[test]
fn a_flood_of_output_is_no_heartbeat() {
    let death = death(
        &mut start(&[Role::Render]),
        Role::Render,
        Duration::from_millis(250),
    );
    assert!(death.to_string().starts_with("missed heartbeat"), "{death}");
}

#[test]
fn only_a_current_links_own_end_can_accuse() {
    let mut workers = start(&[Role::Render, Role::Game]);
    let mut verdict_after = |accuser, epoch| {
        workers.accuse(accuser, Route::Render, Epoch(epoch), "scribbled");
        workers
            .hear(Role::Render, Duration::ZERO, Duration::MAX / 16)
            .1
    };
    assert_eq!(verdict_after(Role::Audio, 1), None);
    assert_eq!(verdict_after(Role::Game, 0), None);
    let expected = Death::Misbehaved("broke its link to lua:game: scribbled".into());
    assert_eq!(verdict_after(Role::Game, 1), Some(expected));
}
