//! `peers r2u2 SPEC TRACE` or `peers rtlola SPEC TRACE`: prints `STEP CLAUSE` for each broken clause.
//!
//! A trace has six integers a step, in the order of the specifications' inputs. Clauses are
//! numbered in the specifications' order.

use std::convert::Infallible;
use std::error::Error;
use std::time::Duration;

use rtlola_interpreter::monitor::TriggerMessages;
use rtlola_interpreter::rtlola_mir::OutputReference;
use rtlola_interpreter::time::RelativeFloat;
use rtlola_interpreter::{ConfigBuilder, Value};

type Step = [i32; 6];

/// The only function in which callgrind counts.
#[inline(never)]
fn measured(trace: &[Step], judge: &mut dyn FnMut(usize, &Step)) {
    for (number, step) in trace.iter().enumerate() {
        judge(number, step);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, peer, spec, trace] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: peers r2u2|rtlola SPEC TRACE".into());
    };
    let text = std::fs::read_to_string(trace)?;
    let numbers: Vec<i32> = text
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let trace = numbers.as_chunks().0;
    if peer == "r2u2" {
        let mut monitor = r2u2_core::get_monitor(&std::fs::read(spec)?);
        // A verdict covers every step since the clause's last one.
        let mut next = [0; 6];
        measured(trace, &mut |_, step| {
            r2u2_core::load_int_array(&mut monitor, 0, step);
            assert!(
                r2u2_core::monitor_step(&mut monitor),
                "R2U2's queues overflowed"
            );
            for output in r2u2_core::get_output_buffer(&monitor) {
                let first =
                    std::mem::replace(&mut next[output.spec_num as usize], output.verdict.time + 1);
                if !output.verdict.truth {
                    (first..=output.verdict.time)
                        .for_each(|number| println!("{number} {}", output.spec_num));
                }
            }
        });
    } else {
        let mut monitor = ConfigBuilder::new()
            .spec_str(&std::fs::read_to_string(spec)?)
            .offline::<RelativeFloat>()
            .with_array_events::<6, Infallible, [Value; 6]>()
            .with_verdict::<TriggerMessages>()
            .monitor()?;
        let triggers: Vec<OutputReference> = monitor
            .ir()
            .triggers
            .iter()
            .map(|trigger| trigger.output_reference.out_ix())
            .collect();
        measured(trace, &mut |number, step| {
            let event = step.map(|value| Value::Signed(value.into()));
            let verdicts = monitor
                .accept_event(event, Duration::from_secs(number as u64))
                .expect("the event fits");
            for (output, ..) in verdicts.event {
                let clause = triggers
                    .iter()
                    .position(|trigger| *trigger == output)
                    .expect("it is a trigger");
                println!("{number} {clause}");
            }
        });
    }
    Ok(())
}
