//! The tables of `sacct` and `sacctmgr`.

use turnaround_core::error::Result;

use super::client::ask;

/// Fields are set apart by this, which no name holds.
const SEPARATOR: char = '\x1f';
/// Those that this version of Slurm lacks are left out. The last is never blank, and holds no newline. Those that
/// may hold `|` stand between figures, which show where they end.
const JOB_FIELDS: &str = "JobID,JobName,User,Account,QOS,Partition,Submit,Eligible,Start,End,Elapsed,Suspended,Constraints,\
    Timelimit,Licenses,ReqCPUS,AllocCPUS,ReqNodes,NNodes,ReqMem,ReqTRES,AllocTRES,Reservation,NodeList,SubmitLine,State";

/// Rows of cells under a header. None holds a newline.
pub struct Records(pub Vec<Vec<String>>);

impl Records {
    fn parse(text: &str, separator: char) -> Self {
        let (mut rows, mut record) = (Vec::<Vec<String>>::new(), String::new());
        for line in text.lines() {
            record.push_str(line);
            if record.split(separator).count() >= rows.first().map_or(0, Vec::len) {
                rows.push(record.split(separator).map(str::to_owned).collect());
                record.clear();
            } else {
                record.push(' ');
            }
        }
        Self(rows)
    }

    pub fn of_sacctmgr(arguments: &[&str]) -> Result<Self> {
        Ok(Self::parse(&ask("sacctmgr", &[&["-P", "show"], arguments].concat())?, '|'))
    }

    /// Every run of the jobs that `filters` choose. Of a job's command line, only the flags that shape it are kept.
    pub fn of_sacct(filters: &[&str]) -> Result<Self> {
        let known = ask("sacct", &["--helpformat"])?.to_lowercase();
        let fields =
            JOB_FIELDS.split(',').filter(|field| known.split_whitespace().any(|name| field.eq_ignore_ascii_case(name)));
        let [format, separator] =
            [format!("--format={}", Vec::from_iter(fields).join(",")), format!("--delimiter={SEPARATOR}")];
        let text = ask("sacct", &[&["-a", "-X", "-D", "-P", &format, &separator], filters].concat())?;
        let mut records = Self::parse(&text, SEPARATOR);
        // The names that follow it could be a part of it.
        records.edit("JobName", |name| name.replace('|', "/"));
        records.edit("SubmitLine", |line| crate::trace::SubmitLine::parse(line).to_string());
        Ok(records)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.0.first()?.iter().position(|heading| heading.replace(' ', "").eq_ignore_ascii_case(name))
    }

    /// Replaces each filled cell of a column, if there is one of that name.
    pub fn edit(&mut self, name: &str, mut edit: impl FnMut(&str) -> String) {
        let Some(column) = self.column(name) else { return };
        let cells = self.0.iter_mut().skip(1).filter_map(|row| row.get_mut(column));
        cells.filter(|cell| !cell.is_empty()).for_each(|cell| *cell = edit(cell));
    }

    pub fn has_an_ended_job(&self) -> bool {
        let Some([end, elapsed]) = self.column("End").zip(self.column("Elapsed")).map(<[usize; 2]>::from) else {
            return false;
        };
        let has_figure = |cell: &str| cell.contains(|letter| ('1'..='9').contains(&letter));
        self.0.iter().any(|row| has_figure(&row[end]) && has_figure(&row[elapsed]))
    }

    pub fn len(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|row| row.join("|") + "\n").collect()
    }
}
