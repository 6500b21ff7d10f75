//! A Z3 process. Anything but the exact answer expected ends it, and decides nothing.

use std::fmt::Write as _;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How long a solver may take to start and to answer a trivial query.
const START_TIME: Duration = Duration::from_secs(5);
/// The solver's own time-out comes this much after ours, and stops it if we are killed.
const GRACE: Duration = Duration::from_secs(1);
const MEMORY_MEGABYTES: u32 = 4096;
/// The longest line that is read as one.
const MAX_LINE: u64 = 4096;
/// The solver echoes this after each answer.
const END: &str = "end-of-answer";

/// Why a question has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undecided {
    Unknown(String),
    Timeout,
    Unsupported(String),
    Unavailable(String),
}

/// Values for the declared constants, or `None` if the assertions cannot hold.
pub type Answer = Option<Vec<u128>>;

pub struct Solver {
    program: PathBuf,
    process: Option<Process>,
}

impl Solver {
    /// The process starts with the first query.
    pub fn new(program: &Path) -> Self {
        Solver {
            program: program.to_owned(),
            process: None,
        }
    }

    /// The solver's version, once it has shown that it tells `sat` from `unsat`.
    pub fn version(&mut self) -> Result<String, Undecided> {
        let deadline = Instant::now() + START_TIME;
        let query = |fact| format!("(set-logic QF_BV)(declare-const v0 Bool)(assert {fact})\n");
        if self.solve(&query("v0"), 1, START_TIME)? != Some(vec![1])
            || self.solve(&query("false"), 1, START_TIME)?.is_some()
        {
            return Err(Undecided::Unknown(
                "the solver fails a trivial query".into(),
            ));
        }
        Ok(self
            .ask("(get-info :version)".into(), 1, deadline)?
            .concat())
    }

    /// Checks a script that declares the constants `v0`, `v1` and so on.
    pub fn solve(
        &mut self,
        script: &str,
        constants: usize,
        time: Duration,
    ) -> Result<Answer, Undecided> {
        let deadline = Instant::now() + time;
        let limit = (time + GRACE).as_millis().min(u32::MAX.into());
        let query = format!("(reset)(set-option :timeout {limit})\n{script}(check-sat)");
        match self.ask(query, 1, deadline)?.concat().as_str() {
            "unsat" => Ok(None),
            "sat" if constants == 0 => Ok(Some(Vec::new())),
            "sat" => {
                let mut names = String::new();
                (0..constants).for_each(|index| _ = write!(names, " v{index}"));
                let lines = self.ask(format!("(get-value ({names}))"), constants, deadline)?;
                let values: Vec<_> = lines.iter().map_while(|line| value(line)).collect();
                match values.len() == constants {
                    true => Ok(Some(values)),
                    false => Err(nonsense(lines.get(values.len()).map_or("", |line| line))),
                }
            }
            "unknown" => Err(Undecided::Unknown("the solver gave up".into())),
            other => Err(nonsense(other)),
        }
    }

    fn ask(
        &mut self,
        commands: String,
        most: usize,
        deadline: Instant,
    ) -> Result<Vec<String>, Undecided> {
        // On any error the process is dropped, so that a late answer is never taken for the next.
        let process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.program)?,
        };
        // If the process is gone, reading says so.
        _ = process
            .input
            .send(format!("{commands}\n(echo \"{END}\")\n"));
        let mut lines = Vec::new();
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let line = process
                .output
                .recv_timeout(left)
                .map_err(|error| match error {
                    RecvTimeoutError::Timeout => Undecided::Timeout,
                    RecvTimeoutError::Disconnected => {
                        Undecided::Unknown("the solver crashed".into())
                    }
                })?;
            if line.trim_matches('"') == END {
                self.process = Some(process);
                return Ok(lines);
            }
            lines.push(line);
            if lines.len() > most {
                return Err(nonsense(&lines[0]));
            }
        }
    }
}

fn nonsense(line: &str) -> Undecided {
    let start: String = line.chars().take(100).collect();
    Undecided::Unknown(format!("the solver answered {start:?}"))
}

/// Reads one line of an answer to `get-value`, such as `((v0 #x1f)`.
fn value(line: &str) -> Option<u128> {
    match line.trim_end_matches(')').rsplit_once(' ')?.1 {
        "true" => Some(1),
        "false" => Some(0),
        number => match number.strip_prefix("#x") {
            Some(digits) => u128::from_str_radix(digits, 16).ok(),
            None => u128::from_str_radix(number.strip_prefix("#b")?, 2).ok(),
        },
    }
}

/// A thread serves each pipe, since a solver that hangs may neither read nor write.
struct Process {
    child: Child,
    input: Sender<String>,
    output: Receiver<String>,
}

impl Process {
    fn start(program: &Path) -> Result<Self, Undecided> {
        let mut child = Command::new(program)
            .args(["-in", "-smt2", &format!("-memory:{MEMORY_MEGABYTES}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| {
                Undecided::Unavailable(format!("cannot run {}: {error}", program.display()))
            })?;
        let mut stdin = child.stdin.take().expect("piped");
        let mut stdout = BufReader::new(child.stdout.take().expect("piped"));
        let (input, queries) = mpsc::channel::<String>();
        let (answers, output) = mpsc::sync_channel(1024);
        std::thread::spawn(move || {
            queries
                .iter()
                .try_for_each(|text| stdin.write_all(text.as_bytes()))
        });
        std::thread::spawn(move || {
            let mut line = Vec::new();
            while let Ok(1..) = (&mut stdout).take(MAX_LINE).read_until(b'\n', &mut line)
                && answers
                    .send(String::from_utf8_lossy(&line).trim().to_owned())
                    .is_ok()
            {
                line.clear();
            }
        });
        Ok(Process {
            child,
            input,
            output,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
