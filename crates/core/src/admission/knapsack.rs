//! The exact 0/1 knapsack, on storage and devices, by the lists of Nemhauser and Ullmann. Its cost follows the number
//! of choices that no other beats in both size and value, and not the capacity, which may be terabytes.

use super::availability::Need;

/// With more unbeaten choices than this, later items are left out.
const MOST_CHOICES: usize = 20_000;

#[derive(Clone, Copy)]
struct Choice {
    amount: u64,
    value: f64,
    /// Its last item in the list of links.
    link: Option<u32>,
}

/// The indices of the best items, rising, and whether every item was considered. Among equals, earlier items win.
pub fn knapsack(items: &[(Need, f64)], room: Need) -> (Vec<usize>, bool) {
    // For each number of devices, the unbeaten choices by rising amount and value.
    let mut fronts = vec![vec![Choice { amount: 0, value: 0.0, link: None }]; room.devices as usize + 1];
    let (mut links, mut merged, mut whole) = (Vec::<(usize, Option<u32>)>::new(), Vec::new(), true);
    for (index, &(need, value)) in items.iter().enumerate().filter(|(_, (need, value))| need.fits(room) && *value > 0.0)
    {
        if fronts.iter().map(Vec::len).sum::<usize>() > MOST_CHOICES {
            whole = false;
            break;
        }
        for devices in (need.devices as usize..fronts.len()).rev() {
            let fitting = fronts[devices - need.devices as usize]
                .iter()
                .take_while(|choice| choice.amount <= room.amount - need.amount);
            let mut with = fitting
                .map(|choice| Choice { amount: choice.amount + need.amount, value: choice.value + value, ..*choice })
                .peekable();
            let mut without = fronts[devices].iter().copied().peekable();
            let mut best = f64::MIN;
            loop {
                let goes_first =
                    |new: &Choice| without.peek().is_none_or(|old| (new.amount, old.value) < (old.amount, new.value));
                let (mut choice, is_new) = match with.next_if(goes_first) {
                    Some(new) => (new, true),
                    None if let Some(old) = without.next() => (old, false),
                    None => break,
                };
                // Sums in another order differ in their last bits, which must not count as better.
                if choice.value > best + 1e-12 {
                    if is_new {
                        links.push((index, choice.link));
                        choice.link = Some(links.len() as u32 - 1);
                    }
                    best = choice.value;
                    merged.push(choice);
                }
            }
            std::mem::swap(&mut fronts[devices], &mut merged);
            merged.clear();
        }
    }
    let best = fronts[room.devices as usize].last().and_then(|choice| choice.link);
    let chain =
        std::iter::successors(best.map(|link| links[link as usize]), |link| link.1.map(|link| links[link as usize]));
    let mut chosen: Vec<usize> = chain.map(|link| link.0).collect();
    chosen.reverse();
    (chosen, whole)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn it_leaves_out_later_items_when_there_are_too_many_choices() {
        // Every subset of these is unbeaten, and 2¹⁵ is the first count over the limit.
        let items = Vec::from_iter((0..40).map(|bit| (Need { amount: 1 << bit, devices: 0 }, 2f64.powi(bit))));
        assert_eq!(knapsack(&items, Need { amount: 1 << 40, devices: 0 }), (Vec::from_iter(0..15), false));
    }

    #[test]
    fn it_equals_brute_force_with_one_constraint_and_with_two() {
        for seed in 0..2000 {
            let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed);
            let (devices, scale) = (seed as u32 % 2 * 4, if seed % 3 == 0 { 1 << 40 } else { 1 });
            let room =
                Need { amount: scale * random.random_range(0..40), devices: random.random_range(0..=2 * devices) };
            let mut item = |_| {
                let need =
                    Need { amount: random.random_range(0..15 * scale), devices: random.random_range(0..=devices) };
                (need, f64::from(random.random_range(-2..12)) / 7.0)
            };
            let items = Vec::from_iter((0..seed % 11).map(&mut item));
            let worth = |chosen: &[usize]| {
                let need = Need {
                    amount: chosen.iter().map(|&i| items[i].0.amount).sum(),
                    devices: chosen.iter().map(|&i| items[i].0.devices).sum(),
                };
                if need.fits(room) { chosen.iter().map(|&i| items[i].1).sum() } else { f64::MIN }
            };
            let subsets =
                (0..1 << items.len()).map(|bits| Vec::from_iter((0..items.len()).filter(|i| bits >> i & 1 == 1)));
            let best = subsets.map(|subset| worth(&subset)).fold(0.0, f64::max);
            let (chosen, whole) = knapsack(&items, room);
            assert!(whole && chosen.is_sorted_by(|a, b| a < b) && (worth(&chosen) - best).abs() < 1e-9, "seed {seed}");
        }
    }
}
