// Package memo caches the results of slow functions, and computes missing results in the background.
package memo

import (
	"slices"
	"sync"
	"sync/atomic"
)

const (
	maxCacheEntries = 1024 // enough for dozens of curves
	maxPendingTasks = 64   // when the stack is full, its oldest task is dropped
)

// A Cache holds the results of a slow function, so that screens do not run a simulation for every frame. The cache is
// cleared when it is full.
type Cache[K comparable, V any] struct {
	compute func(K) V

	mu      sync.Mutex
	results map[K]V
}

// New returns an empty cache of the results of compute, which must be a pure function.
func New[K comparable, V any](compute func(K) V) *Cache[K, V] {
	return &Cache[K, V]{compute: compute, results: map[K]V{}}
}

func (m *Cache[K, V]) lookup(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	result, ok := m.results[key]
	return result, ok
}

// Get returns the result for key, computing it synchronously if it is not cached.
func (m *Cache[K, V]) Get(key K) V {
	if result, ok := m.lookup(key); ok {
		return result
	}
	result := m.compute(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.results) >= maxCacheEntries {
		clear(m.results)
	}
	m.results[key] = result
	return result
}

// TryGet returns the cached result for key. If there is none, it schedules the computation in the background and returns
// false.
func (m *Cache[K, V]) TryGet(key K) (V, bool) {
	result, ok := m.lookup(key)
	if !ok {
		backgroundTasks.push(memoTask[K, V]{m, key})
	}
	return result, ok
}

// A backgroundTask is a background computation. Implementations must be comparable, so that duplicates are queued only once.
type backgroundTask interface{ run() }

type memoTask[K comparable, V any] struct {
	cache *Cache[K, V]
	key   K
}

func (t memoTask[K, V]) run() { t.cache.Get(t.key) }

// A taskStack runs the newest task first, because adjusting a knob makes older tasks obsolete. It uses one goroutine, which
// exits when the stack is empty.
type taskStack struct {
	mu             sync.Mutex
	tasks          []backgroundTask
	isRunning      bool
	completedCount atomic.Int64
}

var backgroundTasks taskStack

// BackgroundResultCount returns the number of results computed in the background. A paused screen should redraw when it increases.
func BackgroundResultCount() int64 { return backgroundTasks.completedCount.Load() }

func (s *taskStack) push(t backgroundTask) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.tasks, t) {
		return
	}
	if len(s.tasks) == maxPendingTasks {
		s.tasks = slices.Delete(s.tasks, 0, 1)
	}
	s.tasks = append(s.tasks, t)
	if !s.isRunning {
		s.isRunning = true
		go s.runTasks()
	}
}

func (s *taskStack) runTasks() {
	for t := s.pop(); t != nil; t = s.pop() {
		t.run()
		s.completedCount.Add(1)
	}
}

// pop removes and returns the newest task. It returns nil if the stack is empty, and the goroutine must then exit.
func (s *taskStack) pop() backgroundTask {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.tasks) - 1
	if last < 0 {
		s.isRunning = false
		return nil
	}
	t := s.tasks[last]
	s.tasks = s.tasks[:last]
	return t
}
