package static

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A declaration is an exported name in one file. Its shape leaves out what callers
// cannot depend on: parameter names, values, bodies and the order of members.
type declaration struct {
	shape string
	path  string
	line  int
	quote string
}

// exports are a package's exported names: F, T, T.Method and T.Field. A name has
// several declarations when platforms differ.
type exports map[string][]declaration

// parse returns a file's exported names, or its first syntax error.
func parse(path string, src []byte) (exports, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, "", src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	found := exports{}
	add := func(name string, at *ast.Ident, shape string) {
		if at.IsExported() {
			position := files.PositionFor(at.Pos(), false)
			quote := lineAt(src, position.Offset-position.Column+1)
			found[name] = append(found[name], declaration{shape, path, position.Line, quote})
		}
	}
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			addFunc(add, decl)
		case *ast.GenDecl:
			addSpecs(add, decl)
		}
	}
	return found, nil
}

type adder func(name string, at *ast.Ident, shape string)

func addFunc(add adder, decl *ast.FuncDecl) {
	shape := typeParameters(decl.Type.TypeParams) + shapeOf(decl.Type)
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		add(decl.Name.Name, decl.Name, shape)
		return
	}
	receiver := decl.Recv.List[0].Type
	if _, pointer := receiver.(*ast.StarExpr); pointer {
		shape = "*" + shape
	}
	if owner := typeName(receiver); owner.IsExported() {
		add(owner.Name+"."+decl.Name.Name, decl.Name, shape)
	}
}

func addSpecs(add adder, decl *ast.GenDecl) {
	var typed string // a constant without a value repeats the one before it
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			if spec.Type != nil || len(spec.Values) > 0 {
				typed = shapeOf(spec.Type)
			}
			for _, name := range spec.Names {
				add(name.Name, name, decl.Tok.String()+" "+typed)
			}
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				addType(add, spec)
			}
		}
	}
}

func addType(add adder, spec *ast.TypeSpec) {
	shape := "type" + typeParameters(spec.TypeParams)
	if spec.Assign.IsValid() {
		shape += "="
	}
	switch t := spec.Type.(type) {
	case *ast.StructType:
		shape += "struct"
		for _, field := range t.Fields.List {
			names := field.Names
			if len(names) == 0 {
				names = []*ast.Ident{typeName(field.Type)}
			}
			fieldShape := shapeOf(field.Type)
			for _, name := range names {
				add(spec.Name.Name+"."+name.Name, name, fieldShape)
			}
		}
	case *ast.InterfaceType:
		// An added method breaks every implementation, so the methods are part of the type.
		var members []string
		for _, member := range t.Methods.List {
			name := ""
			if len(member.Names) > 0 {
				name = member.Names[0].Name
			}
			members = append(members, name+shapeOf(member.Type))
		}
		slices.Sort(members)
		shape += "interface " + strings.Join(members, ";")
	default:
		shape += shapeOf(t)
	}
	add(spec.Name.Name, spec.Name, shape)
}

// typeName finds T in *T, T[K] and pkg.T.
func typeName(expr ast.Expr) *ast.Ident {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr
	case *ast.SelectorExpr:
		return expr.Sel
	case *ast.StarExpr:
		return typeName(expr.X)
	case *ast.ParenExpr:
		return typeName(expr.X)
	case *ast.IndexExpr:
		return typeName(expr.X)
	case *ast.IndexListExpr:
		return typeName(expr.X)
	}
	return ast.NewIdent("_")
}

func typeParameters(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	return "[" + shapeOf(&ast.FuncType{Params: list}) + "]"
}

// shapeOf digests a type without its parameters' names. Each signature in the tree
// is replaced by its digest, inner ones first, so that nesting cannot multiply the work.
func shapeOf(expr ast.Expr) string {
	if expr == nil {
		return ""
	}
	var lists []*ast.FieldList
	for n := range ast.Preorder(expr) {
		if signature, ok := n.(*ast.FuncType); ok {
			lists = append(lists, signature.Params, signature.Results)
		}
	}
	for _, list := range slices.Backward(lists) {
		if list == nil {
			continue
		}
		var parameters []*ast.Field
		for _, field := range list.List {
			unnamed := &ast.Field{Type: ast.NewIdent(digest(field.Type))}
			parameters = append(parameters, slices.Repeat([]*ast.Field{unnamed}, max(1, len(field.Names)))...)
		}
		list.List = parameters
	}
	return digest(expr)
}

func digest(expr ast.Expr) string {
	spelled := strings.ReplaceAll(types.ExprString(expr), "interface{}", "any")
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(spelled)))
}

// An exportChange is what one package's callers lose.
type exportChange struct {
	pkg              node
	removed, changed []string
	// at is the first changed declaration at the head, or else the first removed one at the base.
	at declaration
}

func compareExports(p node, before, after exports) (exportChange, bool) {
	change := exportChange{pkg: p}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		lost := func(old declaration) bool {
			return !slices.ContainsFunc(after[name], func(d declaration) bool { return d.shape == old.shape })
		}
		switch owner, _, member := strings.Cut(name, "."); {
		case member && before[owner] != nil && after[owner] == nil: // went with its type
		case after[name] == nil:
			change.removed = append(change.removed, name)
		case slices.ContainsFunc(before[name], lost):
			change.changed = append(change.changed, name)
		}
	}
	switch {
	case len(change.changed) > 0:
		change.at = after[change.changed[0]][0]
	case len(change.removed) > 0:
		change.at = before[change.removed[0]][0]
	default:
		return change, false
	}
	return change, true
}
