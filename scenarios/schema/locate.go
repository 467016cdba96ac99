package schema

import (
	"errors"
	"fmt"

	"github.com/takt/takt/engine/input"
)

// AddErrorLocation replaces the setting's name in an [*input.Error] with the flag, or the file and line, that set it.
// It returns any other error, and nil, unchanged.
func (c *Config) AddErrorLocation(err error) error {
	cause, ok := errors.AsType[*input.Error](err)
	if !ok {
		return err
	}
	v := c.findErrorSource(cause)
	location := v.Location()
	if key := c.Definition.Keys.Lookup(v.Key); key != nil {
		location = key.FormatLocation(v)
	}
	return fmt.Errorf("%s %w", location, cause.Reason)
}

// findErrorSource returns the value that caused err. If a request lacks a required key, the result has the request's first line.
func (c *Config) findErrorSource(err *input.Error) Value {
	key := string(err.Setting)
	if err.RequestNumber == 0 {
		return c.Values.Get(key)
	}
	request := c.RequestValues[err.RequestNumber-1]
	switch {
	case request.Has(key):
		return request.Get(key)
	case c.Values.Has(key):
		return c.Values.Get(key)
	}
	return Value{Key: key, File: request[0].File, Line: request[0].Line}
}
