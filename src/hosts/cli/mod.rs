//! The command line: a file for each command, and here what they share.

mod audit;
mod check;
mod convert;
mod serve;
mod source;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use url::Url;

use crate::gateway::config::{Config, ConfigError, Site};
use crate::gateway::http::Refusal;
use crate::hosts::serve::{FetchError, ServeError, Settings};
use crate::{Converter, OptionError};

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
    /// Compare a page's bytes and tokens before and after conversion
    Audit(audit::Arguments),
    /// Validate a configuration
    Check(check::Arguments),
    /// Fetch and convert any URL over HTTP, with a browser for JavaScript pages and a cache
    Serve(Box<Settings>),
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

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Audit(arguments) => audit::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Serve(settings) => serve::run(*settings),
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

/// With no file, the defaults.
fn read_config(path: Option<&Path>) -> Result<Config, Error> {
    let Some(path) = path else { return Config::parse(b"").map_err(Error::Defaults) };
    Config::parse(&read_file(path)?).map_err(|cause| Error::Config { path: path.into(), cause })
}

fn site<'a>(config: &'a Config, url: Option<&Url>) -> &'a Site {
    let (host, path) = url.map(|url| (url.host_str().unwrap_or_default(), url.path())).unwrap_or_default();
    config.site(host, path)
}

/// The site's converter, with the flags laid over its options.
fn converter(site: &Site, no_extract: bool, no_frontmatter: bool) -> Result<Converter, Error> {
    let mut options = site.options.clone();
    options.extract.take_if(|_| no_extract);
    options.frontmatter.take_if(|_| no_frontmatter);
    let builder = Converter::builder(options).min_content_tokens(site.min_content_tokens);
    Ok(builder.max_page_bytes(site.max_html_bytes).build()?)
}

fn print_json(report: &impl serde::Serialize) -> Result<(), Error> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, report)?;
        writeln!(out)
    })
}

/// Writes to standard output, where `print!` would panic on a closed pipe.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    write(&mut stdout).and_then(|()| stdout.flush()).map_err(Error::Stdout)
}
