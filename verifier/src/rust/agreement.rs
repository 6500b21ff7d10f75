//! The reader against the Rust compiler, on a component that uses the whole subset.

use std::panic::catch_unwind;

use gumbomon_model::random::{self, Rng};
use gumbomon_model::{Source, Value, Variable};

use crate::agreement::assignment;
use crate::encode::any_dispatch;
use crate::smt::Terms;
use crate::sym::Sym;

/// How many branches the component has.
const BRANCHES: u8 = 30;

#[allow(non_snake_case)]
mod oracles {
    pub mod Sample {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Mode {
            #[default]
            Idle,
            Run,
            Stop,
        }

        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Point {
            pub x: i32,
            pub y: i32,
        }

        pub type Bytes = [u8; 4];
    }

    pub mod t {
        use super::Sample::*;

        #[derive(Clone, Copy, Debug, Default)]
        pub struct State {
            pub mode: Mode,
            pub count: u8,
        }

        #[derive(Clone, Copy, Debug)]
        pub struct Inputs {
            pub which: u8,
            pub a: i32,
            pub b: i32,
            pub bytes: Bytes,
            pub point: Option<Point>,
        }

        #[derive(Clone, Copy, Debug, Default)]
        pub struct Outputs {
            pub y: i64,
            pub next: Option<Mode>,
        }
    }
}

#[allow(clippy::all, unused, unconditional_panic)]
mod component {
    use super::oracles;
    include!("../../tests/samples/component.rs");
}

#[test]
fn the_reader_agrees_with_the_compiler() {
    use oracles::Sample::{Mode, Point};
    use oracles::t::{Inputs, State};
    if !cfg!(debug_assertions) {
        return gumbomon_testkit::skip("overflow checks are off");
    }
    let text = include_str!("../../tests/samples/model.sysml").into();
    let compiled = gumbomon_compiler::compile(
        vec![Source {
            path: "model.sysml".into(),
            text,
        }],
        &Default::default(),
    );
    let model = compiled
        .model
        .unwrap_or_else(|| panic!("{}", compiled.diagnostics.render(false)));
    let [initialize, compute] = super::read(
        &model,
        0,
        include_str!("../../tests/samples/component.rs"),
        &Default::default(),
    );
    assert_eq!(initialize.err().map(|it| it.form), None);

    // The code is read once, on free inputs, as it is for a proof.
    let (t, thread) = (Terms::default(), &model.threads[0]);
    let dispatch = any_dispatch(&t, &model, thread).unwrap();
    let group = |count, variable: fn(usize) -> Variable| {
        Sym::Parts(
            (0..count)
                .map(|it| dispatch[&variable(it)].clone())
                .collect(),
        )
    };
    let mut args = [group(2, Variable::Pre), group(5, Variable::Input)];
    let (outputs, effects) = compute.unwrap().run(&t, &mut args).unwrap();
    let panics = Sym::bool(t.or(effects.panics.iter().map(|panic| panic.when)));

    let (mut rng, mut panicked, mut returned) = (Rng::with_seed(1), 0, [0; BRANCHES as usize]);
    for which in (0..BRANCHES).cycle().take(100 * usize::from(BRANCHES)) {
        let mut values = random::values(&mut rng, &model, thread);
        values.insert(Variable::Input(0), Some(Value::Int(which.into())));
        let int = |value: &Value| value.as_int().unwrap();
        let get = |variable| values[&variable].as_ref().unwrap();
        let &Value::Enum(mode) = get(Variable::Pre(0)) else {
            panic!("a mode is an enumerator")
        };
        let mut state = State {
            mode: [Mode::Idle, Mode::Run, Mode::Stop][mode],
            count: int(get(Variable::Pre(1))) as u8,
        };
        let inputs = Inputs {
            which,
            a: int(get(Variable::Input(1))) as i32,
            b: int(get(Variable::Input(2))) as i32,
            bytes: std::array::from_fn(|index| int(&get(Variable::Input(3)).parts()[index]) as u8),
            point: values[&Variable::Input(4)].as_ref().map(|it| Point {
                x: int(&it.parts()[0]) as i32,
                y: int(&it.parts()[1]) as i32,
            }),
        };
        let place = format!("{state:?}, {inputs:?}");
        let real = catch_unwind(move || (component::compute(&mut state, &inputs), state));

        let found = assignment(&t, &dispatch, &values);
        assert_eq!(
            panics.value(&t, &found),
            Some(Value::Bool(real.is_err())),
            "{place}"
        );
        let Ok((real, state)) = real else {
            panicked += 1;
            continue;
        };
        let read = Vec::from_iter(
            outputs
                .parts()
                .iter()
                .chain(args[0].parts())
                .map(|it| it.value(&t, &found)),
        );
        let mode = |mode: Mode| Value::Enum(mode as usize);
        let real = [
            Some(Value::Int(real.y.into())),
            real.next.map(mode),
            Some(mode(state.mode)),
            Some(Value::Int(state.count.into())),
        ];
        assert_eq!(read, real, "{place}");
        returned[usize::from(which)] += 1;
    }
    assert!(
        panicked > 100 && returned.iter().all(|&count| count > 10),
        "{panicked} {returned:?}"
    );
}
