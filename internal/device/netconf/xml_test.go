package netconf

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/brine-project/brine/internal/device/peertest"
)

func TestFragmentsAreTakenAsPeopleSaveThem(t *testing.T) {
	const want = "<a xmlns:x=\"urn:x\">\n  <x:b> one &amp; ]]&gt;]]&gt;</x:b>\n  <c/>\n</a>\n"
	const body = `<a xmlns:x='urn:x'><!-- ]]>]]> --><x:b><![CDATA[ one & ]]]]><![CDATA[>]]]]>&gt;</x:b>` + "\r\n<c>\r\n</c></a>"
	for _, text := range []string{body, "\uFEFF" + body, `<?xml version="1.0" encoding="us-ascii"?>` + "\r\n" + body + "\r\n"} {
		if f, err := ParseFragment("config", text); err != nil || f.text != want {
			t.Errorf("%q gave %q, %v", text, f.text, err)
		}
	}
}

func TestBrokenFragmentsAreRefused(t *testing.T) {
	for text, words := range map[string]string{
		"<a/>\n</config></edit-config>": "line 2: </config> closes no open element",
		"<a><b></b>":                    "<a> is not closed",
		"hostname r1":                   `"hostname r1" is outside any element`,
		"<a>R&D</a>":                    "invalid character entity",
		" ":                             "no element",
		strings.Repeat("<a>", 200):      "nested more than 128",
	} {
		_, err := ParseFragment("config", text)
		peertest.WantError(t, err, words)
	}
	_, err := DatastoreNamed("running/><x")
	peertest.WantError(t, err, "is no datastore")
}

func TestAnXPathStaysText(t *testing.T) {
	const path = `/a[b="x"]/c[d<'1' and e='&']`
	f, _ := NewFilter("xpath", path)
	var sent struct {
		Select string `xml:"select,attr"`
	}
	if err := xml.Unmarshal([]byte(f.text), &sent); err != nil || sent.Select != path {
		t.Errorf("%s gave %q, %v", f.text, sent.Select, err)
	}
}

func TestChunksMayBeCutAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOfN(rapid.StringMatching(`[#\n\r\]>a1é]{1,9}`), 1, 5).Draw(t, "chunks")
		var wire strings.Builder
		for _, chunk := range chunks {
			fmt.Fprintf(&wire, "\n#%d\n%s", len(chunk), chunk)
		}
		in := bufio.NewReader(iotest.OneByteReader(strings.NewReader(wire.String() + "\n##\n" + frameChunked("next"))))
		for _, want := range []string{strings.Join(chunks, ""), "next"} {
			if got, err := readChunked(in); err != nil || string(got) != want {
				t.Fatalf("got %q, %v, want %q", got, err, want)
			}
		}
	})
}

func TestErrorsAreFoundInsideAVendorsElements(t *testing.T) {
	r, err := parseReply(`<rpc-reply><data><rpc-error/></data><commit-results>
		<rpc-error><error-severity>warning</error-severity><error-message>unused</error-message></rpc-error>
		<rpc-error><error-tag>bad</error-tag><error-path>/a</error-path></rpc-error></commit-results></rpc-reply>`)
	if all, errors := r.refusal(true), r.refusal(false); err != nil || all != "unused; bad (at /a)" || errors != "bad (at /a)" {
		t.Errorf("got %q and %q, %v", all, errors, err)
	}
}
