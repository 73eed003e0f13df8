//! Tells the broker, while it records, what the player did before each user command.

use glam::Vec3;
use shm_protocol::control::Report;
use shm_protocol::feed::UserCommand;
use shm_protocol::input::Input;
use shm_protocol::observation::Deed;

#[derive(Default)]
pub(crate) struct Recorder {
    last_angles: Option<Vec3>,
    /// The commands of a console line whose end has yet to come.
    pub gathered: Option<Vec<Vec<String>>>,
}

impl Recorder {
    /// The mouse is recorded by where it pointed the view.
    pub fn input(&self, input: &Input, commands_made: u32) {
        let deed = match *input {
            Input::Key(key, down) => Deed::Key(key, down),
            Input::ReleaseAll => Deed::ReleaseAll,
            _ => return,
        };
        runtime::report(Report::Deed(commands_made, deed));
    }

    pub fn command(&mut self, command: &UserCommand) {
        if self.last_angles.replace(command.angles) != Some(command.angles) {
            let before = command.number.wrapping_sub(1);
            runtime::report(Report::Deed(before, Deed::Aim(command.angles)));
        }
    }
}
