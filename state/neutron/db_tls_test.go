package neutron

import (
	"testing"

	"github.com/plumbline/plumbline/internal/lab"
)

func TestDatabaseOverTLS(t *testing.T) {
	if !lab.Isolate(t, "openssl") {
		return
	}
	lab.Sh(t, `cd /run
		issue() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=$1 -keyout $1.key -out $1.pem $2; }
		signed='-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE'
		issue ca; issue other; issue client "$signed"; issue server "$signed -addext subjectAltName=IP:127.0.0.1"`)
	server := lab.StartMariaDB(t, "--bind-address=0.0.0.0", "--ssl-ca=/run/ca.pem", "--ssl-cert=/run/server.pem", "--ssl-key=/run/server.key")
	l := loadDump(t, server)
	l.sql("ALTER USER reader REQUIRE SSL; ALTER USER writer REQUIRE X509")
	const (
		misnamed = "mysql://reader:p%40ss@127.0.0.2/neutron"
		client   = "ssl_cert=/run/client.pem&ssl_key=/run/client.key"
	)
	for url, failure := range map[string]string{
		readerURL:                                                                      "Access denied",
		readerURL + "?ssl_ca=/run/ca.pem":                                              "",
		readerURL + "?ssl_ca=/run/other.pem":                                           "unknown authority",
		readerURL + "?ssl_ca=/run/gone.pem":                                            "ssl_ca: open /run/gone.pem",
		readerURL + "?ssl_ca=/run/ca.key":                                              "holds no PEM certificate",
		readerURL + "?ssl_verify_cert=true":                                            "unknown authority",
		readerURL + "?ssl_verify_cert=false":                                           "",
		readerURL + "?ssl_ca=/x&ssl_disabled=true":                                     "Access denied",
		writerURL + "?ssl_ca=/run/ca.pem":                                              "Access denied",
		writerURL + "?" + client:                                                       "",
		writerURL + "?ssl_cert=/run/client.pem":                                        "ssl_cert and ssl_key",
		misnamed + "?ssl_ca=/run/ca.pem":                                               "not 127.0.0.2",
		misnamed + "?ssl_ca=/run/ca.pem&ssl_check_hostname=false":                      "",
		misnamed + "?ssl_ca=/run/other.pem&ssl_check_hostname=false":                   "unknown authority",
		misnamed + "?ssl_ca=/run/ca.pem&ssl_verify_cert=true":                          "",
		misnamed + "?ssl_ca=/run/ca.pem&ssl_verify_cert=true&ssl_verify_identity=true": "not 127.0.0.2",
	} {
		t.Log(url)
		if d := l.open(url); failure == "" {
			l.equals(l.replies(), l.fetch(d))
		} else {
			l.fetchFails(d, failure)
		}
	}
}
