//! Results, as a table or as JSON.

use std::fmt;

pub const AARCH64: &str = "AArch64 instructions";
pub const X86: &str = "x86-64 instructions";
pub const RATIO: &str = "times";
pub const BYTES: &str = "bytes";

pub struct Figure {
    key: String,
    value: f64,
    unit: &'static str,
    target: Option<f64>,
}

impl Figure {
    pub fn at_most(&mut self, target: f64) {
        self.target = Some(target);
    }

    /// To two decimals, which tells a ratio from its target.
    fn rounded(&self) -> f64 {
        let scale = if self.value.abs() < 10.0 { 100.0 } else { 1.0 };
        (self.value * scale).round() / scale
    }
}

#[derive(Default)]
pub struct Figures(Vec<Figure>);

impl Figures {
    pub fn add(&mut self, key: impl Into<String>, value: f64, unit: &'static str) -> &mut Figure {
        self.0.push_mut(Figure {
            key: key.into(),
            value,
            unit,
            target: None,
        })
    }

    pub fn json(&self) -> impl Iterator<Item = (String, serde_json::Value)> {
        self.0.iter().map(|figure| {
            let value = figure.rounded();
            (
                figure.key.clone(),
                if value.fract() == 0.0 {
                    (value as i64).into()
                } else {
                    value.into()
                },
            )
        })
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for figure in &self.0 {
            write!(
                f,
                "{:<36} {:>10} {}",
                figure.key,
                figure.rounded(),
                figure.unit
            )?;
            if let Some(target) = figure.target {
                let verdict = if figure.rounded() <= target {
                    "met"
                } else {
                    "MISSED"
                };
                write!(f, " (target {target}: {verdict})")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

pub fn mean(values: impl IntoIterator<Item = u64>) -> f64 {
    let (sum, count) = values
        .into_iter()
        .fold((0, 0), |(sum, count), value| (sum + value, count + 1));
    assert!(count != 0, "a mean needs a sample");
    sum as f64 / f64::from(count)
}
