//! Why a command fails.

use std::io;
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
