//! What a reader may ask for in place of the whole page. Each view is a pure function of a document and a request.

pub(crate) mod excerpt;
mod input;
pub(crate) mod links;
pub(crate) mod outline;
pub(crate) mod parts;
pub(crate) mod request;
pub(crate) mod sections;
mod text;

pub(crate) use input::ViewInput;
pub use parts::PartError;
pub(crate) use request::check_address;
pub use request::{Request, View, ViewError};
pub(crate) use text::{link, quoted};
