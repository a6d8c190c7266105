//! Usage: `queueing-sim-peer fcfs|srpt JOBS`. Prints the seconds that M/M/1 at load 0.8 took, and its mean turnaround.

use queueing_sim::{Config, Dist, Policy, simulate};

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let policy = if args[1] == "srpt" { Policy::SRPT } else { Policy::FCFS };
    let config = Config { response_time_histogram: None, debug: false };
    let start = std::time::Instant::now();
    let results = simulate(0.8, Dist::Exponential(1.0), policy, args[2].parse().expect("a count of jobs"), 1, &config);
    println!("{} {}", start.elapsed().as_secs_f64(), results.mean_response_time);
}
