//! A job's `--constraint`.

/// Whether a node with these features will do. `&` and `|` are read from left to right, as Slurm reads them. A count,
/// as in `[a*2&b*4]`, lets the job have any mix of the features that are counted.
pub fn is_met(constraint: &str, features: &[String]) -> bool {
    let counts = constraint.contains('*');
    // For each open bracket: the value so far, and whether `|` joins the next term.
    let mut open = vec![(true, false)];
    for piece in constraint.split_inclusive(['&', ',', '|', '(', ')', '[', ']']) {
        let name = piece.trim_end_matches(['&', ',', '|', '(', ')', '[', ']']);
        let (sign, name) = (&piece[name.len()..], name.split('*').next().unwrap_or(name).trim());
        let join = |open: &mut Vec<(bool, bool)>, term: bool| {
            if let Some((value, is_or)) = open.last_mut() {
                *value = if *is_or { *value || term } else { *value && term };
            }
        };
        if !name.is_empty() {
            join(&mut open, features.iter().any(|feature| feature.eq_ignore_ascii_case(name)));
        }
        match sign {
            "(" | "[" => open.push((true, false)),
            ")" | "]" if open.len() > 1 => {
                let inner = open.pop().is_some_and(|(value, _)| value);
                join(&mut open, inner);
            }
            _ => open.last_mut().into_iter().for_each(|(_, is_or)| *is_or = sign == "|" || counts && sign == "&"),
        }
    }
    open.iter().all(|&(value, _)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_and_brackets() {
        let features = ["ib".to_owned(), "intel".to_owned()];
        for met in ["", "IB", "ib&intel", "amd|intel", "ib&(amd|intel)", "[amd|intel]", "[amd*2&intel*4]", "amd&x|ib"] {
            assert!(is_met(met, &features), "{met}");
        }
        for unmet in ["amd", "ib,amd", "ib|x&amd", "(ib|x)&(amd|y)", "amd*2", "(amd"] {
            assert!(!is_met(unmet, &features), "{unmet}");
        }
    }
}
