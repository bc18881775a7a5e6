use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, with_default_float_state};

/// The compiler recurses over a shader's nesting. Untouched stack costs no memory.
const STACK_SIZE: usize = 16 << 20;

/// A private rayon pool whose threads are gone once it has been dropped.
pub(crate) struct Workers {
    // Fields drop in order: the pool tells its threads to end, then they are joined.
    pub pool: ThreadPool,
    _threads: Threads,
}

struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            // Jobs catch their own panics, so there is nothing to report here.
            let _ = thread.join();
        }
    }
}

impl Workers {
    pub fn new(count: usize) -> Result<Self> {
        let mut threads = Threads(Vec::new());
        let pool = ThreadPoolBuilder::new()
            .num_threads(count)
            .spawn_handler(|worker| {
                let builder = thread::Builder::new().name(format!("softlane-{}", worker.index()));
                // A new thread inherits its creator's floating-point state.
                threads.0.push(builder.stack_size(STACK_SIZE).spawn(|| with_default_float_state(|| worker.run()))?);
                Ok(())
            })
            .build()
            .map_err(|cause| Error::Threads(cause.into()))?;
        Ok(Self { pool, _threads: threads })
    }
}
