package jobs

import "context"

// InstigatorField names the user whose runner or reaction makes a client's request.
// It is for the audit trail alone: as in Salt, the job itself is the master's user's.
const InstigatorField = "brine_instigator"

// SecretsField lists, in a client's request, the texts in the job's arguments that its orchestration knows to be secret.
const SecretsField = "brine_secrets"

type instigatorKey struct{}

// Instigated puts the work under ctx down to a user, unless it is part of another's.
func Instigated(ctx context.Context, user string) context.Context {
	if Instigator(ctx) != "" {
		return ctx
	}
	return context.WithValue(ctx, instigatorKey{}, user)
}

// Instigator returns the user whose work ctx is, or "".
func Instigator(ctx context.Context) string {
	user, _ := ctx.Value(instigatorKey{}).(string)
	return user
}
