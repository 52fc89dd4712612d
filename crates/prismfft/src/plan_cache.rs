//! The plans that the one-call functions and the Python package keep.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex};

use prismfft_exec::{Cache, Job, PerProcess, Recent, lock, registered};
use prismfft_plan::{Choices, Graph, Result, Transform};

use crate::{Device, Plan};

/// A plan's tables can be several times the size of its data. This holds a forward and an inverse
/// FFT of any length up to a million.
const CACHED_PLAN_BYTES: u64 = 256 << 20;

/// What a plan counts for at least, so that small ones are limited in number too: to 512.
const MIN_PLAN_BYTES: u64 = 512 << 10;

static PLANS: PerProcess<Registered> = PerProcess::new();

struct Registered(Arc<Plans>);

impl Default for Registered {
    fn default() -> Self {
        Self(registered(Plans(Mutex::new(Recent::new(CACHED_PLAN_BYTES)))))
    }
}

struct Plans(Mutex<Recent<Key, Arc<Plan>>>);

impl Cache for Plans {
    fn clear(&self) {
        let _evicted = lock(&self.0).take();
    }
}

fn plans() -> &'static Plans {
    &PLANS.get().0
}

/// What a plan is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Description {
    /// It may follow a tuning result, or share the kernels of its class.
    Transform(Arc<Transform>),
    /// A pipeline that has been checked.
    Pipeline(Arc<Graph>),
}

/// Devices are compared by their engines, which differ for other targets or overrides too.
struct Key(Device, Description);

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.engine, &other.0.engine) && self.1 == other.1
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.1.hash(state);
    }
}

/// Frees what prismfft keeps only to save time, on every device: the plans of [`fft`](crate::fft)
/// and its siblings, compiled kernels, and idle scratch and staging.
///
/// Your own plans, buffers and `KernelCache`s stay as they are. prismfft does
/// this by itself before it refuses memory, so call it to make room for something else.
pub fn clear_cache() {
    prismfft_exec::clear_caches();
}

#[doc(hidden)]
impl Device {
    /// The plan that [`plan_and_cache`](Self::plan_and_cache) made, if it is still kept. This never
    /// waits for a device.
    pub fn cached_plan(&self, description: &Description) -> Option<Arc<Plan>> {
        let key = Key(self.clone(), description.clone());
        lock(&plans().0).get(&key).cloned()
    }

    /// Plans, and keeps the plan among the recent ones.
    pub fn plan_and_cache(&self, description: &Description) -> Result<Arc<Plan>> {
        let plan = Arc::new(match description {
            Description::Transform(transform) => self.plan(transform)?,
            Description::Pipeline(graph) => {
                self.plan_job(Job::of_graph(graph.clone(), &Choices::default()))?
            }
        });
        let key = Key(self.clone(), description.clone());
        let bytes = plan.runner.held_bytes().max(MIN_PLAN_BYTES);
        let _evicted = lock(&plans().0).insert(key, plan.clone(), bytes);
        Ok(plan)
    }
}

/// Drops every cached plan, and with them any device that only they keep open.
pub(crate) fn forget_plans() {
    plans().clear();
}
