//! `markgate serve`: the URL proxy.

use super::{Error, read_file};
use crate::config::Config;
use crate::serve::{self, Settings};

pub(super) fn run(settings: Settings) -> Result<(), Error> {
    let path = settings.config_file();
    let json = path.as_deref().map(read_file).transpose()?.unwrap_or_default();
    let config = Config::parse_under(&json, &settings.overrides()).map_err(|cause| match path {
        Some(path) => Error::Config { path, cause },
        None => Error::Defaults(cause),
    })?;
    let runtime = tokio::runtime::Runtime::new().map_err(Error::Runtime)?;
    Ok(runtime.block_on(serve::run(settings, config))?)
}
