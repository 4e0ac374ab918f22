//! The tags that the converter knows, and how each behaves.

use crate::base::scan::Names;

bitflags::bitflags! {
    struct Traits: u8 {
        /// Stands apart from the text around it.
        const BLOCK = 1;
        /// Its start tag ends an open paragraph.
        const CLOSES_P = 2;
        /// Has no content and no end tag.
        const VOID = 4;
        /// Its content is text, not markup.
        const RAW = 8;
        /// Tags inside it cannot close anything outside it.
        const SCOPE = 16;
        /// A browser shows none of its content.
        const UNSEEN = 32;
        /// Its effect lasts until its own end tag, even if an element around it ends first.
        const FORMATTING = 64;
    }
}

macro_rules! tags {
    ($($variant:ident $name:literal $($traits:ident)|*,)*) => {
        /// An interned tag name.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub(crate) enum Tag {
            /// A text node.
            #[default]
            Text,
            /// Any other element; the tree keeps its name.
            Other,
            $($variant,)*
        }

        const NAMES: &[&[u8]] = &[b"", b"", $($name,)*];
        const TRAITS: &[Traits] = &[Traits::empty(), Traits::empty(), $(Traits::empty()$(.union(Traits::$traits))*,)*];

        /// By the index of its name, where zero is no known name.
        static TAGS: &[Tag] = &[Tag::Other, Tag::Other, $(Tag::$variant,)*];
    };
}

tags! {
    A b"a" FORMATTING,
    Abbr b"abbr",
    Address b"address" BLOCK | CLOSES_P,
    Area b"area" VOID,
    Article b"article" BLOCK | CLOSES_P,
    Aside b"aside" BLOCK | CLOSES_P,
    Audio b"audio",
    B b"b" FORMATTING,
    Base b"base" UNSEEN | VOID,
    Big b"big" FORMATTING,
    Blockquote b"blockquote" BLOCK | CLOSES_P,
    Body b"body" BLOCK,
    Br b"br" VOID,
    Button b"button",
    Canvas b"canvas",
    Caption b"caption" BLOCK | SCOPE,
    Center b"center" BLOCK | CLOSES_P,
    Cite b"cite",
    Code b"code" FORMATTING,
    Col b"col" VOID,
    Colgroup b"colgroup" BLOCK,
    Datalist b"datalist" UNSEEN,
    Dd b"dd" BLOCK | CLOSES_P,
    Del b"del",
    Details b"details" BLOCK | CLOSES_P,
    Dfn b"dfn",
    Dialog b"dialog" BLOCK | CLOSES_P,
    Dir b"dir" BLOCK | CLOSES_P,
    Div b"div" BLOCK | CLOSES_P,
    Dl b"dl" BLOCK | CLOSES_P,
    Dt b"dt" BLOCK | CLOSES_P,
    Em b"em" FORMATTING,
    Embed b"embed" VOID,
    Fieldset b"fieldset" BLOCK | CLOSES_P,
    Figcaption b"figcaption" BLOCK | CLOSES_P,
    Figure b"figure" BLOCK | CLOSES_P,
    Font b"font" FORMATTING,
    Footer b"footer" BLOCK | CLOSES_P,
    Form b"form" BLOCK | CLOSES_P,
    Frame b"frame" VOID,
    H1 b"h1" BLOCK | CLOSES_P,
    H2 b"h2" BLOCK | CLOSES_P,
    H3 b"h3" BLOCK | CLOSES_P,
    H4 b"h4" BLOCK | CLOSES_P,
    H5 b"h5" BLOCK | CLOSES_P,
    H6 b"h6" BLOCK | CLOSES_P,
    Head b"head" UNSEEN,
    Header b"header" BLOCK | CLOSES_P,
    Hgroup b"hgroup" BLOCK | CLOSES_P,
    Hr b"hr" BLOCK | CLOSES_P | VOID,
    Html b"html" BLOCK | SCOPE,
    I b"i" FORMATTING,
    Iframe b"iframe" RAW,
    Image b"image",
    Img b"img" VOID,
    Input b"input" VOID,
    Ins b"ins",
    Kbd b"kbd",
    Label b"label",
    Legend b"legend" BLOCK,
    Li b"li" BLOCK | CLOSES_P,
    Link b"link" UNSEEN | VOID,
    Listing b"listing" BLOCK | CLOSES_P,
    Main b"main" BLOCK | CLOSES_P,
    Mark b"mark",
    Math b"math",
    Menu b"menu" BLOCK | CLOSES_P,
    Meta b"meta" UNSEEN | VOID,
    Nav b"nav" BLOCK | CLOSES_P,
    Nobr b"nobr" FORMATTING,
    Noembed b"noembed" UNSEEN | RAW,
    Noframes b"noframes" UNSEEN | RAW,
    Noscript b"noscript" UNSEEN | RAW | SCOPE,
    Object b"object" SCOPE,
    Ol b"ol" BLOCK | CLOSES_P,
    Optgroup b"optgroup",
    Option b"option",
    P b"p" BLOCK | CLOSES_P,
    Param b"param" UNSEEN | VOID,
    Picture b"picture",
    Plaintext b"plaintext" BLOCK | CLOSES_P | RAW,
    Pre b"pre" BLOCK | CLOSES_P,
    Q b"q",
    Rb b"rb",
    Rp b"rp" UNSEEN,
    Rt b"rt",
    Rtc b"rtc",
    Ruby b"ruby",
    S b"s" FORMATTING,
    Samp b"samp",
    Script b"script" UNSEEN | RAW,
    Search b"search" BLOCK | CLOSES_P,
    Section b"section" BLOCK | CLOSES_P,
    Select b"select",
    Small b"small" FORMATTING,
    Source b"source" VOID,
    Span b"span",
    Strike b"strike" FORMATTING,
    Strong b"strong" FORMATTING,
    Style b"style" UNSEEN | RAW,
    Sub b"sub",
    Summary b"summary" BLOCK | CLOSES_P,
    Sup b"sup",
    Svg b"svg",
    Table b"table" BLOCK | CLOSES_P | SCOPE,
    Tbody b"tbody" BLOCK,
    Td b"td" BLOCK | SCOPE,
    Template b"template" UNSEEN | SCOPE,
    Textarea b"textarea" RAW,
    Tfoot b"tfoot" BLOCK,
    Th b"th" BLOCK | SCOPE,
    Thead b"thead" BLOCK,
    Time b"time",
    Title b"title" UNSEEN | RAW,
    Tr b"tr" BLOCK,
    Track b"track" UNSEEN | VOID,
    Tt b"tt" FORMATTING,
    U b"u" FORMATTING,
    Ul b"ul" BLOCK | CLOSES_P,
    Var b"var",
    Video b"video",
    Wbr b"wbr" VOID,
    Xmp b"xmp" BLOCK | CLOSES_P | RAW,
}

impl Tag {
    pub(crate) const COUNT: usize = NAMES.len();

    pub(crate) fn from_name(name: &str) -> Self {
        Self::starting(name.to_ascii_lowercase().as_bytes(), name.len())
    }

    /// The tag whose lower-case name is the first `length` bytes of `source`.
    #[inline(always)]
    pub(super) fn starting(source: &[u8], length: usize) -> Self {
        static KNOWN: Names<2048> = Names::new(NAMES);
        TAGS[KNOWN.index(source, length)]
    }

    pub(crate) fn name(self) -> &'static str {
        str::from_utf8(NAMES[self as usize]).unwrap_or_default()
    }

    fn has(self, traits: Traits) -> bool {
        TRAITS[self as usize].intersects(traits)
    }

    pub(crate) fn is_block(self) -> bool {
        self.has(Traits::BLOCK)
    }

    pub(crate) fn closes_paragraph(self) -> bool {
        self.has(Traits::CLOSES_P)
    }

    pub(crate) fn is_void(self) -> bool {
        self.has(Traits::VOID)
    }

    pub(crate) fn is_raw_text(self) -> bool {
        self.has(Traits::RAW)
    }

    pub(crate) fn is_scope(self) -> bool {
        self.has(Traits::SCOPE)
    }

    pub(crate) fn is_unseen(self) -> bool {
        self.has(Traits::UNSEEN)
    }

    pub(super) fn is_formatting(self) -> bool {
        self.has(Traits::FORMATTING)
    }

    pub(crate) fn is_cell(self) -> bool {
        matches!(self, Self::Td | Self::Th)
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Ul | Self::Ol | Self::Menu | Self::Dir)
    }

    pub(crate) fn is_preformatted(self) -> bool {
        matches!(self, Self::Pre | Self::Listing | Self::Xmp)
    }

    pub(crate) fn is_table_section(self) -> bool {
        matches!(self, Self::Thead | Self::Tbody | Self::Tfoot)
    }

    pub(crate) fn heading_level(self) -> Option<usize> {
        (self as usize).checked_sub(Self::H1 as usize).filter(|&level| level < 6).map(|level| level + 1)
    }

    pub(crate) fn is_heading(self) -> bool {
        self.heading_level().is_some()
    }
}
