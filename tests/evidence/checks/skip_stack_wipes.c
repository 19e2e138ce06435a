// A planted fault, for LD_PRELOAD: drops the large fills of the stack with zeros, which are the wipes.
// Under it `evidence wiping` must fail, and its messages show how deep operations really go.

#include <stddef.h>

void *memset(void *to, int byte, size_t len) {
    char here;
    if (byte == 0 && len >= 8192 && (size_t)to - (size_t)&here < 1024) return to;
    for (volatile char *at = to; len--;) *at++ = byte;
    return to;
}
