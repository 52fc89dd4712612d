//! Transforms of frames, with the sums around them that can share their pass.

use prismfft::{Kind, Norm};

use super::{Drawer, Value};

impl<'p> Drawer<'p> {
    pub(super) fn short_time(&mut self, mut x: Value<'p>) -> Value<'p> {
        x = self.tamed(x);
        let (shape, (mut axis, _)) = (x.0.shape(), self.axis(x));
        if shape.len() < 4 && (axis == 0 || self.one_in(2)) {
            let longest = (0..shape.len()).max_by_key(|&axis| shape[axis]).unwrap();
            let frame =
                self.pick(&[8, 12, 15, 16, 37, 40, 47, 64, 94, 100, 300, 512]).min(shape[longest]);
            let hop = frame.div_ceil(1 + self.below(3));
            axis = longest as isize + 1;
            x = self.add(
                x.0.frames(axis - 1, frame, hop),
                format!("frames({x}, {longest}, {frame}, {hop})"),
            );
        }
        if self.one_in(3) {
            x = self.add(x.0.detrend(axis), format!("{x} - np.mean({x}, {axis}, keepdims=True)"));
        }
        if self.one_in(2) {
            x = self.arithmetic(x);
        }
        x = if self.one_in(3) { self.filter_along(x, vec![axis]) } else { self.fourier(x, axis) };
        for _ in 0..self.below(3) {
            x = match self.below(3) {
                0 => self.real(x),
                1 => self.function(x),
                _ => self.arithmetic(x),
            };
        }
        let (len, (other, count)) = (x.0.shape()[axis as usize], self.axis(x));
        match self.below(3) {
            0 => self.banded(x, axis),
            1 if axis > 0 => {
                let hop = len.div_ceil(2 + self.below(4)) + self.below(2);
                self.add(
                    x.0.overlap_add(axis - 1, hop),
                    format!("overlap_add({x}, {}, {hop})", axis - 1),
                )
            }
            _ => self.add(
                x.0.sum([other]) / (count as f64).sqrt(),
                format!("np.sum({x}, {other}) / np.sqrt({count})"),
            ),
        }
    }

    fn fourier(&mut self, x: Value<'p>, axis: isize) -> Value<'p> {
        let kind = self.pick(&[Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft]);
        let x = if kind == Kind::Rfft { self.real(x) } else { x };
        let (len, expr) = match kind {
            Kind::Irfft => {
                let len = 2 * x.0.shape()[axis as usize] - self.below(2);
                (len.to_string(), x.0.irfft_with([axis], len, Norm::Ortho))
            }
            _ => ("None".to_owned(), x.0.transform(kind, [axis], Norm::Ortho)),
        };
        self.add(expr, format!("fft.{kind}({x}, {len}, {axis}, 'ortho')"))
    }
}
