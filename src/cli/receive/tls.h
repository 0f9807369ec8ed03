/*
 * The receiver's side of TLS, from files in PEM.
 */
#ifndef GPUTRACE_CLI_RECEIVE_TLS_H
#define GPUTRACE_CLI_RECEIVE_TLS_H

#include <openssl/ssl.h>

#include "ingest/base/failure.h"

/* NULL on failure; otherwise the caller calls SSL_CTX_free. */
SSL_CTX *tls_create(const char *certificate_file, const char *key_file, Failure *failure);

/* The words for one of OpenSSL's error codes. */
const char *tls_reason(unsigned long error);

#endif
