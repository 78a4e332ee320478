package admin

import (
	"context"
	"iter"
	"strings"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/store"
)

const maxExported = 100_000

type auditResource struct{ trail store.Audit }

// Audit declares the methods that read the audit log.
func Audit(trail store.Audit) []rpc.Method {
	r := auditResource{trail}
	return []rpc.Method{
		rpc.Reading("audit.get_records", access.AuditRead, r.records, "List records, the newest first. count goes no further than one past this page."),
		rpc.Reading("audit.export_csv", access.AuditRead, r.export, "Give up to 100,000 records as the text of a CSV file, the oldest first."),
	}
}

type auditFilter struct {
	User    string `arg:"user" doc:"Only this user's."`
	Kind    string `arg:"kind" doc:"Such as console, job, login or key."`
	Outcome string `arg:"outcome" doc:"started, succeeded, failed or refused."`
	Search  string `arg:"search" doc:"Text in the action, target, arguments, jid or detail."`
	rpc.Period
}

func (f auditFilter) keeps(r audit.Record) bool {
	text := strings.Join([]string{r.Action, r.Target, r.Arguments, r.JID, r.Detail}, "\n")
	return (f.User == "" || f.User == r.User) && (f.Kind == "" || f.Kind == r.Kind) && (f.Outcome == "" || f.Outcome == r.Outcome) &&
		strings.Contains(strings.ToLower(text), strings.ToLower(f.Search))
}

func (r auditResource) find(ctx context.Context, f auditFilter, latestFirst bool) iter.Seq2[audit.Entry, error] {
	return audit.Find(ctx, r.trail, audit.Query{From: f.Since.Time, To: f.Until.Time, LatestFirst: latestFirst, Keep: f.keeps})
}

type recordsArgs struct {
	auditFilter
	rpc.Page
}

func (r auditResource) records(ctx context.Context, _ *access.User, a recordsArgs) (list rpc.List[audit.Link], err error) {
	if a.SortBy != "" && a.SortBy != "time" {
		return list, fault.Invalid.Errorf("the audit log can only be sorted by time")
	}
	if list, err = rpc.Cut[audit.Link](nil, rpc.Page{Number: a.Number, Limit: a.Limit}); err != nil {
		return list, err
	}
	for entry, err := range r.find(ctx, a.auditFilter, (a.SortBy == "") != a.Reverse) {
		if list.Count++; err != nil || len(list.Results) == a.Limit {
			return list, err
		}
		if list.Count > a.Number*a.Limit {
			list.Results = append(list.Results, entry.Link)
		}
	}
	return list, nil
}

func (r auditResource) export(ctx context.Context, _ *access.User, f auditFilter) (string, error) {
	var text strings.Builder
	err := audit.WriteCSV(&text, func(yield func(audit.Entry, error) bool) {
		count := 0
		for entry, err := range r.find(ctx, f, false) {
			if count++; count > maxExported {
				err = fault.Invalid.Errorf("more than %d records match", maxExported).WithHint("give since and until")
			}
			if !yield(entry, err) {
				return
			}
		}
	})
	return text.String(), err
}
