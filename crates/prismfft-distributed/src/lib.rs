//! Internals of prismfft: transforms over several devices. Depend on `prismfft` instead.
//!
//! This is the transpose algorithm: transform the axes that are whole on each device, redistribute
//! the array so that others are, and repeat.
//!
//! A [`Decomposition`] is checked (`field_side`). The planner finds the distributions in between
//! (`route`), memory for each (`placement`), and `pieces` small enough to overlap their transforms
//! with their messages. That is the [`Outline`], which all ranks share. Each rank turns its part
//! into a `script`, and runs it on its [`LocalDevice`]s.
//!
//! | word | meaning |
//! |---|---|
//! | brick, field | As in rocFFT: one buffer's box of the global array, and all of the bricks. |
//! | distribution | A field without its layouts: which device has which box. |
//! | stop | A distribution on the route, and the axes that are transformed there. |
//! | holding | A box with its device, its buffer and its strides. |
//! | step | A stop's transforms, and the exchange that takes their results to the next stop. |
//! | target | A holding of that next stop. |
//! | piece | The part of a holding that one local transform takes. |
//! | round | One piece for each device. |
//! | stash | A buffer for results whose target still holds pieces. |

#![forbid(unsafe_code)]

mod bounds;
mod decomposition;
mod field;
mod field_side;
mod host;
mod local_device;
mod outline;
mod pieces;
mod placement;
mod rank_plan;
mod route;
mod script;
mod script_runner;
mod script_writer;
mod stash;
mod streamed;
mod subarray;
mod task;
mod transport;
mod worker;

pub use decomposition::Decomposition;
pub use field::{Brick, Field, Place};
pub use field_side::FieldSide;
pub use local_device::{ByteRange, LocalDevice};
pub use outline::Outline;
pub use rank_plan::RankPlan;
pub use streamed::Streamer;
pub use transport::{OneProcess, Transport};
pub use worker::BrickBuffers;

/// Transfers start at multiples of this, and so do the buffers that local transforms are given.
const GRANULE: usize = prismfft_exec::GRANULE as usize;
