//! Values as the textbook's simulators read them.

/// As Python's optparse reads one: a leading 0x, 0b or 0 means hex, binary or octal.
pub fn integer<T: TryFrom<i128>>(text: &str) -> Result<T, String> {
    let lower = text.trim().to_lowercase().replace('_', "");
    let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)];
    let prefixed = |(prefix, radix)| Some((lower.strip_prefix(prefix).filter(|digits| !digits.is_empty())?, radix));
    let number =
        prefixes.into_iter().find_map(prefixed).and_then(|(digits, radix)| i128::from_str_radix(digits, radix).ok());
    number.and_then(|number| number.try_into().ok()).ok_or("not an integer, or too large a one".to_owned())
}

/// An empty list is none.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}
