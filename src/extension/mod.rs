//! Rule files that users add to the analysis.
