package promises

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestExportedGoNames(t *testing.T) {
	var offered []string
	for _, layer := range []string{"drivers", "engine", "resources", "state"} {
		must(t, fs.WalkDir(os.DirFS(repository), layer, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "internal" || entry.Name() == "testdata":
				return fs.SkipDir
			case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
				return nil
			}
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(repository, name), nil, parser.SkipObjectResolution)
			must(t, err)
			for _, declared := range exportsOf(file) {
				offered = append(offered, path.Dir(name)+" "+declared)
			}
			return nil
		}))
	}
	list("exported").equals(t, offered)
}

func exportsOf(file *ast.File) (declared []string) {
	if !ast.FileExports(file) {
		return nil
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			if n.Recv == nil {
				declared = append(declared, n.Name.Name+" "+spell(n.Type))
			} else if receiver := strings.TrimPrefix(spell(n.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
				declared = append(declared, receiver+"."+n.Name.Name+" "+spell(n.Type))
			}
		case *ast.TypeSpec:
			declared = append(declared, membersOf(n)...)
		case *ast.ValueSpec:
			for _, name := range n.Names {
				declared = append(declared, strings.TrimSpace(name.Name+" "+spell(n.Type)))
			}
		default:
			return true
		}
		return false
	})
	return declared
}

func membersOf(spec *ast.TypeSpec) []string {
	name := spec.Name.Name
	structure, ok := spec.Type.(*ast.StructType)
	if !ok { // An interface is one promise, since a further method would break those who implement it.
		return []string{name + " " + spell(spec.Type)}
	}
	all := []string{name + " struct"}
	for _, field := range structure.Fields.List {
		of := spell(field.Type)
		if field.Tag != nil { // It has the name in JSON.
			of += " " + field.Tag.Value
		}
		if len(field.Names) == 0 {
			all = append(all, name+" embeds "+of)
		}
		for _, member := range field.Names {
			all = append(all, name+"."+member.Name+" "+of)
		}
	}
	return all
}

// spell writes a type without the names of parameters, which are no part of it.
func spell(expr ast.Expr) string {
	if expr == nil {
		return ""
	}
	ast.Inspect(expr, func(node ast.Node) bool {
		if function, ok := node.(*ast.FuncType); ok {
			function.Params, function.Results = unnamed(function.Params), unnamed(function.Results)
		}
		return true
	})
	return types.ExprString(expr)
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	if fields == nil {
		return nil
	}
	bare := &ast.FieldList{}
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			bare.List = append(bare.List, &ast.Field{Type: field.Type})
		}
	}
	return bare
}
