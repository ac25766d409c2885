// Package lists has what the standard slices package lacks.
package lists

// Map translates each of the values.
func Map[T, U any](values []T, translate func(T) U) []U {
	translated := make([]U, len(values))
	for i, value := range values {
		translated[i] = translate(value)
	}
	return translated
}
