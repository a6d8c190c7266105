//! The flags of `sbatch` that no column of `sacct` shows.

/// Flags in a job's script are not on its command line, so a flag that is absent proves little.
#[derive(Debug, Default, PartialEq)]
pub struct SubmitLine {
    pub nice: Option<i64>,
    pub exclusive: bool,
    /// As typed: a number, or a range.
    pub nodes: Option<String>,
    pub tasks: Option<u32>,
    pub cpus_per_task: Option<u32>,
}

impl SubmitLine {
    /// Flags that take no value, so that what follows one may be the script.
    const SWITCHES: [&str; 9] =
        ["--exclusive", "--parsable", "--requeue", "--no-requeue", "--hold", "--wait", "--quiet", "--pty", "--nice"];

    pub fn parse(line: &str) -> Self {
        let (mut found, mut words) = (Self::default(), line.split_whitespace().skip(1).peekable());
        // The first word that is no flag is the script, and the rest are its own.
        while let Some(word) = words.next_if(|word| word.starts_with('-') && !word.starts_with("--wrap")) {
            let (flag, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
                Some(joined) => joined,
                None if !word.starts_with("--") && word.len() > 2 => word.split_at_checked(2).unwrap_or((word, "")),
                None if Self::SWITCHES.contains(&word) => (word, ""),
                None => (word, words.next_if(|next| !next.starts_with('-')).unwrap_or("")),
            };
            match flag {
                "--nice" => found.nice = if value.is_empty() { Some(100) } else { value.parse().ok() },
                "--exclusive" => found.exclusive = value.is_empty(),
                "-N" | "--nodes" => {
                    let is_count = value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                    found.nodes = is_count.then(|| value.to_owned());
                }
                "-n" | "--ntasks" => found.tasks = value.parse().ok(),
                "-c" | "--cpus-per-task" => found.cpus_per_task = value.parse().ok(),
                _ => {}
            }
        }
        found
    }

    /// Whether the job lets Slurm choose the number of its nodes.
    pub fn is_flexible(&self) -> Option<bool> {
        match (&self.nodes, self.tasks) {
            (Some(nodes), _) => Some(nodes.split_once('-').is_some_and(|(least, most)| least != most)),
            (None, Some(tasks)) => Some(tasks > 1),
            (None, None) => self.cpus_per_task.map(|_| false),
        }
    }
}

/// A line with these flags alone.
impl std::fmt::Display for SubmitLine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(if self.exclusive { "sbatch --exclusive" } else { "sbatch" })?;
        self.nice.iter().try_for_each(|nice| write!(out, " --nice={nice}"))?;
        self.nodes.iter().try_for_each(|nodes| write!(out, " --nodes={nodes}"))?;
        self.tasks.iter().try_for_each(|tasks| write!(out, " --ntasks={tasks}"))?;
        self.cpus_per_task.iter().try_for_each(|cpus| write!(out, " --cpus-per-task={cpus}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_before_the_script_count() {
        let line = SubmitLine::parse("sbatch -p gpu -N2 --ntasks 8 --nice=50 --exclusive job.sh -n 3 -c 9");
        assert_eq!(line.to_string(), "sbatch --exclusive --nice=50 --nodes=2 --ntasks=8");
        assert_eq!(SubmitLine::parse(&line.to_string()), line);
        for (text, is_flexible) in [
            ("srun -n 8 a", Some(true)),
            ("sbatch -N 1-4 a", Some(true)),
            ("sbatch -c4 --wrap=head -n 5", Some(false)),
            ("sbatch a", None),
        ] {
            assert_eq!(SubmitLine::parse(text).is_flexible(), is_flexible, "{text}");
        }
    }
}
