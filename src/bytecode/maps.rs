//! Lowering looks up every operation of every copy of a plan, so its maps have a quick hash.

use foldhash::fast::RandomState;

pub type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;
pub type IndexSet<T> = indexmap::IndexSet<T, RandomState>;
