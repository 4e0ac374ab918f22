//! `markgate audit`: what a page costs as HTML, and as Markdown.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use url::Url;

use super::outcome::{Error, print, print_json};
use super::source::{self, converter, read_config, site};
use crate::gateway::answer::{Answer, AnswerRequest};
use crate::gateway::http::{Format, Variant};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An http or https URL, a file, or `-` for standard input
    #[arg(value_name = "URL|FILE")]
    target: PathBuf,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Print the Markdown too: after the table, or as a field of the JSON
    #[arg(long)]
    print: bool,
    /// Write the Markdown to a file
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Convert the whole page, not only its main content
    #[arg(long)]
    no_extract: bool,
    /// The filter's JSON configuration
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How long the whole fetch may take
    #[arg(long, value_name = "SECONDS", default_value = source::DEFAULT_TIMEOUT, value_parser = source::seconds)]
    timeout: Duration,
}

#[derive(Serialize)]
struct Cost<T> {
    bytes: T,
    tokens: T,
}

#[derive(Serialize)]
struct Report<'a> {
    target: String,
    before: Cost<usize>,
    after: Cost<usize>,
    saved_percent: Cost<f64>,
    source: &'a str,
    signal: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    markdown: Option<&'a str>,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    let config = read_config(arguments.config.as_deref())?;
    let resource = source::load(&arguments.target, &config, arguments.timeout)?;
    let url = resource.url.as_ref();
    let site = site(&config, url);
    let converter = converter(site, arguments.no_extract, false)?;
    let variant = Variant::default();
    let converted = resource.input(&variant.purpose()).read(&converter, &resource.body);
    let request = AnswerRequest { has_default_budget: false, ..AnswerRequest::printed(site, &converter, &variant) };
    let Answer { body, figures } = converted.answer(request, url)?;
    let output = body.to_vec();
    if let Some(path) = &arguments.output {
        std::fs::write(path, &output).map_err(|cause| Error::Output { path: path.clone(), cause })?;
    }

    let is_native = resource.format == Format::Markdown;
    let text =
        if is_native { converted.renditions.page.document.text().into() } else { String::from_utf8_lossy(&output) };
    let count_html = || converter.count_tokens(&encoding_rs::UTF_8.decode(&resource.body).0);
    let before = Cost { bytes: resource.body.len(), tokens: if is_native { figures.tokens } else { count_html() } };
    let after = Cost { bytes: output.len(), tokens: figures.tokens };
    let report = Report {
        target: url.map_or_else(|| arguments.target.display().to_string(), Url::to_string),
        saved_percent: Cost { bytes: saved(before.bytes, after.bytes), tokens: saved(before.tokens, after.tokens) },
        before,
        after,
        source: site.source_name(figures.source),
        signal: figures.quality.as_str(),
        markdown: arguments.print.then_some(&text),
    };
    if arguments.json {
        return print_json(&report);
    }
    print(|out| {
        table(out, &report)?;
        if arguments.print { writeln!(out).and_then(|()| out.write_all(&output)) } else { Ok(()) }
    })
}

/// To one decimal place; negative if the Markdown is the larger.
fn saved(before: usize, after: usize) -> f64 {
    if before == 0 { 0.0 } else { (1000.0 * (1.0 - after as f64 / before as f64)).round() / 10.0 }
}

fn table(out: &mut dyn Write, report: &Report<'_>) -> io::Result<()> {
    let Report { target, before, after, saved_percent: saved, source, signal, .. } = report;
    writeln!(out, "{target}\n\n{:6} {:>10} {:>10} {:>8}", "", "Before", "After", "Saved")?;
    writeln!(out, "Bytes  {:>10} {:>10} {:>7.1}%", before.bytes, after.bytes, saved.bytes)?;
    writeln!(out, "Tokens {:>10} {:>10} {:>7.1}%", before.tokens, after.tokens, saved.tokens)?;
    writeln!(out, "\nSource: {source}. Quality: {signal}.")
}
