//! What a model's declarations refer to, inherit and instantiate.

mod catalog;
mod instance;
mod property;
mod root;
mod view;

pub use catalog::{Catalog, Space};
pub use instance::{Feature, InstanceId, Instances, modes_ignored};
pub use property::{BYTES, COUNT, NANOSECONDS, Scoped, Units};
pub use root::choose;
pub use view::{Member, View};
