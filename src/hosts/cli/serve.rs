//! `markgate serve`: the URL proxy.

use super::outcome::Error;
use super::source::read_file;
use crate::gateway::config::Config;
use crate::hosts::serve::{self, Settings};

pub(super) fn run(settings: Settings) -> Result<(), Error> {
    let path = settings.config_file();
    let json = path.as_deref().map(read_file).transpose()?.unwrap_or_default();
    let config = Config::parse_under(&json, &settings.overrides()).map_err(|cause| match path {
        Some(path) => Error::Config { path, cause },
        None => Error::Defaults(cause),
    })?;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    let runtime = tokio::runtime::Runtime::new().map_err(Error::Runtime)?;
    Ok(runtime.block_on(serve::run(settings, config))?)
}

/// Left to itself, glibc keeps freed blocks of up to 32 MB for the thread that had them. In a burst of large pages that
/// came to 440 MiB beyond what the server held.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn return_large_blocks() {
    // SAFETY: `mallopt` takes no pointer, and no other thread has been started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 512 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}
