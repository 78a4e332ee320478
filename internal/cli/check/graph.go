package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/brine-project/brine/internal/check"
)

func graphWriters() map[string]func(io.Writer, check.Graph) {
	return map[string]func(io.Writer, check.Graph){"dot": writeDOT, "mermaid": writeMermaid}
}

// bySLS returns the indexes of the nodes, a list for each SLS file.
func bySLS(g check.Graph) (groups [][]int) {
	index := map[string]int{}
	for i, n := range g.Nodes {
		if _, known := index[n.SLS]; !known {
			index[n.SLS], groups = len(groups), append(groups, nil)
		}
		groups[index[n.SLS]] = append(groups[index[n.SLS]], i)
	}
	return groups
}

func writeDOT(w io.Writer, g check.Graph) {
	escape := func(text string) string { return strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(printable(text)) }
	// Without newrank, Graphviz fails on some graphs with many edges between clusters.
	fmt.Fprint(w, "digraph requisites {\n  rankdir=LR;\n  newrank=true;\n  node [shape=box];\n")
	for number, group := range bySLS(g) {
		fmt.Fprintf(w, "  subgraph cluster_%d {\n    label=\"%s\";\n", number, escape(g.Nodes[group[0]].SLS))
		for _, i := range group {
			fmt.Fprintf(w, "    n%d [label=\"%s\\n%s\"];\n", i, escape(g.Nodes[i].ID), escape(g.Nodes[i].Function))
		}
		fmt.Fprint(w, "  }\n")
	}
	for _, e := range g.Edges {
		fmt.Fprintf(w, "  n%d -> n%d [label=\"%s\"];\n", e.From, e.To, e.Kind)
	}
	fmt.Fprint(w, "}\n")
}

func writeMermaid(w io.Writer, g check.Graph) {
	entities := strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;")
	escape := func(text string) string { return entities.Replace(printable(text)) }
	fmt.Fprint(w, "flowchart LR\n")
	for number, group := range bySLS(g) {
		fmt.Fprintf(w, "  subgraph s%d[\"%s\"]\n", number, escape(g.Nodes[group[0]].SLS))
		for _, i := range group {
			fmt.Fprintf(w, "    n%d[\"%s<br>%s\"]\n", i, escape(g.Nodes[i].ID), escape(g.Nodes[i].Function))
		}
		fmt.Fprint(w, "  end\n")
	}
	for _, e := range g.Edges {
		fmt.Fprintf(w, "  n%d -->|%s| n%d\n", e.From, e.Kind, e.To)
	}
}
