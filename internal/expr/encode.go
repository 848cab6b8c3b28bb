package expr

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"
)

// maxOutput bounds what an expression can make.
const maxOutput = 2 << 20

// JSON evaluates an expression and writes its value as JSON, with the names of an object in
// order. CEL's own JSON would put large integers in quotes.
func (p *Program) JSON(vars Vars) ([]byte, error) {
	value, err := p.eval(vars)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := encode(jsontext.NewEncoder(&text, jsontext.AllowInvalidUTF8(true)), value); err != nil {
		if _, quotes := errors.AsType[*jsontext.SyntacticError](err); quotes {
			err = errors.New("its output nests too deep, or gives a name twice")
		}
		return nil, err
	}
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), nil
}

func encode(enc *jsontext.Encoder, value ref.Val) (err error) {
	switch value := value.(type) {
	case types.Null:
		err = enc.WriteToken(jsontext.Null)
	case types.Bool:
		err = enc.WriteToken(jsontext.Bool(bool(value)))
	case types.Int:
		err = enc.WriteToken(jsontext.Int(int64(value)))
	case types.Uint:
		err = enc.WriteToken(jsontext.Uint(uint64(value)))
	case types.Double:
		if math.IsInf(float64(value), 0) || math.IsNaN(float64(value)) {
			return errors.New("it gave a number that JSON cannot hold")
		}
		err = enc.WriteToken(jsontext.Float(float64(value)))
	case types.String, types.Timestamp, types.Duration:
		err = enc.WriteToken(jsontext.String(string(value.ConvertToType(types.StringType).(types.String))))
	case *types.Optional:
		if !value.HasValue() {
			return encode(enc, types.NullValue)
		}
		return encode(enc, value.GetValue())
	case traits.Mapper:
		err = encodeObject(enc, value)
	case traits.Lister:
		err = enc.WriteToken(jsontext.BeginArray)
		for items := value.Iterator(); err == nil && items.HasNext() == types.True; {
			err = encode(enc, items.Next())
		}
		if err == nil {
			err = enc.WriteToken(jsontext.EndArray)
		}
	default:
		return fmt.Errorf("it gave a %s, which JSON cannot hold", value.Type().TypeName())
	}
	if err == nil && enc.OutputOffset() > maxOutput {
		return errors.New("its output is over 2 MiB")
	}
	return err
}

func encodeObject(enc *jsontext.Encoder, object traits.Mapper) error {
	members := map[string]ref.Val{}
	for keys := object.Iterator(); keys.HasNext() == types.True; {
		name, ok := keys.Next().(types.String)
		if !ok {
			return errors.New("it gave a map whose keys are not strings")
		}
		members[string(name)] = object.Get(name)
	}
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := enc.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		if err := encode(enc, members[name]); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}
