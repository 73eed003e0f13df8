//! The mixer: the sound device, and content read-only.

use super::common::{BASE, DRIVERS, READ_FILES, THREADS};
use super::{Call, Policy, Refusal, allow};

#[rustfmt::skip]
pub const AUDIO: Policy = Policy {
    environment: &[
        "XDG_RUNTIME_DIR", "HOME", "LD_LIBRARY_PATH", "SDL_*", "PULSE_*", "PIPEWIRE_*", "ALSA_*",
        "SPA_*",
    ],
    reads_content: true,
    reads: &[
        // Sound libraries and their settings.
        "/usr", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/alsa", "/etc/asound.conf",
        "/etc/pulse", "/etc/pipewire", "$HOME/.asoundrc", "$HOME/.config/pipewire",
        "$HOME/.config/alsa", "$HOME/.pulse", "/proc/asound",
        // Which instructions their mixers may use.
        "/proc/cpuinfo", "/sys/devices/system/cpu",
        // How a client proves itself to the sound server.
        "$HOME/.config/pulse", "$XDG_RUNTIME_DIR/pulse", "/etc/machine-id", "/etc/passwd",
        "/etc/group", "/etc/nsswitch.conf", "$HOME/.pulse-cookie", "$PULSE_COOKIE", "/dev/urandom",
    ],
    devices: &["/dev/snd"],
    memory_mb: 4096,
    // PulseAudio's client shares a memfd of 64 MiB.
    file_size_mb: 256,
    calls: &[BASE, THREADS, READ_FILES, DRIVERS, OWN],
    refusal: Refusal::Fail,
};

#[rustfmt::skip]
const OWN: &[Call] = &[
    allow("ioctl", "ALSA's streams and controls").only_bits(1, 0xff00, &[0x4100, 0x5500]),
    allow("ioctl", "ALSA's timers; the rest of their group is the terminal's").only_bits(1, 0xfff0, &[0x54a0]),
    allow("semop semtimedop", "ALSA's software mixer"),
    allow("mlock munlock", "PipeWire's buffers"),
];
