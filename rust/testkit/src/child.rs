//! Runs part of a test in a process of its own.
//!
//! A driver reads its settings once, and the leak checker reports at exit, so a test of either
//! needs a fresh process. The test's own binary is started again, for this test alone. There the
//! test runs from its start, skips every isolated part but the one wanted, and runs that in place.

use std::cell::Cell;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Output};
use std::time::{Duration, Instant};

use crate::{driver_path, setup};

/// Variables for a child, on top of those that it inherits. An empty value unsets one.
pub type Environment<'a> = &'a [(&'a str, &'a str)];

/// In an [`Environment`]: load the driver directly, with no loader and no checks of Intel's.
pub const WITHOUT_LOADER: (&str, &str) = (LOADER, "");

const LOADER: &str = "ONEAPI_LOADER_LIBRARY";
/// In a child, which of the test's isolated parts to run.
const PART: &str = "_ONEAPI_TEST_PART";
const FINISHED: &str = "the isolated part has finished";
const PATIENCE: Duration = Duration::from_secs(300);

thread_local! {
    static PARTS: Cell<u32> = const { Cell::new(0) };
}

/// Whether the tests were asked to use the CPU device.
pub fn is_cpu_chosen() -> bool {
    std::env::var("ONEAPI_DEVICE").map_or(true, |device| device == "cpu")
}

/// Runs `body` in a child process, and fails if that fails, hangs or leaks a handle.
///
/// Unless it is told otherwise, here or by the test's own environment, the child uses the CPU
/// device, through Intel's loader with parameter validation and the leak checker on. Call this from
/// the test's own thread. What the test does outside `body` runs in every child too.
#[track_caller]
pub fn isolated(environment: Environment, body: impl FnOnce()) {
    let Some(output) = isolated_output(environment, body) else {
        return;
    };
    let text = [output.stdout, output.stderr].concat();
    let text = String::from_utf8_lossy(&text);
    let fault = match output.status {
        status if !status.success() => format!("ended with {status}"),
        _ if !text.contains(FINISHED) => "did not run to its end".into(),
        _ if text.contains("LEAK") => "leaked handles".into(),
        _ => return,
    };
    panic!("with {environment:?}, the child {fault}:\n{text}");
}

/// As [`isolated`], once in each environment.
#[track_caller]
pub fn isolated_each(environments: &[Environment], body: impl Fn()) {
    for environment in environments {
        isolated(environment, &body);
    }
}

/// As [`isolated`], but leaves the verdict to the caller. Inside a child it gives nothing.
pub fn isolated_output(environment: Environment, body: impl FnOnce()) -> Option<Output> {
    let part = PARTS.replace(PARTS.get() + 1).to_string();
    let Ok(wanted) = std::env::var(PART) else {
        return Some(run(command(environment).env(PART, part)));
    };
    if wanted == part {
        body();
        println!("{FINISHED}");
    }
    None
}

fn command(environment: Environment) -> Command {
    let thread = std::thread::current();
    let test = thread
        .name()
        .filter(|&name| name != "main")
        .expect("the test's own thread");
    let mut command = Command::new(std::env::current_exe().expect("the test's own path"));
    command.args([test, "--exact", "--include-ignored", "--nocapture"]);
    let chosen = |name: &str| {
        let given = environment.iter().rfind(|(key, _)| *key == name);
        given
            .map(|(_, value)| value.to_string())
            .or_else(|| std::env::var(name).ok())
    };

    let device = chosen("ONEAPI_DEVICE").unwrap_or("cpu".into());
    if device != "null" && chosen("ONEAPI_LLVM_LIBRARY").is_none_or(|library| library.is_empty()) {
        setup("llvm");
    }
    command.env("ONEAPI_DEVICE", device);

    let loader = chosen(LOADER).unwrap_or_else(|| {
        setup("loader")
            .join("lib/libze_loader.so.1")
            .display()
            .to_string()
    });
    let checks = [
        "ZE_ENABLE_VALIDATION_LAYER",
        "ZE_ENABLE_PARAMETER_VALIDATION",
        "ZEL_ENABLE_BASIC_LEAK_CHECKER",
    ];
    if loader.is_empty() {
        command.env_remove("ZE_ENABLE_ALT_DRIVERS");
    } else {
        command
            .env(LOADER, loader)
            .env("ZE_ENABLE_ALT_DRIVERS", driver_path())
            .envs(checks.map(|name| (name, "1")));
    }

    for &(name, value) in environment {
        if value.is_empty() {
            command.env_remove(name);
        } else {
            command.env(name, value);
        }
    }
    command
}

/// The output goes to files, so that a child never blocks on a pipe while we watch the clock.
fn run(command: &mut Command) -> Output {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
    let share = |file: &File| file.try_clone().expect("a second descriptor");
    let child = command
        .stdout(share(&stdout))
        .stderr(share(&stderr))
        .spawn();
    let status = wait(child.expect("the test starts again"));
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| file.read_to_end(&mut bytes))
            .expect("the child's output");
        bytes
    });
    Output {
        status,
        stdout,
        stderr,
    }
}

fn wait(mut child: Child) -> ExitStatus {
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait().expect("the child's status") {
            return status;
        }
        if start.elapsed() > PATIENCE {
            eprintln!("the child hangs; killing it after {PATIENCE:?}");
            child.kill().expect("the child is ours");
        }
        std::thread::sleep(
            (start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
}
