//! The model's names as Rust identifiers.

use std::collections::HashMap;

use gumbomon_model::{Model, Span};
use proc_macro2::Ident;

use crate::Error;

/// Names that a variable cannot have, because a pattern would take them for the prelude's.
pub const PATTERNS: &str = "Some None Ok Err";

/// A name as an identifier. A keyword becomes raw, or gains `_` where Rust has no raw form; a
/// character that no identifier may have becomes `_`.
pub fn ident(name: &str) -> Ident {
    let span = proc_macro2::Span::call_site();
    if ["self", "Self", "super", "crate", "_", ""].contains(&name) {
        return Ident::new(&format!("{name:_<1}_"), span);
    }
    let allowed = |c: char| match c {
        '\0'..='\x7f' => c.is_ascii_alphanumeric(),
        _ => !c.is_whitespace() && unicode_ident::is_xid_continue(c),
    };
    let mut text: String = name
        .chars()
        .map(|c| if allowed(c) { c } else { '_' })
        .collect();
    if text == "_" || !text.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
        text.insert(0, '_');
    }
    // The parser does not know the edition, and so takes `gen` for a name.
    if text == "gen"
        || syn::parse2::<Ident>(quote::ToTokens::into_token_stream(Ident::new(&text, span)))
            .is_err()
    {
        Ident::new_raw(&text, span)
    } else {
        Ident::new(&text, span)
    }
}

/// The name of a parameter or variable.
pub fn local(name: &str) -> Ident {
    if PATTERNS.split(' ').any(|taken| taken == name) {
        return ident(&format!("{name}_"));
    }
    ident(name)
}

/// The names that one Rust scope declares.
pub struct Namespace<'m> {
    model: &'m Model,
    /// With no span for a name that generated code uses.
    taken: HashMap<String, Option<Span>>,
}

impl<'m> Namespace<'m> {
    pub fn new(model: &'m Model, reserved: &str) -> Self {
        let reserved = reserved.split_whitespace();
        let taken = reserved.map(|name| (name.into(), None)).collect();
        Namespace { model, taken }
    }

    pub fn declare(&mut self, name: &str, span: Span) -> Result<Ident, Error> {
        self.claim(ident(name), span)
    }

    pub fn declare_local(&mut self, name: &str, span: Span) -> Result<Ident, Error> {
        self.claim(local(name), span)
    }

    pub fn claim(&mut self, name: Ident, span: Span) -> Result<Ident, Error> {
        let other = match self.taken.insert(name.to_string(), Some(span)) {
            None => return Ok(name),
            Some(None) => "the generated code needs that name".into(),
            Some(Some(other)) => format!("so is something at {}", self.model.place(other)),
        };
        let place = self.model.place(span);
        Err(Error::Model(format!(
            "{place}: this is `{name}` in Rust, and {other}; rename it"
        )))
    }
}
