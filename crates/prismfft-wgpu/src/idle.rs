//! Devices of our own that nobody uses, which wait for the next `open`.
//!
//! They are not destroyed, since NVIDIA's Vulkan driver (580, on Linux) deadlocks if a thread ends
//! while another destroys a device. No lock can keep those two apart.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use prismfft_exec::lock;

use crate::v31::Wgpu;

/// An open device and its queue.
#[derive(Clone, Debug)]
pub struct Opened {
    /// The index tells two cards of one kind apart.
    pub adapter: (usize, wgpu::AdapterInfo),
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
}

/// There are never more of them than were once in use at the same time.
#[derive(Debug)]
pub struct Idle(Mutex<Vec<Opened>>);

impl Idle {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// One of this adapter's that still works.
    pub fn take(&self, adapter: &(usize, wgpu::AdapterInfo)) -> Option<Opened> {
        let next = || lock(&self.0).extract_if(.., |idle| idle.adapter == *adapter).next();
        std::iter::from_fn(next).find(|idle| !Wgpu::new(&idle.device, &idle.queue).is_lost())
    }

    /// A backend whose device comes here once its last clone is dropped.
    pub fn lend(&'static self, opened: Opened) -> Wgpu {
        Wgpu::new(&opened.device, &opened.queue).holding(Arc::new(Loan { opened, lender: self }))
    }
}

struct Loan {
    opened: Opened,
    lender: &'static Idle,
}

impl Drop for Loan {
    fn drop(&mut self) {
        // wgpu frees the buffers of unfinished work only in a poll, which panics on a lost device.
        let finish = || self.opened.device.poll(wgpu::PollType::wait_indefinitely());
        if let Ok(Ok(_)) = catch_unwind(AssertUnwindSafe(finish)) {
            lock(&self.lender.0).push(self.opened.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use prismfft_exec::Backend;

    use super::*;

    fn opened() -> Opened {
        let adapter = &pollster::block_on(crate::adapters::adapters())[0];
        let request = adapter.request_device(&Default::default());
        let (device, queue) = pollster::block_on(request).unwrap();
        Opened { adapter: (0, adapter.get_info()), device, queue }
    }

    #[test]
    fn a_device_returns_with_its_last_clone_and_serves_its_own_adapter_once() {
        static IDLE: Idle = Idle::new();
        let opened = opened();
        let clone = IDLE.lend(opened.clone()).clone();
        assert!(IDLE.take(&opened.adapter).is_none());
        drop(clone);
        assert!(IDLE.take(&(1, opened.adapter.1.clone())).is_none());
        assert_eq!(IDLE.take(&opened.adapter).unwrap().device, opened.device);
        assert!(IDLE.take(&opened.adapter).is_none());
    }

    #[test]
    fn an_idle_device_holds_no_buffer_of_unfinished_work() {
        static IDLE: Idle = Idle::new();
        let opened = opened();
        let buffers = || {
            let report = opened.device.generate_allocator_report().unwrap();
            report.allocations.iter().filter(|allocation| allocation.name == "data").count()
        };
        let backend = IDLE.lend(opened.clone());
        let [from, to] = [(); 2].map(|()| backend.allocate(64 << 20, "data").unwrap());
        backend
            .copy(prismfft_exec::Region { buffer: &from, offset: 0, bytes: 64 << 20 }, &to, 0)
            .unwrap();
        assert_eq!(buffers(), 2);
        drop((from, to, backend));
        assert_eq!(buffers(), 0);
    }

    #[test]
    fn a_device_that_is_lost_in_use_or_while_idle_is_passed_over() {
        static IDLE: Idle = Idle::new();
        let all = [(); 3].map(|()| opened());
        let backends = all.clone().map(|opened| IDLE.lend(opened));
        all[0].device.destroy();
        drop(backends);
        all[1].device.destroy();
        assert_eq!(IDLE.take(&all[0].adapter).unwrap().device, all[2].device);
        assert!(IDLE.take(&all[0].adapter).is_none());
    }
}
