package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	maxInputSize = 8 << 20 // of all YAML files together
	stdinName    = "<stdin>"
)

var errNotRegular = errors.New("not a regular file")

// readDocuments returns the documents that parse, and rejects the others.
func (l *loader) readDocuments(path string) []*document {
	if path == "-" {
		if l.options.Stdin == nil {
			l.rejectFile(stdinName, errors.New("there is no standard input to read"))
			return nil
		}
		return l.readStream(stdinName, "", l.options.Stdin)
	}
	l.inputs[path] = true
	input, err := os.Open(path)
	if err != nil {
		l.rejectFile(path, err)
		return nil
	}
	defer func() { _ = input.Close() }()
	info, err := input.Stat()
	switch {
	case err != nil:
		l.rejectFile(path, err)
		return nil
	case info.IsDir():
		return l.readDirectory(path)
	case info.Mode().IsRegular():
		directory, _ := filepath.Split(path)
		return l.readStream(path, directory, input)
	}
	return l.readStream(path, "", input)
}

func (l *loader) readDirectory(directory string) []*document {
	names, err := yamlFilesIn(directory)
	if err != nil {
		l.rejectFile(directory, err)
		return nil
	}
	directory = strings.TrimRight(directory, "/") + "/"
	var documents []*document
	for _, name := range names {
		path := directory + name
		l.inputs[path] = true
		input, err := openRegular(path)
		if err != nil {
			l.rejectFile(path, err)
			continue
		}
		documents = append(documents, l.readStream(path, directory, input)...)
		_ = input.Close()
	}
	if len(documents) == 0 && !l.unusable {
		l.rejectFile(directory, errors.New("the directory holds no *.yaml or *.yml file"))
	}
	return documents
}

func yamlFilesIn(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	var names []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && (extension == ".yaml" || extension == ".yml") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// readStream returns at most one document.
func (l *loader) readStream(name, directory string, input io.Reader) []*document {
	data, err := io.ReadAll(io.LimitReader(input, int64(l.bytesLeft)+1))
	if err == nil && len(data) > l.bytesLeft {
		err = fmt.Errorf("the input is larger than %d MiB", maxInputSize>>20)
	}
	if err != nil {
		l.rejectFile(name, err)
		return nil
	}
	l.bytesLeft -= len(data)
	doc := &document{loader: l, name: name, directory: directory}
	if fault := doc.parse(data); fault != nil {
		l.reject(*fault)
		return nil
	}
	return []*document{doc}
}

func (l *loader) rejectFile(name string, err error) {
	l.reject(Fault{File: name, Message: withoutPath(err).Error()})
}

// openRegular opens no device, and does not wait even if a FIFO takes the
// file's place after the check.
func openRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func readAtMost(path string, limit int) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
