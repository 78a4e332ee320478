//go:build integration

package containers

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/hosttest"
)

const kubeconfig = "/run/kube/config"

const startKubernetes = `mkdir -p /run/kube; cd /run/kube
openssl genrsa -out accounts.key 2048
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout client.key -out client.crt -subj /O=system:masters/CN=holder
printf 'admin-token,admin,1,system:masters\nguest-token,guest,2\n' >tokens
etcd --data-dir etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 --listen-peer-urls http://127.0.0.1:2380 >etcd.log 2>&1 &
kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=. --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
	--token-auth-file=tokens --client-ca-file=client.crt --authorization-mode=RBAC --allow-privileged --service-cluster-ip-range=10.0.0.0/24 \
	--service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key --service-account-issuer=https://127.0.0.1 \
	--disable-admission-plugins=ServiceAccount >server.log 2>&1 &
cat >config <<END
current-context: admin
clusters: [{name: test, cluster: {server: 'https://127.0.0.1:6443', certificate-authority: apiserver.crt}}]
contexts:
$(for user in admin guest holder plugin certifier masked; do echo "- {name: $user, context: {cluster: test, user: $user}}"; done)
users:
- {name: admin, user: {token: admin-token}}
- {name: guest, user: {token: guest-token}}
- {name: holder, user: {client-certificate: client.crt, client-key-data: $(base64 -w0 client.key)}}
- {name: plugin, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, args: [admin], env: [{name: END, value: -token}]}}}
- {name: certifier, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: cat, args: [/run/kube/issued]}}}
- {name: masked, user: {token: admin-token, as: guest}}
END
jq -n --rawfile c client.crt --rawfile k client.key '{status: {clientCertificateData: $c, clientKeyData: $k}}' >issued
for path in readyz api/v1/namespaces/default; do await curl -sf --cacert apiserver.crt -H 'Authorization: Bearer admin-token' https://127.0.0.1:6443/$path || { tail server.log; exit 1; }; done`

// newCluster returns nil in the run that only starts the sandbox.
func newCluster(t *testing.T, masterConfig string) *site {
	if !hosttest.Sandboxed(t) {
		return nil
	}
	s := newSite(t, masterConfig, "kubernetes.kubeconfig: "+kubeconfig)
	s.sh(startKubernetes)
	return s
}

// api asks the server directly, as another manager. A body is a merge patch, or for POST the object.
func (s *site) api(method, path, body string) string {
	s.t.Helper()
	kind := map[bool]string{true: "application/merge-patch+json", false: "application/json"}[method == "PATCH"]
	return s.sh(fmt.Sprintf("curl -sS --fail-with-body --cacert /run/kube/apiserver.crt -H 'Authorization: Bearer admin-token' -H 'Content-Type: %s' -X %s -d '%s' 'https://127.0.0.1:6443%s' | jq -c .; exit ${PIPESTATUS[0]}",
		kind, method, body, path))
}

const shop = `# a comment, and then an empty document
---
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cacti.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cactus, plural: cacti}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spines: {type: integer}}}}}]
---
{apiVersion: example.com/v1, kind: Cactus, metadata: {name: tall, annotations: {sown: 2026-01-02T03:04:05Z}}, spines: 3}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {{ logins|json }}}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: {{ replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: nginx, resources: {limits: {cpu: 0.5}}}]
      volumes: [{name: login, secret: {secretName: login, defaultMode: 0440}}]
`

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestKubernetes(t *testing.T) {
	s := newCluster(t, "")
	if s == nil {
		return
	}
	for _, part := range []func(*site){checkManifests, checkBadManifests, checkSaltsStates, checkOurManifests, checkLogins} {
		part(s)
	}
	for _, secret := range []string{"first-password", "second-password", "third-password", "admin-token"} {
		s.expect(s.said.String(), "!"+secret, "!"+encoded(secret))
	}
}

func checkManifests(s *site) {
	s.Write("salt/shop.yaml", "\ufeff"+strings.ReplaceAll(shop, "\n", "\r\n"))
	declare := func(function, variables string, more ...string) string {
		return state("salt://shop.yaml", "kubernetes.manifest_"+function, append(more, "namespace: shop", "template: jinja", "defaults: {"+variables+"}")...)
	}
	foreseen, _ := s.converge(declare("present", "replicas: 1, logins: {password: first-password, spare: x}"))
	s.expect(foreseen, "Namespace shop would be created\n", "Cactus shop/tall would be created, which the server can check only after", "+  password: '**********'")
	s.expect(s.api("GET", "/apis/apps/v1/namespaces/shop/deployments/web", ""), `"defaultMode":288`, `"manager":"brine"`)
	s.expect(s.api("GET", "/apis/example.com/v1/namespaces/shop/cacti/tall", ""), `"sown":"2026-01-02T03:04:05Z"`)

	const second = "replicas: 2, logins: {password: second-password}"
	foreseen, _ = s.converge(declare("present", second))
	s.expect(foreseen, `-  replicas: 1\n+  replicas: 2\n`, `-  spare: '**********'\n+  password: '********** (changed)'`, "!Service", "!Cactus")
	s.expect(s.api("GET", "/api/v1/namespaces/shop/secrets/login", ""), `"data":{"password":"`+encoded("second-password")+`"}`)

	s.api("PATCH", "/apis/apps/v1/namespaces/shop/deployments/web", `{"metadata": {"labels": {"theirs": "a"}}}`)
	s.settled(declare("present", second))
	s.api("PATCH", "/apis/apps/v1/namespaces/shop/deployments/web", `{"spec": {"replicas": 9}}`)
	s.refuses(declare("present", second, "force_conflicts: false"), "Deployment shop/web", "conflict", ".spec.replicas")
	s.converge(declare("present", second))

	s.api("PATCH", "/api/v1/namespaces/shop/secrets/login", `{"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "second-password"}}}`)
	s.expect(s.call("kubernetes.show_secret", "login", "shop", "decode=True"), `"data":{"password":"**********"}`)
	s.converge(state("/run/kube/copy", "file.managed", "contents: {{ salt.kubernetes.show_secret('login', 'shop', decode=True).data.password }}"))
	s.expect(s.sh("cat /run/kube/copy"), "second-password")

	s.converge(declare("absent", second))
	s.expect(s.call("kubernetes.deployments", "shop"), "[]")
	s.refuses(declare("present", second), "Namespace shop: it is being deleted")
}

func checkBadManifests(s *site) {
	const first = "{apiVersion: v1, kind: ConfigMap, metadata: {name: first}}\n---\n"
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, "
	for document, want := range map[string]string{
		"{apiVersion: v1, kind: ConfigMop, metadata: {name: a}}":           "bad.yaml:3:2: the cluster has no kind ConfigMop in v1: did you mean ConfigMap?",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dota: {}}": ".dota: field not declared in schema",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a/b}}":         "is not the name of one object",
		"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: no2}}": `namespaces "no2" not found`,
		"{apiVersion: v1, kind: ConfigMap}":                                "needs a text as its metadata.name",
		first:                                                              "has it twice",
		secret + "data: {a: third-password}}":                              "the Secret's a is not base64",
		secret + "stringData: {a: [third-password]}}":                      "must be a text, not a list",
		secret + "stringData: {a: 'third-password}}":                       "bad.yaml:3",
		secret + "stringData: {.dockerconfigjson: third-password}, type: kubernetes.io/dockerconfigjson}": "is invalid",
	} {
		s.Write("salt/bad.yaml", first+document)
		s.refuses(state("salt://bad.yaml", "kubernetes.manifest_present"), want)
	}
	s.expect(s.call("kubernetes.configmaps"), "[]")

	s.Write("salt/bad.yaml", "# nothing")
	s.expect(s.apply(state("salt://bad.yaml", "kubernetes.manifest_present")).text, "holds no objects")
	s.Write("salt/good.json", `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "face"}, "data": {"a": "\ud83d\ude00"}}`)
	s.converge(state("salt://good.json", "kubernetes.manifest_present"))
	s.expect(s.call("kubernetes.show_configmap", "face"), `"a":"😀"`)
}

func checkSaltsStates(s *site) {
	const pod = "{containers: [{name: web, image: nginx}], termination_grace_period_seconds: 0}"
	s.Write("salt/deployment.yaml", "{apiVersion: extensions/v1beta1, kind: Deployment, spec: {template: {metadata: {labels: {myId: {{ grains.id }} }}, spec: {containers: [{name: a, image: b}]}}}}")
	s.api("POST", "/api/v1/nodes", `{"metadata": {"name": "worker", "labels": {"old/a": "1", "old/b": "2", "spare": "3"}}}`)
	in := func(function string, arguments ...string) string {
		return state("web", "kubernetes."+function, append(arguments, "namespace: store")...)
	}
	_, done := s.converge(state("store", "kubernetes.namespace_present") + in("deployment_present", "source: salt://deployment.yaml", "template: jinja") +
		in("service_present", "spec: {cluster_ip: 10.0.0.9, ports: [{port: 80, target_port: 8080}], selector: {myId: host}}") + in("pod_present", "spec: "+pod) +
		in("secret_present", "data: {password: first-password}") + in("configmap_present", "data: {a: 1}") +
		state("disk", "kubernetes.node_label_present", "node: worker", "value: ssd") + state("spare", "kubernetes.node_label_absent", "node: worker") +
		state("old", "kubernetes.node_label_folder_absent", "node: worker"))
	s.expect(done, `{"data":["password"],`, `{"data":{"a":"1"},`, `"worker.disk":{"new":{`)
	s.expect(s.call("kubernetes.node_labels", "worker"), `{"disk":"ssd"}`)
	s.expect(s.call("kubernetes.show_service", "web", "store"), `"api_version":"v1"`, `"cluster_ip":"10.0.0.9"`, `"selector":{"myId":"host"}`, `"target_port":8080`)
	s.expect(s.call("kubernetes.show_deployment", "web", "store"), `"selector":{"match_labels":{"myId":"host"}}`)

	s.expect(s.call("kubernetes.replace_service", "web", "spec={ports: [81]}", "namespace=store"), `"cluster_ip":"10.0.0.9"`, `"port":81`, "!8080")
	s.fails("409 Conflict", "kubernetes.replace_service", "web", "spec={ports: [82]}", "old_service={metadata: {resource_version: '1'}}", "namespace=store")
	s.expect(s.call("kubernetes.replace_deployment", "web", "{labels: {new: label}}",
		"{template: {metadata: {labels: {myId: host}}, spec: {containers: [{name: other, image: b}]}}}", "namespace=store"), `"new":"label"`, `"name":"other"`)
	s.call("kubernetes.replace_configmap", "web", "{a: 1, stray: 2}", "namespace=store")
	foreseen, _ := s.converge(in("configmap_present", "data: {a: 1}") + in("secret_present", "data: {password: second-password}"))
	s.expect(foreseen, "-  stray: '2'", "(changed)")
	s.refuses(in("pod_present", "spec: {containers: [{name: other, image: nginx}]}"), "pod updates may not")
	s.expect(s.call("kubernetes.create_secret", "made", "store", "{password: third-password}"), `"password":"**********"`)
	s.expect(s.call("kubernetes.delete_secret", "made", "store")+s.call("kubernetes.secrets", "store"), `"status":"Success"`, `["web"]`)
	s.fails("is not the name of one object", "kubernetes.delete_pod", "''", "store")

	_, done = s.converge(in("deployment_absent") + in("service_absent") + in("pod_absent") + in("secret_absent") + in("configmap_absent") + state("store", "kubernetes.namespace_absent"))
	s.expect(done, `{"kubernetes.pod":{"new":"absent","old":"present"}}`)
	s.expect(s.call("kubernetes.show_pod", "web", "store"), "null")
}

func checkLogins(s *site) {
	// The plugin's first token is one that the server refuses.
	s.sh(`cd /run/kube; cat >plugin <<'END' && chmod +x plugin
#!/bin/sh
case $KUBERNETES_EXEC_INFO in *ExecCredential*) ;; *) exit 1;; esac
mkdir /run/kube/asked 2>/dev/null && set -- stale
echo "{\"status\": {\"token\": \"$1$END\"}}"
END`)
	for _, context := range []string{"holder", "plugin", "certifier"} {
		s.expect(s.call("kubernetes.namespaces", "context="+context), `"default"`)
	}
	for context, want := range map[string]string{"guest": "403 Forbidden", "masked": `"guest\" cannot list`, "typo": "its contexts are: admin, guest"} {
		s.expect(strings.ReplaceAll(s.run("kubernetes.namespaces", "context="+context).Stderr, `"`, `\"`), want)
	}
	inline := s.sh(`sed "s|certificate-authority: apiserver.crt|certificate-authority-data: $(base64 -w0 /run/kube/apiserver.crt)|" ` + kubeconfig)
	s.configure("kubernetes.kubeconfig-data: " + encoded(inline) + "\nkubernetes.context: guest")
	s.expect(s.call("kubernetes.ping"), "true")
	s.fails("403 Forbidden", "kubernetes.nodes")
	s.fails("unknown authority", "kubernetes.nodes", "kubeconfig_data="+encoded(strings.Replace(inline, "certificate-authority-data", "unused", 1)))
	s.fails("kubeconfig_data:", "kubernetes.nodes", "kubeconfig_data="+encoded("users: [{token: 'admin-token}]"))

	s.configure("kubernetes.kubeconfig: " + kubeconfig)
	s.converge(state("account", "kubernetes.manifest_present", `manifest: [{apiVersion: v1, kind: Namespace, metadata: {name: own}}, {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}},
        {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: app}, subjects: [{kind: ServiceAccount, name: app}],
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}]`, "namespace: own"))
	token := s.api("POST", "/api/v1/namespaces/own/serviceaccounts/app/token", "{}")
	s.sh(`d=/run/secrets/kubernetes.io/serviceaccount; mkdir -p $d; cp /run/kube/apiserver.crt $d/ca.crt; printf own >$d/namespace; echo '` + token + `' | jq -j .status.token >$d/token`)
	s.configure("")
	s.fails("there is no login for Kubernetes", "kubernetes.nodes")
	s.t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	s.t.Setenv("KUBERNETES_SERVICE_PORT", "6443")
	foreseen, _ := s.converge(state("mine", "kubernetes.manifest_present", `manifest: "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}"`))
	s.expect(foreseen, "ConfigMap own/mine")
}
