//! A recording as one HTML page, or as JUnit XML. Both take events one by one, in bounded memory.

mod chart;
mod junit;
mod ledger;
mod page;
mod plots;

pub use junit::junit;
pub use ledger::Ledger;
pub use page::{Page, Proofs};

/// Renders a template, which escapes markup, and then escapes what no markup may hold.
fn render(template: &impl askama::Template) -> String {
    let text = template.render().expect("a template only formats text");
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(c),
            c if gumbomon_log::is_unsafe(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}
