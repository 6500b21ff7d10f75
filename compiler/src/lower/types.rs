//! Data types. Only those that a contract or a port needs are looked at.

use std::collections::{BTreeSet, HashMap, HashSet};

use gumbomon_model::{Field, FunctionId, IntType, Shape, Span, Type, TypeDef};

use super::Lower;
use crate::Diagnostic;
use crate::limits::{MAX_NESTING, MAX_TYPE_SCALARS};
use crate::structure::{BYTES, Member, Scoped, Space, View};
use crate::syntax::contract::{Block, Clause};
use crate::syntax::tree::{Category, Id, Kind, Value, ValueKind};
use crate::syntax::{Dialect, Name, Path};
use crate::table::{Mangled, Table};

/// The properties that say what a type is. In SysML they look like fields.
const LAYOUT: &[&str] = &[
    "Array_Size_Kind",
    "Base_Type",
    "Data_Representation",
    "Dimension",
    "Dimensions",
    "Element_Names",
    "Enumerators",
    "Number_Representation",
];

#[derive(Default)]
pub struct Types<'t> {
    /// By `TypeId`.
    pub facts: Vec<Facts>,
    known: HashMap<Id, Option<Type>>,
    /// The definitions that are being lowered, from the outermost.
    open: Vec<Id>,
    names: Mangled,
    pub string: Option<Option<Type>>,
    opaque: Option<Type>,
    unbounded: HashSet<Type>,
    /// Arrays that are written in place, by the declaration and the number of dimensions inside.
    pub anonymous: HashMap<(Id, usize), Type>,
    /// Invariants wait until every library function that they may call is declared.
    pub unchecked: Vec<(FunctionId, Id, &'t Block, &'t Clause)>,
}

pub struct Facts {
    /// Its qualified name in the model.
    pub written: String,
    scalars: u64,
    depth: usize,
    /// Its invariants and those of its parts.
    pub invariants: BTreeSet<FunctionId>,
}

/// What a type is called in Rust and in the model, and where.
pub struct Title {
    package: String,
    pub name: String,
    written: String,
    span: Span,
}

impl<'t> Lower<'_, 't> {
    /// The type that a name in a GUMBO block stands for.
    pub fn named_type(&mut self, scope: Id, path: &Path) -> Option<Type> {
        let found = self.catalog.resolve(scope, &path.0, Space::Definition);
        let id = self.report(found.ok_or_else(|| self.catalog.unknown(path)))?;
        self.defined_type(id, path.span())
    }

    /// The type of a field, of a port's payload or of an array's elements.
    pub(super) fn member_type(&mut self, owner: &View<'t>, member: &Member) -> Option<Type> {
        let tree = self.tree;
        let lineage = self.catalog.member_lineage(owner, member);
        self.report(lineage.problem.map_or(Ok(()), Err))?;
        let shapes = |child: &Id| {
            let name = &tree[*child].name.text;
            self.is_field(&Member(vec![*child]))
                || LAYOUT.iter().any(|p| p.eq_ignore_ascii_case(name))
        };
        let defines = |id: &Id| {
            let element = &tree[*id];
            element.kind == Kind::Definition
                || !element.blocks.is_empty()
                || element.children.iter().any(shapes)
        };
        let span = member.first(tree, |element| element.bases.first().map(Path::span));
        let span = span.unwrap_or(member.name(tree).span);
        let element = match lineage.elements.into_iter().find(defines) {
            Some(id) => self.defined_type(id, span)?,
            None => self.opaque(span)?,
        };
        let sizes = self.catalog.sizes(owner, member);
        self.anonymous_array(member.0[0], element, &sizes)
    }

    /// The type of data that the model says nothing about.
    pub(super) fn opaque(&mut self, span: Span) -> Option<Type> {
        if self.types.opaque.is_none() {
            self.types.opaque = self.add(Title::standard("Opaque", span), Shape::Struct(vec![]));
        }
        self.types.opaque
    }

    pub(super) fn defined_type(&mut self, id: Id, used_at: Span) -> Option<Type> {
        if let Some(&known) = self.types.known.get(&id) {
            return known;
        }
        if self.types.open.contains(&id) {
            return self.error(
                used_at,
                format!("`{}` contains itself", self.tree[id].name.text),
            );
        }
        if self.types.open.len() > MAX_NESTING {
            return self.error(used_at, too_deep());
        }
        self.types.open.push(id);
        let ty = self.define(id, used_at);
        self.types.open.pop();
        self.types.known.insert(id, ty);
        ty
    }

    pub fn is_enumeration(&self, id: Id) -> bool {
        match self.types.known.get(&id) {
            Some(&Some(Type::Named(ty))) => matches!(self.model.types[ty].shape, Shape::Enum(_)),
            _ => self.representation(&self.catalog.view(id)) == Some(Category::Enum),
        }
    }

    /// A data type's category, which AADL gives as a property.
    pub(super) fn representation(&self, view: &View<'t>) -> Option<Category> {
        let property = |name| self.catalog.property(view, name);
        let literal = |name| property(name).map(Scoped::literal).unwrap_or_default();
        let size = property("Data_Size").and_then(|size| self.catalog.quantity(size, &BYTES).ok());
        let number = |widest| {
            use IntType::*;
            let widths = match widest {
                Type::Int(I64) if literal("Number_Representation") != "unsigned" => {
                    [I8, I16, I32, I64]
                }
                Type::Int(_) => [U8, U16, U32, U64],
                _ if size == Some(4) || literal("IEEE754_Precision") == "simple" => {
                    return Category::Scalar(Type::F32);
                }
                _ if size == Some(8) || literal("IEEE754_Precision") == "double" => {
                    return Category::Scalar(Type::F64);
                }
                _ => return Category::Unbounded(widest),
            };
            match widths
                .iter()
                .find(|width| size == Some(u64::from(width.bits() / 8)))
            {
                Some(&width) => Category::Scalar(Type::Int(width)),
                None => Category::Unbounded(Type::Int(widths[3])),
            }
        };
        Some(
            match (literal("Data_Representation").as_str(), view.category()) {
                ("array", _) => Category::Array,
                ("enum", _) => Category::Enum,
                (_, Some(Category::Unbounded(widest))) => number(widest),
                (_, Some(scalar @ Category::Scalar(_))) => scalar,
                ("boolean", _) => Category::Scalar(Type::Bool),
                ("character", _) => Category::Scalar(Type::Int(IntType::U8)),
                ("string", _) => Category::String,
                ("integer", _) => number(Type::Int(IntType::I64)),
                ("float", _) => number(Type::F64),
                (_, category) => category?,
            },
        )
    }

    fn define(&mut self, id: Id, used_at: Span) -> Option<Type> {
        let view = self.catalog.view(id);
        let problems = self.found.len();
        self.found.extend(view.problems());
        if self.found.len() > problems {
            return None;
        }
        let is_builtin = self.catalog.is_builtin(id);
        let span = if is_builtin {
            used_at
        } else {
            view.name().span
        };
        let blocks = view.blocks();
        let category = self.representation(&view).unwrap_or(Category::Data);
        let shape = match category {
            Category::Enum => self.enumerators(&view).map(Shape::Enum),
            Category::Array => self.declared_array(&view, id, span),
            Category::Data if is_builtin => return self.opaque(span),
            Category::Data => match (self.fields(&view)?, self.stand_in(&view, id)) {
                (fields, Some((scope, path))) if fields.is_empty() => {
                    let ty = match path {
                        Some(path) => self.named_type(scope, path),
                        None => self.defined_type(scope, used_at),
                    };
                    if path.is_some() {
                        self.accept(&blocks, "a type without fields", &[]);
                    }
                    return ty;
                }
                (fields, _) => Some(Shape::Struct(fields)),
            },
            Category::Scalar(ty) | Category::Unbounded(ty) => {
                self.accept(&blocks, "a type without fields", &[]);
                if category == Category::Unbounded(ty) && self.types.unbounded.insert(ty) {
                    let (name, ty) = (&view.name().text, self.describe(ty));
                    let message = format!("`{name}` has no width, and is taken to be {ty}");
                    self.found.push(Diagnostic::warning(used_at, message));
                }
                return Some(ty);
            }
            Category::String => {
                self.accept(&blocks, "a type without fields", &[]);
                return self.string(span);
            }
            _ => {
                return self.error(
                    used_at,
                    format!("`{}` is not a data type", view.name().text),
                );
            }
        };
        let ty = self.add(self.title(id, span), shape?)?;
        self.declare_invariants(&blocks);
        Some(ty)
    }

    /// What an AADL type without fields of its own stands for: its `Base_Type`, as a name in a
    /// scope, or else its only implementation.
    fn stand_in(&self, view: &View<'t>, id: Id) -> Option<(Id, Option<&'t Path>)> {
        let base = self.catalog.property(view, "Base_Type").map(Scoped::items);
        if let Some([base]) = base.as_deref() {
            return Some((base.scope, Some(base.path()?)));
        }
        let tree = self.tree;
        let prefix = view.dialect.key(&format!("{}.", view.name().text));
        let siblings = &tree[tree[id].parent?].children;
        self.catalog.spend(siblings.len() / 64);
        let mut implementations = siblings.iter().filter(|&&sibling| {
            tree[sibling].kind == Kind::Definition
                && view
                    .dialect
                    .key(&tree[sibling].name.text)
                    .starts_with(&prefix)
        });
        let only = *implementations.next()?;
        implementations.next().is_none().then_some((only, None))
    }

    /// A type that is written in place is named after the definition that it is in.
    pub(super) fn title(&self, id: Id, span: Span) -> Title {
        let tree = self.tree;
        let inside = tree
            .outwards(id)
            .take_while(|&id| tree[id].kind != Kind::Package);
        let mut names: Vec<_> = inside
            .map(|id| tree[id].name.text.replace('.', "_"))
            .collect();
        names.reverse();
        Title {
            package: self.module(id),
            name: names.join("_"),
            written: tree.qualified(id),
            span,
        }
    }

    fn is_field(&self, member: &Member) -> bool {
        let first = &self.tree[member.0[member.0.len() - 1]];
        let is_constant = first.value.is_some()
            && (first.bases.is_empty()
                || LAYOUT.contains(&&*first.name.text)
                || first.name.text == "Data_Size");
        matches!(first.kind, Kind::Part | Kind::Attribute)
            && matches!(first.category, None | Some(Category::Data))
            && !first.redefines
            && !is_constant
    }

    fn fields(&mut self, view: &View<'t>) -> Option<Vec<Field>> {
        let representation = self.catalog.property(view, "Data_Representation");
        if let Some(other) = representation.filter(|r| matches!(&*r.literal(), "union" | "fixed")) {
            return self.error(other.value.span, "this representation cannot be translated");
        }
        let mut fields = Vec::new();
        for member in &view.members {
            if self.is_field(member) {
                fields.push((
                    member.name(self.tree).clone(),
                    self.member_type(view, member),
                ));
            }
        }
        let names = self.catalog.property(view, "Element_Names");
        if let Some(names) = names.filter(|_| fields.is_empty()) {
            let types = self.catalog.property(view, "Base_Type");
            let types = types.map(Scoped::items).unwrap_or_default();
            if types.len() != names.items().len() {
                return self.error(names.value.span, "each name needs a type in `Base_Type`");
            }
            for (name, ty) in self.strings(names)?.into_iter().zip(types) {
                fields.push((name, self.classifier(ty)));
            }
        }
        let field = |(Name { text: name, span }, ty): (Name, Option<Type>)| match name.is_empty() {
            true => self.error(span, "a field needs a name"),
            false => Some(Field {
                name,
                ty: ty?,
                span,
            }),
        };
        fields.into_iter().map(field).collect()
    }

    pub(super) fn classifier(&mut self, value: Scoped<'t>) -> Option<Type> {
        match value.path() {
            Some(path) => self.named_type(value.scope, path),
            None => self.error(value.value.span, "expected `classifier (Type)`"),
        }
    }

    fn strings(&mut self, list: Scoped<'t>) -> Option<Vec<Name>> {
        let string = |item| match self.catalog.follow(item).value {
            Value {
                kind: ValueKind::Text(text),
                span,
            } if !text.is_empty() => Some(Name {
                text: text.clone(),
                span: *span,
            }),
            other => self.error(other.span, "expected a name in quotes"),
        };
        list.items().into_iter().map(string).collect()
    }

    fn enumerators(&mut self, view: &View<'t>) -> Option<Vec<String>> {
        let names = match self.catalog.property(view, "Enumerators") {
            Some(list) => self.strings(list)?,
            None => {
                let members = view
                    .members
                    .iter()
                    .filter(|m| m.has_kind(self.tree, Kind::Attribute));
                members
                    .map(|member| member.name(self.tree).clone())
                    .collect()
            }
        };
        let mut seen = Table::new(Dialect::Sysml);
        for name in &names {
            seen.declare(name, (), self.found);
        }
        if names.is_empty() || names.iter().any(|name| name.text.is_empty()) {
            return self.error(view.name().span, "an enumeration needs values with names");
        }
        Some(names.into_iter().map(|name| name.text).collect())
    }

    pub(super) fn add(&mut self, title: Title, shape: Shape) -> Option<Type> {
        let Title {
            package,
            name,
            written,
            span,
        } = title;
        let mut members = Table::new(self.dialect);
        let mut duplicates = Vec::new();
        let mut declare = |index, text: &String, span| {
            members.declare(
                &Name {
                    text: text.clone(),
                    span,
                },
                index,
                &mut duplicates,
            );
        };
        let parts = match &shape {
            Shape::Array { element, length } => vec![(*element, *length as u64)],
            Shape::Struct(fields) => {
                fields
                    .iter()
                    .enumerate()
                    .for_each(|(i, field)| declare(i, &field.name, field.span));
                fields.iter().map(|field| (field.ty, 1)).collect()
            }
            Shape::Enum(values) => {
                values
                    .iter()
                    .enumerate()
                    .for_each(|(i, value)| declare(i, value, span));
                vec![]
            }
        };
        if let Shape::Struct(_) = shape {
            self.found.append(&mut duplicates);
        }
        let mut facts = Facts {
            written,
            scalars: u64::from(parts.is_empty()),
            depth: 1,
            invariants: BTreeSet::new(),
        };
        for (ty, count) in parts {
            let Type::Named(part) = ty else {
                facts.scalars += count;
                continue;
            };
            let part = &self.types.facts[part];
            facts.scalars += part.scalars * count;
            facts.depth = facts.depth.max(part.depth + 1);
            if self.catalog.spend(part.invariants.len()) {
                facts.invariants.extend(&part.invariants);
            }
        }
        if facts.scalars > MAX_TYPE_SCALARS {
            return self.error(
                span,
                format!("a value may hold at most {MAX_TYPE_SCALARS} scalars"),
            );
        } else if facts.depth > MAX_NESTING {
            return self.error(span, too_deep());
        }
        self.types
            .names
            .claim(format!("{package}::{name}"), span, self.found);
        self.types.facts.push(facts);
        self.members.push(members);
        self.model.types.push(TypeDef {
            package,
            name,
            shape,
            invariants: vec![],
            span,
        });
        Some(Type::Named(self.model.types.len() - 1))
    }
}

impl Title {
    pub(super) fn standard(name: &str, span: Span) -> Title {
        Title {
            package: "Base_Types".to_owned(),
            name: name.to_owned(),
            written: name.to_owned(),
            span,
        }
    }
}

fn too_deep() -> String {
    format!("types may be nested at most {MAX_NESTING} levels deep")
}
