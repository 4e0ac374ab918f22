//! Negotiation, and the request that the origin gets in place of one for Markdown.

use std::sync::Arc;

use url::Url;

use super::alias::{self, Addresses, Alias, INDEX_PARAMETER, Kind};
use super::budget::take_parameters;
use super::etag::Validators;
use super::headers::has_member;
use super::target::Target;
use super::{Budget, Headers, Refusal, accept, view};
use crate::config::{Config, Mode, Site, fnv1a};
use crate::convert::Wants;
use crate::index::Index;
use crate::pipeline::Ask;

/// These speak of the HTML's bytes or dates, which the client has never seen.
const NOT_FOR_THE_ORIGIN: [&str; 5] = ["range", "if-range", "if-match", "if-modified-since", "if-unmodified-since"];

/// What the origin is asked for an index. The origin's own Markdown would have no menus.
pub(crate) const INDEX_ACCEPT: &[u8] = b"text/html, application/xhtml+xml, application/xml;q=0.9, */*;q=0.1";

/// The longest name in DNS, with a port. An index reads the host again for each link, so no longer one is taken.
const MAX_AUTHORITY_BYTES: usize = 260;

/// A pseudo-header from a proxy that has already routed the request, so that its path must not change. It holds
/// the `.md`, `index.md`, `llms.txt` or `sitemap.md` that the proxy took off the path first, or nothing.
pub(crate) const ROUTED_SUFFIX: &str = ":routed-suffix";

/// From nginx's public server: the suffix that it took off the path before it applied its access rules.
#[cfg(any(feature = "cli", target_arch = "wasm32"))]
pub(crate) const SUFFIX_HEADER: &str = "x-markgate-suffix";

/// The value of [`ROUTED_SUFFIX`] for one of [`SUFFIX_HEADER`].
#[cfg(any(feature = "cli", target_arch = "wasm32"))]
pub(crate) fn routed_suffix(sent: &[u8]) -> &[u8] {
    if Kind::of(sent).is_some() { sent } else { b"" }
}

pub(crate) enum Negotiation {
    /// The filter is off for this site, and Markdown was not asked for.
    Ignored,
    /// The filter is off for this site, and Markdown was asked for.
    Disabled(Arc<Site>),
    /// Markdown was asked for, with a budget or a view that no page could meet.
    Refused(Arc<Site>, Refusal),
    Html(HtmlRequest),
    Markdown(Box<MarkdownRequest>),
}

/// Any request that is not for Markdown.
pub(crate) struct HtmlRequest {
    pub(super) site: Arc<Site>,
    /// Where the Markdown is, if that is to be advertised.
    pub(super) alternate: Option<Box<Url>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Get,
    Head,
    /// The client sent HEAD and the origin gets GET, so that there is a body to count.
    HeadAsGet,
}

#[derive(Clone)]
pub(crate) struct MarkdownRequest {
    pub(crate) site: Arc<Site>,
    pub(crate) url: Option<Url>,
    pub(crate) method: Method,
    pub(crate) ask: Ask,
    /// The client gets this in place of the page, and `ask` is about it.
    pub(crate) index: Option<Index>,
    pub(super) addresses: Addresses,
    /// The client asked for an index with credentials, which may have got it past the proxy's own access rules.
    pub(super) is_personal: bool,
    /// The path selects Markdown, so no cache can mistake that for the HTML.
    pub(super) has_own_path: bool,
    /// The site has a renderer, whose anonymous browser would get the same page as this client.
    pub(crate) may_render: bool,
    /// A `.md` path of the page, if one was asked for.
    pub(super) suffixed_path: Option<String>,
    /// The client is one of `user_agents`, which may refuse `text/markdown`, or asked for a `.txt` file.
    pub(super) as_plain_text: bool,
    /// The origin is asked for a `.md` or `.markdown` file.
    pub(super) for_markdown_file: bool,
    pub(super) no_transform: bool,
    /// The origin was sent a validator of the client's Markdown, so a 304 is about that.
    pub(super) revalidating: bool,
    /// The client sent `If-None-Match: *`, which any version of the page satisfies.
    pub(crate) asks_if_any: bool,
    pub(super) validators: Validators,
}

/// Decides what the client gets and, if that is Markdown, rewrites `request` for the origin.
///
/// Each header read is a call into the proxy. With the default settings, a browser's request costs two:
/// Accept, and the path, which may ask for a view.
pub(crate) fn negotiate(config: &Config, request: &mut impl Headers) -> Negotiation {
    let accept = request.get("accept").unwrap_or_default();
    let by_accept = accept::prefers_markdown(&accept);
    if let Some(site) = config.only_site()
        && !(by_accept || site.has_aliases() || site.advertise || !site.user_agents.is_empty())
        && !(site.views && request.get(":path").is_some_and(|target| view::may_select(&target)))
    {
        return pass(site, None);
    }

    if by_accept {
        request.expect_many_reads();
    }
    let mut target = Target::read(request);
    let mut site = config.site(&target.authority, &target.path);
    let method = match request.get(":method").as_deref() {
        Some(b"GET") => Method::Get,
        Some(b"HEAD") => Method::Head,
        _ => return pass(site, None),
    };
    let (mut index_site, mut alias_kind, mut suffixed_path) = (site, None, None);
    if let Some(suffix) = site.has_aliases().then(|| request.text(ROUTED_SUFFIX)).flatten() {
        alias_kind = Kind::of(suffix.as_bytes()).filter(|kind| kind.is_on(site));
        suffixed_path = (alias_kind == Some(Kind::Page)).then(|| target.path.clone() + &suffix);
    } else if let Some(alias) = Alias::of(site, &target.path) {
        let real_site = config.site(&target.authority, &alias.real_path(&target.path));
        if real_site.enabled {
            suffixed_path = (alias.kind == Kind::Page).then(|| target.path.clone());
            target.resolve(&alias, request);
            (site, alias_kind) = (real_site, Some(alias.kind));
        }
    }
    let has_index_parameter = site.enabled
        && site.llms_txt.is_some()
        && view::may_select(target.query.as_bytes())
        && take_parameters(request, [INDEX_PARAMETER])[0].is_some();
    if has_index_parameter {
        index_site = site;
    }
    let is_index = has_index_parameter || alias_kind.is_some_and(|kind| kind != Kind::Page);
    let as_plain_text = !by_accept && (alias_kind == Some(Kind::LlmsTxt) || is_listed_agent(site, request));
    let view = match (site.enabled && site.views && view::may_select(target.query.as_bytes()))
        .then(|| view::take(request))
        .transpose()
    {
        Ok(view) => view.flatten(),
        Err(refusal) => return Negotiation::Refused(Arc::clone(site), refusal),
    };
    if !(by_accept || alias_kind.is_some() || is_index || as_plain_text || view.is_some()) {
        if let Some(path) =
            site.advertise.then(|| alias::md_path(&config.sites, &target.authority, &target.path)).flatten()
        {
            target.path = path;
        }
        return pass(site, site.advertise.then(|| target.url(site, request)).flatten());
    }
    if !site.enabled {
        return Negotiation::Disabled(Arc::clone(site));
    }

    let budget = match Budget::take(request) {
        Ok(budget) => budget,
        Err(refusal) => return Negotiation::Refused(Arc::clone(site), refusal),
    };
    let ask = Ask::new(view, budget);
    if !ask.is_plain() || has_index_parameter {
        target = Target::read(request);
    }
    let addresses = Addresses { sites: config.sites.clone(), authority: target.authority.clone() };
    let index = index_site.llms_txt.as_ref().filter(|_| is_index).map(|keys| Index::new(keys, addresses.clone()));
    let is_personal = is_index && drop_credentials(request);
    let may_render = config.mode == Mode::Hold && site.render.is_some() && !request.to_list().has_credentials();
    let of_view = ask.view.as_ref().map_or(0, |view| fnv1a(&view.parameters()));
    let settings = if is_index { config.sites.fingerprint() } else { site.fingerprint };
    let validators = Validators::new(settings ^ of_view ^ u64::from(as_plain_text), budget);
    let tags = request.list("if-none-match");
    let asks_if_any = tags.trim_ascii() == b"*";
    let origin_tags = if asks_if_any { tags } else { validators.unwrap_all(&tags) };
    rewrite(request, if is_index { Some(INDEX_ACCEPT.into()) } else { accept::admitting_html(&accept) }, &origin_tags);
    Negotiation::Markdown(Box::new(MarkdownRequest {
        site: Arc::clone(site),
        url: target.url(site, request).filter(|_| !is_index || target.authority.len() <= MAX_AUTHORITY_BYTES),
        method,
        ask,
        index,
        addresses,
        is_personal,
        has_own_path: alias_kind.is_some(),
        may_render,
        suffixed_path,
        as_plain_text,
        for_markdown_file: target.names_markdown_file(),
        no_transform: has_member(&request.list("cache-control"), "no-transform"),
        revalidating: !origin_tags.is_empty(),
        asks_if_any,
        validators,
    }))
}

impl MarkdownRequest {
    pub(crate) fn wants(&self) -> Wants {
        if self.index.is_some() { Wants::Menus } else { self.ask.wants() }
    }

    /// Gives the answer the validator that another version would. A client that got that version's Markdown under this
    /// one's validator would be told for ever that its copy is current.
    #[cfg(feature = "cli")]
    pub(crate) fn converted_by(&mut self, version: &str) {
        self.validators.replace(self.site.fingerprint, self.site.fingerprint_in(version));
    }

    /// The address that the answer's views and parts are at.
    pub(crate) fn own_url(&self) -> Option<Url> {
        self.url.as_ref().map(|url| if self.index.is_some() { alias::with_index_parameter(url) } else { url.clone() })
    }

    /// Has the origin send the body even for HEAD. The caller must then keep it from the client.
    pub(crate) fn require_body(&mut self, request: &mut impl Headers) {
        if self.method == Method::Head {
            self.method = Method::HeadAsGet;
            request.set(":method", b"GET");
        }
    }
}

fn pass(site: &Arc<Site>, alternate: Option<Url>) -> Negotiation {
    if !site.enabled {
        return Negotiation::Ignored;
    }
    Negotiation::Html(HtmlRequest { site: Arc::clone(site), alternate: alternate.map(Box::new) })
}

fn is_listed_agent(site: &Site, request: &impl Headers) -> bool {
    !site.user_agents.is_empty()
        && request.get("user-agent").is_some_and(|agent| site.user_agents.iter().any(|known| known.is_match(&agent)))
}

/// An index shows what anyone may see. Gives whether there was anything to drop.
fn drop_credentials(request: &mut impl Headers) -> bool {
    let sent = request.to_list();
    sent.credentials().for_each(|name| request.remove(name));
    sent.has_credentials()
}

fn rewrite(request: &mut impl Headers, accept: Option<Vec<u8>>, origin_tags: &[u8]) {
    if let Some(accept) = accept {
        request.set("accept", &accept);
    }
    request.set("accept-encoding", b"identity");
    for name in NOT_FOR_THE_ORIGIN {
        request.remove(name);
    }
    if origin_tags.is_empty() {
        request.remove("if-none-match");
    } else {
        request.set("if-none-match", origin_tags);
    }
}
