//! `markgate convert`: one page in, its Markdown out.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use url::Url;

use super::{Error, converter, print, print_json, read_config, read_input, site};
use crate::convert::DroppedPart;
use crate::serve::is_markdown;
use crate::{Markdown, Metadata, Page};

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
    /// In place of the Markdown, list what extraction dropped, why, and a selector that would keep it
    #[arg(long)]
    explain: bool,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<Vec<DroppedPart>>,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    let config = read_config(arguments.config.as_deref())?;
    let site = site(&config, arguments.url.as_ref());
    let page = arguments.url.clone().map_or_else(Page::new, |url| Page::new().url(url));
    let converter = converter(site, arguments.no_extract, arguments.no_frontmatter)?;

    let input = read_input(&arguments.file)?;
    let native = is_markdown(&arguments.file);
    if native && !arguments.json && !arguments.explain {
        return print(|out| out.write_all(&input));
    }
    let markdown = if native { converter.native(&input) } else { converter.convert(&input, &page) };
    let dropped = arguments.explain.then(|| if native { Vec::new() } else { converter.explain(&input, &page) });
    if !arguments.json {
        return print(|out| match &dropped {
            Some(dropped) => write_explanation(out, &markdown, dropped),
            None => out.write_all(markdown.as_str().as_bytes()),
        });
    }

    let report = Report {
        markdown: markdown.as_str(),
        tokens: markdown.tokens(),
        words: markdown.words(),
        characters: markdown.characters(),
        source: site.source_name(markdown.source()),
        signal: markdown.quality().as_str(),
        metadata: markdown.metadata(),
        dropped,
    };
    print_json(&report)
}

fn write_explanation(out: &mut dyn Write, markdown: &Markdown, dropped: &[DroppedPart]) -> io::Result<()> {
    let (kept, source) = (markdown.tokens(), markdown.source().as_str());
    let lost: usize = dropped.iter().map(|part| part.tokens).sum();
    writeln!(out, "Kept {kept} tokens ({source}). Dropped {lost} tokens in {} parts.", dropped.len())?;
    for DroppedPart { tokens, reason, selector, excerpt } in dropped {
        writeln!(out, "\n{tokens:>6} tokens  {reason}\n{:15}{excerpt:?}\n{:15}keep: {selector}", "", "")?;
    }
    Ok(())
}
