//! Loads and stores the elements of arrays in buffers and textures.

use prismfft_plan::schedule::{self, Formula, Pass, Side};
use prismfft_plan::{Format, Slot};

use super::context::Context;
use super::coords::TileCoords;
use super::position::{ArrayCoords, Locator, is_inside};
use super::texture::{self, TexelStore};
use crate::build::{Complex, Elementary, Index, Pointer};
use crate::ir::{Scalar, Space};

/// What one formula of a pass reaches in global memory.
pub struct Global<'b> {
    pub context: &'b Context,
    pass: &'b Pass,
    pub formula: &'b Formula,
    /// The axis along which neighbouring reals are packed into points.
    pub packed_axis: Option<usize>,
}

/// A store that has not been emitted yet. Where reals are paired, the value has both.
pub struct PendingStore<'b> {
    pub element: &'b schedule::Element,
    pub coords: ArrayCoords<'b>,
    pub value: Complex<'b>,
}

impl<'b> Global<'b> {
    pub fn new(
        context: &'b Context,
        pass: &'b Pass,
        formula: &'b Formula,
        packed_axis: Option<usize>,
    ) -> Self {
        Self { context, pass, formula, packed_axis }
    }

    /// The formula at one end of a pass.
    pub fn at(context: &'b Context, pass: &'b Pass, side: Side) -> Self {
        let access = pass.access(side);
        Self::new(context, pass, &access.formula, access.packed_axis())
    }

    /// Where a place in the tile at `origin` lies at one end of the pass, unless it is past the
    /// edge.
    pub fn coords(
        &self,
        side: Side,
        origin: &[Index<'b>],
        place: &TileCoords<'b>,
    ) -> ArrayCoords<'b> {
        let builder = &self.context.builder;
        let mut at = vec![builder.index(0); self.pass.access(side).main_array.strides.len()];
        let mut inside = builder.always();
        for (number, dim) in self.pass.dims.iter().enumerate() {
            let (digit, position) = (dim.digit(side), origin[number] + place.at[number]);
            at[dim.axis] = at[dim.axis] + position * digit.weight;
            if number == 0 {
                // Dimension 0 is the batch, whose length each run is given.
                inside = match self.pass.tiling.columns[0] {
                    1 => position.less_than(builder.items()),
                    items => place.at[0].less_than(origin[0].count_below(builder.items(), items)),
                };
            } else if !dim.transformed {
                inside = inside & is_inside(self.context, self.pass, (side, number), position);
            }
        }
        ArrayCoords { at, guard: inside & place.is_active & place.exists }
    }

    pub fn locator<'a>(&self, coords: &'a ArrayCoords<'b>) -> Locator<'a, 'b> {
        Locator { context: self.context, pass: self.pass, coords, packed_axis: self.packed_axis }
    }

    /// Whether the two reals of a point lie in one pair of this array.
    pub fn pairs_reals(&self, element: &schedule::Element) -> bool {
        element.array.format == Format::Real && self.context.in_pairs[element.slot] == Some(true)
    }

    /// The pair that holds an element or, in a slot of single numbers, its real and imaginary part.
    fn locate(
        &self,
        element: &schedule::Element,
        coords: &ArrayCoords<'b>,
        written: bool,
    ) -> Vec<Pointer<'b>> {
        let locator = self.locator(coords);
        let number = locator.number(element);
        let pairs = self.context.in_pairs[element.slot] == Some(true);
        let guard = coords.guard & locator.holds(&element.site.guards);
        let at = |slot: Slot, index| {
            let memory = self.context.bound(
                Space::Slot(slot),
                Scalar::Number(element.array.number),
                pairs,
                written,
            );
            Pointer { memory, index: index + self.context.builder.offset(memory), guard }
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

    pub fn load(&self, element: &schedule::Element, coords: &ArrayCoords<'b>) -> Complex<'b> {
        if element.texture.is_some() {
            return texture::load(self.locator(coords), element);
        }
        match self.locate(element, coords, false)[..] {
            // Two neighbouring reals ask for the same pair, which is then loaded once.
            [pair] if self.pairs_reals(element) => {
                pair.load_pair().part_at(self.locator(coords).in_run(&element.index()))
            }
            [pair] if element.array.format == Format::Interleaved => pair.load_pair(),
            [re, im] => Complex::new(re.load(), im.load()),
            ref real => Complex::from_real(real[0].load()),
        }
    }

    /// Emits the stores of this many points, of which `channels` in a row share their texels.
    pub fn store(&self, stores: Vec<PendingStore<'b>>, channels: usize, points: usize) {
        let (in_textures, in_buffers): (Vec<_>, Vec<_>) =
            stores.into_iter().partition(|store| store.element.texture.is_some());
        let texels = Vec::from_iter(in_textures.iter().map(|store| TexelStore {
            locator: self.locator(&store.coords),
            element: store.element,
            value: store.value,
        }));
        for of_all_channels in texels.chunks((texels.len() * channels / points).max(1)) {
            texture::store(of_all_channels, channels);
        }
        for PendingStore { element, coords, value } in in_buffers {
            // The IR stores only whole numbers in range to an array of integers.
            let whole = |part| match element.array.number.range() {
                Some(_) => Elementary(self.context.precision).nearest(part, element.array.number),
                None => part,
            };
            let x = Complex::new(whole(value.re), whole(value.im));
            match self.locate(element, &coords, true)[..] {
                [pair] if self.context.in_pairs[element.slot] == Some(true) => pair.store_pair(x),
                ref parts => parts.iter().zip([x.re, x.im]).for_each(|(part, x)| part.store(x)),
            }
        }
    }
}
