package ovsdb

import (
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/ovn-org/libovsdb/mapper"
	"github.com/ovn-org/libovsdb/ovsdb"
)

// ErrUnmet means that a [Require], [Forbid] or [Await] failed its transaction.
var ErrUnmet = errors.New("a condition does not hold")

// Op is one operation of a transaction. Values have the Go types of the
// columns' fields; a reference is a UUID, or the label of an [Insert].
type Op struct {
	encode   func(mapper.Mapper) (ovsdb.Operation, error)
	decode   func(mapper.Mapper, []ovsdb.Row) error
	patience time.Duration // how long the server may take on purpose
	writes   bool
}

// Condition selects rows. Several must all hold.
type Condition struct {
	column   string
	function ovsdb.ConditionFunction
	value    any
}

// Equal holds where the column has exactly the value.
func Equal(column string, value any) Condition {
	return Condition{column, ovsdb.ConditionEqual, value}
}

// UUID holds for one row, which the server finds without a search.
func UUID(uuid string) Condition { return Equal(uuidColumn, uuid) }

// Named holds for the rows with a name.
func Named(name string) Condition { return Equal("name", name) }

// Includes holds where a set or a map has all the elements of the value.
func Includes(column string, value any) Condition {
	return Condition{column, ovsdb.ConditionIncludes, value}
}

// AtLeast holds where an integer has reached the value.
func AtLeast(column string, value int) Condition {
	return Condition{column, ovsdb.ConditionGreaterThanOrEqual, value}
}

// Select reads rows as they are at that point of the transaction.
func Select[R Row](into *[]R, where ...Condition) Op {
	op := newOp[R](ovsdb.OperationSelect, where, func(_ *encoder, o *ovsdb.Operation) {
		o.Columns = append(columnsOf(*new(R)), uuidColumn)
	})
	op.decode = func(m mapper.Mapper, rows []ovsdb.Row) (err error) {
		*into, err = decode[R](m, rows)
		return err
	}
	return op
}

// SelectEach reads the rows that have these UUIDs, as far as they exist.
func SelectEach[R Row](into *[]R, uuids []string) []Op {
	ops := make([]Op, len(uuids))
	for i, uuid := range uuids {
		ops[i] = Gather(into, UUID(uuid))
	}
	return ops
}

// Gather is a [Select] that appends to what is there.
func Gather[R Row](into *[]R, where ...Condition) Op {
	op := Select(into, where...)
	op.decode = func(m mapper.Mapper, rows []ovsdb.Row) error {
		typed, err := decode[R](m, rows)
		*into = append(*into, typed...)
		return err
	}
	return op
}

// Allows asks whether the server's schema has a value among those of a column,
// which is how a version that has a feature is told from one that lacks it.
func Allows[R Row](allowed *bool, column, value string) Op {
	return newOp[R](ovsdb.OperationSelect, []Condition{UUID(uuid.Nil.String())}, func(e *encoder, o *ovsdb.Operation) {
		schema := e.schema.Column(column)
		o.Columns, *allowed = []string{uuidColumn}, schema != nil && schema.TypeObj != nil && slices.Contains(schema.TypeObj.Key.Enum, any(value))
	})
}

// Insert adds a row, which the rest of the transaction knows by the label.
// Unless its table is a root, something there must refer to it.
func Insert[R Row](label string, row R) Op {
	return newOp[R](ovsdb.OperationInsert, nil, func(e *encoder, o *ovsdb.Operation) {
		o.UUIDName, o.Row = label, e.row(&row)
	})
}

// Set overwrites a column.
func Set[R Row](column string, value any, where ...Condition) Op {
	return newOp[R](ovsdb.OperationUpdate, where, func(e *encoder, o *ovsdb.Operation) {
		o.Row = ovsdb.Row{column: e.value(column, value)}
	})
}

// Delete removes rows of a root table. Others go with the last reference to them.
func Delete[R Row](where ...Condition) Op {
	return newOp[R](ovsdb.OperationDelete, where, func(*encoder, *ovsdb.Operation) {})
}

// Add puts elements into a set, or keys that it lacks into a map.
func Add[R Row](column string, elements any, where ...Condition) Op {
	return mutate[R](column, ovsdb.MutateOperationInsert, elements, where)
}

// Remove takes elements out of a set, or keys out of a map.
func Remove[R Row](column string, elements []string, where ...Condition) Op {
	return mutate[R](column, ovsdb.MutateOperationDelete, elements, where)
}

// Increment adds one to an integer.
func Increment[R Row](column string, where ...Condition) Op {
	return mutate[R](column, ovsdb.MutateOperationAdd, 1, where)
}

func mutate[R Row](column string, mutator ovsdb.Mutator, value any, where []Condition) Op {
	return newOp[R](ovsdb.OperationMutate, where, func(e *encoder, o *ovsdb.Operation) {
		o.Mutations = []ovsdb.Mutation{{Column: column, Mutator: mutator, Value: e.value(column, value)}}
	})
}

// Require fails the transaction unless a row has the key, an [Equal], and
// meets the other conditions.
func Require[R Row](key Condition, where ...Condition) Op { return wait[R]("==", 0, key, where) }

// Forbid fails the transaction if a row has the key, an [Equal], and meets the
// other conditions.
func Forbid[R Row](key Condition, where ...Condition) Op { return wait[R]("!=", 0, key, where) }

// Await is a [Require] that the server retries for some time.
func Await[R Row](patience time.Duration, key Condition, where ...Condition) Op {
	return wait[R]("==", patience, key, where)
}

// wait compares the matching rows with the key, because the library cannot
// send the empty list of rows that would be simpler.
func wait[R Row](until string, patience time.Duration, key Condition, where []Condition) Op {
	op := newOp[R](ovsdb.OperationWait, append([]Condition{key}, where...), func(e *encoder, o *ovsdb.Operation) {
		o.Until, o.Timeout = until, new(int(patience.Milliseconds()))
		o.Columns, o.Rows = []string{key.column}, []ovsdb.Row{{key.column: e.value(key.column, key.value)}}
	})
	op.patience = patience
	return op
}
