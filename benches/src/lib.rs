//! Times prismfft against a plain copy and the GPU vendor's FFT library, and checks every result.

mod application;
mod benchmark;
mod chart;
mod clock;
mod command;
mod data;
mod first_calls;
mod functions;
mod fusion;
mod host;
mod measure;
mod neighbours;
mod ours;
mod peer;
mod planning;
mod recording;
mod report;
mod samples;
mod stream;
pub mod suite;
mod textures;
mod wall_time;

pub use application::OwnKernel;
pub use clock::Clock;
pub use command::Command;
pub use neighbours::neighbours;
