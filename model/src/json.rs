//! Values as JSON: a struct is an object, an enumerator its name, an array a list, an empty port
//! null, and a float that JSON lacks one of the strings `NaN`, `inf` and `-inf`.

use std::fmt;

use serde_json::Value as Json;

use crate::{Model, Shape, Thread, Type, Value, Values, Variable};

/// Why some JSON is not a value of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueError {
    /// The way to the faulty part, such as `api_temp.degrees`; empty for the whole.
    pub path: String,
    pub message: String,
}

impl ValueError {
    fn new(message: String) -> Self {
        let path = String::new();
        ValueError { path, message }
    }

    fn expected(what: &str, found: &Json) -> Self {
        let found = match found {
            Json::Array(parts) => format!("a list of {}", parts.len()),
            Json::Object(_) => "an object".into(),
            scalar => scalar.to_string(),
        };
        Self::new(format!("expected {what}, found {found}"))
    }

    fn within(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}`: {}", self.message),
        }
    }
}

impl std::error::Error for ValueError {}

impl Value {
    pub fn from_json(model: &Model, ty: Type, json: &Json) -> Result<Value, ValueError> {
        let expected = |what: &str| ValueError::expected(what, json);
        match ty {
            Type::Bool => {
                (json.as_bool().map(Value::Bool)).ok_or_else(|| expected("true or false"))
            }
            Type::Int(int) => {
                let range = int.range();
                let (low, high) = (range.start(), range.end());
                (json.as_number().and_then(|number| number.as_i128()))
                    .filter(|value| range.contains(value))
                    .map(Value::Int)
                    .ok_or_else(|| expected(&format!("an integer from {low} to {high}")))
            }
            Type::F32 => float(json)
                .filter(|&value| (value as f32).is_finite() == value.is_finite())
                .map(|value| Value::F32(value as f32))
                .ok_or_else(|| expected(r#"a 32-bit float, "NaN", "inf" or "-inf""#)),
            Type::F64 => (float(json).map(Value::F64))
                .ok_or_else(|| expected(r#"a number, "NaN", "inf" or "-inf""#)),
            Type::Named(id) => match &model.types[id].shape {
                Shape::Enum(names) => (names.iter().position(|name| json == name))
                    .map(Value::Enum)
                    .ok_or_else(|| expected(&format!("one of {}", names.join(", ")))),
                Shape::Struct(fields) => {
                    let object = json.as_object().ok_or_else(|| expected("an object"))?;
                    let known = |key: &&String| fields.iter().any(|field| field.name == **key);
                    if let Some(key) = object.keys().find(|key| !known(key)) {
                        let name = &model.types[id].name;
                        return Err(ValueError::new(format!("{name} has no field {key:?}")));
                    }
                    let parts = fields.iter().map(|field| {
                        (object.get(&field.name))
                            .ok_or_else(|| ValueError::new("this field is missing".into()))
                            .and_then(|part| Value::from_json(model, field.ty, part))
                            .map_err(|error| error.within(&format!(".{}", field.name)))
                    });
                    parts.collect::<Result<_, _>>().map(Value::Aggregate)
                }
                &Shape::Array { element, length } => {
                    let list = (json.as_array().filter(|list| list.len() == length))
                        .ok_or_else(|| expected(&format!("a list of {length}")))?;
                    let parts = list.iter().enumerate().map(|(index, part)| {
                        Value::from_json(model, element, part)
                            .map_err(|error| error.within(&format!("[{index}]")))
                    });
                    parts.collect::<Result<_, _>>().map(Value::Aggregate)
                }
            },
        }
    }

    pub fn to_json(&self, model: &Model, ty: Type) -> Json {
        match (self, model.shape(ty)) {
            (&Value::Bool(value), _) => value.into(),
            (&Value::Int(value), _) if value < 0 => (value as i64).into(),
            (&Value::Int(value), _) => (value as u64).into(),
            // By way of its shortest text, so that 0.1 does not become 0.10000000149.
            (Value::F32(value), _) => float_json(format!("{value:?}")),
            (Value::F64(value), _) => float_json(format!("{value:?}")),
            (&Value::Enum(index), Some(Shape::Enum(names))) => names[index].clone().into(),
            (Value::Aggregate(parts), Some(Shape::Struct(fields))) => (fields.iter().zip(&**parts))
                .map(|(field, part)| (field.name.clone(), part.to_json(model, field.ty)))
                .collect(),
            (Value::Aggregate(parts), Some(&Shape::Array { element, .. })) => {
                (parts.iter().map(|part| part.to_json(model, element))).collect()
            }
            _ => unreachable!("a value has its type"),
        }
    }
}

impl Model {
    /// Reads an object whose keys are GUMBOX parameters of the thread. Any may be left out.
    pub fn values_from_json(&self, thread: &Thread, json: &Json) -> Result<Values, ValueError> {
        let object = (json.as_object()).ok_or_else(|| ValueError::expected("an object", json))?;
        let mut values = Values::new();
        for variable in thread.variables() {
            let name = thread.parameter(variable);
            let value = match object.get(&name) {
                None => continue,
                Some(Json::Null) if thread.is_optional(variable) => None,
                Some(json) => Some(
                    Value::from_json(self, thread.type_of(variable), json)
                        .map_err(|error| error.within(&name))?,
                ),
            };
            values.insert(variable, value);
        }
        if values.len() < object.len() {
            let names: Vec<_> = thread.variables().map(|v| thread.parameter(v)).collect();
            if let Some(key) = object.keys().find(|key| !names.contains(key)) {
                let (thread, names) = (&thread.name, names.join(", "));
                let message = format!("{thread} has no parameter {key:?}; it has {names}");
                return Err(ValueError::new(message));
            }
        }
        Ok(values)
    }

    /// An object whose keys are GUMBOX parameters of the thread.
    pub fn values_to_json(&self, thread: &Thread, values: &Values) -> Json {
        let entry = |(&variable, value): (&Variable, &Option<Value>)| {
            let json = |value: &Value| value.to_json(self, thread.type_of(variable));
            let json = value.as_ref().map_or(Json::Null, json);
            (thread.parameter(variable), json)
        };
        values.iter().map(entry).collect()
    }
}

fn float(json: &Json) -> Option<f64> {
    match json.as_str() {
        Some("NaN") => Some(f64::NAN),
        Some("inf") => Some(f64::INFINITY),
        Some("-inf") => Some(f64::NEG_INFINITY),
        _ => json.as_f64(),
    }
}

fn float_json(text: String) -> Json {
    text.parse().map_or(Json::String(text), Json::Number)
}
