//! What `sacct` may print in each field.

pub const RECORD: &str = "sacct -a -X -P -S 2026-01-01 -o JobID,JobName,User,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,AllocCPUS,NNodes,ReqMem,State";
/// What stands in place of a time or a limit that there is not.
const ABSENT: [&str; 7] = ["", "Partition+", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"];
/// These may hold the separator.
pub const FREE_TEXT: [&str; 9] = [
    "jobname",
    "constraints",
    "submitline",
    "comment",
    "admincomment",
    "systemcomment",
    "workdir",
    "extra",
    "licenses",
];

pub fn is_absent(cell: &str) -> bool {
    ABSENT.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell could belong in a column. It tells where a text with separators in it ends.
pub fn could_be(name: &str, cell: &str) -> bool {
    let is_figure = || is_absent(cell) || cell.starts_with(|letter: char| letter.is_ascii_digit());
    match name {
        "" => cell.is_empty(),
        "jobid" | "jobidraw" => !cell.is_empty() && is_figure() && !cell.contains(' '),
        "submit" | "eligible" | "start" | "end" => is_absent(cell) || is_figure() && cell.len() >= 8,
        "elapsed" | "timelimit" | "exitcode" => is_absent(cell) || is_figure() && cell.contains(':'),
        "elapsedraw" | "timelimitraw" | "ncpus" | "alloccpus" | "reqcpus" | "nnodes" | "uid" | "gid" | "reqmem" => {
            is_figure()
        }
        "state" => cell.is_empty() || cell.chars().take(4).filter(char::is_ascii_uppercase).count() == 4,
        "submitline" => cell.is_empty() || ["sbatch", "srun", "salloc", "/"].iter().any(|word| cell.contains(word)),
        "workdir" => cell.is_empty() || cell.starts_with('/'),
        "user" | "account" | "partition" | "qos" | "cluster" | "group" => !cell.contains([' ', '\n']),
        _ => true,
    }
}
