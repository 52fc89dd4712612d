//! A run of transforms, with the formulas around them.

use std::fmt;

use crate::schedule::{Combination, Element, Formula, Lengths, Map, Position};
use crate::{Array, Kind, Number, Role, Slot};

/// What is scheduled as one chain of passes.
#[derive(Clone, Debug)]
pub struct Section {
    /// The shape of every transform; for the real kinds, that of the real array.
    pub shape: Vec<usize>,
    /// Its variable lengths. Points beyond them need not be computed.
    pub lengths: Lengths,
    /// The transformed axes. The real one is the last.
    pub axes: Vec<usize>,
    /// The unnormalised transforms: complex ones, real ones that alternate, one DCT or DST, or
    /// none.
    pub kinds: Vec<Kind>,
    /// Whether a DCT or DST weights its end points.
    pub orthogonalize: bool,
    /// Whether the mean of each line is subtracted before the transforms.
    pub detrends: bool,
    /// What combines the points after them.
    pub reduction: Option<Combination>,
    /// What loads, what lies between each two of all those, and what stores.
    pub links: Vec<Link>,
    /// The axis that counts the graph's batch.
    pub batch: Option<usize>,
}

/// A formula before, between or after the transforms, and the points that it is computed for.
#[derive(Clone, Debug)]
pub struct Link {
    /// The formula.
    pub formula: Formula,
    /// The range of its coordinates.
    pub shape: Vec<usize>,
    /// Where the transform's points lie among those, from the memory's side inwards.
    pub maps: Vec<Map>,
}

impl Section {
    /// The first link.
    pub fn load(&self) -> &Link {
        &self.links[0]
    }

    /// The last link.
    pub fn store(&self) -> &Link {
        &self.links[self.links.len() - 1]
    }

    /// The link before one of its transforms. For the number of transforms, it is the link after
    /// the last.
    pub fn before(&self, transform: usize) -> &Link {
        &self.links[usize::from(self.detrends) + transform]
    }

    /// Whether it needs whole lines in one tile.
    pub(crate) fn combines(&self) -> bool {
        self.detrends || self.reduction.is_some()
    }

    /// The axis whose spectrum is halved, for the two real kinds.
    pub fn real_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| matches!(self.kinds[0], Kind::Rfft | Kind::Irfft))
    }

    /// The shape of the transforms' complex side, if they have one.
    pub fn spectrum_shape(&self) -> Vec<usize> {
        let bins = |(axis, &len)| if Some(axis) == self.real_axis() { len / 2 + 1 } else { len };
        self.shape.iter().enumerate().map(bins).collect()
    }

    /// Everything that it loads or stores.
    pub fn elements(&self) -> impl Iterator<Item = &Element> {
        self.links.iter().flat_map(|link| link.formula.elements())
    }

    /// The same, to be changed.
    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Element> {
        self.links.iter_mut().flat_map(|link| link.formula.elements_mut())
    }

    /// The arrays by which the load and the store are tiled.
    pub(crate) fn main_arrays(&self) -> [Array; 2] {
        let (load, store) = (self.load(), self.store());
        let own = [load.array_of(load.main_load()), store.array_of(store.main_store())];
        // Points that are computed or handed to a callback may come in any order.
        let packed = |link: &Link| Array::packed(&link.shape, true, Number::F32);
        let like = |other: &Option<Array>, link: &Link| match other {
            Some(array) => Array { shape: link.shape.clone(), ..array.clone() },
            None => packed(link),
        };
        [
            own[0].clone().unwrap_or_else(|| like(&own[1], load)),
            own[1].clone().unwrap_or_else(|| like(&own[0], store)),
        ]
    }

    /// The input and the output, as far as they can hold the data between passes: the section may
    /// write to them, and each point has an element of its own there.
    pub(crate) fn usable_buffers(&self) -> [Option<(Slot, Array)>; 2] {
        let (load, store) = (self.load(), self.store());
        let usable = |link: &Link, element: Option<&Element>| {
            let (element, index) = element.map(|element| (element, element.index()))?;
            let is_direct = element.texture.is_none()
                && element.site.guards.is_empty()
                && index.derived().next().is_none()
                && index.start == 0;
            is_direct.then_some((element.slot, link.array_of(Some(element))?))
        };
        let in_place = load.main_load().filter(|from| from.slot.role == Role::Output);
        [usable(load, in_place), usable(store, store.main_store())]
    }
}

/// Its transforms and what is fused with them, in the order in which they are computed.
impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut stages = (self.detrends.then(|| "detrend".to_owned()).into_iter())
            .chain(self.kinds.iter().map(|kind| format!("{kind} along {:?}", self.axes)))
            .chain(self.reduction.iter().map(Combination::to_string));
        let mut words = Vec::new();
        for link in &self.links {
            words.extend(link.formula.words().into_iter().chain(stages.next()));
        }
        f.write_str(&words.join(", "))
    }
}

impl Link {
    /// The load that reaches the most elements; of the caller's arrays, if there is one.
    fn main_load(&self) -> Option<&Element> {
        let reach = |from: &&Element| {
            let index = from.index();
            let lens =
                (0..self.shape.len()).filter(|&axis| index.uses(axis)).map(|axis| self.shape[axis]);
            (from.slot.role != Role::Constant, lens.product::<usize>())
        };
        Vec::from_iter(self.formula.loads()).into_iter().rev().max_by_key(reach)
    }

    /// The store to a texture, which shapes the tile, or else the first.
    fn main_store(&self) -> Option<&Element> {
        self.formula.stores().min_by_key(|to| to.texture.is_none())
    }

    /// An element's array, with the axes of the points.
    fn array_of(&self, element: Option<&Element>) -> Option<Array> {
        let (element, index): (_, Position) = element.map(|element| (element, element.index()))?;
        let stride =
            |axis: usize| if self.shape[axis] > 1 { index.slope(axis).unsigned_abs() } else { 0 };
        let strides = (0..self.shape.len()).map(|axis| stride(axis) as usize).collect();
        Some(Array { shape: self.shape.clone(), strides, ..*element.array })
    }
}
