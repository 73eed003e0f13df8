//! Keeps Jolt's code from a processor that cannot run it.

use std::sync::OnceLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error(
        "Physics is off: this processor lacks AVX2 (or FMA, F16C, BMI1 or LZCNT). The game \
         goes on, but the ragdolls and props that this computer would simulate stand still"
    )]
    Processor,
    #[error("Physics is off: Jolt was built with other settings than the game. Build both anew")]
    Build,
}

/// Prepares Jolt, once. No other call into it is made unless this succeeds.
pub fn start() -> Result<(), Unavailable> {
    static OUTCOME: OnceLock<Result<(), Unavailable>> = OnceLock::new();
    *OUTCOME.get_or_init(|| {
        #[cfg(target_arch = "x86_64")]
        if !x86::is_capable() {
            return Err(Unavailable::Processor);
        }
        // SAFETY: the processor has the instructions, and this runs once.
        let is_matched = unsafe { crate::jolt::physics_start() };
        is_matched.then_some(()).ok_or(Unavailable::Build)
    })
}

/// Jolt's static initialisers use AVX too, and run before `main`. They are the executable's only
/// initialisers of default priority, bar the C runtime's optional `frame_dummy`, and linkers put
/// those after every numbered one. So the last numbered one can strike them from the table.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::is_x86_feature_detected as has;

    type Initialiser = extern "C" fn();
    const PAGE: usize = 4096;

    #[used]
    #[unsafe(link_section = ".init_array.65000")]
    static GUARD: Initialiser = skip_initialisers;

    unsafe extern "C" {
        static mut __init_array_start: [Initialiser; 0];
        static mut __init_array_end: [Initialiser; 0];
    }

    pub fn is_capable() -> bool {
        let has_bits = has!("bmi1") && has!("lzcnt") && has!("popcnt");
        has!("avx2") && has!("fma") && has!("f16c") && has_bits
    }

    extern "C" fn nothing() {}

    extern "C" fn skip_initialisers() {
        if is_capable() {
            return;
        }
        let (start, end) = (&raw mut __init_array_start, &raw mut __init_array_end);
        let page = start.with_addr(start.addr() / PAGE * PAGE);
        let length = end.addr() - page.addr();
        let count = (end.addr() - start.addr()) / size_of::<Initialiser>();
        // SAFETY: the linker bounds the table with these symbols, and the loader has made its pages
        // read-only. There is one thread, and the C library reads each entry as it comes to it.
        unsafe {
            if libc::mprotect(page.cast(), length, libc::PROT_READ | libc::PROT_WRITE) == 0 {
                // The entries up to this one have run, so all may go.
                for entry in 0..count {
                    let entry = start.cast::<Initialiser>().add(entry);
                    entry.write_volatile(nothing);
                }
                libc::mprotect(page.cast(), length, libc::PROT_READ);
            }
        }
    }
}
