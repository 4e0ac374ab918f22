//! Each call that a proxy can refuse is refused wherever the module makes it. A trap fails the test.

use std::collections::BTreeSet;

use crate::host::{self, Host, Stream};
use crate::nginx::FETCH;
use crate::proxy::{Headers, Proxy, ROOT, with_defaults};
use crate::{AGENT, BROWSER, HTML, MODES, page};

/// The SDK traps if one of these is refused. Envoy and nginx refuse a line only for a level that does not exist,
/// always tell the time, and switch to any stream that they have not yet deleted.
const NEVER_REFUSED: [&str; 3] = ["proxy_log", "proxy_get_current_time_nanoseconds", "proxy_set_effective_context"];

/// Parts of the names of imports that only the SDK's traits bring in. The host here panics if one is called.
const NEVER_MADE: [&str; 7] =
    ["_grpc_", "_shared_data", "_resolve_shared_", "_foreign_", "_done", "_get_status", "_set_header_map_pairs"];

const RENDER: &str = r#"{"mode": "hold", "render": {"cluster": "serve", "origin": "http://a.test"}}"#;
const SHELL: &[u8] = b"<title>App</title><div id=root></div><script src=/app.js></script>";

struct Case {
    is_nginx: bool,
    configuration: &'static str,
    target: &'static str,
    request: Headers<'static>,
    response: Headers<'static>,
    body: Vec<u8>,
    is_one_chunk: bool,
}

impl Case {
    fn envoy(configuration: &'static str) -> Self {
        Self {
            is_nginx: false,
            configuration,
            target: "/",
            request: AGENT,
            response: HTML,
            body: page(5),
            is_one_chunk: false,
        }
    }

    fn nginx(configuration: &'static str) -> Self {
        Self { is_nginx: true, ..Self::envoy(configuration) }
    }

    fn start(&self, refused: Option<&str>) -> (Proxy, bool) {
        let mut host = Host::default();
        (host.is_nginx, host.refused) = (self.is_nginx, refused.map(Into::into));
        Proxy::configure_on(host, self.configuration)
    }

    /// Plays the proxy and the origin to the end, whatever the module decides.
    fn run(&self, proxy: &mut Proxy) -> Stream {
        let id = proxy.open();
        proxy.nginx_request_on(id, self.target, &[self.request, &[(":path", self.target.as_bytes())]].concat());
        answer_any_call(proxy, id);
        let origin = || (with_defaults(self.response, &[]), self.body.clone());
        let (headers, body) = proxy.stream(id).reply.take().unwrap_or_else(origin);
        let headers: Vec<_> = headers.iter().map(|(name, value)| (name.as_str(), &value[..])).collect();
        proxy.response_headers(id, &headers, false);
        let (first, last) = body.split_at(if self.is_one_chunk { 0 } else { body.len() / 2 });
        if !self.is_one_chunk {
            proxy.response_body(id, first, false);
        }
        proxy.response_body(id, last, true);
        answer_any_call(proxy, id);
        let stream = proxy.close(id);
        // With nothing left to wait for, this stops the tick.
        proxy.tick();
        stream
    }

    /// Refuses in turn each call that this case makes, and gives what the client got each time.
    fn refuse_each(&self) -> Vec<(String, Stream)> {
        let (mut proxy, _) = self.start(None);
        // The first request also finds out which proxy this is.
        let healthy = self.run(&mut proxy);
        proxy.host().calls.clear();
        self.run(&mut proxy);
        let calls = refusable(proxy.host().calls.clone());
        let refuse = |call: String| {
            proxy.host().calls.clear();
            proxy.host().refused = Some(call.clone());
            let response = self.run(&mut proxy);
            assert!(proxy.host().calls.contains(&call), "{call} was not made");
            proxy.host().refused = None;
            if call == "proxy_set_tick_period_milliseconds" {
                // A worker that finds no timer streams for good.
                assert!(response.text().contains("\ntokens: ") || response.body == healthy.body);
                proxy = self.start(None).0;
            }
            assert_eq!(self.run(&mut proxy).body, healthy.body, "after {call}");
            (call, response)
        };
        calls.into_iter().map(refuse).collect()
    }

    fn refusing(&self, call: &str) -> Stream {
        let (mut proxy, _) = self.start(None);
        proxy.host().refused = Some(call.into());
        let response = self.run(&mut proxy);
        assert!(proxy.host().calls.iter().any(|made| made == call), "{call} was not made");
        response
    }
}

fn answer_any_call(proxy: &mut Proxy, id: u32) {
    let stream = proxy.stream(id);
    if stream.call.take().is_some() {
        stream.answer = with_defaults(HTML, &[(":status", b"200"), (":dispatch_status", b"ok")]);
        stream.answer_body = Some(page(5));
        proxy.call("proxy_on_http_call_response", ROOT, &[id as usize, 3, page(5).len(), 0]);
    }
}

fn refusable(calls: Vec<String>) -> BTreeSet<String> {
    calls.into_iter().filter(|call| !NEVER_REFUSED.contains(&call.as_str())).collect()
}

fn rendered() -> Case {
    Case { body: SHELL.into(), ..Case::envoy(RENDER) }
}

/// Checks that the cases between them refuse every import of the module, but for the `others`.
fn assert_all_refused(cases: &[Case], others: &[&str]) {
    let mut left = refusable(host::imports());
    left.retain(|call| !NEVER_MADE.iter().any(|part| call.contains(part)));
    for (call, _) in cases.iter().flat_map(Case::refuse_each) {
        left.remove(&call);
    }
    assert_eq!(left, others.iter().map(|&call| call.into()).collect());
}

const BAD_BUDGET: &str = "/?md_budget=x";
const DAMAGED: Headers = &[("content-type", b"text/html"), ("content-encoding", b"gzip")];

#[test]
fn no_refusal_by_envoy_is_a_trap() {
    let varied: Headers = &[("content-type", b"text/html"), ("vary", b"Cookie"), ("etag", b"\"1\"")];
    let cases = [
        Case { response: varied, ..Case::envoy(r#"{"mode": "hold"}"#) },
        Case { request: BROWSER, ..Case::envoy(r#"{"advertise": true, "md_suffix": true}"#) },
        Case { target: BAD_BUDGET, ..Case::envoy(MODES[0]) },
        Case { response: DAMAGED, ..Case::envoy(MODES[1]) },
        Case { is_one_chunk: true, ..Case::envoy(MODES[0]) },
        rendered(),
    ];
    // The first is refused at start-up, and the other is for nginx.
    assert_all_refused(&cases, &["proxy_define_metric", "proxy_set_property"]);
}

#[test]
fn no_refusal_by_nginx_is_a_trap() {
    let cases = [
        Case::nginx(FETCH),
        Case { target: BAD_BUDGET, ..Case::nginx(FETCH) },
        Case { target: "/?md_budget=500", ..Case::nginx(MODES[1]) },
        Case { response: DAMAGED, ..Case::nginx(MODES[1]) },
    ];
    // The first is refused at start-up, and nginx is never asked for the others.
    let others = [
        "proxy_define_metric",
        "proxy_close_stream",
        "proxy_continue_stream",
        "proxy_set_tick_period_milliseconds",
        "proxy_register_shared_queue",
        "proxy_enqueue_shared_queue",
        "proxy_dequeue_shared_queue",
    ];
    assert_all_refused(&cases, &others);
}

#[test]
fn no_refusal_at_start_up_is_a_trap() {
    for case in [Case::envoy(MODES[0]), Case::nginx(FETCH)] {
        let calls = refusable(case.start(None).0.host().calls.clone());
        assert_eq!(Vec::from_iter(&calls), ["proxy_define_metric", "proxy_get_buffer_bytes"]);

        let (mut proxy, accepted) = case.start(Some("proxy_define_metric"));
        assert!(accepted && case.run(&mut proxy).text().contains("# Tides"));
        assert!(!proxy.host().calls.contains(&"proxy_increment_metric".into()));

        let (mut proxy, accepted) = case.start(Some("proxy_get_buffer_bytes"));
        assert!(!accepted && proxy.host().log.contains("the proxy did not hand it over"));
        assert_eq!(case.run(&mut proxy).body, page(5));
    }
}

#[test]
fn a_host_that_will_not_name_itself_is_taken_for_envoy() {
    assert!(Case::envoy(MODES[0]).refusing("proxy_get_property").text().contains("# Tides"));
    assert_eq!(Case::nginx(FETCH).refusing("proxy_get_property").body, page(5));
}

#[test]
fn only_a_refused_body_resets_a_response() {
    for (call, response) in MODES.map(Case::envoy).iter().flat_map(Case::refuse_each) {
        assert_eq!(response.was_reset, call.ends_with("_buffer_bytes"), "{call}");
    }
}

#[test]
fn a_refused_call_or_reply_still_answers_the_client() {
    assert!(rendered().run(&mut Proxy::start(RENDER)).text().contains("# Tides"));
    assert_eq!(rendered().refusing("proxy_http_call").header("x-markdown-source"), "fallback");
    let declined = Case::nginx(FETCH).refusing("proxy_http_call");
    assert_eq!((declined.header("x-markdown-skipped"), declined.body), ("fetch-failed".into(), page(5)));
    for case in [Case::nginx(FETCH), Case { target: BAD_BUDGET, ..Case::envoy(MODES[0]) }] {
        assert_eq!(case.refusing("proxy_send_local_response").body, page(5));
    }
}

#[test]
fn envoy_may_answer_a_call_after_its_client_has_left() {
    let mut proxy = Proxy::start(RENDER);
    let id = proxy.begin(AGENT, HTML);
    proxy.response_body(id, SHELL, true);
    assert!(proxy.close(id).call.is_some());
    let next = proxy.begin(AGENT, HTML);
    proxy.call("proxy_on_http_call_response", ROOT, &[id as usize, 0, 0, 0]);
    proxy.response_body(next, &page(5), true);
    assert!(proxy.close(next).text().contains("# Tides"));
}
