//! Seeded randomness.

/// The one generator of the product. Its stream is fixed across versions of `rand`, and it is fast.
pub type Random = rand::rngs::Xoshiro256PlusPlus;
