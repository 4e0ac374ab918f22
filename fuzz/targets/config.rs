//! Any bytes as the configuration and, after a NUL, a request's path. What is accepted must then work.

#![no_main]

use markgate::fuzzing::Gateway;

const PAGE: &[u8] = br#"<title>Mulch</title><nav id="menu"><a href="/">Home</a></nav><main><h1>Mulch</h1>
<div class="callout"><p>Spread it <em>deep</em>.</div><ul><li><img src="a.png" alt="Bark"></ul><pre>rake</pre>"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut fields = input.splitn(2, |&byte| byte == 0);
    let gateway = match Gateway::new(fields.next().unwrap()) {
        Ok(gateway) => gateway,
        Err(message) => return assert!(!message.is_empty()),
    };
    let path = fields.next().unwrap_or(b"/guide.md");
    for accept in ["text/html", "text/markdown"] {
        if let Some(converter) = gateway.negotiate(&mut markgate_fuzz::request(path, accept.as_bytes())) {
            markgate_fuzz::convert(&converter, "text/html", PAGE, 64);
        }
    }
});
