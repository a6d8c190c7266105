use rand::{RngExt, SeedableRng};

use crate::admission::slurm::accounts::{Cap, Member, NO_LIMIT};
use crate::admission::slurm::advice::{Lengths, Policy, Rule, Trust};
use crate::admission::slurm::resources::{NodeSet, Resources};
use crate::admission::slurm::site::{Memory, Node, Partition};
use crate::admission::slurm::{Adviser, Moving, Rejection, Request, Rules, Site, Submission};
use crate::engine::slurm::{Outage, SlurmEmulator, SlurmJob};
use crate::forecast::Quantiles;
use crate::random::Random;
use crate::time::{DAY, MINUTE, NEVER, Nanos};

/// One partition, in which a pass follows each submission at once.
pub fn site(nodes: usize, cpus: u32) -> Site {
    let node = Node { capacity: Resources { cpus, gpus: 0, memory: 1000 }, granule: 1, ..Node::default() };
    let partition = Partition::new("main", NodeSet::from_iter(0..nodes));
    let mut site = Site { nodes: vec![node; nodes], partitions: vec![partition], ..Site::default() };
    site.passes.batch_delay = 0;
    site
}

/// In minutes: when it comes, how long it runs, and its request.
pub type Planned = (u64, u64, Request);

pub fn job(arrival: u64, run: u64, limit: u64, cpus: u32) -> Planned {
    (arrival, run, Request { cpus, limit: Some(limit * MINUTE), ..Request::default() })
}

fn of(user: &str, (arrival, run, request): Planned) -> Planned {
    (arrival, run, Request { user: user.to_owned(), ..request })
}

pub fn bound(site: &Site, jobs: &[Planned]) -> (Rules, Vec<SlurmJob>) {
    let rules = Rules::new(site, &Vec::from_iter(jobs.iter().map(|job| job.2.clone())), Moving::Unplaced);
    let jobs = (0..).zip(jobs).zip(&rules.classes).filter_map(|((serial, (arrival, run, _)), class)| {
        let submission = Submission { class: (*class).ok()?, serial, eligible: arrival * MINUTE };
        Some(SlurmJob::new(submission, run * MINUTE))
    });
    let jobs = jobs.collect();
    (rules, jobs)
}

fn minutes(rules: &Rules, outages: &[Outage], jobs: Vec<SlurmJob>) -> Vec<Nanos> {
    let mut emulator = SlurmEmulator::new(rules, outages);
    emulator.run(jobs, |_, _| false);
    emulator.starts.iter().map(|start| start / MINUTE).collect()
}

fn starts(site: &Site, jobs: &[Planned]) -> Vec<Nanos> {
    let (rules, jobs) = bound(site, jobs);
    minutes(&rules, &[], jobs)
}

#[test]
fn every_tested_job_has_a_plan_within_the_window() {
    // The last job would not delay the second, which EASY alone protects, but it would delay the third.
    let jobs = [job(0, 100, 100, 3), job(1, 100, 100, 3), job(2, 100, 100, 4), job(3, 300, 300, 1)];
    let mut site = site(4, 1);
    assert_eq!(starts(&site, &jobs), [0, 100, 200, 300]);
    site.passes.backfill.window = 150 * MINUTE;
    assert_eq!(starts(&site, &jobs), [0, 100, 303, 3]);
    site.passes.backfill.max_tests = 2;
    assert_eq!(starts(&site, &jobs), [0, 100, 200, 300]);
}

#[test]
fn a_plan_takes_whole_nodes() {
    // One CPU stays free under the second job, but not for a job that would outlast the first.
    let jobs = |limit| [job(0, 60, 60, 2), job(1, 60, 60, 3), job(2, 10, limit, 1)];
    assert_eq!(starts(&site(1, 4), &jobs(50)), [0, 60, 2]);
    assert_eq!(starts(&site(1, 4), &jobs(70)), [0, 60, 60]);
}

#[test]
fn a_job_that_will_be_cancelled_holds_others_back_until_then() {
    let (rules, mut jobs) = bound(&site(2, 1), &[job(0, 60, 60, 1), job(1, 0, 60, 2), job(2, 90, 90, 1)]);
    jobs[1].cancelled = 20 * MINUTE;
    assert_eq!(minutes(&rules, &[], jobs), [0, NEVER / MINUTE, 20]);
}

#[test]
fn nothing_starts_on_a_node_in_an_outage() {
    let (rules, jobs) = bound(&site(2, 1), &[job(5, 10, 10, 2), job(6, 90, 90, 1)]);
    let outage = Outage { from: 0, to: 30 * MINUTE, nodes: NodeSet::from_iter([0]) };
    assert_eq!(minutes(&rules, &[outage], jobs), [96, 6]);
}

#[test]
fn a_higher_tier_goes_first_and_closes_only_its_own_nodes() {
    let mut site = site(3, 1);
    site.passes.backfill.interval = NEVER;
    site.partitions.push(Partition { tier: 2, ..Partition::new("urgent", NodeSet::from_iter([0, 1])) });
    let urgent = |(arrival, run, request): Planned| (arrival, run, Request { partition: "urgent".into(), ..request });
    let jobs = [
        urgent(job(0, 60, 60, 1)),
        urgent(job(1, 10, 10, 2)),
        job(2, 99, 99, 1),
        job(3, 5, 5, 1),
        urgent(job(4, 5, 5, 2)),
    ];
    assert_eq!(starts(&site, &jobs), [0, 60, 2, 75, 70]);
}

#[test]
fn fair_tree_puts_all_of_an_account_behind_one_that_has_used_less() {
    let mut site = site(1, 1);
    site.priority.fair_share = 1000.0;
    for (account, user) in [("a", "heavy"), ("a", "idle"), ("b", "light")] {
        site.accounts.of_job(account, user, "");
    }
    let past = [of("heavy", job(0, 100, 100, 1)), of("light", job(0, 10, 10, 1)), of("root", job(0, 5, 5, 1))];
    let waiting = ["heavy", "idle", "light"].map(|user| of(user, job(111, 1, 1, 1)));
    assert_eq!(starts(&site, &[past, waiting].concat())[3..], [117, 116, 115]);
}

#[test]
fn old_usage_decays() {
    let mut site = site(1, 1);
    site.priority.fair_share = 1000.0;
    // Three days later, 600 minutes count as 75 at a half-life of one day, and as 300 at one of three.
    let later = 3 * DAY / MINUTE;
    let jobs = [("a", 0, 600), ("b", later, 200), ("c", later + 200, 10), ("b", later + 201, 1), ("a", later + 202, 1)];
    let jobs = jobs.map(|(user, arrival, run)| of(user, job(arrival, run, run, 1)));
    for (days, order) in [(1, [211, 210]), (3, [210, 211])] {
        site.priority.half_life = days * DAY;
        assert_eq!(starts(&site, &jobs)[3..], order.map(|minutes| later + minutes));
    }
}

#[test]
fn a_priority_is_the_sum_of_its_factors() {
    let mut site = site(4, 10);
    let weights = &mut site.priority;
    (weights.age, weights.max_age, weights.size, weights.partition, weights.qos) = (1000.0, DAY, 400.0, 30.0, 500.0);
    weights.tres[0] = 80.0;
    for (name, priority) in [("normal", 2), ("high", 10)] {
        let qos = site.accounts.qos_named(name);
        site.accounts.qos[qos].priority = priority;
    }
    let (rules, jobs) =
        bound(&site, &[job(0, 9999, 9999, 40), (0, 1, Request { nodes: Some(2), bonus: -7, ..job(0, 1, 1, 10).2 })]);
    let mut emulator = SlurmEmulator::new(&rules, &[]);
    emulator.run(jobs, |_, _| true);
    // The age is a quarter, the size (10 ÷ 40 + 2 ÷ 4) ÷ 2, the QOS a fifth and the CPUs a quarter.
    let expected = 250 + 150 + 30 + 100 + 20 - 7;
    assert_eq!(emulator.controller.priorities(DAY / 4 + MINUTE)[0].1, expected);
    assert_eq!(emulator.controller.priorities(2 * DAY)[0].1, expected + 750);
}

#[test]
fn a_limit_of_the_qos_replaces_that_of_the_association_and_holds_no_nodes() {
    let mut site = site(1, 8);
    site.enforces_limits = true;
    let user = site.accounts.of_job("a", "u", "");
    site.accounts.associations[user].caps.user.jobs = 1;
    let jobs = [
        of("u", job(0, 10, 10, 1)),
        of("u", job(0, 10, 10, 1)),
        of("u", job(0, 10, 10, 1)),
        of("v", job(0, 99, 99, 1)),
    ];
    assert_eq!(starts(&site, &jobs), [0, 10, 20, 0]);
    let qos = site.accounts.qos_named("normal");
    site.accounts.qos[qos].caps.user = Cap { jobs: 2, tres: [4, NO_LIMIT, NO_LIMIT, NO_LIMIT] };
    assert_eq!(starts(&site, &jobs), [0, 0, 10, 0]);
    assert_eq!(bound(&site, &[job(0, 1, 1, 5)]).0.classes[0].unwrap_err(), Rejection::AccountLimit);
}

#[test]
fn an_array_starts_as_far_as_there_is_room_but_has_few_plans() {
    let tasks = |count, limit| vec![job(2, limit, limit, 1); count];
    let as_one_array = |site: &Site, jobs: &[Planned]| {
        let (rules, mut jobs) = bound(site, jobs);
        jobs.iter_mut().filter(|job| job.submission.eligible == 2 * MINUTE).for_each(|task| task.submission.serial = 2);
        minutes(&rules, &[], jobs)
    };
    let ahead = vec![job(0, 60, 60, 1), job(1, 60, 60, 51)];
    assert_eq!(as_one_array(&site(51, 1), &[ahead.clone(), tasks(50, 30)].concat())[2..], [2; 50]);
    // Its 600 tasks do not use up the 500 tests.
    assert_eq!(as_one_array(&site(51, 1), &[ahead, tasks(600, 90), vec![job(3, 5, 5, 1)]].concat())[602], 3);
}

#[test]
fn basic_and_builtin_are_first_come_first_served() {
    for seed in 0..100 {
        let mut random = Random::seed_from_u64(seed);
        let (mut site, mut arrival) = (site(4, 4), 0);
        (site.priority.is_multifactor, site.passes.backfill.interval) = (false, NEVER);
        let jobs = Vec::from_iter((0..60).map(|_| {
            arrival += random.random_range(0..20);
            job(arrival, random.random_range(1..40), 40, random.random_range(1..=16))
        }));
        // When each CPU is free.
        let (mut free, mut last) = ([0; 16], 0);
        let expected = jobs.iter().map(|(arrival, run, request)| {
            free.sort_unstable();
            last = free[request.cpus as usize - 1].max(*arrival).max(last);
            free[..request.cpus as usize].fill(last + run);
            last
        });
        assert_eq!(starts(&site, &jobs), Vec::from_iter(expected), "{seed}");
    }
}

fn random_site(random: &mut Random) -> Site {
    let mut site = site(6, 8);
    for (index, node) in site.nodes.iter_mut().enumerate() {
        node.capacity = Resources {
            cpus: 4 << (index % 2),
            gpus: 2 * u32::from(index > 3),
            memory: random.random_range(800..2000),
        };
        (node.granule, node.features) =
            (random.random_range(1..=2), Vec::from_iter((index % 3 == 0).then(|| "x".into())));
    }
    let other = Partition::new("other", NodeSet::from_iter(3..6));
    site.partitions.push(Partition { tier: random.random_range(1..3), whole_nodes: random.random(), ..other });
    (site.selection.counts_memory, site.selection.least_loaded, site.enforces_limits) =
        (true, random.random_bool(0.2), true);
    (site.priority.age, site.priority.max_age, site.priority.fair_share, site.priority.size) =
        (500.0, 90 * MINUTE, 900.0, 300.0);
    (site.passes.depth, site.passes.backfill.max_tests) = (random.random_range(1..30), random.random_range(1..30));
    site.passes.backfill.exact_steps = if random.random() { u64::MAX } else { 10 };
    let (account, qos) = (site.accounts.add(Member::new("a0", "", ""), 0), site.accounts.qos_named("normal"));
    site.accounts.associations[account].caps.group.tres = [14, NO_LIMIT, 3, NO_LIMIT];
    site.accounts.qos[qos].caps.user = Cap { jobs: 3, tres: [NO_LIMIT, 2500, NO_LIMIT, 2] };
    site
}

fn random_job(random: &mut Random, arrival: u64) -> Planned {
    let user = random.random_range(0..4);
    let request = Request {
        user: format!("u{user}"),
        account: format!("a{}", user % 2),
        partition: ["main", "other"][random.random_range(0..2)].to_owned(),
        gpus: random.random_range(0..12u32).saturating_sub(9),
        nodes: random.random_bool(0.5).then(|| random.random_range(1..4)),
        memory: [None, Some(Memory::PerCpu(150)), Some(Memory::PerNode(500))][random.random_range(0..3)],
        constraint: if random.random_bool(0.1) { "x" } else { "" }.to_owned(),
        ..job(0, 0, random.random_range(20..90), random.random_range(3..14)).2
    };
    (arrival, random.random_range(1..30), request)
}

#[test]
fn no_node_is_overfull_no_limit_is_broken_and_every_job_gets_what_it_asked_for() {
    let mut at_a_limit = 0;
    for seed in 0..150 {
        let mut random = Random::seed_from_u64(seed);
        let site = random_site(&mut random);
        let mut planned = Vec::from_iter((0..80).map(|number| random_job(&mut random, 2 * number)));
        let (rules, jobs) = bound(&site, &planned);
        let mut classes = rules.classes.iter();
        planned.retain(|_| classes.next().unwrap().is_ok());
        let mut emulator = SlurmEmulator::new(&rules, &[]);
        emulator.run(jobs, |emulator, _| {
            let (mut by_node, mut by_user) = ([Resources::default(); 6], [(0, Resources::default()); 4]);
            let (mut account_cpus, mut account_nodes) = (0, NodeSet::new());
            for (job, shares) in emulator.controller.running() {
                let (request, mut all) = (&planned[job].2, Resources::default());
                for share in shares {
                    by_node[share.node] += share.held;
                    all += share.held;
                    assert!(request.partition == "main" || share.node >= 3);
                    assert!(request.constraint.is_empty() || share.node % 3 == 0);
                    assert!(request.memory != Some(Memory::PerNode(500)) || share.held.memory == 500);
                    account_nodes.extend((request.account == "a0").then_some(share.node));
                }
                assert!(all.cpus >= request.cpus && all.gpus >= request.gpus, "{seed}");
                assert!(request.memory != Some(Memory::PerCpu(150)) || all.memory == 150 * u64::from(request.cpus));
                let user = &mut by_user[request.user[1..].parse::<usize>().unwrap()];
                user.0 += 1;
                user.1 += all;
                account_cpus += if request.account == "a0" { all.cpus } else { 0 };
            }
            assert!(by_node.iter().zip(&site.nodes).all(|(held, node)| held.fits(node.capacity)), "{seed}");
            assert!(by_user.iter().all(|(jobs, held)| *jobs <= 3 && held.memory <= 2500 && held.gpus <= 2), "{seed}");
            assert!(account_cpus <= 14 && account_nodes.count_ones(..) <= 3, "{seed}");
            at_a_limit += usize::from(account_cpus == 14);
            false
        });
        assert!(
            emulator.starts.iter().zip(&planned).all(|(start, job)| (job.0 * MINUTE..NEVER).contains(start)),
            "{seed}"
        );
    }
    assert!(at_a_limit > 100);
}

fn advised(site: &Site, soft: f32, full_after: Nanos, jobs: &[Planned]) -> Vec<Nanos> {
    let (rules, jobs) = bound(site, jobs);
    let mut emulator = SlurmEmulator::new(&rules, &[]);
    let by_request = Rule { points: 1000, log_sizes: [4.0, 12.0], soft, full_after };
    emulator.adviser = Some(Adviser::new(Policy { by_request, by_forecast: None }, None, 0));
    emulator.run(jobs, |_, _| false);
    emulator.starts.iter().map(|start| start / MINUTE).collect()
}

#[test]
fn advice_puts_short_jobs_first_until_a_long_one_is_overdue() {
    let short = (0..20).map(|number| job(2 + 10 * number, 10, 10, 1));
    let jobs = Vec::from_iter([job(0, 10, 10, 1), job(1, 500, 500, 1)].into_iter().chain(short));
    assert_eq!(advised(&site(1, 1), 1.0, DAY, &jobs)[1], 210);
    // The short jobs have 70% of the points. It has 21%, and after seven eighths of this wait 74%.
    assert_eq!(advised(&site(1, 1), 1.0, 96 * MINUTE, &jobs)[1..3], [90, 10]);
}

#[test]
fn a_soft_limit_lets_a_job_into_a_gap_and_does_not_end_it() {
    let jobs = [job(0, 60, 60, 1), job(1, 5, 5, 2), job(20, 100, 120, 1)];
    assert_eq!(advised(&site(2, 1), 1.0, DAY, &jobs), [0, 60, 65]);
    assert_eq!(advised(&site(2, 1), 0.25, DAY, &jobs), [0, 120, 20]);
    assert_eq!(advised(&site(2, 1), 0.25, 15 * MINUTE, &jobs), [0, 60, 65], "the second job is overdue");
}

#[test]
fn advice_stays_within_its_points_and_under_the_limit() {
    let mut random = Random::seed_from_u64(3);
    let mut site = site(1, 1);
    (site.priority.fair_share, site.priority.age, site.priority.partition) = (6000.0, 3000.0, 1e6);
    let rule = Rule { points: Rule::points(&site, 0.25), log_sizes: [5.0, 15.0], soft: 0.9, full_after: DAY };
    assert_eq!(rule.points, 3000);
    for _ in 0..2000 {
        let (limit, waited) = (random.random_range(1..3000) * MINUTE, random.random_range(0..2 * DAY));
        let forecast = Quantiles::around(random.random_range(0.0..14.0));
        let advice = rule.advise(Lengths::forecast(&forecast, limit, rule.soft), random.random_range(1..999), waited);
        assert!((1..=3000).contains(&advice.site_factor) && (waited < DAY || advice.site_factor == 3000));
        assert!(advice.soft_limit.is_none_or(|soft| (MINUTE..limit).contains(&soft) && soft % MINUTE == 0));
    }
}

#[test]
fn forecasts_are_trusted_only_while_they_beat_the_requests() {
    let mut trust = Trust::default();
    let mut holds_after = |median_of: fn(Nanos) -> Nanos, run_of: fn(Nanos, u64) -> Nanos| {
        for number in 0..1000 {
            let limit = (100 + 100 * (number % 7)) * MINUTE;
            trust.record(median_of(run_of(limit, number)), limit, run_of(limit, number));
        }
        trust.holds()
    };
    let erratic = |limit, number| limit >> (number % 5);
    assert!(holds_after(|run| run, erratic));
    assert!(!holds_after(|run| 2 * run, |limit, _| limit / 10));
    assert!(holds_after(|run| run, erratic));
}
