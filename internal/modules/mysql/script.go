package mysql

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// Script runs a user's own SQL, and discards what it selects.
func (c *Client) Script(ctx context.Context, database, script string) error {
	_, err := c.run(ctx, database, c.Charset, script)
	return err
}

// Query runs a user's own SQL, and describes its result as mysql.query does.
func (c *Client) Query(ctx context.Context, database, query string) (*value.Dict, error) {
	start := time.Now()
	out, err := c.run(ctx, database, c.Charset, query+"\n;\nSELECT ROW_COUNT();\n")
	if err != nil {
		return nil, err
	}
	rows, err := parse(out)
	if len(rows) == 0 {
		return nil, err
	}
	elapsed := time.Since(start).Seconds()
	result := value.DictOf("query time", value.DictOf("human", fmt.Sprintf("%.1fms", elapsed*1000), "raw", fmt.Sprintf("%.5f", elapsed)))
	rows, last := rows[:len(rows)-1], rows[len(rows)-1]
	if affected, _ := strconv.Atoi(strings.TrimSpace(last.Fields[0].Text)); affected >= 0 && len(rows) == 0 { // it is -1 after a SELECT
		result.Set("rows affected", affected)
		return result, nil
	}
	columns, results := value.Tuple{}, value.Tuple{}
	for i, r := range rows {
		fields := make(value.Tuple, len(r.Fields))
		for j, field := range r.Fields {
			if i == 0 {
				columns = append(columns, field.Name)
			}
			if !field.Null {
				fields[j] = field.Text
			}
		}
		results = append(results, fields)
	}
	result.Update(value.DictOf("rows returned", len(rows), "columns", columns, "results", results))
	return result, nil
}
