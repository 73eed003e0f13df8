//! The console commands that stand in for the mouse and the keyboard.

use shm_protocol::observation::Stimulus;
use tier::convars::parse_number;
use tier::keys::Key;

pub fn stimuli(command: &str, arguments: &[String]) -> Result<Vec<Stimulus>, String> {
    let word = |place: usize| arguments.get(place).map_or("", String::as_str);
    let number = |place| {
        let number = parse_number(word(place));
        number.ok_or_else(|| format!("{command} takes numbers, and \"{}\" is none", word(place)))
    };
    Ok(match command {
        "input_cursor" => vec![Stimulus::Cursor([number(0)?, number(1)?].into())],
        "input_wheel" => vec![Stimulus::Wheel(number(0)? as i32)],
        "input_text" => vec![Stimulus::Text(arguments.join(" "))],
        _ => {
            let key = Key::from_name(word(0));
            let key = key.ok_or("there is no such key; keys have the names that bind takes")?;
            match word(1) {
                "" => vec![Stimulus::Key(key, true), Stimulus::Key(key, false)],
                _ => vec![Stimulus::Key(key, number(1)? != 0.0)],
            }
        }
    })
}
