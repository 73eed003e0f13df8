//! A Lua realm: content read-only, what scripts store, the cache of servers' Lua files, no sockets.

use libc::PROT_WRITE;

use super::common::{BASE, READ_FILES, THREADS, WRITE_CACHE};
use super::{Call, Only, Policy, Refusal, allow};

pub const REALM: Policy = Policy {
    environment: &["TZ"],
    reads_content: true,
    // For os.date, and the fonts that text is measured in.
    reads: &[
        "/etc/localtime",
        "/usr/share/zoneinfo",
        "/usr/share/fonts",
        "/usr/local/share/fonts",
        "/run/host/fonts",
    ],
    devices: &[],
    memory_mb: 8192,
    file_size_mb: 4096,
    calls: &[BASE, THREADS, READ_FILES, WRITE_CACHE, OWN],
    refusal: Refusal::Kill,
};

#[rustfmt::skip]
const OWN: &[Call] = &[
    allow("mmap mprotect", "the JIT's code, never writable and executable at once").only_bits(2, PROT_WRITE, &[0]),
    allow("timer_create timer_settime timer_delete", "the script watchdog"),
    allow("rmdir", "file.Delete of a folder; Landlock decides where"),
    allow("access faccessat faccessat2 stat lstat geteuid", "SQLite, looking for its journal"),
    // The header has the database's size, so a file that stays longer is still sound.
    allow("ftruncate fchown fchmod", "SQLite; a real one could shrink a ring").only(Only::Pretend),
];
