/* wolfCrypt with FrodoKEM and its x86-64 assembly, and little else. */
#define WOLFCRYPT_ONLY
#define WOLFSSL_EXPERIMENTAL_SETTINGS
#define WOLFSSL_HAVE_FRODOKEM
#define WOLFSSL_FRODOKEM_AES
#define WOLFSSL_FRODOKEM_SHAKE
#define WOLFSSL_FRODOKEM_EPHEMERAL
#define WOLFSSL_FRODOKEM_NO_ASN1
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256
#define WOLFSSL_AES_DIRECT
#define HAVE_AES_ECB
#define WOLFSSL_AESNI
#define USE_INTEL_SPEEDUP
#define WOLFSSL_X86_64_BUILD
#define HAVE___UINT128_T
#define SINGLE_THREADED
#define WC_NO_HARDEN
#define NO_RSA
#define NO_DH
#define NO_DSA
#define NO_ASN
#define NO_CERTS
#define NO_SHA
#define NO_MD5
#define NO_PWDBASED
#define NO_BIG_INT

/* malloc aligns to 16 bytes, and wolfSSL is up to an eighth slower when that is not 32 by chance. */
#ifndef __ASSEMBLER__
#include <stdlib.h>
#endif
#define XMALLOC_OVERRIDE
#define XMALLOC(size, heap, type) ((void)(heap), aligned_alloc(64, ((size) + 63) / 64 * 64))
#define XFREE(pointer, heap, type) ((void)(heap), free(pointer))
#define XREALLOC(pointer, size, heap, type) ((void)(heap), realloc(pointer, size))

/* Where the linker puts wolfSSL's assembly changes its speed by up to a sixth. So each file starts at a
 * fixed place in a page: of the four offsets tried on a Zen 5, the one at which wolfSSL is fastest. */
#ifdef __ASSEMBLER__
.text
.p2align 12
.skip 16
#endif
