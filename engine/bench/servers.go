//go:build linux

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"time"
)

const anyLoopbackPort = "127.0.0.1:0"

// Indexes of cores in this process's affinity mask.
const (
	clientCore = 0
	serverCore = 1
)

// A serverProcess is an nginx or Redis process, pinned to one core, that counts its requests.
type serverProcess struct {
	address, port string
	tlsAddress    string         // nginx's TLS listener
	statsRequest  string         // queries the server's request count
	countPattern  *regexp.Regexp // extracts the count from the response
	stop          func() error   // kills the process and returns its exit error
}

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
	access_log off;
	keepalive_requests 1000000000;
	client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
	server {
		listen %s;
		listen %s ssl http2;
		ssl_protocols TLSv1.3;
		ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
		ssl_certificate server.pem;
		ssl_certificate_key server.pem;
		location / { return 200 ok; }
		location = /served { stub_status; }
	}
}
`

func (h *harness) startNginx() (*serverProcess, error) {
	s, err := newServer("GET /served HTTP/1.0\r\n\r\n", `requests\s+\d+ \d+ (\d+)`)
	if err != nil {
		return nil, err
	}
	if s.tlsAddress, err = findFreeAddress(); err != nil {
		return nil, err
	}
	certificatePEM, err := generateSelfSignedPEM()
	if err != nil {
		return nil, err
	}
	config := h.tempPath("nginx.conf")
	err = errors.Join(
		os.WriteFile(h.tempPath("server.pem"), certificatePEM, 0o600),
		os.WriteFile(config, fmt.Appendf(nil, nginxConfig, s.address, s.tlsAddress), 0o600),
	)
	if err != nil {
		return nil, err
	}
	return s, h.launchServer(s, "nginx", "-p", h.tempDir, "-c", config, "-e", "stderr")
}

func (h *harness) startRedis() (*serverProcess, error) {
	s, err := newServer("INFO stats\r\nQUIT\r\n", `total_commands_processed:(\d+)`)
	if err != nil {
		return nil, err
	}
	return s, h.launchServer(s, "redis-server", "--bind", "127.0.0.1", "--port", s.port, "--save", "", "--dir", h.tempDir)
}

// newServer returns a server with a free port that has not been launched.
func newServer(statsRequest, countPattern string) (*serverProcess, error) {
	address, err := findFreeAddress()
	if err != nil {
		return nil, err
	}
	s := &serverProcess{address: address, statsRequest: statsRequest, countPattern: regexp.MustCompile(countPattern)}
	_, s.port, err = net.SplitHostPort(s.address)
	return s, err
}

func findFreeAddress() (string, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// generateSelfSignedPEM returns a certificate and its key, in PEM.
func generateSelfSignedPEM() ([]byte, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...,
	), err
}

// launchServer starts the executable name for s, and waits until it responds.
func (h *harness) launchServer(s *serverProcess, name string, arguments ...string) error {
	path, err := h.findExecutable(name)
	if err != nil {
		return err
	}
	cmd, err := h.newPinnedCommand(serverCore, append([]string{path}, arguments...)...)
	if err != nil {
		return err
	}
	wait, err := startCommand(cmd)
	if err != nil {
		return err
	}
	s.stop = func() error {
		_ = cmd.Process.Kill() // wait reports an earlier exit
		return wait()
	}
	for range 100 {
		if _, err = s.readRequestCount(); err == nil {
			return nil
		}
		h.sleep(50 * time.Millisecond)
	}
	return errors.Join(err, s.stop())
}

// readRequestCount returns the number of requests that the server has counted.
func (s *serverProcess) readRequestCount() (float64, error) {
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second))
	if _, err := io.WriteString(conn, s.statsRequest); err != nil {
		return 0, err
	}
	response, err := io.ReadAll(conn)
	match := s.countPattern.FindSubmatch(response)
	if match == nil {
		return 0, errors.Join(err, fmt.Errorf("no count of requests in %.80q", response))
	}
	return strconv.ParseFloat(string(match[1]), 64)
}
