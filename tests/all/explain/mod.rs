//! `pidl explain`, and the two formats that draw on it. What the page does in a browser is in `tests/browser`.

mod answers;
mod formats;
mod random;
