//! Security, failure and noise analysis.
