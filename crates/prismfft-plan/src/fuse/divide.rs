//! Decides which section computes each node.
//!
//! Nodes are taken in order. One that follows a transform is **hosted** by that transform's region
//! if it can be computed from each point as it is stored; the next transform joins the region if it
//! takes all that is left of it. Every other node is **free**: it is computed again wherever it is
//! needed, from arrays in memory. A node goes to a temporary when it is needed outside its region,
//! or is too costly to stay free.
//!
//! A region gets its place in the order of sections with its first store, since until then nothing
//! can depend on it.

use std::collections::BTreeSet;

use super::Budget;
use super::combine::line_of;
use super::cost::Cost;
use super::regions::{Region, Regions};
use crate::numbers::largest_prime_factor;
use crate::pipeline::{Node, Op, Padding, Pointwise, Site, Storage, View};
use crate::schedule::Combination;
use crate::{Graph, Kind, Role};

/// Transforms in one section. Where they share a pass, each adds to one kernel.
const MOST_TRANSFORMS: usize = 8;
/// A node with more loads than this is not computed again for each copy that a view makes of it.
const MOST_REPEATED_LOADS: usize = 4;

enum Placement {
    Free(Cost),
    Hosted(usize),
}

struct Divider<'a> {
    graph: &'a Graph,
    budget: &'a Budget,
    found: Regions,
    placements: Vec<Placement>,
    /// For each node, its uses that are still to come.
    uses: Vec<usize>,
}

/// Divides a graph into regions. If a combination cannot share the pass of a transform, the error
/// is its node.
pub fn divide(graph: &Graph, budget: &Budget) -> Result<Regions, usize> {
    let mut uses = vec![0; graph.nodes.len()];
    graph.nodes.iter().flat_map(|node| &node.args).for_each(|&arg| uses[arg] += 1);
    let found = Regions { regions: vec![], kept_by: vec![None; graph.nodes.len()], order: vec![] };
    let mut divider = Divider { graph, budget, found, placements: vec![], uses };
    let compared = compared_with_their_extremes(graph);
    for (id, node) in graph.nodes.iter().enumerate() {
        node.args.iter().for_each(|&arg| divider.used(arg));
        let placement = match node.op {
            Op::Transform { .. } => Placement::Hosted(divider.transform(id)),
            Op::Combine(Combination::Detrend { axis }) => {
                Placement::Hosted(divider.detrend(id, axis))
            }
            Op::Combine(_) => Placement::Hosted(divider.reduction(id).ok_or(id)?),
            _ => divider
                .host(id)
                .map_or_else(|| Placement::Free(divider.free(id)), Placement::Hosted),
        };
        divider.placements.push(placement);
        match divider.placements[id] {
            _ if matches!(node.op, Op::Output(_)) => divider.store(id),
            Placement::Hosted(region) => divider.found.regions[region].live.push(id),
            Placement::Free(_) => {}
        }
        if compared.contains(&id) {
            divider.store(id);
        }
    }
    let mut unfinished = divider.found.regions.iter().filter(|region| region.transforms.is_empty());
    unfinished.find_map(|region| region.detrend).map_or(Ok(divider.found), Err)
}

/// The computed nodes that are both compared and searched for a maximum or minimum. Two kernels may
/// round differently, so only a temporary makes sure that the extreme equals one of the elements.
fn compared_with_their_extremes(graph: &Graph) -> BTreeSet<usize> {
    // For each node, the one of whose elements its own are copies.
    let mut sources: Vec<usize> = Vec::new();
    let [mut searched, mut compared] = [BTreeSet::new(), BTreeSet::new()];
    for (id, node) in graph.nodes.iter().enumerate() {
        let mut of_args = node.args.iter().map(|&arg| sources[arg]);
        let source = match node.op {
            Op::View(_) => of_args.next(),
            Op::Reduce { with: Pointwise::Max | Pointwise::Min, .. } => {
                of_args.next().inspect(|&source| _ = searched.insert(source))
            }
            Op::Pointwise(Pointwise::Equal | Pointwise::Less) => {
                let [a, b] = [0, 1].map(|arg| sources[node.args[arg]]);
                compared.extend((a == b).then_some(a));
                None
            }
            _ => None,
        };
        sources.push(source.unwrap_or(id));
    }
    searched
        .intersection(&compared)
        .copied()
        .filter(|&id| !graph.nodes[id].args.is_empty())
        .collect()
}

impl Divider<'_> {
    fn node(&self, id: usize) -> &Node {
        &self.graph.nodes[id]
    }

    fn host_of(&self, id: usize) -> Option<usize> {
        if let Placement::Hosted(region) = self.placements[id] { Some(region) } else { None }
    }

    /// Notes that one use of a node has come.
    fn used(&mut self, id: usize) {
        self.uses[id] -= 1;
        if let Some(region) = self.host_of(id).filter(|_| self.uses[id] == 0) {
            self.found.regions[region].live.retain(|&live| live != id);
        }
    }

    /// What a node takes outside its own region.
    fn cost(&self, id: usize) -> Cost {
        let place = |region: usize| self.found.regions[region].place.unwrap_or(usize::MAX);
        match (self.found.kept_by[id], &self.placements[id]) {
            (Some(region), _) | (None, &Placement::Hosted(region)) => {
                Cost::of_temporary(id, place(region))
            }
            (None, Placement::Free(cost)) => cost.clone(),
        }
    }

    /// Has a node written to its output or to a temporary, by its region or by a new one.
    fn store(&mut self, id: usize) {
        if self.found.kept_by[id].is_some() {
            return;
        }
        let host = self.host_of(id);
        let found = &mut self.found;
        let number = host.unwrap_or_else(|| {
            found.regions.push(Region::default());
            found.regions.len() - 1
        });
        let region = &mut found.regions[number];
        region.stores.push(id);
        if !matches!(self.graph.nodes[id].op, Op::Output(_)) {
            region.cost.slots.insert(Role::Scratch.slot(id));
            found.kept_by[id] = Some(number);
        }
        region.place.get_or_insert_with(|| {
            found.order.push(number);
            found.order.len() - 1
        });
    }

    /// Whether a node is a view with over one and a half copies of each element of its argument.
    fn repeats(&self, id: usize) -> bool {
        let node = self.node(id);
        matches!(node.op, Op::View(_)) && node.count() / 3 > self.node(node.args[0]).count() / 2
    }

    /// Makes a free node cheaper, by keeping it or, if that is smaller, what it is copies of.
    fn shrink(&mut self, id: usize) {
        match self.node(id).args.first() {
            Some(&arg) if self.repeats(id) && self.cost(arg).is_reducible() => {
                self.shrink(arg);
                self.placements[id] = Placement::Free(self.cost(arg).then(self.graph, id));
            }
            _ => self.store(id),
        }
    }

    /// Keeps the costliest of these nodes in temporaries until `fits` is content or none is left.
    fn shrink_until(&mut self, nodes: &[usize], fits: impl Fn(&Self) -> bool) {
        while !fits(self) {
            let costs =
                nodes.iter().map(|&id| (id, self.cost(id))).filter(|(_, cost)| cost.is_reducible());
            match costs.max_by_key(|(_, cost)| (cost.slots.len(), cost.instructions())) {
                Some((costliest, _)) => self.shrink(costliest),
                None => return,
            }
        }
    }

    /// Has those of these nodes that are hosted kept in temporaries, unless their region is
    /// `except`.
    fn release(&mut self, nodes: &[usize], except: Option<usize>) {
        for &id in nodes {
            if self.host_of(id).is_some_and(|region| Some(region) != except) {
                self.store(id);
            }
        }
    }

    /// What a free node costs, once its arguments have gone to temporaries as far as they must.
    fn free(&mut self, id: usize) -> Cost {
        let (graph, budget, node) = (self.graph, self.budget, &self.graph.nodes[id]);
        self.release(&node.args, None);
        let cost = |this: &Self| {
            node.args
                .iter()
                .fold(Cost::default(), |sum, &arg| sum.and(&this.cost(arg)))
                .then(graph, id)
        };
        let has_copies = match node.op {
            Op::View(View::Frames { .. }) => true,
            Op::View(View::Pad { padding: Padding::Zero, .. }) => false,
            Op::View(_) => node.count() > self.node(node.args[0]).count(),
            _ => false,
        };
        let stores = usize::from(!matches!(node.op, Op::Output(_)));
        self.shrink_until(&node.args, |this| {
            let cost = cost(this);
            let is_wasteful = this.repeats(id) && cost.loads() > MOST_REPEATED_LOADS;
            cost.fits_in(budget.instructions)
                && cost.slots.len() + stores <= budget.bindings
                && !is_wasteful
                && !(has_copies && cost.is_unrepeatable)
        });
        cost(self)
    }

    /// Returns the transform's region.
    fn transform(&mut self, id: usize) -> usize {
        let arg = self.node(id).args[0];
        if let Some(number) = self.host_of(arg).filter(|&region| self.can_join(region, id)) {
            self.found.regions[number].transforms.push(id);
            return number;
        }
        let (kind, axes, shape) = self.graph.transform(id);
        let tables = self.budget.tables(kind, axes.iter().map(|&axis| shape[axis]));
        self.start(id, Region { transforms: vec![id], tables, ..Region::default() })
    }

    /// Returns the region that it starts, which the transform after it is to join.
    fn detrend(&mut self, id: usize, axis: usize) -> usize {
        let tables = self.budget.tables(Kind::Fft, [self.node(id).shape[axis]]);
        self.start(id, Region { detrend: Some(id), tables, ..Region::default() })
    }

    /// Adds a region that starts with this node, and returns its number.
    fn start(&mut self, id: usize, region: Region) -> usize {
        let (arg, budget, tables) = (self.node(id).args[0], self.budget, region.tables);
        self.release(&[arg], None);
        self.shrink_until(&[arg], |this| {
            let cost = this.cost(arg);
            cost.fits_in(budget.instructions) && cost.slots.len() + tables < budget.bindings
        });
        self.found.regions.push(Region { cost: self.cost(arg), ..region });
        self.found.regions.len() - 1
    }

    /// Adds a combination to the region of its argument, if that can take it.
    fn reduction(&mut self, id: usize) -> Option<usize> {
        let (node, budget) = (&self.graph.nodes[id], self.budget);
        let number = self.host_of(node.args[0])?;
        let region = &mut self.found.regions[number];
        let (axis, _) = line_of(self.graph, *region.transforms.last()?, budget)?;
        let is_suited = match node.op {
            Op::Combine(Combination::Banded { axis: own, .. }) => {
                region.tables = Budget::MOST_TABLES;
                own == axis && region.cost.slots.len() + region.tables < budget.bindings
            }
            Op::Combine(Combination::OverlapAdd { axis: own, .. }) => own + 1 == axis,
            _ => node.shape[axis] == self.graph.nodes[node.args[0]].shape[axis],
        };
        let can_be_extended = region.can_be_extended();
        region.reduction = Some(id);
        (is_suited && can_be_extended).then_some(number)
    }

    /// Whether a transform can start with the pass on which a region's last one ends.
    fn can_join(&self, number: usize, id: usize) -> bool {
        let region = &self.found.regions[number];
        let Some(&last) = region.transforms.last() else {
            let detrended = line_of(self.graph, id, self.budget)
                .map(|(axis, _)| Op::Combine(Combination::Detrend { axis }));
            return region.detrend.map(|each| &self.node(each).op) == detrended.as_ref()
                && match self.graph.transform(id).0 {
                    Kind::Rfft => region.detrend.is_some_and(|each| !self.node(each).complex),
                    kind => kind == Kind::Fft,
                }
                && region.can_be_extended();
        };
        let [(last_kind, last_axes, last_shape), (kind, axes, shape)] =
            [last, id].map(|each| self.graph.transform(each));
        let is_opposite = match (last_kind, kind) {
            (Kind::Fft | Kind::Ifft, Kind::Fft | Kind::Ifft) => true,
            (Kind::Rfft, Kind::Irfft) | (Kind::Irfft, Kind::Rfft) => {
                last_axes.last() == axes.last()
            }
            _ => false,
        };
        let fits =
            |&axis: &usize| largest_prime_factor(shape[axis]) <= self.budget.largest_joined_prime;
        is_opposite
            && shape == last_shape
            && axes.len() == last_axes.len()
            && axes.iter().all(|axis| last_axes.contains(axis) && fits(axis))
            && region.can_be_extended()
            && region.transforms.len() < MOST_TRANSFORMS
    }

    /// Adds a node to the region of one of its arguments, if any can take it.
    fn host(&mut self, id: usize) -> Option<usize> {
        let args = &self.graph.nodes[id].args;
        let mut hosts = Vec::from_iter(args.iter().filter_map(|&arg| self.host_of(arg)));
        // One that has nothing else to store can go on to another transform.
        hosts.sort_by_cached_key(|&number| {
            let region = &self.found.regions[number];
            (region.is_only_needed_here(), region.place.unwrap_or(usize::MAX), number)
        });
        let as_loads = |arg: usize| Cost::of_temporary(arg, usize::MAX);
        let number =
            hosts.into_iter().rev().filter(|&number| self.suits(number, id)).find(|&number| {
                self.has_room(number, id, |arg| self.cost(arg))
                    || self.has_room(number, id, as_loads)
            })?;
        self.release(args, Some(number));
        let others =
            Vec::from_iter(args.iter().copied().filter(|&arg| self.host_of(arg) != Some(number)));
        self.shrink_until(&others, |this| this.has_room(number, id, |arg| this.cost(arg)));

        let cost = self.cost_with(number, id, |arg| self.cost(arg));
        let region = &mut self.found.regions[number];
        region.cost = cost;
        region.views.extend(matches!(self.graph.nodes[id].op, Op::View(_)).then_some(id));
        Some(number)
    }

    /// Whether a node can be computed from each point of a region as that is stored.
    fn suits(&self, number: usize, id: usize) -> bool {
        let (region, node) = (&self.found.regions[number], self.node(id));
        match node.op {
            Op::Pointwise(_) | Op::Call(_) => true,
            _ if region.transforms.is_empty() => false,
            Op::View(ref view) => {
                let from = &self.node(node.args[0]).shape;
                region.is_only_needed_here()
                    && view.destination(Site::everywhere(from.len()), from, &node.shape).is_some()
            }
            Op::Output(output) => match self.graph.outputs[output].storage {
                Storage::Texture(texture) => {
                    let channels =
                        texture.axes(node.shape.len())[3].filter(|&axis| node.shape[axis] > 1);
                    !region.stores.iter().any(|&store| self.is_texture(store))
                        && channels.is_none_or(|axis| self.is_carried(region, axis))
                }
                _ => true,
            },
            _ => false,
        }
    }

    fn is_texture(&self, id: usize) -> bool {
        matches!(self.node(id).op, Op::Output(n) if matches!(self.graph.outputs[n].storage, Storage::Texture(_)))
    }

    /// Whether an axis of a region's stores is left alone by all that it does.
    fn is_carried(&self, region: &Region, axis: usize) -> bool {
        let before = |axis, &id: &usize| match &self.node(id).op {
            Op::View(view) => view.carried(axis),
            _ => None,
        };
        let source = region.views.iter().rev().try_fold(axis, before);
        let is_combined =
            |axis, id| matches!(&self.node(id).op, Op::Combine(own) if own.axis() == axis);
        source.is_some_and(|axis| {
            !self.graph.transform(region.transforms[0]).1.contains(&axis)
                && region.reduction.is_none_or(|id| !is_combined(axis, id))
        })
    }

    /// What a region takes with a node, given what the arguments from outside it take.
    fn cost_with(&self, number: usize, id: usize, cost_of: impl Fn(usize) -> Cost) -> Cost {
        let others = self.node(id).args.iter().filter(|&&arg| self.host_of(arg) != Some(number));
        let own = self.found.regions[number].cost.clone();
        others.fold(own, |sum, &arg| sum.and(&cost_of(arg))).then(self.graph, id)
    }

    /// Whether a region stays within the budget with a node, and needs no later section for it.
    fn has_room(&self, number: usize, id: usize, cost_of: impl Fn(usize) -> Cost) -> bool {
        let (region, cost) = (&self.found.regions[number], self.cost_with(number, id, cost_of));
        // Each node that is still needed may yet take a temporary.
        let unkept = region.live.iter().filter(|&&live| self.found.kept_by[live].is_none()).count();
        let stores = unkept + usize::from(!matches!(self.node(id).op, Op::Output(_)));
        cost.fits_in(self.budget.instructions)
            && cost.slots.len() + stores + region.tables <= self.budget.bindings
            && region.place.is_none_or(|place| cost.after.is_none_or(|after| after < place))
    }
}
