//! Rendering a thin page in headless Chromium: a fresh browser each time, always closed.

mod chromium;
mod guard;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use url::Url;

use super::address::Policy;
use chromium::Chromium;
use guard::Guard;

/// Each takes about 300 MB and a core.
const MAX_BROWSERS: usize = 4;
/// How long a page that is still thin after the wait condition is watched for content, and how often.
const PATIENCE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(250);
/// How long one proof that the browser starts is good for.
const HEALTH_AGE: Duration = Duration::from_secs(60);
const HEALTH_TIMEOUT: Duration = Duration::from_secs(20);

/// When a page counts as loaded.
#[derive(Clone, Copy, Debug, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub(crate) enum WaitFor {
    NetworkIdle,
    Load,
    DomContentLoaded,
}

pub(super) struct Browser {
    program: PathBuf,
    user_agent: String,
    policy: Arc<Policy>,
    places: Arc<Semaphore>,
    /// When it was last tried, and whether it answered.
    health: Mutex<Option<(Instant, bool)>>,
}

/// A page that has loaded.
pub(super) struct Tab {
    chromium: Chromium,
    session: Value,
    max_bytes: usize,
    /// When looking for content ends; `None` before the first look.
    patient_until: Option<Instant>,
    _guard: Guard,
}

impl Browser {
    pub(super) fn new(program: PathBuf, user_agent: String, policy: Arc<Policy>) -> Self {
        Self { program, user_agent, policy, places: Arc::new(Semaphore::new(MAX_BROWSERS)), health: Mutex::default() }
    }

    /// Whether the browser really starts and answers. Callers share one trial, so frequent checks start no more browsers.
    pub(super) async fn is_healthy(&self) -> bool {
        let mut health = self.health.lock().await;
        if let Some((_, answered)) = health.filter(|(tried, _)| tried.elapsed() < HEALTH_AGE) {
            return answered;
        }
        // The trial has a place of its own, so that busy renders do not fail it.
        let trial = async {
            self.launch(&Arc::new(Semaphore::new(1)), 0)
                .await?
                .call(&Value::Null, "Browser.getVersion", json!({}))
                .await
        };
        health.insert((Instant::now(), matches!(timeout(HEALTH_TIMEOUT, trial).await, Ok(Ok(_))))).1
    }

    async fn launch(&self, places: &Arc<Semaphore>, max_bytes: usize) -> io::Result<Chromium> {
        let place = Arc::clone(places).acquire_owned().await.map_err(io::Error::other)?;
        // JSON spells a character in up to six bytes.
        Chromium::launch(&self.program, max_bytes.saturating_mul(6).saturating_add(1 << 20), place)
    }

    /// Loads `url`. A page that keeps the network busy never meets its condition, so waiting ends at `wait_until`.
    pub(super) async fn open(
        &self,
        url: &Url,
        wait_for: WaitFor,
        wait_until: Instant,
        max_bytes: usize,
    ) -> io::Result<Tab> {
        let mut chromium = self.launch(&self.places, max_bytes).await?;
        let (guard, browser) = (Guard::start(Arc::clone(&self.policy)).await?, &Value::Null);
        // Without the second setting, loopback addresses would bypass the proxy.
        let proxy =
            json!({"proxyServer": format!("socks5://127.0.0.1:{}", guard.port), "proxyBypassList": "<-loopback>"});
        let context = chromium.call(browser, "Target.createBrowserContext", proxy).await?["browserContextId"].take();
        chromium
            .call(browser, "Browser.setDownloadBehavior", json!({"behavior": "deny", "browserContextId": context}))
            .await?;
        for name in ["geolocation", "notifications", "camera", "microphone"] {
            let denial = json!({"permission": {"name": name}, "setting": "denied", "browserContextId": context});
            chromium.call(browser, "Browser.setPermission", denial).await?;
        }
        let target = chromium
            .call(browser, "Target.createTarget", json!({"url": "about:blank", "browserContextId": context}))
            .await?;
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        let session = chromium.call(browser, "Target.attachToTarget", attach).await?["sessionId"].take();
        let set_up = [
            ("Page.enable", json!({})),
            ("Inspector.enable", json!({})),
            ("Page.setLifecycleEventsEnabled", json!({"enabled": true})),
            ("Emulation.setUserAgentOverride", json!({"userAgent": self.user_agent})),
            (
                "Emulation.setDeviceMetricsOverride",
                json!({"width": 1920, "height": 1080, "deviceScaleFactor": 1, "mobile": false}),
            ),
        ];
        for (method, parameters) in set_up {
            chromium.call(&session, method, parameters).await?;
        }
        chromium.lifecycle.clear();
        let navigation = chromium.call(&session, "Page.navigate", json!({"url": url.as_str()})).await?;
        if let Some(error) = navigation["errorText"].as_str() {
            return Err(io::Error::other(error.to_owned()));
        }
        let event = match wait_for {
            WaitFor::NetworkIdle => "networkIdle",
            WaitFor::Load => "load",
            WaitFor::DomContentLoaded => "DOMContentLoaded",
        };
        // Only what follows the last `init` is about the document that the frame holds now.
        let is_met = |events: &[(Value, Value)]| {
            let mut names =
                events.iter().rev().filter(|(frame, _)| *frame == navigation["frameId"]).map(|(_, name)| name);
            names.find(|name| *name == event || *name == "init").is_some_and(|name| name == event)
                && names.any(|name| name == "init")
        };
        while !is_met(&chromium.lifecycle) {
            let Ok(message) = timeout_at(wait_until, chromium.receive()).await else { break };
            message?;
        }
        Ok(Tab { chromium, session, max_bytes, patient_until: None, _guard: guard })
    }
}

impl Tab {
    /// The page's address and HTML as they are now; after a pause, unless this is the first look.
    /// `None` once the page has had its time.
    pub(super) async fn look(&mut self) -> io::Result<Option<(Url, String)>> {
        match self.patient_until {
            Some(end) if Instant::now() >= end => return Ok(None),
            Some(_) => sleep(POLL).await,
            None => self.patient_until = Some(Instant::now() + PATIENCE),
        }
        // `getHTML` writes the shadow roots that it is given as templates.
        let script = format!(
            "(() => {{ const shadowRoots = [], visit = root => root.querySelectorAll('*').forEach(it => \
             it.shadowRoot && (shadowRoots.push(it.shadowRoot), visit(it.shadowRoot))); visit(document); \
             const root = document.documentElement, html = root.cloneNode().outerHTML + root.getHTML({{shadowRoots}}); \
             return [location.href, html.length > {} ? null : html.toWellFormed()]; }})()",
            self.max_bytes
        );
        let result = self
            .chromium
            .call(&self.session, "Runtime.evaluate", json!({"expression": script, "returnByValue": true}))
            .await?;
        let value = &result["result"]["value"];
        // A failed navigation leaves Chromium's own error page, which is not the site's content.
        let url = value[0]
            .as_str()
            .and_then(|url| Url::parse(url).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let html = value[1].as_str().filter(|html| html.len() <= self.max_bytes);
        url.zip(html.map(str::to_owned))
            .map(Some)
            .ok_or_else(|| io::Error::other("the page is too large, or left its site"))
    }
}
