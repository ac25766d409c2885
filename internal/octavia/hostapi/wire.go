package hostapi

import "time"

// The routes, all for POST. Each takes JSON.
const (
	// syncPath answers 200 with an encoded assignment, or 204.
	syncPath = "/v1/sync"
	// These two take an application, and answer with a grant.
	joinPath  = "/v1/join"
	renewPath = "/v1/renew"
)

// renewHeader is on an answer to a host whose certificate is due. So only the controller's clock and settings count.
const renewHeader = "Plumbline-Renew"

// The limits, in bytes.
const (
	applicationLimit = 16 << 10
	reportLimit      = 64 << 20
	assignmentLimit  = 256 << 20
)

// transferTime is the most that one call may take, however well its connection is.
const transferTime = 30 * time.Second

// application asks for a certificate.
type application struct {
	Token   string `json:"token,omitempty"`
	Request []byte `json:"request"` // PKCS #10, of which only the key counts
}

type grant struct {
	Certificate []byte `json:"certificate"`
}

// failure is the body of any other answer. With 403 it is a [Refusal], and with 421 a [Standby].
type failure struct {
	Error  string `json:"error"`
	Leader string `json:"leader,omitempty"`
}
