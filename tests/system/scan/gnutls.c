/* A TLS server on GnuTLS: gnutls PORT CERT KEY PRIORITY */

#include <arpa/inet.h>
#include <gnutls/gnutls.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int serve(int connection, gnutls_certificate_credentials_t identity, const char *priority) {
    gnutls_session_t session;
    if (gnutls_init(&session, GNUTLS_SERVER) || gnutls_priority_set_direct(session, priority, NULL) ||
        gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, identity))
        return 1;
    gnutls_transport_set_int(session, connection);
    int result;
    char byte;
    do result = gnutls_handshake(session);
    while (result < 0 && !gnutls_error_is_fatal(result));
    if (result < 0) return gnutls_alert_send_appropriate(session, result);
    gnutls_record_recv(session, &byte, 1);
    return 0;
}

int main(int count, char **arguments) {
    gnutls_certificate_credentials_t identity;
    if (count != 5 || gnutls_certificate_allocate_credentials(&identity) ||
        gnutls_certificate_set_x509_key_file(identity, arguments[2], arguments[3], GNUTLS_X509_FMT_PEM) ||
        gnutls_certificate_set_known_dh_params(identity, GNUTLS_SEC_PARAM_MEDIUM))
        return 1;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(atoi(arguments[1])),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 50))
        return 1;
    signal(SIGCHLD, SIG_IGN);
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0; close(connection))
        if (fork() == 0) {
            close(listener);
            return serve(connection, identity, arguments[4]);
        }
    return 1;
}
