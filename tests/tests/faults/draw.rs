//! Arbitrary descriptions and targets.
//!
//! Two seeds in three draw only what a device should run. The third may put an absurd value
//! anywhere, but does so rarely enough to get past the first check.

use prismfft::{
    Callbacks, Complex64, Convolution, Factors, Layout, Load, Mode, Norm, Precision, Profile,
    Sample, Store, Transform,
};
use prismfft_plan::{MAX_ELEMENTS, MAX_RANK, Problem, Target};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

/// The edges of 32 and 64 bits and of the limits, and primes beside them.
const HUGE: [usize; 16] = [
    (1 << 28) + 3,
    1 << 30,
    (1 << 31) - 1,
    1 << 31,
    (1 << 32) - 5,
    1 << 32,
    (1 << 32) + 15,
    3_486_784_401,
    (1 << 40) + 15,
    MAX_ELEMENTS - 17,
    MAX_ELEMENTS,
    MAX_ELEMENTS + 1,
    isize::MAX as usize,
    1 << 63,
    usize::MAX - 1,
    usize::MAX,
];

const WILD_NUMBERS: [f64; 9] =
    [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 3e38, -1e39, 1e-44, 5e-324, 0.0];

pub struct Draw {
    pub random: Xoshiro256PlusPlus,
    /// Whether it drew a number with which results may overflow or vanish.
    pub has_wild_number: bool,
    /// Whether it may draw what must be refused.
    pub is_absurd: bool,
}

impl Draw {
    pub fn new(seed: u64) -> Self {
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { random, has_wild_number: false, is_absurd: seed.is_multiple_of(3) }
    }

    /// Like `one_in`, but only for an absurd seed.
    pub fn absurdly(&mut self, odds: u32) -> bool {
        self.is_absurd && self.one_in(odds)
    }

    /// Draws until the value is sensible. An absurd seed takes the first.
    pub fn sensible<T>(
        &mut self,
        draw: impl Fn(&mut Self) -> T,
        is_sensible: impl Fn(&T) -> bool,
    ) -> T {
        loop {
            let value = draw(self);
            if self.is_absurd || is_sensible(&value) {
                return value;
            }
        }
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.random.random_ratio(1, odds)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.random).unwrap().clone()
    }

    pub fn up_to(&mut self, most: usize) -> usize {
        self.random.random_range(0..=most)
    }

    /// Nearly always `usual`.
    pub fn size(&mut self, usual: usize) -> usize {
        match self.up_to(24) {
            _ if !self.is_absurd => usual,
            0 => self.up_to(1),
            1 => self.pick(&HUGE),
            _ => usual,
        }
    }

    fn number(&mut self, usual: f64) -> f64 {
        let is_wild = self.absurdly(8);
        self.has_wild_number |= is_wild;
        if is_wild { self.pick(&WILD_NUMBERS) } else { usual }
    }

    /// Now and then with an entry too many or too few.
    fn miscounted<T: Clone>(&mut self, mut list: Vec<T>) -> Vec<T> {
        match self.up_to(40) {
            _ if !self.is_absurd => {}
            0 => drop(list.pop()),
            1 => list.extend(list.first().cloned()),
            _ => {}
        }
        list
    }

    pub fn shape(&mut self) -> Vec<usize> {
        if self.absurdly(12) {
            let rank = self.pick(&[0, 9, 32, MAX_RANK, MAX_RANK + 1, 1000]);
            let twos = self.pick(&[0, 3, 8, 40]);
            let mut shape: Vec<_> = (0..rank).map(|axis| 1 + usize::from(axis < twos)).collect();
            shape.shuffle(&mut self.random);
            return shape;
        }
        let (rank, longest) = self.pick(&[(1, 600), (2, 5), (2, 60), (3, 3), (3, 14), (4, 6)]);
        let is_huge = self.absurdly(8).then(|| self.up_to(rank - 1));
        let len = |axis| match 1 + self.up_to(longest - 1) {
            _ if is_huge == Some(axis) => self.pick(&HUGE),
            usual => self.size(usual),
        };
        (0..rank).map(len).collect()
    }

    fn axes(&mut self, rank: usize) -> Vec<isize> {
        let from_the_end = self.pick(&[0, rank as isize]);
        let mut axes: Vec<isize> = (0..rank as isize).map(|axis| axis - from_the_end).collect();
        axes.shuffle(&mut self.random);
        axes.truncate(self.up_to(rank + 1).max(usize::from(!self.one_in(8))));
        if self.absurdly(30) {
            axes.push(self.pick(&[isize::MIN, isize::MAX, rank as isize, 0]));
        }
        axes
    }

    pub fn layout(&mut self, shape: &[usize]) -> Layout {
        let layout = match self.up_to(5) {
            0 => Layout::transposed(),
            1 | 2 => {
                let mut order: Vec<usize> = (0..shape.len()).collect();
                order.shuffle(&mut self.random);
                let (mut strides, mut next) = (vec![0; shape.len()], 1 + self.up_to(1));
                for axis in order {
                    strides[axis] = if self.one_in(10) { self.up_to(9) } else { self.size(next) };
                    next = next.wrapping_mul(shape[axis]).wrapping_add(self.pick(&[0, 0, 1]));
                }
                Layout::strided(self.miscounted(strides))
            }
            _ => return Layout::packed(),
        };
        let offset = self.pick(&[0, 0, 1, 6, 301]);
        layout.offset(self.size(offset)).planar(self.one_in(10))
    }

    fn precision(&mut self) -> Precision {
        self.pick(&[Precision::F16, Precision::F32, Precision::F32, Precision::F64])
    }

    /// With packed arrays, a scale of 1 and no steps.
    pub fn plain_transform(&mut self) -> Transform {
        let pool = self.pick(&[4, usize::MAX]);
        let kind = prismfft_check::kinds().take(pool).choose(&mut self.random).unwrap();
        let shape = self.shape();
        let transform = Transform::new(kind, shape.clone()).precision(self.precision());
        let transform =
            if self.one_in(4) { transform } else { transform.axes(self.axes(shape.len())) };
        let norm = self.pick(&[Norm::Backward, Norm::Ortho, Norm::Forward, Norm::None]);
        transform.norm(norm).in_place(self.one_in(6))
    }

    pub fn transform(&mut self) -> Transform {
        let plain = self.plain_transform();
        let input = self.layout(plain.get_shape());
        let is_alike = plain.get_in_place() && !self.one_in(4);
        let output = if is_alike { input.clone() } else { self.layout(plain.get_shape()) };
        plain.input_layout(input).output_layout(output).scale(self.number(-0.3))
    }

    pub fn fused_transform(&mut self) -> Transform {
        let (plain, Problem { input, output, axes, .. }) = loop {
            let plain = self.plain_transform();
            if let Ok(problem) = Problem::new(&plain) {
                break (plain, problem);
            }
        };
        let (load, stored) = self.load(input.shape, &axes);
        let (store, kept) = self.store(output.shape, &axes);
        let mut transform = plain.load(load).store(store).scale(self.number(0.7));
        if self.one_in(3) {
            transform = transform.input_layout(self.layout(&stored));
            transform = transform.output_layout(self.layout(&kept));
        }
        if self.absurdly(20) {
            let callbacks = Callbacks::wgsl(self.pick(&["", "fn f() {}", "\0"]));
            transform = transform.callbacks(callbacks.after_load(self.pick(&["", "f", "1 + 1"])));
        }
        transform
    }

    /// Some of `len` points. Of a huge axis it keeps a few, so that only the transform is huge.
    fn part(&mut self, len: usize) -> usize {
        let usual = 1 + self.up_to(len.min(600) - 1);
        self.size(usual)
    }

    fn load(&mut self, mut shape: Vec<usize>, axes: &[usize]) -> (Load, Vec<usize>) {
        let mut load = if self.one_in(3) { Load::new().ifftshift() } else { Load::new() };
        if self.one_in(2) {
            axes.iter().for_each(|&axis| shape[axis] = self.part(shape[axis]));
            load = load.pad_from(self.miscounted(axes.iter().map(|&axis| shape[axis]).collect()));
        }
        if self.one_in(5) {
            let hop = self.up_to(20);
            load = load.frames(self.size(hop));
        }
        if self.one_in(4) {
            let sample = self.pick(&[Sample::I8, Sample::U8, Sample::I16]);
            load = load.biased_samples(sample, self.number(0.5), self.number(1.0 / 128.0));
        }
        (if self.one_in(3) { load.multiply(self.factors(&shape)) } else { load }, shape)
    }

    fn store(&mut self, mut shape: Vec<usize>, axes: &[usize]) -> (Store, Vec<usize>) {
        let mut store = if self.one_in(3) { Store::new().fftshift() } else { Store::new() };
        if self.one_in(2) {
            let mut keep = |&axis: &usize| {
                let len = self.part(shape[axis]);
                let start = self.up_to(shape[axis].saturating_sub(len));
                shape[axis] = len;
                self.size(start)..start + len
            };
            let ranges = axes.iter().map(&mut keep).collect();
            store = store.crop(self.miscounted(ranges));
        }
        store = match self.up_to(7) {
            0 => store.magnitude(),
            1 => store.power(),
            2 => store.decibels(self.number(-30.0)),
            _ => store,
        };
        (if self.one_in(3) { store.multiply(self.factors(&shape)) } else { store }, shape)
    }

    /// None is larger than 1, unless it is wild.
    fn factors(&mut self, data: &[usize]) -> Factors {
        let last = &data[self.up_to(data.len())..];
        let shape: Vec<usize> = last.iter().map(|&len| self.size(len)).collect();
        let count = shape.iter().fold(1, |count: usize, &len| count.saturating_mul(len));
        let first = self.number(0.5);
        let values = (1..count.min(5000)).map(|n| (n as f64).sin() / 2.0);
        let values = self.miscounted([first].into_iter().chain(values).take(count).collect());
        match self.one_in(4) {
            true => Factors::complex(shape, values.iter().map(|&x| Complex64::new(x, 0.5 - x))),
            false => Factors::real(shape, values),
        }
    }

    /// With the shape of its filter.
    pub fn convolution(&mut self) -> (Convolution, Vec<usize>) {
        let (mut signal, complex) = (self.shape(), self.one_in(2));
        let tap = |&len: &usize| match self.up_to(3) {
            0 => self.size(len),
            1 => 1,
            _ => self.part(len.clamp(1, 40)),
        };
        let filter = signal.iter().map(tap).collect();
        let mut filter = self.miscounted(filter);
        if self.one_in(5) {
            std::mem::swap(&mut signal, &mut filter);
        }
        let new = if complex { Convolution::complex } else { Convolution::real };
        let mode = self.pick(&[Mode::Full, Mode::Same, Mode::Valid, Mode::Circular]);
        let mut convolution = (new(signal.clone(), filter.clone()).mode(mode))
            .correlate(self.one_in(2))
            .precision(self.precision());
        if self.one_in(2) {
            convolution = convolution.axes(self.axes(signal.len()));
        }
        let output = self.layout(&convolution.output_shape().unwrap_or_default());
        (convolution.input_layout(self.layout(&signal)).output_layout(output), filter)
    }

    /// A profile with about one in `odds` of its numbers changed, as a device or an application may.
    pub fn target(&mut self, odds: u32) -> Target {
        let has_room = |Target { limits, .. }: &Target| {
            limits.workgroup_bytes >= 1024
                && limits.workgroup_threads >= 7
                && limits.groups_per_dimension >= 7
                && limits.bindings >= 7
                && limits.binding_bytes.min(limits.buffer_bytes) >= 70_000
        };
        self.sensible(|draw| draw.any_target(odds), has_room)
    }

    fn any_target(&mut self, odds: u32) -> Target {
        let Target { mut limits, mut machine } = self.pick(&Profile::ALL).into();
        macro_rules! vary {
            ($($number:expr => $options:expr,)*) => {
                $(if self.one_in(odds) { $number = self.pick(&$options) })*
            };
        }
        let counts = [0, 1, 2, 3, 7, 24, 64, 1000, i32::MAX as usize];
        let sizes = [0, 4, 20, 252, 256, 1000, 4096, 70_000, 1 << 32, u64::MAX];
        vary! {
            limits.workgroup_bytes => [0, 4, 100, 1024, 5000, 16352, 1 << 20],
            limits.workgroup_threads => [0, 1, 2, 7, 32, 100, 128, 2048],
            limits.groups_per_dimension => [0, 1, 2, 7, 100, u32::MAX],
            limits.binding_bytes => sizes,
            limits.binding_alignment => [1, 4, 16, 64, 4096],
            limits.bindings => counts,
            limits.buffer_bytes => sizes,
            limits.f16 => [false, true],
            limits.f64 => [true],
            machine.subgroup_size => [0, 1, 4, 24, 128],
            machine.coalescing_bytes => [8, 32, 1024],
            machine.banks => [1, 2, 16, 64],
            machine.cores => counts,
            machine.core_registers => counts,
            machine.core_workgroup_bytes => counts,
            machine.core_threads => counts,
            machine.core_workgroups => counts,
            machine.core_bandwidth => [1e-9, 1e9],
        }
        Target { limits, machine }.plausible()
    }
}
