//! Loads and stores points of an array in global memory.

use prismfft_plan::schedule::{Access, Pass, Side, View};
use prismfft_plan::{Format, Slot};

use super::Context;
use super::texture::Texture;
use super::tile::Place;
use crate::build::{Complex, Condition, Element, Index};
use crate::ir::{Scalar, Space};

/// One end of a pass.
pub struct Global<'b> {
    pub context: &'b Context,
    pass: &'b Pass,
    pub side: Side,
    /// Whether the slot is declared as an array of pairs.
    pub pairs: bool,
    /// What takes the place of the slot's buffer.
    pub texture: Option<Texture<'b>>,
}

/// A coordinate along every axis of an array, for the threads that satisfy a condition.
#[derive(Clone)]
pub struct Spot<'b> {
    pub at: Vec<Index<'b>>,
    pub guard: Condition<'b>,
}

impl<'b> Spot<'b> {
    pub fn moved(&self, axis: usize, position: Index<'b>, exists: Condition<'b>) -> Self {
        let mut at = self.at.clone();
        at[axis] = position;
        Self { at, guard: self.guard & exists }
    }

    /// A position in the whole array, though a dispatch may take only a part of the batch.
    pub fn coordinate(&self, axis: usize) -> Index<'b> {
        let position = self.at[axis];
        if axis == 0 { position + position.builder().first_item() } else { position }
    }
}

impl<'b> Global<'b> {
    pub fn new(context: &'b Context, pass: &'b Pass, side: Side) -> Self {
        // A slot has one type in a kernel, so both ends must agree if they share it.
        let slot = pass.access(side).view.slot;
        let ends = [&pass.load, &pass.store].into_iter();
        let pairs = ends.filter(|end| end.view.slot == slot).all(|end| end.moves_pairs());
        Self { context, pass, side, pairs, texture: Texture::of(context, pass.access(side)) }
    }

    pub fn access(&self) -> &'b Access {
        self.pass.access(self.side)
    }

    fn view(&self) -> &'b View {
        &self.access().view
    }

    /// The axis along which reals are moved two at a time.
    pub fn paired_axis(&self) -> Option<usize> {
        self.access().paired_axis().filter(|_| self.pairs)
    }

    /// Where a place in the tile at `origin` lies in the array, unless it is past the edge.
    pub fn spot(&self, origin: &[Index<'b>], place: &Place<'b>) -> Spot<'b> {
        let builder = &self.context.builder;
        let mut at = vec![builder.index(0); self.view().strides.len()];
        let mut inside = builder.always();
        for (number, dim) in self.pass.dims.iter().enumerate() {
            let (digit, position) = (dim.digit(self.side), origin[number] + place.at[number]);
            at[dim.axis] = at[dim.axis] + position * digit.weight;
            if number == 0 {
                inside = match self.pass.tiling.columns[0] {
                    1 => position.less_than(builder.items()),
                    items => place.at[0].less_than(origin[0].count_below(builder.items(), items)),
                };
            } else if !dim.transformed {
                inside = inside & position.is_below(digit.len);
            }
        }
        Spot { at, guard: inside & place.owned & place.exists }
    }

    /// The number of the array element at `spot`, counting from the start of the slot's footprint.
    fn number(&self, spot: &Spot<'b>) -> Index<'b> {
        let view = self.view();
        let start = self.context.builder.index(view.start);
        spot.at.iter().zip(&view.strides).fold(start, |sum, (&at, &stride)| sum + at * stride)
    }

    fn element(&self, slot: Slot, index: Index<'b>, guard: Condition<'b>) -> Element<'b> {
        let written = self.side == Side::Store;
        let scalar =
            self.view().sample.map_or(Scalar::Float(self.view().precision), Scalar::Sample);
        let memory = self.context.bound(Space::Slot(slot), scalar, self.pairs, written);
        Element { memory, index: index + self.context.builder.offset(slot), guard }
    }

    /// The elements of the real and the imaginary part, for a slot of single numbers.
    fn parts(&self, spot: &Spot<'b>) -> (Element<'b>, Option<Element<'b>>) {
        let (slot, number) = (self.view().slot, self.number(spot));
        let element = |slot, index| self.element(slot, index, spot.guard);
        match self.view().format {
            Format::Real => (element(slot, number), None),
            Format::Interleaved => (element(slot, number * 2), Some(element(slot, number * 2 + 1))),
            Format::Planar => (element(slot, number), Some(element(slot.imaginary(), number))),
        }
    }

    /// The pair at `spot`: a complex number, or two reals of which that is one.
    fn pair(&self, spot: &Spot<'b>) -> Element<'b> {
        let per_pair = if self.view().format == Format::Real { 2 } else { 1 };
        self.element(self.view().slot, self.number(spot).div_rem(per_pair).0, spot.guard)
    }

    pub fn load(&self, spot: &Spot<'b>) -> Complex<'b> {
        if let Some(texture) = &self.texture {
            return texture.load(spot);
        } else if self.pairs {
            // Two neighbouring reals ask for the same pair, which is then loaded once.
            let pair = self.pair(spot).load_pair();
            let real = self.view().format == Format::Real;
            return if real { pair.part_at(self.number(spot)) } else { pair };
        }
        match self.parts(spot) {
            (re, Some(im)) => Complex::new(re.load(), im.load()),
            (re, None) => Complex::from_real(re.load()),
        }
    }

    pub fn store(&self, spot: &Spot<'b>, x: Complex<'b>) {
        if let Some(texture) = &self.texture {
            return texture.put_aside(spot, x);
        } else if self.pairs {
            return self.pair(spot).store_pair(x);
        }
        let (re, im) = self.parts(spot);
        re.store(x.re);
        if let Some(im) = im {
            im.store(x.im);
        }
    }
}
