package lab

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plumbline/plumbline/internal/netns"
)

// MariaDBSocket is where the lab's MariaDB listens, besides 127.0.0.1:3306.
const MariaDBSocket = "/run/mysqld/mysqld.sock"

// mariaDBOptions keep the server small, and away from the machine's own files.
const mariaDBOptions = "--no-defaults --datadir=/var/lib/mysql --tmpdir=/run/mysqld --user=root --skip-name-resolve " +
	"--innodb-log-file-size=4M --innodb-buffer-pool-size=32M --innodb-use-native-aio=0 --innodb-flush-method=fsync " +
	"--key-buffer-size=1M --aria-pagecache-buffer-size=4M"

// MariaDB is the lab's database server.
type MariaDB struct {
	t       testing.TB
	options []string
	server  *daemon
}

// StartMariaDB runs an empty server, with any further options, until the test
// ends. A lab has room for one, so call [Isolate] first.
func StartMariaDB(t testing.TB, options ...string) *MariaDB {
	t.Helper()
	Need(t, "mariadb-install-db", "mariadbd", "mariadb")
	Sh(t, "mkdir -p /run/mysqld; mariadb-install-db "+mariaDBOptions+" --skip-test-db")
	m := &MariaDB{t: t, options: options}
	m.Start()
	return m
}

// Start brings the server back after [MariaDB.Stop], with its data as it was.
func (m *MariaDB) Start() {
	m.t.Helper()
	options := append(strings.Fields(mariaDBOptions), "--socket="+MariaDBSocket, "--bind-address=127.0.0.1")
	m.server = startDaemon(m.t, "mariadbd", netns.Host, exec.Command("mariadbd", append(options, m.options...)...))
	m.server.await(func() error {
		_, err := runSQL("SELECT 1")
		return err
	})
}

// Stop ends the server politely.
func (m *MariaDB) Stop() {
	m.t.Helper()
	m.server.end(unix.SIGTERM)
}

// SQL runs statements, or a dump, as root and with no database chosen. It returns
// a line for each row, with tabs between the columns and no line end after the last.
func (m *MariaDB) SQL(statements string) string {
	m.t.Helper()
	rows, err := runSQL(statements)
	must(m.t, err)
	return rows
}

func runSQL(statements string) (string, error) {
	client := exec.Command("mariadb", "--no-defaults", "--socket="+MariaDBSocket, "--user=root",
		"--default-character-set=utf8mb4", "--batch", "--skip-column-names")
	client.Stdin = strings.NewReader(statements)
	printed, err := client.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("mariadb: %w\n%s", err, printed)
	}
	return strings.TrimSuffix(string(printed), "\n"), nil
}
