use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use rand::{RngExt, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

/// An empty working directory, away from the checkout.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_turnaround"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Standard output and standard error of a command that must succeed.
    pub fn both(&self, line: &str) -> (String, String) {
        let output = self.run(line);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{line}: {stderr}");
        (String::from_utf8(output.stdout).unwrap(), stderr)
    }

    pub fn ok(&self, line: &str) -> String {
        self.both(line).0
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Standard error of a command that must exit with `code`.
    pub fn fails(&self, code: i32, line: &str) -> String {
        let output = self.run(line);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {stderr}");
        stderr
    }
}

/// A path inside the checkout, quoted for a command line.
pub fn project(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

/// A file of the outside data beside the checkout; only `#[ignore]`d tests may use it.
pub fn shared(name: &str) -> String {
    project(&format!("../shared/{name}"))
}

pub fn mean_turnaround(result: &Value, policy: &str) -> f64 {
    let found = result["policies"].as_array().unwrap().iter().find(|row| row["policy"] == policy);
    found.unwrap_or_else(|| panic!("no {policy} in {result}"))["mean_turnaround_s"].as_f64().unwrap()
}

/// Compare these, never `Option`s: a missing key is `None`, which is less than every number.
#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn close(found: &Value, expected: f64, share: f64) {
    let error = (number(found) - expected).abs();
    assert!(error <= share * expected.abs(), "{found} is not within {share} of {expected}");
}

/// Jobs with arrivals: `linear` takes its size in ms, and `square` a hundredth of its size squared, give or take 3%.
pub fn learnable_log(jobs: usize) -> String {
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(7);
    let mut log = "arrival_ms,run_ms,program,input_size\n".to_owned();
    for job in 0..jobs {
        let size = 10f64.powf(random.random_range(1.0..3.0)).round();
        let (program, run) = if random.random() { ("linear", size) } else { ("square", size * size / 100.0) };
        let (arrival, run) = (job * 400 + random.random_range(0..400), run * random.random_range(0.97..1.03));
        log += &format!("{arrival},{run:.4},{program},{size}\n");
    }
    log
}

pub fn read_shared(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(name)).unwrap()
}

/// A file of `tests/samples`, as `convert` writes it.
pub fn converted(sample: &str) -> String {
    Scratch::new().ok(&format!("convert {}", project(&format!("tests/samples/{sample}"))))
}
