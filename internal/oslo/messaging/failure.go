package messaging

import (
	"encoding/json"
	"regexp"
)

const (
	classNoSuchMethod       = "NoSuchMethod"
	classUnsupportedVersion = "UnsupportedVersion"
)

var className = regexp.MustCompile(`^\w{1,100}$`)

// RemoteError is an exception that the called method raised. [Client.Call]
// returns a pointer to it.
type RemoteError struct {
	Class string
	// Message may quote a key, as a database error does with its row. Do not show it.
	Message string
}

// Error leaves out the message unless it is the dispatcher's own.
func (e *RemoteError) Error() string {
	if e.Class == classNoSuchMethod || e.Class == classUnsupportedVersion {
		return "the server raised " + e.Class + ": " + e.Message
	}
	return "the server raised " + e.Class + "; its log has the details"
}

// failure is an exception on the wire. Python rebuilds it from Args if it
// trusts the module, and otherwise raises a RemoteError.
type failure struct {
	Class     string   `json:"class"`
	Module    string   `json:"module"`
	Message   string   `json:"message"`
	Traceback []string `json:"tb"`
	Args      []string `json:"args"`
	KWArgs    struct{} `json:"kwargs"`
}

func newFailure(module, class, message string) *string {
	// Python shows the traceback rather than the message, and probes search it.
	text, _ := json.Marshal(failure{
		Class: class, Module: module, Message: message,
		Traceback: []string{class + ": " + message + "\n"}, Args: []string{message},
	})
	return new(string(text))
}

func dispatchFailure(class, message string) *string {
	return newFailure("oslo_messaging.rpc.dispatcher", class, message)
}

func parseFailure(text string) *RemoteError {
	var remote RemoteError
	if unmarshal([]byte(text), &remote) != nil || !className.MatchString(remote.Class) {
		return &RemoteError{Class: "Exception"}
	}
	return &remote
}
