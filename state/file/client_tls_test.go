package file_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plumbline/plumbline/internal/lab/pki"
	"github.com/plumbline/plumbline/state/file"
)

func TestAClientsTLSFilesAreCheckedOnRequest(t *testing.T) {
	ca := pki.NewCA(t, "ca")
	own := ca.Issue("own")
	check := file.Options{CheckClientTLS: true, SkipUnreadableKeys: true}
	sections := map[string]func(files string) string{
		"ovn.tls":           func(files string) string { return top("vpns: {}\novn: {ovs: 'ssl:ovs:6640', tls: {" + files + "}}") },
		"metadata.nova.tls": func(files string) string { return metadata("nova: {url: 'https://nova', tls: {" + files + "}}") },
	}
	for field, section := range sections {
		for files, fault := range map[string]string{
			"certificate: own.pem, key: own.key, ca: ca.pem":  "",
			"certificate: own.pem, key: own.key, ca: gone":    `.ca: cannot read "gone"`,
			"certificate: own.pem, key: gone, ca: ca.pem":     `.key: cannot read "gone"`,
			"certificate: own.pem, key: own.key, ca: own.key": `.ca: cannot use "own.key": it holds no PEM certificate`,
			"certificate: ca.pem, key: own.key, ca: ca.pem":   `.certificate: cannot use "ca.pem" with its key: tls: private key does not match`,
		} {
			directory := writeFiles(t, map[string]string{"a.yaml": section(files), "ca.pem": ca.Certificate, "own.pem": own.Certificate, "own.key": own.Key})
			_, err := file.Load(directory, file.Options{})
			must(t, err)
			if _, err = file.Load(directory, check); fault == "" {
				must(t, err)
			} else {
				wantOneFault(t, err, field+fault)
			}
		}
	}

	directory := writeFiles(t, map[string]string{
		"a.yaml": sections["ovn.tls"]("certificate: own.pem, key: own.key, ca: own.pem"), "own.pem": own.Certificate, "own.key": own.Key,
	})
	must(t, os.Chmod(filepath.Join(directory, "own.key"), 0))
	obeyPermissions(t)
	result, err := file.Load(directory, check)
	if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0].Error(), "so it was not checked") {
		t.Errorf("a key that may not be read gives %v, and the warnings %v", err, result.Warnings)
	}
}
