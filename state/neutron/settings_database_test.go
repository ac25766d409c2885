package neutron

import (
	"fmt"
	"strings"
	"testing"
)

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
