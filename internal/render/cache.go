package render

import (
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/render/filters"
	"github.com/brine-project/brine/internal/render/gpg"
)

// mostCached is how many bytes of template text a Cache holds. Compiled, they take some twenty times that.
const mostCached = 4 << 20

// Cache keeps compiled templates by their content, and what gpg has decrypted.
// It is bounded, and safe for concurrent use. Its zero value is ready.
type Cache struct {
	keyring gpg.Keyring
	standIn func() string // for each plaintext, when gpg is not to run

	mu        sync.Mutex
	language  *jinja.Language
	templates map[templateKey]*jinja.Template
	size      int
}

type templateKey struct {
	source  diag.Source
	options syntax.Options
	limits  py.Limits
}

// NewCache makes an empty Cache.
func NewCache() *Cache { return &Cache{} }

// NewOfflineCache makes a Cache whose Renderers speak language, and never run gpg: standIn gives each plaintext.
func NewOfflineCache(language *jinja.Language, standIn func() string) *Cache {
	return &Cache{language: language, standIn: standIn, templates: map[templateKey]*jinja.Template{}}
}

func (c *Cache) compile(source *diag.Source, options syntax.Options, limits py.Limits) (*jinja.Template, error) {
	key := templateKey{*source, options, limits}
	language, template := c.lookup(key)
	if template != nil {
		return template, nil
	}
	template, err := language.Compile(source, options, limits)
	if err == nil {
		c.store(key, template)
	}
	return template, err
}

func (c *Cache) lookup(key templateKey) (*jinja.Language, *jinja.Template) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.language == nil {
		c.language, c.templates = filters.Language(), map[templateKey]*jinja.Template{}
	}
	return c.language, c.templates[key]
}

// store makes room by dropping templates in the map's own order, which is
// random: a tree somewhat larger than the cache is then still mostly found.
func (c *Cache) store(key templateKey, template *jinja.Template) {
	const overhead = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.templates[key] != nil || len(key.source.Text) > mostCached/2 {
		return
	}
	c.size += overhead + len(key.source.Text)
	for old := range c.templates {
		if c.size <= mostCached {
			break
		}
		c.size -= overhead + len(old.source.Text)
		delete(c.templates, old)
	}
	c.templates[key] = template
}
