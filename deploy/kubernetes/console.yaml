# The central console. It needs the Secret brine-console, with tls.crt, tls.key and secret.conf, which sets postgres.
apiVersion: v1
kind: ConfigMap
metadata:
  name: brine-console
  namespace: brine
data:
  console: |
    root_dir: /data
    log_file: /dev/null
    log_level: info
    listen: 0.0.0.0:8443
    tls_cert: /etc/salt/tls.crt
    tls_key: /etc/salt/tls.key
---
apiVersion: v1
kind: Service
metadata:
  name: brine-console
  namespace: brine
spec:
  selector:
    app.kubernetes.io/name: brine-console
  ports:
    - {name: https, port: 443, targetPort: 8443}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: brine-console
  namespace: brine
spec:
  # For more, also set redis in secret.conf.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: brine-console
  template:
    metadata:
      labels:
        app.kubernetes.io/name: brine-console
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: console
          image: brine
          imagePullPolicy: IfNotPresent
          command: [/brine/brine, console]
          ports:
            - {name: https, containerPort: 8443}
          # Only readiness asks about the database, which no restart would mend.
          readinessProbe:
            httpGet: {path: /health, port: 8443, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: 8443}
            failureThreshold: 12
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/salt, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: brine-console}
              - secret:
                  name: brine-console
                  items:
                    - {key: secret.conf, path: console.d/secret.conf}
                    - {key: tls.crt, path: tls.crt}
                    - {key: tls.key, path: tls.key}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
