package neutron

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
		if diff := cmp.Diff(want, got, sameSettings); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", url, err, diff)
		}
	}
}

func TestAnUnusableDatabaseIsAFaultOnlyWhenOpened(t *testing.T) {
	for url, want := range map[string]string{
		"sqlite:///var/lib/neutron/neutrondb":        "only MySQL and MariaDB are supported, not sqlite",
		"postgresql+psycopg2://u:hunter2@db/n":       "only MySQL and MariaDB are supported, not postgresql",
		"u:hunter2@db/n":                             "expected mysql+pymysql://",
		"mysql://u:a@hunter2@db/n":                   "write %40",
		"mysql://u:hunter2/n":                        "the port is not a number",
		"mysql://u:$hunter2@db/n":                    "write $$",
		"mysql://u:hunter2@db":                       "names no database",
		"mysql://u:hunter2@db/n # main":              "a comment needs a line of its own",
		"mysql://db/n?read_default_file=/my.cnf":     `the parameter "read_default_file" is not supported`,
		"mysql://db/n?password=hunter2":              `the parameter "password" is not supported`,
		"mysql://db/n?ssl_verify_cert=optional":      "ssl_verify_cert is neither true nor false",
		"mysql://db/n?connect_timeout=1000000000000": "connect_timeout is not a number of seconds",
	} {
		_, err := openDatabase(mustSettings(t, ovnProgram, "[database]\nconnection = "+url))
		fault := fmt.Sprint(err)
		if !strings.Contains(fault, "/f:2: [database] connection: ") || !strings.Contains(fault, want) || strings.Contains(fault, "hunter2") {
			t.Errorf("%s: %s\nwant %s", url, fault, want)
		}
	}
	if _, err := openDatabase(Settings{}); fmt.Sprint(err) != "[database] connection is not set" {
		t.Errorf("with no URL: %v", err)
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
