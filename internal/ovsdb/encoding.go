package ovsdb

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/ovn-org/libovsdb/mapper"
	"github.com/ovn-org/libovsdb/ovsdb"
)

const uuidColumn = "_uuid"

// columnsOf lists a row's columns but for its UUID.
func columnsOf(row Row) []string {
	var columns []string
	for field := range reflect.TypeOf(row).Fields() {
		if column := field.Tag.Get("ovsdb"); column != "" && column != uuidColumn {
			columns = append(columns, column)
		}
	}
	return columns
}

// encoder turns Go values into those of one table, and collects the errors.
type encoder struct {
	mapper mapper.Mapper
	table  string
	schema *ovsdb.TableSchema
	err    error
}

func newOp[R Row](verb string, where []Condition, fill func(*encoder, *ovsdb.Operation)) Op {
	reads := verb == ovsdb.OperationSelect || verb == ovsdb.OperationWait
	return Op{writes: !reads, encode: func(m mapper.Mapper) (ovsdb.Operation, error) {
		e, err := newEncoder(m, *new(R))
		if err != nil {
			return ovsdb.Operation{}, err
		}
		operation := ovsdb.Operation{Op: verb, Table: e.table, Where: e.conditions(where)}
		fill(e, &operation)
		return operation, e.err
	}}
}

func newEncoder(m mapper.Mapper, row Row) (*encoder, error) {
	e := &encoder{mapper: m, table: row.Table(), schema: m.Schema.Table(row.Table())}
	if e.schema == nil {
		return nil, fmt.Errorf("there is no table %s", e.table)
	}
	return e, nil
}

func (e *encoder) conditions(where []Condition) (encoded []ovsdb.Condition) {
	for _, c := range where {
		encoded = append(encoded, ovsdb.NewCondition(c.column, c.function, e.value(c.column, c.value)))
	}
	return encoded
}

func (e *encoder) value(column string, native any) any {
	schema := e.schema.Column(column)
	if schema == nil {
		e.err = errors.Join(e.err, fmt.Errorf("table %s has no column %s", e.table, column))
		return nil
	}
	var encoded any
	var err error
	if keys, isList := native.([]string); isList && schema.Type == ovsdb.TypeMap {
		encoded, err = ovsdb.NewOvsSet(keys)
	} else {
		encoded, err = ovsdb.NativeToOvs(schema, native)
	}
	e.err = errors.Join(e.err, err)
	return encoded
}

func (e *encoder) row(pointer any) (row ovsdb.Row) {
	info, err := mapper.NewInfo(e.table, e.schema, pointer)
	if err == nil {
		row, err = e.mapper.NewRow(info)
	}
	e.err = errors.Join(e.err, err)
	return row
}

func decode[R Row](m mapper.Mapper, rows []ovsdb.Row) ([]R, error) {
	typed := make([]R, len(rows))
	for i, row := range rows {
		table := typed[i].Table()
		info, err := mapper.NewInfo(table, m.Schema.Table(table), &typed[i])
		if err != nil {
			return nil, err
		}
		uuid, _ := row[uuidColumn].(ovsdb.UUID) // The mapper skips this column.
		if err := errors.Join(m.GetRowData(&row, info), info.SetField(uuidColumn, uuid.GoUUID)); err != nil {
			return nil, err
		}
	}
	return typed, nil
}
