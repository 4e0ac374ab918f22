//! How a command ends: with what it prints, or with why it fails.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::OptionError;
use crate::gateway::config::ConfigError;
use crate::gateway::http::Refusal;
use crate::hosts::serve::{FetchError, ServeError};

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot read standard input: {0}")]
    Stdin(io::Error),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),
    #[error("{}: {cause}", path.display())]
    Config { path: PathBuf, cause: ConfigError },
    #[error("{0}")]
    Defaults(ConfigError),
    #[error("cannot write {}: {cause}", path.display())]
    Output { path: PathBuf, cause: io::Error },
    #[error("{text} is not a URL: {cause}")]
    Url { text: String, cause: url::ParseError },
    #[error("cannot fetch {url}: {cause}")]
    Fetch { url: String, cause: FetchError },
    #[error("cannot start the network runtime: {0}")]
    Runtime(io::Error),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Options(#[from] OptionError),
    #[error(transparent)]
    Serve(#[from] ServeError),
}

pub(super) fn print_json(report: &impl serde::Serialize) -> Result<(), Error> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, report)?;
        writeln!(out)
    })
}

/// Writes to standard output, where `print!` would panic on a closed pipe.
pub(super) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::Stdout)
}
