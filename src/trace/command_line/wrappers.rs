//! Programs that only start another one.

/// Each has its name, the letters of its short options that take a value, and how many words follow the options.
#[rustfmt::skip]
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("env", "uC", 0), ("exec", "a", 0), ("command", "", 0), ("nohup", "", 0), ("setsid", "", 0), ("stdbuf", "ioe", 0),
    ("unbuffer", "", 0), ("chronic", "", 0), ("time", "fo", 0), ("timeout", "sk", 1), ("flock", "wE", 1),
    ("nice", "n", 0), ("ionice", "cn", 0), ("chrt", "TPD", 1), ("taskset", "", 1), ("numactl", "CNmip", 0),
    ("prlimit", "", 0), ("sudo", "ugCDhpRT", 0), ("doas", "uC", 0), ("systemd-run", "pu", 0), ("xvfb-run", "nsfe", 0),
    ("srun", "AbBcCdDeGiJLmMnNopqrStTwx", 0), ("mpirun", "nHx", 0), ("mpiexec", "nHx", 0),
    ("singularity exec", "BHW", 1), ("apptainer exec", "BHW", 1),
    ("conda run", "np", 0), ("mamba run", "np", 0), ("micromamba run", "np", 0), ("pixi run", "e", 0),
    ("uv run", "p", 0), ("poetry run", "", 0), ("pipenv run", "", 0), ("bundle exec", "", 0), ("npx", "p", 0),
];

/// Any other long option of a wrapper is taken to have a value.
#[rustfmt::skip]
const SWITCHES: &[&str] = &[
    "verbose", "quiet", "foreground", "preserve-status", "ignore-environment", "portability", "append", "fork", "wait",
    "cpu-list", "all-tasks", "batch", "idle", "fifo", "rr", "other", "localalloc", "nonblock", "shared", "exclusive",
    "exact", "overlap", "overcommit", "oversubscribe", "contiguous", "pty", "label", "unbuffered", "kill-on-bad-exit",
    "allow-run-as-root", "use-hwthread-cpus", "nv", "rocm", "cleanenv", "contain", "containall", "writable-tmpfs",
    "live-stream", "frozen", "locked", "offline", "yes", "preserve-env", "scope", "auto-servernum",
];

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The words after a wrapper and its own arguments. `None` if `words` start with no wrapper.
pub fn after_wrapper(words: &[String]) -> Option<&[String]> {
    let is_named = |name: &str| {
        name.split(' ').enumerate().all(|(place, part)| words.get(place).is_some_and(|word| name_of(word) == part))
    };
    let &(name, with_values, operands) = WRAPPERS.iter().find(|wrapper| is_named(wrapper.0))?;
    let mut rest = &words[name.split(' ').count()..];
    while let [option, after @ ..] = rest
        && let Some(option) = option.strip_prefix('-')
    {
        let takes_value = match option.strip_prefix('-') {
            Some("") => false,
            Some(long) => !long.contains('=') && !long.starts_with("no-") && !SWITCHES.contains(&long),
            // MPI spells its long options with one dash.
            None if name.starts_with("mpi") && option.len() > 1 => true,
            None => option.len() == 1 && with_values.contains(option),
        };
        // The guess about a long option is wrong if it would take the program, or leave a number for it.
        let is_program =
            |next: &str, then: &str| next.starts_with("./") || operands == 0 && then.parse::<f64>().is_ok();
        rest = match after {
            [next, then, ..]
                if takes_value && !next.starts_with('-') && (option.len() == 1 || !is_program(next, then)) =>
            {
                &after[1..]
            }
            _ => after,
        };
    }
    Some(rest.get(operands..).unwrap_or_default())
}
