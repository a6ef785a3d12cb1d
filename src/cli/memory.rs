//! The allocator of the binary, which ends the command with a message when memory runs out.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

/// mimalloc, except that a refusal exits with the code for bad input where Rust would abort.
pub struct Allocator;

// SAFETY: every call goes to `MiMalloc` with the same arguments, and its results are passed on.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Keeps freed memory for reuse. Between two saves it would go back to the system, and each page would have to be cleared again.
pub fn keep_freed_memory() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
}

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    const MESSAGE: &str = "error: out of memory: this input needs more than the system allows\n";
    if block.is_null() {
        // SAFETY: the pointer and the length are those of `MESSAGE`. Neither call allocates or takes a lock.
        unsafe {
            libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len() as _);
            libc::_exit(2);
        }
    }
    block
}
