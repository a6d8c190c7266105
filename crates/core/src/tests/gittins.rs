use std::sync::Arc;

use super::support::{finishes, in_seconds, programs, queues, sharp, untrained};
use crate::forecast::{
    Forecast, Guard, OnlineSurvival, Quantiles, StoredSurvival, Survival, SurvivalSource, log_seconds,
};
use crate::job::{Arrival, Slot};
use crate::policy::{Bands, GittinsMlfq, Policy};
use crate::time::{Nanos, SECOND, seconds};

/// For run times from a second to a quarter of an hour.
fn guard() -> Guard {
    Guard::new(&Quantiles::through([(0.005, 0.0), (0.995, 900f32.ln())]))
}

/// It takes 2 s with this chance, and otherwise ten minutes.
fn short_or_long(chance: f32) -> Forecast {
    let quantiles = [(0.001, 1.9), (chance, 2.0), (chance + 0.001, 590.0), (0.999, 600.0)];
    Forecast::Quantiles(Quantiles::through(quantiles.map(|(share, time): (f32, f32)| (share, time.ln()))))
}

fn on_forecasts(forecasts: &[Forecast], max_wait: Option<Nanos>) -> GittinsMlfq<StoredSurvival> {
    let source = StoredSurvival::new(forecasts.iter().cloned().map(Some).collect(), guard(), false);
    GittinsMlfq::new(source, Arc::new(Bands::fit_to(&guard(), forecasts, 0)), max_wait)
}

fn expecting(runs: &[u64], max_wait: Option<u64>) -> GittinsMlfq<StoredSurvival> {
    on_forecasts(&Vec::from_iter(runs.iter().map(|run| sharp(run * SECOND))), max_wait.map(|wait| wait * SECOND))
}

#[test]
fn on_exact_forecasts_it_runs_the_job_with_the_least_left() {
    assert_eq!(finishes(expecting(&[100, 10], None), &in_seconds(&[(0, 100), (10, 10)])), [110, 20]);
    assert_eq!(finishes(expecting(&[100, 50], None), &in_seconds(&[(0, 100), (90, 50)])), [100, 150]);
}

#[test]
fn equal_jobs_run_one_after_another() {
    assert_eq!(finishes(expecting(&[40; 3], None), &in_seconds(&[(0, 40), (0, 40), (1, 40)])), [40, 80, 120]);
}

#[test]
fn a_job_that_outlives_its_forecast_gives_way() {
    assert_eq!(finishes(expecting(&[2, 10], None), &in_seconds(&[(0, 500), (0, 10)]))[1] / 5, 2);
}

#[test]
fn a_job_that_has_waited_max_wait_in_all_runs_to_its_end() {
    assert_eq!(finishes(expecting(&[100, 10], Some(5)), &in_seconds(&[(0, 100), (10, 10)])), [105, 110]);
    assert_eq!(finishes(expecting(&[100, 20], Some(10)), &in_seconds(&[(0, 100), (5, 20)])), [110, 120]);
    assert_eq!(finishes(expecting(&[50, 100], Some(10)), &in_seconds(&[(0, 50), (0, 100)])), [60, 150]);
    // A waits 4 s for each of B and C, and its last 2 s for D.
    let interrupted = in_seconds(&[(0, 100), (10, 4), (20, 4), (30, 4)]);
    assert_eq!(finishes(expecting(&[100, 4, 4, 4], Some(10)), &interrupted), [110, 14, 24, 112]);
    // C is overdue at 12, D at 13 and B at 21. They go in order of arrival, whatever their slots or lengths.
    let overdue = in_seconds(&[(0, 1), (0, 50), (2, 200), (3, 100)]);
    assert_eq!(finishes(expecting(&[1, 50, 200, 100], Some(10)), &overdue), [1, 60, 251, 351]);
}

#[test]
fn waiting_jobs_move_when_one_of_their_kind_finishes() {
    let declared = programs(2);
    let finishes = |times: &[(u64, u64)], kinds: [u32; 3]| {
        let mut jobs = in_seconds(times);
        jobs.iter_mut().zip(kinds).for_each(|(job, kind)| job.known.declared = kind);
        let mut declared = declared.clone();
        declared.iter_mut().for_each(|job| job.user = job.program.clone());
        let source = OnlineSurvival::new(untrained(30 * SECOND, &declared), guard());
        finishes(GittinsMlfq::new(source, Arc::new(Bands::geometric(guard().grid())), None), &jobs)
    };
    // C passes B once A has turned out short.
    assert_eq!(finishes(&[(0, 2), (0, 25), (0, 2)], [0, 1, 0]), [2, 29, 4]);
}

#[test]
fn a_job_that_drops_goes_behind_those_in_its_new_queue() {
    let (forecasts, jobs) = ([short_or_long(0.25), sharp(595 * SECOND)], in_seconds(&[(0, 595), (0, 595)]));
    let [of_a, of_b] = [0, 1].map(|job| queues(on_forecasts(&forecasts, None), &jobs, job));
    assert!(of_a[0] < of_a[1] && of_a[1] == of_b[0], "{of_a:?} {of_b:?}");
    assert_eq!(finishes(on_forecasts(&forecasts, None), &jobs), [1190, 597]);
}

#[test]
fn a_stale_forecast_is_renewed_before_its_job_runs() {
    /// Each job's forecasts, the current one last.
    struct Scripted(Vec<Vec<Survival>>);

    impl SurvivalSource for Scripted {
        fn arrive(&mut self, _slot: Slot, _job: Arrival) {}

        fn of(&self, slot: Slot) -> &Survival {
            self.0[slot].last().unwrap()
        }

        fn renew(&mut self, slot: Slot, _rank: f32) -> bool {
            self.0[slot].len() > 1 && self.0[slot].pop().is_some()
        }
    }
    let with_renewed = |run: u64| {
        let survival = |run: u64| guard().apply(&sharp(run * SECOND)).survival;
        let source = Scripted(vec![vec![survival(run), survival(10)], vec![survival(10)]]);
        let bands = Bands::geometric(guard().grid());
        let policy = GittinsMlfq::new(source, Arc::new(bands.clone()), None);
        assert_eq!(policy.quanta().unwrap(), bands.quanta());
        finishes(policy, &in_seconds(&[(0, 5), (0, 5)]))
    };
    assert_eq!([100, 10].map(with_renewed), [[10, 5], [5, 10]]);
}

#[test]
fn a_fitted_quantum_covers_nine_in_ten_of_its_queues_turns() {
    let (guard, geometric) = (guard(), Bands::geometric(guard().grid()));
    let queue_of = |forecast: &Forecast| geometric.queue(&guard.apply(forecast).survival, 0);
    let (gamble, queue) = (short_or_long(0.25), queue_of(&short_or_long(0.25)));
    let certain = (50..120).map(|tenths| sharp(tenths * SECOND / 10)).find(|job| queue_of(job) == queue).unwrap();
    let quantum_among = |gambles| {
        seconds(Bands::fit_to(&guard, std::iter::repeat_n(&gamble, gambles).chain([&certain]), 0).quanta()[queue])
    };
    assert!(quantum_among(3) > 6.0 && quantum_among(60) < 2.5, "{} {}", quantum_among(3), quantum_among(60));
}

#[test]
fn bands_are_a_geometric_ladder_of_ranks() {
    let (guard, bands) = (guard(), Bands::geometric(guard().grid()));
    let (first, last) = guard.grid().span();
    let quanta = Vec::from_iter(bands.quanta().iter().map(|&quantum| seconds(quantum) as f32));
    assert_eq!(quanta.len(), (4.0 * (4.0 * last / first).log2()) as usize);
    for (queue, quantum) in quanta.iter().enumerate() {
        assert!((quantum / first / ((queue + 1) as f32 / 4.0).exp2() - 1.0).abs() < 0.05, "queue {queue}");
    }
    // A job's rank is a little above its certain run time.
    let survival = guard.apply(&sharp(20 * SECOND)).survival;
    let (queue, turn) = (bands.queue(&survival, 0), bands.place(&survival, 0).1);
    assert!(turn == bands.quanta()[queue] && (20.0..30.0).contains(&seconds(turn)), "{turn}");
    let widest = Guard::new(&Quantiles::through([(0.005, log_seconds(1)), (0.995, 20.0)]));
    assert!((127..=128).contains(&Bands::geometric(widest.grid()).quanta().len()));
}

#[test]
fn a_fitted_turn_ends_where_the_job_is_likely_to() {
    // It is worth 2 s at first, at a rank of about 8 s.
    let either = short_or_long(0.25);
    let (guard, survival) = (guard(), guard().apply(&either).survival);
    let turn =
        |switch_cost, service| seconds(Bands::fit_to(&guard, [&either], switch_cost).place(&survival, service).1);
    assert!((2.0..2.5).contains(&turn(0, 0)), "{}", turn(0, 0));
    assert!((1.0..1.5).contains(&turn(0, SECOND)), "{}", turn(0, SECOND));
    assert!(turn(0, 5 * SECOND) > 590.0, "{}", turn(0, 5 * SECOND));
    assert_eq!(turn(SECOND, 0), 4.0, "no turn is shorter than four switches");
    assert!((turn(0, 1_000_000 * SECOND) / 1e6 - 1.0).abs() < 0.01, "beyond all that was seen, service doubles");
}

#[test]
fn within_a_queue_the_clearly_shorter_job_goes_first() {
    let (guard, bands) = (guard(), Bands::geometric(guard().grid()));
    let place = |run: u64| bands.place(&guard.apply(&short_or_long(run as f32 / 1000.0)).survival, 0).0;
    // Each is worth a try of 2 s, the second a little more.
    let likelier =
        (200..400).find(|&chance| place(chance) % 4 == 0 && place(chance - 30) / 4 == place(chance) / 4).unwrap();
    let forecasts = [likelier - 30, likelier].map(|chance| short_or_long(chance as f32 / 1000.0));
    assert_eq!(finishes(on_forecasts(&forecasts, None), &in_seconds(&[(0, 2), (0, 2)])), [4, 2]);
}

#[test]
fn a_job_runs_without_a_break_until_it_falls_below_one_that_waits() {
    // With equal odds for each decade from 1 s to 1000 s, the rank at age a is a × ln(1000 ÷ a), which is 100 at 28 s.
    let spread = (1..100).map(|percent| (percent as f32 / 100.0, percent as f32 / 100.0 * 1000f32.ln()));
    let forecasts = [Forecast::Quantiles(Quantiles::through(spread)), sharp(100 * SECOND)];
    let jobs = in_seconds(&[(0, 500), (0, 50)]);
    let finish = finishes(on_forecasts(&forecasts, None), &jobs)[1];
    assert!((50 + 22..50 + 40).contains(&finish), "{finish}");
    assert!(queues(on_forecasts(&forecasts, None), &jobs, 0).len() <= 4);
}
