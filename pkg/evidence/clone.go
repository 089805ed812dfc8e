package evidence

import "reflect"

// clone returns a deep copy in the current format.
func (b *Bundle) clone() *Bundle {
	c := deepCopy(reflect.ValueOf(b)).Interface().(*Bundle)
	c.FormatVersion = FormatVersion
	return c
}

// deepCopy returns a value that can be set.
func deepCopy(value reflect.Value) reflect.Value {
	c := reflect.New(value.Type()).Elem()
	c.Set(value)
	unshare(c)
	return c
}

// unshare copies what a value refers to. It leaves maps, which a rewriter replaces and never changes.
func unshare(value reflect.Value) {
	switch kind := value.Kind(); {
	case !value.CanSet():
	case kind == reflect.Pointer && !value.IsNil():
		value.Set(deepCopy(value.Elem()).Addr())
	case kind == reflect.Slice && !value.IsNil():
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		if value.Type() != reflect.TypeFor[[]Line]() {
			for i := range value.Len() {
				unshare(value.Index(i))
			}
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			unshare(value.Field(i))
		}
	}
}
