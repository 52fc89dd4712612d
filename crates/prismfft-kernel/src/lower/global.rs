//! Loads and stores the elements of arrays in buffers and textures.

use std::cell::RefCell;

use prismfft_plan::schedule::{self, Formula, Pass, Side};
use prismfft_plan::{Format, Slot};

use super::Context;
use super::position::{Locator, Spot, is_inside};
use super::texture;
use super::tile::Place;
use crate::build::{Complex, Element, Elementary, Index};
use crate::ir::{Scalar, Space};

/// What one formula of a pass reaches in global memory.
pub struct Global<'b> {
    pub context: &'b Context,
    pass: &'b Pass,
    pub formula: &'b Formula,
    /// The axis along which neighbouring reals are packed into points.
    pub packed_axis: Option<usize>,
    /// The stores that have not been made yet.
    waiting: RefCell<Vec<Waiting<'b>>>,
}

/// An element, and the value that it is to get.
pub struct Waiting<'b> {
    pub element: &'b schedule::Element,
    pub spot: Spot<'b>,
    pub value: Complex<'b>,
}

impl<'b> Global<'b> {
    pub fn new(
        context: &'b Context,
        pass: &'b Pass,
        formula: &'b Formula,
        packed_axis: Option<usize>,
    ) -> Self {
        Self { context, pass, formula, packed_axis, waiting: RefCell::default() }
    }

    /// One end of a pass.
    pub fn at(context: &'b Context, pass: &'b Pass, side: Side) -> Self {
        let access = pass.access(side);
        Self::new(context, pass, &access.formula, access.packed_axis())
    }

    /// Where a place in the tile at `origin` lies at one end of the pass, unless it is past the edge.
    pub fn spot(&self, side: Side, origin: &[Index<'b>], place: &Place<'b>) -> Spot<'b> {
        let builder = &self.context.builder;
        let mut at = vec![builder.index(0); self.pass.access(side).view.strides.len()];
        let mut inside = builder.always();
        for (number, dim) in self.pass.dims.iter().enumerate() {
            let (digit, position) = (dim.digit(side), origin[number] + place.at[number]);
            at[dim.axis] = at[dim.axis] + position * digit.weight;
            if number == 0 {
                inside = match self.pass.tiling.columns[0] {
                    1 => position.less_than(builder.items()),
                    items => place.at[0].less_than(origin[0].count_below(builder.items(), items)),
                };
            } else if !dim.transformed {
                inside = inside & is_inside(self.context, self.pass, (side, number), position);
            }
        }
        Spot { at, guard: inside & place.owned & place.exists }
    }

    pub fn locator<'a>(&self, spot: &'a Spot<'b>) -> Locator<'a, 'b> {
        Locator { context: self.context, pass: self.pass, spot, packed_axis: self.packed_axis }
    }

    /// Whether the two reals of a point lie in one pair of this array.
    pub fn pairs_reals(&self, element: &schedule::Element) -> bool {
        element.array.format == Format::Real && self.context.in_pairs[element.slot] == Some(true)
    }

    /// The pair that holds an element or, in a slot of single numbers, its real and imaginary part.
    fn locate(
        &self,
        element: &schedule::Element,
        spot: &Spot<'b>,
        written: bool,
    ) -> Vec<Element<'b>> {
        let locator = self.locator(spot);
        let number = locator.number(element);
        let pairs = self.context.in_pairs[element.slot] == Some(true);
        let guard = spot.guard & locator.holds(&element.site.guards);
        let at = |slot: Slot, index| {
            let memory = self.context.bound(
                Space::Slot(slot),
                Scalar::Number(element.array.number),
                pairs,
                written,
            );
            Element { memory, index: index + self.context.builder.offset(memory), guard }
        };
        match (element.array.format, pairs) {
            (Format::Real, true) => vec![at(element.slot, number.div_rem(2).0)],
            (Format::Real, false) | (Format::Interleaved, true) => vec![at(element.slot, number)],
            (Format::Interleaved, false) => {
                vec![at(element.slot, number * 2), at(element.slot, number * 2 + 1)]
            }
            (Format::Planar, _) => {
                vec![at(element.slot, number), at(element.slot.imaginary(), number)]
            }
        }
    }

    pub fn load(&self, element: &schedule::Element, spot: &Spot<'b>) -> Complex<'b> {
        if element.texture.is_some() {
            return texture::load(self.locator(spot), element);
        }
        match self.locate(element, spot, false)[..] {
            // Two neighbouring reals ask for the same pair, which is then loaded once.
            [pair] if self.pairs_reals(element) => {
                pair.load_pair().part_at(self.locator(spot).in_run(&element.index()))
            }
            [pair] if element.array.format == Format::Interleaved => pair.load_pair(),
            [re, im] => Complex::new(re.load(), im.load()),
            ref real => Complex::from_real(real[0].load()),
        }
    }

    /// Stores an element at the next [`flush`](Self::flush). Where reals are paired, it stores both.
    pub fn store(&self, element: &'b schedule::Element, spot: &Spot<'b>, value: Complex<'b>) {
        self.waiting.borrow_mut().push(Waiting { element, spot: spot.clone(), value });
    }

    /// Makes the stores that are waiting for this many points, of which `channels` in a row share
    /// their texels.
    pub fn flush(&self, channels: usize, points: usize) {
        let (texels, others): (Vec<_>, Vec<_>) =
            self.waiting.take().into_iter().partition(|store| store.element.texture.is_some());
        for of_point in texels.chunks((texels.len() * channels / points).max(1)) {
            texture::store(self, of_point, channels);
        }
        for Waiting { element, spot, value } in others {
            let whole = |part| match element.array.number.range() {
                Some(_) => Elementary(self.context.precision).nearest(part, element.array.number),
                None => part,
            };
            let x = Complex::new(whole(value.re), whole(value.im));
            match self.locate(element, &spot, true)[..] {
                [pair] if self.context.in_pairs[element.slot] == Some(true) => pair.store_pair(x),
                ref parts => parts.iter().zip([x.re, x.im]).for_each(|(part, x)| part.store(x)),
            }
        }
    }
}
