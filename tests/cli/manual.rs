use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::Scratch;

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let scratch = Scratch::new();
    let (help, completions) = (scratch.ok("--help"), scratch.ok("completions bash"));
    let listed = help.lines().take_while(|line| *line != "Options:");
    let commands = Vec::from_iter(
        listed
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name)),
    );
    assert_eq!(commands[0], "compare");
    let commands =
        [commands, vec!["slurm export", "slurm advise", "slurm eta", "ostep scheduler", "ostep lottery"]].concat();
    scratch.ok("man -o pages");
    let pages = fs::read_dir(scratch.path("pages")).unwrap().count();
    assert_eq!(commands.len(), pages - 1, "a command is in no group of --help");
    for command in commands {
        assert!(scratch.ok(&format!("{command} --help")).contains(&format!("\n  turnaround {command} ")), "{command}");
        assert!(
            completions.contains(command.rsplit(' ').next().unwrap())
                && scratch.read(&format!("pages/turnaround-{}.1", command.replace(' ', "-"))).contains(".TH"),
            "{command}"
        );
    }
}

#[test]
fn a_policy_from_outside_gets_the_full_table() {
    /// First come, first served, which the built-in `fcfs` can check.
    #[derive(Default)]
    struct Oldest(std::collections::BTreeMap<u64, turnaround::Job>);

    impl turnaround::Scheduler for Oldest {
        fn ready(&mut self, job: turnaround::Job, _now: std::time::Duration) {
            assert!(job.quantile(0.1) < job.quantile(0.9));
            self.0.insert(job.number(), job);
        }

        fn pick(&mut self, _now: std::time::Duration) -> Option<(turnaround::Job, std::time::Duration)> {
            Some((self.0.pop_first()?.1, std::time::Duration::MAX))
        }
    }
    let scratch = Scratch::new();
    let path = scratch.write("log.csv", crate::support::learnable_log(400)).path("log.csv");
    let table = turnaround::Compare::trace(path).load(0.8).add("oldest", Oldest::default).run().unwrap();
    assert_eq!(table.mean_turnaround("oldest").unwrap(), table.mean_turnaround("fcfs").unwrap());
    assert!(
        table.to_string().contains("oldest loses: it raises mean turnaround")
            && table.to_string().contains("95% interval")
    );
}

/// Runs each page's `sh` blocks in a folder of its own. A block headed like "toml plan.toml" is written there first.
#[test]
#[ignore = "needs ../shared"]
fn the_commands_in_the_docs_work() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let program = Path::new(env!("CARGO_BIN_EXE_turnaround"));
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let pages =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let mut ran = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let scratch = Scratch::new();
        for (name, source) in [
            ("sort.c", "data/programs/merge_sort.c"),
            ("search.c", "data/programs/binary_search.c"),
            ("common.h", "data/programs/common.h"),
            ("pro-log.csv", "data/pro-log.csv"),
            ("jobs.csv", "tests/fixtures/pro-log-1.csv"),
            ("cluster.swf.gz", "../shared/logs/KTH-SP2-1996-2.1-cln.swf.gz"),
            ("events.txt", "../shared/samples/android-surfaceflinger.txt"),
            ("requests.csv", "../shared/samples/alibaba-genai-requests.csv"),
        ] {
            scratch.write(name, fs::read(root.join(source)).unwrap());
        }
        scratch.write("jobs.txt", "sleep 0.1\nsleep 0.2\n");
        fs::create_dir_all(scratch.path("data/example-cluster")).unwrap();
        for file in fs::read_dir(root.join("data/example-cluster")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), scratch.path("data/example-cluster").join(file.file_name())).unwrap();
        }
        let text = fs::read_to_string(&page).unwrap();
        let blocks = Vec::from_iter(text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()));
        blocks
            .iter()
            .filter_map(|(heading, body)| Some((heading.split_once(' ')?.1, body)))
            .for_each(|(name, body)| _ = scratch.write(name, body));
        // CI runs the README's two cargo commands by itself.
        for (_, script) in blocks.iter().filter(|(heading, script)| *heading == "sh" && !script.starts_with("cargo ")) {
            let output = Command::new("sh")
                .args(["-ec", script])
                .env("PATH", &path)
                .env("HOME", scratch.path(""))
                .current_dir(scratch.path(""))
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}:\n{script}{}",
                page.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            ran += 1;
        }
    }
    assert!(ran > 15);
}
