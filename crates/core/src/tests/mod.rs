//! Policies on the emulators. Expected schedules were worked out by hand from the manual's rules.

mod backfilling;
mod dynamic_quanta;
mod emulator;
mod gittins;
mod neural_easy;
mod options;
mod shares;
mod simple_policies;
mod slurm;
mod support;
mod taylor;
mod textbook_policies;
mod warm_start;
