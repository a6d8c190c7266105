//! Files that hold a table, but not as text, and how to get the text out of them.

const WORKBOOK: &str = "a workbook; in the spreadsheet, save the sheet as CSV";

/// By their first bytes.
const KINDS: [(&[u8], &str); 7] = [
    (b"PAR1", "a Parquet file; export it as CSV, for example with DuckDB: copy (from 'FILE') to 'jobs.csv'"),
    (b"ARROW1", "an Arrow file; export it as CSV, for example with pandas: read_feather('FILE').to_csv('jobs.csv')"),
    (b"\xd0\xcf\x11\xe0", WORKBOOK),
    (
        b"SQLite format 3",
        "an SQLite database; export a table as CSV: sqlite3 -csv -header 'FILE' 'select * from TABLE'",
    ),
    (b"PK\x03\x04", "a zip archive; unpack it, or compress with gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or compress with gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or compress with gzip"),
];

/// Completes the sentence "`source` is …".
pub fn describe(source: &str, head: &[u8]) -> Option<String> {
    let holds = |part: &[u8]| memchr::memmem::find(head, part).is_some();
    let (magic, kind) = KINDS.into_iter().find(|(magic, _)| head.starts_with(magic) && holds(b"\0"))?;
    let is_workbook = magic.starts_with(b"PK") && (holds(b"xl/") || holds(b"opendocument.spreadsheet"));
    Some(if is_workbook { WORKBOOK.to_owned() } else { kind.replace("FILE", &source.replace('\'', "?")) })
}
