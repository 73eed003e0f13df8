//! This very program on an emulated processor without AVX2.

use std::io::ErrorKind;
use std::process::Command;

use physics::Unavailable;

use super::*;

const INSIDE: &str = "PHYSICS_TEST_IS_EMULATED";
const NAME: &str = "old_processor::a_processor_without_avx2_gets_a_message";

#[test]
fn a_processor_without_avx2_gets_a_message() {
    if std::env::var_os(INSIDE).is_some() {
        assert_eq!(World::new(1, STEP).err(), Some(Unavailable::Processor));
        assert!(Shape::sphere(1.0).is_none());
        return println!("{}", Unavailable::Processor);
    }
    // The first has no AVX at all, so a static initialiser of Jolt's would kill it.
    for processor in ["Nehalem", "IvyBridge"] {
        let mut qemu = Command::new("qemu-x86_64");
        qemu.args(["-cpu", processor])
            .arg(std::env::current_exe().unwrap());
        let output = match qemu.args([NAME, "--nocapture"]).env(INSIDE, "1").output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return eprintln!("skipped: {NAME} needs qemu-user");
            }
            output => output.unwrap(),
        };
        let has_message = String::from_utf8_lossy(&output.stdout).contains("lacks AVX2");
        assert!(output.status.success() && has_message, "{output:?}");
    }
}
