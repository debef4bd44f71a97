# A ROM of 64 KiB in place of the BIOS. It enters 64-bit mode, turns AVX-512 on, calls the kernel for each row until one
# faults, and prints the output. BASE, PARAMETERS and KERNEL are as in mod.rs.
        .intel_syntax noprefix
        .set ROM, 0xf0000

        .code16
start:  mov eax, ROM + 0x1000
        mov cr3, eax
        mov eax, 0x40220                        # PAE, OSFXSR and OSXSAVE.
        mov cr4, eax
        mov ecx, 0xc0000080                     # Long mode, in EFER.
        rdmsr
        or eax, 0x100
        wrmsr
        lgdt cs:[0xff00]
        mov eax, 0x80000013                     # Paging and protection.
        mov cr0, eax
        .byte 0x66, 0xea                        # A far jump.
        .long ROM + wide - start
        .short 8

        .code64
wide:   mov esp, BASE + PARAMETERS
        xor ecx, ecx
        xor edx, edx
        mov eax, 0xe7                           # The state of x87, SSE, AVX and AVX-512.
        xsetbv
        mov ebx, BASE + PARAMETERS
        mov eax, BASE                           # Bochs lays its memory out in the order of first use, and has
touch:  mov cl, [rax]                           # loaded ours as if that were the order of the addresses.
        add eax, 0x1000
        cmp rax, [rbx + 16]
        jb touch
        mov r12, [rbx + 8]
row:    mov rdi, [rbx]
        movups xmm0, [r12]
        movups [rdi], xmm0
        mov eax, BASE + KERNEL
        call rax
        add r12, 16
        test eax, eax
        jnz done
        cmp r12, [rbx + 16]
        jb row
done:   mov rsi, [rbx + 24]
        mov [rsi], eax
        mov rcx, [rbx + 32]
        mov dx, 0xe9                            # Bochs prints what this port is given.
        mov al, 0                               # No message of its own has a zero.
        out dx, al
        rep outsb
        lea rsi, [rip + farewell]
        mov ecx, 8
        mov dx, 0x8900
        rep outsb
farewell:
        .ascii "Shutdown"

        .org 0x1000                             # Two tables map the first GiB to itself.
        .quad ROM + 0x2023
        .org 0x2000
        .quad 0xe3

        .org 0xff00                             # The GDT's limit and address, in its unused first entry.
        .short 15
        .long ROM + 0xff00
        .short 0
        .quad 0x00209b0000000000                # 64-bit code.

        .org 0xfff0                             # Where the processor starts.
        .byte 0xea
        .short 0, ROM >> 4
        .org 0x10000
