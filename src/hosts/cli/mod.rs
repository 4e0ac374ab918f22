//! The command line, with a file for each command.

mod audit;
mod check;
mod convert;
mod outcome;
mod serve;
mod source;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::hosts::serve::Settings;
use outcome::Error;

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
