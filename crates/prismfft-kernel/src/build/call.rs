//! Calls to the caller's own functions.

use prismfft_plan::schedule::Callback;

use super::{Builder, Complex, Condition, Index, Real};
use crate::ir::{Call, Op};

impl Builder {
    /// Calls a function in the threads that satisfy `guard`. For the others, the result is zero.
    pub fn call<'b>(
        &'b self,
        callback: &Callback,
        at: &[Index<'b>],
        guard: Condition<'b>,
        x: Complex<'b>,
    ) -> Complex<'b> {
        if guard.is_never() {
            return Complex::zero(self);
        }
        let append =
            |list, position: &Index| Some(self.emit(Op::Coordinates(list, position.value())));
        let at = at.iter().fold(None, append).expect("an element has a coordinate");
        let re = callback.takes_value().then(|| x.re.value());
        let im = (callback.takes_value() && callback.complex).then(|| x.im.value());
        let call = Call { side: callback.side, at, parts: [re, im], guard: guard.variable() };
        let result = self.emit(Op::Call(call));
        let part = |part| Real::of(self, self.emit(Op::Part(result, part)));
        match (callback.returns_value(), callback.complex) {
            (false, _) => Complex::zero(self),
            (true, false) => Complex::from_real(Real::of(self, result)),
            (true, true) => Complex::new(part(0), part(1)),
        }
    }
}
