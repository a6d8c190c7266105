use std::collections::VecDeque;
use std::time::Duration;

use super::support::{estimates, finishes, gantt, in_seconds, jobs, programs, queues, sharp, stored};
use crate::forecast::{Average, Recent};
use crate::oracle;
use crate::policy::{CustomPolicy, Fcfs, Job, Las, Mlfq, Policy, RoundRobin, Scheduler, Shortest, Table};
use crate::time::SECOND;

#[test]
fn fcfs_sends_a_job_from_io_to_the_tail() {
    let mut jobs = jobs(&[(0, 3), (0, 2), (1, 1)]);
    (jobs[0].io_every, jobs[0].io) = (2, 1);
    assert_eq!(gantt(Fcfs::default(), &jobs), "AABBCA");
}

#[test]
fn round_robin_queues_an_expired_job_before_one_that_arrives_at_that_instant() {
    assert_eq!(gantt(RoundRobin::new(2), &jobs(&[(0, 5), (0, 3), (2, 1)])), "AABBAACBA");
    assert_eq!(gantt(RoundRobin::new(3), &jobs(&[(0, 4), (1, 1)])), "AAABA");
}

#[test]
fn las_counts_service_in_whole_quanta_and_favours_the_earlier_arrival() {
    assert_eq!(gantt(Las::new(2), &jobs(&[(0, 5), (3, 3)])), "AAABBABA");
    // C has A's slot, which is before B's.
    assert_eq!(gantt(Las::new(2), &jobs(&[(0, 1), (0, 3), (1, 3)])), "ABBCCBC");
}

#[test]
fn only_srpt_preempts_for_a_shorter_job() {
    let staggered = jobs(&[(0, 4), (1, 2), (1, 1)]);
    assert_eq!([gantt(oracle::sjf(), &staggered), gantt(oracle::srpt(), &staggered)], ["AAAACBB", "ACBBAAA"]);
    assert_eq!(gantt(oracle::srpt(), &jobs(&[(0, 1), (0, 3), (1, 3)])), "ABBBCCC");
    assert_eq!(gantt(oracle::srpt(), &jobs(&[(0, 4), (3, 2)])), "AAAABB");
}

#[test]
fn sprpt_doubles_an_estimate_that_is_outlived() {
    assert_eq!(gantt(Shortest::new(estimates(&[1, 3]), true), &jobs(&[(0, 6), (0, 3)])), "AAAABBBAA");
}

#[test]
fn sprpt_learns_from_a_job_that_has_finished() {
    let mut jobs = jobs(&[(0, 5), (5, 5), (5, 2)]);
    jobs[1].known.declared = 0;
    assert_eq!(gantt(Shortest::new(Recent::new(Average::LastTwo, &programs(3), 2), true), &jobs), "AAAAACCBBBBB");
}

#[test]
fn mlfq_drops_a_job_when_its_allotment_is_used_up() {
    let mut table = Table::of_quanta([1, 2, 4]);
    table.levels[0].allotment = 2;
    let jobs = jobs(&[(0, 8), (0, 3)]);
    assert_eq!(gantt(Mlfq::new(table.clone()), &jobs), "ABABAABAAAA");
    assert_eq!(Mlfq::new(table.clone()).quanta(), Some(vec![1, 2, 4]));
    assert_eq!(queues(Mlfq::new(table), &jobs, 0), [0, 0, 1, 2]);
}

#[test]
fn mlfq_boosts_at_multiples_of_its_period_also_after_idling() {
    let boosted = || Mlfq::new(Table { boost: Some(5), ..Table::of_quanta([1, 10]) });
    assert_eq!(gantt(boosted(), &jobs(&[(0, 6), (0, 6)])), "ABAAAABABBBB");
    assert_eq!(gantt(boosted(), &jobs(&[(7, 5), (7, 5)])), ".......ABAABAABBB");
}

#[test]
fn mlfq_follows_its_io_rules() {
    let mut jobs = jobs(&[(0, 4), (0, 6)]);
    (jobs[0].io_every, jobs[0].io) = (1, 1);
    let under = |io_stay, io_bump| gantt(Mlfq::new(Table { io_stay, io_bump, ..Table::of_quanta([2, 10]) }), &jobs);
    assert_eq!(
        [under(false, false), under(true, false), under(false, true)],
        ["ABBABBBBA.A", "ABBABABABB", "ABABABABBB"]
    );
}

#[test]
fn io_keeps_a_job_in_its_queue_and_does_not_raise_it() {
    let mut jobs = jobs(&[(0, 4), (0, 6)]);
    (jobs[0].io_every, jobs[0].io) = (2, 1);
    assert_eq!(gantt(Mlfq::new(Table { io_stay: true, ..Table::of_quanta([1, 10]) }), &jobs), "ABABBBBBAA");
}

#[test]
fn mlfq_works_with_all_its_queues() {
    let table = Table { boost: Some(150), ..Table::of_quanta([1; Table::MOST_LEVELS]) };
    // A sinks to queue 100, and B has the CPU until the boost, where the lower queue goes first.
    let expected = ["A".repeat(100), "B".repeat(50), "AB".repeat(5)].concat();
    assert_eq!(gantt(Mlfq::new(table), &jobs(&[(0, 105), (100, 55)])), expected);
}

#[test]
fn a_custom_scheduler_is_shown_numbers_service_and_forecasts() {
    /// Runs each job up to its median, and then to its end.
    #[derive(Default)]
    struct UpToMedian(VecDeque<Job>);

    impl Scheduler for UpToMedian {
        fn ready(&mut self, job: Job, _now: Duration) {
            let median = job.quantile(0.5);
            assert_eq!(median.as_secs_f64().round() as u64, 2 + job.number());
            assert!(job.outlasts(median / 2) > 0.99 && job.outlasts(median * 2) < 0.01);
            self.0.push_back(job);
        }

        fn pick(&mut self, _now: Duration) -> Option<(Job, Duration)> {
            let job = self.0.pop_front()?;
            let slice = if job.served().is_zero() { job.quantile(0.5) } else { Duration::MAX };
            Some((job, slice))
        }
    }
    let policy = CustomPolicy::new(Box::<UpToMedian>::default(), stored([2, 3, 4].map(|run| sharp(run * SECOND))));
    // C's arrival hands A back, which then goes behind B.
    assert_eq!(finishes(policy, &in_seconds(&[(0, 9), (0, 5), (6, 1)])), [14, 8, 15]);
}
