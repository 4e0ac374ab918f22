//! The module's allocator: the standard one, behind a few spare blocks of each small size.
//!
//! `lol_html` allocates and frees two small vectors for every start tag, and the standard allocator merges and splits
//! blocks each time. The spares hold a fixed amount at most, so they do not change what the module needs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// The sizes of small blocks are rounded up to a multiple of this.
const STEP: usize = 16;
const MAX_SMALL_BYTES: usize = 512;
/// The most spares of one size.
const MAX_SPARES: usize = 32;

/// The spare blocks of one size. Each starts with the address of the next.
struct Spares {
    first: Cell<*mut u8>,
    count: Cell<usize>,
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
}

// SAFETY: a small block always comes from `System` with its class's layout, and goes back with it. That layout is
// large and aligned enough for every layout of the class, and for the address that a spare holds.
unsafe impl GlobalAlloc for Allocator {
    // Inlined at every use, these two would add 300 KB to the module.
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.class(layout) {
            Some((spares, _)) if spares.count.get() > 0 => {
                spares.count.set(spares.count.get() - 1);
                spares.first.replace(unsafe { spares.first.get().cast::<*mut u8>().read() })
            }
            class => unsafe { System.alloc(class.map_or(layout, |(_, rounded)| rounded)) },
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
            (None, None) => unsafe { System.realloc(block, layout, size) },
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
