use rand::{RngExt, SeedableRng};

use super::support::{BatchJob, batch_jobs, programs, starts};
use crate::admission::{Easy, Estimates, LastTwo, Need, Order, Requests, ResourceRequest};
use crate::engine::{Outcome, batch};
use crate::job::Declared;
use crate::oracle::TrueBursts;
use crate::random::Random;
use crate::time::{MINUTE, NEVER, SECOND};

/// EASY as its paper describes it. Run times are exact, and no two events share a second.
fn naive_easy(capacity: u64, jobs: &[BatchJob], shortest_first: bool) -> Vec<u64> {
    let (mut starts, mut running, mut now) = (vec![None; jobs.len()], Vec::<(u64, u64)>::new(), 0);
    let free_at = |running: &[(u64, u64)], time| {
        capacity - running.iter().filter(|job| job.0 > time).map(|job| job.1).sum::<u64>()
    };
    while starts.contains(&None) {
        running.retain(|job| job.0 > now);
        let mut waiting = Vec::from_iter((0..jobs.len()).filter(|&job| jobs[job][0] <= now && starts[job].is_none()));
        while let Some(&head) = waiting.first().filter(|&&head| jobs[head][3] <= free_at(&running, now)) {
            starts[waiting.remove(0)] = Some(now);
            running.push((now + jobs[head][1], jobs[head][3]));
        }
        if let [head, others @ ..] = &mut waiting[..] {
            let need = jobs[*head][3];
            let promised = running.iter().map(|job| job.0).filter(|&end| free_at(&running, end) >= need).min().unwrap();
            others.sort_by_key(|&job| if shortest_first { jobs[job][1] } else { 0 });
            for &job in others.iter() {
                let [_, run, _, amount] = jobs[job];
                if amount <= free_at(&running, now)
                    && (now + run <= promised || free_at(&running, promised) >= need + amount)
                {
                    starts[job] = Some(now);
                    running.push((now + run, amount));
                }
            }
        }
        let events = running.iter().map(|job| job.0).chain(jobs.iter().map(|job| job[0]));
        now = events.filter(|&time| time > now).min().unwrap();
    }
    starts.into_iter().flatten().collect()
}

#[test]
fn easy_equals_a_naive_backfiller() {
    for seed in 0..60 {
        let (mut random, mut clock) = (Random::seed_from_u64(seed), 0);
        // The long queue spans several blocks.
        let (count, gap) = if seed < 2 { (300, 9) } else { (25, 4_000_000) };
        let jobs = Vec::from_iter((0..count).map(|_| {
            let run = random.random_range(1..10_000_000);
            clock += random.random_range(1..gap);
            [clock, run, run, random.random_range(1..=10)]
        }));
        if seed % 2 == 0 {
            assert_eq!(
                starts(&mut Easy::new(Requests, Order::Arrival), 10, &jobs),
                naive_easy(10, &jobs, false),
                "{seed}"
            );
        } else {
            let mut policy = Easy::new(TrueBursts, Order::SortedBackfill);
            assert_eq!(starts(&mut policy, 10, &jobs), naive_easy(10, &jobs, true), "{seed}");
        }
    }
}

#[test]
fn only_easy_fills_a_gap_and_only_one_that_the_request_fits() {
    let jobs = [[0, 100, 100, 6], [1, 10, 10, 9], [2, 50, 99, 2], [3, 20, 97, 3], [4, 500, 500, 1]];
    assert_eq!(starts(&mut Easy::new(Requests, Order::Arrival), 10, &jobs), [0, 100, 110, 3, 4]);
    assert_eq!(starts(&mut Easy::new(Requests, Order::NoBackfill), 10, &jobs), [0, 100, 110, 110, 110]);
}

#[test]
fn a_job_that_outlives_its_estimate_is_expected_to_take_twice_as_long() {
    // At 125, A is expected to end at 140, so D fits before B and C does not.
    let jobs = [[100, 100, 10, 1], [101, 5, 5, 2], [125, 1, 16, 1], [126, 1, 14, 1]];
    assert_eq!(starts(&mut Easy::new(Requests, Order::Arrival), 2, &jobs), [100, 200, 205, 126]);
}

#[test]
fn plain_easy_makes_no_pass_for_a_submission_that_does_not_fit() {
    // When D arrives, A has outlived its estimate, and a pass would find room for C.
    let jobs = [[0, 100, 10, 1], [1, 5, 5, 2], [2, 1, 12, 1], [25, 1, 1, 2]];
    let start_of_c = |order| starts(&mut Easy::new(Requests, order), 2, &jobs)[2];
    assert_eq!([Order::Arrival, Order::SortedBackfill].map(start_of_c), [105, 25]);
}

#[test]
fn a_job_that_ends_as_expected_is_gone_before_that_instants_submissions() {
    let under = |requested| {
        starts(
            &mut Easy::new(Requests, Order::Sorted(NEVER)),
            1,
            &[[0, 10, requested, 1], [10, 5, 5, 1], [10, 1, 1, 1]],
        )
    };
    assert_eq!([under(10), under(11)], [[0, 10, 15], [0, 11, 10]]);
}

#[test]
fn a_sorted_queue_goes_by_area_until_a_job_is_overdue() {
    let jobs = [[0, 10, 10, 4], [1, 10, 10, 4], [2, 10, 30, 1], [3, 8, 8, 4]];
    let under = |max_wait| starts(&mut Easy::new(Requests, Order::Sorted(max_wait)), 4, &jobs);
    assert_eq!(under(NEVER), [0, 28, 10, 20]);
    assert_eq!(under(9 * SECOND), [0, 20, 10, 30]);
    assert_eq!(under(8 * SECOND), [0, 10, 20, 30]);
}

#[test]
fn overdue_jobs_are_backfilled_before_smaller_ones() {
    // When B ends at 50, there is room for D or E beside C's reservation. D has then waited 47 s.
    let jobs = [[0, 100, 100, 1], [0, 50, 50, 1], [2, 5, 5, 2], [3, 40, 40, 1], [40, 20, 20, 1]];
    let under = |max_wait| starts(&mut Easy::new(Requests, Order::Sorted(max_wait * SECOND)), 2, &jobs);
    assert_eq!([under(46), under(47)], [[0, 0, 100, 50, 105], [0, 0, 100, 105, 50]]);
}

#[test]
fn express_jobs_pass_an_overdue_one_but_cannot_starve_it() {
    let mut jobs = Vec::from_iter((0..30).map(|job| [10 * job, 15, 15, 1]));
    jobs.insert(1, [1, 50, 50, 2]);
    let wide_start = |express| {
        let mut policy = Easy::new(Requests, Order::Sorted(100 * SECOND));
        policy.express = Some(express * SECOND);
        starts(&mut policy, 2, &jobs)[1]
    };
    // It is overdue at 101, and short jobs may pass it until 126.
    assert_eq!([wide_start(15), wide_start(14)], [135, 115]);
}

#[test]
fn express_jobs_get_a_new_allowance_when_the_next_overdue_job_is_first() {
    let mut jobs = Vec::from_iter((0..30).map(|job| [10 * job, 15, 15, 1]));
    jobs.splice(1..1, [[1, 10, 50, 2], [2, 10, 50, 2]]);
    let mut policy = Easy::new(Requests, Order::Sorted(100 * SECOND));
    policy.express = Some(15 * SECOND);
    // The second is seen to be first at 140, so short jobs may pass it until 165.
    assert_eq!(starts(&mut policy, 2, &jobs)[1..3], [135, 175]);
}

#[test]
fn easy_plus_plus_backfills_on_what_it_has_learned() {
    let mut declared = programs(5);
    [0, 1, 4].into_iter().for_each(|job| declared[job].user = "ada".to_owned());
    // Ada's first two jobs take 10 s, so her third fits the 48 s before D's turn.
    let jobs = [[1000, 10, 999, 1], [1020, 10, 999, 1], [1100, 50, 50, 1], [1101, 5, 5, 2], [1102, 5, 999, 1]];
    assert_eq!(starts(&mut Easy::new(LastTwo::new(&declared), Order::SortedBackfill), 2, &jobs)[4], 1102);
}

#[test]
fn easy_plus_plus_takes_the_mean_of_a_users_last_two_runs() {
    let mut declared = programs(3);
    declared[..2].iter_mut().for_each(|job: &mut Declared| job.user = "ada".to_owned());
    let (jobs, requests) = batch_jobs(&[[0, 1, 999, 1]; 3]);
    let mut last_two = LastTwo::new(&declared);
    let (mut id, submit) = (0, |last_two: &mut LastTwo, id: usize, job: usize, limit| {
        last_two.submit(&ResourceRequest { id, limit, ..requests[job] }, jobs[job].known).estimate
    });
    let mut next = |last_two: &mut LastTwo, job, limit| {
        id += 1;
        submit(last_two, id - 1, job, limit)
    };
    last_two.record(jobs[0].known, 10 * SECOND);
    assert_eq!(next(&mut last_two, 1, NEVER), 999 * SECOND, "one run is too few");
    last_two.finish(&requests[0], 15 * SECOND);
    assert_eq!([NEVER, 5].map(|limit| next(&mut last_two, 0, limit)), [12 * SECOND, 5]);
    assert_eq!(next(&mut last_two, 2, NEVER), 999 * SECOND, "it is another user's");
    last_two.finish(&requests[0], SECOND / 5);
    assert_eq!(next(&mut last_two, 0, NEVER), 7_600_000_000);

    let longer = |elapsed, limit| last_two.clone().overrun(&ResourceRequest { limit, ..requests[1] }, elapsed);
    let first = 12 * SECOND;
    assert_eq!([longer(first, NEVER), longer(first + MINUTE, NEVER)], [first + MINUTE, first + 5 * MINUTE]);
    assert_eq!([longer(first, MINUTE), longer(9000 * MINUTE, 9999 * MINUTE)], [MINUTE, 9999 * MINUTE]);
}

#[test]
fn a_batch_outcome_sums_its_jobs() {
    let jobs = super::support::jobs(&[(10, 4), (12, 2)]);
    let expected = Outcome {
        jobs: 2,
        total_turnaround: 12,
        total_response: 6,
        total_service: 6,
        total_slowdown: 1.25 + 3.5,
        switches: 0,
        makespan: 9,
        turnarounds: vec![5, 7],
        responses: vec![1, 5],
        ..Outcome::default()
    };
    assert_eq!(batch::outcome(&jobs, [[11, 15], [17, 19]].into_iter()), expected);
}

#[test]
fn a_batch_schedule_past_the_end_of_the_clock_fails() {
    let (jobs, requests) = batch_jobs(&[[NEVER / SECOND, 9, 9, 1]]);
    let result =
        batch::replay(&mut Easy::new(Requests, Order::Arrival), &jobs, &requests, Need { amount: 1, devices: 0 });
    assert!(result.unwrap_err().to_string().contains("584 years"));
}

#[test]
fn with_patience_a_job_is_overdue_later_once_another_has_waited_long() {
    // B waits 1000 s for A. Then C holds the machine for 200 s, while D and the shorter E wait.
    let jobs = [[0, 1000, 1000, 1], [0, 10, 2000, 1], [2000, 200, 200, 1], [2001, 50, 50, 1], [2150, 5, 5, 1]];
    let last_starts = |patience| {
        let mut policy = Easy::new(Requests, Order::Sorted(100 * SECOND));
        policy.patience = patience;
        starts(&mut policy, 1, &jobs)[3..].to_vec()
    };
    assert_eq!([0.15, 0.25].map(last_starts), [[2200, 2250], [2205, 2200]]);
}
