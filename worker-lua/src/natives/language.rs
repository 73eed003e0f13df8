//! The phrases of the mounted games and addons.

use formats::keyvalues::{KeyValues, Options};

use super::Library;
use super::tree::Tree;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[("engine.load_phrases", load_phrases)];

/// Leaves them as the tree, by key in lower case: the chosen language's over the English ones.
fn load_phrases(call: &mut Call<'_>) -> Outcome {
    let (vfs, mut phrases) = (&call.host.files.vfs, Tree::default());
    let contents = |folder: &str, pattern: &str| {
        let names = vfs.find(&format!("{folder}/{pattern}")).files.into_iter();
        Vec::from_iter(names.filter_map(|name| vfs.read(&format!("{folder}/{name}")).ok()))
    };
    let options = Options {
        escapes: true,
        ..Options::default()
    };
    for folder in ["resource", "resource/language"] {
        for bytes in contents(folder, "*_english.txt") {
            let file = KeyValues::parse_with(&bytes, options).unwrap_or_default();
            let tokens = file.block("lang").and_then(|it| it.block("tokens"));
            for (key, phrase) in tokens.into_iter().flat_map(KeyValues::pairs) {
                phrases.set(&key.to_ascii_lowercase(), phrase);
            }
        }
    }
    let chosen = Some(call.game.convars.text("gmod_language")).filter(|it| *it != "en");
    for language in ["en"].into_iter().chain(chosen) {
        for bytes in contents(&format!("resource/localization/{language}"), "*.properties") {
            for (key, phrase) in formats::properties::parse(&bytes) {
                phrases.set(&key.to_ascii_lowercase(), phrase.as_str());
            }
        }
    }
    call.host.tree = phrases;
    Ok(())
}
