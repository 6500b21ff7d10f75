//! Array types, and strings, which are arrays of bytes.

use gumbomon_model::{IntType, MAX_RANGE, Shape, Span, Type};

use super::Lower;
use super::types::Title;
use crate::Diagnostic;
use crate::structure::{BYTES, COUNT, Scoped, View};
use crate::syntax::tree::{Category, Id, ValueKind};

/// The length of a string where the model declares none.
const DEFAULT_STRING_LENGTH: u64 = 100;

impl<'t> Lower<'_, 't> {
    /// HAMR gives every string the greatest length that the model declares, and a terminator.
    pub fn string(&mut self, span: Span) -> Option<Type> {
        if let Some(known) = self.types.string {
            return known;
        }
        let catalog = self.catalog;
        let declared = catalog.definitions.iter().filter_map(|&id| {
            let view = catalog.view(id);
            if self.representation(&view) != Some(Category::String) {
                return None;
            }
            let length = self
                .dimensions(&view)
                .first()
                .map(|&size| catalog.quantity(size, &COUNT));
            length.or_else(|| Some(catalog.quantity(catalog.property(&view, "Data_Size")?, &BYTES)))
        });
        let lengths: Vec<_> = declared.collect();
        let longest = lengths
            .into_iter()
            .filter_map(|length| self.report(length))
            .max();
        let length = longest.unwrap_or(DEFAULT_STRING_LENGTH).saturating_add(1);
        let shape = self.array(Type::Int(IntType::U8), length, span);
        let string = shape.and_then(|shape| self.add(Title::standard("String", span), shape));
        *self.types.string.insert(string)
    }

    pub(super) fn dimensions(&self, view: &View<'t>) -> Vec<Scoped<'t>> {
        let sizes = self.catalog.property(view, "Dimension");
        let sizes = sizes.or_else(|| self.catalog.property(view, "Dimensions"));
        sizes.map(Scoped::items).unwrap_or_default()
    }

    pub(super) fn declared_array(&mut self, view: &View<'t>, id: Id, span: Span) -> Option<Shape> {
        let base = self.catalog.property(view, "Base_Type").map(Scoped::items);
        let element = match (base.as_deref(), view.member("Base_Type")) {
            (Some(&[base]), _) => self.classifier(base),
            (None, Some(member)) => self.member_type(view, member),
            _ => self.error(span, "an array needs one `Base_Type`"),
        };
        let sizes = self.dimensions(view);
        let Some((&size, inner)) = sizes.split_first() else {
            return self.error(span, "an array needs a dimension");
        };
        let kind = self.catalog.property(view, "Array_Size_Kind");
        if let Some(kind) = kind.filter(|kind| kind.literal() != "fixed") {
            let message = "this array is taken to have exactly as many elements as its dimension";
            self.found
                .push(Diagnostic::warning(span, message).related(kind.value.span, "not `Fixed`"));
        }
        let element = self.anonymous_array(id, element?, inner)?;
        self.sized_array(element, size)
    }

    /// `element` in one array for each of `sizes`, named after the declaration that they are in.
    pub(super) fn anonymous_array(
        &mut self,
        id: Id,
        element: Type,
        sizes: &[Scoped<'t>],
    ) -> Option<Type> {
        let mut levels = sizes.iter().rev().enumerate();
        levels.try_fold(element, |element, (level, &size)| {
            if let Some(&known) = self.types.anonymous.get(&(id, level)) {
                return Some(known);
            }
            let mut title = self.title(id, size.value.span);
            title.name += &format!("_Array{}", level + 1);
            let shape = self.sized_array(element, size)?;
            let array = self.add(title, shape)?;
            self.types.anonymous.insert((id, level), array);
            Some(array)
        })
    }

    fn sized_array(&mut self, element: Type, size: Scoped<'t>) -> Option<Shape> {
        if let ValueKind::Range(_) = size.value.kind {
            return self.error(size.value.span, "an array needs one fixed length");
        }
        let length = self.report(self.catalog.quantity(size, &COUNT))?;
        self.array(element, length, size.value.span)
    }

    fn array(&mut self, element: Type, length: u64, span: Span) -> Option<Shape> {
        if !(1..=MAX_RANGE).contains(&length) {
            return self.error(span, format!("an array has from 1 to {MAX_RANGE} elements"));
        }
        let length = length as usize;
        Some(Shape::Array { element, length })
    }
}
