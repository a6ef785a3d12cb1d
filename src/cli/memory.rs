//! The allocator of the binary, which ends the command with a message when memory runs out.
//!
//! A result can be quadratic in its input. Without a limit, the system would kill pidl, or another program.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};

use mimalloc::MiMalloc;

/// Only blocks of this size count towards the limit. Results are flat tables, so that is most of
/// what grows, and small blocks stay as fast as they were.
const MIN_COUNTED_BYTES: usize = 1 << 16;

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static COUNTED: AtomicUsize = AtomicUsize::new(0);

/// mimalloc with a limit. A refusal exits with the code for bad input, where Rust would abort.
pub struct Allocator;

// SAFETY: every call goes to `MiMalloc` with the same arguments, and its results are passed on.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout.size(), || unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        take(layout.size(), || unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        give_back(layout.size());
        take(size, || unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        give_back(layout.size());
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Sets the limit.
pub fn limit_to(mebibytes: u32) {
    LIMIT.store((mebibytes as usize).saturating_mul(1 << 20), Ordering::Relaxed);
}

/// Keeps freed memory for reuse. Between two saves it would go back to the system, and each page
/// would have to be cleared again.
pub fn keep_freed_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
}

#[inline]
fn take(size: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if size >= MIN_COUNTED_BYTES && COUNTED.fetch_add(size, Ordering::Relaxed) + size > LIMIT.load(Ordering::Relaxed) {
        exit("error: out of memory: this input needs more than --max-memory allows\n");
    }
    let block = allocate();
    if block.is_null() {
        exit("error: out of memory: this input needs more than the system allows\n");
    }
    block
}

#[inline]
fn give_back(size: usize) {
    if size >= MIN_COUNTED_BYTES {
        COUNTED.fetch_sub(size, Ordering::Relaxed);
    }
}

#[cold]
fn exit(message: &str) -> ! {
    // SAFETY: the pointer and the length are those of `message`. Neither call allocates or takes a lock.
    unsafe {
        libc::write(2, message.as_ptr().cast(), message.len() as _);
        libc::_exit(2)
    }
}
