/* OpenSSL's core takes the text of an error as a va_list, which stable Rust cannot make. */

#include <stdarg.h>
#include <stdint.h>

typedef void vset_error_fn(const void *core, uint32_t reason, const char *format, va_list args);

void ringless_set_error(vset_error_fn *vset_error, const void *core, uint32_t reason,
                        const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vset_error(core, reason, format, args);
    va_end(args);
}
