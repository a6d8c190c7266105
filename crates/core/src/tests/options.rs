use crate::admission::{NeuralEasyOptions, SortedOptions, TaylorOptions, Valuation, shares};
use crate::error::Result;
use crate::forecast::Average;
use crate::options::Options;
use crate::oracle::AnyPolicy;
use crate::policy::{
    DefaultQuanta, DtqOptions, Estimator, FcfsOptions, GittinsOptions, LasOptions, MlfqOptions, PlainOptions, Policy,
    RoundRobinOptions, Rules, SprptOptions, Surroundings, Table,
};
use crate::time::NEVER;

const SCALED: DefaultQuanta = DefaultQuanta::ScaledTo(400.0);
const LADDER: DefaultQuanta = DefaultQuanta::Ladder { top: 5, levels: 4 };

fn options(text: &str) -> Options {
    Options::parse(&format!("policy:{text}")).unwrap()
}

fn mlfq(text: &str) -> Result<MlfqOptions> {
    MlfqOptions::parse(&options(text), |_| Ok(Table::of_quanta([7, 8])))
}

#[test]
fn default_quanta_follow_the_jobs_unless_options_name_them() {
    fn quanta<O: PlainOptions>(text: &str, defaults: DefaultQuanta) -> Option<Vec<u64>> {
        AnyPolicy::new(O::parse(&options(text)).unwrap().build(Surroundings {
            quanta: defaults,
            declared: &[],
            cpus: 1,
            seed: 1,
        }))
        .quanta()
    }
    assert_eq!([SCALED, LADDER].map(|defaults| quanta::<RoundRobinOptions>("", defaults).unwrap()), [[100], [5]]);
    assert_eq!(["", "quantum=3ns"].map(|text| quanta::<LasOptions>(text, SCALED).unwrap()), [[20], [3]]);
    assert_eq!(quanta::<FcfsOptions>("", SCALED), None);
    for (text, defaults, expected) in [
        ("", SCALED, &[100, 200, 400][..]),
        ("", LADDER, &[5, 10, 20, 40]),
        ("allotment=2", LADDER, &[5, 10, 20, 40]),
        ("allotments=3/2/1", LADDER, &[5, 10, 20]),
        ("quantum=1ns", LADDER, &[1, 2, 4]),
        ("quantum=1ns,levels=2", SCALED, &[1, 2]),
        ("quanta=9ns/3ns", LADDER, &[9, 3]),
        ("table=file", SCALED, &[7, 8]),
    ] {
        assert_eq!(mlfq(text).unwrap().table(defaults).quanta(), expected, "{text}");
    }
}

#[test]
fn an_mlfqs_options_change_its_table_or_are_refused() {
    let table = mlfq("table=file,allotments=4/5,boost=9ns,io_stay=yes,io_bump=yes").unwrap().table(SCALED);
    assert_eq!((table.levels[1].allotment, table.boost, table.io_stay, table.io_bump), (5, Some(9), true, true));
    let too_many = format!("quanta={}", ["1s"; 129].join("/"));
    for bad in ["table=a,quanta=1s", "quanta=1s,levels=2", "table=a,quantum=1s", "allotments=1/2", "size=1", &too_many]
    {
        assert!(mlfq(bad).is_err(), "{bad}");
    }
}

#[test]
fn each_policy_reads_its_own_options() {
    let estimator = |text| SprptOptions::parse(&options(text)).unwrap().estimator;
    let ewma = |alpha| Some(Estimator::Recent(Average::Exponential(alpha)));
    assert_eq!(["", "alpha=0.25", "predictor=ewma"].map(estimator), [None, ewma(0.25), ewma(0.5)]);

    let dtq = DtqOptions::parse(&options("set=all,queues=2,priorities=order,highest=min,rounds=3"), true).unwrap();
    assert_eq!(
        (dtq.rules, dtq.rounds),
        (Rules { set: usize::MAX, queues: 2, own_priorities: false, highest_is_least: true }, 3)
    );
    assert!(DtqOptions::parse(&options("rounds=3"), false).is_err());
    assert_eq!(
        [true, false].map(|neural| GittinsOptions::parse(&options("fit_quanta=no"), neural).is_ok()),
        [true, false]
    );

    let sorted = SortedOptions::parse(&options("max_wait=off,express=off")).unwrap();
    assert_eq!((sorted.max_wait, sorted.express), (Some(NEVER), Some(None)));
    assert!(
        ["reserve=0", "reserve=1.5", "headroom=2"].iter().all(|bad| NeuralEasyOptions::parse(&options(bad)).is_err())
    );
}

#[test]
fn taylors_options_are_checked_and_win_over_the_flags() {
    let parse = |text| TaylorOptions::parse(&options(text), TaylorOptions::ADAPTIVE_KEYS);
    for bad in ["weights=0/0/0", "weights=1/2", "step=1.5", "theta=0", "theta=1", "group=0", "value=other"] {
        assert!(parse(bad).is_err(), "{bad}");
    }
    assert!(TaylorOptions { window: Some(0), ..TaylorOptions::default() }.checked().is_err());
    let merged = parse("weights=1/1/2,theta=0.5").unwrap().or(parse("weights=1/0/0,value=printed,step=1").unwrap());
    assert_eq!(merged.weights.and_then(shares), Some([0.25, 0.25, 0.5]));
    assert_eq!((merged.theta, merged.value, merged.step), (Some(0.5), Some(Valuation::Printed), Some(1.0)));
    assert_eq!([[-1.0, 2.0], [f64::MAX; 2]].map(shares), [None; 2]);
}
