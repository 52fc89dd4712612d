//! A transform as one of a class of shapes that share their kernels.
//!
//! The class is a graph with a huge batch and variable lengths, of which a member takes some items.

use std::iter::zip;

use super::bluestein::{self, Bluestein, MOST_PADDED};
use crate::numbers::largest_prime_factor;
use crate::pipeline::{Expr, Length, Operand};
use crate::{
    Array, Format, Graph, Kernels, Kind, Layout, MAX_ELEMENTS, Pipeline, Problem, Transform,
};

/// A length with a larger prime factor is rare enough that few others would reuse its kernels.
const LARGEST_OWN_PRIME: usize = 31;
/// The points in an item of a class, unless a member's extents need more.
const ITEM_POINTS: usize = 1 << 22;
/// A tile takes about this many neighbours along the last axis, however few a member has.
const TILE_COLUMNS: usize = 16;
/// [`Kernels::Auto`] shares kernels up to this size. A compile takes as long as some thousands of
/// such runs.
pub(super) const MOST_AUTO_POINTS: usize = 1 << 24;
/// [`Kernels::Auto`] lets shared kernels compute this many points in vain.
const MOST_WASTED_POINTS: usize = 1 << 22;
/// A class's arrays stay this many times below the largest, which leaves room for padding in
/// scratch.
const SCRATCH_HEADROOM: usize = 8;
/// No run takes more items.
const MOST_ITEMS: usize = 1 << 30;

/// A transform, in the terms of its class.
#[derive(Clone, Debug)]
pub struct Member {
    /// What all members have in common. Its first parameter is the transform's scale.
    pub graph: Graph,
    /// The indices of the graph's batch that it takes, unless that is its own.
    pub batch: Option<usize>,
    /// The value of each of the graph's lengths.
    pub lengths: Vec<usize>,
    /// The values of its parameters after the first.
    pub parameters: Vec<f64>,
    /// The outputs of these are the graph's inputs after the first.
    pub tables: Vec<Tables>,
}

/// A graph with no inputs, and the values to run it with.
#[derive(Clone, Debug)]
pub struct Tables {
    /// The graph, which is the same for the whole class.
    pub graph: Graph,
    /// The value of each length.
    pub lengths: Vec<usize>,
    /// The value of each parameter.
    pub parameters: Vec<f64>,
}

/// An axis of a class after its batch.
#[derive(Clone, Copy)]
enum ClassAxis {
    /// Neighbouring axes that are not transformed, with this many points in all.
    Carried(usize),
    /// This axis of the transform.
    Transformed(usize),
}

/// Builds the class of a transform of packed arrays.
struct ClassBuilder<'p> {
    problem: &'p Problem,
    pipeline: &'p Pipeline,
    axes: Vec<ClassAxis>,
    lengths: Vec<usize>,
    tables: Vec<Tables>,
}

impl Member {
    /// There is none if the description does not ask for one, or nothing in it can vary.
    pub fn of(transform: &Transform, problem: &Problem) -> Option<Self> {
        let points: usize = problem.shape.iter().product();
        let most_computed = match transform.get_kernels() {
            _ if points == 0 || problem.axes.is_empty() => return None,
            Kernels::Shared => usize::MAX,
            Kernels::Auto if points <= MOST_AUTO_POINTS => points + MOST_WASTED_POINTS,
            _ => return None,
        };
        let pipeline = Pipeline::unlimited(problem.precision);
        let builder = ClassBuilder::new(problem, &pipeline);
        (is_plain(transform, problem) && builder.computed_points() <= most_computed)
            .then(|| builder.build(transform))
            .flatten()
            .or_else(|| Self::of_any_batch(transform, problem))
    }

    /// The class of a complex transform and its inverse, which conjugates at both ends.
    pub fn of_either_direction(transform: &Transform) -> Option<Self> {
        let sign = match transform.get_kind() {
            Kind::Fft => 1.0,
            Kind::Ifft => -1.0,
            _ => return None,
        };
        fn conjugated(z: Expr) -> Expr {
            z.re().complex(z.im() * z.pipeline().parameter("sign"))
        }
        let graph =
            (*Problem::wrapped(&transform.clone().kind(Kind::Fft), conjugated).ok()?.graph).clone();
        Some(Self { graph, batch: None, lengths: vec![], parameters: vec![sign], tables: vec![] })
    }

    /// The class in which only the length of axis 0 differs.
    fn of_any_batch(transform: &Transform, problem: &Problem) -> Option<Self> {
        let batch = problem.batch().filter(|_| transform.callbacks.is_none())?;
        let arrays = [&problem.input, &problem.output];
        let item = arrays.iter().map(|array| array.span_from(1).max(array.strides[0])).max()?;
        let mut shape = problem.shape.clone();
        shape[0] = longest_batch(item.max(shape[1..].iter().product()));
        let class = Problem::new(&transform.clone().shape(shape.clone())).ok()?;
        let is_alike = |(own, other): (&Array, &Array)| {
            (0..shape.len()).all(|n| own.shape[n] == 1 || own.strides[n] == other.strides[n])
        };
        let suits = batch <= shape[0]
            && !class.graph.has_texture()
            && zip(arrays, [&class.input, &class.output]).all(is_alike);
        suits.then(|| Self {
            graph: (*class.graph).clone(),
            batch: Some(batch),
            lengths: vec![],
            parameters: vec![],
            tables: vec![],
        })
    }
}

/// Whether both arrays are packed, and the only steps add or drop points at the ends of axes.
fn is_plain(transform: &Transform, problem: &Problem) -> bool {
    [&problem.input, &problem.output]
        .into_iter()
        .all(|array| array.offset == 0 && array.is_packed())
        && !(problem.in_place || problem.graph.has_texture())
        && transform.only_pads_and_crops()
}

/// The batch of a class.
fn longest_batch(item_points: usize) -> usize {
    (MAX_ELEMENTS / SCRATCH_HEADROOM / item_points).clamp(1, MOST_ITEMS)
}

impl<'p> ClassBuilder<'p> {
    fn new(problem: &'p Problem, pipeline: &'p Pipeline) -> Self {
        let mut axes = Vec::new();
        for (axis, &len) in problem.shape.iter().enumerate() {
            match axes.last_mut() {
                _ if problem.axes.contains(&axis) => axes.push(ClassAxis::Transformed(axis)),
                Some(ClassAxis::Carried(points)) => *points *= len,
                Some(ClassAxis::Transformed(_)) if len > 1 => axes.push(ClassAxis::Carried(len)),
                _ => {}
            }
        }
        Self { problem, pipeline, axes, lengths: vec![], tables: vec![] }
    }

    fn batch(&self) -> usize {
        let leading = (0..).take_while(|axis| !self.problem.axes.contains(axis));
        leading.map(|axis| self.problem.shape[axis]).product()
    }

    /// What is done along one axis of the transform.
    fn kind(&self, axis: usize) -> Kind {
        self.problem.kind.along(axis, &self.problem.axes)
    }

    fn bluestein(&self, axis: usize) -> Option<Bluestein> {
        let (kind, len) = (self.kind(axis), self.problem.shape[axis]);
        let class = Some(Bluestein::new(kind, len)).filter(|class| class.padded <= MOST_PADDED);
        class.filter(|_| largest_prime_factor(kind.period(len)) > LARGEST_OWN_PRIME)
    }

    /// The points in the transforms of one item, with all of their padding.
    fn transformed_points(&self) -> usize {
        let padded =
            |&axis| self.bluestein(axis).map_or(self.problem.shape[axis], |own| own.padded);
        self.problem.axes.iter().map(padded).fold(1, usize::saturating_mul)
    }

    fn carried(&self) -> impl Iterator<Item = usize> {
        let points =
            |axis: &ClassAxis| if let ClassAxis::Carried(len) = *axis { Some(len) } else { None };
        self.axes.iter().filter_map(points)
    }

    /// About the points that the class's kernels compute for this member.
    fn computed_points(&self) -> usize {
        let in_tiles = self.carried().map(|len| len.next_multiple_of(TILE_COLUMNS));
        in_tiles.chain([self.batch()]).fold(self.transformed_points(), usize::saturating_mul)
    }

    /// Declares a length, whose value for this member is `value`.
    fn length(&mut self, value: usize, most: usize) -> Length<'p> {
        self.lengths.push(value);
        self.pipeline.length(&self.lengths.len().to_string(), most)
    }

    /// The number of the class's axis that one of the transform's is.
    fn number(&self, axis: usize) -> usize {
        let is_it = |own: &ClassAxis| matches!(*own, ClassAxis::Transformed(own) if own == axis);
        1 + self.axes.iter().position(is_it).expect("it is transformed")
    }

    fn build(mut self, transform: &Transform) -> Option<Member> {
        let problem = self.problem;
        // The carried axes share the room that the transformed ones leave.
        let room = (ITEM_POINTS / self.transformed_points()).max(1).ilog2();
        let usual = TILE_COLUMNS.max(1 << (room / self.carried().count().max(1) as u32));
        let mut item_points = self.transformed_points();
        // The lengths of the transforms, and those of the two arrays.
        let [mut lens, mut input, mut output] = [(); 3].map(|()| vec![Length::from(1)]);
        for axis in self.axes.clone() {
            let (len, [from, to]) = match axis {
                ClassAxis::Carried(points) => {
                    let most = usual.max(points.next_power_of_two());
                    item_points = item_points.checked_mul(most)?;
                    let len = self.length(points, most);
                    (len, [len; 2])
                }
                ClassAxis::Transformed(axis) => {
                    let points = problem.shape[axis];
                    let class = self.bluestein(axis);
                    // The points that every member has then need no guard.
                    let len = class.map_or(points.into(), |own| {
                        self.length(points - own.too_short(), own.longest() - own.too_short())
                            + own.too_short()
                    });
                    let [mut from, mut to] = bluestein::point_counts(self.kind(axis), len);
                    if transform.load.stored.is_some() {
                        from = self.length(problem.input.shape[axis], from.most());
                    }
                    if transform.conversions.mirrors {
                        to = len;
                    } else if transform.store.kept.is_some() {
                        to = self.length(problem.output.shape[axis], to.most());
                    }
                    (len, [from, to])
                }
            };
            zip([&mut lens, &mut input, &mut output], [len, from, to])
                .for_each(|(all, len)| all.push(len));
        }
        let (batch, longest) = (self.batch(), longest_batch(item_points));
        (input[0], output[0]) = (longest.into(), longest.into());
        if batch > longest || longest == 1 {
            return None;
        }

        let x = self.pipeline.read(self.operand("input", &problem.input, &input)?);
        let y = self.transformed(transform.conversions.before(x), &lens)?;
        let axes = Vec::from_iter(problem.axes.iter().map(|&axis| self.number(axis)));
        let y = y * self.pipeline.parameter("scale");
        let y = transform.conversions.after(y, &axes, lens[*axes.last()?]);
        let y = (0..).zip(&output).fold(y, |y, (axis, &len)| y.fit(axis, len));
        self.pipeline.write(self.operand("output", &problem.output, &output)?, y);
        let Self { pipeline, lengths, tables, .. } = self;
        Some(Member {
            graph: pipeline.graph().ok()?,
            batch: Some(batch),
            lengths,
            parameters: vec![],
            tables,
        })
    }

    /// A packed array of the type of another.
    fn operand(&self, noun: &'static str, like: &Array, shape: &[Length]) -> Option<Operand> {
        let most = Vec::from_iter(shape.iter().map(|len| len.most()));
        let layout = Layout::packed().planar(like.format == Format::Planar);
        let operand =
            Operand::new(noun, &layout, [&most; 2], like.format != Format::Real, like.number);
        Some(Operand { lengths: self.pipeline.lengths_of(shape), ..operand.ok()? })
    }

    /// All the axes of fixed length are transformed together, and each other one by itself.
    fn transformed(&mut self, mut x: Expr<'p>, lens: &[Length<'p>]) -> Option<Expr<'p>> {
        let Problem { ref axes, ref shape, kind, orthogonalize, precision, .. } = *self.problem;
        let (fixed, variable): (Vec<_>, Vec<_>) =
            axes.iter().partition(|&&axis| self.bluestein(axis).is_none());
        let mut groups = Vec::from_iter(variable.chunks(1).chain([&fixed[..]]));
        // The real axis, which is the last one listed, comes first on the way to a spectrum.
        groups.retain(|group| !group.is_empty());
        groups.sort_by_cached_key(|group| (group.last() == axes.last()) == (kind == Kind::Irfft));

        for group in groups {
            let last = group[group.len() - 1];
            let (number, kind) = (self.number(last), self.kind(last));
            x = match self.bluestein(last) {
                Some(class) => {
                    self.tables.push(class.tables(shape[last], precision).ok()?);
                    class.transform(x, (number, lens[number]), orthogonalize)
                }
                None => {
                    let padded = group.iter().fold(x, |x, &axis| {
                        let [points, _] =
                            bluestein::point_counts(self.kind(axis), shape[axis].into());
                        x.fit(self.number(axis) as isize, points)
                    });
                    let numbers = group.iter().map(|&axis| self.number(axis)).collect();
                    padded.scaled_transform(kind, numbers, shape[last], orthogonalize, 1.0)
                }
            };
            self.pipeline.check().ok()?;
        }
        Some(x)
    }
}
