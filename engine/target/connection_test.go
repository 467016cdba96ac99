package target

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// newCommonNameCertificate returns a certificate with no subjectAltName, and the paths of its certificate and key files.
func newCommonNameCertificate(t *testing.T) (pair tls.Certificate, cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	keyDER, _ := x509.MarshalPKCS8PrivateKey(private)
	cert = writeTempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	key = writeTempFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, cert, key
}

func TestTLSSendsClientCertificate(t *testing.T) {
	for _, p := range []httpVariant{tlsHTTP1, tlsHTTP2} {
		config := startHTTPServer(t, p, handleOK, func(s *httptest.Server) { s.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert} }).config
		if actual := newTarget(t, config).Do(t.Context(), 0); !actual.Failed {
			t.Errorf("with no certificate, actual %+v", actual)
		}
		_, config.Cert, config.Key = newCommonNameCertificate(t)
		assertOutcome(t, newTarget(t, config), 0, newSuccessOutcome("200"))
	}
}

func TestTLSRejectsCertificateWithoutSubjectAltName(t *testing.T) {
	pair, cert, _ := newCommonNameCertificate(t)
	config := startHTTPServer(t, tlsHTTP1, handleOK, func(s *httptest.Server) { s.TLS = &tls.Config{Certificates: []tls.Certificate{pair}} }).config
	config.CACert = cert
	assertOutcome(t, newTarget(t, config), 0, newFailureOutcome("TLS: certificate has no subjectAltName"))
}

func TestHTTPConnectsOverUnixSocket(t *testing.T) {
	forEachHTTPVariant(t, func(t *testing.T, p httpVariant) {
		dir, err := os.MkdirTemp("", "takt") // a socket's path must be short
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = os.RemoveAll(dir) }()
		listener, err := net.Listen("unix", filepath.Join(dir, "s"))
		if err != nil {
			t.Skip("no Unix sockets")
		}
		config := startHTTPServer(t, p, handleOK, func(s *httptest.Server) {
			_ = s.Listener.Close()
			s.Listener = listener
		}).config
		scheme, _ := cutScheme(config.Address)
		config.Address = scheme + "://127.0.0.1:1/"
		config.UnixSocket = listener.Addr().String()
		assertOutcomes(t, newTarget(t, config), 4, 100, newSuccessOutcome("200"))
	})
}
