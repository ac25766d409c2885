package ovsdb

// Remote says where a database is served.
type Remote struct {
	// Endpoints is unix:/PATH, tcp:HOST:PORT or ssl:HOST:PORT, or a list of them
	// with commas: the members of a cluster, or its relays.
	Endpoints string
	TLS       TLS // for ssl: endpoints
}

// TLS names PEM files, which are read at each connection.
type TLS struct{ Certificate, Key, CA string }
