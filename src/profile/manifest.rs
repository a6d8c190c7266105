//! The TOML file that says how to build and run programs that are not simply `program SIZE`.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, de};
use toml::{Spanned, Value};
use turnaround_core::error::{Context, Result, fail};

use super::program::{Code, DEFAULT_RUNS, Overrides, Program, Stdin, Stdout, find_binary, folder_of, name_of};
use super::sizes::Sizes;
use crate::files;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    sizes: Option<Sizes>,
    runs: Option<NonZeroU32>,
    repeat: Option<NonZeroU32>,
    /// Each class of program, with its priority.
    #[serde(default)]
    classes: BTreeMap<String, NonZeroU32>,
    #[serde(default)]
    program: Vec<Spanned<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    name: Option<String>,
    class: Option<String>,
    sources: Vec<PathBuf>,
    binary: Option<PathBuf>,
    cflags: Vec<String>,
    libs: Vec<String>,
    args: Option<Vec<String>>,
    stdin: Option<String>,
    stdin_text: Option<String>,
    stdout: Option<String>,
    exit_codes: Option<Vec<u8>>,
    generate: Option<String>,
    types: Vec<String>,
    sizes: Option<Sizes>,
    runs: Option<NonZeroU32>,
    repeat: Option<NonZeroU32>,
}

/// Takes what `--sizes` takes, or a list of numbers.
impl<'de> Deserialize<'de> for Sizes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let text = match Value::deserialize(deserializer)? {
            Value::Array(sizes) => sizes.iter().map(spell).collect::<Vec<_>>().join(","),
            other => spell(&other),
        };
        text.parse().map_err(de::Error::custom)
    }
}

pub fn read(path: &Path, overrides: &Overrides) -> Result<Vec<Program>> {
    let text = files::read_text(path)?;
    let manifest: Manifest = files::parse_toml(path, &text)?;
    if manifest.program.is_empty() {
        fail!("{}: no programs; start each one with a line [[program]]", path.display());
    }
    let mut programs: Vec<Program> = Vec::new();
    for entry in &manifest.program {
        let place = files::place(path, &text, entry.span().start);
        let program = entry.get_ref().resolve(folder_of(path), &manifest, overrides).at(&place)?;
        if programs.iter().any(|earlier| earlier.name == program.name) {
            fail!("{place}: a second program is named `{}`; give it its own `name`", program.name);
        }
        programs.push(program);
    }
    Ok(programs)
}

impl Entry {
    fn resolve(&self, folder: &Path, defaults: &Manifest, overrides: &Overrides) -> Result<Program> {
        let (code, main_file) = self.code(overrides)?;
        for file in &self.sources {
            folder.join(file).metadata().at(file.display())?;
        }
        self.binary.iter().try_for_each(|binary| find_binary(folder, binary).map(drop))?;
        let Some(sizes) = overrides.sizes.as_ref().or(self.sizes.as_ref()).or(defaults.sizes.as_ref()) else {
            fail!("this program needs input sizes, as in sizes = \"1e3..1e6\" or sizes = [1000, 2000]");
        };
        if self.runs.is_some() && matches!(self.sizes, Some(Sizes::List(_))) {
            fail!("`runs` draws from a range; to run listed sizes more than once, use `repeat`");
        }
        let stdin = match (self.stdin.clone(), self.stdin_text.clone()) {
            (Some(_), Some(_)) => fail!("give `stdin` (a file) or `stdin_text`, not both"),
            (Some(file), None) => Stdin::File(file),
            (None, Some(text)) => Stdin::Text(text),
            (None, None) => Stdin::Empty,
        };
        let args = self.args.clone().unwrap_or_else(|| match (&stdin, &self.generate) {
            (Stdin::Empty, None) => vec!["{size}".to_owned()],
            (Stdin::Empty, Some(_)) => vec!["{input}".to_owned()],
            _ => Vec::new(),
        });
        self.check_placeholders(&args, &code)?;
        let stdout = match self.stdout.as_deref() {
            None | Some("pipe") => Stdout::Pipe,
            Some("null") => Stdout::File("/dev/null".to_owned()),
            Some(file) => Stdout::File(file.to_owned()),
        };
        let mut inputs =
            self.sources.iter().chain(&self.binary).map(PathBuf::as_path).chain(self.stdin.as_deref().map(Path::new));
        if let Stdout::File(file) = &stdout
            && folder.join(file).is_file()
            && inputs.any(|input| same_file::is_same_file(folder.join(input), folder.join(file)).unwrap_or(false))
        {
            fail!("`stdout` would overwrite {file}, which the program needs");
        }
        if self.exit_codes.as_ref().is_some_and(Vec::is_empty) {
            fail!("with no `exit_codes`, no run could succeed; the default is exit_codes = [0]");
        }
        let name = self.name.clone().filter(|name| !name.trim().is_empty());
        let priority = match &self.class {
            Some(class) if !defaults.classes.contains_key(class) => {
                fail!("there is no class `{class}`; give its priority under [classes]")
            }
            None if !defaults.classes.is_empty() => {
                fail!("the manifest has [classes], so this program needs a `class`")
            }
            class => class.as_ref().map(|class| defaults.classes[class].get()),
        };
        Ok(Program {
            priority,
            name: name.unwrap_or_else(|| name_of(main_file)),
            folder: folder.to_owned(),
            code,
            args,
            stdin,
            stdout,
            exit_codes: self.exit_codes.clone().unwrap_or_else(|| vec![0]),
            generate: self.generate.clone(),
            types: self.types.clone(),
            sizes: sizes.clone(),
            runs: overrides.runs.or(self.runs.or(defaults.runs).map(u32::from)).unwrap_or(DEFAULT_RUNS),
            repeat: overrides.repeat.or(self.repeat.or(defaults.repeat).map(u32::from)).unwrap_or(1),
        })
    }

    /// The code, and the file that names it.
    fn code(&self, overrides: &Overrides) -> Result<(Code, &Path)> {
        match (self.sources.first(), &self.binary) {
            (Some(first), None) => {
                let cflags = [&self.cflags[..], &overrides.cflags].concat();
                Ok((Code::Sources { files: self.sources.clone(), cflags, libs: self.libs.clone() }, first))
            }
            (None, Some(_)) if !self.cflags.is_empty() || !self.libs.is_empty() => {
                fail!("a ready `binary` is not compiled, so it takes no `cflags` or `libs`")
            }
            (None, Some(binary)) => Ok((Code::Binary(binary.clone()), binary)),
            _ => fail!("a program needs either `sources` or `binary`"),
        }
    }

    fn check_placeholders(&self, args: &[String], code: &Code) -> Result<()> {
        let cflags = if let Code::Sources { cflags, .. } = code { &cflags[..] } else { &[] };
        let templates = args.iter().chain(cflags).chain(&self.stdin).chain(&self.stdin_text).chain(&self.generate);
        let uses = |placeholder: &str| templates.clone().any(|template| template.contains(placeholder));
        if uses("{input}") && self.generate.is_none() {
            fail!("{{input}} is the file that `generate` makes, and there is no `generate`; an input type is {{type}}");
        }
        if uses("{type}") && self.types.is_empty() {
            fail!("{{type}} needs a list of input types, as in types = [\"random\", \"sorted\"]");
        }
        if !uses("{type}") && self.types.len() > 1 {
            fail!("all `types` would run alike; put {{type}} in `args`, `cflags`, `stdin`, `stdin_text` or `generate`");
        }
        Ok(())
    }
}
