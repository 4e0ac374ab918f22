//! `markgate convert`: one page in, its Markdown out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use url::Url;

use super::outcome::{Error, print, print_json};
use super::source::{self, converter, read_config, site};
use crate::convert::explain::DroppedPart;
use crate::gateway::answer::{Answer, AnswerRequest};
use crate::gateway::http::{Budget, Figures, Format, Refusal, Variant};
use crate::{Metadata, Request, View};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An HTML file, an http or https URL, or `-` for standard input. A .md or .markdown file passes unchanged
    #[arg(default_value = "-", value_name = "FILE|URL")]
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
    #[arg(long, conflicts_with_all = ["view", "section", "query", "budget"])]
    explain: bool,
    /// One of page, outline, links and full
    #[arg(long)]
    view: Option<View>,
    /// Only this section: an id or anchor name of the page, or a heading's slug or text
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    section: Option<String>,
    /// Only the passages that answer these words best
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    query: Option<String>,
    /// At most this many tokens. What is longer comes in parts
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Which part, from 1
    #[arg(long, value_name = "N", requires = "budget")]
    part: Option<usize>,
    /// How long fetching a URL may take
    #[arg(long, value_name = "SECONDS", default_value = source::DEFAULT_TIMEOUT, value_parser = source::seconds)]
    timeout: Duration,
}

impl Arguments {
    fn variant(&self) -> Result<Variant, Refusal> {
        let section = self.section.clone();
        let query = self.query.clone();
        let is_view = self.view.is_some() || section.is_some() || query.is_some();
        let view = Request { view: self.view.unwrap_or_default(), section, query, ..Request::new() };
        view.check()?;
        let budget = self.budget.map(|tokens| Budget { tokens, part: self.part.unwrap_or(1) });
        Ok(Variant { view: is_view.then_some(view), budget })
    }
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
    let variant = arguments.variant()?;
    let mut resource = source::load(&arguments.file, &config, arguments.timeout)?;
    resource.url = arguments.url.clone().or(resource.url);
    let url = resource.url.as_ref();
    let site = site(&config, url);
    let converter = converter(site, arguments.no_extract, arguments.no_frontmatter)?;

    let purpose = variant.purpose();
    let input = resource.input(&purpose);
    let mut converted = input.read(&converter, &resource.body);
    let explain =
        || if input.format == Format::Html { converter.explain(&resource.body, &input.page()) } else { Vec::new() };
    let dropped = arguments.explain.then(explain);
    // JSON holds text, and not the bytes of native Markdown.
    converted.original.take_if(|_| arguments.json);
    let has_default_budget = arguments.json || !arguments.explain;
    let request = AnswerRequest { has_default_budget, ..AnswerRequest::printed(site, &converter, &variant) };
    let Answer { body, figures } = converted.answer(request, url)?;
    let body = body.to_vec();
    if !arguments.json {
        return print(|out| match &dropped {
            Some(dropped) => write_explanation(out, &figures, dropped),
            None => out.write_all(&body),
        });
    }

    let markdown = &String::from_utf8_lossy(&body);
    let report = Report {
        markdown,
        tokens: figures.tokens,
        words: markdown.split_whitespace().count(),
        characters: markdown.chars().count(),
        source: site.source_name(figures.source),
        signal: figures.quality.as_str(),
        metadata: &converted.renditions.page.metadata,
        dropped,
    };
    print_json(&report)
}

fn write_explanation(out: &mut dyn Write, figures: &Figures, dropped: &[DroppedPart]) -> io::Result<()> {
    let kept = figures.tokens;
    let source = figures.source.as_str();
    let lost: usize = dropped.iter().map(|part| part.tokens).sum();
    writeln!(out, "Kept {kept} tokens ({source}). Dropped {lost} tokens in {} parts.", dropped.len())?;
    for DroppedPart { tokens, reason, selector, excerpt } in dropped {
        writeln!(out, "\n{tokens:>6} tokens  {reason}\n{:15}{excerpt:?}\n{:15}keep: {selector}", "", "")?;
    }
    Ok(())
}
