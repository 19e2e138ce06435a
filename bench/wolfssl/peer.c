/* wolfSSL's FrodoKEM from bytes to bytes. Each function returns 0 or a non-null key on success. */
#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/cpuid.h>
#include <wolfssl/wolfcrypt/wc_frodokem.h>

static WC_RNG rng;

int peer_start(int without_avx512) {
    int status = wolfCrypt_Init();
    if (without_avx512) {
        cpuid_select_flags(cpuid_get_flags() & ~CPUID_AVX512);
    }
    return status ? status : wc_InitRng(&rng);
}

int peer_type(int n, int aes, int ephemeral) {
    int size = n == 640 ? WC_FRODOKEM_640 : n == 976 ? WC_FRODOKEM_976 : WC_FRODOKEM_1344;
    return size | (aes ? FRODOKEM_AES : 0) | (ephemeral ? FRODOKEM_EPHEMERAL : 0);
}

void peer_free(FrodoKemKey *key) {
    wc_FrodoKemKey_Delete(key, NULL);
}

FrodoKemKey *peer_generate(int type, byte *public_key, word32 public_len) {
    FrodoKemKey *key = wc_FrodoKemKey_New(type, NULL, INVALID_DEVID);
    if (wc_FrodoKemKey_MakeKey(key, &rng) || wc_FrodoKemKey_EncodePublicKey(key, public_key, public_len)) {
        peer_free(key);
        return NULL;
    }
    return key;
}

int peer_encapsulate(int type, const byte *public_key, word32 public_len, byte *ciphertext, byte *secret) {
    FrodoKemKey *key = wc_FrodoKemKey_New(type, NULL, INVALID_DEVID);
    int status = wc_FrodoKemKey_DecodePublicKey(key, public_key, public_len) ||
                 wc_FrodoKemKey_Encapsulate(key, ciphertext, secret, &rng);
    peer_free(key);
    return status;
}

int peer_encapsulate_to(FrodoKemKey *key, byte *ciphertext, byte *secret) {
    return wc_FrodoKemKey_Encapsulate(key, ciphertext, secret, &rng);
}

int peer_decapsulate(FrodoKemKey *key, const byte *ciphertext, word32 ciphertext_len, byte *secret) {
    return wc_FrodoKemKey_Decapsulate(key, secret, ciphertext, ciphertext_len);
}
