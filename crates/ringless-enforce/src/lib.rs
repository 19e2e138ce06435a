//! Makes programs that use the system's OpenSSL follow a post-quantum policy, and proves it.
