//! The least of many keys, each of which can be changed in logarithmic time.

use std::hint::select_unpredictable;
use std::ops::Sub;

/// Keys are above zero. Among equal ones the lowest index wins.
pub struct Tournament<K> {
    /// A complete tree from node 1, whose second half holds the keys.
    keys: Vec<K>,
    winners: Vec<u16>,
}

impl<K: Copy + Ord + From<bool> + Sub<Output = K>> Tournament<K> {
    /// Every index starts with the key `absent`.
    pub fn new(indices: usize, absent: K) -> Self {
        let nodes = 2 * indices.next_power_of_two();
        Self { keys: vec![absent; nodes], winners: vec![0; nodes] }
    }

    #[inline(always)]
    pub fn least(&self) -> (K, usize) {
        (self.keys[1], self.winners[1].into())
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, mut key: K) {
        let keys = self.keys.as_mut_slice();
        // The mask changes no index, and spares the checks of their bounds.
        let (winners, mask) = (&mut self.winners[..keys.len()], keys.len() - 1);
        let (mut node, mut winner) = (keys.len() / 2 + index, index as u16);
        (keys[node], winners[node]) = (key, winner);
        while node > 1 {
            let (rival, other) = (keys[(node ^ 1) & mask], winners[(node ^ 1) & mask]);
            let loses = rival - K::from(node & 1 == 1) < key;
            (key, winner) = (select_unpredictable(loses, rival, key), select_unpredictable(loses, other, winner));
            node /= 2;
            (keys[node & mask], winners[node & mask]) = (key, winner);
        }
    }
}
