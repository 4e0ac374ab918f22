//! What a reader may ask for in place of the whole page. Each view is a pure function of a document and a request.

pub(crate) mod parts;
