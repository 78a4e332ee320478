# A minion on each node, which manages that node as root. The image has no system of its own, so the node's folders stand in their usual places.
apiVersion: v1
kind: ConfigMap
metadata:
  name: brine-minion
  namespace: brine
data:
  minion: |
    master:
      - brine-master-0.brine-master.brine.svc
      - brine-master-1.brine-master.brine.svc
    master_type: failover
    random_master: true
    # On the node, so that its key outlasts the pod.
    root_dir: /var/lib/brine-daemonset
    log_file: /dev/null
    log_level: info
    metrics_listen: 127.0.0.1:2113
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: brine-minion
  namespace: brine
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: brine-minion
  template:
    metadata:
      labels:
        app.kubernetes.io/name: brine-minion
    spec:
      automountServiceAccountToken: false
      hostNetwork: true
      hostPID: true
      hostIPC: true
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        runAsUser: 0
        runAsGroup: 0
      containers:
        - name: minion
          image: brine
          imagePullPolicy: IfNotPresent
          command: [/brine/brine-minion, minion, -c, /config]
          env:
            - {name: SYSTEMD_IGNORE_CHROOT, value: "1"}
          # It is ready once a master has accepted its key.
          readinessProbe:
            httpGet: {host: 127.0.0.1, path: /healthz, port: 2113}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {host: 127.0.0.1, path: /metrics, port: 2113}
            timeoutSeconds: 10
            failureThreshold: 12
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            privileged: true
            # So a state fails on a path that is not the node's, and does not seem to work.
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: bin, mountPath: /bin, mountPropagation: HostToContainer}
            - {name: boot, mountPath: /boot, mountPropagation: HostToContainer}
            - {name: etc, mountPath: /etc, mountPropagation: HostToContainer}
            - {name: home, mountPath: /home, mountPropagation: HostToContainer}
            - {name: lib, mountPath: /lib, mountPropagation: HostToContainer}
            - {name: lib64, mountPath: /lib64, mountPropagation: HostToContainer}
            - {name: opt, mountPath: /opt, mountPropagation: HostToContainer}
            - {name: root, mountPath: /root, mountPropagation: HostToContainer}
            - {name: run, mountPath: /run, mountPropagation: HostToContainer}
            - {name: sbin, mountPath: /sbin, mountPropagation: HostToContainer}
            - {name: srv, mountPath: /srv, mountPropagation: HostToContainer}
            - {name: tmp, mountPath: /tmp, mountPropagation: HostToContainer}
            - {name: usr, mountPath: /usr, mountPropagation: HostToContainer}
            - {name: var, mountPath: /var, mountPropagation: HostToContainer}
      volumes:
        - {name: config, configMap: {name: brine-minion}}
        - {name: bin, hostPath: {path: /bin}}
        - {name: boot, hostPath: {path: /boot}}
        - {name: etc, hostPath: {path: /etc}}
        - {name: home, hostPath: {path: /home}}
        - {name: lib, hostPath: {path: /lib}}
        - {name: lib64, hostPath: {path: /lib64}}
        - {name: opt, hostPath: {path: /opt}}
        - {name: root, hostPath: {path: /root}}
        - {name: run, hostPath: {path: /run}}
        - {name: sbin, hostPath: {path: /sbin}}
        - {name: srv, hostPath: {path: /srv}}
        - {name: tmp, hostPath: {path: /tmp}}
        - {name: usr, hostPath: {path: /usr}}
        - {name: var, hostPath: {path: /var}}
