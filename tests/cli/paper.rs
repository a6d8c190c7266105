use crate::support::{Scratch, close, mean_turnaround, number, project, shared};

/// Five jobs in two queues: 10, 20 and 60 on top, then 100 and 400.
const FIVE: &str = "run_ms,priority\n100,1\n20,2\n400,1\n10,2\n60,5\n";

fn quanta(result: &serde_json::Value) -> Vec<f64> {
    result["policies"][0]["quanta_s"]
        .as_array()
        .unwrap()
        .iter()
        .map(|quantum| quantum.as_f64().unwrap() * 1e3)
        .collect()
}

#[track_caller]
fn all_close(found: Vec<f64>, expected: &[f64]) {
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.051),
        "{found:?}"
    );
}

#[test]
fn dtq_follows_the_formula() {
    let scratch = Scratch::new();
    scratch.write("five.csv", FIVE);
    let by_order = scratch.json("replay five.csv --policy dtq:bursts=true,queues=2,priorities=order");
    // 30 · 5 ÷ (2 · 3) and 300 · 5 ÷ (4.5 · 5). The job of 60 drops after 25, and ends behind the other two's first turns.
    all_close(quanta(&by_order), &[25.0, 66.67]);
    let finishes = [10.0, 30.0, 55.0 + 400.0 / 3.0 + 35.0, 190.0 + 200.0 / 3.0, 590.0];
    close(&by_order["policies"][0]["mean_turnaround_s"], finishes.iter().sum::<f64>() / 5e3, 1e-6);
    assert_eq!(by_order["policies"][0]["oracle"], true);
    all_close(quanta(&scratch.json("replay five.csv --policy dtq:bursts=true,queues=2")), &[10.0, 1500.0]);
    assert!(scratch.fails(1, "replay five.csv --policy dtq").contains("bursts=true"));
    for priority in [0, 20_000] {
        scratch.write("odd.csv", format!("run_ms,priority\n5,{priority}\n"));
        assert!(scratch.fails(1, "replay odd.csv --policy dtq:bursts=true").contains("priorities=order"));
    }
}

#[test]
fn a_later_set_waits_for_the_one_before() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "run_ms\n50\n50\n1\n");
    scratch.ok("replay jobs.csv --policy dtq:bursts=true,set=2 --jobs-out out.csv");
    assert!(scratch.read("out.csv").ends_with(",3,0,0.001,0.1,0.101\n"));
}

#[test]
fn the_cited_round_robins_take_their_quantum_from_the_bursts() {
    let scratch = Scratch::new();
    scratch.write("jobs.csv", "run_ms\n80\n10\n20\n30\n");
    let result = scratch.json("replay jobs.csv --policy median-rr --policy mean-rr");
    // Quanta of 25 and 30, and of 35.
    close(&mean_turnaround(&result, "median-rr").into(), (35.0 + 55.0 + 115.0 + 140.0) / 4e3, 1e-9);
    close(&mean_turnaround(&result, "mean-rr").into(), (45.0 + 65.0 + 95.0 + 140.0) / 4e3, 1e-9);
    assert_eq!(result["policies"][1]["oracle"], true);
}

#[test]
fn the_search_beats_the_formula_on_the_pro_log() {
    let result = Scratch::new().json("compare --together 9");
    assert!(mean_turnaround(&result, "dtq-rnn") < 0.96 * mean_turnaround(&result, "dtq"));
}

#[test]
fn an_elman_model_is_trained_inspected_and_used() {
    let (scratch, log) = (Scratch::new(), project("data/pro-log.csv"));
    let trained = scratch.json(&format!("train {log} --network elman -o elman"));
    assert!(trained["set_accuracy"][0]["median_error_from_true_bursts"].as_f64().unwrap() < 0.1, "{trained}");
    assert_eq!(scratch.json("inspect elman")["elman"]["layers"], serde_json::json!([36, 27, 1]));

    scratch.write(
        "nine.csv",
        "Process,Bt\n".to_owned() + &(1..=9).map(|job| format!("p{job},{}\n", job * job * 10)).collect::<String>(),
    );
    let replayed = mean_turnaround(&scratch.json("replay nine.csv --policy dtq:bursts=true"), "dtq:bursts=true");
    close(&scratch.json("predict nine.csv --model elman")["mean_turnaround_s"], replayed, 0.15);
    scratch.ok(&format!("compare {log} --model elman --together 9 --policy dtq-rnn"));
    scratch.fails(2, &format!("train {log} --hidden 5"));
}

#[test]
fn the_experiment_has_the_papers_shape() {
    let result = Scratch::new().json("paper");
    assert_eq!([&result["trained_on"], &result["jobs"], &result["programs"]], [300, 160, 20]);
    assert_eq!(result["unseen_programs"].as_array().unwrap().len(), 5);
    assert!(number(&result["best"][6]["reduction"]) > number(&result["worst"][5]["reduction"]));
    let groups =
        Vec::from_iter(result["reductions"].as_array().unwrap().iter().map(|row| row["programs"].as_str().unwrap()));
    assert!(groups.contains(&"CPU-bound") && groups.contains(&"I/O-bound"));
}

#[test]
fn classes_of_a_manifest_become_priorities() {
    let scratch = Scratch::new();
    scratch.write("a.c", "int main(void) { return 0; }");
    scratch
        .write("m.toml", "sizes = [1]\nclasses = { batch = 3 }\n[[program]]\nsources = [\"a.c\"]\nclass = \"batch\"\n");
    scratch.ok("profile a.c --sizes 2 -o log.csv");
    scratch.ok("profile m.toml -o log.csv --append");
    let log = scratch.read("log.csv");
    assert_eq!(Vec::from_iter(log.lines().map(|line| line.rsplit(',').next().unwrap())), ["priority", "", "3"]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_papers_table_gives_its_figures() {
    let scratch = Scratch::new();
    let replay = |file: &str, policy: &str| {
        scratch.json(&format!("replay {} --policy {policy}", shared(&format!("reference/maste-{file}.csv"))))
    };
    all_close(quanta(&replay("p1-p9", "dtq:bursts=true")), &[1267.0, 557.4, 447.2]);
    all_close(quanta(&replay("p1-p9", "dtq:bursts=true,highest=min")), &[3801.0, 836.1, 575.0]);
    all_close(quanta(&replay("p10-p18", "dtq:bursts=true")), &[397.5, 256.5, 286.0]);
    for (file, expected) in [("p1-p9", [10008.89, 7131.11]), ("p10-p18", [4102.78, 3433.89])] {
        all_close(["fcfs", "sjf"].map(|policy| mean_turnaround(&replay(file, policy), policy) * 1e3).into(), &expected);
    }
}
