//! Slurm's host lists, as in `n[01-16,20],gpu[1-2]x[1-4]`.

pub const MOST_NODES: usize = 200_000;

/// The items of a list, whose commas may also stand in brackets.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |letter: char| {
        depth += i32::from(matches!(letter, '[' | '(')) - i32::from(matches!(letter, ']' | ')'));
        (letter == ',' || letter.is_whitespace()) && depth == 0
    };
    list.split(is_separator).filter(|item| !item.is_empty())
}

pub fn expand(list: &str) -> Result<Vec<String>, String> {
    let mut all = Vec::new();
    let too_many = || format!("it names more than the limit of {MOST_NODES} nodes");
    for item in items(list) {
        let (mut names, mut rest) = (vec![String::new()], item);
        while let Some((before, after)) = rest.split_once('[').filter(|(before, _)| !before.contains(']')) {
            let (ranges, after) = after.split_once(']').ok_or("a `[` is not closed")?;
            let mut longer = Vec::new();
            for name in &names {
                for range in ranges.split(',') {
                    let (low, high) = range.split_once('-').unwrap_or((range, range));
                    let numbers =
                        low.parse::<u32>().ok().zip(high.parse::<u32>().ok()).filter(|(low, high)| low <= high);
                    let (first, last) =
                        numbers.ok_or_else(|| format!("`{range}` is not a number, or a rising range"))?;
                    if all.len() + longer.len() + (last - first) as usize >= MOST_NODES {
                        return Err(too_many());
                    }
                    longer.extend((first..=last).map(|number| format!("{name}{before}{number:00$}", low.len())));
                }
            }
            (names, rest) = (longer, after);
        }
        if rest.contains(']') {
            return Err("a `]` closes nothing".to_owned());
        }
        all.extend(names.into_iter().map(|name| name + rest));
    }
    if all.len() > MOST_NODES { Err(too_many()) } else { Ok(all) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_zeros_and_multiply() {
        assert_eq!(expand("n[08-10,3],login").unwrap(), ["n08", "n09", "n10", "n3", "login"]);
        assert_eq!(expand("r[1-2]n[1-2]-ib").unwrap(), ["r1n1-ib", "r1n2-ib", "r2n1-ib", "r2n2-ib"]);
        for bad in ["n[1-", "n1]", "n[5-2]", "n[]", "n[a-c]", "n[1-999999999]", "a[1-999]b[1-999]"] {
            assert!(expand(bad).is_err(), "{bad}");
        }
    }
}
