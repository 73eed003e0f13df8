//! The renderer: the display, the GPU, content read-only, and its shader cache.

use super::common::{BASE, DRIVERS, READ_FILES, THREADS, WRITE_CACHE};
use super::{Call, Policy, Refusal, allow};

#[rustfmt::skip]
pub const RENDER: Policy = Policy {
    environment: &[
        "DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE",
        "XDG_CURRENT_DESKTOP", "XDG_DATA_DIRS", "XCURSOR_*", "XKB_*", "HOME", "LANG", "LC_*",
        "LD_LIBRARY_PATH", "SDL_*", "WGPU_*", "VK_*", "MESA_*", "LP_*", "RADV_*", "DRI_PRIME",
        "AMD_*", "ACO_*", "ANV_*", "INTEL_*", "NVK_*", "__GL_*", "__NV_*", "__VK_*", "XMODIFIERS",
    ],
    reads_content: true,
    reads: &[
        // Drivers and their settings.
        "/usr", "/lib", "/lib64", "/opt/amdgpu", "/opt/amdgpu-pro", "/nix/store",
        "/run/opengl-driver", "/etc/ld.so.cache", "/etc/vulkan", "/etc/glvnd", "/etc/drirc",
        "/etc/nvidia", "/etc/egl", "/etc/xdg/vulkan", "$HOME/.drirc", "$HOME/.nv/nvidia-application-profiles-rc",
        // What they ask about the machine.
        "/sys/devices", "/sys/dev/char", "/sys/bus/pci", "/sys/class/drm", "/sys/module/nvidia*",
        "/sys/bus/platform", "/sys/kernel/mm/transparent_hugepage", "/proc/sys/vm/mmap_min_addr",
        "/proc/cpuinfo", "/proc/meminfo", "/proc/modules", "/proc/devices", "/proc/driver/nvidia",
        "/proc/self", "/dev/urandom",
        // The fonts outside /usr that text falls back on.
        "/run/host/fonts",
        // The display's key, cursors and the fonts of window decorations.
        "$XAUTHORITY", "$HOME/.Xauthority", "$HOME/.icons", "$HOME/.local/share/icons", "/etc/fonts",
        // Keyboard layouts and dead keys.
        "/etc/xkb", "$HOME/.config/xkb", "$HOME/.XCompose",
    ],
    devices: &["/dev/dri", "/dev/nvidia*", "/dev/dxg", "/dev/null"],
    memory_mb: 32768,
    file_size_mb: 1024,
    calls: &[BASE, THREADS, READ_FILES, WRITE_CACHE, DRIVERS, OWN],
    refusal: Refusal::Fail,
};

#[rustfmt::skip]
const OWN: &[Call] = &[
    // Bits 8 to 15 of a request name its driver.
    allow("ioctl", "DRM, dma-buf, sync files, NVIDIA's two devices and WSL's")
        .only_bits(1, 0xff00, &[0x6400, 0x6200, 0x3e00, 0x4600, 0x6d00, 0x4700]),
    allow("mmap mprotect", "shader compilers' code"),
];
