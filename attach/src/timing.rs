//! The monitor's share of the processor: its priority, budget and period, or its slot in a domain
//! schedule, and the ring depths that follow.

use anyhow::{Context, Result, bail, ensure};
use gumbomon_deploy::Sdk;
use gumbomon_model::Protocol;
use gumbomon_project::build::HEARTBEAT_MS;
use gumbomon_project::plan::{INSTRUCTIONS_PER_US, Watching};

use crate::description::{Description, Domains, Duration, Program};
use crate::matching::Match;
use crate::{MONITOR, Request, quoted};

const TOP_PRIORITY: u64 = 254;
/// The least budget that every board makes progress in.
const LEAST_BUDGET_US: u64 = 200;
pub const LOG_BUDGET_US: u64 = LEAST_BUDGET_US;
/// About as long as the shortest transmit FIFO lasts.
pub const LOG_PERIOD_US: u64 = 1000;
/// The monitor wakes as often as the fastest thread, within these limits.
const POLL_US: (u64, u64) = (10_000, 100_000);
/// The monitor may take one part in this many of its core.
const MOST_SHARE: u64 = 4;
/// The longest that a poll may take, or be held off.
const MOST_DELAY_US: u64 = HEARTBEAT_MS * 1000;
/// Of a domain schedule, the log gets one part in this many.
const LOG_SHARE: u64 = 20;
/// A ring holds this many polls' dispatches, so the monitor can be late and still send history.
const POLLS_KEPT: u64 = 4;
const LEAST_DEPTH: u64 = 16;
/// Events come in bursts.
const LEAST_SPORADIC_DEPTH: u64 = 256;
const MOST_RING_BYTES: u64 = 64 << 20;

/// The monitor's place in a domain schedule.
pub struct Slot {
    pub domain: u64,
    pub length_us: u64,
    /// The schedule's length without the slot.
    pub others_us: u64,
}

pub struct Timing {
    pub priority: u64,
    pub budget_us: u64,
    pub period_us: u64,
    /// The longest time from one poll to the next.
    pub interval_us: u64,
    pub slot: Option<Slot>,
}

/// A number that the SDK's kernel was configured with.
fn configured(request: &Request, name: &str) -> Result<u64> {
    let board = Sdk::locate()?.board_dir(&request.board.microkit_board, &request.config)?;
    let path = board.join("include/kernel/gen_config.h");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    let define = format!("#define CONFIG_{name} ");
    text.lines()
        .find_map(|line| line.strip_prefix(&define)?.trim().parse().ok())
        .with_context(|| format!("{} does not define CONFIG_{name}", path.display()))
}

struct Load<'a> {
    watching: &'a Watching<'a>,
    matches: &'a [Match],
    given_us: Option<u64>,
}

fn dispatches(matched: &Match, interval_us: u64) -> u64 {
    // One more, for a thread that was late.
    (interval_us.saturating_mul(1000).div_ceil(matched.period_ns)).saturating_add(1)
}

impl Load<'_> {
    /// The time to judge an interval's dispatches if every clause is violated in each.
    fn work_us(&self, interval_us: u64) -> u64 {
        let mut counts = vec![0; self.watching.model.threads.len()];
        for matched in self.matches {
            counts[matched.thread] = dispatches(matched, interval_us) as usize;
        }
        self.watching.cost.frame(&counts) / INSTRUCTIONS_PER_US
    }

    /// The budget for each period, and how many periods a poll may take with it. That is more than
    /// one where dispatches are rare but dear.
    fn budget(&self, period_us: u64) -> Result<(u64, u64)> {
        let most_us = period_us / MOST_SHARE;
        if let Some(given) = self.given_us {
            ensure!(
                (LEAST_BUDGET_US..=most_us).contains(&given),
                "the monitor's budget must be between {LEAST_BUDGET_US} µs and a quarter of its period, {most_us} µs"
            );
            return Ok((given, 1));
        }
        let needed_us = |periods: u64| self.work_us(periods * period_us).div_ceil(periods);
        let most_periods = (MOST_DELAY_US / period_us).max(1);
        if let Some(periods) = (1..=most_periods).find(|periods| needed_us(*periods) <= most_us) {
            return Ok((needed_us(periods).max(LEAST_BUDGET_US), periods));
        }
        let cost = |matched: &&Match| {
            let count = dispatches(matched, most_periods * period_us);
            self.watching.cost.threads[matched.thread].saturating_mul(count)
        };
        let dearest = self.matches.iter().max_by_key(cost);
        let dearest = dearest.context("no thread is watched")?;
        bail!(
            "the monitor cannot keep up: it may need {} µs in every {period_us} µs, and can have a quarter. \
             {}, every {} µs, costs it most. Lengthen that period, leave the thread out with --skip, or, if the board \
             does more than {INSTRUCTIONS_PER_US} instructions a microsecond, set --budget-us",
            needed_us(most_periods),
            quoted(&self.watching.model.threads[dearest.thread].name),
            dearest.period_ns.div_ceil(1000)
        )
    }
}

/// The share of its core that a program can take. A passive one also runs on its callers' time.
fn share(program: &Program) -> f64 {
    if program.passive {
        1.0
    } else {
        program.budget_us as f64 / program.period_us.max(1) as f64
    }
}

fn by_priority(description: &Description, request: &Request, load: &Load) -> Result<Timing> {
    let on_core = |program: &&Program| program.cores.contains(&request.core.into());
    let rivals = Vec::from_iter(description.programs.iter().filter(on_core));
    let highest = rivals.iter().map(|rival| rival.priority).max().unwrap_or(0);
    let usual = highest.saturating_add(1).min(TOP_PRIORITY);
    let priority = request.priority.map_or(usual, u64::from);
    let fastest_ns = load.matches.iter().map(|matched| matched.period_ns).min();
    let period_us = (fastest_ns.unwrap_or(0) / 1000).clamp(POLL_US.0, POLL_US.1);

    // Equals take turns, a budget each. Superiors stretch that, and everything else, by their share.
    let ahead = Vec::from_iter(
        rivals
            .into_iter()
            .filter(|rival| rival.priority >= priority),
    );
    let superiors = ahead.iter().filter(|rival| rival.priority > priority);
    let left = 1.0 - superiors.clone().map(|rival| share(rival)).sum::<f64>();
    let turns_us: f64 = ahead.iter().map(|rival| rival.budget_us as f64).sum();
    let delay_us = (turns_us / left) as u64;
    let starved = left < 1.0 / MOST_SHARE as f64;
    let culprit = if starved {
        superiors.max_by(|a, b| share(a).total_cmp(&share(b)))
    } else {
        let longest = ahead.iter().max_by_key(|rival| rival.budget_us);
        longest.filter(|_| delay_us > MOST_DELAY_US)
    };
    if let Some(culprit) = culprit {
        let (name, kept) = (quoted(&culprit.name), culprit.priority);
        let time = if culprit.passive {
            "running on its callers' time".into()
        } else {
            let (budget, period) = (culprit.budget_us, culprit.period_us);
            format!("a budget of {budget} µs in every {period} µs")
        };
        let cure = if kept < TOP_PRIORITY {
            format!("Raise the monitor with `--priority {usual}`")
        } else {
            format!("Lower the priority of {name}")
        };
        bail!(
            "{}: {name}, with priority {kept} and {time}, would starve `{MONITOR}`, with priority {priority}. \
             {cure}, give {name} a smaller budget, or give the monitor another core with --core",
            culprit.place
        );
    }
    let (budget_us, periods) = load.budget(period_us)?;
    Ok(Timing {
        priority,
        budget_us,
        period_us,
        interval_us: periods * (period_us + delay_us),
        slot: None,
    })
}

fn by_domain(domains: &Domains, request: &Request, load: &Load) -> Result<Timing> {
    let place = &domains.place;
    ensure!(
        request.core == 0,
        "{place}: seL4 runs a domain schedule on one core only, so leave out --core"
    );
    // Microkit numbers the domains that have no `id` from the lowest, so the highest disturbs none.
    let most = configured(request, "NUM_DOMAINS")?;
    let is_free = |id: &u64| domains.declared.iter().all(|(.., own)| *own != Some(*id));
    let domain = (0..most).rev().find(is_free);
    let domain = domain.filter(|_| (domains.declared.len() as u64) < most).with_context(|| {
        format!(
            "{place}: the system declares {} domains and the `{}` kernel has {most}, so none is left for `{MONITOR}`. \
             Merge two, or build the SDK with a larger KernelNumDomains",
            domains.declared.len(),
            request.config
        )
    })?;
    // The kernel keeps its last entry for an end marker.
    let room = configured(request, "NUM_DOMAIN_SCHEDULES")?.saturating_sub(1);
    ensure!(
        domains.entries < room,
        "{place}: the schedule fills the kernel's {room} entries, so none is left for `{MONITOR}`. \
         Merge two, or build the SDK with a larger KernelNumDomainSchedules"
    );
    let hertz = configured(request, "TIMER_FREQUENCY")?.max(1);
    let lengths = domains.cycle.iter().map(|duration| match *duration {
        Duration::Microseconds(time) => time,
        Duration::Ticks(ticks) => ticks.saturating_mul(1_000_000).div_ceil(hertz),
    });
    let others_us = lengths.fold(0, u64::saturating_add);
    ensure!(
        others_us <= 3_600_000_000,
        "{place}: the schedule lasts over an hour, which is too long between two runs of `{MONITOR}`"
    );

    let log_us = match request.log_to {
        Some(_) => LEAST_BUDGET_US,
        None => (others_us / LOG_SHARE).max(LOG_PERIOD_US),
    };
    // The slot lengthens the cycle that it must cover, by no more than the monitor's share.
    let longest_us = (others_us + log_us) * MOST_SHARE / (MOST_SHARE - 1);
    let (budget_us, cycles) = load.budget(longest_us)?;
    let length_us = (budget_us + log_us).next_multiple_of(100);
    Ok(Timing {
        priority: request.priority.map_or(TOP_PRIORITY, u64::from),
        budget_us,
        // The budget comes back while other domains run, so there is one poll in each slot.
        period_us: length_us + others_us / 2,
        interval_us: cycles * (others_us + length_us),
        slot: Some(Slot {
            domain,
            length_us,
            others_us,
        }),
    })
}

/// Also sets the depths of the watched threads' rings.
pub fn timing(
    watching: &mut Watching,
    matches: &[Match],
    description: &Description,
    request: &Request,
) -> Result<Timing> {
    let load = Load {
        watching,
        matches,
        given_us: request.budget_us,
    };
    let timing = match &description.domains {
        Some(domains) => by_domain(domains, request, &load)?,
        None => by_priority(description, request, &load)?,
    };
    for matched in matches {
        let thread = &watching.model.threads[matched.thread];
        let least = match thread.protocol {
            Protocol::Periodic => LEAST_DEPTH,
            Protocol::Sporadic => LEAST_SPORADIC_DEPTH,
        };
        let needed = dispatches(matched, timing.interval_us).saturating_mul(POLLS_KEPT);
        let bytes = 4 * watching.cells.threads[matched.thread].snapshot_cells as u64;
        ensure!(
            needed.saturating_mul(bytes) <= MOST_RING_BYTES,
            "the monitor cannot keep up: {} would need a ring of over {} MiB. Lengthen its period",
            quoted(&thread.name),
            MOST_RING_BYTES >> 20
        );
        let depth = needed.max(least.min(MOST_RING_BYTES / bytes));
        watching.depths[matched.thread] = depth.next_power_of_two() as usize;
    }
    Ok(timing)
}
