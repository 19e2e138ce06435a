// What the C tests share.

#include <ringless.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == RINGLESS_OK)
#define FAILS(call, code) CHECK((call) == RINGLESS_ERROR_##code)
#define SAYS(text) CHECK(strstr(ringless_last_error(), text) != NULL)

// What a buffer holds before a call.
#define OLD 0xa5
// No algorithm's secret is longer.
#define MAX_SECRET 256
// Nor is any ciphertext or key, even as PEM.
#define MAX_MESSAGE 65536

static inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, ringless_last_error());
        abort();
    }
}

static inline bool is_old(const uint8_t *bytes, size_t len) {
    for (size_t i = 0; i < len; i++) {
        if (bytes[i] != OLD) return false;
    }
    return true;
}

static inline const ringless_algorithm *find(const char *name) {
    const ringless_algorithm *algorithm;
    OK(ringless_algorithm_find(name, &algorithm));
    return algorithm;
}

static inline ringless_private_key *generate(const ringless_algorithm *algorithm) {
    ringless_private_key *key;
    OK(ringless_private_key_generate(algorithm, &key));
    return key;
}

typedef struct {
    uint8_t secret[MAX_SECRET], ciphertext[MAX_MESSAGE];
    size_t secret_len, ciphertext_len;
} reply;

static inline void encapsulate(const ringless_public_key *key, reply *out) {
    const ringless_algorithm *algorithm = ringless_public_key_algorithm(key);
    out->secret_len = algorithm->shared_secret_len;
    out->ciphertext_len = algorithm->ciphertext_len;
    OK(ringless_encapsulate(key, out->secret, out->secret_len, out->ciphertext,
                            out->ciphertext_len));
}

// Success must give the reply's secret, and failure must write nothing.
static inline ringless_status open_reply(const ringless_private_key *key, const reply *in) {
    uint8_t secret[MAX_SECRET];
    memset(secret, OLD, sizeof secret);
    ringless_status status =
        ringless_decapsulate(key, secret, in->secret_len, in->ciphertext, in->ciphertext_len);
    size_t written = status == RINGLESS_OK ? in->secret_len : 0;
    CHECK(memcmp(secret, in->secret, written) == 0);
    CHECK(is_old(secret + written, sizeof secret - written));
    return status;
}
