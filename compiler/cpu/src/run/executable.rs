//! Machine code in memory that may be executed, and is never writable at the same time.

use std::io;

use memmap2::{Mmap, MmapMut};

use crate::Isa;

/// The instruction sets that this processor and its system can run.
pub fn supported() -> &'static [Isa] {
    #[cfg(all(target_arch = "x86_64", target_pointer_width = "64"))]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2") {
            return match has!("avx512f") && has!("avx512dq") && has!("avx512vl") {
                true => &[Isa::Avx512, Isa::Avx2],
                false => &[Isa::Avx2],
            };
        }
    }
    // These are the systems whose instruction caches `Executable::new` knows how to refresh.
    let is_arm = cfg!(all(
        target_arch = "aarch64",
        target_endian = "little",
        target_pointer_width = "64",
        any(target_os = "linux", target_os = "macos")
    ));
    if is_arm { &[Isa::Neon] } else { &[] }
}

pub struct Executable(Mmap);

impl Executable {
    pub fn new(code: &[u8]) -> io::Result<Executable> {
        let mut pages = MmapMut::map_anon(code.len())?;
        pages.copy_from_slice(code);
        // Linux refreshes the instruction cache when a page first becomes executable.
        let pages = pages.make_exec()?;
        #[cfg(all(target_arch = "aarch64", target_os = "macos"))]
        {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *const u8, length: usize);
            }
            // SAFETY: the range is mapped.
            unsafe { sys_icache_invalidate(pages.as_ptr(), pages.len()) };
        }
        Ok(Executable(pages))
    }

    /// Runs the code.
    ///
    /// # Safety
    /// It must be an image that is [`supported`], and `context` one that was prepared for it.
    pub unsafe fn call(&self, context: *mut u8) -> u32 {
        // The code has one calling convention on each processor, even under Windows.
        #[cfg(target_arch = "x86_64")]
        type Entry = unsafe extern "sysv64" fn(*mut u8) -> u32;
        #[cfg(not(target_arch = "x86_64"))]
        type Entry = unsafe extern "C" fn(*mut u8) -> u32;
        // SAFETY: the caller vouches that the pages start with such a function.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.0.as_ptr())(context) }
    }
}
