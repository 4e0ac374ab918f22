//! The way to the browser. One task writes to it, so that no message is left half written when its sender gives up.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::{mpsc, oneshot};

#[derive(Clone)]
pub(super) struct Commands {
    /// Each message comes with a sender that is dropped once it is written.
    queue: mpsc::UnboundedSender<(String, oneshot::Sender<()>)>,
    last_id: Arc<AtomicU64>,
}

impl Commands {
    /// The pipe closes when the last clone is dropped. If it breaks, the reader of the browser's messages finds out.
    pub(super) fn new(mut pipe: ChildStdin) -> Self {
        let (queue, mut messages) = mpsc::unbounded_channel::<(String, _)>();
        tokio::spawn(async move {
            while let Some((message, _written)) = messages.recv().await {
                if pipe.write_all(message.as_bytes()).await.is_err() {
                    break;
                }
            }
        });
        Self { queue, last_id: Arc::default() }
    }

    pub(super) fn count(&self) -> u64 {
        self.last_id.load(Ordering::Relaxed)
    }

    /// Calls `method` in a session, or on the browser if that is empty. Gives the id that the answer will have, and what
    /// ends once the browser has taken the message.
    pub(super) fn send(&self, session: &str, method: &str, parameters: Value) -> (u64, oneshot::Receiver<()>) {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let mut message = json!({"id": id, "method": method});
        message["params"] = parameters;
        if !session.is_empty() {
            message["sessionId"] = session.into();
        }
        let (written, is_written) = oneshot::channel();
        let _ = self.queue.send((format!("{message}\0"), written));
        (id, is_written)
    }
}
