// Package texts finds every string in a value, so that a fuzz test covers a new field unasked.
package texts

import "reflect"

// In lists the strings that can be set through a pointer, in a fixed order.
func In(pointer any) []reflect.Value { return within(reflect.ValueOf(pointer)) }

// Pick returns one of those, whatever the number.
func Pick(pointer any, number uint) reflect.Value {
	all := In(pointer)
	return all[number%uint(len(all))]
}

func within(v reflect.Value) (found []reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() {
			return []reflect.Value{v}
		}
	case reflect.Pointer:
		return within(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			found = append(found, within(v.Index(i))...)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			found = append(found, within(v.Field(i))...)
		}
	}
	return found
}
