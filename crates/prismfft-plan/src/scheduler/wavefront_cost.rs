//! The cost model for passes that share a launch. Their demands add up, and what one hands to the
//! next costs only the cache's time, as far as it stays there.

use std::iter::zip;

use super::cost::{Demands, Work, bandwidth, soft_max};
use super::weights::Weights;
use crate::Machine;

/// The most registers of a thread. Compilers give wider threads more than is predicted, and a core
/// then holds half as many. On NVIDIA, `prelude_wait.hip` enforces it.
pub const MOST_REGISTERS: f64 = 128.0;
/// Beside the main launch, one clears the counters and one does the tiles that gave up.
const LAUNCHES: f64 = 3.0;
/// How sharply the share of misses goes from 0 to 1 as the live data outgrows its room in the
/// cache.
const MISS_STEEPNESS: i32 = 4;

/// What a wavefront asks of the machine.
#[derive(Clone, Debug)]
pub struct WavefrontWork {
    /// That of each pass, with the residency of their one kernel.
    pub passes: Vec<Work>,
    /// For each, whether what it loads and what it stores can stay in the cache.
    pub cached: Vec<[bool; 2]>,
    /// The bytes that must stay there at once: for a load to find its data, and for a store to be
    /// overwritten before it goes on to memory.
    pub live_bytes: [f64; 2],
    /// Whether its input and its output are marked as not needed again.
    pub streams: [bool; 2],
    /// The workgroups from the end of a block to the first tile that waits for it.
    pub gap: f64,
    /// Whether the first pass waits too.
    pub has_ring: bool,
}

impl WavefrontWork {
    /// The time of the launch.
    pub fn cycles(&self, machine: &Machine) -> f64 {
        self.weighed(machine, &Weights::FITTED)
    }

    /// The same under other weights, for fitting them.
    pub fn weighed(&self, machine: &Machine, w: &Weights) -> f64 {
        let streams = self.streams.map(|streams| if streams { w.streamed } else { 1.0 });
        let room = w.kept * streams[0] * streams[1] * machine.cache_bytes as f64;
        let missed = self.live_bytes.map(|live| 1.0 / (1.0 + (room / live).powi(MISS_STEEPNESS)));
        let in_flight = machine.cores as f64 * self.passes[0].resident;
        let [mut memory, mut cache, mut issue, mut load_store, mut latency] = [0.0; 5];
        for (number, (work, cached)) in zip(&self.passes, &self.cached).enumerate() {
            let own @ Demands { bytes, .. } = work.demands(machine, w);
            for (side, tile_waste) in [0.0, w.cached_tile_waste].into_iter().enumerate() {
                memory += if cached[side] { missed[side] * bytes[side] } else { bytes[side] };
                cache += work.ends[side].weighed([
                    w.cached_run,
                    w.cached_page,
                    tile_waste,
                    w.cached_access_waste,
                ]);
            }
            memory += work.fetches.bytes;
            let is_end = [0, self.passes.len() - 1].contains(&number);
            // A tile both waits and signals, but without a ring the first pass only signals and the
            // last only waits.
            let waits = if is_end && !self.has_ring { 1.0 } else { 2.0 };
            issue += w.shared_issue * own.issue;
            load_store += own.load_store;
            latency += w.shared_latency * own.latency + w.wait * waits * work.tiles / in_flight;
        }
        let [memory, cache] =
            [memory, w.cached_byte * cache].map(|bytes| bytes / bandwidth(machine));
        let length: f64 = self.passes.iter().map(|work| work.thread_instructions(machine)).sum();
        issue *= 1.0 + w.shared_code * length / machine.long_code_instructions;
        // The share of tiles that really have to wait falls as the gap grows.
        let waiting = (1.0 - self.gap / (w.safe_margin * in_flight)).max(0.0);
        let ring = if self.has_ring { w.ring } else { 1.0 };
        let crowding = if self.is_crowded(machine) { 1.0 + w.crowded } else { 1.0 };
        let busy = ring * crowding * soft_max(&[memory, cache, issue, load_store, latency]);
        LAUNCHES * w.launch + busy * (1.0 + w.stall * waiting * waiting)
    }

    /// Whether a core holds at most half as many workgroups, should the compiler give each live
    /// value a register. A few registers more do that to large workgroups.
    fn is_crowded(&self, machine: &Machine) -> bool {
        self.passes.iter().any(|work| {
            let registers = (work.live_registers as f64).min(MOST_REGISTERS);
            let fitting = (machine.core_registers as f64 / (registers * work.threads)).floor();
            2.0 * fitting.max(1.0) <= work.resident
        })
    }
}
