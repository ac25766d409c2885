package file

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/plumbline/plumbline/internal/secret"
	"github.com/plumbline/plumbline/state/model"
)

var (
	propertiesPattern = regexp.MustCompile(`^((&\S+|!!str)\s+)*`)
	commentPattern    = regexp.MustCompile(`^[ \t]+#`)
	cutShortPattern   = regexp.MustCompile(`^[ \t]+#\S`) // people put a space after a "#" that is meant
)

// readSecret reads what is written at a key, or is in the file named at key_file.
func readSecret(parent *value, key string) (_ secret.Secret, given bool) {
	inline, file := parent.get(key), parent.get(key+"_file")
	switch {
	case inline != nil && file != nil:
		if !inline.muted {
			file.refuseKey("give %s or %[1]s_file, not both", key)
		}
		inline.muted = true
	case inline != nil:
		return readInlineSecret(inline), true
	case file != nil:
		// The model knows only the key, and what it says of that belongs here.
		file.step = key
		parent.adopt(file)
		return readSecretFile(file), true
	}
	return secret.Secret{}, inline != nil
}

func readInlineSecret(v *value) secret.Secret {
	if !v.checkTag() {
		return secret.Secret{}
	}
	if cause := manglingOf(v); cause != "" {
		v.refuse("%s", cause)
		return secret.Secret{}
	}
	warnOfInvisibleSpace(v, v.node.Value)
	return secret.New(v.node.Value)
}

// warnOfInvisibleSpace passes over a binary key, which may hold those bytes by chance.
func warnOfInvisibleSpace(v *value, key string) {
	if utf8.ValidString(key) && strings.ContainsAny(key, "\u00a0\u200b\ufeff") {
		v.warn("the key holds a no-break or zero-width space, as text copied from a web page may")
	}
}

// manglingOf says how YAML would change the key that was written, if it would.
func manglingOf(v *value) string {
	switch node := v.node; {
	case node.Kind != yaml.ScalarNode:
		return "YAML reads this key as a list or a mapping: " + quoteHint
	case isNull(node) || (isBlock(node) && node.Value == ""):
		return "YAML reads this key as no value: " + quoteHint
	case isBlock(node) && strings.HasSuffix(node.Value, "\n"):
		return `the key would end in a line break: begin the block with "|-", or ` + quoteHint
	case !isPlain(node):
		return ""
	case node.Anchor != "" && !v.doc.aliased[node]:
		return `"&" begins a YAML anchor, which would not be part of the key: ` + quoteHint
	}
	const margin = 256 // for an anchor before the key and spaces after it
	written := v.doc.source.at(v.node, len(v.node.Value)+margin)
	after, verbatim := strings.CutPrefix(written[len(propertiesPattern.FindString(written)):], v.node.Value)
	switch {
	case !verbatim:
		return "YAML would join the lines of this key or drop a part: write it on one line, and " + quoteHint
	case cutShortPattern.MatchString(after):
		return `" #" begins a comment, which would cut the key short: ` + quoteHint
	case commentPattern.MatchString(after):
		v.warn(`what follows " #" is a comment and not part of the key; to make that plain, ` + quoteHint)
	}
	return ""
}

// keyFile is the outcome of reading one, kept so that all its users agree.
type keyFile struct {
	key secret.Secret
	err error
}

func readSecretFile(v *value) secret.Secret {
	name, ok := v.scalar("a file's path")
	if ok && name == "" {
		v.refuse("the path is empty")
	}
	if name == "" || v.muted {
		return secret.Secret{}
	}
	l, path := v.doc.loader, v.doc.path(name)
	file, known := l.keyFiles[path]
	if !known {
		file.key, file.err = readKeyFile(path)
		l.keyFiles[path], l.inputs[path] = file, true
	}
	where := ""
	if path != name {
		where = " in " + v.doc.directory
	}
	switch key := file.key.Reveal(); {
	case errors.Is(file.err, fs.ErrPermission) && l.options.SkipUnreadableKeys:
		v.warn(fmt.Sprintf("cannot read %q%s, so the key was not checked: %v", name, where, withoutPath(file.err)))
		v.muted = true
	case file.err != nil:
		v.refuse("cannot read %q%s: %v", name, where, withoutPath(file.err))
	case strings.HasPrefix(key, "\ufeff") || strings.HasPrefix(key, "\xff\xfe") || strings.HasPrefix(key, "\xfe\xff"):
		v.warn(fmt.Sprintf("%q begins with a byte-order mark, which counts as part of the key", name))
	case key != strings.Trim(key, " \t\r\n"):
		v.warn(fmt.Sprintf("%q begins or ends with a space or an empty line, which counts as part of the key", name))
	default:
		warnOfInvisibleSpace(v, key)
	}
	return file.key
}

// readKeyFile reads little more than the longest key, which the model enforces.
func readKeyFile(path string) (secret.Secret, error) {
	data, err := readAtMost(path, model.MaxPSK+len("\r\n")+1)
	if err != nil {
		return secret.Secret{}, err
	}
	key, hadLineEnd := strings.CutSuffix(string(data), "\n")
	if hadLineEnd {
		key = strings.TrimSuffix(key, "\r")
	}
	return secret.New(key), nil
}
