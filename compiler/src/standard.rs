//! What contracts need of the standard AADL, HAMR and SysML libraries.

use gumbomon_model::{IntType, PortKind, Type};

use crate::syntax::Name;
use crate::syntax::tree::{Category, Element, Id, Kind, Tree};

const PACKAGES: &[&str] = &[
    "AADL",
    "AADL_Project",
    "Base_Types",
    "CASE_Scheduling",
    "Communication_Properties",
    "Data_Model",
    "Deployment_Properties",
    "HAMR",
    "HAMR_AADL",
    "HAMR_Microkit",
    "HAMR_ROS",
    "HAMR_Time_Units",
    "Memory_Properties",
    "Parts",
    "Programming_Properties",
    "ScalarValues",
    "Thread_Properties",
    "Timing_Properties",
];

const fn int(width: IntType) -> Option<Category> {
    Some(Category::Scalar(Type::Int(width)))
}

const DEFINITIONS: &[(&str, Option<Category>)] = &[
    ("Boolean", Some(Category::Scalar(Type::Bool))),
    ("Integer_8", int(IntType::I8)),
    ("Integer_16", int(IntType::I16)),
    ("Integer_32", int(IntType::I32)),
    ("Integer_64", int(IntType::I64)),
    ("Unsigned_8", int(IntType::U8)),
    ("Unsigned_16", int(IntType::U16)),
    ("Unsigned_32", int(IntType::U32)),
    ("Unsigned_64", int(IntType::U64)),
    ("Character", int(IntType::U8)),
    ("Float_32", Some(Category::Scalar(Type::F32))),
    ("Float_64", Some(Category::Scalar(Type::F64))),
    (
        "Integer",
        Some(Category::Unbounded(Type::Int(IntType::I64))),
    ),
    (
        "Natural",
        Some(Category::Unbounded(Type::Int(IntType::U64))),
    ),
    ("Float", Some(Category::Unbounded(Type::F64))),
    ("Real", Some(Category::Unbounded(Type::F64))),
    ("String", Some(Category::String)),
    ("Data", Some(Category::Data)),
    ("Struct", Some(Category::Data)),
    ("Array", Some(Category::Array)),
    ("System", Some(Category::System)),
    ("Process", Some(Category::Container)),
    ("ThreadGroup", Some(Category::Container)),
    ("Abstract", Some(Category::Container)),
    ("Thread", Some(Category::Thread)),
    ("Device", Some(Category::Device)),
    ("Processor", Some(Category::Processor)),
    ("VirtualProcessor", Some(Category::Processor)),
    ("Bus", Some(Category::Passive)),
    ("VirtualBus", Some(Category::Passive)),
    ("Memory", Some(Category::Passive)),
    ("Subprogram", Some(Category::Passive)),
    ("SubprogramGroup", Some(Category::Passive)),
    ("DataPort", Some(Category::Port(PortKind::Data))),
    ("EventDataPort", Some(Category::Port(PortKind::EventData))),
    ("EventPort", Some(Category::Port(PortKind::Event))),
    ("AbstractFeature", Some(Category::Feature)),
    ("DataAccess", Some(Category::Feature)),
    ("BusAccess", Some(Category::Feature)),
    ("VirtualBusAccess", Some(Category::Feature)),
    ("SubprogramAccess", Some(Category::Feature)),
    ("SubprogramGroupAccess", Some(Category::Feature)),
    ("Feature", None),
    ("Component", None),
    ("Part", None),
];

pub fn is_package(name: &str) -> bool {
    PACKAGES
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name))
}

/// Adds the built-in definitions, in a package of their own that it returns. They have no spans.
pub fn install(tree: &mut Tree) -> Id {
    let package = tree.elements.len();
    tree.elements.push(Element::default());
    for &(name, category) in DEFINITIONS {
        let name = Name {
            text: name.to_owned(),
            ..Name::default()
        };
        let id = tree.add(package, Element::new(Kind::Definition, name));
        tree[id].category = category;
    }
    package
}
