// A 2 MiB boot ROM: enters 64-bit mode, enables AVX-512, and runs image.bin at 1 MiB.

rom:
    .incbin "image.bin"

    .org 0x1f0000               // The code segment at reset.
    .code16
segment:
    lgdtl %cs:gdt_pointer - segment
    mov $1, %eax                // Protected mode.
    mov %eax, %cr0
    ljmpl $0x08, $protected

    .code32
protected:
    mov $0x10, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $rom, %esi
    mov $0x100000, %edi
    mov $0x1f0000 / 4, %ecx
    rep movsl

    mov $(0x1000000 - 0x2f0000) / 4, %ecx // The rest of .bss, up to 16 MiB.
    xor %eax, %eax
    rep stosl

    movl $0x2003, 0x1000        // The first and fourth GiB map to themselves.
    movl $0x00000083, 0x2000
    movl $0xc0000083, 0x2018
    mov $0x1000, %eax
    mov %eax, %cr3
    mov $0x40620, %eax          // PAE, SSE and XSAVE.
    mov %eax, %cr4
    mov $0xe7, %eax             // The registers of SSE, AVX and AVX-512.
    xor %ecx, %ecx
    xor %edx, %edx
    xsetbv
    mov $0x100, %eax            // Long mode.
    mov $0xc0000080, %ecx
    wrmsr
    mov $0x80000003, %eax       // Paging.
    mov %eax, %cr0
    mov $0x2000000, %esp
    ljmp $0x18, $0x100000

gdt:
    .quad 0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
gdt_pointer:
    .word gdt_pointer - gdt - 1
    .long gdt

    .org 0x1ffff0               // The reset vector.
    .code16
    jmp segment
    .org 0x200000
