//! Readers of market data, merged by time. Knows nothing of documents.
