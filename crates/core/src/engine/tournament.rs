//! The least of many keys, each of which can be changed in logarithmic time.

pub struct Tournament {
    /// A complete tree from index 1, whose second half holds the keys.
    nodes: Vec<u128>,
}

impl Tournament {
    pub const ABSENT: u128 = u128::MAX;

    pub fn new(keys: usize) -> Self {
        Self { nodes: vec![Self::ABSENT; 2 * keys.next_power_of_two()] }
    }

    #[inline(always)]
    pub fn least(&self) -> u128 {
        self.nodes[1]
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, mut key: u128) {
        let nodes = self.nodes.as_mut_slice();
        let mut node = nodes.len() / 2 + index;
        nodes[node] = key;
        while node > 1 {
            // Which side wins cannot be predicted.
            let rival = nodes[node ^ 1];
            key = std::hint::select_unpredictable(rival < key, rival, key);
            node /= 2;
            nodes[node] = key;
        }
    }
}
