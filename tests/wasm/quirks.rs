//! The calls that nginx's wasm module answers otherwise than Envoy, as measured on the real one.

use crate::host::{BAD_ARGUMENT, CALL_RESPONSE_BODY, CALL_RESPONSE_HEADERS, Call, NOT_FOUND, OK, REQUEST_HEADERS};

impl Call<'_> {
    /// `None` for a call that nginx answers as Envoy does. A panic stands for a trap or a crashed worker.
    pub fn answer_as_nginx(&mut self, name: &str, arguments: &[usize]) -> Option<i32> {
        let sends_more = matches!(name, "proxy_http_call" | "proxy_send_local_response");
        assert!(!(sends_more && self.host().stream().headers_sent), "{name} after the response has begun");
        Some(match (name, arguments) {
            ("proxy_close_stream", _) => panic!("nginx cannot reset a stream"),
            ("proxy_get_property", &[path, length, data, size]) => {
                let (path, host) = (self.text(path, length), self.host());
                let role = host.role.into();
                let stream = host.stream();
                let value = match &*path {
                    "ngx\0nginx_version" => Some(b"1.26.3".to_vec()),
                    "ngx\0markgate_role" => Some(role),
                    "request\0path" => Some(stream.target.clone().into_bytes()),
                    _ => None,
                };
                self.give(value, data, size)
            }
            ("proxy_set_property", &[path, length, data, size]) => {
                assert_eq!(self.text(path, length), "ngx\0args");
                let (query, stream) = (self.text(data, size), self.host().stream());
                stream.target.truncate(stream.target.find('?').unwrap_or(stream.target.len()));
                stream.target += &if query.is_empty() { query } else { format!("?{query}") };
                OK
            }
            ("proxy_remove_header_map_value", &[REQUEST_HEADERS, key, length]) => {
                let (key, stream) = (self.text(key, length), self.host().stream());
                stream.removed_in_vain.extend(stream.request.extract_if(.., |(name, _)| *name == key));
                OK
            }
            ("proxy_replace_header_map_value", &[kind, key, length, data, size]) => {
                let (key, value) = (self.text(key, length), self.read(data, size));
                let map = self.host().map(kind);
                if map.extract_if(.., |(name, _)| *name == key).count() <= 1 {
                    map.push((key, value));
                }
                OK
            }
            ("proxy_get_header_map_pairs", &[CALL_RESPONSE_HEADERS, ..]) => {
                let is_ok = self.host().stream().answer.contains(&(":dispatch_status".into(), b"ok".into()));
                assert!(is_ok, "the headers of a call that failed");
                return None;
            }
            ("proxy_get_buffer_bytes", &[CALL_RESPONSE_BODY, _, _, data, size]) => {
                let body = self.host().stream().answer_body.clone();
                if body.is_none() { BAD_ARGUMENT } else { self.give(body, data, size) }
            }
            ("proxy_set_buffer_bytes", &[_, _, old_size, data, size]) => {
                let bytes = self.read(data, size.min(old_size));
                let Some(chunk) = &mut self.host().stream().buffer else { return Some(NOT_FOUND) };
                *chunk = bytes;
                OK
            }
            ("proxy_send_local_response", &[_, _, details, ..]) => {
                assert_eq!(details, 0, "details become the status line");
                self.answer(name, arguments);
                let (headers, body) = self.host().stream().reply.as_mut().unwrap();
                headers.dedup_by(|later, earlier| later.0 == earlier.0);
                body.extend((!body.is_empty()).then_some(b'\n'));
                headers.push(("content-length".into(), body.len().to_string().into()));
                OK
            }
            _ => return None,
        })
    }
}
