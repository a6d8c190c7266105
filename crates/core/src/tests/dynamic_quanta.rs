use rand::SeedableRng;

use super::support::{estimates, gantt, jobs, programs, queues};
use crate::engine;
use crate::engine::naive::random_jobs;
use crate::engine::{Job, Keep, Machine};
use crate::forecast::sets::Member;
use crate::forecast::{Average, Recent};
use crate::job::Declared;
use crate::oracle::{JobView, TrueBursts};
use crate::policy::{AdaptiveRr, Dtq, Middle, Policy, Proposals, QueueAssignment, Rules, Stop};
use crate::random::Random;
use crate::time::{MILLISECOND, Nanos};

const TWO_QUEUES: Rules = Rules { queues: 2, ..Rules::PAPER };

fn together(runs: &[Nanos]) -> Vec<Job> {
    jobs(&Vec::from_iter(runs.iter().map(|&run| (0, run))))
}

fn members(bursts: &[Nanos]) -> Vec<Member> {
    bursts.iter().map(|&burst| Member::new(burst, &Declared::default())).collect()
}

fn first_quanta(mut policy: impl Policy<Sees: JobView>, runs: &[Nanos]) -> Vec<Nanos> {
    together(runs).iter().enumerate().for_each(|(slot, job)| policy.arrive(slot, JobView::of(job.known, job.run), 0));
    policy.pick(0);
    policy.quanta().unwrap()
}

#[test]
fn mean_round_robin_sets_its_quantum_before_each_round() {
    // The rounds have quanta of 6, 4 and 2.
    let expected = ["AAAAAA", "B", "CCCCCC", "DDD", "AAAA", "CC", "AA"].concat();
    assert_eq!(gantt(AdaptiveRr::new(TrueBursts, Middle::Mean), &together(&[12, 1, 8, 3])), expected);
    // Both estimates of 2 double twice.
    assert_eq!(gantt(AdaptiveRr::new(estimates(&[2, 2]), Middle::Mean), &together(&[7, 5])), "AABBAABBAAAB");
    assert_eq!(gantt(AdaptiveRr::new(TrueBursts, Middle::Mean), &jobs(&[(0, 5), (1, 1)])), "AAAAAB");
}

#[test]
fn median_round_robin_takes_the_median_or_25_ms() {
    for (runs, expected) in [(&[100, 10, 60, 40][..], 50), (&[90, 30, 40], 40), (&[1, 2, 3], 25)] {
        let runs = Vec::from_iter(runs.iter().map(|run| run * MILLISECOND));
        assert_eq!(first_quanta(AdaptiveRr::new(TrueBursts, Middle::Median), &runs), [expected * MILLISECOND]);
    }
}

#[test]
fn dtq_takes_its_quanta_from_the_papers_formula() {
    // The mean of the first, middle and last burst × the set's size ÷ (the mean priority × the highest).
    let mut set = members(&[20, 40, 90, 100, 130, 190]);
    assert_eq!(QueueAssignment::new(&set, TWO_QUEUES).quanta, [50 * 6 / (2 * 3), 140 * 6 / (5 * 6)]);
    let by_least = Rules { highest_is_least: true, ..TWO_QUEUES };
    assert_eq!(QueueAssignment::new(&set, by_least).quanta, [50 * 6 / 2, 140 * 6 / (5 * 4)]);
    assert_eq!(QueueAssignment::new(&set[..5], Rules::PAPER).queues, [0..2, 2..4, 4..5]);
    set.iter_mut().for_each(|job| job.priority = Some(2.0));
    assert_eq!(QueueAssignment::new(&set, TWO_QUEUES).quanta, [50 * 6 / 4, 140 * 6 / 4]);
    assert_eq!(QueueAssignment::new(&set, Rules { own_priorities: false, ..TWO_QUEUES }).quanta, [50, 28]);
}

#[test]
fn dtq_serves_its_queues_from_the_top_and_its_sets_in_order() {
    let (declared, runs) = (programs(7), [2, 4, 6, 8, 10, 12]);
    let dtq = || Dtq::new(TrueBursts, &declared, TWO_QUEUES, None);
    assert_eq!(first_quanta(dtq(), &runs), [4, 2]);
    let expected = ["AABBBBCCCC", "DDEEFFCC", &"DDEEFF".repeat(3), "EEFF", "FF"].concat();
    assert_eq!(gantt(dtq(), &together(&runs)), expected);
    assert_eq!(queues(dtq(), &together(&runs), 2), [0, 1]);
    // A job that arrives in the middle of C's quantum changes nothing for the first set.
    let late = jobs(&[(0, 2), (0, 4), (0, 6), (0, 8), (0, 10), (0, 12), (7, 1)]);
    assert_eq!(gantt(dtq(), &late), expected + "G");
}

#[test]
fn dtq_lets_a_job_go_on_with_its_quantum_after_io() {
    let declared = programs(2);
    let with_io = |runs: &[Nanos], io_every| {
        let mut jobs = together(runs);
        (jobs[0].io_every, jobs[0].io) = (io_every, 1);
        gantt(Dtq::new(TrueBursts, &declared, Rules { queues: 1, ..Rules::PAPER }, None), &jobs)
    };
    // The quanta are 4 and 6. In the second case A's ends with its I/O.
    assert_eq!([with_io(&[4, 6], 1), with_io(&[8, 9], 6)], ["ABABABABBB", "AAAAAABBBBBBAABBB"]);
}

#[test]
fn dtq_learns_from_a_finished_set_and_then_forgets_it() {
    let (declared, mut jobs) = (programs(3), jobs(&[(0, 5), (5, 5), (5, 2)]));
    jobs[1].known.declared = 0;
    let dtq = || Dtq::new(Recent::new(Average::LastTwo, &declared, 2), &declared, Rules::PAPER, None);
    assert_eq!(gantt(dtq(), &jobs), "AAAAACCBBBBB");
    let mut policy = dtq();
    policy.arrive(0, (jobs[0].known, jobs[0].known), 0);
    policy.pick(0);
    policy.stop(0, Stop::Finished, 1, 1);
    assert_eq!(policy.quanta(), None);
}

#[test]
fn the_search_judges_quanta_as_the_engine_would() {
    let declared = programs(4);
    for seed in 0..100 {
        let mut jobs = random_jobs(&mut Random::seed_from_u64(seed), 1 + seed as u32 % 20, false);
        jobs.iter_mut().for_each(|job| job.arrival = 0);
        let mut bursts = Vec::from_iter(jobs.iter().map(|job| job.run));
        bursts.sort_unstable();
        let rules = Rules { set: usize::MAX, queues: 1 + seed as usize % 5, ..Rules::PAPER };
        let replayed = |search| {
            let policy = Dtq::new(TrueBursts, &declared, rules, search);
            engine::replay(policy, &jobs, Machine::default(), Keep::Totals).unwrap().mean_turnaround()
        };
        let set = members(&bursts);
        let (mut assignment, mut proposals) =
            (QueueAssignment::new(&set, rules), Proposals::Random(Random::seed_from_u64(seed)));
        assert_eq!(assignment.mean_turnaround(|job| bursts[job]), replayed(None), "seed {seed}");
        let searched = replayed(Some((proposals.clone(), 2)));
        (0..2).for_each(|_| proposals.improve(&mut assignment));
        assert_eq!(assignment.mean_turnaround(|job| bursts[job]), searched, "seed {seed}");
    }
}

#[test]
fn the_search_keeps_only_proposals_that_do_not_lose() {
    let set = members(&[20, 40, 90, 100, 130, 190]);
    let mut assignment = QueueAssignment::new(&set, TWO_QUEUES);
    assignment.search(|_, query| {
        assert_eq!(query.longest, [90, 190][query.queue]);
        [1, 500][query.queue]
    });
    assert_eq!(assignment.quanta, [50, 500]);

    let mut random = Proposals::Random(Random::seed_from_u64(1));
    (0..30).for_each(|_| random.improve(&mut assignment));
    // Shortest job first: (20 + 60 + 150 + 250 + 380 + 570) ÷ 6.
    assert_eq!(assignment.mean_turnaround(|job| set[job].burst), 1430.0 / 6.0);
}
