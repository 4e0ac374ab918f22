//! The address policy's wiring. Every address named here is a loopback server that the test started;
//! the other ranges are covered by the classification's own tests.

use crate::server::{Counting, Server, assert_error};
use crate::support::Reply;

#[test]
fn loopback_is_refused_however_it_is_spelled() {
    let (server, private) = (Server::start(&[("ALLOW_HOSTS", "")]), Counting::start("127.0.0.1", |_| {}));
    for host in [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "0177.0.0.1",
        "[::ffff:127.0.0.1]",
        "localhost",
        "a@127.0.0.1",
    ] {
        assert_error(&server.get(&format!("/http://{host}:{}/", private.address.port())), 403, "not allowed");
    }
    assert_eq!(private.count(), 0);
}

#[test]
fn a_redirect_meets_the_policy_too() {
    let (server, private) = (Server::start(&[("ALLOW_HOSTS", "localhost")]), Counting::start("127.0.0.1", |_| {}));
    let by_name = |reply| {
        server.get(&format!("/http://localhost:{}{}", server.origin.address().port(), server.origin.serve(reply)))
    };
    assert_eq!(by_name(Reply::html("<p>Kale")).content(), "Kale\n");
    assert_error(&by_name(Reply::html("").status(302).header("location", &private.route("/")[1..])), 403, "127.0.0.1");
    assert_error(&by_name(Reply::html("").status(302).header("location", "file:///absent")), 400, "file");
    assert_eq!(private.count(), 0);
}
