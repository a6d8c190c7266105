use super::support::{batch_jobs, programs, sharp, starts, stored, untrained};
use crate::admission::{Easy, Estimates, Forecasts, Order, ResourceRequest};
use crate::forecast::{Feed, Forecast, Quantiles};
use crate::time::{NEVER, SECOND, seconds};

/// It outlasts t seconds with the chance 1 ÷ (1 + (t ÷ median)⁴).
fn log_logistic(median: f32) -> Forecast {
    Forecast::Quantiles(Quantiles::through([(0.5, median.ln()), (16.0 / 17.0, (2.0 * median).ln())]))
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found / expected - 1.0).abs() < 0.03, "{found} is not {expected}");
}

#[test]
fn a_guess_comes_from_the_quantiles_and_means_of_the_forecast() {
    let (jobs, requests) = batch_jobs(&[[0, 1, 5000, 16]]);
    let guess = |median, covered, shortest, limit| {
        let mut forecasts = Forecasts::new(stored([log_logistic(median)]), covered, 0.25, shortest);
        forecasts.submit(&ResourceRequest { limit, ..requests[0] }, jobs[0].known)
    };
    let plain = guess(100.0, 0.9, None, NEVER);
    assert_near(seconds(plain.estimate), 100.0 * 9f64.powf(0.25));
    assert_near(seconds(plain.least_gap), 100.0);
    // The mean is 1.11 times the median, that of the inverse is 1.11 ÷ the median, and 16 processors count as 8.
    assert_near(f64::from_bits(plain.rank), 8.0 * 111.0);
    assert_near(f64::from_bits(guess(100.0, 0.9, Some(10 * SECOND), NEVER).rank), 8.0 * 111.0 / 0.0111);
    assert_near(f64::from_bits(guess(100.0, 0.9, None, 50 * SECOND).rank), 8.0 * 49.4);
    assert_near(f64::from_bits(guess(1.0, 0.9, Some(10 * SECOND), 2 * SECOND).rank), 8.0 * 2.0 * 10.0);
    assert_eq!(
        [plain.headroom, guess(800.0, 0.9, None, NEVER).headroom, guess(900.0, 0.9, None, NEVER).headroom],
        [0.0, 0.0, 0.25]
    );
    assert_eq!(
        [guess(100.0, 1.0, None, NEVER).estimate, guess(100.0, 0.9, None, SECOND).estimate],
        [5000 * SECOND, SECOND]
    );
}

#[test]
fn an_outlived_reservation_covers_the_same_share_of_what_is_left() {
    let (jobs, requests) = batch_jobs(&[[0, 1, 5000, 1]]);
    let again = |forecast, elapsed| {
        let mut forecasts = Forecasts::new(stored([forecast]), 0.9, 0.0, None);
        forecasts.submit(&requests[0], jobs[0].known);
        seconds(forecasts.overrun(&requests[0], elapsed * SECOND))
    };
    assert_near(again(log_logistic(100.0), 100), 100.0 * 19f64.powf(0.25));
    assert_eq!(again(sharp(SECOND), 100), 120.0);
}

#[test]
fn long_jobs_leave_headroom_until_they_are_overdue() {
    let jobs = [[0, 2000, 2000, 5], [1, 1000, 1000, 4], [2, 10, 10, 5], [900, 1, 1, 1]];
    let under = |max_wait| {
        let forecasts = Forecasts::new(stored(jobs.map(|job| sharp(job[1] * SECOND))), 0.9, 0.2, None);
        starts(&mut Easy::new(forecasts, Order::Sorted(max_wait)), 10, &jobs)
    };
    assert_eq!([under(NEVER), under(898 * SECOND)], [[0, 2000, 2, 900], [0, 900, 2, 900]]);
}

#[test]
fn a_gap_is_gambled_on_unless_the_job_behind_it_is_overdue() {
    // C has a better than even chance of fitting the 110 s before B's turn, but its reservation would be 173 s.
    let jobs = [[0, 160, 160, 1], [1, 5, 5, 2], [50, 100, 900, 1]];
    let under = |max_wait| {
        let feed = stored([sharp(160 * SECOND), sharp(5 * SECOND), log_logistic(100.0)]);
        starts(&mut Easy::new(Forecasts::new(feed, 0.9, 0.0, None), Order::Sorted(max_wait * SECOND)), 2, &jobs)[2]
    };
    assert_eq!([under(49), under(48)], [50, 165]);
}

#[test]
fn waiting_jobs_are_forecast_again_when_one_like_them_ends() {
    let mut declared = programs(2);
    declared.iter_mut().for_each(|job| job.user = job.program.clone());
    let (mut jobs, requests) = batch_jobs(&[[0, 2, 900, 1], [0, 100, 900, 1], [0, 2, 900, 1], [3, 2, 900, 1]]);
    jobs.iter_mut().zip([0, 1, 0, 0]).for_each(|(job, kind)| job.known.declared = kind);
    let feed = Feed::Live(Box::new(untrained(100 * SECOND, &declared)), Vec::new());
    let mut policy = Easy::new(Forecasts::new(feed, 0.9, 0.0, None), Order::Sorted(NEVER));
    let starts = crate::engine::batch::replay(&mut policy, &jobs, &requests, requests[0].need).unwrap();
    assert_eq!(starts, [0, 6, 2, 4].map(|start| start * SECOND));
}
