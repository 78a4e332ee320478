#!/usr/bin/env bash
# Deploys from a CI job, and exits with 0 only if every step passed on every minion.
# It needs curl, jq, SALTAPI_URL, SALTAPI_USER and SALTAPI_PASS.
set -euo pipefail
: "${SALTAPI_URL:?}" "${SALTAPI_USER:?}" "${SALTAPI_PASS:?}"

# The password goes through the environment and a pipe, as any user can read a command's arguments.
request() {
  jq -n '{
    client: "runner", fun: "state.orchestrate", arg: ["orch.deploy"], kwarg: {saltenv: "base"},
    eauth: "file", username: env.SALTAPI_USER, password: env.SALTAPI_PASS, timeout: 3600, full_return: true
  }'
}

if ! reply=$(request | curl -sS --fail-with-body -H 'Content-Type: application/json' --data-binary @- "$SALTAPI_URL/run"); then
  echo "$reply" >&2
  exit 2
fi

# The status is 200 even when a state fails: the verdict is in the body.
jq '.return[0].data.return' <<<"$reply"
jq -e '.return[0].data.success == true' <<<"$reply" >/dev/null
