//! Quantum-secure key exchange from lattices.
