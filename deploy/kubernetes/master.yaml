# Two masters that act as one. They need the Secret brine-master, with master.pem, master.pub and secret.conf, which sets brine_store.
apiVersion: v1
kind: ConfigMap
metadata:
  name: brine-master
  namespace: brine
data:
  master: |
    root_dir: /data
    pki_dir: /data/pki
    log_file: /dev/null
    log_level: info
    metrics_listen: 0.0.0.0:2112
---
apiVersion: v1
kind: Service
metadata:
  name: brine-master
  namespace: brine
spec:
  clusterIP: None
  # A master whose database is down still sends jobs to its minions.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: brine-master
  ports:
    - {name: publish, port: 4505}
    - {name: request, port: 4506}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: brine-master
  namespace: brine
spec:
  serviceName: brine-master
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: brine-master
  template:
    metadata:
      labels:
        app.kubernetes.io/name: brine-master
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: master
          image: brine
          imagePullPolicy: IfNotPresent
          command: [/brine/brine, master]
          ports:
            - {name: publish, containerPort: 4505}
            - {name: request, containerPort: 4506}
            - {name: metrics, containerPort: 2112}
          # Only readiness asks about the database, which no restart would mend.
          readinessProbe:
            httpGet: {path: /healthz, port: 2112}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /metrics, port: 2112}
            timeoutSeconds: 10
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
            - {name: pki, mountPath: /data/pki}
            - {name: pair, mountPath: /data/pki/master.pem, subPath: master.pem, readOnly: true}
            - {name: pair, mountPath: /data/pki/master.pub, subPath: master.pub, readOnly: true}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap: {name: brine-master}
              - secret:
                  name: brine-master
                  items: [{key: secret.conf, path: master.d/secret.conf}]
        - name: pair
          secret: {secretName: brine-master, defaultMode: 0440}
        # Minions' keys and the history are in PostgreSQL.
        - {name: pki, emptyDir: {}}
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
