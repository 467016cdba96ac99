// Package tlsconfig builds a client's TLS configuration from certificate settings.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"strings"

	"github.com/takt/takt/engine/input"
)

// New returns the TLS configuration for a client of addr, a host:port. If caCert is not empty, it is the path
// of a PEM CA bundle that replaces the system's root certificates. Every error is an [*input.Error].
func New(addr string, insecure bool, caCert string, files *input.Files) (*tls.Config, error) {
	host, _, _ := net.SplitHostPort(addr)
	host, _, _ = strings.Cut(host, "%") // a certificate never contains an IPv6 zone
	config := &tls.Config{ServerName: host, InsecureSkipVerify: insecure}
	if caCert == "" {
		return config, nil
	}
	if insecure {
		return nil, input.Errorf(input.Insecure, "and cacert are mutually exclusive")
	}
	pem, err := files.Read(caCert)
	if err != nil {
		return nil, input.Errorf(input.CACert, "takes a PEM file, but the file cannot be read: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, input.Errorf(input.CACert, "takes a PEM file, but the file has no BEGIN CERTIFICATE block")
	}
	return config, nil
}

// SetClientCertificate makes config present the client certificate in the PEM file certPath. keyPath is the file
// of its private key, or empty if certPath contains the key. Every error is an [*input.Error].
func SetClientCertificate(config *tls.Config, certPath, keyPath string, files *input.Files) error {
	if certPath == "" && keyPath == "" {
		return nil
	}
	if certPath == "" {
		return input.Errorf(input.Key, "requires cert, the matching client certificate")
	}
	certPEM, err := files.Read(certPath)
	if err != nil {
		return input.Errorf(input.Cert, "takes a PEM file, but the file cannot be read: %w", err)
	}
	keyPEM := certPEM
	if keyPath != "" {
		if keyPEM, err = files.Read(keyPath); err != nil {
			return input.Errorf(input.Key, "takes a PEM file, but the file cannot be read: %w", err)
		}
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return input.Errorf(input.Cert, "requires a PEM certificate, and an unencrypted private key in the same file or in key: %w", err)
	}
	// As in curl, the certificate is presented regardless of which CAs the server accepts.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	return nil
}
