//! Writes out a region's nodes as formulas.

use std::collections::HashMap;
use std::sync::Arc;

use super::regions::Regions;
use super::{Link, Section};
use crate::array::{aligned_row, packed_strides};
use crate::pipeline::{Op, Operand, Padding, Pointwise, Site, Storage, View};
use crate::schedule::{Derived, Element, Formula, Map, Term};
use crate::{Array, Graph, Role, Slot};

/// The section of a region. `batch_axes` has one entry for each node.
pub fn section(
    graph: &Graph,
    regions: &Regions,
    number: usize,
    batch_axes: &[Option<usize>],
    has_maps: bool,
) -> Section {
    let region = &regions.regions[number];
    let writer = || FormulaWriter {
        graph,
        regions,
        number,
        formula: Formula::default(),
        known: HashMap::new(),
    };
    let Some(&first) = region.transforms.first() else {
        let (store, shape) = (region.stores[0], graph.nodes[region.stores[0]].shape.clone());
        let links = vec![writer().load(store, &[]), writer().copy_to(store)];
        return Section {
            shape,
            lengths: graph.nodes[store].lengths.clone(),
            axes: vec![],
            kinds: vec![],
            orthogonalize: false,
            detrends: false,
            reduction: None,
            links,
            batch: batch_axes[store],
        };
    };
    let (_, axes, shape) = graph.transform(first);
    let mapped = if has_maps { axes } else { &[] };
    let loads = region
        .stages()
        .map(|id| writer().load(graph.nodes[id].args[0], if id == first { mapped } else { &[] }));
    let reduction = region.reduction.and_then(|id| match &graph.nodes[id].op {
        Op::Combine(combination) => Some(combination.clone()),
        _ => None,
    });
    Section {
        shape: shape.to_vec(),
        lengths: graph.nodes[region.stages().next().unwrap_or(first)].lengths.clone(),
        axes: axes.to_vec(),
        kinds: region.transforms.iter().map(|&transform| graph.transform(transform).0).collect(),
        orthogonalize: matches!(graph.nodes[first].op, Op::Transform { orthogonalize: true, .. }),
        detrends: region.detrend.is_some(),
        links: loads
            .chain([writer().store(if reduction.is_some() { &[] } else { mapped })])
            .collect(),
        reduction,
        batch: batch_axes[first],
    }
}

/// One formula under construction.
struct FormulaWriter<'a> {
    graph: &'a Graph,
    regions: &'a Regions,
    number: usize,
    formula: Formula,
    known: HashMap<(usize, Site), usize>,
}

impl FormulaWriter<'_> {
    /// Computes a node. Padding and rolls along `mapped` axes become maps, if they come last.
    fn load(mut self, mut id: usize, mapped: &[usize]) -> Link {
        let mut maps = Vec::new();
        while let Op::View(View::Pad { axis, before, padding }) = self.graph.nodes[id].op
            && matches!(padding, Padding::Zero | Padding::Wrap)
            && mapped.contains(&axis)
            && !self.is_loaded(id)
        {
            id = self.graph.nodes[id].args[0];
            let len = self.graph.nodes[id].shape[axis];
            maps.push(match padding {
                Padding::Zero => Map::Crop { axis, start: before, len },
                _ => Map::Roll { axis, len, by: (len - before % len) % len },
            });
        }
        maps.reverse();
        let shape = self.graph.nodes[id].shape.clone();
        self.value(id, Site::everywhere(shape.len()));
        Link { formula: self.formula, shape, maps }
    }

    /// Stores a node that the load has computed.
    fn copy_to(mut self, id: usize) -> Link {
        let node = &self.graph.nodes[id];
        let point = self.push(Term::Point(1.0), id);
        self.write(id, point, Site::everywhere(node.shape.len()));
        Link { formula: self.formula, shape: node.shape.clone(), maps: vec![] }
    }

    /// Computes and writes the region's stores. Slices and rolls along `mapped` axes become maps,
    /// if they are the first views.
    fn store(mut self, mapped: &[usize]) -> Link {
        let (nodes, region) = (&self.graph.nodes, &self.regions.regions[self.number]);
        let last = region.stages().last().expect("the region has a transform");
        let (mut shape, mut maps) = (&nodes[last].shape, vec![]);
        let mut views = region.views.iter().map(|&id| &nodes[id]).peekable();
        while let Some(map) = views.peek().and_then(|node| store_map(&node.op, &node.shape))
            && map.axis().is_some_and(|axis| mapped.contains(&axis))
        {
            maps.insert(0, map);
            shape = views.next().map_or(shape, |node| &node.shape);
        }
        let site = views.fold(Site::everywhere(shape.len()), |site, node| {
            let Op::View(view) = &node.op else { unreachable!("it is a view") };
            let moved = view.destination(site, &nodes[node.args[0]].shape, &node.shape);
            moved.expect("a view is hosted only if it has one")
        });
        for &id in &region.stores {
            let value = self.value(id, site.clone());
            self.write(id, value, site.clone());
        }
        Link { formula: self.formula, shape: shape.clone(), maps }
    }

    fn write(&mut self, id: usize, value: usize, site: Site) {
        let element = match self.graph.nodes[id].op {
            Op::Output(number) if self.graph.outputs[number].storage == Storage::Callback => return,
            Op::Output(number) => {
                of_operand(Role::Output.slot(number), &self.graph.outputs[number], site)
            }
            _ => self.of_temporary(id, site),
        };
        self.push(Term::Store(element, value), id);
    }

    /// Whether an earlier section has kept a node in a temporary.
    fn is_loaded(&self, id: usize) -> bool {
        let place = |region: usize| self.regions.regions[region].place;
        self.regions.kept_by[id].is_some_and(|region| place(region) < place(self.number))
    }

    /// The term for a node's element.
    fn value(&mut self, id: usize, site: Site) -> usize {
        if let Some(&term) = self.known.get(&(id, site.clone())) {
            return term;
        }
        let term = self.new_value(id, site.clone());
        self.known.insert((id, site), term);
        term
    }

    fn new_value(&mut self, id: usize, site: Site) -> usize {
        let (graph, node) = (self.graph, &self.graph.nodes[id]);
        let term = match node.op {
            _ if self.is_loaded(id) => Term::Load(self.of_temporary(id, site)),
            Op::Input(number) => {
                let slot = if graph.in_place { Slot::OUTPUT } else { Role::Input.slot(number) };
                Term::Load(of_operand(slot, &graph.inputs[number], site))
            }
            Op::Constant(number) => {
                let array = graph.constants[number].array(graph.precision);
                Term::Load(Element { site, ..Element::direct(Role::Constant.slot(number), array) })
            }
            Op::Parameter(number) => Term::Parameter(number),
            Op::Scalar(_) => Term::Scalar(node.op.as_scalar().unwrap_or_default()),
            Op::Coordinate => Term::Coordinate(site.at[0].clone()),
            Op::Squares { start, step, ref modulus } => {
                let of = site.at[0].clone() * step + start;
                Term::Coordinate(Derived::Square(of, modulus.clone()).into())
            }
            Op::Length(ref length) => Term::Coordinate(length.clone()),
            Op::Transform { factor, .. } => Term::Point(f64::from_bits(factor)),
            Op::Combine(_) => Term::Point(1.0),
            Op::Pointwise(function) => Term::Apply(
                function,
                node.args.iter().map(|&arg| self.value(arg, site.clone())).collect(),
            ),
            Op::Call(ref callback) => {
                let value = node.args.first().map(|&arg| self.value(arg, site.clone()));
                Term::Call(callback.clone(), value, site)
            }
            Op::View(ref view) => {
                let (earlier, arg) = (site.guards.len(), node.args[0]);
                let source = view.source(site, &graph.nodes[arg].shape);
                let (guards, value) = (source.guards[earlier..].to_vec(), self.value(arg, source));
                if guards.is_empty() || self.formula.vanishes(value) {
                    return value;
                }
                Term::Masked(value, guards)
            }
            Op::Reduce { axis, with } => {
                let (arg, left) = (node.args[0], node.shape[axis]);
                let terms = (0..graph.nodes[arg].shape[axis]).step_by(left).map(|distance| {
                    let mut site = site.clone();
                    site.at[axis] = site.at[axis].clone() + distance as i64;
                    self.value(arg, site)
                });
                let terms = Vec::from_iter(terms);
                return self.pairwise(with, &terms, id);
            }
            Op::Output(_) => return self.value(node.args[0], site),
            Op::Banded { .. } | Op::OverlapAdd { .. } | Op::Detrend { .. } => {
                unreachable!("these have been expanded")
            }
        };
        self.push(term, id)
    }

    fn pairwise(&mut self, with: Pointwise, terms: &[usize], id: usize) -> usize {
        if let [only] = *terms {
            return only;
        }
        let halves = terms.chunks(terms.len().div_ceil(2));
        let args = halves.map(|half| self.pairwise(with, half, id)).collect();
        self.push(Term::Apply(with, args), id)
    }

    fn push(&mut self, term: Term, id: usize) -> usize {
        self.formula.terms.push((term, self.graph.nodes[id].complex));
        self.formula.terms.len() - 1
    }

    /// A temporary has its node's number until all sections are known.
    fn of_temporary(&self, id: usize, site: Site) -> Element {
        let node = &self.graph.nodes[id];
        let mut room = node.shape.clone();
        let is_fixed = !node.lengths.contains_key(&room.len().wrapping_sub(1));
        room.last_mut().into_iter().filter(|_| is_fixed).for_each(|row| *row = aligned_row(*row));
        let strides = packed_strides(&room, (0..room.len()).rev());
        let array = Array {
            strides,
            ..Array::packed(&node.shape, node.complex, self.graph.precision.into())
        };
        Element {
            site: site.within(&node.lengths),
            lengths: node.lengths.clone(),
            ..Element::direct(Role::Scratch.slot(id), array)
        }
    }
}

fn of_operand(slot: Slot, operand: &Operand, site: Site) -> Element {
    let quoted = operand.name.as_ref().map(|name| format!("{name:?}"));
    let name = quoted.or((operand.noun == "filter").then(|| "filter".to_owned())).map(Arc::from);
    let texture =
        if let Storage::Texture(texture) = operand.storage { Some(texture) } else { None };
    let (site, lengths) = (site.within(&operand.lengths), operand.lengths.clone());
    Element { name, texture, lengths, site, ..Element::direct(slot, operand.array.clone()) }
}

/// The map through which a store does what a hosted view does, if there is one.
fn store_map(op: &Op, shape: &[usize]) -> Option<Map> {
    match *op {
        Op::View(View::Slice { axis, start, step: 1 }) => {
            Some(Map::Crop { axis, start, len: shape[axis] })
        }
        Op::View(View::Pad { axis, before, .. }) => {
            Some(Map::Roll { axis, len: shape[axis], by: before })
        }
        _ => None,
    }
}
