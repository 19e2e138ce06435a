// A call that copies a secret must not leave it in a register, from where a signal, the dynamic
// linker or a core dump would put it in memory that nobody wipes.

#include <signal.h>

#include "check.h"

// The kernel saves every register here, when it delivers a signal.
static uint8_t signal_stack[1 << 17];

static void ignore(int number) { (void)number; }

// Whether any 16 bytes of a secret are in a register. It reads the secret only once they are saved.
static bool is_in_registers(const uint8_t *secret, size_t len) {
    raise(SIGUSR1);
    bool found = false;
    for (size_t i = 0; i + 16 <= len; i += 16) {
        found |= memmem(signal_stack, sizeof signal_stack, secret + i, 16) != NULL;
    }
    memset(signal_stack, 0, sizeof signal_stack);
    return found;
}

static void check_calls(const ringless_algorithm *algorithm) {
    static uint8_t secret[MAX_SECRET], ciphertext[MAX_MESSAGE], exported[MAX_MESSAGE];
    size_t len = algorithm->shared_secret_len, exported_len;
    ringless_private_key *key = generate(algorithm);

    OK(ringless_encapsulate(ringless_private_key_public_key(key), secret, len, ciphertext,
                            algorithm->ciphertext_len));
    CHECK(!is_in_registers(secret, len));
    ringless_private_key_free(key);

    // Searching has just loaded that secret, so decapsulation gets one that it has not seen.
    key = generate(algorithm);
    OK(ringless_decapsulate(key, secret, len, ciphertext, algorithm->ciphertext_len));
    CHECK(!is_in_registers(secret, len));

    if (!algorithm->is_one_time) {
        OK(ringless_private_key_export(key, RINGLESS_FORMAT_RAW, exported, sizeof exported,
                                       &exported_len));
        // A raw key starts with a secret of at least this length.
        CHECK(!is_in_registers(exported, len));
    }
    ringless_private_key_free(key);
}

// registers ALGORITHM...
int main(int argc, char **argv) {
    stack_t stack = {.ss_sp = signal_stack, .ss_size = sizeof signal_stack};
    struct sigaction action = {.sa_handler = ignore, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);

    // The search does find what a plain copy leaves.
    static uint8_t original[] = "Thirty-two bytes, none of them 0", copy[32];
    void *(*volatile plain_copy)(void *, const void *, size_t) = memcpy;
    plain_copy(copy, original, sizeof copy);
    CHECK(is_in_registers(original, sizeof copy));

    for (int i = 1; i < argc; i++) {
        check_calls(find(argv[i]));
        puts(argv[i]);
    }
}
