//! `markgate audit`: what a page costs as HTML, and as Markdown.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use url::Url;

use super::{Error, converter, format_of, print, print_json, read_config, read_input, site};
use crate::config::Site;
use crate::http::Format;
use crate::pipeline::Input;
use crate::serve::{Fetched, Fetcher, Limits};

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
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = seconds)]
    timeout: Duration,
}

#[derive(Serialize)]
struct Figures<T> {
    bytes: T,
    tokens: T,
}

#[derive(Serialize)]
struct Report<'a> {
    target: String,
    before: Figures<usize>,
    after: Figures<usize>,
    saved_percent: Figures<f64>,
    source: &'a str,
    signal: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    markdown: Option<&'a str>,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Error> {
    let config = read_config(arguments.config.as_deref())?;
    let (url, content_type, format, input) = match url(&arguments.target)? {
        Some(url) => {
            let Fetched { url, content_type, format, body } =
                fetch(&url, site(&config, Some(&url)), arguments.timeout)?;
            (Some(url), content_type, format, body)
        }
        None => (None, String::new(), format_of(&arguments.target), read_input(&arguments.target)?),
    };
    let site = site(&config, url.as_ref());
    let converter = converter(site, arguments.no_extract, false)?;
    let converted = Input { format, content_type: &content_type, url: url.as_ref() }.read(&converter, &input);
    let (markdown, output, native) = (&converted.markdown, converted.bytes(), format == Format::Markdown);
    if let Some(path) = &arguments.output {
        std::fs::write(path, output).map_err(|cause| Error::Output { path: path.clone(), cause })?;
    }

    let tokens = if native { markdown.tokens() } else { converter.count_tokens(&encoding_rs::UTF_8.decode(&input).0) };
    let (before, after) =
        (Figures { bytes: input.len(), tokens }, Figures { bytes: output.len(), tokens: markdown.tokens() });
    let report = Report {
        target: url.map_or_else(|| arguments.target.display().to_string(), String::from),
        saved_percent: Figures { bytes: saved(before.bytes, after.bytes), tokens: saved(before.tokens, after.tokens) },
        before,
        after,
        source: site.source_name(markdown.source()),
        signal: markdown.quality().as_str(),
        markdown: arguments.print.then(|| markdown.as_str()),
    };
    if arguments.json {
        return print_json(&report);
    }
    print(|out| {
        table(out, &report)?;
        if arguments.print { writeln!(out).and_then(|()| out.write_all(output)) } else { Ok(()) }
    })
}

fn url(target: &Path) -> Result<Option<Url>, Error> {
    let parse = |text: &str| Url::parse(text).map_err(|cause| Error::Url { text: text.into(), cause });
    target.to_str().filter(|text| text.contains("://")).map(parse).transpose()
}

fn fetch(url: &Url, site: &Site, timeout: Duration) -> Result<Fetched, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
    let fetched = runtime.block_on(async {
        // The user named the address, and it is often their own development server.
        let fetcher = Fetcher::new(concat!("markgate/", env!("CARGO_PKG_VERSION")), |_, _| true)?;
        let limits = Limits { timeout, max_bytes: site.max_html_bytes };
        fetcher.get(url.clone(), Default::default(), &site.statuses, limits).await
    });
    // Dropping the runtime would wait for a name look-up that has outlived the timeout.
    runtime.shutdown_background();
    fetched.map_err(|cause| {
        let mut url = url.clone();
        // Only a URL without a host refuses, and it has no password.
        let _ = url.set_password(None);
        Error::Fetch { url: url.into(), cause }
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("must be a number of seconds above zero")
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
