//! Tokens to readable text.

use gumbomon_model::{Model, Span};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;
use syn::visit_mut::{self, VisitMut};

use crate::files::MARK;

/// Formats a generated file, under the line that marks it as one.
///
/// A doc attribute whose text starts with `~` becomes a plain comment.
pub fn rust_file(items: TokenStream) -> String {
    let mut file = syn::parse2(items).expect("generated tokens are Rust");
    Ungroup.visit_file_mut(&mut file);
    let mut text = format!("// {MARK}\n");
    let mut after_item = false;
    for line in prettyplease::unparse(&file).lines() {
        let code = line.trim_start();
        let starts = ["///", "#[", "pub ", "impl", "fn "];
        if after_item && starts.iter().any(|start| code.starts_with(start)) {
            text.push('\n');
        }
        after_item = !code.starts_with("//") && code.ends_with(['}', ';']);
        match code.strip_prefix("///~").or(code.strip_prefix("//!~")) {
            Some(comment) => text.extend([&line[..line.len() - code.len()], "//", comment]),
            None => text.push_str(line),
        }
        text.push('\n');
    }
    text
}

/// Removes invisible groups, which would hide from the printer that a cast before `<` needs
/// parentheses.
struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        while let Expr::Group(group) = expr {
            *expr = std::mem::replace(&mut group.expr, Expr::PLACEHOLDER);
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

/// One line of the user's text, with nothing that a compiler or terminal would act on.
fn plain(line: &str) -> String {
    let mut text = String::new();
    for c in line.trim_end().chars() {
        match c {
            '\t' => text.push(' '),
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => text.extend(c.escape_unicode()),
            _ if c.is_control() => text.extend(c.escape_unicode()),
            _ => text.push(c),
        }
    }
    text
}

/// Doc attributes that show the user's text as it is, never as Markdown or a doctest.
pub fn doc_text(text: &str) -> TokenStream {
    if text.trim().is_empty() {
        return TokenStream::new();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines = text.lines().map(|line| plain(&format!(" {line}")));
    let (open, close) = (format!(" {fence}text"), format!(" {fence}"));
    quote!(#[doc = ""] #[doc = #open] #(#[doc = #lines])* #[doc = #close])
}

/// A name as code in a doc comment.
pub fn quoted(name: &str) -> String {
    format!("`{}`", plain(name).replace('`', "'"))
}

/// Documents something from the model: its name, its place and its description.
pub fn doc(model: &Model, name: &str, span: Span, text: &str) -> TokenStream {
    let heading = format!(" {}, at {}.", quoted(name), quoted(&model.place(span)));
    let text = doc_text(text);
    quote!(#[doc = #heading] #text)
}

/// A plain comment on the statement that follows.
pub fn comment(text: &str) -> TokenStream {
    let text = plain(&format!("~ {text}"));
    quote!(#[doc = #text])
}
