apiVersion: v1
kind: Namespace
metadata:
  name: brine
  labels:
    # The minions manage their nodes. Without them, restricted will do.
    pod-security.kubernetes.io/enforce: privileged
