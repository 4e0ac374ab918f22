//! The peak of the heap while some work runs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes in use and their peak, while they are being counted.
    static COUNT: Cell<Option<(isize, isize)>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn add(bytes: isize) {
    COUNT.set(COUNT.get().map(|(now, peak)| (now + bytes, peak.max(now + bytes))));
}

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        add(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        add(size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        add(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn peak_bytes<T>(work: impl FnOnce() -> T) -> f64 {
    COUNT.set(Some((0, 0)));
    drop(work());
    COUNT.take().map_or(0.0, |(_, peak)| peak as f64)
}
