package charts

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// Memo does each piece of work once, however many goroutines ask for it.
// The zero Memo is ready.
type Memo[V any] struct{ calls sync.Map }

// Do returns the result of the first work given for key. A panic in it becomes
// an error, and work that was cancelled is not remembered.
func (m *Memo[V]) Do(key string, work func() (V, error)) (V, error) {
	call, _ := m.calls.LoadOrStore(key, sync.OnceValues(func() (value V, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
			if errors.Is(err, context.Canceled) {
				m.calls.Delete(key)
			}
		}()
		return work()
	}))
	return call.(func() (V, error))()
}
