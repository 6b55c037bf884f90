// Prints "definition|call <tab> path <tab> line <tab> name" for the files on standard input.
package main

import (
	"bufio"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
)

func main() {
	files := token.NewFileSet()
	print := func(kind string, name *ast.Ident) {
		at := files.PositionFor(name.Pos(), false)
		if name.Name != "_" {
			fmt.Printf("%s\t%s\t%d\t%s\n", kind, at.Filename, at.Line, name.Name)
		}
	}
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		file, err := parser.ParseFile(files, paths.Text(), nil, 0)
		if err != nil {
			panic(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				print("definition", node.Name)
			case *ast.TypeSpec:
				print("definition", node.Name)
			case *ast.CallExpr:
				switch callee := node.Fun.(type) {
				case *ast.Ident:
					print("call", callee)
				case *ast.SelectorExpr:
					print("call", callee.Sel)
				}
			}
			return true
		})
	}
}
