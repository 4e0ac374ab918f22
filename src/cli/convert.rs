//! `markgate convert`: one page in, its Markdown out.

use std::path::{Path, PathBuf};

use serde::Serialize;
use url::Url;

use super::{Error, print, read_config, read_input};
use crate::config::{Config, Site};
use crate::{Converter, Metadata, Page};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An HTML file, or `-` for standard input. A .md or .markdown file passes unchanged
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The page's address: makes links absolute, and picks among the configuration's `sites`
    #[arg(long)]
    url: Option<Url>,
    /// The filter's JSON configuration
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Convert the whole page, not only its main content
    #[arg(long)]
    no_extract: bool,
    /// Leave out the YAML front matter
    #[arg(long)]
    no_frontmatter: bool,
    /// Print JSON: the Markdown with its counts, source, grade and metadata
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    markdown: &'a str,
    tokens: usize,
    words: usize,
    characters: usize,
    source: &'a str,
    signal: &'a str,
    metadata: &'a Metadata,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    let config = match &arguments.config {
        Some(path) => read_config(path)?,
        None => Config::parse(b"").map_err(Error::Defaults)?,
    };
    let (site, page) = match &arguments.url {
        Some(url) => (config.site(url.authority(), url.path()), Page::new().url(url.clone())),
        None => (config.site("", ""), Page::new()),
    };
    let converter = converter(site, arguments)?;

    let input = read_input(&arguments.file)?;
    let native = is_markdown(&arguments.file);
    if native && !arguments.json {
        return print(|out| out.write_all(&input));
    }
    let markdown = if native { converter.native(&input) } else { converter.convert(&input, &page) };
    if !arguments.json {
        return print(|out| out.write_all(markdown.as_str().as_bytes()));
    }

    let report = Report {
        markdown: markdown.as_str(),
        tokens: markdown.tokens(),
        words: markdown.words(),
        characters: markdown.characters(),
        source: site.source_name(markdown.source()),
        signal: markdown.quality().as_str(),
        metadata: markdown.metadata(),
    };
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, &report)?;
        writeln!(out)
    })
}

/// The site's converter, with the flags laid over its options.
fn converter(site: &Site, arguments: &Arguments) -> Result<Converter, Error> {
    let mut options = site.options.clone();
    if arguments.no_extract {
        options.extract = None;
    }
    if arguments.no_frontmatter {
        options.frontmatter = None;
    }
    Ok(Converter::builder(options).min_content_tokens(site.min_content_tokens).build()?)
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["md", "markdown"].iter().any(|name| extension.eq_ignore_ascii_case(name)))
}
