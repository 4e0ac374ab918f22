//! `markgate check`: reads a configuration just as the filter does at start-up.

use std::path::PathBuf;

use super::{Error, print, read_config};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The filter's JSON configuration
    file: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    read_config(Some(&arguments.file))?;
    print(|out| writeln!(out, "{}: valid", arguments.file.display()))
}
