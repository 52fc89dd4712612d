//! The data of one workgroup, as the steps of a pass see it.
//!
//! Every step takes a [`Tile`] and returns one. A step that combines points takes the tile apart
//! into [`Group`]s, and makes a new one from its results:
//!
//! ```text
//! let (shape, butterflies) = tile.into_groups(grouping, inputs);    emits loads, or an exchange
//! let points = ...;                                                 emits the butterflies
//! shape.holding(points)
//! ```
//!
//! | method | when its code is emitted |
//! |---|---|
//! | `into_groups`, `into_points`, `into_values`, `coalesced`, `in_whole_lines`, `scatter` | at once, after all that was deferred |
//! | `gather` | deferred until one of those |
//! | `map`, `map_together` | at once if threads hold the points, and otherwise deferred too |

use std::iter::zip;

use prismfft_plan::schedule::{Exchange, Side};

use super::context::Context;
use super::coords::{Point, Request, TileCoords};
use super::deferred::{Deferred, Operation, PointSource};
use super::exchange::Exchanger;
use super::thread_mapping::ThreadMapping;
use crate::build::Complex;

/// A dimension of a tile. Its strides in global memory decide which threads are neighbours.
#[derive(Clone, Copy)]
pub struct TileDim {
    pub len: usize,
    pub load_stride: usize,
    pub store_stride: usize,
}

/// All about a tile but its points.
#[derive(Clone)]
pub struct TileShape<'b> {
    pub context: &'b Context,
    pub dims: Vec<TileDim>,
    pub threads: usize,
    pub exchange: Exchange,
}

/// A shape, and a value for each of its points.
#[must_use]
pub struct Tile<'b> {
    shape: TileShape<'b>,
    points: Points<'b>,
}

enum Points<'b> {
    /// Their code has been emitted, and threads hold them in registers.
    Held(Vec<Point<'b>>),
    Deferred(Deferred<'b>),
}

/// How a step divides a tile among the threads: each line along `dim` into `count` groups.
pub struct Grouping {
    pub dim: usize,
    pub count: usize,
    /// Whether the points of a group lie `count` apart, as those of a butterfly do.
    pub is_strided: bool,
}

/// Points that one thread needs together, such as the inputs of a butterfly.
pub struct Group<'b> {
    /// Its line and, along the step's own dimension, its number within that line.
    pub place: TileCoords<'b>,
    pub values: Vec<Complex<'b>>,
}

impl TileDim {
    fn stride(self, side: Side) -> usize {
        match side {
            Side::Load => self.load_stride,
            Side::Store => self.store_stride,
        }
    }
}

impl<'b> TileShape<'b> {
    /// A tile whose points are still in global memory.
    pub fn loading(self, load: impl Fn(&TileCoords<'b>) -> Complex<'b> + 'b) -> Tile<'b> {
        self.with_deferred(Deferred::new(PointSource::Global(Box::new(load))))
    }

    /// A tile whose points are a function of their places.
    pub fn computing(self, value: impl Fn(&TileCoords<'b>) -> Complex<'b> + 'b) -> Tile<'b> {
        self.with_deferred(Deferred::new(PointSource::Computed(Box::new(value))))
    }

    /// A tile whose points the threads hold.
    pub fn holding(self, mut points: Vec<Point<'b>>) -> Tile<'b> {
        points.retain(|(place, _)| !place.exists.is_never());
        Tile { shape: self, points: Points::Held(points) }
    }

    fn with_deferred(self, deferred: Deferred<'b>) -> Tile<'b> {
        Tile { shape: self, points: Points::Deferred(deferred) }
    }

    pub fn len(&self, dim: usize) -> usize {
        self.dims[dim].len
    }

    pub fn lens(&self) -> Vec<usize> {
        self.dims.iter().map(|dim| dim.len).collect()
    }

    /// The same shape, with another length along one dimension.
    pub fn resized(&self, dim: usize, len: usize) -> Self {
        let mut resized = self.clone();
        resized.dims[dim].len = len;
        resized
    }

    /// The dimensions, with those whose neighbours are closest in memory first.
    pub fn memory_order(&self, side: Side) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.dims.len());
        order.sort_by_cached_key(|&dim| self.dims[dim].stride(side));
        order
    }

    /// Whether each dimension starts in memory where the one before it ends.
    fn is_contiguous(&self, side: Side) -> bool {
        let dims = self.memory_order(side).into_iter().map(|dim| self.dims[dim]);
        let long = Vec::from_iter(dims.filter(|dim| dim.len > 1));
        long.windows(2).all(|pair| pair[1].stride(side) == pair[0].stride(side) * pair[0].len)
    }

    /// What passes the points of such a tile between threads.
    pub fn exchanger(&self) -> Exchanger<'b> {
        let Self { context, threads, exchange, .. } = *self;
        Exchanger { context, lens: self.lens(), threads, exchange }
    }
}

impl<'b> Tile<'b> {
    pub fn shape(&self) -> &TileShape<'b> {
        &self.shape
    }

    /// Maps groups to the threads, and fetches for each group the points that `members` names from
    /// its place. A thread has one group for each round.
    pub fn into_groups(
        self,
        Grouping { dim, count, is_strided }: Grouping,
        members: impl Fn(&TileCoords<'b>) -> Vec<TileCoords<'b>>,
    ) -> (TileShape<'b>, Vec<Group<'b>>) {
        let (shape, points) = self.into_deferred();
        // Threads count in the input's order while they load, and from then on in the output's.
        let side =
            if matches!(points.source, PointSource::Global(_)) { Side::Load } else { Side::Store };
        let (order, lens) = (shape.memory_order(side), shape.resized(dim, count).lens());
        let consecutive = count == shape.len(dim) && shape.is_contiguous(side);
        let mapping = ThreadMapping { lens: &lens, order: &order, threads: shape.threads };
        let groups = mapping.places(&shape.context.builder, consecutive);

        let places = groups.iter().flat_map(members).collect();
        let values =
            points.emit(Request { places, order, spacing: is_strided.then_some((dim, count)) });
        let of_each = values.chunks(values.len() / groups.len());
        let groups =
            zip(groups, of_each).map(|(place, values)| Group { place, values: values.to_vec() });
        (shape, groups.collect())
    }

    /// Each thread's points: those that it holds, or else its share of them in memory order.
    pub fn into_points(self) -> (TileShape<'b>, Vec<Point<'b>>) {
        match self.points {
            Points::Held(points) => (self.shape, points),
            Points::Deferred(_) => self.coalesced().into_points(),
        }
    }

    /// Fetches the values at some places.
    pub fn into_values(self, places: Vec<TileCoords<'b>>) -> Vec<Complex<'b>> {
        let (shape, points) = self.into_deferred();
        points.emit(Request { places, order: shape.memory_order(Side::Store), spacing: None })
    }

    /// Gives neighbouring threads points that are neighbours in memory.
    pub fn coalesced(self) -> Self {
        let singly = Grouping { dim: 0, count: self.shape.len(0), is_strided: false };
        let (shape, groups) = self.into_groups(singly, |place| vec![place.clone()]);
        shape.holding(groups.into_iter().map(|group| (group.place, group.values[0])).collect())
    }

    /// Gives each thread whole lines along `dim`, which it then holds one after another.
    pub fn in_whole_lines(self, dim: usize) -> Self {
        let (len, builder) = (self.shape.len(dim), &self.shape.context.builder);
        let line = |place: &TileCoords<'b>| {
            Vec::from_iter((0..len).map(|n| place.moved(dim, builder.index(n))))
        };
        let (shape, lines) = self.into_groups(Grouping { dim, count: 1, is_strided: true }, line);
        shape.holding(lines.into_iter().flat_map(|own| zip(line(&own.place), own.values)).collect())
    }

    /// Moves each point to the place that `destination` names, in a tile of another shape. The
    /// values stay in their registers.
    pub fn scatter(
        self,
        shape: TileShape<'b>,
        destination: impl Fn(&TileCoords<'b>) -> TileCoords<'b>,
    ) -> Self {
        let points = self.into_points().1.into_iter();
        shape.holding(points.map(|(place, value)| (destination(&place), value)).collect())
    }

    /// A tile of another shape, each of whose points is a function of the `N` points of this one
    /// that `sources` names from its place.
    pub fn gather<const N: usize>(
        self,
        shape: TileShape<'b>,
        sources: impl Fn(&TileCoords<'b>) -> [TileCoords<'b>; N] + 'b,
        combine: impl Fn(&TileCoords<'b>, [Complex<'b>; N]) -> Complex<'b> + 'b,
    ) -> Self {
        let (old_shape, mut points) = self.into_deferred();
        let rank = old_shape.dims.len();
        points.operations.push(Operation {
            inputs: Box::new(move |request| Request {
                places: request.places.iter().flat_map(sources).collect(),
                order: request.order.iter().copied().filter(|&dim| dim < rank).collect(),
                spacing: None,
            }),
            compute: Box::new(move |places, values| {
                zip(places, values.as_chunks().0).map(|(place, &own)| combine(place, own)).collect()
            }),
        });
        shape.with_deferred(points)
    }

    /// Changes the value of each point.
    pub fn map(self, change: impl Fn(&TileCoords<'b>, Complex<'b>) -> Complex<'b> + 'b) -> Self {
        self.map_together(move |places, values| {
            zip(places, values).map(|(place, x)| change(place, x)).collect()
        })
    }

    /// The same, given all of a thread's points at once.
    pub fn map_together(
        self,
        change: impl FnOnce(&[TileCoords<'b>], Vec<Complex<'b>>) -> Vec<Complex<'b>> + 'b,
    ) -> Self {
        match self.points {
            Points::Held(points) => {
                let (places, values): (Vec<_>, Vec<_>) = points.into_iter().unzip();
                let values = change(&places, values);
                self.shape.holding(zip(places, values).collect())
            }
            Points::Deferred(mut points) => {
                let operation =
                    Operation { inputs: Box::new(Request::clone), compute: Box::new(change) };
                points.operations.push(operation);
                self.shape.with_deferred(points)
            }
        }
    }

    /// Leaves the maps that follow to the threads that ask for the points next.
    pub fn deferred(self) -> Self {
        let (shape, points) = self.into_deferred();
        shape.with_deferred(points)
    }

    fn into_deferred(self) -> (TileShape<'b>, Deferred<'b>) {
        let points = match self.points {
            Points::Held(points) => {
                Deferred::new(PointSource::Threads(self.shape.exchanger(), points))
            }
            Points::Deferred(points) => points,
        };
        (self.shape, points)
    }
}
