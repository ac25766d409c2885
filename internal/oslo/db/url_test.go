package db

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/plumbline/plumbline/internal/secret"
)

func TestDatabaseURL(t *testing.T) {
	at := func(network, address, user, password string) Database {
		return Database{Network: network, Address: address, Name: "n", User: user, Password: secret.New(password)}
	}
	patient := at("tcp", "db:3306", "", "")
	patient.dialTimeout, patient.readTimeout, patient.writeTimeout = time.Second, 2*time.Second, 3*time.Second
	for url, want := range map[string]Database{
		"mysql+pymysql://u:p@db/n?charset=utf8&plugin=dbcounter":        at("tcp", "db:3306", "u", "p"),
		"mysql://u@[2001:db8::1]:3307/n":                                at("tcp", "[2001:db8::1]:3307", "u", ""),
		"mariadb+pymysql://u%3A:a/b?c#d:e+ 100%%40@/n":                  at("tcp", "localhost:3306", "u:", "a/b?c#d:e+ 100%@"),
		"mysql+pymysql://u:p@localhost/n?unix_socket=/run/my.sock":      at("unix", "/run/my.sock", "u", "p"),
		"mysql://db/n?connect_timeout=1&read_timeout=2&write_timeout=3": patient,
	} {
		got, err := parseDatabaseURL(url, "")
		if diff := cmp.Diff(want, got, cmp.AllowUnexported(Database{}, databaseTLS{}), cmp.Transformer("Reveal", secret.Secret.Reveal)); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", url, err, diff)
		}
	}
}

func FuzzDatabaseURL(f *testing.F) {
	f.Add("p", "[::1]:3306/n?ssl_ca=/ca.pem&read_timeout=1")
	f.Add("a@b/c?d=%", "db/n")
	f.Fuzz(func(t *testing.T, password, rest string) {
		const mark = "\x00hunter2"
		d, err := parseDatabaseURL("mysql://u:"+password+mark+"@"+rest, "")
		if strings.Contains(password+rest, "hunter2") {
			t.Skip("the mark is ambiguous")
		}
		if printed := fmt.Sprintf("%v %+v", err, d); strings.Contains(printed, "hunter2") {
			t.Errorf("the password shows in %s", printed)
		}
	})
}
