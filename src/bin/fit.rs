//! Fits the extraction model. `docs/extraction.md` describes the folder of labelled pages.

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [folder, output] => markgate::fit::run(folder.as_ref(), output.as_ref(), false),
        [folder, output, flag] if flag == "--folds" => markgate::fit::run(folder.as_ref(), output.as_ref(), true),
        _ => Err(std::io::Error::other("usage: fit FOLDER WEIGHTS [--folds]")),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
