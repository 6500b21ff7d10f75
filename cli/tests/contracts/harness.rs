//! The generated test harness passes a right component, and names what a wrong one breaks.

use gumbomon_codegen::{Options, unchecked};
use gumbomon_model::Source;

use crate::commands::OVEN;
use crate::corpus::compiled;
use crate::scratch::{Scratch, succeed};

const SPECS: &str = "\u{feff}//! Spec functions.\r\nuse data::Kitchen::Temp;\r\n\
    pub fn plausible__developer_gumbox(t: Temp) -> bool { t.degrees < 500 }";

#[test]
fn the_harness_finds_seeded_bugs() {
    let model = compiled(vec![Source {
        path: "Oven.sysml".into(),
        text: OVEN.into(),
    }]);
    // The harness must apply clauses that the monitor is spared.
    let control = model.thread_named("Control").unwrap();
    let supplied = Options {
        specs: Some(SPECS.into()),
        elided: (0..model.threads[control].clauses.len())
            .map(|index| (control, index))
            .collect(),
        ..Options::default()
    };
    assert!(unchecked(&model, &supplied).unwrap().clauses.is_empty());
    assert_eq!(
        unchecked(&model, &Options::default())
            .unwrap()
            .clauses
            .len(),
        1
    );

    let mut scratch = Scratch::new("harness");
    scratch.add("oracles", &model, supplied);
    scratch.add("unsupplied", &model, Options::default());
    scratch.write(include_str!("components.rs"), &["testing"]);
    let printed = succeed(&mut scratch.cargo(&["test", "--package=driver", "--package=oracles"]));
    assert!(printed.contains("14 passed"), "{printed}");
}
