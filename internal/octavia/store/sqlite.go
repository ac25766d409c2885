package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // It needs no cgo.
)

// sqliteSettings sync each commit to the disk before it returns.
const sqliteSettings = "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"

// openFile also returns a check that the file is still in its place: SQLite
// would go on acknowledging writes to one that has been deleted.
func openFile(path string, existing bool) (pool *sql.DB, present func() error, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, nil, err
	}
	opened, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) && !existing {
		opened, err = create(path)
	} else if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("%w: run this on a controller, or name the store with --store or --config-file", err)
	}
	if err != nil {
		return nil, nil, err
	}
	pool, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: sqliteSettings}).String())
	return pool, func() error {
		found, err := os.Stat(path)
		if err == nil && !os.SameFile(opened, found) {
			return errors.New("the file has been replaced: restart to use the new one")
		}
		return err
	}, err
}

// create forestalls SQLite, which would let everyone read the file.
func create(path string) (os.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}
