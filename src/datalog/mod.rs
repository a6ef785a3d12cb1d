//! The rule language and its engines. This module knows nothing of the pi-calculus.
