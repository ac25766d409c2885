package libreswan

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"
	"unicode"
)

var (
	keyID = regexp.MustCompile(`^@#(?:[0-9a-fA-F]{2})+$`)
	// Each of these begins or ends something in the configuration, the secrets or an id.
	syntax = regexp.MustCompile("[\\s\"'`{}\\\\]|^@?[#~\\[]|^0t|:$")
	// The attributes that both versions know by name.
	attribute = regexp.MustCompile(`(?i)^(?:C|ST|L|O|OU|CN|DC|E|Email|emailAddress|SN|serialNumber|UID|T|G|S|I|N|D)$`)
)

// identity spells an id as one word that pluto takes for the same type as charon
// would, and never looks up in the DNS.
func identity(id string) (string, error) {
	if addr, err := netip.ParseAddr(id); err == nil && addr.Zone() == "" {
		if text := addr.String(); strings.HasSuffix(text, ":") {
			return text + "0", nil // In the secrets, a colon ends the list of ids.
		}
		return addr.String(), nil
	}
	if strings.Contains(id, "=") {
		return distinguishedName(id)
	}
	name := id
	if !strings.Contains(id, "@") {
		name = "@" + id
	}
	if !keyID.MatchString(id) && (syntax.MatchString(name) || strings.ContainsFunc(id, unicode.IsControl)) {
		return "", fmt.Errorf("Libreswan has no way to write the id %q: leave out spaces, quotes, braces and backslashes, and begin with a letter", id) //nolint:staticcheck // a name
	}
	return name, nil
}

// maxParts keeps a name within pluto's buffer. It takes one that overflows for a wildcard.
const maxParts = 16

func distinguishedName(id string) (string, error) {
	if strings.Count(id, ",") >= maxParts {
		return "", fmt.Errorf("a distinguished name has at most %d parts for Libreswan, unlike %q", maxParts, id)
	}
	var parts []string
	for part := range strings.SplitSeq(strings.TrimPrefix(id, "@"), ",") {
		key, value, _ := strings.Cut(part, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if !attribute.MatchString(key) || value == "" || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
			return "", fmt.Errorf("an id with = is a distinguished name to Libreswan, in ASCII and such as C=CH, CN=site, unlike %q", id)
		}
		var escaped strings.Builder
		for _, r := range value {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".-_@", r) {
				escaped.WriteRune(r)
			} else {
				fmt.Fprintf(&escaped, `\%02X`, r)
			}
		}
		parts = append(parts, key+"="+escaped.String())
	}
	return strings.Join(parts, ","), nil
}

// sameID compares as pluto does.
func sameID(a, b string) bool {
	a, _ = identity(a)
	b, _ = identity(b)
	return strings.EqualFold(strings.TrimRight(a, "."), strings.TrimRight(b, "."))
}
