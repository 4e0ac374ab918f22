//! The `markgate` command, run as a user runs it.

#![cfg(feature = "cli")]
#![allow(clippy::unwrap_used)]

mod audit;
mod check;
mod convert;
mod views;

use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const PAGE: &str = include_str!("../../envoy/demo/index.html");

/// A working folder that holds `page.html`, and the command to run there.
struct Folder(TempDir, &'static str);

impl Folder {
    fn new(command: &'static str) -> Self {
        Self(tempfile::tempdir().unwrap(), command).with("page.html", PAGE)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    fn spawn(&self, arguments: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_markgate"));
        command.current_dir(&self.0).arg(self.1).args(arguments.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn run(&self, arguments: &str) -> Output {
        self.spawn(arguments).wait_with_output().unwrap()
    }

    fn stdout(&self, arguments: &str) -> String {
        String::from_utf8(succeeded(self.run(arguments))).unwrap()
    }

    #[track_caller]
    fn fails(&self, arguments: &str, named: &str) {
        let output = self.run(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!((output.status.code(), message.lines().count(), output.stdout.len()), (Some(1), 1, 0), "{message}");
        assert!(message.starts_with("markgate: ") && message.contains(named), "{message}");
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stdout(&format!("--json {arguments}"))).unwrap()
    }
}

#[track_caller]
fn succeeded(output: Output) -> Vec<u8> {
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    output.stdout
}
