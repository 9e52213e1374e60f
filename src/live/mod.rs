//! Live runs: feeds, brokers, the journal and the wall clock. Knows nothing of the insides of a Session.

pub mod broker;
