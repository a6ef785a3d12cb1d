//! Tinyscript, a small imperative language, and its safety policies.
