package config

import (
	"fmt"
	"reflect"
)

// DecodeLists is DecodeYAML for keys that are known only by name. A value is a
// list, of one item if it was written alone.
func DecodeLists(name string, data []byte, keys []string) (map[string][]string, error) {
	var fields []reflect.StructField
	for i, key := range keys {
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Key", i), Type: reflect.TypeFor[[]string](), Tag: reflect.StructTag(fmt.Sprintf("yaml:%q", key)),
		})
	}
	file := reflect.New(reflect.StructOf(fields)).Elem()
	if err := decodeFile(name, data, file); err != nil {
		return nil, err
	}
	lists := map[string][]string{}
	for i, key := range keys {
		lists[key], _ = reflect.TypeAssert[[]string](file.Field(i))
	}
	return lists, nil
}
