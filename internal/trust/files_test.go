package trust

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsEditorsSaveThem(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	public, private, err := ed25519.GenerateKey(nil)
	must(err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(err)
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(err)

	for name, saved := range map[string]string{
		"clean": clean, "mark": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": wide,
		"joined with marks":        strings.ReplaceAll(clean, "-----BEGIN", "\ufeff-----BEGIN"),
		"joined without line ends": strings.ReplaceAll(clean, "-----\n-----", "----------"),
	} {
		path := filepath.Join(t.TempDir(), "both.pem")
		must(os.WriteFile(path, []byte(saved), 0o600))
		if err := CheckFiles(path, "", path); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
