//go:build linux

package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"
)

// chart draws a bar for the ratio of each time and rate. It has a background, so that it reads on light and dark pages.
func chart(rows []row) []byte {
	const width, labels, longest, top, step = 820, 390, 370, 48, 24
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.ratio() == 0 || r.unit != milliseconds && r.unit != perSecond })
	most := 1.0
	for _, r := range rows {
		most = max(most, r.ratio())
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="26" font-size="15" font-weight="bold">How many times faster than Salt</text>
`, width, top+step*len(rows)+8, labels)
	for i, r := range rows {
		y, length := top+step*i, longest*r.ratio()/most
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, labels-10, y+12, html.EscapeString(strings.ReplaceAll(r.name, "`", "")))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="16" fill="#1b7f8c"/>`, labels, y, length)
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", labels+length+6, y+12, rounded(r.ratio()))
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
