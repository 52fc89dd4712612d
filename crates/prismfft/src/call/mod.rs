//! Runs with any combination of operands.

mod arguments;
mod device;
mod host;

pub(crate) use arguments::{Arguments, setters};
pub use device::DeviceCall;
pub(crate) use device::OnDevice;
pub(crate) use host::Given;
pub use host::HostCall;
