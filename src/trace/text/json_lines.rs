//! A JSON object on each line, as a table's rows. A nested key is spelled with dots: `job.user`.

use serde_json::{Map, Value};

/// Each key with its value as a cell would hold it.
pub fn cells(line: &[u8]) -> serde_json::Result<Vec<(String, String)>> {
    let mut cells = Vec::new();
    flatten("", serde_json::from_slice(line)?, &mut cells);
    Ok(cells)
}

fn flatten(prefix: &str, object: Map<String, Value>, cells: &mut Vec<(String, String)>) {
    for (key, value) in object {
        let key = format!("{prefix}{key}");
        match value {
            Value::Object(inner) => flatten(&format!("{key}."), inner, cells),
            Value::String(text) => cells.push((key, text)),
            Value::Null => cells.push((key, String::new())),
            other => cells.push((key, other.to_string())),
        }
    }
}

/// Whether it starts as an object or an array of them does, unlike a title in brackets.
pub fn looks_like_json(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace()).skip_while(|&&byte| byte == b'[');
    marks.next() == Some(&b'{') && marks.next() == Some(&b'"')
}
