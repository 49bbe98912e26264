package static

import (
	"bytes"
	"context"
	"errors"
	"go/scanner"
)

type brokenFile struct {
	path, quote, problem string
	line                 int
}

// comparePackage parses a touched package in full. Either side may be nil.
func (a *analysis) comparePackage(ctx context.Context, base, head *pkg) error {
	before, _, err := a.parsePackage(ctx, base, func(name string) bool {
		_, kept := a.after.sources[name]
		return !kept
	})
	if err != nil {
		return err
	}
	after, broken, err := a.parsePackage(ctx, head, a.touched)
	if err != nil {
		return err
	}
	a.broken = append(a.broken, broken...)
	if head != nil && head.path == "" {
		a.withoutModule = append(a.withoutModule, head.dir)
	}
	if base != nil && base.library && after != nil {
		if change, lost := compareExports(base.node, before, after); lost {
			a.exportChanges = append(a.exportChanges, change)
		}
	}
	return nil
}

// parsePackage returns nil exports if a syntax error hides some. Only files that
// are part of the change are listed as broken, or count as having been read.
func (a *analysis) parsePackage(ctx context.Context, p *pkg, inChange func(name string) bool) (exports, []brokenFile, error) {
	all, complete := exports{}, true
	if p == nil {
		return all, nil, nil
	}
	var broken []brokenFile
	for _, f := range p.files {
		if f.role != production && !inChange(f.name) {
			continue
		}
		content, err := a.repo.Read(ctx, f.entry(), maxFileBytes)
		if err != nil {
			return nil, nil, err
		}
		found, err := parse(f.origin, content.Data)
		if inChange(f.name) && err != nil {
			broken = append(broken, describe(f.origin, content.Data, err))
		}
		a.parsedAChange = a.parsedAChange || inChange(f.name) && err == nil
		if f.role != production {
			continue
		}
		complete = complete && err == nil
		for name, declarations := range found {
			all[name] = append(all[name], declarations...)
		}
	}
	if !complete {
		return nil, broken, nil
	}
	return all, broken, nil
}

// describe goes by the error's offset, since a //line comment can falsify its line.
func describe(path string, src []byte, err error) brokenFile {
	offset, problem := 0, err.Error()
	if all, ok := errors.AsType[scanner.ErrorList](err); ok && len(all) > 0 {
		offset, problem = all[0].Pos.Offset, all[0].Msg
	}
	above := src[:min(offset, len(bytes.TrimRight(src, " \t\r\n")))]
	start := bytes.LastIndexByte(above, '\n') + 1
	return brokenFile{path: path, quote: lineAt(src, start), problem: problem, line: bytes.Count(above, []byte("\n")) + 1}
}
