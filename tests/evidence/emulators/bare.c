// What the freestanding digest needs from a bare CPU under Bochs.

#include <stdbool.h>
#include <stddef.h>

void digest(bool is_long);

static void out(unsigned short port, unsigned char byte) {
    __asm__ volatile("outb %0, %1" : : "a"(byte), "Nd"(port));
}

void put_byte(unsigned char byte) {
    out(0xe9, byte);
}

void halt(void) {
    for (const char *word = "Shutdown"; *word; word++) out(0x8900, *word);
}

// The linker puts this section first.
__attribute__((section(".init"), force_align_arg_pointer)) void _start(void) {
    digest(false);
    halt();
}

void *memcpy(void *to, const void *from, size_t len) {
    void *at = to;
    size_t words = len / 8, rest = len % 8;
    __asm__ volatile("rep movsq" : "+D"(at), "+S"(from), "+c"(words) : : "memory");
    __asm__ volatile("rep movsb" : "+D"(at), "+S"(from), "+c"(rest) : : "memory");
    return to;
}

void *memmove(void *to, const void *from, size_t len) {
    if (to <= from) return memcpy(to, from, len);
    while (len--) ((char *)to)[len] = ((const char *)from)[len];
    return to;
}

void *memset(void *to, int byte, size_t len) {
    void *at = to;
    size_t words = len / 8, rest = len % 8, pattern = (unsigned char)byte * 0x0101010101010101ul;
    __asm__ volatile("rep stosq" : "+D"(at), "+c"(words) : "a"(pattern) : "memory");
    __asm__ volatile("rep stosb" : "+D"(at), "+c"(rest) : "a"(pattern) : "memory");
    return to;
}

int memcmp(const void *a, const void *b, size_t len) {
    for (const unsigned char *x = a, *y = b; len--; x++, y++) {
        if (*x != *y) return *x - *y;
    }
    return 0;
}

int bcmp(const void *, const void *, size_t) __attribute__((alias("memcmp")));
