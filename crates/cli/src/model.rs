//! The arguments of `gmod-rs model`.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};

#[derive(Debug, Args)]
pub struct ModelJob {
    /// A mounted model, or the path of a .mdl file
    path: String,
    /// A sequence's name, activity or number
    #[arg(long, value_name = "S")]
    sequence: Option<String>,
    /// Set a pose parameter. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pose: Vec<[String; 2]>,
    /// Set a flex controller, from 0 to 1. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    flex: Vec<[String; 2]>,
    /// Where to look from, in degrees from the front: YAW, or YAW,PITCH, or YAW,PITCH,ZOOM,HEIGHT
    #[arg(long, value_name = "YAW", allow_hyphen_values = true)]
    view: Option<String>,
    /// Show this many moments of the sequence side by side
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    strip: Option<u8>,
}

fn setting(text: &str) -> Result<[String; 2], String> {
    let pair = text
        .rsplit_once('=')
        .filter(|it| it.1.parse::<f32>().is_ok());
    let (name, value) = pair.ok_or("a setting is like move_x=0.5")?;
    Ok([name, value].map(str::to_owned))
}

impl ModelJob {
    /// Its mounted path, and for a file on disk the folder that must be mounted for that.
    pub fn locate(&self) -> (String, Option<PathBuf>) {
        let on_disk = Path::new(&self.path).canonicalize().ok();
        let Some(file) = on_disk.filter(|it| it.is_file()) else {
            return (self.path.clone(), None);
        };
        let is_top = |it: &&Path| {
            it.file_name()
                .is_some_and(|it| it.eq_ignore_ascii_case("models"))
        };
        let top = file.ancestors().find(is_top).unwrap_or(&file);
        let root = top.parent().unwrap_or(top);
        let path = file.strip_prefix(root).unwrap_or(&file);
        (path.to_string_lossy().into_owned(), Some(root.into()))
    }

    /// As the `model` command takes them.
    pub fn settings(self) -> Vec<Vec<String>> {
        let mut settings = Vec::new();
        let mut add =
            |name: &str, values: &[String]| settings.push([&[name.into()], values].concat());
        self.sequence
            .into_iter()
            .for_each(|it| add("sequence", &[it]));
        self.pose.iter().for_each(|it| add("pose", it));
        self.flex.iter().for_each(|it| add("flex", it));
        (self.view.iter())
            .for_each(|it| add("view", &Vec::from_iter(it.split(',').map(Into::into))));
        self.strip
            .iter()
            .for_each(|it| add("strip", &[it.to_string()]));
        settings
    }
}
