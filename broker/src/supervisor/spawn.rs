//! Starts a worker with an environment and descriptors of the broker's choosing.

use std::fs::File;
use std::io::{PipeReader, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use nix::fcntl::{F_SETFL, OFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::socket::SockType;
use nix::unistd::Pid;
use sandbox::Policy;
use shm_protocol::setup::{Role, Setup, WORKER_ARGUMENT, descriptor};
use shm_protocol::status::StatusPage;

use super::tap::Tap;
use crate::control::{Control, socket_pair};
use crate::segments;

/// The broker's ends of a new worker.
pub struct Spawned {
    pub pid: Pid,
    pub control: Control,
    pub parcels: OwnedFd,
    pub status: StatusPage,
    /// Its standard output and error, where drivers and the allocator complain. Non-blocking.
    pub output: PipeReader,
    pub tap: Option<Tap>,
}

/// `files` are the descriptors of its role, each with the number that it is to have.
pub fn spawn(program: &Path, setup: &Setup, files: &[(BorrowedFd<'_>, RawFd)]) -> Result<Spawned> {
    let (control, their_control) = Control::new()?;
    let (parcels, their_parcels) = socket_pair(SockType::SeqPacket)?;
    let page = segments::create(StatusPage::LENGTH)?;
    let status = StatusPage::map(&page)?;
    let mut setup_file = File::from(memfd_create(c"setup", MFdFlags::MFD_CLOEXEC)?);
    setup_file.write_all(&postcard::to_stdvec(setup)?)?;
    setup_file.rewind()?;
    let (output, their_output) = std::io::pipe()?;
    fcntl(&output, F_SETFL(OFlag::O_NONBLOCK))?;
    let has_tap = setup.scrutiny.has_tap() && setup.guest.is_none();
    let (tap, their_tap) = has_tap.then(Tap::new).transpose()?.unzip();

    let mut command = Command::new(program);
    command
        .arg0("gmod-rs")
        .args([WORKER_ARGUMENT, setup.role.name()])
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(their_output.try_clone()?)
        .stderr(their_output);
    set_environment(&mut command, setup);

    let mut given = vec![
        (their_control.as_fd(), descriptor::CONTROL),
        (their_parcels.as_fd(), descriptor::PARCELS),
        (setup_file.as_fd(), descriptor::SETUP),
        (page.as_fd(), descriptor::STATUS),
    ];
    given.extend(files);
    given.extend(their_tap.iter().map(|tap| (tap.as_fd(), descriptor::TAP)));
    let pid = Pid::from_raw(
        sandbox::descriptors::spawn(command, &given)?
            .id()
            .try_into()?,
    );
    // When memory runs out, the kernel is to take a worker before anything else of the player's.
    let _ = std::fs::write(format!("/proc/{pid}/oom_score_adj"), "500");
    Ok(Spawned {
        pid,
        control,
        parcels,
        status,
        output,
        tap,
    })
}

fn set_environment(command: &mut Command, setup: &Setup) {
    let policy = Policy::of(setup.role);
    let kept = std::env::vars_os().filter(|(name, _)| {
        name.to_str()
            .is_some_and(|name| policy.keeps_variable(name))
    });
    command.env_clear().envs(kept);
    // SDL would connect before the filter, and a bus can start programs.
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    command.env("DBUS_SYSTEM_BUS_ADDRESS", "disabled:");
    // Mesa probes for Wayland, whose library complains of an unset folder.
    if policy.keeps_variable("WAYLAND_DISPLAY") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        command.env("XDG_RUNTIME_DIR", "/nonexistent");
    }
    if let Some(cache) = &setup.confinement.cache {
        command.env("XDG_CACHE_HOME", cache);
    }
    if setup.role == Role::Render {
        limit_drivers_cache(command, setup.convars.megabytes("cache_shaders_mb"));
    }
}

/// For Mesa and for NVIDIA's driver, unless the player's environment says otherwise.
fn limit_drivers_cache(command: &mut Command, bytes: u64) {
    let settings = match bytes >> 10 {
        0 => [
            ("MESA_SHADER_CACHE_DISABLE", "true".into()),
            ("__GL_SHADER_DISK_CACHE", "0".into()),
        ],
        kilobytes => [
            ("MESA_SHADER_CACHE_MAX_SIZE", format!("{kilobytes}K")),
            ("__GL_SHADER_DISK_CACHE_SIZE", bytes.to_string()),
        ],
    };
    command.envs((settings.into_iter()).filter(|(name, _)| std::env::var_os(name).is_none()));
}
