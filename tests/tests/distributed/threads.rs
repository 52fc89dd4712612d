//! Ranks as threads of this process.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use prismfft::Result;
use prismfft::distributed::Transport;

/// A rank that waits this long has been left hanging.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Rank {
    number: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Vec<Receiver<Vec<u8>>>,
}

/// Runs `body` on each of `count` ranks, and returns what they return.
pub fn on_ranks<T: Send>(count: usize, body: impl Fn(&Rank) -> T + Sync) -> Vec<T> {
    let mut ranks: Vec<_> =
        (0..count).map(|number| Rank { number, to: vec![], from: vec![] }).collect();
    for pair in 0..count * count {
        let (sender, receiver) = channel();
        ranks[pair / count].to.push(sender);
        ranks[pair % count].from.push(receiver);
    }
    let body = &body;
    thread::scope(|scope| {
        let threads: Vec<_> =
            ranks.into_iter().map(|rank| scope.spawn(move || body(&rank))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

impl Transport for &Rank {
    fn rank(&self) -> usize {
        self.number
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn all_gather(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.to.iter().for_each(|to| to.send(bytes.to_vec()).unwrap());
        Ok(self.from.iter().map(|from| from.recv_timeout(PATIENCE).unwrap()).collect())
    }

    fn exchange(
        &mut self,
        sends: &[(usize, &[u8])],
        receives: &mut [(usize, &mut [u8])],
    ) -> Result<()> {
        for &(rank, message) in sends {
            assert_ne!(rank, self.number);
            self.to[rank].send(message.to_vec()).unwrap();
        }
        for (rank, message) in receives {
            message.copy_from_slice(&self.from[*rank].recv_timeout(PATIENCE).unwrap());
        }
        Ok(())
    }
}
