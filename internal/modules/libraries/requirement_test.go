package libraries

import (
	"slices"
	"testing"
)

func TestRequirements(t *testing.T) {
	for _, c := range []struct{ text, name, allowed, refused string }{
		{"flask >= 1.9, < 2", "flask", "1.10", "2.0"},
		{"a[x,y]==1.0", "a", "1.0.0+local", "1.0.post1"},
		{"a~=1.4.2", "a", "1.4.9", "1.5"},
		{"a==1.*", "a", "1.7", "10.0"},
		{"a!=1.*", "a", "2", "1"},
		{"a>=1.0rc1", "a", "1.0", "1.0b9"},
		{"a>=1.0a1", "a", "1.0a1.post1", "1.0.dev5"},
		{"a>9; os_name == 'posix'", "a", "1!0.1", "9"},
		{"/srv/My_App-1.2-py3-none-any.whl", "My_App", "1.2", "1.3"},
	} {
		if r := ParseRequirement(c.text); r.Name != c.name || !r.Allows(c.allowed) || r.Allows(c.refused) {
			t.Errorf("%s was read as %+v, which should take %s and not %s", c.text, r, c.allowed, c.refused)
		}
	}
	for text, name := range map[string]string{"git+https://git.test/a.git@v1#egg=app&x=y": "app", "app @ https://files.test/a.zip": "app", "app.tar.gz": "", "-r more.txt": ""} {
		if r := ParseRequirement(text); r.Name != name || r.Plain {
			t.Errorf("%s was read as %+v", text, r)
		}
	}
}

func TestSplitRequirements(t *testing.T) {
	if got, want := splitRequirements([]string{"a[x,y]>=1, <2,b", "c"}), []string{"a[x,y]>=1,<2", "b", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
