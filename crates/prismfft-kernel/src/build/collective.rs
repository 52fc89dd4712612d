//! What a workgroup does as one. Every operand must be the same in all of its threads.

use super::{Builder, Condition, Index};
use crate::ir::{BinaryOp, Op, Value, Wait};

impl Builder {
    /// See [`Op::Leave`].
    pub fn leave(&self, condition: Condition) {
        if !condition.is_never() {
            self.emit(Op::Leave(self.truth(condition)));
        }
    }

    /// See [`Op::Run`].
    pub fn run(&self, routine: usize, group: Index, condition: Condition) {
        self.emit(Op::Run(routine as u32, group.value(), self.truth(condition)));
    }

    /// See [`Wait`].
    pub fn wait(&self, memory: u32, [counter, mark, alarm]: [Index; 3], count: Index) {
        let [counter, count, mark, alarm] = [counter, count, mark, alarm].map(Index::value);
        self.emit(Op::Await(Wait { memory, counter, count, mark, alarm }));
    }

    /// See [`Op::Signal`].
    pub fn signal(&self, memory: u32, counter: Index, condition: Condition) {
        self.emit(Op::Signal(memory, counter.value(), self.truth(condition)));
    }

    /// A condition as a value. The IR has no constant truth values, so those become `n == n` or `n
    /// < n`.
    fn truth(&self, condition: Condition) -> Value {
        condition.variable().unwrap_or_else(|| {
            let compare = if condition.is_never() { BinaryOp::Less } else { BinaryOp::Equal };
            let group = self.workgroup().value();
            self.emit(Op::Binary(compare, group, group))
        })
    }
}
