//! The command line: a file for each command, and here what they share.

mod convert;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::OptionError;
use crate::config::{Config, ConfigError};

/// HTML to Markdown, by the same converter as the markgate proxy filter.
#[derive(Parser)]
#[command(name = "markgate", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Convert a page, and print its Markdown
    Convert(convert::Arguments),
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot read standard input: {0}")]
    Stdin(io::Error),
    #[error("cannot write to standard output: {0}")]
    Stdout(io::Error),
    #[error("{}: {cause}", path.display())]
    Config { path: PathBuf, cause: ConfigError },
    #[error("the default configuration: {0}")]
    Defaults(ConfigError),
    #[error(transparent)]
    Options(#[from] OptionError),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Convert(arguments) => convert::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // A reader such as `head` has all that it wanted.
        Err(Error::Stdout(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            // Some causes, such as a bad regular expression, describe themselves over several lines.
            let message = error.to_string().lines().map(str::trim).collect::<Vec<_>>().join(" ");
            // With standard error closed too, only the exit code is left to tell.
            let _ = writeln!(io::stderr(), "markgate: {message}");
            ExitCode::FAILURE
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })
}

/// Reads a file, or standard input for `-`.
fn read_input(path: &Path) -> Result<Vec<u8>, Error> {
    if path != Path::new("-") {
        return read_file(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(Error::Stdin)?;
    Ok(bytes)
}

fn read_config(path: &Path) -> Result<Config, Error> {
    Config::parse(&read_file(path)?).map_err(|cause| Error::Config { path: path.into(), cause })
}

/// Writes to standard output, where `print!` would panic on a closed pipe.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::Stdout)
}
