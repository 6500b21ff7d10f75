//! The JSON and cell forms of values.

use gumbomon_model::{IntType, Model, Shape, Span, Type, TypeDef, Value};
use serde_json::json;

/// A model whose one type is an array of five.
fn array_of(element: Type) -> (Model, Type) {
    let mut model = Model::default();
    model.types.push(TypeDef {
        package: "P".into(),
        name: "A".into(),
        shape: Shape::Array { element, length: 5 },
        invariants: Vec::new(),
        span: Span::default(),
    });
    (model, Type::Named(0))
}

#[test]
fn json_keeps_every_number_exact() {
    for (element, json) in [
        (Type::F32, json!([0.1, -0.0, "NaN", "inf", "-inf"])),
        (Type::F64, json!([0.1, 5e-324, f64::MAX, 1e21, "NaN"])),
        (
            Type::Int(IntType::I64),
            json!([i64::MIN, -1, 0, 1, i64::MAX]),
        ),
        (
            Type::Int(IntType::U64),
            json!([0, 1, 2, u64::MAX - 1, u64::MAX]),
        ),
    ] {
        let (model, ty) = array_of(element);
        let value = Value::from_json(&model, ty, &json).unwrap();
        assert_eq!(value.to_json(&model, ty).to_string(), json.to_string());
    }
}

#[test]
fn a_float_that_does_not_fit_is_refused_at_its_place() {
    let (model, ty) = array_of(Type::F32);
    let error = Value::from_json(&model, ty, &json!([0, 0, 1e39, 0, 0])).unwrap_err();
    assert_eq!(error.path, "[2]");
}

#[test]
fn bytes_are_packed_and_their_padding_is_checked() {
    let (model, ty) = array_of(Type::Int(IntType::I8));
    let (value, mut cells) = (
        Value::from_cells(&model, ty, &[0x0403_FF01, 0x80]).unwrap(),
        Vec::new(),
    );
    assert_eq!(value.text(&model, ty), "[1, -1, 3, 4, -128]");
    value.write_cells(&model, ty, &mut cells);
    assert_eq!(cells, [0x0403_FF01, 0x80]);
    assert_eq!(Value::from_cells(&model, ty, &[0, 0x100]), None);
    assert_eq!(Value::from_cells(&model, ty, &[0]), None);
}
