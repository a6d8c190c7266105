//! A shell that outlives the runner, and ends its jobs if the runner dies without doing so.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::unistd::Pid;

/// Its input is a pipe that closes when the runner ends, however that happens. The list comes as its standard error.
const SCRIPT: &str = r#"trap '' HUP INT TERM; read _; read pids <&2; exec 2>&-
for signal in TERM CONT; do for pid in $pids; do kill -s $signal -- $pid; done; done"#;

pub struct Watchdog {
    shell: Child,
    list: File,
    /// A negative one is a process group.
    pids: BTreeSet<i32>,
}

impl Watchdog {
    pub fn start() -> io::Result<Self> {
        let (list, mut shell) = (tempfile::tempfile()?, Command::new("/bin/sh"));
        shell
            .args(["-c", SCRIPT])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(list.try_clone()?)
            .process_group(0);
        Ok(Self { shell: shell.spawn()?, list, pids: BTreeSet::new() })
    }

    pub fn add(&mut self, pid: Pid) -> io::Result<()> {
        if self.pids.insert(pid.as_raw()) { self.write() } else { Ok(()) }
    }

    pub fn remove(&mut self, pids: &[Pid]) {
        pids.iter().for_each(|pid| _ = self.pids.remove(&pid.as_raw()));
        // A shorter list fits where the longer one was.
        _ = self.write();
    }

    /// For a new job to call before its `exec`, since the runner may die before it can add the job. Until then the job
    /// holds the pipe open, so the shell cannot read the list too soon. It allocates nothing.
    pub fn own_group_adder(&self) -> impl Fn() {
        let end = self.line().len() as u64;
        move || {
            let mut entry = [b'\n'; 16];
            _ = write!(&mut entry[..], "-{}", std::process::id());
            _ = self.list.write_all_at(&entry, end);
        }
    }

    fn line(&self) -> Vec<u8> {
        let mut line = Vec::with_capacity(8 * self.pids.len() + 1);
        self.pids.iter().for_each(|pid| _ = write!(line, "{pid} "));
        line
    }

    /// One write, of which only the first line counts.
    fn write(&self) -> io::Result<()> {
        let mut line = self.line();
        line.push(b'\n');
        self.list.write_all_at(&line, 0)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        _ = self.shell.wait();
    }
}
