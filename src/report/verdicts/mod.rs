//! Verdicts as tables, JSON and SARIF.
