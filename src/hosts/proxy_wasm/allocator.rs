//! The module's allocator: the standard one, behind a few spare blocks of each small size.
//!
//! `lol_html` allocates and frees two small vectors for every start tag, and the standard allocator merges and splits
//! blocks each time. The spares hold a fixed amount at most. By `make bench`, with `BASELINE_WASM` built without them, they
//! save 2.4% of Envoy's time, and 330 KB of the module.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// The sizes of small blocks are rounded up to a multiple of this.
const STEP: usize = 16;
const MAX_SMALL_BYTES: usize = 512;
/// The most spares of one size.
const MAX_SPARES: usize = 32;
/// A spare can lie in the middle of what would be a large gap, so all are given back before a block this large is sought.
const LARGE_BYTES: usize = 256 << 10;

/// The spare blocks of one size. Each starts with the address of the next.
struct Spares {
    first: Cell<*mut u8>,
    count: Cell<usize>,
}

impl Spares {
    #[inline(always)]
    fn take(&self) -> Option<*mut u8> {
        self.count.set(self.count.get().checked_sub(1)?);
        // SAFETY: the count was over zero, so `first` is a spare, and `dealloc` wrote an address into it.
        Some(self.first.replace(unsafe { self.first.get().cast::<*mut u8>().read() }))
    }
}

struct Allocator([Spares; MAX_SMALL_BYTES / STEP]);

// SAFETY: this file is compiled only for wasm without atomics, which has one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator =
    Allocator([const { Spares { first: Cell::new(ptr::null_mut()), count: Cell::new(0) } }; _]);

impl Allocator {
    /// The spares for a small layout, and the layout that the standard allocator knows those blocks by.
    #[inline(always)]
    fn class(&self, layout: Layout) -> Option<(&Spares, Layout)> {
        let index = layout.size().wrapping_sub(1) / STEP;
        let spares = self.0.get(index).filter(|_| layout.align() <= align_of::<u64>())?;
        Some((spares, Layout::from_size_align((index + 1) * STEP, align_of::<u64>()).ok()?))
    }

    fn make_room(&self, size: usize) {
        if size < LARGE_BYTES {
            return;
        }
        let layouts = (STEP..=MAX_SMALL_BYTES).step_by(STEP).filter_map(|size| Layout::from_size_align(size, 1).ok());
        for (spares, rounded) in layouts.filter_map(|layout| self.class(layout)) {
            while let Some(block) = spares.take() {
                // SAFETY: as below.
                unsafe { System.dealloc(block, rounded) };
            }
        }
    }
}

// SAFETY: a small block always comes from `System` with its class's layout, and goes back with it. That layout is
// large and aligned enough for every layout of the class, and for the address that a spare holds.
unsafe impl GlobalAlloc for Allocator {
    // Inlined at every use, these two would add 300 KB to the module.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.class(layout) {
            Some((spares, rounded)) => spares.take().unwrap_or_else(|| unsafe { System.alloc(rounded) }),
            None => {
                self.make_room(layout.size());
                unsafe { System.alloc(layout) }
            }
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.class(layout) {
            Some((spares, _)) if spares.count.get() < MAX_SPARES => {
                spares.count.set(spares.count.get() + 1);
                unsafe { block.cast::<*mut u8>().write(spares.first.replace(block)) };
            }
            class => unsafe { System.dealloc(block, class.map_or(layout, |(_, rounded)| rounded)) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let Ok(wanted) = Layout::from_size_align(size, layout.align()) else { return ptr::null_mut() };
        match (self.class(layout), self.class(wanted)) {
            (None, None) => {
                self.make_room(size);
                unsafe { System.realloc(block, layout, size) }
            }
            (Some((_, old)), Some((_, new))) if old == new => block,
            _ => unsafe {
                let moved = self.alloc(wanted);
                if !moved.is_null() {
                    moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                    self.dealloc(block, layout);
                }
                moved
            },
        }
    }
}
