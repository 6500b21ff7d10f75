//! Proofs and audits of contracts, with Z3.
