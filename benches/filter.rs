//! The peers as proxy-wasm filters. The plugin's configuration names one: `empty`, `copy`, `mdream` or `htmd`.

#![allow(clippy::disallowed_methods, reason = "a trap only ends the benchmark, which is what a refusal should do")]

use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{Action, ContextType};

type Convert = fn(Vec<u8>) -> Vec<u8>;

proxy_wasm::main! {{
    proxy_wasm::set_root_context(|_| Box::new(Root(None)));
}}

struct Root(Option<Convert>);

impl Context for Root {}

impl RootContext for Root {
    fn on_configure(&mut self, _: usize) -> bool {
        self.0 = match &self.get_plugin_configuration().unwrap_or_default()[..] {
            b"empty" => None,
            b"copy" => Some(|html| html),
            b"mdream" => Some(|html| crate::mdream(&html).into()),
            b"htmd" => Some(|html| crate::htmd(&html).into()),
            _ => return false,
        };
        true
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }

    fn create_http_context(&self, _: u32) -> Option<Box<dyn HttpContext>> {
        Some(match self.0 {
            Some(convert) => Box::new(Converting(convert)),
            None => Box::new(Empty),
        })
    }
}

struct Empty;

impl Context for Empty {}

impl HttpContext for Empty {}

struct Converting(Convert);

impl Context for Converting {}

impl HttpContext for Converting {
    fn on_http_response_headers(&mut self, _: usize, _: bool) -> Action {
        self.set_http_response_header("content-length", None);
        self.set_http_response_header("content-type", Some("text/markdown"));
        Action::Continue
    }

    fn on_http_response_body(&mut self, size: usize, is_last: bool) -> Action {
        if !is_last {
            return Action::Pause;
        }
        let html = self.get_http_response_body(0, size).unwrap_or_default();
        self.set_http_response_body(0, size, &self.0(html));
        Action::Continue
    }
}
