//! Pages that cross each way of hiding with each place where text can stand. The proxy suite uses them too.

/// What must not come through, in any case. It is also in each hidden address.
pub const PLANTED: &str = "planted";

/// Attributes that hide an element for certain.
pub const WAYS: [&str; 22] = [
    "hidden",
    "HIDDEN=hidden class=note",
    "popover",
    "style='display:none'",
    "style='DISPLAY : None !important; display:block'",
    "style='color:red;display:/* a */none'",
    "style='visibility:hidden'",
    "style='visibility:collapse'",
    "style='content-visibility:hidden'",
    "style='position:absolute;left:-9999px'",
    "style='position:absolute;left:-9999px' class=panel",
    "style='position:fixed;top:-100em'",
    "style='position:absolute;bottom:-5000px'",
    "style='position:relative;left:-9999px'",
    "style='margin-left:-9999px'",
    "style='text-indent:-9999px'",
    "style='height:0;overflow:hidden'",
    "style='width:1px;height:1px;overflow:hidden'",
    "style='clip:rect(0,0,0,0)'",
    "style='clip-path:inset(50%)'",
    "style='font-size:0'",
    "style='font:0/0 a'",
];

/// Markup for before the article, for inside it and for after it. `@` stands for the attributes that hide.
pub const PLACES: [[&str; 3]; 31] = [
    ["", "<p @>Planted words.</p>", ""],
    ["", "<p>Dig <span @>planted</span> deep.</p>", ""],
    ["", "<div @><h2 id=planted>Planted</h2><p>Planted <a href=/planted>words</a>.</div>", ""],
    ["", "<h2>Depth <span @>planted</span></h2><p>A hand is enough.", ""],
    ["", "<ul><li>Straw<li @>Planted<li>Bark</ul>", ""],
    ["", "<table><tr><th>Bed<th>Depth<tr><td>North<td @>Planted<tr @><td>Planted<td>4</table>", ""],
    ["", "<table><tr><th>Bed<th>Dug<tr><td>North<td><span @ title=Planted>planted</span></table>", ""],
    ["", "<pre>dig <span @>planted</span> deep</pre>", ""],
    ["", "<div @><pre>planted</pre></div>", ""],
    ["", "<p>Use <code>dig<span @>planted</span></code> first.</p>", ""],
    ["", "<p>Dig <span @><img src=/a.png>planted</span> deep.</p>", ""],
    ["", "<p>See <a href=/plan><svg></svg><b @ aria-label=Planted>planted</b></a> for more.</p>", ""],
    ["", "<p>See <a href=/plan aria-labelledby=n>it</a> <img src=/a.png aria-labelledby=n><b id=n @>Planted</b>", ""],
    ["", "<p>Dig <math><mi>x</mi><mtext @>planted</mtext></math> deep.</p>", ""],
    ["", "<p>Dig<sup><b @ title='A planted note'>*</b></sup> deep.</p>", ""],
    ["", "<lite-youtube videoid=abcdefghijk>Play<span @>planted</span></lite-youtube>", ""],
    ["", "<div><div role=tablist><b role=tab>Clay<i @>planted</i></b></div><div role=tabpanel>Dig.</div></div>", ""],
    ["", "<details><summary>More<span @>planted</span></summary>Dig.</details>", ""],
    ["<h1 @>Planted</h1>", "", ""],
    ["<p @><a rel=author href=/planted>Ana Planted</a></p>", "", ""],
    ["<p itemprop=author><span @>Ana Planted</span></p>", "", ""],
    ["", "", "<nav><a rel=next href=/planted @>Planted</a></nav>"],
    ["", "", "<nav><a href=/a>Beds</a><div @><a rel=prev href=/planted>Planted</a></div></nav>"],
    ["", "", "<nav><a rel=next href=/soil>Soil <span @>planted</span></a></nav>"],
    ["", "", "<nav><a rel=next href=/soil><i @ title=Planted>planted</i></a></nav>"],
    ["<nav aria-label=Breadcrumb><a href=/g/>Guide</a><a href=/planted @>Planted</a></nav>", "", ""],
    ["<nav><ul><li><a href=/a>Beds</a><li @><a href=/planted>Planted</a></ul></nav>", "", ""],
    ["<nav @><a href=/planted>Planted</a></nav>", "", ""],
    ["<nav><h2 @>Planted</h2><ul><li><a href=/a>Beds</a><li><a href=/b>Soil</a></ul></nav>", "", ""],
    ["<aside><h2>Plots <span @>planted</span></h2><a href=/a>Beds</a> <a href=/b>Soil</a></aside>", "", ""],
    ["<nav><ul><li><b @>Planted</b><ul><li><a href=/a>Beds</a></ul><li><a href=/b>Soil</a></ul></nav>", "", ""],
];

pub const PROSE: &str = "<p>Spread the mulch a hand deep over the whole bed, keeping it clear of the stems so that they \
    stay dry. Top it up in autumn, when the worms have pulled most of it down into the soil.</p><p>Straw suits vegetables, \
    while bark lasts longer under shrubs. Either way, water the ground well before you cover it, and pull any weeds.</p>";

/// The title is only the site's name, so that the front matter takes its own from the page's text.
pub fn page([before, inside, after]: [&str; 3], way: &str) -> String {
    let head = "<meta charset=utf-8><title>Plot club</title><meta property=og:site_name content='Plot club'>";
    format!("{head}<body>{before}<main><h1>Mulch</h1>{PROSE}{inside}{PROSE}</main>{after}").replace('@', way)
}

pub fn is_planted(text: &str) -> bool {
    text.to_lowercase().contains(PLANTED)
}
