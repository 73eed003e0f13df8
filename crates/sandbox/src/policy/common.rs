//! Groups of calls that several roles share.

use libc::*;

use super::{Call, Only, allow};

const NAMESPACES: i32 = CLONE_NEWNS
    | CLONE_NEWUSER
    | CLONE_NEWNET
    | CLONE_NEWPID
    | CLONE_NEWIPC
    | CLONE_NEWUTS
    | CLONE_NEWCGROUP;

/// What every worker needs.
#[rustfmt::skip]
pub const BASE: &[Call] = &[
    allow("brk munmap mremap madvise", "the allocator"),
    allow("mmap mprotect", "the allocator, rings and archives").only_bits(2, PROT_EXEC, &[0]),
    allow("exit exit_group", "ending"),
    allow("futex sched_yield", "locks"),
    allow("clock_gettime clock_getres gettimeofday time", "time, where the vDSO does not serve"),
    allow("nanosleep clock_nanosleep restart_syscall", "sleeping, and resuming after a stop"),
    allow("poll ppoll", "waiting for the broker and for doorbells"),
    allow("read write writev", "descriptors that are already open"),
    allow("getrandom", "hash table seeds"),
    allow("getpid gettid", "abort, which signals its own thread"),
    allow("tgkill", "abort, and the script watchdog").only(Only::ThisProcess),
    allow("rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack", "stack overflow handling"),
    allow("recvmsg recvfrom", "orders, parcels, doorbells and datagrams"),
    allow("sendto", "doorbells and the server; never a chosen address").only(Only::Null(4)),
    allow("sendmsg", "reports; on a UDP socket it could carry an address").only(Only::OnControl),
    allow("close", "but a UDP socket must never take a control socket's number").only(Only::NotOnControl),
    allow("fcntl", "checks in std; never F_SETOWN, which sends signals").only(Only::OneOf(1, &[F_GETFD, F_SETFD, F_GETFL])),
    allow("fstat newfstatat statx", "the size of a segment"),
    allow("openat", "content, and settings that libc looks for; Landlock decides which")
        .only_bits(2, O_ACCMODE | O_CREAT | O_TRUNC, &[O_RDONLY]),
];

#[rustfmt::skip]
pub const THREADS: &[Call] = &[
    allow("clone", "a thread, never a process").only_bits(0, CLONE_THREAD | NAMESPACES, &[CLONE_THREAD]),
    allow("set_robust_list rseq", "a new thread's set-up in libc"),
    allow("sched_getaffinity sysinfo", "sizing thread pools and buffers"),
    allow("prctl", "naming threads and mappings").only(Only::OneOf(0, &[PR_SET_NAME, PR_GET_NAME, PR_SET_VMA])),
];

#[rustfmt::skip]
pub const READ_FILES: &[Call] = &[
    allow("pread64 readv lseek", "reading content"),
    allow("getdents64", "listing folders"),
    allow("readlink readlinkat getcwd", "resolving paths"),
];

/// Writing under the one folder that Landlock leaves writable.
#[rustfmt::skip]
pub const WRITE_CACHE: &[Call] = &[
    // Before Linux 6.2, Landlock lets O_RDONLY with O_TRUNC empty any readable file.
    allow("openat", "cache files and devices").only_bits(2, O_ACCMODE, &[O_WRONLY, O_RDWR]),
    allow("pwrite64 fsync fdatasync flock", "writing cache files"),
    allow("mkdir mkdirat rename renameat renameat2 unlink unlinkat", "replacing cache files"),
];

/// What GPU and sound libraries do once they are connected.
#[rustfmt::skip]
pub const DRIVERS: &[Call] = &[
    allow("sendmsg", "the display or sound server; these workers hold no datagram socket"),
    allow("shutdown getsockopt getsockname getpeername", "that same connection"),
    allow("epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2 select pselect6", "event loops"),
    allow("eventfd2 pipe2 timerfd_create timerfd_gettime timerfd_settime", "waking their own threads"),
    allow("dup", "keeping a buffer's descriptor"),
    allow("fcntl", "the same, non-blocking reads and sealed buffers")
        .only(Only::OneOf(1, &[F_DUPFD, F_DUPFD_CLOEXEC, F_SETFL, F_ADD_SEALS, F_GET_SEALS])),
    allow("ioctl", "bytes waiting on the connection").only(Only::OneOf(1, &[FIONREAD as i32])),
    allow("memfd_create", "buffers shared with the server; the monitor sizes them"),
    allow("fallocate", "growing such a buffer; mode 0 cannot shrink a file").only(Only::OneOf(1, &[0])),
    allow("mmap mprotect", "plug-ins that load late").only_bits(2, PROT_WRITE, &[0]),
    allow("access faccessat faccessat2 stat lstat fstatfs statfs getdents", "looking for their files"),
    allow("getuid geteuid getgid getegid uname", "deciding whether to trust the environment"),
    allow("getcpu getrlimit getrusage getpriority sched_getparam sched_getscheduler", "reading their own settings"),
    allow("sched_get_priority_min sched_get_priority_max", "the same"),
    allow("prlimit64", "reading limits").only(Only::Null(2)),
    allow("sched_setaffinity sched_setscheduler", "the calling thread").only(Only::OneOf(0, &[0])),
];
