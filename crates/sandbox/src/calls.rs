//! Which system calls a worker can make: turns a role's table into seccomp filters.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use syscalls::Sysno;

use crate::policy::{Call, Only, Refusal};
use crate::{Error, Grants, Policy};

/// For each call, the alternatives that allow it. None at all allows it whatever its arguments.
type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// Whether this machine has a system call of that name.
pub fn is_call(name: &str) -> bool {
    number(name).is_some()
}

fn number(name: &str) -> Option<i64> {
    name.parse::<Sysno>().ok().map(|call| call.id().into())
}

pub(crate) fn check_support() -> Result<(), Error> {
    let action = libc::SECCOMP_RET_USER_NOTIF;
    // SAFETY: the kernel only reads `action`.
    let answer = unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_GET_ACTION_AVAIL,
            0,
            &raw const action,
        )
    };
    nix::Error::result(answer).map_err(Error::during("seccomp filters are unavailable"))?;
    Ok(())
}

impl Policy {
    /// Filters the calls of every thread, and returns the listener for a [`crate::monitor`]. Until
    /// one runs, a refused call blocks.
    ///
    /// A process can have only one listener, and some containers have taken it. There the result
    /// is `None`, and the kernel itself refuses, without a name for the log.
    pub fn restrict_calls(&self, grants: &Grants) -> Result<Option<OwnedFd>, Error> {
        let allowed = self
            .rules(grants)
            .map_err(Error::during("building the filter"))?;
        // clone3 keeps its flags where a filter cannot read them. ENOSYS makes libc use clone.
        let absent = Rules::from([(libc::SYS_clone3, Vec::new())]);
        let enosys = SeccompAction::Errno(libc::ENOSYS as u32);
        install(&compile(absent, SeccompAction::Allow, enosys)?)?;
        let calls = self.calls.iter().copied().flatten();
        let pretended = calls.filter(|call| matches!(call.only, Only::Pretend));
        let pretended = pretended.flat_map(|call| call.names.split_whitespace().filter_map(number));
        let pretended = Rules::from_iter(pretended.map(|call| (call, Vec::new())));
        if !pretended.is_empty() {
            let success = SeccompAction::Errno(0);
            install(&compile(pretended, SeccompAction::Allow, success)?)?;
        }

        let refusal = match self.refusal {
            Refusal::Kill => SeccompAction::KillProcess,
            Refusal::Fail => SeccompAction::Errno(libc::EPERM as u32),
        };
        let program = compile(allowed, refusal.clone(), SeccompAction::Allow)?;
        match install_with_listener(&program, refusal.into()) {
            Ok(listener) => Ok(Some(listener)),
            Err(error) if error.raw_os_error() == Some(libc::EBUSY) => {
                install(&program).map(|()| None)
            }
            Err(error) => Err(Error::during("seccomp")(error)),
        }
    }

    fn rules(&self, grants: &Grants) -> Result<Rules, seccompiler::BackendError> {
        let mut rules = Rules::new();
        let mut unconditional: Vec<i64> = Vec::new();
        for Call { names, only, .. } in self.calls.iter().copied().flatten() {
            // Newer architectures lack the older calls.
            for call in names.split_whitespace().filter_map(number) {
                let is_unconditional = match only {
                    // The filter that pretends overrules this one, unless this one kills.
                    Only::Always | Only::Pretend => true,
                    Only::NotOnControl => grants.control.is_empty(),
                    _ => false,
                };
                if is_unconditional {
                    unconditional.push(call);
                    continue;
                }
                for conditions in alternatives(only, &grants.control)? {
                    rules
                        .entry(call)
                        .or_default()
                        .push(SeccompRule::new(conditions)?);
                }
            }
        }
        unconditional.extend(grants.extra_calls.iter().filter_map(|name| number(name)));
        rules.extend(unconditional.into_iter().map(|call| (call, Vec::new())));
        Ok(rules)
    }
}

fn alternatives(
    only: &Only,
    control: &[RawFd],
) -> Result<Vec<Vec<SeccompCondition>>, seccompiler::BackendError> {
    use SeccompCmpOp::{Eq, Lt, MaskedEq, Ne};
    // The kernel ignores the upper half of an `int` argument, so the filter must too.
    let int = |at, test, value: i64| {
        SeccompCondition::new(at, SeccompCmpArgLen::Dword, test, u64::from(value as u32))
    };
    let any_of = |at, test: SeccompCmpOp, values: &mut dyn Iterator<Item = i64>| {
        values
            .map(|value| Ok(vec![int(at, test.clone(), value)?]))
            .collect()
    };
    let sockets = control;
    let control = &mut control.iter().map(|&fd| i64::from(fd));
    match *only {
        Only::Always | Only::Pretend => Ok(Vec::new()),
        Only::OneOf(at, values) => any_of(at, Eq, &mut values.iter().map(|&v| v.into())),
        Only::Masked { at, mask, values } => {
            let test = MaskedEq(u64::from(mask as u32));
            any_of(at, test, &mut values.iter().map(|&v| v.into()))
        }
        Only::Null(at) => Ok(vec![vec![SeccompCondition::new(
            at,
            SeccompCmpArgLen::Qword,
            Eq,
            0,
        )?]]),
        Only::Below(at, limit) => Ok(vec![vec![int(at, Lt, limit.into())?]]),
        Only::All(parts) => parts.iter().try_fold(vec![Vec::new()], |before, part| {
            let choices = alternatives(part, sockets)?;
            let extended = |first| choices.iter().map(move |next| [first, &next[..]].concat());
            Ok(before
                .iter()
                .map(Vec::as_slice)
                .flat_map(extended)
                .collect())
        }),
        Only::ThisProcess => Ok(vec![vec![int(0, Eq, std::process::id().into())?]]),
        Only::OnControl => any_of(0, Eq, control),
        Only::NotOnControl => Ok(vec![
            control.map(|fd| int(0, Ne, fd)).collect::<Result<_, _>>()?,
        ]),
    }
}

fn compile(
    rules: Rules,
    otherwise: SeccompAction,
    matched: SeccompAction,
) -> Result<BpfProgram, Error> {
    (std::env::consts::ARCH.try_into())
        .and_then(|machine| SeccompFilter::new(rules, otherwise, matched, machine))
        .and_then(BpfProgram::try_from)
        .map_err(Error::during("building the filter"))
}

fn install(program: &BpfProgram) -> Result<(), Error> {
    seccompiler::apply_filter_all_threads(program).map_err(Error::during("seccomp"))
}

/// seccompiler has no action for notifying a listener, so this rewrites the program's refusals.
fn install_with_listener(program: &BpfProgram, refusal: u32) -> io::Result<OwnedFd> {
    const RETURN: u16 = (libc::BPF_RET | libc::BPF_K) as u16;
    let mut steps: Vec<libc::sock_filter> = (program.iter())
        .map(|step| libc::sock_filter {
            code: step.code,
            jt: step.jt,
            jf: step.jf,
            k: if (step.code, step.k) == (RETURN, refusal) {
                libc::SECCOMP_RET_USER_NOTIF
            } else {
                step.k
            },
        })
        .collect();
    let filter = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let flags = libc::SECCOMP_FILTER_FLAG_TSYNC
        | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH
        | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: `filter` describes `steps`, which the kernel copies during the call.
    let fd = nix::Error::result(unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const filter,
        )
    })?;
    // SAFETY: with NEW_LISTENER, the result is a new descriptor.
    Ok(unsafe { OwnedFd::from_raw_fd(fd as RawFd) })
}
