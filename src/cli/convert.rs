//! `markgate convert`: one page in, its Markdown out.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use url::Url;

use super::{Error, converter, format_of, print, print_json, read_config, read_input, site};
use crate::convert::DroppedPart;
use crate::http::Format;
use crate::pipeline::Input;
use crate::{Markdown, Metadata};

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
    let converter = converter(site, arguments.no_extract, arguments.no_frontmatter)?;

    let body = read_input(&arguments.file)?;
    let input = Input { format: format_of(&arguments.file), content_type: "", url: arguments.url.as_ref() };
    let converted = input.read(&converter, &body);
    let markdown = &converted.markdown;
    let explain = || if input.format == Format::Html { converter.explain(&body, &input.page()) } else { Vec::new() };
    let dropped = arguments.explain.then(explain);
    if !arguments.json {
        return print(|out| match &dropped {
            Some(dropped) => write_explanation(out, markdown, dropped),
            None => out.write_all(converted.bytes()),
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
