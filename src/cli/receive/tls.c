#include "cli/receive/tls.h"

#include <openssl/err.h>
#include <string.h>

const char *
tls_reason(unsigned long error)
{
	const char *reason =
		ERR_SYSTEM_ERROR(error) ? g_strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);

	return reason != NULL ? reason : "no reason given";
}

/* gRPC's clients insist that the server chooses "h2". */
static int
choose_protocol(SSL *connection, const unsigned char **chosen, unsigned char *chosen_length,
				const unsigned char *offered, unsigned offered_length, void *context)
{
	static const unsigned char known[] = "\2h2\10http/1.1";

	(void) connection, (void) context;
	return SSL_select_next_proto((unsigned char **) chosen, chosen_length, known, sizeof(known) - 1, offered,
								 offered_length) == OPENSSL_NPN_NEGOTIATED
			   ? SSL_TLSEXT_ERR_OK
			   : SSL_TLSEXT_ERR_NOACK;
}

SSL_CTX *
tls_create(const char *certificate_file, const char *key_file, Failure *failure)
{
	SSL_CTX *tls = SSL_CTX_new(TLS_server_method());

	if (tls == NULL)
		failure_set_cause(failure, "could not set up TLS: %s", tls_reason(ERR_get_error()));
	else if (SSL_CTX_use_certificate_chain_file(tls, certificate_file) != 1)
		failure_set_cause(failure, "could not use the certificate in %s: %s", certificate_file,
						  tls_reason(ERR_get_error()));
	else if (SSL_CTX_use_PrivateKey_file(tls, key_file, SSL_FILETYPE_PEM) != 1 ||
			 SSL_CTX_check_private_key(tls) != 1)
		failure_set_cause(failure, "could not use the key in %s: %s", key_file, tls_reason(ERR_get_error()));
	else
	{
		SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
		SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
		SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
		SSL_CTX_set_alpn_select_cb(tls, choose_protocol, NULL);
		return tls;
	}
	failure_set_hint(failure, "--tls-cert and --tls-key take a certificate and its own key, both in PEM.");
	SSL_CTX_free(tls);
	return NULL;
}
