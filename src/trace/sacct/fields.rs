//! What `sacct` may print in each field.

pub const RECORD: &str = "TZ=UTC sacct -a -X -D -P -S 2026-01-01 -o JobID,JobName,User,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,AllocCPUS,NNodes,AllocTRES,ReqMem,State";
/// What stands in place of a time or a limit that there is not.
const ABSENT: [&str; 4] = ["", "Unknown", "None", "INVALID"];
const NO_LIMIT: [&str; 5] = ["UNLIMITED", "Partition_Limit", "Partition+", "INFINITE", "-1"];
/// These may hold the separator, or a newline.
const FREE_TEXT: [&str; 14] = [
    "jobname",
    "constraints",
    "submitline",
    "comment",
    "admincomment",
    "systemcomment",
    "workdir",
    "extra",
    "licenses",
    "container",
    "wckey",
    "stdin",
    "stdout",
    "stderr",
];

/// The fields that are read, in the order in which `sacct` completes a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Account,
    AllocCpus,
    AllocGres,
    AllocNodes,
    AllocTres,
    Cluster,
    Constraints,
    Elapsed,
    ElapsedRaw,
    Eligible,
    End,
    JobId,
    JobIdRaw,
    JobName,
    Licenses,
    NCpus,
    Nice,
    NNodes,
    NodeList,
    Partition,
    Qos,
    ReqCpus,
    ReqGres,
    ReqMem,
    ReqNodes,
    ReqTres,
    Reservation,
    SiteFactor,
    Start,
    State,
    Submit,
    SubmitLine,
    Suspended,
    Timelimit,
    TimelimitRaw,
    Uid,
    User,
}

impl Field {
    /// In the enum's order.
    pub const NAMES: [&str; Self::User as usize + 1] = [
        "account",
        "alloccpus",
        "allocgres",
        "allocnodes",
        "alloctres",
        "cluster",
        "constraints",
        "elapsed",
        "elapsedraw",
        "eligible",
        "end",
        "jobid",
        "jobidraw",
        "jobname",
        "licenses",
        "ncpus",
        "nice",
        "nnodes",
        "nodelist",
        "partition",
        "qos",
        "reqcpus",
        "reqgres",
        "reqmem",
        "reqnodes",
        "reqtres",
        "reservation",
        "sitefactor",
        "start",
        "state",
        "submit",
        "submitline",
        "suspended",
        "timelimit",
        "timelimitraw",
        "uid",
        "user",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// A field's name in lower case, from one that is abbreviated or has a width, as in `Time%12`.
pub fn full_name(name: &str) -> String {
    let name = name.split('%').next().unwrap_or(name).trim().to_lowercase();
    Field::NAMES.iter().find(|full| name.len() >= 4 && full.starts_with(&name)).map_or(name, |&full| full.to_owned())
}

pub fn is_free_text(name: &str) -> bool {
    FREE_TEXT.contains(&name)
}

/// Whether nothing in it tells where it ends, if the separator is a comma.
pub fn is_list(name: &str) -> bool {
    ["partition", "nodelist", "flags", "qosreq", "reqgres", "allocgres"].contains(&name)
}

pub fn is_never_blank(name: &str) -> bool {
    ["jobid", "jobidraw", "state", "elapsed", "elapsedraw", "submit", "eligible", "start", "end", "alloccpus", "ncpus"]
        .contains(&name)
}

pub fn says_no_limit(cell: &str) -> bool {
    NO_LIMIT.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn is_absent(cell: &str) -> bool {
    !cell.as_bytes().first().is_some_and(u8::is_ascii_digit)
        && (ABSENT.iter().any(|word| word.eq_ignore_ascii_case(cell)) || says_no_limit(cell))
}

/// Whether `next` is surely more of `cell`, as in `cpu=4,node=1` or `CANCELLED by 7` under such a separator.
pub fn goes_on(name: &str, cell: &str, next: &str) -> bool {
    let is_new_resource = |(key, _)| !cell.split(',').any(|item| item.split('=').next() == Some(key));
    match name {
        "state" => cell == "CANCELLED" && next == "by" || cell == "CANCELLED by",
        "nodelist" => cell.rfind('[') > cell.rfind(']') || cell == "None" && next == "assigned",
        _ => name.contains("tres") && cell.contains('=') && next.split_once('=').is_some_and(is_new_resource),
    }
}

/// Whether a cell could belong in a column. It tells where a text with separators in it ends.
pub fn could_be(name: &str, cell: &str) -> bool {
    let is_figure = || is_absent(cell) || cell.starts_with(|letter: char| letter.is_ascii_digit());
    let is_clock = || is_figure() && cell.contains(':') && !cell.contains(['T', ' ']);
    match name {
        "" => cell.is_empty(),
        "jobid" | "jobidraw" => !cell.is_empty() && is_figure() && !cell.contains(' '),
        "submit" | "eligible" | "start" | "end" => is_absent(cell) || is_figure() && cell.len() >= 8,
        "elapsed" | "suspended" | "exitcode" => is_absent(cell) || is_clock(),
        "timelimit" => is_absent(cell) || is_clock() || cell.bytes().all(|byte| byte.is_ascii_digit()),
        "elapsedraw" | "timelimitraw" | "ncpus" | "alloccpus" | "reqcpus" | "nnodes" | "uid" | "gid" | "reqmem" => {
            is_figure() && !cell.contains([' ', ':'])
        }
        "state" => cell.is_empty() || cell.chars().take(4).filter(char::is_ascii_uppercase).count() == 4,
        "submitline" => cell.is_empty() || ["sbatch", "srun", "salloc", "/"].iter().any(|word| cell.contains(word)),
        "workdir" => cell.is_empty() || cell.starts_with('/'),
        "user" | "account" | "partition" | "qos" | "cluster" | "group" => !cell.contains([' ', '\n']),
        _ => true,
    }
}
