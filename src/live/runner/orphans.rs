//! Descendants of jobs whose parents have gone. The runner adopts them as a subreaper, so that they stay with their jobs.
//! A job's own shell would do that more simply, but its program would then find children that it never started.

use std::collections::BTreeMap;
use std::io;

use nix::sys::prctl::set_child_subreaper;
use nix::unistd::{Pid, getsid};
use turnaround_core::time::{NEVER, Nanos};

use super::spawn::MARK;
use super::tree::{pids_in, read};

pub struct Orphans {
    /// By a job's first process, the mark in its environment.
    marks: BTreeMap<Pid, String>,
    /// By orphan, its job's first process. They are our children, so their pids stay theirs until we reap them.
    owners: BTreeMap<Pid, Option<Pid>>,
    listed: Nanos,
}

impl Orphans {
    pub fn adopt() -> io::Result<Self> {
        set_child_subreaper(true)?;
        Ok(Self { marks: BTreeMap::new(), owners: BTreeMap::new(), listed: NEVER })
    }

    pub fn add_job(&mut self, root: Pid, mark: String) {
        self.marks.insert(root, mark);
    }

    /// What it leaves in the background is no longer anyone's.
    pub fn remove_job(&mut self, root: Pid) {
        self.marks.remove(&root);
        self.owners.values_mut().for_each(|owner| _ = owner.take_if(|owner| *owner == root));
    }

    /// Of a child that has been reaped: the job that it belonged to.
    pub fn remove(&mut self, orphan: Pid) -> Option<Pid> {
        self.owners.remove(&orphan)?
    }

    /// A job's first process and its orphans. `seen` are the processes that it was last seen to have.
    pub fn roots_of(&mut self, root: Pid, seen: &[Pid], now: Nanos) -> Vec<Pid> {
        if std::mem::replace(&mut self.listed, now) != now {
            // The kernel gives orphans to the main thread.
            for child in pids_in(&read(&format!("/proc/self/task/{}/children", std::process::id()))) {
                if !self.marks.contains_key(&child) && !self.owners.contains_key(&child) {
                    self.owners.insert(child, self.owner_of(child));
                }
            }
        }
        let is_own = |(orphan, owner): (&Pid, &mut Option<Pid>)| {
            *owner = owner.or(seen.contains(orphan).then_some(root));
            (*owner == Some(root)).then_some(*orphan)
        };
        [root].into_iter().chain(self.owners.iter_mut().filter_map(is_own)).collect()
    }

    /// A daemon leaves its job's session, but keeps its environment.
    fn owner_of(&self, orphan: Pid) -> Option<Pid> {
        getsid(Some(orphan)).ok().filter(|session| self.marks.contains_key(session)).or_else(|| {
            let environment = read(&format!("/proc/{orphan}/environ"));
            let mark = environment.split('\0').find_map(|entry| entry.strip_prefix(MARK)?.strip_prefix('='))?;
            self.marks.iter().find(|job| job.1 == mark).map(|job| *job.0)
        })
    }
}
