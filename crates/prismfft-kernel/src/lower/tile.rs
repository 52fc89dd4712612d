//! The data of one workgroup, as the steps of a pass see it.
//!
//! A step says which points it wants each thread to have. They come from wherever they are: global
//! memory, the thread's own registers, or other threads by way of an exchange. Steps that only
//! rename or scale points wait until some later step asks, and so cost no exchange of their own.

use prismfft_plan::schedule::Exchange;

use super::Context;
use super::exchange::Exchanger;
use super::thread_mapping::ThreadMapping;
use crate::build::{Complex, Condition, Index};

/// A point of the tile, as one thread names it.
#[derive(Clone)]
pub struct Place<'b> {
    /// The position along each dimension.
    pub at: Vec<Index<'b>>,
    /// Where this is false there is no such point: it reads as zero and is not written.
    pub exists: Condition<'b>,
    /// Where this is false the thread has no work left and shadows another, so it must not write.
    pub owned: Condition<'b>,
}

pub type Point<'b> = (Place<'b>, Complex<'b>);

/// A dimension of the tile.
#[derive(Clone, Copy)]
pub struct Extent {
    pub len: usize,
    /// The distance in memory between neighbours, as they are loaded and as they are stored.
    pub strides: [usize; 2],
}

/// The points that each thread asks for.
pub struct Request<'b> {
    pub places: Vec<Place<'b>>,
    /// The dimensions in the order in which threads count through them.
    pub order: Vec<usize>,
    /// The dimension along which each thread's points lie evenly spaced, and that spacing.
    pub spacing: Option<(usize, usize)>,
}

/// One of the equal parts into which a step divides the tile: a butterfly, say.
pub struct Group<'b> {
    /// Its position; along the step's own dimension, its number within the line.
    pub place: Place<'b>,
    pub values: Vec<Complex<'b>>,
}

pub type Source<'b> = Box<dyn FnOnce(Request<'b>) -> Vec<Complex<'b>> + 'b>;

enum Data<'b> {
    Held(Vec<Point<'b>>),
    Pending(Source<'b>),
}

pub struct Tile<'b> {
    pub context: &'b Context,
    pub extents: Vec<Extent>,
    threads: usize,
    exchange: Exchange,
    /// Whether the next request will be the one that reads global memory.
    unloaded: bool,
    data: Data<'b>,
}

impl<'b> Place<'b> {
    /// The same place, moved along one dimension.
    pub fn moved(&self, dim: usize, position: Index<'b>) -> Self {
        let mut moved = self.clone();
        moved.at[dim] = position;
        moved
    }

    pub fn only_if(self, condition: Condition<'b>) -> Self {
        Self { exists: self.exists & condition, ..self }
    }

    /// A weighted sum of its positions.
    pub fn sum(&self, digits: &[(usize, usize)]) -> Index<'b> {
        let zero = self.at[0].builder().index(0);
        digits.iter().fold(zero, |sum, &(dim, weight)| sum + self.at[dim] * weight)
    }
}

impl<'b> Tile<'b> {
    pub fn new(
        context: &'b Context,
        extents: Vec<Extent>,
        threads: usize,
        exchange: Exchange,
        load: Source<'b>,
    ) -> Self {
        Self { context, extents, threads, exchange, unloaded: true, data: Data::Pending(load) }
    }

    /// A tile whose points the threads have already.
    pub fn holding(
        context: &'b Context,
        extents: Vec<Extent>,
        threads: usize,
        exchange: Exchange,
        points: Vec<Point<'b>>,
    ) -> Self {
        Self { context, extents, threads, exchange, unloaded: false, data: Data::Held(points) }
    }

    /// Another tile like this one, whose points are a function of their places.
    pub fn computed(&self, value: impl Fn(&Place<'b>) -> Complex<'b> + 'b) -> Self {
        let source = move |request: Request<'b>| request.places.iter().map(value).collect();
        let (extents, data) = (self.extents.clone(), Data::Pending(Box::new(source)));
        Self { extents, data, ..*self }
    }

    /// The values at some places, wherever they are.
    pub fn into_values(mut self, places: Vec<Place<'b>>) -> Vec<Complex<'b>> {
        let order = self.order(1);
        self.take_source()(Request { places, order, spacing: None })
    }

    /// Divides each line along `dim` into `count` groups, assigns them to the threads, and gives
    /// each the points that `members` names from its place. They lie `count` apart if `spaced`.
    ///
    /// The step must hand its results back with [`hold`](Self::hold).
    pub fn assign(
        &mut self,
        (dim, count): (usize, usize),
        spaced: bool,
        members: impl Fn(&Place<'b>) -> Vec<Place<'b>>,
    ) -> Vec<Group<'b>> {
        let side = usize::from(!std::mem::take(&mut self.unloaded));
        let (order, mut lens) = (self.order(side), self.lens());
        lens[dim] = count;

        let consecutive = count == self.extents[dim].len && self.is_contiguous(&order, side);
        let mapping = ThreadMapping { lens: &lens, order: &order, threads: self.threads };
        let places = mapping.places(&self.context.builder, consecutive);
        let rounds = places.len();
        let wanted: Vec<Place> = places.iter().flat_map(members).collect();
        let spacing = spaced.then_some((dim, count));
        let values = self.take_source()(Request { places: wanted, order, spacing });
        let groups = places.into_iter().zip(values.chunks(values.len() / rounds));
        groups.map(|(place, values)| Group { place, values: values.to_vec() }).collect()
    }

    /// The dimensions, with the closest in memory first: as loaded for 0, and as stored for 1.
    pub fn order(&self, side: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.extents.len()).collect();
        order.sort_by_cached_key(|&dim| self.extents[dim].strides[side]);
        order
    }

    pub fn lens(&self) -> Vec<usize> {
        self.extents.iter().map(|extent| extent.len).collect()
    }

    /// What passes points between its threads, as it is shaped now.
    pub fn exchanger(&self) -> Exchanger<'b> {
        let Self { context, threads, exchange, .. } = *self;
        Exchanger { context, lens: self.lens(), threads, exchange }
    }

    /// Whether each dimension starts in memory where the one before it in `order` ends.
    fn is_contiguous(&self, order: &[usize], side: usize) -> bool {
        let long: Vec<Extent> =
            order.iter().map(|&dim| self.extents[dim]).filter(|extent| extent.len > 1).collect();
        long.windows(2).all(|pair| pair[1].strides[side] == pair[0].strides[side] * pair[0].len)
    }

    /// Makes `points` the tile, which now has `len` of them along `dim`.
    pub fn hold(&mut self, (dim, len): (usize, usize), mut points: Vec<Point<'b>>) {
        points.retain(|(place, _)| !place.exists.is_never());
        self.extents[dim].len = len;
        self.data = Data::Held(points);
    }

    /// Gives neighbouring threads points that are neighbours in memory.
    pub fn coalesce(&mut self) {
        let whole = (0, self.extents[0].len);
        let groups = self.assign(whole, false, |place| vec![place.clone()]);
        self.hold(whole, groups.into_iter().map(|group| (group.place, group.values[0])).collect());
    }

    /// Gives each thread whole lines along `dim`, which it then holds one after another.
    pub fn bundle(&mut self, dim: usize) {
        let (len, builder) = (self.extents[dim].len, &self.context.builder);
        let line =
            |place: &Place<'b>| (0..len).map(|n| place.moved(dim, builder.index(n))).collect();
        let groups = self.assign((dim, 1), true, line).into_iter();
        let points =
            groups.flat_map(|group| std::iter::zip::<Vec<_>, _>(line(&group.place), group.values));
        self.hold((dim, len), points.collect());
    }

    /// Leaves the steps that follow to be done on the points that are asked for next.
    pub fn defer(&mut self) {
        self.data = Data::Pending(self.take_source());
    }

    /// Takes the points, wherever they are. They go back with [`hold`](Self::hold).
    pub fn take_points(&mut self) -> Vec<Point<'b>> {
        if let Data::Pending(_) = self.data {
            self.coalesce();
        }
        match std::mem::replace(&mut self.data, Data::Held(vec![])) {
            Data::Held(points) => points,
            Data::Pending(_) => unreachable!("the points were just lined up"),
        }
    }

    fn take_source(&mut self) -> Source<'b> {
        match std::mem::replace(&mut self.data, Data::Held(vec![])) {
            Data::Pending(source) => source,
            Data::Held(points) => {
                let exchanger = self.exchanger();
                Box::new(move |request| exchanger.redistribute(&points, &request))
            }
        }
    }

    /// Changes the values of points where they are, given all of one thread's at once.
    pub fn update(
        &mut self,
        change: impl FnOnce(&[Place<'b>], Vec<Complex<'b>>) -> Vec<Complex<'b>> + 'b,
    ) {
        self.data = match std::mem::replace(&mut self.data, Data::Held(vec![])) {
            Data::Held(points) => {
                let (places, values): (Vec<_>, Vec<_>) = points.into_iter().unzip();
                let values = change(&places, values);
                Data::Held(places.into_iter().zip(values).collect())
            }
            Data::Pending(source) => Data::Pending(Box::new(move |request| {
                let places = request.places.clone();
                change(&places, source(request))
            })),
        };
    }

    /// Changes the value of each point where it is.
    pub fn update_each(&mut self, change: impl Fn(&Place<'b>, Complex<'b>) -> Complex<'b> + 'b) {
        self.update(move |places, values| {
            places.iter().zip(values).map(|(p, v)| change(p, v)).collect()
        });
    }

    /// Makes each point a function of the `N` points that `sources` names from its place.
    ///
    /// The caller then sets the new extents.
    pub fn gather<const N: usize>(
        &mut self,
        sources: impl Fn(&Place<'b>) -> [Place<'b>; N] + 'b,
        combine: impl Fn(&Place<'b>, [Complex<'b>; N]) -> Complex<'b> + 'b,
    ) {
        let rank = self.extents.len();
        let source = self.take_source();
        self.data = Data::Pending(Box::new(move |Request { places, mut order, .. }| {
            order.retain(|&dim| dim < rank);
            let inner =
                Request { places: places.iter().flat_map(sources).collect(), order, spacing: None };
            let values = source(inner);
            places
                .iter()
                .zip(values.as_chunks().0)
                .map(|(place, &values)| combine(place, values))
                .collect()
        }));
    }

    /// Moves each point to the place that `destination` names. The tile then has `len` along `dim`.
    pub fn scatter(
        &mut self,
        (dim, len): (usize, usize),
        destination: impl Fn(&Place<'b>) -> Place<'b>,
    ) {
        let points =
            self.take_points().into_iter().map(|(place, value)| (destination(&place), value));
        self.hold((dim, len), points.collect());
    }
}
