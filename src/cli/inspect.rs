use std::io::{Cursor, Read};
use std::path::PathBuf;

use serde_json::{Value, json};
use turnaround_core::error::{Context, Result};
use turnaround_core::job::Sections;

use crate::report::JSON_FORMAT;
use crate::saved::looks_like_model;
use crate::trace::ReadOptions;
use crate::{elf, report, saved, trace};

/// Show what is in an ELF file, a trace or a model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  turnaround inspect ./a.out")]
pub struct Args {
    /// Its kind is recognised from its content; - is standard input
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

pub fn run(args: &Args) -> Result<()> {
    let (source, mut rest) = trace::open(&args.file)?;
    let mut head = Vec::new();
    rest.by_ref().take(16).read_to_end(&mut head).at(&source)?;
    let (is_program, is_model) = (!head.is_empty() && elf::looks_like_program(&head), looks_like_model(&head));
    let mut input = Cursor::new(head).chain(rest);
    if is_program {
        let mut bytes = Vec::new();
        input.read_to_end(&mut bytes).at(&source)?;
        let sections = elf::sections(&bytes).at(&source)?;
        match args.json {
            true => report::print_json(&elf_json(sections)),
            false => report::print(elf_text(sections, &report::printable(&source))),
        }
    } else if is_model {
        let model = saved::model::read(input).at(&source)?;
        match args.json {
            true => report::print_json(&report::model::json(&model)),
            false => report::print(report::model::text(&model, &source)),
        }
    } else {
        let trace = trace::read_from(&source, input, &args.reading)?;
        match args.json {
            true => report::print_json(&report::trace::json(&trace)),
            false => report::print(report::trace::text(&trace)),
        }
    }
}

fn elf_text(Sections { text, data, rodata, bss, size }: Sections, source: &str) -> String {
    let sizes = [(".text", text), (".data", data), (".rodata", rodata), (".bss", bss), ("whole file", size)];
    let table =
        report::table(&["section", "bytes"], 1, sizes.map(|(name, bytes)| vec![name.to_owned(), bytes.to_string()]));
    format!("{source}: an ELF file\n{table}")
}

fn elf_json(Sections { text, data, rodata, bss, size }: Sections) -> Value {
    json!({"format": JSON_FORMAT, "kind": "elf", "text": text, "data": data, "rodata": rodata, "bss": bss, "size": size})
}
