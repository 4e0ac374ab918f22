//! `markgate check`: reads a configuration just as the filter does at start-up.

use std::io::{self, Write};
use std::path::PathBuf;

use super::outcome::{Error, print};
use super::source::read_config;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The filter's JSON configuration
    file: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    for warning in read_config(Some(&arguments.file))?.warnings {
        // The verdict below still tells, if standard error is closed.
        let _ = writeln!(io::stderr(), "markgate: warning: {}: {warning}", arguments.file.display());
    }
    print(|out| writeln!(out, "{}: valid", arguments.file.display()))
}
