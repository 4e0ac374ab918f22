//! Token budgets: which part of a page a request asks for, and the address of the next.

use std::fmt::Display;

use url::{Url, form_urlencoded};

use super::Headers;
use crate::convert::MIN_BUDGET;
use crate::view::{BUDGET_PARAMETER, PART_PARAMETER};
use crate::{Markdown, Part, PartError, ViewError};

const HEADER: &str = "x-token-budget";

/// Why a request for a part, a view or an index gets none.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub(crate) status: u16,
    /// One line of ASCII. It never repeats the client's text.
    pub(crate) body: String,
}

impl Refusal {
    /// The body names the status too, for where another has already been sent.
    pub(crate) fn new(status: u16, reason: impl Display) -> Self {
        Self { status, body: format!("Error {status}: {reason}\n") }
    }
}

impl From<PartError> for Refusal {
    fn from(error: PartError) -> Self {
        Self::new(if matches!(error, PartError::NoSuchPart { .. }) { 404 } else { 400 }, error)
    }
}

impl From<ViewError> for Refusal {
    fn from(error: ViewError) -> Self {
        Self::new(if error == ViewError::UrlTooLong { 414 } else { 400 }, error)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    pub(crate) tokens: usize,
    /// From 1.
    pub(crate) part: usize,
}

impl Budget {
    /// Reads the budget, and takes it out of `request`. The query outranks the header, so that a link to the
    /// next part means the same whatever is sent with it.
    pub(crate) fn take(request: &mut impl Headers) -> Result<Option<Self>, Refusal> {
        let header = request.list(HEADER);
        request.remove(HEADER);
        let [tokens, part] = take_parameters(request, [BUDGET_PARAMETER, PART_PARAMETER]);
        let tokens = match (tokens, &part) {
            (Some(tokens), _) => number(BUDGET_PARAMETER, tokens.as_bytes(), MIN_BUDGET)?,
            _ if !header.is_empty() => number(HEADER, &header, MIN_BUDGET)?,
            (None, None) => return Ok(None),
            (None, Some(_)) => {
                return Err(Refusal::new(400, format_args!("{PART_PARAMETER} needs {BUDGET_PARAMETER} or {HEADER}")));
            }
        };
        let part = part.map_or(Ok(1), |part| number(PART_PARAMETER, part.as_bytes(), 1))?;
        Ok(Some(Self { tokens, part }))
    }

    /// The part that was asked for. `url` is the page's. The closing link is relative, which costs fewer tokens.
    pub(crate) fn cut(self, markdown: &Markdown, url: Option<&Url>) -> Result<Part, Refusal> {
        Ok(markdown.part(self.tokens, self.part, |part| self.query(url, part))?)
    }

    /// An empty page is one empty part.
    pub(crate) fn refuse_if_empty(self) -> Option<Refusal> {
        (self.part > 1).then(|| Refusal::new(404, "the page is empty"))
    }

    /// The `Link` to the next part. `url` is as the client spelled it, less the budget.
    pub(crate) fn link_to_next(self, url: Option<&Url>) -> String {
        let start = url.map_or("", |url| &url[..url::Position::AfterPath]);
        format!("<{start}{}>; rel=\"next\"", self.query(url, self.part.saturating_add(1)))
    }

    fn query(self, url: Option<&Url>, part: usize) -> String {
        let own = url.and_then(Url::query).unwrap_or_default();
        let separator = if own.is_empty() { "" } else { "&" };
        format!("?{own}{separator}{BUDGET_PARAMETER}={}&{PART_PARAMETER}={part}", self.tokens)
    }
}

/// The last value of each parameter. The rest of the query keeps its bytes, since it may be signed.
pub(super) fn take_parameters<const N: usize>(request: &mut impl Headers, names: [&str; N]) -> [Option<String>; N] {
    let (target, mut values, mut others) = (request.get(":path").unwrap_or_default(), [const { None }; N], Vec::new());
    let Some(mark) = memchr::memchr(b'?', &target) else { return values };
    for pair in target[mark + 1..].split(|&byte| byte == b'&') {
        let parsed = form_urlencoded::parse(pair).next();
        match parsed.and_then(|(name, value)| Some((names.iter().position(|known| *known == name)?, value))) {
            Some((index, value)) => values[index] = Some(value.into_owned()),
            None => others.push(pair),
        }
    }
    if values.iter().any(Option::is_some) {
        let start = &target[..mark + usize::from(!others.is_empty())];
        request.set(":path", &[start, &others.join(&b'&')].concat());
    }
    values
}

/// Digits only. A number too large for 32 bits is as good as the largest, and reads the same on every target.
fn number(name: &str, text: &[u8], least: usize) -> Result<usize, Refusal> {
    let append = |number: u32, &byte| Some(number.saturating_mul(10).saturating_add(char::from(byte).to_digit(10)?));
    let number = text.trim_ascii().iter().try_fold(0, append).map(|number| number as usize);
    number
        .filter(|&number| number >= least)
        .ok_or_else(|| Refusal::new(400, format_args!("{name} must be a whole number, {least} or more")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gateway::http::HeaderList;

    #[test]
    fn the_budget_is_taken_and_the_rest_keeps_its_bytes() {
        for (target, header, rest, expected) in [
            ("/a?", "", "/a?", None),
            ("/a?xmd_budget=1&b=md_part", "", "/a?xmd_budget=1&b=md_part", None),
            ("/a", " 500 ", "/a", Some((500, 1))),
            ("/a?md_part=2", "500", "/a", Some((500, 2))),
            ("/a?b=%2f+&md_budget=900&&c&md%5Fpart=3", "lots", "/a?b=%2f+&&c", Some((900, 3))),
            ("/a?md_budget=500&md_budget=99999999999999999999999", "", "/a", Some((u32::MAX as usize, 1))),
        ] {
            let mut request = HeaderList::new(&[(":path", target), (HEADER, header)]);
            let budget = Budget::take(&mut request).unwrap();
            assert_eq!(budget.map(|budget| (budget.tokens, budget.part)), expected, "{target}");
            assert_eq!(request, HeaderList::new(&[(":path", rest)]));
        }
    }

    #[test]
    fn the_smallest_budget_is_the_limit() {
        let take = |tokens: usize| Budget::take(&mut HeaderList::new(&[(HEADER, &tokens.to_string())]));
        assert_eq!(take(MIN_BUDGET), Ok(Some(Budget { tokens: MIN_BUDGET, part: 1 })));
        let body = format!("Error 400: x-token-budget must be a whole number, {MIN_BUDGET} or more\n");
        assert_eq!(take(MIN_BUDGET - 1), Err(Refusal { status: 400, body }));
    }
}
