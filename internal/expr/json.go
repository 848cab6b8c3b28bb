package expr

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"
)

// maxInput bounds the memory of a parsed body, which is many times its text.
const maxInput = 2 << 20

var errNotJSON = errors.New("it is not JSON, or gives a name twice")

// ParseJSON reads JSON for use in Vars. Integers stay exact, up to 64 bits. A name given
// twice is refused, since we and the receiver might not pick the same one.
func ParseJSON(text []byte) (any, error) {
	if len(text) > maxInput {
		return nil, errors.New("it is over the 2 MiB that an expression can read")
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(text, []byte("\ufeff"))), jsontext.AllowInvalidUTF8(true))
	value, err := parse(dec)
	if _, end := dec.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return nil, errNotJSON
	}
	return value, nil
}

func parse(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case 't', 'f':
		return token.Bool(), nil
	case '0':
		return number(token.String()), nil
	case '[':
		list := []any{}
		for err == nil && dec.PeekKind() != ']' {
			var item any
			item, err = parse(dec)
			list = append(list, item)
		}
		return list, closing(dec, err)
	case '{':
		object := map[string]any{}
		for err == nil && dec.PeekKind() != '}' {
			if token, err = dec.ReadToken(); err == nil {
				name := token.String()
				object[name], err = parse(dec)
			}
		}
		return object, closing(dec, err)
	}
	return nil, err
}

func closing(dec *jsontext.Decoder, err error) error {
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	n, _ := strconv.ParseFloat(text, 64) // out of range, it is infinite
	return n
}

// unreadable is an error of our own, which has nothing of the payload.
type unreadable struct{ error }

// Lazy is JSON for Vars that is parsed only if an expression reads it, and then once.
func Lazy(text []byte) any {
	return sync.OnceValue(func() ref.Val {
		value, err := ParseJSON(text)
		if err != nil {
			return types.WrapErr(unreadable{err})
		}
		return types.DefaultTypeAdapter.NativeToValue(value)
	})
}
