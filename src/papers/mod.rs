//! The experiment of Maste, Ragha and Marathe, and the exercises of the OSTEP textbook.

pub mod maste;
pub mod set_networks;
pub mod textbook;
pub mod textbook_siblings;
