//! Keeps the compiler's recursion and its faults away from the caller, which may be rustc or an
//! editor.

use std::cell::Cell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, Scope, ScopedJoinHandle};

/// Enough for the deepest input within the limits, unoptimised. Only the pages that are touched
/// take memory.
const STACK_BYTES: usize = if usize::BITS >= 64 {
    256 << 20
} else {
    64 << 20
};

thread_local! {
    static HAS_LARGE_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Starts a thread with the large stack that the compiler needs. On any other thread, each
/// compilation starts one of its own, so this saves time in a pool that compiles many shaders.
pub fn spawn_worker<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    thread::Builder::new()
        .name("shaderkiln".to_owned())
        .stack_size(STACK_BYTES)
        .spawn_scoped(scope, || {
            HAS_LARGE_STACK.set(true);
            #[cfg(target_env = "gnu")]
            widen_heap();
            work()
        })
}

/// glibc grows the heap of any thread but the first by a system call for each page, which is a
/// tenth of the time of a short compilation. It keeps the room that a large block has needed, and
/// an untouched block takes no memory. The first is mapped apart, and freeing it raises the size
/// from which blocks are.
#[cfg(target_env = "gnu")]
fn widen_heap() {
    const BYTES: usize = 8 << 20;
    for _ in 0..2 {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(BYTES)));
    }
}

/// Runs `work` on a large stack. The error says why it did not finish.
pub(crate) fn guarded(work: &mut (dyn FnMut() + Send)) -> Result<(), String> {
    let result = if HAS_LARGE_STACK.get() {
        catch_unwind(AssertUnwindSafe(work))
    } else {
        thread::scope(|scope| spawn_worker(scope, work).map(ScopedJoinHandle::join))
            .map_err(|error| format!("cannot start a thread: {error}"))?
    };
    result.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload
            .downcast_ref::<&str>()
            .unwrap_or(&"a panic")
            .to_string(),
    })
}
