//! Rust expressions that may be undefined.
//!
//! An undefined part is an `Option` followed by `?`. That is right for every operator but the
//! connectives, which catch it where a later operand could still decide the result.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};

#[derive(Clone)]
pub struct Code {
    /// The value, or a reference to it.
    tokens: TokenStream,
    is_reference: bool,
    /// Whether `tokens` has a `?`.
    pub tries: bool,
    /// Whether such a `?` can stop the evaluation.
    pub partial: bool,
    /// If `tokens` is `x?`: `x`, and whether that has a `?` itself.
    option: Option<(TokenStream, bool)>,
}

/// Makes tokens one operand. The printer adds parentheses where precedence needs them.
fn operand(tokens: TokenStream) -> TokenStream {
    Group::new(Delimiter::None, tokens).into_token_stream()
}

impl Code {
    /// An operation that is defined wherever its operands are.
    pub fn total<'a>(tokens: TokenStream, operands: impl IntoIterator<Item = &'a Code>) -> Code {
        let flags = |(tries, partial), code: &Code| (tries | code.tries, partial | code.partial);
        let (tries, partial) = operands.into_iter().fold((false, false), flags);
        Code {
            tokens: operand(tokens),
            is_reference: false,
            tries,
            partial,
            option: None,
        }
    }

    /// An operation that gives an `Option`.
    pub fn fallible<'a>(tokens: TokenStream, operands: impl IntoIterator<Item = &'a Code>) -> Code {
        let Code { tokens, tries, .. } = Code::total(tokens, operands);
        Code {
            tokens: operand(quote!(#tokens?)),
            is_reference: false,
            tries: true,
            partial: true,
            option: Some((tokens, tries)),
        }
    }

    /// Says whether the tokens give a reference to the value.
    pub fn referring(self, is_reference: bool) -> Code {
        Code {
            is_reference,
            option: self.option.filter(|_| !is_reference),
            ..self
        }
    }

    /// What comes before a field or a method.
    pub fn receiver(&self) -> &TokenStream {
        &self.tokens
    }

    pub fn reference(&self) -> TokenStream {
        let tokens = &self.tokens;
        if self.is_reference {
            tokens.clone()
        } else {
            quote!(&#tokens)
        }
    }

    /// An `Option`, as the last thing in a function or closure.
    pub fn returned(&self) -> TokenStream {
        match &self.option {
            Some((option, _)) => option.clone(),
            None => quote!(Some(#self)),
        }
    }

    /// The result of a function or closure: an `Option` only if it has to be.
    pub fn result(&self) -> TokenStream {
        if self.tries {
            self.returned()
        } else {
            quote!(#self)
        }
    }

    /// An `Option`, anywhere.
    pub fn caught(&self) -> TokenStream {
        let option = self.returned();
        match self.option.as_ref().map_or(self.tries, |option| option.1) {
            true => quote!(logic::attempt(|| #option)),
            false => option,
        }
    }

    /// Kleene conjunction, or else disjunction.
    pub fn junction(conjunction: bool, parts: &[Code]) -> Code {
        let (operator, function) = match conjunction {
            true => (quote!(&&), quote!(and)),
            false => (quote!(||), quote!(or)),
        };
        let Some((_, leading)) = parts.split_last() else {
            return Code::total(quote!(#conjunction), []);
        };
        // Rust's operator is Kleene's as long as only the last operand can be undefined.
        let cuts: Vec<_> = (0..leading.len()).filter(|&i| parts[i].partial).collect();
        match (cuts.get(cuts.len() / 2), parts) {
            (_, [only]) => only.clone(),
            (Some(cut), _) => {
                let (left, right) = parts.split_at(cut + 1);
                let left = Code::junction(conjunction, left).caught();
                let right = Code::junction(conjunction, right).returned();
                Code::fallible(quote!(logic::#function(#left, || #right)), [])
            }
            // Halves keep the syntax tree of a very long chain shallow.
            (None, _) if parts.len() > 64 => {
                let (left, right) = parts.split_at(parts.len() / 2);
                let halves = [left, right].map(|half| Code::junction(conjunction, half));
                let [left, right] = &halves;
                Code::total(quote!((#left) #operator (#right)), &halves)
            }
            (None, _) => {
                let (first, rest) = (&parts[0], &parts[1..]);
                Code::total(quote!(#first #(#operator #rest)*), parts)
            }
        }
    }

    pub fn implies(&self, right: &Code) -> Code {
        if !self.partial {
            return Code::total(quote!(!#self || #right), [self, right]);
        }
        let (left, right) = (self.caught(), right.returned());
        Code::fallible(quote!(logic::implies(#left, || #right)), [])
    }
}

/// The value.
impl ToTokens for Code {
    fn to_tokens(&self, out: &mut TokenStream) {
        let tokens = &self.tokens;
        out.extend(if self.is_reference {
            operand(quote!(*#tokens))
        } else {
            tokens.clone()
        });
    }
}
