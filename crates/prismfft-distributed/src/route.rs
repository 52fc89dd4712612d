//! The search for the fields through which an array travels.
//!
//! An axis can be transformed where every brick holds all of it. The input and output fields serve
//! for some axes, and each of the others needs a stop in between. Slabs cut along x, for example,
//! transform y and z, and then become slabs cut along y to transform x.

use std::collections::HashMap;

use indexmap::IndexMap;
use prismfft_plan::Kind;

use crate::Place;
use crate::bounds::Bounds;
use crate::subarray::Holding;
use crate::task::Task;

/// The width of the beam search: how many unfinished routes are followed further. Only a transform
/// over more than three axes has that many.
const BEAM_WIDTH: usize = 32;

/// A field without its layouts.
pub(crate) type Distribution = Vec<(Place, Bounds)>;

pub(crate) fn distribution_of(holdings: &[Holding]) -> Distribution {
    holdings.iter().map(|holding| (holding.place, holding.subarray.bounds.clone())).collect()
}

/// A field, and the axes that are transformed there.
#[derive(Clone)]
pub(crate) struct Stop {
    pub distribution: Distribution,
    pub axes: Vec<usize>,
}

impl Stop {
    /// The field once its axes are transformed.
    pub fn results(&self, task: &Task) -> Distribution {
        self.distribution
            .iter()
            .map(|(place, bounds)| (*place, task.after(&self.axes, bounds)))
            .collect()
    }
}

/// The bytes of an exchange that leave their device. Less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Traffic {
    /// The most that one device sends or receives, which sets the time.
    pub busiest: u64,
    pub total: u64,
}

impl Traffic {
    pub fn between(from: &Distribution, to: &Distribution, element_bytes: usize) -> Self {
        let mut places: HashMap<Place, [Vec<&Bounds>; 2]> = HashMap::new();
        for (side, distribution) in [from, to].into_iter().enumerate() {
            for (place, bounds) in distribution {
                places.entry(*place).or_default()[side].push(bounds);
            }
        }
        let mut traffic = Self::default();
        for [old, new] in places.values() {
            let kept: usize = old.iter().flat_map(|a| new.iter().map(|b| a.overlap(b))).sum();
            let [sent, received] = [old, new].map(|boxes| {
                let held: usize = boxes.iter().map(|bounds| bounds.count()).sum();
                ((held - kept) * element_bytes) as u64
            });
            traffic.busiest = traffic.busiest.max(sent.max(received));
            traffic.total += sent;
        }
        traffic
    }
}

/// The cheapest stops from `input`, which is the first, to `output` or else to wherever they end.
pub(crate) fn find(task: &Task, input: Distribution, output: Option<&Distribution>) -> Vec<Stop> {
    let pending = task.problem.axes.clone();
    let start = Route { task, stops: vec![], pending, traffic: Traffic::default() };
    let (mut open, mut finished) = (vec![start.visiting(input)], Vec::new());
    while !open.is_empty() {
        open.retain(|route| route.finished(output).map(|route| finished.push(route)).is_none());
        open.sort_by_key(|route| route.traffic);
        open = open.iter().take(BEAM_WIDTH).flat_map(|route| route.onward(output)).collect();
    }
    let best = finished.into_iter().min_by_key(|route| route.traffic);
    best.expect("making all pending axes whole ends any route").stops
}

#[derive(Clone)]
struct Route<'a> {
    task: &'a Task,
    stops: Vec<Stop>,
    /// The axes that no stop has transformed.
    pending: Vec<usize>,
    /// Summed over its exchanges.
    traffic: Traffic,
}

impl Route<'_> {
    /// This route with one more stop, which transforms every axis that it can.
    fn visiting(&self, distribution: Distribution) -> Self {
        let mut route = self.moved_to(&distribution);
        let axes = self.ready(whole_axes(&distribution, &self.pending, self.shape()));
        route.pending.retain(|axis| !axes.contains(axis));
        route.stops.push(Stop { distribution, axes });
        route
    }

    /// This route with the traffic of one more exchange.
    fn moved_to(&self, distribution: &Distribution) -> Self {
        let mut route = self.clone();
        if let Some(last) = self.stops.last() {
            let element_bytes = self.task.array(&self.pending).element_bytes();
            let traffic = Traffic::between(&last.results(self.task), distribution, element_bytes);
            route.traffic.busiest += traffic.busiest;
            route.traffic.total += traffic.total;
        }
        route
    }

    fn shape(&self) -> &[usize] {
        &self.task.array(&self.pending).shape
    }

    /// Those of some whole axes that may be transformed now. The real axis comes first in an `rfft`,
    /// and last in an `irfft`.
    fn ready(&self, mut axes: Vec<usize>) -> Vec<usize> {
        match (self.task.problem.kind, self.task.real_axis_in(&self.pending)) {
            (Kind::Rfft, Some(real)) if !axes.contains(&real) => axes.clear(),
            (Kind::Irfft, Some(real)) if axes != self.pending => axes.retain(|&axis| axis != real),
            _ => {}
        }
        axes
    }

    /// The pending axes that the output field cannot transform.
    fn needing_a_stop(&self, output: Option<&Distribution>) -> Vec<usize> {
        let shape = &self.task.problem.output.shape;
        let whole = output.map_or(vec![], |output| whole_axes(output, &self.pending, shape));
        self.pending.iter().copied().filter(|axis| !whole.contains(axis)).collect()
    }

    /// This route up to the output, if it needs no other stop.
    fn finished(&self, output: Option<&Distribution>) -> Option<Self> {
        self.needing_a_stop(output).is_empty().then(|| match output {
            Some(output) if self.pending.is_empty() => self.moved_to(output),
            Some(output) => {
                let before =
                    |(place, bounds): &_| (*place, self.task.before(&self.pending, bounds));
                self.visiting(output.iter().map(before).collect())
            }
            None => self.clone(),
        })
    }

    /// This route with each candidate for its next stop: one that makes all pending axes whole, those
    /// that the output cannot transform, or a single one.
    fn onward(&self, output: Option<&Distribution>) -> Vec<Self> {
        let distribution = self.stops[self.stops.len() - 1].results(self.task);
        let singles = self.pending.iter().map(|&axis| vec![axis]);
        let mut groups = vec![self.pending.clone(), self.needing_a_stop(output)];
        groups.extend(singles);
        groups.dedup();
        let distributions =
            groups.iter().flat_map(|axes| regroupings(&distribution, axes, self.shape()));
        let routes = distributions.map(|distribution| self.visiting(distribution));
        routes.filter(|route| route.pending != self.pending).collect()
    }
}

/// Those of `axes` that no brick cuts.
pub(crate) fn whole_axes(
    distribution: &Distribution,
    axes: &[usize],
    shape: &[usize],
) -> Vec<usize> {
    let filled =
        || distribution.iter().map(|(_, bounds)| bounds).filter(|bounds| bounds.count() > 0);
    let is_whole = |&axis: &usize| filled().all(|bounds| bounds.len(axis) == shape[axis]);
    axes.iter().copied().filter(is_whole).collect()
}

/// Fields on the same places in which `axes` are whole.
///
/// Bricks that together span those axes form a team, which divides its box again along one or two
/// of the other axes. So data moves only within a team, such as a row of a grid of pencils.
fn regroupings(distribution: &Distribution, axes: &[usize], shape: &[usize]) -> Vec<Distribution> {
    let teams = teams(distribution, axes, shape);
    let regroup = |share_out: &dyn Fn(&Bounds, usize) -> Vec<Bounds>| {
        let mut distribution = distribution.clone();
        for (bounds, members) in &teams {
            for (&member, share) in members.iter().zip(share_out(bounds, members.len())) {
                distribution[member].1 = share;
            }
        }
        distribution
    };
    let others: Vec<usize> =
        (0..shape.len()).filter(|axis| shape[*axis] > 1 && !axes.contains(axis)).collect();
    if others.is_empty() {
        // No axis is left to cut, so the first member takes the whole box and the others nothing.
        let share =
            |all: &Bounds, member| if member == 0 { all.clone() } else { all.with(0, 0..0) };
        return vec![regroup(&|all, members| (0..members).map(|each| share(all, each)).collect())];
    }
    let slabs = others.iter().map(|&axis| regroup(&|all, members| all.slabs(axis, members)));
    let pairs = others.windows(2).map(|pair| [pair[0], pair[1]]);
    slabs.chain(pairs.map(|pair| regroup(&|all, members| all.pencils(pair, members)))).collect()
}

/// Each team's box and members. Bricks that are not in rows along `axes` are all one team.
fn teams(
    distribution: &Distribution,
    axes: &[usize],
    shape: &[usize],
) -> IndexMap<Bounds, Vec<usize>> {
    let mut teams: IndexMap<Bounds, Vec<usize>> = IndexMap::new();
    for (member, (_, bounds)) in distribution.iter().enumerate() {
        let widened = axes.iter().fold(bounds.clone(), |all, &axis| all.with(axis, 0..shape[axis]));
        teams.entry(widened).or_default().push(member);
    }
    let held =
        |members: &[usize]| members.iter().map(|&each| distribution[each].1.count()).sum::<usize>();
    match teams.iter().all(|(bounds, members)| held(members) == bounds.count()) {
        true => teams,
        false => [(Bounds::whole(shape), (0..distribution.len()).collect())].into(),
    }
}
