//! Standard output.

use std::io::{self, Write};

use super::error::Error;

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
