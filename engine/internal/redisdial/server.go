// Package redisdial connects to the Redis or Valkey server that a URL identifies.
// No string or error that it returns contains the password.
package redisdial

import (
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

const defaultPort = "6379"

// These errors never include the URL, because any part of a malformed URL may be the password.
var (
	errInvalidURL      = errors.New("a Redis URL must have the form redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE] (rediss:// for TLS), with the password percent-encoded")
	errInvalidPort     = errors.New("the port in a Redis URL must be a number from 1 to 65535, as in redis://localhost:6379")
	errInvalidDatabase = errors.New("the database in a Redis URL must be a number, as in redis://localhost:6379/2")
	errInvalidQuery    = errors.New("the query of a Redis URL may contain only db and password, as in redis://localhost?db=2")
)

// A Server holds the address and credentials of a Redis server. Use [Parse] to create one.
type Server struct {
	// TLS, if not nil, replaces the default TLS configuration for rediss:// and valkeys://.
	TLS *tls.Config

	scheme, addr   string
	user, password string
	database       uint64
}

// Parse parses a redis://, rediss://, valkey:// or valkeys:// URL. As in
// redis-cli, userinfo without a colon is a password, not a user name.
func Parse(rawURL string) (Server, error) {
	u, err := url.Parse(rawURL)
	if err != nil || !isRedisScheme(u.Scheme) || u.Fragment != "" || !hasValidHost(u) {
		return Server{}, errInvalidURL
	}
	port := u.Port()
	if port == "" {
		port = defaultPort
	}
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
		return Server{}, errInvalidPort
	}
	s := Server{scheme: u.Scheme, addr: net.JoinHostPort(u.Hostname(), port), password: u.User.Username()}
	if password, ok := u.User.Password(); ok {
		s.user, s.password = u.User.Username(), password
	}

	database := strings.Trim(u.Path, "/")
	// A "+" is literal here; it means a space only in HTML form data.
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B"))
	if err != nil {
		return Server{}, errInvalidQuery
	}
	for name := range query {
		switch name {
		case "db":
			database = query.Get(name)
		case "password":
			s.user, s.password = u.User.Username(), query.Get(name)
		default:
			return Server{}, errInvalidQuery
		}
	}
	if database != "" {
		s.database, err = strconv.ParseUint(database, 10, 31)
		if err != nil {
			return Server{}, errInvalidDatabase
		}
	}
	return s, nil
}

func hasValidHost(u *url.URL) bool {
	host := u.Hostname()
	unbracketedIPv6 := strings.Contains(host, ":") && !strings.HasPrefix(u.Host, "[")
	unprintable := strings.ContainsFunc(host, func(r rune) bool { return !unicode.IsPrint(r) })
	return host != "" && !unbracketedIPv6 && !unprintable
}

// isRedisScheme reports whether scheme, in lower case, is one that Parse accepts.
func isRedisScheme(scheme string) bool {
	switch scheme {
	case "redis", "rediss", "valkey", "valkeys":
		return true
	}
	return false
}

// Addr returns the server's host:port.
func (s Server) Addr() string { return s.addr }

// UsesTLS reports whether the URL's scheme requires TLS.
func (s Server) UsesTLS() bool { return s.scheme == "rediss" || s.scheme == "valkeys" }

// String returns the URL with no user, password or query.
func (s Server) String() string {
	u := url.URL{Scheme: s.scheme, Host: s.addr}
	if s.database != 0 {
		u.Path = strconv.FormatUint(s.database, 10)
	}
	return u.String()
}
