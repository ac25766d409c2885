package file

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest returns the candidate that the word is most likely a slip for.
func suggest[T ~string](word string, candidates []T) (best T, found bool) {
	word = strings.ToLower(word)
	limit := min(1+len(word)/3, 3, len(word))
	for _, candidate := range candidates {
		if len(word) > len(candidate)+limit || len(candidate) > len(word)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(string(candidate))); distance <= limit {
			best, found, limit = candidate, true, distance-1
		}
	}
	return best, found
}

// advise ends a message about a word that is none of the candidates.
func advise[T ~string](word string, candidates []T) string {
	if best, found := suggest(word, candidates); found {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return expectedOneOf(candidates)
}

func expectedOneOf[T ~string](candidates []T) string {
	words := make([]string, len(candidates))
	for index, candidate := range candidates {
		words[index] = string(candidate)
	}
	return "expected one of: " + strings.Join(words, ", ")
}
