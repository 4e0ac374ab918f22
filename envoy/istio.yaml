# markgate on an Istio ingress gateway in stream mode, turned on for one host. Set the image and the host, then:
#
#   kubectl apply -f envoy/istio.yaml
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata:
  name: markgate
  namespace: istio-system
spec:
  selector:
    matchLabels:
      istio: ingressgateway
  # The Dockerfile's `plugin` target.
  url: oci://registry.example.com/markgate:0.2.0
  # Before Istio's authentication and authorization filters, bar CUSTOM ones.
  phase: AUTHN
  # A module that traps is replaced. FAIL_OPEN would leave conversion off, and could let HTML out as text/markdown.
  failStrategy: FAIL_RELOAD
  pluginConfig:
    # Hold mode needs a flag that this resource does not have, and hangs without it: see istio-hold.yaml.
    mode: stream
    enabled: false
    sites:
      - host: docs.example.com
        enabled: true
