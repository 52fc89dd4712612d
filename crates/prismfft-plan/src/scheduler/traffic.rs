//! How well one end of a pass uses global memory.

use super::stage::Stage;
use crate::Format;
use crate::schedule::{Element, Map, Pass, Side};

/// The unit in which caches move memory.
pub const SECTOR_BYTES: usize = 32;
/// Addresses this far apart are translated separately.
const PAGE_BYTES: usize = 1 << 20;
/// The further sectors that an unaligned run touches on average: of the four places for a complex
/// f32 in a sector, three are not its start.
const UNALIGNED_SECTORS: f64 = 0.75;
/// Under Makhoul's reordering, neighbouring threads store packed reals four apart.
const SKIPPED_REALS: f64 = 3.0;

/// How one end of a pass lies in memory, whatever its tiling.
pub struct AccessPattern<'a> {
    pass: &'a Pass,
    side: Side,
    /// The dimensions of more than one point, closest in memory first, with their strides in bytes.
    pub dims: Vec<(usize, usize)>,
    /// The bytes of a point that lie together.
    width: usize,
    /// How many such pieces make a point.
    pub pieces: usize,
    /// The bytes from one piece to the other, if they are neighbours along a strided axis.
    pair_stride: Option<usize>,
    /// The bytes that the whole pass moves here.
    pub bytes: f64,
}

/// A stretch of contiguous memory.
#[derive(Clone, Copy, Debug)]
pub struct ContiguousRun {
    pub bytes: usize,
    /// Whether every such stretch starts and ends on a sector.
    pub aligned: bool,
}

/// What the formulas after a pass's first DFT load, such as a filter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fetches {
    /// The bytes of the whole pass. What several points share comes from the cache after the first.
    pub bytes: f64,
    /// How often a tile stops to wait for memory: once for each formula that loads what no other
    /// point shares.
    pub waits: f64,
}

impl Fetches {
    pub fn of(pass: &Pass, tile_load: &AccessPattern) -> Self {
        let size = |from: &Element| (from.array.count() * from.array.element_bytes()) as f64;
        let points = tile_load.bytes / tile_load.point_bytes() as f64;
        pass.formulas().skip(1).fold(Self::default(), |sum, (formula, _)| {
            let bytes: f64 = formula.loads().map(|from| size(from).min(tile_load.bytes)).sum();
            let waits = formula.loads().any(|from| from.array.count() as f64 >= points);
            Self { bytes: sum.bytes + bytes, waits: sum.waits + f64::from(waits) }
        })
    }
}

impl ContiguousRun {
    /// The unused bytes of the sectors that it touches, for each of its own.
    pub fn waste(self) -> f64 {
        if self.aligned { 0.0 } else { UNALIGNED_SECTORS * SECTOR_BYTES as f64 / self.bytes as f64 }
    }
}

impl<'a> AccessPattern<'a> {
    pub fn new(pass: &'a Pass, side: Side) -> Self {
        let access = pass.access(side);
        let number = access.main_array.number.bytes();
        let two_reals =
            |map: &Map| matches!(map, Map::Pack { .. } | Map::Parts { re: Some(_), .. });
        let pair_stride = access.maps.iter().find_map(|map| match *map {
            Map::Pack { axis, distance: 1 } => Some(access.main_array.strides[axis] * number),
            _ => None,
        });
        let (element, width, pieces) = match access.main_array.format {
            Format::Interleaved => (2 * number, 2 * number, 1),
            Format::Real if pair_stride == Some(number) => (number, 2 * number, 1),
            Format::Real if !access.maps.iter().any(two_reals) => (number, number, 1),
            Format::Real | Format::Planar => (number, number, 2),
        };
        let len = |dim: usize| pass.dims[dim].digit(side).len;
        let dims = pass.memory_order(side).into_iter().filter(|&dim| len(dim) > 1);
        let mut points: f64 = (0..pass.dims.len()).map(|dim| len(dim) as f64).product();
        points *= share_in_memory(pass, side);
        let dims = dims.map(|dim| (dim, pass.stride(side, dim) * element)).collect();
        let bytes = points * (width * pieces) as f64;
        Self { pass, side, dims, width, pieces, pair_stride, bytes }
    }

    pub fn point_bytes(&self) -> usize {
        self.width * self.pieces
    }

    /// The unused bytes that a store leaves in its sectors, for each used one, by skipping numbers.
    pub fn gaps(&self) -> f64 {
        let access = self.pass.access(self.side);
        let skips = |map: &Map| matches!(*map, Map::EvenThenOdd { axis, .. } if access.main_array.strides[axis] == 1);
        if self.side == Side::Store && access.maps.iter().any(skips) { SKIPPED_REALS } else { 0.0 }
    }

    /// The contiguous memory in a tile.
    pub fn tile_run(&self, columns: &[usize]) -> ContiguousRun {
        self.run(|dim| self.folded_extent(dim).unwrap_or(self.pass.extent(self.side, dim, columns)))
    }

    /// The extent in memory of the first digit of a Hermitian axis. If the tile has the whole axis,
    /// mirror images fill the other half of each period.
    fn folded_extent(&self, dim: usize) -> Option<usize> {
        let (dims, maps) = (&self.pass.dims, &self.pass.access(self.side).maps);
        let whole = |axis| dims.iter().all(|other| other.axis != axis || other.transformed);
        maps.iter().find_map(|map| match *map {
            Map::Hermitian { axis, period, .. } if axis == dims[dim].axis && whole(axis) => {
                (period > 1 && dims[dim].digit(self.side).weight == 1).then_some(period)
            }
            _ => None,
        })
    }

    /// Whether a tile steps from page to page along some dimension.
    pub fn far_apart(&self, columns: &[usize]) -> bool {
        let spans = |dim| self.pass.extent(self.side, dim, columns) > 1;
        self.dims.iter().any(|&(dim, stride)| stride >= PAGE_BYTES && spans(dim))
    }

    /// The contiguous memory that neighbouring threads of a stage reach in one instruction.
    pub fn stage_run(&self, columns: &[usize], stage: &Stage) -> ContiguousRun {
        self.run(|dim| {
            let extent = self.pass.extent(self.side, dim, columns);
            if dim == stage.dim && stage.width > 1 {
                extent.min(stage.adjacent_groups)
            } else {
                extent
            }
        })
    }

    /// The contiguous memory in a box with these extents.
    fn run(&self, extent: impl Fn(usize) -> usize) -> ContiguousRun {
        let mut bytes = self.width;
        let mut aligned = true;
        for &(dim, stride) in &self.dims {
            // Packed reals of interleaved channels: once a run has all channels of one sample, the
            // points' other halves continue it.
            if self.pair_stride == Some(bytes) {
                bytes *= 2;
            }
            if stride == bytes {
                bytes *= extent(dim);
            } else {
                aligned &= stride.is_multiple_of(SECTOR_BYTES);
            }
        }
        ContiguousRun { bytes, aligned: aligned && bytes.is_multiple_of(SECTOR_BYTES) }
    }
}

/// The share of a tile's points that memory must deliver: not padding, nor what a frame has in
/// common with the one before.
fn share_in_memory(pass: &Pass, side: Side) -> f64 {
    let access = pass.access(side);
    let mut lens = vec![1; access.main_array.strides.len()];
    pass.dims.iter().for_each(|dim| lens[dim.axis] *= dim.digit(side).len);
    let mut share = 1.0;
    for map in access.maps.iter().rev() {
        match *map {
            Map::Pack { axis, .. } | Map::Parts { axis, re: Some(_), .. } => lens[axis] *= 2,
            Map::Crop { axis, len, .. } if len < lens[axis] => {
                share *= len as f64 / std::mem::replace(&mut lens[axis], len) as f64;
            }
            _ => {}
        }
    }
    let axes =
        || lens.iter().zip(&access.main_array.strides).map(|(&len, &by)| (len as f64, by as f64));
    let span = 1.0 + axes().map(|(len, stride)| (len - 1.0) * stride).sum::<f64>();
    share * (span / axes().map(|(len, _)| len).product::<f64>()).min(1.0)
}
