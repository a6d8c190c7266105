//! `{size}` and its kin.

use std::borrow::Cow;

/// One pass, so that a value that looks like a placeholder stays as it is. Other braces are left for awk and sh.
pub fn fill<'a>(template: &str, values: &[(&str, &'a str)], spell: fn(&'a str) -> Cow<'a, str>) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(brace) = rest.find('{') {
        filled.push_str(&rest[..brace]);
        rest = &rest[brace..];
        let found = values.iter().find(|(placeholder, _)| rest.starts_with(placeholder));
        let (length, text) =
            found.map_or((1, Cow::from("{")), |&(placeholder, value)| (placeholder.len(), spell(value)));
        filled.push_str(&text);
        rest = &rest[length..];
    }
    filled + rest
}
