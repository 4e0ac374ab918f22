//! What a conversion is for. A plain page pays nothing for the views.

use crate::view::{Request, View};

/// The default is the plain page.
#[derive(Clone, Default)]
pub(crate) struct Purpose {
    /// The one view that will be asked for.
    pub(crate) view: Option<Request>,
    /// It is stored, and then answers any request.
    pub(crate) all_views: bool,
    /// The page's links as an index of its site lists them.
    pub(crate) menus: bool,
}

impl Purpose {
    pub(super) fn view(&self) -> View {
        self.view.as_ref().map_or(View::Page, |request| request.view)
    }

    pub(super) fn needs_anchors(&self) -> bool {
        self.all_views || self.view.as_ref().is_some_and(Request::needs_anchors)
    }

    pub(super) fn needs_regions(&self) -> bool {
        self.all_views || self.view() == View::Links
    }
}
