//! Bytes to a tree: settles the charset, decodes, and feeds the reader.

use encoding_rs::{Decoder, Encoding, UTF_8};

use super::builder::Builder;
use super::reader::Reader;
use super::{Tree, binary, charset};

/// Bytes decoded and tokenized at a time: small enough to stay in the processor's cache.
const SLICE: usize = 16 * 1024;

/// Beyond this the tree grows only as it needs to.
const MAX_EXPECTED_BYTES: usize = 8 << 20;

enum Charset {
    /// The start of the page, held until it shows its encoding.
    Unknown(Vec<u8>),
    Known(Decoder),
}

/// Builds a [`Tree`] from bytes as they arrive. How they are cut changes nothing.
pub(crate) struct Parser {
    charset: Charset,
    reader: Reader,
    builder: Builder,
    /// The start of the text has been found to be text.
    is_checked: bool,
}

impl Parser {
    pub(crate) fn new(content_type: Option<&str>) -> Self {
        let charset = match content_type.and_then(charset::from_content_type) {
            Some(encoding) => Charset::Known(encoding.new_decoder()),
            None => Charset::Unknown(Vec::new()),
        };
        Self { charset, reader: Reader::default(), builder: Builder::new(), is_checked: false }
    }

    /// Says how long the page will be, which spares the tree most of its growing.
    pub(crate) fn expect(&mut self, page_bytes: usize) {
        self.builder.tree.reserve(page_bytes.min(MAX_EXPECTED_BYTES));
    }

    pub(crate) fn push(&mut self, mut bytes: &[u8]) {
        if let Charset::Unknown(head) = &mut self.charset {
            let (taken, rest) = bytes.split_at(bytes.len().min(charset::MAX_META_OFFSET - head.len()));
            head.extend_from_slice(taken);
            if rest.is_empty() {
                return;
            }
            self.settle_charset();
            bytes = rest;
        }
        for slice in bytes.chunks(SLICE) {
            self.decode(slice, false);
        }
    }

    pub(crate) fn finish(mut self) -> Tree {
        self.settle_charset();
        self.decode(&[], true);
        self.reader.finish(&mut self.builder);
        let tree = self.builder.finish();
        if tree.string_bytes() >= binary::RECHECK_BYTES && binary::is_binary(tree.strings.as_bytes()) {
            return Tree { is_binary: true, ..Builder::new().finish() };
        }
        tree
    }

    /// Bytes held on the heap.
    #[cfg(feature = "filter")]
    pub(crate) fn memory(&self) -> usize {
        let head = if let Charset::Unknown(head) = &self.charset { head.capacity() } else { 0 };
        head + self.reader.memory() + self.builder.tree.memory()
    }

    fn settle_charset(&mut self) {
        if let Charset::Unknown(head) = &mut self.charset {
            let head = std::mem::take(head);
            let declared = Encoding::for_bom(&head).map(|(found, _)| found).or_else(|| charset::from_markup(&head));
            self.charset = Charset::Known(declared.unwrap_or(UTF_8).new_decoder());
            self.push(&head);
        }
    }

    fn decode(&mut self, bytes: &[u8], last: bool) {
        let Charset::Known(decoder) = &mut self.charset else { return };
        if self.builder.tree.too_many_nodes || self.builder.tree.is_binary {
            return;
        }
        let input = &mut self.reader.input;
        input.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        // The room reserved is the worst case, so the decoder always takes every byte.
        let _ = decoder.decode_to_string(bytes, input, last);
        if !self.is_checked {
            let Some(sample) = input.as_bytes().get(..binary::SAMPLE_BYTES) else { return };
            self.is_checked = true;
            if binary::is_binary(sample) {
                self.builder.tree.is_binary = true;
                return input.clear();
            }
        }
        self.reader.advance(&mut self.builder);
    }
}
