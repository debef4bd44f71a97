"""Runs AMD kernels on tinygrad's emulator, for `native --tinygrad=DIR`, which starts it there.

Each line of the input is a launch, as JSON. Each line of the output is its buffers afterwards, or
what went wrong. The emulator works on this process's memory, so each buffer is mapped at its
device address.
"""

import ctypes
import importlib
import json
import mmap
import sys
from typing import Any

MAP_FIXED_NOREPLACE = 0x100000
# The descriptor's words for LDS, scratch memory and `COMPUTE_PGM_RSRC2`.
LDS, SCRATCH, RSRC2 = 0, 1, 13

libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


def place(address: int, data: bytes) -> None:
    """Maps `data` at `address`, with a page to spare, as the emulator reads whole words."""
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | MAP_FIXED_NOREPLACE
    access = mmap.PROT_READ | mmap.PROT_WRITE
    if libc.mmap(address, len(data) + mmap.PAGESIZE, access, flags, -1, 0) != address:
        raise OSError(f"the address {address:#x} is taken")
    ctypes.memmove(address, data, len(data))


def run(launch: dict[str, Any]) -> list[str]:
    """The launch's buffers after it has run, in hexadecimal."""
    emulator = importlib.import_module("test.mockgpu.amd.emu")
    buffers = [(address, bytes.fromhex(data)) for address, data in launch["memory"]]
    # The decoder reads a little past the last instruction.
    code = ctypes.create_string_buffer(bytes.fromhex(launch["code"]) + bytes(64))
    arguments = ctypes.create_string_buffer(bytes.fromhex(launch["arguments"]) + bytes(64))
    descriptor = launch["descriptor"]
    # A driver fills in the size of the LDS, in units of 512 bytes.
    rsrc2 = descriptor[RSRC2] | -(-descriptor[LDS] // 512) << 15
    placed = []
    try:
        for address, data in buffers:
            place(address, data)
            placed.append((address, len(data)))
        emulator.run_asm(
            ctypes.addressof(code),
            len(code),
            *launch["workgroups"],
            *launch["workgroup_size"],
            ctypes.addressof(arguments),
            rsrc2,
            descriptor[SCRATCH],
            launch["architecture"],
        )
        return [ctypes.string_at(address, size).hex() for address, size in placed]
    finally:
        for address, size in placed:
            libc.munmap(address, size + mmap.PAGESIZE)


def main() -> None:
    """Answers launches until the input ends."""
    sys.path.insert(0, ".")
    for line in sys.stdin:
        answer: list[str] | str
        try:
            answer = run(json.loads(line))
        except Exception as error:  # noqa: BLE001, any fault of the emulator's is the answer
            answer = f"{type(error).__name__}: {error}"[:300]
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
